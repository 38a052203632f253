use haloscope_exec::{Comparison, Executor, Report};
use haloscope_ide::Place;

pub fn run_report(report: &Report, site: Option<&Place>) -> String {
    let mut rows = Vec::new();
    let mut row = |label: &str, text: String| rows.push(vec![format!("  {label}"), text]);
    let [ni, nj, nk] = report.domain;
    row(
        "domain",
        format!(
            "{ni} × {nj} × {nk}{}",
            if report.default_domain { " (the default; set it with --domain)" } else { "" }
        ),
    );
    if let Some(site) = site {
        row("externals", format!("as at {}:{}, one of several builds (choose with -D)", site.path, site.line));
    }
    if report.whole_tile {
        row("regions", "axis offsets that were not given are those of a whole tile".to_owned());
    }
    let scalars = report.generated.scalars.iter().map(|(name, value)| format!("{name} = {:.6}", value.to_f64()));
    let generated: Vec<_> = report.generated.fields.iter().cloned().chain(scalars).collect();
    if !generated.is_empty() {
        row("generated", format!("{} (random in (0, 1), seed {})", generated.join(", "), report.seed));
    }
    if report.executor != Executor::Interp {
        row("build", format!("{:.0} ms{}", report.build_ms, if report.cached { " (cached)" } else { "" }));
    }
    row(
        "time",
        format!("{:.3} ms median, {:.3} ms least, {:.1} GB/s", report.median_ms, report.min_ms, report.gb_per_s),
    );
    for (name, summary) in &report.outputs {
        let nan = if summary.nan > 0 { format!(", {} NaN", summary.nan) } else { String::new() };
        row(
            "output",
            format!(
                "{name}: min {}, max {}, mean {}{nan}",
                number(summary.min),
                number(summary.max),
                number(summary.mean)
            ),
        );
    }
    for comparison in &report.comparisons {
        row(if comparison.mismatches == 0 { "matches" } else { "DIFFERS" }, describe(comparison));
    }
    format!("{} on {} ({})\n{}", report.kernel, report.executor, report.device, super::table(rows))
}

fn number(value: f64) -> String {
    if value == 0.0 || (1e-3..1e7).contains(&value.abs()) { format!("{value:.6}") } else { format!("{value:.6e}") }
}

fn describe(comparison: &Comparison) -> String {
    let Comparison { field, against, values, mismatches, .. } = comparison;
    let mut text = format!("{field} against {against}: largest error {:.1e}", comparison.max_abs_error);
    if let Some(first) = &comparison.first_mismatch {
        text += &format!(
            "\n{mismatches} of {values} values differ; the first is {} at {:?}, for {}",
            first.actual, first.index, first.expected
        );
    }
    if comparison.both_nan > 0 {
        text += &format!("\n{} of them are NaN on both sides; --equal-nan lets those match", comparison.both_nan);
    }
    text
}
