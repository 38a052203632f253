use serde_json::json;

use crate::fixture::{analyze_file, check, findings, layout, with_variables};

const KERNELS: &str = "#- k.py
from gt4py.cartesian.gtscript import *
def wide(q: Field[float], top: Field[IK, float], out: Field[float]):
    with computation(PARALLEL), interval(...):
        out = q[-3, 0, 0] + q[0, 1, 0] + top[2, 0]
def guarded(q: Field[float], out: Field[float]):
    from __externals__ import far
    with computation(PARALLEL), interval(...):
        if __INLINED(far):
            out = q[0, 5, 0]
        else:
            out = q
#- k.f90
subroutine shift(n, q, out, gathered, at)
  integer, intent(in) :: n, at(n)
  real, intent(in) :: q(n, n), gathered(n)
  real, intent(out) :: out(n)
  do j = 1, n
    do i = 3, n - 2
      out(i + 2) = q(i - 2, j) + gathered(at(i))
    end do
  end do
end subroutine
";

fn linked(variables: &str, kernels: &str) -> String {
    format!("{}{KERNELS}#- haloscope.toml\n[layouts]\n'm.yaml' = [{kernels}]", with_variables(variables))
}

const THIN: &str = "{name: /state/q, type: double, global-dims: [10, 4, 1], decomp-procs: [4, 1, 1]}";

#[test]
fn a_thin_block_is_found_in_the_model_and_on_the_kernel() {
    let fixture = linked(THIN, "'k.py::wide'");
    let message = "`wide` needs a halo of 3 in dimension 1 of `/state/q`, where rank 3 has only 2 cells";
    let [in_model] = &findings(&fixture)[..] else { panic!() };
    let access = &in_model.related.last().unwrap().place;
    assert_eq!((in_model.code, &in_model.message[..]), ("halo-exceeds-block", message));
    assert!(access.path.ends_with("k.py") && access.line == 4);

    let on_kernel = |fixture: &str| {
        let found = analyze_file(fixture, "k.py").analysis.findings().into_iter();
        found
            .filter(|own| own.code == "halo-exceeds-block")
            .map(|own| (own.place.line, own.message))
            .collect::<Vec<_>>()
    };
    assert_eq!(on_kernel(&fixture), [(2, message.to_owned())]);
    let silenced = linked(&format!("{THIN}  # haloscope: ignore[halo-exceeds-block]"), "'k.py::wide'");
    assert!(on_kernel(&silenced).is_empty() && findings(&silenced).is_empty());
}

#[test]
fn a_field_has_the_halo_of_its_own_axes_and_a_whole_dimension_needs_none() {
    let variables = "{name: q, type: double, global-dims: [2, 4, 5], decomp-procs: [1, 4, 1]}
                     {name: top, type: real, global-dims: [4, 5], decomp-procs: [2, 1]}
                     {name: other, type: real, global-dims: [4], decomp-procs: [4]}";
    let report = layout(&linked(variables, "'k.py::wide'"));
    let [q, top, other] = ["q", "top", "other"].map(|name| &report["variables"][name]);
    assert_eq!(
        json!([q["halo"], top["halo"], other["halo"]]),
        json!([[[3, 0], [0, 1], [0, 0]], [[0, 2], [0, 0]], null])
    );
    assert_eq!(json!([top["blocks"][0]["neighbours"], top["blocks"][0]["halo_bytes"]]), json!([[1], 40]));
    assert_eq!(report["diagnostics"], json!([]));
}

#[test]
fn fortran_names_match_in_any_case_and_dimensions_in_the_languages_order() {
    let variables =
        "{name: Q, type: real, global-dims: [9, 4], decomp-procs: [1, 4]}  # halo-exceeds-block: dimension 1
                     {name: out, type: real, global-dims: [4], decomp-procs: [4]}
                     {name: gathered, type: real, global-dims: [4], decomp-procs: [4]}  # not-analyzed: not a constant";
    check(&linked(variables, "'k.f90::SHIFT'").replace("lang: C", "lang: Fortran"));
}

#[test]
fn what_is_unknown_is_a_hint() {
    let split = "{name: q, type: real, global-dims: [4, 4, 4], decomp-procs: [1, 4, 1]}";
    check(&linked(&format!("{split}  # not-analyzed: the kernel is incomplete"), "'k.py::guarded'"));
    let defined = linked(&format!("{split}  # halo-exceeds-block: a halo of 5"), "'k.py::guarded'");
    check(&format!("{defined}\n[defines]\nfar = true"));
    check(&linked(&format!("{split}  # not-analyzed: the field has 2 dimensions"), "'k.f90::shift'"));
    check(
        &linked("", "'k.py::wide'")
            .replace("variables:", "variables: []")
            .replace("lang: C", "lang: C  # not-analyzed: q, top, out"),
    );
}

#[test]
fn several_kernels_give_the_widest_halo() {
    let report = layout(&linked(THIN, "'k.py::wide', 'k.py::guarded'"));
    assert_eq!(report["variables"]["/state/q"]["halo"], json!([[3, 0], [0, 5], [0, 0]]));
}

#[test]
fn a_link_that_leads_nowhere_is_reported() {
    for (link, cause) in
        [("k.py::wied", "did you mean `wide`?"), ("gone.py::k", "cannot be read"), ("m.yaml::k", "no kernel")]
    {
        check(&linked(THIN, &format!("'{link}'")).replace("lang: C", &format!("lang: C  # invalid-layout: {cause}")));
    }
    let found =
        analyze_file(&linked(THIN, "'k.py::wide'").replace("'m.yaml'", "'gone.yaml'"), "k.py").analysis.findings();
    assert!(found.iter().any(|own| own.code == "invalid-layout" && own.message.contains("gone.yaml")));
}

#[test]
fn a_dace_program_gives_a_halo_for_each_dimension() {
    let program = "#- d.py\nimport dace\nN = dace.symbol('N')\n@dace.program
def blur(q: dace.float64[N, N], out: dace.float64[N, N]):
    for i, j in dace.map[1:N, 0 : N - 2]:
        out[i, j] = q[i - 1, j] + q[i, j + 2]\n";
    let variables =
        "{name: q, type: double, global-dims: [8, 4], decomp-procs: [1, 4]}  # halo-exceeds-block: dimension 2";
    let fixture = format!("{}\n{program}", linked(variables, "'d.py::blur'"));
    check(&fixture);
    assert_eq!(layout(&fixture)["variables"]["q"]["halo"], json!([[1, 0], [0, 2]]));
}

#[test]
fn a_devito_function_matches_with_or_without_its_time_axis() {
    let script = "#- d.py\nfrom devito import Eq, Grid, Operator, TimeFunction
u = TimeFunction(name='u', grid=Grid(shape=(8, 8)), space_order=4)\nop = Operator(Eq(u.forward, u.laplace))\n";
    let variables =
        "{name: /now/u, type: real, global-dims: [4, 8], decomp-procs: [4, 1]}  # halo-exceeds-block: a halo of 2
                     {name: /all/u, type: real, global-dims: [2, 8, 8], decomp-procs: [2, 2, 1]}";
    let fixture = format!("{}\n{script}", linked(variables, "'d.py::op'"));
    check(&fixture);
    assert_eq!(layout(&fixture)["variables"]["/all/u"]["halo"], json!([[0, 0], [2, 2], [2, 2]]));
}
