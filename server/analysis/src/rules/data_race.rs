use haloscope_ir::{Axis, Diagnostic, Offset, Order, Placement, Role, VarId, declare_rule};
use rustc_hash::FxHashSet;

use super::with_chain;
use crate::cells::{self, LARGE};
use crate::{Effects, Extents, Touch, conditions};

declare_rule! {
    /// Finds a result that depends on the order of parallel iterations, and whatever GT4Py refuses as one.
    ///
    /// Columns run in any order, and so do the levels of a PARALLEL computation. GT4Py refuses a field that is both
    /// written and needed beyond the domain, and most offset reads of a name that the same interval writes. It misses a
    /// write and an offset read inside one `if` or region, where its backends give different results.
    ///
    /// In Fortran it is an iteration of an OpenMP, OpenACC or `DO CONCURRENT` loop that touches an element which
    /// another writes, or a shared variable that all of them write.
    ///
    /// ```python
    /// def smooth(q: Field[float]):
    ///     with computation(PARALLEL), interval(...):
    ///         q = 0.5 * (q[-1, 0, 0] + q[1, 0, 0])
    /// ```
    ///
    /// Write to another field. For a recurrence in K use FORWARD or BACKWARD, and for a temporary move the offset read
    /// to a later statement or computation.
    ///
    /// ```python
    /// def smooth(q: Field[float], out: Field[float]):
    ///     with computation(PARALLEL), interval(...):
    ///         out = 0.5 * (q[-1, 0, 0] + q[1, 0, 0])
    /// ```
    DATA_RACE = "data-race", Error
}

pub(super) fn check(effects: &Effects<'_>, extents: &Extents, report: &mut Vec<Diagnostic>) {
    for var in effects.kernel.var_ids().filter(|&var| effects.kernel[var].role != Role::Scalar) {
        let mut reported = FxHashSet::default();
        for read in effects.reads(var).filter(|read| read.is_certain()) {
            // Every write is at its own column, and in PARALLEL at its own level.
            if !read.access.leaves_column() && read.access.offset(Axis::K) == Some(0)
                || reported.contains(&read.statement)
            {
                continue;
            }
            let writes = effects.writes_around(read).filter(|write| write.is_certain());
            let found = writes.filter_map(|write| Some((Race::between(effects, read, write)?, write)));
            if let Some((race, write)) = found.min_by_key(|(race, _)| *race) {
                reported.insert(read.statement);
                let (name, (problem, help)) = (&effects.kernel[var].name, race.explain());
                let diagnostic = DATA_RACE.at(read.access.span, format!("`{name}` {problem}")).about(name.clone());
                report.push(diagnostic.related(write.access.span, format!("`{name}` is written here")).help(help));
            }
        }
        if reported.is_empty() && effects.kernel[var].is_parameter() {
            report.extend(written_beyond_the_domain(effects, extents, var));
        }
    }
}

fn certain_writes<'a, 'k>(effects: &'a Effects<'k>, var: VarId) -> impl Iterator<Item = &'a Touch<'k>> {
    effects.writes(var).filter(|write| write.is_certain())
}

/// In order of how plainly each explains a read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Race {
    SelfAssignment,
    ParallelLevels,
    SameInterval,
    SameLoop,
    SameStage,
    InRegion,
}

impl Race {
    fn between(effects: &Effects<'_>, read: &Touch<'_>, write: &Touch<'_>) -> Option<Race> {
        let same_interval = read.place.sweep == write.place.sweep;
        if same_interval && crosses_parallel_levels(effects, read, write) {
            return Some(Race::ParallelLevels);
        }
        if !read.access.leaves_column() {
            return None;
        }
        let is_declared_earlier = || {
            let var = read.access.var;
            effects.kernel[var].is_parameter()
                || certain_writes(effects, var).next().is_some_and(|first| first.place.sweep < read.place.sweep)
        };
        let in_own_region = |touch: &Touch<'_>| touch.place.region.is_some_and(|region| !region.in_header);
        if read.statement == write.statement {
            Some(Race::SelfAssignment)
        } else if same_interval && is_declared_earlier() {
            Some(Race::SameInterval)
        } else if effects.shared_loop(read, write).is_some() {
            Some(Race::SameLoop)
        } else if read.stage == write.stage && can_collide(effects, read, write) {
            Some(Race::SameStage)
        } else {
            (in_own_region(read) && !in_own_region(write) && write.index < read.index).then_some(Race::InRegion)
        }
    }

    fn explain(self) -> (&'static str, &'static str) {
        match self {
            Race::SelfAssignment => ("is assigned from its own neighbours", "assign the result to another name"),
            Race::ParallelLevels => (
                "is read at another level in a PARALLEL interval that writes it",
                "use FORWARD or BACKWARD, or move the read to another computation",
            ),
            Race::SameInterval => (
                "is read at a horizontal offset in an interval that writes it",
                "GT4Py allows this only for a temporary that the same interval assigns first",
            ),
            Race::SameLoop => {
                ("is read at a horizontal offset in a `while` that writes it", "move the read out of the loop")
            }
            Race::SameStage => (
                "is read at a horizontal offset inside the `if` or region that writes it",
                "the neighbour may or may not be written yet; move the read or the write out of the block",
            ),
            Race::InRegion => (
                "is read at a horizontal offset in a region, after being written outside one",
                "copy the shifted value to a temporary before the region",
            ),
        }
    }
}

fn crosses_parallel_levels(effects: &Effects<'_>, read: &Touch<'_>, write: &Touch<'_>) -> bool {
    let Some(sweep) = effects.sweep(read).filter(|sweep| sweep.order == Order::Parallel) else { return false };
    let is_one_level = sweep.interval.fixed().is_some_and(|[start, end]| end.at(LARGE) - start.at(LARGE) == 1);
    let is_shifted = !matches!(read.access.offsets[2], Offset::Unknown | Offset::Constant(0));
    is_shifted && write.access.offset(Axis::K) == Some(0) && !is_one_level && !sweep.interval.is_unknown()
}

/// Whether the two touches of one stage can meet in one cell during one step of the sweep.
fn can_collide(effects: &Effects<'_>, read: &Touch<'_>, write: &Touch<'_>) -> bool {
    let is_unplaced =
        |touch: &Touch<'_>| touch.place.region.is_some_and(|region| region.placement == Placement::Unknown);
    let overlaps = |axis| {
        let run = cells::region_run(read, axis, LARGE).map(|index| index + read.access.offset(axis).unwrap_or(0));
        cells::meet(run, cells::region_run(write, axis, LARGE)).is_some()
    };
    // The two sides of a condition that is the same on the whole plane never run together.
    let are_alternatives = effects.separating(read, write).any(|condition| conditions::is_uniform(effects, condition));
    let same_level = match (&read.access.offsets[2], &write.access.offsets[2]) {
        (Offset::Constant(from), Offset::Constant(to)) => from == to,
        (Offset::Unknown, _) | (_, Offset::Unknown) => false,
        _ => true,
    };
    same_level
        && !are_alternatives
        && !is_unplaced(read)
        && !is_unplaced(write)
        && overlaps(Axis::I)
        && overlaps(Axis::J)
}

fn written_beyond_the_domain(effects: &Effects<'_>, extents: &Extents, var: VarId) -> Option<Diagnostic> {
    let (write, name) = (certain_writes(effects, var).next()?, &effects.kernel[var].name);
    effects.reads(var).chain(effects.writes(var)).find_map(|touch| {
        let reached = extents.touches[touch.index]?;
        let sides = [Axis::I, Axis::J].into_iter().flat_map(|axis| [(axis, 0), (axis, 1)]);
        let (axis, side) =
            sides.into_iter().find(|&(axis, side)| reached.pair(axis).is_some_and(|pair| pair[side] > 0))?;

        let chain = extents.chain(effects, touch.index, axis, side);
        let reach = chain.last()?.reach;
        let message = format!(
            "`{name}` is written by this stencil, so it cannot also be needed beyond the domain, at {axis}{reach:+}"
        );
        let diagnostic = with_chain(DATA_RACE.at(touch.access.span, message).about(name.clone()), &chain, axis);
        let diagnostic = diagnostic.help("write the result to another field, or split the stencil in two");
        Some(if touch.is_write {
            diagnostic
        } else {
            diagnostic.related(write.access.span, format!("`{name}` is written here"))
        })
    })
}
