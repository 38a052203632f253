//! What kernels compute. Every case runs on every executor.

use std::fs;

use super::{compiled_executors, executors};
use crate::project::Project;

/// Runs a body on one column of four levels, where `a` is 1.5, -2.5, 0.5, 4 and `n` is 2, -7, 0, 1.
#[track_caller]
fn assert_column(body: &str, expected: [f64; 4]) {
    let body: String = body.lines().map(|line| format!("    {line}\n")).collect();
    let project = Project::new(&format!("def k(a: F, n: Field[np.int32], out: F, top: int = 3):\n{body}"));
    project.save("a.npy", &[1, 1, 4], [1.5, -2.5, 0.5, 4.0]);
    project.save("n.npy", &[1, 1, 4], [2i32, -7, 0, 1]);
    project.save("zero.npy", &[1, 1, 4], [0.0; 4]);
    for executor in executors() {
        let flags = "--arg a=a.npy --arg n=n.npy --arg out=zero.npy --origin 0,0,0 --domain 1,1,4 --out out";
        project.run_on(&executor, &format!("k.py {flags}"), 0);
        assert_eq!(
            format!("{:?}", project.load::<f64>("out/out.npy").1),
            format!("{expected:?}"),
            "{body} on {executor}"
        );
    }
}

#[track_caller]
fn assert_values(expression: &str, expected: [f64; 4]) {
    assert_column(&format!("with computation(PARALLEL), interval(...):\n    out = {expression}"), expected);
}

#[test]
fn arithmetic_is_gtscripts() {
    assert_values("n % 2 + 10 * mod(a, -2.0)", [-5.0, -4.0, -15.0, 1.0]);
    assert_values("round(a) + 10 * round_away_from_zero(a)", [22.0, -32.0, 10.0, 44.0]);
    assert_values("int(a) + n ** 2", [5.0, 47.0, 0.0, 5.0]);
    assert_values("n / 3", [2.0f32, -7.0, 0.0, 1.0].map(|n| f64::from(n / 3.0)));
    assert_values("n * int32(2000000000)", [-294967296.0, -1115098112.0, 0.0, 2e9]);
    assert_values("1.0 if isnan(min(1.0, sqrt(a))) and isnan(max(sqrt(a), 1.0)) else float(K)", [0.0, 1.0, 2.0, 3.0]);
}

#[test]
fn statements_run_in_gtscripts_order() {
    assert_column(
        "with computation(PARALLEL), interval(...):
    t = 0
    t = t + a
    u = a
    u, out = t, u",
        [1.0, -2.0, 0.0, 4.0],
    );
    assert_column("with computation(BACKWARD), interval(0, -1):\n    out = out[0, 0, 1] + a", [-0.5, -2.0, 0.5, 0.0]);
    assert_column("with computation(FORWARD), interval(0, -1):\n    out[0, 0, 1] = out + a", [0.0, 1.5, -1.0, -0.5]);
    assert_column(
        "with computation(PARALLEL), interval(...):\n    while out < a:\n        out += 1.0",
        [2.0, 0.0, 1.0, 4.0],
    );
    assert_column("with computation(PARALLEL), interval(1, top):\n    out = a[0, 0, 1]", [0.0, 0.5, 4.0, 0.0]);
    assert_column(
        "with computation(PARALLEL), interval(...):
    with horizontal(region[I[0], :], region[:, J[-1]]):
        out += 1.0",
        [2.0; 4],
    );
}

#[test]
fn an_index_is_checked_only_where_it_is_used() {
    assert_values("a[0, 0, -1] if K > 0 else 0.0", [0.0, 1.5, -2.5, 0.5]);
    assert_values("a[0, 0, n] if n >= 0 and K < 3 else a.at(K=1)", [0.5, -2.5, 0.5, -2.5]);
    assert_column(
        "with computation(PARALLEL), interval(...):
    t = a
with computation(PARALLEL), interval(...):
    if K > 0:
        out = t[0, 0, -1]",
        [0.0, 1.5, -2.5, 0.5],
    );
}

#[test]
fn an_index_from_the_data_cannot_leave_its_array() {
    for (body, problem) in [
        ("interval(...):\n        out = a[0, 0, n]", "`a` is accessed at index 5 in K, but it has only 0 to 3"),
        (
            "interval(...):\n        out = table.A[n]",
            "`table` is accessed at index 3 in data dimension 1, but it has only 0 to 2",
        ),
        ("interval(0, top):\n        out = 1.0", "a bound of this interval is 9 in K, outside 0 to 4"),
    ] {
        let project = Project::new(&format!(
            "def k(a: F, n: Field[int], table: GlobalTable[(float, (3,))], out: F, top: int):
    with computation(PARALLEL), {body}
"
        ));
        project.save("n.npy", &[1, 1, 4], [0i64, 0, 3, 0]);
        for executor in executors() {
            let refusal = project.run_on(&executor, "k.py --domain 1,1,4 --arg n=n.npy --arg top=9 --out out", 1);
            assert_eq!(
                [&refusal["diagnostics"][0]["code"], &refusal["diagnostics"][0]["message"]],
                ["out-of-bounds", problem]
            );
            assert!(!project.path("out").exists());
        }
    }
}

#[test]
fn a_result_is_whole_and_of_one_execution() {
    let project = Project::new(
        "def k(q: F, m: Field[IJ, (np.int16, (2, 2))], v: Field[(np.float32, (2,))]):
    with computation(FORWARD), interval(...):
        t = q[1, 0, 0]
        v += m.T @ v + t[-2, 0, 0]
",
    );
    project.save("q.npy", &[3, 1, 1], [100.0, 200.0, 300.0]);
    project.save("m.npy", &[2, 1, 2, 2], [0i16, 0, 0, 0, 1, 2, 3, 4]);
    project.save("v.npy", &[3, 1, 1, 2], [7.0f32, 8.0, 1.0, 10.0, 5.0, 6.0]);
    let before = fs::read(project.path("v.npy")).unwrap();
    for executor in executors() {
        let flags = "--arg q=q.npy --arg m=m.npy --arg v=v.npy --origin 1,0,0 --repeat 4 --out out";
        let report = project.run_on(&executor, &format!("k.py {flags}"), 0);
        assert_eq!(report["domain"], serde_json::json!([1, 1, 1]));
        // The elements are assigned in turn, so the second sees the new first.
        assert_eq!(project.load::<f32>("out/v.npy"), (vec![3, 1, 1, 2], vec![7.0, 8.0, 132.0, 414.0, 5.0, 6.0]));
        assert_eq!(fs::read_dir(project.path("out")).unwrap().count(), 1);
    }
    assert_eq!(fs::read(project.path("v.npy")).unwrap(), before);
}

#[test]
fn no_name_of_the_source_reaches_the_compiler() {
    let project = Project::new(
        "def unusual(register: F, peculiar: float):
    with computation(PARALLEL), interval(...):
        register = peculiar
",
    );
    for executor in compiled_executors() {
        let source = project.run_on(&executor, "k.py --emit", 0)["source"].to_string();
        assert!(
            source.contains("a0[") && !["unusual", "register", "peculiar"].iter().any(|name| source.contains(name))
        );
    }
}

#[test]
fn an_endless_kernel_times_out() {
    let project = Project::new(
        "def k(a: F):
    with computation(PARALLEL), interval(...):
        while a > 0.0:
            a += 0.0
",
    );
    // A card that is left with an endless kernel can take a display down with it.
    for executor in ["interp", "cpu"] {
        let refusal = project.run_on(executor, "k.py --timeout 0.5 --out out", 1);
        assert_eq!(refusal["diagnostics"][0]["code"], "run-failed");
        assert!(!project.path("out").exists());
    }
}
