//! What an array language says of a variable beyond its type.

use crate::{Expr, Name, Span, VarId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intent {
    In,
    Out,
    InOut,
}

impl Intent {
    pub fn name(self) -> &'static str {
        ["in", "out", "inout"][self as usize]
    }
}

#[derive(Clone, Debug, Default)]
pub struct Declaration {
    /// The same in every routine that sees the variable.
    pub key: Name,
    /// The lower and the upper bound of each dimension, evaluated on entry, where they are known.
    pub shape: Vec<[Option<Expr>; 2]>,
    /// The variable that this one is a component of. Its dimensions come first in `shape`.
    pub whole: Option<VarId>,
    /// It stands for some piece of its variable that is not told apart from others, as a substring is.
    pub is_fragment: bool,
    /// All that it is ever made to point to.
    pub targets: Vec<VarId>,
    pub intent: Option<(Intent, Span)>,
    /// The source names it somewhere other than where it is declared.
    pub is_referenced: bool,
    pub is_integer: bool,
    /// It has components, and may have a value without being written.
    pub is_structure: bool,
    pub is_procedure: bool,
    pub is_by_value: bool,
    pub is_optional: bool,
    /// Its shape comes with the argument, so the routine sees all of that.
    pub takes_shape: bool,
    /// It can be allocated anew.
    pub is_allocatable: bool,
    /// It, or a component on the way to it, may point to memory that is not the variable's own.
    pub is_indirect: bool,
    /// Its memory can be reached under another name.
    pub is_aliased: bool,
    /// Others may change it at any time.
    pub is_volatile: bool,
    /// Some statement that writes it, such as a `READ`, may leave it as it was.
    pub has_doubtful_write: bool,
    /// It keeps its value from call to call.
    pub is_saved: bool,
    /// Text that is not part of this configuration names it.
    pub has_hidden_uses: bool,
    /// A routine that this one contains sees it, or this one sees it in its host.
    pub is_captured: bool,
}
