//! Code actions: quick fixes, and a run on each executor.

use std::ops::Range;

use serde_json::json;
use tower_lsp_server::ls_types::{
    CodeAction, CodeActionKind, Command, DocumentChanges, OneOf, OptionalVersionedTextDocumentIdentifier,
    TextDocumentEdit, TextEdit, WorkspaceEdit,
};

use crate::commands::RUN;
use crate::convert;
use crate::documents::Document;
use crate::state::Analyzed;

pub(crate) const RUN_KIND: CodeActionKind = CodeActionKind::new("source.run.haloscope");

/// Kinds are hierarchical: asking for `source` asks for `source.run.haloscope` too.
pub(crate) fn is_wanted(only: Option<&[CodeActionKind]>, kind: &CodeActionKind) -> bool {
    let includes =
        |wanted: &CodeActionKind| format!("{}.", kind.as_str()).starts_with(&format!("{}.", wanted.as_str()));
    only.is_none_or(|only| only.iter().any(|wanted| wanted.as_str().is_empty() || includes(wanted)))
}

pub(crate) fn quick_fixes(
    analyzed: &Analyzed,
    document: &Document,
    range: &Range<usize>,
    is_versioned: bool,
) -> Vec<CodeAction> {
    let here = analyzed
        .findings
        .iter()
        .filter(|finding| finding.place.range.start <= range.end && range.start <= finding.place.range.end);
    here.filter_map(|finding| {
        let fix = finding.fix.as_ref()?;
        let (uri, edit) = (
            document.uri.clone(),
            TextEdit::new(convert::range(&document.file, &fix.edit.range), fix.edit.replacement.clone()),
        );
        let edit = if is_versioned {
            let text_document = OptionalVersionedTextDocumentIdentifier::new(uri, document.version);
            let changes =
                DocumentChanges::Edits(vec![TextDocumentEdit { text_document, edits: vec![OneOf::Left(edit)] }]);
            WorkspaceEdit { document_changes: Some(changes), ..WorkspaceEdit::default() }
        } else {
            WorkspaceEdit::new([(uri, vec![edit])].into())
        };
        Some(CodeAction {
            title: fix.title.clone(),
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![convert::diagnostic(document, finding)]),
            edit: Some(edit),
            ..CodeAction::default()
        })
    })
    .collect()
}

pub(crate) fn run(document: &Document, kernel: &str, line: Option<usize>, executor: &str) -> CodeAction {
    let title = format!("Run `{kernel}` on {executor}");
    let mut argument = json!({ "uri": document.uri, "kernel": kernel, "executor": executor });
    if let Some(line) = line {
        argument["line"] = line.into();
    }
    let command = Command::new(title.clone(), RUN.to_owned(), Some(vec![argument]));
    CodeAction { title, kind: Some(RUN_KIND), command: Some(command), ..CodeAction::default() }
}
