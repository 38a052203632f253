//! Minimal edits to the original text. No source is ever printed back from a tree.

mod compose;
pub mod fortran;
mod remove_parameter;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use haloscope_source::SourceFile;
pub use remove_parameter::{names_spelt_in, remove_parameter};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextEdit {
    pub range: Range<usize>,
    pub replacement: String,
}

/// The edits are in order, and do not overlap.
#[derive(Clone, Debug)]
pub struct FileEdit {
    pub file: Arc<SourceFile>,
    pub edits: Vec<TextEdit>,
}

#[derive(Clone, Debug, Default)]
pub struct Change {
    pub files: Vec<FileEdit>,
    /// New files, with their text.
    pub created: Vec<(PathBuf, String)>,
    /// What may need the same edit, but could not be given it.
    pub unresolved: Vec<haloscope_ir::Span>,
}

impl FileEdit {
    pub fn result(&self) -> String {
        let (mut text, mut done) = (String::new(), 0);
        for TextEdit { range, replacement } in &self.edits {
            text.extend([&self.file.text[done..range.start], replacement]);
            done = range.end;
        }
        text + &self.file.text[done..]
    }
}
