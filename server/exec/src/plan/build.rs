//! Short ways to write expressions and statements.

use std::ops::{Add, Mul, Sub};

use haloscope_ir::{BinaryOp, DType, Scalar, VarId};

use super::{Expr, ExprKind, Function, Loop, Mode, Stmt};

impl Expr {
    pub fn constant(value: Scalar, dtype: DType) -> Expr {
        Expr { dtype, kind: ExprKind::Constant(value.cast(dtype)) }
    }

    pub fn zero(dtype: DType) -> Expr {
        Expr::constant(Scalar::Int(0), dtype)
    }

    pub fn as_integer(&self) -> Option<i64> {
        match self.kind {
            ExprKind::Constant(value) => value.as_int(),
            _ => None,
        }
    }

    pub fn binary(self, op: BinaryOp, right: impl Into<Expr>) -> Expr {
        let dtype = if op.is_comparison() { DType::Bool } else { self.dtype };
        Expr { dtype, kind: ExprKind::Binary(op, Box::new(self), Box::new(right.into())) }
    }

    pub fn function(self, function: Function, right: impl Into<Expr>) -> Expr {
        Expr { dtype: self.dtype, kind: ExprKind::Function(function, Box::new(self), Box::new(right.into())) }
    }

    pub fn min(self, other: impl Into<Expr>) -> Expr {
        self.binary(BinaryOp::Min, other)
    }

    pub fn max(self, other: impl Into<Expr>) -> Expr {
        self.binary(BinaryOp::Max, other)
    }

    pub fn and(self, other: Expr) -> Expr {
        self.binary(BinaryOp::And, other)
    }

    /// Whether it is at least `first`, and less than `end`.
    pub fn lies_within(self, first: Expr, end: Expr) -> Expr {
        first.binary(BinaryOp::LessEqual, self.clone()).and(self.binary(BinaryOp::Less, end))
    }

    /// For values that are not negative.
    pub fn div_ceil(self, divisor: Expr) -> Expr {
        (self + divisor.clone() - 1).binary(BinaryOp::Divide, divisor)
    }

    pub fn select(self, then: Expr, otherwise: Expr) -> Expr {
        Expr { dtype: then.dtype, kind: ExprKind::Select(Box::new([self, then, otherwise])) }
    }

    pub fn cast(self, dtype: DType) -> Expr {
        match self.kind {
            _ if self.dtype == dtype => self,
            ExprKind::Constant(value) => Expr::constant(value.cast(self.dtype), dtype),
            _ => Expr { dtype, kind: ExprKind::Cast(Box::new(self)) },
        }
    }
}

impl From<i64> for Expr {
    fn from(value: i64) -> Expr {
        Expr::constant(Scalar::Int(value), DType::Int64)
    }
}

/// An int64 scalar.
impl From<VarId> for Expr {
    fn from(var: VarId) -> Expr {
        Expr { dtype: DType::Int64, kind: ExprKind::Scalar(var) }
    }
}

/// Arithmetic on indices, which leaves out what changes nothing.
macro_rules! operator {
    ($trait:ident, $method:ident, $op:ident, $fold:ident, $neutral:literal, $commutes:literal) => {
        impl<T: Into<Expr>> $trait<T> for Expr {
            type Output = Expr;

            fn $method(self, right: T) -> Expr {
                let right = right.into();
                match (self.as_integer(), right.as_integer()) {
                    (Some(left), Some(right)) => Expr::constant(Scalar::Int(left.$fold(right)), self.dtype),
                    (_, Some($neutral)) => self,
                    (Some($neutral), _) if $commutes => right,
                    _ => self.binary(BinaryOp::$op, right),
                }
            }
        }
    };
}
operator!(Add, add, Add, wrapping_add, 0, true);
operator!(Sub, sub, Subtract, wrapping_sub, 0, false);
operator!(Mul, mul, Multiply, wrapping_mul, 1, true);

impl Stmt {
    pub fn when(condition: Expr, then: Vec<Stmt>) -> Stmt {
        Stmt::If { condition, then, otherwise: Vec::new() }
    }

    pub fn counted(counter: VarId, [first, end]: [Expr; 2], mode: Mode, body: Vec<Stmt>) -> Stmt {
        Stmt::Loop(Box::new(Loop { counter, first, end, mode, reductions: Vec::new(), body }))
    }
}
