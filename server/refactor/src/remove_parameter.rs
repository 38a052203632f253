//! Takes a parameter out of a Python signature, and out of the calls that pass it.

use std::ops::Range;
use std::sync::Arc;

use haloscope_ir::Name;
use haloscope_ir::allowance::checkpoint;
use haloscope_python::gtscript::Launches;
use haloscope_python::syntax::{
    self, ArgumentKind, Expr, ExprKind, Function, ParameterKind, SignatureItem, SignatureItemKind,
};
use haloscope_source::SourceFile;
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::{Change, FileEdit, TextEdit};

/// No parameter can be removed that the body still spells, as when it passes one to a function that ignores it.
pub fn names_spelt_in(function: &Function) -> FxHashSet<&Name> {
    let mut names = FxHashSet::default();
    syntax::walk(&function.body, &mut |statement| {
        for expr in statement.values().iter().chain(statement.targets()) {
            expr.walk(&mut |part| names.extend(part.name()));
        }
    });
    names
}

/// `None` if the function, which is in `home`, has no such parameter.
pub fn remove_parameter(home: &Arc<SourceFile>, function: &Function, name: &str, launches: Launches) -> Option<Change> {
    let index = function.parameters.iter().position(|parameter| parameter.name == name)?;
    let position = (function.parameters[index].kind == ParameterKind::Positional).then_some(index);
    let mut files = IndexMap::new();
    let mut delete = |file: &Arc<SourceFile>, range| {
        let own = files.entry(file.id).or_insert_with(|| FileEdit { file: file.clone(), edits: Vec::new() });
        own.edits.push(TextEdit { range, replacement: String::new() });
    };
    delete(home, parameter_deletion(&home.text, function, index)?);
    let mut unresolved = launches.unresolved;
    for (file, call) in launches.calls {
        checkpoint();
        match argument_deletion(&file.text, &call, name, position) {
            None => unresolved.push(file.span(call.range.clone())),
            Some(None) => {}
            Some(Some(range)) => delete(&file, range),
        }
    }
    for file in files.values_mut() {
        file.edits.sort_by_key(|edit| edit.range.start);
        file.edits.dedup();
    }
    Some(Change { files: files.into_values().collect(), created: Vec::new(), unresolved })
}

fn parameter_deletion(text: &str, function: &Function, index: usize) -> Option<Range<usize>> {
    let (items, start) = (&function.signature, function.parameters[index].name_range.start);
    let mut first = items.iter().position(|item| item.range.contains(&start))?;
    let mut last = first;
    // A `*` with nothing after it, or a `/` with nothing before it, is a syntax error.
    if last + 1 == items.len() && items[..first].last().is_some_and(|item| item.kind == SignatureItemKind::Star) {
        first -= 1;
    } else if first == 0 && items.get(1).is_some_and(|item| item.kind == SignatureItemKind::Slash) {
        last += 1;
    }
    Some(deletion(text, items, first, last))
}

/// `None` where the call cannot be edited, and `Some(None)` where it does not pass the parameter.
fn argument_deletion(text: &str, call: &Expr, name: &str, position: Option<usize>) -> Option<Option<Range<usize>>> {
    let ExprKind::Call(_, arguments) = &call.kind else { return None };
    let leading = arguments.iter().take_while(|argument| argument.kind == ArgumentKind::Positional).count();
    let Some(index) = arguments
        .iter()
        .position(|argument| argument.is_keyword(name))
        .or(position.filter(|&position| position < leading))
    else {
        return arguments
            .iter()
            .all(|argument| !matches!(argument.kind, ArgumentKind::Splat | ArgumentKind::KeywordSplat))
            .then_some(None);
    };
    let item = |argument: &syntax::Argument| {
        let Range { start, end } = argument.value.range;
        let start = match &argument.kind {
            ArgumentKind::Positional => start,
            ArgumentKind::Keyword(keyword) => {
                text[..start].trim_end().strip_suffix('=')?.trim_end().strip_suffix(keyword.as_str())?.len()
            }
            ArgumentKind::Splat | ArgumentKind::KeywordSplat => text[..start].trim_end().trim_end_matches('*').len(),
        };
        // A value in parentheses of its own does not end where its range does.
        let next = next_token(text, end);
        let is_plain = !text[next..].starts_with(')') || next + 1 == call.range.end;
        is_plain.then(|| SignatureItem {
            kind: SignatureItemKind::Parameter,
            range: start..end,
            comma: text[next..].starts_with(',').then_some(next),
        })
    };
    let items =
        arguments.iter().map(item).collect::<Option<Vec<_>>>().filter(|_| !has_call(&arguments[index].value))?;
    Some(Some(deletion(text, &items, index, index)))
}

fn next_token(text: &str, from: usize) -> usize {
    let mut rest = text[from..].trim_start();
    while rest.starts_with(['#', '\\']) {
        rest = rest.trim_start_matches(|c| c != '\n' && c != '\r').trim_start();
    }
    text.len() - rest.len()
}

/// A call may have effects.
fn has_call(expr: &Expr) -> bool {
    expr.any(&mut |part| matches!(part.kind, ExprKind::Call(..)))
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
