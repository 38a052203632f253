use std::fmt;

use serde::Serialize;

use crate::allowance::checkpoint;

use crate::{Name, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Hint,
    Warning,
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Severity::Hint => "hint",
            Severity::Warning => "warning",
            Severity::Error => "error",
        })
    }
}

#[derive(Debug)]
pub struct Rule {
    pub name: &'static str,
    pub severity: Severity,
    pub doc_lines: &'static [&'static str],
}

impl Rule {
    /// The rule's page, in Markdown.
    pub fn documentation(&self) -> String {
        self.doc_lines.iter().flat_map(|line| [line.strip_prefix(' ').unwrap_or(line), "\n"]).collect()
    }

    /// The first paragraph of its page, on one line.
    pub fn summary(&self) -> String {
        self.documentation().split("\n\n").next().unwrap_or_default().replace('\n', " ")
    }

    pub fn at(&'static self, span: Span, message: impl Into<String>) -> Diagnostic {
        let (severity, message) = (self.severity, message.into());
        Diagnostic { rule: self, severity, span, message, subject: None, related: Vec::new(), help: None }
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Rule) -> bool {
        self.name == other.name
    }
}

/// Declares a rule. Its doc comment is what `haloscope explain` prints: what it finds, why that matters, an example
/// and the fix. Tests check that the example has the finding and that the fix has none.
#[macro_export]
macro_rules! declare_rule {
    ($(#[doc = $line:literal])+ $constant:ident = $name:literal, $severity:ident) => {
        $(#[doc = $line])+
        pub static $constant: $crate::Rule =
            $crate::Rule { name: $name, severity: $crate::Severity::$severity, doc_lines: &[$($line),+] };
    };
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub rule: &'static Rule,
    /// The rule's, or a lower one.
    pub severity: Severity,
    pub span: Span,
    pub message: String,
    /// The name that the finding is about.
    pub subject: Option<Name>,
    pub related: Vec<Label>,
    pub help: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub span: Span,
    pub message: String,
}

impl Diagnostic {
    pub fn about(mut self, subject: impl Into<Name>) -> Diagnostic {
        self.subject = Some(subject.into());
        self
    }

    pub fn related(mut self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.related.push(Label { span, message: message.into() });
        self
    }

    pub fn lowered_to_hint(mut self) -> Diagnostic {
        self.severity = Severity::Hint;
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Diagnostic {
        self.help = Some(help.into());
        self
    }

    /// Suggests the candidate that `name` is most likely a misspelling of, if there is one.
    pub fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Diagnostic {
        match nearest_name(name, candidates) {
            Some(nearest) => self.help(format!("did you mean `{nearest}`?")),
            None => self,
        }
    }
}

pub fn nearest_name<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // The distance costs the product of the two lengths, and every name of a file may ask for every other.
    const MAX_BYTES: usize = 100;
    const MAX_CANDIDATES: usize = 4_000;
    let lower_case = (name.len() <= MAX_BYTES).then(|| name.to_lowercase())?;
    let (most_edits, letters) = (name.len() / 3, letters_of(name));
    let may_be_near = |&other: &&str| {
        other.len().abs_diff(name.len()) <= most_edits
            && (letters_of(other) & !letters).count_ones() as usize <= most_edits
            && other != name
    };
    let scored = candidates.into_iter().take(MAX_CANDIDATES).filter(may_be_near).map(|other| {
        checkpoint();
        (strsim::osa_distance(&lower_case, &other.to_lowercase()), other)
    });
    scored.min().filter(|&(distance, _)| distance <= most_edits).map(|(_, nearest)| nearest)
}

/// The end of a message about an unknown `name`. It is empty if no candidate is near.
pub fn did_you_mean<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest_name(name, candidates).map_or(String::new(), |nearest| format!("; did you mean `{nearest}`?"))
}

/// A bit for each ASCII character in it, whatever its case. One edit brings in at most one.
fn letters_of(name: &str) -> u128 {
    name.bytes().filter(u8::is_ascii).fold(0, |letters, byte| letters | 1 << byte.to_ascii_lowercase())
}

/// `1 point`, `2 points`.
pub fn counted(count: impl fmt::Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}
