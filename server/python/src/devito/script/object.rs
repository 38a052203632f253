//! What a Python expression is known to be, as a script is followed.

use std::rc::Rc;
use std::sync::Arc;

use haloscope_ir::operator::{Doubt, Grid, Kind, Operator, Term};
use haloscope_ir::{DType, FileId, Name, Scalar};

use super::CellId;
use crate::Module;
use crate::devito::library::{Draft, Matrix};
use crate::eval::{Value, dtype_name};
use crate::syntax::{self, ExprRef};

/// The most items of a sequence, those of nested tuples included.
pub(super) const MAX_ITEMS: usize = 4096;

#[derive(Clone)]
pub(crate) enum Object {
    Unknown(Doubt),
    /// What the constant evaluator models: a number, a string, a type, an array or a module.
    Constant(Value),
    /// A name of a module, which is looked up when it is first used.
    Imported(Rc<(Object, Name)>),
    Tuple(Rc<[Object]>),
    /// The first value, the step and the length.
    Range([i64; 3]),
    List(CellId),
    Dict(CellId),
    Instance(Option<Rc<Class>>, CellId),
    Closure(Rc<Closure>),
    Class(Rc<Class>),
    /// A function with its first argument.
    Bound(Rc<(Object, Rc<Closure>)>),
    /// A method that is built in, with its object.
    Method(Rc<(Object, Name)>),
    /// What `super()` gives: the object, and the class to search above.
    Super(Rc<(Object, Rc<Class>)>),
    /// Something that Devito or SymPy exports. The empty name is any of their modules.
    Devito(Name),
    Sympy(Name),
    Term(Term),
    Matrix(Rc<Matrix>),
    Grid(Arc<Grid>),
    /// The `save=` of a ring buffer.
    Buffer(Option<i64>),
    Equation(Rc<Draft>),
    Operator(Arc<Operator>),
}

pub(crate) struct Closure {
    pub code: Code,
    pub module: Arc<Module>,
    pub scopes: Vec<CellId>,
    /// For each parameter.
    pub defaults: Vec<Option<Object>>,
    pub binding: Binding,
    /// The names of the class that it is defined in.
    pub owner: Option<CellId>,
}

pub(crate) enum Code {
    Function(Arc<syntax::Function>, std::ops::Range<usize>),
    Lambda(Vec<Name>, ExprRef),
}

/// What a function is as the attribute of an instance.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Binding {
    Method,
    Static,
    Class,
    Property,
}

pub(crate) struct Class {
    pub syntax: Arc<syntax::Class>,
    pub bases: Vec<Object>,
    pub names: CellId,
}

impl Closure {
    pub fn function(&self) -> Option<&Arc<syntax::Function>> {
        if let Code::Function(function, _) = &self.code { Some(function) } else { None }
    }

    pub(super) fn place(&self) -> (FileId, usize) {
        let start = match &self.code {
            Code::Function(_, range) => range.start,
            Code::Lambda(_, body) => body.range.start,
        };
        (self.module.file.id, start)
    }

    pub(super) fn is_named_elsewhere(&self) -> bool {
        self.function().is_some_and(|own| own.name == "__init__" || self.module.calls(&own.name))
    }
}

impl Object {
    pub const FOREIGN: Object = Object::Unknown(Doubt::Foreign);
    pub const NUMBER: Object = Object::Unknown(Doubt::Number);
    pub const NONE: Object = Object::Constant(Value::None);

    pub fn int(value: impl Into<Option<i64>>) -> Object {
        value.into().map_or(Object::NUMBER, |value| Object::Constant(Value::int(value)))
    }

    pub fn bool(value: impl Into<Option<bool>>) -> Object {
        value.into().map_or(Object::NUMBER, |value| Object::Constant(Value::bool(value)))
    }

    pub fn text(text: impl Into<Name>) -> Object {
        Object::Constant(Value::Str(text.into()))
    }

    pub fn tuple(items: impl IntoIterator<Item = Object>) -> Object {
        fn count(items: &[Object], left: &mut usize) -> Option<()> {
            *left = left.checked_sub(items.len())?;
            items
                .iter()
                .try_for_each(|item| if let Object::Tuple(inner) = item { count(inner, left) } else { Some(()) })
        }
        let items: Rc<[Object]> = items.into_iter().collect();
        count(&items, &mut { MAX_ITEMS }).map_or(Object::Unknown(Doubt::Anything), |()| Object::Tuple(items))
    }

    pub fn method(&self, name: &Name) -> Object {
        Object::Method(Rc::new((self.clone(), name.clone())))
    }

    /// A value that the evaluator could not find is one of this `doubt`.
    pub fn of(value: Value, doubt: Doubt) -> Object {
        match value {
            Value::Sequence(items) => Object::tuple(items.iter().map(|item| Object::of(item.clone(), doubt))),
            Value::Unknown | Value::Function(_) | Value::Class(_) | Value::Dict(_) => Object::Unknown(doubt),
            value => Object::Constant(value),
        }
    }

    pub fn as_scalar(&self) -> Option<Scalar> {
        match self {
            Object::Constant(Value::Number(value, _)) => Some(*value),
            Object::Term(term) => term.as_integer().map(Scalar::Int).or(term.as_number().map(Scalar::Float)),
            _ => None,
        }
    }

    pub fn as_int(&self) -> Option<i64> {
        self.as_scalar()?.as_int()
    }

    pub fn as_text(&self) -> Option<&Name> {
        if let Object::Constant(Value::Str(text)) = self { Some(text) } else { None }
    }

    pub fn as_term(&self) -> Option<&Term> {
        if let Object::Term(term) = self { Some(term) } else { None }
    }

    pub fn as_dtype(&self) -> Option<DType> {
        if let Object::Constant(value) = self { DType::from_name(dtype_name(value)?) } else { None }
    }

    pub fn is_none(&self) -> bool {
        matches!(self, Object::Constant(Value::None))
    }

    pub fn is_devito(&self, name: &str) -> bool {
        matches!(self, Object::Devito(own) if own == name)
    }

    pub fn is_known(&self) -> bool {
        match self {
            Object::Unknown(_) | Object::Imported(_) | Object::Constant(Value::Missing(_)) => false,
            Object::Term(term) => !matches!(term.kind(), Kind::Unknown(_)),
            _ => true,
        }
    }
}

/// The same object, or an equal one that cannot change.
impl PartialEq for Object {
    fn eq(&self, other: &Object) -> bool {
        use Object::*;
        match (self, other) {
            (Unknown(one), Unknown(other)) => one == other,
            (Constant(one), Constant(other)) => one == other,
            (Imported(one), Imported(other)) | (Method(one), Method(other)) => one == other,
            (Tuple(one), Tuple(other)) => one == other,
            (Range(one), Range(other)) => one == other,
            (List(one), List(other)) | (Dict(one), Dict(other)) | (Instance(_, one), Instance(_, other)) => {
                one == other
            }
            (Closure(one), Closure(other)) => Rc::ptr_eq(one, other),
            (Class(one), Class(other)) => Rc::ptr_eq(one, other),
            (Bound(one), Bound(other)) => Rc::ptr_eq(one, other),
            (Devito(one), Devito(other)) | (Sympy(one), Sympy(other)) => one == other,
            (Term(one), Term(other)) => one == other,
            (Matrix(one), Matrix(other)) => one == other,
            (Grid(one), Grid(other)) => Arc::ptr_eq(one, other),
            (Buffer(one), Buffer(other)) => one == other,
            (Equation(one), Equation(other)) => Rc::ptr_eq(one, other),
            (Operator(one), Operator(other)) => Arc::ptr_eq(one, other),
            _ => false,
        }
    }
}
