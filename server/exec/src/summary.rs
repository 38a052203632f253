//! What a report says of an output.

use haloscope_ir::DType;
use serde::Serialize;

use crate::array::{Array, with_element_type};
use crate::placement::Placement;

/// The most points of a slice in each direction.
const MAX_SLICE_POINTS: i64 = 128;

/// The middle level of an array, or its first element where it has data dimensions. A large one is thinned out.
#[derive(Debug, Serialize)]
pub struct Slice {
    pub level: Option<i64>,
    /// A row for each J. NaN is written as null.
    pub values: Vec<Vec<f64>>,
}

fn slice(array: &Array) -> Slice {
    let Placement { frame, strides, first, .. } = array.placement;
    let [columns, rows, levels] = frame.size;
    let indices = |size: i64| (0..size).step_by(((size + MAX_SLICE_POINTS - 1) / MAX_SLICE_POINTS).max(1) as usize);
    let value = |i: i64, j: i64| {
        array.get((first + i * strides[0] + j * strides[1] + levels / 2 * strides[2]) as usize).to_f64()
    };
    let values = indices(if array.placement.positions(true).next().is_some() { rows } else { 0 })
        .map(|j| indices(columns).map(|i| value(i, j)).collect())
        .collect();
    Slice { level: (strides[2] != 0).then_some(levels / 2), values }
}

/// Of a whole array. The first three leave NaN out, and are NaN where nothing else is left.
#[derive(Debug, Serialize)]
pub struct Summary {
    pub min: f64,
    pub max: f64,
    pub mean: f64,
    pub nan: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slice: Option<Slice>,
}

pub(crate) fn summarize(array: &Array, with_slice: bool) -> Summary {
    let (mut min, mut max, mut sum, mut count, mut nan) = (f64::INFINITY, f64::NEG_INFINITY, 0.0, 0u64, 0);
    let mut take = |value: f64| match value.is_nan() {
        true => nan += 1,
        false => {
            (min, max) = (if value < min { value } else { min }, if value > max { value } else { max });
            (sum, count) = (sum + value, count + 1);
        }
    };
    for run in array.placement.runs() {
        with_element_type!(array.dtype, T => array.values::<T>()[run].iter().for_each(|&value| take(value as _)));
    }
    let [min, max] = [min, max].map(|extreme| if count == 0 { f64::NAN } else { extreme });
    Summary { min, max, mean: sum / count as f64, nan, slice: with_slice.then(|| slice(array)) }
}
