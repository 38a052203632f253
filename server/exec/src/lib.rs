//! Runs kernels: the plan and its schedule, arrays, the interpreter, and generated C, OpenCL and CUDA.

mod array;
mod bandwidth;
mod blocks;
mod buffer;
mod cache;
mod compare;
mod cpu;
mod emit;
mod engine;
mod executor;
mod gpu;
mod inputs;
mod interp;
mod memory;
mod npy;
mod operator;
mod plan;
mod report;
mod routine;
mod rules;
mod run;
mod schedule;
mod setup;
mod state;
mod stencil;
mod summary;
mod timing;

use haloscope_ir::Diagnostic;

pub use blocks::Blocks;
pub use compare::{Comparison, Tolerance};
pub use executor::{Device, Executor, devices, emit};
pub use inputs::Input;
pub use plan::Plan;
pub use report::{BlockSource, Report};
pub use rules::{RULES, RUN_FAILED};
pub use run::{Options, run};
pub use setup::Setup;

#[derive(Debug)]
pub enum Failure {
    /// The kernel or the launch is at fault.
    Refused(Vec<Diagnostic>),
    /// A file or an executor cannot be used.
    Unusable(String),
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Failure {
        Failure::Refused(vec![diagnostic])
    }
}
