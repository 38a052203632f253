//! Accesses that leave their array whatever the symbols are. One that only some sizes break is left to the launch.

use haloscope_ir::exact::{Expr, ExprKind, Form, Frame, Routine, Sum, Use};
use haloscope_ir::{BinaryOp, DType, Diagnostic, UnaryOp, VarId};

use crate::loops::linear::{Atom, Linear, can_hold, implies};
use crate::rules::OUT_OF_BOUNDS;

/// No program is meant only for sizes at which a loop over them has fewer iterations.
const USUAL_TRIPS: i64 = 4;

/// What is taken to hold of the launch values.
#[derive(Clone, Default)]
struct Assumptions {
    atoms: Vec<Expr>,
    conditions: Vec<Linear>,
}

impl Assumptions {
    fn linear(&mut self, value: &Expr) -> Linear {
        let Sum { terms, constant } = Sum::of(value.clone());
        terms
            .into_iter()
            .fold(Linear::number(constant), |sum, (term, factor)| &sum + &(&Linear::atom(self.atom(term)) * factor))
    }

    fn atom(&mut self, term: Expr) -> Atom {
        if let Some(at) = self.atoms.iter().position(|own| *own == term) {
            return at as Atom;
        }
        self.atoms.push(term.clone());
        let atom = self.atoms.len() as Atom - 1;
        if let ExprKind::Binary(BinaryOp::Divide, dividend, divisor) = &term.kind
            && let Some(divisor @ 1..1000) = divisor.as_integer()
        {
            let rest = &self.linear(dividend) - &(&Linear::atom(atom) * divisor);
            self.conditions.extend([&rest * -1 + (divisor - 1), rest + (divisor - 1)]);
        }
        atom
    }

    fn assume(&mut self, not_negative: &Expr) {
        let condition = self.linear(not_negative);
        self.conditions.push(condition);
    }

    fn imply(&mut self, not_negative: &Expr) -> bool {
        let conclusion = self.linear(not_negative);
        conclusion.is_small() && implies(&self.conditions, &conclusion)
    }
}

/// Values that are all not negative exactly where a condition has the given truth.
fn inequalities(condition: &Expr, holds: bool) -> Option<Vec<Expr>> {
    use BinaryOp::*;
    match &condition.kind {
        _ if let Some(truth) = condition.as_truth() => Some(vec![if truth == holds { 0 } else { -1 }.into()]),
        ExprKind::Unary(UnaryOp::Not, inner) => inequalities(inner, !holds),
        ExprKind::Binary(op @ (And | Or), left, right) if (*op == And) == holds => {
            Some([inequalities(left, holds)?, inequalities(right, holds)?].concat())
        }
        ExprKind::Binary(op, left, right) if left.dtype == DType::Int64 => {
            let above = Expr::clone(left) - Expr::clone(right);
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
        _ => None,
    }
}

/// The iteration at which a value is greatest.
struct Corner {
    value: Expr,
    /// Each counter with its value there, innermost first.
    counters: Vec<(VarId, Expr)>,
    /// That iteration runs if none of these is negative.
    needs: Vec<Expr>,
}

fn corner(own: &Use, mut value: Expr) -> Option<Corner> {
    let (mut guards, mut needs, mut counters) = (Vec::<Expr>::new(), Vec::<Expr>::new(), Vec::new());
    let mut is_under_data = false;
    for frame in own.context.iter().rev() {
        match frame {
            Frame::Unsure => return None,
            Frame::Guard(condition) if condition.is_settled() => {}
            Frame::Guard(condition) if condition.is_pure() => guards.push(condition.clone()),
            Frame::Guard(_) => is_under_data = true,
            Frame::Loop(range) => {
                let counter = Expr::counter(range.counter);
                let factor = Sum::of(value.clone())
                    .terms
                    .into_iter()
                    .find(|(term, _)| *term == counter)
                    .map_or(0, |term| term.1);
                let is_known = range.first.is_pure() && range.end.is_pure();
                // A test of the data inside the loop may be what keeps its last iteration in range.
                if value.mentions(range.counter) && (is_under_data || !is_known) {
                    return None;
                }
                is_under_data |= !is_known;
                let at = if factor < 0 { range.first.clone() } else { range.end.clone() - 1 };
                let moved = |expr: &Expr| expr.substitute(&|var| (var == range.counter).then(|| at.clone()));
                (value, guards, needs) =
                    (moved(&value), guards.iter().map(moved).collect(), needs.iter().map(moved).collect());
                needs.extend(is_known.then(|| range.end.clone() - range.first.clone() - 1));
                counters.extend((factor != 0).then_some((range.counter, at)));
            }
        }
    }
    let is_not_equal = |guard: &Expr| match &guard.kind {
        ExprKind::Binary(BinaryOp::NotEqual, left, right) => {
            inequalities(&Expr::clone(left).binary(BinaryOp::Greater, Expr::clone(right)), true)
        }
        _ => None,
    };
    needs.extend(
        guards
            .iter()
            .map(|guard| inequalities(guard, true).or_else(|| is_not_equal(guard)))
            .collect::<Option<Vec<_>>>()?
            .concat(),
    );
    (value.is_settled() && needs.iter().all(Expr::is_settled)).then_some(Corner { value, counters, needs })
}

/// No argument is empty, each loop over the sizes has at least so many iterations, and the tests of the sizes hold.
fn assumptions(routine: &Routine, own: &Use, trips: i64) -> Option<Assumptions> {
    let mut assumed = Assumptions::default();
    for argument in &routine.arguments {
        if let Form::Array { array, .. } = argument.form {
            routine[array].dimensions().iter().for_each(|bounds| assumed.assume(&(bounds.extent() - 1)));
        }
    }
    for frame in own.context.iter() {
        match frame {
            Frame::Loop(range) => {
                let length = range.end.clone() - range.first.clone();
                if length.is_settled() && length.as_integer().is_none() {
                    assumed.assume(&(length - trips));
                }
            }
            Frame::Guard(condition) if condition.is_settled() => {
                inequalities(condition, true)?.iter().for_each(|own| assumed.assume(own))
            }
            _ => {}
        }
    }
    can_hold(assumed.conditions.clone()).then_some(assumed)
}

pub(super) fn overrun(routine: &Routine, own: &Use) -> Option<Diagnostic> {
    let array = &routine[own.var];
    let sides =
        own.subscripts.as_ref()?.iter().zip(array.dimensions()).enumerate().flat_map(|pair| [(pair, 1), (pair, -1)]);
    let mut sides = sides.filter(|((_, (index, bounds)), _)| index.is_pure() && bounds.upper.is_settled());
    sides.find_map(|((dimension, (index, bounds)), sign)| {
        let Corner { value, counters, needs } = corner(own, index.clone() * sign)?;
        let excess = value.clone() - (if sign > 0 { &bounds.upper } else { &bounds.lower }).clone() * sign - 1;
        if excess.as_integer().is_some_and(|excess| excess < 0) {
            return None;
        }
        // A loop over one size may be meant to be short where the array has another.
        let is_one_size = value.any(&|part| part.var().is_some_and(|var| bounds.upper.mentions(var)));
        let mut usual = assumptions(routine, own, USUAL_TRIPS)?;
        let is_outside = if is_one_size { usual.imply(&excess) } else { assumptions(routine, own, 1)?.imply(&excess) };
        if !is_outside || !needs.iter().all(|need| usual.imply(need)) {
            return None;
        }
        let [index, upper] = [&(value * sign), &bounds.upper].map(|own| routine.spell(own));
        let name = if array.name.is_empty() { "this array".to_owned() } else { format!("`{}`", array.name) };
        let message =
            format!("{name} is accessed at index {index} in dimension {}, but it has only 0 to {upper}", dimension + 1);
        let named = counters.iter().filter(|(counter, _)| !routine[*counter].name.is_empty());
        Some(named.fold(OUT_OF_BOUNDS.at(own.span, message).about(array.name.clone()), |diagnostic, (counter, at)| {
            diagnostic
                .related(routine[*counter].span, format!("`{}` reaches {}", routine[*counter].name, routine.spell(at)))
        }))
    })
}
