//! Fixed-form Fortran.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| haloscope_fuzz::analyze("routines.F", bytes));
