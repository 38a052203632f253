//! Python, parsed so that a broken line costs only itself.
//!
//! tree-sitter accepts bad indentation, rejects some valid bracketed lines, and can lose the rest of a file after an
//! unclosed bracket. So it parses a mask of the text, with every byte offset kept, in which broken lines are replaced.

mod lines;
mod piece;
mod repair;

use std::ops::Range;

pub use lines::LogicalLine;
pub use piece::Piece;

/// Something that Python itself would refuse.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub range: Range<usize>,
    pub message: String,
}

pub struct Split {
    pub pieces: Vec<Piece>,
    pub lines: Vec<LogicalLine>,
    pub comments: Vec<Range<usize>>,
    /// Those of brackets, strings and indents.
    pub errors: Vec<SyntaxError>,
}

/// Makes `text` ready to be parsed, or names the limit that it exceeds.
pub fn split(text: &str) -> Result<Split, String> {
    let mut scan = lines::scan(text.as_bytes())?;
    repair::replace_broken_lines(&mut scan);
    Ok(Split { pieces: piece::split(&scan), lines: scan.lines, comments: scan.comments, errors: scan.errors })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn errors(text: &str) -> Vec<(usize, String)> {
        let Split { pieces, errors, .. } = split(text).unwrap();
        let mut found: Vec<_> = errors.into_iter().map(|error| (error.range.start, error.message)).collect();
        let mut start = 0;
        for piece in pieces {
            found.extend(
                piece.parse(&|| false).unwrap().1.into_iter().map(|error| (start + error.range.start, error.message)),
            );
            start += piece.bytes();
        }
        found.sort_by_key(|&(at, _)| at);
        found.into_iter().map(|(at, message)| (text[..at].matches('\n').count() + 1, message)).collect()
    }

    fn top_level_functions(text: &str) -> usize {
        let trees = split(text).unwrap().pieces.into_iter().map(|piece| piece.parse(&|| false).unwrap().0);
        trees.filter(|tree| tree.root_node().child(0).unwrap().kind() == "function_definition").count()
    }

    #[test]
    fn valid_python_has_no_errors() {
        for text in [
            "def f():\n    x = (1 +\n  2)\n",
            "def f():\n    x = 1 + \\\n2\n    return x",
            "x = f\"{d[\"a\"]:>{w}} {{ # (\"\ny = rb'\\'' 'it''s'\n",
            "x = f'{n:#x} {a!r} \\N{DASH}'\ny = rf'\\{x}'\n",
            "def f():\r\n\tif x:\r\n\t\ty = 1  # (\r\n\r\n\treturn y\r\n",
            "def f():\r    return 1\r",
            "\u{feff}import os\n",
            "x = '''\ndef (\n'''\n",
            "match x:\n    case [1, *rest]:\n        pass\n",
            "x = [a\nfor a in b\nif a]\n",
            "@a\n\n@b\ndef f(): pass\nif x: y\nelif z: y\nelse: y\ntry: x\nexcept E: y\nfinally: z\n",
        ] {
            assert_eq!(errors(text), [], "{text}");
        }
    }

    #[test]
    fn an_error_is_on_its_own_line_and_spares_the_next_function() {
        for (line, message) in [
            ("x = q[1, 0) + 1", "`)` does not close `[`"),
            ("x = max(1, 2", "`(` is never closed"),
            ("x = 1)", "`)` closes nothing"),
            ("x = 'abc", "this string is never closed"),
            ("x = '''abc", "this string is never closed"),
            ("x = 1 +", "invalid syntax"),
            ("x = = 1", "invalid syntax"),
            ("x =", "invalid syntax"),
            ("x +=", "invalid syntax"),
            ("x = a.", "invalid syntax"),
            ("x = a if b else", "invalid syntax"),
            ("import", "invalid syntax"),
            ("if x", "expected `:` at the end of this line"),
            ("if x:", "expected an indented block after this line"),
            ("  x = 1", "unexpected indent"),
            ("@decorator", "this statement cannot stand here"),
            ("else: x = 1", "this statement cannot stand here"),
        ] {
            let text = format!("def f():\n    a = 1\n    {line}\n    b = 2\n\ndef g():\n    pass\n");
            assert_eq!(errors(&text).first(), Some(&(3, message.to_owned())), "{line}");
            assert_eq!(top_level_functions(&text), 2, "{line}");
        }
    }

    #[test]
    fn a_parse_that_is_stopped_does_not_spoil_the_next() {
        let long = format!("def f():\n{}", "    x = 1\n".repeat(1000));
        assert!(split(&long).unwrap().pieces[0].parse(&|| true).is_err());
        assert_eq!(errors("y = 2\n"), []);
    }

    #[test]
    fn a_dedent_must_return_to_an_outer_level() {
        assert_eq!(errors("if a:\n    x = 1\n  y = 2\n"), [(3, "this indent matches no outer block".to_owned())]);
    }

    #[test]
    fn a_function_with_a_broken_header_is_still_a_function() {
        assert_eq!(top_level_functions("def f(a, b:\n    x = 1\n\ndef g():\n    pass\n"), 2);
    }

    #[test]
    fn nesting_that_would_abort_the_scanner_is_refused() {
        let text: String = (0..600).map(|depth| format!("{}if x:\n", " ".repeat(depth))).collect();
        assert!(split(&format!("{text}{}'s'\n", " ".repeat(600))).err().unwrap().contains("100 deep"));
        assert!(split(&"(".repeat(10_000)).err().unwrap().contains("200 deep"));
    }
}
