//! What OpenCL and CUDA have in common.

use crate::cache::Cache;
use crate::engine::Build;

pub(crate) type Outcome<T> = Result<T, String>;

/// A piece of a device's memory, by the order in which it was allocated.
#[derive(Clone, Copy)]
pub(crate) struct Allocation(pub usize);

#[derive(Clone)]
pub(crate) struct Traits {
    pub name: String,
    pub is_gpu: bool,
    pub has_float64: bool,
    pub memory: u64,
    pub largest_allocation: u64,
    /// Threads of a block in each dimension.
    pub largest_block: [u64; 3],
    /// Blocks in each dimension.
    pub largest_grid: [u64; 3],
    /// Of eight bytes each.
    pub most_parameters: usize,
}

pub(crate) struct Grid {
    pub blocks: [u64; 3],
    pub block: [u64; 3],
}

impl Grid {
    pub fn threads(&self) -> u64 {
        self.blocks.iter().chain(&self.block).product()
    }
}

/// An open device. Its operations take place in the order of the calls.
pub(crate) trait Driver {
    fn traits(&self) -> &Traits;

    /// Builds so many kernels, or takes them from the cache.
    fn load(&mut self, source: &str, kernels: usize, cache: &Cache) -> Outcome<Build>;

    /// The most threads that a block of this kernel can have.
    fn most_threads(&self, kernel: usize) -> Outcome<u64>;

    fn allocate(&mut self, bytes: u64) -> Outcome<Allocation>;

    fn free_all(&mut self);

    fn write(&mut self, to: Allocation, offset: usize, bytes: &[u8]) -> Outcome<()>;

    fn read(&mut self, from: Allocation, offset: usize, bytes: &mut [u8]) -> Outcome<()>;

    fn clear(&mut self, which: Allocation, bytes: usize) -> Outcome<()>;

    fn copy(&mut self, from: Allocation, to: Allocation, bytes: usize) -> Outcome<()>;

    /// The kernel's parameters are `buffers`, and then `words`.
    fn launch(&mut self, kernel: usize, grid: &Grid, buffers: &[Allocation], words: &[i64]) -> Outcome<()>;

    fn start_clock(&mut self) -> Outcome<()>;

    /// Waits, and gives the milliseconds between two events on the device.
    fn stop_clock(&mut self) -> Outcome<f64>;
}
