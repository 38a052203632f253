//! The variables that some loops use.

use std::collections::BTreeSet;

use haloscope_ir::VarId;

use crate::plan::{Expr, ExprKind, Part, Plan, Stmt, walk};

#[derive(Default)]
pub(crate) struct Usage {
    pub arrays: BTreeSet<VarId>,
    pub written: BTreeSet<VarId>,
    /// The scalars that are read.
    pub read: BTreeSet<VarId>,
    pub set: BTreeSet<VarId>,
    pub counters: BTreeSet<VarId>,
    pub has_checks: bool,
}

impl Usage {
    pub fn of(body: &[Stmt], plan: &Plan) -> Usage {
        let mut usage = Usage::default();
        walk(body, &mut |part| match part {
            Part::Stmt(Stmt::Set { var, .. }) => _ = usage.set.insert(*var),
            Part::Stmt(Stmt::Put { array, .. }) => _ = usage.written.insert(*array),
            Part::Stmt(Stmt::Loop(inner)) => {
                usage.counters.insert(inner.counter);
                usage.set.extend(inner.reductions.iter().map(|&(var, _)| var));
            }
            Part::Expr(Expr { kind: ExprKind::Element(array, _), .. }) => _ = usage.arrays.insert(*array),
            Part::Expr(Expr { kind: ExprKind::Scalar(var), .. }) => _ = usage.read.insert(*var),
            Part::Expr(Expr { kind: ExprKind::Checked(check, _), .. }) => {
                usage.has_checks = true;
                usage.read.extend(&plan.checks[*check].point);
            }
            _ => {}
        });
        usage.arrays.extend(&usage.written);
        usage
    }

    /// The scalars whose values come from outside.
    pub fn given(&self) -> impl Iterator<Item = VarId> {
        self.read.iter().copied().filter(|var| !self.set.contains(var) && !self.counters.contains(var))
    }
}
