//! After a change: its own document at once, and the others that may depend on it once typing rests.

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tower_lsp_server::Client;
use tower_lsp_server::ls_types::Uri;

use crate::abilities::Abilities;
use crate::backend::Backend;
use crate::documents::path_of;
use crate::publisher::Lane;

const TYPING_PAUSE: Duration = Duration::from_millis(200);

impl Backend {
    pub(crate) fn disk_changed(&self, document: Option<&Uri>) {
        self.state.disk_changed();
        let changed = document.map(path_of);
        if !self.abilities().pulls_diagnostics {
            let open = self.state.documents.iter().map(|open| open.key().clone());
            self.publisher.request(Lane::Others, open.chain(changed.clone()));
        }
        self.refresh_others(changed);
    }

    pub(crate) fn text_changed(&self, document: PathBuf) {
        self.state.text_changed();
        if !self.abilities().pulls_diagnostics {
            self.publisher.request(Lane::Typing, [document.clone()]);
        }
        self.refresh_others(Some(document));
    }

    /// A client that pulls asks again by itself about the document that changed, and must be told of the others.
    fn refresh_others(&self, changed: Option<PathBuf>) {
        if self.state.documents.iter().all(|open| Some(open.key()) == changed.as_ref()) {
            return;
        }
        let abilities = self.abilities();
        let (client, state, publisher) = (self.client.clone(), self.state.clone(), self.publisher.clone());
        let (changes, own) = (self.changes.clone(), self.changes.fetch_add(1, Ordering::Relaxed) + 1);
        tokio::spawn(async move {
            tokio::time::sleep(TYPING_PAUSE).await;
            if changes.load(Ordering::Relaxed) != own {
                return;
            }
            if !abilities.pulls_diagnostics {
                publisher.request(Lane::Others, state.documents.iter().map(|open| open.key().clone()));
            }
            ask_to_refresh(&client, abilities).await;
        });
    }
}

async fn ask_to_refresh(client: &Client, abilities: Abilities) {
    if abilities.pulls_diagnostics && abilities.refreshes_diagnostics {
        _ = client.workspace_diagnostic_refresh().await;
    }
    if abilities.refreshes_hints {
        _ = client.inlay_hint_refresh().await;
    }
    if abilities.refreshes_lenses {
        _ = client.code_lens_refresh().await;
    }
}
