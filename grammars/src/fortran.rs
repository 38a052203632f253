//! Parses the expressions of one Fortran statement, so that an error costs that statement alone.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::LazyLock;

use tree_sitter::{Node, Parser, Tree};

use crate::parse_valid;

/// The grammar takes an argument list only in a statement, and a statement only in a program.
const BEFORE: &str = "call q(";
const AFTER: &str = ")\nend\n";

/// The conversion of a tree recurses once for each bracket and each operator.
pub const MAX_STATEMENT_BYTES: usize = 200_000;
const MAX_NESTING: usize = 200;

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(crate::parser_of(tree_sitter_fortran::LANGUAGE));
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Malformed,
    TooLarge,
}

/// Expressions, keyword arguments and sections, with commas between them.
pub struct List(Tree);

impl List {
    /// `text` is in lower case, on one line and without comments.
    pub fn parse(text: &str) -> Result<List, Refusal> {
        let masked = mask(text)?;
        let list =
            List(PARSER.with_borrow_mut(|parser| parse_valid(parser, &masked, &|| false)).ok_or(Refusal::Malformed)?);
        let is_whole = |node: Node<'_>| node.end_byte() == BEFORE.len() + text.len() + 1;
        if list.node().is_some_and(is_whole) { Ok(list) } else { Err(Refusal::Malformed) }
    }

    /// The `argument_list`.
    pub fn node(&self) -> Option<Node<'_>> {
        let bracket = self.0.root_node().descendant_for_byte_range(BEFORE.len() - 1, BEFORE.len())?;
        bracket.parent()
    }

    /// Where a node stands in the text that was given.
    pub fn range(node: Node<'_>) -> Range<usize> {
        node.start_byte().saturating_sub(BEFORE.len())..node.end_byte().saturating_sub(BEFORE.len())
    }
}

/// `Node::kind` measures and validates a C string on every call.
pub fn kind_of(node: Node<'_>) -> &'static str {
    static KINDS: LazyLock<Vec<String>> = LazyLock::new(|| {
        let language = tree_sitter::Language::from(tree_sitter_fortran::LANGUAGE);
        let ids = 0..language.node_kind_count() as u16;
        ids.map(|id| language.node_kind_for_id(id).unwrap_or_default().to_owned()).collect()
    });
    KINDS.get(usize::from(node.kind_id())).map_or("", String::as_str)
}

/// Respells every name, as the grammar takes some for keywords, and blanks the type in `[real :: 1, 2]`, as it knows
/// only some of its forms. Every byte keeps its offset.
fn mask(text: &str) -> Result<Vec<u8>, Refusal> {
    if text.len() > MAX_STATEMENT_BYTES {
        return Err(Refusal::TooLarge);
    }
    let mut masked = [BEFORE, text, AFTER].concat().into_bytes();
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
    let mut opened = Vec::new();
    for at in BEFORE.len()..BEFORE.len() + text.len() {
        let (previous, next) = (masked[at - 1], masked[at + 1]);
        match masked[at] {
            b'(' | b'[' if opened.len() == MAX_NESTING => return Err(Refusal::TooLarge),
            b'(' if next == b'/' => opened.push(Some(at + 2)),
            b'(' => opened.push(None),
            b'[' => opened.push(Some(at + 1)),
            b')' | b']' => _ = opened.pop(),
            // The lines are joined already. The grammar would take it anywhere, as one more child of a node.
            b'&' => return Err(Refusal::Malformed),
            b':' if next == b':' => {
                if let Some(Some(start)) = opened.last() {
                    masked[*start..at + 2].fill(b' ');
                    // An empty constructor needs a value in place of its type.
                    if masked[at..].trim_ascii_start().starts_with(b"]")
                        || masked[at..].trim_ascii_start().starts_with(b"/)")
                    {
                        masked[at] = b'0';
                    }
                }
            }
            // The digits of `z'ff'` may have been masked along with the strings.
            b'b' | b'o' | b'z' | b'x' if !is_word(previous) && matches!(next, b'\'' | b'"') => {
                let digits = masked[at + 2..].iter().position(|&byte| byte == next).ok_or(Refusal::Malformed)?;
                masked[at..at + digits + 3].fill(b'0');
            }
            b'a'..=b'z' if !is_word(previous) && previous != b'.' => masked[at] = b'q',
            _ => {}
        }
    }
    Ok(masked)
}
