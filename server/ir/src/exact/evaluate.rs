//! The value of an expression that reads no memory.

use super::{Expr, ExprKind};
use crate::{BinaryOp, Intrinsic, Scalar, VarId, arithmetic};

impl Expr {
    /// Whether it is made of integers and truths that are constants, launch values or counters. It then has the same
    /// value all through an iteration, and [`Expr::evaluate`] finds that value.
    pub fn is_pure(&self) -> bool {
        !self.any(&|part| part.dtype.is_float() || matches!(part.kind, ExprKind::Scalar(_) | ExprKind::Element(_)))
    }

    /// Whether the launch alone settles it.
    pub fn is_settled(&self) -> bool {
        self.is_pure() && !self.any(&|part| matches!(part.kind, ExprKind::Counter(_)))
    }

    /// `value_of` gives launch values and counters. A function of the mathematical library is left to the executor.
    pub fn evaluate(&self, value_of: &impl Fn(VarId) -> Option<Scalar>) -> Option<Scalar> {
        let of = |part: &Expr| part.evaluate(value_of);
        let value = match &self.kind {
            ExprKind::Constant(value) => *value,
            ExprKind::Given(var) | ExprKind::Counter(var) => value_of(*var)?,
            ExprKind::Scalar(_) | ExprKind::Element(_) => return None,
            ExprKind::Cast(value) => of(value)?,
            ExprKind::Select(parts) => of(&parts[if of(&parts[0])? == Scalar::Bool(true) { 1 } else { 2 }])?,
            ExprKind::Unary(op, value) => arithmetic::unary(*op, of(value)?),
            ExprKind::Intrinsic(function, value) => match (function, of(value)?) {
                (Intrinsic::Abs, Scalar::Int(value)) => Scalar::Int(value.wrapping_abs()),
                (_, value) => Scalar::Float(exact_function(*function)?(value.to_f64())),
            },
            ExprKind::Binary(op, left, right) => {
                use BinaryOp::*;
                let is_exact =
                    !left.dtype.is_float() || op.is_comparison() || matches!(op, Add | Subtract | Multiply | Divide);
                is_exact.then_some(arithmetic::binary(*op, of(left)?, of(right)?))?
            }
            ExprKind::Function(..) if self.dtype.is_float() => return None,
            ExprKind::Function(function, left, right) => {
                arithmetic::function(*function, of(left)?, of(right)?, self.dtype)
            }
        };
        Some(value.cast(self.dtype))
    }
}

fn exact_function(function: Intrinsic) -> Option<fn(f64) -> f64> {
    Some(match function {
        Intrinsic::Abs => f64::abs,
        Intrinsic::Sqrt => f64::sqrt,
        Intrinsic::Floor => f64::floor,
        Intrinsic::Ceil => f64::ceil,
        Intrinsic::Trunc => f64::trunc,
        Intrinsic::RoundAwayFromZero => f64::round,
        _ => return None,
    })
}
