//! The shapes and types of arrays, and DaCe's symbols. No array's contents are ever known.

use std::fmt;
use std::rc::Rc;

use haloscope_ir::{BinaryOp, DType, Name, Scalar};

use super::{Arguments, Value};
use crate::syntax::Operator;

/// A formula that doubles on each line must not exhaust memory when it is spelt out.
const MAX_FORMULA_PARTS: usize = 200;
/// NumPy's types that no kernel computes with.
const OTHER_DTYPES: [&str; 3] = ["float16", "complex64", "complex128"];

/// An array, or the type of one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ArrayType {
    pub shape: Option<Vec<Value>>,
    pub dtype: Option<&'static str>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Formula {
    Symbol(Name, DType),
    Binary(Operator, Value, Value),
}

impl Formula {
    pub(super) fn of(op: Operator, left: &Value, right: &Value) -> Option<Value> {
        fn parts(value: &Value) -> Option<usize> {
            match value {
                Value::Formula(formula) if let Formula::Binary(_, left, right) = &**formula => {
                    Some(parts(left)? + parts(right)?)
                }
                Value::Formula(_) | Value::Number(..) => Some(1),
                _ => None,
            }
        }
        (sign(op).is_some() && parts(left)? + parts(right)? <= MAX_FORMULA_PARTS)
            .then(|| Value::Formula(Rc::new(Formula::Binary(op, left.clone(), right.clone()))))
    }
}

/// The sign of an operator, and how tightly it binds.
fn sign(op: Operator) -> Option<(&'static str, u8)> {
    Some(match op {
        Operator::Shared(BinaryOp::Add) => (" + ", 0),
        Operator::Shared(BinaryOp::Subtract) => (" - ", 0),
        Operator::Shared(BinaryOp::Multiply) => ("*", 1),
        Operator::Shared(BinaryOp::Divide) => ("/", 1),
        Operator::Shared(BinaryOp::Modulo) => ("%", 1),
        Operator::FloorDivide => ("//", 1),
        Operator::Shared(BinaryOp::Power) => ("**", 2),
        _ => return None,
    })
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (op, left, right) = match self {
            Formula::Symbol(name, _) => return f.write_str(name),
            Formula::Binary(op, left, right) => (op, left, right),
        };
        let (text, strength) = sign(*op).unwrap_or_default();
        let operand = |value: &Value, least: u8| match value {
            Value::Formula(inner) if matches!(**inner, Formula::Binary(own, ..) if sign(own).unwrap_or_default().1 < least) =>
            {
                format!("({inner})")
            }
            _ => size_text(value).unwrap_or_default(),
        };
        write!(f, "{}{text}{}", operand(left, strength + strength / 2), operand(right, strength + 1))
    }
}

pub(crate) fn size_text(value: &Value) -> Option<String> {
    match value {
        Value::Number(number, _) => Some(number.to_string()),
        Value::Formula(formula) => Some(formula.to_string()),
        _ => None,
    }
}

/// NumPy's name for the type that a value stands for.
pub(crate) fn dtype_name(value: &Value) -> Option<&'static str> {
    let name = match value {
        Value::DType { dtype, .. } => return Some(dtype.name()),
        Value::Library(path) if path == "builtins.complex" => "complex128",
        Value::Library(path) => path.rsplit('.').next()?,
        Value::Str(name) if let Value::DType { dtype, .. } = super::library::attribute("numpy", name) => dtype.name(),
        Value::Str(name) => name,
        _ => return None,
    };
    DType::ALL.map(DType::name).into_iter().chain(OTHER_DTYPES).find(|own| *own == name)
}

pub(super) fn array(shape: Option<Vec<Value>>, dtype: Option<&'static str>) -> Value {
    Value::Array(Rc::new(ArrayType { shape, dtype }))
}

pub(super) fn shape(value: &Value) -> Option<Vec<Value>> {
    match value {
        Value::Sequence(sizes) => Some(sizes.to_vec()),
        Value::Number(..) | Value::Formula(_) => Some(vec![value.clone()]),
        _ => None,
    }
}

/// The shape and the type of nested lists of Python's numbers.
fn listed(value: &Value) -> Option<(Vec<Value>, DType)> {
    match value {
        Value::Number(number, None) => Some((Vec::new(), number.natural_dtype())),
        Value::Sequence(items) => {
            let inner: Vec<_> = items.iter().map(listed).collect::<Option<_>>()?;
            Some((
                [&[Value::int(items.len() as i64)], &inner.first()?.0[..]].concat(),
                inner.iter().map(|own| own.1).max()?,
            ))
        }
        _ => None,
    }
}

/// The functions of NumPy, of GT4Py's storages and of DaCe that make an array or a symbol.
pub(super) fn call(path: &str, arguments: &Arguments) -> Option<Value> {
    let (library, name) = path.rsplit_once('.')?;
    let dtype = |position, default| match arguments.get(position, "dtype") {
        None | Some(Value::None) => default,
        Some(given) => dtype_name(&given),
    };
    let (float, first) = (Some("float64"), arguments.positional.first());
    let sized = |position, keyword| shape(&arguments.get(Some(position), keyword)?);
    let like = first.and_then(|first| if let Value::Array(like) = first { Some(like) } else { None });
    let filling = || match arguments.get(Some(1), "fill_value")? {
        Value::Number(number, own) => Some(own.unwrap_or(number.natural_dtype()).name()),
        _ => None,
    };
    // A type such as `(float64, (3,))` adds dimensions of its own.
    let array =
        |shape: Option<Vec<Value>>, dtype: Option<&'static str>| array(shape.filter(|_| dtype.is_some()), dtype);
    Some(match (library, name) {
        ("dace" | "dace.symbolic", "symbol") => {
            let Value::Str(name) = arguments.get(Some(0), "name")? else { return None };
            Value::Formula(Rc::new(Formula::Symbol(name, DType::from_name(dtype(Some(1), Some("int32"))?)?)))
        }
        ("dace.data", "Array") => array(sized(1, "shape"), dtype(Some(0), None)),
        ("numpy" | "dace" | "gt4py.storage", "zeros" | "ones" | "empty" | "ndarray") => {
            array(sized(0, "shape"), dtype(Some(1), float))
        }
        ("numpy", "full") => array(sized(0, "shape"), dtype(Some(2), filling())),
        ("gt4py.storage", "full") => array(sized(0, "shape"), dtype(Some(2), float)),
        ("numpy", "array" | "asarray")
            if let Some((shape, found)) = first.and_then(listed).filter(|(shape, _)| !shape.is_empty())
                && arguments.get(None, "ndmin").is_none() =>
        {
            array(Some(shape), dtype(Some(1), Some(found.name())))
        }
        ("numpy", "zeros_like" | "ones_like" | "empty_like" | "array" | "asarray" | "ascontiguousarray")
            if arguments.keywords.entries.iter().all(|(key, _)| *key == Value::Str("dtype".into())) =>
        {
            array(like?.shape.clone(), dtype(Some(1), like?.dtype))
        }
        ("numpy", "eye" | "identity")
            if let [size] = &arguments.positional[..]
                && arguments.get(None, "M").is_none() =>
        {
            array(Some(vec![size.clone(); 2]), dtype(None, float))
        }
        ("numpy.random", "randint" | "integers") => array(Some(sized(2, "size")?), dtype(Some(3), Some("int64"))),
        ("builtins", "len") => like?.shape.as_ref()?.first()?.clone(),
        ("numpy", "copy") => first.filter(|_| like.is_some())?.clone(),
        // Its default type has changed between releases.
        ("gt4py.storage", "from_array") => {
            array(like?.shape.clone(), dtype(Some(1), like?.dtype.filter(|own| *own == "float64")))
        }
        ("numpy.random", "rand" | "randn") if first.is_some() && !arguments.has_unseen => {
            array(Some(arguments.positional.clone()), float)
        }
        ("numpy.random", "default_rng") => Value::Library("numpy.random".into()),
        ("numpy.random", "random" | "standard_normal") => array(Some(sized(0, "size")?), dtype(Some(1), float)),
        ("numpy.random", "uniform" | "normal") => array(Some(sized(2, "size")?), float),
        ("numpy", "linspace")
            if matches!(arguments.positional[..], [Value::Number(..), Value::Number(..), Value::Number(..)])
                && arguments.get(None, "retstep").is_none() =>
        {
            array(sized(2, "num"), dtype(None, float))
        }
        ("numpy", "arange")
            if let [Value::Number(end, None)] = arguments.positional[..]
                && arguments.get(None, "stop").or(arguments.get(None, "step")).is_none() =>
        {
            let length = Value::int((end.to_f64().ceil() as i64).max(0));
            array(Some(vec![length]), dtype(None, Some(end.natural_dtype().name())))
        }
        _ => return None,
    })
}

pub(super) fn method(own: &ArrayType, name: &str, arguments: &Arguments) -> Option<Value> {
    Some(match (name, &arguments.positional[..]) {
        ("copy", _) => array(own.shape.clone(), own.dtype),
        ("astype", [dtype, ..]) => array(own.shape.clone(), dtype_name(dtype)),
        ("reshape", sizes) if !arguments.has_unseen => {
            let sizes = if let [only] = sizes { shape(only) } else { Some(sizes.to_vec()) };
            let given = |size: Value| if size.as_int().is_some_and(|size| size < 0) { Value::Unknown } else { size };
            array(sizes.map(|sizes| sizes.into_iter().map(given).collect()), own.dtype)
        }
        _ => return None,
    })
}

pub(super) fn attribute(own: &ArrayType, name: &str) -> Option<Value> {
    match name {
        "shape" => Some(Value::Sequence(own.shape.clone()?.into())),
        "T" => Some(array(own.shape.clone().map(|shape| shape.into_iter().rev().collect()), own.dtype)),
        "dtype" => Some(super::library::attribute("numpy", own.dtype?)),
        _ => None,
    }
}

/// An array of floats keeps its shape and its type in arithmetic with one of Python's numbers.
pub(super) fn with_number(own: &ArrayType, op: Operator, number: Scalar) -> Option<Value> {
    let keeps_type = own.dtype?.starts_with("float")
        || matches!(number, Scalar::Int(_)) && own.dtype? == "int64" && op != Operator::Shared(BinaryOp::Divide);
    sign(op).map(|_| array(own.shape.clone(), own.dtype.filter(|_| keeps_type)))
}
