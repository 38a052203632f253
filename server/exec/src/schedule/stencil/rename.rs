//! Gives values variables of their own, so that each can live where it suits it best.

use haloscope_ir::VarId;
use rustc_hash::FxHashMap;

use super::Stages;
use crate::plan::{Address, Expr, ExprKind, NO_EXTENT, Stmt, walk_mut};
use crate::stencil::flow::Step;

fn rename(body: &mut [Stmt], new_name: &mut impl FnMut(VarId, bool) -> VarId) {
    fn targets(body: &mut [Stmt], new_name: &mut impl FnMut(VarId, bool) -> VarId) {
        for statement in body {
            if let Stmt::Store { address, .. } = statement {
                address.var = new_name(address.var, true);
            }
            statement.blocks_mut().into_iter().for_each(|block| targets(block, new_name));
        }
    }
    walk_mut(body, &mut |expr| {
        if let ExprKind::Load(address) = &mut expr.kind {
            address.var = new_name(address.var, false);
        }
    });
    targets(body, new_name);
}

/// An output that is read back is computed in a temporary, and copied out. It is then only written, and can be streamed.
pub(super) fn shadow_outputs(stages: &mut Stages) {
    let flow = stages.flow();
    let mut shadows = FxHashMap::default();
    for var in stages.plan.var_ids() {
        let is_whole =
            |&step: &usize| flow.steps[step].certain.contains(&var) && stages.steps[step].extent == NO_EXTENT;
        if stages.plan.vars[var.0].is_output
            && flow.exposed_reads(var).next().is_some()
            && flow.is_written_once(var)
            && flow.writers[var.0].iter().all(is_whole)
            && !flow.sees_initial(var)
        {
            shadows.insert(var, stages.add_temporary_like(var));
        }
    }
    for (mut step, usage) in std::mem::take(&mut stages.steps).into_iter().zip(&flow.steps) {
        rename(&mut step.body, &mut |var, _| *shadows.get(&var).unwrap_or(&var));
        let copies = usage.certain.iter().filter_map(|&var| {
            let (own, shadow) = (&stages.plan.vars[var.0], *shadows.get(&var)?);
            let at = |var| Address { var, offsets: [0; 3], level: None, indices: Vec::new(), span: own.span };
            let value = Expr { dtype: own.dtype, kind: ExprKind::Load(Box::new(at(shadow))) };
            Some(Step { body: vec![Stmt::Store { address: at(var), value }], ..step })
        });
        let copies: Vec<_> = copies.collect();
        stages.steps.push(step);
        stages.steps.extend(copies);
    }
}

/// Splits each temporary into the groups of writes that reach common reads.
pub(super) fn split_temporaries(stages: &mut Stages) {
    let flow = stages.flow();
    let mut names = FxHashMap::default();
    for var in stages.plan.var_ids() {
        if !stages.plan.vars[var.0].is_temporary || !flow.is_regular[var.0] {
            continue;
        }
        // In `x = x + 1` the two sides are different values. In any larger stage they are taken as one.
        let key = |step: usize, is_write: bool| (step, is_write || stages.steps[step].assignment().is_none());
        let mut groups = Groups::default();
        for (step, read) in flow.exposed_reads(var) {
            flow.sources(step, read).steps.into_iter().for_each(|writer| groups.join(key(step, false), (writer, true)));
        }
        let members: Vec<_> = flow
            .touches(var)
            .map(|(step, touch)| (step, touch.is_write, groups.find(key(step, touch.is_write))))
            .collect();
        let mut fresh = FxHashMap::default();
        for (step, is_write, group) in members {
            names.insert((step, var, is_write), *fresh.entry(group).or_insert_with(|| stages.add_temporary_like(var)));
        }
    }
    for (number, step) in stages.steps.iter_mut().enumerate() {
        rename(&mut step.body, &mut |var, is_write| *names.get(&(number, var, is_write)).unwrap_or(&var));
    }
}

type Member = (usize, bool);

/// Disjoint sets.
#[derive(Default)]
struct Groups(FxHashMap<Member, Member>);

impl Groups {
    fn find(&self, member: Member) -> Member {
        std::iter::successors(Some(member), |member| self.0.get(member).copied()).last().unwrap_or(member)
    }

    fn join(&mut self, one: Member, other: Member) {
        let (one, other) = (self.find(one), self.find(other));
        if one != other {
            self.0.insert(one.max(other), one.min(other));
        }
    }
}
