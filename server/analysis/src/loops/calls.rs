//! A call, as the touches that its callee's summary stands for.

use haloscope_ir::{Argument, Expr, ExprKind, Intent, Invocation, Name, Stmt, StmtKind, VarId};

use super::linear::Linear;
use super::reach::Base;
use super::trace::Cell;
use super::values::entry_var;
use super::walk::Walk;
use super::{Certainty, Effect, Touch, Use};

/// A variable, whether its bounds may change, and the components if only those are written.
type Written = (VarId, bool, Option<Vec<Name>>);

impl<'k> Walk<'k, '_> {
    pub(super) fn invoke(&mut self, call: &'k Invocation) {
        let summary = call.callee.and_then(self.callees);
        let (mut touches, mut given) = (Vec::with_capacity(call.arguments.len()), Vec::new());
        for argument in &call.arguments {
            match &argument.value.kind {
                ExprKind::Read(access) => touches
                    .push((Touch { call: Some(call), ..self.touch(access, Use::Read, Certainty::Perhaps) }, argument)),
                _ => self.evaluate(&argument.value),
            }
            if let Some(parameter) = argument.parameter.filter(|_| summary.is_some()) {
                given.push((parameter, self.trace.values.of(&argument.value)));
            }
        }
        let (mut effects, mut loans) = (Vec::with_capacity(touches.len()), Vec::new());
        for (mut touch, argument) in touches {
            let known = summary.as_ref().and_then(|summary| summary.parameters.get(argument.parameter?));
            let effect = known.cloned().unwrap_or_else(|| Effect::allowed_by(argument.intent));
            self.trace.has_doubtful_write[touch.root.0] |= effect.has_doubtful_write;
            let fits = self.follow(&mut touch, argument, &effect, &given);
            let lent = match argument.intent {
                Some(Intent::In) => None,
                Some(_) => Some(Certainty::Surely),
                None => effect.is_lent.then_some(Certainty::Perhaps),
            };
            loans.extend(lent.map(|certainty| Touch { kind: Use::Lend, certainty, ..touch.clone() }));
            effects.push((touch, effect, fits));
        }
        for (key, effect) in summary.iter().flat_map(|summary| &summary.captured) {
            match self.captured(key) {
                Some(var) => {
                    let touch =
                        Touch { call: Some(call), ..self.describe(var, &[], call.span, Use::Read, Certainty::Perhaps) };
                    (0..touch.cells.len().min(effect.reaches.len())).for_each(|dimension| {
                        self.follow_reach(&touch, dimension, (effect, dimension), Some(Linear::default()), &given)
                    });
                    effects.push((touch, effect.clone(), true));
                }
                None => self.trace.passed_on.push((key.clone(), effect.clone())),
            }
        }
        for key in summary.iter().flat_map(|summary| &summary.changed_sizes) {
            self.captured(key).into_iter().for_each(|var| self.renew(var, false));
        }
        for (touch, effect, _) in &effects {
            effect.reads.into_iter().for_each(|certainty| self.record(Touch { certainty, ..touch.clone() }));
        }
        loans.into_iter().for_each(|loan| self.record(loan));
        for (touch, effect, fits) in effects {
            let touch = Touch { is_indirect: touch.is_indirect || !effect.writes_itself, parts: effect.parts, ..touch };
            if effect.allocates {
                self.record(Touch { kind: Use::Allocate, certainty: Certainty::Sometimes, ..touch.clone() });
            }
            if let Some(certainty) = effect.writes {
                let is_whole = touch.is_whole && (effect.allocates || touch.cells.is_empty());
                self.record(Touch {
                    kind: Use::Write,
                    certainty: if fits { certainty } else { certainty.min(Certainty::Partly) },
                    is_whole,
                    ..touch.clone()
                });
            }
            if effect.rereads {
                self.record(Touch { kind: Use::Reread, ..touch });
            }
        }
    }

    fn captured(&self, key: &Name) -> Option<VarId> {
        self.trace.kernel.var_ids().find(|&var| self.trace.kernel[var].declared.key == *key)
    }

    /// Adds the callee's reach to the argument's, and says whether the dummy is all of the argument.
    fn follow(
        &mut self,
        touch: &mut Touch<'k>,
        argument: &Argument,
        effect: &Effect,
        given: &[(usize, Linear)],
    ) -> bool {
        if effect.reads.is_none() && effect.writes.is_none() {
            touch.cells.iter_mut().filter(|_| !argument.is_element).for_each(|cell| *cell = Cell::Any);
            return false;
        }
        if argument.is_element || touch.cells.is_empty() {
            let certainty = effect.reads.max(effect.writes).unwrap_or(Certainty::Perhaps);
            self.record_reach(&Touch { certainty, ..touch.clone() });
            return true;
        }
        let (rank, is_sequence) = (effect.bounds.len(), touch.cells.iter().all(|cell| matches!(cell, Cell::At(_))));
        let is_passed = |&dimension: &usize| {
            if is_sequence { dimension < rank } else { !matches!(touch.cells[dimension], Cell::At(_)) }
        };
        let passed: Vec<_> = (0..touch.cells.len()).filter(is_passed).collect();
        let translate = |bound: &Option<Linear>| {
            bound
                .as_ref()?
                .map(|atom| Some(given.iter().find(|(parameter, _)| Some(*parameter) == entry_var(atom))?.1.clone()))
        };
        let (mut is_reshaped, mut may_be_reshaped) = (false, false);
        let (is_alike, mut fits) = (rank > 0 && passed.len() == rank, !is_sequence);
        for dimension in 0..touch.cells.len() {
            let inner = passed.iter().position(|&own| own == dimension).filter(|_| is_alike);
            let [lower, upper] = inner.map_or([None, None], |inner| effect.bounds[inner].each_ref().map(translate));

            match (inner, &touch.cells[dimension]) {
                (Some(inner), Cell::At(first) | Cell::Range { first, is_dense: true, .. }) => {
                    let shift = lower.map(|lower| first - &lower);
                    let end = shift.as_ref().zip(upper).map(|(shift, upper)| shift + &upper);
                    fits &= effect.takes_shape || end.as_ref() == touch.cells[dimension].ends().last().copied();
                    // Where the leading extents differ, an index of the callee's is no index of the caller's.
                    let gap = end.zip(touch.cells[dimension].ends().last()).and_then(|(end, last)| end.distance(last));
                    let is_leading = inner + 1 < rank && !effect.takes_shape && !is_sequence;
                    is_reshaped |= is_leading && gap.is_some_and(|gap| gap != 0);
                    may_be_reshaped |= is_leading && gap.is_none();
                    let is_lost = is_reshaped || may_be_reshaped && !effect.reaches[inner].from_parameters.is_empty();
                    self.follow_reach(touch, dimension, (effect, inner), shift.filter(|_| !is_lost), given);
                }
                (None, Cell::At(index)) if is_alike || !is_sequence => {
                    let base = self.base_of(index);
                    self.add_reach(touch, dimension, base, index.constant);
                }
                _ => {
                    fits = false;
                    self.add_reach(touch, dimension, Base::Irregular, 0);
                }
            }
        }
        if is_sequence {
            touch.cells.fill(Cell::Any);
        }
        fits
    }

    /// `shift` is what turns an index of the callee's into one of the caller's.
    fn follow_reach(
        &mut self,
        touch: &Touch<'k>,
        dimension: usize,
        (effect, inner): (&Effect, usize),
        shift: Option<Linear>,
        given: &[(usize, Linear)],
    ) {
        let reach = &effect.reaches[inner];
        let mut found: Vec<_> = reach.irregular.iter().map(|_| (Base::Irregular, 0)).collect();
        for cause in reach.from_counter.iter().flatten() {
            found.push(
                shift
                    .as_ref()
                    .and_then(Linear::as_number)
                    .map_or((Base::Irregular, 0), |shift| (Base::Counter, shift + cause.offset)),
            );
        }
        for (parameter, ends) in &reach.from_parameters {
            let index = given
                .iter()
                .find(|(own, _)| own == parameter)
                .zip(shift.as_ref())
                .map(|((_, value), shift)| value + shift);
            found.extend(ends.iter().map(|cause| {
                index
                    .as_ref()
                    .map_or((Base::Irregular, 0), |index| (self.base_of(index), index.constant + cause.offset))
            }));
        }
        found.into_iter().for_each(|(base, offset)| self.add_reach(touch, dimension, base, offset));
    }

    pub(super) fn written_in(&self, body: &[Stmt]) -> Vec<Written> {
        let mut written = Vec::new();
        self.gather(body, &mut written);
        let kernel = self.trace.kernel;
        let targets: Vec<_> = written
            .iter()
            .flat_map(|(var, ..)| &kernel[*var].declared.targets)
            .map(|&target| (target, false, None))
            .collect();
        written.extend(targets);
        written.sort_unstable();
        written.dedup();
        written
    }

    fn gather(&self, body: &[Stmt], written: &mut Vec<Written>) {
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
                    self.gather(&inner.body, written);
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
