//! Cuts loops into the kernels of a device, and leaves the host what lies between them.

use std::mem;

use haloscope_ir::{BinaryOp, VarId};

use super::Usage;
use crate::plan::{Expr, ExprKind, Loop, Mode, Part, Plan, Stmt, walk};

pub(crate) struct Range {
    pub counter: VarId,
    pub bounds: [Expr; 2],
}

pub(crate) struct DeviceKernel {
    /// Of any rank, the fastest first. With none, one thread runs the body.
    pub ranges: Vec<Range>,
    /// Each thread leaves its own part of these, and the host combines them.
    pub reductions: Vec<(VarId, BinaryOp)>,
    pub body: Vec<Stmt>,
    pub usage: Usage,
    /// The scalars whose current values the host passes.
    pub passed: Vec<VarId>,
}

impl DeviceKernel {
    /// The scalars that the host needs back.
    pub fn results(&self) -> Vec<VarId> {
        match self.ranges.is_empty() {
            true => self.usage.set.iter().copied().collect(),
            false => self.reductions.iter().map(|&(var, _)| var).collect(),
        }
    }
}

/// The rectangular nest of independent loops that starts with `outer`, the fastest first, and its body.
pub(super) fn collapse(mut outer: Loop, plan: &Plan) -> (Vec<Range>, Vec<Stmt>) {
    let (usage, mut ranges) = (Usage::of(&outer.body, plan), Vec::<Range>::new());
    loop {
        ranges.insert(0, Range { counter: outer.counter, bounds: [outer.first, outer.end] });
        let varies = |part: &Expr| match part.kind {
            ExprKind::Scalar(var) => usage.set.contains(&var) || ranges.iter().any(|range| range.counter == var),
            ExprKind::Element(..) | ExprKind::Checked(..) => true,
            _ => false,
        };
        let continues = |inner: &Loop| {
            let has_same_reductions = inner.reductions.len() == outer.reductions.len()
                && inner.reductions.iter().all(|reduction| outer.reductions.contains(reduction));
            is_independent(inner) && has_same_reductions && !inner.first.any(&varies) && !inner.end.any(&varies)
        };
        match <[Stmt; 1]>::try_from(outer.body) {
            Ok([Stmt::Loop(inner)]) if continues(&inner) => outer = *inner,
            Ok(only) => return (ranges, only.into()),
            Err(body) => return (ranges, body),
        }
    }
}

fn is_independent(own: &Loop) -> bool {
    matches!(own.mode, Mode::Independent)
}

fn has_independent_loop(body: &[Stmt]) -> bool {
    Part::any(body, |part| matches!(part, Part::Stmt(Stmt::Loop(inner)) if is_independent(inner)))
}

/// Replaces the work of the device in `body` with launches.
pub(super) fn extract(body: &mut [Stmt], plan: &Plan) -> Vec<DeviceKernel> {
    let mut kernels = Vec::new();
    cut(body, plan, &mut kernels);
    let mut varying = Usage::of(body, plan);
    varying.set.extend(kernels.iter().flat_map(DeviceKernel::results));
    for kernel in &mut kernels {
        let is_own_counter = |var: &VarId| kernel.ranges.iter().any(|range| range.counter == *var);
        let is_varying = |var: &VarId| varying.set.contains(var) || varying.counters.contains(var);
        kernel.passed = kernel.usage.given().filter(|var| is_varying(var) && !is_own_counter(var)).collect();
        if kernel.ranges.is_empty() {
            kernel.passed.extend(&kernel.usage.set);
        }
    }
    kernels
}

fn cut(body: &mut [Stmt], plan: &Plan, kernels: &mut Vec<DeviceKernel>) {
    for statement in body {
        if let Stmt::Loop(own) = statement {
            interchange(own);
        }
        let whole = std::slice::from_ref(&*statement);
        let is_parallel = matches!(&*statement, Stmt::Loop(own) if is_independent(own));
        let is_serial = Part::Stmt(statement).is_loop() && !has_independent_loop(whole) && !leaves(whole);
        if !is_parallel && !is_serial {
            statement.blocks_mut().into_iter().for_each(|block| cut(block, plan, kernels));
            continue;
        }
        let (reductions, (ranges, body)) = match mem::replace(statement, Stmt::Launch(kernels.len())) {
            Stmt::Loop(own) if is_parallel => (own.reductions.clone(), collapse(*own, plan)),
            serial => (Vec::new(), (Vec::new(), vec![serial])),
        };
        kernels.push(DeviceKernel { ranges, reductions, usage: Usage::of(&body, plan), body, passed: Vec::new() });
    }
}

/// Gives each column a thread, unless the independent loops inside are a better grid by themselves.
fn interchange(outer: &mut Loop) {
    if let (Mode::Columns, [Stmt::Loop(inner)]) = (&outer.mode, &mut outer.body[..])
        && !has_independent_loop(&inner.body)
    {
        mem::swap(&mut outer.counter, &mut inner.counter);
        mem::swap(&mut outer.first, &mut inner.first);
        mem::swap(&mut outer.end, &mut inner.end);
        (outer.mode, inner.mode) = (Mode::Independent, Mode::Sequential);
    }
}

/// Whether a jump goes to a block outside `body`.
fn leaves(body: &[Stmt]) -> bool {
    let (mut labels, mut found) = (Vec::new(), false);
    walk(body, &mut |part| match part {
        Part::Stmt(Stmt::Block { label, .. }) => labels.push(*label),
        Part::Stmt(Stmt::Leave(label)) => found |= !labels.contains(label),
        _ => {}
    });
    found
}
