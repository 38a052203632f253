//! What the operators do to values, in the interpreter and in the folding of constants alike.
//! They compute in 64 bits, and the caller narrows the result.

use crate::exact::Function;
use crate::{BinaryOp, DType, Scalar, UnaryOp};

pub fn unary(op: UnaryOp, value: Scalar) -> Scalar {
    match (op, value.as_int()) {
        (UnaryOp::Not, whole) => Scalar::Bool(whole == Some(0)),
        (UnaryOp::Negate, Some(whole)) => Scalar::Int(whole.wrapping_neg()),
        (UnaryOp::Negate, None) => Scalar::Float(-value.to_f64()),
    }
}

/// An operator whose two operands have been computed.
pub fn binary(op: BinaryOp, left: Scalar, right: Scalar) -> Scalar {
    match (left.as_int().zip(right.as_int()), left.to_f64(), right.to_f64()) {
        (Some((a, b)), ..) if op.is_comparison() => Scalar::Bool(op.compare(a, b)),
        (Some((a, b)), ..) => Scalar::Int(integer_operation(op, a, b)),
        (None, a, b) if op.is_comparison() => Scalar::Bool(op.compare(a, b)),
        (None, a, b) => Scalar::Float(float_operation(op, a, b)),
    }
}

pub fn function(function: Function, left: Scalar, right: Scalar, dtype: DType) -> Scalar {
    let ([x, y], [a, b]) = ([left, right].map(Scalar::to_f64), [left, right].map(|own| own.as_int().unwrap_or(0)));
    match function {
        Function::Atan2 => Scalar::Float(x.atan2(y)),
        Function::Hypot => Scalar::Float(x.hypot(y)),
        Function::Remainder if dtype.is_float() => Scalar::Float(x % y),
        Function::CopySign if dtype.is_float() => Scalar::Float(x.copysign(y)),
        Function::Remainder => Scalar::Int(a.checked_rem(b).unwrap_or(0)),
        Function::CopySign => Scalar::Int(if (a < 0) == (b < 0) { a } else { a.wrapping_neg() }),
        Function::BitAnd => Scalar::Int(a & b),
        Function::BitOr => Scalar::Int(a | b),
        Function::BitXor => Scalar::Int(a ^ b),
        Function::Shift => {
            let (spare, by) = (64 - 8 * dtype.bytes(), b.unsigned_abs().min(64) as u32);
            let bits = (a as u64) << spare >> spare;
            Scalar::Int(if b < 0 { bits.unbounded_shr(by) } else { bits.unbounded_shl(by) } as i64)
        }
    }
}

#[inline(always)]
pub fn float_operation(op: BinaryOp, a: f64, b: f64) -> f64 {
    match op {
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        BinaryOp::Multiply => a * b,
        BinaryOp::Divide => a / b,
        BinaryOp::Power if b == 2.0 => a * a,
        BinaryOp::Power => a.powf(b),
        BinaryOp::Min => {
            if a < b || a.is_nan() {
                a
            } else {
                b
            }
        }
        BinaryOp::Max => {
            if a > b || a.is_nan() {
                a
            } else {
                b
            }
        }
        BinaryOp::Modulo => match a % b {
            0.0 => 0.0f64.copysign(b),
            rest if (rest < 0.0) != (b < 0.0) => rest + b,
            rest => rest,
        },
        _ => unreachable!("comparisons are handled before, and floats have no logic"),
    }
}

#[inline(always)]
pub fn integer_operation(op: BinaryOp, a: i64, b: i64) -> i64 {
    match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Subtract => a.wrapping_sub(b),
        BinaryOp::Multiply => a.wrapping_mul(b),
        BinaryOp::Divide if b == 0 => 0,
        BinaryOp::Divide => a.wrapping_div(b),
        BinaryOp::Power => integer_power(a, b),
        BinaryOp::Min => a.min(b),
        BinaryOp::Max => a.max(b),
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Modulo => match a.checked_rem(b).unwrap_or(0) {
            rest if rest != 0 && (rest < 0) != (b < 0) => rest + b,
            rest => rest,
        },
        _ => unreachable!("comparisons are handled before"),
    }
}

/// A negative exponent truncates the true power towards zero.
fn integer_power(mut base: i64, exponent: i64) -> i64 {
    if exponent < 0 && base.unsigned_abs() != 1 {
        return 0;
    }
    let (mut result, mut bits) = (1i64, exponent.unsigned_abs());
    while bits > 0 {
        result = if bits & 1 == 1 { result.wrapping_mul(base) } else { result };
        (base, bits) = (base.wrapping_mul(base), bits >> 1);
    }
    result
}
