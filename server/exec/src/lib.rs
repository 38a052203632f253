//! Runs kernels: the plan and its schedule, arrays, the interpreter, and generated C, OpenCL and CUDA.

mod array;
mod bandwidth;
mod binding;
mod blocks;
mod buffer;
mod cache;
mod code;
mod compare;
mod cpu;
mod devices;
mod emit;
mod engine;
mod executor;
mod fault;
mod filling;
mod gpu;
mod input;
mod interp;
mod memory;
mod npy;
mod operator;
mod options;
mod placement;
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
pub use code::emit;
pub use compare::{Comparison, Tolerance};
pub use devices::{Device, devices};
pub use executor::Executor;
pub use input::Input;
pub use options::Options;
pub use plan::Plan;
pub use report::{BlockSource, Report};
pub use rules::{RULES, RUN_FAILED};
pub use run::{Prepared, run};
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
