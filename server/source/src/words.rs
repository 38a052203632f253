//! Names in plain text, for where no syntax tree can be had.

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
