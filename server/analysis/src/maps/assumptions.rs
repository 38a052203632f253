//! What may be assumed of the sizes where an access happens.

use std::collections::BTreeSet;

use haloscope_ir::exact::{Expr, ExprKind, Form, Frame, Routine, Sum, Use};
use haloscope_ir::{BinaryOp, DType, UnaryOp, VarId};
use rustc_hash::FxHashMap;

use crate::exact::ranges::gaps_of;
use crate::loops::linear::{Atom, Linear, can_hold, implies};

/// The extents of a program's arguments, none of which is taken to be empty.
pub(super) struct Extents<'a> {
    routine: &'a Routine,
    distinct: Vec<Expr>,
    /// The positions of those that name a launch value. `None` has the constant ones.
    by_symbol: FxHashMap<Option<VarId>, Vec<usize>>,
}

fn symbols_in(value: &Expr) -> Vec<VarId> {
    let mut symbols = Vec::new();
    value.walk(&mut |part| {
        if let ExprKind::Given(symbol) = part.kind {
            symbols.push(symbol);
        }
    });
    symbols
}

impl<'a> Extents<'a> {
    pub fn of(routine: &'a Routine) -> Extents<'a> {
        let (mut distinct, mut by_symbol) = (Vec::<Expr>::new(), FxHashMap::<_, Vec<usize>>::default());
        for argument in &routine.arguments {
            let Form::Array { array, .. } = argument.form else { continue };
            for extent in routine[array].dimensions().iter().map(|bounds| bounds.extent()) {
                let symbols = symbols_in(&extent);
                let alike = by_symbol.entry(symbols.first().copied()).or_default();
                if alike.iter().any(|&at| distinct[at] == extent) {
                    continue;
                }
                alike.push(distinct.len());
                symbols
                    .into_iter()
                    .skip(1)
                    .for_each(|own| by_symbol.entry(Some(own)).or_default().push(distinct.len()));
                distinct.push(extent);
            }
        }
        Extents { routine, distinct, by_symbol }
    }

    /// Those that share a symbol with an access, directly or through others. The rest prove nothing about it.
    fn related_to(&self, own: &Use) -> impl Iterator<Item = &Expr> {
        let around = own.context.iter().flat_map(|frame| match frame {
            Frame::Loop(range) => vec![&range.first, &range.end],
            Frame::Guard(condition) => vec![condition],
            Frame::Unsure => Vec::new(),
        });
        let bounds = self.routine[own.var].dimensions().iter().map(|bounds| &bounds.upper);
        let values = around.chain(bounds).chain(own.subscripts.iter().flatten());
        let mut pending: Vec<_> = values.flat_map(symbols_in).map(Some).chain([None]).collect();
        let (mut seen, mut related) = (BTreeSet::new(), BTreeSet::new());
        while let Some(symbol) = pending.pop() {
            let positions = self.by_symbol.get(&symbol).filter(|_| seen.insert(symbol));
            for &at in positions.into_iter().flatten().filter(|&&at| related.insert(at)) {
                pending.extend(symbols_in(&self.distinct[at]).into_iter().map(Some));
            }
        }
        related.into_iter().map(|at| &self.distinct[at])
    }

    /// Adds that each loop over the sizes has at least so many iterations, and that the tests of the sizes hold.
    pub fn assumptions(&self, own: &Use, trips: i64) -> Option<Assumptions> {
        let mut assumed = Assumptions::default();
        self.related_to(own).for_each(|extent| assumed.assume(&(extent.clone() - 1)));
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
        // A loop that only a negative size would enter says nothing of the sizes that occur.
        let not_negative = (0..assumed.atoms.len() as Atom).map(Linear::atom);
        can_hold(assumed.conditions.iter().cloned().chain(not_negative).collect()).then_some(assumed)
    }
}

/// What is taken to hold of the launch values.
#[derive(Default)]
pub(super) struct Assumptions {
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
        if !self.conditions.contains(&condition) {
            self.conditions.push(condition);
        }
    }

    pub fn imply(&mut self, not_negative: &Expr) -> bool {
        let conclusion = self.linear(not_negative);
        conclusion.is_small() && implies(&self.conditions, &conclusion)
    }
}

/// Values that are all not negative exactly where a condition has the given truth.
pub(super) fn inequalities(condition: &Expr, holds: bool) -> Option<Vec<Expr>> {
    use BinaryOp::*;
    match &condition.kind {
        _ if let Some(truth) = condition.as_truth() => Some(vec![if truth == holds { 0 } else { -1 }.into()]),
        ExprKind::Unary(UnaryOp::Not, inner) => inequalities(inner, !holds),
        ExprKind::Binary(op @ (And | Or), left, right) if (*op == And) == holds => {
            Some([inequalities(left, holds)?, inequalities(right, holds)?].concat())
        }
        ExprKind::Binary(op, left, right) if left.dtype == DType::Int64 => gaps_of(*op, left, right, holds),
        _ => None,
    }
}
