//! Fuses stages into loop nests, and finds the temporaries that need no memory.

use haloscope_ir::{Axes, Order, VarId};
use rustc_hash::FxHashSet;

use crate::plan::{Edges, Part, Plan, Stage, Stmt, Sweep};

pub(super) struct Schedule<'a> {
    pub passes: Vec<Pass<'a>>,
    pub is_local: Vec<bool>,
}

pub(super) struct Pass<'a> {
    pub sweep: &'a Sweep,
    pub nests: Vec<Nest<'a>>,
}

/// Statements that run together at each point.
pub(super) struct Nest<'a> {
    pub extent: [[i64; 2]; 2],
    /// A stage that is one region loops over that region alone.
    pub region: Option<&'a Edges>,
    pub body: Vec<&'a Stmt>,
    written: FxHashSet<VarId>,
    read_sideways: FxHashSet<VarId>,
}

impl Pass<'_> {
    /// Whether a thread can take a row in J through all the levels without waiting for the others.
    pub fn has_independent_columns(&self) -> bool {
        self.sweep.order != Order::Parallel
            && matches!(&self.nests[..], [only] if only.written.is_disjoint(&only.read_sideways))
    }
}

impl<'a> Nest<'a> {
    fn of(stage: &'a Stage) -> Nest<'a> {
        let (region, body) = match &stage.body[..] {
            [Stmt::Region { edges, body }] => (Some(edges), body),
            _ => (None, &stage.body),
        };
        let (mut written, mut read_sideways) = (FxHashSet::default(), FxHashSet::default());
        for statement in body {
            statement.walk(&mut |part| match part {
                Part::Store(address) => _ = written.insert(address.var),
                Part::Load(address) if address.leaves_column() => _ = read_sideways.insert(address.var),
                _ => {}
            });
        }
        Nest { extent: stage.extent, region, body: body.iter().collect(), written, read_sideways }
    }

    fn can_absorb(&self, next: &Nest<'_>) -> bool {
        (self.extent, self.region) == (next.extent, next.region)
            && self.written.is_disjoint(&next.read_sideways)
            && self.read_sideways.is_disjoint(&next.written)
    }

    pub fn walk(&self, visit: &mut impl FnMut(Part<'a>)) {
        self.body.iter().for_each(|statement| statement.walk(visit));
    }
}

pub(super) fn schedule(plan: &Plan) -> Schedule<'_> {
    let passes: Vec<_> = plan.sweeps.iter().map(|sweep| Pass { sweep, nests: fuse(&sweep.stages) }).collect();
    let mut is_local: Vec<_> =
        plan.vars.iter().map(|var| var.is_temporary && var.axes == Axes::IJK && var.data_dims.is_empty()).collect();
    let mut home = vec![None; plan.vars.len()];
    for (number, nest) in passes.iter().flat_map(|pass| &pass.nests).enumerate() {
        nest.walk(&mut |part| {
            if let Part::Load(address) | Part::Store(address) = part {
                let stays_home = *home[address.var.0].get_or_insert(number) == number;
                is_local[address.var.0] &= stays_home && address.offsets == [0; 3] && address.level.is_none();
            }
        });
    }
    Schedule { passes, is_local }
}

fn fuse(stages: &[Stage]) -> Vec<Nest<'_>> {
    let mut nests: Vec<Nest<'_>> = Vec::new();
    for next in stages.iter().map(Nest::of) {
        match nests.last_mut().filter(|last| last.can_absorb(&next)) {
            Some(last) => {
                last.body.extend(next.body);
                last.written.extend(next.written);
                last.read_sideways.extend(next.read_sideways);
            }
            None => nests.push(next),
        }
    }
    nests
}
