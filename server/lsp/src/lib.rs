//! The language server protocol, and only that.

mod actions;
mod backend;
mod commands;
mod convert;
mod documents;
mod publisher;
mod runner;
mod state;

use std::sync::Arc;

use tower_lsp_server::{LspService, Server};

use crate::backend::Backend;
pub use crate::runner::{Answer, RunRequest, Runner};

/// With the default of 4, handlers that await the client can deadlock behind queued requests.
const CONCURRENT_REQUESTS: usize = 1024;

/// Serves one client on stdio. The answer is whether it asked for a shutdown before it left.
pub async fn serve(runner: Arc<dyn Runner>) -> bool {
    let (service, socket) = LspService::build(|client| Backend::new(client, runner))
        .custom_method("window/workDoneProgress/cancel", Backend::cancel_progress)
        .finish();
    let state = service.inner().state.clone();
    Server::new(tokio::io::stdin(), tokio::io::stdout(), socket)
        .concurrency_level(CONCURRENT_REQUESTS)
        .serve(service)
        .await;
    state.is_shut_down()
}
