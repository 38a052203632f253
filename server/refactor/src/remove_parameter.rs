use std::ops::Range;

use haloscope_python::syntax::{self, Expr, Function, SignatureItem, SignatureItemKind};

use crate::TextEdit;

/// Takes a parameter out of a Python signature. `None` if the body still spells it, as when it is passed to a function
/// that ignores it.
pub fn remove_parameter(text: &str, function: &Function, name: &str) -> Option<TextEdit> {
    let mut is_spelt = false;
    syntax::walk(&function.body, &mut |statement| {
        is_spelt |= statement.values().iter().chain(statement.targets()).any(|expr| spells(expr, name));
    });
    let parameter = function.parameters.iter().find(|parameter| parameter.name == name).filter(|_| !is_spelt)?;
    let items = &function.signature;
    let mut first = items.iter().position(|item| item.range.contains(&parameter.name_range.start))?;
    let mut last = first;
    // A `*` with nothing after it, or a `/` with nothing before it, is a syntax error.
    if last + 1 == items.len() && items[..first].last().is_some_and(|item| item.kind == SignatureItemKind::Star) {
        first -= 1;
    } else if first == 0 && items.get(1).is_some_and(|item| item.kind == SignatureItemKind::Slash) {
        last += 1;
    }
    Some(TextEdit { range: deletion(text, items, first, last), replacement: String::new() })
}

fn spells(expr: &Expr, name: &str) -> bool {
    let mut found = expr.name().is_some_and(|own| own == name);
    expr.for_each_child(&mut |child| found = found || spells(child, name));
    found
}

fn deletion(text: &str, items: &[SignatureItem], first: usize, last: usize) -> Range<usize> {
    const LINE_ENDS: [char; 2] = ['\n', '\r'];
    let (start, end) = (items[first].range.start, items[last].comma.map_or(items[last].range.end, |comma| comma + 1));
    let line_start = text[..start].rfind(LINE_ENDS).map_or(0, |at| at + 1);
    let line_end = text[end..].find(LINE_ENDS).map_or(text.len(), |at| end + at);
    let rest = text[end..line_end].trim_start();
    if text[line_start..start].trim().is_empty() && (rest.is_empty() || rest.starts_with('#')) {
        let line_break = if text[line_end..].starts_with("\r\n") { 2 } else { 1 };
        return line_start..(line_end + line_break).min(text.len());
    }
    match (items[..first].last(), items.get(last + 1)) {
        (_, Some(next)) if next.range.start < line_end => start..next.range.start,
        (Some(previous), _) if previous.range.end > line_start => previous.range.end..items[last].range.end,
        _ => start..end,
    }
}
