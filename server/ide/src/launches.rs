//! The findings on the calls that launch a stencil or a DaCe program.

use std::cell::LazyCell;

use haloscope_analysis::exact::remove_dead_code;
use haloscope_analysis::launch::{Formal, check_routine_call, check_stencil_calls};
use haloscope_analysis::{Effects, Extents, Facts};
use haloscope_grammars::Language;
use haloscope_ir::{Diagnostic, Name, SourceCall};
use haloscope_python::dace::Program;
use haloscope_python::gtscript::{Stencil, Variant};
use haloscope_python::launches::{Callee, Launched, launched, may_hold_launches};
use haloscope_python::syntax::{Function, Parameter, ParameterKind};

use crate::suppression::Suppressions;
use crate::{Analysis, Finding};

impl Analysis {
    pub(crate) fn launch_findings(&self, suppressions: &mut Suppressions<'_>) -> Vec<Finding> {
        if Language::of_path(&self.path) != Some(Language::Python) || !may_hold_launches(&self.file.text) {
            return Vec::new();
        }
        let module = self.modules.module(&self.file);
        let mut findings = Vec::new();
        for Launched { callee, calls } in launched(self.project(), &module) {
            let kernel = match &callee {
                Callee::Program(program, _) => &program.kernel,
                Callee::Stencil(stencil) => &stencil.variants[0].kernel,
            };
            if kernel.has_unread_source() {
                continue;
            }
            let found = match &callee {
                Callee::Program(program, symbols) => check_program(program, symbols, &calls),
                Callee::Stencil(stencil) => check_stencil(stencil, &calls),
            };
            for diagnostic in found.unwrap_or_default() {
                let finding = self.finding(kernel, diagnostic);
                findings.extend((!suppressions.silence_alone(&finding)).then_some(finding));
            }
        }
        findings
    }
}

/// `None` for a function that takes any arguments.
fn formals(function: &Function) -> Option<Vec<Formal>> {
    let formal = |own: &Parameter| {
        let (name, is_positional, is_required) =
            (own.name.clone(), own.kind == ParameterKind::Positional, own.default.is_none());
        (own.kind != ParameterKind::Variadic && name != "self").then_some(Formal {
            name,
            is_positional,
            is_required,
            rank: None,
            dtype: None,
        })
    };
    function.parameters.iter().map(formal).collect()
}

fn check_program(program: &Program, symbols: &[Name], calls: &[SourceCall]) -> Option<Vec<Diagnostic>> {
    let mut formals = formals(&program.function)?;
    for (formal, parameter) in formals.iter_mut().zip(&program.parameters) {
        formal.rank = parameter.dtype.map(|_| parameter.shape.as_ref().map_or(0, Vec::len));
        formal.dtype = parameter.dtype;
    }
    let mut routine = program.routine.clone();
    remove_dead_code(&mut routine);
    let takes_any_name = program.has_unknown_names || !program.kernel.is_complete();
    let check = |call: &SourceCall| {
        let given = call.keywords.iter().map(|(name, _)| name).filter(|_| takes_any_name);
        let spare: Vec<_> = symbols.iter().chain(given).cloned().collect();
        check_routine_call(&routine, &formals, &spare, call)
    };
    let mut found: Vec<_> = calls.iter().flat_map(check).collect();
    // What is wrong at any size has been reported where it stands.
    let errors = LazyCell::new(|| Analysis::program_errors(program));
    found.retain(|own| !own.related.iter().any(|label| errors.iter().any(|error| error.span == label.span)));
    Some(found)
}

/// Only what is wrong for every build of the stencil, as a call may be of any.
fn check_stencil(stencil: &Stencil, calls: &[SourceCall]) -> Option<Vec<Diagnostic>> {
    let check = |variant: &Variant| {
        let effects = Effects::of(&variant.kernel);
        let facts = Facts { effects: &effects, extents: &Extents::widest(&effects) };
        Some(check_stencil_calls(facts, formals(&stencil.function)?, calls))
    };
    let mut builds = stencil.variants.iter().filter(|variant| Analysis::errors(variant).is_empty()).map(check);
    let mut common = builds.next()??;
    for build in builds {
        for (kept, found) in common.iter_mut().zip(build?) {
            kept.retain(|own| found.iter().any(|other| other.rule == own.rule && other.subject == own.subject));
        }
    }
    Some(common.concat())
}
