//! Externals: where their values come from, and what holds without one.

use serde_json::json;

use crate::fixture::{check, check_with, facts, facts_with};

const BY_ORDER: &str = "
def k(a: F, limiter: F, out: F):
    from __externals__ import order
    with computation(PARALLEL), interval(...):
        if __INLINED(order == 2):
            out = a[1, 0, 0]
        else:
            out = a[-2, 0, 0] * limiter
";

#[test]
fn with_no_value_every_branch_counts() {
    let kernel = facts(BY_ORDER);
    assert_eq!(kernel["complete"], false);
    assert_eq!(kernel["fields"]["a"]["boundary"][0], json!([2, 1]));
    assert_eq!(kernel["unreferenced"], json!([]));
}

#[test]
fn each_way_to_build_a_stencil_gives_its_externals() {
    for site in [
        "built = gtscript.stencil('numpy', k, externals={'order': 1 + 1})",
        "built = gtscript.stencil(backend='numpy', externals=dict(order=2))(k)",
        "from gt4py.cartesian.gtscript import lazy_stencil as later
OPTIONS = {'externals': {'order': 2}}
later(definition=k, **OPTIONS)",
        "class Step:
    def __init__(self, factory, grid):
        given = {'order': 4, **grid.axis_offsets()}
        given['order'] = 2
        self.k = factory.from_origin_domain(k, grid.origin, grid.domain, given)",
        "#- driver.py
import main
def build(factory):
    return factory.from_dims_halo(func=main.k, externals={'order': 2})",
    ] {
        let kernel = facts(&format!("{BY_ORDER}{site}\n"));
        assert_eq!(kernel["complete"], true, "{site}");
        assert_eq!(kernel["unreferenced"], json!(["limiter"]), "{site}");
    }
}

#[test]
fn several_builds_give_the_widest_and_a_define_wins() {
    let fixture = format!(
        "{BY_ORDER}stencil('numpy', k, externals={{'order': 2}})\nstencil('numpy', k, externals={{'order': 4}})"
    );
    assert_eq!(facts(&fixture)["fields"]["a"]["boundary"][0], json!([2, 1]));
    assert_eq!(facts_with(&fixture, &[("order", "2")])["fields"]["a"]["boundary"][0], json!([-1, 1]));
}

#[test]
fn a_build_that_cannot_be_followed_counts_as_any() {
    for unseen in
        ["[stencil('numpy', k, externals={'order': n}) for n in (4, 6)]", "stencil('numpy', k if wide else other)"]
    {
        let kernel = facts(&format!("{BY_ORDER}stencil('numpy', k, externals={{'order': 2}})\n{unseen}\n"));
        assert_eq!((&kernel["complete"], &kernel["fields"]["a"]["boundary"][0]), (&json!(false), &json!([2, 1])));
    }
}

#[test]
fn a_branch_with_no_value_produces_no_finding() {
    let fixture = |hint: &str, race: &str| {
        format!(
            "
def k(a: F, out: F):
    from __externals__ import shift, wet
    with computation(PARALLEL), interval(1, None):
        if __INLINED(shift):
{hint}
            a = a[0, 0, -1]
{race}
        if __INLINED(shift):
            t = 0
        else:
            t = 0.0
        if __INLINED(shift):
            u = a
        t = 1.0 * wet
        out = t + u
"
        )
    };
    check(&fixture("                   # ^^^^^ not-analyzed: the external `shift`", ""));
    check_with(&fixture("", "              # ^^^^^^^^^^^ data-race"), &[("shift", "True")]);
}

#[test]
fn an_external_is_undefined_only_where_the_build_visibly_lacks_it() {
    let fixture = |site: &str, mark: &str| {
        format!(
            "
def k(a: F):
    from __externals__ import gain
    with computation(PARALLEL), interval(...):
        if __INLINED(False):
            a *= gain
{mark}
{site}
"
        )
    };
    let mark = "               # ^^^^ undefined-name: is not given";
    check(&fixture("stencil('numpy', k)", mark));
    check(&fixture("def f(factory): factory.from_dims_halo(k, [], externals={'gian': 1})", mark));
    check_with(&fixture("stencil('numpy', k)", ""), &[("gain", "2.0")]);
    check(&fixture("def f(more): stencil('numpy', k, externals={**more})", ""));
    check(&fixture("def f(options): stencil('numpy', k, **options)", ""));
    check(&fixture("def f(wrapper): wrapper(k, externals={})", ""));
}

#[test]
fn a_compile_assert_rules_a_branch_out_or_fails() {
    let fixture = "
def k(a: F, out: F):
    from __externals__ import old
    with computation(PARALLEL), interval(...):
        out = a
        if __INLINED(old):
            compile_assert(False)
                         # ^^^^^ invalid-construct: fails
            out = a[5, 0, 0]
";
    assert_eq!(facts(fixture)["fields"]["a"]["boundary"][0], json!([0, 0]));
    check_with(fixture, &[("old", "True")]);
}

#[test]
fn an_external_can_be_a_function_or_an_axis() {
    let fixture = "
def k(a: F, out: F):
    from __externals__ import along, smooth
    with computation(PARALLEL), interval(...):
        t = smooth(a)
        out = t[along - 1]
#- filters.py
@gtscript.function
def wide(f):
    return f[2, 0, 0]
";
    let kernel = facts_with(fixture, &[("smooth", "filters.wide"), ("along", "J")]);
    assert_eq!(kernel["fields"]["a"]["boundary"], json!([[-2, 2], [1, 0], [0, 0]]));
    assert_eq!(facts(fixture)["fields"]["a"]["boundary"], json!([null, null, null]));
    assert!(crate::fixture::analyze(fixture).findings().iter().all(|finding| finding.code == "not-analyzed"));
}

#[test]
fn a_value_that_the_facts_do_not_need_leaves_them_complete() {
    let fixture = "
import absent
def k(a: F):
    from __externals__ import gain
    with computation(PARALLEL), interval(...):
        a *= gain * absent.GRAVITY
";
    check(fixture);
    assert_eq!(facts(fixture)["complete"], true);
}

#[test]
fn a_field_that_both_branches_write_first_is_write() {
    let fixture = |otherwise: &str| {
        format!(
            "def k(a: F, out: F):
    from __externals__ import x
    with computation(PARALLEL), interval(...):
        if __INLINED(x):
            a = 1.0
        else:
            {otherwise} = 2.0
        out = a
"
        )
    };
    assert_eq!(facts(&fixture("a"))["fields"]["a"]["access"], "write");
    assert_eq!(facts(&fixture("out"))["fields"]["a"]["access"], "read_write");
}

#[test]
fn the_reach_takes_in_each_of_hundreds_of_undecided_branches() {
    let branch =
        |number| format!("        if __INLINED(order == {number}):\n            out = t[{}, 0, 0]\n", 300 - number);
    let branches: String = (0..300).map(branch).collect();
    let head =
        "def k(a: F, out: F):\n    from __externals__ import order\n    with computation(PARALLEL), interval(...):\n";
    let kernel = facts(&format!("{head}        t = a[1, 0, 0]\n{branches}"));
    assert_eq!(kernel["fields"]["a"]["boundary"][0][1], 301);
}
