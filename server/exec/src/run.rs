//! One launch from start to end: build, fill the arrays, time and compare.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use haloscope_analysis::launch::{INVALID_BLOCK_SIZE, SHAPE_MISMATCH, UNKNOWN_ARGUMENT};
use haloscope_ir::{DType, VarId};

use crate::array::Array;
use crate::blocks::Blocks;
use crate::cache::{self, Cache};
use crate::compare::{Comparison, Tolerance, compare};
use crate::engine::{Engine, milliseconds};
use crate::executor::{Executor, Found};
use crate::inputs::{Input, Inputs};
use crate::interp::Interpreter;
use crate::memory::Memory;
use crate::npy::Npy;
use crate::report::{BlockSource, Report, traffic};
use crate::rules::RUN_FAILED;
use crate::setup::Setup;
use crate::summary::summarize;
use crate::timing::Bench;
use crate::{Failure, bandwidth};

pub struct Options {
    pub executor: Executor,
    /// The number of one of the executor's devices, or a part of its name.
    pub device: Option<String>,
    pub domain: Option<[i64; 3]>,
    pub origin: Option<[i64; 3]>,
    pub origins: Vec<(String, Vec<i64>)>,
    pub inputs: Vec<(String, Input)>,
    pub out: Option<PathBuf>,
    /// Timed executions, after the warm-up.
    pub repeat: u32,
    pub threads: Option<u32>,
    pub blocks: Blocks,
    /// How long to search for block sizes.
    pub autotune: Option<Duration>,
    pub seed: u64,
    pub verify: bool,
    /// Adds a slice of each output to the report.
    pub slices: bool,
    pub expected: Vec<(String, PathBuf)>,
    pub tolerance: Tolerance,
}

pub fn run(setup: &Setup, options: &Options) -> Result<Report, Failure> {
    let run = Run { setup, options, inputs: Inputs { setup, options } };
    options.blocks.check(setup)?;
    run.keep_to_the_folder()?;
    run.spare_the_inputs()?;
    let found = Found::of(options)?;
    let (executor, started) = (found.executor(), Instant::now());
    let engine = &mut *found.build(setup, options)?;
    let build_ms = milliseconds(started);
    run.require_memory(engine)?;
    // It comes first, so that its memory is free again when the arguments need theirs.
    let peak_gb_per_s = bandwidth::measure(engine, setup.bytes(setup.fields()));
    let (block, block_source, blocks_tried) = run.blocks(engine)?;

    let memory = run.inputs.load(engine)?;
    let expected = options.expected.iter().map(|(name, path)| run.expected(&memory, name, path));
    let expected = expected.collect::<Result<Vec<_>, _>>()?;
    let mut bench = Bench::new(engine, run.inputs, memory, &block)?;
    bench.warm_up()?;
    let mut times = (0..options.repeat).map(|_| bench.once()).collect::<Result<Vec<_>, _>>()?;
    times.sort_by(f64::total_cmp);
    let median_ms = f64::midpoint(times[(times.len() - 1) / 2], times[times.len() / 2]);
    let gb_per_s = if median_ms > 0.0 { traffic(setup) / median_ms / 1e6 } else { 0.0 };
    let mut memory = bench.finish()?;
    let peak_gb_per_s =
        peak_gb_per_s.and_then(|peak| bandwidth::if_credible(peak, gb_per_s, engine, setup.bytes(setup.fields())));

    let mut comparisons = if options.verify { run.verify(engine, &memory)? } else { Vec::new() };
    comparisons.extend(expected.into_iter().map(|(var, path, array)| run.compare(&memory, var, path, &array)));
    let outputs = setup.outputs().map(|var| (run.name(var).to_owned(), summarize(memory.array(var), options.slices)));
    let outputs = outputs.collect();
    let files = options.out.as_ref().map_or_else(Vec::new, |folder| {
        let arrays =
            setup.outputs().filter_map(|var| Some((run.output_path(folder, var), memory.arrays[var.0].take()?)));
        arrays.collect()
    });
    Ok(Report {
        kernel: setup.plan.name.to_string(),
        executor,
        device: engine.device(),
        domain: setup.domain.clone(),
        default_domain: setup.has_default_domain,
        whole_tile: setup.assumes_whole_tile,
        cached: engine.build().is_some_and(|build| build.was_cached),
        build_ms,
        median_ms,
        min_ms: times[0],
        gb_per_s,
        peak_gb_per_s,
        bandwidth_share: peak_gb_per_s.map(|peak| gb_per_s / peak),
        block,
        block_source,
        blocks_tried,
        seed: options.seed,
        generated: run.inputs.generated(),
        outputs,
        comparisons,
        warnings: setup.warnings.clone(),
        files,
    })
}

struct Run<'a> {
    setup: &'a Setup,
    options: &'a Options,
    inputs: Inputs<'a>,
}

impl Run<'_> {
    fn name(&self, var: VarId) -> &str {
        &self.setup.plan.vars[var.0].name
    }

    /// The sizes to use, where they come from, and how many were tried.
    fn blocks(&self, engine: &mut dyn Engine) -> Result<(Blocks, BlockSource, usize), Failure> {
        let settled = engine.settle(&self.options.blocks);
        let settled = settled.map_err(|message| INVALID_BLOCK_SIZE.at(self.setup.plan.span, message))?;
        if !self.options.blocks.0.is_empty() {
            return Ok((settled, BlockSource::Given, 0));
        }
        let Some(build) = engine.build() else { return Ok((settled, BlockSource::Default, 0)) };
        let key = cache::key(("blocks", &build.key, &self.setup.domain, engine.device()));
        let remembered =
            Cache::recall::<Blocks>(&key).filter(|own| own.nesting() == 1 && own.check(self.setup).is_ok());
        match (remembered.and_then(|blocks| engine.settle(&blocks).ok()), self.options.autotune) {
            (Some(blocks), _) => Ok((blocks, BlockSource::Remembered, 0)),
            (None, None) => Ok((settled, BlockSource::Default, 0)),
            (None, Some(budget)) => {
                let scratch = self.inputs.load(engine)?;
                let (best, tried) = Bench::new(engine, self.inputs, scratch, &settled)?.tune(settled, budget)?;
                Cache::remember(&key, &best);
                Ok((best, BlockSource::Tuned, tried))
            }
        }
    }

    fn verify(&self, engine: &dyn Engine, memory: &Memory) -> Result<Vec<Comparison>, Failure> {
        let mut interpreter = Interpreter::new(self.setup);
        let mut bench = Bench::new(&mut interpreter, self.inputs, self.inputs.load(engine)?, &Blocks::default())?;
        bench.once()?;
        let against = |var| self.compare(memory, var, Executor::Interp.to_string(), bench.memory.array(var));
        Ok(self.setup.outputs().map(against).collect())
    }

    fn compare(&self, memory: &Memory, var: VarId, against: String, reference: &Array) -> Comparison {
        compare(self.name(var), against, memory.array(var), reference, self.options.tolerance)
    }

    fn require_memory(&self, engine: &dyn Engine) -> Result<(), Failure> {
        let arguments = self.setup.bytes(self.setup.fields());
        let reference = self.options.verify.then(|| [arguments, Interpreter::new(self.setup).temporary_bytes()]);
        let needed = [arguments, engine.temporary_bytes()].into_iter().chain(reference.into_iter().flatten());
        let needed = needed.fold(0, u64::saturating_add);
        let Ok(mut system) = sysinfo::System::new() else { return Ok(()) };
        system.refresh_memory();
        let total = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
        if total > 0 && needed > total {
            let [needed, total] = [needed, total].map(|bytes| bytes as f64 / 1e9);
            let message = format!("this launch needs {needed:.1} GB of memory, and the machine has {total:.1} GB");
            return Err(RUN_FAILED.at(self.setup.plan.span, message).help("use a smaller `--domain`").into());
        }
        Ok(())
    }

    fn expected(&self, memory: &Memory, name: &str, path: &Path) -> Result<(VarId, String, Array), Failure> {
        let plan = &self.setup.plan;
        let Some(var) = self.setup.fields().find(|&var| self.name(var) == name) else {
            let diagnostic =
                UNKNOWN_ARGUMENT.at(plan.span, format!("`{}` uses no field `{name}` to compare", plan.name));
            return Err(diagnostic.about(name).suggest(name, self.setup.outputs().map(|var| self.name(var))).into());
        };
        let (file, placement) = (Npy::open(path)?, memory.array(var).placement.clone());
        if file.shape != placement.shape() {
            let message =
                format!("`{name}` has the shape {:?}, but its expected array has {:?}", placement.shape(), file.shape);
            return Err(SHAPE_MISMATCH.at(plan.vars[var.0].span, message).about(name).into());
        }
        let mut array =
            Array::zeros(if file.dtype().starts_with("float") { DType::Float64 } else { DType::Int64 }, placement)?;
        file.read_into(&mut array)?;
        Ok((var, path.display().to_string(), array))
    }

    fn output_path(&self, folder: &Path, var: VarId) -> PathBuf {
        folder.join(format!("{}.npy", self.name(var)))
    }

    /// A Devito function is named by a string, which could be a path.
    fn keep_to_the_folder(&self) -> Result<(), Failure> {
        let mut names = self.setup.outputs().map(|var| self.name(var)).filter(|_| self.options.out.is_some());
        names.find(|name| name.contains(std::path::is_separator)).map_or(Ok(()), |name| {
            Err(Failure::Unusable(format!("--out cannot write `{name}`, as that is a path and not a name")))
        })
    }

    fn spare_the_inputs(&self) -> Result<(), Failure> {
        let Some(folder) = &self.options.out else { return Ok(()) };
        let files = self.options.inputs.iter().filter_map(|(_, input)| match input {
            Input::File(path) => Some(path),
            Input::Scalar(_) => None,
        });
        let given = files.chain(self.options.expected.iter().map(|(_, path)| path));
        let given: Vec<_> = given.filter_map(|path| fs::canonicalize(path).ok()).collect();
        let mut outputs = self.setup.outputs().map(|var| self.output_path(folder, var));
        match outputs.find(|path| fs::canonicalize(path).is_ok_and(|path| given.contains(&path))) {
            Some(path) => Err(Failure::Unusable(format!(
                "--out would overwrite the input {}; choose another folder",
                path.display()
            ))),
            None => Ok(()),
        }
    }
}
