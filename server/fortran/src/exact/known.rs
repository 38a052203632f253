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

/// With the number of loops around the oldest statement that it rests on.
type Value = (Rc<Expr>, usize);

/// What some statements have made of the scalars that they set.
pub(super) type Changes = FxHashMap<VarId, Option<Value>>;

#[derive(Default)]
pub(super) struct Known {
    values: FxHashMap<VarId, Value>,
    /// What each change has replaced, so that a branch costs as much as it changes.
    journal: Vec<(VarId, Option<Value>)>,
    depth: usize,
    /// The values from before the current loop that it has used, with their depths.
    consulted: Vec<(VarId, usize)>,
}

pub(super) fn is_worth_knowing(value: &Expr) -> bool {
    matches!(value.kind, ExprKind::Given(_)) || value.is_pure() && value.weight() <= MAX_WEIGHT
}

impl Known {
    /// For [`Known::undo`].
    pub fn mark(&self) -> usize {
        self.journal.len()
    }

    pub fn undo(&mut self, mark: usize) -> Changes {
        let mut changes = Changes::default();
        for (var, earlier) in self.journal.split_off(mark).into_iter().rev() {
            let later = self.replace(var, earlier);
            changes.entry(var).or_insert(later);
        }
        changes
    }

    pub fn redo(&mut self, changes: Changes) {
        changes.into_iter().for_each(|(var, value)| self.change(var, value));
    }

    fn change(&mut self, var: VarId, value: Option<Value>) {
        let is_learnt = value.is_some();
        let earlier = self.replace(var, value);
        if is_learnt || earlier.is_some() {
            self.journal.push((var, earlier));
        }
    }

    fn replace(&mut self, var: VarId, value: Option<Value>) -> Option<Value> {
        match value {
            Some(value) => self.values.insert(var, value),
            None => self.values.remove(&var),
        }
    }

    pub fn consult(&mut self, var: VarId) -> Option<Expr> {
        let (value, depth) = self.values.get(&var)?;
        if *depth < self.depth {
            self.consulted.push((var, *depth));
        }
        Some(Expr::clone(value))
    }

    pub fn learn(&mut self, var: VarId, value: &Expr) {
        self.change(var, is_worth_knowing(value).then(|| (Rc::new(value.clone()), self.depth)));
    }

    pub fn forget(&mut self, vars: &BTreeSet<VarId>) {
        vars.iter().for_each(|&var| self.change(var, None));
    }

    /// Merges the changes of the two arms of a branch, which have been undone.
    pub fn join(&mut self, condition: &Expr, arms: [Changes; 2]) {
        let merged = |var: VarId| {
            let [then, otherwise] =
                arms.each_ref().map(|arm| arm.get(&var).map_or(self.values.get(&var), Option::as_ref));
            let ((then, then_depth), (otherwise, other_depth)) = then.zip(otherwise)?;
            let depth = *then_depth.min(other_depth);
            if Rc::ptr_eq(then, otherwise) || then == otherwise {
                return Some((otherwise.clone(), depth));
            }
            let either = condition.clone().select(Expr::clone(then), Expr::clone(otherwise));
            is_worth_knowing(&either).then(|| (Rc::new(either), depth))
        };
        let changes = arms.iter().flat_map(Changes::keys).map(|&var| (var, merged(var))).collect();
        self.redo(changes);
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
