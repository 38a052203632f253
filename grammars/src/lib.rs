//! Which language a file is in, and parsing that survives any input.

pub mod directives;
pub mod fortran;
pub mod python;

use std::path::Path;

use tree_sitter::Parser;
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
