//! The executors, and which of them can run here.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::cpu::{self, Compiler};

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

pub(crate) const NO_GPU_EXECUTORS: &str = "this version of haloscope has no GPU executors";
pub(crate) const INTERPRETER: &str = "built-in interpreter";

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
    pub device: Option<String>,
    /// Why it cannot run here.
    pub reason: Option<String>,
}

pub fn devices() -> Vec<Device> {
    let on_cpu = Compiler::find().map(|compiler| format!("{}, with {}", cpu::processor_name(), compiler.name()));
    let no_gpu = || Err(NO_GPU_EXECUTORS.to_owned());
    [
        (Executor::Interp, Ok(INTERPRETER.to_owned())),
        (Executor::Cpu, on_cpu),
        (Executor::Opencl, no_gpu()),
        (Executor::Cuda, no_gpu()),
    ]
    .into_iter()
    .map(|(name, found)| Device {
        name,
        available: found.is_ok(),
        reason: found.as_ref().err().cloned(),
        device: found.ok(),
    })
    .collect()
}
