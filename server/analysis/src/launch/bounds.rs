//! Exact bounds, from the accesses and the actual domain.

use haloscope_ir::{Access, Axis, Diagnostic, Expr, ExprKind, Interval, Offset, Var, VarId, counted};

use super::{Checker, Frame};
use crate::cells::{self, Run};
use crate::rules::{OUT_OF_BOUNDS, with_chain};
use crate::{AccessKind, Touch};

/// Whether the level of an access is left for the executor to check. Every other level, and all that an access does in
/// I and J, is proven before the launch.
/// `conditions` are those that the access stands under.
pub fn is_checked_at_run_time(var: &Var, access: &Access, interval: &Interval, conditions: &[&Expr]) -> bool {
    // A condition may be what keeps an offset in range. For a temporary, which has no halo, any condition may.
    let may_guard = |condition: &&Expr| {
        let mut tests_the_level = false;
        condition.walk(&mut |part| tests_the_level |= matches!(part.kind, ExprKind::Level));
        tests_the_level || !var.is_parameter()
    };
    let is_proven = |offset| interval.fixed().is_some() && (offset == 0 || !conditions.iter().any(may_guard));
    var.axes.is_some_and(|axes| axes.has(Axis::K)) && !access.offset(Axis::K).is_some_and(is_proven)
}

/// The first index and the end of what is touched on one axis, each with a touch that gets that far.
type Hull<'a> = Option<[(i64, &'a Touch<'a>); 2]>;

impl<'a> Checker<'a> {
    /// Places an array around the domain. One that is given must hold every cell; any other is made to.
    pub(super) fn frame(&mut self, id: VarId, domain: [i64; 3]) -> Frame {
        let var = &self.facts.effects.kernel[id];
        let mut frame = Frame { origin: [0; 3], size: [1; 3] };
        let hulls = self.hulls(id, domain);
        for axis in self.axes(id).iter() {
            let (at, hull) = (axis as usize, hulls[axis as usize]);
            let [first, end] = hull.map_or([0, 0], |hull| hull.map(|(index, _)| index));
            let (origin, size) = match self
                .arguments
                .get(id.0)
                .filter(|_| self.reported[id.0].access != AccessKind::None || hull.is_some())
            {
                Some(given) => {
                    let is_free = given.origin.is_none() && given.size.is_none();
                    let origin = if is_free { self.origin(id, axis).max(-first) } else { self.origin(id, axis) };
                    let needed = origin + end.max(domain[at] + self.halo(id, axis, 1));
                    (origin, given.size.map_or(needed, |size| size[at]))
                }
                None if var.is_parameter() => (0, self.arguments[id.0].size.map_or(domain[at], |size| size[at])),
                None if axis == Axis::K => (0, domain[at]),
                None => (-first.min(0), end.max(1) - first.min(0)),
            };
            (frame.origin[at], frame.size[at]) = (origin, size);
            for (side, is_outside) in [origin + first < 0, origin + end > size].into_iter().enumerate() {
                if let Some(hull) = hull.filter(|_| is_outside) {
                    let overrun = self.overrun(hull[side], axis, side, domain[at], [origin, size]);
                    self.report.push(overrun);
                }
            }
        }
        frame
    }

    fn hulls(&self, id: VarId, domain: [i64; 3]) -> [Hull<'a>; 3] {
        let effects = self.facts.effects;
        let mut hulls: [Hull<'a>; 3] = [None; 3];
        for touch in effects.reads(id).chain(effects.writes(id)).filter(|_| !domain.contains(&0)) {
            // A run-time bound of an interval is read in every stage of that interval.
            let in_interval = |&stage: &usize| effects.stages[stage].sweep == touch.place.sweep;
            let stages: Vec<_> = touch
                .stage
                .map_or_else(|| (0..effects.stages.len()).filter(in_interval).collect(), |stage| vec![stage]);
            for [i, j] in
                stages.into_iter().filter_map(|stage| cells::columns(touch, stage, self.facts.extents, domain))
            {
                for (hull, run) in hulls.iter_mut().zip([Some(i), Some(j), self.levels(touch, domain[2])]) {
                    let Some([first, end]) = run else { continue };
                    let [low, high] = hull.get_or_insert([(first, touch), (end, touch)]);
                    if first < low.0 {
                        *low = (first, touch);
                    }
                    if end > high.0 {
                        *high = (end, touch);
                    }
                }
            }
        }
        hulls
    }

    /// The levels of a touch, where they can be proven now.
    fn levels(&self, touch: &Touch<'_>, size: i64) -> Option<Run> {
        let effects = self.facts.effects;
        let interval = &effects.sweep(touch)?.interval;
        let conditions: Vec<_> = effects.guards_of(touch).map(|guard| effects.guards[guard].condition).collect();
        if !is_checked_at_run_time(&effects.kernel[touch.access.var], touch.access, interval, &conditions) {
            return cells::levels(effects, touch, size);
        }
        let constant = |index: &Expr| Some(index.constant()?.as_int()?.clamp(-cells::LARGE, cells::LARGE));
        let edges = interval.fixed().filter(|_| conditions.is_empty())?;
        match &touch.access.offsets[2] {
            Offset::Absolute(level) => constant(level).map(|level| [level, level + 1]),
            Offset::Variable(offset) => constant(offset).map(|offset| edges.map(|edge| edge.at(size) + offset)),
            _ => None,
        }
    }

    fn overrun(
        &self,
        (index, touch): (i64, &Touch<'_>),
        axis: Axis,
        side: usize,
        domain: i64,
        [origin, size]: [i64; 2],
    ) -> Diagnostic {
        let var = &self.facts.effects.kernel[touch.access.var];
        let name = &var.name;
        let (message, help) = if !var.is_parameter() {
            let level = [index, index - 1][side];
            (
                format!(
                    "the temporary `{name}` is used at level {level} in K, but the domain has {}",
                    counted(size, "level")
                ),
                "use a domain with more levels".to_owned(),
            )
        } else if side == 0 {
            let message = format!(
                "`{name}` needs {} below the domain in {axis}, but its origin leaves {origin}",
                counted(-index, "point")
            );
            (message, format!("raise its origin in {axis} to {}, with `--origin {name}=…`", -index))
        } else {
            let parts = format!(
                "origin {origin} + domain {domain} {} {}",
                if index < domain { "-" } else { "+ halo" },
                (index - domain).abs()
            );
            let message = format!(
                "`{name}` needs {} in {axis} ({parts}), but its array has {size}",
                counted(origin + index, "point")
            );
            (message, "pass a larger array, or a smaller `--domain`".to_owned())
        };
        let diagnostic = OUT_OF_BOUNDS.at(touch.access.span, message).about(name.clone()).help(help);
        match axis {
            Axis::K => diagnostic,
            _ => with_chain(diagnostic, &self.facts.extents.chain(self.facts.effects, touch.index, axis, side), axis),
        }
    }
}
