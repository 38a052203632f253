//! `haloscope.toml`.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    std::fs::write(haloscope_fuzz::scratch("haloscope.toml"), bytes).unwrap();
    let source = haloscope_fuzz::scratch("kernels.py");
    match haloscope_ide::workspace_of(&source, &[], &Default::default()) {
        Ok(workspace) => _ = workspace.policy.excludes(&source),
        Err(error) => assert!(error.to_string().contains("haloscope.toml")),
    }
});
