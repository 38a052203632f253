//! What a model says.

use std::fmt;

use haloscope_ir::Span;
use serde::Serialize;

use crate::region::Interval;
use crate::{Array, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    C,
    Fortran,
}

#[derive(Debug)]
pub struct Model {
    pub language: Language,
    /// `None` where the file does not say.
    pub procs: Option<u64>,
    pub steps: u64,
    pub group: String,
    pub method: String,
    pub parameters: String,
    /// `None` where the file's is no size.
    pub buffer_mb: Option<f64>,
    /// Those that could be read.
    pub variables: Vec<Variable>,
    /// The file's first line, which stands for the model as a whole.
    pub span: Span,
    pub procs_span: Option<Span>,
    pub buffer_span: Option<Span>,
}

#[derive(Debug)]
pub struct Variable {
    pub name: String,
    pub data_type: &'static Type,
    pub shape: Shape,
    pub name_span: Span,
    /// Where findings stand: the name, from the variable's first line on.
    pub head: Span,
    pub span: Span,
}

#[derive(Debug)]
pub enum Shape {
    /// Every rank writes it. `length` is that of a string, and else 1.
    Scalar {
        value: Option<Value>,
        length: u64,
    },
    Array(Array),
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Value {
    Signed(i64),
    Unsigned(u64),
    Float(f64),
    Text(String),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Signed(number) => number.fmt(f),
            Value::Unsigned(number) => number.fmt(f),
            Value::Float(number) => write!(f, "{number:?}"),
            Value::Text(text) => text.fmt(f),
        }
    }
}

impl Language {
    pub fn named(name: &str) -> Option<Language> {
        [Language::C, Language::Fortran].into_iter().find(|own| own.name().eq_ignore_ascii_case(name.trim()))
    }

    pub fn name(self) -> &'static str {
        match self {
            Language::C => "C",
            Language::Fortran => "Fortran",
        }
    }

    /// From the file's order of dimensions to the language's, or back.
    pub(crate) fn reorder<T>(self, per_dimension: &mut [T]) {
        if self == Language::Fortran {
            per_dimension.reverse();
        }
    }

    /// As the file would write a block of these cells.
    pub(crate) fn block_text(self, cells: &[Interval]) -> String {
        let mut pairs: Vec<_> = cells.iter().map(|own| format!("[{}, {}]", own.start, own.end - 1)).collect();
        self.reorder(&mut pairs);
        format!("[{}]", pairs.join(", "))
    }
}

impl Variable {
    /// The name with no `/`, as skel spells it in generated code.
    pub fn safe_name(&self) -> String {
        self.name.replace('/', "SLASH")
    }

    pub fn array(&self) -> Option<&Array> {
        if let Shape::Array(array) = &self.shape { Some(array) } else { None }
    }

    pub fn global_dims(&self) -> &[u64] {
        self.array().map_or(&[], |array| &array.global_dims)
    }
}
