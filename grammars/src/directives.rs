//! Our grammar for `!$omp` and `!$acc` lines, whose source is in `grammars/directives`.

use std::cell::RefCell;

use tree_sitter::{Parser, Tree};
use tree_sitter_language::LanguageFn;

unsafe extern "C" {
    fn tree_sitter_directives() -> *const ();
}

// SAFETY: the function is the one that tree-sitter generated for this grammar.
const LANGUAGE: LanguageFn = unsafe { LanguageFn::from_raw(tree_sitter_directives) };

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(crate::parser_of(LANGUAGE));
}

/// Parses directives whose continuation lines have been joined. `None` if they are malformed, or it had to stop.
pub fn parse(text: &str, must_stop: &dyn Fn() -> bool) -> Option<Tree> {
    PARSER.with_borrow_mut(|parser| crate::parse_valid(parser, text.as_bytes(), must_stop))
}

#[cfg(test)]
mod tests {
    /// The same files as `tree-sitter test` runs, so that they need no tool.
    #[test]
    fn the_corpus_holds() {
        let files = [
            include_str!("../directives/test/corpus/openmp.txt"),
            include_str!("../directives/test/corpus/openacc.txt"),
        ];
        let cases: Vec<_> =
            files.iter().flat_map(|file| file.split("====================\n").skip(2).step_by(2)).collect();
        assert_eq!(cases.len(), 11);
        for case in cases {
            let (text, expected) = case.split_once("\n---\n").unwrap();
            let tree = super::parse(text, &|| false).unwrap().root_node().to_sexp().replace("name: ", "");
            assert_eq!(tree, expected.split_whitespace().collect::<Vec<_>>().join(" "), "{text}");
        }
    }

    #[test]
    fn an_open_bracket_is_malformed() {
        assert!(super::parse("!$omp parallel do private(jb", &|| false).is_none());
    }

    #[test]
    fn a_long_directive_can_be_stopped() {
        let text = format!("!$omp parallel do{}", " private(a)".repeat(1000));
        assert!(super::parse(&text, &|| true).is_none());
        assert!(super::parse(&text, &|| false).is_some());
    }
}
