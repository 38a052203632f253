//! The keys of a model or a variable: the known ones, and those that are misspelt, repeated or unknown.

use haloscope_ir::{Diagnostic, Severity, Span, nearest_name};

use super::Reader;
use crate::keys::Key;
use crate::rules::{INVALID_LAYOUT, MAX_DIAGNOSTICS};
use crate::text::quoted;
use crate::yaml::Node;

/// No key is near one that is longer, and the search for the nearest takes time.
pub(super) const MAX_MISSPELT_BYTES: usize = 40;

#[derive(Clone, Copy)]
pub(super) struct Entry<'t> {
    pub name: &'static str,
    pub key: Span,
    pub value: Node<'t>,
}

pub(super) struct Mapping<'t> {
    entries: Vec<Entry<'t>>,
    /// Each with the key that it most likely stands for.
    misspelt: Vec<(&'t str, Span, &'static str)>,
}

impl Entry<'_> {
    /// The key and its value.
    pub fn span(self) -> Span {
        Span { end: if self.value.is_null() { self.key.end } else { self.value.range().end as u32 }, ..self.key }
    }
}

impl<'t> Mapping<'t> {
    /// A key with no value counts as absent, as it does for skel.
    pub fn get(&self, name: &str) -> Option<Entry<'t>> {
        self.written(name).filter(|entry| !entry.value.is_null())
    }

    fn written(&self, name: &str) -> Option<Entry<'t>> {
        self.entries.iter().copied().find(|entry| entry.name == name)
    }

    /// Adds to a finding about the absence of `name` what stands there in its place, if anything does.
    pub fn explain_absence(&mut self, name: &str, diagnostic: Diagnostic) -> Diagnostic {
        match self.misspelt.iter().position(|&(.., meant)| meant == name) {
            Some(index) => {
                let (written, span, _) = self.misspelt.remove(index);
                diagnostic
                    .related(span, format!("{} is no key", quoted(written)))
                    .help(format!("did you mean `{name}`?"))
            }
            None => {
                self.written(name).into_iter().fold(diagnostic, |own, entry| own.related(entry.key, "it has no value"))
            }
        }
    }
}

impl Reader<'_> {
    pub(super) fn mapping<'t>(&mut self, node: Node<'t>, known: &'static [Key]) -> Mapping<'t> {
        let (mut mapping, mut unknown) = (Mapping { entries: Vec::new(), misspelt: Vec::new() }, Vec::new());
        let own_keys = node.own_entries().filter(|(key, _)| key.text().is_some_and(|name| name != "<<")).count();
        for (index, (name, key, value)) in node.entries().into_iter().enumerate() {
            let key = self.span(key);
            match (known.iter().find(|known| known.name == name), mapping.written(name)) {
                (None, _) => unknown.push((name, key, value)),
                (Some(known), None) => {
                    mapping.entries.push(Entry { name: known.name, key, value });
                    self.reading.keys.push((key, known));
                }
                // What a merge brings in is there to be overridden.
                (Some(_), Some(later)) if index < own_keys => {
                    let diagnostic = INVALID_LAYOUT.at(key, format!("`{name}` is given again, so this one is ignored"));
                    self.warn(diagnostic.about(name).related(later.key, "this one counts"));
                }
                _ => {}
            }
        }
        for (name, key, value) in unknown.into_iter().take(MAX_DIAGNOSTICS) {
            let absent = known.iter().map(|known| known.name).filter(|known| mapping.written(known).is_none());
            match meant_by(name, absent) {
                // A key may be there only to hold an anchor.
                _ if value.holds_anchor() => {}
                Some(meant) => mapping.misspelt.push((name, key, meant)),
                None => self.report(ignored(name, key).lowered_to_hint()),
            }
        }
        mapping
    }

    /// For those that no other finding has explained: the keys that they stand for are optional.
    pub(super) fn report_misspelt(&mut self, mapping: Mapping<'_>) {
        for (name, key, meant) in mapping.misspelt {
            self.warn(ignored(name, key).help(format!("did you mean `{meant}`?")));
        }
    }

    /// For a slip that still leaves a model to read.
    pub(super) fn warn(&mut self, diagnostic: Diagnostic) {
        self.report(Diagnostic { severity: Severity::Warning, ..diagnostic });
    }
}

fn ignored(name: &str, key: Span) -> Diagnostic {
    INVALID_LAYOUT.at(key, format!("skel has no key {} here, and ignores it", quoted(name))).about(name)
}

fn meant_by(name: &str, absent: impl Iterator<Item = &'static str> + Clone) -> Option<&'static str> {
    let synonym = match name {
        "language" => "lang",
        "vars" => "variables",
        "ranks" | "num_procs" | "processes" => "procs",
        "buffer_mb" | "buffer_size_mb" | "buf_size" => "buf_size_mb",
        _ if name.len() > MAX_MISSPELT_BYTES => return None,
        _ => return nearest_name(name, absent),
    };
    absent.into_iter().find(|&known| known == synonym)
}
