use haloscope_ide::{Finding, Severity};
use haloscope_ir::counted;
use serde::Serialize;

use super::explain::find_rule;
use crate::args::{CheckArgs, CheckFormat, Threshold};
use crate::{Outcome, Status, output, render, targets};

#[derive(Default, Serialize)]
struct Report {
    diagnostics: Vec<Finding>,
    summary: Summary,
}

#[derive(Default, Serialize)]
struct Summary {
    files: usize,
    kernels: usize,
    complete: usize,
}

pub fn check(args: &CheckArgs) -> Outcome {
    args.select.iter().chain(&args.ignore).try_for_each(|name| find_rule(name).map(drop))?;
    let is_in = |list: &[String], finding: &Finding| list.iter().any(|name| name == finding.code);
    let is_wanted =
        |finding: &Finding| (args.select.is_empty() || is_in(&args.select, finding)) && !is_in(&args.ignore, finding);
    let (files, status) = targets::analyze(&args.paths, &args.shared, None, |analysis| {
        (
            analysis.findings(),
            analysis.kernels().count(),
            analysis.kernels().filter(|&(_, is_complete)| is_complete).count(),
        )
    })?;
    let mut report = Report::default();
    for (findings, kernels, complete) in files {
        report.diagnostics.extend(findings.into_iter().filter(is_wanted));
        report.summary.files += 1;
        report.summary.kernels += kernels;
        report.summary.complete += complete;
    }
    match args.format {
        CheckFormat::Json => output::json(&report)?,
        CheckFormat::Text => output::print(&(render::with_excerpts(&report.diagnostics) + &last_line(&report)))?,
        CheckFormat::Concise => output::print(&(render::concise(&report.diagnostics) + &last_line(&report)))?,
    }
    let threshold = match args.fail_on {
        Threshold::Error => Severity::Error,
        Threshold::Warning => Severity::Warning,
        Threshold::Hint => Severity::Hint,
    };
    let fails = report.diagnostics.iter().any(|finding| finding.severity >= threshold);
    Ok(if status == Status::Success && fails { Status::Failure } else { status })
}

fn last_line(Report { diagnostics, summary }: &Report) -> String {
    let counts = [Severity::Error, Severity::Warning, Severity::Hint].into_iter().filter_map(|severity| {
        let count = diagnostics.iter().filter(|finding| finding.severity == severity).count();
        (count > 0).then(|| counted(count, &severity.to_string()))
    });
    let found = if diagnostics.is_empty() { "No findings".to_owned() } else { counts.collect::<Vec<_>>().join(", ") };
    format!(
        "{found} in {}. Fully analyzed {} of {}.\n",
        counted(summary.files, "file"),
        summary.complete,
        counted(summary.kernels, "kernel")
    )
}
