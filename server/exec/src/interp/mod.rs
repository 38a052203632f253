//! The interpreter, which defines what a plan means. It runs the plan as it is written, and checks every access.

mod library;
pub(crate) mod loops;
mod rows;
mod values;

use std::time::Instant;

use haloscope_ir::{Scalar, VarId};

use self::loops::{Machine, Runner};
use crate::Failure;
use crate::array::Array;
use crate::blocks::Blocks;
use crate::engine::{Engine, Halt, milliseconds};
use crate::memory::Memory;
use crate::placement::{Layout, Placement};
use crate::schedule::Room;
use crate::setup::Setup;

pub(crate) struct Interpreter<'a> {
    setup: &'a Setup,
    rooms: Vec<(VarId, Room)>,
}

impl<'a> Interpreter<'a> {
    pub const NAME: &'static str = "built-in interpreter";

    pub fn new(setup: &'a Setup) -> Interpreter<'a> {
        let temporaries =
            setup.plan.var_ids().filter(|&var| setup.is_array(var) && setup.plan.vars[var.0].is_temporary);
        Interpreter { setup, rooms: temporaries.map(|var| (var, Room::Like(var))).collect() }
    }
}

impl Engine for Interpreter<'_> {
    fn device(&self) -> String {
        Interpreter::NAME.to_owned()
    }

    fn temporary_bytes(&self) -> u64 {
        self.setup.bytes(self.rooms.iter().map(|&(var, _)| var))
    }

    fn prepare(&mut self, memory: &mut Memory, _: &Blocks) -> Result<(), Failure> {
        for &(VarId(at), _) in &self.rooms {
            let storage = &self.setup.plan.vars[at];
            let placement = Placement::of(storage, &self.setup.slots[at], Layout::Planes);
            memory.arrays[at] = placement.map(|placement| Array::zeros(storage.dtype, placement)).transpose()?;
        }
        Ok(())
    }

    fn execute(&mut self, memory: &mut Memory) -> Result<f64, Halt> {
        memory.clear(&self.rooms);
        let (plan, started) = (&self.setup.plan, Instant::now());
        rows::execute(plan, memory)?;
        let Memory { arrays, scalars, limits, .. } = memory;
        Runner { plan, limits, scalars: &mut scalars.clone(), machine: &mut arrays[..] }.run(&plan.body)?;
        Ok(milliseconds(started))
    }
}

impl Machine for [Option<Array>] {
    fn get(&mut self, array: VarId, index: i64) -> Result<Scalar, Halt> {
        let own = self[array.0].as_ref().filter(|own| own.placement.holds(index));
        Ok(own.ok_or_else(|| Halt::outside(array, index))?.get(index as usize))
    }

    fn put(&mut self, array: VarId, index: i64, value: Scalar) -> Result<(), Halt> {
        let own = self[array.0].as_mut().filter(|own| own.placement.holds(index));
        own.ok_or_else(|| Halt::outside(array, index))?.set(index as usize, value);
        Ok(())
    }
}
