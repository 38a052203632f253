//! From bytes and findings to the protocol's types.

use haloscope_ide::{Finding, Place, Severity, SourceFile};
use tower_lsp_server::ls_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, Location, NumberOrString, Position,
    PositionEncodingKind, Range, Uri,
};

use crate::documents::Document;
use crate::state::Analyzed;

/// What the columns of positions count.
#[derive(Clone, Copy, Default)]
pub(crate) enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    pub fn named(kind: &PositionEncodingKind) -> Option<Encoding> {
        [Encoding::Utf8, Encoding::Utf16, Encoding::Utf32].into_iter().find(|own| own.kind() == *kind)
    }

    pub fn kind(self) -> PositionEncodingKind {
        match self {
            Encoding::Utf8 => PositionEncodingKind::UTF8,
            Encoding::Utf16 => PositionEncodingKind::UTF16,
            Encoding::Utf32 => PositionEncodingKind::UTF32,
        }
    }

    pub fn position(self, file: &SourceFile, offset: usize) -> Position {
        let (before, own) = (file.line_before(offset), file.position(offset));
        let column = match self {
            Encoding::Utf8 => before.len(),
            Encoding::Utf16 if before.len() >= own.column => before.encode_utf16().count(),
            Encoding::Utf16 | Encoding::Utf32 => own.column - 1,
        };
        Position::new(own.line as u32 - 1, column as u32)
    }

    pub fn range(self, file: &SourceFile, bytes: &std::ops::Range<usize>) -> Range {
        Range::new(self.position(file, bytes.start), self.position(file, bytes.end))
    }
}

impl Document {
    pub fn range(&self, bytes: &std::ops::Range<usize>) -> Range {
        self.encoding.range(&self.file, bytes)
    }

    pub fn location(&self, place: &Place) -> Option<Location> {
        let uri = if place.file.id == self.file.id { self.uri.clone() } else { Uri::from_file_path(&place.file.path)? };
        Some(Location::new(uri, self.encoding.range(&place.file, &place.range)))
    }

    /// The findings, and the text that is switched off. The protocol has no other way to dim that.
    pub fn diagnostics(&self, analyzed: &Analyzed) -> Vec<Diagnostic> {
        let dims = self.is_dimmable && !analyzed.workspace.policy.excludes(&self.file.path);
        let inactive = if dims { analyzed.analysis.inactive_ranges() } else { Vec::new() };
        let inactive = inactive.into_iter().map(|range| Diagnostic {
            range: self.range(&range),
            severity: Some(DiagnosticSeverity::HINT),
            code: Some(NumberOrString::String("inactive-branch".to_owned())),
            source: Some("haloscope".to_owned()),
            message: "this branch is switched off in the current configuration".to_owned(),
            tags: Some(vec![DiagnosticTag::UNNECESSARY]),
            ..Diagnostic::default()
        });
        analyzed.findings.iter().map(|finding| self.diagnostic(finding)).chain(inactive).collect()
    }

    pub fn diagnostic(&self, finding: &Finding) -> Diagnostic {
        let related = finding.related.iter().filter_map(|related| {
            Some(DiagnosticRelatedInformation {
                location: self.location(&related.place)?,
                message: related.message.clone(),
            })
        });
        Diagnostic {
            range: self.encoding.range(&finding.place.file, &finding.place.range),
            severity: Some(match finding.severity {
                Severity::Error => DiagnosticSeverity::ERROR,
                Severity::Warning => DiagnosticSeverity::WARNING,
                Severity::Hint => DiagnosticSeverity::HINT,
            }),
            code: Some(NumberOrString::String(finding.code.to_owned())),
            source: Some("haloscope".to_owned()),
            message: finding.message_with_help(),
            related_information: Some(related.collect()).filter(|related: &Vec<_>| !related.is_empty()),
            tags: finding.code.starts_with("unused-").then(|| vec![DiagnosticTag::UNNECESSARY]),
            ..Diagnostic::default()
        }
    }
}
