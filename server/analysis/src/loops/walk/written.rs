//! What some statements may write, which a loop or a label must forget.

use std::rc::Rc;

use haloscope_ir::{Expr, ExprKind, Intent, Name, Stmt, StmtKind, VarId};

use super::Walk;
use crate::loops::{Certainty, Effect};

/// A variable, whether its bounds may change, and the components if only those are written.
pub(super) type Written = (VarId, bool, Option<Vec<Name>>);

impl Walk<'_, '_> {
    pub(super) fn written_in(&mut self, body: &[Stmt]) -> Vec<Written> {
        let (named, kernel) = (self.named_in(body), self.trace.kernel);
        let targets = named.iter().flat_map(|(var, ..)| &kernel[*var].declared.targets);
        distinct(named.iter().cloned().chain(targets.map(|&target| (target, false, None))).collect())
    }

    /// Without the targets of pointers. Every loop around `body` asks for it again.
    fn named_in(&mut self, body: &[Stmt]) -> Rc<[Written]> {
        if let Some(known) = self.written.get(&body.as_ptr()) {
            return known.clone();
        }
        let mut written = Vec::new();
        self.gather(body, &mut written);
        self.written.entry(body.as_ptr()).or_insert(distinct(written).into()).clone()
    }

    fn gather(&mut self, body: &[Stmt], written: &mut Vec<Written>) {
        for statement in body {
            match &statement.kind {
                StmtKind::Assign { target, value } => {
                    written.push((target.var, target.indices.is_empty(), None));
                    target.indices.iter().chain([value]).for_each(|part| self.gather_calls(part, written));
                }
                StmtKind::Allocate(access) => written.push((access.var, true, None)),
                StmtKind::Opaque { writes, .. } => {
                    written.extend(writes.iter().map(|access| (access.var, false, None)))
                }
                StmtKind::Evaluate(value) => self.gather_calls(value, written),
                StmtKind::If { condition, then, otherwise } => {
                    self.gather_calls(condition, written);
                    self.gather(then, written);
                    self.gather(otherwise, written);
                }
                StmtKind::Loop(inner) => {
                    written.extend(inner.counter.as_ref().map(|counter| (counter.var, false, None)));
                    written.extend_from_slice(&self.named_in(&inner.body));
                }
                StmtKind::Exclusive(body) => self.gather(body, written),
                _ => {}
            }
        }
    }

    fn gather_calls(&self, expr: &Expr, written: &mut Vec<Written>) {
        expr.walk(&mut |part| {
            let ExprKind::Invoke(call) = &part.kind else { return };
            let summary = call.callee.and_then(self.callees);
            for argument in &call.arguments {
                let ExprKind::Read(access) = &argument.value.kind else { continue };
                let declared = &self.trace.kernel[self.root(access.var)].declared;
                let is_input = matches!(declared.intent, Some((Intent::In, _)))
                    && !self.trace.kernel[access.var].declared.is_indirect;
                let allowed = Effect::allowed_by(argument.intent);
                let effect = summary
                    .as_ref()
                    .and_then(|summary| summary.parameters.get(argument.parameter?))
                    .unwrap_or(&allowed);
                if effect.allocates
                    || effect.writes.is_some_and(|certainty| certainty > Certainty::Perhaps || !is_input)
                {
                    written.push((access.var, effect.allocates, effect.parts.clone()));
                }
            }
            let captured = summary
                .iter()
                .flat_map(|summary| &summary.captured)
                .filter(|(_, effect)| effect.writes.is_some() || effect.allocates);
            written.extend(
                summary
                    .iter()
                    .flat_map(|summary| &summary.changed_sizes)
                    .filter_map(|key| Some((self.captured(key)?, false, None))),
            );
            written.extend(captured.filter_map(|(key, effect)| Some((self.captured(key)?, effect.allocates, None))));
        });
    }
}

fn distinct(mut written: Vec<Written>) -> Vec<Written> {
    written.sort_unstable();
    written.dedup();
    written
}
