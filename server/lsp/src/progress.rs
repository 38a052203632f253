//! Work that the client can see, and cancel.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use dashmap::DashMap;
use tokio::sync::{Notify, oneshot};
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::ProgressToken;

use crate::abilities::Abilities;

pub(crate) struct Progress {
    client: Client,
    cancellations: DashMap<ProgressToken, Arc<Notify>>,
    created: AtomicU64,
}

/// It is shown until it is dropped, which also happens when its request is cancelled.
#[derive(Default)]
pub(crate) struct Work {
    cancelled: Arc<Notify>,
    _until_dropped: Option<oneshot::Sender<()>>,
}

impl Work {
    pub async fn cancelled(&self) {
        self.cancelled.notified().await
    }
}

impl Progress {
    pub fn new(client: Client) -> Progress {
        Progress { client, cancellations: DashMap::new(), created: AtomicU64::new(0) }
    }

    pub fn begin(self: &Arc<Self>, given: Option<ProgressToken>, abilities: Abilities, title: String) -> Work {
        if given.is_none() && !abilities.creates_progress {
            return Work::default();
        }
        let (is_given, number) = (given.is_some(), self.created.fetch_add(1, Ordering::Relaxed));
        let token = given.unwrap_or_else(|| ProgressToken::String(format!("haloscope/{number}")));
        let ((guard, dropped), cancelled, this) = (oneshot::channel(), Arc::new(Notify::new()), self.clone());
        self.cancellations.insert(token.clone(), cancelled.clone());
        tokio::spawn(async move {
            if is_given || this.client.create_work_done_progress(token.clone()).await.is_ok() {
                let progress = this.client.progress(token.clone(), title).with_cancel_button().begin().await;
                _ = dropped.await;
                progress.finish().await;
            }
            this.cancellations.remove(&token);
        });
        Work { cancelled, _until_dropped: Some(guard) }
    }

    pub fn cancel(&self, token: &ProgressToken) {
        self.cancellations.get(token).inspect(|cancelled| cancelled.notify_one());
    }
}
