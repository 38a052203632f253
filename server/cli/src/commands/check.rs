use std::collections::{BTreeSet, HashSet};
use std::io::Read;
use std::path::PathBuf;

use haloscope_ide::{Finding, Severity, Snapshot, canonical, decode};
use haloscope_ir::{counted, did_you_mean};
use serde::{Serialize, Serializer};

use super::explain::find_rule;
use crate::args::{CheckArgs, CheckFormat, Threshold};
use crate::fixes::Fixes;
use crate::output::Verbatim;
use crate::targets::{self, Target};
use crate::{Outcome, Status, baseline, output, render};

#[derive(Default, Serialize)]
struct Report {
    diagnostics: Vec<Finding>,
    summary: Summary,
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_text")]
    diff: Option<Vec<u8>>,
}

fn as_text<S: Serializer>(bytes: &Option<Vec<u8>>, serializer: S) -> Result<S::Ok, S::Error> {
    bytes.as_deref().map(String::from_utf8_lossy).serialize(serializer)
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
    let (mut targets, mut snapshot, piped) = inputs(args)?;
    targets.retain(|target| !(args.force_exclude && target.is_excluded()));
    let named = args.stdin_filename.as_ref().map_or(&args.paths[..], std::slice::from_ref);
    let (mut report, roots) = (Report::default(), || targets::roots_around(named, &args.shared));
    if args.fix || args.diff {
        let is_wanted =
            |finding: &Finding| is_wanted(finding) && known.as_ref().is_none_or(|known| !known.lists(finding));
        let fixes = Fixes::find(args, &targets, &snapshot, piped.as_deref(), is_wanted)?;
        if args.diff {
            report.diff = Some(fixes.patch());
        } else {
            snapshot = fixes.make(named, &roots()?)?;
        }
    }
    let (files, status) = targets::analyze(&targets, snapshot, None, |analysis| {
        let findings = analysis.findings();
        (findings, analysis.kernels().map(|(name, is_complete)| (name.to_owned(), is_complete)).collect::<Vec<_>>())
    })?;
    let mut names = BTreeSet::new();
    for (findings, kernels) in files {
        report.diagnostics.extend(findings.into_iter().filter(is_wanted));
        report.summary.files += 1;
        report.summary.kernels += kernels.len();
        report.summary.complete += kernels.iter().filter(|&&(_, is_complete)| is_complete).count();
        names.extend(kernels.into_iter().map(|(name, _)| name));
    }
    warn_of_absent_kernels(named, &targets, &names);
    if let Some(path) = &args.write_baseline {
        if status != Status::Success {
            return Err(format!("{} was not written, as it would be incomplete", path.display()));
        }
        baseline::write(path, &report.diagnostics, &roots()?)?;
        output::log(&format!("Listed {} in {}.\n", counted(report.diagnostics.len(), "finding"), path.display()));
        report.diagnostics.clear();
    }
    known.into_iter().for_each(|known| known.remove_from(&mut report.diagnostics));
    print(&report, args)?;
    let threshold = match args.fail_on {
        Threshold::Error => Severity::Error,
        Threshold::Warning => Severity::Warning,
        Threshold::Hint => Severity::Hint,
    };
    let fails = report.diagnostics.iter().any(|finding| finding.severity >= threshold);
    Ok(if status == Status::Success && fails { Status::Failure } else { status })
}

/// Only a check of a configuration's whole folder can tell that a kernel it names is not there.
fn warn_of_absent_kernels(named: &[PathBuf], targets: &[Target], found: &BTreeSet<String>) {
    let mut unjudged: HashSet<_> = named.iter().map(|path| canonical(path)).collect();
    for Target { workspace, .. } in targets {
        let configuration = &workspace.policy.path;
        if configuration.parent().is_some_and(|folder| unjudged.remove(folder)) {
            for name in workspace.configured_kernels().filter(|&name| !found.contains(name)) {
                let (file, advice) = (configuration.display(), did_you_mean(name, found.iter().map(String::as_str)));
                output::warning(&format!(
                    "{file} has settings for `{name}`, but no checked kernel has that name{advice}"
                ));
            }
        }
    }
}

/// The bytes of standard input, if that is what is checked.
type Piped = Option<Vec<u8>>;

fn inputs(args: &CheckArgs) -> Result<(Vec<Target>, Snapshot, Piped), String> {
    let Some(path) = &args.stdin_filename else {
        if args.paths.iter().any(|path| path.as_os_str() == "-") {
            return Err("to check standard input, give its file's name with --stdin-filename".to_owned());
        }
        return Ok((targets::collect(&args.paths, &args.shared)?, targets::on_disk(), None));
    };
    let mut bytes = Vec::new();
    let text = std::io::stdin().read_to_end(&mut bytes).and_then(|_| decode(&bytes));
    let text = text.map_err(|error| format!("cannot read standard input: {error}"))?;
    let snapshot = targets::on_disk().with([(canonical(path), text)]);
    Ok((vec![Target::named(path, &args.shared)?], snapshot, Some(bytes)))
}

fn print(report: &Report, args: &CheckArgs) -> Result<(), String> {
    let (findings, last_line) = (&report.diagnostics, last_line(report));
    if let Some(patch) = report.diff.as_ref().filter(|_| !matches!(args.format, CheckFormat::Json)) {
        output::print_bytes(patch)?;
        output::log(&last_line);
        return Ok(());
    }
    let text = match args.format {
        CheckFormat::Text => render::with_excerpts(findings).0 + &last_line,
        CheckFormat::Concise => render::concise(findings) + &last_line,
        CheckFormat::Github => render::github(findings) + &last_line,
        CheckFormat::Json => output::json_text(report)?,
        CheckFormat::Sarif => format!("{:#}\n", render::sarif(findings)),
        CheckFormat::Gitlab => format!("{:#}\n", render::gitlab(findings)),
    };
    let stdout_has_source = args.stdin_filename.is_some() && args.fix && !args.diff;
    if stdout_has_source {
        output::log(&Verbatim(text));
    } else {
        output::print(&Verbatim(text))?;
    }
    if matches!(args.format, CheckFormat::Sarif | CheckFormat::Gitlab) {
        output::log(&last_line);
    }
    Ok(())
}

fn last_line(Report { diagnostics, summary, .. }: &Report) -> String {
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
