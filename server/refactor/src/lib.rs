//! Minimal edits to the original text. No source is ever printed back from a tree.

mod remove_parameter;

use std::ops::Range;

pub use remove_parameter::remove_parameter;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextEdit {
    pub range: Range<usize>,
    pub replacement: String,
}
