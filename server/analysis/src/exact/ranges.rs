//! How small and how large an int64 expression can get, within loops and under conditions.
//!
//! A counter is replaced by its bounds, the innermost first, so `i - j` in `DO i = j, n` is known not to be negative.
//! The launch values are already in the expressions.

use std::cell::Cell;

use haloscope_ir::exact::{Expr, ExprKind, Function, Sum};
use haloscope_ir::{BinaryOp, DType, Intrinsic, UnaryOp, VarId};

/// Below this, no arithmetic here or in the kernel wraps around.
const MAX_MAGNITUDE: i64 = 1 << 60;
/// The cases that one question may split into.
const FUEL: usize = 400;

#[derive(Clone, Default)]
pub(crate) struct Ranges {
    /// Outermost first, each with a limit of its absolute value.
    counters: Vec<(VarId, Option<i64>)>,
    facts: Vec<Fact>,
}

#[derive(Clone)]
enum Fact {
    /// The bound names only outer counters.
    Bound {
        counter: VarId,
        is_upper: bool,
        bound: Expr,
    },
    Unreachable,
}

/// What was known at some point.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mark {
    counters: usize,
    facts: usize,
}

impl Ranges {
    pub fn mark(&self) -> Mark {
        Mark { counters: self.counters.len(), facts: self.facts.len() }
    }

    pub fn rewind(&mut self, mark: Mark) {
        self.counters.truncate(mark.counters);
        self.facts.truncate(mark.facts);
    }

    /// Answers a question from what was known at `mark`.
    pub fn as_of<T>(&mut self, mark: Mark, ask: impl FnOnce(&Ranges) -> T) -> T {
        let later = self.facts.split_off(mark.facts);
        let answer = ask(self);
        self.facts.extend(later);
        answer
    }

    pub fn is_unreachable(&self) -> bool {
        self.facts.iter().any(|fact| matches!(fact, Fact::Unreachable))
    }

    pub fn enter_loop(&mut self, counter: VarId, first: &Expr, end: &Expr) {
        let magnitude = self.magnitude(first).zip(self.magnitude(end)).map(|(first, end)| first.max(end) + 1);
        if magnitude.is_some() && self.proves(&(first.clone() - end.clone())) {
            self.facts.push(Fact::Unreachable);
        }
        self.counters.push((counter, magnitude));
        for (is_upper, bound) in [(false, first.clone()), (true, end.clone() - 1)] {
            if magnitude.is_some() && bound.is_pure() {
                self.facts.push(Fact::Bound { counter, is_upper, bound });
            }
        }
    }

    /// Whether `value` is never negative.
    pub fn proves(&self, value: &Expr) -> bool {
        self.is_unreachable()
            || self.magnitude(value).is_some() && self.least(value, &Cell::new(FUEL)).is_some_and(|least| least >= 0)
    }

    pub fn assume(&mut self, condition: &Expr, holds: bool) {
        self.assume_within(condition, holds, &Cell::new(FUEL));
    }

    fn assume_within(&mut self, condition: &Expr, holds: bool, fuel: &Cell<usize>) {
        use BinaryOp::*;
        match &condition.kind {
            _ if condition.as_truth() == Some(!holds) => self.facts.push(Fact::Unreachable),
            ExprKind::Unary(UnaryOp::Not, inner) => self.assume_within(inner, !holds, fuel),
            ExprKind::Binary(op @ (And | Or), left, right) if (*op == And) == holds => {
                [left, right].into_iter().for_each(|side| self.assume_within(side, holds, fuel));
            }
            ExprKind::Binary(op, left, right) if left.dtype == DType::Int64 && condition.is_pure() => {
                if self.magnitude(left).and(self.magnitude(right)).is_none() {
                    return;
                }
                if let Some(gaps) = gaps_of(*op, left, right, holds) {
                    return gaps.into_iter().for_each(|gap| self.not_negative(gap, fuel));
                }
                // They differ, which moves an end that they could otherwise share.
                for gap in gaps_of(Equal, left, right, true).into_iter().flatten() {
                    if self.least(&gap, fuel).is_some_and(|least| least >= 0) {
                        self.not_negative(gap - 1, fuel);
                    }
                }
            }
            _ => {}
        }
    }

    fn not_negative(&mut self, value: Expr, fuel: &Cell<usize>) {
        if self.most(&value, fuel).is_some_and(|most| most < 0) {
            self.facts.push(Fact::Unreachable);
        } else if let Some((Expr { kind: ExprKind::Counter(counter), .. }, factor @ (1 | -1), rest)) =
            self.split(&value)
        {
            self.facts.push(Fact::Bound { counter, is_upper: factor < 0, bound: rest * -factor });
        }
    }

    /// A limit of the absolute value of the expression and of all its parts.
    fn magnitude(&self, value: &Expr) -> Option<i64> {
        let of = |part: &Expr| self.magnitude(part);
        let magnitude = match &value.kind {
            ExprKind::Constant(number) => number.as_int()?.checked_abs()?,
            ExprKind::Counter(counter) => self.counters.iter().find(|own| own.0 == *counter)?.1?,
            ExprKind::Cast(inner) if inner.dtype <= DType::Int32 => 1 << 31,
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract, left, right) => of(left)? + of(right)?,
            ExprKind::Binary(BinaryOp::Multiply, left, right) => of(left)?.max(1).checked_mul(of(right)?.max(1))?,
            ExprKind::Binary(BinaryOp::Min | BinaryOp::Max | BinaryOp::Divide | BinaryOp::Modulo, left, right)
            | ExprKind::Function(Function::Remainder, left, right) => of(left)?.max(of(right)?),
            ExprKind::Select(parts) => of(&parts[1])?.max(of(&parts[2])?),
            ExprKind::Intrinsic(Intrinsic::Abs, inner) => of(inner)?,
            _ => return None,
        };
        (magnitude < MAX_MAGNITUDE).then_some(magnitude)
    }

    /// The term to be bounded first, its factor, and the rest. That is the largest of those with the innermost counter.
    fn split(&self, value: &Expr) -> Option<(Expr, i64, Expr)> {
        let mut sum = Sum::of(value.clone());
        let order = |term: &Expr| (self.counters.iter().rposition(|own| term.mentions(own.0)), term.weight());
        let at = (0..sum.terms.len()).max_by_key(|&at| order(&sum.terms[at].0))?;
        let (term, factor) = sum.terms.remove(at);
        Some((term, factor, sum.expression()))
    }

    fn least(&self, value: &Expr, fuel: &Cell<usize>) -> Option<i64> {
        self.most(&(value.clone() * -1), fuel)?.checked_neg()
    }

    fn most(&self, value: &Expr, fuel: &Cell<usize>) -> Option<i64> {
        fuel.set(fuel.get().checked_sub(1)?);
        self.magnitude(value)?;
        let Some((term, factor, rest)) = self.split(value) else { return (value.clone() + 0).as_integer() };
        let with = |ranges: &Ranges, part: &Expr| ranges.most(&(rest.clone() + part.clone() * factor), fuel);
        match &term.kind {
            ExprKind::Counter(own) => {
                let bounds = self.facts.iter().filter_map(|fact| match fact {
                    Fact::Bound { counter, is_upper, bound } if counter == own && *is_upper == (factor > 0) => {
                        Some(bound)
                    }
                    _ => None,
                });
                bounds.filter_map(|bound| with(self, bound)).min()
            }
            ExprKind::Binary(op @ (BinaryOp::Min | BinaryOp::Max), left, right) => {
                let [left, right] = [left, right].map(|side| with(self, side));
                if (*op == BinaryOp::Min) == (factor > 0) {
                    left.into_iter().chain(right).min()
                } else {
                    Some(left?.max(right?))
                }
            }
            ExprKind::Select(parts) => {
                let arms = [(true, &parts[1]), (false, &parts[2])].into_iter().filter_map(|(holds, arm)| {
                    let mut ranges = self.clone();
                    ranges.assume_within(&parts[0], holds, fuel);
                    (!ranges.is_unreachable()).then(|| with(&ranges, arm))
                });
                arms.collect::<Option<Vec<_>>>()?.into_iter().max()
            }
            // The count of a loop with a step, times that step.
            ExprKind::Binary(BinaryOp::Divide, dividend, divisor)
                if let Some(divisor @ 1..) = divisor.as_integer()
                    && factor > 0
                    && factor % divisor == 0
                    && self.least(dividend, fuel).is_some_and(|least| least >= 0) =>
            {
                let exact = self.most(&(rest.clone() + Expr::clone(dividend) * (factor / divisor)), fuel);
                exact.into_iter().chain(self.interval(&term, fuel).and_then(|[_, most]| with(self, &most.into()))).min()
            }
            _ => with(self, &self.interval(&term, fuel)?[usize::from(factor > 0)].into()),
        }
    }

    /// Of a term that is no sum.
    fn interval(&self, term: &Expr, fuel: &Cell<usize>) -> Option<[i64; 2]> {
        let of = |part: &Expr| Some([self.least(part, fuel)?, self.most(part, fuel)?]);
        let hull = |values: &[i64]| Some([*values.iter().min()?, *values.iter().max()?]);
        match &term.kind {
            ExprKind::Cast(_) => Some([i32::MIN.into(), i32::MAX.into()]),
            ExprKind::Intrinsic(Intrinsic::Abs, inner) => {
                of(inner).map(|[low, high]| [low.max(-high).max(0), high.max(-low)])
            }
            ExprKind::Binary(BinaryOp::Multiply, left, right) => {
                let ([a, b], [c, d]) = (of(left)?, of(right)?);
                hull(&[a.checked_mul(c)?, a.checked_mul(d)?, b.checked_mul(c)?, b.checked_mul(d)?])
            }
            ExprKind::Binary(BinaryOp::Divide, left, right) => {
                let ([low, high], divisor) = (of(left)?, right.as_integer()?);
                hull(&[low.checked_div(divisor)?, high.checked_div(divisor)?])
            }
            ExprKind::Binary(BinaryOp::Modulo, _, right) => Some([0, right.as_integer().filter(|&own| own > 0)? - 1]),
            ExprKind::Function(Function::Remainder, left, right) => {
                let ([low, high], largest) = (of(left)?, right.as_integer().filter(|&own| own != 0)?.abs() - 1);
                Some([low.clamp(-largest, 0), high.clamp(0, largest)])
            }
            _ => None,
        }
    }
}

/// The integers that are not negative just where a comparison `holds`, or fails. `None` for two that differ.
pub(crate) fn gaps_of(op: BinaryOp, left: &Expr, right: &Expr, holds: bool) -> Option<Vec<Expr>> {
    use BinaryOp::*;
    let above = left.clone() - right.clone();
    let below = above.clone() * -1;
    Some(match (op, holds) {
        (GreaterEqual, true) | (Less, false) => vec![above],
        (Greater, true) | (LessEqual, false) => vec![above - 1],
        (LessEqual, true) | (Greater, false) => vec![below],
        (Less, true) | (GreaterEqual, false) => vec![below - 1],
        (Equal, true) | (NotEqual, false) => vec![above, below],
        _ => return None,
    })
}
