//! The value that the user gives an argument.

use std::path::{Path, PathBuf};

use haloscope_analysis::launch::Given;
use haloscope_ir::{DType, Scalar};

use crate::Failure;
use crate::npy::{Npy, unsigned_scalar};

#[derive(Clone, Debug)]
pub enum Input {
    Scalar(Scalar),
    /// A whole number beyond int64. It is a float for any parameter but a uint64.
    Unsigned(u64),
    File(PathBuf),
}

impl Input {
    /// A number, a truth or a file's path. Fortran's `.true.` and `1d-3` are taken too.
    pub fn parse(text: &str) -> Option<Input> {
        let word = text.trim().replace('_', "").to_lowercase();
        if let Ok(truth) = word.trim_matches('.').parse() {
            Some(Input::Scalar(Scalar::Bool(truth)))
        } else if let Ok(whole) = word.parse() {
            Some(Input::Scalar(Scalar::Int(whole)))
        } else if let Ok(large) = word.parse() {
            Some(Input::Unsigned(large))
        } else if let Ok(real) = word.replace('d', "e").parse() {
            Some(Input::Scalar(Scalar::Float(real)))
        } else {
            (word.ends_with(".npy") || Path::new(text).is_file()).then(|| Input::File(text.into()))
        }
    }

    /// Its type, if a kernel can have that, and its rank, if it is an array.
    pub fn kind(&self) -> Option<(DType, Option<usize>)> {
        match self {
            Input::Scalar(value) => Some((value.natural_dtype(), None)),
            Input::Unsigned(_) => Some((DType::Float64, None)),
            Input::File(path) => {
                let file = Npy::open(path).ok()?;
                Some((DType::from_name(&file.dtype())?, Some(file.shape.len()).filter(|&rank| rank > 0)))
            }
        }
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        if let Input::File(path) = self { Some(path) } else { None }
    }

    /// Of an array's file, only the header is read.
    pub(crate) fn given(&self, is_uint64: bool) -> Result<Given, Failure> {
        Ok(match self {
            Input::Scalar(value) => Given::Scalar(*value),
            Input::Unsigned(value) => Given::Scalar(unsigned_scalar(*value, is_uint64)),
            Input::File(path) => match Npy::open(path)? {
                file if file.shape.is_empty() => Given::Scalar(file.scalar(is_uint64)?),
                file => Given::Array { shape: file.shape.clone(), dtype: file.dtype() },
            },
        })
    }
}
