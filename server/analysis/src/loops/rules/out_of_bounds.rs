use haloscope_ir::{Diagnostic, Role, counted};

use super::Quote;
use crate::loops::linear::{Linear, can_hold};
use crate::loops::trace::Cell;
use crate::loops::witness::{Side, Witness};
use crate::loops::{Certainty, Touch, Trace, Use};
use crate::rules::OUT_OF_BOUNDS;

pub(super) fn check(trace: &Trace<'_>, quote: Quote<'_>, report: &mut Vec<Diagnostic>) {
    let is_checked = |touch: &&Touch<'_>| {
        let is_sure = touch.certainty > Certainty::Perhaps && !touch.context.is_condensed;
        matches!(touch.kind, Use::Read | Use::Write) && is_sure && !touch.is_whole
    };
    for touch in trace.touches.iter().filter(is_checked) {
        let (var, bounds) = (&trace.kernel[touch.var], trace.values.bounds_at(touch));
        for (dimension, side) in
            (0..touch.cells.len()).flat_map(|dimension| [(dimension, Side::Low), (dimension, Side::High)])
        {
            let Some(bound) = &bounds[dimension][side as usize] else { continue };
            // Old code declares a last extent of 1 where it means `*`.
            let is_placeholder = side == Side::High
                && dimension + 1 == bounds.len()
                && bound.as_number() == Some(1)
                && (var.role != Role::Temporary || var.declared.is_aliased);
            let Some((excess, witness)) = overshoot(trace, touch, dimension, side, bound).filter(|_| !is_placeholder)
            else {
                continue;
            };
            let place = if side == Side::Low { "below the lower" } else { "above the upper" };
            let of_dimension =
                if bounds.len() > 1 { format!(" of dimension {}", dimension + 1) } else { String::new() };
            let message =
                format!("`{}` reaches {} {place} bound{of_dimension}", quote(touch.span), counted(excess, "element"));
            let mut diagnostic = OUT_OF_BOUNDS.at(touch.span, message).about(trace.kernel[touch.root].name.clone());
            for own in witness.fixed.iter().map(|&(index, _)| &trace.loops[index]) {
                diagnostic = diagnostic.related(own.span, "at one end of this loop");
            }
            let declared = var.declared.shape[dimension][side as usize]
                .as_ref()
                .filter(|_| matches!(var.role, Role::Field | Role::Temporary));
            report.push(
                declared.into_iter().fold(diagnostic, |diagnostic, bound| diagnostic.related(bound.span, "the bound")),
            );
        }
    }
}

/// By how much an index certainly passes `bound`, whatever the sizes are, and in which iteration.
fn overshoot<'t, 'k>(
    trace: &'t Trace<'k>,
    touch: &Touch<'k>,
    dimension: usize,
    side: Side,
    bound: &Linear,
) -> Option<(i64, Witness<'t, 'k>)> {
    let index = match (&touch.cells[dimension], side) {
        (Cell::At(index), _)
        | (Cell::Range { first: index, is_dense: true, .. }, Side::Low)
        | (Cell::Range { last: index, is_dense: true, .. }, Side::High) => index,
        _ => return None,
    };
    let mut excess = if side == Side::Low { bound - index } else { index - bound };
    // Most accesses are settled by the ends of their loops alone.
    let mut at_ends = excess.clone();
    for counter in touch.context.loops.iter().rev().filter_map(|&index| trace.loops[index].counter.as_ref()) {
        let is_last = at_ends.coefficient(counter.atom).signum() == counter.step.unwrap_or(1).signum();
        at_ends = at_ends.substitute(counter.atom, if is_last { &counter.last } else { &counter.first });
    }
    at_ends.as_number().filter(|&points| points > 0)?;
    let mut witness = Witness::new(trace, touch, vec![excess.clone()]);
    // An empty section may lie anywhere.
    witness.conditions.extend(
        touch
            .cells
            .iter()
            .filter_map(|cell| if let Cell::Range { first, last, .. } = cell { Some(last - first) } else { None }),
    );
    for &index in touch.context.loops.iter().rev() {
        match trace.loops[index].counter.as_ref().map_or(0, |counter| excess.coefficient(counter.atom)) {
            0 => continue,
            coefficient => witness.fix(index, if coefficient > 0 { Side::High } else { Side::Low })?,
        }
        excess = witness.watched[0].clone();
    }
    let points = excess.as_number().filter(|&points| points > 0 && can_hold(witness.conditions.clone()))?;
    Some((points, witness))
}
