//! What is known of Devito and SymPy. Their source is never read.

mod attributes;
mod derivative;
mod dimension;
mod equation;
mod function;
mod grid;
mod keywords;
mod operator;
mod tensor;
mod terms;

use std::sync::Arc;

use haloscope_ir::operator::{Access, Dimension, Doubt, Kind, Role, Symbol, Term};
use haloscope_ir::{DType, Name, Scalar, Span};

pub(super) use equation::Draft;
pub(super) use tensor::Matrix;

use super::script::{Argument, Arguments, Interpreter, Object};
use crate::eval::Value;

const DEVITO_NAMES: &str = "\
    Border Buffer CELL Coefficient CondEq CondNe ConditionalDimension Constant CustomDimension DefaultDimension \
    Derivative Dimension Eq Function Ge Grid Gt Inc Le Lt MatrixSparseTimeFunction NODE Ne Operator \
    PrecomputedSparseFunction PrecomputedSparseTimeFunction ReduceMax ReduceMin SpaceDimension SparseFunction \
    SparseTimeFunction Spacing SteppingDimension SubDimension SubDomain SubDomainSet Substitutions Symbol TensorFunction \
    TensorTimeFunction TimeDimension TimeFunction VectorFunction VectorTimeFunction assign centered curl diag \
    dimensions div first_derivative grad initialize_function inner laplace left mmax mmin norm right solve sum sumall \
    transpose";
const SYMPY_NAMES: &str = "\
    And Derivative Eq Float Function Ge Gt Integer Le Lt Matrix Mod Ne Not Or Rational S Symbol diag div pi solve \
    symbols sympify transpose";
/// Both have these.
const MATHEMATICS: &str = "\
    Abs Heaviside Max Min Piecewise acos acosh asin asinh atan atan2 atanh cbrt ceiling cos cosh cot erf erfc exp floor \
    gamma ln log sign sin sinc sinh sqrt tan tanh";
const SUBMODULES: &str = "\
    basic builtins constant dense dimension equation finite_differences grid operations operator sparse symbolics \
    types";

fn lists(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|own| own == name)
}

/// What `import *` takes from a module, as far as it matters here.
pub(super) fn exported(module: &Object, name: &Name) -> Option<Object> {
    let names = match module {
        Object::Devito(_) => DEVITO_NAMES,
        Object::Sympy(_) => SYMPY_NAMES,
        _ => return None,
    };
    (lists(names, name) || lists(MATHEMATICS, name)).then(|| member(module, name))
}

pub(super) fn member(owner: &Object, name: &Name) -> Object {
    match (owner, name.as_str()) {
        (Object::Devito(_), _) if lists(SUBMODULES, name) => Object::Devito(Name::default()),
        (Object::Devito(own), _) if own.is_empty() => Object::Devito(name.clone()),
        (Object::Devito(own), _) => Object::Devito(format!("{own}.{name}").into()),
        (Object::Sympy(own), _) if own == "abc" => free_symbol(name, None).into(),
        (_, "pi") => Term::from(std::f64::consts::PI).into(),
        (_, "Half") => Term::from(0.5).into(),
        (_, "Zero" | "One") => Term::from(i64::from(name == "One")).into(),
        _ => Object::Sympy(name.clone()),
    }
}

fn free_symbol(name: &str, dtype: Option<DType>) -> Term {
    Symbol { name: name.into(), dtype, role: Role::Free }.into()
}

impl From<Term> for Object {
    fn from(term: Term) -> Object {
        Object::Term(term)
    }
}

/// A size or an order. A larger one counts as unknown, so that no arithmetic on it overflows.
fn count(object: &Object) -> Option<i64> {
    object.as_int().filter(|own| i32::try_from(*own).is_ok())
}

fn real(value: Option<f64>, dtype: Option<DType>) -> Object {
    value.map_or(Object::NUMBER, |value| Object::Constant(Value::Number(Scalar::Float(value), dtype)))
}

/// The dtype of a constructor's result. `None` where it is not known.
fn dtype_or(given: Option<Argument>, default: Option<DType>) -> Option<DType> {
    given.map_or(default, |own| own.value.as_dtype())
}

/// A count that has a default.
fn count_or(given: Option<Argument>, default: i64) -> Option<i64> {
    given.map_or(Some(default), |own| count(&own.value))
}

impl Interpreter<'_> {
    /// A function that is named stands at that name, and no longer at its constructor.
    pub(super) fn placed(&self, object: Object, span: Span) -> Object {
        match object.as_term().and_then(Term::as_access) {
            Some(access) if access.span == access.function.span => {
                Term::from(Kind::Access(Access { span, ..access.clone() })).into()
            }
            _ => object,
        }
    }

    pub(super) fn library_call(&mut self, callee: &Object, arguments: &Arguments) -> Option<Object> {
        let name = match callee {
            Object::Operator(operator) => return Some(self.launch(operator, arguments)),
            Object::Term(term) => return self.refined(term, arguments),
            Object::Sympy(name) => return self.sympy_call(name, arguments),
            Object::Devito(name) => name.as_str(),
            _ => return None,
        };
        self.check_keywords(name, arguments);
        match name {
            "Grid" => self.grid(arguments),
            "Buffer" => Some(Object::Buffer(count(&arguments.positional.first()?.value))),
            "Function" | "TimeFunction" => Some(self.function(name == "TimeFunction", arguments)),
            "SparseFunction" | "SparseTimeFunction" => {
                Some(self.sparse_function(name == "SparseTimeFunction", arguments))
            }
            "VectorFunction" | "VectorTimeFunction" | "TensorFunction" | "TensorTimeFunction" => {
                self.tensor(name, arguments)
            }
            "Constant" => self.constant(arguments),
            "Symbol" | "Scalar" | "Spacing" => {
                let default = if name == "Symbol" { DType::Int32 } else { DType::Float32 };
                Some(
                    free_symbol(
                        arguments.at(0, "name")?.value.as_text()?,
                        dtype_or(arguments.named("dtype"), Some(default)),
                    )
                    .into(),
                )
            }
            "Eq" | "Inc" | "ReduceMax" | "ReduceMin" => self.equation(name, arguments),
            "solve" => self.solution(arguments),
            "Operator" => Some(self.operator(arguments)),
            "Derivative" => self.explicit_derivative(arguments),
            "first_derivative" => self.first_derivative(arguments),
            "div" | "grad" | "curl" | "laplace" | "diag" => {
                let (first, rest) = arguments.positional.split_first()?;
                let name = if name == "laplace" { "laplacian" } else { name };
                self.library_method(&first.value, name, &Arguments { positional: rest.to_vec(), ..arguments.clone() })
            }
            "SubDomain.__init__" => self.library_method(&arguments.positional.first()?.value, "__init__", arguments),
            "norm" | "inner" | "mmin" | "mmax" | "sumall" => Some(Object::NUMBER),
            _ => self.dimension(name, arguments).or_else(|| self.mathematics(name, arguments)),
        }
    }

    pub(super) fn library_attribute(&mut self, object: &Object, name: &Name, span: Span) -> Option<Object> {
        match object {
            Object::Grid(grid) => self.grid_attribute(grid, name),
            Object::Term(term) => match term.kind() {
                Kind::Dimension(dimension) => dimension::attribute(dimension, name),
                Kind::Symbol(symbol) => self.symbol_attribute(symbol, name),
                _ => self.term_attribute(term, name, span),
            },
            Object::Matrix(matrix) => self.matrix_attribute(matrix, name, span),
            Object::Equation(draft) => draft.attribute(name),
            Object::Operator(_) => Some(if name == "apply" { object.clone() } else { Object::FOREIGN }),
            _ => None,
        }
    }

    pub(super) fn library_method(&mut self, object: &Object, name: &str, arguments: &Arguments) -> Option<Object> {
        match (object, name) {
            (Object::Instance(..), "__init__") => {
                arguments.named("grid").into_iter().for_each(|grid| self.attach(object, &grid.value, arguments.span));
                Some(Object::NONE)
            }
            (Object::Term(term), "inject" | "interpolate") => self.sparse_operation(term, name, arguments),
            (Object::Term(term), _) => self.term_method(term, name, arguments),
            (Object::Matrix(matrix), _) => self.matrix_method(matrix, name, arguments),
            _ => None,
        }
    }

    pub(super) fn library_item(&mut self, object: &Object, key: &Argument, span: Span) -> Option<Object> {
        match object {
            Object::Term(term) => self.indexed(term.as_access()?, key, span),
            Object::Matrix(matrix) if let Object::Tuple(place) = &key.value => {
                let [row, column] = &place[..] else { return None };
                matrix.get(row.as_int()?.try_into().ok()?, column.as_int()?.try_into().ok()?).cloned().map(Object::Term)
            }
            _ => None,
        }
    }

    /// The term that an operand stands for.
    fn term(&self, Argument { value, span }: &Argument) -> Term {
        match value {
            Object::Term(term) => term.clone(),
            Object::Constant(Value::Number(number, _)) => number.as_int().map_or(number.to_f64().into(), Term::from),
            Object::Equation(draft) if let Some(relation) = self.as_relation(draft) => relation,
            _ => {
                let doubt = self.items(value).err().unwrap_or(Doubt::Anything);
                Term::unknown(doubt, *span, format!("{} is not known", self.quote(*span)), Vec::new())
            }
        }
    }

    /// The items of a tuple or a list, or else the object alone.
    fn several(&self, object: &Object) -> Option<Vec<Object>> {
        match object {
            Object::Tuple(_) | Object::List(_) | Object::Constant(Value::Array(_)) => self.items(object).ok(),
            _ => object.is_known().then(|| vec![object.clone()]),
        }
    }

    fn dimensions(&self, object: &Object) -> Option<Vec<Arc<Dimension>>> {
        self.several(object)?.iter().map(|own| own.as_term()?.as_dimension().cloned()).collect()
    }
}
