//! A call that launches an operator, as far as the source tells.

use std::sync::Arc;

use super::{Function, Operator};
use crate::{DType, Name, Scalar, Span};

#[derive(Debug)]
pub struct Application {
    pub operator: Arc<Operator>,
    pub span: Span,
    pub arguments: Vec<Passed>,
    /// A `**` that could not be followed may bring more.
    pub is_open: bool,
    /// The constants whose values have been assigned since they were made.
    pub reassigned: Vec<Name>,
    /// Devito is configured to pass over the names that it does not know.
    pub ignores_unknowns: bool,
}

#[derive(Clone, Debug)]
pub struct Passed {
    pub name: Name,
    pub span: Span,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub enum Value {
    Unknown,
    /// Python's own numbers have no dtype.
    Scalar(Option<Scalar>, Option<DType>),
    Function(Arc<Function>),
    /// A bare array, which includes the halo.
    Allocation(Vec<Option<i64>>, Option<DType>),
    /// A function's data without the halo, and NumPy's name for its type.
    Data(Vec<i64>, String),
}
