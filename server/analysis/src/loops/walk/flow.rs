//! Branches, loops and jumps.

use std::rc::Rc;

use haloscope_ir::{self as ir, Expr, ExprKind, Jump, Stmt, StmtKind};
use rustc_hash::FxHashSet;

use super::Walk;
use crate::loops::linear::Linear;
use crate::loops::trace::{Context, Counter, Loop};
use crate::loops::{Certainty, Use};

/// Each statement keeps the conditions that lead to it, so thousands of cases would cost their square.
const MAX_CONDITIONS: usize = 100;

/// How control can leave some statements.
#[derive(Clone, Copy, Default)]
pub(super) struct Flow {
    /// It never reaches their end.
    pub is_cut: bool,
    /// The depth of the outermost loop body or routine (0) whose rest it may skip, stopping the program aside.
    skips: Option<usize>,
    /// It may skip something under a condition that the context does not hold.
    is_unexplained: bool,
}

impl<'k> Walk<'k, '_> {
    pub(super) fn block(&mut self, body: &'k [Stmt]) -> Flow {
        let (entry, mut flow) = (self.context.clone(), Flow::default());
        for statement in body {
            (self.statement, self.step) = (statement.span, self.step + 1);
            if let StmtKind::Label = statement.kind {
                self.context = entry.clone();
                self.forget(&self.trace.kernel.body);
                self.guard_opaquely();
                (flow.is_cut, flow.is_unexplained) = (false, true);
            }
            let own = self.statement(statement);
            flow.is_unexplained |= own.skips.is_some() && !own.is_cut;
            flow = Flow { is_cut: flow.is_cut || own.is_cut, skips: outermost(flow.skips, own.skips), ..flow };
        }
        flow
    }

    /// Forgets the values of all that `body` may write.
    pub(super) fn forget(&mut self, body: &'k [Stmt]) {
        let counters: Vec<_> = self
            .context
            .loops
            .iter()
            .filter_map(|&index| Some(self.trace.loops[index].counter.as_ref()?.var))
            .collect();
        for (var, may_move, parts) in self.written_in(body) {
            if !counters.contains(&var) {
                self.change(var, may_move, parts.as_deref());
            }
        }
    }

    pub(super) fn guards(&mut self, condition: &Expr, outcome: bool) -> Vec<Linear> {
        let mut known = self.context.known.clone();
        self.trace.values.assume(condition, outcome, &mut known);
        known
            .drain(self.context.known.len()..)
            .filter(|guard| guard.as_number().is_none_or(|number| number < 0))
            .collect()
    }

    pub(super) fn guard(&mut self, guards: &[Linear], is_branch: bool) {
        if self.context.known.len() > MAX_CONDITIONS + 2 * self.context.loops.len() {
            self.condense_context();
        }
        let context = Rc::make_mut(&mut self.context);
        context.known.extend_from_slice(guards);
        context.guards.extend_from_slice(if is_branch { guards } else { &[] });
    }

    /// Puts one unknown condition in the place of all but the ranges of the counters.
    fn condense_context(&mut self) {
        let is_false = |condition: &&Linear| condition.as_number().is_some_and(|number| number < 0);
        let mut guards = vec![self.trace.values.fresh_mask()];
        guards.extend(self.context.known.iter().find(is_false).cloned());
        let loops = self.context.loops.clone();
        let counters = loops.iter().filter_map(|&index| self.trace.loops.get(index)?.counter.as_ref());
        let ranges = counters.flat_map(|counter| counter.range(&Linear::atom(counter.atom), &counter.last));
        let known = ranges.chain(guards.iter().cloned()).collect();
        self.context = Rc::new(Context { loops, guards, known, is_condensed: true });
    }

    /// What follows runs only under a condition that is not known.
    pub(super) fn guard_opaquely(&mut self) {
        let condition = self.trace.values.fresh() + -1;
        self.guard(&[condition], true);
    }

    pub(super) fn branch(&mut self, condition: &'k Expr, then: &'k [Stmt], otherwise: &'k [Stmt]) -> Flow {
        self.evaluate(condition);
        let (outer, guards) = (self.context.clone(), [true, false].map(|outcome| self.guards(condition, outcome)));
        let (start, log) = (self.definitions.mark(), self.log.len());
        let (mut middle, mut changed, mut flows) = (start, Vec::new(), [Flow::default(); 2]);
        for (arm, body) in [then, otherwise].into_iter().enumerate() {
            middle = self.definitions.mark();
            self.guard(&guards[arm], true);
            flows[arm] = self.block(body);
            if body.iter().any(|own| matches!(&own.kind, StmtKind::Evaluate(Expr { kind: ExprKind::Invoke(_), .. }))) {
                self.trace.enforced.extend_from_slice(&guards[1 - arm]);
            }
            self.context = outer.clone();
            for (var, value, memory) in self.log.split_off(log).into_iter().rev() {
                changed.push((var, self.trace.values.memory[var.0] != memory));
                (self.trace.values.current[var.0], self.trace.values.memory[var.0]) = (value, memory);
            }
        }
        changed.sort_unstable();
        changed.dedup();
        changed.into_iter().for_each(|(var, moves)| self.renew(var, moves));
        self.definitions.join(start, middle, [&guards[0], &guards[1]]);
        for (cut, taken) in
            [(0, 1), (1, 0)].into_iter().filter(|&(cut, taken)| flows[cut].is_cut && !flows[taken].is_cut)
        {
            self.guard(&guards[taken], flows[cut].skips.is_some());
        }
        if flows.iter().any(|flow| !flow.is_cut && flow.is_unexplained) {
            self.guard_opaquely();
        }
        Flow {
            is_cut: flows[0].is_cut && flows[1].is_cut,
            skips: outermost(flows[0].skips, flows[1].skips),
            is_unexplained: false,
        }
    }

    pub(super) fn jump(&mut self, jump: Jump) -> Flow {
        let depth = self.context.loops.len();
        let (skips, ended_from) = match jump {
            Jump::Stop => (None, depth),
            Jump::Next(outward) => (Some(depth - outward), depth - outward),
            Jump::Leave(outward) => (Some(depth - outward), depth - outward - 1),
            Jump::Return | Jump::Goto { .. } => (Some(0), 0),
        };
        self.context.loops[ended_from..].iter().for_each(|&index| self.trace.loops[index].has_exit = true);
        self.trace.jumps_back |= jump == Jump::Goto { may_go_back: true };
        if jump == Jump::Return {
            self.leave_routine();
        }
        self.guard(&[Linear::number(-1)], true);
        Flow { is_cut: true, skips, is_unexplained: false }
    }

    pub(super) fn repeat(&mut self, source: &'k ir::Loop) -> Flow {
        let (outer, depth, index) = (self.context.clone(), self.context.loops.len(), self.trace.loops.len());
        let counter = source.counter.as_ref().map(|counter| {
            [&counter.first, &counter.last].into_iter().chain(&counter.step).for_each(|bound| self.evaluate(bound));
            let values = &mut self.trace.values;
            let step =
                counter.step.as_ref().map_or(Some(1), |step| values.of(step).as_number()).filter(|&step| step != 0);
            let own = Counter {
                var: counter.var,
                atom: values.counter(),
                first: values.of(&counter.first),
                last: values.of(&counter.last),
                step,
            };
            let touch = self.describe(counter.var, &[], self.statement, Use::Write, Certainty::Surely);
            self.record(touch);
            own
        });
        self.trace.values.depth += 1;
        self.forget(&source.body);
        Rc::make_mut(&mut self.context).loops.push(index);
        if let Some(counter) = &counter {
            self.guard(&counter.range(&Linear::atom(counter.atom), &counter.last), false);
            self.trace.values.current[counter.var.0] = Linear::atom(counter.atom);
        }
        let (start, first_touch, log) = (self.definitions.mark(), self.trace.touches.len(), self.log.len());
        self.trace.loops.push(Loop {
            span: self.statement,
            depth,
            counter,
            parallel: source.parallel.as_ref(),
            touches: 0..0,
            has_exit: false,
        });
        let flow = self.block(&source.body);
        (self.context, self.trace.values.depth) = (outer, depth);
        self.trace.loops[index].touches = first_touch..self.trace.touches.len();
        let own = &self.trace.loops[index];
        self.definitions.end_loop(start, own.counter.as_ref(), own.has_exit, &self.trace.values);
        self.keep_first_changes(log);
        let mut changed: Vec<_> =
            self.log[log..].iter().map(|(var, _, memory)| (*var, self.trace.values.memory[var.0] != *memory)).collect();
        changed.extend(source.counter.as_ref().map(|counter| (counter.var, false)));
        changed.sort_unstable();
        changed.dedup();
        changed.into_iter().for_each(|(var, moves)| self.renew(var, moves));
        let skips = flow.skips.filter(|&skipped| skipped <= depth);
        if skips.is_some() {
            self.guard_opaquely();
        }
        Flow { skips, ..Flow::default() }
    }

    /// Undoing needs only a variable's first change since `start`, and each loop around goes through them all again.
    fn keep_first_changes(&mut self, start: usize) {
        let (mut changes, mut seen) = (self.log.split_off(start), FxHashSet::default());
        changes.retain(|(var, ..)| seen.insert(*var));
        self.log.extend(changes);
    }
}

fn outermost(left: Option<usize>, right: Option<usize>) -> Option<usize> {
    left.into_iter().chain(right).min()
}
