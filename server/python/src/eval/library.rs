//! What is known of GT4Py, NumPy and the standard library. Their source is never read.

use std::f64::consts;
use std::rc::Rc;

use haloscope_ir::{Anchor, Axes, Axis, BinaryOp, DType, Edge, Name, Scalar};

use super::{Arguments, Definition, FieldType, Value, arrays, operators};
use crate::gtscript::builtins;
use crate::syntax::Operator;

const LIBRARIES: [&str; 10] =
    ["gt4py", "dace", "dataclasses", "numpy", "math", "os", "typing", "enum", "types", "builtins"];
const GTSCRIPT_MODULES: [&str; 5] = [
    "gt4py.cartesian.gtscript",
    "gt4py.gtscript",
    "gt4py.cartesian.__gtscript__",
    "gt4py.__gtscript__",
    "__gtscript__",
];

const FIRST: Edge = Edge::START;
const LAST: Edge = Edge { anchor: Anchor::End, offset: -1 };
/// The horizontal externals that NDSL derives from the grid, with their values on a whole tile.
pub(crate) const AXIS_OFFSETS: [(&str, Axis, Edge); 8] = [
    ("i_start", Axis::I, FIRST),
    ("local_is", Axis::I, FIRST),
    ("i_end", Axis::I, LAST),
    ("local_ie", Axis::I, LAST),
    ("j_start", Axis::J, FIRST),
    ("local_js", Axis::J, FIRST),
    ("j_end", Axis::J, LAST),
    ("local_je", Axis::J, LAST),
];

const PYTHON_BUILTINS: &str = "\
    abs all any ascii bin bool breakpoint bytearray bytes callable chr classmethod compile complex delattr dict dir \
    divmod enumerate eval exec filter float format frozenset getattr globals hasattr hash help hex id input int \
    isinstance issubclass iter len list locals map max memoryview min next object oct open ord pow print property \
    range repr reversed round set setattr slice sorted staticmethod str sum super tuple type vars zip Ellipsis \
    NotImplemented Exception AssertionError NotImplementedError RuntimeError TypeError ValueError";

const MATH_NAMES: &str = "\
    acos acosh asin asinh atan atan2 atanh cbrt ceil comb copysign cos cosh degrees dist e erf erfc exp exp2 expm1 \
    fabs factorial floor fma fmod frexp fsum gamma gcd hypot inf isclose isfinite isinf isnan isqrt lcm ldexp lgamma \
    log log10 log1p log2 modf nan nextafter perm pi pow prod radians remainder sin sinh sqrt sumprod tan tanh tau \
    trunc ulp";

pub(super) fn module(dotted: &str) -> Option<Value> {
    if GTSCRIPT_MODULES.contains(&dotted) {
        return Some(Value::Library("gtscript".into()));
    }
    LIBRARIES.contains(&dotted.split('.').next()?).then(|| Value::Library(dotted.into()))
}

/// Stands for a module, or a name in one, that was not found.
pub(super) fn missing(dotted: &str) -> Value {
    match dotted {
        "ndsl.dsl.gt4py" => Value::Library("gtscript".into()),
        _ => Value::Missing(dotted.into()),
    }
}

pub(crate) fn builtin(name: &str) -> Option<Value> {
    let dtype = match name {
        "bool" => DType::Bool,
        "int" => DType::Int64,
        "float" => DType::Float64,
        _ => {
            let is_builtin = PYTHON_BUILTINS.split_ascii_whitespace().any(|builtin| builtin == name);
            return is_builtin.then(|| Value::Library(format!("builtins.{name}").into()));
        }
    };
    Some(Value::DType { dtype, is_builtin: true })
}

/// A name that the `gtscript` module exports.
pub(crate) fn gtscript_name(name: &str) -> Option<Value> {
    let axis = |letter: char| Some(Value::Axis(Axis::from_name(letter.encode_utf8(&mut [0; 4]))?, 0));
    match name {
        "I" | "J" | "K" => axis(name.chars().next()?),
        "IJ" | "IK" | "JK" | "IJK" => Some(Value::Sequence(name.chars().filter_map(axis).collect())),
        "int32" | "int64" | "float32" | "float64" => numpy_type(name),
        "int" | "float" => None,
        _ => builtins::is_reserved(name).then(|| Value::Library(format!("gtscript.{name}").into())),
    }
}

fn numpy_type(name: &str) -> Option<Value> {
    let dtype = match name {
        "float_" | "double" | "float" | "f8" | "<f8" => DType::Float64,
        "single" | "f4" | "<f4" => DType::Float32,
        "int_" | "intp" | "longlong" | "int" | "i8" | "<i8" => DType::Int64,
        "intc" | "i4" | "<i4" => DType::Int32,
        "short" => DType::Int16,
        "byte" => DType::Int8,
        "bool_" => DType::Bool,
        // GTScript has no unsigned types, so they stay names for the front ends that do.
        _ => DType::from_name(name).filter(|dtype| !dtype.is_unsigned())?,
    };
    Some(Value::DType { dtype, is_builtin: false })
}

pub(super) fn attribute(path: &str, name: &str) -> Value {
    let known = match (path, name) {
        ("gtscript", "Axis") => Some(Value::Library("gtscript.Axis".into())),
        ("gtscript", _) => gtscript_name(name),
        ("builtins", _) => builtin(name),
        ("math" | "numpy", "pi") => Some(Value::float(consts::PI)),
        ("math" | "numpy", "e") => Some(Value::float(consts::E)),
        ("math", "tau") => Some(Value::float(consts::TAU)),
        ("math" | "numpy", "inf") => Some(Value::float(f64::INFINITY)),
        ("math" | "numpy", "nan") => Some(Value::float(f64::NAN)),
        ("numpy" | "dace" | "dace.dtypes", _) => numpy_type(name),
        _ => None,
    };
    known.or_else(|| module(&format!("{path}.{name}"))).unwrap_or(Value::Unknown)
}

pub(super) fn star_member(path: &str, name: &str) -> Option<Value> {
    match path {
        "gtscript" => gtscript_name(name),
        "typing" | "enum" | "types" => name.starts_with(char::is_uppercase).then_some(Value::Unknown),
        "math" => MATH_NAMES.split_ascii_whitespace().any(|own| own == name).then(|| attribute(path, name)),
        "numpy" if name.starts_with(|c: char| c.is_uppercase() || c == '_') => None,
        _ => builtin(name).or_else(|| Some(attribute(path, name)).filter(Value::is_known)).or(Some(Value::Unknown)),
    }
}

pub(super) fn item(path: &str, index: &Value) -> Option<Value> {
    let (axes, element) = match (path, index) {
        ("gtscript.GlobalTable", _) => (Axes::NONE, index),
        ("gtscript.Field", Value::Sequence(parts)) if parts.len() == 2 => match axes(&parts[0]) {
            Some(axes) => (axes, &parts[1]),
            None if parts[0].is_known() => (Axes::IJK, index),
            None => return None,
        },
        ("gtscript.Field", _) if index.is_known() => (Axes::IJK, index),
        _ => return matches!(index, Value::Missing(_)).then(|| index.clone()),
    };
    let size = |size: &Value| u64::try_from(size.as_int()?).ok();
    let (element, data_dims) = match element {
        Value::Sequence(parts) => match &parts[..] {
            [element, Value::Sequence(sizes)] => (element, sizes.iter().map(size).collect()),
            [element, only] => (element, size(only).map(|size| vec![size])),
            _ => return None,
        },
        _ => (element, element.is_known().then(Vec::new)),
    };
    Some(Value::Field(Rc::new(FieldType { axes, element: element.clone(), data_dims })))
}

fn axes(value: &Value) -> Option<Axes> {
    let items = match value {
        Value::Sequence(items) => items,
        _ => std::slice::from_ref(value),
    };
    let mut axes = Axes::NONE;
    for item in items {
        let Value::Axis(axis, 0) = item else { return None };
        axes.0[*axis as usize] = true;
    }
    Some(axes)
}

pub(crate) fn method(object: &Value, name: &str, arguments: &Arguments) -> Option<Value> {
    match (object, name, &arguments.positional[..]) {
        (Value::Dict(_), "copy", []) => Some(object.clone()),
        (Value::Dict(dict), "get", [key @ Value::Str(_), default @ ..]) => {
            dict.get(key).cloned().or_else(|| (!dict.is_open).then(|| default.first().cloned().unwrap_or(Value::None)))
        }
        (Value::Array(own), ..) => arrays::method(own, name, arguments),
        (Value::Str(text), "split", []) => {
            Some(Value::Sequence(text.split_whitespace().map(|word| Value::Str(word.into())).collect()))
        }
        (Value::Str(text), "lower", []) => Some(Value::Str(text.to_lowercase().into())),
        (Value::Str(text), "upper", []) => Some(Value::Str(text.to_uppercase().into())),
        (Value::Str(text), "strip", []) => Some(Value::Str(text.trim().into())),
        _ => None,
    }
}

pub(crate) fn call(callee: &Value, arguments: Arguments) -> Option<Value> {
    let path = match callee {
        Value::Library(path) => path.as_str(),
        Value::DType { dtype, is_builtin } => return convert(arguments.positional.first()?, *dtype, *is_builtin),
        _ => return None,
    };
    match (path, &arguments.positional[..]) {
        _ if let Some(made) = arrays::call(path, &arguments) => Some(made),
        ("gtscript.stencil", _) if let Some(Value::Function(definition)) = arguments.get(Some(1), "definition") => {
            Some(Value::Stencil(definition))
        }
        ("builtins.dict", _) => Some(arguments.into_dict()),
        ("types.SimpleNamespace", []) => Some(Value::Namespace(Rc::new(arguments.keywords))),
        _ if arguments.has_unseen || !arguments.keywords.entries.is_empty() => None,
        ("gtscript.function", [Value::Function(function)]) => {
            Some(Value::Function(Definition { is_wrapped: true, ..*function }))
        }
        ("typing.cast", [_, value]) | ("builtins.tuple" | "builtins.list", [value @ Value::Sequence(_)]) => {
            Some(value.clone())
        }
        ("gtscript.Axis", [Value::Str(name)]) => Some(Value::Axis(Axis::from_name(name)?, 0)),
        ("dataclasses.asdict" | "builtins.vars", [Value::Namespace(fields)]) => Some(Value::Dict(fields.clone())),
        ("builtins.len", [Value::Sequence(items)]) => Some(Value::int(items.len() as i64)),
        ("builtins.str", [text @ Value::Str(_)]) => Some(text.clone()),
        ("builtins.str", [Value::Number(Scalar::Int(value), _)]) => Some(Value::Str(value.to_string().into())),
        ("builtins.abs" | "numpy.abs", [Value::Number(value, dtype)]) => match value.as_int() {
            Some(value) => Some(Value::Number(Scalar::Int(value.checked_abs()?), *dtype)),
            None => Some(Value::Number(Scalar::Float(value.to_f64().abs()), *dtype)),
        },
        ("builtins.min" | "builtins.max", [first, rest @ ..]) if !rest.is_empty() => {
            let beats = Operator::Shared(if path == "builtins.min" { BinaryOp::Less } else { BinaryOp::Greater });
            let pick = |best, next| Some(if operators::compare(beats, next, best)? { next } else { best });
            rest.iter().try_fold(first, pick).cloned()
        }
        ("builtins.pow", [base, exponent]) => {
            Some(operators::binary(Operator::Shared(BinaryOp::Power), base, exponent))
        }
        ("math.pow", [Value::Number(base, _), Value::Number(exponent, _)]) => {
            Some(Value::float(base.to_f64().powf(exponent.to_f64())))
        }
        ("numpy.dtype", [Value::DType { dtype, .. }]) => numpy_type(dtype.name()),
        ("numpy.dtype", [Value::Str(name)]) => numpy_type(name),
        ("numpy.iinfo" | "numpy.finfo", [Value::DType { dtype, .. }]) => Some(limits(*dtype)),
        (_, [Value::Number(value, dtype)]) => mathematics(path, *value, *dtype),
        _ => None,
    }
}

fn convert(value: &Value, dtype: DType, is_builtin: bool) -> Option<Value> {
    let number = match value {
        _ if dtype == DType::Bool => Scalar::Bool(value.truth()?),
        Value::Number(number, _) => *number,
        Value::Str(text) if dtype.is_float() => Scalar::Float(text.trim().parse().ok()?),
        Value::Str(text) => Scalar::Int(text.trim().parse().ok()?),
        _ => return None,
    };
    Some(Value::Number(number.cast(dtype), (!is_builtin).then_some(dtype)))
}

fn limits(dtype: DType) -> Value {
    let float = |value: f64| Value::Number(Scalar::Float(value), Some(dtype));
    let floats = |max: f64, eps, tiny| {
        vec![("max", float(max)), ("min", float(-max)), ("eps", float(eps)), ("tiny", float(tiny))]
    };
    let entries = match dtype {
        DType::Float64 => floats(f64::MAX, f64::EPSILON, f64::MIN_POSITIVE),
        DType::Float32 => floats(f32::MAX.into(), f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
        _ => {
            let max = i64::MAX >> (64 - 8 * dtype.bytes());
            vec![("max", Value::int(max)), ("min", Value::int(-max - 1))]
        }
    };
    let entries = entries.into_iter().map(|(name, value)| (Value::Str(Name::new_static(name)), value)).collect();
    Value::Namespace(Rc::new(super::Dict { entries, is_open: true }))
}

fn mathematics(path: &str, argument: Scalar, dtype: Option<DType>) -> Option<Value> {
    let (library, name) = path.split_once('.').filter(|(library, _)| ["math", "numpy"].contains(library))?;
    let function: fn(f64) -> f64 = match name {
        "sqrt" => f64::sqrt,
        "exp" => f64::exp,
        "log" => f64::ln,
        "log10" => f64::log10,
        "log2" => f64::log2,
        "sin" => f64::sin,
        "cos" => f64::cos,
        "tan" => f64::tan,
        "tanh" => f64::tanh,
        "asin" | "arcsin" => f64::asin,
        "acos" | "arccos" => f64::acos,
        "atan" | "arctan" => f64::atan,
        "radians" | "deg2rad" => f64::to_radians,
        "degrees" | "rad2deg" => f64::to_degrees,
        "fabs" => f64::abs,
        "floor" => f64::floor,
        "ceil" => f64::ceil,
        _ => return None,
    };
    let result = Scalar::Float(Some(function(argument.to_f64())).filter(|result| result.is_finite())?);
    Some(match (library, name) {
        ("math", "floor" | "ceil") => Value::Number(result.cast(DType::Int64), None),
        ("math", _) => Value::Number(result, None),
        _ => {
            let dtype = dtype.filter(|dtype| dtype.is_float()).unwrap_or(DType::Float64);
            Value::Number(result.cast(dtype), Some(dtype))
        }
    })
}
