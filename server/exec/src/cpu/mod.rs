//! The `cpu` executor: C with OpenMP, built by the system's compiler, cached, and loaded into this process.

mod compiler;
mod emit;
mod schedule;

use std::ffi::{c_int, c_void};

use haloscope_ir::counted;

pub(crate) use compiler::{Compiler, processor_name};

use crate::memory::{Cause, Fault, Memory};
use crate::plan::Plan;

pub(crate) struct Source {
    pub text: String,
    /// For each variable, whether the code keeps it in a register and needs no array for it.
    pub is_local: Vec<bool>,
}

impl Source {
    pub fn of(plan: &Plan) -> Source {
        let schedule = schedule::schedule(plan);
        Source { text: emit::emit(plan, &schedule), is_local: schedule.is_local }
    }
}

/// `hs_var` of `prelude.h`.
#[repr(C)]
struct RawVar {
    data: *mut c_void,
    origin: i64,
    strides: [i64; 4],
    integer: i64,
    real: f64,
}

/// `hs_launch` of `prelude.h`.
#[repr(C)]
struct RawLaunch {
    domain: [i64; 3],
    vars: *const RawVar,
    limits: *const [i64; 2],
    /// One more than the number of the check that failed, or 0; then the index, and the point.
    fault: [i64; 5],
}

pub(crate) struct Program {
    entry: unsafe extern "C" fn(*mut RawLaunch, c_int),
    threads: c_int,
    pub is_local: Vec<bool>,
    pub was_cached: bool,
}

impl Program {
    pub fn build(compiler: &Compiler, source: Source, threads: Option<u32>) -> Result<Program, String> {
        let (library, was_cached) = compiler.load(&source.text)?;
        // Unloading would pull the code from under OpenMP's idle threads.
        let library: &'static libloading::Library = Box::leak(Box::new(library));
        // SAFETY: the library is built from `source`, whose prelude and entry point have these signatures.
        let (entry, threads) = unsafe {
            let entry = *library.get(c"hs_run").map_err(|error| error.to_string())?;
            let choose: unsafe extern "C" fn(c_int) -> c_int =
                *library.get(c"hs_threads").map_err(|error| error.to_string())?;
            (entry, choose(threads.map_or(0, |threads| threads as c_int)))
        };
        Ok(Program { entry, threads, is_local: source.is_local, was_cached })
    }

    pub fn device(&self) -> String {
        format!("{}, {}", processor_name(), counted(self.threads, "thread"))
    }

    pub fn execute(&self, plan: &Plan, memory: &mut Memory) -> Result<(), Fault> {
        let limits = memory.limits(plan);
        let vars = memory.arrays.iter_mut().zip(&memory.scalars).map(|(array, scalar)| RawVar {
            origin: array.as_ref().map_or(0, |array| array.origin_position()),
            strides: array.as_ref().map_or([0; 4], |array| array.strides),
            data: array.as_mut().map_or(std::ptr::null_mut(), |array| array.values_mut::<u64>().as_mut_ptr().cast()),
            integer: scalar.as_int().unwrap_or(0),
            real: scalar.to_f64(),
        });
        let vars: Vec<_> = vars.collect();
        let mut launch =
            RawLaunch { domain: memory.domain, vars: vars.as_ptr(), limits: limits.as_ptr(), fault: [0; 5] };
        // SAFETY: each access is either checked by the code, or was proven inside its array by the launch check.
        unsafe { (self.entry)(&raw mut launch, self.threads) };
        match launch.fault {
            [0, ..] => Ok(()),
            [check, index, i, j, k] => Err(Fault { cause: Cause::Check(check as usize - 1), index, point: [i, j, k] }),
        }
    }
}
