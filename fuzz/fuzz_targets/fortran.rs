//! Free-form Fortran, its preprocessor and the stack transformation.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| haloscope_fuzz::analyze("routines.F90", bytes));
