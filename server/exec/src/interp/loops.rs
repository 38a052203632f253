//! Runs loops one value at a time: all of a routine, or what lies between the kernels of a device.

use haloscope_ir::{BinaryOp, Scalar, VarId, arithmetic};

use crate::engine::Halt;
use crate::fault::{Cause, Fault};
use crate::plan::{Expr, ExprKind, Plan, Stmt};

/// Where the arrays are.
pub(crate) trait Machine {
    fn get(&mut self, array: VarId, index: i64) -> Result<Scalar, Halt>;

    fn put(&mut self, array: VarId, index: i64, value: Scalar) -> Result<(), Halt>;

    /// The bounds of a kernel's ranges.
    fn bounds(&self, _kernel: usize) -> Vec<[Expr; 2]> {
        Vec::new()
    }

    fn launch(&mut self, _kernel: usize, _ranges: &[[i64; 2]], _scalars: &mut [Scalar]) -> Result<(), Halt> {
        unreachable!("only a device's schedule has launches")
    }
}

pub(crate) struct Runner<'a, M: ?Sized> {
    pub plan: &'a Plan,
    pub limits: &'a [[i64; 2]],
    pub scalars: &'a mut [Scalar],
    pub machine: &'a mut M,
}

/// The label of the block that is being left.
type Leaving = Option<usize>;

impl<M: Machine + ?Sized> Runner<'_, M> {
    pub fn run(&mut self, body: &[Stmt]) -> Result<Leaving, Halt> {
        for statement in body {
            if let Some(label) = self.statement(statement)? {
                return Ok(Some(label));
            }
        }
        Ok(None)
    }

    fn statement(&mut self, statement: &Stmt) -> Result<Leaving, Halt> {
        match statement {
            Stmt::Set { var, value } => self.scalars[var.0] = self.value(value)?,
            Stmt::Put { array, index, value } => {
                let (value, index) = (self.value(value)?, self.integer(index)?);
                self.machine.put(*array, index, value)?;
            }
            Stmt::If { condition, then, otherwise } => {
                let taken = if self.integer(condition)? != 0 { then } else { otherwise };
                return self.run(taken);
            }
            Stmt::While { condition, body } => {
                while self.integer(condition)? != 0 {
                    if let Some(label) = self.run(body)? {
                        return Ok(Some(label));
                    }
                }
            }
            Stmt::Loop(own) => {
                for index in self.integer(&own.first)?..self.integer(&own.end)? {
                    self.scalars[own.counter.0] = Scalar::Int(index);
                    if let Some(label) = self.run(&own.body)? {
                        return Ok(Some(label));
                    }
                }
            }
            Stmt::Block { label, body } => return Ok(self.run(body)?.filter(|left| left != label)),
            Stmt::Leave(label) => return Ok(Some(*label)),
            Stmt::Launch(kernel) => {
                let bounds = self.machine.bounds(*kernel);
                let ranges = bounds.iter().map(|[first, end]| Ok([self.integer(first)?, self.integer(end)?]));
                let ranges = ranges.collect::<Result<Vec<_>, Halt>>()?;
                self.machine.launch(*kernel, &ranges, self.scalars)?;
            }
            Stmt::Store { .. } | Stmt::Region { .. } => unreachable!("loops have none"),
        }
        Ok(None)
    }

    pub fn integer(&mut self, expr: &Expr) -> Result<i64, Halt> {
        Ok(self.value(expr)?.as_int().expect("conditions and indices are never floats in a plan"))
    }

    fn value(&mut self, expr: &Expr) -> Result<Scalar, Halt> {
        let value = match &expr.kind {
            ExprKind::Constant(value) => *value,
            ExprKind::Scalar(var) => self.scalars[var.0],
            ExprKind::Element(array, index) => {
                let index = self.integer(index)?;
                self.machine.get(*array, index)?
            }
            ExprKind::Unary(op, value) => arithmetic::unary(*op, self.value(value)?),
            ExprKind::Binary(BinaryOp::And, left, right) => {
                Scalar::Bool(self.integer(left)? != 0 && self.integer(right)? != 0)
            }
            ExprKind::Binary(BinaryOp::Or, left, right) => {
                Scalar::Bool(self.integer(left)? != 0 || self.integer(right)? != 0)
            }
            ExprKind::Binary(op, left, right) => arithmetic::binary(*op, self.value(left)?, self.value(right)?),
            ExprKind::Function(function, left, right) => {
                arithmetic::function(*function, self.value(left)?, self.value(right)?, expr.dtype)
            }
            ExprKind::Select(parts) => {
                let taken = if self.integer(&parts[0])? != 0 { &parts[1] } else { &parts[2] };
                self.value(taken)?
            }
            ExprKind::Intrinsic(function, value) => match self.value(value)? {
                Scalar::Float(value) => Scalar::Float(super::library::float_function(*function)(value)),
                // `abs` is the only one that takes integers.
                whole => Scalar::Int(whole.as_int().unwrap_or(0).wrapping_abs()),
            },
            ExprKind::Cast(value) => self.value(value)?,
            ExprKind::Checked(check, index) => Scalar::Int(self.checked(*check, index)?),
            ExprKind::Level | ExprKind::Levels | ExprKind::Load(_) | ExprKind::Thread => {
                unreachable!("loops have none")
            }
        };
        Ok(value.cast(expr.dtype))
    }

    fn checked(&mut self, check: usize, index: &Expr) -> Result<i64, Halt> {
        let (index, [first, end]) = (self.integer(index)?, self.limits[check]);
        if (first..end).contains(&index) {
            return Ok(index);
        }
        let own = |n: usize| self.scalars[self.plan.checks[check].point.get(n)?.0].as_int();
        Err(Fault { cause: Cause::Check(check), index, point: [0, 1, 2].map(|n| own(n).unwrap_or(0)) }.into())
    }
}
