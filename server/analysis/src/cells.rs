//! The exact cells that a touch covers on a domain of a given size.

use haloscope_ir::{Axis, Placement};

use crate::effects::{Effects, Touch};
use crate::extents::Extents;

/// Indices from the first up to, and not with, the second, counted from the domain's first point.
pub(crate) type Run = [i64; 2];

/// A domain on which no two edges meet by chance. What holds on it holds on every large one.
pub(crate) const LARGE: i64 = 1 << 40;
pub(crate) const EVERYWHERE: Run = [-4 * LARGE, 4 * LARGE];

pub(crate) fn meet(left: Run, right: Run) -> Option<Run> {
    let run = [left[0].max(right[0]), left[1].min(right[1])];
    (run[0] < run[1]).then_some(run)
}

/// The points that a touch's region lets through on a horizontal axis; all of them, if it has none that is known.
pub(crate) fn region_run(touch: &Touch<'_>, axis: Axis, size: i64) -> Run {
    let region = touch.place.region.filter(|region| region.placement != Placement::Unknown);
    let edges = region.map_or([None; 2], |region| region.edges[axis as usize]);
    [0, 1].map(|side| edges[side].map_or(EVERYWHERE[side], |edge| edge.at(size)))
}

/// The columns that a touch in `stage` covers; `None` if it never runs, or is not known.
pub(crate) fn columns(touch: &Touch<'_>, stage: usize, extents: &Extents, domain: [i64; 3]) -> Option<[Run; 2]> {
    let run = |axis: Axis| {
        let (size, [below, above]) = (domain[axis as usize], extents.stages[stage].pair(axis)?);
        let offset = touch.access.offset(axis)?;
        Some(meet([-below, size + above], region_run(touch, axis, size))?.map(|index| index + offset))
    };
    Some([run(Axis::I)?, run(Axis::J)?])
}

/// The levels that a touch covers, where its interval and its offset are fixed.
pub(crate) fn levels(effects: &Effects<'_>, touch: &Touch<'_>, size: i64) -> Option<Run> {
    let offset = touch.access.offset(Axis::K)?;
    Some(effects.levels(touch)?.map(|edge| edge.at(size) + offset))
}
