//! Vector and tensor functions, which are matrices of ordinary ones.

use std::rc::Rc;

use haloscope_ir::operator::{Kind, Term};
use haloscope_ir::{BinaryOp, Name, Span};

use super::derivative::space_dimensions;
use super::terms::operation;
use super::{dimension, lists};
use crate::devito::script::{Argument, Arguments, Interpreter, Object};
use crate::syntax::Operator;

#[derive(PartialEq)]
pub(crate) struct Matrix {
    columns: usize,
    /// A row at a time.
    pub entries: Vec<Term>,
}

impl From<Matrix> for Object {
    fn from(matrix: Matrix) -> Object {
        Object::Matrix(Rc::new(matrix))
    }
}

impl Matrix {
    pub(super) fn column(entries: Vec<Term>) -> Matrix {
        Matrix { columns: 1, entries }
    }

    pub(super) fn diagonal(own: Vec<Term>) -> Matrix {
        let entry = |row: usize, column| Some(if row == column { own[row].clone() } else { 0.into() });
        Matrix::of(own.len(), own.len(), entry).unwrap_or(Matrix::column(Vec::new()))
    }

    fn of(rows: usize, columns: usize, mut entry: impl FnMut(usize, usize) -> Option<Term>) -> Option<Matrix> {
        let entries = (0..rows * columns).map(|at| entry(at / columns, at % columns)).collect::<Option<_>>()?;
        (columns > 0).then_some(Matrix { columns, entries })
    }

    fn rows(&self) -> usize {
        self.entries.len() / self.columns
    }

    pub(super) fn get(&self, row: usize, column: usize) -> Option<&Term> {
        self.entries.get(row.checked_mul(self.columns)?.checked_add(column)?).filter(|_| column < self.columns)
    }

    pub(super) fn map(&self, change: impl FnMut(&Term) -> Option<Term>) -> Option<Matrix> {
        Some(Matrix { columns: self.columns, entries: self.entries.iter().map(change).collect::<Option<_>>()? })
    }

    /// With `is_deep`, the derivatives in it are transposed too.
    fn transposed(&self, is_deep: bool) -> Option<Matrix> {
        Matrix::of(self.columns, self.rows(), |row, column| {
            self.get(column, row).map(|own| match own.kind() {
                Kind::Derivative(own) if is_deep => own.transposed(),
                _ => own.clone(),
            })
        })
    }
}

impl Interpreter<'_> {
    pub(super) fn tensor(&mut self, constructor: &str, arguments: &Arguments) -> Option<Object> {
        let Object::Grid(grid) = arguments.named("grid")?.value else { return None };
        let (name, axes) = (arguments.named("name")?.value.as_text()?.clone(), &grid.dimensions);
        let flag = |keyword, default| arguments.named(keyword).map_or(Some(default), |own| self.truth(&own.value));
        let (is_symmetric, is_diagonal) = (flag("symmetric", true)?, flag("diagonal", false)?);
        let (is_vector, staggered) = (constructor.starts_with("Vector"), arguments.named("staggered"));
        if arguments.named("components").is_some()
            || arguments.keywords.iter().any(|(_, own)| matches!(own.value, Object::Matrix(_)))
        {
            return None;
        }
        let own = Matrix::of(axes.len(), if is_vector { 1 } else { axes.len() }, |row, column| {
            let place = if is_vector { vec![row] } else { vec![row, column] };
            if !is_vector && (is_diagonal && row != column || is_symmetric && column < row) {
                return Some(0.into());
            }
            let staggering = match &staggered {
                Some(given) => {
                    place.iter().try_fold(given.value.clone(), |own, &at| self.item(&own, &Object::int(at as i64)))?
                }
                None if !is_vector && row == column => Object::Devito("NODE".into()),
                None => Object::tuple(place.iter().map(|&at| dimension::object(&axes[at]))),
            };
            let suffix: String = place.iter().map(|&at| axes[at].name.as_str()).collect();
            let mut own = arguments.clone();
            for (keyword, value) in [("name", Object::text(format!("{name}_{suffix}"))), ("staggered", staggering)] {
                own.keywords.insert(0, (keyword.into(), Argument { value, span: arguments.span }));
            }
            self.function(constructor.contains("Time"), &own).as_term().cloned()
        })?;
        let mirrored = |row: usize, column: usize| own.get(row.min(column), row.max(column)).cloned();
        Some(if is_symmetric && !is_vector { Matrix::of(axes.len(), axes.len(), mirrored)? } else { own }.into())
    }

    pub(super) fn matrix_arithmetic(
        &mut self,
        op: Operator,
        left: &Argument,
        right: &Argument,
        span: Span,
    ) -> Option<Object> {
        use BinaryOp::{Add, Divide, Multiply, Subtract};
        // What is not known may be a matrix itself.
        let scalar = |own: &Argument| (own.value.is_known() || own.value == Object::NUMBER).then(|| self.term(own));
        let result = match (op, &left.value, &right.value) {
            (Operator::Shared(Add | Subtract), Object::Matrix(one), Object::Matrix(other))
                if one.columns == other.columns =>
            {
                Matrix::of(one.rows(), one.columns, |row, column| {
                    operation(op, one.get(row, column)?.clone(), other.get(row, column)?.clone())
                })
            }
            (Operator::Shared(Multiply) | Operator::MatrixMultiply, Object::Matrix(one), Object::Matrix(other)) => {
                Matrix::of(one.rows(), other.columns, |row, column| {
                    let products =
                        (0..one.columns).map(|at| Some(one.get(row, at)?.clone() * other.get(at, column)?.clone()));
                    products.collect::<Option<Vec<_>>>().map(Term::sum)
                })
            }
            (_, Object::Matrix(_), Object::Matrix(_)) => None,
            (Operator::Shared(Multiply | Divide), Object::Matrix(own), _) => {
                scalar(right).and_then(|factor| own.map(|entry| operation(op, entry.clone(), factor.clone())))
            }
            (Operator::Shared(Multiply), _, Object::Matrix(own)) => {
                scalar(left).and_then(|factor| own.map(|entry| Some(factor.clone() * entry.clone())))
            }
            _ => None,
        };
        result?.map(|entry| self.bounded(entry.clone(), span).as_term().cloned()).map(Object::from)
    }

    pub(super) fn matrix_attribute(&mut self, matrix: &Rc<Matrix>, name: &Name, span: Span) -> Option<Object> {
        match name.as_str() {
            "T" => matrix.transposed(true).map(Object::from),
            "shape" => Some(Object::tuple([matrix.rows(), matrix.columns].map(|own| Object::int(own as i64)))),
            "laplace" => self.matrix_method(matrix, "laplacian", &Arguments::of(Vec::new(), span)),
            "grid" | "space_dimensions" => self.term_attribute(matrix.entries.first()?, name, span),
            _ if lists("curl div grad laplacian trace transpose", name) => {
                Some(Object::Matrix(matrix.clone()).method(name))
            }
            _ => {
                let of_entry = |entry: &Term| match entry.as_number() {
                    Some(0.0) => Some(entry.clone()),
                    _ => self.term_attribute(entry, name, span)?.as_term().cloned(),
                };
                matrix.map(of_entry).map(Object::from)
            }
        }
    }

    pub(super) fn matrix_method(&mut self, matrix: &Matrix, name: &str, arguments: &Arguments) -> Option<Object> {
        let (axes, is_vector) = (matrix.entries.iter().find_map(space_dimensions)?, matrix.columns == 1);
        let is_deep = arguments.at(0, "inner").map_or(Some(true), |own| self.truth(&own.value));
        let mut along = |row, column, axis: usize, order| {
            self.component(matrix.get(row, column)?, axes.get(axis)?, order, arguments)
        };
        let summed = |part: &mut dyn FnMut(usize) -> Option<Term>| {
            (0..axes.len()).map(part).collect::<Option<Vec<_>>>().map(Term::sum)
        };
        let result = match (name, is_vector) {
            ("transpose", _) => matrix.transposed(is_deep?),
            ("trace", false) => return summed(&mut |at| matrix.get(at, at).cloned()).map(Object::from),
            ("diag", _) => Some(Matrix::diagonal(
                (0..matrix.rows())
                    .map(|at| matrix.get(at, if is_vector { 0 } else { at }).cloned())
                    .collect::<Option<_>>()?,
            )),
            ("div", true) => return summed(&mut |axis| along(axis, 0, axis, 1)).map(Object::from),
            ("div", false) => Matrix::of(axes.len(), 1, |row, _| summed(&mut |axis| along(axis, row, axis, 1))),
            ("laplacian", _) => Matrix::of(axes.len(), 1, |row, _| {
                summed(&mut |axis| along(row, if is_vector { 0 } else { axis }, axis, 2))
            }),
            ("grad", true) => Matrix::of(matrix.rows(), axes.len(), |row, axis| along(row, 0, axis, 1)),
            ("curl", true) => Matrix::of(3, 1, |row, _| {
                let [next, last] = [(row + 1) % 3, (row + 2) % 3];
                Some(along(last, 0, next, 1)? - along(next, 0, last, 1)?)
            }),
            _ => None,
        };
        result.map(Object::from)
    }
}
