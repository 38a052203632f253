//! From a file to a model, with all that is wrong in how it is written.

mod header;
mod mapping;
mod numbers;
mod recognize;
mod skeldump;
mod variable;

use std::ops::Range;

use haloscope_ir::rules::SYNTAX_ERROR;
use haloscope_ir::{Diagnostic, Severity, Span};
use haloscope_source::SourceFile;

use crate::Model;
use crate::keys::Key;
use crate::rules::{INVALID_LAYOUT, MAX_DIAGNOSTICS};
use crate::yaml::{Node, Stop, Tree};

pub struct Reading {
    /// What could be read. `None` where the YAML is broken.
    pub model: Option<Model>,
    pub diagnostics: Vec<Diagnostic>,
    pub comments: Vec<Range<usize>>,
    /// Where each known key is written.
    pub keys: Vec<(Span, &'static Key)>,
    /// From each variable's start to its name, and all of it. Those that could not be read are here too.
    pub variables: Vec<[Span; 2]>,
}

impl Reading {
    /// The model, if nothing of it is missing.
    pub fn whole_model(&self) -> Option<&Model> {
        self.model.as_ref().filter(|_| self.diagnostics.iter().all(|own| own.severity < Severity::Error))
    }
}

/// `None` for a file that is no skel model.
pub fn read(file: &SourceFile) -> Option<Reading> {
    if !recognize::may_be_model(&file.text) {
        return None;
    }
    let dump = skeldump::SteppedDump::of(&file.text);
    let tree = Tree::parse(dump.as_ref().map_or(&file.text, |dump| &dump.mended));
    let mut documents = tree.documents().filter(|&document| recognize::is_model(document));
    let reading =
        Reading { model: None, diagnostics: Vec::new(), comments: Vec::new(), keys: Vec::new(), variables: Vec::new() };
    let mut reader = Reader { file, reading };
    match (&tree.stop, documents.next()) {
        (Some(_), None) if !recognize::has_lines_of_model(&file.text) => return None,
        (Some(stop), _) => reader.report(reader.refusal(stop)),
        (None, root) => {
            reader.reading.model = Some(reader.model(root?, dump.as_ref()));
            if let Some(second) = documents.next() {
                let diagnostic = INVALID_LAYOUT.at(reader.first_line(second.range()), "a second model starts here");
                reader.report(diagnostic.help("skel reads one model from a file; give this one a file of its own"));
            }
        }
    }
    Some(Reading { comments: tree.comments.clone(), ..reader.reading })
}

struct Reader<'a> {
    file: &'a SourceFile,
    reading: Reading,
}

impl Reader<'_> {
    fn report(&mut self, diagnostic: Diagnostic) {
        let known = &mut self.reading.diagnostics;
        // Past the limit, only a first error still matters.
        if known.len() < MAX_DIAGNOSTICS || known.iter().all(|own| own.severity < diagnostic.severity) {
            known.push(diagnostic);
        }
    }

    fn span(&self, node: Node<'_>) -> Span {
        self.file.span(node.range())
    }

    fn first_line(&self, range: Range<usize>) -> Span {
        let length = self.file.text[range.clone()].find(['\n', '\r']).unwrap_or(range.len());
        self.file.span(range.start..range.start + length)
    }

    fn refusal(&self, stop: &Stop) -> Diagnostic {
        let text = &self.file.text;
        let start = text.floor_char_boundary(stop.offset.min(text.trim_end().len().saturating_sub(1)));
        let span = self.file.span(start..text.ceil_char_boundary(start + 1));
        match stop.is_limit {
            true => INVALID_LAYOUT.at(span, format!("the model is refused: {}", stop.cause)),
            false => SYNTAX_ERROR.at(span, format!("this is not valid YAML: {}", stop.cause)),
        }
    }
}
