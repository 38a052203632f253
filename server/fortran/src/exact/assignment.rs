//! Assignments and `WHERE`. All of the right side counts as read before any of the left is written.

use haloscope_ir::exact::{self as ir, Access, Expr, ExprKind, Stmt};
use haloscope_ir::{DType, UnaryOp, VarId};

use super::value::{Extent, Value};
use super::view::View;
use super::{Done, Lowering};
use crate::syntax::{self, Action, Head, Test};
use crate::unit::{self, Arm, StmtKind};

/// A statement of a `WHERE`.
enum Masked<'p> {
    Assign(&'p syntax::Expr, &'p syntax::Expr),
    Where(&'p [Arm]),
}

impl<'p> Lowering<'p> {
    pub(super) fn assign(&mut self, target: &Value<'p>, value: &Value<'p>, mask: Option<&Value<'p>>) -> Done {
        let view = match target {
            Value::View(view) if target.rank() > 0 => view,
            _ if mask.is_some() => return self.refuse("a `WHERE` assigns only to arrays"),
            _ => return self.only(value).and_then(|value| self.store(target, &[], value)),
        };
        let shape = view.shape();
        [value].into_iter().chain(mask).try_for_each(|other| self.conform(&shape, &other.shape()))?;
        let start = VarId(self.vars.len());
        let (direct, ()) = self.tentative(|lowering| lowering.fill(view, value, mask))?;
        if !overlaps(&direct, shape.len(), start) {
            self.emit_tentative(direct);
            return Ok(());
        }
        let mask = mask.map(|mask| self.copy_of(mask).map(Value::View)).transpose()?;
        let copy = self.temporary(value.dtype(), &shape)?;
        self.fill(&copy, value, mask.as_ref())?;
        self.fill(view, &Value::View(copy), mask.as_ref())
    }

    fn emit_tentative(&mut self, statements: Vec<Stmt>) {
        self.known.forget(&ir::set_scalars(&statements));
        self.block.extend(statements);
    }

    /// Assigns element by element, whatever the two sides share.
    pub(super) fn fill(&mut self, view: &View, value: &Value<'p>, mask: Option<&Value<'p>>) -> Done {
        let target = Value::View(view.clone());
        self.nest(&view.shape(), &mut |lowering, at| {
            let condition = mask.map_or(Ok(true.into()), |mask| lowering.element(mask, at))?;
            lowering.when(condition, |lowering| {
                lowering.element(value, at).and_then(|own| lowering.store(&target, at, own))
            })
        })
    }

    fn store(&mut self, target: &Value<'p>, at: &[Expr], value: Expr) -> Done {
        let value = self.converted(value, target.dtype())?;
        let var = match target {
            Value::Variable(var, _) => *var,
            Value::View(view) => view.variable(),
            _ => return self.refuse("this cannot be assigned to"),
        };
        if self.tables.contains_key(&var) {
            let name = &self.vars[var.0].name;
            return self.refuse(format!("`{name}` is a constant, or keeps its value from call to call"));
        }
        match target {
            Value::View(view) => {
                let target = self.access(view, at);
                self.block.push(Stmt::Put { target, value });
            }
            _ => self.set(var, value),
        }
        Ok(())
    }

    /// A `WHERE` is one loop if its elements do not depend on each other, and else a loop for each statement.
    pub(super) fn masked(&mut self, arms: &'p [Arm]) -> Done {
        let Some(Test::Condition(first)) = arms.first().map(|arm| &arm.test) else { return Ok(()) };
        let (before, shape) = self.tentative(|lowering| Ok(lowering.mask(first)?.shape()))?;
        if before.iter().all(|statement| matches!(statement, Stmt::Require { .. })) {
            let (start, mut is_simple) = (VarId(self.vars.len()), true);
            let (fused, ()) = self.tentative(|lowering| {
                lowering.nest(&shape, &mut |lowering, at| lowering.masked_element(arms, &shape, at, &mut is_simple))
            })?;
            if is_simple && !overlaps(&fused, shape.len(), start) {
                self.block.extend(before);
                self.emit_tentative(fused);
                return Ok(());
            }
        }
        self.masked_in_turn(arms, None)
    }

    fn mask(&mut self, mask: &'p syntax::Expr) -> Done<Value<'p>> {
        let mask = self.value(mask)?;
        if mask.dtype() == DType::Bool && mask.rank() > 0 {
            Ok(mask)
        } else {
            self.refuse("a mask must be a logical array")
        }
    }

    fn each_masked(&mut self, body: &'p [unit::Stmt], mut lower: impl FnMut(&mut Self, Masked<'p>) -> Done) -> Done {
        body.iter().try_for_each(|statement| {
            self.at(statement.span, |lowering| match &statement.kind {
                StmtKind::Action(Action::Assign { target, value }) => lower(lowering, Masked::Assign(target, value)),
                StmtKind::Construct(inner) if matches!(inner.head, Head::Where) => {
                    lower(lowering, Masked::Where(&inner.arms))
                }
                StmtKind::Directive(_) => Ok(()),
                _ => lowering.refuse("a `WHERE` holds only assignments"),
            })
        })
    }

    /// Clears `is_simple` where an operand takes statements of its own, which must run once and for every element.
    fn masked_element(&mut self, arms: &'p [Arm], shape: &[Extent], at: &[Expr], is_simple: &mut bool) -> Done {
        let Some((arm, rest)) = arms.split_first() else { return Ok(()) };
        let is_still_simple = std::cell::Cell::new(true);
        let operand = |lowering: &mut Self, source| {
            let (before, value) = lowering.nested(|lowering| lowering.value(source))?;
            is_still_simple.update(|is| is && before.iter().all(|own| matches!(own, Stmt::Require { .. })));
            lowering.block.extend(before);
            lowering.conform(shape, &value.shape()).map(|()| value)
        };
        let condition = match &arm.test {
            Test::Condition(mask) => operand(self, mask).and_then(|mask| self.element(&mask, at))?,
            _ => true.into(),
        };
        let (condition, mut inner) = (self.converted(condition, DType::Bool)?, [true; 2]);
        let [then, otherwise] = &mut inner;
        let one = |lowering: &mut Self, statement| match statement {
            Masked::Where(arms) => lowering.masked_element(arms, shape, at, then),
            Masked::Assign(target, value) => {
                let (value, target) = (operand(lowering, value)?, operand(lowering, target)?);
                is_still_simple.update(|is| is && target.rank() > 0);
                lowering.element(&value, at).and_then(|value| lowering.store(&target, at, value))
            }
        };
        self.branch(
            condition,
            |lowering| lowering.each_masked(&arm.body, one),
            |lowering| lowering.masked_element(rest, shape, at, otherwise),
        )?;
        *is_simple &= is_still_simple.get() && inner == [true; 2];
        Ok(())
    }

    /// `pending` holds where no earlier arm, and every enclosing one, has held.
    fn masked_in_turn(&mut self, arms: &'p [Arm], pending: Option<Value<'p>>) -> Done {
        let Some((arm, rest)) = arms.split_first() else { return Ok(()) };
        let mut chosen = pending.clone();
        if let Test::Condition(mask) = &arm.test {
            let mask = self.mask(mask)?;
            let held = self.temporary(DType::Bool, &mask.shape())?;
            if let Some(pending) = &pending {
                self.conform(&mask.shape(), &pending.shape())?;
                self.fill(&held, &Value::Scalar(false.into()), None)?;
            }
            self.fill(&held, &mask, pending.as_ref())?;
            chosen = Some(Value::View(held));
        }
        self.each_masked(&arm.body, |lowering, statement| match statement {
            Masked::Where(arms) => lowering.masked_in_turn(arms, chosen.clone()),
            Masked::Assign(target, value) => {
                let (value, target) = (lowering.value(value)?, lowering.value(target)?);
                lowering.assign(&target, &value, chosen.as_ref())
            }
        })?;
        let masks = [pending, chosen].map(|mask| mask.unwrap_or(Value::Scalar(true.into())));
        let left =
            self.elementwise(masks.into(), |_, own| Ok(own[0].clone().and(own[1].clone().unary(UnaryOp::Not))))?;
        self.masked_in_turn(rest, Some(left))
    }
}

/// Whether an iteration of a nest of `rank` loops may touch an element that another one writes. The variables from
/// `start` on are the nest's own.
fn overlaps(nest: &[Stmt], rank: usize, start: VarId) -> bool {
    let (mut counters, mut accesses) = (Vec::new(), Vec::new());
    ir::each_statement(nest, &mut |statement| match statement {
        Stmt::Loop(inner) if counters.len() < rank => counters.push(inner.counter),
        _ => {}
    });
    ir::each_access(nest, &mut |access, is_write| accesses.push((access, is_write)));
    let is_apart = |write: &Access, other: &Access| {
        let pairs = || write.values().zip(other.values());
        let is_constant =
            |value: &Expr| !value.any(&|part| part.var() >= Some(start) || matches!(part.kind, ExprKind::Element(_)));
        let pins = |&counter: &VarId| pairs().any(|(own, other)| own.mentions(counter) && own.equals(other));
        write.is_flat == other.is_flat
            && (counters.iter().all(pins)
                || pairs().any(|(own, other)| is_constant(own) && own.distance(other).is_some_and(|gap| gap != 0)))
    };
    let mut writes = accesses.iter().filter(|(access, is_write)| *is_write && access.array < start);
    writes.any(|(write, _)| {
        accesses
            .iter()
            .any(|(other, _)| other.array == write.array && !std::ptr::eq(*write, *other) && !is_apart(write, other))
    })
}
