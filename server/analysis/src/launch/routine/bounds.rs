//! Holds every subscript against its bounds. It is proven, or refused, or left to be checked as the routine runs.

use haloscope_ir::allowance::checkpoint;
use haloscope_ir::exact::{
    Access, Bounds, Expr, ExprKind, Form, Loop, Proof, Requirement, Routine, Stmt, Var, escapes,
};
use haloscope_ir::{BinaryOp, Diagnostic, Scalar, Span, UnaryOp, VarId};

use crate::exact::ranges::{Mark, Ranges};
use crate::launch::{INVALID_RANGE, SHAPE_MISMATCH};
use crate::rules::OUT_OF_BOUNDS;

/// In deeper nests, a witness is sought only at the first iteration of the outer loops.
const MAX_VARIED_LOOPS: usize = 8;

/// Something that certainly goes wrong.
pub(super) struct Fault {
    pub diagnostic: Diagnostic,
    /// Values of open extents, any of which would mend it.
    pub remedies: Vec<(VarId, i64)>,
}

/// A loop around the statement at hand.
struct Around {
    counter: VarId,
    bounds: [Expr; 2],
    may_end_early: bool,
    /// How many of the guards are outside it.
    outer_guards: usize,
}

struct Prover<'a> {
    vars: &'a [Var],
    forms: Vec<&'a Form>,
    /// `None` assumes a launch that fits.
    values: Option<&'a [Option<Scalar>]>,
    ranges: Ranges,
    /// What was known at the start of the innermost loop's body.
    innermost: Mark,
    loops: Vec<Around>,
    /// The conditions under which the statement at hand runs.
    guards: Vec<Expr>,
    /// The blocks that an earlier statement may have left.
    doubts: Vec<usize>,
    faults: Vec<Fault>,
}

/// Notes the proofs in the routine, and drops the requirements that always hold.
pub(super) fn prove(routine: &mut Routine, values: Option<&[Option<Scalar>]>) -> Vec<Fault> {
    let Routine { vars, arguments, body, .. } = routine;
    let (ranges, innermost, loops, guards, doubts, faults) = Default::default();
    let forms = arguments.iter().map(|argument| &argument.form).collect();
    let mut prover = Prover { vars, forms, values, ranges, innermost, loops, guards, doubts, faults };
    prover.statements(body);
    prover.faults
}

/// What to say where a requirement fails.
pub fn unmet(requirement: Requirement, span: Span) -> Diagnostic {
    match requirement {
        Requirement::SameExtent => SHAPE_MISMATCH.at(span, "the arrays here differ in shape"),
        Requirement::NonzeroStep => INVALID_RANGE.at(span, "this has a step of 0"),
        Requirement::Order => INVALID_RANGE.at(span, "this range ends before it starts"),
        Requirement::Room => {
            OUT_OF_BOUNDS.at(span, "the size of this array changes, and has outgrown the memory set aside for it")
        }
    }
}

/// How a message names a dimension.
pub fn dimension_name(access: &Access, dimension: usize) -> String {
    if access.is_flat { "the order of its elements, from 0".to_owned() } else { format!("dimension {}", dimension + 1) }
}

impl Prover<'_> {
    fn given(&self, expr: &Expr) -> Expr {
        expr.given(self.values.unwrap_or_default())
    }

    fn under(&mut self, condition: &Expr, holds: bool, work: impl FnOnce(&mut Self)) {
        let (mark, guards) = (self.ranges.mark(), self.guards.len());
        self.assume(condition, holds);
        work(self);
        self.ranges.rewind(mark);
        self.guards.truncate(guards);
    }

    fn assume(&mut self, condition: &Expr, holds: bool) {
        let condition = self.given(condition);
        self.ranges.assume(&condition, holds);
        self.guards.push(if holds { condition } else { condition.unary(UnaryOp::Not) });
    }

    fn statements(&mut self, body: &mut Vec<Stmt>) {
        let (mark, guards, mut left) = (self.ranges.mark(), self.guards.len(), Vec::new());
        body.retain_mut(|statement| {
            let is_needed = self.statement(statement);
            // What follows `IF (…) CYCLE` runs exactly where the condition fails.
            if let Stmt::If { condition, then, otherwise } = statement
                && let Some((Stmt::Leave(label), before)) = then.split_last()
                && escapes(before).is_empty()
                && escapes(otherwise).is_empty()
            {
                self.assume(condition, false);
                left.extend(self.doubts.pop_if(|own| own == label));
            }
            is_needed
        });
        self.doubts.extend(left);
        self.ranges.rewind(mark);
        self.guards.truncate(guards);
    }

    /// Whether the statement is still needed.
    fn statement(&mut self, statement: &mut Stmt) -> bool {
        match statement {
            Stmt::Set { value, .. } => self.expression(value),
            Stmt::Put { target, value } => {
                self.expression(value);
                self.access(target);
            }
            Stmt::If { condition, then, otherwise } => {
                self.expression(condition);
                self.under(condition, true, |prover| prover.statements(then));
                self.under(condition, false, |prover| prover.statements(otherwise));
            }
            Stmt::While { condition, body } => {
                self.expression(condition);
                self.under(condition, true, |prover| prover.statements(body));
            }
            Stmt::Loop(own) => self.counted(own),
            Stmt::Block { label, body } => {
                self.statements(body);
                self.doubts.retain(|own| own != label);
            }
            Stmt::Leave(label) => self.doubts.extend((!self.ranges.is_unreachable()).then_some(*label)),
            Stmt::Require { condition, requirement, span } => {
                self.expression(condition);
                return self.requirement(condition, *requirement, *span);
            }
        }
        true
    }

    fn counted(&mut self, own: &mut Loop) {
        self.expression(&mut own.first);
        self.expression(&mut own.end);
        let (mark, innermost, bounds) =
            (self.ranges.mark(), self.innermost, [self.given(&own.first), self.given(&own.end)]);
        self.range(own, &bounds);
        self.ranges.enter_loop(own.counter, &bounds[0], &bounds[1]);
        self.innermost = self.ranges.mark();
        self.loops.push(Around {
            counter: own.counter,
            bounds,
            may_end_early: !escapes(&own.body).is_empty(),
            outer_guards: self.guards.len(),
        });
        self.statements(&mut own.body);
        self.loops.pop();
        self.ranges.rewind(mark);
        self.innermost = innermost;
    }

    /// Fortran lets any loop be empty, so only a range that the launch itself spells out can be wrong.
    fn range(&mut self, own: &Loop, bounds: &[Expr; 2]) {
        let last = own.end.clone() - 1;
        let named = |bound: &Expr| {
            let ExprKind::Given(var) = bound.kind else { return None };
            Some(&self.vars[var.0].name).filter(|name| !name.is_empty())
        };
        if let (Some(name), Some(first), Some(end)) = (named(&last), bounds[0].as_integer(), bounds[1].as_integer())
            && (named(&own.first).is_some() || own.first.as_integer() == Some(1))
            && end < first
            && self.witness(&|_| Some(((), 0))).is_some()
        {
            let message = format!("this loop goes from {first} to `{name}` = {}", end.wrapping_sub(1));
            let diagnostic = INVALID_RANGE.at(own.span, message).about(name.clone());
            let help = format!("for a loop that runs nothing, pass `--arg {name}={}`", first - 1);
            self.faults.push(Fault { diagnostic: diagnostic.help(help), remedies: Vec::new() });
        }
    }

    fn requirement(&mut self, condition: &Expr, requirement: Requirement, span: Span) -> bool {
        let (given, mut is_met) = (self.given(condition), false);
        self.under(condition, false, |prover| is_met = prover.ranges.is_unreachable());
        if is_met || self.values.is_none() && condition.is_settled() {
            return false;
        }
        let fails = |at: &dyn Fn(&Expr) -> Option<Scalar>| {
            let sides = condition.operands().into_iter().map(|side| at(&self.given(side))?.as_int());
            (at(&given)? == Scalar::Bool(false)).then(|| (sides.flatten().collect::<Vec<_>>(), 0))
        };
        if let Some(sides) = self.witness(&fails) {
            let (mut diagnostic, mut remedies) = (unmet(requirement, span), Vec::new());
            if let (Requirement::SameExtent, [one, other]) = (requirement, &sides[..]) {
                diagnostic.message = format!("an array with an extent of {one} meets one with {other}");
                let wanted = condition.operands().into_iter().zip([*other, *one]);
                remedies.extend(wanted.filter_map(|(side, extent)| Some((side.var()?, extent))));
            }
            self.faults.push(Fault { diagnostic, remedies });
        }
        true
    }

    fn expression(&mut self, expr: &mut Expr) {
        match &mut expr.kind {
            ExprKind::Element(access) => self.access(access),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                self.expression(left);
                self.under(left, *op == BinaryOp::And, |prover| prover.expression(right));
            }
            ExprKind::Select(parts) => {
                let [condition, then, otherwise] = &mut **parts;
                self.expression(condition);
                self.under(condition, true, |prover| prover.expression(then));
                self.under(condition, false, |prover| prover.expression(otherwise));
            }
            _ => expr.operands_mut().into_iter().for_each(|operand| self.expression(operand)),
        }
    }

    fn access(&mut self, access: &mut Access) {
        access.operands_mut().into_iter().for_each(|operand| self.expression(operand));
        let array = &self.vars[access.array.0];
        let is_empty = self.given(&array.size()).as_integer() == Some(0);
        let faults = self.faults.len();
        for (dimension, bounds) in access.bounds(array).iter().enumerate() {
            let value = &access.subscripts[dimension].value;
            let proof = match self.proof(value, bounds) {
                Proof::Guarded if is_empty => Proof::Open,
                proof => proof,
            };
            if let Some(found @ [index, ..]) = (proof == Proof::Open).then(|| self.overrun(value, bounds)).flatten() {
                let diagnostic = overrun(&array.name, &dimension_name(access, dimension), found, access.span);
                self.faults
                    .push(Fault { diagnostic, remedies: self.remedy(access, dimension, index).into_iter().collect() });
            }
            access.subscripts[dimension].proof = proof;
        }
        let span = access.span;
        access.limits.retain(|limit| {
            let is_open = self.proof(&limit.value, &limit.bounds) == Proof::Open;
            if let Some(found) =
                (is_open && self.faults.len() == faults).then(|| self.overrun(&limit.value, &limit.bounds)).flatten()
            {
                let diagnostic = overrun(&limit.name, &format!("dimension {}", limit.dimension + 1), found, span);
                self.faults.push(Fault { diagnostic, remedies: Vec::new() });
            }
            is_open
        });
    }

    fn proof(&mut self, value: &Expr, bounds: &Bounds) -> Proof {
        let rooms = [value.clone() - bounds.lower.clone(), bounds.upper.clone() - value.clone()];
        if self.values.is_none() && rooms.iter().all(Expr::is_pure) {
            let guards = &self.guards[self.loops.last().map_or(0, |own| own.outer_guards)..];
            let counters = self.loops.iter().map(|own| own.counter).filter(|&counter| value.mentions(counter));
            let mut pairs = counters.flat_map(|counter| guards.iter().map(move |guard| (guard, counter)));
            let is_guarded = pairs.any(|(guard, counter)| guard.is_pure() && guard.mentions(counter));
            return if is_guarded { Proof::Guarded } else { Proof::Proven };
        }
        let rooms = rooms.map(|room| self.given(&room));
        let holds = |ranges: &Ranges| rooms.iter().all(|room| ranges.proves(room));
        if self.ranges.as_of(self.innermost, holds) {
            Proof::Proven
        } else if holds(&self.ranges) {
            Proof::Guarded
        } else {
            Proof::Open
        }
    }

    /// The index that is certainly used and lies furthest outside, and the bounds.
    fn overrun(&self, value: &Expr, bounds: &Bounds) -> Option<[i64; 3]> {
        let parts = [value, &bounds.lower, &bounds.upper].map(|part| self.given(part));
        self.witness(&|at| {
            let [index, lower, upper] = [at(&parts[0])?.as_int()?, at(&parts[1])?.as_int()?, at(&parts[2])?.as_int()?];
            let excess = lower.saturating_sub(index).max(index.saturating_sub(upper));
            (excess > 0).then_some(([index, lower, upper], excess))
        })
    }

    /// The open extent that would take `index` in.
    fn remedy(&self, access: &Access, dimension: usize, index: i64) -> Option<(VarId, i64)> {
        let open = self.forms.iter().find_map(|form| match form {
            Form::Array { array, open } if *array == access.array => Some(open),
            _ => None,
        })?;
        let (dimensions, number) =
            (self.vars[access.array.0].dimensions(), |expr: &Expr| self.given(expr).as_integer());
        let (extent, position) = if access.is_flat {
            let leading = dimensions.split_last()?.1.iter().fold(1.into(), |size: Expr, own| size * own.extent());
            (open.last()?, index.checked_div(number(&leading)?)?)
        } else {
            (&open[dimension], index.checked_sub(number(&dimensions[dimension].lower)?)?)
        };
        Some(((*extent)?, position.checked_add(1).filter(|&extent| extent > 0)?))
    }

    /// Tries the first and the last iteration of each loop. Of those that certainly get here, it gives the finding of
    /// `test` that has the highest rank.
    fn witness<T>(&self, test: &Test<'_, T>) -> Option<T> {
        let at_corner = |corner: usize| {
            checkpoint();
            let mut counters: Vec<(VarId, i64)> = Vec::new();
            let evaluate = |expr: &Expr, counters: &[(VarId, i64)]| {
                expr.evaluate(&|var| counters.iter().find(|own| own.0 == var).map(|own| Scalar::Int(own.1)))
            };
            for (outside, own) in self.loops.iter().enumerate() {
                let [first, end] = own.bounds.each_ref().map(|bound| evaluate(bound, &counters)?.as_int());
                let (first, end) = first.zip(end).filter(|(first, end)| first < end)?;
                let inside = self.loops.len() - outside - 1;
                let is_last = !own.may_end_early && inside < MAX_VARIED_LOOPS && corner >> inside & 1 == 1;
                counters.push((own.counter, if is_last { end - 1 } else { first }));
            }
            let at = |expr: &Expr| evaluate(expr, &counters);
            self.guards.iter().all(|guard| at(guard) == Some(Scalar::Bool(true))).then(|| test(&at))?
        };
        let corners = if self.doubts.is_empty() && self.values.is_some() {
            1 << self.loops.len().min(MAX_VARIED_LOOPS)
        } else {
            0
        };
        (0..corners).filter_map(at_corner).max_by_key(|(_, rank)| *rank).map(|(found, _)| found)
    }
}

/// It is given a way to evaluate expressions at one iteration.
type Test<'a, T> = dyn Fn(&dyn Fn(&Expr) -> Option<Scalar>) -> Option<(T, i64)> + 'a;

fn overrun(name: &str, place: &str, [index, lower, upper]: [i64; 3], span: Span) -> Diagnostic {
    let message = format!("`{name}` is accessed at index {index} in {place}, but it has only {lower} to {upper}");
    OUT_OF_BOUNDS.at(span, message).about(name)
}
