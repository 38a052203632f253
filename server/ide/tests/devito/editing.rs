//! Hovers, hints and the run action.

use haloscope_ide::Analysis;

use crate::{STOCK, fixture};

const SCRIPT: &str = "nu = Constant(name='nu', value=0.1)
op = Operator(Eq(kept.forward, kept.backward + nu * g.dx2))
longer = TimeFunction(name='longer', grid=grid, time_order=2, space_order=2, save=20)
op.apply(kept=longer, x=-2)
rec = SparseFunction(name='rec', grid=grid, npoint=2)
sparse = Operator(rec.interpolate(g))";

fn analysis() -> Analysis {
    fixture::analyze(&format!("{STOCK}{SCRIPT}"))
}

fn hover(analysis: &Analysis, text: &str) -> String {
    analysis.hover(analysis.file.text.find(text).unwrap()).unwrap().markdown
}

#[test]
fn a_launch_shows_each_value_and_where_it_comes_from() {
    let markdown = hover(&analysis(), "apply");
    for row in [
        "| `kept` | 20 × 12 × 10 | replaced by `longer` |",
        "| `g` | 12 × 10 | its own data |",
        "| `time_m` | 1 | the furthest reach backwards |",
        "| `time_M` | 18 | `time_size` - 1, less the furthest reach forwards |",
        "| `x_M` | 10 | given as `x`: -2 counts from the end |",
        "| `nu` | 0.1 | its own value |",
        "| `h_x` | 0.09090909 | the spacing of the grid |",
    ] {
        assert!(markdown.contains(row), "{row}\n{markdown}");
    }
}

#[test]
fn an_operator_and_a_function_show_their_reach() {
    let analysis = analysis();
    assert!(
        hover(&analysis, "op =").contains("| `kept` | read_write | `float32[time, x, y](10, 12, 10)` | (±1, 0, 0) |")
    );
    assert!(hover(&analysis, "g.dx2").contains("| `x` | 2 | 2 | 4, 4 | -2 (line 12), +2 (line 12) |"));
    let labels: Vec<_> = analysis.inlay_hints().into_iter().map(|hint| hint.label).collect();
    assert_eq!([&labels[0], &labels[2]], ["kept read_write time±1, g read x±2", "time_m=1, time_M=18"]);
}

#[test]
fn a_dense_operator_can_be_run_from_where_it_is_built_or_launched() {
    let analysis = analysis();
    let runnable =
        |text: &str| analysis.file.text.find(text).and_then(|at| analysis.runnable_at(at..at)).map(|own| own.0);
    assert_eq!(["op =", "apply", "sparse =", "longer ="].map(runnable), [Some("op"), Some("op"), None, None]);
}

#[test]
fn highlights_tell_a_functions_reads_from_its_writes() {
    let analysis = analysis();
    let found = analysis.highlights(analysis.file.text.find("kept.backward").unwrap());
    let found: Vec<_> = found.iter().map(|own| (&analysis.file.text[own.start..own.end], own.is_write)).collect();
    assert!(found[0].0.starts_with("TimeFunction(name='kept'") && found[0].1.is_none());
    assert_eq!(found[1..], [("kept.forward", Some(true)), ("kept.backward", Some(false))]);
}
