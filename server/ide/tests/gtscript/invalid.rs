use crate::fixture::{analyze, check, check_body, kernel};

#[test]
fn what_gtscript_forbids() {
    for (statement, problem) in [
        ("out[0, 1, 0] = a", "offset in I or J"),
        ("out[0, 0, 1] = a", "FORWARD or BACKWARD"),
        ("out[K + 0] = a", "offsets must be numbers"),
        ("plane = a", "has no K axis"),
        ("level = a", "lacks a horizontal axis"),
        ("s = a", "scalar parameter"),
        ("out = b = a", "chained assignment"),
        ("out, b = a", "1 value cannot be assigned to 2 targets"),
        ("out = a[0, 0]", "given 2 offsets"),
        ("out = a[1 + 1, 0, 0]", "no arithmetic"),
        ("out = a[0.5, 0, 0]", "must be an integer"),
        ("out = a[0, 0, b]", "must be an integer"),
        ("out = a[1, 0, n]", "drops the offsets"),
        ("out = a[K, I]", "in the order"),
        ("out = plane[K - 1]", "has no K axis"),
        ("out = a.at(0)", "expected `.at(K=…)`"),
        ("out = v", "has data dimensions"),
        ("out = v[0, 0, 0][0, 1]", "1 data dimension"),
        ("if a > 0.0: v = 2.0 * v", "assigned whole only outside"),
        ("out = (a + b)[1, 0, 0]", "only a field can be indexed"),
        ("out = a // b", "no `//`"),
        ("out = a if a < b < s else b", "chained comparison"),
        ("out = a if n else b", "must be boolean"),
        ("out = (a > b) + (b > a)", "both are boolean"),
        ("out = max(a, b, s)", "exactly 2"),
        ("out = np.sqrt(a)", "bare names"),
        ("out = n / 2 + n", "types it as an integer"),
        ("out = I", "only `K`"),
        ("out = F", "neither a number"),
        ("pass", "no `pass`"),
        ("for step in range(3): out = a", "no `for`"),
        ("return a", "cannot `return`"),
        ("import math", "can import only"),
        ("sqrt(a)", "not assigned"),
        ("if __INLINED(mode > 0): out = a", "only externals and constants"),
        ("with interval(0, 1): out = a", "inside an interval"),
        ("with horizontal(region[J[0], :]): out = a", "in I, not in J"),
        ("with horizontal(region[I[1], :]): out = a", "`I[0]`, `I[-1]` or a constant"),
        ("with horizontal(region[mode, :]): out = a", "must be known"),
    ] {
        let findings =
            analyze(&kernel(&format!("with computation(PARALLEL), interval(...):\n    {statement}"))).findings();
        let found: Vec<_> = findings.iter().map(|finding| (finding.code, finding.place.line)).collect();
        assert_eq!(found, [("invalid-construct", 7)], "{statement}");
        assert!(findings[0].message.contains(problem), "{statement}: {}", findings[0].message);
    }
}

#[test]
fn odd_things_that_gt4py_accepts() {
    check_body(
        "
'''A docstring.'''
from __gtscript__ import PARALLEL
with (computation(order=FORWARD), interval(start=0, end=None), horizontal(region[:, J[0]])):
    'A remark.'
    out = s[0, 0, 0] + a[...] + (a > b) * b + (1 / 3) * a + n / 2
    gamma = a
    plane[0, 0] = gamma",
    );
}

#[test]
fn calls_that_cannot_be_inlined() {
    check(
        "
def plain(x):
    return x
@gtscript.function
def pair(x, *, y=1.0):
    return x, y
@gtscript.function
def positive(x):
    return x > 0.0
def k(a: F, out: F):
    with computation(PARALLEL), interval(...):
        out = plain(a)
            # ^^^^^ invalid-construct: plain Python
        out = pair(a)
            # ^^^^^^^ invalid-construct: returns 2 values
        a, out = pair(a, a)
               # ^^^^^^^^^^ invalid-construct: at most 1 positional
        a, out = pair(a, z=a)
               # ^^^^^^^^^^^^ invalid-construct: no parameter `z`
        if positive(a):
         # ^^^^^^^^^^^ invalid-construct: in the condition
            out = a
",
    );
}

#[test]
fn what_python_does_around_a_stencil_is_no_error() {
    check(
        "
from math import *
DT = None
def late(x):
    return x
marked = gtscript.function(late)
def k(a: F, b: F):
    with computation(PARALLEL) as order, interval(...):
        a = pi * DT * late(b.at(K=0))
",
    );
}

#[test]
fn undefined_names() {
    let fixture = "
import constants
def k(density: F, out: F):
    with computation(PARALLEL), interval(...):
        out = denisty[1, 0, 0] + density + constants.GRAV
            # ^^^^^^^ undefined-name
        out = constants.GRAVITY
            # ^^^^^^^^^^^^^^^^^ undefined-name
        if __INLINED(False):
            out = sqr(density)
                # ^^^ undefined-name
#- constants.py
GRAV = 9.81
";
    check(fixture);
    assert_eq!(analyze(fixture).findings()[0].help.as_deref(), Some("did you mean `density`?"));
}

#[test]
fn intervals() {
    check_body(
        "
with computation(PARALLEL), interval(2, 2):
                          # ^^^^^^^^^^^^^^ invalid-interval: empty
    out = a
with computation(PARALLEL), interval(-1):
                          # ^^^^^^^^^^^^ invalid-interval: `None`
    out = a
with computation(FORWARD):
    with interval(1, -1):
        out = a
    with interval(0, 1):
       # ^^^^^^^^^^^^^^ invalid-interval: from the first level
        out = a
    with interval(-2, None):
       # ^^^^^^^^^^^^^^^^^^ invalid-interval: overlaps
        out = a",
    );
}

#[test]
fn a_syntax_error_costs_only_its_own_kernel() {
    let fixture = "
def broken(a: F, out: F, spare: F):
    with computation(PARALLEL), interval(...):
        out = max(a, 0.0
               # ^ syntax-error: never closed

@stencil('numpy')
def whole(a: F, spare: F):
              # ^^^^^ unused-parameter
    with computation(PARALLEL), interval(...):
        a = 1.0
";
    check(fixture);
    let kernels = analyze(fixture).inspect();
    assert_eq!(kernels.iter().map(|kernel| kernel.complete).collect::<Vec<_>>(), [false, true]);
    assert_eq!(kernels[0].unreferenced, ["spare"]);
}
