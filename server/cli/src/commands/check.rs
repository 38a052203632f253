use std::io::Read;

use haloscope_ide::{Finding, Fixed, Severity, Snapshot, canonical};
use haloscope_ir::counted;
use serde::Serialize;

use super::explain::find_rule;
use crate::args::{CheckArgs, CheckFormat, Threshold};
use crate::targets::{self, Target};
use crate::{Outcome, Status, baseline, files, output, render};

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
    let known = args.baseline.as_deref().map(baseline::read).transpose()?;
    let (targets, mut snapshot, piped) = inputs(args)?;
    let mut print: fn(&str) -> Result<(), String> = output::print;
    if args.fix || args.diff {
        let files: Vec<_> = targets.iter().map(|target| (target.workspace.clone(), target.path.clone())).collect();
        let is_fixed = |finding: &Finding| {
            is_wanted(finding)
                && finding.fix.as_ref().is_some_and(|fix| fix.is_safe || args.unsafe_fixes)
                && known.as_ref().is_none_or(|known| !known.lists(finding))
        };
        let fixed =
            snapshot.fix_all(&files, is_fixed).map_err(|error| format!("cannot read a file to fix: {error}"))?;
        if let Some(status) = deliver(args, &fixed, piped.as_deref())? {
            return Ok(status);
        }
        snapshot = fixed.snapshot;
        if piped.is_some() {
            // Standard output has the fixed text.
            print = |text| {
                output::log(text);
                Ok(())
            };
        }
    }
    let (files, status) = targets::analyze(&targets, snapshot, None, |analysis| {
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
    if let Some(path) = args.write_baseline.as_ref().filter(|_| status == Status::Success) {
        baseline::write(path, &report.diagnostics)?;
        output::log(&format!("Listed {} in {}.\n", counted(report.diagnostics.len(), "finding"), path.display()));
        report.diagnostics.clear();
    }
    known.into_iter().for_each(|known| known.remove_from(&mut report.diagnostics));
    print(&match args.format {
        CheckFormat::Text => render::with_excerpts(&report.diagnostics) + &last_line(&report),
        CheckFormat::Concise => render::concise(&report.diagnostics) + &last_line(&report),
        CheckFormat::Github => render::github(&report.diagnostics) + &last_line(&report),
        CheckFormat::Json => output::json_text(&report)?,
        CheckFormat::Sarif => format!("{:#}\n", render::sarif(&report.diagnostics)),
        CheckFormat::Gitlab => format!("{:#}\n", render::gitlab(&report.diagnostics)),
    })?;
    if matches!(args.format, CheckFormat::Sarif | CheckFormat::Gitlab) {
        output::log(&last_line(&report));
    }
    let threshold = match args.fail_on {
        Threshold::Error => Severity::Error,
        Threshold::Warning => Severity::Warning,
        Threshold::Hint => Severity::Hint,
    };
    let fails = report.diagnostics.iter().any(|finding| finding.severity >= threshold);
    Ok(if status == Status::Success && fails { Status::Failure } else { status })
}

/// With the text of standard input, if that is what is checked.
fn inputs(args: &CheckArgs) -> Result<(Vec<Target>, Snapshot, Option<String>), String> {
    let Some(path) = &args.stdin_filename else {
        return Ok((targets::collect(&args.paths, &args.shared)?, targets::on_disk(), None));
    };
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes).map_err(|error| format!("cannot read standard input: {error}"))?;
    if args.fix && std::str::from_utf8(&bytes).is_err() {
        return Err("standard input is not UTF-8, so its fixed text cannot be printed".to_owned());
    }
    let text = String::from_utf8_lossy(&bytes).into_owned();
    let snapshot = targets::on_disk().with([(canonical(path), text.trim_start_matches('\u{feff}').to_owned())]);
    Ok((vec![Target::named(path, &args.shared)?], snapshot, Some(text)))
}

/// Prints or writes the fixes. Gives the status where the command ends with that.
fn deliver(
    args: &CheckArgs,
    Fixed { change, count, .. }: &Fixed,
    piped: Option<&str>,
) -> Result<Option<Status>, String> {
    let versions = match args.stdin_filename.as_deref().map(canonical).zip(piped) {
        None => files::versions(change)?,
        Some((path, _)) if change.files.iter().any(|own| own.file.path != path) => {
            return Err("a fix needs to change other files than standard input".to_owned());
        }
        Some((path, text)) => {
            let mark = &text[..text.len() - text.trim_start_matches('\u{feff}').len()];
            vec![(
                path,
                [text.to_owned(), change.files.first().map_or(text.to_owned(), |own| mark.to_owned() + &own.result())]
                    .map(String::into_bytes),
            )]
        }
    };
    if args.diff {
        output::print_bytes(&if *count == 0 { Vec::new() } else { files::patch(&versions) })?;
        output::log(&format!("Would fix {}.\n", counted(count, "finding")));
        return Ok(Some(if *count == 0 { Status::Success } else { Status::Failure }));
    }
    let after: Vec<_> = versions.into_iter().map(|(path, [_, after])| (path, after)).collect();
    if piped.is_some() { output::print_bytes(&after[0].1) } else { files::write_all(&after) }?;
    output::log(&format!("Fixed {}.\n", counted(count, "finding")));
    Ok(None)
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
