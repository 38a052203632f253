//! An array of any element type.

use haloscope_ir::{DType, Scalar};

use crate::Failure;
use crate::buffer::Buffer;
use crate::placement::Placement;

pub(crate) struct Array {
    pub dtype: DType,
    pub placement: Placement,
    buffer: Buffer,
}

/// Runs `$body` with `$type` as the Rust type of `$dtype`'s elements.
macro_rules! with_element_type {
    ($dtype:expr, $type:ident => $body:expr) => {
        with_element_type!($dtype, $type, $body, Bool i8, Int8 i8, Int16 i16, Int32 i32, Int64 i64,
            UInt8 u8, UInt16 u16, UInt32 u32, UInt64 u64, Float32 f32, Float64 f64)
    };
    ($dtype:expr, $type:ident, $body:expr, $($name:ident $element:ty),*) => {
        match $dtype {
            $(DType::$name => {
                type $type = $element;
                $body
            })*
        }
    };
}
pub(crate) use with_element_type;

impl Array {
    pub fn zeros(dtype: DType, placement: Placement) -> Result<Array, Failure> {
        Ok(Array { dtype, buffer: Buffer::zeros(placement.bytes(dtype))?, placement })
    }

    pub fn copy(&self) -> Result<Array, Failure> {
        let mut copy = Array::zeros(self.dtype, self.placement.clone())?;
        copy.values_mut::<u8>().copy_from_slice(self.values());
        Ok(copy)
    }

    pub fn values<T: bytemuck::Pod>(&self) -> &[T] {
        self.buffer.values()
    }

    pub fn values_mut<T: bytemuck::Pod>(&mut self) -> &mut [T] {
        self.buffer.values_mut()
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
