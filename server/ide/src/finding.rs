//! Diagnostics as users see them: in the kernel's own file, with lines and columns.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{Diagnostic, Kernel, Label, Name, Severity, Span};

use haloscope_source::SourceFile;
use serde::{Serialize, Serializer};

use crate::{Analysis, Fix};

#[derive(Clone, Debug, Serialize)]
pub struct Place {
    pub path: String,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
    #[serde(skip)]
    pub file: Arc<SourceFile>,
    #[serde(skip)]
    pub range: Range<usize>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub code: &'static str,
    pub severity: Severity,
    pub message: String,
    #[serde(flatten)]
    pub place: Place,
    /// The name of the one that it was found in.
    #[serde(skip)]
    pub kernel: Option<Name>,
    pub subject: Option<String>,
    pub related: Vec<Related>,
    pub help: Option<String>,
    #[serde(rename = "fixable", serialize_with = "is_some")]
    pub fix: Option<Fix>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Related {
    #[serde(flatten)]
    pub place: Place,
    pub message: String,
}

fn is_some<S: Serializer>(fix: &Option<Fix>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bool(fix.is_some())
}

impl Analysis {
    pub fn place(&self, span: Span) -> Place {
        checkpoint();
        let file = self.sources.get(span.file);
        let path = if file.id == self.file.id { self.path.clone() } else { relative_to_current_folder(&file.path) };
        // The span of a whole line has its line end, which would stretch a mark into the next.
        let (mut range, text) = (span.range(), file.text.get(span.range()).unwrap_or_default());
        range.end -= text.len() - text.trim_end_matches(['\n', '\r']).len();
        let (start, end) = (file.position(range.start), file.position(range.end));
        let path = path.to_string_lossy().into_owned();
        Place { path, line: start.line, column: start.column, end_line: end.line, end_column: end.column, file, range }
    }

    /// A finding in another file's function is shown on the call that leads to it.
    pub fn finding(&self, kernel: &Kernel, diagnostic: Diagnostic) -> Finding {
        let mut related: Vec<_> = diagnostic.related.into_iter().map(|label| (label.span, label.message)).collect();
        let mut span = diagnostic.span;
        if span.file != self.file.id {
            let call = kernel.calls_to(span).find(|call| call.span.file == self.file.id);
            if related.iter().all(|(other, _)| *other != span) {
                related.insert(0, (span, "it happens here".to_owned()));
            }
            span = call.map_or(kernel.name_span, |call| call.span);
        } else if let Some(call) = kernel.calls_to(span).last() {
            related.push((call.span, format!("in this call from `{}`", kernel.name)));
        }
        let related = related.into_iter().map(|(span, message)| Label { span, message }).collect();
        Finding {
            kernel: Some(kernel.name.clone()),
            ..Finding::of_file(self, Diagnostic { span, related, ..diagnostic })
        }
    }
}

impl Finding {
    /// One that is shown where it stands.
    pub(crate) fn of_file(analysis: &Analysis, diagnostic: Diagnostic) -> Finding {
        let related = diagnostic
            .related
            .into_iter()
            .map(|label| Related { place: analysis.place(label.span), message: label.message });
        Finding {
            code: diagnostic.rule.name,
            severity: diagnostic.severity,
            message: diagnostic.message,
            place: analysis.place(diagnostic.span),
            kernel: None,
            subject: diagnostic.subject.map(Into::into),
            related: related.collect(),
            help: diagnostic.help,
            fix: None,
        }
    }

    /// For a reader that has no place of its own for the help.
    pub fn message_with_help(&self) -> String {
        self.help.iter().fold(self.message.clone(), |message, help| format!("{message}\nhelp: {help}"))
    }

    /// Sorts by place, and keeps one of the findings that several calls or builds lead to.
    pub fn sort_and_merge(findings: &mut Vec<Finding>) {
        let key = |finding: &Finding| {
            let about = finding.subject.clone().unwrap_or_else(|| finding.message.clone());
            (finding.place.range.start, finding.place.range.end, finding.code, about)
        };
        findings.sort_by_cached_key(key);
        findings.dedup_by_key(|finding| key(finding));
    }
}

pub fn relative_to_current_folder(path: &Path) -> PathBuf {
    let current = std::env::current_dir().ok().filter(|folder| folder.parent().is_some());
    current.and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path).to_owned()
}
