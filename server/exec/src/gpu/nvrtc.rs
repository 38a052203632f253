//! NVIDIA's compiler as a library, which is loaded when it is first asked for.

use std::ffi::{CString, c_char, c_int};

use cudarc::nvrtc::result::{self, NvrtcError};
use cudarc::nvrtc::sys;

use super::driver::Outcome;

/// Contraction is off so that a branch on a sum goes as it does in the interpreter.
pub(super) const FLAGS: [&str; 2] = ["--fmad=false", "--disable-warnings"];

fn failed(error: NvrtcError) -> String {
    format!("NVRTC failed: {:?}", error.0)
}

pub(super) fn version() -> Outcome<[c_int; 2]> {
    // SAFETY: it only tries to load the library. Every other call panics without one.
    if !unsafe { sys::is_culib_present() } {
        return Err("NVRTC was not found; install the CUDA toolkit or the wheel nvidia-cuda-nvrtc-cu12, and put the \
                    folder of libnvrtc.so or libnvrtc.so.12 on LD_LIBRARY_PATH"
            .to_owned());
    }
    let [mut major, mut minor] = [0; 2];
    // SAFETY: both point to integers.
    unsafe { sys::nvrtcVersion(&raw mut major, &raw mut minor) }.result().map_err(failed)?;
    Ok([major, minor])
}

fn architectures() -> Result<Vec<c_int>, NvrtcError> {
    let mut count = 0;
    // SAFETY: the list is as long as the first call says.
    unsafe {
        sys::nvrtcGetNumSupportedArchs(&raw mut count).result()?;
        let mut all = vec![0; count as usize];
        sys::nvrtcGetSupportedArchs(all.as_mut_ptr()).result().map(|()| all)
    }
}

/// Machine code, which also a driver that is older than NVRTC loads; or PTX, for a card that is newer than NVRTC.
pub(super) fn compile(source: &str, capability: c_int) -> Outcome<Vec<u8>> {
    let known = architectures().map_err(failed)?.into_iter().filter(|&known| known <= capability).max();
    let known = known.ok_or_else(|| format!("this NVRTC is too new for a card of compute capability {capability}"))?;
    let target = format!("--gpu-architecture={}_{known}", if known == capability { "sm" } else { "compute" });
    let flags: Vec<_> = FLAGS.into_iter().chain([target.as_str()]).collect();
    let source = CString::new(source).map_err(|error| error.to_string())?;
    let program = result::create_program(&source, None).map_err(failed)?;
    let bytes = |text: Vec<c_char>| bytemuck::cast_slice::<_, u8>(&text).to_vec();
    // SAFETY: the program lives until the last call, and the source longer.
    unsafe {
        let image = match result::compile_program(program, &flags) {
            Ok(()) if known == capability => machine_code(program).map_err(failed),
            Ok(()) => result::get_ptx(program).map(bytes).map_err(failed),
            Err(error) => {
                let log = result::get_program_log(program).map(bytes).unwrap_or_default();
                Err(format!("{}\n{}", failed(error), String::from_utf8_lossy(&log).trim_end_matches(['\0', '\n'])))
            }
        };
        _ = result::destroy_program(program);
        image
    }
}

/// # Safety
///
/// The program is compiled, and not destroyed.
unsafe fn machine_code(program: sys::nvrtcProgram) -> Result<Vec<u8>, NvrtcError> {
    let mut size = 0;
    // SAFETY: the buffer is as long as the first call says.
    unsafe {
        sys::nvrtcGetCUBINSize(program, &raw mut size).result()?;
        let mut code = vec![0u8; size];
        sys::nvrtcGetCUBIN(program, code.as_mut_ptr().cast()).result().map(|()| code)
    }
}
