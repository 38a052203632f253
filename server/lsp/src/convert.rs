//! From bytes and findings to the protocol's types.

use haloscope_ide::{Finding, Place, Severity, SourceFile};
use tower_lsp_server::ls_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, Location, NumberOrString, Position,
    Range, Uri,
};

use crate::documents::Document;

pub(crate) fn position(file: &SourceFile, offset: usize) -> Position {
    Position::new(file.line_of(offset) as u32 - 1, file.line_before(offset).encode_utf16().count() as u32)
}

pub(crate) fn range(file: &SourceFile, bytes: &std::ops::Range<usize>) -> Range {
    Range::new(position(file, bytes.start), position(file, bytes.end))
}

fn location(document: &Document, place: &Place) -> Option<Location> {
    let uri =
        if place.file.id == document.file.id { document.uri.clone() } else { Uri::from_file_path(&place.file.path)? };
    Some(Location::new(uri, range(&place.file, &place.range)))
}

pub(crate) fn diagnostic(document: &Document, finding: &Finding) -> Diagnostic {
    let related = finding.related.iter().filter_map(|related| {
        Some(DiagnosticRelatedInformation {
            location: location(document, &related.place)?,
            message: related.message.clone(),
        })
    });
    Diagnostic {
        range: range(&finding.place.file, &finding.place.range),
        severity: Some(match finding.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Hint => DiagnosticSeverity::HINT,
        }),
        code: Some(NumberOrString::String(finding.code.to_owned())),
        source: Some("haloscope".to_owned()),
        message: finding.help.iter().fold(finding.message.clone(), |message, help| format!("{message}\nhelp: {help}")),
        related_information: Some(related.collect()).filter(|related: &Vec<_>| !related.is_empty()),
        tags: finding.code.starts_with("unused-").then(|| vec![DiagnosticTag::UNNECESSARY]),
        ..Diagnostic::default()
    }
}
