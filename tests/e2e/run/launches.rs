//! How a launch is derived and checked, and how results are compared.

use serde_json::json;

use crate::project::{Done, Project, haloscope, repository};

const KERNEL: &str = "
def k(q: F, area: Field[IJ, float], out: F, spare: Field[int], steps: int = 1, gain: float = 2.0):
    with computation(PARALLEL), interval(0, 2):
        t = q[-1, 0, 0] + q[0, 0, 3]
        out = gain * steps * area * t[-1, 1, 0]
";

fn project() -> Project {
    let project = Project::new(KERNEL);
    project.save("q.npy", &[6, 5, 5], (0..150).map(f64::from));
    project.save("thin.npy", &[6, 5, 4], [0.0; 120]);
    project.save("flat.npy", &[6, 5], [1.0; 30]);
    project
}

#[test]
fn a_bad_launch_names_the_field_the_axis_and_the_numbers() {
    let project = project();
    for (flags, code, message) in [
        ("--arg are=flat.npy", "unknown-argument", "`k` has no parameter `are`"),
        ("--origin qq=1,1,1", "unknown-argument", "`k` has no parameter `qq`"),
        ("--arg q=flat.npy", "shape-mismatch", "`q` has 3 dimensions, [I, J, K], but its array has the shape [6, 5]"),
        ("--arg gain=flat.npy", "shape-mismatch", "`gain` is a scalar, but is given an array of shape [6, 5]"),
        ("--origin area=1", "shape-mismatch", "`area` has the axes I, J, but its origin has 1 number"),
        (
            "--expect out=flat.npy",
            "shape-mismatch",
            "`out` has the shape [32, 32, 16], but its expected array has [6, 5]",
        ),
        ("--domain 4,-1,4", "invalid-range", "the domain has the negative size -1 in J"),
        ("--domain 4,4,1", "out-of-bounds", "the intervals need at least 2 levels in K, but the domain has 1"),
        ("--origin out=0,-1,0", "out-of-bounds", "the origin of `out` is -1 in J, which is outside the array"),
        ("--origin 1,0,0", "out-of-bounds", "`q` needs 2 points below the domain in I, but its origin leaves 1"),
        (
            "--arg q=q.npy --domain 4,5,5",
            "out-of-bounds",
            "`q` needs 6 points in J (origin 0 + domain 5 + halo 1), but its array has 5",
        ),
        // GT4Py's boundary for this read is 0, and would let it overrun.
        (
            "--arg q=thin.npy",
            "out-of-bounds",
            "`q` needs 5 points in K (origin 0 + domain 4 + halo 1), but its array has 4",
        ),
        (
            "--arg q=q.npy --origin q=6,0,0",
            "out-of-bounds",
            "`q` has 6 points in I; its origin of 6 and its halo of 0 above leave none for the domain",
        ),
    ] {
        let refusal = project.json(&format!("run k.py --out out {flags}"), 1);
        assert_eq!(
            [&refusal["diagnostics"][0]["code"], &refusal["diagnostics"][0]["message"]],
            [code, message],
            "{flags}"
        );
        assert!(!project.path("out").exists(), "{flags}");
    }
}

#[test]
fn an_overrun_shows_every_step_even_through_one_function() {
    let example = repository().join("examples/diffusion");
    let done = Done::of(haloscope(&example).args(["run", "stencils.py", "--kernel", "diffuse", "--origin", "1,2,0"]));
    let steps = ["(1) `curvature` is needed at I-1", "(2) so `phi` is needed at I-2"];
    assert!(steps.iter().all(|step| done.stdout.contains(step)), "{}", done.stdout);
}

#[test]
fn the_domain_is_the_largest_that_the_arrays_allow() {
    let project = project();
    let report = project.json("run k.py --arg q=q.npy --arg area=flat.npy --out out", 0);
    assert_eq!((&report["domain"], &report["default_domain"]), (&json!([4, 4, 5]), &json!(false)));
    assert_eq!(report["generated"]["fields"], json!(["out"]));
    // out[0, 0, 0] = 2 * (q[0, 1, 0] + q[1, 1, 3])
    assert_eq!(project.load::<f64>("out/out.npy").1[0], 2.0 * (5.0 + 33.0));
}

#[test]
fn generated_data_follows_the_seed_and_an_empty_domain_runs_nothing() {
    let project = project();
    let outputs =
        |flags: &str| project.json(&format!("run k.py --executor interp {flags}"), 0)["outputs"]["out"].clone();
    assert_eq!(outputs("--seed 1"), outputs("--seed 1"));
    assert_ne!(outputs("--seed 1"), outputs("--seed 2"));
    assert_eq!(outputs("--arg out=thin.npy --domain 0,2,2"), json!({ "min": 0.0, "max": 0.0, "mean": 0.0, "nan": 0 }));
}

#[test]
fn what_cannot_be_generated_is_missing() {
    let project = Project::new(
        "def k(q: F, jump: Field[int], on: bool):
    from __externals__ import w
    with computation(FORWARD), interval(...):
        q = w * q[0, 0, jump] if on else q
",
    );
    let missing = |flags: &str| {
        let refusal = project.json(&format!("run k.py {flags}"), 1);
        let findings = refusal["diagnostics"].as_array().unwrap();
        assert!(findings.iter().all(|finding| finding["code"] == "missing-argument"));
        findings.iter().map(|finding| finding["subject"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(missing(""), ["w"]);
    assert_eq!(missing("-D w=0.5"), ["jump", "on"]);
}

#[test]
fn a_kernel_with_an_error_does_not_run() {
    let project =
        Project::new("def k(q: F):\n    with computation(PARALLEL), interval(...):\n        q = q[1, 0, 0]\n");
    assert_eq!(project.json("run k.py", 1)["diagnostics"][0]["code"], "data-race");
}

#[test]
fn a_computed_bound_is_not_taken_from_the_halo() {
    let project = Project::new(
        "def k(q: F, out: F):
    with computation(FORWARD), interval(0, 1):
        top: Field[IJ, np.int64] = 2
    with computation(PARALLEL), interval(0, top):
        t = q
    with computation(PARALLEL), interval(0, 1):
        out = t[1, 0, 0]
",
    );
    assert_eq!(project.json("run k.py", 1)["diagnostics"][0]["code"], "not-runnable");
}

/// A file of version 1 with this header and data.
fn npy(description: &str, order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{description}', 'fortran_order': {order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn any_order_and_type_is_read_and_a_conversion_is_reported() {
    let project = Project::new(
        "def k(q: Field[IJ, float]):
    with computation(FORWARD), interval(0, 1):
        q += 0.5
",
    );
    project.write("q.npy", npy(">u2", "True", "(2, 3)", &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6]));
    let report = project.json("run k.py --arg q=q.npy --out out", 0);
    assert_eq!(report["diagnostics"][0]["message"], "`q` is float64, so its uint16 array is converted");
    assert_eq!(project.load::<f64>("out/q.npy"), (vec![2, 3], vec![1.5, 2.5, 3.5, 4.5, 5.5, 6.5]));
}

#[test]
fn an_unusable_input_is_named() {
    let project = project();
    project.write("short.npy", npy("<f8", "False", "(9, 9, 9)", &[0; 16]));
    project.write("pickled.npy", npy("|O", "False", "(1,)", &[0; 16]));
    project.write("complex.npy", npy("<c16", "False", "(1,)", &[0; 16]));
    project.write("text.npy", "1, 2, 3");
    project.save("out.npy", &[6, 5, 5], [0.0; 150]);
    for (flags, cause) in [
        ("--arg q=short.npy", "promises 5832 bytes of data, and it has 16"),
        ("--arg q=pickled.npy", "pickled"),
        ("--arg q=complex.npy", "<c16"),
        ("--arg q=text.npy", "no valid .npy file"),
        ("--arg q=absent.npy", "cannot read absent.npy"),
        ("--arg gain=much", "is not a number"),
        ("--arg out=out.npy --out .", "would overwrite the input"),
        ("--executor cuda", "cannot run here"),
    ] {
        let done = project.run(&format!("run k.py {flags}"));
        assert!(done.status == 2 && done.stderr.contains(cause), "{flags}: {}", done.stderr);
    }
}

#[test]
fn a_comparison_decides_the_status() {
    let project = Project::new("def k(q: F):\n    with computation(PARALLEL), interval(...):\n        q = sqrt(q)\n");
    project.save("q.npy", &[1, 1, 3], [4.0, 9.0, -1.0]);
    project.save("near.npy", &[1, 1, 3], [2.0, 3.0 + 1e-7, f64::NAN]);
    let compare = |flags: &str, status| {
        project.json(&format!("run k.py --arg q=q.npy {flags}"), status)["comparisons"][0].clone()
    };
    assert_eq!(compare("--expect q=near.npy --equal-nan", 1)["first_mismatch"]["index"], json!([0, 0, 1]));
    assert_eq!(compare("--expect q=near.npy --rtol 1e-6", 1)["both_nan"], 1);
    assert_eq!(compare("--expect q=near.npy --rtol 1e-6 --equal-nan", 0)["mismatches"], 0);
    assert_eq!(compare("--verify --equal-nan", 0)["against"], "interp");
}

#[test]
fn a_number_beyond_int64_is_exact_for_a_uint64_and_else_a_float() {
    const LARGE: u64 = 11_400_714_819_323_198_485;
    let project =
        Project::new("import dace\n@dace.program\ndef k(s: dace.uint64, x: dace.float64):\n    return s, x\n");
    project.save("large.npy", &[], [LARGE]);
    for value in ["11_400_714_819_323_198_485", "large.npy"] {
        project.run_on("interp", &format!("k.py --arg s={value} --arg x={value} --out out"), 0);
        assert_eq!(project.load::<u64>("out/__return_0.npy").1, [LARGE], "{value}");
        assert_eq!(project.load::<f64>("out/__return_1.npy").1, [LARGE as f64], "{value}");
    }
}

#[test]
fn a_slip_in_a_flag_is_warned_of_once() {
    let project = project();
    for command in ["run k.py --executor interp --out out", "check k.py --fix"] {
        let warnings = project.run(&format!("{command} -I absent -D on=true")).stderr;
        assert_eq!(
            ["is not a folder", "gives a string"].map(|own| warnings.matches(own).count()),
            [1, 1],
            "{warnings}"
        );
    }
}
