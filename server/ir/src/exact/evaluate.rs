//! The value of an expression that reads no memory.

use super::{Expr, ExprKind, Function};
use crate::{BinaryOp, DType, Intrinsic, Scalar, UnaryOp, VarId};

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
            ExprKind::Unary(op, value) => match (op, of(value)?) {
                (UnaryOp::Not, value) => Scalar::Bool(value == Scalar::Bool(false)),
                (UnaryOp::Negate, Scalar::Float(value)) => Scalar::Float(-value),
                (UnaryOp::Negate, value) => Scalar::Int(value.as_int()?.wrapping_neg()),
            },
            ExprKind::Intrinsic(function, value) => match (function, of(value)?) {
                (Intrinsic::Abs, Scalar::Int(value)) => Scalar::Int(value.wrapping_abs()),
                (_, value) => Scalar::Float(exact_function(*function)?(value.to_f64())),
            },
            ExprKind::Binary(op, left, right) => match (of(left)?, of(right)?) {
                (Scalar::Float(left), Scalar::Float(right)) => of_floats(*op, left, right)?,
                (left, right) => of_integers(*op, left.as_int()?, right.as_int()?),
            },
            ExprKind::Function(function, left, right) => {
                Scalar::Int(integer_function(*function, of(left)?.as_int()?, of(right)?.as_int()?, self.dtype)?)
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

fn of_floats(op: BinaryOp, left: f64, right: f64) -> Option<Scalar> {
    Some(Scalar::Float(match op {
        _ if op.is_comparison() => return Some(Scalar::Bool(op.compare(left, right))),
        BinaryOp::Add => left + right,
        BinaryOp::Subtract => left - right,
        BinaryOp::Multiply => left * right,
        BinaryOp::Divide => left / right,
        _ => return None,
    }))
}

fn of_integers(op: BinaryOp, left: i64, right: i64) -> Scalar {
    Scalar::Int(match op {
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Subtract => left.wrapping_sub(right),
        BinaryOp::Multiply => left.wrapping_mul(right),
        BinaryOp::Divide if right == 0 => 0,
        BinaryOp::Divide => left.wrapping_div(right),
        BinaryOp::Modulo => match left.checked_rem(right).unwrap_or(0) {
            rest if rest != 0 && (rest < 0) != (right < 0) => rest + right,
            rest => rest,
        },
        BinaryOp::Power if right < 0 && left.unsigned_abs() != 1 => 0,
        BinaryOp::Power => (0..u64::BITS).rev().fold(1, |power: i64, bit| {
            power.wrapping_mul(power).wrapping_mul(if right.unsigned_abs() >> bit & 1 == 1 { left } else { 1 })
        }),
        BinaryOp::Min | BinaryOp::And => left.min(right),
        BinaryOp::Max | BinaryOp::Or => left.max(right),
        _ => return Scalar::Bool(op.compare(left, right)),
    })
}

fn integer_function(function: Function, left: i64, right: i64, dtype: DType) -> Option<i64> {
    let bits = dtype.bytes() as u64 * 8;
    Some(match function {
        Function::Remainder => left.checked_rem(right).unwrap_or(0),
        Function::BitAnd => left & right,
        Function::BitOr => left | right,
        Function::BitXor => left ^ right,
        Function::Shift if right.unsigned_abs() >= bits => 0,
        Function::Shift if right >= 0 => left << right,
        Function::Shift => ((left as u64 & u64::MAX >> (64 - bits)) >> -right) as i64,
        Function::Atan2 | Function::Hypot | Function::CopySign => return None,
    })
}
