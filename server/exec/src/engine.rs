//! What every executor does for a run.

use std::time::Instant;

use haloscope_ir::VarId;

use crate::Failure;
use crate::array::Array;
use crate::blocks::Blocks;
use crate::fault::{Cause, Fault};
use crate::memory::Memory;
use crate::placement::Layout;
use crate::setup::Setup;

/// A kernel that is built for an executor.
pub(crate) trait Engine {
    fn device(&self) -> String;

    /// What its code was built from, and whether the cache had it.
    fn build(&self) -> Option<&Build> {
        None
    }

    fn layout(&self) -> Layout {
        Layout::Planes
    }

    /// The memory of the host that it needs beyond the arguments, whatever its blocks are.
    fn temporary_bytes(&self) -> u64;

    /// Gets the first touch of a new array.
    fn claim(&self, _array: &mut Array) {}

    /// Whether an execution changes the host's arrays.
    fn works_in_place(&self) -> bool {
        true
    }

    /// The sizes that it will use for these, or why it cannot.
    fn settle(&self, blocks: &Blocks) -> Result<Blocks, String> {
        Ok(blocks.clone())
    }

    /// Makes all that an execution needs, for blocks that are settled.
    fn prepare(&mut self, memory: &mut Memory, blocks: &Blocks) -> Result<(), Failure>;

    /// Runs once, and gives the milliseconds that the kernel alone took.
    fn execute(&mut self, memory: &mut Memory) -> Result<f64, Halt>;

    /// Sets whether outputs pass the cache by. Says whether that can make a difference.
    fn stream(&mut self, _memory: &mut Memory, _is_wanted: bool) -> bool {
        false
    }

    /// Brings the outputs to the host.
    fn collect(&mut self, _memory: &mut Memory) -> Result<(), Failure> {
        Ok(())
    }

    /// The milliseconds that its memory takes for a plain copy of so many bytes.
    fn time_copy(&mut self, bytes: u64) -> Result<f64, Failure> {
        crate::bandwidth::time_host_copy(bytes, None)
    }
}

pub(crate) struct Build {
    pub key: String,
    pub was_cached: bool,
}

/// Why an execution ended early.
pub(crate) enum Halt {
    Fault(Box<Fault>),
    Failure(Box<Failure>),
}

impl Halt {
    pub fn outside(array: VarId, index: i64) -> Halt {
        Fault { cause: Cause::Outside(array), index, point: [0; 3] }.into()
    }

    pub fn explain(self, setup: &Setup) -> Failure {
        match self {
            Halt::Fault(fault) => fault.explain(setup).into(),
            Halt::Failure(failure) => *failure,
        }
    }
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Halt {
        Halt::Fault(Box::new(fault))
    }
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Halt {
        Halt::Failure(Box::new(failure))
    }
}

pub(crate) fn milliseconds(since: Instant) -> f64 {
    since.elapsed().as_nanos() as f64 / 1e6
}
