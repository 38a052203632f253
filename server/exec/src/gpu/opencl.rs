//! OpenCL, whose library is loaded when it is first asked for.

use std::ptr;

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, Device};
use opencl3::error_codes::{CL_PLATFORM_NOT_FOUND_KHR, ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::event::Event;
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::platform::get_platforms;
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use super::driver::{Allocation, Driver, Grid, Outcome, Traits};
use crate::cache::{self, Cache};
use crate::emit::kernel_name;
use crate::engine::Build;

/// OpenCL states no limit, but drivers inherit CUDA's.
const LARGEST_GRID: [u64; 3] = [1 << 20, 65_535, 65_535];

fn failed(doing: &'static str) -> impl Fn(ClError) -> String {
    move |error| format!("OpenCL cannot {doing}: {error}")
}

fn traits(device: Device) -> Result<Traits, ClError> {
    let sizes = device.max_work_item_sizes()?;
    Ok(Traits {
        name: device.name()?.trim().to_owned(),
        is_gpu: device.dev_type()? & CL_DEVICE_TYPE_GPU != 0,
        has_float64: device.extensions()?.split_whitespace().any(|name| name == "cl_khr_fp64"),
        memory: device.global_mem_size()?,
        largest_allocation: device.max_mem_alloc_size()?,
        largest_block: [0, 1, 2].map(|axis| sizes.get(axis).map_or(1, |&size| size as u64)),
        largest_grid: LARGEST_GRID,
        most_parameters: device.max_parameter_size()? / 8,
    })
}

fn all() -> Outcome<Vec<(Device, Traits)>> {
    let no_driver = "there is no OpenCL driver; install your GPU's, or PoCL for the CPU";
    let platforms = get_platforms().map_err(|error| match error.0 {
        DLOPEN_RUNTIME_LOAD_FAILED => {
            "the OpenCL library (libOpenCL) was not found; install it, and a driver".to_owned()
        }
        CL_PLATFORM_NOT_FOUND_KHR => no_driver.to_owned(),
        _ => failed("list its platforms")(error),
    })?;
    let ids = platforms.iter().flat_map(|platform| platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default());
    let usable = ids.map(Device::new).filter(|device| device.available() == Ok(true));
    match usable.filter_map(|device| Some((device, traits(device).ok()?))).collect::<Vec<_>>() {
        none if none.is_empty() && platforms.is_empty() => Err(no_driver.to_owned()),
        none if none.is_empty() => Err("no OpenCL driver has a device".to_owned()),
        devices => Ok(devices),
    }
}

pub(crate) fn list() -> Outcome<Vec<Traits>> {
    Ok(all()?.into_iter().map(|(_, traits)| traits).collect())
}

pub(crate) fn open(number: usize) -> Outcome<Box<dyn Driver>> {
    let (device, traits) = all()?.into_iter().nth(number).ok_or("the device is gone")?;
    let context = Context::from_device(&device).map_err(failed("open the device"))?;
    let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE).map_err(failed("make a queue"))?;
    Ok(Box::new(OpenCl { kernels: Vec::new(), buffers: Vec::new(), events: None, queue, context, device, traits }))
}

struct OpenCl {
    kernels: Vec<Kernel>,
    buffers: Vec<Buffer<u8>>,
    /// The first and the latest command since the clock was started.
    events: Option<(Event, Option<Event>)>,
    queue: CommandQueue,
    context: Context,
    device: Device,
    traits: Traits,
}

impl OpenCl {
    fn note(&mut self, event: Result<Event, ClError>, doing: &'static str) -> Outcome<()> {
        let event = event.map_err(failed(doing))?;
        self.events = Some(match self.events.take() {
            Some((first, _)) => (first, Some(event)),
            None => (event, None),
        });
        Ok(())
    }
}

impl Driver for OpenCl {
    fn traits(&self) -> &Traits {
        &self.traits
    }

    fn load(&mut self, source: &str, kernels: usize, cache: &Cache) -> Outcome<Build> {
        let rounds_well =
            self.device.single_fp_config().is_ok_and(|flags| flags & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0);
        let options = if rounds_well { "-w -cl-fp32-correctly-rounded-divide-sqrt" } else { "-w" };
        let key = cache::key((
            &self.traits.name,
            self.device.version().ok(),
            self.device.driver_version().ok(),
            options,
            source,
        ));
        if kernels == 0 {
            return Ok(Build { key, was_cached: false });
        }
        let from_binary =
            |(_, binary): (_, Vec<u8>)| Program::create_and_build_from_binary(&self.context, &[&binary], options).ok();
        let cached = cache.get(&key, "bin").and_then(from_binary);
        let was_cached = cached.is_some();
        let program = cached.map_or_else(|| Program::create_and_build_from_source(&self.context, source, options), Ok);
        let program =
            program.map_err(|log| format!("{} cannot build the kernel: {}", self.traits.name, log.trim_end()))?;
        if !was_cached && let Some(binary) = program.get_binaries().into_iter().flatten().find(|own| !own.is_empty()) {
            cache.put(&key, "bin", &binary)?;
        }
        let kernels = (0..kernels).map(|number| Kernel::create(&program, &kernel_name(number)));
        self.kernels = kernels.collect::<Result<_, _>>().map_err(failed("find a kernel"))?;
        Ok(Build { key, was_cached })
    }

    fn most_threads(&self, kernel: usize) -> Outcome<u64> {
        Ok(self.kernels[kernel].get_work_group_size(self.device.id()).map_err(failed("describe a kernel"))? as u64)
    }

    fn allocate(&mut self, bytes: u64) -> Outcome<Allocation> {
        // SAFETY: no memory of the host is given.
        let buffer = unsafe { Buffer::create(&self.context, CL_MEM_READ_WRITE, bytes as usize, ptr::null_mut()) };
        self.buffers.push(buffer.map_err(failed("allocate"))?);
        Ok(Allocation(self.buffers.len() - 1))
    }

    fn free_all(&mut self) {
        _ = self.queue.finish();
        self.buffers.clear();
    }

    fn write(&mut self, to: Allocation, offset: usize, bytes: &[u8]) -> Outcome<()> {
        // SAFETY: it blocks, so `bytes` outlives it, and the driver checks the range.
        let event =
            unsafe { self.queue.enqueue_write_buffer(&mut self.buffers[to.0], CL_BLOCKING, offset, bytes, &[]) };
        self.note(event, "copy to the device")
    }

    fn read(&mut self, from: Allocation, offset: usize, bytes: &mut [u8]) -> Outcome<()> {
        // SAFETY: as for `write`.
        let event = unsafe { self.queue.enqueue_read_buffer(&self.buffers[from.0], CL_BLOCKING, offset, bytes, &[]) };
        self.note(event, "copy from the device")
    }

    fn clear(&mut self, which: Allocation, bytes: usize) -> Outcome<()> {
        // SAFETY: the driver copies the pattern, and checks the range.
        let event = unsafe { self.queue.enqueue_fill_buffer(&mut self.buffers[which.0], &[0], 0, bytes, &[]) };
        self.note(event, "clear an array")
    }

    fn copy(&mut self, from: Allocation, to: Allocation, bytes: usize) -> Outcome<()> {
        let [from, to] = self.buffers.get_disjoint_mut([from.0, to.0]).map_err(|error| error.to_string())?;
        // SAFETY: the driver checks the ranges.
        let event = unsafe { self.queue.enqueue_copy_buffer(from, to, 0, 0, bytes, &[]) };
        self.note(event, "copy on the device")
    }

    fn launch(&mut self, kernel: usize, grid: &Grid, buffers: &[Allocation], words: &[i64]) -> Outcome<()> {
        let (kernel, local) = (&self.kernels[kernel], grid.block.map(|size| size as usize));
        let global = [0, 1, 2].map(|axis| (grid.blocks[axis] * grid.block[axis]) as usize);
        // SAFETY: the parameters are those that the emitter declares, and each access is checked or was proven.
        let event = unsafe {
            let buffers_set =
                buffers.iter().zip(0..).try_for_each(|(own, at)| kernel.set_arg(at, &self.buffers[own.0].get()));
            let words_set =
                words.iter().zip(buffers.len() as u32..).try_for_each(|(word, at)| kernel.set_arg(at, word));
            buffers_set.and(words_set).and_then(|()| {
                self.queue.enqueue_nd_range_kernel(kernel.get(), 3, ptr::null(), global.as_ptr(), local.as_ptr(), &[])
            })
        };
        self.note(event, "start a kernel")
    }

    fn start_clock(&mut self) -> Outcome<()> {
        self.events = None;
        self.queue.finish().map_err(failed("finish its work"))
    }

    fn stop_clock(&mut self) -> Outcome<f64> {
        self.queue.finish().map_err(failed("finish a kernel"))?;
        let Some((first, last)) = self.events.take() else { return Ok(0.0) };
        let start = first.profiling_command_start().map_err(failed("time a kernel"))?;
        let end = last.unwrap_or(first).profiling_command_end().map_err(failed("time a kernel"))?;
        Ok(end.saturating_sub(start) as f64 / 1e6)
    }
}
