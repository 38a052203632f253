use haloscope_exec::{BlockSource, Comparison, Executor, Report};
use haloscope_ide::Place;

pub fn run_report(report: &Report, site: Option<&Place>) -> String {
    let mut rows = Vec::new();
    let mut row = |label: &str, text: String| rows.push(vec![format!("  {label}"), text]);
    let sizes: Vec<_> = report.domain.iter().map(i64::to_string).collect();
    row(
        "domain",
        format!(
            "{}{}",
            if sizes.is_empty() { "one point".to_owned() } else { sizes.join(" × ") },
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
    if let Some(blocks) = describe_blocks(report) {
        row("block", blocks);
    }
    row("time", format!("{:.3} ms median, {:.3} ms least", report.median_ms, report.min_ms));
    let share = report.bandwidth_share.zip(report.peak_gb_per_s);
    let share = share.map(|(share, peak)| format!(", {:.0}% of the {peak:.1} GB/s of a plain copy", 100.0 * share));
    row("bandwidth", format!("{:.1} GB/s{}", report.gb_per_s, share.unwrap_or_default()));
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

fn describe_blocks(report: &Report) -> Option<String> {
    let sizes = if report.block.0.is_empty() { "each loop's own".to_owned() } else { report.block.to_string() };
    match report.block_source {
        BlockSource::Default if report.block.0.is_empty() => None,
        BlockSource::Default | BlockSource::Given => Some(sizes),
        BlockSource::Tuned => Some(format!("{sizes} (the fastest of {})", report.blocks_tried)),
        BlockSource::Remembered => Some(format!("{sizes} (from an earlier --autotune)")),
    }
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
