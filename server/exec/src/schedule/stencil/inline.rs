//! Computes a cheap temporary again at each offset where it is read, so that it needs no memory.

use haloscope_ir::{Axis, BinaryOp, DType, Intrinsic, Order, VarId};
use rustc_hash::FxHashSet;

use super::Stages;
use super::fuse::Fusion;
use crate::plan::{Expr, ExprKind, Part, Storage, walk, walk_mut};
use crate::stencil::flow::Flow;

/// The extra operations for each point that cost as much as a store and some loads: from the cache, or from a device's memory.
const WORTH_A_TILE: usize = 40;
const WORTH_AN_ARRAY: usize = 100;
/// In nodes, for each stage. It keeps the build short.
const LARGEST_STAGE: usize = 1500;

pub(super) fn inline(stages: &mut Stages, fusion: Fusion) {
    let budget = if fusion == Fusion::Tiles { WORTH_A_TILE } else { WORTH_AN_ARRAY };
    let mut flow = stages.flow();
    // Readers go first, so that all the offsets of a temporary are known when its turn comes.
    for number in (0..stages.steps.len()).rev() {
        let Some((target, value)) = stages.steps[number].assignment() else { continue };
        let (var, value) = (target.var, value.clone());
        if !stages.plan.vars[var.0].is_temporary || !can_move(stages, &flow, number, var) {
            continue;
        }
        let places: FxHashSet<_> =
            flow.exposed_reads(var).map(|(step, read)| (stages.steps[step].extent, read.offsets)).collect();
        let stays_in_a_register = places.iter().all(|&place| place == (stages.steps[number].extent, [0; 3]));
        if stays_in_a_register || (places.len() - 1) * cost(&value) > budget {
            continue;
        }
        let readers: FxHashSet<_> = flow.exposed_reads(var).map(|(step, _)| step).collect();
        if readers.iter().any(|&reader| size_with(stages, reader, var, &value) > LARGEST_STAGE) {
            continue;
        }
        for reader in readers {
            walk_mut(&mut stages.steps[reader].body, &mut |expr| match &expr.kind {
                ExprKind::Load(address) if address.var == var => {
                    *expr = shifted(&value, address.offsets, &stages.plan.vars)
                }
                _ => {}
            });
            flow.update(reader, &stages.steps[reader], &stages.plan.vars);
        }
        // It is removed only at the end, so that the steps keep their numbers.
        stages.steps[number].body.clear();
        flow.update(number, &stages.steps[number], &stages.plan.vars);
    }
    stages.steps.retain(|step| !step.body.is_empty());
}

/// Whether the value of step `number` is the only one that `var` has, and would be the same wherever that is read.
fn can_move(stages: &Stages, flow: &Flow, number: usize, var: VarId) -> bool {
    let step = &stages.steps[number];
    let has_settled = |&writer: &usize| {
        writer < number && (step.order == Order::Parallel || stages.steps[writer].sweep != step.sweep)
    };
    let mut operands = flow.steps[number].touches.iter().filter(|touch| !touch.is_write);
    flow.is_regular[var.0]
        && flow.writers[var.0] == [number]
        && !Part::any(&step.body, |part| part.is_check())
        && operands.all(|operand| flow.writers[operand.var.0].iter().all(has_settled))
        && !flow.sees_initial(var)
}

fn cost(value: &Expr) -> usize {
    const LIBRARY_CALL: usize = 30;
    const DIVISION: usize = 8;
    let is_two = |expr: &Expr| matches!(expr.kind, ExprKind::Constant(value) if value.to_f64() == 2.0);
    let is_cheap = |function: Intrinsic| function.is_rounding() || function == Intrinsic::Abs;
    let mut total = 0;
    value.walk(&mut |part| {
        total += match &part.kind {
            ExprKind::Constant(_) | ExprKind::Scalar(_) | ExprKind::Load(_) => 0,
            ExprKind::Binary(BinaryOp::Power, _, exponent) if is_two(exponent) => 1,
            ExprKind::Binary(BinaryOp::Power | BinaryOp::Modulo, ..) => LIBRARY_CALL,
            ExprKind::Binary(BinaryOp::Divide, ..) | ExprKind::Intrinsic(Intrinsic::Sqrt, _) => DIVISION,
            ExprKind::Intrinsic(function, _) if !is_cheap(*function) => LIBRARY_CALL,
            _ => 1,
        }
    });
    total
}

fn size_with(stages: &Stages, reader: usize, var: VarId, value: &Expr) -> usize {
    let (mut own, mut total) = (0, 0);
    value.walk(&mut |_| own += 1);
    walk(&stages.steps[reader].body, &mut |part| {
        let is_read = matches!(part, Part::Expr(Expr { kind: ExprKind::Load(address), .. }) if address.var == var);
        total += if is_read { own } else { 1 };
    });
    total
}

fn shifted(value: &Expr, offsets: [i64; 3], vars: &[Storage]) -> Expr {
    let mut value = value.clone();
    value.walk_mut(&mut |part| match &mut part.kind {
        ExprKind::Load(address) => {
            vars[address.var.0].axes.iter().for_each(|axis| address.offsets[axis as usize] += offsets[axis as usize]);
        }
        ExprKind::Level => {
            *part = (Expr { dtype: DType::Int64, kind: ExprKind::Level } + offsets[Axis::K as usize]).cast(part.dtype);
        }
        _ => {}
    });
    value
}
