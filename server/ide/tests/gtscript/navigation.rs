//! Definitions, highlights and dimmed branches.

use crate::fixture::{analyze, analyze_with};

const STEP: &str = "from helpers import mean
@gtscript.function
def smooth(q):
    return mean(q)
def step(q: F, out: F):
    from __externals__ import order
    with computation(PARALLEL), interval(...):
        total = smooth(q)
        if __INLINED(order == 1):
            total += q
        elif __INLINED(order == 2):
            total = 2.0 * total
        else:
            total = 0.0
        out = total
BUILDS
#- helpers.py
@gtscript.function
def mean(q):
    return q + q[1, 0, 0]
";

/// Each as its file's name and the rest of its line.
fn definitions(fixture: &str, at: &str) -> Vec<String> {
    let analysis = analyze(fixture);
    let places = analysis.definitions(analysis.file.text.find(at).unwrap()).into_iter();
    let rest = |place: haloscope_ide::Place| {
        let line = place.file.text[place.range.start..].lines().next().unwrap().to_owned();
        format!("{}: {line}", place.file.path.file_name().unwrap().display())
    };
    places.map(rest).collect()
}

fn built_with(orders: &[u32]) -> String {
    let build = |order| format!("gtscript.stencil('numpy', step, externals={{'order': {order}}})\n");
    STEP.replace("BUILDS\n", &orders.iter().map(build).collect::<String>())
}

#[test]
fn a_function_is_found_from_a_stencil_and_from_another_function() {
    assert_eq!(definitions(STEP, "smooth(q)\n"), ["main.py: smooth(q):"]);
    assert_eq!(definitions(STEP, "mean(q)"), ["helpers.py: mean(q):"]);
    assert_eq!(definitions(STEP, "PARALLEL"), [""; 0]);
}

#[test]
fn a_module_of_helpers_has_definitions_and_highlights() {
    let source = "@gtscript.function
def smooth(q):
    total, rest = mean(q), q
    total += rest
    return total
def plain(a):
    return mean(a)
@gtscript.function
def mean(q):
    return q
";
    assert_eq!(definitions(source, "mean(q)"), ["main.py: mean(q):"]);
    assert_eq!(definitions(source, "mean(a)"), [""; 0]);
    let analysis = analyze(source);
    let writes = |at: &str| {
        Vec::from_iter(analysis.highlights(analysis.file.text.find(at).unwrap()).iter().map(|own| own.is_write))
    };
    assert_eq!(writes("total,"), [Some(true), Some(true), Some(false)]);
    assert_eq!(writes("q):"), [None, Some(false), Some(false)]);
    assert_eq!([writes("mean(q)"), writes("a):")], [[], []]);
}

#[test]
fn an_external_is_found_where_it_gets_its_value() {
    assert_eq!(definitions(&built_with(&[1, 2]), "order == 1"), ["main.py: order': 1})", "main.py: order': 2})"]);
    assert_eq!(definitions(STEP, "order == 1"), ["main.py: order"]);
}

#[test]
fn highlights_tell_reads_from_writes() {
    let marked = |at: &str| {
        let analysis = analyze_with(STEP, &[("order", "1")]);
        let found = analysis.highlights(analysis.file.text.find(at).unwrap()).into_iter();
        found.map(|own| own.is_write.map_or('d', |is_write| if is_write { 'w' } else { 'r' })).collect::<String>()
    };
    assert_eq!([marked("total = smooth"), marked("q: F"), marked("out = ")], ["wwwrwr", "drr", "dw"]);
}

#[test]
fn a_branch_is_dimmed_if_every_build_drops_it() {
    let dimmed = |orders: &[u32]| {
        let analysis = analyze(&built_with(orders));
        let lines = |range: std::ops::Range<usize>| {
            analysis.file.text[range].lines().map(str::trim).collect::<Vec<_>>().join(" ")
        };
        analysis.inactive_ranges().into_iter().map(lines).collect::<Vec<_>>()
    };
    assert_eq!(dimmed(&[]), [""; 0]);
    assert_eq!(dimmed(&[2]), ["total += q", "total = 0.0"]);
    assert_eq!(dimmed(&[1, 2]), ["total = 0.0"]);
    assert_eq!(dimmed(&[2, 1]), ["total = 0.0"]);
}
