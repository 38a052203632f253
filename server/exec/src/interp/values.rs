//! Arithmetic on a row. Values are held in 64 bits, and narrowed to their type after every operation.

use haloscope_ir::arithmetic::{float_operation, integer_operation};
use haloscope_ir::{BinaryOp, DType, Intrinsic, Scalar, UnaryOp};

use super::library::float_function;

pub(super) enum Values {
    Floats(Vec<f64>),
    /// Booleans are 0 and 1.
    Integers(Vec<i64>),
}

fn mapped<T: Copy>(mut values: Vec<T>, apply: impl Fn(T) -> T) -> Vec<T> {
    values.iter_mut().for_each(|value| *value = apply(*value));
    values
}

fn zipped<T: Copy>(mut left: Vec<T>, right: &[T], apply: impl Fn(T, T) -> T) -> Vec<T> {
    left.iter_mut().zip(right).for_each(|(left, &right)| *left = apply(*left, right));
    left
}

fn compared<T: PartialOrd>(op: BinaryOp, left: &[T], right: &[T]) -> Values {
    Values::Integers(left.iter().zip(right).map(|(left, right)| i64::from(op.compare(left, right))).collect())
}

/// Gives each common operator a loop of its own, which is then vectorized.
macro_rules! row_operation {
    ($operation:ident, $op:expr, $left:expr, $right:expr) => {
        match $op {
            BinaryOp::Add => zipped($left, $right, |a, b| $operation(BinaryOp::Add, a, b)),
            BinaryOp::Subtract => zipped($left, $right, |a, b| $operation(BinaryOp::Subtract, a, b)),
            BinaryOp::Multiply => zipped($left, $right, |a, b| $operation(BinaryOp::Multiply, a, b)),
            BinaryOp::Divide => zipped($left, $right, |a, b| $operation(BinaryOp::Divide, a, b)),
            op => zipped($left, $right, |a, b| $operation(op, a, b)),
        }
    };
}

impl Values {
    pub fn repeated(value: Scalar, count: usize) -> Values {
        value
            .as_int()
            .map_or_else(|| Values::Floats(vec![value.to_f64(); count]), |whole| Values::Integers(vec![whole; count]))
    }

    pub fn integers(&self) -> &[i64] {
        match self {
            Values::Integers(values) => values,
            Values::Floats(_) => unreachable!("conditions and indices are never floats in a plan"),
        }
    }

    fn floats(&self) -> &[f64] {
        match self {
            Values::Floats(values) => values,
            Values::Integers(_) => unreachable!("the operands of a plan's operator have one type"),
        }
    }

    /// These values, with those of `other` at the `chosen` points.
    pub fn replaced(mut self, chosen: &[bool], other: Values) -> Values {
        fn blend<T: Copy>(own: &mut [T], chosen: &[bool], other: &[T]) {
            for ((own, &is_chosen), &other) in own.iter_mut().zip(chosen).zip(other) {
                *own = std::hint::select_unpredictable(is_chosen, other, *own);
            }
        }
        match &mut self {
            Values::Floats(values) => blend(values, chosen, other.floats()),
            Values::Integers(values) => blend(values, chosen, other.integers()),
        }
        self
    }

    pub fn cast(self, dtype: DType) -> Values {
        match (self, dtype) {
            (same @ Values::Floats(_), DType::Float64) | (same @ Values::Integers(_), DType::Int64) => same,
            (Values::Floats(values), DType::Float32) => Values::Floats(mapped(values, |value| f64::from(value as f32))),
            (Values::Floats(values), _) => {
                Values::Integers(values.into_iter().map(|value| dtype.truncate(value)).collect())
            }
            (Values::Integers(values), DType::Float32 | DType::Float64) => {
                Values::Floats(values.into_iter().map(|value| Scalar::Int(value).cast(dtype).to_f64()).collect())
            }
            (Values::Integers(values), _) => Values::Integers(mapped(values, |value| dtype.wrap(value))),
        }
    }

    pub fn unary(self, op: UnaryOp, dtype: DType) -> Values {
        match (self, op) {
            (Values::Floats(values), _) => Values::Floats(mapped(values, |value| -value)),
            (Values::Integers(values), UnaryOp::Negate) => {
                Values::Integers(mapped(values, i64::wrapping_neg)).cast(dtype)
            }
            (Values::Integers(values), UnaryOp::Not) => Values::Integers(mapped(values, |value| i64::from(value == 0))),
        }
    }

    pub fn binary(self, op: BinaryOp, right: Values, dtype: DType) -> Values {
        match self {
            Values::Floats(left) if op.is_comparison() => compared(op, &left, right.floats()),
            Values::Integers(left) if op.is_comparison() => compared(op, &left, right.integers()),
            Values::Floats(left) => {
                Values::Floats(row_operation!(float_operation, op, left, right.floats())).cast(dtype)
            }
            Values::Integers(left) => {
                Values::Integers(row_operation!(integer_operation, op, left, right.integers())).cast(dtype)
            }
        }
    }

    pub fn intrinsic(self, function: Intrinsic, dtype: DType) -> Values {
        match self {
            // `abs` is the only one that takes integers.
            Values::Integers(values) => Values::Integers(mapped(values, i64::wrapping_abs)),
            Values::Floats(values) => Values::Floats(mapped(values, float_function(function))),
        }
        .cast(dtype)
    }
}
