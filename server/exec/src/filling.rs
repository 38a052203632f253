//! Fills the memory of a launch from files, given values and random numbers.

use haloscope_analysis::launch::Slot;
use haloscope_ir::{DType, Scalar, VarId};
use indexmap::IndexMap;
use rand::distr::Open01;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::Failure;
use crate::array::Array;
use crate::engine::Engine;
use crate::input::Input;
use crate::memory::Memory;
use crate::npy::{Npy, unsigned_scalar};
use crate::options::Options;
use crate::placement::Placement;
use crate::setup::Setup;

/// What the launch left out, and was drawn at random.
#[derive(Debug, Default, Serialize)]
pub struct Generated {
    pub fields: Vec<String>,
    pub scalars: IndexMap<String, Scalar>,
}

/// The source of a launch's values, which gives the same ones as often as it is asked.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    pub setup: &'a Setup,
    pub options: &'a Options,
}

impl Inputs<'_> {
    fn given(&self, var: VarId) -> Option<&Input> {
        let name = &self.setup.plan.vars[var.0].name;
        self.options.inputs.iter().find(|(own, _)| own == name).map(|(_, input)| input)
    }

    /// Each name has a stream of its own, so that giving one argument does not change the others.
    fn random(&self, var: VarId) -> Pcg64Mcg {
        let seed = Sha256::new().chain_update(self.options.seed.to_le_bytes());
        let digest = seed.chain_update(self.setup.plan.vars[var.0].name.as_str()).finalize();
        Pcg64Mcg::from_seed(std::array::from_fn(|index| digest[index]))
    }

    fn drawn_scalar(&self, var: VarId) -> Scalar {
        match self.setup.plan.vars[var.0].dtype {
            DType::Float32 => Scalar::Float(self.random(var).sample::<f32, _>(Open01).into()),
            _ => Scalar::Float(self.random(var).sample(Open01)),
        }
    }

    pub fn generated(&self) -> Generated {
        let (plan, slots) = (&self.setup.plan, &self.setup.slots);
        let name = |var: VarId| plan.vars[var.0].name.to_string();
        // An array with no dimensions only receives the last value of a scalar.
        let is_drawn = |&var: &VarId| {
            !plan.vars[var.0].dtype.is_integer() && !matches!(&slots[var.0], Slot::Flat(shape) if shape.is_empty())
        };
        let fields = self.setup.fields().filter(|&var| self.given(var).is_none()).filter(is_drawn);
        let scalars = plan.var_ids().filter(|var| matches!(slots[var.0], Slot::Scalar(None)));
        Generated {
            fields: fields.map(name).collect(),
            scalars: scalars.map(|var| (name(var), self.drawn_scalar(var))).collect(),
        }
    }

    /// The arguments, laid out for an engine, with no temporaries yet.
    pub fn load(&self, engine: &dyn Engine) -> Result<Memory, Failure> {
        let mut memory = Memory::of(self.setup);
        for (at, (storage, slot)) in self.setup.plan.vars.iter().zip(&self.setup.slots).enumerate() {
            if let Slot::Scalar(value) = slot {
                memory.scalars[at] = value.unwrap_or_else(|| self.drawn_scalar(VarId(at))).cast(storage.dtype);
            } else if let Some(placement) =
                Placement::of(storage, slot, engine.layout()).filter(|_| !storage.is_temporary)
            {
                engine.claim(memory.arrays[at].insert(Array::zeros(storage.dtype, placement)?));
            }
        }
        let arrays =
            memory.arrays.par_iter_mut().enumerate().filter_map(|(at, array)| Some((VarId(at), array.as_mut()?)));
        arrays.map(|(var, array)| self.fill(var, array)).collect::<Vec<_>>().into_iter().collect::<Result<(), _>>()?;
        Ok(memory)
    }

    pub fn fill(&self, var: VarId, array: &mut Array) -> Result<(), Failure> {
        fn draw<T: bytemuck::Pod>(array: &mut Array, mut next: impl FnMut() -> T) {
            array.placement.runs().for_each(|run| array.values_mut()[run].fill_with(&mut next));
        }
        let mut random = self.random(var);
        match (self.given(var), array.dtype) {
            (Some(Input::File(path)), _) => Npy::open(path)?.read_into(array)?,
            (Some(Input::Scalar(value)), _) => array.placement.positions(true).for_each(|at| array.set(at, *value)),
            (Some(Input::Unsigned(value)), dtype) => {
                let value = unsigned_scalar(*value, dtype == DType::UInt64);
                array.placement.positions(true).for_each(|at| array.set(at, value));
            }
            (None, DType::Bool) => draw(array, || i8::from(random.random::<bool>())),
            (None, DType::Float32) => draw::<f32>(array, || random.sample(Open01)),
            (None, DType::Float64) => draw::<f64>(array, || random.sample(Open01)),
            (None, _) => array.values_mut::<u8>().fill(0),
        }
        Ok(())
    }
}
