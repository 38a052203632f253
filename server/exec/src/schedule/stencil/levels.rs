//! Drops the checks of levels that cannot fail, as a check keeps its stage from being vectorized.

use haloscope_ir::BinaryOp;

use super::Stages;
use crate::plan::{Expr, ExprKind, walk_mut};

/// A temporary has exactly the domain's levels, so its interval alone can prove an offset that a branch was thought to guard.
pub(super) fn prove(stages: &mut Stages) {
    for step in &mut stages.steps {
        let [first, end] = step.levels.map(|edge| edge.at(stages.levels));
        walk_mut(&mut step.body, &mut |expr| {
            if let ExprKind::Load(address) = &mut expr.kind
                && stages.plan.vars[address.var.0].is_temporary
                && let Some(offset) = address.level.as_ref().and_then(constant_offset)
                && (-first..=stages.levels - end).contains(&offset)
            {
                (address.level, address.offsets[2]) = (None, offset);
            }
        });
    }
}

fn constant_offset(level: &Expr) -> Option<i64> {
    let ExprKind::Checked(_, level) = &level.kind else { return None };
    match &level.kind {
        ExprKind::Binary(BinaryOp::Add, own, offset) if matches!(own.kind, ExprKind::Level) => offset.as_integer(),
        _ => None,
    }
}
