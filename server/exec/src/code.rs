//! The code that is generated for an executor.

use std::time::Instant;

use crate::Failure;
use crate::emit::{self, Dialect};
use crate::engine::milliseconds;
use crate::executor::Executor;
use crate::plan::Plan;
use crate::rules::NOT_RUNNABLE;
use crate::schedule::{MANY_LEVELS, Schedule, Target};

/// A compiler's time and memory grow faster than its input. Real kernels have under a tenth of this.
const MAX_SOURCE_BYTES: usize = 1 << 20;

pub(crate) struct Code {
    pub schedule: Schedule,
    pub source: String,
    /// What it took to generate.
    pub milliseconds: f64,
}

impl Code {
    /// For a domain with so many `levels`, and blocks in so deep a `nesting`. `None` for the interpreter.
    pub fn of(plan: &Plan, executor: Executor, levels: i64, nesting: usize) -> Option<Code> {
        let (target, dialect) = match executor {
            Executor::Auto | Executor::Cpu => (Target::Processor { nesting }, Dialect::C),
            Executor::Opencl => (Target::Grid, Dialect::OpenCl),
            Executor::Cuda => (Target::Grid, Dialect::Cuda),
            Executor::Interp => return None,
        };
        let started = Instant::now();
        let schedule = Schedule::of(plan, levels, target);
        let source = emit::source(&schedule, dialect);
        Some(Code { schedule, source, milliseconds: milliseconds(started) })
    }

    pub fn check_size(&self) -> Result<(), Failure> {
        if self.source.len() <= MAX_SOURCE_BYTES {
            return Ok(());
        }
        let (Plan { name, span, .. }, mebibytes) = (&self.schedule.plan, MAX_SOURCE_BYTES >> 20);
        let message =
            format!("`{name}` is too large to compile: its generated code passes the limit of {mebibytes} MiB");
        Err(NOT_RUNNABLE.at(*span, message).help("split it, or run it with `--executor interp`").into())
    }
}

/// The source that an executor builds.
pub fn emit(plan: &Plan, executor: Executor) -> Result<String, Failure> {
    match Code::of(plan, executor, MANY_LEVELS, 1) {
        Some(code) => Ok(code.source),
        None => Err(Failure::Unusable("`interp` generates no source; try `--executor cpu`".to_owned())),
    }
}
