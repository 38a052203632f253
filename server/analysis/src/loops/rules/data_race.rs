use std::collections::BTreeSet;

use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{Diagnostic, Parallel, Role, Sharing, VarId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Quote;
use crate::effects::MAX_COMPARED;
use crate::loops::linear::{Linear, can_hold};
use crate::loops::trace::{Cell, Counter, Loop};
use crate::loops::values::{Origin, depth_bit, from_depth};
use crate::loops::{Certainty, Touch, Trace, Use};
use crate::rules::DATA_RACE;

struct Nest<'t, 'k> {
    trace: &'t Trace<'k>,
    own: &'t Loop<'k>,
    counter: &'t Counter,
    parallel: &'t Parallel,
    /// The counters of this loop and of those in it.
    counters: FxHashSet<VarId>,
}

pub(super) fn check(trace: &Trace<'_>, quote: Quote<'_>, report: &mut Vec<Diagnostic>) {
    let mut reported = BTreeSet::new();
    for (position, own) in trace.loops.iter().enumerate() {
        let Some((parallel, counter)) = own.parallel.zip(own.counter.as_ref()) else { continue };
        let inner = trace.loops[position + 1..].iter().take_while(|other| other.depth > own.depth);
        let counters = inner.chain([own]).filter_map(|other| Some(other.counter.as_ref()?.var)).collect();
        let nest = Nest { trace, own, counter, parallel, counters };
        let mut examined = FxHashMap::<VarId, usize>::default();
        for index in own.touches.clone().filter(|&index| nest.is_shared_write(&trace.touches[index])) {
            let write = &trace.touches[index];
            let count = examined.entry(write.var).or_default();
            *count += 1;
            let mut findings = reported.range((write.root, own.touches.start)..(write.root, own.touches.end));
            if *count > MAX_COMPARED || findings.next().is_some() {
                continue;
            }
            if let Some(diagnostic) = nest.neighbour(write, quote).or_else(|| nest.same_cell(write)) {
                let diagnostic = diagnostic.about(trace.kernel[write.root].name.clone());
                report.push(diagnostic.related(parallel.span, "the iterations run at once"));
                reported.insert((write.root, index));
            }
        }
    }
}

impl<'k> Nest<'_, 'k> {
    fn is_shared_write(&self, touch: &Touch<'k>) -> bool {
        let root = &self.trace.kernel[touch.root];
        let is_unknown = root.role == Role::Outer && root.declared.is_aliased && root.declared.is_structure;
        let is_private = self.parallel.private.contains(&touch.root) || self.counters.contains(&touch.var);
        // Text of another configuration may hold the clause that makes it private.
        touch.kind == Use::Write
            && touch.certainty == Certainty::Surely
            && !touch.is_exclusive
            && root.role != Role::Carrier
            && !is_unknown
            && !self.trace.kernel[touch.var].declared.is_fragment
            && !root.declared.has_hidden_uses
            && !is_private
    }

    fn others(&self, write: &Touch<'k>) -> impl Iterator<Item = &Touch<'k>> {
        let (var, all) = (write.var, &self.trace.by_root[write.root.0]);
        let inside = all[all.partition_point(|&index| index < self.own.touches.start)..]
            .iter()
            .take_while(|&&index| index < self.own.touches.end);
        inside.map(|&index| &self.trace.touches[index]).filter(move |other| other.var == var && !other.is_exclusive)
    }

    /// The loops from this one inward have known steps, and nothing but their counters decides where it runs.
    fn is_regular(&self, touch: &Touch<'k>) -> bool {
        let inner =
            touch.context.loops[self.own.depth + 1..].iter().map(|&index| self.trace.loops[index].counter.as_ref());
        let is_plain = |value: &Linear| self.trace.values.varies_opaquely(value) & from_depth(self.own.depth) == 0;
        touch.call.is_none()
            && !touch.context.is_condensed
            && touch.certainty == Certainty::Surely
            && inner
                .into_iter()
                .all(|counter| counter.is_some_and(|counter| counter.step.is_some_and(|step| step.abs() == 1)))
            && touch.context.known.iter().chain(touch.cells.iter().flat_map(Cell::ends)).all(is_plain)
    }

    /// One iteration writes what another reads or writes.
    fn neighbour(&self, write: &Touch<'k>, quote: Quote<'_>) -> Option<Diagnostic> {
        let step = self.counter.step.filter(|_| self.is_regular(write))?;
        let (other, distance) = self
            .others(write)
            .filter(|other| matches!(other.kind, Use::Read | Use::Write) && self.is_regular(other))
            .filter_map(|other| Some((other, self.distance(write, other, step)?)))
            // Lanes all load before any of them stores.
            .find(|&(other, distance)| {
                !(self.parallel.is_lockstep
                    && other.kind == Use::Read
                    && other.step <= write.step
                    && distance.signum() == step.signum())
            })?;
        let verb = if other.kind == Use::Read { "reads" } else { "writes" };
        let name = &self.trace.kernel[self.counter.var].name;
        let message = format!("`{}` {verb} an element that iteration `{name}{distance:+}` writes", quote(other.span));
        Some(
            DATA_RACE
                .at(other.span, message)
                .related(write.span, "written here")
                .help("write the result to another array, or run the loop in order"),
        )
    }

    /// How far the writing iteration is from the one in which `other` touches the same element.
    fn distance(&self, write: &Touch<'k>, other: &Touch<'k>, step: i64) -> Option<i64> {
        checkpoint();
        let (values, depth, mut distance) = (&self.trace.values, self.own.depth, None);
        let rename = |value: &Linear| self.trace.in_other_iteration(value, depth);
        let mut meeting = Vec::new();
        for (written, touched) in write.cells.iter().zip(&other.cells) {
            let moves = |cell: &Cell| cell.ends().into_iter().any(|end| end.coefficient(self.counter.atom) != 0);
            let is_swept = |cell: &Cell| match cell {
                Cell::At(index) => {
                    index.as_shifted_atom().is_some() && values.varies(index) & from_depth(depth + 1) != 0
                }
                _ => matches!(cell, Cell::Range { is_all: true, .. }),
            };
            match (written, touched) {
                (Cell::At(written), Cell::At(touched)) if written.coefficient(self.counter.atom) != 0 => {
                    let (offset, stride) = (touched.distance(written)?, written.coefficient(self.counter.atom));
                    let is_met = offset != 0
                        && offset % (stride * step) == 0
                        && values.varies(written) & from_depth(depth + 1) == 0;
                    distance = Some(is_met.then_some(offset / stride)?);
                    meeting.extend(Cell::At(rename(written)).holds(touched));
                }
                _ if moves(written) || moves(touched) => return None,
                (Cell::At(written), Cell::At(touched))
                    if touched
                        .distance(written)
                        .is_some_and(|offset| offset == 0 || is_swept(&Cell::At(written.clone()))) =>
                {
                    meeting.extend(Cell::At(rename(written)).holds(touched));
                }
                _ if written == touched && *written != Cell::Any
                    || [written, touched].into_iter().any(|cell| matches!(cell, Cell::Range { is_all: true, .. })) => {}
                _ => return None,
            }
        }
        let known = || other.context.known.iter().cloned().chain(write.context.known.iter().map(rename));
        distance.filter(|_| can_hold(known().chain(meeting).collect()))
    }

    /// Every iteration writes the same element, with a value of its own.
    fn same_cell(&self, write: &Touch<'k>) -> Option<Diagnostic> {
        let (values, own) = (&self.trace.values, depth_bit(self.own.depth));
        let is_scalar = write.cells.is_empty() && write.var == write.root;
        let first = self.others(write).find(|other| matches!(other.kind, Use::Read | Use::Write))?;
        let accumulates = first.kind == Use::Read && first.certainty >= Certainty::Partly && first.cells == write.cells;
        let is_read = self
            .others(write)
            .any(|other| other.kind == Use::Reread || other.kind == Use::Read && other.certainty >= Certainty::Partly);
        let is_shared = match self.parallel.sharing {
            Sharing::All => true,
            Sharing::Arrays => !is_scalar || accumulates && first.step == write.step,
            Sharing::Unknown => false,
        };
        let inner = write.context.loops[self.own.depth + 1..]
            .iter()
            .filter_map(|&index| self.trace.loops[index].counter.as_ref());
        let indexed = |counter: &&Counter| {
            write
                .cells
                .iter()
                .flat_map(Cell::ends)
                .any(|end| values.varies(end) & values.traits(counter.atom).varies != 0)
        };
        let mut places = write
            .cells
            .iter()
            .flat_map(Cell::ends)
            .chain(inner.filter(indexed).flat_map(|counter| [&counter.first, &counter.last]));
        // An index that was worked out may be the thread's own.
        let is_named =
            write.cells.iter().all(|cell| !matches!(cell, Cell::At(index) if values.origin(index) == Origin::Computed));
        let stays =
            is_named && !write.cells.contains(&Cell::Any) && places.all(|place| values.varies(place) & own == 0);
        // A condition on the counter, or on a thread's number, may single one iteration out.
        let may_single_out = |guard: &Linear| {
            values.varies(guard) & own != 0
                && !(is_read && values.origin(guard) == Origin::Input
                    || accumulates && values.varies_opaquely(guard) != 0 && values.origin(guard) != Origin::Counter)
        };
        let differs = if write.call.is_some() { is_read } else { write.value_varies & own != 0 };
        if !is_shared
            || !stays
            || !differs
            || write.context.guards.iter().any(may_single_out)
            || write.may_be_dead()
            || write.is_indirect && write.var != write.root
        {
            return None;
        }
        let name = &self.trace.kernel[write.var].name;
        let help = if accumulates {
            "add a `reduction` clause, or make the update atomic"
        } else {
            "add it to a `private` clause"
        };
        let message = format!(
            "the iterations share `{name}`, and each writes {}",
            if is_scalar { "it" } else { "the same elements" }
        );
        Some(DATA_RACE.at(write.span, message).help(help))
    }
}
