//! Kernels that are too large in one way or another.

use crate::project::Project;

const STENCIL: &str = "def k(a: F, b: F):\n    with computation(PARALLEL), interval(...):\n";

#[test]
fn too_much_code_is_not_compiled_but_is_shown_and_interpreted() {
    let region = |at| format!("        with horizontal(region[I[0] + {at}, :]):\n            b = a\n");
    let project = Project::new(&format!("{STENCIL}{}", (0..2500).map(region).collect::<String>()));
    let refusal = &project.run_on("cpu", "k.py", 1)["diagnostics"][0];
    assert_eq!(refusal["code"], "not-runnable");
    assert_eq!(refusal["message"], "`k` is too large to compile: its generated code passes the limit of 1 MiB");
    assert!(project.run_on("cpu", "k.py --emit", 0)["source"].as_str().unwrap().len() > 1 << 20);
    project.run_on("interp", "k.py --domain 2,1,1 --repeat 1", 0);
}

#[test]
fn a_long_chain_of_cheap_temporaries_becomes_one_read() {
    let links: String = (1..=3000).map(|at| format!("        t{at} = t{}[1, 0, 0]\n", at - 1)).collect();
    let project = Project::new(&format!("{STENCIL}        t0 = a\n{links}        b = t3000\n"));
    let report = project.run_on("opencl", "k.py --emit", 0);
    let (_, kernel) = report["source"].as_str().unwrap().split_once("hs_kernel0").unwrap();
    assert!(kernel.matches("a0[").count() == 1 && kernel.contains("+ 3000L") && kernel.len() < 2000, "{kernel}");
}

#[test]
fn the_tiles_of_the_threads_count_as_memory_of_the_run() {
    let project = Project::new(
        "def k(z: Field[K, float], b: F):
    with computation(PARALLEL), interval(...):
        t = exp(z) * log(z)
        b = t + t[10000000, 10000000, 0]
",
    );
    let refusal = &project.run_on("cpu", "k.py", 1)["diagnostics"][0];
    assert_eq!(refusal["code"], "run-failed");
    assert!(refusal["message"].as_str().unwrap().contains("GB of memory, and the machine has"), "{refusal}");
}
