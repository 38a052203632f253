//! Holds every access against its array, over the ranges that the launch gives.

use std::sync::Arc;

use haloscope_ir::operator::{Dimension, DimensionKind, Index, Kind, Part, Role, Term};
use haloscope_ir::{Diagnostic, Name, counted};

use super::dimensions::End;
use super::names::is_thickness;
use super::{Checker, MAX_INDEX};
use crate::operator::{Statement, Touch};
use crate::rules::OUT_OF_BOUNDS;

/// An access that leaves its array on one side of an axis.
struct Excess<'a> {
    touch: &'a Touch<'a>,
    axis: usize,
    side: usize,
    points: i64,
    /// The index, unless the size is not known.
    index: Option<i64>,
    /// The end of the loop at which it happens, and how many of its points make one of the index.
    end: Option<(Name, End<'a>, i64)>,
}

impl<'a> Checker<'a> {
    pub(super) fn accesses(&mut self) {
        let mut worst: Vec<Excess<'a>> = Vec::new();
        for statement in self.uses.statements.iter().filter(|own| self.certainly_runs(own)) {
            for touch in statement.touches.iter().filter(|touch| touch.is_certain) {
                let places = (0..touch.access.indices.len()).flat_map(|axis| [(axis, 0), (axis, 1)]);
                for excess in places.filter_map(|(axis, side)| self.excess(statement, touch, axis, side)) {
                    let key = |own: &Excess<'a>| (&own.touch.access.function.name, own.axis, own.side);
                    match worst.iter_mut().find(|own| key(own) == key(&excess)) {
                        Some(known) if known.points >= excess.points => {}
                        Some(known) => *known = excess,
                        None => worst.push(excess),
                    }
                }
            }
        }
        worst.iter().for_each(|excess| self.report(self.describe(excess)));
    }

    fn certainly_runs(&self, statement: &Statement<'_>) -> bool {
        let is_empty = |own: &&Arc<Dimension>| match [0, 1].map(|side| self.loop_end(statement, own, side)) {
            [Some(first), Some(last)] => first > last,
            _ => false,
        };
        !statement.is_tangled && statement.equation.unknown_region.is_none() && !statement.loops.iter().any(is_empty)
    }

    /// Of a root dimension or a part of one.
    fn part_end(&self, dimension: &Arc<Dimension>, side: usize) -> Option<i64> {
        let DimensionKind::Part(parent, part) = &dimension.kind else {
            return self.range_of(dimension)?.ends[side].value;
        };
        if self.launch.is_open
            || self.launch.arguments.iter().any(|own| is_thickness(&own.name, &dimension.root().name))
        {
            return None;
        }
        let (from, shift) = match (*part, side) {
            (Part::Left(_), 0) | (Part::Right(_), 1) => (side, 0),
            (Part::Left(points), _) => (0, points? - 1),
            (Part::Right(points), _) => (1, 1 - points?),
            (Part::Middle(points), _) => (side, points[side]? * [1, -1][side]),
        };
        Some(self.part_end(parent, from)? + shift)
    }

    /// The first or the last point of a loop at which the statement runs.
    fn loop_end(&self, statement: &Statement<'_>, dimension: &Arc<Dimension>, side: usize) -> Option<i64> {
        let mut guards = statement.guards.iter().filter(|guard| guard.root().name == dimension.root().name);
        let step = guards.try_fold(1, |step, guard| match self.factor(guard)? {
            factor if step == 1 || factor == 1 => Some(step * factor),
            _ => None,
        })?;
        let end = self.part_end(dimension, side)?;
        Some(if side == 0 { end + (-end).rem_euclid(step) } else { end - end.rem_euclid(step) })
    }

    /// The value of a term that is made of the launch's bounds.
    fn whole(&self, term: &Term) -> Option<i64> {
        let value = match term.kind() {
            Kind::Integer(value) => *value,
            Kind::Symbol(symbol) if symbol.role == Role::Bound => self.verdict.scalar(&symbol.name)?.as_int()?,
            Kind::Sum(parts) => parts.iter().try_fold(0, |sum: i64, part| sum.checked_add(self.whole(part)?))?,
            Kind::Product(parts) => parts.iter().try_fold(1, |all: i64, part| all.checked_mul(self.whole(part)?))?,
            _ => return None,
        };
        (value.unsigned_abs() < MAX_INDEX as u64).then_some(value)
    }

    fn excess(&self, statement: &Statement<'a>, touch: &'a Touch<'a>, axis: usize, side: usize) -> Option<Excess<'a>> {
        let Index { dimension, offset, rest } = &touch.access.indices[axis];
        let allocation = self.allocations.iter().find(|own| *own.function == touch.access.function)?;
        let (size, margin) = (allocation.sizes[axis], allocation.margins[axis]?[side]);
        let offset = *offset as i64 + rest.as_ref().map_or(Some(0), |rest| self.whole(rest))?;
        let is_conditional = statement
            .guards
            .iter()
            .any(|guard| matches!(guard.kind, DimensionKind::Conditional { condition: Some(_), .. }));
        let (index, end) = match dimension {
            None if is_conditional => return None,
            None => (Some(offset), None),
            Some(own) if matches!(own.kind, DimensionKind::Stepping(_)) => return None,
            // Where the points of a sparse function lie is data.
            Some(own) if own.is_space() && statement.equation.sparse.is_some() => return None,
            Some(own) => {
                let (around, range) = (statement.loop_of(own)?, self.range_of(own)?);
                let end = range.ends[side];
                // A condition may keep the access inside, but Devito holds a given bound against it all the same.
                if is_conditional && (end.argument.is_none() || own.parent().is_some() || around.parent().is_some()) {
                    return None;
                }
                let factor = own.lineage().try_fold(1, |all: i64, own| all.checked_mul(self.factor(own)?))?;
                let index = self.loop_end(statement, around, side).map(|point| point / factor + offset);
                let is_at_last = end.is_last && around.parent().is_none() && statement.guards.is_empty();
                if index.is_none() && !(is_at_last && *own == allocation.function.axes()[axis].dimension) {
                    return None;
                }
                (index, Some((range.dimension.bound_names()[side].clone(), end, factor)))
            }
        };
        let beyond = match index {
            None => offset,
            Some(index) if side == 0 => -index,
            Some(index) => index - (size? - 1),
        };
        (beyond > margin).then_some(Excess { touch, axis, side, points: beyond - margin, index, end })
    }

    fn describe(&self, excess: &Excess<'_>) -> Diagnostic {
        let Excess { touch, axis, side, points, index, end } = excess;
        let function = &touch.access.function;
        let (name, own) = (&function.name, &function.axes()[*axis]);
        let (verb, direction) = (if touch.is_write { "written" } else { "read" }, ["below", "above"][*side]);
        let has_halo = own.halo.is_some_and(|halo| halo[*side] > 0);
        let place = index
            .map_or(format!("in `{}`", own.dimension.name), |index| format!("at {} = {index}", own.dimension.name));
        let limit = if has_halo {
            format!("its halo of {}", own.halo.unwrap_or_default()[*side])
        } else {
            "its array".to_owned()
        };
        let mut message =
            format!("`{name}` is {verb} {place}, which is {} {direction} {limit}", counted(points, "point"));
        let mut helps = Vec::new();
        if let Some((bound, End { value: Some(value), argument, .. }, factor)) = end {
            message = format!("with `{bound}` at {value}, {message}");
            let legal = if *side == 0 {
                points.saturating_mul(*factor).saturating_add(*value)
            } else {
                (value / factor - points + 1).saturating_mul(*factor).saturating_sub(1)
            };
            helps.push(format!("pass {}", self.spelt(argument.map_or(bound, |own| &own.name), legal)));
        }
        if own.dimension.is_space() && end.is_some() {
            helps.push(format!("give `{name}` a wider halo with `space_order`"));
        }
        let argument = end.as_ref().and_then(|(_, end, _)| end.argument);
        let diagnostic =
            OUT_OF_BOUNDS.at(argument.map_or(self.launch.span, |own| own.span), message).about(name.clone());
        let help = (!helps.is_empty()).then(|| helps.join(", or "));
        Diagnostic { help, ..diagnostic.related(touch.access.span, format!("`{name}` is {verb} here")) }
    }
}
