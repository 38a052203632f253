//! The kernel to run, in whichever language it is.

use std::borrow::Cow;
use std::sync::Arc;

use haloscope_exec::{Failure, Input, Options, Plan, Setup};
use haloscope_ide::{Actual, Analysis, Exact, Finding, OperatorSite, Place, Procedure, Program, Variant};
use haloscope_ir::operator::Operator;
use haloscope_ir::{Diagnostic, Kernel, Name, Scalar};

use crate::child::Job;
use crate::commands::naming::{kernel_names, no_such_kernel};

/// A kernel, in one of the ways in which it is built.
pub(super) struct Subject<'a> {
    analysis: &'a Analysis,
    source: Source<'a>,
    /// Where this variant is built, if the kernel is also built differently.
    pub site: Option<Place>,
}

enum Source<'a> {
    Stencil(&'a Variant),
    Routine(Procedure<'a>, Box<Exact>),
    Program(Box<Cow<'a, Program>>),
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

impl<'a> Candidate<'a> {
    fn all(analysis: &'a Analysis) -> impl Iterator<Item = Candidate<'a>> {
        let stencils = analysis.stencils().map(Candidate::Stencil);
        stencils
            .chain(analysis.routines().map(Candidate::Routine))
            .chain(analysis.programs().iter().map(Candidate::Program))
            .chain(analysis.operators().iter().map(Candidate::Operator))
    }

    fn line(self, analysis: &Analysis) -> usize {
        let span = match self {
            Candidate::Stencil(variants) => variants[0].kernel.name_span,
            Candidate::Routine(routine) => routine.kernel().name_span,
            Candidate::Program(program) => program.kernel.name_span,
            Candidate::Operator(site) => site.outline.name_span,
        };
        analysis.place(span).line
    }
}

impl<'a> Subject<'a> {
    /// `analysis` has only the kernels with the name that `job` asks for.
    pub fn choose(job: &Job, analysis: &'a Analysis) -> Result<Subject<'a>, String> {
        let args = &job.args;
        let is_wanted = |own: &Candidate<'_>| args.line.is_none_or(|wanted| own.line(analysis) == wanted);
        let found: Vec<_> = Candidate::all(analysis).filter(is_wanted).collect();
        let problem = match (&found[..], &args.kernel, args.line) {
            (&[only], ..) => return Ok(Subject::of(only, job, analysis)),
            ([], _, Some(line)) => format!("no such kernel starts on line {line}"),
            ([], Some(name), _) => no_such_kernel(name, &kernel_names(&super::analyze(job, None)?)),
            ([], None, _) => "there is no kernel in it".to_owned(),
            (_, Some(name), _) => {
                let lines: Vec<_> = found.iter().map(|own| own.line(analysis).to_string()).collect();
                format!("there is a `{name}` on each of the lines {}; choose one with --line", lines.join(", "))
            }
            (_, None, _) => {
                format!("it has the kernels {}; choose one with --kernel", kernel_names(analysis).join(", "))
            }
        };
        Err(format!("{}: {problem}", args.file.display()))
    }

    fn of(candidate: Candidate<'a>, job: &Job, analysis: &'a Analysis) -> Subject<'a> {
        let mut site = None;
        let source = match candidate {
            Candidate::Stencil(variants) => {
                let can_run = |own: &&Variant| own.kernel.gaps.is_empty() && Analysis::errors(own).is_empty();
                let variant = variants.iter().find(can_run).unwrap_or(&variants[0]);
                site = variant.site.filter(|_| variants.len() > 1).map(|site| analysis.place(site));
                Source::Stencil(variant)
            }
            Candidate::Routine(routine) => Source::Routine(routine, Box::new(routine.exact())),
            Candidate::Program(program) => {
                let actual = |(name, text): &(String, String)| {
                    let (dtype, rank) = Input::parse(text)?.kind()?;
                    Some(Actual { name: name.into(), dtype, rank })
                };
                let program = analysis.specialized(program, &Vec::from_iter(job.args.args.iter().filter_map(actual)));
                Source::Program(Box::new(program))
            }
            Candidate::Operator(site) => {
                // An editor's action asks for no values, so it takes those of the file's own launch.
                let is_action = !job.overlays.is_empty() && job.args.args.is_empty();
                let numbers = if is_action { analysis.scripted_arguments(site.operator()) } else { Vec::new() };
                Source::Operator(&site.outline, site.operator(), numbers)
            }
        };
        Subject { analysis, source, site }
    }

    pub fn kernel(&self) -> &Kernel {
        match &self.source {
            Source::Stencil(variant) => &variant.kernel,
            Source::Routine(_, exact) => &exact.outline,
            Source::Program(program) => &program.kernel,
            Source::Operator(outline, ..) => outline,
        }
    }

    /// What keeps it from running, whatever the launch.
    pub fn errors(&self) -> Vec<Finding> {
        match &self.source {
            Source::Stencil(variant) => self.findings(Analysis::errors(variant)),
            Source::Routine(routine, _) => self.findings_in(routine.kernel(), routine.errors()),
            Source::Program(program) => self.findings(Analysis::program_errors(program)),
            Source::Operator(_, operator, _) => self.findings(self.analysis.operator_errors(operator)),
        }
    }

    pub fn plan(&self) -> Result<Plan, Failure> {
        match &self.source {
            Source::Stencil(variant) => Plan::of_stencil(&variant.kernel),
            Source::Routine(_, exact) => Ok(Plan::of_routine(exact.routine.clone()?)),
            Source::Program(program) => Ok(Plan::of_routine(program.exact()?)),
            Source::Operator(_, operator, _) => Plan::of_operator(operator),
        }
    }

    pub fn setup(&self, options: &mut Options) -> Result<Setup, Failure> {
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

    pub fn findings(&self, diagnostics: Vec<Diagnostic>) -> Vec<Finding> {
        self.findings_in(self.kernel(), diagnostics)
    }

    /// `kernel` has the calls that the spans refer to.
    fn findings_in(&self, kernel: &Kernel, diagnostics: Vec<Diagnostic>) -> Vec<Finding> {
        let mut findings = diagnostics.into_iter().map(|own| self.analysis.finding(kernel, own)).collect();
        Finding::sort_and_merge(&mut findings);
        findings
    }
}
