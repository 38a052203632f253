//! Prepares an exact routine for running: drops what has no effect, and finds the loops that can run in parallel.

mod accumulators;
mod dead_code;
mod dependence;
mod liveness;
mod modes;
pub(crate) mod ranges;
mod reductions;
mod work_arrays;

pub use accumulators::keep_in_scalars;
pub use dead_code::remove_dead_code;
pub use modes::parallelize;
