//! Arrays in the executors' own layout: I is contiguous, then come J, K and the data dimensions.
//!
//! With I innermost, a sweep in K vectorizes across columns just as a parallel computation does.

use haloscope_analysis::launch::Frame;
use haloscope_ir::{Axes, DType, Scalar};

use crate::plan::Storage;

#[derive(Clone)]
pub(crate) struct Array {
    pub dtype: DType,
    pub frame: Frame,
    /// In I, J and K, and from one element of the data dimensions to the next. It is 0 on an axis that is lacking.
    pub strides: [i64; 4],
    axes: Axes,
    data_dims: Vec<u64>,
    /// Whole words, so that every element type is aligned.
    words: Vec<u64>,
}

/// Runs `$body` with `$type` as the Rust type of `$dtype`'s elements.
macro_rules! with_element_type {
    ($dtype:expr, $type:ident => $body:expr) => {
        match $dtype {
            DType::Bool | DType::Int8 => {
                type $type = i8;
                $body
            }
            DType::Int16 => {
                type $type = i16;
                $body
            }
            DType::Int32 => {
                type $type = i32;
                $body
            }
            DType::Int64 => {
                type $type = i64;
                $body
            }
            DType::Float32 => {
                type $type = f32;
                $body
            }
            DType::Float64 => {
                type $type = f64;
                $body
            }
        }
    };
}
pub(crate) use with_element_type;

impl Array {
    /// An axis of size 0 still gets one cell, where a failed check can point its access.
    pub fn bytes_needed(storage: &Storage, frame: &Frame) -> u64 {
        let sizes = frame.size.iter().map(|&size| size.max(1) as u64).chain(storage.data_dims.iter().copied());
        sizes.fold(storage.dtype.bytes() as u64, u64::saturating_mul)
    }

    pub fn zeros(storage: &Storage, frame: Frame) -> Array {
        let [ni, nj, nk] = frame.size.map(|size| size.max(1));
        let [i, j, k] = storage.axes.0.map(i64::from);
        let words = vec![0; Array::bytes_needed(storage, &frame).div_ceil(8) as usize];
        let (dtype, axes, data_dims) = (storage.dtype, storage.axes, storage.data_dims.clone());
        Array { dtype, frame, strides: [i, j * ni, k * ni * nj, ni * nj * nk], axes, data_dims, words }
    }

    /// Zeros of the same shape in another type.
    pub fn like(&self, dtype: DType) -> Array {
        Array::zeros(
            &Storage { dtype, axes: self.axes, data_dims: self.data_dims.clone(), is_temporary: false },
            self.frame,
        )
    }

    /// As the kernel's language indexes it.
    pub fn shape(&self) -> Vec<u64> {
        self.axes
            .iter()
            .map(|axis| self.frame.size[axis as usize] as u64)
            .chain(self.data_dims.iter().copied())
            .collect()
    }

    /// The position of every element, with the last index fastest, or the first if `first_fastest`.
    pub fn positions(&self, first_fastest: bool) -> impl Iterator<Item = usize> + use<> {
        let data_strides =
            (0..self.data_dims.len()).map(|n| self.strides[3] as u64 * self.data_dims[n + 1..].iter().product::<u64>());
        let strides = self.axes.iter().map(|axis| self.strides[axis as usize] as u64).chain(data_strides);
        let mut dimensions: Vec<_> =
            self.shape().into_iter().zip(strides).map(|(size, stride)| (0, size, stride)).collect();
        if !first_fastest {
            dimensions.reverse();
        }
        let mut position = 0;
        (0..self.shape().iter().product::<u64>()).map(move |_| {
            let current = position;
            for (index, size, stride) in &mut dimensions {
                (*index, position) = (*index + 1, position + *stride);
                if index < size {
                    break;
                }
                (*index, position) = (0, position - *size * *stride);
            }
            current as usize
        })
    }

    /// The position of the domain's first point.
    pub fn origin_position(&self) -> i64 {
        self.frame.origin.iter().zip(self.strides).map(|(origin, stride)| origin * stride).sum()
    }

    pub fn values<T: bytemuck::Pod>(&self) -> &[T] {
        bytemuck::cast_slice(&self.words)
    }

    pub fn values_mut<T: bytemuck::Pod>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.words)
    }

    pub fn get(&self, position: usize) -> Scalar {
        match self.dtype {
            DType::Bool => Scalar::Bool(self.values::<i8>()[position] != 0),
            dtype if dtype.is_float() => {
                Scalar::Float(with_element_type!(dtype, T => self.values::<T>()[position] as _))
            }
            dtype => Scalar::Int(with_element_type!(dtype, T => self.values::<T>()[position] as _)),
        }
    }

    pub fn set(&mut self, position: usize, value: Scalar) {
        let value = value.cast(self.dtype);
        with_element_type!(self.dtype, T => {
            self.values_mut::<T>()[position] = value.as_int().map_or(value.to_f64() as _, |whole| whole as _);
        });
    }
}
