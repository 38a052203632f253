//! `DO` in its forms, and the loops over an array's elements.

use haloscope_ir::exact::{Expr, Loop, Mode, Stmt, set_scalars};
use haloscope_ir::{DType, UnaryOp};

use super::value::{Extent, Value};
use super::{Done, Lowering};
use crate::syntax::{Action, Control, ExprKind, Ident, Test};
use crate::unit::{self, Arm, StmtKind};

/// Emits the statements for one position, which counts from 0.
type Visit<'a, 'p> = dyn FnMut(&mut Lowering<'p>, &[Expr]) -> Done + 'a;

/// The values of a loop's index, as a function of a counter with steps of one.
struct Progress {
    first: Expr,
    step: Expr,
    trips: Expr,
}

impl<'p> Lowering<'p> {
    /// The body of a loop. It is lowered again if it has used a known value that it also changes.
    fn repeated<T>(&mut self, mut lower: impl FnMut(&mut Self) -> Done<T>) -> Done<(Vec<Stmt>, T)> {
        loop {
            let mark = self.known.enter_loop();
            let done = self.tentative(&mut lower);
            let set = done.as_ref().map(|(body, _)| set_scalars(body)).unwrap_or_default();
            self.known.forget(&set);
            if self.known.leave_loop(mark, &set) {
                return done;
            }
        }
    }

    pub(super) fn over(&mut self, [first, end]: [Expr; 2], lower: &mut dyn FnMut(&mut Self, Expr) -> Done) -> Done {
        let counter = self.add_var("", DType::Int64, None);
        let (body, ()) = self.repeated(|lowering| lower(lowering, Expr::counter(counter)))?;
        let (locals, span) = (counter.0..self.vars.len(), self.span);
        self.block.push(Stmt::Loop(Box::new(Loop { counter, first, end, span, body, locals, mode: Mode::Sequential })));
        Ok(())
    }

    /// Visits every position of a shape, with the first dimension innermost.
    pub(super) fn nest(&mut self, shape: &[Extent], visit: &mut Visit<'_, 'p>) -> Done {
        let Some((outer, inner)) = shape.split_last() else { return visit(self, &[]) };
        self.over([0.into(), outer.count.clone()], &mut |lowering, counter| {
            lowering.nest(inner, &mut |lowering, at| visit(lowering, &[at, std::slice::from_ref(&counter)].concat()))
        })
    }

    fn progress(&mut self, control: &'p Control) -> Done<Progress> {
        let mut evaluate = |bound| self.index(bound).map(|bound| self.fixed(bound));
        let (first, last) = (evaluate(&control.first)?, evaluate(&control.last)?);
        let step = control.step.as_ref().map_or(Ok(1.into()), evaluate)?;
        Ok(Progress { trips: self.trips(&first, &last, &step), first, step })
    }

    /// `lower` is given the index's value.
    fn stepping(&mut self, own: &Progress, name: &Ident, lower: &mut dyn FnMut(&mut Self, Expr) -> Done) -> Done {
        let Progress { first, step, trips } = own;
        if step.as_integer() != Some(1) {
            return self.over([0.into(), trips.clone()], &mut |lowering, counter| {
                lower(lowering, first.clone() + counter * step.clone())
            });
        }
        // This counter is the index itself, so a message may show it under that name.
        let counter = self.vars.len();
        self.over([first.clone(), first.clone() + trips.clone()], lower)?;
        self.vars[counter].name = name.name.clone();
        Ok(())
    }

    pub(super) fn counted(&mut self, control: &'p Control, next: usize, body: &'p [unit::Stmt]) -> Done {
        let (progress, index) = (self.progress(control)?, self.named(&control.index.name)?);
        if !index.dtype().is_integer() {
            return self.unsupported("a loop whose index is no integer");
        }
        self.stepping(&progress, &control.index, &mut |lowering, value| {
            lowering.assign(&index, &Value::Scalar(value), None)?;
            lowering.leavable(next, |lowering| lowering.statements(body))
        })?;
        self.assign(&index, &Value::Scalar(progress.first + progress.trips.max(0) * progress.step), None)
    }

    /// `DO WHILE`, or a `DO` that only a jump ends.
    pub(super) fn conditional(&mut self, arm: &'p Arm, next: usize) -> Done {
        let done = self.label();
        self.leavable(done, |lowering| {
            let (body, condition) = lowering.repeated(|lowering| {
                let mut condition = Expr::from(true);
                if let Test::Condition(test) = &arm.test {
                    condition = lowering.condition(test)?;
                }
                // The statements that compute the condition must run before each test.
                if !lowering.block.is_empty() {
                    let fails = std::mem::replace(&mut condition, true.into()).unary(UnaryOp::Not);
                    lowering.block.push(Stmt::If {
                        condition: fails,
                        then: vec![Stmt::Leave(done)],
                        otherwise: Vec::new(),
                    });
                }
                lowering.leavable(next, |lowering| lowering.statements(&arm.body)).map(|()| condition)
            })?;
            lowering.block.push(Stmt::While { condition, body });
            Ok(())
        })
    }

    /// Its iterations may run in any order, so the index that stands first in the subscripts goes innermost.
    pub(super) fn concurrent(&mut self, controls: &'p [Control], locals: &[&Ident], arm: &'p Arm, next: usize) -> Done {
        let mut indices = Vec::new();
        for control in controls {
            indices.push((&control.index, self.progress(control)?));
        }
        indices.sort_by_key(|(index, _)| place_in_subscripts(index, &arm.body));
        self.concurrent_nest(&indices, &mut |lowering| {
            for Ident { name, .. } in locals {
                let own = match lowering.named(name)? {
                    Value::View(whole) if whole.is_whole => {
                        let (dtype, bounds) = (whole.array.dtype, whole.array.bounds.clone());
                        let copy = lowering.allocate(name, dtype, bounds, &whole.shape())?;
                        lowering.fill(&copy, &Value::View(whole), None).map(|()| Value::View(copy))?
                    }
                    scalar => lowering.only(&scalar).and_then(|value| lowering.pinned(Value::Scalar(value)))?,
                };
                lowering.frame.aliases.push((name.clone(), own));
            }
            lowering.leavable(next, |lowering| lowering.arms(&[arm], None))
        })
    }

    fn concurrent_nest(&mut self, indices: &[(&Ident, Progress)], body: &mut dyn FnMut(&mut Self) -> Done) -> Done {
        let Some(((index, progress), inner)) = indices.split_last() else { return body(self) };
        let dtype = self.index_dtype(index);
        self.stepping(progress, index, &mut |lowering, value| {
            let aliases = lowering.frame.aliases.len();
            lowering.frame.aliases.push((index.name.clone(), Value::Scalar(value.cast(dtype))));
            lowering.concurrent_nest(inner, body)?;
            lowering.frame.aliases.truncate(aliases);
            Ok(())
        })
    }

    /// Of an index that belongs to its construct alone, and so needs no declaration.
    pub(super) fn index_dtype(&self, index: &Ident) -> DType {
        self.dtype_of_name(&index.name).ok().filter(|dtype| dtype.is_integer()).unwrap_or(DType::Int32)
    }
}

/// The first dimension in which `index` selects what `body` assigns to.
fn place_in_subscripts(index: &Ident, body: &[unit::Stmt]) -> usize {
    let mut place = usize::MAX;
    unit::walk(body, &mut |statement| {
        if let StmtKind::Action(Action::Assign { target, .. }) = &statement.kind
            && let ExprKind::Apply(_, subscripts) = &target.kind
        {
            for (at, subscript) in subscripts.iter().enumerate() {
                subscript.value.walk(&mut |part| {
                    if part.name() == Some(&index.name) {
                        place = place.min(at);
                    }
                });
            }
        }
    });
    place
}
