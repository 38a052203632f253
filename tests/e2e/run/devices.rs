//! Finding and choosing devices, and what happens without one.

use std::fs;
use std::process::Command;

use super::{SMOOTH_AND_SOLVE, host_driver};
use crate::project::{Done, Project, repository};

#[track_caller]
fn assert_unusable(done: Done, cause: &str) {
    assert!(
        done.status == 2 && done.stderr.contains(cause) && done.stdout.is_empty(),
        "{}{}",
        done.stdout,
        done.stderr
    );
}

#[test]
fn devices_lists_each_one_and_a_run_can_choose() {
    let project = Project::new(SMOOTH_AND_SOLVE);
    let two = |arguments: &str| {
        Done::of(project.command(arguments).env("LD_LIBRARY_PATH", host_driver()).env("HOST_CUDA_DEVICES", "2"))
    };
    let cuda = &two("devices --format json").json(0)["executors"][3];
    assert_eq!([&cuda["name"], &cuda["device"], &cuda["devices"][1]["name"]], ["cuda", "Stand-in A", "Stand-in B"]);
    assert!(two("devices").stdout.contains("--device 1"));
    for choice in ["1", "b"] {
        assert_eq!(
            two(&format!("run k.py --executor cuda --device {choice} --format json")).json(0)["device"],
            "Stand-in B"
        );
    }
    assert_unusable(two("run k.py --executor cuda --device 2"), "no device `2`, only 0 (Stand-in A), 1 (Stand-in B)");
    assert_unusable(two("run k.py --device 1"), "--device needs");
}

#[test]
fn a_missing_driver_is_named_and_no_other_executor_steps_in() {
    let project = Project::new(SMOOTH_AND_SOLVE);
    fs::create_dir(project.path("none")).unwrap();
    let bare = |arguments: &str| {
        let mut command = project.command(arguments);
        command.env("OCL_ICD_VENDORS", project.path("none")).env("LD_LIBRARY_PATH", host_driver());
        Done::of(command.env("HOST_CUDA_DEVICES", "0"))
    };
    assert_unusable(bare("run k.py --executor opencl"), "`opencl` cannot run here: there is no OpenCL driver");
    assert_unusable(bare("run k.py --executor cuda"), "`cuda` cannot run here: NVIDIA's driver has no device");
    let listed = bare("devices --format json").json(0);
    assert_eq!([&listed["executors"][2]["available"], &listed["executors"][3]["available"]], [false, false]);
    assert!(bare("run k.py --executor opencl --emit").stdout.contains("__kernel"));
    assert!(bare("run k.py --executor cuda --emit").stdout.contains("__global__"));
}

#[test]
fn too_little_memory_on_the_device_is_a_refusal() {
    let project =
        Project::new("def k(a: Field[np.int64]):\n    with computation(PARALLEL), interval(...):\n        a = 1\n");
    for (domain, cause) in [("1024,1024,256", "and Stand-in A has 1.07 GB"), ("1024,1024,65", "Stand-in A has no room")]
    {
        let mut command = project.launch("cuda", &format!("k.py --domain {domain} --out out"));
        let refusal = Done::of(command.env("LD_LIBRARY_PATH", host_driver())).json(1);
        assert!(refusal["diagnostics"][0]["message"].as_str().unwrap().contains(cause), "{refusal}");
        assert!(!project.path("out").exists());
    }
}

#[test]
fn a_device_with_no_float64_runs_only_what_needs_none() {
    let single = "def single(a: Field[np.float32]):\n    with computation(PARALLEL), interval(...):\n        a *= a\n";
    let project = Project::new(&format!("{SMOOTH_AND_SOLVE}{single}"));
    let (mut compiler, library) = (Command::new("cc"), project.path("single.so"));
    compiler.arg(repository().join("tests/gpu/without_float64.c")).arg("-o").arg(&library);
    assert!(compiler.args(["-shared", "-fPIC", "-Wl,--no-as-needed", "-l:libOpenCL.so.1"]).status().unwrap().success());
    let run = |arguments| Done::of(project.launch("opencl", arguments).env("OPENCL_DYLIB_PATH", &library));
    assert_unusable(run("k.py --kernel k"), "has no float64, which `k` computes in");
    assert_eq!(run("k.py --kernel single --verify").json(0)["executor"], "opencl");
}

/// Oclgrind's launcher misses a library that is loaded at run time, so it is named as the only driver.
fn under_oclgrind(project: &Project, arguments: &str) -> Done {
    let folders = ["/usr/lib/oclgrind", "/usr/lib", "/usr/local/lib"].map(std::path::Path::new);
    let driver = folders.map(|folder| folder.join("liboclgrind-rt-icd.so")).into_iter().find(|path| path.exists());
    project.write("vendors/oclgrind.icd", driver.expect("Oclgrind is installed").to_str().unwrap());
    let mut command = project.launch("opencl", arguments);
    Done::of(command.env("OCL_ICD_VENDORS", project.path("vendors")).env("OCLGRIND_DATA_RACES", "1"))
}

#[test]
fn oclgrind_finds_no_race_and_no_access_out_of_bounds() {
    let project = Project::new(SMOOTH_AND_SOLVE);
    project.write(
        "regions.py",
        project.read("k.py").split("def k").next().unwrap().to_owned()
            + "def k(a: F, sfc: Field[IJ, float], out: F):
    with computation(PARALLEL), interval(...):
        t = sin(a) * cos(a) + tan(a) * exp(a)
        with horizontal(region[I[0], :]):
            t = a[0, 1, 0]
    with computation(FORWARD), interval(1, None):
        u = t[1, 0, -1] + t[0, -1, 0]
        while u > 0.5:
            u *= 0.5
        sfc += u[1, 1, 0]
        out = sfc + (a[0, 0, -2] if K > 1 else 0.0)
",
    );
    for launch in ["k.py --domain 9,5,4", "k.py --domain 9,5,4 --block 4,2,3", "regions.py --domain 5,7,4"] {
        let done = under_oclgrind(&project, &format!("{launch} --verify --repeat 1"));
        assert!(done.json(0)["device"].as_str().unwrap().contains("Oclgrind"));
        assert_eq!(done.stderr, "", "{launch}");
    }
}
