//! Finds the logical lines that do not parse, and puts valid placeholders in their place.

use tree_sitter::{Node, Parser, Tree};

use super::SyntaxError;
use super::lines::{Scan, first_word};

/// Parses each doubtful line by itself, as tree-sitter's recovery often blames another. Whether it finds a broken one,
/// or `None` if it had to stop.
pub(super) fn find_broken_lines(
    scan: &mut Scan,
    tree: &Tree,
    parser: &mut Parser,
    must_stop: &dyn Fn() -> bool,
) -> Option<bool> {
    let (root, errors_before) = (tree.root_node(), scan.errors.len());
    let failed: Vec<_> = if root.is_error() {
        vec![root.byte_range()]
    } else {
        root.children(&mut root.walk()).filter(Node::has_error).map(|node| node.byte_range()).collect()
    };
    let starts = statement_starts(tree);
    for index in 0..scan.lines.len() {
        let range = scan.lines[index].range.clone();
        let in_failed = failed
            .get(failed.partition_point(|failed| failed.end < range.start))
            .is_some_and(|failed| failed.start <= range.end);
        // With no error, tree-sitter completes a line such as `x = a +` with the next one.
        let runs_on = scan.lines.get(index + 1).is_some_and(|next| starts.binary_search(&next.range.start).is_err());
        let text = &scan.mask[range.clone()];
        if !(in_failed || runs_on) || scan.lines[index].broken {
            continue;
        }
        let is_valid = parses_alone(text, parser, must_stop);
        let lacks_colon = !is_valid && parses_alone(&[text, b":"].concat(), parser, must_stop);
        // A parse that was stopped says nothing of the line.
        if must_stop() {
            return None;
        }
        if !is_valid {
            let message = if lacks_colon { "expected `:` at the end of this line" } else { "invalid syntax" };
            scan.errors.push(SyntaxError { range, message: message.to_owned() });
            scan.lines[index].broken = true;
        }
    }
    Some(scan.errors.len() > errors_before)
}

/// Where each statement and clause starts, in order.
fn statement_starts(tree: &Tree) -> Vec<usize> {
    const COMPOUND: [&str; 6] =
        ["if_statement", "for_statement", "while_statement", "try_statement", "with_statement", "match_statement"];
    let (mut starts, mut cursor) = (Vec::new(), tree.walk());
    loop {
        let kind = cursor.node().kind();
        if ["_statement", "_definition", "_clause", "decorator"].iter().any(|ending| kind.ends_with(ending))
            && kind != "with_clause"
        {
            starts.push(cursor.node().start_byte());
        }
        let holds_statements = matches!(kind, "module" | "block")
            || COMPOUND.contains(&kind)
            || kind.ends_with("_definition")
            || kind.ends_with("_clause") && kind != "with_clause";
        if holds_statements && cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return starts;
            }
        }
    }
}

fn parses_alone(line: &[u8], parser: &mut Parser, must_stop: &dyn Fn() -> bool) -> bool {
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
    crate::parse_valid(parser, &[before, line, body, after].concat(), must_stop).is_some()
}

/// Keeps the block structure, and the names of functions and classes.
pub(super) fn replace_broken_lines(scan: &mut Scan) {
    for index in (0..scan.lines.len()).filter(|&index| scan.lines[index].broken).collect::<Vec<_>>() {
        let text = &scan.mask[scan.lines[index].range.clone()];
        let keyword = first_word(text);
        let name = first_word(text[keyword.len()..].trim_ascii_start());
        let header = match keyword {
            b"def" | b"class" if name.first().is_some_and(|byte| !byte.is_ascii_digit()) => {
                Some([keyword, b" ", name, b"():"].concat())
            }
            b"else" | b"try" | b"except" | b"finally" => Some([keyword, b":"].concat()),
            b"elif" | b"if" => Some([keyword, b" _:"].concat()),
            _ => None,
        };
        replace(scan, index, header);
    }
}

/// Takes out one line that is in the wrong place; false if there is none left to take.
pub(super) fn replace_misplaced_line(scan: &mut Scan, tree: &Tree) -> bool {
    let Some(index) = dangling_decorator(scan).or_else(|| first_line_of_error(scan, tree)) else { return false };
    let (range, message) = (scan.lines[index].range.clone(), "this statement cannot stand here".to_owned());
    scan.errors.push(SyntaxError { range, message });
    replace(scan, index, None);
    true
}

/// tree-sitter would skip ahead, and give such a decorator to the next function.
fn dangling_decorator(scan: &Scan) -> Option<usize> {
    let text = |index: usize| scan.lines.get(index).map_or(&[][..], |line| &scan.mask[line.range.clone()]);
    let takes_decorator =
        |text: &[u8]| text.starts_with(b"@") || matches!(first_word(text), b"def" | b"class" | b"async");
    (0..scan.lines.len()).find(|&index| text(index).starts_with(b"@") && !takes_decorator(text(index + 1)))
}

fn first_line_of_error(scan: &Scan, tree: &Tree) -> Option<usize> {
    let mut node = tree.root_node();
    while !node.is_error()
        && let Some(child) = node.children(&mut node.walk()).find(Node::has_error)
    {
        node = child;
    }
    scan.lines.iter().position(|line| {
        let is_placeholder = matches!(scan.mask[line.range.clone()].trim_ascii(), b"" | b"_" | b"if _:");
        line.range.end > node.start_byte() && line.range.start <= node.end_byte() && !is_placeholder
    })
}

/// Puts `header` in a line's place, or else a statement that means nothing.
fn replace(scan: &mut Scan, index: usize, header: Option<Vec<u8>>) {
    let line = &scan.lines[index];
    let has_body = scan.lines.get(index + 1).is_some_and(|next| next.indent > line.indent);
    let text = &mut scan.mask[line.range.clone()];
    let candidates = [header.as_deref(), has_body.then_some(&b"if _:"[..]), Some(b"_")];
    text.fill(b' ');
    if let Some(placeholder) = candidates.into_iter().flatten().find(|candidate| candidate.len() <= text.len()) {
        text[..placeholder.len()].copy_from_slice(placeholder);
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::super::lines::scan;
    use super::*;

    #[test]
    fn the_search_for_broken_lines_stops_when_told() {
        for body in ["    x = = 1\n".repeat(100), format!("    x{}\n", " = = 1".repeat(1000))] {
            let mut scan = scan(format!("def f():\n{body}").as_bytes()).unwrap();
            let mut parser = crate::parser_of(tree_sitter_python::LANGUAGE);
            let (tree, asked) = (parser.parse(&scan.mask, None).unwrap(), Cell::new(0));
            let after_ten = || asked.replace(asked.get() + 1) >= 10;
            assert_eq!(find_broken_lines(&mut scan, &tree, &mut parser, &after_ten), None);
        }
    }
}
