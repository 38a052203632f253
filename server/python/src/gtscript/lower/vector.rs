//! Assignments to a whole vector or matrix, unrolled into one for each element.

use haloscope_ir::{self as ir, Access, BinaryOp, DType, Scalar, Span};

use super::Lowering;
use crate::syntax::{Expr, ExprKind, Operator};

/// Elements in row-major order. An empty shape is one value that serves for every element.
struct Tensor {
    shape: Vec<u64>,
    elements: Vec<ir::Expr>,
}

impl Tensor {
    fn at(&self, index: usize) -> ir::Expr {
        self.elements[if self.shape.is_empty() { 0 } else { index }].clone()
    }

    /// The number of expressions in all the elements.
    fn weight(&self) -> usize {
        let mut weight = 0;
        self.elements.iter().for_each(|element| element.walk(&mut |_| weight += 1));
        weight
    }
}

impl Lowering<'_, '_> {
    pub(super) fn is_whole_vector(&self, access: &Access) -> bool {
        access.indices.is_empty() && self.kernel[access.var].data_dims.as_ref().is_some_and(|dims| !dims.is_empty())
    }

    /// Whether `expr` has a whole vector or matrix in it, or an operator that only they have.
    pub(super) fn may_be_vector(&mut self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Binary(Operator::MatrixMultiply, ..) => true,
            ExprKind::Attribute(_, name) => name == "T",
            ExprKind::Binary(_, left, right) => self.may_be_vector(left) || self.may_be_vector(right),
            ExprKind::Unary(_, inner) => self.may_be_vector(inner),
            ExprKind::Subscript(base, _) => base.name().is_some() && self.may_be_vector(base),
            _ => self
                .variable(expr)
                .is_some_and(|var| self.is_whole_vector(&Access::centre(var, self.span(&expr.range)))),
        }
    }

    pub(super) fn vector_stores(&mut self, target: Access, value: &Expr, span: Span) -> Vec<ir::Stmt> {
        if self.in_region || self.conditions > 0 {
            self.invalid_use(
                target.var,
                target.span,
                "can be assigned whole only outside every `if`, `while` and region",
            );
        }
        let shape = self.kernel[target.var].data_dims.clone().unwrap_or_default();
        let unrolled = self.tensor(value).zip(self.elements_of(&target)).filter(|(values, targets)| {
            !values.shape.is_empty() || self.affords(values.weight().saturating_mul(targets.len()), span)
        });
        match unrolled {
            Some((values, targets)) if values.shape.is_empty() || values.shape == shape => targets
                .into_iter()
                .enumerate()
                .map(|(index, target)| self.store(target, values.at(index), span))
                .collect(),
            unfit => {
                if let Some((values, _)) = unfit {
                    self.invalid_use(
                        target.var,
                        span,
                        &format!("has the data dimensions {shape:?}, but its value has {:?}", values.shape),
                    );
                }
                let value = self.unknown(value);
                vec![self.store(target, value, span)]
            }
        }
    }

    fn elements_of(&mut self, whole: &Access) -> Option<Vec<Access>> {
        let shape = self.kernel[whole.var].data_dims.clone()?;
        let count = shape.iter().fold(1u64, |count, &size| count.saturating_mul(size));
        let element = |this: &Self, mut flat: u64| {
            let mut indices = Vec::new();
            for size in shape.iter().rev() {
                indices.insert(0, this.literal(Scalar::Int((flat % size) as i64), Some(DType::Int32), whole.span));
                flat /= size;
            }
            Access { indices, ..whole.clone() }
        };
        self.affords(count.saturating_mul(4) as usize, whole.span)
            .then(|| (0..count).map(|flat| element(self, flat)).collect())
    }

    fn tensor(&mut self, expr: &Expr) -> Option<Tensor> {
        let span = self.span(&expr.range);
        if let Some(access) = self.access(expr) {
            if access.indices.is_empty() && self.kernel[access.var].data_dims.is_none() {
                return None;
            }
            if !self.is_whole_vector(&access) {
                return Some(Tensor { shape: Vec::new(), elements: vec![self.read(access)] });
            }
            let elements = self.elements_of(&access)?.into_iter().map(|element| self.read(element)).collect();
            return Some(Tensor { shape: self.kernel[access.var].data_dims.clone()?, elements });
        }
        match &expr.kind {
            ExprKind::Attribute(matrix, name)
                if name == "T" && matrix.first_name().is_none_or(|name| self.is_variable(name)) =>
            {
                let matrix = self.tensor(matrix)?;
                let [rows, columns] = matrix.shape[..] else { return self.mismatch(expr, "only a matrix has a `.T`") };
                let flipped =
                    (0..columns).flat_map(|column| (0..rows).map(move |row| (row * columns + column) as usize));
                Some(Tensor { shape: vec![columns, rows], elements: flipped.map(|index| matrix.at(index)).collect() })
            }
            ExprKind::Unary(prefix, operand) => {
                let Tensor { shape, elements } = self.tensor(operand)?;
                Some(Tensor {
                    shape,
                    elements: elements.into_iter().map(|element| self.unary(*prefix, element, span)).collect(),
                })
            }
            ExprKind::Binary(Operator::MatrixMultiply, left, right) => {
                let (matrix, vector) = (self.tensor(left)?, self.tensor(right)?);
                self.product(&matrix, &vector, expr)
            }
            ExprKind::Binary(Operator::Shared(op), left, right) => {
                let (left, right) = (self.tensor(left)?, self.tensor(right)?);
                if !left.shape.is_empty() && !right.shape.is_empty() && left.shape != right.shape {
                    return self
                        .mismatch(expr, &format!("the data dimensions {:?} and {:?} differ", left.shape, right.shape));
                }
                let (larger, smaller) = if left.shape.is_empty() { (&right, &left) } else { (&left, &right) };
                let copies = if smaller.shape.is_empty() { larger.elements.len() } else { 1 };
                self.affords(larger.weight() + smaller.weight() * copies, span).then_some(())?;
                let elements =
                    (0..larger.elements.len()).map(|index| self.binary(*op, left.at(index), right.at(index), span));
                Some(Tensor { elements: elements.collect(), shape: larger.shape.clone() })
            }
            _ => Some(Tensor { shape: Vec::new(), elements: vec![self.expression(expr)] }),
        }
    }

    fn product(&mut self, matrix: &Tensor, vector: &Tensor, expr: &Expr) -> Option<Tensor> {
        let span = self.span(&expr.range);
        let (rows, columns) = match (&matrix.shape[..], &vector.shape[..]) {
            (&[rows, columns], &[length]) if columns == length && length > 0 => (rows as usize, columns as usize),
            _ => {
                return self
                    .mismatch(expr, "`@` takes a matrix and a vector with as many elements as the matrix has columns");
            }
        };
        // Each column makes a row's sum one level deeper, so a wide matrix costs more than its size.
        self.affords((matrix.weight() + rows * vector.weight()).max(columns * columns), span).then_some(())?;
        let mut elements = Vec::new();
        for row in 0..rows {
            let mut sum = self.binary(BinaryOp::Multiply, matrix.at(row * columns), vector.at(0), span);
            for column in 1..columns {
                let term = self.binary(BinaryOp::Multiply, matrix.at(row * columns + column), vector.at(column), span);
                sum = self.binary(BinaryOp::Add, sum, term, span);
            }
            elements.push(sum);
        }
        Some(Tensor { shape: vec![rows as u64], elements })
    }

    fn mismatch(&mut self, expr: &Expr, message: &str) -> Option<Tensor> {
        self.invalid(&expr.range, message);
        None
    }
}
