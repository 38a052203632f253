//! One launch from start to end: check it, build, fill the arrays, time and compare.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use haloscope_analysis::launch::{self, Geometry, Launch, SHAPE_MISMATCH, Slot, UNKNOWN_ARGUMENT};
use haloscope_analysis::{Effects, Extents, Facts};
use haloscope_ir::{DType, Diagnostic, Kernel, VarId};
use indexmap::IndexMap;
use serde::Serialize;

use crate::array::Array;
use crate::compare::{Comparison, Summary, Tolerance, compare, slice, summarize};
use crate::cpu::{self, Compiler};
use crate::executor::{Executor, INTERPRETER, NO_GPU_EXECUTORS};
use crate::inputs::{self, Generated, Input};
use crate::memory::{Fault, Memory};
use crate::npy::{self, Npy};
use crate::plan::Plan;
use crate::rules::RUN_FAILED;
use crate::{Failure, interp, lower};

pub struct Options {
    pub executor: Executor,
    pub domain: Option<[i64; 3]>,
    pub origin: Option<[i64; 3]>,
    pub origins: Vec<(String, Vec<i64>)>,
    pub inputs: Vec<(String, Input)>,
    pub out: Option<PathBuf>,
    /// Timed executions, after one to warm up.
    pub repeat: u32,
    pub threads: Option<u32>,
    pub seed: u64,
    pub verify: bool,
    /// Adds a slice of each output to the report.
    pub slices: bool,
    pub expected: Vec<(String, PathBuf)>,
    pub tolerance: Tolerance,
}

#[derive(Serialize)]
pub struct Report {
    pub kernel: String,
    pub executor: Executor,
    pub device: String,
    pub domain: [i64; 3],
    /// Neither the launch nor an array gave some size of the domain.
    pub default_domain: bool,
    /// Some region rests on axis offsets that were not given, and were taken to be those of a whole tile.
    pub whole_tile: bool,
    pub cached: bool,
    pub build_ms: f64,
    pub median_ms: f64,
    pub min_ms: f64,
    /// The bytes of the arguments on the domain, each read once and written once at most, over the median time.
    pub gb_per_s: f64,
    pub seed: u64,
    pub generated: Generated,
    pub outputs: IndexMap<String, Summary>,
    pub comparisons: Vec<Comparison>,
    #[serde(skip)]
    pub warnings: Vec<Diagnostic>,
    #[serde(skip)]
    files: Option<(PathBuf, Vec<(PathBuf, Array)>)>,
}

impl Report {
    /// Writes the results where [`Options::out`] says. It is a step of its own, so that a time-out cannot cut it short.
    pub fn write_outputs(&self) -> Result<(), Failure> {
        self.files.as_ref().map_or(Ok(()), |(folder, arrays)| npy::write_all(folder, arrays))
    }
}

enum Engine {
    Interpreter,
    Native(cpu::Program),
}

/// The generated source of a kernel.
pub fn emit(kernel: &Kernel, executor: Executor) -> Result<String, Failure> {
    match executor {
        Executor::Auto | Executor::Cpu => with_plan(kernel, |_, plan| Ok(cpu::Source::of(plan).text)),
        Executor::Interp => Err(Failure::Unusable("`interp` generates no source; try `--executor cpu`".to_owned())),
        Executor::Opencl | Executor::Cuda => Err(unavailable(executor, NO_GPU_EXECUTORS)),
    }
}

fn unavailable(executor: Executor, reason: &str) -> Failure {
    Failure::Unusable(format!("`{executor}` cannot run here: {reason}"))
}

fn with_plan<T>(kernel: &Kernel, work: impl FnOnce(Facts<'_>, &Plan) -> Result<T, Failure>) -> Result<T, Failure> {
    let effects = Effects::of(kernel);
    let facts = Facts { effects: &effects, extents: &Extents::widest(&effects) };
    work(facts, &lower::lower(facts).map_err(Failure::Refused)?)
}

/// Runs a kernel that has no errors of its own.
pub fn run(kernel: &Kernel, options: &Options) -> Result<Report, Failure> {
    let compiler = match options.executor {
        Executor::Interp => None,
        Executor::Auto => Compiler::find().ok(),
        Executor::Cpu => Some(Compiler::find().map_err(|reason| unavailable(Executor::Cpu, &reason))?),
        gpu => return Err(unavailable(gpu, NO_GPU_EXECUTORS)),
    };
    with_plan(kernel, |facts, plan| {
        let (arguments, files) = inputs::open(&options.inputs)?;
        let launch =
            Launch { domain: options.domain, origin: options.origin, origins: options.origins.clone(), arguments };
        let geometry = launch::check(facts, &launch).map_err(Failure::Refused)?;
        let written = kernel.parameters().filter(|&var| facts.var(var).access.writes()).collect();
        let run = Run { facts, kernel, plan, geometry, written, options };
        run.spare_the_inputs()?;
        run.execute(compiler, files)
    })
}

struct Run<'a> {
    facts: Facts<'a>,
    kernel: &'a Kernel,
    plan: &'a Plan,
    geometry: Geometry,
    written: Vec<VarId>,
    options: &'a Options,
}

impl Run<'_> {
    fn execute(self, compiler: Option<Compiler>, files: inputs::Files) -> Result<Report, Failure> {
        let source = compiler.as_ref().map(|_| cpu::Source::of(self.plan));
        let in_registers = source.as_ref().filter(|_| !self.options.verify).map_or(&[][..], |source| &source.is_local);
        self.require_memory(in_registers)?;
        let (mut memory, generated) = inputs::load(self.kernel, self.plan, &self.geometry, files, self.options.seed)?;
        let expected = self.options.expected.iter().map(|(name, path)| self.expected(&memory, name, path));
        let expected = expected.collect::<Result<Vec<_>, _>>()?;
        let initial: Vec<_> = self.written.iter().map(|&var| memory.array(var).clone()).collect();

        let started = Instant::now();
        let engine = match compiler.zip(source) {
            Some((compiler, source)) => {
                Engine::Native(cpu::Program::build(&compiler, source, self.options.threads).map_err(Failure::Unusable)?)
            }
            None => Engine::Interpreter,
        };
        let build_ms = milliseconds(started);
        // Every execution starts from the given inputs, so the last one leaves the result of exactly one.
        let times = (0..=self.options.repeat).map(|_| self.once(&engine, &mut memory, &initial));
        let mut times = times.collect::<Result<Vec<_>, _>>()?.split_off(1);
        times.sort_by(f64::total_cmp);
        let median_ms = f64::midpoint(times[(times.len() - 1) / 2], times[times.len() / 2]);

        let mut comparisons = Vec::new();
        let mut record = |var: VarId, against, reference: &Array| {
            comparisons.push(compare(
                &self.kernel[var].name,
                against,
                memory.array(var),
                reference,
                self.options.tolerance,
            ));
        };
        if self.options.verify {
            let mut reference = memory.clone();
            self.once(&Engine::Interpreter, &mut reference, &initial)?;
            self.written.iter().for_each(|&var| record(var, Executor::Interp.to_string(), reference.array(var)));
        }
        expected.into_iter().for_each(|(var, path, array)| record(var, path, &array));
        let outputs = self
            .written
            .iter()
            .map(|&var| {
                (
                    self.kernel[var].name.to_string(),
                    Summary {
                        slice: self.options.slices.then(|| slice(memory.array(var))),
                        ..summarize(memory.array(var))
                    },
                )
            })
            .collect();
        let files = self.options.out.as_ref().map(|folder| {
            let arrays = self
                .written
                .iter()
                .filter_map(|&var| Some((self.output_path(folder, var), memory.arrays[var.0].take()?)));
            (folder.clone(), arrays.collect())
        });
        let (executor, device, cached) = match &engine {
            Engine::Interpreter => (Executor::Interp, INTERPRETER.to_owned(), false),
            Engine::Native(program) => (Executor::Cpu, program.device(), program.was_cached),
        };
        Ok(Report {
            kernel: self.kernel.name.to_string(),
            executor,
            device,
            domain: self.geometry.domain,
            default_domain: self.geometry.has_default_domain,
            cached,
            build_ms,
            median_ms,
            min_ms: times[0],
            gb_per_s: if median_ms > 0.0 { self.traffic() / median_ms / 1e6 } else { 0.0 },
            seed: self.options.seed,
            generated,
            outputs,
            files,
            whole_tile: self.facts.effects.assumes_whole_tile(),
            comparisons,
            warnings: self.geometry.warnings,
        })
    }

    /// Resets the memory, executes the plan, and gives the time that the execution alone took.
    fn once(&self, engine: &Engine, memory: &mut Memory, initial: &[Array]) -> Result<f64, Failure> {
        for (&var, array) in self.written.iter().zip(initial) {
            memory.array_mut(var).values_mut::<u64>().copy_from_slice(array.values());
        }
        for (at, (storage, slot)) in self.plan.vars.iter().zip(&self.geometry.slots).enumerate() {
            let is_local = matches!(engine, Engine::Native(program) if program.is_local[at]);
            if let (Slot::Array(frame), true) = (slot, storage.is_temporary && !is_local) {
                memory.arrays[at].get_or_insert_with(|| Array::zeros(storage, *frame)).values_mut::<u64>().fill(0);
            }
        }
        let started = Instant::now();
        let outcome: Result<(), Fault> = match engine {
            _ if memory.domain.contains(&0) => Ok(()),
            Engine::Interpreter => interp::execute(self.plan, memory),
            Engine::Native(program) => program.execute(self.plan, memory),
        };
        let elapsed = milliseconds(started);
        outcome.map(|()| elapsed).map_err(|fault| memory.explain(&fault, self.plan, self.kernel).into())
    }

    fn require_memory(&self, in_registers: &[bool]) -> Result<(), Failure> {
        let bytes = self.geometry.slots.iter().enumerate().map(|(at, slot)| match slot {
            Slot::Array(frame) if in_registers.get(at) != Some(&true) => {
                let copies = 1 + u64::from(self.written.contains(&VarId(at))) + u64::from(self.options.verify);
                Array::bytes_needed(&self.plan.vars[at], frame).saturating_mul(copies)
            }
            _ => 0,
        });
        let needed = bytes.fold(0, u64::saturating_add);
        let Ok(mut system) = sysinfo::System::new() else { return Ok(()) };
        system.refresh_memory();
        let total = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
        if total > 0 && needed > total {
            let [needed, total] = [needed, total].map(|bytes| bytes as f64 / 1e9);
            let message = format!("this launch needs {needed:.1} GB of memory, and the machine has {total:.1} GB");
            return Err(RUN_FAILED.at(self.kernel.name_span, message).help("use a smaller `--domain`").into());
        }
        Ok(())
    }

    fn expected(&self, memory: &Memory, name: &str, path: &Path) -> Result<(VarId, String, Array), Failure> {
        let Some(var) = self.kernel.parameter(name).filter(|var| memory.arrays[var.0].is_some()) else {
            let diagnostic = UNKNOWN_ARGUMENT
                .at(self.kernel.name_span, format!("`{}` uses no field `{name}` to compare", self.kernel.name));
            return Err(diagnostic
                .about(name)
                .suggest(name, self.written.iter().map(|&var| self.kernel[var].name.as_str()))
                .into());
        };
        let (file, shape) = (Npy::open(path)?, memory.array(var).shape());
        if file.shape != shape {
            let message = format!("`{name}` has the shape {shape:?}, but its expected array has {:?}", file.shape);
            return Err(SHAPE_MISMATCH.at(self.kernel[var].span, message).about(name).into());
        }
        let mut array =
            memory.array(var).like(if file.dtype().starts_with("float") { DType::Float64 } else { DType::Int64 });
        file.read_into(&mut array)?;
        Ok((var, path.display().to_string(), array))
    }

    fn output_path(&self, folder: &Path, var: VarId) -> PathBuf {
        folder.join(format!("{}.npy", self.kernel[var].name))
    }

    fn spare_the_inputs(&self) -> Result<(), Failure> {
        let Some(folder) = &self.options.out else { return Ok(()) };
        let files = self.options.inputs.iter().filter_map(|(_, input)| match input {
            Input::File(path) => Some(path),
            Input::Scalar(_) => None,
        });
        let given = files.chain(self.options.expected.iter().map(|(_, path)| path));
        let given: Vec<_> = given.filter_map(|path| fs::canonicalize(path).ok()).collect();
        let mut outputs = self.written.iter().map(|&var| self.output_path(folder, var));
        match outputs.find(|path| fs::canonicalize(path).is_ok_and(|path| given.contains(&path))) {
            Some(path) => Err(Failure::Unusable(format!(
                "--out would overwrite the input {}; choose another folder",
                path.display()
            ))),
            None => Ok(()),
        }
    }

    fn traffic(&self) -> f64 {
        let fields = self.kernel.parameters().filter(|var| matches!(self.geometry.slots[var.0], Slot::Array(_)));
        fields.fold(0.0, |total, var| {
            let (storage, access) = (&self.plan.vars[var.0], self.facts.var(var).access);
            let points = storage.axes.iter().map(|axis| self.geometry.domain[axis as usize] as f64);
            let elements: f64 = points.chain(storage.data_dims.iter().map(|&size| size as f64)).product();
            total + elements * storage.dtype.bytes() as f64 * (f64::from(access.reads()) + f64::from(access.writes()))
        })
    }
}

fn milliseconds(since: Instant) -> f64 {
    since.elapsed().as_nanos() as f64 / 1e6
}
