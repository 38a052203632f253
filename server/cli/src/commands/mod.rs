mod check;
mod completions;
mod devices;
mod explain;
mod inspect;
mod layout;
mod naming;
mod run;
mod stack;

use std::sync::Arc;

use haloscope_ide::STACK_BYTES;
use tokio::runtime::{Builder, Runtime};

pub use check::check;
pub use completions::completions;
pub use devices::devices;
pub use explain::explain;
pub use inspect::inspect;
pub use layout::layout;
pub use run::{run, worker};
pub use stack::stack;

use crate::child::ChildRunner;
use crate::{Outcome, Status};

fn runtime() -> Result<Runtime, String> {
    let built =
        Builder::new_current_thread().enable_all().thread_stack_size(STACK_BYTES).max_blocking_threads(16).build();
    built.map_err(|error| format!("cannot start the runtime: {error}"))
}

pub fn server() -> Outcome {
    let runtime = runtime()?;
    let was_shut_down = runtime.block_on(haloscope_lsp::serve(Arc::new(ChildRunner)));
    // The thread that reads standard input would otherwise hold the exit up.
    runtime.shutdown_background();
    Ok(if was_shut_down { Status::Success } else { Status::Failure })
}
