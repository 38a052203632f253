//! Fuses stages into passes over the levels, and the stages of a pass into nests over the plane.

use haloscope_ir::{Axis, Edge, Order};

use super::Stages;
use crate::plan::{Edges, Extent, Stmt};
use crate::schedule::lanes;
use crate::stencil::flow::{Flow, Touch, overlap};

/// What the fused stages will become.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fusion {
    /// A thread takes a tile through every pass, with temporaries of its own.
    Tiles,
    /// Threads share the rows of each nest, and wait for each other after it.
    Rows,
    Kernels,
}

/// Nests that run a level at a time.
pub(super) struct Pass {
    /// `Parallel` if no level depends on another.
    pub order: Order,
    pub levels: [Edge; 2],
    pub nests: Vec<Nest>,
    /// One column depends on another.
    pub is_sideways: bool,
}

/// Steps that run together at each point.
pub(super) struct Nest {
    pub steps: Vec<usize>,
    pub shape: Shape,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Shape {
    pub levels: [Edge; 2],
    pub extent: Extent,
    pub halo: Extent,
    /// Each step is this region and nothing else, so the loops cover only that.
    pub region: Option<Edges>,
    pub fits_lanes: bool,
}

/// Whether the levels may be taken upwards, and downwards.
#[derive(Clone, Copy, PartialEq)]
struct Ways([bool; 2]);

impl Ways {
    const BOTH: Ways = Ways([true, true]);
    const NEITHER: Ways = Ways([false, false]);

    fn and(self, other: Ways) -> Ways {
        Ways([self.0[0] && other.0[0], self.0[1] && other.0[1]])
    }
}

/// Steps that stay in one pass.
struct Group {
    steps: Vec<usize>,
    ways: Ways,
    is_sideways: bool,
}

struct Fuser<'a> {
    stages: &'a Stages,
    flow: &'a Flow,
    fusion: Fusion,
}

pub(super) fn passes(stages: &Stages, flow: &Flow, halos: Option<&[Extent]>, fusion: Fusion) -> Vec<Pass> {
    let (fuser, all) = (Fuser { stages, flow, fusion }, (0..stages.steps.len()).collect::<Vec<_>>());
    let mut groups: Vec<Group> = Vec::new();
    for sweep in all.chunk_by(|&one, &other| stages.steps[one].sweep == stages.steps[other].sweep) {
        for next in fuser.groups(sweep) {
            if !groups.last_mut().is_some_and(|last| fuser.absorb(last, &next)) {
                groups.push(next);
            }
        }
    }
    groups.into_iter().map(|group| fuser.pass(group, halos)).collect()
}

impl Fuser<'_> {
    /// The pairs of touches of one variable of which one is a write.
    fn conflicts(&self, one: usize, other: usize) -> impl Iterator<Item = (&Touch, &Touch)> {
        self.flow.steps[one].touches.iter().flat_map(move |first| {
            let others = self.flow.steps[other].touches.iter();
            others
                .filter(|second| first.var == second.var && (first.is_write || second.is_write))
                .map(move |second| (first, second))
        })
    }

    /// How the levels can be taken, with both steps at each, and give what all of `earlier` before all of `later` gives.
    fn ways(&self, earlier: usize, later: usize) -> Ways {
        let (one, other) = (self.flow.steps[earlier].levels, self.flow.steps[later].levels);
        self.conflicts(earlier, later).fold(Ways::BOTH, |ways, (first, second)| {
            let has_levels = self.stages.plan.vars[first.var.0].axes.has(Axis::K);
            let (from, to) = (first.offsets[2], second.offsets[2]);
            ways.and(if !has_levels || first.has_computed_level || second.has_computed_level {
                Ways([one[1] - 1 <= other[0], other[1] - 1 <= one[0]])
            } else if overlap(one.map(|level| level + from), other.map(|level| level + to)) {
                Ways([from >= to, from <= to])
            } else {
                Ways::BOTH
            })
        })
    }

    fn is_sideways(&self, one: usize, other: usize) -> bool {
        self.conflicts(one, other).any(|(first, second)| {
            let axes = self.stages.plan.vars[first.var.0].axes;
            first.leaves_column() || second.leaves_column() || !(axes.has(Axis::I) && axes.has(Axis::J))
        })
    }

    fn group(&self, steps: &[usize], order: Order) -> Group {
        let pairs =
            || steps.iter().enumerate().flat_map(|(at, &one)| steps[at..].iter().map(move |&other| (one, other)));
        let is_free = pairs().all(|(one, other)| self.ways(one, other) == Ways::BOTH);
        let ways = if is_free { Ways::BOTH } else { Ways([order != Order::Backward, order == Order::Backward]) };
        Group { steps: steps.to_vec(), ways, is_sideways: pairs().any(|(one, other)| self.is_sideways(one, other)) }
    }

    fn groups(&self, sweep: &[usize]) -> Vec<Group> {
        let order = self.stages.steps[sweep[0]].order;
        match (order != Order::Parallel).then(|| self.group(sweep, order)).filter(|whole| whole.ways != Ways::BOTH) {
            Some(whole) => vec![whole],
            None => sweep.iter().map(|&step| self.group(&[step], order)).collect(),
        }
    }

    fn absorb(&self, last: &mut Group, next: &Group) -> bool {
        let pairs = || last.steps.iter().flat_map(|&one| next.steps.iter().map(move |&other| (one, other)));
        let ways = pairs().fold(last.ways.and(next.ways), |ways, (one, other)| ways.and(self.ways(one, other)));
        let is_sideways =
            last.is_sideways || next.is_sideways || pairs().any(|(one, other)| self.is_sideways(one, other));
        // Without tiles, an order of the levels costs threads, and with sideways reads a wait at every level.
        let was_ordered = last.ways != Ways::BOTH || next.ways != Ways::BOTH;
        let pays = self.fusion == Fusion::Tiles || ways == Ways::BOTH || was_ordered && !is_sideways;
        if ways == Ways::NEITHER || !pays {
            return false;
        }
        last.steps.extend(&next.steps);
        (last.ways, last.is_sideways) = (ways, is_sideways);
        true
    }

    fn shape(&self, number: usize, halos: Option<&[Extent]>) -> Shape {
        let step = &self.stages.steps[number];
        let (region, body) = match &step.body[..] {
            [Stmt::Region { edges, body }] if self.fusion != Fusion::Kernels => (Some(*edges), body),
            _ => (None, &step.body),
        };
        let fits_lanes = self.fusion != Fusion::Kernels && lanes::fits(body) && !self.is_sideways_on_one_level(number);
        let halo = halos.map_or([[0; 2]; 2], |halos| halos[number]);
        Shape { levels: step.levels, extent: step.extent, halo, region, fits_lanes }
    }

    fn is_sideways_on_one_level(&self, step: usize) -> bool {
        self.conflicts(step, step).any(|(first, _)| !self.stages.plan.vars[first.var.0].axes.has(Axis::I))
    }

    fn pass(&self, group: Group, halos: Option<&[Extent]>) -> Pass {
        let mut nests: Vec<Nest> = Vec::new();
        for &step in &group.steps {
            let shape = self.shape(step, halos);
            let meets = |&other: &usize| {
                overlap(self.flow.steps[other].levels, self.flow.steps[step].levels)
                    && self.conflicts(other, step).next().is_some()
            };
            // It can go back as far as the last nest that it depends on.
            let earliest = nests.iter().rposition(|nest| nest.steps.iter().any(meets)).unwrap_or(0);
            let can_join = |nest: &&mut Nest| {
                nest.shape == shape && !nest.steps.iter().any(|&other| self.is_sideways(other, step))
            };
            match nests[earliest..].iter_mut().find(can_join) {
                Some(nest) => nest.steps.push(step),
                None => nests.push(Nest { steps: vec![step], shape }),
            }
        }
        let edges = |side: usize| nests.iter().map(move |nest| nest.shape.levels[side]);
        let level = |edge: &Edge| edge.at(self.stages.levels);
        let levels =
            [edges(0).min_by_key(level), edges(1).max_by_key(level)].map(|edge| edge.expect("a pass has a nest"));
        let order = match group.ways.0 {
            [true, true] => Order::Parallel,
            [true, false] => Order::Forward,
            _ => Order::Backward,
        };
        Pass { order, levels, nests, is_sideways: group.is_sideways }
    }
}
