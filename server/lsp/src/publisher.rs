//! Pushes diagnostics. One task does it all, so they go out in order, and edits that arrive meanwhile merge into one.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use haloscope_ide::ConfigError;
use tokio::sync::Notify;
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::{Diagnostic, MessageType, Uri};

use crate::state::{State, locked};

#[derive(Default)]
pub(crate) struct Publisher {
    queue: Mutex<VecDeque<PathBuf>>,
    wake: Notify,
    last_complaint: Mutex<Option<ConfigError>>,
    /// What the client has for each document.
    published: Mutex<HashMap<PathBuf, Published>>,
}

#[derive(Clone, PartialEq)]
struct Published {
    uri: Uri,
    version: i32,
    diagnostics: Vec<Diagnostic>,
}

impl Publisher {
    /// Any open document may depend on what changed, but the `changed` one goes first.
    pub fn refresh(&self, state: &State, changed: Option<PathBuf>) {
        let mut queue = locked(&self.queue);
        queue.retain(|path| Some(path) != changed.as_ref());
        changed.into_iter().for_each(|path| queue.push_front(path));
        for document in &state.documents {
            if !queue.contains(document.key()) {
                queue.push_back(document.key().clone());
            }
        }
        self.wake.notify_one();
    }

    /// A document that is opened again gets its diagnostics again, even if they are the same.
    pub fn forget(&self, path: &PathBuf) {
        locked(&self.published).remove(path);
    }

    pub async fn run(self: Arc<Self>, state: Arc<State>, client: Client) {
        loop {
            let next = locked(&self.queue).pop_front();
            match next {
                Some(path) => self.publish(path, &state, &client).await,
                None => self.wake.notified().await,
            }
        }
    }

    /// Says once what is wrong with the configuration.
    pub async fn complain(&self, error: Option<ConfigError>, client: &Client) {
        let is_new = |error: &ConfigError| locked(&self.last_complaint).replace(error.clone()).as_ref() != Some(error);
        if let Some(error) = error.filter(is_new) {
            client.show_message(MessageType::ERROR, format!("haloscope: {error}")).await;
        }
    }

    async fn publish(&self, path: PathBuf, state: &Arc<State>, client: &Client) {
        let Some(document) = state.documents.get(&path).map(|document| document.clone()) else {
            let closed = locked(&self.published).remove(&path);
            if let Some(closed) = closed {
                client.publish_diagnostics(closed.uri, Vec::new(), None).await;
            }
            return;
        };
        let (uri, version, file) = (document.uri.clone(), document.version, document.file.clone());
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
        self.complain(complaint, client).await;
        let is_current = state.documents.get(&path).is_some_and(|now| Arc::ptr_eq(&now.file, &file));
        let fresh = Published { uri, version, diagnostics };
        if is_current && locked(&self.published).insert(path, fresh.clone()).as_ref() != Some(&fresh) {
            client.publish_diagnostics(fresh.uri, fresh.diagnostics, Some(version)).await;
        }
    }
}
