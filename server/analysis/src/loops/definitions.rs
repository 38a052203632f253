//! The cells that have certainly been written, so that a read of them sees no value of the caller's.

use std::rc::Rc;

use haloscope_ir::VarId;
use haloscope_ir::allowance::checkpoint;
use rustc_hash::FxHashMap;

use super::linear::{Linear, can_hold};
use super::trace::{Cell, Counter, Touch};
use super::values::{Values, cell_atom, depth_bit};

/// The most systems of inequalities that one read may cost.
const BUDGET: usize = 120;
/// The most writes of one arm of a branch that a write of the other is held against.
const MAX_JOINED: usize = 500;

/// Cells that are written wherever `conditions` hold. These can name the cell's own indices.
#[derive(Clone, PartialEq)]
struct Region {
    var: VarId,
    /// The indices that are single values, through which a counter can be eliminated.
    points: Vec<Option<Linear>>,
    conditions: Vec<Linear>,
}

/// A read that an earlier iteration may yet turn out to have written.
struct Pending {
    var: VarId,
    root: VarId,
    conditions: Vec<Linear>,
    regions: Vec<Rc<Region>>,
}

pub(crate) struct Definitions {
    /// One that was joined with another leaves a hole, so that the others keep their positions.
    regions: Vec<Option<Rc<Region>>>,
    /// For each variable, those of its regions.
    positions: Vec<Vec<usize>>,
    pending: Vec<Pending>,
    pub is_exposed: Vec<bool>,
}

#[derive(Clone, Copy)]
pub(crate) struct Mark {
    regions: usize,
    pending: usize,
}

impl Region {
    fn all_conditions(&self) -> impl Iterator<Item = Linear> + '_ {
        let points = self.points.iter().enumerate().filter_map(|(dimension, point)| Some((dimension, point.clone()?)));
        points
            .flat_map(|(dimension, point)| Cell::At(point).holds(&Linear::atom(cell_atom(dimension))))
            .chain(self.conditions.iter().cloned())
    }

    /// What the iterations from the first to `last` write.
    fn over(&self, counter: &Counter, last: &Linear, depth: usize, values: &Values<'_>) -> Option<Region> {
        let step = counter.step?;
        let parts = || self.points.iter().flatten().chain(&self.conditions);
        if parts().any(|part| values.varies_opaquely(part) & depth_bit(depth) != 0) {
            return None;
        }
        let mut region = self.clone();
        let solved = self.points.iter().position(|point| {
            step.abs() == 1 && point.as_ref().is_some_and(|point| point.coefficient(counter.atom).abs() == 1)
        });
        let value = match solved.and_then(|dimension| Some((dimension, region.points[dimension].take()?))) {
            Some((dimension, point)) => {
                &(&Linear::atom(cell_atom(dimension)) - &point.substitute(counter.atom, &Linear::default()))
                    * point.coefficient(counter.atom)
            }
            None => counter.first.clone(),
        };
        region
            .points
            .iter_mut()
            .flatten()
            .chain(&mut region.conditions)
            .for_each(|part| *part = part.substitute(counter.atom, &value));
        region.conditions.extend(counter.range(&value, last));
        region.conditions.retain(|condition| condition.as_number().is_none_or(|number| number < 0));
        Some(region)
    }

    fn without(&self, guards: &[Linear]) -> Region {
        let mut region = self.clone();
        for guard in guards {
            if let Some(position) = region.conditions.iter().rposition(|own| own == guard) {
                region.conditions.remove(position);
            }
        }
        region
    }
}

impl Definitions {
    pub fn new(vars: usize) -> Definitions {
        Definitions {
            regions: Vec::new(),
            positions: vec![Vec::new(); vars],
            pending: Vec::new(),
            is_exposed: vec![false; vars],
        }
    }

    pub fn mark(&self) -> Mark {
        Mark { regions: self.regions.len(), pending: self.pending.len() }
    }

    pub fn write(&mut self, touch: &Touch<'_>) {
        let mut region = Region { var: touch.var, points: Vec::new(), conditions: touch.context.guards.clone() };
        for (dimension, cell) in touch.cells.iter().enumerate() {
            region.points.push(if let Cell::At(point) = cell { Some(point.clone()) } else { None });
            match cell {
                Cell::At(_) | Cell::Range { is_all: true, .. } => {}
                Cell::Range { is_dense: true, .. } => {
                    region.conditions.extend(cell.holds(&Linear::atom(cell_atom(dimension))))
                }
                _ => return,
            }
        }
        if !self.is_exposed[touch.root.0] {
            self.push(Rc::new(region));
        }
    }

    fn push(&mut self, region: Rc<Region>) {
        self.positions[region.var.0].push(self.regions.len());
        self.regions.push(Some(region));
    }

    fn take_since(&mut self, mark: Mark) -> Vec<Rc<Region>> {
        let taken: Vec<_> = self.regions.drain(mark.regions..).flatten().collect();
        taken.iter().for_each(|region| _ = self.positions[region.var.0].pop());
        taken
    }

    pub fn read(&mut self, touch: &Touch<'_>, bounds: &[[Option<Linear>; 2]]) {
        if self.is_exposed[touch.root.0] {
            return;
        }
        let mut conditions = inside(bounds, &touch.context.known);
        conditions.extend(
            touch
                .cells
                .iter()
                .enumerate()
                .flat_map(|(dimension, cell)| cell.holds(&Linear::atom(cell_atom(dimension)))),
        );
        let regions = self.latest([touch.var, touch.root]);
        if regions.is_empty() && touch.context.loops.is_empty() || !covers(&regions, &conditions, &mut { BUDGET }) {
            self.pending.push(Pending { var: touch.var, root: touch.root, conditions, regions });
            self.settle(touch.context.loops.len());
        }
    }

    /// As many regions as a question can afford to look at.
    fn latest(&self, vars: [VarId; 2]) -> Vec<Rc<Region>> {
        let mut positions = vars.map(|var| last_few(&self.positions[var.0])).concat();
        positions.sort_unstable();
        positions.dedup();
        last_few(&positions).iter().filter_map(|&position| self.regions[position].clone()).collect()
    }

    pub fn fills(&self, var: VarId, bounds: &[[Option<Linear>; 2]], known: &[Linear]) -> bool {
        let regions = self.latest([var; 2]);
        !regions.is_empty() && covers(&regions, &inside(bounds, known), &mut { BUDGET })
    }

    /// What both arms of a branch write is written whichever is taken.
    pub fn join(&mut self, start: Mark, middle: Mark, guards: [&[Linear]; 2]) {
        let (first, second) = self.regions[start.regions..].split_at_mut(middle.regions - start.regions);
        for region in first.iter_mut().flatten() {
            let is_same = |other: &Rc<Region>| {
                other.var == region.var
                    && other.points == region.points
                    && other.without(guards[1]) == region.without(guards[0])
            };
            let others = second.iter().enumerate().filter_map(|(at, other)| Some((at, other.as_ref()?)));
            let twin = others.take(MAX_JOINED).find(|(_, other)| is_same(other));
            if let Some((at, _)) = twin {
                let own = &mut self.positions[region.var.0];
                own.remove(own.partition_point(|&position| position < middle.regions + at));
                (*region, second[at]) = (Rc::new(region.without(guards[0])), None);
            }
        }
        let kept = second.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        self.regions.truncate(middle.regions + kept);
    }

    pub fn end_loop(&mut self, start: Mark, counter: Option<&Counter>, has_exit: bool, values: &Values<'_>) {
        let (inner, depth) = (self.take_since(start), values.depth);
        if let Some(counter) = counter {
            let previous = Linear::atom(counter.atom) + -counter.step.unwrap_or(0);
            let pending = &mut self.pending[start.pending..];
            let mut earlier: FxHashMap<_, _> = pending.iter().map(|read| (read.var, Vec::new())).collect();
            for region in inner.iter().rev() {
                checkpoint();
                if let Some(own) = earlier.get_mut(&region.var).filter(|own| own.len() < BUDGET) {
                    own.extend(region.over(counter, &previous, depth, values).map(Rc::new));
                }
            }
            pending.iter_mut().for_each(|read| read.regions.extend(earlier[&read.var].iter().rev().cloned()));
            let done = inner
                .iter()
                .filter(|_| !has_exit)
                .filter_map(|region| region.over(counter, &counter.last, depth, values));
            done.for_each(|region| self.push(Rc::new(region)));
        }
        self.settle(depth);
    }

    fn settle(&mut self, depth: usize) {
        for pending in if depth == 0 { std::mem::take(&mut self.pending) } else { Vec::new() } {
            let is_exposed = &mut self.is_exposed[pending.root.0];
            *is_exposed = *is_exposed
                || pending.regions.is_empty()
                || !covers(&pending.regions, &pending.conditions, &mut { BUDGET });
        }
    }
}

fn last_few(positions: &[usize]) -> &[usize] {
    &positions[positions.len().saturating_sub(BUDGET)..]
}

/// `known`, and that the cell lies within `bounds`.
fn inside(bounds: &[[Option<Linear>; 2]], known: &[Linear]) -> Vec<Linear> {
    let mut conditions = known.to_vec();
    for (dimension, [lower, upper]) in bounds.iter().enumerate() {
        let index = Linear::atom(cell_atom(dimension));
        conditions.extend(lower.iter().map(|lower| &index - lower).chain(upper.iter().map(|upper| upper - &index)));
    }
    conditions
}

/// Whether every cell that meets `conditions` is in one of the `regions`.
fn covers(regions: &[Rc<Region>], conditions: &[Linear], budget: &mut usize) -> bool {
    let open = |region: &Region| {
        region.all_conditions().filter(|condition| !conditions.contains(condition)).collect::<Vec<_>>()
    };
    if regions.iter().rev().take(BUDGET).any(|region| region.all_conditions().all(|own| conditions.contains(&own))) {
        return true;
    }
    for (position, region) in regions.iter().enumerate().rev() {
        let Some(rest) = budget.checked_sub(1) else { return false };
        *budget = rest;
        let open = open(region);
        if can_hold([conditions, &open].concat()) {
            let mut outside = open.iter().map(|condition| [conditions, &[condition.negated()]].concat());
            return outside.all(|outside| !can_hold(outside.clone()) || covers(&regions[..position], &outside, budget));
        }
    }
    false
}
