//! What every executor does for a run.

use std::time::Instant;

use haloscope_ir::{Scalar, VarId};

use crate::Failure;
use crate::array::{Array, Layout, Placement};
use crate::blocks::Blocks;
use crate::interp::loops::Runner;
use crate::memory::{Cause, Fault, Memory};
use crate::plan::Expr;
use crate::schedule::{Binding, Room, Schedule};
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

    /// The memory of the host that it needs beyond the arguments.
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

/// Gives the scalars of a schedule their values, and says how its temporaries lie.
pub(crate) fn bind(
    setup: &Setup,
    schedule: &Schedule,
    memory: &mut Memory,
    blocks: &Blocks,
    threads: u64,
) -> Vec<(VarId, Placement)> {
    let plan = &schedule.plan;
    memory.scalars.resize(plan.vars.len(), Scalar::Int(0));
    memory.arrays.resize_with(plan.vars.len(), || None);
    let placement = |var: VarId| {
        let like = schedule.rooms.iter().find_map(|(own, room)| match room {
            Room::Like(like) if *own == var => Some(*like),
            _ => None,
        });
        let VarId(at) = like.unwrap_or(var);
        Placement::of(&plan.vars[at], &setup.slots[at], schedule.layout).unwrap_or_else(|| Placement::flat(&[]))
    };
    let evaluate = |expr: &Expr, memory: &mut Memory| {
        let mut runner = Runner { plan, limits: &[], scalars: memory.scalars.clone(), machine: &mut memory.arrays[..] };
        runner.integer(expr).unwrap_or_else(|_| unreachable!("a size is arithmetic on scalars"))
    };
    for (var, binding) in &schedule.bindings {
        memory.scalars[var.0] = Scalar::Int(match binding {
            Binding::Domain(axis) => memory.domain[*axis],
            Binding::Origin(field) => placement(*field).origin(),
            Binding::Stride(field, n) => placement(*field).strides[*n],
            Binding::Block { depth, axis } => blocks.size(*depth, *axis).unwrap_or(0),
            Binding::Streams => continue,
            Binding::Derived(expr) => evaluate(expr, memory),
        });
    }
    let room = |(var, room): &(VarId, Room)| match room {
        Room::Like(_) => (*var, placement(*var)),
        Room::PerThread(size) => (*var, Placement::flat(&[evaluate(size, memory) as u64, threads])),
    };
    schedule.rooms.iter().map(room).collect()
}
