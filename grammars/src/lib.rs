//! Which language a file is in, and parsing that survives any input.

pub mod directives;
pub mod fortran;
pub mod python;

use std::ops::ControlFlow;
use std::path::Path;

use tree_sitter::{ParseOptions, ParseState, Parser, Tree};
use tree_sitter_language::LanguageFn;

pub const FIXED_FORM_EXTENSIONS: [&str; 4] = ["f", "for", "ftn", "f77"];
pub const FREE_FORM_EXTENSIONS: [&str; 7] = ["f90", "f95", "f03", "f08", "f18", "cuf", "fypp"];
pub const INCLUDE_EXTENSIONS: [&str; 6] = ["h", "inc", "fh", "fi", "h90", "intfb"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    Fortran,
}

impl Language {
    pub fn of_path(path: &Path) -> Option<Language> {
        if path.extension()? == "py" {
            return Some(Language::Python);
        }
        (has_extension(path, &FIXED_FORM_EXTENSIONS) || has_extension(path, &FREE_FORM_EXTENSIONS))
            .then_some(Language::Fortran)
    }
}

/// In any letter case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

fn parser_of(language: LanguageFn) -> Parser {
    let mut parser = Parser::new();
    parser.set_language(&language.into()).expect("the grammar is built for this version of tree-sitter");
    parser
}

/// `None` for a text with errors. Recovering from them can take far longer than parsing, so it ends once the parser is
/// lost. Errors that it steps over at once do not count as that: a long text needs `must_stop` too.
fn parse_valid(parser: &mut Parser, text: &[u8], must_stop: &dyn Fn() -> bool) -> Option<Tree> {
    parse_until(parser, text, |state| state.has_error() || must_stop()).filter(|tree| !tree.root_node().has_error())
}

/// `None` once `must_stop` says so. It is asked about every 100 steps of the parser.
fn parse_until(parser: &mut Parser, text: &[u8], must_stop: impl Fn(&ParseState) -> bool) -> Option<Tree> {
    let mut ask =
        |state: &ParseState| if must_stop(state) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    let options = ParseOptions::new().progress_callback(&mut ask);
    let tree = parser.parse_with_options(&mut |at, _| text.get(at..).unwrap_or_default(), None, Some(options));
    if tree.is_none() {
        // Otherwise the next parse would take this one up again.
        parser.reset();
    }
    tree
}
