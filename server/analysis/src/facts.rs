//! What `inspect` reports. These follow GT4Py, even where its answer is unsound; rules and launches do not use them.

use std::fmt;

use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{Anchor, Axis, Edge, Offset, Role, Stmt, StmtKind, VarId};
use serde::Serialize;

use crate::effects::{Effects, Stage, Touch};
use crate::extents::{Extents, Link};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AccessKind {
    None,
    Read,
    /// Written before any read. The old values need not be dead: the write can be partial.
    Write,
    ReadWrite,
}

impl AccessKind {
    pub fn reads(self) -> bool {
        matches!(self, AccessKind::Read | AccessKind::ReadWrite)
    }

    pub fn writes(self) -> bool {
        matches!(self, AccessKind::Write | AccessKind::ReadWrite)
    }

    pub(crate) fn of(reads: bool, writes: bool) -> AccessKind {
        [[AccessKind::None, AccessKind::Write], [AccessKind::Read, AccessKind::ReadWrite]][usize::from(reads)]
            [usize::from(writes)]
    }
}

impl fmt::Display for AccessKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["none", "read", "write", "read_write"][*self as usize])
    }
}

/// A boundary on one axis.
#[derive(Clone, Debug, Default)]
pub struct Reach {
    /// Points below and above the domain. They can be negative.
    pub points: [i64; 2],
    pub why: [Vec<Link>; 2],
}

#[derive(Clone, Debug)]
pub struct VarFacts {
    pub access: AccessKind,
    /// In I, J and K; `None` where an offset or an interval is not known.
    pub boundary: [Option<Reach>; 3],
}

impl VarFacts {
    /// Widens these facts by those of another build of the same stencil.
    pub fn widen(&mut self, other: &VarFacts) {
        if self.access == AccessKind::None {
            self.boundary = other.boundary.clone();
        }
        for (own, other) in self.boundary.iter_mut().zip(&other.boundary).filter(|_| other.access != AccessKind::None) {
            *own = own.take().zip(other.as_ref()).map(|(mut own, other)| {
                for side in 0..2 {
                    if other.points[side] > own.points[side] {
                        (own.points[side], own.why[side]) = (other.points[side], other.why[side].clone());
                    }
                }
                own
            });
        }
        self.access =
            AccessKind::of(self.access.reads() || other.access.reads(), self.access.writes() || other.access.writes());
    }
}

#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub effects: &'a Effects<'a>,
    pub extents: &'a Extents,
}

impl Facts<'_> {
    pub fn var(&self, var: VarId) -> VarFacts {
        let access = self.access(var);
        if access == AccessKind::None || self.effects.kernel[var].role == Role::Scalar {
            return VarFacts { access, boundary: std::array::from_fn(|_| Some(Reach::default())) };
        }
        let touches = || self.effects.reads(var).chain(self.effects.writes(var));
        let hull = self.extents.hull(touches());
        let is_written = self.effects.writes(var).next().is_some();
        let horizontal = |axis| {
            let mut points = hull.pair(axis)?;
            if is_written {
                points = points.map(|points| points.max(0));
            }
            let chain = |side: usize| {
                let cause = hull.cause(axis, side).filter(|_| points[side] != 0);
                cause.map_or_else(Vec::new, |touch| self.extents.chain(self.effects, touch, axis, side))
            };
            Some(Reach { points, why: [chain(0), chain(1)] })
        };
        VarFacts { access, boundary: [horizontal(Axis::I), horizontal(Axis::J), self.vertical(touches())] }
    }

    fn access(&self, var: VarId) -> AccessKind {
        let happens = |touch: &&Touch<'_>| self.extents.happens(touch);
        let writes = self.effects.writes(var).filter(happens);
        let first_certain = writes.clone().find(|write| write.is_certain()).map_or(usize::MAX, |write| write.index);
        let early = self.effects.reads(var).filter(happens).take_while(|read| read.index < first_certain);
        let reads_old_values = early.inspect(|_| checkpoint()).any(|read| {
            let earlier =
                writes.clone().take_while(|write| write.index < read.index).filter(|write| !write.place.is_doubtful);
            !read.place.config.is_covered_by(&earlier.map(|write| &write.place.config).collect::<Vec<_>>(), &mut 256)
        });
        AccessKind::of(reads_old_values, writes.clone().next().is_some())
    }

    fn vertical<'t>(&self, touches: impl Iterator<Item = &'t Touch<'t>>) -> Option<Reach> {
        let mut furthest: [Option<(i64, &Touch<'_>)>; 2] = [None; 2];
        for touch in touches.filter(|touch| !touch.place.in_index) {
            let interval = &self.effects.sweep(touch)?.interval;
            let (offset, [start, end]) = match (&touch.access.offsets[2], interval.fixed()) {
                (Offset::Constant(offset), Some(edges)) => (*offset, edges),
                (Offset::Unknown, _) => return None,
                (Offset::Constant(_), None) if interval.is_unknown() => return None,
                _ => continue,
            };
            let below = (start.anchor == Anchor::Start).then_some(-start.offset - offset);
            let above = (end.anchor == Anchor::End).then_some(end.offset + offset);
            for (known, points) in furthest.iter_mut().zip([below, above]) {
                if points > known.map(|(points, _)| points) {
                    *known = points.map(|points| (points, touch));
                }
            }
        }
        let why = [0, 1].map(|side| {
            let found = furthest[side].filter(|&(points, _)| points != 0);
            Vec::from_iter(
                found.map(|(points, touch)| Link::new(self.effects, touch, Axis::K, [-points, points][side])),
            )
        });
        Some(Reach { points: furthest.map(|side| side.map_or(0, |(points, _)| points)), why })
    }

    /// The fewest levels that the intervals fit in; `None` where that depends on something unknown.
    pub fn min_k_size(&self) -> Option<i64> {
        let is_lost = |stage: &Stage| stage.sweep.is_none();
        let sweeps = || self.effects.sweeps.iter().filter(|entry| !entry.sweep.body.is_empty());
        if self.effects.stages.iter().any(is_lost) || sweeps().any(|entry| entry.sweep.interval.is_unknown()) {
            return None;
        }
        let certain = sweeps().filter(|entry| entry.config.is_unconditional() && is_never_empty(&entry.sweep.body));
        let widest = levels_needed(sweeps().filter_map(|entry| entry.sweep.interval.fixed()));
        (levels_needed(certain.filter_map(|entry| entry.sweep.interval.fixed())) == widest).then_some(widest)
    }
}

fn is_never_empty(body: &[Stmt]) -> bool {
    body.iter().any(|statement| match &statement.kind {
        StmtKind::Undecided { then, otherwise, .. } => is_never_empty(then) && is_never_empty(otherwise),
        _ => true,
    })
}

fn levels_needed(intervals: impl Iterator<Item = [Edge; 2]>) -> i64 {
    let (mut at_start, mut at_end, mut across) = (0, 0, 0);
    for [start, end] in intervals.filter(|&interval| interval != [Edge::START, Edge::END]) {
        match (start.anchor, end.anchor) {
            (Anchor::Start, Anchor::End) => across = across.max(start.offset - end.offset + 1),
            (Anchor::Start, Anchor::Start) => at_start = at_start.max(end.offset),
            (Anchor::End, _) => at_end = at_end.max(-start.offset),
        }
    }
    across.max(at_start + at_end)
}
