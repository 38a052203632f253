//! Decides whether some input surely takes a path: a read runs while none of some writes has.
//!
//! A condition is a formula over *subjects*, the quantities that are compared with constants. A witness may choose the
//! values of subjects only if they come from the inputs, and no two of them from the same input. Any other condition
//! stays in doubt, so a path that hidden ties between conditions rule out is never reported.

use std::fmt::Write;

use haloscope_ir::{Access, Axes, Axis, BinaryOp, DType, Expr, ExprKind, Intrinsic, Role, UnaryOp, VarId};
use rustc_hash::FxHashSet;

use crate::effects::{Effects, Touch};

/// The most assignments of values that one question may try.
const MAX_STEPS: usize = 2_000;
/// A value that comes from more writes than this stays in doubt.
const MAX_TRACED_WRITES: usize = 1_000;

enum Formula {
    Constant(bool),
    Doubt,
    Compare {
        subject: usize,
        op: BinaryOp,
        value: f64,
    },
    Not(Box<Formula>),
    All(Vec<Formula>),
    /// True unless it is known to be false.
    Assumed(Box<Formula>),
}

impl Formula {
    fn negated(self) -> Formula {
        Formula::Not(Box::new(self))
    }

    fn truth(&self, values: &[Option<f64>]) -> Option<bool> {
        match self {
            Formula::Constant(truth) => Some(*truth),
            Formula::Doubt => None,
            Formula::Compare { subject, op, value } => Some(op.compare(values[*subject]?, *value)),
            Formula::Not(inner) => Some(!inner.truth(values)?),
            Formula::Assumed(inner) => Some(inner.truth(values) != Some(false)),
            Formula::All(parts) => parts
                .iter()
                .try_fold(Some(true), |all, part| match part.truth(values) {
                    Some(false) => None,
                    truth => Some(all.and(truth)),
                })
                .unwrap_or(Some(false)),
        }
    }
}

struct Subject {
    key: String,
    inputs: FxHashSet<VarId>,
    /// Its place, if it is simply one cell of a field that the kernel never writes.
    cell: Option<[i64; 3]>,
    constants: Vec<f64>,
    dtype: Option<DType>,
    is_never_negative: bool,
}

impl Subject {
    /// Neighbours on a level are independent. Levels are not, as a pressure or a height is monotonic.
    fn is_independent_of(&self, other: &Subject) -> bool {
        let are_neighbours = self.cell.zip(other.cell).is_some_and(|(own, other)| own != other && own[2] == other[2]);
        are_neighbours || self.inputs.is_disjoint(&other.inputs)
    }

    /// One value from each stretch that the constants divide the line into.
    fn candidates(&self) -> Vec<f64> {
        let around = |&constant: &f64| match self.dtype {
            Some(DType::Bool) => [0.0, 1.0, 1.0],
            Some(dtype) if dtype.is_float() => [constant.next_down(), constant, constant.next_up()],
            _ => [constant.ceil() - 1.0, constant.floor(), constant.floor() + 1.0],
        };
        let mut values: Vec<_> =
            self.constants.iter().flat_map(around).filter(|&v| v >= 0.0 || !self.is_never_negative).collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        values
    }
}

/// Where a condition is evaluated.
#[derive(Clone, Copy)]
struct Point {
    /// How many touches come before it.
    at: usize,
    /// Its distance from the point of the read.
    shift: [i64; 3],
    /// A mask of levels or edges may be what keeps this code in range, so such a subject is in doubt.
    distrusts_masks: bool,
}

struct Question<'a, 'k> {
    effects: &'a Effects<'k>,
    subjects: Vec<Subject>,
}

/// Whether some input surely reaches `read` with none of the `writes` having run at the cell that it reads.
/// `is_everywhere` says that the same writes apply at every cell of the read.
pub(crate) fn can_miss(effects: &Effects<'_>, read: &Touch<'_>, writes: &[&Touch<'_>], is_everywhere: bool) -> bool {
    let mut question = Question { effects, subjects: Vec::new() };
    let shift = |write: &Touch<'_>| {
        Axis::ALL.map(|axis| read.access.offset(axis).unwrap_or(i64::MAX / 2) - write.access.offset(axis).unwrap_or(0))
    };
    let is_shared =
        |guard, write: &Touch<'_>| shift(write) == [0; 3] && effects.guards_of(write).any(|own| own == guard);
    let mut parts = Vec::new();
    for guard in effects.guards_of(read) {
        let formula = question.guard(guard, [0; 3], true);
        // A condition around the read and all of the writes is taken to hold somewhere.
        let is_common = is_everywhere && !writes.is_empty() && writes.iter().all(|write| is_shared(guard, write));
        parts.push(if is_common { Formula::Assumed(Box::new(formula)) } else { formula });
    }
    for write in writes {
        let own = effects
            .guards_of(write)
            .filter(|&guard| !(is_shared(guard, write) && effects.guards_of(read).any(|g| g == guard)));
        parts.push(Formula::All(own.map(|guard| question.guard(guard, shift(write), false)).collect()).negated());
    }
    let mut values = vec![None; question.subjects.len()];
    question.search(&Formula::All(parts), &mut values, 0, &mut { MAX_STEPS })
}

/// Whether a condition has one value on the whole plane.
pub(crate) fn is_uniform(effects: &Effects<'_>, condition: &Expr) -> bool {
    let mut uniform = true;
    condition.walk(&mut |part| {
        if let ExprKind::Read(read) = &part.kind {
            uniform &= effects.kernel[read.var].axes.is_none_or(|axes| !axes.has(Axis::I) && !axes.has(Axis::J));
        }
    });
    uniform
}

impl Question<'_, '_> {
    fn search(&self, formula: &Formula, values: &mut [Option<f64>], next: usize, steps: &mut usize) -> bool {
        *steps = steps.saturating_sub(1);
        match formula.truth(values) {
            Some(truth) => return truth,
            None if *steps == 0 || next == values.len() => return false,
            None => {}
        }
        let subject = &self.subjects[next];
        let is_free =
            (0..next).all(|other| values[other].is_none() || subject.is_independent_of(&self.subjects[other]));
        let choices = subject.candidates().into_iter().filter(|_| is_free).map(Some).chain([None]);
        choices.into_iter().any(|choice| {
            values[next] = choice;
            self.search(formula, values, next + 1, steps)
        })
    }

    fn guard(&mut self, guard: usize, shift: [i64; 3], distrusts_masks: bool) -> Formula {
        let guard = &self.effects.guards[guard];
        let formula = self.condition(guard.condition, Point { at: guard.at, shift, distrusts_masks });
        if guard.holds { formula } else { formula.negated() }
    }

    fn condition(&mut self, expr: &Expr, point: Point) -> Formula {
        match &expr.kind {
            ExprKind::Literal(value) => Formula::Constant(value.to_f64() != 0.0),
            ExprKind::Unary(UnaryOp::Not, inner) => self.condition(inner, point).negated(),
            ExprKind::Binary(BinaryOp::And, left, right) => {
                Formula::All(vec![self.condition(left, point), self.condition(right, point)])
            }
            ExprKind::Binary(BinaryOp::Or, left, right) => {
                Formula::All(vec![self.condition(left, point).negated(), self.condition(right, point).negated()])
                    .negated()
            }
            ExprKind::Binary(op, left, right) if op.is_comparison() => match (left.constant(), right.constant()) {
                (Some(left), Some(right)) => Formula::Constant(op.compare(left.to_f64(), right.to_f64())),
                (None, Some(value)) => self.compare(&[left], *op, value.to_f64(), point),
                (Some(value), None) => self.compare(&[right], mirrored(*op), value.to_f64(), point),
                (None, None) if self.key(left, point) <= self.key(right, point) => {
                    self.compare(&[left, right], *op, 0.0, point)
                }
                (None, None) => self.compare(&[right, left], mirrored(*op), 0.0, point),
            },
            _ => self.compare(&[expr], BinaryOp::NotEqual, 0.0, point),
        }
    }

    /// Compares one expression, or the difference of two, with a constant.
    fn compare(&mut self, terms: &[&Expr], op: BinaryOp, value: f64, point: Point) -> Formula {
        let mut inputs =
            Inputs { effects: self.effects, seen: FxHashSet::default(), is_free: true, may_be_a_magnitude: false };
        let each: Vec<_> = terms.iter().map(|term| inputs.of_term(term, point.at)).collect();
        let (is_free, may_be_a_magnitude, kernel) = (inputs.is_free, inputs.may_be_a_magnitude, self.effects.kernel);
        let inputs: FxHashSet<_> = each.iter().flatten().copied().collect();
        let is_mask = |&input: &VarId| {
            let var = &kernel[input];
            var.role == Role::Field && !(var.dtype.is_some_and(DType::is_float) && var.axes == Some(Axes::IJK))
        };
        // `max(a, b) >= a` is no choice that an input can make.
        let shares_an_input = matches!(&each[..], [left, right] if !left.is_disjoint(right));
        let is_tied = shares_an_input && !terms.iter().all(|term| is_input(self.effects, term));
        if !is_free || is_tied || inputs.is_empty() || point.distrusts_masks && inputs.iter().any(is_mask) {
            return Formula::Doubt;
        }
        let key = terms.iter().map(|term| self.key(term, point)).collect::<Vec<_>>().join("-");
        let subject = self.subjects.iter().position(|subject| subject.key == key).unwrap_or_else(|| {
            let (dtype, is_never_negative) = match terms {
                [term] => (uncast(term).dtype, may_be_a_magnitude),
                _ => (Some(DType::Int64), false),
            };
            let cell = match (terms, &uncast(terms[0]).kind) {
                ([term], ExprKind::Read(read)) if is_input(self.effects, term) => match self.cell(read, point) {
                    [Some(i), Some(j), Some(k)] => Some([i, j, k]),
                    _ => None,
                },
                _ => None,
            };
            self.subjects.push(Subject { key, inputs, cell, constants: Vec::new(), dtype, is_never_negative });
            self.subjects.len() - 1
        });
        self.subjects[subject].constants.push(value);
        Formula::Compare { subject, op, value }
    }

    fn cell(&self, read: &Access, point: Point) -> [Option<i64>; 3] {
        let axes = self.effects.kernel[read.var].axes.unwrap_or(Axes::IJK);
        Axis::ALL.map(|axis| Some(read.offset(axis)? + if axes.has(axis) { point.shift[axis as usize] } else { 0 }))
    }

    /// Equal keys mean equal values: the same operations on the same cells, with no write between.
    fn key(&self, expr: &Expr, point: Point) -> String {
        let mut key = String::new();
        uncast(expr).walk(&mut |part| {
            _ = match &part.kind {
                ExprKind::Read(read) => {
                    let cell = self.cell(read, point);
                    write!(key, "{}.{}{cell:?};", read.var.0, self.effects.writes_before(read.var, point.at))
                }
                ExprKind::Literal(value) => write!(key, "{value};"),
                ExprKind::Unary(op, _) => write!(key, "{op:?};"),
                ExprKind::Binary(op, ..) => write!(key, "{op:?};"),
                ExprKind::Intrinsic(function, _) => write!(key, "{function:?};"),
                ExprKind::Unknown(unknown) => write!(key, "{};", unknown.name),
                ExprKind::Level | ExprKind::Select(_) | ExprKind::Cast { .. } => write!(key, "{:?};", part.dtype),
                ExprKind::Section(_) | ExprKind::Bound { .. } | ExprKind::Invoke(_) => write!(key, "{:?};", part.span),
            };
        });
        key
    }
}

/// Traces values back to the parameters that they come from.
struct Inputs<'a, 'k> {
    effects: &'a Effects<'k>,
    seen: FxHashSet<VarId>,
    /// Nothing on the way limits the value to a few constants, or ties it to the level.
    is_free: bool,
    /// Something on the way is never negative, so the value may not be either.
    may_be_a_magnitude: bool,
}

impl Inputs<'_, '_> {
    fn of_term(&mut self, term: &Expr, at: usize) -> FxHashSet<VarId> {
        self.seen.clear();
        let (mut pending, mut guards, mut traced) = (vec![term], FxHashSet::default(), 0);
        while let Some(expr) = pending.pop().filter(|_| self.is_free) {
            expr.walk(&mut |part| match &part.kind {
                ExprKind::Read(read) if self.seen.insert(read.var) => {
                    let writes = self.effects.writes(read.var);
                    // A parameter that is still untouched holds the caller's values, whatever happens to it later.
                    let is_untouched =
                        self.effects.kernel[read.var].is_parameter() && self.effects.writes_before(read.var, at) == 0;
                    for write in writes.take(if is_untouched { 0 } else { MAX_TRACED_WRITES + 1 }) {
                        traced += 1;
                        self.is_free &= write.value.is_some() && traced <= MAX_TRACED_WRITES;
                        pending.extend(write.value);
                        let fresh = self.effects.guards_of(write).take_while(|&guard| guards.insert(guard));
                        pending.extend(fresh.map(|guard| self.effects.guards[guard].condition));
                    }
                }
                ExprKind::Cast { value, .. } => self.is_free &= value.dtype != Some(DType::Bool),
                ExprKind::Unknown(unknown) => self.is_free &= unknown.operands.is_empty(),
                ExprKind::Level | ExprKind::Binary(BinaryOp::Modulo, ..) => self.is_free = false,
                ExprKind::Intrinsic(function, _) if function.is_rounding() => self.is_free = false,
                _ if is_never_negative(part) => self.may_be_a_magnitude = true,
                // A constant among the alternatives may be a bound that a later test relies on.
                ExprKind::Select(_) | ExprKind::Binary(BinaryOp::Min | BinaryOp::Max, ..) => {
                    self.is_free &= part.operands().into_iter().all(has_read);
                }
                _ => {}
            });
            self.is_free &= has_read(expr) || std::ptr::eq(expr, term);
        }
        self.seen.iter().copied().filter(|&var| self.effects.kernel[var].is_parameter()).collect()
    }
}

fn has_read(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Read(_)) || expr.operands().into_iter().any(has_read)
}

fn uncast(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Cast { value, implicit: true } => uncast(value),
        _ => expr,
    }
}

fn is_input(effects: &Effects<'_>, expr: &Expr) -> bool {
    matches!(&uncast(expr).kind, ExprKind::Read(read) if effects.writes(read.var).next().is_none())
}

fn is_never_negative(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Intrinsic(Intrinsic::Abs | Intrinsic::Sqrt | Intrinsic::Exp, _)
        | ExprKind::Binary(BinaryOp::Power, ..) => true,
        ExprKind::Binary(BinaryOp::Multiply, left, right) => match (&left.kind, &right.kind) {
            (ExprKind::Read(left), ExprKind::Read(right)) => left.var == right.var,
            _ => false,
        },
        _ => false,
    }
}

fn mirrored(op: BinaryOp) -> BinaryOp {
    match op {
        BinaryOp::Less => BinaryOp::Greater,
        BinaryOp::LessEqual => BinaryOp::GreaterEqual,
        BinaryOp::Greater => BinaryOp::Less,
        BinaryOp::GreaterEqual => BinaryOp::LessEqual,
        symmetric => symmetric,
    }
}
