//! Comparisons between results.

use haloscope_ir::{DType, Scalar};
use serde::{Deserialize, Serialize};

use crate::array::Array;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Tolerance {
    pub rtol: Option<f64>,
    pub atol: Option<f64>,
    pub equal_nan: bool,
}

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub field: String,
    /// `interp`, or the path of a file.
    pub against: String,
    pub values: u64,
    pub mismatches: u64,
    /// How many of the mismatches are NaN on both sides.
    pub both_nan: u64,
    pub max_abs_error: f64,
    pub first_mismatch: Option<Mismatch>,
}

#[derive(Debug, Serialize)]
pub struct Mismatch {
    pub index: Vec<u64>,
    pub actual: Scalar,
    pub expected: Scalar,
}

/// Compares two arrays of one shape, as `numpy.isclose` does. Integers must be equal.
pub(crate) fn compare(
    field: &str,
    against: String,
    actual: &Array,
    expected: &Array,
    tolerance: Tolerance,
) -> Comparison {
    let default = if actual.dtype == DType::Float32 { 1e-4 } else { 1e-10 };
    let (rtol, atol) = (tolerance.rtol.unwrap_or(default), tolerance.atol.unwrap_or(default));
    let mut result = Comparison {
        field: field.to_owned(),
        against,
        values: 0,
        mismatches: 0,
        both_nan: 0,
        max_abs_error: 0.0,
        first_mismatch: None,
    };
    for position in actual.placement.positions(false) {
        let (found, wanted) = (actual.get(position), expected.get(position));
        let (a, b) = (found.to_f64(), wanted.to_f64());
        let both_nan = a.is_nan() && b.is_nan();
        let is_close = match (found.as_int(), wanted.as_int()) {
            (Some(found), Some(wanted)) => found == wanted,
            (Some(_), None) => a == b,
            _ => a == b || b.is_finite() && (a - b).abs() <= atol + rtol * b.abs() || both_nan && tolerance.equal_nan,
        };
        result.max_abs_error = result.max_abs_error.max((a - b).abs());
        if !is_close {
            result.mismatches += 1;
            result.both_nan += u64::from(both_nan);
            let index = || unflatten(result.values, &actual.placement.shape());
            result.first_mismatch.get_or_insert_with(|| Mismatch { index: index(), actual: found, expected: wanted });
        }
        result.values += 1;
    }
    result
}

fn unflatten(flat: u64, shape: &[u64]) -> Vec<u64> {
    (0..shape.len()).map(|axis| flat / shape[axis + 1..].iter().product::<u64>() % shape[axis]).collect()
}
