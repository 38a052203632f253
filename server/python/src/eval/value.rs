use std::rc::Rc;

use haloscope_ir::{Axes, Axis, DType, Edge, Name, Scalar};

use super::{ArrayType, Formula, FrameId};
use crate::imports::Location;
use crate::scope::ScopeId;

/// Containers share their parts, so doubling one on each line is cheap until it is compared or searched.
const MAX_PARTS: usize = 20_000;

/// What a Python expression is known to be.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Unknown,
    /// Something in a module that was not found, by its dotted name.
    Missing(Name),
    /// Something in a library whose behaviour is built in, by its dotted name.
    Library(Name),
    None,
    /// A NumPy scalar has a dtype; Python's own numbers have none.
    Number(Scalar, Option<DType>),
    Str(Name),
    /// A tuple or a list.
    Sequence(Rc<[Value]>),
    Dict(Rc<Dict>),
    /// A `types.SimpleNamespace`.
    Namespace(Rc<Dict>),
    Module(Rc<Location>),
    Function(Definition),
    Class(Definition),
    EnumMember(Definition, Name),
    /// NumPy's type, or Python's own `bool`, `int` or `float`.
    DType {
        dtype: DType,
        is_builtin: bool,
    },
    Field(Rc<FieldType>),
    Array(Rc<ArrayType>),
    /// A symbol of DaCe, or arithmetic on such.
    Formula(Rc<Formula>),
    /// What `gtscript.stencil` builds from a function.
    Stencil(Definition),
    /// An axis plus a shift: `I + 1`.
    Axis(Axis, i64),
    /// A place on an axis: `I[0] + 1`.
    AxisIndex(Axis, Edge),
}

/// A `def` or a `class`, and the frame in which it ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Definition {
    pub frame: FrameId,
    pub scope: ScopeId,
    /// It went through a call of `gtscript.function`.
    pub is_wrapped: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FieldType {
    pub axes: Axes,
    /// A dtype, or the string that names one.
    pub element: Value,
    pub data_dims: Option<Vec<u64>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Dict {
    pub entries: Vec<(Value, Value)>,
    /// It may have more keys.
    pub is_open: bool,
}

impl Dict {
    pub fn get(&self, key: &Value) -> Option<&Value> {
        self.entries.iter().find(|(other, _)| other == key).map(|(_, value)| value)
    }

    pub fn named(&self, key: &str) -> Option<&Value> {
        self.get(&Value::Str(key.into()))
    }

    pub fn insert(&mut self, key: Value, value: Value) {
        if !key.is_comparable() {
            return self.update(&Value::Unknown);
        }
        match self.entries.iter_mut().find(|(other, _)| *other == key) {
            Some(entry) => entry.1 = value,
            None => self.entries.push((key, value)),
        }
    }

    pub fn update(&mut self, other: &Value) {
        match other {
            Value::Dict(other) => {
                other.entries.iter().for_each(|(key, value)| self.insert(key.clone(), value.clone()));
                self.is_open |= other.is_open;
            }
            _ => {
                self.entries.iter_mut().for_each(|entry| entry.1 = Value::Unknown);
                self.is_open = true;
            }
        }
    }
}

impl Value {
    pub fn int(value: i64) -> Value {
        Value::Number(Scalar::Int(value), None)
    }

    pub fn float(value: f64) -> Value {
        Value::Number(Scalar::Float(value), None)
    }

    pub fn bool(value: bool) -> Value {
        Value::Number(Scalar::Bool(value), None)
    }

    pub fn as_int(&self) -> Option<i64> {
        match self {
            Value::Number(value, _) => value.as_int(),
            _ => None,
        }
    }

    pub fn is_library(&self, name: &str) -> bool {
        matches!(self, Value::Library(own) if own == name)
    }

    /// Whether this is more than a name for something that cannot be seen.
    pub fn is_known(&self) -> bool {
        !matches!(self, Value::Unknown | Value::Missing(_) | Value::Library(_))
    }

    /// Whether `==` on this value is equality in Python.
    pub fn is_comparable(&self) -> bool {
        match self {
            Value::Sequence(items) => items.iter().all(Value::is_comparable),
            Value::Dict(_)
            | Value::Namespace(_)
            | Value::Field(_)
            | Value::Array(_)
            | Value::Formula(_)
            | Value::Stencil(_) => false,
            _ => self.is_known(),
        }
    }

    /// Unknown, if it has too many parts once the shared ones are written out.
    pub(super) fn bounded(self) -> Value {
        if self.fits(&mut { MAX_PARTS }) { self } else { Value::Unknown }
    }

    fn fits(&self, room: &mut usize) -> bool {
        let Some(rest) = room.checked_sub(1) else { return false };
        *room = rest;
        match self {
            Value::Sequence(items) => items.iter().all(|item| item.fits(room)),
            Value::Dict(dict) | Value::Namespace(dict) => {
                dict.entries.iter().all(|(key, value)| key.fits(room) && value.fits(room))
            }
            Value::Field(field) => field.element.fits(room),
            Value::Array(array) => array.shape.iter().flatten().all(|size| size.fits(room)),
            _ => true,
        }
    }

    pub fn missing_package(&self) -> Option<Name> {
        match self {
            Value::Missing(path) => path.split('.').next().filter(|package| !package.is_empty()).map(Name::from),
            _ => None,
        }
    }

    pub fn truth(&self) -> Option<bool> {
        match self {
            Value::None => Some(false),
            Value::Number(value, _) => Some(value.to_f64() != 0.0),
            Value::Str(text) => Some(!text.is_empty()),
            Value::Sequence(items) => Some(!items.is_empty()),
            Value::Dict(dict) if !dict.entries.is_empty() => Some(true),
            Value::Dict(dict) => (!dict.is_open).then_some(false),
            Value::Function(_) | Value::Module(_) | Value::Axis(..) | Value::AxisIndex(..) => Some(true),
            _ => None,
        }
    }

    /// What is known of a value that is either `self` or `other`.
    pub fn either(self, other: Value) -> Value {
        match (self, other) {
            (left, right) if left == right => left,
            (Value::Dict(left), Value::Dict(right)) => {
                let mut both = Dict { entries: Vec::new(), is_open: left.is_open || right.is_open };
                for (key, value) in left.entries.iter().chain(&right.entries) {
                    both.insert(
                        key.clone(),
                        if left.get(key) == right.get(key) { value.clone() } else { Value::Unknown },
                    );
                }
                Value::Dict(Rc::new(both))
            }
            _ => Value::Unknown,
        }
    }
}
