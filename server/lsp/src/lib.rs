//! The language server protocol, and only that.

mod abilities;
mod actions;
mod backend;
mod commands;
mod completion;
mod convert;
mod documents;
mod indexing;
mod navigation;
mod progress;
mod publisher;
mod refresh;
mod resident;
mod runner;
mod state;

use std::sync::Arc;
use std::time::Duration;

use tower_lsp_server::{LspService, Server};

use crate::backend::Backend;
pub use crate::runner::{Answer, RunRequest, Runner};

/// With the default of 4, handlers that await the client can deadlock behind queued requests.
const CONCURRENT_REQUESTS: usize = 1024;
/// How long requests may still be answered once the input has closed.
const LAST_ANSWERS: Duration = Duration::from_secs(2);

/// Serves one client on stdio. The answer is whether it asked for a shutdown before it left.
pub async fn serve(runner: Arc<dyn Runner>) -> bool {
    let (service, socket) = LspService::build(|client| Backend::new(client, runner))
        .custom_method("window/workDoneProgress/cancel", Backend::cancel_progress)
        .finish();
    let state = service.inner().state.clone();
    let (mut feed, input) = tokio::io::duplex(1 << 16);
    // The library would wait for a run that never ends, long after its client has gone.
    let client_gone = async {
        _ = tokio::io::copy(&mut tokio::io::stdin(), &mut feed).await;
        drop(feed);
        tokio::time::sleep(LAST_ANSWERS).await;
    };
    tokio::select! {
        () = Server::new(input, tokio::io::stdout(), socket).concurrency_level(CONCURRENT_REQUESTS).serve(service) => {}
        () = client_gone => {}
    }
    state.is_shut_down()
}
