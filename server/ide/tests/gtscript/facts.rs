//! The expected values here are GT4Py 1.1.12's.

use serde_json::{Value, json};

use crate::fixture::{check, facts, facts_with, kernel};

fn boundary(body: &str, field: &str) -> Value {
    facts(&kernel(body))["fields"][field]["boundary"].clone()
}

#[test]
fn offsets_add_up_through_temporaries_and_do_not_cancel() {
    let body = "with computation(PARALLEL), interval(...):
    t = a[1, 0, 0]
    out = t[-1, 2, 0] + b[2, -1, 0]";
    assert_eq!(boundary(body, "a"), json!([[0, 1], [0, 2], [0, 0]]));
    assert_eq!(boundary(body, "b"), json!([[-2, 2], [1, -1], [0, 0]]));
}

#[test]
fn a_region_counts_from_its_own_edge() {
    let body = "with computation(PARALLEL), interval(...):
    with horizontal(region[I[0] + 1, :]):
        out = a[-3, 1, 0] + a[5, 0, 0]
    with horizontal(region[I[0] - 1, :]):
        out = b";
    assert_eq!(boundary(body, "a"), json!([[2, 0], [0, 1], [0, 0]]));
    assert_eq!(facts(&kernel(body))["fields"]["b"]["access"], "none");
}

#[test]
fn a_field_inside_an_index_ignores_its_region() {
    let body = "with computation(PARALLEL), interval(...):
    with horizontal(region[I[-1], :]):
        out = a[0, 0, n[-1, 0, 0]]";
    assert_eq!(boundary(body, "n")[0], json!([1, -1]));
}

#[test]
fn the_vertical_boundary_follows_the_interval() {
    let body = "with computation(FORWARD):
    with interval(2, -3):
        out = a[0, 0, -1] + b[0, 0, n] + b[0, 0, 1 + 1]
    with interval(-1, None):
        out = level[1]";
    assert_eq!(boundary(body, "a")[2], json!([-1, -4]));
    assert_eq!(boundary(body, "b")[2], json!([0, 0]));
    assert_eq!(boundary(body, "level")[2], json!([0, 1]));
    assert_eq!(facts(&kernel(body))["min_k_size"], 6);
}

#[test]
fn a_function_writes_through_only_with_an_augmented_assignment() {
    let fixture = "
@gtscript.function
def add(x):
    x += 1.0
    return x
@gtscript.function
def rebind(x):
    x = x + 1.0
    return x
def k(a: F, b: F, out: F):
    with computation(PARALLEL), interval(...):
        out = add(a) + rebind(b)
";
    let fields = &facts(fixture)["fields"];
    assert_eq!([&fields["a"]["access"], &fields["b"]["access"]], ["read_write", "read"]);
}

#[test]
fn constants_are_read_where_python_reads_them() {
    let fixture = "
N = 1
def make():
    M = N + 1
    class Model:
        M = 100
        def __call__(self, a: F, out: 'F'):
            with computation(PARALLEL), interval(...):
                out = a[M, N, 0]
N = 2
";
    let kernel = facts(fixture);
    assert_eq!(kernel["fields"]["a"]["boundary"], json!([[-3, 3], [-2, 2], [0, 0]]));
    assert_eq!(kernel["unreferenced"], json!([]));
    let decorated = "N = 1
@stencil('numpy')
def k(a: F, out: F):
    with computation(PARALLEL), interval(...):
        out = a[N, 0, 0]
N = 2
";
    assert_eq!(facts(decorated)["fields"]["a"]["boundary"][0], json!([-1, 1]));
}

#[test]
fn unknown_types_are_null_and_cause_one_hint() {
    let fixture = "
from ndsl.dsl.typing import Float, FloatField, FloatFieldIJ
def k(a: FloatField, area: FloatFieldIJ, m: FloatField, out: FloatField, dt: Float):
    # ^ not-analyzed: `ndsl`
    with computation(PARALLEL), interval(...):
        out = dt * a[1, 0, 0] * area[1, 0]
        m = m @ m
";
    check(fixture);
    let kernel = facts(fixture);
    assert_eq!(kernel["complete"], false);
    assert_eq!(kernel["fields"]["a"]["boundary"], json!([[-1, 1], [0, 0], [0, 0]]));
    assert_eq!([&kernel["fields"]["a"]["dtype"], &kernel["fields"]["a"]["axes"]], [&Value::Null; 2]);
    assert_eq!(kernel["fields"]["area"]["boundary"], json!([null, null, null]));
    assert_eq!(kernel["parameters"], json!({ "dt": { "access": "read", "dtype": null } }));
}

#[test]
fn a_type_named_by_a_string_can_be_defined() {
    let fixture = "def k(a: Field['real'], b: Field[IJ, 'real'], gain: 'real'):
    with computation(PARALLEL), interval(...):
        a = gain * b
";
    assert_eq!(facts(fixture)["unresolved"][0], "the type name \"real\" has no known dtype");
    let kernel = facts_with(fixture, &[("real", "float32")]);
    assert_eq!([&kernel["fields"]["b"]["dtype"], &kernel["parameters"]["gain"]["dtype"]], ["float32"; 2]);
    assert_eq!(kernel["complete"], true);
}

#[test]
fn a_footprint_has_the_exact_points() {
    let body = "with computation(PARALLEL), interval(...):
    t = a[1, 0, 0] - a[0, 0, 1]
    out = t[0, 2, 0]";
    assert_eq!(facts(&kernel(body))["fields"]["a"]["footprint"]["reads"], json!([[0, 2, 1], [1, 2, 0]]));
}
