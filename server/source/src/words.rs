//! Names in plain text, for where no syntax tree can be had.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

pub fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Where `name` stands as a whole word.
pub fn occurrences<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = usize> + 'a {
    let starts = memchr::memmem::find_iter(text.as_bytes(), name).filter(|_| !name.is_empty());
    starts.filter(|&at| !text[..at].ends_with(is_word_part) && !text[at + name.len()..].starts_with(is_word_part))
}

pub fn spells(text: &str, name: &str) -> bool {
    occurrences(text, name).next().is_some()
}

/// A hash of each run of ASCII letters, digits and `_`. Languages differ in what else a name may hold.
pub(crate) fn keys(text: &str) -> impl Iterator<Item = u32> {
    let runs = text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
    runs.filter(|run| !run.is_empty()).map(|run| FxBuildHasher.hash_one(run) as u32)
}

/// A key that every text with this name has, if there is one.
pub(crate) fn key_of(name: &str) -> Option<u32> {
    keys(name).next()
}
