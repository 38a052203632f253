//! Runs kernels: the plan, arrays, the interpreter, and generated C.

mod array;
mod compare;
mod cpu;
mod executor;
mod inputs;
mod interp;
mod lower;
mod memory;
mod npy;
mod plan;
mod rules;
mod run;

use haloscope_ir::Diagnostic;

pub use compare::{Comparison, Tolerance};
pub use executor::{Device, Executor, devices};
pub use inputs::Input;
pub use rules::{RULES, RUN_FAILED};
pub use run::{Options, Report, emit, run};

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
