//! Code actions: quick fixes, the stack transformation, and a run on each executor.

use std::collections::HashMap;
use std::ops::Range;

use haloscope_ide::{Change, FileEdit};
use serde_json::json;
use tower_lsp_server::ls_types::{
    CodeAction, CodeActionDisabled, CodeActionKind, Command, CreateFile, DocumentChangeOperation, DocumentChanges,
    OneOf, OptionalVersionedTextDocumentIdentifier, ResourceOp, TextDocumentEdit, TextEdit, Uri, WorkspaceEdit,
};

use crate::backend::Abilities;
use crate::commands::RUN;
use crate::convert;
use crate::documents::Document;
use crate::state::Analyzed;

pub(crate) const RUN_KIND: CodeActionKind = CodeActionKind::new("source.run.haloscope");
pub(crate) const STACK_KIND: CodeActionKind = CodeActionKind::new("refactor.rewrite.stack");

/// What an edit is made against.
pub(crate) struct Editing {
    pub document: Document,
    /// All that are open, as the edit's offsets count in their text.
    pub open: Vec<Document>,
    pub abilities: Abilities,
}

/// Kinds are hierarchical: asking for `source` asks for `source.run.haloscope` too.
pub(crate) fn is_wanted(only: Option<&[CodeActionKind]>, kind: &CodeActionKind) -> bool {
    let includes =
        |wanted: &CodeActionKind| format!("{}.", kind.as_str()).starts_with(&format!("{}.", wanted.as_str()));
    only.is_none_or(|only| only.iter().any(|wanted| wanted.as_str().is_empty() || includes(wanted)))
}

impl Editing {
    pub fn quick_fixes(&self, analyzed: &Analyzed, range: &Range<usize>) -> Vec<CodeAction> {
        let here = analyzed
            .findings
            .iter()
            .filter(|finding| finding.place.range.start <= range.end && range.start <= finding.place.range.end);
        here.filter_map(|finding| {
            let fix = finding.fix.as_ref()?;
            let action = self.action(fix.title.clone(), CodeActionKind::QUICKFIX, analyzed.analysis.change_for(fix))?;
            Some(CodeAction { diagnostics: Some(vec![convert::diagnostic(&self.document, finding)]), ..action })
        })
        .collect()
    }

    pub fn stack(&self, analyzed: &Analyzed, range: &Range<usize>) -> Vec<CodeAction> {
        let actions = analyzed.analysis.stack_actions(range.clone()).into_iter();
        actions.filter_map(|action| self.action(action.title, STACK_KIND, action.change)).collect()
    }

    /// One that cannot be made is shown with its reason, where the client can do that.
    fn action(&self, title: String, kind: CodeActionKind, change: Result<Change, String>) -> Option<CodeAction> {
        let action = CodeAction { title, kind: Some(kind), ..CodeAction::default() };
        match change {
            Ok(change) => Some(CodeAction { edit: Some(self.workspace_edit(&change)?), ..action }),
            Err(reason) => self
                .abilities
                .shows_disabled_actions
                .then_some(CodeAction { disabled: Some(CodeActionDisabled { reason }), ..action }),
        }
    }

    fn document_edit(&self, FileEdit { file, edits }: &FileEdit) -> Option<TextDocumentEdit> {
        let text_document = match self.open.iter().find(|open| open.file.id == file.id) {
            Some(open) => OptionalVersionedTextDocumentIdentifier::new(open.uri.clone(), open.version),
            None => OptionalVersionedTextDocumentIdentifier { uri: Uri::from_file_path(&file.path)?, version: None },
        };
        let edits = edits
            .iter()
            .map(|edit| OneOf::Left(TextEdit::new(convert::range(file, &edit.range), edit.replacement.clone())));
        Some(TextDocumentEdit { text_document, edits: edits.collect() })
    }

    fn workspace_edit(&self, change: &Change) -> Option<WorkspaceEdit> {
        let edits = change.files.iter().map(|file| self.document_edit(file)).collect::<Option<Vec<_>>>()?;
        let changes = if !change.created.is_empty() {
            let mut operations = Vec::new();
            for (path, text) in &change.created {
                let uri = Uri::from_file_path(path)?;
                let (text_document, edit) = (
                    OptionalVersionedTextDocumentIdentifier { uri: uri.clone(), version: None },
                    TextEdit::new(Default::default(), text.clone()),
                );
                operations.push(DocumentChangeOperation::Op(ResourceOp::Create(CreateFile {
                    uri,
                    options: None,
                    annotation_id: None,
                })));
                operations.push(DocumentChangeOperation::Edit(TextDocumentEdit {
                    text_document,
                    edits: vec![OneOf::Left(edit)],
                }));
            }
            DocumentChanges::Operations(
                operations.into_iter().chain(edits.into_iter().map(DocumentChangeOperation::Edit)).collect(),
            )
        } else if self.abilities.takes_versioned_edits {
            DocumentChanges::Edits(edits)
        } else {
            let plain = |edit: OneOf<TextEdit, _>| if let OneOf::Left(edit) = edit { Some(edit) } else { None };
            let by_uri =
                edits.into_iter().map(|own| (own.text_document.uri, own.edits.into_iter().filter_map(plain).collect()));
            return Some(WorkspaceEdit::new(by_uri.collect::<HashMap<_, _>>()));
        };
        Some(WorkspaceEdit { document_changes: Some(changes), ..WorkspaceEdit::default() })
    }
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
