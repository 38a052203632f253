//! Runs of DaCe programs that NumPy cannot be the oracle of.

use serde_json::json;

use crate::project::Project;
use crate::run::executors;

fn project(source: &str) -> Project {
    let project = Project::new("");
    let header =
        "import dace\nimport numpy as np\nN, M, X, Y = (dace.symbol(name) for name in 'NMXY')\n@dace.program\n";
    project.write("k.py", format!("{header}{source}"));
    project
}

#[test]
fn a_nested_sum_of_uint64_wraps_exactly_and_may_be_empty() {
    let project = project(
        "def k(a: dace.uint64[N, M, X, Y], b: dace.uint64[N, M]):
    @dace.mapscope
    def outer(i: _[1:N], j: _[0:M]):
        @dace.map
        def inner(x: _[0:X], y: _[2:Y - 1]):
            term << a[i, j, x, y]
            total >> b(1, lambda old, new: old + new)[i, j]
            total = term
",
    );
    let term = |at: u64| at.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    project.save("b.npy", &[3, 2], [u64::MAX; 6]);
    for (executor, last) in executors().iter().flat_map(|executor| [3, 40].map(|last| (executor, last))) {
        project.save("a.npy", &[3, 2, 5, last], (0..30 * last).map(term));
        project.run_on(executor, "k.py --arg a=a.npy --arg b=b.npy --out out", 0);
        let terms = |cell: u64| {
            (0..5 * last)
                .filter(move |at| cell >= 2 && (2..last - 1).contains(&(at % last)))
                .map(move |at| term(cell * 5 * last + at))
        };
        let expected: Vec<_> = (0..6).map(|cell| terms(cell).fold(u64::MAX, u64::wrapping_add)).collect();
        assert_eq!(project.load::<u64>("out/b.npy"), (vec![3, 2], expected), "{executor} {last}");
    }
    let source = project.run("run k.py --emit --executor cuda").stdout;
    assert_eq!(source.matches("HS_KERNEL void").count(), 2, "the inner map has lanes of its own\n{source}");
}

#[test]
fn a_tasklet_writes_only_what_it_assigns_and_reduces_each_time() {
    let project = project(
        "def k(a: dace.int32[N], kept: dace.int32[N], folded: dace.int32[2]):
    for i in dace.map[0:N]:
        with dace.tasklet:
            v << a[i]
            w >> kept(-1)[i]
            many >> folded(-1, lambda x, y: x + y)[0]
            bits >> folded(1, lambda x, y: x | y)[1]
            if v > 2:
                w = v
            for j in range(v):
                many = j
            bits = 1 << v
",
    );
    project.save("a.npy", &[3], [4, 1, 3]);
    project.save("kept.npy", &[3], [7, 7, 7]);
    project.save("folded.npy", &[2], [100, 1]);
    for executor in executors() {
        project.run_on(&executor, "k.py --arg a=a.npy --arg kept=kept.npy --arg folded=folded.npy --out out", 0);
        assert_eq!(
            [project.load::<i32>("out/kept.npy").1, project.load("out/folded.npy").1],
            [vec![4, 7, 3], vec![109, 27]],
            "{executor}"
        );
    }
}

#[test]
fn a_parameter_takes_its_type_from_the_launch_or_its_value_from_its_default() {
    let project = project("def k(a, w: dace.int32 = 3):\n    return a[1:, 0] * w\n");
    project.save("a.npy", &[3, 2], [0f32, 1.0, 2.0, 3.0, 4.0, 5.0]);
    project.run_on("interp", "k.py --arg a=a.npy --out out", 0);
    assert_eq!(project.load::<f32>("out/__return.npy").1, [6.0, 12.0]);
    assert_eq!(project.run_on("interp", "k.py", 1)["diagnostics"][0]["code"], "not-runnable");
}

#[test]
fn a_declared_type_and_every_bit_of_a_uint64_are_kept() {
    let project =
        project("def k(s: dace.uint64):\n    t: dace.float64\n    t = 0\n    t += 0.5\n    return s + 1, t\n");
    let report = project.run_on("interp", "k.py --arg s=11400714819323198485 --out out", 0);
    assert_eq!(project.load::<u64>("out/__return_0.npy").1, [11400714819323198486]);
    assert_eq!([&report["outputs"]["__return_1"]["max"], &report["diagnostics"]], [&json!(0.5), &json!([])]);
}

#[test]
fn what_cannot_run_or_does_not_fit_is_refused_at_its_line() {
    for (statement, arguments, code) in [
        ("a[0] = a @ a", "", "not-runnable"),
        ("a[:] = np.fft.fft(a)", "", "not-runnable"),
        ("a[1:] = a[:-1] + a", "", "shape-mismatch"),
        ("a[:M] = a", "--arg N=4 --arg M=3", "shape-mismatch"),
        ("a[M] = 1", "--arg N=4 --arg M=4", "out-of-bounds"),
        ("a[int(a[0] + 5)] = 1", "--arg N=4", "out-of-bounds"),
        ("a[0] = M", "", "missing-argument"),
        ("for i in dace.map[2:N - 2]: a[i] = 0", "--arg N=3", "invalid-range"),
    ] {
        let project = project(&format!("def k(a: dace.float64[N]):\n    {statement}\n"));
        let found = &project.run_on("cpu", &format!("k.py {arguments}"), 1)["diagnostics"][0];
        assert_eq!([&found["code"], &found["line"]], [&json!(code), &json!(6)], "{statement}");
    }
}
