//! The open documents, and their analyses.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use dashmap::DashMap;
use haloscope_ide::{Analysis, ConfigError, Finding, Host, Overrides, Snapshot, Workspace, workspace_of};
use tower_lsp_server::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp_server::ls_types::Uri;

use crate::documents::{Document, path_of};
use crate::resident::Resident;

pub(crate) struct Analyzed {
    pub analysis: Analysis,
    pub findings: Vec<Finding>,
    pub snapshot: Snapshot,
    pub workspace: Arc<Workspace>,
    /// The configuration is broken, and the analysis went without it.
    pub config_error: Option<ConfigError>,
}

/// The files between two changes. Each document is analyzed at most once in it.
struct Revision {
    snapshot: Snapshot,
    analyses: DashMap<PathBuf, Arc<OnceLock<Result<Arc<Analyzed>>>>>,
}

#[derive(Default)]
pub(crate) struct State {
    pub host: Host,
    pub documents: DashMap<PathBuf, Document>,
    folders: Mutex<Vec<PathBuf>>,
    /// By the folder of a document.
    workspaces: DashMap<PathBuf, (Arc<Workspace>, Option<ConfigError>)>,
    revision: Mutex<Option<Arc<Revision>>>,
    /// It is freed after the next analysis, on the thread that most likely made it.
    outdated: Mutex<Option<Arc<Revision>>>,
    resident: Resident,
    is_shut_down: AtomicBool,
}

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn request_failed(message: impl Into<String>) -> Error {
    Error { code: ErrorCode::ServerError(-32803), message: message.into().into(), data: None }
}

impl State {
    pub fn shut_down(&self) {
        self.is_shut_down.store(true, Ordering::Relaxed);
    }

    pub fn is_shut_down(&self) -> bool {
        self.is_shut_down.load(Ordering::Relaxed)
    }

    pub fn folders(&self) -> MutexGuard<'_, Vec<PathBuf>> {
        locked(&self.folders)
    }

    pub fn document(&self, uri: &Uri) -> Option<Document> {
        self.documents.get(&path_of(uri)).map(|document| document.clone())
    }

    pub fn text_changed(&self) {
        if let Some(outdated) = locked(&self.revision).take() {
            *locked(&self.outdated) = Some(outdated);
        }
    }

    /// Files may have come or gone, or a configuration changed.
    pub fn disk_changed(&self) {
        self.host.disk_changed();
        self.workspaces.clear();
        self.text_changed();
    }

    fn revision(&self) -> Arc<Revision> {
        let fresh = || {
            let snapshot = self.host.snapshot(self.documents.iter().map(|document| document.file.clone()));
            Arc::new(Revision { snapshot, analyses: DashMap::new() })
        };
        locked(&self.revision).get_or_insert_with(fresh).clone()
    }

    pub fn snapshot(&self) -> Snapshot {
        self.revision().snapshot.clone()
    }

    /// Those of all the folders, less their excludes.
    pub async fn files(self: &Arc<State>) -> Result<Vec<PathBuf>> {
        let (state, folders) = (self.clone(), self.folders().clone());
        let listed = move || {
            folders
                .iter()
                .flat_map(|folder| {
                    state
                        .workspace(&folder.join("any"))
                        .0
                        .files()
                        .iter()
                        .filter(|file| file.starts_with(folder))
                        .cloned()
                        .collect::<Vec<_>>()
                })
                .collect()
        };
        tokio::task::spawn_blocking(listed).await.map_err(|panic| request_failed(format!("internal error: {panic}")))
    }

    /// Takes the snapshot at once, and then does `work` off the protocol's task. A panic fails only this request.
    pub fn with_analysis<T: Send + 'static, F: FnOnce(&Analyzed) -> T + Send + 'static>(
        self: &Arc<State>,
        path: PathBuf,
        work: F,
    ) -> impl Future<Output = Result<T>> + use<T, F> {
        let (state, revision) = (self.clone(), self.revision());
        let outdated = locked(&self.outdated).take();
        let job = move || {
            let slot = revision.analyses.entry(path.clone()).or_default().clone();
            let analyzed = slot.get_or_init(|| state.analyze(&revision.snapshot, &path)).clone()?;
            Ok(work(&analyzed))
        };
        let task = self.resident.run(job, outdated);
        async { task.await.unwrap_or_else(|panic| Err(request_failed(format!("internal error: {panic}")))) }
    }

    /// That of a file. Where its configuration is broken, one without any, and the error.
    pub fn workspace(&self, path: &Path) -> (Arc<Workspace>, Option<ConfigError>) {
        let discover = || {
            let folders = self.folders().clone();
            match workspace_of(path, &folders, &Overrides::default()) {
                Ok(workspace) => (Arc::new(workspace), None),
                Err(error) => (Arc::new(Workspace::unconfigured(path, &folders)), Some(error)),
            }
        };
        self.workspaces.entry(path.parent().unwrap_or(path).to_owned()).or_insert_with(discover).clone()
    }

    fn analyze(&self, snapshot: &Snapshot, path: &Path) -> Result<Arc<Analyzed>> {
        let (workspace, config_error) = self.workspace(path);
        let analysis = snapshot.analyze(&workspace, path, None);
        let analysis = analysis.map_err(|error| request_failed(format!("cannot read {}: {error}", path.display())))?;
        Ok(Arc::new(Analyzed {
            findings: if workspace.policy.excludes(path) { Vec::new() } else { analysis.findings() },
            analysis,
            snapshot: snapshot.clone(),
            workspace,
            config_error,
        }))
    }
}
