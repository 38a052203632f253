//! Fits a schedule to a launch.

use haloscope_ir::{Scalar, VarId};
use rustc_hash::FxHashMap;

use crate::blocks::Blocks;
use crate::interp::loops::Runner;
use crate::memory::Memory;
use crate::placement::Placement;
use crate::plan::{Expr, Plan};
use crate::schedule::{Binding, Room, Schedule};
use crate::setup::Setup;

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
    let originals: FxHashMap<_, _> = schedule.whole_temporaries().collect();
    let placement = |var: VarId| {
        let VarId(at) = *originals.get(&var).unwrap_or(&var);
        Placement::of(&plan.vars[at], &setup.slots[at], schedule.layout).unwrap_or_else(|| Placement::flat(&[]))
    };
    for (var, binding) in &schedule.bindings {
        memory.scalars[var.0] = Scalar::Int(match binding {
            Binding::Domain(axis) => memory.domain[*axis],
            Binding::Origin(field) => placement(*field).origin(),
            Binding::Stride(field, n) => placement(*field).strides[*n],
            Binding::Block { depth, axis } => blocks.size(*depth, *axis).unwrap_or(0),
            Binding::Streams => continue,
            Binding::Derived(expr) => evaluate(expr, plan, memory),
        });
    }
    let room = |(var, room): &(VarId, Room)| match room {
        Room::Like(_) => (*var, placement(*var)),
        Room::PerThread(size) => (*var, Placement::flat(&[evaluate(size, plan, memory) as u64, threads])),
    };
    schedule.rooms.iter().map(room).collect()
}

fn evaluate(size: &Expr, plan: &Plan, memory: &mut Memory) -> i64 {
    let mut runner = Runner { plan, limits: &[], scalars: &mut memory.scalars, machine: &mut memory.arrays[..] };
    runner.integer(size).unwrap_or_else(|_| unreachable!("a size is arithmetic on scalars"))
}
