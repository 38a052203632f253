//! `if __INLINED(…)` and `compile_assert(…)`.

use haloscope_ir::{self as ir, DType, Span};
use rustc_hash::FxHashMap;

use super::Lowering;
use crate::syntax::{Expr, ExprKind, Prefix, Stmt};

#[derive(Default)]
pub(super) struct Branches {
    questions: FxHashMap<String, u32>,
    /// The answers that the undecided branches around the current statement assume.
    assumed: Vec<(u32, bool)>,
    /// The innermost undecided branch fails a `compile_assert`, so no configuration takes it.
    is_impossible: bool,
    pub dropped: Vec<Span>,
}

impl Branches {
    pub fn is_undecided(&self) -> bool {
        !self.assumed.is_empty()
    }
}

/// What one side of an undecided branch makes of the kernel.
struct Side {
    body: Vec<ir::Stmt>,
    /// For each variable that has been assigned, its type.
    types: Vec<Option<Option<DType>>>,
    is_impossible: bool,
}

impl Lowering<'_, '_> {
    fn compile_time_truth(&mut self, condition: &Expr, construct: &str, needs_value: bool) -> Option<bool> {
        if self.mentions(condition, &Self::is_variable) {
            self.invalid(
                &condition.range,
                format!("the condition of `{construct}` can use only externals and constants"),
            );
            return None;
        }
        let truth = self.evaluator.truth(self.current().place, condition).filter(|_| !self.is_survey);
        self.check_names(condition, truth.is_none() && needs_value);
        truth
    }

    pub(super) fn compile_assert(&mut self, condition: &Expr) {
        if self.compile_time_truth(condition, "compile_assert", false) == Some(false) {
            self.invalid(&condition.range, "this `compile_assert` fails with the externals that are given");
            self.branches.is_impossible = true;
        }
    }

    pub(super) fn compile_time_if(&mut self, condition: &Expr, then: &[Stmt], otherwise: &[Stmt], span: Span) {
        if let ExprKind::Unary(Prefix::Not, inner) = &condition.kind
            && self.evaluator.truth(self.current().place, condition).is_none()
            && otherwise.is_empty()
        {
            return self.compile_time_if(inner, otherwise, then, span);
        }
        let truth = self.compile_time_truth(condition, "__INLINED", true);
        let question = self.question(condition);
        let assumed = self.branches.assumed.iter().find(|(asked, _)| *asked == question).map(|&(_, answer)| answer);
        let skipped = if truth == Some(true) { otherwise } else { then };
        if let (Some((first, last)), Some(_), None) = (skipped.first().zip(skipped.last()), truth, span.call) {
            self.branches.dropped.push(self.span(&(first.range.start..last.range.end)));
        }
        if let Some(truth) = truth.or(assumed) {
            self.is_partial = true;
            return self.statements(if truth { then } else { otherwise });
        }
        let before = self.types();
        let (yes, no) = (self.side((question, true), then, &before), self.side((question, false), otherwise, &before));
        if yes.is_impossible != no.is_impossible {
            let possible = if yes.is_impossible { no } else { yes };
            self.is_partial = true;
            self.set_types(&possible.types);
            return self.block.extend(possible.body);
        }
        self.branches.is_impossible |= yes.is_impossible;
        // A temporary that the two sides type differently, or that only one assigns, has no type that is certain.
        let merged = no
            .types
            .iter()
            .enumerate()
            .map(|(index, &no)| if yes.types.get(index).copied().flatten() == no { no } else { Some(None) });
        self.set_types(&merged.collect::<Vec<_>>());
        self.emit(ir::StmtKind::Undecided { question, then: yes.body, otherwise: no.body }, span);
    }

    /// Equal conditions get one number. Externals mean the same everywhere; other names only within their function.
    fn question(&mut self, condition: &Expr) -> u32 {
        let mut key: String = self.text(&condition.range).split_whitespace().collect::<Vec<_>>().join(" ");
        if self.is_survey {
            key = self.branches.questions.len().to_string();
        } else if self.mentions(condition, &|this, name| !this.current().externals.contains(name)) {
            key += &format!("{:?}", self.current().definition);
        }
        let next = self.branches.questions.len() as u32;
        *self.branches.questions.entry(key).or_insert(next)
    }

    fn side(&mut self, answer: (u32, bool), body: &[Stmt], before: &[Option<Option<DType>>]) -> Side {
        let gaps = self.kernel.gaps.len();
        let outer = std::mem::take(&mut self.branches.is_impossible);
        self.set_types(before);
        self.branches.assumed.push(answer);
        let body = self.nested(|this| this.statements(body));
        self.branches.assumed.pop();
        let is_impossible = std::mem::replace(&mut self.branches.is_impossible, outer);
        if is_impossible {
            self.kernel.gaps.truncate(gaps);
        }
        Side { body, types: self.types(), is_impossible }
    }

    fn types(&self) -> Vec<Option<Option<DType>>> {
        self.kernel.vars.iter().zip(&self.is_typed).map(|(var, is_typed)| is_typed.then_some(var.dtype)).collect()
    }

    fn set_types(&mut self, types: &[Option<Option<DType>>]) {
        for (index, var) in self.kernel.vars.iter_mut().enumerate() {
            let known = types.get(index).copied().flatten();
            (self.is_typed[index], var.dtype) = (known.is_some(), known.flatten());
        }
    }
}
