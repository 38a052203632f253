//! Builds expressions, and folds those of constants.

use super::{Access, Expr, ExprKind, Function};
use crate::{BinaryOp, DType, Intrinsic, Scalar, UnaryOp, VarId};

impl Expr {
    pub fn constant(value: Scalar, dtype: DType) -> Expr {
        Expr { dtype, kind: ExprKind::Constant(value.cast(dtype)) }
    }

    pub fn number(value: i64, dtype: DType) -> Expr {
        Expr::constant(Scalar::Int(value), dtype)
    }

    pub fn counter(var: VarId) -> Expr {
        Expr { dtype: DType::Int64, kind: ExprKind::Counter(var) }
    }

    pub fn as_constant(&self) -> Option<Scalar> {
        if let ExprKind::Constant(value) = self.kind { Some(value) } else { None }
    }

    pub fn as_integer(&self) -> Option<i64> {
        if let ExprKind::Constant(Scalar::Int(value)) = self.kind { Some(value) } else { None }
    }

    pub fn as_truth(&self) -> Option<bool> {
        if let ExprKind::Constant(Scalar::Bool(value)) = self.kind { Some(value) } else { None }
    }

    fn folded(dtype: DType, kind: ExprKind) -> Expr {
        let whole = Expr { dtype, kind };
        let is_constant = whole.operands().iter().all(|operand| operand.as_constant().is_some());
        let value = is_constant.then(|| whole.evaluate(&|_| None)).flatten();
        value.map_or(whole, |value| Expr::constant(value, dtype))
    }

    pub fn unary(self, op: UnaryOp) -> Expr {
        Expr::folded(self.dtype, ExprKind::Unary(op, Box::new(self)))
    }

    pub fn binary(self, op: BinaryOp, right: impl Into<Expr>) -> Expr {
        let right = right.into();
        match (op, self.as_truth(), right.as_truth()) {
            (BinaryOp::And, Some(true), _) | (BinaryOp::Or, Some(false), _) => right,
            (BinaryOp::And, _, Some(false)) | (BinaryOp::Or, _, Some(true)) => right,
            (BinaryOp::And | BinaryOp::Or, Some(_), _) | (BinaryOp::And | BinaryOp::Or, _, Some(_)) => self,
            (BinaryOp::Divide, ..) if right.as_integer() == Some(1) => self,
            _ if self.dtype == DType::UInt64
                && !matches!(op, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply) =>
            {
                self.unsigned_binary(op, right)
            }
            _ => {
                let dtype = if op.is_comparison() { DType::Bool } else { self.dtype };
                Expr::folded(dtype, ExprKind::Binary(op, Box::new(self), Box::new(right)))
            }
        }
    }

    pub fn function(self, function: Function, right: impl Into<Expr>) -> Expr {
        Expr::folded(self.dtype, ExprKind::Function(function, Box::new(self), Box::new(right.into())))
    }

    pub fn intrinsic(self, function: Intrinsic) -> Expr {
        let dtype = if function.is_test() { DType::Bool } else { self.dtype };
        Expr::folded(dtype, ExprKind::Intrinsic(function, Box::new(self)))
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

    pub fn select(self, then: Expr, otherwise: Expr) -> Expr {
        match self.as_truth() {
            Some(true) => then,
            Some(false) => otherwise,
            None => Expr { dtype: then.dtype, kind: ExprKind::Select(Box::new([self, then, otherwise])) },
        }
    }

    pub fn cast(self, dtype: DType) -> Expr {
        match (self.dtype, dtype) {
            (from, to) if from == to => self,
            (DType::UInt64, to) if to.is_float() => self.unsigned_to_float(to),
            (from, DType::UInt64) if from.is_float() => self.float_to_unsigned(),
            (from, DType::UInt32) if from.is_float() => self.cast(DType::Int64).cast(dtype),
            _ => Expr::folded(dtype, ExprKind::Cast(Box::new(self))),
        }
    }

    /// An integer as an int64 that is computed in 64 bits. The two differ only where the source's type overflows.
    pub fn wide(self) -> Expr {
        use BinaryOp::*;
        let (dtype, is_pure) = (self.dtype, self.is_pure());
        match self.kind {
            // Unsigned arithmetic is meant to wrap.
            kind if dtype.is_unsigned() => Expr { dtype, kind }.cast(DType::Int64),
            ExprKind::Cast(value) if value.dtype.is_integer() && (is_pure || value.dtype < dtype) => value.wide(),
            ExprKind::Unary(UnaryOp::Negate, value) => value.wide() * -1,
            ExprKind::Binary(Add, left, right) => left.wide() + right.wide(),
            ExprKind::Binary(Subtract, left, right) => left.wide() - right.wide(),
            ExprKind::Binary(Multiply, left, right) => left.wide() * right.wide(),
            ExprKind::Binary(op @ (Min | Max), left, right) => left.wide().binary(op, right.wide()),
            ExprKind::Binary(op @ (Divide | Modulo), left, right) if is_pure => left.wide().binary(op, right.wide()),
            ExprKind::Function(Function::Remainder, left, right) if is_pure => {
                left.wide().function(Function::Remainder, right.wide())
            }
            ExprKind::Intrinsic(Intrinsic::Abs, value) if is_pure => value.wide().intrinsic(Intrinsic::Abs),
            ExprKind::Select(parts) => {
                let [condition, then, otherwise] = *parts;
                condition.select(then.wide(), otherwise.wide())
            }
            kind => Expr { dtype, kind }.cast(DType::Int64),
        }
    }

    /// With the launch values that are known in place of their names.
    pub fn given(&self, values: &[Option<Scalar>]) -> Expr {
        match &self.kind {
            ExprKind::Given(var) if let Some(&Some(value)) = values.get(var.0) => Expr::constant(value, self.dtype),
            _ => self.rebuilt(|part| part.given(values)),
        }
    }

    /// With what `value` gives in place of launch values, counters and scalars, in subscripts too.
    pub fn substitute(&self, value: &impl Fn(VarId) -> Option<Expr>) -> Expr {
        if let ExprKind::Element(access) = &self.kind {
            let subscripts = access.values().map(|own| own.substitute(value)).collect();
            return Expr {
                dtype: self.dtype,
                kind: ExprKind::Element(Box::new(Access::new(access.array, subscripts, access.span))),
            };
        }
        self.var().and_then(value).unwrap_or_else(|| self.rebuilt(|part| part.substitute(value)))
    }

    /// The same operation on changed operands. An element stays as it is.
    fn rebuilt(&self, given: impl Fn(&Expr) -> Expr) -> Expr {
        match &self.kind {
            ExprKind::Binary(op, left, right) => match (op, self.dtype) {
                (BinaryOp::Add, DType::Int64) => given(left) + given(right),
                (BinaryOp::Subtract, DType::Int64) => given(left) - given(right),
                (BinaryOp::Multiply, DType::Int64) => given(left) * given(right),
                _ => given(left).binary(*op, given(right)),
            },
            ExprKind::Unary(op, value) => given(value).unary(*op),
            ExprKind::Function(function, left, right) => given(left).function(*function, given(right)),
            ExprKind::Select(parts) => given(&parts[0]).select(given(&parts[1]), given(&parts[2])),
            ExprKind::Intrinsic(function, value) => given(value).intrinsic(*function),
            ExprKind::Cast(value) => given(value).cast(self.dtype),
            ExprKind::Constant(_)
            | ExprKind::Given(_)
            | ExprKind::Counter(_)
            | ExprKind::Scalar(_)
            | ExprKind::Element(_) => self.clone(),
        }
    }
}

impl From<i64> for Expr {
    fn from(value: i64) -> Expr {
        Expr::number(value, DType::Int64)
    }
}

impl From<bool> for Expr {
    fn from(value: bool) -> Expr {
        Expr::constant(Scalar::Bool(value), DType::Bool)
    }
}
