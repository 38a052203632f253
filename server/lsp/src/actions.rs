//! Code actions: quick fixes, the stack transformation, and a run on each executor.

use std::collections::HashMap;
use std::ops::Range;

use haloscope_ide::{Change, FileEdit, Finding, Reach};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tower_lsp_server::ls_types::{
    CodeAction, CodeActionDisabled, CodeActionKind, CreateFile, DocumentChangeOperation, DocumentChanges, OneOf,
    OptionalVersionedTextDocumentIdentifier, ResourceOp, TextDocumentEdit, TextEdit, Uri, WorkspaceEdit,
};

use crate::abilities::Abilities;
use crate::commands::run_command;
use crate::documents::Document;
use crate::state::Analyzed;

pub(crate) const RUN_KIND: CodeActionKind = CodeActionKind::new("source.run.haloscope");
pub(crate) const STACK_KIND: CodeActionKind = CodeActionKind::new("refactor.rewrite.stack");
pub(crate) const FIX_ALL_KIND: CodeActionKind = CodeActionKind::new("source.fixAll.haloscope");

/// What an edit is made against.
pub(crate) struct Editing {
    pub document: Document,
    /// All that are open, as the edit's offsets count in their text.
    pub open: Vec<Document>,
    pub abilities: Abilities,
}

/// Finds an action again, when the client asks for its edit.
#[derive(Serialize, Deserialize)]
pub(crate) struct Bookmark {
    pub uri: Uri,
    pub version: i32,
    range: Range<usize>,
    /// Among the actions of its kind there.
    position: usize,
}

/// An action without its edit, and the work that gives that.
type Offer<'a> = (CodeAction, Box<dyn Fn() -> Result<Change, String> + 'a>);

/// Kinds are hierarchical: asking for `source` asks for `source.run.haloscope` too.
pub(crate) fn is_wanted(only: Option<&[CodeActionKind]>, kind: &CodeActionKind) -> bool {
    let includes =
        |wanted: &CodeActionKind| format!("{}.", kind.as_str()).starts_with(&format!("{}.", wanted.as_str()));
    only.is_none_or(|only| only.iter().any(|wanted| wanted.as_str().is_empty() || includes(wanted)))
}

fn is_safe(finding: &Finding) -> bool {
    finding.fix.as_ref().is_some_and(|fix| fix.is_safe)
}

fn is_at(finding: &Finding, range: &Range<usize>) -> bool {
    finding.place.range.start <= range.end && range.start <= finding.place.range.end
}

impl Editing {
    pub fn actions(
        &self,
        analyzed: &Analyzed,
        range: &Range<usize>,
        only: Option<&[CodeActionKind]>,
    ) -> Vec<CodeAction> {
        let kinds =
            [CodeActionKind::QUICKFIX, STACK_KIND, FIX_ALL_KIND].into_iter().filter(|kind| is_wanted(only, kind));
        // On saving, editors ask for it by name, wherever the cursor is.
        let is_on_fix = analyzed.findings.iter().any(|finding| is_safe(finding) && is_at(finding, range));
        let kinds = kinds.filter(|kind| *kind != FIX_ALL_KIND || only.is_some() || is_on_fix);
        let complete = |(position, (action, change)): (usize, Offer<'_>)| {
            let bookmark = Bookmark {
                uri: self.document.uri.clone(),
                version: self.document.version,
                range: range.clone(),
                position,
            };
            if self.abilities.resolves_edits {
                return Some(CodeAction { data: Some(json!(bookmark)), ..action });
            }
            // One that cannot be made is shown with its reason, where the client can do that.
            match change().and_then(|change| self.workspace_edit(&change)) {
                Ok(edit) => Some(CodeAction { edit: Some(edit), ..action }),
                Err(reason) => self
                    .abilities
                    .shows_disabled_actions
                    .then_some(CodeAction { disabled: Some(CodeActionDisabled { reason }), ..action }),
            }
        };
        kinds.flat_map(|kind| self.offers(analyzed, range, kind).into_iter().enumerate()).filter_map(complete).collect()
    }

    /// The error says why there is no edit.
    pub fn resolve(
        &self,
        analyzed: &Analyzed,
        bookmark: &Bookmark,
        kind: CodeActionKind,
        title: &str,
    ) -> Result<WorkspaceEdit, String> {
        let (_, change) = self
            .offers(analyzed, &bookmark.range, kind)
            .into_iter()
            .nth(bookmark.position)
            // A change of another file can put another action in its place.
            .filter(|(action, _)| action.title == title)
            .ok_or("the action no longer applies")?;
        self.workspace_edit(&change()?)
    }

    fn offers<'a>(&self, analyzed: &'a Analyzed, range: &Range<usize>, kind: CodeActionKind) -> Vec<Offer<'a>> {
        let (analysis, titled) =
            (&analyzed.analysis, |title| CodeAction { title, kind: Some(kind.clone()), ..CodeAction::default() });
        if kind == STACK_KIND {
            let offer = |driver: haloscope_ide::Driver| -> Offer<'a> {
                (
                    titled(format!("Move the temporaries under `{}` to a stack", driver.name)),
                    Box::new(move || analysis.stack_change(&driver)),
                )
            };
            return analysis.drivers_at(range.clone()).into_iter().map(offer).collect();
        } else if kind == FIX_ALL_KIND {
            let files = [(analyzed.workspace.clone(), analysis.file.path.clone())];
            let change = move || Ok(analyzed.snapshot.fix_all(&files, Reach::Workspace, is_safe).change);
            let offer: Offer<'a> = (titled("Make all of haloscope's safe fixes".to_owned()), Box::new(change));
            return Vec::from_iter(analyzed.findings.iter().any(is_safe).then_some(offer));
        }
        let here = analyzed.findings.iter().filter(|finding| is_at(finding, range));
        let offer = |finding: &'a Finding| -> Option<Offer<'a>> {
            let fix = finding.fix.as_ref()?;
            let action = CodeAction {
                diagnostics: Some(vec![self.document.diagnostic(finding)]),
                is_preferred: fix.is_safe.then_some(true),
                ..titled(analysis.title_of(fix))
            };
            Some((action, Box::new(move || analysis.change_for(fix))))
        };
        here.filter_map(offer).collect()
    }

    fn document_edit(&self, FileEdit { file, edits }: &FileEdit) -> Option<TextDocumentEdit> {
        let text_document = match self.open.iter().find(|open| open.file.id == file.id) {
            Some(open) => OptionalVersionedTextDocumentIdentifier::new(open.uri.clone(), open.version),
            None => OptionalVersionedTextDocumentIdentifier { uri: Uri::from_file_path(&file.path)?, version: None },
        };
        let edits = edits.iter().map(|edit| {
            OneOf::Left(TextEdit::new(self.abilities.encoding.range(file, &edit.range), edit.replacement.clone()))
        });
        Some(TextDocumentEdit { text_document, edits: edits.collect() })
    }

    pub fn workspace_edit(&self, change: &Change) -> Result<WorkspaceEdit, String> {
        if self.abilities.refuses_new_files && !change.created.is_empty() {
            return Err("it adds a file, which this editor cannot do; use `haloscope stack`".to_owned());
        }
        self.edit_of(change).ok_or("a file has no address in the protocol".to_owned())
    }

    fn edit_of(&self, change: &Change) -> Option<WorkspaceEdit> {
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
    let command = run_command(title.clone(), &document.uri, kernel, line, Some(executor));
    CodeAction { title, kind: Some(RUN_KIND), command: Some(command), ..CodeAction::default() }
}
