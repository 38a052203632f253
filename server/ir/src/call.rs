//! A launch that stands in the source, with as much of its arguments as is known without running it.

use crate::{Name, Scalar, Span};

#[derive(Clone, Debug)]
pub struct SourceCall {
    pub span: Span,
    pub positional: Vec<Known>,
    pub keywords: Vec<(Name, Known)>,
    /// A splat may bring more arguments.
    pub is_open: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Known {
    Unknown,
    /// Python's `None`.
    Absent,
    Scalar(Scalar),
    Array {
        shape: Option<Vec<Option<u64>>>,
        dtype: Option<&'static str>,
    },
    Integers(Vec<i64>),
    /// A dictionary, all of whose keys are known.
    Table(Vec<(Name, Known)>),
}
