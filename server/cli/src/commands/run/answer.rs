//! What `run` prints, and its status.

use haloscope_exec::{Executor, Failure, Report};
use haloscope_ide::{Finding, Place};
use serde::Serialize;
use serde_json::json;

use super::subject::Subject;
use crate::args::{Format, RunArgs};
use crate::{Outcome, Status, output, render};

pub(super) fn failure(subject: &Subject<'_>, failure: Failure, args: &RunArgs) -> Outcome {
    match failure {
        Failure::Refused(diagnostics) => refusal(&subject.findings(diagnostics), args),
        Failure::Unusable(message) => Err(message),
    }
}

pub(super) fn refusal(findings: &[Finding], args: &RunArgs) -> Outcome {
    match args.format {
        Format::Json => output::json(&json!({ "diagnostics": findings }))?,
        Format::Text => output::print(&render::with_excerpts(findings))?,
    }
    Ok(Status::Failure)
}

pub(super) fn source(subject: &Subject<'_>, source: &str, args: &RunArgs) -> Outcome {
    let executor = args.executor.filter(|&own| own != Executor::Auto).unwrap_or(Executor::Cpu);
    match args.format {
        Format::Json => {
            output::json(&json!({ "kernel": subject.kernel().name.as_str(), "executor": executor, "source": source }))?
        }
        Format::Text => output::print(source)?,
    }
    Ok(Status::Success)
}

pub(super) fn report(subject: &Subject<'_>, report: &Report, args: &RunArgs) -> Outcome {
    #[derive(Serialize)]
    struct Answer<'a> {
        #[serde(flatten)]
        report: &'a Report,
        built_at: &'a Option<Place>,
        diagnostics: Vec<Finding>,
    }
    let diagnostics = subject.findings(report.warnings.clone());
    match args.format {
        Format::Json => output::json(&Answer { report, built_at: &subject.site, diagnostics })?,
        Format::Text => {
            output::log(&render::with_excerpts(&diagnostics));
            output::print(&render::run_report(report, subject.site.as_ref()))?;
        }
    }
    let agrees = report.comparisons.iter().all(|comparison| comparison.mismatches == 0);
    Ok(if agrees { Status::Success } else { Status::Failure })
}
