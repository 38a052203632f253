//! The handlers. Each applies its edit, or takes its snapshot, before its first `await`, which keeps them in order.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};

use haloscope_ide::has_extension;
use haloscope_ide::{FIXED_FORM_EXTENSIONS, FREE_FORM_EXTENSIONS, INCLUDE_EXTENSIONS, Language};
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::*;
use tower_lsp_server::{Client, LanguageServer};

use crate::commands::{Cancellations, INSPECT, RUN};
use crate::documents::{Document, path_of};
use crate::publisher::Publisher;
use crate::state::State;
use crate::{Runner, actions, convert};

pub(crate) struct Backend {
    pub client: Client,
    pub state: Arc<State>,
    pub runner: Arc<dyn Runner>,
    pub cancellations: Cancellations,
    pub runs: AtomicU64,
    publisher: Arc<Publisher>,
    abilities: OnceLock<Abilities>,
    executors: OnceCell<Vec<String>>,
}

/// What the client has said that it can do.
#[derive(Clone, Copy, Default)]
pub(crate) struct Abilities {
    pub creates_progress: bool,
    pub takes_versioned_edits: bool,
    pub shows_disabled_actions: bool,
    watches_files: bool,
}

impl Backend {
    pub fn new(client: Client, runner: Arc<dyn Runner>) -> Backend {
        let (state, cancellations, runs, publisher, abilities, executors) = Default::default();
        Backend { client, state, runner, cancellations, runs, publisher, abilities, executors }
    }

    pub fn abilities(&self) -> Abilities {
        self.abilities.get().copied().unwrap_or_default()
    }

    pub fn cancel_progress(&self, params: WorkDoneProgressCancelParams) -> std::future::Ready<()> {
        self.cancellations.get(&params.token).inspect(|cancelled| cancelled.notify_one());
        std::future::ready(())
    }

    fn disk_changed(&self, document: Option<&Uri>) {
        self.state.disk_changed();
        self.publisher.refresh(&self.state, document.map(path_of));
    }

    async fn executors(&self) -> &[String] {
        match self.executors.get_or_try_init(|| self.runner.executors()).await {
            Ok(executors) => executors,
            Err(error) => {
                self.client.log_message(MessageType::ERROR, format!("cannot list the executors: {error}")).await;
                &[]
            }
        }
    }
}

fn capabilities() -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        save: Some(TextDocumentSyncSaveOptions::Supported(true)),
        ..Default::default()
    };
    let actions = CodeActionOptions {
        code_action_kinds: Some(vec![CodeActionKind::QUICKFIX, actions::STACK_KIND, actions::RUN_KIND]),
        ..Default::default()
    };
    let folders =
        WorkspaceFoldersServerCapabilities { supported: Some(true), change_notifications: Some(OneOf::Left(true)) };
    ServerCapabilities {
        text_document_sync: Some(sync.into()),
        hover_provider: Some(true.into()),
        inlay_hint_provider: Some(OneOf::Left(true)),
        code_action_provider: Some(actions.into()),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: vec![RUN.to_owned(), INSPECT.to_owned()],
            work_done_progress_options: WorkDoneProgressOptions { work_done_progress: Some(true) },
        }),
        workspace: Some(WorkspaceServerCapabilities { workspace_folders: Some(folders), file_operations: None }),
        ..Default::default()
    }
}

impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        #[expect(deprecated, reason = "some clients send only `rootUri`")]
        let root = params.root_uri;
        let folders = params.workspace_folders.filter(|folders| !folders.is_empty());
        let uris =
            folders.map_or(Vec::from_iter(root), |folders| folders.into_iter().map(|folder| folder.uri).collect());
        *self.state.folders() = uris.iter().map(path_of).collect();
        let (workspace, window) =
            (params.capabilities.workspace.unwrap_or_default(), params.capabilities.window.unwrap_or_default());
        let code_action = params.capabilities.text_document.and_then(|document| document.code_action);
        self.abilities.get_or_init(|| Abilities {
            shows_disabled_actions: code_action.is_some_and(|actions| actions.disabled_support == Some(true)),
            creates_progress: window.work_done_progress == Some(true),
            takes_versioned_edits: workspace.workspace_edit.is_some_and(|edit| edit.document_changes == Some(true)),
            watches_files: workspace
                .did_change_watched_files
                .is_some_and(|watch| watch.dynamic_registration == Some(true)),
        });
        tokio::spawn(self.publisher.clone().run(self.state.clone(), self.client.clone()));
        let server_info =
            ServerInfo { name: "haloscope".to_owned(), version: Some(env!("CARGO_PKG_VERSION").to_owned()) };
        Ok(InitializeResult { capabilities: capabilities(), server_info: Some(server_info), ..Default::default() })
    }

    async fn initialized(&self, _: InitializedParams) {
        if self.abilities().watches_files {
            let fortran = [&FIXED_FORM_EXTENSIONS[..], &FREE_FORM_EXTENSIONS, &INCLUDE_EXTENSIONS].concat().join(",");
            let sources = format!("**/*.{{py,{fortran},{}}}", fortran.to_uppercase());
            let watchers =
                [&sources, "**/haloscope.toml", "**/pyproject.toml"].map(|glob| json!({ "globPattern": glob }));
            let (client, method) = (self.client.clone(), "workspace/didChangeWatchedFiles".to_owned());
            let registration =
                Registration { id: method.clone(), method, register_options: Some(json!({ "watchers": watchers })) };
            tokio::spawn(async move { client.register_capability(vec![registration]).await });
        }
    }

    async fn shutdown(&self) -> Result<()> {
        self.state.shut_down();
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let TextDocumentItem { uri, language_id, version, text } = params.text_document;
        let path = path_of(&uri);
        if language_id == "python" || Language::of_path(&path).is_some() || has_extension(&path, &INCLUDE_EXTENSIONS) {
            self.publisher.forget(&path);
            self.state.documents.insert(path, Document::new(&self.state.host, uri.clone(), version, text));
            self.disk_changed(Some(&uri));
        }
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let path = path_of(&params.text_document.uri);
        let Some(mut document) = self.state.documents.get_mut(&path) else { return };
        document.edit(&self.state.host, params.text_document.version, params.content_changes);
        drop(document);
        self.state.text_changed();
        self.publisher.refresh(&self.state, Some(path));
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.disk_changed(Some(&params.text_document.uri));
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.state.documents.remove(&path_of(&params.text_document.uri));
        self.disk_changed(Some(&params.text_document.uri));
    }

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
        self.disk_changed(None);
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let mut folders = self.state.folders();
        folders.retain(|folder| params.event.removed.iter().all(|removed| path_of(&removed.uri) != *folder));
        folders.extend(params.event.added.iter().map(|added| path_of(&added.uri)));
        drop(folders);
        self.disk_changed(None);
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        let Some(document) = self.state.document(&text_document.uri) else { return Ok(None) };
        self.state
            .with_analysis(document.file.path.clone(), move |analyzed| {
                let hover = analyzed.analysis.hover(document.offset(position))?;
                let contents =
                    HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value: hover.markdown });
                Some(Hover { contents, range: Some(convert::range(&document.file, &hover.range)) })
            })
            .await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        let Some(document) = self.state.document(&params.text_document.uri) else { return Ok(None) };
        let wanted = document.offset(params.range.start)..=document.offset(params.range.end);
        self.state
            .with_analysis(document.file.path.clone(), move |analyzed| {
                let hints = analyzed.analysis.inlay_hints().into_iter().filter(|hint| wanted.contains(&hint.offset));
                let hints = hints.map(|hint| InlayHint {
                    position: convert::position(&document.file, hint.offset),
                    label: hint.label.into(),
                    padding_left: Some(true),
                    kind: None,
                    text_edits: None,
                    tooltip: None,
                    padding_right: None,
                    data: None,
                });
                Some(hints.collect())
            })
            .await
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let Some(document) = self.state.document(&params.text_document.uri) else { return Ok(None) };
        let range = document.offset(params.range.start)..document.offset(params.range.end);
        let only = params.context.only.as_deref();
        let [wants_fixes, wants_stack] =
            [CodeActionKind::QUICKFIX, actions::STACK_KIND].map(|kind| actions::is_wanted(only, &kind));
        let open = self.state.documents.iter().map(|open| open.clone()).collect();
        let editing = actions::Editing { document: document.clone(), open, abilities: self.abilities() };
        let found = self.state.with_analysis(document.file.path.clone(), move |analyzed| {
            let kernel = analyzed.analysis.runnable_at(range.clone()).map(|(name, line)| {
                let namesakes = analyzed.analysis.kernels().filter(|&(own, _)| own == name);
                (name.to_owned(), (namesakes.count() > 1).then_some(line))
            });
            let mut offered = if wants_fixes { editing.quick_fixes(analyzed, &range) } else { Vec::new() };
            offered.extend(if wants_stack { editing.stack(analyzed, &range) } else { Vec::new() });
            (offered, kernel)
        });
        let (mut offered, kernel) = found.await?;
        if let Some((name, line)) = kernel.filter(|_| actions::is_wanted(only, &actions::RUN_KIND)) {
            offered
                .extend(self.executors().await.iter().map(|executor| actions::run(&document, &name, line, executor)));
        }
        Ok(Some(offered.into_iter().map(Into::into).collect()))
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        match params.command.as_str() {
            RUN => self.run(&params).await.map(Some),
            INSPECT => self.inspect(&params).await.map(Some),
            other => Err(Error::invalid_params(format!("there is no command `{other}`"))),
        }
    }
}
