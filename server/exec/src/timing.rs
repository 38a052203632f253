//! Executes a kernel again and again, each time from the given inputs.

use std::time::{Duration, Instant};

use haloscope_ir::VarId;

use crate::Failure;
use crate::array::Array;
use crate::blocks::Blocks;
use crate::engine::Engine;
use crate::filling::Inputs;
use crate::memory::Memory;

/// Copies of the updated arrays may take a third as much as the arguments, or this. Beyond that they are made anew.
const SPARE_BYTES: u64 = 16 << 20;
/// Arguments that are smaller stay in the cache, where streamed stores would only do harm.
const SMALLEST_STREAMED: u64 = 8 << 20;
/// A longer execution is not repeated just to compare two ways of storing.
const LONGEST_TRIAL_MS: f64 = 100.0;
/// A choice must be so much faster to replace the usual one, as timings are noisy.
const CLEAR_GAIN: f64 = 0.9;
const TUNING_GAIN: f64 = 0.97;

pub(crate) struct Bench<'a> {
    engine: &'a mut dyn Engine,
    inputs: Inputs<'a>,
    pub memory: Memory,
    originals: Vec<(VarId, Option<Array>)>,
    is_fresh: bool,
}

impl<'a> Bench<'a> {
    pub fn new(
        engine: &'a mut dyn Engine,
        inputs: Inputs<'a>,
        memory: Memory,
        blocks: &Blocks,
    ) -> Result<Bench<'a>, Failure> {
        let (setup, mut originals) = (inputs.setup, Vec::new());
        let mut spare = SPARE_BYTES.max(setup.argument_bytes() / 3);
        for var in setup.updated().filter(|_| engine.works_in_place()) {
            let rest = spare.checked_sub(setup.bytes([var].into_iter()));
            originals.push((var, rest.map(|_| memory.array(var).copy()).transpose()?));
            spare = rest.unwrap_or(spare);
        }
        let mut bench = Bench { engine, inputs, memory, originals, is_fresh: true };
        bench.engine.prepare(&mut bench.memory, blocks).map(|()| bench)
    }

    /// The milliseconds of one execution.
    pub fn once(&mut self) -> Result<f64, Failure> {
        let setup = self.inputs.setup;
        if setup.is_stencil() && setup.domain.contains(&0) {
            return Ok(0.0);
        }
        for (var, original) in self.originals.iter().filter(|_| !self.is_fresh) {
            match original {
                Some(original) => self.memory.array_mut(*var).values_mut::<u8>().copy_from_slice(original.values()),
                None => {
                    if !setup.plan.vars[var.0].halo.is_empty() {
                        self.memory.array_mut(*var).values_mut::<u8>().fill(0);
                    }
                    self.inputs.fill(*var, self.memory.array_mut(*var))?;
                }
            }
        }
        self.is_fresh = false;
        self.engine.execute(&mut self.memory).map_err(|halt| halt.explain(setup))
    }

    fn least_of(&mut self, count: usize) -> Result<f64, Failure> {
        (0..count).try_fold(f64::INFINITY, |least, _| Ok(least.min(self.once()?)))
    }

    /// Warms up, and keeps streamed stores unless plain ones are clearly faster.
    pub fn warm_up(&mut self) -> Result<f64, Failure> {
        let setup = self.inputs.setup;
        let streams = setup.argument_bytes() >= SMALLEST_STREAMED && self.engine.stream(&mut self.memory, true);
        let first = self.once()?;
        if streams && first < LONGEST_TRIAL_MS {
            let mut least = [f64::INFINITY; 2];
            for is_wanted in [true, false, false, true] {
                self.engine.stream(&mut self.memory, is_wanted);
                least[usize::from(is_wanted)] = least[usize::from(is_wanted)].min(self.once()?);
            }
            self.engine.stream(&mut self.memory, least[0] > CLEAR_GAIN * least[1]);
        }
        Ok(first)
    }

    /// The memory after the last execution.
    pub fn finish(mut self) -> Result<Memory, Failure> {
        self.engine.collect(&mut self.memory).map(|()| self.memory)
    }

    /// Improves one size of `start` at a time, until none can be or the budget is spent. Also counts the sizes tried.
    pub fn tune(mut self, start: Blocks, budget: Duration) -> Result<(Blocks, usize), Failure> {
        let (started, domain) =
            (Instant::now(), self.inputs.setup.block_axes().into_iter().map(|(_, size)| size.max(1)));
        let domain: Vec<_> = domain.collect();
        let executions = if self.warm_up()? < LONGEST_TRIAL_MS { 3 } else { 1 };
        let mut least = self.least_of(executions)?;
        let small = domain.iter().zip([32, 4, 1]).map(|(&size, usual)| size.min(usual)).collect();
        let mut sizes = start.0.last().cloned().unwrap_or(small);
        let (mut best, mut tried) = (start.clone(), vec![start]);
        loop {
            let before = best.clone();
            for axis in [1, 0, 2].into_iter().filter(|&axis| axis < domain.len()) {
                for size in alternatives(sizes[axis], domain[axis]) {
                    let mut own = sizes.clone();
                    own[axis] = size;
                    let Ok(blocks) = self.engine.settle(&Blocks(vec![own.clone()])) else { continue };
                    if started.elapsed() >= budget {
                        return Ok((best, tried.len()));
                    }
                    if !tried.contains(&blocks) {
                        tried.push(blocks.clone());
                        self.engine.prepare(&mut self.memory, &blocks)?;
                        let time = self.least_of(executions)?;
                        if time < TUNING_GAIN * least {
                            (least, best, sizes) = (time, blocks, own);
                        }
                    }
                }
            }
            if best == before {
                return Ok((best, tried.len()));
            }
        }
    }
}

/// The whole range, and the powers of two within a factor of 16 of `size`, the nearest first.
fn alternatives(size: i64, range: i64) -> Vec<i64> {
    let distance = |other: &i64| other.ilog2().abs_diff(size.ilog2());
    let powers = (0..=range.ilog2()).map(|exponent| 1 << exponent).filter(|other| distance(other) <= 4);
    let mut all: Vec<_> = powers.chain([range]).collect();
    all.sort_by_key(distance);
    all
}
