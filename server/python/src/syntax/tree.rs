//! The syntax of a whole text, which takes over from an earlier version every piece that has not changed.

use std::ops::Range;
use std::sync::Arc;

use haloscope_grammars::python::{self as grammar, LogicalLine, Piece, SyntaxError};
use haloscope_ir::allowance::{checkpoint, interruptible};
use rustc_hash::FxHashMap;

use super::Stmt;
use super::convert::{Converted, convert};
use super::moved::Move;

pub(crate) struct Tree {
    pub body: Vec<Stmt>,
    pub lines: Vec<LogicalLine>,
    pub comments: Vec<Range<usize>>,
    pub errors: Vec<SyntaxError>,
    pub too_deep: Vec<Range<usize>>,
    pub pieces: Pieces,
}

/// By their text. Their offsets count from their own start.
#[derive(Default)]
pub(crate) struct Pieces(FxHashMap<Arc<str>, Arc<(Piece, Converted)>>);

impl Tree {
    /// The error names the limit that `text` exceeds.
    pub fn parse(text: &str, earlier: &Pieces) -> Result<Tree, String> {
        let grammar::Split { pieces, lines, comments, errors } = grammar::split(text)?;
        let mut tree =
            Tree { body: Vec::new(), lines, comments, errors, too_deep: Vec::new(), pieces: Pieces::default() };
        let mut start = 0;
        for piece in pieces {
            let own = &text[start..start + piece.bytes()];
            let (key, parsed) = match earlier.0.get_key_value(own).filter(|(_, known)| known.0 == piece) {
                Some((key, known)) => (key.clone(), known.clone()),
                None => {
                    checkpoint();
                    let (nodes, errors) = interruptible(|must_stop| piece.parse(must_stop))?;
                    (own.into(), Arc::new((piece, convert(&nodes, own, errors))))
                }
            };
            let (Converted { body, errors, too_deep }, moved) = (&parsed.1, Move(start));
            tree.body.extend(moved.block(body));
            tree.errors.extend(errors.iter().map(|own| SyntaxError { range: moved.range(&own.range), ..own.clone() }));
            tree.too_deep.extend(too_deep.iter().map(|range| moved.range(range)));
            tree.pieces.0.insert(key, parsed);
            start += own.len();
        }
        Ok(tree)
    }
}
