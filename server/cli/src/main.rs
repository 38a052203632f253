//! The `haloscope` binary.

mod args;
mod baseline;
mod child;
mod commands;
mod files;
mod fixes;
mod output;
mod progress;
mod render;
mod targets;
mod writing;

use std::process::ExitCode;

use clap::Parser;
use haloscope_ide::STACK_BYTES;
use haloscope_ir::allowance::Metered;

use crate::args::{Cli, Command};

/// The analysis makes many small allocations, a fifth of its time with the system's allocator.
#[global_allocator]
static ALLOCATOR: Metered<mimalloc::MiMalloc> = Metered(mimalloc::MiMalloc);

/// How a command that could be carried out ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Success = 0,
    /// A finding, a refusal or a failed comparison.
    Failure = 1,
    /// Something could not be used, and the command has said so already.
    Unusable = 2,
}

/// The error says why an input, a flag or an executor cannot be used.
type Outcome = Result<Status, String>;

fn main() -> ExitCode {
    let command = Cli::parse().command;
    if let Some(shared) = command.shared() {
        shared.warn_of_slips();
    }
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || match command {
        Command::Server { .. } => commands::server(),
        Command::Check(args) => commands::check(&args),
        Command::Inspect(args) => commands::inspect(&args),
        Command::Run(args) => commands::run(*args),
        Command::Stack(args) => commands::stack(&args),
        Command::Layout(args) => commands::layout(&args),
        Command::Devices { format } => commands::devices(format),
        Command::Explain { rule, format } => commands::explain(rule.as_deref(), format),
        Command::Completions { shell, format } => commands::completions(shell, format),
        Command::Worker => commands::worker(),
    });
    let outcome = match thread.map(std::thread::JoinHandle::join) {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(_)) => Err("an internal error stopped the command".to_owned()),
        Err(error) => Err(format!("cannot start a thread: {error}")),
    };
    let status = outcome.unwrap_or_else(|message| {
        output::error(&message);
        Status::Unusable
    });
    ExitCode::from(status as u8)
}
