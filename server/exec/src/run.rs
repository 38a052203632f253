//! One launch from start to end: build, fill the arrays, time and compare.

use std::path::Path;
use std::time::Instant;

use haloscope_analysis::launch::{INVALID_BLOCK_SIZE, SHAPE_MISMATCH, UNKNOWN_ARGUMENT};
use haloscope_ir::{DType, VarId};

use crate::array::Array;
use crate::blocks::Blocks;
use crate::cache::{self, Cache};
use crate::code::Code;
use crate::compare::{Comparison, compare};
use crate::engine::{Engine, milliseconds};
use crate::executor::{Executor, Found};
use crate::filling::Inputs;
use crate::interp::Interpreter;
use crate::memory::{self, Memory};
use crate::npy::Npy;
use crate::options::{Options, output_path};
use crate::report::{BlockSource, Report, traffic};
use crate::setup::Setup;
use crate::summary::summarize;
use crate::timing::Bench;
use crate::{Failure, bandwidth};

/// A launch whose code is generated. That is the last step which an allowance of time and memory can stop.
pub struct Prepared {
    setup: Setup,
    options: Options,
    code: Option<Code>,
}

impl Prepared {
    pub fn new(setup: Setup, mut options: Options) -> Result<Prepared, Failure> {
        options.blocks.check(&setup)?;
        options.check_outputs(setup.outputs().map(|var| setup.plan.vars[var.0].name.as_str()))?;
        options.executor = options.executor.settled();
        let code = Code::of(&setup.plan, options.executor, setup.grid()[2], options.blocks.nesting());
        code.iter().try_for_each(Code::check_size)?;
        Ok(Prepared { setup, options, code })
    }
}

pub fn run(Prepared { setup, options, code }: &Prepared) -> Result<Report, Failure> {
    let run = Run { setup, options, inputs: Inputs { setup, options } };
    let (found, started) = (Found::of(options)?, Instant::now());
    let engine = &mut *found.build(setup, code.as_ref(), options.threads)?;
    let build_ms = milliseconds(started) + code.as_ref().map_or(0.0, |code| code.milliseconds);
    run.require_memory(engine)?;
    // It comes first, so that its memory is free again when the arguments need theirs.
    let peak_gb_per_s = bandwidth::measure(engine, setup.argument_bytes());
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
        peak_gb_per_s.and_then(|peak| bandwidth::if_credible(peak, gb_per_s, engine, setup.argument_bytes()));

    let mut comparisons = if options.verify { run.verify(engine, &memory)? } else { Vec::new() };
    comparisons.extend(expected.into_iter().map(|(var, path, array)| run.compare(&memory, var, path, &array)));
    let outputs = setup.outputs().map(|var| (run.name(var).to_owned(), summarize(memory.array(var), options.slices)));
    let outputs = outputs.collect();
    let files = options.out.as_ref().map_or_else(Vec::new, |folder| {
        let arrays =
            setup.outputs().filter_map(|var| Some((output_path(folder, run.name(var)), memory.arrays[var.0].take()?)));
        arrays.collect()
    });
    Ok(Report {
        kernel: setup.plan.name.to_string(),
        executor: options.executor,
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
        let arguments = self.setup.argument_bytes();
        let reference = self.options.verify.then(|| [arguments, Interpreter::new(self.setup).temporary_bytes()]);
        memory::require(
            self.setup,
            [arguments, engine.temporary_bytes()].into_iter().chain(reference.into_iter().flatten()),
        )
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
}
