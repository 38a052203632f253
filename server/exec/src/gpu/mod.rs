//! The `opencl` and `cuda` executors. The host runs what lies between the kernels.

pub(crate) mod cuda;
pub(crate) mod driver;
mod grid;
mod launches;
mod nvrtc;
pub(crate) mod opencl;

use haloscope_ir::{DType, VarId};

use self::driver::{Allocation, Driver, Traits};
use self::launches::Launches;
use crate::blocks::Blocks;
use crate::cache::Cache;
use crate::code::Code;
use crate::engine::{Build, Engine, Halt};
use crate::interp::loops::Runner;
use crate::memory::{self, Memory};
use crate::plan::{Part, Stmt};
use crate::schedule::Schedule;
use crate::setup::Setup;
use crate::{Failure, bandwidth, binding, state};

pub(crate) struct Program<'a> {
    setup: &'a Setup,
    schedule: &'a Schedule,
    build: Build,
    driver: Box<dyn Driver>,
    /// For each kernel.
    most_threads: Vec<u64>,
    block: Vec<i64>,
    resident: Option<Resident>,
}

/// What a launch has on the device.
struct Resident {
    state: Allocation,
    results: Allocation,
    /// For each variable, with its bytes.
    arrays: Vec<Option<(Allocation, usize)>>,
}

impl Resident {
    fn array(&self, var: VarId) -> (Allocation, usize) {
        self.arrays[var.0].expect("every variable that is accessed has an array")
    }
}

impl<'a> Program<'a> {
    pub fn build(setup: &'a Setup, code: &'a Code, mut driver: Box<dyn Driver>) -> Result<Program<'a>, String> {
        let (schedule, traits) = (&code.schedule, driver.traits());
        let uses_float64 =
            |body: &[Stmt]| Part::any(body, |part| matches!(part, Part::Expr(expr) if expr.dtype == DType::Float64));
        if !traits.has_float64 && schedule.kernels.iter().any(|kernel| uses_float64(&kernel.body)) {
            return Err(format!("{} has no float64, which `{}` computes in", traits.name, setup.plan.name));
        }
        let parameters =
            schedule.kernels.iter().map(|own| 2 + own.usage.arrays.len() + own.passed.len() + 2 * own.ranges.len());
        if let Some(count) = parameters.max().filter(|&count| count > traits.most_parameters) {
            let Traits { name, most_parameters, .. } = traits;
            return Err(format!(
                "a loop of `{}` needs {count} parameters, and {name} takes {most_parameters}",
                setup.plan.name
            ));
        }
        let build = driver.load(&code.source, schedule.kernels.len(), &Cache::open()?)?;
        let most_threads =
            (0..schedule.kernels.len()).map(|kernel| driver.most_threads(kernel)).collect::<Result<_, _>>()?;
        Ok(Program { setup, schedule, build, driver, most_threads, block: Vec::new(), resident: None })
    }

    pub fn require_memory(&self) -> Result<(), Failure> {
        let traits = self.driver.traits();
        let arrays = || self.setup.fields().chain(self.schedule.whole_temporaries().map(|(_, original)| original));
        let largest = arrays().map(|var| self.setup.bytes([var].into_iter())).max().unwrap_or(0);
        let needs = [
            ("this launch needs", self.setup.bytes(arrays()), "has", traits.memory),
            ("one array needs", largest, "gives an array at most", traits.largest_allocation),
        ];
        match needs.into_iter().find(|&(_, needed, _, limit)| needed > limit) {
            Some((what, needed, has, limit)) => {
                let [needed, limit] = [needed, limit].map(|bytes| bytes as f64 / 1e9);
                let message = format!("{what} {needed:.2} GB of memory, and {} {has} {limit:.2} GB", traits.name);
                Err(memory::lack(self.setup, message))
            }
            None => Ok(()),
        }
    }

    fn allocate(&mut self, bytes: u64) -> Result<Allocation, Failure> {
        self.driver.allocate(bytes.max(8)).map_err(|error| {
            let name = &self.driver.traits().name;
            memory::lack(self.setup, format!("{name} has no room for {bytes} more bytes of memory: {error}"))
        })
    }

    fn reset(&mut self, memory: &Memory) -> Result<(), String> {
        let resident = self.resident.as_ref().expect("an execution is prepared");
        for var in self.setup.updated() {
            self.driver.write(resident.array(var).0, 0, memory.array(var).values())?;
        }
        for (array, bytes) in self.schedule.rooms.iter().map(|&(var, _)| resident.array(var)) {
            self.driver.clear(array, bytes)?;
        }
        self.driver.write(resident.state, 0, bytemuck::cast_slice(&state::words(&self.schedule.plan, memory)))
    }
}

impl Engine for Program<'_> {
    fn device(&self) -> String {
        self.driver.traits().name.clone()
    }

    fn build(&self) -> Option<&Build> {
        Some(&self.build)
    }

    fn temporary_bytes(&self) -> u64 {
        0
    }

    fn works_in_place(&self) -> bool {
        false
    }

    fn settle(&self, blocks: &Blocks) -> Result<Blocks, String> {
        let (traits, Some(block)) = (self.driver.traits(), blocks.0.last()) else { return Ok(Blocks::default()) };
        let threads = block.iter().fold(1, |threads: u64, &size| threads.saturating_mul(size as u64));
        let too_long = block.iter().zip(traits.largest_block).find(|&(&size, most)| size as u64 > most);
        match (self.most_threads.iter().min().filter(|&&most| threads > most), too_long) {
            (Some(most), _) => {
                Err(format!("a block has {threads} threads, and {} runs this kernel with at most {most}", traits.name))
            }
            (_, Some((size, most))) => {
                Err(format!("a block has the size {size} where {} takes at most {most}", traits.name))
            }
            (None, None) => Ok(Blocks(vec![block.clone()])),
        }
    }

    fn prepare(&mut self, memory: &mut Memory, blocks: &Blocks) -> Result<(), Failure> {
        self.block = blocks.0.last().cloned().unwrap_or_default();
        let temporaries = binding::bind(self.setup, self.schedule, memory, blocks, 1);
        self.driver.free_all();
        let mut arrays = vec![None; self.schedule.plan.vars.len()];
        for var in self.setup.fields() {
            let bytes = memory.array(var).values::<u8>();
            let array = self.allocate(bytes.len() as u64)?;
            self.driver.write(array, 0, bytes).map_err(Failure::Unusable)?;
            arrays[var.0] = Some((array, bytes.len()));
        }
        for (var, placement) in temporaries {
            let bytes = placement.bytes(self.schedule.plan.vars[var.0].dtype);
            arrays[var.0] = Some((self.allocate(bytes)?, bytes as usize));
        }
        let result_words = self.schedule.kernels.iter().map(|kernel| {
            kernel.results().len() as u64 * if kernel.ranges.is_empty() { 1 } else { grid::RESULT_WORDS }
        });
        let results = self.allocate(8 * result_words.max().unwrap_or(0))?;
        let state = self.allocate(8 * state::words(&self.schedule.plan, memory).len() as u64)?;
        self.resident = Some(Resident { state, results, arrays });
        Ok(())
    }

    fn execute(&mut self, memory: &mut Memory) -> Result<f64, Halt> {
        self.reset(memory).and_then(|()| self.driver.start_clock()).map_err(Failure::Unusable)?;
        let Program { schedule, driver, most_threads, block, resident, .. } = self;
        let resident = resident.as_ref().expect("an execution is prepared");
        let machine = &mut Launches { schedule, driver: &mut **driver, most_threads, block, resident };
        let plan = &schedule.plan;
        Runner { plan, limits: &memory.limits, scalars: &mut memory.scalars.clone(), machine }.run(&plan.body)?;
        Ok(driver.stop_clock().map_err(Failure::Unusable)?)
    }

    fn collect(&mut self, memory: &mut Memory) -> Result<(), Failure> {
        let resident = self.resident.as_ref().expect("an execution is prepared");
        let mut read = |var| self.driver.read(resident.array(var).0, 0, memory.array_mut(var).values_mut());
        self.setup.outputs().try_for_each(&mut read).map_err(Failure::Unusable)
    }

    fn time_copy(&mut self, bytes: u64) -> Result<f64, Failure> {
        let driver = &mut *self.driver;
        let mut least = || {
            let (from, to) = (driver.allocate(bytes)?, driver.allocate(bytes)?);
            driver.clear(from, bytes as usize)?;
            (0..bandwidth::ROUNDS).try_fold(f64::INFINITY, |least, _| {
                driver.start_clock()?;
                driver.copy(from, to, bytes as usize)?;
                Ok(least.min(driver.stop_clock()?))
            })
        };
        let least = least();
        driver.free_all();
        least.map_err(Failure::Unusable)
    }
}
