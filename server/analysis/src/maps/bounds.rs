//! Accesses that leave their array whatever the symbols are. One that only some sizes break is left to the launch.

use haloscope_ir::exact::{CountedRange, Expr, ExprKind, Frame, Routine, Sum, Use};
use haloscope_ir::{BinaryOp, DType, Diagnostic, VarId};

use super::assumptions::{Extents, inequalities};
use crate::rules::OUT_OF_BOUNDS;

/// No program is meant only for sizes at which a loop over them has fewer iterations.
const USUAL_TRIPS: i64 = 4;
const MAX_CORNERS: usize = 16;

/// An iteration at which a value may be greatest.
#[derive(Clone)]
struct Corner {
    value: Expr,
    /// Each counter that the value depends on with its own there, innermost first.
    counters: Vec<(VarId, Expr)>,
    /// That iteration runs if none of these is negative, and the guards hold.
    needs: Vec<Expr>,
    guards: Vec<Expr>,
}

/// Inequalities that make a guard hold. Of the two ways to differ, the left side is taken to be the greater.
fn sufficient(guard: &Expr) -> Option<Vec<Expr>> {
    match &guard.kind {
        ExprKind::Binary(BinaryOp::NotEqual, left, right)
            if guard.as_truth().is_none() && left.dtype == DType::Int64 =>
        {
            Some(vec![Expr::clone(left) - Expr::clone(right) - 1])
        }
        _ => inequalities(guard, true),
    }
}

impl Corner {
    /// At the end of a loop, and wherever a guard or an inner loop cuts it short.
    fn along(self, range: &CountedRange) -> Vec<Corner> {
        let counter = Expr::counter(range.counter);
        let factor = Sum::of(self.value.clone()).factor_of(&counter);
        let needs =
            [vec![range.end.clone() - counter.clone() - 1, counter.clone() - range.first.clone()], self.needs.clone()]
                .concat();
        let limit = |need: &Expr| {
            let own = Sum::of(need.clone()).factor_of(&counter);
            (own.unsigned_abs() == 1 && own * factor.signum() <= 0).then(|| counter.clone() - need.clone() * own)
        };
        let mut limits: Vec<_> = needs.iter().filter_map(limit).filter(|at| !at.mentions(range.counter)).collect();
        if factor == 0 && !self.needs.iter().chain(&self.guards).any(|own| own.mentions(range.counter)) {
            limits.truncate(1);
        }
        let at_limit = |at: Expr| {
            let moved = |expr: &Expr| expr.substitute(&|var| (var == range.counter).then(|| at.clone()));
            // Loops over the same range have the same needs.
            let mut open = Vec::new();
            for need in needs.iter().map(moved) {
                if need.as_integer().is_none_or(|room| room < 0) && !open.contains(&need) {
                    open.push(need);
                }
            }
            let counters =
                self.counters.iter().cloned().chain((factor != 0).then(|| (range.counter, at.clone()))).collect();
            Corner { value: moved(&self.value), counters, needs: open, guards: self.guards.iter().map(moved).collect() }
        };
        limits.into_iter().map(at_limit).collect()
    }
}

fn corners(own: &Use, value: Expr) -> Vec<Corner> {
    let mut corners = vec![Corner { value, counters: Vec::new(), needs: Vec::new(), guards: Vec::new() }];
    let mut is_under_data = false;
    for frame in own.context.iter().rev() {
        match frame {
            Frame::Unsure => return Vec::new(),
            Frame::Guard(condition) if condition.is_settled() => {}
            Frame::Guard(condition) if condition.is_pure() => {
                corners.iter_mut().for_each(|corner| match sufficient(condition) {
                    Some(needs) => corner.needs.extend(needs),
                    None => corner.guards.push(condition.clone()),
                })
            }
            Frame::Guard(_) => is_under_data = true,
            Frame::Loop(range) => {
                let is_known = range.first.is_pure() && range.end.is_pure();
                is_under_data |= !is_known;
                // A test of the data inside the loop may be what keeps its last iteration in range.
                corners.retain(|corner| !is_under_data || !corner.value.mentions(range.counter));
                if is_known {
                    corners = corners.into_iter().flat_map(|corner| corner.along(range)).take(MAX_CORNERS).collect();
                }
            }
        }
    }
    let settled = |mut corner: Corner| {
        corner.needs.extend(corner.guards.iter().map(sufficient).collect::<Option<Vec<_>>>()?.concat());
        (corner.value.is_settled() && corner.needs.iter().all(Expr::is_settled)).then_some(corner)
    };
    corners.into_iter().filter_map(settled).collect()
}

pub(super) fn overruns(routine: &Routine, uses: &[Use]) -> impl Iterator<Item = Diagnostic> {
    let extents = Extents::of(routine);
    uses.iter().filter_map(move |own| overrun(routine, &extents, own))
}

fn overrun(routine: &Routine, extents: &Extents<'_>, own: &Use) -> Option<Diagnostic> {
    let array = &routine[own.var];
    let sides =
        own.subscripts.as_ref()?.iter().zip(array.dimensions()).enumerate().flat_map(|pair| [(pair, 1), (pair, -1)]);
    let sides = sides.filter(|((_, (index, bounds)), _)| index.is_pure() && bounds.upper.is_settled());
    let mut extremes = sides.flat_map(|((dimension, (index, bounds)), sign)| {
        corners(own, index.clone() * sign).into_iter().map(move |corner| (dimension, bounds, sign, corner))
    });
    extremes.find_map(|(dimension, bounds, sign, Corner { value, counters, needs, .. })| {
        let excess = value.clone() - (if sign > 0 { &bounds.upper } else { &bounds.lower }).clone() * sign - 1;
        if excess.as_integer().is_some_and(|excess| excess < 0) {
            return None;
        }
        // A loop over one size may be meant to be short where the array has another.
        let is_one_size = value.any(&|part| part.var().is_some_and(|var| bounds.upper.mentions(var)));
        let mut usual = extents.assumptions(own, USUAL_TRIPS)?;
        let is_outside = if is_one_size { usual.imply(&excess) } else { extents.assumptions(own, 1)?.imply(&excess) };
        if !is_outside || !needs.iter().all(|need| usual.imply(need)) {
            return None;
        }
        let [index, upper] = [&(value * sign), &bounds.upper].map(|own| routine.spell(own));
        let name = if array.name.is_empty() { "this array".to_owned() } else { format!("`{}`", array.name) };
        let message =
            format!("{name} is accessed at index {index} in dimension {}, but it has only 0 to {upper}", dimension + 1);
        let named = counters.iter().filter(|(counter, _)| !routine[*counter].name.is_empty());
        Some(named.fold(OUT_OF_BOUNDS.at(own.span, message).about(array.name.clone()), |diagnostic, (counter, at)| {
            diagnostic
                .related(routine[*counter].span, format!("`{}` reaches {}", routine[*counter].name, routine.spell(at)))
        }))
    })
}
