//! A call, as the touches that its callee's summary stands for.

use haloscope_ir::{Argument, ExprKind, Intent, Invocation, Name, VarId};

use super::linear::Linear;
use super::reach::Base;
use super::trace::Cell;
use super::values::entry_var;
use super::walk::Walk;
use super::{Certainty, Effect, Touch, Use};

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

    pub(super) fn captured(&self, key: &Name) -> Option<VarId> {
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
}
