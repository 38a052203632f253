//! The scalars whose value is a known function of launch values and loop counters.
//!
//! Such a value takes the scalar's place. That is how `a(im)` after `im = max(i - 1, 1)` gets a subscript which the
//! launch can bound.

use std::collections::BTreeSet;
use std::rc::Rc;

use haloscope_ir::VarId;
use haloscope_ir::exact::{Expr, ExprKind};
use rustc_hash::FxHashMap;

/// Without a limit, `k = k + k` would double an expression in each line.
const MAX_WEIGHT: usize = 80;

/// Each value, with the number of loops around the oldest statement that it rests on.
pub(super) type Values = FxHashMap<VarId, (Rc<Expr>, usize)>;

#[derive(Default)]
pub(super) struct Known {
    values: Values,
    depth: usize,
    /// The values from before the current loop that it has used, with their depths.
    consulted: Vec<(VarId, usize)>,
}

pub(super) fn is_worth_knowing(value: &Expr) -> bool {
    matches!(value.kind, ExprKind::Given(_)) || value.is_pure() && value.weight() <= MAX_WEIGHT
}

impl Known {
    pub fn values(&self) -> Values {
        self.values.clone()
    }

    /// Gives back the values that `values` replace.
    pub fn restore(&mut self, values: Values) -> Values {
        std::mem::replace(&mut self.values, values)
    }

    pub fn consult(&mut self, var: VarId) -> Option<Expr> {
        let (value, depth) = self.values.get(&var)?;
        if *depth < self.depth {
            self.consulted.push((var, *depth));
        }
        Some(Expr::clone(value))
    }

    pub fn learn(&mut self, var: VarId, value: &Expr) {
        match is_worth_knowing(value) {
            true => self.values.insert(var, (Rc::new(value.clone()), self.depth)),
            false => self.values.remove(&var),
        };
    }

    pub fn forget(&mut self, vars: &BTreeSet<VarId>) {
        self.values.retain(|var, _| !vars.contains(var));
    }

    /// Merges the values after the two arms of a branch. The current ones are those where the condition fails.
    pub fn join(&mut self, condition: &Expr, then: &Values) {
        self.values.retain(|var, (value, depth)| {
            let Some((other, other_depth)) = then.get(var) else { return false };
            *depth = *other_depth.min(depth);
            if Rc::ptr_eq(value, other) || value == other {
                return true;
            }
            *value = Rc::new(condition.clone().select(Expr::clone(other), Expr::clone(value)));
            is_worth_knowing(value)
        });
    }

    /// Gives a mark for [`Known::leave_loop`].
    pub fn enter_loop(&mut self) -> usize {
        self.depth += 1;
        self.consulted.len()
    }

    /// Whether the loop, whose body sets `set`, has relied on no value that holds only in its first iteration.
    pub fn leave_loop(&mut self, mark: usize, set: &BTreeSet<VarId>) -> bool {
        self.depth -= 1;
        let holds = self.consulted[mark..].iter().all(|(var, depth)| *depth > self.depth || !set.contains(var));
        if !holds || self.depth == 0 {
            self.consulted.truncate(mark);
        }
        holds
    }
}
