//! Finds the logical lines that do not parse, and puts valid placeholders in their place.

use tree_sitter::{Node, Parser, Tree};

use super::SyntaxError;
use super::lines::{Scan, first_word};

/// Parses each line of the failed top-level statements by itself, as tree-sitter's recovery often blames another line.
pub(super) fn find_broken_lines(scan: &mut Scan, tree: &Tree, parser: &mut Parser) {
    let root = tree.root_node();
    let suspects: Vec<_> = if root.is_error() {
        vec![root.byte_range()]
    } else {
        root.children(&mut root.walk()).filter(Node::has_error).map(|node| node.byte_range()).collect()
    };
    for line in scan.lines.iter_mut().filter(|line| !line.broken) {
        let suspect = suspects.get(suspects.partition_point(|suspect| suspect.end < line.range.start));
        if suspect.is_none_or(|suspect| suspect.start > line.range.end) {
            continue;
        }
        let text = &scan.mask[line.range.clone()];
        if !parses_alone(text, parser) {
            let lacks_colon = parses_alone(&[text, b":"].concat(), parser);
            let message = if lacks_colon { "expected `:` at the end of this line" } else { "invalid syntax" };
            scan.errors.push(SyntaxError { range: line.range.clone(), message: message.to_owned() });
            line.broken = true;
        }
    }
}

fn parses_alone(line: &[u8], parser: &mut Parser) -> bool {
    let is_header = line.ends_with(b":");
    let (before, after): (&[u8], &[u8]) = match first_word(line) {
        b"match" | b"case" if is_header => return true,
        b"elif" | b"else" => (b"if _:pass\n", b"\n"),
        b"except" | b"finally" => (b"try:pass\n", b"\n"),
        b"try" => (b"", b"\nfinally:pass\n"),
        _ if line.starts_with(b"@") => (b"", b"\ndef _():pass\n"),
        _ => (b"", b"\n"),
    };
    let body: &[u8] = if is_header { b" pass" } else { b"" };
    parser.parse([before, line, body, after].concat(), None).is_some_and(|tree| !tree.root_node().has_error())
}

/// Keeps the block structure, and the names of functions and classes.
pub(super) fn replace_broken_lines(scan: &mut Scan) {
    for (index, line) in scan.lines.iter().enumerate().filter(|(_, line)| line.broken) {
        let has_body = scan.lines.get(index + 1).is_some_and(|next| next.indent > line.indent);
        let text = &mut scan.mask[line.range.clone()];
        let keyword = first_word(text);
        let name = first_word(text[keyword.len()..].trim_ascii_start());
        let placeholder = match keyword {
            b"def" | b"class" if name.first().is_some_and(|byte| !byte.is_ascii_digit()) => {
                [keyword, b" ", name, b"():"].concat()
            }
            b"else" | b"try" | b"except" | b"finally" => [keyword, b":"].concat(),
            b"elif" | b"if" => [keyword, b" _:"].concat(),
            _ if has_body => b"if _:".to_vec(),
            _ => b"_".to_vec(),
        };
        text.fill(b' ');
        if let Some(start) = text.get_mut(..placeholder.len()) {
            start.copy_from_slice(&placeholder);
        }
    }
}
