//! Summaries of results, and comparisons between them.

use haloscope_ir::{DType, Scalar};
use serde::{Deserialize, Serialize};

use crate::array::Array;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Tolerance {
    pub rtol: Option<f64>,
    pub atol: Option<f64>,
    pub equal_nan: bool,
}

/// Of a whole array. The first three leave NaN out, and are NaN where nothing else is left.
/// The most points of a slice in each direction.
const MAX_SLICE_POINTS: i64 = 128;

/// The middle level of an array, or its first element where it has data dimensions. A large one is thinned out.
#[derive(Debug, Serialize)]
pub struct Slice {
    pub level: Option<i64>,
    /// A row for each J. NaN is written as null.
    pub values: Vec<Vec<f64>>,
}

pub(crate) fn slice(array: &Array) -> Slice {
    let [columns, rows, levels] = array.frame.size;
    let indices = |size: i64| (0..size).step_by(((size + MAX_SLICE_POINTS - 1) / MAX_SLICE_POINTS).max(1) as usize);
    let value = |i: i64, j: i64| {
        array.get((i * array.strides[0] + j * array.strides[1] + levels / 2 * array.strides[2]) as usize).to_f64()
    };
    let values = indices(if array.positions(true).next().is_some() { rows } else { 0 })
        .map(|j| indices(columns).map(|i| value(i, j)).collect())
        .collect();
    Slice { level: (array.strides[2] != 0).then_some(levels / 2), values }
}

#[derive(Debug, Serialize)]
pub struct Summary {
    pub min: f64,
    pub max: f64,
    pub mean: f64,
    pub nan: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slice: Option<Slice>,
}

pub(crate) fn summarize(array: &Array) -> Summary {
    let (mut summary, mut count) = (Summary { min: f64::NAN, max: f64::NAN, mean: 0.0, nan: 0, slice: None }, 0u64);
    for value in array.positions(true).map(|position| array.get(position).to_f64()) {
        if value.is_nan() {
            summary.nan += 1;
        } else {
            (summary.min, summary.max) = (summary.min.min(value), summary.max.max(value));
            (summary.mean, count) = (summary.mean + value, count + 1);
        }
    }
    Summary { mean: summary.mean / count as f64, ..summary }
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
    for position in actual.positions(false) {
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
            let index = || unflatten(result.values, &actual.shape());
            result.first_mismatch.get_or_insert_with(|| Mismatch { index: index(), actual: found, expected: wanted });
        }
        result.values += 1;
    }
    result
}

fn unflatten(flat: u64, shape: &[u64]) -> Vec<u64> {
    (0..shape.len()).map(|axis| flat / shape[axis + 1..].iter().product::<u64>() % shape[axis]).collect()
}
