//! CUDA's driver, which is loaded when it is first asked for.

use std::ffi::{CString, c_int, c_void};

use cudarc::driver::result::{self, DriverError};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute};

use super::driver::{Allocation, Driver, Grid, Outcome, Traits};
use super::nvrtc;
use crate::cache::{self, Cache};
use crate::emit::kernel_name;
use crate::engine::Build;

const PARAMETER_BYTES: usize = 4096;

fn failed(doing: &'static str) -> impl Fn(DriverError) -> String {
    move |error| format!("CUDA cannot {doing}: {:?}", error.0)
}

struct Card {
    device: sys::CUdevice,
    /// As in `sm_90`.
    capability: c_int,
    traits: Traits,
}

fn card(ordinal: c_int) -> Result<Card, DriverError> {
    use Attribute::*;
    let device = result::device::get(ordinal)?;
    // SAFETY: the device is the driver's own.
    let (attribute, memory) =
        unsafe { (|which| result::device::get_attribute(device, which), result::device::total_mem(device)?) };
    let triple = |[x, y, z]: [Attribute; 3]| Ok([attribute(x)?, attribute(y)?, attribute(z)?].map(|size| size as u64));
    let traits = Traits {
        name: result::device::get_name(device)?,
        is_gpu: true,
        has_float64: true,
        memory: memory as u64,
        largest_allocation: memory as u64,
        largest_block: triple([
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X,
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z,
        ])?,
        largest_grid: triple([
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X,
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z,
        ])?,
        most_parameters: PARAMETER_BYTES / 8,
    };
    let major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    Ok(Card { device, capability: 10 * major + attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?, traits })
}

fn all() -> Outcome<Vec<Card>> {
    // macOS has no driver, and its loader would look for one in the current folder.
    // SAFETY: it only tries to load the library. Every other call panics without one.
    if cfg!(target_os = "macos") || !unsafe { sys::is_culib_present() } {
        return Err("NVIDIA's driver (libcuda) was not found".to_owned());
    }
    let count = match result::init().and_then(|()| result::device::get_count()) {
        Ok(0) | Err(DriverError(sys::CUresult::CUDA_ERROR_NO_DEVICE)) => {
            return Err("NVIDIA's driver has no device".to_owned());
        }
        count => count.map_err(failed("start"))?,
    };
    nvrtc::version()?;
    (0..count).map(card).collect::<Result<_, _>>().map_err(failed("describe a device"))
}

pub(crate) fn list() -> Outcome<Vec<Traits>> {
    Ok(all()?.into_iter().map(|card| card.traits).collect())
}

/// The context belongs to the calling thread, and lasts as long as the process.
pub(crate) fn open(number: usize) -> Outcome<Box<dyn Driver>> {
    let card = all()?.into_iter().nth(number).ok_or("the device is gone")?;
    // SAFETY: the device and the context are the driver's own.
    unsafe { result::primary_ctx::retain(card.device).and_then(|context| result::ctx::set_current(context)) }
        .map_err(failed("open the device"))?;
    let event = || result::event::create(sys::CUevent_flags::CU_EVENT_DEFAULT).map_err(failed("make an event"));
    Ok(Box::new(Cuda { card, functions: Vec::new(), pointers: Vec::new(), events: [event()?, event()?] }))
}

/// It uses the default stream, on which copies and kernels keep their order.
struct Cuda {
    card: Card,
    functions: Vec<sys::CUfunction>,
    pointers: Vec<sys::CUdeviceptr>,
    events: [sys::CUevent; 2],
}

impl Driver for Cuda {
    fn traits(&self) -> &Traits {
        &self.card.traits
    }

    fn load(&mut self, source: &str, kernels: usize, cache: &Cache) -> Outcome<Build> {
        let key = cache::key((nvrtc::version()?, nvrtc::FLAGS, self.card.capability, source));
        let cached = cache.get(&key, "bin").map(|(_, image)| image);
        let was_cached = cached.is_some();
        let image = cached.map_or_else(|| nvrtc::compile(source, self.card.capability), Ok)?;
        // SAFETY: the image is NVRTC's, whole.
        let module = unsafe { result::module::load_data(image.as_ptr().cast()) }.map_err(failed("load the kernel"))?;
        if !was_cached {
            cache.put(&key, "bin", &image)?;
        }
        for number in 0..kernels {
            let name = CString::new(kernel_name(number)).map_err(|error| error.to_string())?;
            // SAFETY: the module is never unloaded.
            self.functions
                .push(unsafe { result::module::get_function(module, name) }.map_err(failed("find a kernel"))?);
        }
        Ok(Build { key, was_cached })
    }

    fn most_threads(&self, kernel: usize) -> Outcome<u64> {
        let attribute = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
        // SAFETY: the function is loaded.
        let most = unsafe { result::function::get_function_attribute(self.functions[kernel], attribute) };
        Ok(most.map_err(failed("describe a kernel"))? as u64)
    }

    fn allocate(&mut self, bytes: u64) -> Outcome<Allocation> {
        // SAFETY: it is written before it is read.
        self.pointers.push(unsafe { result::malloc_sync(bytes as usize) }.map_err(failed("allocate"))?);
        Ok(Allocation(self.pointers.len() - 1))
    }

    fn free_all(&mut self) {
        // SAFETY: each is freed once, and freeing waits for the device.
        self.pointers.drain(..).for_each(|pointer| _ = unsafe { result::free_sync(pointer) });
    }

    fn write(&mut self, to: Allocation, offset: usize, bytes: &[u8]) -> Outcome<()> {
        // SAFETY: the caller stays inside the allocation.
        unsafe { result::memcpy_htod_sync(self.pointers[to.0] + offset as u64, bytes) }
            .map_err(failed("copy to the device"))
    }

    fn read(&mut self, from: Allocation, offset: usize, bytes: &mut [u8]) -> Outcome<()> {
        // SAFETY: as for `write`.
        unsafe { result::memcpy_dtoh_sync(bytes, self.pointers[from.0] + offset as u64) }
            .map_err(failed("copy from the device"))
    }

    fn clear(&mut self, which: Allocation, bytes: usize) -> Outcome<()> {
        // SAFETY: as for `write`.
        unsafe { result::memset_d8_sync(self.pointers[which.0], 0, bytes) }.map_err(failed("clear an array"))
    }

    fn copy(&mut self, from: Allocation, to: Allocation, bytes: usize) -> Outcome<()> {
        // SAFETY: as for `write`.
        unsafe { result::memcpy_dtod_sync(self.pointers[to.0], self.pointers[from.0], bytes) }
            .map_err(failed("copy on the device"))
    }

    fn launch(&mut self, kernel: usize, grid: &Grid, buffers: &[Allocation], words: &[i64]) -> Outcome<()> {
        let pointers = buffers.iter().map(|own| self.pointers[own.0]);
        let mut values: Vec<u64> = pointers.chain(words.iter().map(|&word| word as u64)).collect();
        let mut parameters: Vec<*mut c_void> =
            values.iter_mut().map(|value| std::ptr::from_mut(value).cast()).collect();
        let [blocks, block] = [grid.blocks, grid.block].map(|sizes| sizes.map(|size| size as u32).into());
        // SAFETY: the parameters are those that the emitter declares, and each access is checked or was proven.
        unsafe {
            result::launch_kernel(self.functions[kernel], blocks, block, 0, result::stream::null(), &mut parameters)
        }
        .map_err(failed("start a kernel"))
    }

    fn start_clock(&mut self) -> Outcome<()> {
        // SAFETY: the event is never destroyed.
        unsafe { result::event::record(self.events[0], result::stream::null()) }.map_err(failed("time a kernel"))
    }

    fn stop_clock(&mut self) -> Outcome<f64> {
        let [start, stop] = self.events;
        // SAFETY: as for `start_clock`.
        let elapsed = unsafe {
            result::event::record(stop, result::stream::null())
                .and_then(|()| result::event::synchronize(stop))
                .and_then(|()| result::event::elapsed(start, stop))
        };
        Ok(elapsed.map_err(failed("finish a kernel"))?.into())
    }
}
