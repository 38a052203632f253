use crate::HEADER;
use crate::fixture::check;

const PROGRAMS: &str = "T = dace.symbol('T')
@dace.program
def step(a: Row, edges: dace.float64[N + 1], count: dace.int32 = 1):
    for t in range(T):
        for i in dace.map[2:N - 1]:
            a[i] = edges[i + count]
";

#[track_caller]
fn check_launch(lines: &str) {
    check(&format!("{HEADER}{PROGRAMS}a, e = np.zeros(6), np.random.default_rng().random(7) * 2\n{lines}\n"));
}

#[test]
fn a_launch_is_held_against_the_program() {
    for (call, finding) in [
        ("step(a, e)", "missing-argument: the symbol `T`"),
        ("step(a, T=1)", "missing-argument: the parameter `edges`"),
        ("step(a, e, T=1, cuont=2)", "unknown-argument: `cuont`"),
        ("step(a, e, 1, 2, T=1)", "unknown-argument: 3 positional arguments"),
        ("step(a, e, a=a, T=1)", "unknown-argument: given twice"),
        ("step(np.array([1.0, 2, 3]), np.zeros(len(a)), T=1)", "shape-mismatch: needs the shape [4]"),
        ("step(a, a, T=1)", "shape-mismatch: needs the shape [7]"),
        ("step(a, np.ones(6), T=1, N=5)", "shape-mismatch: needs the shape [5]"),
        ("step(a.reshape(2, -1), e, T=1)", "shape-mismatch: 2 dimensions"),
        ("step(a, e.astype(np.float32), T=1)", "dtype-mismatch: its array is float32"),
        ("step(a, e, 1.5, T=1)", "dtype-mismatch: converted to 1"),
        ("step(a, e, count=3, T=1)", "out-of-bounds: index 7"),
        ("step(np.ones(2), np.ones(3), T=1)", "invalid-range"),
    ] {
        check_launch(&format!("if True:\n    {call}\n  # ^^^^ {finding}"));
    }
}

#[test]
fn what_is_not_known_of_a_launch_is_no_finding() {
    for lines in [
        "step(a, e, T=3, M=4)",
        "step(a, e, count=3, T=0)",
        "step(np.ones(3), np.ones(4), T=1)",
        "def main(n, more):\n    step(np.zeros(n), e, n, **more)",
        "import sys\nif sys.argv:\n    e = np.zeros(3)\nstep(a, e, T=1)",
        "a.shape = (2, 3)\nstep(a, a, T=1)",
        "step(a, a, T=1)  # haloscope: ignore[shape-mismatch]",
    ] {
        check_launch(lines);
    }
}

#[test]
fn a_launch_of_an_imported_program_is_checked() {
    check(&format!(
        "import kernels\ndef main(n):\n    a = np.zeros(n, np.int32)\n    kernels.step(a, np.ones(n), T=1)
  # ^^^^^^^^^^^^ dtype-mismatch\n#- kernels.py\n{HEADER}{PROGRAMS}"
    ));
}

#[test]
fn a_call_between_programs_is_checked_with_the_callers_symbols() {
    check(&format!(
        "{HEADER}{PROGRAMS}@dace.program
def outer(x: dace.float64[M], y: dace.float64[M], z: dace.float32[M + 1]):
    step(x[1:], y)
    step(x, y)
  # ^^^^^^^^^^ shape-mismatch: needs M + 1 elements in dimension 1, but is given M
    step(x, z)
  # ^^^^^^^^^^ dtype-mismatch
    step(x[1:], y, y[:2])
  # ^^^^^^^^^^^^^^^^^^^^^ shape-mismatch: `count` has 1 element, but is given 2
    step(x[1:], y[1:M + 1])
    #           ^^^^^^^^^^ out-of-bounds
    step(x)
  # ^^^^^^^ missing-argument
"
    ));
}

#[test]
fn calls_that_multiply_without_end_meet_a_limit() {
    let mut source = format!("{HEADER}def f0(a):\n    a[0] = 1\n");
    (1..30).for_each(|n| source += &format!("def f{n}(a):\n    f{0}(a)\n    f{0}(a)\n", n - 1));
    let analysis = crate::fixture::analyze(&format!("{source}@dace.program\ndef k(a: Row):\n    f29(a)\n"));
    let findings = analysis.findings();
    assert!(findings.len() == 1 && findings[0].message.contains("more than 200000 parts"), "{findings:?}");
}
