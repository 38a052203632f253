//! Pushes diagnostics. Edits that arrive during an analysis merge into one.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use haloscope_ide::ConfigError;
use tokio::sync::Notify;
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::{Diagnostic, MessageType, Uri};

use crate::state::{State, locked};

/// Each has a task of its own, so that typing never waits for another document.
#[derive(Clone, Copy)]
pub(crate) enum Lane {
    Typing,
    Others,
}

#[derive(Default)]
pub(crate) struct Publisher {
    queues: [(Mutex<VecDeque<PathBuf>>, Notify); 2],
    analyses: AtomicU64,
    /// What the client has for each document.
    published: Mutex<HashMap<PathBuf, Published>>,
    /// Held from a change of `published` until the client has been told, which keeps the lanes' messages in order.
    turn: tokio::sync::Mutex<()>,
    /// What is wrong with each document's configuration.
    complaints: Mutex<HashMap<PathBuf, ConfigError>>,
}

struct Published {
    /// The number of the analysis that found it.
    analysis: u64,
    uri: Uri,
    /// With their version. `None` once the document has been opened again, as the client may have dropped them.
    diagnostics: Option<(i32, Vec<Diagnostic>)>,
}

impl Publisher {
    /// The last to be asked for goes first.
    pub fn request(&self, lane: Lane, documents: impl IntoIterator<Item = PathBuf>) {
        let (queue, wake) = &self.queues[lane as usize];
        let mut queue = locked(queue);
        for path in documents {
            queue.retain(|waiting| *waiting != path);
            queue.push_front(path);
        }
        wake.notify_one();
    }

    /// A document that is opened again gets its diagnostics again, even if they are the same.
    pub fn forget(&self, path: &Path) {
        locked(&self.published).get_mut(path).into_iter().for_each(|own| own.diagnostics = None);
    }

    pub async fn run(self: Arc<Self>, lane: Lane, state: Arc<State>, client: Client) {
        let (queue, wake) = &self.queues[lane as usize];
        loop {
            let next = locked(queue).pop_front();
            match next {
                Some(path) => self.publish(path, &state, &client).await,
                None => wake.notified().await,
            }
        }
    }

    /// Says what is wrong with a document's configuration, once for as long as that lasts.
    pub async fn complain(&self, document: &Path, error: Option<ConfigError>, client: &Client) {
        let Some(error) = error else { return self.withdraw_complaint(document) };
        let is_new = locked(&self.complaints).values().all(|known| *known != error);
        locked(&self.complaints).insert(document.to_owned(), error.clone());
        if is_new {
            client.show_message(MessageType::ERROR, format!("haloscope: {error}")).await;
        }
    }

    pub fn withdraw_complaint(&self, document: &Path) {
        locked(&self.complaints).remove(document);
    }

    async fn publish(&self, path: PathBuf, state: &Arc<State>, client: &Client) {
        let Some(document) = state.documents.get(&path).map(|document| document.clone()) else {
            let _turn = self.turn.lock().await;
            let closed = (!state.documents.contains_key(&path)).then(|| locked(&self.published).remove(&path));
            if let Some(closed) = closed.flatten() {
                client.publish_diagnostics(closed.uri, Vec::new(), None).await;
            }
            return;
        };
        let (uri, version, file) = (document.uri.clone(), document.version, document.file.clone());
        let analysis = self.analyses.fetch_add(1, Ordering::Relaxed);
        let outcome = state.with_analysis(path.clone(), move |analyzed| {
            (document.diagnostics(analyzed), analyzed.config_error.clone())
        });
        let (diagnostics, complaint) = match outcome.await {
            Ok(found) => found,
            Err(error) => {
                client.log_message(MessageType::ERROR, error.message).await;
                (Vec::new(), None)
            }
        };
        let _turn = self.turn.lock().await;
        let is_current = state.documents.get(&path).is_some_and(|now| Arc::ptr_eq(&now.file, &file));
        if !is_current || locked(&self.published).get(&path).is_some_and(|other| other.analysis > analysis) {
            return;
        }
        let found = Some((version, diagnostics.clone()));
        let fresh = Published { analysis, uri: uri.clone(), diagnostics: found.clone() };
        let earlier = locked(&self.published).insert(path.clone(), fresh);
        self.complain(&path, complaint, client).await;
        if earlier.is_none_or(|earlier| earlier.diagnostics != found) {
            client.publish_diagnostics(uri, diagnostics, Some(version)).await;
        }
    }
}
