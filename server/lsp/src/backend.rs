//! The handlers. Each applies its edit, or takes its snapshot, before its first `await`, which keeps them in order.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};

use haloscope_ide::{FIXED_FORM_EXTENSIONS, FREE_FORM_EXTENSIONS, INCLUDE_EXTENSIONS, Language};
use haloscope_ide::{YAML_EXTENSIONS, has_extension, is_yaml};
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::*;
use tower_lsp_server::{Client, LanguageServer};

use crate::abilities::Abilities;
use crate::actions::{Bookmark, Editing};
use crate::commands::{DEVICES, INSPECT, LAYOUT, RUN, STACK};
use crate::documents::{Document, path_of};
use crate::progress::Progress;
use crate::publisher::{Lane, Publisher};
use crate::state::{Analyzed, State, request_failed};
use crate::{Runner, actions};

pub(crate) struct Backend {
    pub client: Client,
    pub state: Arc<State>,
    pub runner: Arc<dyn Runner>,
    pub progress: Arc<Progress>,
    pub publisher: Arc<Publisher>,
    pub devices: OnceCell<Value>,
    /// Counts those that other documents may depend on.
    pub changes: Arc<AtomicU64>,
    abilities: OnceLock<Abilities>,
}

impl Backend {
    pub fn new(client: Client, runner: Arc<dyn Runner>) -> Backend {
        let (state, publisher, abilities, devices, changes) = Default::default();
        let progress = Arc::new(Progress::new(client.clone()));
        Backend { client, state, runner, progress, publisher, abilities, devices, changes }
    }

    pub fn abilities(&self) -> Abilities {
        self.abilities.get().copied().unwrap_or_default()
    }

    pub fn cancel_progress(&self, params: WorkDoneProgressCancelParams) -> std::future::Ready<()> {
        self.progress.cancel(&params.token);
        std::future::ready(())
    }

    pub fn editing(&self, uri: &Uri) -> Option<Editing> {
        let (document, open) =
            (self.state.document(uri)?, self.state.documents.iter().map(|open| open.clone()).collect());
        Some(Editing { document, open, abilities: self.abilities() })
    }

    /// Does `work` on the analysis of an open document.
    async fn with_document<T: Send + 'static>(
        &self,
        uri: &Uri,
        work: impl FnOnce(&Document, &Analyzed) -> T + Send + 'static,
    ) -> Result<Option<T>> {
        let Some(document) = self.state.document(uri) else { return Ok(None) };
        self.state.with_analysis(document.file.path.clone(), move |analyzed| Some(work(&document, analyzed))).await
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
        let abilities = *self.abilities.get_or_init(|| Abilities::of(params.capabilities));
        if !abilities.pulls_diagnostics {
            for lane in [Lane::Typing, Lane::Others] {
                tokio::spawn(self.publisher.clone().run(lane, self.state.clone(), self.client.clone()));
            }
        }
        let server_info =
            ServerInfo { name: "haloscope".to_owned(), version: Some(env!("CARGO_PKG_VERSION").to_owned()) };
        Ok(InitializeResult { capabilities: abilities.offer(), server_info: Some(server_info), ..Default::default() })
    }

    async fn initialized(&self, _: InitializedParams) {
        self.start_indexing();
        if self.abilities().watches_files {
            let fortran = [&FIXED_FORM_EXTENSIONS[..], &FREE_FORM_EXTENSIONS, &INCLUDE_EXTENSIONS].concat().join(",");
            let sources = format!("**/*.{{py,{},{fortran},{}}}", YAML_EXTENSIONS.join(","), fortran.to_uppercase());
            let watchers = [&sources, "**/haloscope.toml", "**/pyproject.toml", "**/.gitignore"]
                .map(|glob| json!({ "globPattern": glob }));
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
        let is_source = language_id == "python" || Language::of_path(&path).is_some() || is_yaml(&path);
        if is_source || has_extension(&path, &INCLUDE_EXTENSIONS) {
            self.publisher.forget(&path);
            self.state
                .documents
                .insert(path, Document::new(&self.state.host, uri.clone(), version, text, self.abilities()));
            self.disk_changed(Some(&uri));
        }
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let path = path_of(&params.text_document.uri);
        let Some(mut document) = self.state.documents.get_mut(&path) else { return };
        document.edit(&self.state.host, params.text_document.version, params.content_changes);
        drop(document);
        self.text_changed(path);
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.disk_changed(Some(&params.text_document.uri));
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        let path = path_of(&params.text_document.uri);
        self.state.documents.remove(&path);
        self.publisher.withdraw_complaint(&path);
        self.disk_changed(Some(&params.text_document.uri));
    }

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
        self.disk_changed(None);
    }

    async fn did_change_configuration(&self, _: DidChangeConfigurationParams) {
        self.disk_changed(None);
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let mut folders = self.state.folders();
        folders.retain(|folder| params.event.removed.iter().all(|removed| path_of(&removed.uri) != *folder));
        folders.extend(params.event.added.iter().map(|added| path_of(&added.uri)));
        drop(folders);
        self.disk_changed(None);
        self.start_indexing();
    }

    async fn diagnostic(&self, params: DocumentDiagnosticParams) -> Result<DocumentDiagnosticReportResult> {
        let found = self.with_document(&params.text_document.uri, |document, analyzed| {
            (document.diagnostics(analyzed), analyzed.config_error.clone())
        });
        let (items, complaint) = found.await?.unwrap_or_default();
        self.publisher.complain(&path_of(&params.text_document.uri), complaint, &self.client).await;
        let full_document_diagnostic_report = FullDocumentDiagnosticReport { result_id: None, items };
        Ok(DocumentDiagnosticReport::Full(RelatedFullDocumentDiagnosticReport {
            related_documents: None,
            full_document_diagnostic_report,
        })
        .into())
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        let hover = self.with_document(&text_document.uri, move |document, analyzed| {
            let hover = analyzed.analysis.hover(document.offset(position))?;
            let contents = HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value: hover.markdown });
            Some(Hover { contents, range: Some(document.range(&hover.range)) })
        });
        Ok(hover.await?.flatten())
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position;
        // Clients ask at each keystroke, and a kernel's file is not worth an analysis that offers nothing.
        if !is_yaml(&path_of(&text_document.uri)) {
            return Ok(None);
        }
        let items = self.with_document(&text_document.uri, move |document, analyzed| {
            document.completions(&analyzed.analysis, position)
        });
        Ok(items.await?.map(CompletionResponse::Array))
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        let hints = self.with_document(&params.text_document.uri, move |document, analyzed| {
            let wanted = document.offset(params.range.start)..=document.offset(params.range.end);
            let hints = analyzed.analysis.inlay_hints().into_iter().filter(|hint| wanted.contains(&hint.offset));
            let hints = hints.map(|hint| InlayHint {
                position: document.encoding.position(&document.file, hint.offset),
                label: hint.label.into(),
                padding_left: Some(true),
                kind: None,
                text_edits: None,
                tooltip: None,
                padding_right: None,
                data: None,
            });
            hints.collect()
        });
        hints.await
    }

    async fn goto_definition(&self, params: GotoDefinitionParams) -> Result<Option<GotoDefinitionResponse>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        let found = self.with_document(&text_document.uri, move |document, analyzed| {
            analyzed
                .analysis
                .definitions(document.offset(position))
                .iter()
                .filter_map(|place| document.location(place))
                .collect()
        });
        Ok(found.await?.filter(|found: &Vec<_>| !found.is_empty()).map(GotoDefinitionResponse::Array))
    }

    async fn document_highlight(&self, params: DocumentHighlightParams) -> Result<Option<Vec<DocumentHighlight>>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        let found = self.with_document(&text_document.uri, move |document, analyzed| {
            document.highlights(&analyzed.analysis, position)
        });
        Ok(found.await?.filter(|found| !found.is_empty()))
    }

    async fn document_symbol(&self, params: DocumentSymbolParams) -> Result<Option<DocumentSymbolResponse>> {
        let nests = self.abilities().nests_symbols;
        self.with_document(&params.text_document.uri, move |document, analyzed| {
            document.symbols(&analyzed.analysis, nests)
        })
        .await
    }

    async fn symbol(&self, params: WorkspaceSymbolParams) -> Result<Option<WorkspaceSymbolResponse>> {
        Ok(Some(WorkspaceSymbolResponse::Flat(self.workspace_symbols(params).await?)))
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.with_document(&params.text_document.uri, |document, analyzed| document.lenses(&analyzed.analysis)).await
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let Some(editing) = self.editing(&params.text_document.uri) else { return Ok(None) };
        // Its edits are made now, and it does not report new files, which may hold callers.
        if !editing.abilities.resolves_edits && !editing.abilities.watches_files {
            self.state.disk_changed();
        }
        let (document, only) = (editing.document.clone(), params.context.only);
        let (range, wants_runs) = (
            document.offset(params.range.start)..document.offset(params.range.end),
            actions::is_wanted(only.as_deref(), &actions::RUN_KIND),
        );
        let found = self.state.with_analysis(document.file.path.clone(), move |analyzed| {
            let kernel = analyzed.analysis.runnable_at(range.clone()).map(|(name, line)| {
                let namesakes = analyzed.analysis.kernels().filter(|&(own, _)| own == name);
                (name.to_owned(), (namesakes.count() > 1).then_some(line))
            });
            (editing.actions(analyzed, &range, only.as_deref()), kernel)
        });
        let (mut offered, kernel) = found.await?;
        if let Some((name, line)) = kernel.filter(|_| wants_runs) {
            offered
                .extend(self.executors().await.iter().map(|executor| actions::run(&document, &name, line, executor)));
        }
        Ok(Some(offered.into_iter().map(Into::into).collect()))
    }

    async fn code_action_resolve(&self, action: CodeAction) -> Result<CodeAction> {
        let Some((data, kind)) = action.data.clone().zip(action.kind.clone()) else { return Ok(action) };
        let bookmark: Bookmark =
            serde_json::from_value(data).map_err(|error| Error::invalid_params(error.to_string()))?;
        let editing = self
            .editing(&bookmark.uri)
            .filter(|editing| editing.document.version == bookmark.version)
            .ok_or_else(Error::content_modified)?;
        let title = action.title.clone();
        // An edit must reach the callers in files that the client has not reported.
        self.state.disk_changed();
        let edit = self
            .state
            .with_analysis(path_of(&bookmark.uri), move |analyzed| editing.resolve(analyzed, &bookmark, kind, &title));
        Ok(CodeAction { edit: Some(edit.await?.map_err(request_failed)?), ..action })
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        match params.command.as_str() {
            RUN => self.run(&params).await.map(Some),
            INSPECT => self.inspect(&params).await.map(Some),
            STACK => self.stack(&params).await.map(Some),
            LAYOUT => self.layout(&params).await.map(Some),
            DEVICES => self.devices().await.cloned().map(Some),
            other => Err(Error::invalid_params(format!("there is no command `{other}`"))),
        }
    }
}
