//! The header of a `.npy` file.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = haloscope_fuzz::scratch("array.npy");
    std::fs::write(&path, bytes).unwrap();
    haloscope_exec::Input::File(path).kind();
});
