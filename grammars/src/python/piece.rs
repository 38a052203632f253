//! The statements of a module, which are parsed one by one, so that an edit costs the parse of only one.

use std::cell::RefCell;

use tree_sitter::{Parser, Tree};

use super::lines::{Scan, first_word};
use super::{LogicalLine, SyntaxError, repair};

/// Each repair of a misplaced line costs a parse.
const MAX_REPAIRS: usize = 8;

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(crate::parser_of(tree_sitter_python::LANGUAGE));
}

/// A statement that is not indented, with its decorators, its clauses and the blank lines after it. Offsets count from
/// its start, so equal pieces have equal parses wherever they stand.
#[derive(PartialEq, Eq)]
pub struct Piece {
    mask: Vec<u8>,
    lines: Vec<LogicalLine>,
}

/// The pieces follow each other from the first byte to the last.
pub(super) fn split(scan: &Scan) -> Vec<Piece> {
    let is_same_statement = |previous: &LogicalLine, line: &LogicalLine| {
        scan.mask[line.range.start - 1] != b'\n'
            || scan.mask[previous.range.start] == b'@'
            || matches!(first_word(&scan.mask[line.range.clone()]), b"elif" | b"else" | b"except" | b"finally")
    };
    let (mut groups, mut start) = (scan.lines.chunk_by(is_same_statement).peekable(), 0);
    let mut pieces = Vec::new();
    while let Some(lines) = groups.next() {
        let end = groups.peek().map_or(scan.mask.len(), |next| next[0].range.start);
        let own = |line: &LogicalLine| LogicalLine { range: line.range.start - start..line.range.end - start, ..*line };
        pieces.push(Piece { mask: scan.mask[start..end].to_vec(), lines: lines.iter().map(own).collect() });
        start = end;
    }
    pieces
}

impl Piece {
    pub fn bytes(&self) -> usize {
        self.mask.len()
    }

    /// With the errors that only a parse shows. Comments and the insides of strings are blank in the tree: read them
    /// from the original text. Recovering from thousands of errors takes seconds, so `must_stop` is asked meanwhile.
    pub fn parse(&self, must_stop: &dyn Fn() -> bool) -> Result<(Tree, Vec<SyntaxError>), String> {
        let mut scan =
            Scan { mask: self.mask.clone(), lines: self.lines.clone(), comments: Vec::new(), errors: Vec::new() };
        let parse_mask = |parser: &mut Parser, scan: &Scan| crate::parse_until(parser, &scan.mask, |_| must_stop());
        let tree = PARSER.with_borrow_mut(|parser| {
            let mut tree = parse_mask(parser, &scan)?;
            if repair::find_broken_lines(&mut scan, &tree, parser, must_stop)? {
                repair::replace_broken_lines(&mut scan);
                tree = parse_mask(parser, &scan)?;
            }
            // Every line is now valid by itself, so what remains is a clause in the wrong place.
            for _ in 0..MAX_REPAIRS {
                if !tree.root_node().has_error() || !repair::replace_misplaced_line(&mut scan, &tree) {
                    break;
                }
                tree = parse_mask(parser, &scan)?;
            }
            Some(tree)
        });
        Ok((tree.ok_or("the parser gave up")?, scan.errors))
    }
}
