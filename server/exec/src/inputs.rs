//! Fills the memory of a launch from files, given values and random numbers.

use std::path::PathBuf;

use haloscope_analysis::launch::{Geometry, Given, Slot};
use haloscope_ir::{DType, Kernel, Scalar, VarId};
use indexmap::IndexMap;
use rand::distr::Open01;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::Failure;
use crate::array::Array;
use crate::memory::Memory;
use crate::npy::Npy;
use crate::plan::Plan;

/// The value of an argument.
#[derive(Clone, Debug)]
pub enum Input {
    Scalar(Scalar),
    File(PathBuf),
}

/// The files of a launch, by parameter, with only their headers read.
pub(crate) struct Files(IndexMap<String, Npy>);

pub(crate) fn open(inputs: &[(String, Input)]) -> Result<(Vec<(String, Given)>, Files), Failure> {
    let (mut given, mut files) = (Vec::new(), IndexMap::new());
    for (name, input) in inputs {
        let value = match input {
            Input::Scalar(value) => Given::Scalar(*value),
            Input::File(path) => match Npy::open(path)? {
                file if file.shape.is_empty() => Given::Scalar(file.scalar()?),
                file => {
                    let described = Given::Array { shape: file.shape.clone(), dtype: file.dtype() };
                    files.insert(name.clone(), file);
                    described
                }
            },
        };
        given.push((name.clone(), value));
    }
    Ok((given, Files(files)))
}

/// What the launch left out, and was drawn at random.
#[derive(Debug, Default, Serialize)]
pub struct Generated {
    pub fields: Vec<String>,
    pub scalars: IndexMap<String, Scalar>,
}

/// The arguments of a launch, with no temporaries yet.
pub(crate) fn load(
    kernel: &Kernel,
    plan: &Plan,
    geometry: &Geometry,
    mut files: Files,
    seed: u64,
) -> Result<(Memory, Generated), Failure> {
    let count = kernel.vars.len();
    let mut memory =
        Memory { domain: geometry.domain, arrays: vec![None; count], scalars: vec![Scalar::Int(0); count] };
    let mut generated = Generated::default();
    for var @ VarId(at) in kernel.parameters() {
        let (name, storage) = (kernel[var].name.as_str(), &plan.vars[at]);
        let mut draw = drawer(seed, name, storage.dtype);
        match geometry.slots[at] {
            Slot::Unused => {}
            Slot::Scalar(Some(value)) => memory.scalars[at] = value.cast(storage.dtype),
            Slot::Scalar(None) => memory.scalars[at] = *generated.scalars.entry(name.to_owned()).or_insert_with(draw),
            Slot::Array(frame) => {
                let array = memory.arrays[at].insert(Array::zeros(storage, frame));
                if let Some(file) = files.0.swap_remove(name) {
                    file.read_into(array)?;
                } else if !storage.dtype.is_integer() {
                    array.positions(true).for_each(|position| array.set(position, draw()));
                    generated.fields.push(name.to_owned());
                }
            }
        }
    }
    Ok((memory, generated))
}

/// Each name has a stream of its own, so that giving one argument does not change the others.
fn drawer(seed: u64, name: &str, dtype: DType) -> impl FnMut() -> Scalar + use<> {
    let digest = Sha256::new().chain_update(seed.to_le_bytes()).chain_update(name).finalize();
    let mut rng = Pcg64Mcg::from_seed(std::array::from_fn(|index| digest[index]));
    move || match dtype {
        DType::Bool => Scalar::Bool(rng.random()),
        DType::Float32 => Scalar::Float(rng.sample::<f32, _>(Open01).into()),
        _ => Scalar::Float(rng.sample(Open01)),
    }
}
