//! Python's operators on known values.

use std::rc::Rc;

use haloscope_ir::{BinaryOp, DType, Edge, Scalar};

use super::{Formula, Value, arrays};
use crate::syntax::Operator;

/// Doubling a sequence on each line must not exhaust memory.
const MAX_LENGTH: usize = 4096;

pub(crate) fn binary(op: Operator, left: &Value, right: &Value) -> Value {
    apply(op, left, right).unwrap_or(Value::Unknown)
}

fn apply(op: Operator, left: &Value, right: &Value) -> Option<Value> {
    const ADD: Operator = Operator::Shared(BinaryOp::Add);
    let shifted = |offset: i64| integers(op, offset, right.as_int()?);
    let shifts = matches!(op, ADD | Operator::Shared(BinaryOp::Subtract));
    Some(match (left, right) {
        (Value::Number(a, a_type), Value::Number(b, b_type)) => {
            let exact = a.as_int().zip(b.as_int()).filter(|&(_, b)| match op {
                Operator::Shared(BinaryOp::Divide) => false,
                Operator::Shared(BinaryOp::Power) => b >= 0,
                _ => true,
            });
            let value = match exact {
                Some((a, b)) => Scalar::Int(integers(op, a, b)?),
                None => Scalar::Float(floats(op, a.to_f64(), b.to_f64())?),
            };
            let dtype = numpy_result(*a_type, *b_type, value);
            Value::Number(dtype.map_or(value, |dtype| value.cast(dtype)), dtype)
        }
        (Value::Formula(_), _) | (_, Value::Formula(_)) => Formula::of(op, left, right)?,
        (Value::Array(own), Value::Number(number, None)) | (Value::Number(number, None), Value::Array(own)) => {
            arrays::with_number(own, op, *number)?
        }
        // A type with its kind of storage.
        (Value::Array(_), Value::Library(path)) if op == Operator::MatrixMultiply && path.contains("StorageType") => {
            left.clone()
        }
        (Value::Axis(axis, shift), _) if shifts => Value::Axis(*axis, shifted(*shift)?),
        (Value::AxisIndex(axis, edge), _) if shifts => {
            Value::AxisIndex(*axis, Edge { offset: shifted(edge.offset)?, ..*edge })
        }
        (Value::Number(..), Value::AxisIndex(..)) if op == ADD => apply(op, right, left)?,
        (Value::Str(a), Value::Str(b)) if op == ADD && a.len() + b.len() <= MAX_LENGTH => {
            Value::Str(format!("{a}{b}").into())
        }
        (Value::Sequence(a), Value::Sequence(b)) if op == ADD && a.len() + b.len() <= MAX_LENGTH => {
            Value::Sequence([&a[..], &b[..]].concat().into())
        }
        (Value::Sequence(items), Value::Number(Scalar::Int(times), _))
            if op == Operator::Shared(BinaryOp::Multiply) =>
        {
            let length = items.len().checked_mul(usize::try_from(*times).ok()?).filter(|&own| own <= MAX_LENGTH)?;
            Value::Sequence(items.iter().cycle().take(length).cloned().collect())
        }
        (Value::Dict(dict), _) if op == Operator::BitOr => {
            let mut dict = dict.clone();
            Rc::make_mut(&mut dict).update(right);
            Value::Dict(dict)
        }
        _ => return None,
    })
}

/// NumPy's promotion, in which Python's own numbers take the type of the other operand.
fn numpy_result(left: Option<DType>, right: Option<DType>, value: Scalar) -> Option<DType> {
    let widest = left.max(right)?;
    let has_wide_integer = [left, right].iter().any(|dtype| matches!(dtype, Some(DType::Int32 | DType::Int64)));
    Some(match value {
        Scalar::Float(_) if !widest.is_float() || has_wide_integer => DType::Float64,
        _ if widest == DType::Bool => DType::Int64,
        _ => widest,
    })
}

fn integers(op: Operator, a: i64, b: i64) -> Option<i64> {
    let remainder = || a.checked_rem(b).map(|rest| if rest != 0 && (rest < 0) != (b < 0) { rest + b } else { rest });
    match op {
        Operator::Shared(BinaryOp::Add) => a.checked_add(b),
        Operator::Shared(BinaryOp::Subtract) => a.checked_sub(b),
        Operator::Shared(BinaryOp::Multiply) => a.checked_mul(b),
        Operator::Shared(BinaryOp::Modulo) => remainder(),
        Operator::Shared(BinaryOp::Power) => a.checked_pow(b.try_into().ok()?),
        Operator::ShiftLeft => a.checked_mul(2i64.checked_pow(b.try_into().ok()?)?),
        Operator::ShiftRight => a.checked_shr(b.try_into().ok()?),
        Operator::FloorDivide => a.checked_sub(remainder()?)?.checked_div(b),
        _ => None,
    }
}

fn floats(op: Operator, a: f64, b: f64) -> Option<f64> {
    let remainder = || if a % b != 0.0 && (a % b < 0.0) != (b < 0.0) { a % b + b } else { a % b };
    match op {
        Operator::Shared(BinaryOp::Add) => Some(a + b),
        Operator::Shared(BinaryOp::Subtract) => Some(a - b),
        Operator::Shared(BinaryOp::Multiply) => Some(a * b),
        Operator::Shared(BinaryOp::Power) => Some(a.powf(b)).filter(|power| power.is_finite()),
        _ if b == 0.0 => None,
        Operator::Shared(BinaryOp::Divide) => Some(a / b),
        Operator::Shared(BinaryOp::Modulo) => Some(remainder()),
        Operator::FloorDivide => Some(((a - remainder()) / b).round()),
        _ => None,
    }
}

pub(crate) fn compare(op: Operator, left: &Value, right: &Value) -> Option<bool> {
    match (op, left, right) {
        (Operator::Shared(op), Value::Number(a, _), Value::Number(b, _)) => Some(match a.as_int().zip(b.as_int()) {
            Some((a, b)) => op.compare(a, b),
            None => op.compare(a.to_f64(), b.to_f64()),
        }),
        (Operator::Shared(op @ (BinaryOp::Equal | BinaryOp::NotEqual)), _, _) => {
            Some(equal(left, right)? == (op == BinaryOp::Equal))
        }
        (Operator::Is | Operator::IsNot, _, _) => {
            let is_singleton = |value: &Value| {
                matches!(
                    value,
                    Value::None | Value::Number(Scalar::Bool(_), None) | Value::DType { .. } | Value::EnumMember(..)
                )
            };
            let decidable = left.is_known() && right.is_known() && (is_singleton(left) || is_singleton(right));
            decidable.then(|| (left == right) == (op == Operator::Is))
        }
        (Operator::In | Operator::NotIn, _, Value::Sequence(items)) => {
            let outcomes: Option<Vec<_>> = items.iter().map(|item| equal(left, item)).collect();
            Some(outcomes?.contains(&true) == (op == Operator::In))
        }
        (Operator::In | Operator::NotIn, Value::Str(_), Value::Dict(dict)) if !dict.is_open => {
            Some(dict.get(left).is_some() == (op == Operator::In))
        }
        _ => None,
    }
}

fn equal(left: &Value, right: &Value) -> Option<bool> {
    match (left, right) {
        (Value::Number(..), Value::Number(..)) => compare(Operator::Shared(BinaryOp::Equal), left, right),
        _ if !left.is_comparable() || !right.is_comparable() => None,
        _ if left == right => Some(true),
        (Value::DType { dtype: a, .. }, Value::DType { dtype: b, .. }) if a != b => Some(false),
        // A dtype object also equals its name and its Python type, and `(1,)` equals `(1.0,)`.
        (Value::DType { .. } | Value::Sequence(_), _) | (_, Value::DType { .. }) => None,
        _ => Some(false),
    }
}
