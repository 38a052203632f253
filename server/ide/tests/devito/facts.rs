//! The expected offsets are those of Devito 4.8.23's own expansion.

use serde_json::{Value, json};

use crate::{STOCK, facts, fixture};

/// Of `h`, which has these keywords.
fn boundary(keywords: &str, equation: &str) -> Value {
    let kernel = facts(&format!("h = Function(name='h', grid=grid, {keywords})\nop = Operator({equation})"));
    assert_eq!(kernel["complete"], true, "{equation}: {}", kernel["unresolved"]);
    kernel["fields"]["h"]["boundary"].clone()
}

#[test]
fn a_shorthand_reaches_by_order_and_side() {
    for (order, value, in_x) in [
        (1, "h.dx", [0, 1]),
        (1, "h.dxl", [1, 0]),
        (1, "h.dxr", [0, 2]),
        (2, "h.dx", [0, 1]),
        (2, "h.dx.T", [1, 0]),
        (2, "h.dxc", [1, 1]),
        (2, "h.dx(side=left)", [2, 0]),
        (5, "h.dx2", [2, 2]),
        (8, "h.dx(fd_order=4)", [2, 2]),
        (4, "h.dx(x0=x + x.spacing / 2)", [1, 2]),
        (4, "h.dx(weights=[1, 0, -1])", [1, 1]),
        (4, "Derivative(h, (x, 2), fd_order=2)", [1, 1]),
        (4, "(g * h.dx).dx", [4, 4]),
        (8, "(g * h).dx", [2, 2]),
        (4, "h.biharmonic(2)", [4, 4]),
        (4, "div(grad(h))", [4, 4]),
        (4, "h.subs(x, x + 3) + h.shift(x, -x.spacing)", [1, 3]),
        (4, "h + h[x + 3, y] - h[x + 3, y] + 0 * h.dx", [0, 0]),
    ] {
        assert_eq!(boundary(&format!("space_order={order}"), &format!("Eq(f, {value})"))[0], json!(in_x), "{value}");
    }
}

#[test]
fn the_right_side_is_taken_at_the_points_of_the_left() {
    let staggered = "space_order=4, staggered=x";
    assert_eq!(boundary(staggered, "Eq(f, h)"), json!([[1, 0], [0, 0]]));
    assert_eq!(boundary(staggered, "Eq(f, h.dx)"), json!([[2, 1], [0, 0]]));
    assert_eq!(boundary(staggered, "Eq(f, h.dy)"), json!([[1, 0], [2, 2]]));
    assert_eq!(boundary(staggered, "Eq(f[x, y], h)"), json!([[0, 0], [0, 0]]));
}

#[test]
fn a_vector_and_a_tensor_are_their_components() {
    let kernel = facts(
        "v = VectorTimeFunction(name='v', grid=grid, space_order=4)
tau = TensorTimeFunction(name='tau', grid=grid, space_order=4)
op = Operator(Eq(v.forward, solve(v.dt - div(tau), v.forward)))",
    );
    let names: Vec<_> = kernel["fields"].as_object().unwrap().keys().collect();
    assert_eq!(names.len(), 5, "{names:?}");
    assert_eq!(kernel["fields"]["tau_xx"]["boundary"], json!([[0, 0], [1, 2], [0, 0]]));
    assert_eq!(kernel["fields"]["tau_xy"]["boundary"], json!([[0, 0], [2, 1], [2, 1]]));
}

#[test]
fn a_sparse_function_brings_its_coordinates_and_an_injection_reads_its_field() {
    let kernel = facts(
        "src, rec = (SparseTimeFunction(name=name, grid=grid, npoint=3, nt=8) for name in ('src', 'rec'))
op = Operator(src.inject(field=u.forward, expr=src * f) + rec.interpolate(expr=g))",
    );
    let fields = kernel["fields"].as_object().unwrap();
    let access = |name: &str| fields[name]["access"].as_str().unwrap();
    assert_eq!(["u", "src", "src_coords", "rec", "g"].map(access), ["read_write", "read", "read", "write", "read"]);
    assert_eq!((&fields["rec"]["axes"], &kernel["complete"]), (&json!(["time", "p_rec"]), &json!(true)));
}

#[test]
fn what_a_function_leaves_open_stays_unknown_until_it_is_defined() {
    let script = format!(
        "{STOCK}def build(n, order):
    w = TimeFunction(name='w', grid=Grid(shape=(n, n)), space_order=order)
    return Operator(Eq(w.forward, w + w.dx2))"
    );
    let open = fixture::facts(&script);
    assert_eq!((&open["name"], &open["complete"]), (&json!("build"), &json!(false)));
    assert_eq!(open["fields"]["w"]["boundary"], json!([[0, 1], null, [0, 0]]));
    let defined = fixture::facts_with(&script, &[("order", "6")]);
    assert_eq!((&defined["fields"]["w"]["boundary"][1], &defined["complete"]), (&json!([3, 3]), &json!(true)));
    let called = fixture::facts(&format!("{script}\nsmall, large = build(8, 2), build(8, 8)"));
    assert_eq!(called["fields"]["w"]["boundary"][1], json!([4, 4]));
}

#[test]
fn equations_that_are_not_seen_may_do_anything() {
    let kernel = facts("from elsewhere import more\nop = Operator([Eq(f, g)] + more(g))");
    assert_eq!(kernel["fields"]["g"]["access"], "read_write");
    assert_eq!(kernel["fields"]["g"]["boundary"], json!([null, null]));
}

#[test]
fn an_operator_is_named_after_its_variable_its_name_or_its_function() {
    let script = "held = Operator(Eq(f, 1), name='a')
Operator(Eq(f, 2), name='b').apply()
def c():
    return Operator(Eq(f, 3))
class Solver:
    def __init__(self):
        self.d = Operator(Eq(f, 4))";
    let analysis = fixture::analyze(&format!("{STOCK}{script}"));
    assert_eq!(Vec::from_iter(analysis.kernels()), [("held", true), ("b", true), ("c", true), ("d", true)]);
}

#[test]
fn a_save_that_may_be_none_is_not_taken_for_a_number_of_steps() {
    let built = |parameter: &str| {
        facts(&format!(
            "def build({parameter}):
    w = TimeFunction(name='w', grid=grid, save=nt)
    return Operator(Eq(w.forward, w))"
        ))
    };
    assert_eq!(built("nt")["unresolved"], json!(["the `save` or a dimension of `w` is not known"]));
    assert_eq!(built("nt: int")["fields"]["w"]["axes"], json!(["time", "x", "y"]));
}
