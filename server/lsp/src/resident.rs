//! The thread that analyses run on whenever it is free.
//!
//! An analysis builds and frees many small objects. With each on another thread of a pool, the allocator's free lists
//! scatter and every thread keeps a heap of its own, which costs a good part of the time and of the memory.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, SendError, Sender};

use haloscope_ide::STACK_BYTES;
use tokio::sync::oneshot;

type Job = Box<dyn FnOnce() + Send>;

pub(crate) struct Resident {
    jobs: Sender<Job>,
    is_busy: Arc<AtomicBool>,
}

impl Default for Resident {
    fn default() -> Resident {
        let (jobs, incoming) = mpsc::channel::<Job>();
        // If it cannot start, sending fails, and the pool does all the work.
        _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| incoming.into_iter().for_each(|job| job()));
        Resident { jobs, is_busy: Arc::default() }
    }
}

impl Resident {
    /// Starts `work` at once, so that slow work holds up no other. The error is the message of its panic.
    /// `garbage` is freed once the answer is on its way.
    pub fn run<T: Send + 'static, F: FnOnce() -> T + Send + 'static, G: Send + 'static>(
        &self,
        work: F,
        garbage: G,
    ) -> impl Future<Output = Result<T, String>> + use<T, F, G> {
        let (answer, outcome) = oneshot::channel();
        let claim = (!self.is_busy.swap(true, Ordering::Relaxed)).then(|| self.is_busy.clone());
        let is_claimed = claim.is_some();
        let job: Job = Box::new(move || {
            let result = catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
                let literal = panic.downcast_ref::<&str>().map(|&text| text.to_owned());
                literal.or_else(|| panic.downcast_ref().cloned()).unwrap_or_default()
            });
            claim.inspect(|is_busy| is_busy.store(false, Ordering::Relaxed));
            _ = answer.send(result);
            drop(garbage);
        });
        if let Err(SendError(job)) = if is_claimed { self.jobs.send(job) } else { Err(SendError(job)) } {
            tokio::task::spawn_blocking(job);
        }
        async { outcome.await.unwrap_or_else(|_| Err("the server is ending".to_owned())) }
    }
}
