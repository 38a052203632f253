//! Arithmetic on a row. Values are held in 64 bits, and narrowed to their type after every operation.

use haloscope_ir::{BinaryOp, DType, Intrinsic, Scalar, UnaryOp};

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
        for lane in (0..chosen.len()).filter(|&lane| chosen[lane]) {
            match &mut self {
                Values::Floats(values) => values[lane] = other.floats()[lane],
                Values::Integers(values) => values[lane] = other.integers()[lane],
            }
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
            Values::Floats(left) => Values::Floats(float_operation(op, left, right.floats())).cast(dtype),
            Values::Integers(left) => Values::Integers(integer_operation(op, left, right.integers())).cast(dtype),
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

fn float_operation(op: BinaryOp, left: Vec<f64>, right: &[f64]) -> Vec<f64> {
    match op {
        BinaryOp::Add => zipped(left, right, |a, b| a + b),
        BinaryOp::Subtract => zipped(left, right, |a, b| a - b),
        BinaryOp::Multiply => zipped(left, right, |a, b| a * b),
        BinaryOp::Divide => zipped(left, right, |a, b| a / b),
        BinaryOp::Power => zipped(left, right, |a, b| if b == 2.0 { a * a } else { a.powf(b) }),
        BinaryOp::Min => zipped(left, right, |a, b| if a < b || a.is_nan() { a } else { b }),
        BinaryOp::Max => zipped(left, right, |a, b| if a > b || a.is_nan() { a } else { b }),
        BinaryOp::Modulo => zipped(left, right, |a, b| match a % b {
            0.0 => 0.0f64.copysign(b),
            rest if (rest < 0.0) != (b < 0.0) => rest + b,
            rest => rest,
        }),
        _ => unreachable!("comparisons and logic are handled before"),
    }
}

fn integer_operation(op: BinaryOp, left: Vec<i64>, right: &[i64]) -> Vec<i64> {
    match op {
        BinaryOp::Add => zipped(left, right, i64::wrapping_add),
        BinaryOp::Subtract => zipped(left, right, i64::wrapping_sub),
        BinaryOp::Multiply => zipped(left, right, i64::wrapping_mul),
        BinaryOp::Power => zipped(left, right, integer_power),
        BinaryOp::Min => zipped(left, right, i64::min),
        BinaryOp::Max => zipped(left, right, i64::max),
        BinaryOp::Modulo => zipped(left, right, |a, b| match a.checked_rem(b).unwrap_or(0) {
            rest if rest != 0 && (rest < 0) != (b < 0) => rest + b,
            rest => rest,
        }),
        _ => unreachable!("integers divide as floats, and comparisons and logic are handled before"),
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

fn float_function(function: Intrinsic) -> fn(f64) -> f64 {
    match function {
        Intrinsic::Abs => f64::abs,
        Intrinsic::Sin => f64::sin,
        Intrinsic::Cos => f64::cos,
        Intrinsic::Tan => f64::tan,
        Intrinsic::Asin => f64::asin,
        Intrinsic::Acos => f64::acos,
        Intrinsic::Atan => f64::atan,
        Intrinsic::Sinh => f64::sinh,
        Intrinsic::Cosh => f64::cosh,
        Intrinsic::Tanh => f64::tanh,
        Intrinsic::Asinh => libm::asinh,
        Intrinsic::Acosh => libm::acosh,
        Intrinsic::Atanh => libm::atanh,
        Intrinsic::Sqrt => f64::sqrt,
        Intrinsic::Cbrt => f64::cbrt,
        Intrinsic::Exp => f64::exp,
        Intrinsic::Log => f64::ln,
        Intrinsic::Log10 => f64::log10,
        Intrinsic::Gamma => libm::tgamma,
        Intrinsic::Erf => libm::erf,
        Intrinsic::Erfc => libm::erfc,
        Intrinsic::Floor => f64::floor,
        Intrinsic::Ceil => f64::ceil,
        Intrinsic::Trunc => f64::trunc,
        Intrinsic::RoundToEven => f64::round_ties_even,
        Intrinsic::RoundAwayFromZero => f64::round,
        Intrinsic::IsFinite => |value| f64::from(value.is_finite()),
        Intrinsic::IsInf => |value| f64::from(value.is_infinite()),
        Intrinsic::IsNan => |value| f64::from(value.is_nan()),
    }
}
