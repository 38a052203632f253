//! `run`: the parent that watches, and the worker that does it.

use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use haloscope_exec::{Blocks, Executor, Failure, Input, Options, Plan, RUN_FAILED, Report, Setup, Tolerance};
use haloscope_ide::{
    Actual, Analysis, Exact, Finding, Host, Language, OperatorSite, Place, Procedure, Program, STACK_BYTES, Variant,
    workspace_of,
};
use haloscope_ir::operator::Operator;
use haloscope_ir::{Diagnostic, Kernel, Name, Scalar};
use serde::Serialize;
use serde_json::json;

use super::inspect::{kernel_names, no_such_kernel};
use crate::args::{Format, Origin, RunArgs};
use crate::child::{self, Job};
use crate::{Outcome, Status, output, render, targets, writing};

const DEFAULT_REPEAT: u32 = 3;
const DEFAULT_TUNING_SECONDS: f64 = 2.0;

pub fn run(args: RunArgs) -> Outcome {
    let job = Job { args, overlays: Vec::new(), folders: Vec::new() };
    let status = super::runtime()?.block_on(child::run(&job, Stdio::inherit))?.status;
    let known = [Status::Success, Status::Failure, Status::Unusable];
    if let Some(ended) = known.into_iter().find(|&known| status.code() == Some(known as i32)) {
        return Ok(ended);
    }
    let analysis = analyze(&job, job.args.kernel.as_deref())?;
    let subject = Subject::choose(&job, &analysis)?;
    subject.refuse(vec![RUN_FAILED.at(subject.kernel().name_span, format!("the run crashed ({status})"))])
}

pub fn worker() -> Outcome {
    let mut line = String::new();
    io::stdin().read_line(&mut line).map_err(|error| format!("cannot read the job: {error}"))?;
    let job: Job = serde_json::from_str(&line).map_err(|error| format!("cannot read the job: {error}"))?;
    std::thread::spawn(|| {
        _ = io::copy(&mut io::stdin(), &mut io::sink());
        std::process::exit(Status::Failure as i32);
    });
    let analysis = analyze(&job, job.args.kernel.as_deref())?;
    Subject::choose(&job, &analysis)?.run()
}

fn analyze(job: &Job, kernel: Option<&str>) -> Result<Analysis, String> {
    let (host, file) = (Host::default(), &job.args.file);
    let workspace = workspace_of(file, &job.folders, &job.args.shared.overrides());
    let snapshot = host.snapshot(job.overlays.iter().map(|(path, text)| host.overlay(path, text.clone())));
    let analysis = snapshot.analyze(&workspace.map_err(|error| error.to_string())?.into(), file, kernel);
    analysis.map_err(|error| format!("cannot read {}: {error}", file.display()))
}

/// Preparing a kernel has the limits of any analysis.
fn within_limits<T>(analysis: &Analysis, args: &RunArgs, work: impl FnOnce() -> T) -> Result<T, String> {
    analysis.within_limits(work).map_err(|cause| format!("cannot run {}: {cause}", args.file.display()))
}

/// The kernel to run, in one of the ways in which it is built.
struct Subject<'a> {
    args: &'a RunArgs,
    analysis: &'a Analysis,
    source: Source<'a>,
    /// Where this variant is built, if the kernel is also built differently.
    site: Option<Place>,
}

enum Source<'a> {
    Stencil(&'a Variant),
    Routine(Procedure<'a>, Box<Exact>),
    Program(Box<Program>),
    /// With the numbers that stand in for the arguments which are not given.
    Operator(&'a Kernel, &'a Arc<Operator>, Vec<(Name, Scalar)>),
}

/// A kernel of the file.
#[derive(Clone, Copy)]
enum Candidate<'a> {
    Stencil(&'a [Variant]),
    Routine(Procedure<'a>),
    Program(&'a Program),
    Operator(&'a OperatorSite),
}

impl<'a> Subject<'a> {
    fn choose(job: &'a Job, analysis: &'a Analysis) -> Result<Subject<'a>, String> {
        within_limits(analysis, &job.args, || Subject::find(job, analysis))?
    }

    fn find(job: &'a Job, analysis: &'a Analysis) -> Result<Subject<'a>, String> {
        let args = &job.args;
        let line = |candidate: &Candidate<'_>| match candidate {
            Candidate::Stencil(variants) => analysis.place(variants[0].kernel.name_span).line,
            Candidate::Program(program) => analysis.place(program.kernel.name_span).line,
            Candidate::Operator(site) => analysis.place(site.outline.name_span).line,
            Candidate::Routine(routine) => analysis.place(routine.kernel().name_span).line,
        };
        let candidates = analysis.stencils().map(Candidate::Stencil).chain(analysis.routines().map(Candidate::Routine));
        let candidates = candidates.chain(analysis.programs().iter().map(Candidate::Program));
        let candidates = candidates.chain(analysis.operators().iter().map(Candidate::Operator));
        let found: Vec<_> = candidates.filter(|own| args.line.is_none_or(|wanted| line(own) == wanted)).collect();
        let problem = match (&found[..], &args.kernel, args.line) {
            (&[Candidate::Stencil(variants)], ..) => {
                let can_run =
                    |variant: &&Variant| variant.kernel.gaps.is_empty() && Analysis::errors(variant).is_empty();
                let variant = variants.iter().find(can_run).unwrap_or(&variants[0]);
                let site = variant.site.filter(|_| variants.len() > 1).map(|site| analysis.place(site));
                return Ok(Subject { args, analysis, source: Source::Stencil(variant), site });
            }
            (&[Candidate::Routine(routine)], ..) => {
                let source = Source::Routine(routine, Box::new(routine.exact()));
                return Ok(Subject { args, analysis, source, site: None });
            }
            (&[Candidate::Program(program)], ..) => {
                let actual = |(name, text): &(String, String)| {
                    let (dtype, rank) = input(text)?.kind()?;
                    Some(Actual { name: name.into(), dtype, rank })
                };
                let program = analysis.specialized(program, &Vec::from_iter(args.args.iter().filter_map(actual)));
                let source = Source::Program(Box::new(program.expect("the program is one of this file")));
                return Ok(Subject { args, analysis, source, site: None });
            }
            (&[Candidate::Operator(site)], ..) => {
                // An editor's action asks for no values, so it takes those of the file's own launch.
                let is_action = !job.overlays.is_empty() && args.args.is_empty();
                let numbers = if is_action { analysis.scripted_arguments(site.operator()) } else { Vec::new() };
                let source = Source::Operator(&site.outline, site.operator(), numbers);
                return Ok(Subject { args, analysis, source, site: None });
            }
            ([], _, Some(line)) => format!("no such kernel starts on line {line}"),
            ([], Some(name), _) => no_such_kernel(name, &kernel_names(&analyze(job, None)?)),
            ([], None, _) => "there is no kernel in it".to_owned(),
            (_, Some(name), _) => {
                let lines: Vec<_> = found.iter().map(|own| line(own).to_string()).collect();
                format!("there is a `{name}` on each of the lines {}; choose one with --line", lines.join(", "))
            }
            (_, None, _) => {
                format!("it has the kernels {}; choose one with --kernel", kernel_names(analysis).join(", "))
            }
        };
        Err(format!("{}: {problem}", args.file.display()))
    }

    fn kernel(&self) -> &Kernel {
        match &self.source {
            Source::Stencil(variant) => &variant.kernel,
            Source::Routine(_, exact) => &exact.outline,
            Source::Program(program) => &program.kernel,
            Source::Operator(outline, ..) => outline,
        }
    }

    fn plan(&self) -> Result<Plan, Failure> {
        match &self.source {
            Source::Stencil(variant) => Plan::of_stencil(&variant.kernel),
            Source::Routine(_, exact) => Ok(Plan::of_routine(exact.routine.clone()?)),
            Source::Program(program) => Ok(Plan::of_routine(program.exact()?)),
            Source::Operator(_, operator, _) => Plan::of_operator(operator),
        }
    }

    fn setup(&self, options: &mut Options) -> Result<Setup, Failure> {
        match &self.source {
            Source::Stencil(variant) => Setup::of_stencil(&variant.kernel, options),
            Source::Routine(_, exact) => Setup::of_routine(exact.routine.clone()?, options),
            Source::Program(program) => Setup::of_routine(program.exact()?, options),
            Source::Operator(_, operator, numbers) => {
                options.inputs.extend(numbers.iter().map(|(name, value)| (name.to_string(), Input::Scalar(*value))));
                Setup::of_operator(operator, options)
            }
        }
    }

    fn run(&self) -> Outcome {
        let mut options = options(self.args)?;
        if let Source::Program(program) = &self.source {
            // No other language has a number beyond int64, which would otherwise be read as a float.
            for ((name, input), (_, text)) in options.inputs.iter_mut().zip(&self.args.args) {
                let is_unsigned = program.parameters.iter().any(|own| own.name == *name && own.dtype == Some("uint64"));
                text.trim()
                    .parse::<u64>()
                    .into_iter()
                    .filter(|_| is_unsigned)
                    .for_each(|own| *input = Input::Scalar(Scalar::Int(own as i64)));
            }
        }

        let (kernel, errors) = within_limits(self.analysis, self.args, || match self.source {
            Source::Stencil(variant) => (&variant.kernel, Analysis::errors(variant)),
            Source::Routine(routine, _) => (routine.kernel(), routine.errors()),
            Source::Program(ref program) => (&program.kernel, Analysis::program_errors(program)),
            Source::Operator(outline, operator, _) => (outline, self.analysis.operator_errors(operator)),
        })?;
        if !errors.is_empty() {
            return self.refuse_with(self.findings_in(kernel, errors));
        }
        let done = if self.args.emit {
            let emit = || self.plan().and_then(|plan| haloscope_exec::emit(&plan, options.executor));
            let source = within_limits(self.analysis, self.args, emit)?;
            source.map(|source| self.show_source(&source, options.executor))
        } else {
            let roots = self.roots_to_keep()?;
            let setup = within_limits(self.analysis, self.args, || self.setup(&mut options))?;
            let report = setup.and_then(|setup| self.within_time(setup, options));
            report.map(|report| self.write_outputs(&report, &roots).and_then(|()| self.show(&report)))
        };
        done.unwrap_or_else(|failure| match failure {
            Failure::Refused(diagnostics) => self.refuse(diagnostics),
            Failure::Unusable(message) => Err(message),
        })
    }

    /// A run that overstays is left behind, and ends with this process.
    fn within_time(&self, setup: Setup, options: Options) -> Result<Report, Failure> {
        let (sender, receiver) = mpsc::channel();
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let started = thread.spawn(move || _ = sender.send(haloscope_exec::run(&setup, &options)));
        started.map_err(|error| Failure::Unusable(format!("cannot start a thread: {error}")))?;
        let seconds = self.args.timeout.unwrap_or(f64::INFINITY);
        receiver.recv_timeout(duration(seconds)).unwrap_or_else(|error| {
            let message = match error {
                RecvTimeoutError::Timeout => format!("the run timed out after {seconds} s"),
                RecvTimeoutError::Disconnected => "an internal error stopped the run".to_owned(),
            };
            Err(RUN_FAILED.at(self.kernel().name_span, message).into())
        })
    }

    fn write_outputs(&self, report: &Report, roots: &[PathBuf]) -> Result<(), String> {
        writing::stream_all(report.output_files(), roots)?;
        // A kernel may write no array.
        self.args.out.iter().try_for_each(|folder| {
            std::fs::create_dir_all(folder).map_err(|error| format!("cannot write {}: {error}", folder.display()))
        })
    }

    /// Those of the workspace, if there are outputs. A link out of it is refused now, and not after a long run.
    fn roots_to_keep(&self) -> Result<Vec<PathBuf>, String> {
        let Some(folder) = &self.args.out else { return Ok(Vec::new()) };
        let roots = targets::roots_around(std::slice::from_ref(&self.args.file), &self.args.shared)?;
        writing::follow(folder, &roots).map(|_| roots)
    }

    fn findings(&self, diagnostics: Vec<Diagnostic>) -> Vec<Finding> {
        self.findings_in(self.kernel(), diagnostics)
    }

    /// `kernel` has the calls that the spans refer to.
    fn findings_in(&self, kernel: &Kernel, diagnostics: Vec<Diagnostic>) -> Vec<Finding> {
        let mut findings = diagnostics.into_iter().map(|own| self.analysis.finding(kernel, own)).collect();
        Finding::sort_and_merge(&mut findings);
        findings
    }

    fn refuse(&self, diagnostics: Vec<Diagnostic>) -> Outcome {
        self.refuse_with(self.findings(diagnostics))
    }

    fn refuse_with(&self, findings: Vec<Finding>) -> Outcome {
        match self.args.format {
            Format::Json => output::json(&json!({ "diagnostics": findings }))?,
            Format::Text => output::print(&render::with_excerpts(&findings))?,
        }
        Ok(Status::Failure)
    }

    fn show_source(&self, source: &str, executor: Executor) -> Outcome {
        let executor = if executor == Executor::Auto { Executor::Cpu } else { executor };
        match self.args.format {
            Format::Json => {
                output::json(&json!({ "kernel": self.kernel().name.as_str(), "executor": executor, "source": source }))?
            }
            Format::Text => output::print(source)?,
        }
        Ok(Status::Success)
    }

    fn show(&self, report: &Report) -> Outcome {
        #[derive(Serialize)]
        struct Answer<'a> {
            #[serde(flatten)]
            report: &'a Report,
            built_at: &'a Option<Place>,
            diagnostics: Vec<Finding>,
        }
        let diagnostics = self.findings(report.warnings.clone());
        match self.args.format {
            Format::Json => output::json(&Answer { report, built_at: &self.site, diagnostics })?,
            Format::Text => {
                output::log(&render::with_excerpts(&diagnostics));
                output::print(&render::run_report(report, self.site.as_ref()))?;
            }
        }
        Ok(if report.comparisons.iter().all(|comparison| comparison.mismatches == 0) {
            Status::Success
        } else {
            Status::Failure
        })
    }
}

fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)
}

fn options(args: &RunArgs) -> Result<Options, String> {
    let (mut origin, mut origins) = (None, Vec::new());
    for given in args.origins.iter().cloned() {
        match given {
            Origin::All(all) => origin = Some(all),
            Origin::Of(name, own) => origins.push((name, own)),
        }
    }
    let ignores_case = Language::of_path(&args.file) == Some(Language::Fortran);
    let spelt = |name: &String| if ignores_case { name.to_lowercase() } else { name.clone() };
    let mut inputs: Vec<(String, Input)> = Vec::new();
    for (name, text) in &args.args {
        let name = spelt(name);
        if inputs.iter().any(|(other, _)| *other == name) {
            return Err(format!("--arg gives `{name}` twice"));
        }
        inputs.push((
            name.clone(),
            input(text).ok_or_else(|| format!("--arg {name}: `{text}` is not a number, True, False or a .npy file"))?,
        ));
    }
    Ok(Options {
        executor: args.executor.unwrap_or(Executor::Auto),
        device: args.device.clone(),
        domain: args.domain,
        origin,
        origins,
        inputs,
        out: args.out.clone(),
        repeat: args.repeat.unwrap_or(DEFAULT_REPEAT),
        threads: args.threads,
        blocks: Blocks(args.blocks.iter().flat_map(|blocks| blocks.0.clone()).collect()),
        autotune: args.autotune.then(|| duration(args.autotune_budget.unwrap_or(DEFAULT_TUNING_SECONDS))),
        seed: args.seed,
        verify: args.verify,
        slices: args.slices,
        expected: args.expected.iter().map(|(name, path)| (spelt(name), path.into())).collect(),
        tolerance: Tolerance { rtol: args.rtol, atol: args.atol, equal_nan: args.equal_nan },
    })
}

fn input(text: &str) -> Option<Input> {
    let number = text.trim().replace('_', "").to_lowercase();
    // Fortran's `.true.` and `1d-3` are taken too.
    let scalar = (number.trim_matches('.').parse().map(Scalar::Bool))
        .or_else(|_| number.parse().map(Scalar::Int))
        .or_else(|_| number.replace('d', "e").parse().map(Scalar::Float));
    let is_file = || number.ends_with(".npy") || std::path::Path::new(text).is_file();
    scalar.ok().map(Input::Scalar).or_else(|| is_file().then(|| Input::File(text.into())))
}
