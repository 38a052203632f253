//! Whether two iterations of a loop can touch one element.

use std::collections::{BTreeMap, BTreeSet};

use haloscope_ir::exact::{Access, Expr, ExprKind, Loop, Stmt, Sum, Var, each_access, each_statement};
use haloscope_ir::{BinaryOp, Scalar, VarId};

use crate::loops::linear::{Atom, Linear, can_hold};

/// An array with more distinct pairs of accesses than this counts as shared.
const MAX_PAIRS: usize = 20_000;
/// An access is looked for among so many of the latest. One that repeats an older one only adds pairs.
const MAX_LOOKBACK: usize = 200;
/// Past this many, a bound with a `min` or a `max` in it is no longer split.
const MAX_CONDITIONS: usize = 64;

/// An access, with the launch values in its subscripts.
struct Touch<'a> {
    access: &'a Access,
    subscripts: Vec<Expr>,
    is_write: bool,
    loops: Vec<&'a Loop>,
}

/// Two iterations of one loop, which are told apart as side 0 and side 1.
pub(super) struct Iterations<'a> {
    vars: &'a [Var],
    values: &'a [Option<Scalar>],
    counter: VarId,
    /// The counters, scalars and arrays that need not be the same on both sides.
    varying: BTreeSet<VarId>,
    touches: BTreeMap<VarId, Vec<Touch<'a>>>,
}

impl<'a> Iterations<'a> {
    /// Of `parallel`, which is `outermost` or inside it. The two sides may differ in every loop from `outermost` in.
    pub fn of(outermost: &'a Loop, parallel: &Loop, vars: &'a [Var], values: &'a [Option<Scalar>]) -> Iterations<'a> {
        let mut varying = BTreeSet::from([outermost.counter]);
        each_statement(&outermost.body, &mut |statement| match statement {
            Stmt::Set { var, .. } => _ = varying.insert(*var),
            Stmt::Loop(inner) => _ = varying.insert(inner.counter),
            _ => {}
        });
        each_access(&outermost.body, &mut |access, is_write| varying.extend(is_write.then_some(access.array)));
        let mut iterations = Iterations { vars, values, counter: parallel.counter, varying, touches: BTreeMap::new() };
        iterations.gather(&outermost.body, &mut vec![outermost]);
        iterations
    }

    fn gather(&mut self, body: &'a [Stmt], loops: &mut Vec<&'a Loop>) {
        for statement in body {
            statement.each_own_access(&mut |access, is_write| {
                if !self.varying.contains(&access.array) {
                    return;
                }
                let (touches, innermost) = (self.touches.entry(access.array).or_default(), loops[loops.len() - 1]);
                let is_it = |own: &&mut Touch<'_>| {
                    own.loops[own.loops.len() - 1].counter == innermost.counter && own.access == access
                };
                match touches.iter_mut().rev().take(MAX_LOOKBACK).find(is_it) {
                    Some(known) => known.is_write |= is_write,
                    None => {
                        let subscripts = access.values().map(|value| value.given(self.values)).collect();
                        touches.push(Touch { access, subscripts, is_write, loops: loops.clone() });
                    }
                }
            });
            let depth = loops.len();
            if let Stmt::Loop(inner) = statement {
                loops.push(inner);
            }
            statement.blocks().into_iter().for_each(|block| self.gather(block, loops));
            loops.truncate(depth);
        }
    }

    /// The arrays of which one iteration may write an element that another one touches.
    pub fn shared_arrays(&self) -> impl Iterator<Item = VarId> {
        let is_shared = |touches: &[Touch<'_>]| {
            let (writes, reads): (Vec<_>, Vec<_>) = touches.iter().partition(|touch| touch.is_write);
            let pairs = writes
                .iter()
                .enumerate()
                .flat_map(|(at, &write)| writes[at..].iter().chain(&reads).map(move |&other| [write, other]));
            pairs.enumerate().any(|(count, pair)| count > MAX_PAIRS || self.may_meet(pair))
        };
        self.touches.iter().filter(move |(_, touches)| is_shared(touches)).map(|(&array, _)| array)
    }

    /// Whether they are `(t + a) % n` and `(t + b) % n`, in one step of a ring buffer.
    fn are_other_slots(&self, one: &Expr, other: &Expr) -> bool {
        let (ExprKind::Binary(BinaryOp::Modulo, one, size), ExprKind::Binary(BinaryOp::Modulo, other, other_size)) =
            (&one.kind, &other.kind)
        else {
            return false;
        };
        let apart = (Expr::clone(one) - Expr::clone(other)).as_integer().zip(size.as_integer());
        size == other_size
            && !one.any(&|part| part.var().is_some_and(|var| self.varying.contains(&var)))
            && apart.is_some_and(|(apart, size)| size > 0 && apart % size != 0)
    }

    fn may_meet(&self, pair: [&Touch<'_>; 2]) -> bool {
        let subscripts = pair.map(|touch| match pair[0].access.is_flat == pair[1].access.is_flat {
            true => touch.subscripts.clone(),
            false => vec![touch.access.position(&self.vars[touch.access.array.0]).given(self.values)],
        });
        let mut system = System { varying: &self.varying, atoms: Vec::new(), conditions: Vec::new() };
        let [one, other] = [0, 1].map(|side| system.atom(Expr::counter(self.counter), side));
        let gap = &Linear::atom(one) - &Linear::atom(other);
        for (own, others) in subscripts[0].iter().zip(&subscripts[1]) {
            if self.are_other_slots(own, others) {
                return false;
            }
            if let Some((own, others)) = system.linear(own, 0).zip(system.linear(others, 1)) {
                let difference = &own - &others;
                if difference == gap {
                    return false;
                }
                system.conditions.extend([&difference * -1, difference]);
            }
        }
        for (side, touch) in pair.into_iter().enumerate() {
            for own in &touch.loops {
                let counter = Expr::counter(own.counter);
                system.not_negative(counter.clone() - own.first.given(self.values), side);
                system.not_negative(own.end.given(self.values) - counter - 1, side);
            }
        }
        [&gap * -1, gap].into_iter().any(|gap| can_hold([&system.conditions[..], &[gap + -1]].concat()))
    }
}

struct System<'a> {
    varying: &'a BTreeSet<VarId>,
    /// What each atom stands for, with its side.
    atoms: Vec<(Expr, usize)>,
    conditions: Vec<Linear>,
}

impl System<'_> {
    fn atom(&mut self, term: Expr, side: usize) -> Atom {
        let key = (term, side);
        self.atoms.iter().position(|own| *own == key).unwrap_or_else(|| {
            self.atoms.push(key);
            self.atoms.len() - 1
        }) as Atom
    }

    /// `None` where the value may change within an iteration.
    fn linear(&mut self, value: &Expr, side: usize) -> Option<Linear> {
        let Sum { terms, constant } = Sum::of(value.clone());
        let linear = terms.into_iter().try_fold(Linear::number(constant), |sum, (term, factor)| {
            let varies = term.any(&|part| part.var().is_some_and(|var| self.varying.contains(&var)));
            let atom = (!varies || term.is_pure()).then(|| self.atom(term, if varies { side } else { 0 }))?;
            Some(&sum + &(&Linear::atom(atom) * factor))
        });
        linear.filter(Linear::is_small)
    }

    fn not_negative(&mut self, value: Expr, side: usize) {
        for (term, factor) in Sum::of(value.clone()).terms {
            if let ExprKind::Binary(op @ (BinaryOp::Min | BinaryOp::Max), left, right) = &term.kind
                && (*op == BinaryOp::Min) == (factor > 0)
                && self.conditions.len() < MAX_CONDITIONS
            {
                let rest = value - term.clone() * factor;
                return [left, right]
                    .into_iter()
                    .for_each(|own| self.not_negative(rest.clone() + Expr::clone(own) * factor, side));
            }
        }
        let condition = self.linear(&value, side);
        self.conditions.extend(condition);
    }
}
