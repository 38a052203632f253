//! Turns a plan into loops over flat arrays, arranged for a processor or for a device with a grid of threads.

mod kernels;
mod lanes;
mod partials;
mod stencil;
mod threads;
mod usage;

use haloscope_ir::{DType, VarId};

pub(crate) use kernels::DeviceKernel;
pub(crate) use stencil::Tiling;
pub(crate) use usage::Usage;

use crate::placement::Layout;
use crate::plan::{Expr, Plan};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Target {
    /// `nesting` is the number of block sizes that lie one inside the other.
    Processor {
        nesting: usize,
    },
    Grid,
}

pub(crate) struct Schedule {
    /// It has no sweeps. The variables of the original keep their numbers.
    pub plan: Plan,
    /// The scalars that the schedule added, and that get their values before each execution, in this order.
    pub bindings: Vec<(VarId, Binding)>,
    /// The temporary arrays that are still needed.
    pub rooms: Vec<(VarId, Room)>,
    pub kernels: Vec<DeviceKernel>,
    pub layout: Layout,
    /// Where a stencil runs a tile at a time.
    pub tiling: Option<Tiling>,
}

pub(crate) enum Binding {
    Domain(usize),
    /// The position of the domain's first point in a field.
    Origin(VarId),
    /// An index into [`crate::placement::Placement::strides`].
    Stride(VarId, usize),
    /// The size of a block, or 0 to leave it to the loop. Depth 0 is the outermost.
    Block {
        depth: usize,
        axis: usize,
    },
    Streams,
    Derived(Expr),
}

pub(crate) enum Room {
    /// As the launch has placed this variable of the original.
    Like(VarId),
    /// So many elements for each thread. They need not start as zeros.
    PerThread(Expr),
}

/// More levels than any interval counts, for a stencil that is scheduled with no launch.
pub(crate) const MANY_LEVELS: i64 = 1 << 40;

impl Schedule {
    /// It holds on a domain with `levels` in K, and is the same on all that are deep enough to keep the intervals apart.
    pub fn of(plan: &Plan, levels: i64, target: Target) -> Schedule {
        let mut schedule = Schedule {
            plan: Plan { sweeps: Vec::new(), body: Vec::new(), ..plan.clone() },
            bindings: Vec::new(),
            rooms: Vec::new(),
            kernels: Vec::new(),
            layout: Layout::Planes,
            tiling: None,
        };
        let mut body = if plan.sweeps.is_empty() {
            let temporaries =
                Usage::of(&plan.body, plan).arrays.into_iter().filter(|var| plan.vars[var.0].is_temporary);
            schedule.rooms = temporaries.map(|var| (var, Room::Like(var))).collect();
            match target {
                Target::Processor { nesting } => threads::share(&mut schedule, plan.body.clone(), nesting),
                Target::Grid => {
                    let mut body = plan.body.clone();
                    // There the inner loops run along memory, so that neighbouring lanes read neighbouring cells.
                    if plan.is_row_major() {
                        partials::spread(&mut schedule, &mut body, &Usage::of(&plan.body, plan));
                    }
                    body
                }
            }
        } else {
            stencil::loops(&mut schedule, plan, levels, target)
        };
        if target == Target::Grid {
            schedule.kernels = kernels::extract(&mut body, &schedule.plan);
        }
        schedule.plan.body = body;
        schedule
    }

    /// The scalar that says whether stores pass the cache by, if any can.
    pub fn streaming_flag(&self) -> Option<VarId> {
        self.bindings.iter().find(|(_, binding)| matches!(binding, Binding::Streams)).map(|&(var, _)| var)
    }

    /// The temporaries that cover the domain, each with the variable of the original that it is placed like.
    pub fn whole_temporaries(&self) -> impl Iterator<Item = (VarId, VarId)> {
        self.rooms.iter().filter_map(|(var, room)| match room {
            Room::Like(original) => Some((*var, *original)),
            Room::PerThread(_) => None,
        })
    }

    fn bind(&mut self, binding: Binding) -> VarId {
        let var = self.integer();
        self.bindings.push((var, binding));
        var
    }

    fn integer(&mut self) -> VarId {
        self.plan.add_scalar(DType::Int64)
    }

    fn bind_blocks(&mut self, nesting: usize) -> Vec<[VarId; 3]> {
        (0..nesting).map(|depth| [0, 1, 2].map(|axis| self.bind(Binding::Block { depth, axis }))).collect()
    }
}
