//! GTScript, DaCe and Devito.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| haloscope_fuzz::analyze("kernels.py", bytes));
