//! Which executors can run here, and on which devices.

use serde::{Deserialize, Serialize};

use crate::cpu::{self, Compiler};
use crate::executor::Executor;
use crate::gpu::driver::Traits;
use crate::gpu::{cuda, opencl};
use crate::interp::Interpreter;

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

/// The number of the device that `--device` names, or of the usual one.
pub(crate) fn choose(all: &[Traits], wanted: Option<&str>) -> Result<usize, String> {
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
