//! The executors, and which of them can run here.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Failure;
use crate::cpu::{self, Compiler};
use crate::emit::{self, Dialect};
use crate::engine::Engine;
use crate::gpu::driver::{Driver, Traits};
use crate::gpu::{self, cuda, opencl};
use crate::interp::Interpreter;
use crate::plan::Plan;
use crate::run::Options;
use crate::schedule::{MANY_LEVELS, Schedule, Target};
use crate::setup::Setup;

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

#[derive(Debug, Serialize, Deserialize)]
pub struct Device {
    pub name: Executor,
    pub available: bool,
    /// The one that a run takes by default.
    pub device: Option<String>,
    /// Why it cannot run here.
    pub reason: Option<String>,
    /// All that `--device` can choose.
    pub devices: Vec<Choice>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Choice {
    pub index: usize,
    pub name: String,
    pub gpu: bool,
    pub float64: bool,
    pub memory_bytes: u64,
}

pub fn devices() -> Vec<Device> {
    let on_cpu = Compiler::find().map(|compiler| format!("{}, with {}", cpu::processor_name(), compiler.name()));
    let entry = |name, found: Result<String, String>, devices| Device {
        name,
        available: found.is_ok(),
        reason: found.as_ref().err().cloned(),
        device: found.ok(),
        devices,
    };
    let with_choices = |name, all: Result<Vec<Traits>, String>| {
        let choices = all.iter().flatten().cloned().enumerate().map(|(index, own)| Choice {
            index,
            name: own.name,
            gpu: own.is_gpu,
            float64: own.has_float64,
            memory_bytes: own.memory,
        });
        let choices = choices.collect();
        entry(name, all.map(|all| all[preferred(&all)].name.clone()), choices)
    };
    vec![
        entry(Executor::Interp, Ok(Interpreter::NAME.to_owned()), Vec::new()),
        entry(Executor::Cpu, on_cpu, Vec::new()),
        with_choices(Executor::Opencl, opencl::list()),
        with_choices(Executor::Cuda, cuda::list()),
    ]
}

/// The first GPU with float64, or else what comes closest.
fn preferred(all: &[Traits]) -> usize {
    (0..all.len()).min_by_key(|&number| (!all[number].has_float64, !all[number].is_gpu)).unwrap_or(0)
}

fn choose(all: &[Traits], wanted: Option<&str>) -> Result<usize, String> {
    let Some(wanted) = wanted else { return Ok(preferred(all)) };
    let found = match wanted.parse() {
        Ok(number) if number < all.len() => Some(number),
        // A small number is meant as an index, and not as a part of `H100`.
        Ok(..100) => None,
        _ => all.iter().position(|own| own.name.to_lowercase().contains(&wanted.to_lowercase())),
    };
    found.ok_or_else(|| {
        let names: Vec<_> = all.iter().enumerate().map(|(number, own)| format!("{number} ({})", own.name)).collect();
        format!("it has no device `{wanted}`, only {}", names.join(", "))
    })
}

/// An executor that can run here.
pub(crate) enum Found {
    Interpreter,
    Processor(Compiler),
    Device(Box<dyn Driver>, Dialect),
}

impl Found {
    pub fn of(options: &Options) -> Result<Found, Failure> {
        let chosen = |all: Vec<Traits>| choose(&all, options.device.as_deref());
        let found = match options.executor {
            Executor::Opencl => {
                opencl::list().and_then(chosen).and_then(opencl::open).map(|own| Found::Device(own, Dialect::OpenCl))
            }
            Executor::Cuda => {
                cuda::list().and_then(chosen).and_then(cuda::open).map(|own| Found::Device(own, Dialect::Cuda))
            }
            _ if options.device.is_some() => {
                return Err(Failure::Unusable("--device needs `--executor opencl` or `--executor cuda`".to_owned()));
            }
            Executor::Interp => Ok(Found::Interpreter),
            Executor::Auto => Ok(Compiler::find().map_or(Found::Interpreter, Found::Processor)),
            Executor::Cpu => Compiler::find().map(Found::Processor),
        };
        found.map_err(|reason| Failure::Unusable(format!("`{}` cannot run here: {reason}", options.executor)))
    }

    pub fn executor(&self) -> Executor {
        match self {
            Found::Interpreter => Executor::Interp,
            Found::Processor(_) => Executor::Cpu,
            Found::Device(_, Dialect::Cuda) => Executor::Cuda,
            Found::Device(..) => Executor::Opencl,
        }
    }

    pub fn build<'a>(self, setup: &'a Setup, options: &Options) -> Result<Box<dyn Engine + 'a>, Failure> {
        Ok(match self {
            Found::Interpreter => Box::new(Interpreter::new(setup)),
            Found::Processor(compiler) => {
                let program = cpu::Program::build(setup, &compiler, options.blocks.nesting(), options.threads);
                Box::new(program.map_err(Failure::Unusable)?)
            }
            Found::Device(driver, dialect) => {
                let program = gpu::Program::build(setup, driver, dialect).map_err(Failure::Unusable)?;
                program.require_memory()?;
                Box::new(program)
            }
        })
    }
}

/// The source that an executor builds.
pub fn emit(plan: &Plan, executor: Executor) -> Result<String, Failure> {
    let (target, dialect) = match executor {
        Executor::Auto | Executor::Cpu => (Target::Processor { nesting: 1 }, Dialect::C),
        Executor::Opencl => (Target::Grid, Dialect::OpenCl),
        Executor::Cuda => (Target::Grid, Dialect::Cuda),
        Executor::Interp => {
            return Err(Failure::Unusable("`interp` generates no source; try `--executor cpu`".to_owned()));
        }
    };
    Ok(emit::source(&Schedule::of(plan, MANY_LEVELS, target), dialect))
}
