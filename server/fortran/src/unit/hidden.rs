//! Text that is not parsed: what it may use, and whether it is certainly wrong.

use haloscope_ir::Name;

use super::FaultKind;
use crate::syntax::{Cursor, Error};
use crate::text::{Mapped, words};

const DECLARING: [&str; 9] =
    ["real", "integer", "logical", "character", "double", "complex", "type", "class", "subroutine"];

/// Statements of other dialects and of the newest standards.
const EXTENSIONS: [&str; 23] = [
    "structure",
    "record",
    "map",
    "union",
    "endstructure",
    "endmap",
    "endunion",
    "accept",
    "type",
    "encode",
    "decode",
    "assign",
    "goto",
    "virtual",
    "lock",
    "unlock",
    "event",
    "form",
    "change",
    "fail",
    "enumeration",
    "implicit",
    "automatic",
];

/// The names that a line of another configuration uses. Those that it only declares do not count.
pub(super) fn uses(line: &str, is_fixed: bool) -> Vec<Name> {
    let first = words(line).next().map_or("", |(_, word)| word);
    let depth_at = |at: usize| line[..at].matches('(').count().saturating_sub(line[..at].matches(')').count());
    let declared_from = match line.find("::").filter(|_| DECLARING.contains(&first)) {
        _ if first == "subroutine" => return Vec::new(),
        Some(colons) if !line[colons..].contains('=') && line.len() < 1000 => colons,
        _ => line.len(),
    };
    let mut names: Vec<Name> =
        words(line).filter(|&(at, _)| at < declared_from || depth_at(at) > 0).map(|(_, word)| word.into()).collect();
    if is_fixed {
        names.extend(words(line.replace(' ', "").trim_start_matches("call")).map(|(_, word)| Name::from(word)));
    }
    names
}

pub(super) fn judge(
    error: Error,
    line: &Mapped,
    is_preprocessed: bool,
    lacks_include: bool,
) -> (FaultKind, &'static str) {
    let (text, squeezed) = (&line.text, line.text.replace(' ', ""));
    let is_hollerith = |pair: &[u8]| pair[0].is_ascii_digit() && pair[1] == b'h';
    let is_exotic = text.contains(['@', '$', '{', '?', '\\', '#'])
        || ["(%", ",%", ",*", "(*", ",&", "<<<", "=<"]
            .iter()
            .any(|mark| squeezed.contains(mark) && !squeezed.starts_with(['w', 'p', 'r']))
        || text.as_bytes().windows(2).any(is_hollerith);
    let is_unquoted = |quote: char| text.matches(quote).count() % 2 == 0;
    let is_extension = EXTENSIONS.iter().any(|keyword| squeezed.starts_with(keyword));
    match error {
        Error::TooLarge => (FaultKind::Limit, "a statement is too long, or nested too deeply"),
        _ if is_exotic => (FaultKind::NotUnderstood, "this statement is not understood"),
        _ if !is_unquoted('\'') || !is_unquoted('"') => (FaultKind::Malformed, "a string is not closed"),
        _ if !Cursor::new(line, false).is_balanced() => (FaultKind::Malformed, "the parentheses do not match"),
        // The build or a missing header may define a macro that makes it valid.
        _ if is_extension || is_preprocessed && (lacks_include || error == Error::Unknown) => {
            (FaultKind::NotUnderstood, "this statement is not understood")
        }
        Error::Unknown => (FaultKind::Malformed, "this is no Fortran statement"),
        Error::Malformed => (FaultKind::Malformed, "this statement is malformed"),
    }
}
