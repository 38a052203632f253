//! Fuses stages into passes over the levels, and the stages of a pass into nests over the plane.

use haloscope_ir::{Axis, Edge, Order};

use super::Stages;
use super::conflicts::{Conflict, Touches, Ways};
use crate::plan::{Edges, Extent, NO_EXTENT, Stmt};
use crate::schedule::lanes;
use crate::stencil::flow::Flow;

/// The latest nests, which a step may join.
const MAX_LOOKBACK: usize = 64;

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
    /// In order.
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

/// Steps that stay in one pass.
struct Group {
    steps: Vec<usize>,
    touches: Touches,
    ways: Ways,
    is_sideways: bool,
}

struct Fuser<'a> {
    stages: &'a Stages,
    /// For each step.
    touches: Vec<Touches>,
    fusion: Fusion,
}

pub(super) fn passes(stages: &Stages, flow: &Flow, halos: Option<&[Extent]>, fusion: Fusion) -> Vec<Pass> {
    let fuser = Fuser { stages, touches: flow.steps.iter().map(Touches::of).collect(), fusion };
    let all: Vec<_> = (0..stages.steps.len()).collect();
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
    fn conflicts(&self, earlier: &Touches, later: &Touches) -> impl Iterator<Item = Conflict> {
        earlier.conflicts(later, &self.stages.plan.vars)
    }

    fn group(&self, steps: &[usize], order: Order) -> Group {
        let (mut touches, mut is_free, mut is_sideways) = (Touches::default(), true, false);
        for &step in steps {
            // A step can conflict with itself.
            touches.add(&self.touches[step]);
            for conflict in self.conflicts(&touches, &self.touches[step]) {
                is_free &= conflict.ways() == Ways::BOTH;
                is_sideways |= conflict.is_sideways();
            }
        }
        let ways = if is_free { Ways::BOTH } else { Ways([order != Order::Backward, order == Order::Backward]) };
        Group { steps: steps.to_vec(), touches, ways, is_sideways }
    }

    fn groups(&self, sweep: &[usize]) -> Vec<Group> {
        let order = self.stages.steps[sweep[0]].order;
        match (order != Order::Parallel).then(|| self.group(sweep, order)).filter(|whole| whole.ways != Ways::BOTH) {
            Some(whole) => vec![whole],
            None => sweep.iter().map(|&step| self.group(&[step], order)).collect(),
        }
    }

    fn absorb(&self, last: &mut Group, next: &Group) -> bool {
        let (mut ways, mut is_sideways) = (last.ways.and(next.ways), last.is_sideways || next.is_sideways);
        for conflict in self.conflicts(&last.touches, &next.touches) {
            ways = ways.and(conflict.ways());
            is_sideways |= conflict.is_sideways();
        }
        // Without tiles, an order of the levels costs threads, and with sideways reads a wait at every level.
        let was_ordered = last.ways != Ways::BOTH || next.ways != Ways::BOTH;
        let pays = self.fusion == Fusion::Tiles || ways == Ways::BOTH || was_ordered && !is_sideways;
        if ways == Ways::NEITHER || !pays {
            return false;
        }
        last.steps.extend(&next.steps);
        last.touches.add(&next.touches);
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
        let halo = halos.map_or(NO_EXTENT, |halos| halos[number]);
        Shape { levels: step.levels, extent: step.extent, halo, region, fits_lanes }
    }

    fn is_sideways_on_one_level(&self, step: usize) -> bool {
        self.conflicts(&self.touches[step], &self.touches[step]).any(|conflict| !conflict.axes.has(Axis::I))
    }

    fn nests(&self, steps: &[usize], halos: Option<&[Extent]>) -> Vec<Nest> {
        let mut nests: Vec<(Nest, Touches)> = Vec::new();
        for &step in steps {
            let (shape, own) = (self.shape(step, halos), &self.touches[step]);
            let meets =
                |(_, others): &(Nest, Touches)| self.conflicts(others, own).any(|conflict| conflict.shares_a_level());
            let can_join = |(nest, others): &(Nest, Touches)| {
                nest.shape == shape && !self.conflicts(others, own).any(|conflict| conflict.is_sideways())
            };
            // It can go back as far as the last nest that it depends on.
            let first = nests.len().saturating_sub(MAX_LOOKBACK);
            let earliest = first + nests[first..].iter().rposition(meets).unwrap_or(0);
            let (nest, touches) = match nests[earliest..].iter().position(can_join) {
                Some(later) => &mut nests[earliest + later],
                None => nests.push_mut((Nest { steps: Vec::new(), shape }, Touches::default())),
            };
            nest.steps.push(step);
            touches.add(own);
        }
        nests.into_iter().map(|(nest, _)| nest).collect()
    }

    fn pass(&self, group: Group, halos: Option<&[Extent]>) -> Pass {
        let nests = self.nests(&group.steps, halos);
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
