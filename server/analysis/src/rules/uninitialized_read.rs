use haloscope_ir::{Axis, Diagnostic, Order, Placement, declare_rule};
use rustc_hash::FxHashSet;

use crate::cells::{self, EVERYWHERE, LARGE, Run};
use crate::effects::MAX_COMPARED;
use crate::{Effects, Extents, Touch, conditions};

declare_rule! {
    /// Finds a temporary that is read where no write reaches: by branch, by level or by region.
    ///
    /// Such a read gives whatever the memory held, which differs between backends and runs. A read under the same
    /// condition as the write is fine, and so is one whose condition may be tied to the write's in a way that cannot be
    /// followed.
    ///
    /// In Fortran it is a local, a result or an `INTENT(OUT)` argument, read here or by a callee. The elements that
    /// loops write are told apart, so a level that they miss is found.
    ///
    /// ```python
    /// def clip(q: Field[float], out: Field[float]):
    ///     with computation(PARALLEL), interval(...):
    ///         if q > 0.5:
    ///             excess = q - 0.5
    ///         out = excess
    /// ```
    ///
    /// Give the temporary a value everywhere first:
    ///
    /// ```python
    /// def clip(q: Field[float], out: Field[float]):
    ///     with computation(PARALLEL), interval(...):
    ///         excess = 0.0
    ///         if q > 0.5:
    ///             excess = q - 0.5
    ///         out = excess
    /// ```
    UNINITIALIZED_READ = "uninitialized-read", Warning
}

/// A read whose writes cut it into more pieces than this is left alone.
const MAX_PIECES: usize = 4096;

pub(super) fn check(effects: &Effects<'_>, extents: &Extents, report: &mut Vec<Diagnostic>) {
    for var in effects.kernel.var_ids().filter(|&var| !effects.kernel[var].is_parameter()) {
        let mut reported = FxHashSet::default();
        for read in effects.reads(var).filter(|read| read.is_certain()) {
            if !reported.contains(&read.statement)
                && let Some(diagnostic) = check_read(effects, extents, read)
            {
                reported.insert(read.statement);
                report.push(diagnostic.about(effects.kernel[var].name.clone()));
            }
        }
    }
}

/// A write that comes before a read, and the cells that it covers.
struct Cover<'a> {
    write: &'a Touch<'a>,
    cells: [Run; 3],
    /// Its conditions need not be looked at.
    is_sure: bool,
}

fn check_read(effects: &Effects<'_>, extents: &Extents, read: &Touch<'_>) -> Option<Diagnostic> {
    let (var, span) = (&effects.kernel[read.access.var], read.access.span);
    let writes = effects.writes(read.access.var);
    if writes.clone().next().is_none_or(|first| first.index > read.index) {
        let diagnostic = UNINITIALIZED_READ.at(span, format!("`{}` is read before its first assignment", var.name));
        return Some(
            writes
                .take(1)
                .fold(diagnostic, |diagnostic, first| diagnostic.related(first.access.span, "first assigned here")),
        );
    }
    let is_unplaced = read.place.region.is_some_and(|region| region.placement == Placement::Unknown);
    if is_unplaced || effects.writes_before(read.access.var, usize::MAX) > MAX_COMPARED {
        return None;
    }
    let [i, j] = cells::columns(read, read.stage?, extents, [LARGE; 3])?;
    let levels = cells::levels(effects, read, LARGE).filter(|_| var.axes.is_some_and(|axes| axes.has(Axis::K)));
    // Levels outside the domain are an `out-of-bounds`.
    let needed = [i, j, levels.map_or(Some([0, 1]), |levels| cells::meet(levels, [0, LARGE]))?];
    let mut covers = Vec::new();
    for cover in writes.clone().filter_map(|write| cover(effects, read, write, levels.is_some())) {
        if cover.is_sure && (0..3).all(|axis| contains(cover.cells[axis], needed[axis])) {
            return None;
        }
        covers.push(cover);
    }

    let [is, js, ks] = [0, 1, 2].map(|axis| pieces(needed[axis], covers.iter().map(|cover| cover.cells[axis])));
    let count = is.len() * js.len() * ks.len();
    let cells =
        ks.iter().flat_map(|&k| js.iter().map(move |&j| (j, k))).flat_map(|(j, k)| is.iter().map(move |&i| [i, j, k]));
    let mut judged = FxHashSet::default();
    cells.take(if count <= MAX_PIECES { count } else { 0 }).find_map(|cell| {
        let here: Vec<_> =
            covers.iter().filter(|cover| (0..3).all(|axis| contains(cover.cells[axis], cell[axis]))).collect();
        let conditional: Vec<_> = here.iter().map(|cover| cover.write).collect();
        if here.iter().any(|cover| cover.is_sure)
            || !judged.insert(conditional.iter().map(|write| write.index).collect::<Vec<_>>())
        {
            return None;
        }
        let is_opposite = |write: &&Touch<'_>| {
            is_same_point(read, write)
                && effects.shared_loop(read, write).is_none()
                && effects.separating(read, write).next().is_some()
        };
        let never_has_value = levels.is_some() && count == 1 && !here.is_empty() && conditional.iter().all(is_opposite);
        if !(never_has_value || conditions::can_miss(effects, read, &conditional, count == 1)) {
            return None;
        }
        let (problem, note, shown): (_, _, Vec<_>) = if !here.is_empty() {
            (
                "has no value where its assignments are skipped".to_owned(),
                "assigned only under a condition",
                conditional,
            )
        } else if let regional @ [_, ..] =
            &covers.iter().filter(|cover| contains(cover.cells[2], cell[2])).collect::<Vec<_>>()[..]
        {
            let writes = regional.iter().map(|cover| cover.write).collect();
            ("is read outside the regions that assign it".to_owned(), "assigned only in this region", writes)
        } else if levels.is_some() && writes.clone().any(|write| same_element(read, write)) {
            (
                format!("is read at {}, where it has no value yet", describe_levels(cell[2])),
                "assigned here",
                writes.clone().collect(),
            )
        } else {
            ("is read at an element that has no value yet".to_owned(), "assigned here", writes.clone().collect())
        };
        let diagnostic = UNINITIALIZED_READ.at(span, format!("`{}` {problem}", var.name));
        Some(shown.iter().take(4).fold(diagnostic, |diagnostic, write| diagnostic.related(write.access.span, note)))
    })
}

fn cover<'a>(effects: &Effects<'_>, read: &Touch<'_>, write: &'a Touch<'a>, knows_levels: bool) -> Option<Cover<'a>> {
    if !same_element(read, write) {
        return None;
    }
    let is_earlier = write.index < read.index;
    let offsets = read.access.offset(Axis::K).zip(write.access.offset(Axis::K));
    let order = effects.sweep(read)?.order;
    let (precedes, is_carried) = match offsets {
        _ if read.place.sweep != write.place.sweep || order == Order::Parallel => (is_earlier, false),
        Some((from, to)) if from != to => ((from < to) == (order == Order::Forward), false),
        // A surface keeps its value from level to level, and a condition may keep the first level from reading it.
        Some(_) => (is_earlier, !knows_levels && read.place.guard.is_some()),
        None => (is_earlier, true),
    };
    // Likewise, a condition inside a loop may wait for an earlier round's write.
    let is_carried = is_carried
        || effects.shared_loop(read, write).is_some_and(|guard| !is_earlier && read.place.guard != Some(guard));

    let is_dominating = write
        .place
        .guard
        .is_none_or(|guard| is_same_point(read, write) && effects.guards_of(read).any(|own| own == guard));
    let levels = cells::levels(effects, write, LARGE).filter(|_| knows_levels).unwrap_or(EVERYWHERE);
    let cells = [cells::region_run(write, Axis::I, LARGE), cells::region_run(write, Axis::J, LARGE), levels];
    let is_sure = is_dominating || write.place.is_doubtful || is_carried && !precedes;
    (precedes || is_carried).then_some(Cover { write, cells, is_sure })
}

fn is_same_point(read: &Touch<'_>, write: &Touch<'_>) -> bool {
    Axis::ALL
        .into_iter()
        .all(|axis| read.access.offset(axis).is_some_and(|offset| Some(offset) == write.access.offset(axis)))
}

/// Whether the two touches can have the same data indices.
fn same_element(read: &Touch<'_>, write: &Touch<'_>) -> bool {
    let mut pairs = read.access.indices.iter().zip(&write.access.indices);
    pairs.all(|(left, right)| left.constant().zip(right.constant()).is_none_or(|(left, right)| left == right))
}

fn contains(outer: Run, inner: Run) -> bool {
    outer[0] <= inner[0] && inner[1] <= outer[1]
}

/// Cuts `whole` wherever one of the `runs` starts or ends.
fn pieces(whole: Run, runs: impl Iterator<Item = Run>) -> Vec<Run> {
    let mut cuts: Vec<_> = runs.flatten().filter(|&cut| whole[0] < cut && cut < whole[1]).chain(whole).collect();
    cuts.sort_unstable();
    cuts.dedup();
    cuts.windows(2).map(|pair| [pair[0], pair[1]]).collect()
}

/// In the terms of `interval(…)`, where negative levels count from the end.
fn describe_levels([first, end]: Run) -> String {
    let level = |index: i64| if index < LARGE / 2 { index } else { index - LARGE };
    match end - first {
        1 if end == LARGE => "the last level".to_owned(),
        1 => format!("level {}", level(first)),
        _ if end == LARGE => format!("the levels from {} on", level(first)),
        _ => format!("the levels {} to {}", level(first), level(end - 1)),
    }
}
