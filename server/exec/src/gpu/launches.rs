//! The device, as the host's part of a schedule sees it.

use haloscope_ir::{DType, Scalar, VarId, arithmetic};

use super::Resident;
use super::driver::{Allocation, Driver};
use super::grid::Folding;
use crate::engine::Halt;
use crate::interp::loops::Machine;
use crate::plan::Expr;
use crate::schedule::{DeviceKernel, Schedule};
use crate::{Failure, state};

pub(super) struct Launches<'a> {
    pub schedule: &'a Schedule,
    pub driver: &'a mut dyn Driver,
    pub most_threads: &'a [u64],
    pub block: &'a [i64],
    pub resident: &'a Resident,
}

fn halt(error: String) -> Halt {
    Failure::Unusable(error).into()
}

impl Launches<'_> {
    fn dtype(&self, var: VarId) -> DType {
        self.schedule.plan.vars[var.0].dtype
    }

    /// The allocation, the offset and the bytes of an element.
    fn locate(&self, array: VarId, index: i64) -> Result<(Allocation, usize, usize), Halt> {
        let ((allocation, total), bytes) = (self.resident.array(array), self.dtype(array).bytes());
        let index =
            usize::try_from(index).ok().filter(|&at| at < total / bytes).ok_or_else(|| Halt::outside(array, index))?;
        Ok((allocation, index * bytes, bytes))
    }

    fn words(&mut self, from: Allocation, count: usize) -> Result<Vec<i64>, Halt> {
        let mut words = vec![0; count];
        self.driver.read(from, 0, bytemuck::cast_slice_mut(&mut words)).map_err(halt)?;
        Ok(words)
    }

    /// Threads are combined in order and in the scalar's own type, so a sum of integers is exact.
    fn take_results(&mut self, kernel: &DeviceKernel, threads: usize, scalars: &mut [Scalar]) -> Result<(), Halt> {
        let results = kernel.results();
        if results.is_empty() {
            return Ok(());
        }
        let words = self.words(self.resident.results, results.len() * threads)?;
        for (at, (var, parts)) in results.into_iter().zip(words.chunks(threads)).enumerate() {
            let dtype = self.dtype(var);
            for part in parts.iter().map(|&word| state::scalar(word, dtype)) {
                scalars[var.0] = match kernel.reductions.get(at) {
                    Some(&(_, op)) => arithmetic::binary(op, scalars[var.0].cast(dtype), part).cast(dtype),
                    None => part,
                };
            }
        }
        Ok(())
    }
}

impl Machine for Launches<'_> {
    fn get(&mut self, array: VarId, index: i64) -> Result<Scalar, Halt> {
        let ((allocation, offset, bytes), mut word) = (self.locate(array, index)?, [0; 8]);
        self.driver.read(allocation, offset, &mut word[..bytes]).map_err(halt)?;
        Ok(state::scalar(i64::from_le_bytes(word), self.dtype(array)))
    }

    fn put(&mut self, array: VarId, index: i64, value: Scalar) -> Result<(), Halt> {
        let (allocation, offset, bytes) = self.locate(array, index)?;
        self.driver
            .write(allocation, offset, &state::word(value, self.dtype(array)).to_le_bytes()[..bytes])
            .map_err(halt)
    }

    fn bounds(&self, kernel: usize) -> Vec<[Expr; 2]> {
        self.schedule.kernels[kernel].ranges.iter().map(|range| range.bounds.clone()).collect()
    }

    fn launch(&mut self, number: usize, ranges: &[[i64; 2]], scalars: &mut [Scalar]) -> Result<(), Halt> {
        if ranges.iter().any(|[first, end]| first >= end) {
            return Ok(());
        }
        let kernel = &self.schedule.kernels[number];
        let (traits, reduces) = (self.driver.traits(), !kernel.reductions.is_empty());
        let lengths: Vec<_> = ranges.iter().map(|&[first, end]| end.abs_diff(first)).collect();
        let grid =
            Folding { traits, most_threads: self.most_threads[number], given: self.block, reduces }.grid(&lengths);
        let arrays = kernel.usage.arrays.iter().map(|&var| self.resident.array(var).0);
        let buffers: Vec<_> = [self.resident.state, self.resident.results].into_iter().chain(arrays).collect();
        let passed = kernel.passed.iter().map(|&var| state::word(scalars[var.0], self.dtype(var)));
        let words: Vec<_> = passed.chain(ranges.iter().flat_map(|&[first, end]| [first, end - first])).collect();
        self.driver.launch(number, &grid, &buffers, &words).map_err(halt)?;
        if kernel.usage.has_checks {
            state::fault(&self.words(self.resident.state, state::FAULT_WORDS)?)?;
        }
        self.take_results(kernel, grid.threads() as usize, scalars)
    }
}
