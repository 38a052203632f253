//! The findings on the calls that launch a stencil or a DaCe program.

use std::cell::OnceCell;

use haloscope_analysis::launch::{Formal, check_routine_call, check_stencil_call};
use haloscope_analysis::{Effects, Extents, Facts};
use haloscope_grammars::Language;
use haloscope_ir::{Diagnostic, SourceCall};
use haloscope_python::Project;
use haloscope_python::gtscript::Stencil;
use haloscope_python::launches::{Callee, Launched, launched, may_hold_launches};
use haloscope_python::syntax::{Function, ParameterKind};

use crate::suppression::Suppressions;
use crate::{Analysis, Finding};

impl Analysis {
    pub(crate) fn launch_findings(&self) -> Vec<Finding> {
        if Language::of_path(&self.path) != Some(Language::Python) || !may_hold_launches(&self.file.text) {
            return Vec::new();
        }
        let module = self.modules.module(&self.file);
        let mut suppressions = Suppressions::of(&self.file, module.comments.iter().cloned());
        let mut findings = Vec::new();
        for Launched { callee, calls } in
            launched(Project { sources: &self.sources, modules: &self.modules, workspace: &self.workspace }, &module)
        {
            let kernel = match &callee {
                Callee::Program(program, _) => &program.kernel,
                Callee::Stencil(stencil) => &stencil.variants[0].kernel,
            };
            if kernel.gaps.iter().any(|gap| gap.kind.hides_source()) {
                continue;
            }
            let errors = OnceCell::new();
            for diagnostic in calls.iter().flat_map(|call| check(&callee, call, &errors).unwrap_or_default()) {
                let finding = self.finding(kernel, diagnostic);
                let line = finding.place.line;
                findings.extend((!suppressions.silence_from(&finding, line..=line)).then_some(finding));
            }
        }
        findings
    }
}

/// `None` for a function that takes any arguments.
fn formals(function: &Function) -> Option<Vec<Formal>> {
    let formal = |own: &haloscope_python::syntax::Parameter| {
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

fn check(callee: &Callee, call: &SourceCall, errors: &OnceCell<Vec<Diagnostic>>) -> Option<Vec<Diagnostic>> {
    let (program, symbols) = match callee {
        Callee::Stencil(stencil) => return check_stencil(stencil, call),
        Callee::Program(program, symbols) => (program, symbols),
    };
    let mut formals = formals(&program.function)?;
    for (formal, parameter) in formals.iter_mut().zip(&program.parameters) {
        (formal.rank, formal.dtype) =
            (parameter.dtype.map(|_| parameter.shape.as_ref().map_or(0, Vec::len)), parameter.dtype);
    }
    let given = call
        .keywords
        .iter()
        .map(|(name, _)| name)
        .filter(|_| program.has_unknown_names || !program.kernel.is_complete());
    let spare: Vec<_> = symbols.iter().chain(given).cloned().collect();
    let mut found = check_routine_call(&program.routine, &formals, &spare, call);
    // What is wrong at any size has been reported where it stands.
    let own = || errors.get_or_init(|| Analysis::program_errors(program));
    found.retain(|diagnostic| {
        !own().iter().any(|error| diagnostic.related.iter().any(|label| label.span == error.span))
    });
    Some(found)
}

/// Only what is wrong for every build of the stencil, as the call may be of any.
fn check_stencil(stencil: &Stencil, call: &SourceCall) -> Option<Vec<Diagnostic>> {
    let mut common: Option<Vec<Diagnostic>> = None;
    for variant in stencil.variants.iter().filter(|variant| Analysis::errors(variant).is_empty()) {
        let effects = Effects::of(&variant.kernel);
        let found = check_stencil_call(
            Facts { effects: &effects, extents: &Extents::widest(&effects) },
            formals(&stencil.function)?,
            call,
        );
        let is_found =
            |own: &Diagnostic| found.iter().any(|other| other.rule == own.rule && other.subject == own.subject);
        common = Some(common.map_or(found.clone(), |earlier| earlier.into_iter().filter(is_found).collect()));
    }
    common
}
