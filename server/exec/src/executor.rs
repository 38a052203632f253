//! The executors, and the start of each.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::code::Code;
use crate::cpu::{self, Compiler};
use crate::engine::Engine;
use crate::gpu::driver::{Driver, Traits};
use crate::gpu::{self, cuda, opencl};
use crate::interp::Interpreter;
use crate::options::Options;
use crate::setup::Setup;
use crate::{Failure, devices};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Executor {
    /// `cpu` where there is a C compiler, else `interp`.
    Auto,
    Interp,
    Cpu,
    Opencl,
    Cuda,
}

const NAMES: [(&str, Executor); 5] = [
    ("auto", Executor::Auto),
    ("interp", Executor::Interp),
    ("cpu", Executor::Cpu),
    ("opencl", Executor::Opencl),
    ("cuda", Executor::Cuda),
];

impl FromStr for Executor {
    type Err = String;

    fn from_str(name: &str) -> Result<Executor, String> {
        let found = NAMES.iter().find(|(own, _)| *own == name).map(|(_, executor)| *executor);
        found.ok_or_else(|| format!("`{name}` is no executor; there are {}", NAMES.map(|(name, _)| name).join(", ")))
    }
}

impl fmt::Display for Executor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(NAMES[*self as usize].0)
    }
}

impl Executor {
    /// With `auto` as what it means on this machine.
    pub(crate) fn settled(self) -> Executor {
        match self {
            Executor::Auto if Compiler::find().is_ok() => Executor::Cpu,
            Executor::Auto => Executor::Interp,
            named => named,
        }
    }
}

/// An executor that can run here.
pub(crate) enum Found {
    Interpreter,
    Processor(Compiler),
    Device(Box<dyn Driver>),
}

impl Found {
    pub fn of(options: &Options) -> Result<Found, Failure> {
        let chosen = |all: Vec<Traits>| devices::choose(&all, options.device.as_deref());
        let found = match options.executor {
            Executor::Opencl => opencl::list().and_then(chosen).and_then(opencl::open).map(Found::Device),
            Executor::Cuda => cuda::list().and_then(chosen).and_then(cuda::open).map(Found::Device),
            _ if options.device.is_some() => {
                return Err(Failure::Unusable("--device needs `--executor opencl` or `--executor cuda`".to_owned()));
            }
            Executor::Interp => Ok(Found::Interpreter),
            Executor::Auto | Executor::Cpu => Compiler::find().map(Found::Processor),
        };
        found.map_err(|reason| Failure::Unusable(format!("`{}` cannot run here: {reason}", options.executor)))
    }

    pub fn build<'a>(
        self,
        setup: &'a Setup,
        code: Option<&'a Code>,
        threads: Option<u32>,
    ) -> Result<Box<dyn Engine + 'a>, Failure> {
        Ok(match (self, code) {
            (Found::Interpreter, _) | (_, None) => Box::new(Interpreter::new(setup)),
            (Found::Processor(compiler), Some(code)) => {
                Box::new(cpu::Program::build(setup, code, &compiler, threads).map_err(Failure::Unusable)?)
            }
            (Found::Device(driver), Some(code)) => {
                let program = gpu::Program::build(setup, code, driver).map_err(Failure::Unusable)?;
                program.require_memory()?;
                Box::new(program)
            }
        })
    }
}
