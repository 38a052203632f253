//! The minimum and the maximum of each dimension.

use std::sync::Arc;

use haloscope_ir::operator::{Dimension, DimensionKind, Kind, Passed, Value};
use haloscope_ir::{DType, Name, Scalar, counted};

use super::{Checker, MAX_INDEX};
use crate::launch::INVALID_RANGE;
use crate::launch::arguments::mismatch;

pub(super) struct Range<'a> {
    pub dimension: &'a Arc<Dimension>,
    pub size: Option<i64>,
    pub ends: [End<'a>; 2],
}

#[derive(Clone, Copy, Default)]
pub(super) struct End<'a> {
    pub value: Option<i64>,
    /// It is the last point, whatever the size.
    pub is_last: bool,
    pub argument: Option<&'a Passed>,
}

impl<'a> Checker<'a> {
    pub(super) fn dimensions(&mut self) {
        for &dimension in &self.uses.dimensions {
            let has_loop = self.uses.statements.iter().any(|statement| statement.loop_of(dimension).is_some());
            let is_given = dimension.bound_names().iter().any(|name| self.passed(name).is_some());
            let size = self.size(dimension, has_loop);
            if dimension.parent().is_none() && (has_loop || is_given) {
                let ends = [0, 1].map(|side| self.end(dimension, size, side, has_loop));
                let range = Range { dimension, size, ends };
                self.check_order(&range);
                self.ranges.push(range);
            }
        }
    }

    pub(super) fn range_of(&self, dimension: &Arc<Dimension>) -> Option<&Range<'a>> {
        self.ranges.iter().find(|range| range.dimension.name == dimension.root().name)
    }

    /// The size of a dimension on a grid, if it lies on one.
    fn on_grid(&self, dimension: &Dimension) -> Option<Option<i64>> {
        let mut axes = self.grids.iter().flat_map(|grid| grid.dimensions.iter().zip(&grid.shape));
        axes.find(|(own, _)| own.name == dimension.name).map(|(_, size)| *size)
    }

    fn size(&mut self, dimension: &Arc<Dimension>, has_loop: bool) -> Option<i64> {
        let (name, sizes) = (dimension.size_name(), self.sizes_of(dimension));
        let (size, origin) = match (self.on_grid(dimension), sizes.iter().max_by_key(|(_, size)| size.is_some())) {
            (Some(Some(size)), _) if !self.is_run() || sizes.is_empty() => {
                (Some(size), "the shape of the grid".to_owned())
            }
            (_, Some((allocation, size))) => (*size, format!("the shape of `{}`", allocation.function.name)),
            _ => return None,
        };
        let given = self.passed(&name).and_then(|passed| Some((passed, self.integer(passed)?)));
        match (size, given) {
            (Some(size), Some((passed, given))) if self.is_run() && given != size => {
                self.report(mismatch(&name, passed.span, format!("is given as {given}, but {origin} makes it {size}")));
            }
            (None, _) if self.is_run() && !self.verdict.is_refusal() => self.miss(&name, DType::Int64),
            _ if has_loop || self.is_run() => self.derive(&name, size, origin),
            _ => {}
        }
        size
    }

    /// The argument for one end. `t` stands for `time`, and a dimension's own name for its maximum.
    fn argument(&self, dimension: &Arc<Dimension>, side: usize) -> Option<&'a Passed> {
        let is_ring = |own: &Dimension| match &own.kind {
            DimensionKind::Stepping(parent) => parent.name == dimension.name,
            _ => false,
        };
        let mut names: Vec<Name> = Vec::new();
        for ring in self.uses.dimensions.iter().filter(|own| is_ring(own)) {
            names.extend((side == 1).then(|| ring.name.clone()).into_iter().chain([ring.bound_names()[side].clone()]));
        }
        names.extend(
            [dimension.bound_names()[side].clone()].into_iter().chain((side == 1).then(|| dimension.name.clone())),
        );
        names.iter().find_map(|name| self.passed(name))
    }

    fn end(&mut self, dimension: &Arc<Dimension>, size: Option<i64>, side: usize, has_loop: bool) -> End<'a> {
        let name = &dimension.bound_names()[side];
        if let Some(passed) = self.argument(dimension, side) {
            let (value, origin) = self.given_end(dimension, size, side, passed);
            self.derive(name, value, origin);
            return End { value, is_last: false, argument: Some(passed) };
        }
        // What is not known can reach further, and bring a ring or a size.
        if self.launch.is_open || self.uses.is_open() && !dimension.is_space() {
            self.derive(name, None, "it depends on what is not known");
            return End::default();
        }
        // Where space has too thin a halo, Devito shrinks the range; that is reported and not followed.
        let reach = if dimension.is_space() { Some(0) } else { self.furthest(dimension, side) };
        let is_sized = size.is_some() || !self.sizes_of(dimension).is_empty() || self.on_grid(dimension).is_some();
        let (value, origin) = match (side, reach) {
            (0, _) if has_loop && self.has_only_bare_rings(dimension) => {
                self.miss(name, DType::Int64);
                return End::default();
            }
            (0, Some(0)) => (Some(0), "the first point".to_owned()),
            (0, _) => (reach, "the furthest reach backwards".to_owned()),
            (_, Some(0)) if is_sized => (size.map(|size| size - 1), "the last point".to_owned()),
            _ if is_sized => {
                let origin = format!("`{}` - 1, less the furthest reach forwards", dimension.size_name());
                (size.zip(reach).map(|(size, reach)| size - 1 - reach), origin)
            }
            _ if let Some(found) = self.last_snapshot(dimension) => found,
            _ if !has_loop || dimension.is_space() && self.has_unseen_grid => (None, "it is not known".to_owned()),
            _ => {
                self.miss(name, DType::Int64);
                return End::default();
            }
        };
        self.derive(name, value, origin);
        End { value, is_last: side == 1 && is_sized && reach == Some(0), argument: None }
    }

    /// Devito takes the first step from no bare array for a ring, and from no subsampled function.
    fn has_only_bare_rings(&self, dimension: &Dimension) -> bool {
        let mut timed = self
            .uses
            .functions
            .iter()
            .filter_map(|function| {
                let mut axes =
                    function.axes().iter().filter(|axis| axis.is_ring() || axis.dimension.parent().is_none());
                let axis = axes.find(|axis| axis.dimension.root().name == dimension.name)?;
                Some(axis.is_ring() && matches!(self.value(&function.name), Some(Value::Allocation(..))))
            })
            .peekable();
        timed.peek().is_some() && timed.all(|is_bare_ring| is_bare_ring)
    }

    /// On a grid, a bound counts as an index of Python does.
    fn given_end(
        &mut self,
        dimension: &Dimension,
        size: Option<i64>,
        side: usize,
        passed: &Passed,
    ) -> (Option<i64>, String) {
        let origin = if passed.name == dimension.bound_names()[side] {
            "given".to_owned()
        } else {
            format!("given as `{}`", passed.name)
        };
        let Some(given) = self.integer(passed) else { return (None, origin) };
        let is_on_grid = self.on_grid(dimension).is_some();
        let Some(size) = size.filter(|_| is_on_grid) else {
            let may_wrap = given < 0 && (is_on_grid || self.has_unseen_grid && dimension.kind == DimensionKind::Space);
            return ((!may_wrap).then_some(given), origin);
        };
        let index = if given < 0 { given + size } else { given };
        if [index >= size, index < 0][side] {
            let (name, points) = (&passed.name, counted(size, "point"));
            let message = format!("`{name}` is {given}, which leaves none of the {points} in `{}`", dimension.name);
            self.report(INVALID_RANGE.at(passed.span, message).about(name.clone()));
            return (None, origin);
        }
        match index.min(size - 1).max(0) {
            value if value == given => (Some(value), origin),
            value if value == index => (Some(value), format!("{origin}: {given} counts from the end")),
            value => (Some(value), format!("{origin}: {given} is cut off at the edge of the grid")),
        }
    }

    /// How far any index goes below or above the current point of a dimension that has no halo.
    fn furthest(&self, dimension: &Arc<Dimension>, side: usize) -> Option<i64> {
        let touches = self.uses.statements.iter().flat_map(|statement| &statement.touches);
        let mut furthest = 0;
        for index in touches.flat_map(|touch| &touch.access.indices) {
            let Some(own) = index.dimension.as_ref().filter(|own| own.root().name == dimension.name) else { continue };
            if index.rest.as_ref().is_some_and(|rest| rest.any(&|part| matches!(part.kind(), Kind::Unknown(_)))) {
                return None;
            } else if !matches!(own.kind, DimensionKind::Part(..)) {
                furthest = furthest.max(index.offset as i64 * [-1, 1][side]);
            }
        }
        Some(furthest)
    }

    /// The last point of a dimension for which every subsampled function has a slot.
    fn last_snapshot(&self, dimension: &Arc<Dimension>) -> Option<(Option<i64>, String)> {
        let ends = self.uses.dimensions.iter().filter(|own| own.root().name == dimension.name).filter_map(|own| {
            let DimensionKind::Conditional { condition, .. } = &own.kind else { return None };
            let &(allocation, slots) = self.sizes_of(own).first()?;
            let last = self.factor(own).zip(slots).filter(|_| condition.is_none());
            let origin = format!("the last step that `{}` has a slot for", allocation.function.name);
            Some((last.and_then(|(factor, slots)| factor.checked_mul(slots)).map(|end| end.min(MAX_INDEX) - 1), origin))
        });
        ends.min()
    }

    /// Every how many points of its parent a dimension has one.
    pub(super) fn factor(&self, dimension: &Dimension) -> Option<i64> {
        let DimensionKind::Conditional { factor: Some(factor), .. } = &dimension.kind else { return Some(1) };
        let factor = match self.value(&format!("{}f", dimension.name)) {
            Some(Value::Scalar(Some(Scalar::Int(given)), _)) => Some(*given),
            Some(_) => None,
            None => self.replacement_of(dimension).map_or(factor.as_integer(), |new| match &new?.kind {
                DimensionKind::Conditional { factor, .. } => factor.as_ref()?.as_integer(),
                _ => None,
            }),
        };
        factor.filter(|factor| (1..MAX_INDEX).contains(factor))
    }

    /// What an override brings in place of a dimension. The inner `None` is one that is not known.
    fn replacement_of(&self, dimension: &Dimension) -> Option<Option<&'a Dimension>> {
        self.uses.functions.iter().find_map(|function| {
            let axis = function.axes().iter().position(|own| own.dimension.name == dimension.name)?;
            match self.value(&function.name)? {
                Value::Function(new) => Some(new.axes().get(axis).map(|own| &*own.dimension)),
                Value::Unknown => Some(None),
                _ => None,
            }
        })
    }

    fn check_order(&mut self, range: &Range<'_>) {
        let [End { value: Some(first), .. }, End { value: Some(last), .. }] = range.ends else { return };
        if last < first - 1 {
            let [min, max] = range.dimension.bound_names();
            let blamed = range.ends.iter().rev().find_map(|end| end.argument);
            let message = format!("`{max}` is {last}, which is more than one below `{min}`, {first}");
            let diagnostic = INVALID_RANGE.at(blamed.map_or(self.launch.span, |own| own.span), message);
            let help = format!("{} is the least maximum, and runs nothing", first - 1);
            self.report(diagnostic.about(blamed.map_or(max, |own| own.name.clone())).help(help));
        }
    }
}
