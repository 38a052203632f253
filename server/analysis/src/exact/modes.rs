//! Marks each loop with what is proven of it. A directive and `DO CONCURRENT` prove nothing.

use haloscope_ir::exact::{Expr, Loop, Mode, Routine, Stmt, Var, escapes, set_scalars};
use haloscope_ir::{Scalar, VarId};

use super::dependence::Iterations;
use super::liveness::{Live, Liveness};
use super::{reductions, work_arrays};

/// The most elements that the copies of a private array may have together.
const MAX_PRIVATE_ELEMENTS: i64 = 1 << 26;

/// `values` has those of the launch, by variable, as far as they are known.
pub fn parallelize(routine: &mut Routine, values: &[Option<Scalar>]) {
    let work = work_arrays::find(routine, values);
    let Routine { vars, body, .. } = routine;
    Liveness::default().retain(body, Live::new(), &mut |statement, live| {
        if let Stmt::Loop(own) = statement {
            let is_own = |array: VarId| own.locals.contains(&array.0) || work.contains(&(own.counter, array));
            own.mode = independent(own, live, is_own, vars, values).unwrap_or(Mode::Sequential);
            match &own.mode {
                Mode::Independent { reductions, private } => {
                    reductions.iter().for_each(|&(var, _)| reductions::normalize(&mut own.body, var));
                    if !private.is_empty() {
                        take_over(&mut own.body);
                    }
                }
                _ if has_columns(own, vars, values) => own.mode = Mode::Columns,
                _ => {}
            }
        }
        true
    });
}

/// `is_own` tells the arrays whose values never pass from one iteration to another, or to what follows.
fn independent(
    own: &Loop,
    after: &Live,
    is_own: impl Fn(VarId) -> bool,
    vars: &[Var],
    values: &[Option<Scalar>],
) -> Option<Mode> {
    if !escapes(&own.body).is_empty() {
        return None;
    }
    let read_first = Liveness::default().before_all(&own.body, Live::new());
    let carried = set_scalars(&own.body).into_iter().filter(|var| read_first.contains(var.0) || after.contains(var.0));
    let reductions = carried.map(|var| Some((var, reductions::operator(&own.body, var)?))).collect::<Option<_>>()?;
    let can_be_copied = |array: &VarId| {
        let counts = [own.end.clone() - own.first.clone(), vars[array.0].size()];
        let [trips, size] = counts.map(|count| count.given(values).as_integer().unwrap_or(0));
        is_own(*array)
            && own.first.is_settled()
            && own.end.is_settled()
            && trips.saturating_mul(size) <= MAX_PRIVATE_ELEMENTS
    };
    let iterations = Iterations::of(own, own, vars, values);
    let private = iterations.shared_arrays().map(|array| Some(array).filter(can_be_copied)).collect::<Option<_>>()?;
    Some(Mode::Independent { reductions, private })
}

/// Only the outermost loop gets copies of private arrays, as those of inner ones would multiply them.
fn take_over(body: &mut [Stmt]) {
    for statement in body {
        statement.blocks_mut().into_iter().for_each(|block| take_over(block));
        if let Stmt::Loop(inner) = statement {
            let is_lost = match (&inner.mode, &inner.body[..]) {
                (Mode::Independent { private, .. }, _) => !private.is_empty(),
                (Mode::Columns, [Stmt::Loop(innermost)]) => matches!(innermost.mode, Mode::Sequential),
                _ => false,
            };
            if is_lost {
                inner.mode = Mode::Sequential;
            }
        }
    }
}

fn has_columns(own: &Loop, vars: &[Var], values: &[Option<Scalar>]) -> bool {
    let [Stmt::Loop(inner)] = &own.body[..] else { return false };
    let Mode::Independent { reductions, private } = &inner.mode else { return false };
    let set = set_scalars(&own.body);
    let changes = |bound: &Expr| {
        bound.reads_memory() || bound.mentions(own.counter) || set.iter().any(|&var| bound.mentions(var))
    };
    reductions.is_empty()
        && ![&own.first, &own.end, &inner.first, &inner.end].into_iter().any(changes)
        && Iterations::of(own, inner, vars, values).shared_arrays().all(|array| private.contains(&array))
}
