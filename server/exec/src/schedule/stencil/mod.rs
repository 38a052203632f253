//! Schedules a stencil: its temporaries are split and inlined, its stages fused, and the result is tiled or cut into kernels.

mod conflicts;
mod fuse;
mod homes;
mod inline;
mod levels;
mod nests;
mod rename;
mod tiles;
mod whole;

use haloscope_ir::VarId;

pub(crate) use tiles::Tiling;

use self::fuse::{Fusion, Pass};
use self::homes::Home;
use super::{Schedule, Target};
use crate::plan::{Extent, Plan, Stmt, Storage};
use crate::stencil::flow::{Flow, Step};

/// The stages of a stencil, as they are rewritten.
#[derive(Clone)]
struct Stages {
    plan: Plan,
    steps: Vec<Step>,
    levels: i64,
    /// For each variable, the one of the original whose place in memory would suit it.
    originals: Vec<VarId>,
}

impl Stages {
    fn flow(&self) -> Flow {
        Flow::of(&self.steps, &self.plan.vars, self.levels)
    }

    fn add_temporary_like(&mut self, var: VarId) -> VarId {
        self.originals.push(self.originals[var.0]);
        let like = self.plan.vars[var.0].clone();
        self.plan.add(Storage { is_temporary: true, is_input: false, is_output: false, ..like })
    }
}

/// The stages in their final order, with a home for each variable.
struct Arrangement {
    stages: Stages,
    flow: Flow,
    /// For each step, how far around a tile it must be computed. `None` if the stencil is not tiled.
    halos: Option<Vec<Extent>>,
    passes: Vec<Pass>,
    homes: Vec<Home>,
}

impl Arrangement {
    fn of(mut stages: Stages, fusion: Fusion) -> Option<Arrangement> {
        if fusion == Fusion::Tiles {
            rename::shadow_outputs(&mut stages);
        }
        rename::split_temporaries(&mut stages);
        inline::inline(&mut stages, fusion);
        let flow = stages.flow();
        let halos = if fusion == Fusion::Tiles { Some(homes::halos(&stages, &flow)?) } else { None };
        let passes = fuse::passes(&stages, &flow, halos.as_deref(), fusion);
        let homes = homes::homes(&stages, &flow, &passes, fusion);
        Some(Arrangement { stages, flow, halos, passes, homes })
    }
}

pub(super) fn loops(schedule: &mut Schedule, plan: &Plan, levels: i64, target: Target) -> Vec<Stmt> {
    let (steps, originals) = (Step::all(plan, levels), plan.var_ids().collect());
    let mut stages = Stages { plan: schedule.plan.clone(), steps, levels, originals };
    levels::prove(&mut stages);
    let fusion = match target {
        Target::Processor { nesting } => match Arrangement::of(stages.clone(), Fusion::Tiles) {
            Some(arrangement) => return tiles::loops(schedule, &arrangement, nesting),
            None => Fusion::Rows,
        },
        Target::Grid => Fusion::Kernels,
    };
    whole::loops(schedule, &Arrangement::of(stages, fusion).expect("only tiling can fail"), fusion)
}
