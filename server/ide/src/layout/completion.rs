//! Keys, types and other words. Half-typed YAML has no tree, so the cursor's line alone says what fits.

use std::ops::Range;

use haloscope_layout::{Language, TYPES, keys};

use crate::Analysis;

pub struct Completion {
    pub label: &'static str,
    pub detail: String,
    pub is_key: bool,
    /// What replaces `range`.
    pub text: String,
    pub range: Range<usize>,
}

impl Analysis {
    pub fn completions(&self, offset: usize) -> Vec<Completion> {
        let before = self.file.line_before(offset);
        let Some(entry) = entry_before(before).filter(|_| self.model.is_some() || self.begins_model()) else {
            return Vec::new();
        };
        let rest = &self.file.text[offset..];
        let rest_of_word = rest.find(|c: char| !c.is_alphanumeric() && !"_-*".contains(c)).unwrap_or(rest.len());
        let replacing = |typed: &str| offset - typed.len()..offset + rest_of_word;
        if let Some((key, value)) = entry.split_once(':') {
            let (range, space) =
                (replacing(value.trim_start_matches([' ', '"', '\''])), if value.is_empty() { " " } else { "" });
            let complete = |(label, detail)| Completion {
                label,
                detail,
                is_key: false,
                text: format!("{space}{label}"),
                range: range.clone(),
            };
            return values_of(key.trim()).into_iter().map(complete).collect();
        }
        let is_top_level = entry.len() == before.len();
        let (range, has_colon) = (replacing(entry), rest[rest_of_word..].starts_with(':'));
        // Where the keys beside this one are written.
        let siblings: Vec<_> = match is_top_level {
            true => self.file.text.lines().collect(),
            false => before.rsplit('{').next().unwrap_or_default().split(',').map(str::trim_start).collect(),
        };
        let is_given =
            |name: &str| siblings.iter().any(|own| own.strip_prefix(name).is_some_and(|own| own.starts_with(':')));
        let known = if is_top_level { &keys::OF_MODEL[..] } else { &keys::OF_VARIABLE };
        let complete = |key: &keys::Key| Completion {
            label: key.name,
            detail: key.meaning.to_owned(),
            is_key: true,
            text: format!("{}{}", key.name, if has_colon { "" } else { ": " }),
            range: range.clone(),
        };
        known.iter().filter(|key| !is_given(key.name)).map(complete).collect()
    }

    /// A new file shows too little for findings, but its `lang` is enough for offers.
    fn begins_model(&self) -> bool {
        let mut values = self.file.text.lines().filter_map(|line| line.strip_prefix("lang:")?.split('#').next());
        self.is_foreign() && values.any(|value| Language::named(value).is_some())
    }
}

/// The key, or the key and value, that `line` ends in. `None` in a comment or a list of numbers.
fn entry_before(line: &str) -> Option<&str> {
    let in_mapping = line.rsplit('{').next()?;
    let is_in_list = in_mapping.matches('[').count() > in_mapping.matches(']').count();
    let entry = in_mapping.rsplit(',').next()?.trim_start_matches([' ', '-']);
    (!line.contains('#') && !is_in_list && !entry.contains([']', '}'])).then_some(entry)
}

fn values_of(key: &str) -> Vec<(&'static str, String)> {
    match key {
        "type" => {
            let spellings = TYPES.iter().flat_map(|own| own.spellings.iter().map(move |&name| (name, own)));
            spellings.map(|(name, own)| (name, format!("{}, {} B", own.adios, own.size))).collect()
        }
        "lang" => [Language::C, Language::Fortran].map(|own| (own.name(), String::new())).into(),
        "dims" => vec![("scalar", "One value, which every rank writes".to_owned())],
        _ => Vec::new(),
    }
}
