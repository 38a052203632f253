//! What the client can do, and what the server offers it in turn.

use tower_lsp_server::ls_types::*;

use crate::convert::Encoding;
use crate::{actions, commands};

#[derive(Clone, Copy, Default)]
pub(crate) struct Abilities {
    pub encoding: Encoding,
    pub creates_progress: bool,
    pub takes_versioned_edits: bool,
    /// It lists what it can do to files, and creating one is not among that.
    pub refuses_new_files: bool,
    pub shows_disabled_actions: bool,
    pub resolves_edits: bool,
    pub watches_files: bool,
    pub pulls_diagnostics: bool,
    pub refreshes_diagnostics: bool,
    pub refreshes_hints: bool,
    pub refreshes_lenses: bool,
    pub nests_symbols: bool,
    pub dims_text: bool,
}

impl Abilities {
    pub fn of(client: ClientCapabilities) -> Abilities {
        let (workspace, document) = (client.workspace.unwrap_or_default(), client.text_document.unwrap_or_default());
        let (actions, offered) =
            (document.code_action.unwrap_or_default(), client.general.and_then(|general| general.position_encodings));
        let edits = workspace.workspace_edit.unwrap_or_default();
        Abilities {
            encoding: offered.iter().flatten().find_map(Encoding::named).unwrap_or_default(),
            creates_progress: client.window.is_some_and(|window| window.work_done_progress == Some(true)),
            takes_versioned_edits: edits.document_changes == Some(true),
            refuses_new_files: edits
                .resource_operations
                .is_some_and(|own| !own.contains(&ResourceOperationKind::Create)),
            shows_disabled_actions: actions.disabled_support == Some(true),
            resolves_edits: actions
                .resolve_support
                .is_some_and(|support| support.properties.iter().any(|name| name == "edit")),
            watches_files: workspace
                .did_change_watched_files
                .is_some_and(|watch| watch.dynamic_registration == Some(true)),
            pulls_diagnostics: document.diagnostic.is_some(),
            refreshes_diagnostics: workspace
                .diagnostics
                .is_some_and(|diagnostics| diagnostics.refresh_support == Some(true)),
            refreshes_hints: workspace.inlay_hint.is_some_and(|hints| hints.refresh_support == Some(true)),
            refreshes_lenses: workspace.code_lens.is_some_and(|lenses| lenses.refresh_support == Some(true)),
            dims_text: document
                .publish_diagnostics
                .and_then(|diagnostics| diagnostics.tag_support)
                .is_some_and(|tags| tags.value_set.contains(&DiagnosticTag::UNNECESSARY)),
            nests_symbols: document
                .document_symbol
                .is_some_and(|symbols| symbols.hierarchical_document_symbol_support == Some(true)),
        }
    }

    pub fn offer(self) -> ServerCapabilities {
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            save: Some(TextDocumentSyncSaveOptions::Supported(true)),
            ..Default::default()
        };
        let kinds = vec![CodeActionKind::QUICKFIX, actions::FIX_ALL_KIND, actions::STACK_KIND, actions::RUN_KIND];
        let actions =
            CodeActionOptions { code_action_kinds: Some(kinds), resolve_provider: Some(true), ..Default::default() };
        let folders =
            WorkspaceFoldersServerCapabilities { supported: Some(true), change_notifications: Some(OneOf::Left(true)) };
        let diagnostics = DiagnosticOptions {
            identifier: Some("haloscope".to_owned()),
            inter_file_dependencies: true,
            ..Default::default()
        };
        ServerCapabilities {
            position_encoding: Some(self.encoding.kind()),
            text_document_sync: Some(sync.into()),
            diagnostic_provider: self.pulls_diagnostics.then_some(DiagnosticServerCapabilities::Options(diagnostics)),
            hover_provider: Some(true.into()),
            completion_provider: Some(CompletionOptions::default()),
            inlay_hint_provider: Some(OneOf::Left(true)),
            definition_provider: Some(OneOf::Left(true)),
            document_highlight_provider: Some(OneOf::Left(true)),
            document_symbol_provider: Some(OneOf::Left(true)),
            workspace_symbol_provider: Some(OneOf::Left(true)),
            code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(false) }),
            code_action_provider: Some(actions.into()),
            execute_command_provider: Some(ExecuteCommandOptions {
                commands: commands::ALL.map(str::to_owned).into(),
                work_done_progress_options: WorkDoneProgressOptions { work_done_progress: Some(true) },
            }),
            workspace: Some(WorkspaceServerCapabilities { workspace_folders: Some(folders), file_operations: None }),
            ..Default::default()
        }
    }
}
