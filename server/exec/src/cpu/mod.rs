//! The `cpu` executor: C with OpenMP, built by the system's compiler, cached, and loaded into this process.

mod compiler;
mod tile_size;

use std::ffi::{c_int, c_void};
use std::time::Instant;

use haloscope_ir::{Scalar, VarId, counted};

pub(crate) use compiler::{Compiler, processor_name};

use crate::array::Array;
use crate::blocks::Blocks;
use crate::code::Code;
use crate::engine::{Build, Engine, Halt, milliseconds};
use crate::memory::{self, Memory};
use crate::placement::Layout;
use crate::schedule::Schedule;
use crate::setup::Setup;
use crate::{Failure, bandwidth, binding, state};

pub(crate) struct Program<'a> {
    setup: &'a Setup,
    schedule: &'a Schedule,
    build: Build,
    run: unsafe extern "C" fn(*mut i64, *const *mut c_void, c_int),
    touch: unsafe extern "C" fn(*mut u8, i64, i64, c_int),
    threads: c_int,
}

impl<'a> Program<'a> {
    pub fn build(
        setup: &'a Setup,
        code: &'a Code,
        compiler: &Compiler,
        threads: Option<u32>,
    ) -> Result<Program<'a>, String> {
        let (library, build) = compiler.load(&code.source)?;
        // Unloading would pull the code from under OpenMP's idle threads.
        let library: &'static libloading::Library = Box::leak(Box::new(library));
        let missing = |error: libloading::Error| error.to_string();
        // SAFETY: the library is built from our source, in which the three have these signatures.
        let (run, touch, threads) = unsafe {
            let choose: unsafe extern "C" fn(c_int) -> c_int = *library.get(c"hs_threads").map_err(missing)?;
            let threads = choose(threads.map_or(0, |threads| threads as c_int));
            (*library.get(c"hs_run").map_err(missing)?, *library.get(c"hs_touch").map_err(missing)?, threads)
        };
        Ok(Program { setup, schedule: &code.schedule, build, run, touch, threads })
    }

    fn touch(&self, array: &mut Array, slabs: i64) {
        let bytes = array.values_mut::<u8>();
        // SAFETY: it writes zeros inside the array, which holds nothing else yet.
        unsafe { (self.touch)(bytes.as_mut_ptr(), slabs, bytes.len() as i64 / slabs, self.threads) }
    }
}

impl Engine for Program<'_> {
    fn device(&self) -> String {
        format!("{}, {}", processor_name(), counted(self.threads, "thread"))
    }

    fn build(&self) -> Option<&Build> {
        Some(&self.build)
    }

    fn layout(&self) -> Layout {
        self.schedule.layout
    }

    fn temporary_bytes(&self) -> u64 {
        self.setup.bytes(self.schedule.whole_temporaries().map(|(_, original)| original))
    }

    fn claim(&self, array: &mut Array) {
        let shares_planes = self.setup.is_stencil()
            && self.schedule.layout == Layout::Planes
            && self.schedule.tiling.as_ref().is_none_or(|tiling| !tiling.splits_levels || tiling.revisits_levels);
        self.touch(array, if shares_planes { array.placement.frame.size[2].max(1) } else { 1 });
    }

    fn settle(&self, blocks: &Blocks) -> Result<Blocks, String> {
        let Some(tiling) = &self.schedule.tiling else { return Ok(blocks.clone()) };
        let mut parent = tile_size::choose(tiling, self.setup.grid(), self.threads.into());
        let axes = if tiling.splits_levels { 3 } else { 2 };
        let at = |depth| {
            (0..axes).for_each(|axis| parent[axis] = blocks.size(depth, axis).unwrap_or(parent[axis]));
            parent.to_vec()
        };
        Ok(Blocks((0..blocks.nesting()).map(at).collect()))
    }

    fn prepare(&mut self, memory: &mut Memory, blocks: &Blocks) -> Result<(), Failure> {
        let temporaries = binding::bind(self.setup, self.schedule, memory, blocks, self.threads as u64);
        let dtype = |var: VarId| self.schedule.plan.vars[var.0].dtype;
        // Only now is it known how large the tiles of all the threads are.
        let bytes = temporaries.iter().map(|(var, placement)| placement.bytes(dtype(*var)));
        memory::require(self.setup, bytes.chain([self.setup.argument_bytes()]))?;
        for (var, placement) in temporaries {
            memory.arrays[var.0] = None;
            self.touch(memory.arrays[var.0].insert(Array::zeros(dtype(var), placement)?), 1);
        }
        Ok(())
    }

    fn stream(&mut self, memory: &mut Memory, is_wanted: bool) -> bool {
        let Some(flag) = self.schedule.streaming_flag() else { return false };
        memory.scalars[flag.0] = Scalar::Int(is_wanted.into());
        true
    }

    fn execute(&mut self, memory: &mut Memory) -> Result<f64, Halt> {
        memory.clear(&self.schedule.rooms);
        let mut words = state::words(&self.schedule.plan, memory);
        let address = |array: &mut Array| array.values_mut::<u8>().as_mut_ptr().cast();
        let arrays: Vec<_> =
            memory.arrays.iter_mut().map(|own| own.as_mut().map_or(std::ptr::null_mut(), address)).collect();
        let started = Instant::now();
        // SAFETY: each access is either checked by the code, or was proven inside its array by the launch check.
        unsafe { (self.run)(words.as_mut_ptr(), arrays.as_ptr(), self.threads) };
        let elapsed = milliseconds(started);
        Ok(state::fault(&words).map(|()| elapsed)?)
    }

    fn time_copy(&mut self, bytes: u64) -> Result<f64, Failure> {
        bandwidth::time_host_copy(bytes, Some(self.threads as usize))
    }
}
