//! An iteration in which a statement certainly runs, and the search for a read that no write reaches in one.

use haloscope_ir::VarId;
use haloscope_ir::allowance::checkpoint;

use super::linear::{Atom, Linear, can_hold, implies};
use super::trace::{Cell, Loop};
use super::values::{Origin, depth_bit, from_depth};
use super::{Certainty, Touch, Trace, Use};

/// Added to an atom to stand for its value in another iteration.
const OTHER_ITERATION: Atom = 1 << 30;
const FREE_INDEX: Atom = 1 << 29;
/// An array whose size is not a constant is taken to have at least this many elements in each dimension.
const LEAST_EXTENT: i64 = 8;
/// The most pairs of a read and a write that are compared for one variable.
const MAX_PAIRS: usize = 3000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Low,
    High,
}

#[derive(Clone)]
pub(crate) struct Witness<'t, 'k> {
    trace: &'t Trace<'k>,
    pub conditions: Vec<Linear>,
    /// Values that are followed as the counters are fixed.
    pub watched: Vec<Linear>,
    /// The loops that were fixed, innermost first, each with its counter's value in terms of the outer ones.
    pub fixed: Vec<(usize, Linear)>,
}

impl<'t, 'k> Witness<'t, 'k> {
    pub fn new(trace: &'t Trace<'k>, touch: &Touch<'k>, watched: Vec<Linear>) -> Witness<'t, 'k> {
        Witness { trace, conditions: touch.context.known.clone(), watched, fixed: Vec::new() }
    }

    /// Fixes a loop's counter at the lowest or highest value with which the statement runs. Inner loops come first.
    pub fn fix(&mut self, index: usize, side: Side) -> Option<()> {
        let own = &self.trace.loops[index];
        let is_opaque = |value: &Linear| self.trace.values.varies_opaquely(value) & depth_bit(own.depth) != 0;
        if self.conditions.iter().chain(&self.watched).any(is_opaque) {
            return None;
        }
        let Some(counter) = &own.counter else { return Some(()) };
        let (toward, step) = (if side == Side::Low { 1 } else { -1 }, counter.step?);
        let is_first = step.signum() == toward;
        let (near, far) = if is_first { (&counter.first, &counter.last) } else { (&counter.last, &counter.first) };
        let mut inward = 0;
        for condition in &self.conditions {
            let coefficient = condition.coefficient(counter.atom);
            let bound = || &condition.substitute(counter.atom, &Linear::default()) * -coefficient;
            match coefficient * toward {
                0 => {}
                1 => inward = inward.max(bound().distance(near)? * toward),
                // A bound from the other side must either be a constant away, or move with the loop's other end.
                -1 => _ = bound().distance(near).or(bound().distance(far))?,
                _ => return None,
            }
        }
        if step.abs() != 1 && (!is_first || inward != 0) || !is_first && own.has_exit {
            return None;
        }
        let value = near.clone() + inward * toward;
        self.conditions
            .iter_mut()
            .chain(&mut self.watched)
            .for_each(|part| *part = part.substitute(counter.atom, &value));
        self.fixed.push((index, value));
        Some(())
    }
}

/// Why no write reaches a read.
pub(crate) enum Unreached<'t, 'k> {
    Never,
    /// The writes miss the cell, or come too late.
    Cell(&'t Touch<'k>),
    /// The only write that could is under a condition on the inputs.
    Branch(&'t Touch<'k>),
}

impl Loop<'_> {
    fn first_side(&self) -> Side {
        if self.counter.as_ref().is_some_and(|counter| counter.step.is_some_and(|step| step < 0)) {
            Side::High
        } else {
            Side::Low
        }
    }
}

impl<'k> Trace<'k> {
    /// The first read of `var` that certainly finds no value which this kernel has written.
    pub(crate) fn unreached_read<'t>(&'t self, var: VarId) -> Option<(&'t Touch<'k>, Unreached<'t, 'k>)> {
        let is_sure_read =
            |touch: &&Touch<'k>| touch.kind == Use::Read && touch.certainty >= Certainty::Partly && touch.var == var;
        // An update cannot give a cell its first value.
        let is_update = |position: usize| {
            let write = &self.touches[self.by_root[var.0][position]];
            let mut earlier = self.by_root[var.0][..position]
                .iter()
                .rev()
                .map(|&index| &self.touches[index])
                .take_while(|other| other.step == write.step);
            write.call.is_none()
                && earlier.any(|read| {
                    is_sure_read(&read) && read.cells == write.cells && read.context.guards == write.context.guards
                })
        };
        let indexed =
            self.by_root[var.0].iter().enumerate().map(|(position, &index)| (position, index, &self.touches[index]));
        let writes: Vec<_> = indexed
            .clone()
            .filter(|&(position, _, touch)| matches!(touch.kind, Use::Write | Use::Lend) && !is_update(position))
            .map(|(_, index, touch)| (index, touch))
            .collect();
        // An allocatable may have been made empty, to be appended to.
        let has_elements = |read: &Touch<'k>| {
            let is_sized = !self.kernel[var].declared.is_allocatable
                || !read.is_whole
                || self.values.allocated.contains_key(&read.memory) && !read.cells.is_empty();
            is_sized && !read.cells.iter().any(|cell| matches!(cell, Cell::Range { first, last, .. } if last.distance(first).is_some_and(|spread| spread < 0)))
        };
        let mut reads = indexed
            .filter(|(.., touch)| is_sure_read(touch) && has_elements(touch))
            .take(MAX_PAIRS / writes.len().max(1) + 1);
        if writes.is_empty() {
            return reads.find(|(.., read)| !read.may_be_dead()).map(|(.., read)| (read, Unreached::Never));
        }
        // What reaches a read also reaches a later one of the same cell under the same conditions.
        let mut last: Option<&'t Touch<'k>> = None;
        let is_new = |&(.., read): &(usize, usize, &'t Touch<'k>)| {
            last.replace(read).is_none_or(|last| {
                let (one, other) = (&last.context, &read.context);
                last.call.is_some()
                    || last.cells != read.cells
                    || last.memory != read.memory
                    || one.loops != other.loops
                    || one.known != other.known
                    || one.guards != other.guards
            })
        };
        reads
            .filter(|_| !self.jumps_back)
            .filter(is_new)
            .find_map(|(_, index, read)| Some((read, self.unreached(index, &writes)?)))
    }

    fn unreached<'t>(&'t self, index: usize, writes: &[(usize, &'t Touch<'k>)]) -> Option<Unreached<'t, 'k>> {
        let read = &self.touches[index];
        let is_covering = |&(at, write): &(usize, &Touch<'k>)| {
            let has_cells = write.cells == read.cells
                || write.cells.iter().all(|cell| matches!(cell, Cell::Any | Cell::Range { is_all: true, .. }));
            at < index && has_cells && read.context.guards.starts_with(&write.context.guards)
        };
        let is_masked = read.context.guards.iter().flat_map(Linear::atoms).any(|atom| self.values.traits(atom).is_mask);
        if is_masked || writes.iter().any(is_covering) {
            return None;
        }
        let is_always_written = writes.iter().any(|(_, write)| read.context.guards.starts_with(&write.context.guards));
        // Each attempt takes the far end of at most one dimension.
        let far_ends = std::iter::once(None).chain((0..read.cells.len()).filter(|_| read.call.is_none()).map(Some));
        far_ends.into_iter().find_map(|far| {
            let witness = self.witness(read, writes, far)?;
            if is_always_written {
                // No branch can be to blame, so any write that may reach will do, and the nearest most likely does.
                let (earlier, later) = writes.split_at(writes.partition_point(|&(at, _)| at < index));
                let mut nearest_first = earlier.iter().rev().chain(later);
                let is_reached = nearest_first.any(|&(at, write)| self.may_reach(write, at < index, read, &witness));
                return (!is_reached).then_some(Unreached::Cell(writes[0].1));
            }
            let mut reaching = writes
                .iter()
                .filter(|&&(at, write)| self.may_reach(write, at < index, read, &witness))
                .map(|&(_, write)| write);
            let Some(first) = reaching.next() else { return Some(Unreached::Cell(writes[0].1)) };
            let mut avoidable = self.avoidable_guards(first, read, &witness);
            while !avoidable.is_empty()
                && let Some(other) = reaching.next()
            {
                avoidable.retain(|guard| other.context.guards.contains(guard));
            }
            (!avoidable.is_empty()
                && writes.iter().all(|(_, write)| avoidable.iter().any(|guard| write.context.guards.contains(guard))))
            .then_some(Unreached::Branch(first))
        })
    }

    fn witness(&self, read: &Touch<'k>, writes: &[(usize, &Touch<'k>)], far: Option<usize>) -> Option<Witness<'_, 'k>> {
        let mut witness = Witness::new(self, read, Vec::new());
        for (dimension, cell) in read.cells.iter().enumerate() {
            let index =
                match cell {
                    Cell::At(index) => index.clone(),
                    Cell::Range { first, last, is_dense: true, .. } if read.call.is_none() => {
                        if far == Some(dimension) { last.clone() } else { first.clone() }
                    }
                    _ => Linear::atom(FREE_INDEX + dimension as Atom),
                };
            witness.conditions.extend(cell.holds(&index));
            if let [Some(lower), Some(upper)] = &self.values.bounds_at(read)[dimension] {
                let spread = upper - lower;
                let is_large = spread.as_number().is_none() && !self.is_enumerated(writes, dimension);
                witness.conditions.extend(is_large.then(|| spread + (1 - LEAST_EXTENT)));
            }
            witness.watched.push(index);
        }
        for &index in read.context.loops.iter().rev() {
            let own = &self.loops[index];
            let moves = |dimension: usize| {
                own.counter.as_ref().is_some_and(|counter| witness.watched[dimension].coefficient(counter.atom) != 0)
            };
            let side = match (own.first_side(), far.is_some_and(moves)) {
                (Side::Low, false) | (Side::High, true) => Side::Low,
                _ => Side::High,
            };
            if (0..read.cells.len()).any(moves) || writes.iter().any(|(at, _)| own.touches.contains(at)) {
                witness.fix(index, side)?;
            }
        }
        for (index, value) in witness.fixed.clone() {
            witness.conditions.extend(Cell::At(value).holds(&Linear::atom(self.loops[index].counter.as_ref()?.atom)));
        }
        can_hold(witness.conditions.clone()).then_some(witness)
    }

    /// Whether the writes go through a few fixed indices of a dimension, which shows that its size is a small one.
    fn is_enumerated(&self, writes: &[(usize, &Touch<'k>)], dimension: usize) -> bool {
        let fixed = |write: &Touch<'k>, end: &Linear| {
            let counters = write.context.loops.iter().rev().filter_map(|&index| self.loops[index].counter.as_ref());
            let ends = counters.fold([end.clone(), end.clone()], |[first, last], counter| {
                [first.substitute(counter.atom, &counter.first), last.substitute(counter.atom, &counter.last)]
            });
            Some([ends[0].as_number()?, ends[1].as_number()?])
        };
        let mut indices = Vec::new();
        for (_, write) in writes {
            let ends = write.cells.get(dimension).map(Cell::ends).filter(|ends| !ends.is_empty());
            let own = ends.and_then(|ends| ends.into_iter().map(|end| fixed(write, end)).collect::<Option<Vec<_>>>());
            match own {
                Some(own) => indices.extend(own.into_iter().flatten()),
                // An update of what is there, as in a copy to the halo, says nothing of the size.
                None if self.is_fed_by_itself(write, dimension) => {}
                None => return false,
            }
        }
        indices.iter().any(|index| *index != indices[0])
    }

    /// Whether the statement of `write` also reads the variable, at the same index of this dimension.
    fn is_fed_by_itself(&self, write: &Touch<'k>, dimension: usize) -> bool {
        let own = &self.by_root[write.root.0];
        let statement = own[own.partition_point(|&index| self.touches[index].step < write.step)..].iter();
        let mut touches = statement.map(|&index| &self.touches[index]).take_while(|other| other.step == write.step);
        touches.any(|other| other.kind == Use::Read && other.cells.get(dimension) == write.cells.get(dimension))
    }

    fn may_reach(&self, write: &Touch<'k>, stands_before: bool, read: &Touch<'k>, witness: &Witness<'_, 'k>) -> bool {
        let common = write.context.loops.iter().zip(&read.context.loops).take_while(|(a, b)| a == b).count();
        let can_overlap = |depth: usize, order: Option<Linear>| {
            let rename = |value: &Linear| self.in_other_iteration(value, depth);
            let mut conditions = witness.conditions.clone();
            conditions.extend(write.context.known.iter().map(rename).chain(order));
            for (cell, index) in write.cells.iter().zip(&witness.watched) {
                let renamed = match cell {
                    Cell::At(at) => Cell::At(rename(at)),
                    Cell::Range { first, last, is_all: false, .. } => {
                        Cell::Range { first: rename(first), last: rename(last), is_dense: true, is_all: false }
                    }
                    _ => Cell::Any,
                };
                conditions.extend(renamed.holds(index));
            }
            can_hold(conditions)
        };
        // The witness is in the first iteration of a loop with no counter.
        let earlier_iteration = |depth: usize| {
            let counter = self.loops[read.context.loops[depth]].counter.as_ref()?;
            Some(
                &(&Linear::atom(counter.atom) - &Linear::atom(counter.atom + OTHER_ITERATION)) * counter.step?.signum()
                    + -1,
            )
        };
        stands_before && can_overlap(common, None)
            || (0..common).any(|depth| earlier_iteration(depth).is_some_and(|order| can_overlap(depth, Some(order))))
    }

    /// `value` as another iteration of the loop at `depth` has it.
    pub(crate) fn in_other_iteration(&self, value: &Linear, depth: usize) -> Linear {
        checkpoint();
        let renamed = value.map(|atom| {
            Some(Linear::atom(if self.values.traits(atom).varies & from_depth(depth) == 0 {
                atom
            } else {
                atom + OTHER_ITERATION
            }))
        });
        renamed.unwrap_or_default()
    }

    /// The conditions of `write` that the inputs can make false for the cell that is read. The read must have none of
    /// its own, as these may well mean the same.
    fn avoidable_guards<'t>(
        &self,
        write: &'t Touch<'k>,
        read: &Touch<'k>,
        witness: &Witness<'_, 'k>,
    ) -> Vec<&'t Linear> {
        let common = write.context.loops.iter().zip(&read.context.loops).take_while(|(a, b)| a == b).count();
        let indexed = write.cells.iter().flat_map(Cell::ends).fold(0, |varies, end| varies | self.values.varies(end));
        // A search through a loop is meant to succeed in some iteration.
        let is_search = |guard: &Linear| self.values.varies(guard) & from_depth(common) & !indexed != 0;
        let is_avoidable = |guard: &&Linear| {
            let is_size =
                guard.atoms().any(|atom| witness.conditions.iter().any(|condition| condition.coefficient(atom) != 0));
            self.values.origin(guard) == Origin::Input
                && guard.as_number().is_none()
                && !self.enforced.contains(guard)
                && !is_size
                && !is_search(guard)
                && !implies(&witness.conditions, guard)
        };
        let is_bare = read.context.known.iter().all(|known| {
            write.context.known.contains(known)
                || self.values.varies_opaquely(known) == 0 && self.values.varies(known) != 0
        });
        write
            .context
            .guards
            .iter()
            .filter(|_| is_bare && write.certainty == Certainty::Surely)
            .filter(is_avoidable)
            .collect()
    }
}
