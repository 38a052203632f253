//! Spreads a reduction that lies inside a parallel nest over the threads of a device's blocks.
//!
//! One kernel gives each point of the outer nest some lanes, which stride over the inner nest together and leave a
//! partial result each. The nest itself then only combines those. No atomic is needed, so the result is the same on
//! every run.

use haloscope_ir::{BinaryOp, VarId};

use super::kernels::{Range, collapse};
use super::{Binding, Room, Schedule, Usage};
use crate::plan::{Expr, ExprKind, Function, Loop, Mode, Stmt, Storage};

/// A block's worth.
const MOST_LANES: i64 = 256;
/// So that the partial results take little memory and time beside the terms.
const MOST_PARTIALS: i64 = 1 << 22;
const FEWEST_TERMS_PER_LANE: i64 = 4;

pub(super) fn spread(schedule: &mut Schedule, body: &mut Vec<Stmt>, whole: &Usage) {
    for mut statement in std::mem::take(body) {
        match &statement {
            Stmt::Loop(own) if matches!(own.mode, Mode::Independent) => match split(schedule, own, whole) {
                Some(kernels) => body.extend(kernels),
                None => body.push(statement),
            },
            _ => {
                statement.blocks_mut().into_iter().for_each(|block| spread(schedule, block, whole));
                body.push(statement);
            }
        }
    }
}

fn split(schedule: &mut Schedule, nest: &Loop, whole: &Usage) -> Option<[Stmt; 2]> {
    let (outer, mut body) = collapse(nest.clone(), &schedule.plan);
    let at = body.iter().position(|own| matches!(own, Stmt::Loop(_))).filter(|_| nest.reductions.is_empty())?;
    let Stmt::Loop(reducing) = &body[at] else { return None };
    let reductions = reducing.reductions.clone();
    let (inner, terms) = collapse(Loop::clone(reducing), &schedule.plan);
    let (before, used) = (Usage::of(&body[..at], &schedule.plan), Usage::of(&terms, &schedule.plan));
    let varies = |part: &Expr| match part.kind {
        ExprKind::Scalar(var) => whole.set.contains(&var) || whole.counters.contains(&var),
        _ => matches!(part.kind, ExprKind::Element(..) | ExprKind::Checked(..)),
    };
    let is_rectangular = outer.iter().chain(&inner).flat_map(|range| &range.bounds).all(|bound| !bound.any(&varies));
    let is_apart = before.written.is_empty()
        && used.written.is_empty()
        && before.set.intersection(&used.read).all(|var| reductions.iter().any(|own| own.0 == *var));
    let is_unconditional = body[..at].iter().all(|own| matches!(own, Stmt::Set { .. }));
    if reductions.is_empty()
        || !matches!(reducing.mode, Mode::Independent)
        || !is_rectangular
        || !is_apart
        || !is_unconditional
    {
        return None;
    }

    let (points, count) =
        (schedule.bind(Binding::Derived(volume(&outer))), schedule.bind(Binding::Derived(volume(&inner))));
    let most = Expr::from(MOST_PARTIALS).binary(BinaryOp::Divide, Expr::from(points).max(1)).min(MOST_LANES);
    let lanes = schedule
        .bind(Binding::Derived(Expr::from(count).binary(BinaryOp::Divide, FEWEST_TERMS_PER_LANE).min(most).max(1)));
    let [lane, other_lane, step, flat] = [(); 4].map(|()| schedule.integer());
    let point = outer.iter().rfold(Expr::from(0), |slower, range| {
        slower * length(range) + (Expr::from(range.counter) - range.bounds[0].clone())
    });
    let (mut first, mut last, mut combine) = (Vec::new(), Vec::new(), Vec::new());
    for &(var, op) in &reductions {
        let (total, span) = (schedule.plan.scalar(var), schedule.plan.span);
        let (dtype, array) = (total.dtype, schedule.plan.add(Storage::temporary(span, total.dtype)));
        schedule.rooms.push((array, Room::PerThread(Expr::from(points) * lanes)));
        first.push(Stmt::Set { var, value: Expr::constant(op.identity(dtype), dtype) });
        last.push(Stmt::Put { array, index: point.clone() * lanes + lane, value: total.clone() });
        let partial = Expr { dtype, kind: ExprKind::Element(array, Box::new(point.clone() * lanes + other_lane)) };
        combine.push(Stmt::Set { var, value: total.binary(op, partial) });
    }
    let steps = (Expr::from(count) - lane).max(0).div_ceil(lanes.into());
    let mut one_term = vec![Stmt::Set { var: flat, value: Expr::from(step) * lanes + lane }];
    one_term.extend(unfold(&inner, flat).into_iter().chain(terms));
    first.push(Stmt::counted(step, [0.into(), steps], Mode::Sequential, one_term));
    let each_lane = Stmt::counted(lane, [0.into(), lanes.into()], Mode::Independent, [first, last].concat());
    body[at] = Stmt::counted(other_lane, [0.into(), lanes.into()], Mode::Sequential, combine);
    Some([vec![each_lane], body].map(|body| {
        let nested =
            |body, range: &Range| vec![Stmt::counted(range.counter, range.bounds.clone(), Mode::Independent, body)];
        outer.iter().fold(body, nested).remove(0)
    }))
}

fn length(range: &Range) -> Expr {
    (range.bounds[1].clone() - range.bounds[0].clone()).max(0)
}

fn volume(ranges: &[Range]) -> Expr {
    ranges.iter().fold(1.into(), |volume: Expr, range| volume * length(range))
}

/// Sets each counter from the number of a point, and uses that up.
fn unfold(ranges: &[Range], flat: VarId) -> Vec<Stmt> {
    let of_range = |range: &Range| {
        let index = Expr::from(flat).function(Function::Remainder, length(range));
        [
            Stmt::Set { var: range.counter, value: range.bounds[0].clone() + index },
            Stmt::Set { var: flat, value: Expr::from(flat).binary(BinaryOp::Divide, length(range)) },
        ]
    };
    ranges.iter().flat_map(of_range).collect()
}
