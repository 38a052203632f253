//! `run`: the parent that watches, and the worker that does it.

mod answer;
mod options;
mod subject;

use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::mpsc::{self, RecvTimeoutError};

use haloscope_exec::{Failure, Prepared, RUN_FAILED, Report};
use haloscope_ide::{Analysis, Finding, Host, STACK_BYTES, workspace_of};

use self::options::{duration, options};
use self::subject::Subject;
use crate::args::RunArgs;
use crate::child::{self, Job};
use crate::progress::Progress;
use crate::{Outcome, Status, targets, writing};

/// What is left to do once a kernel is prepared.
enum Task {
    Refuse(Vec<Finding>),
    Show(String),
    /// With the roots of the workspace, which no output may leave by a link.
    Run(Box<Prepared>, Vec<PathBuf>),
}

pub fn run(args: RunArgs) -> Outcome {
    let job = Job { args, overlays: Vec::new(), folders: Vec::new() };
    let status = super::runtime()?.block_on(child::run(&job, Stdio::inherit))?.status;
    let known = [Status::Success, Status::Failure, Status::Unusable];
    if let Some(ended) = known.into_iter().find(|&known| status.code() == Some(known as i32)) {
        return Ok(ended);
    }
    let analysis = analyze(&job, job.args.kernel.as_deref())?;
    let subject = within_limits(&analysis, &job.args, || Subject::choose(&job, &analysis))?;
    answer::failure(&subject, failed(&subject, format!("the run crashed ({status})")), &job.args)
}

pub fn worker() -> Outcome {
    let mut line = String::new();
    io::stdin().read_line(&mut line).map_err(|error| format!("cannot read the job: {error}"))?;
    let job: Job = serde_json::from_str(&line).map_err(|error| format!("cannot read the job: {error}"))?;
    std::thread::spawn(|| {
        _ = io::copy(&mut io::stdin(), &mut io::sink());
        std::process::exit(Status::Failure as i32);
    });
    let (args, analysis) = (&job.args, analyze(&job, job.args.kernel.as_deref())?);
    let (task, subject) = within_limits(&analysis, args, || {
        let subject = Subject::choose(&job, &analysis)?;
        Ok((prepare(&subject, args), subject))
    })?;
    match task {
        Ok(Task::Refuse(errors)) => answer::refusal(&errors, args),
        Ok(Task::Show(source)) => answer::source(&subject, &source, args),
        Ok(Task::Run(prepared, roots)) => match run_in_time(&subject, prepared, args) {
            Ok(report) => write_outputs(&report, &roots, args).and_then(|()| answer::report(&subject, &report, args)),
            Err(failure) => answer::failure(&subject, failure, args),
        },
        Err(failure) => answer::failure(&subject, failure, args),
    }
}

fn analyze(job: &Job, kernel: Option<&str>) -> Result<Analysis, String> {
    let (host, file) = (Host::default(), &job.args.file);
    let workspace = workspace_of(file, &job.folders, &job.args.shared.overrides());
    let snapshot = host.snapshot(job.overlays.iter().map(|(path, text)| host.overlay(path, text.clone())));
    let analysis = snapshot.analyze(&workspace.map_err(|error| error.to_string())?.into(), file, kernel);
    analysis.map_err(|error| format!("cannot read {}: {error}", file.display()))
}

/// All that comes before the compiler shares what the analysis has left of the file's allowance.
fn within_limits<T>(
    analysis: &Analysis,
    args: &RunArgs,
    work: impl FnOnce() -> Result<T, String>,
) -> Result<T, String> {
    analysis.within_limits(work).map_err(|cause| format!("cannot run {}: {cause}", args.file.display()))?
}

fn prepare(subject: &Subject<'_>, args: &RunArgs) -> Result<Task, Failure> {
    let mut options = options(args).map_err(Failure::Unusable)?;
    let errors = subject.errors();
    if !errors.is_empty() {
        return Ok(Task::Refuse(errors));
    }
    if args.emit {
        return haloscope_exec::emit(&subject.plan()?, options.executor).map(Task::Show);
    }
    let roots = roots_to_keep(args).map_err(Failure::Unusable)?;
    let setup = subject.setup(&mut options)?;
    Ok(Task::Run(Box::new(Prepared::new(setup, options)?), roots))
}

/// Those of the workspace, if there are outputs. A link out of it is refused now, and not after a long run.
fn roots_to_keep(args: &RunArgs) -> Result<Vec<PathBuf>, String> {
    let Some(folder) = &args.out else { return Ok(Vec::new()) };
    let roots = targets::roots_around(std::slice::from_ref(&args.file), &args.shared)?;
    writing::follow(folder, &roots).map(|_| roots)
}

/// A run that overstays is left behind, and ends with this process.
fn run_in_time(subject: &Subject<'_>, prepared: Box<Prepared>, args: &RunArgs) -> Result<Report, Failure> {
    let (_progress, (sender, receiver)) = (Progress::start("Running", None), mpsc::channel());
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    let started = thread.spawn(move || _ = sender.send(haloscope_exec::run(&prepared)));
    started.map_err(|error| Failure::Unusable(format!("cannot start a thread: {error}")))?;
    let seconds = args.timeout.unwrap_or(f64::INFINITY);
    receiver.recv_timeout(duration(seconds)).unwrap_or_else(|error| {
        let message = match error {
            RecvTimeoutError::Timeout => format!("the run timed out after {seconds} s"),
            RecvTimeoutError::Disconnected => "an internal error stopped the run".to_owned(),
        };
        Err(failed(subject, message))
    })
}

fn failed(subject: &Subject<'_>, message: String) -> Failure {
    RUN_FAILED.at(subject.kernel().name_span, message).into()
}

fn write_outputs(report: &Report, roots: &[PathBuf], args: &RunArgs) -> Result<(), String> {
    writing::stream_all(report.output_files(), roots)?;
    // A kernel may write no array.
    args.out.iter().try_for_each(|folder| {
        std::fs::create_dir_all(folder).map_err(|error| format!("cannot write {}: {error}", folder.display()))
    })
}
