//! `isinstance` and `callable`, for the objects whose class is certain.

use haloscope_ir::operator::{Kind, Role};
use haloscope_ir::{DType, Scalar};

use super::{Object, any_of};
use crate::eval::Value;

/// The classes that are told apart here.
const CLASSES: [&str; 12] = [
    "builtins.str",
    "builtins.tuple",
    "builtins.list",
    "builtins.dict",
    "numpy.ndarray",
    "bool",
    "int",
    "float",
    "Grid",
    "Constant",
    "Function",
    "TimeFunction",
];

fn classes_of(object: &Object) -> Option<&'static [&'static str]> {
    Some(match object {
        Object::Constant(Value::None) => &[],
        Object::Constant(Value::Str(_)) => &["builtins.str"],
        Object::Constant(Value::Array(_)) => &["numpy.ndarray"],
        Object::Constant(Value::Number(Scalar::Bool(_), None)) => &["bool", "int"],
        Object::Constant(Value::Number(Scalar::Int(_), None)) => &["int"],
        Object::Constant(Value::Number(Scalar::Float(_), None)) => &["float"],
        Object::Dict(_) => &["builtins.dict"],
        Object::Grid(_) => &["Grid"],
        Object::Term(term) => match term.kind() {
            Kind::Symbol(symbol) if matches!(symbol.role, Role::Constant(..)) => &["Constant"],
            Kind::Access(access) if access.is_explicit || access.function.points.is_some() => return None,
            Kind::Access(access) if access.function.time_order? > 0 => &["Function", "TimeFunction"],
            Kind::Access(access) if !access.function.axes.as_ref()?.first()?.dimension.is_time() => &["Function"],
            _ => return None,
        },
        // A tuple or a list also stands for a generator, a view or a range.
        _ => return None,
    })
}

pub(super) fn is_instance(object: &Object, class: &Object) -> Option<bool> {
    let name = match class {
        Object::Tuple(classes) => return any_of(classes.iter().map(|own| is_instance(object, own))),
        Object::Constant(Value::Library(name)) | Object::Devito(name) => name.as_str(),
        Object::Constant(Value::DType { dtype: DType::Bool, is_builtin: true }) => "bool",
        Object::Constant(Value::DType { dtype, is_builtin: true }) => ["int", "float"][usize::from(dtype.is_float())],
        _ => return None,
    };
    CLASSES.contains(&name).then_some(classes_of(object)?.contains(&name))
}

pub(super) fn is_callable(object: &Object) -> Option<bool> {
    match object {
        Object::Closure(_) | Object::Bound(_) | Object::Class(_) | Object::Operator(_) => Some(true),
        Object::Constant(_) => classes_of(object).map(|_| false),
        _ => None,
    }
}
