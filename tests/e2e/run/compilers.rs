//! The generated C, and the report of a run on a processor.

use super::SMOOTH_AND_SOLVE;
use crate::project::{Done, Project};

#[test]
fn it_builds_with_clang_and_without_openmp_or_intrinsics() {
    let project = Project::new(SMOOTH_AND_SOLVE);
    let plain =
        project.script("plain.sh", "case \"$*\" in *openmp* | *march*) exit 1;; esac; exec cc -DHS_PORTABLE \"$@\"");
    // Its arguments are large enough for streamed stores.
    let launch = "k.py --domain 131,65,70 --repeat 1";
    project.run_on("cpu", &format!("{launch} --verify --out expected"), 0);
    for (compiler, threads) in [("clang".into(), "2 threads"), (plain, "1 thread")] {
        let mut command = project.launch("cpu", &format!("{launch} --expect out=expected/out.npy"));
        let report = Done::of(command.env("CC", compiler)).json(0);
        assert!(report["device"].as_str().unwrap().ends_with(threads), "{report}");
    }
}

#[test]
fn the_report_holds_the_kernels_bytes_against_a_copy() {
    let project = Project::new(
        "def k(a: F, b: F, c: Field[IJ, np.float32]):\n    with computation(PARALLEL), interval(...):\n        a += b[1, 0, 0] * c\n",
    );
    let report = project.run_on("cpu", "k.py --domain 10,20,5", 0);
    let [time, speed, peak, share] =
        ["median_ms", "gb_per_s", "peak_gb_per_s", "bandwidth_share"].map(|key| report[key].as_f64().unwrap());
    assert_eq!((speed * time * 1e6).round(), 3.0 * 8000.0 + 800.0);
    assert!((share * peak / speed - 1.0).abs() < 1e-9);
    assert!(project.run("run k.py").stdout.contains("GB/s of a plain copy"));
}

#[test]
fn an_updated_array_that_is_too_large_to_copy_is_made_anew() {
    let project = Project::new("def k(a: F):\n    with computation(PARALLEL), interval(...):\n        a += 1.0\n");
    let output = &project.run_on("cpu", "k.py --domain 256,128,72 --repeat 1 --threads 1", 0)["outputs"]["a"];
    assert!(output["min"].as_f64().unwrap() > 1.0 && output["max"].as_f64().unwrap() < 2.0, "{output}");
}
