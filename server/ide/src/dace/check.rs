use std::collections::BTreeSet;

use haloscope_analysis::maps;
use haloscope_analysis::rules::{UNUSED_PARAMETER, describe_gap};
use haloscope_ir::exact::{Expr, ExprKind};
use haloscope_ir::rules::NOT_ANALYZED;
use haloscope_ir::{Diagnostic, Severity};
use haloscope_python::dace::{Parameter, Program};
use haloscope_python::syntax;

use crate::suppression::Suppressions;
use crate::{Analysis, Finding};

impl Analysis {
    pub(crate) fn program_findings(&self, suppressions: &mut Suppressions<'_>) -> Vec<Finding> {
        let mut findings = Vec::new();
        for program in &self.dace_programs {
            let (kernel, function) = (&program.kernel, &program.function);
            let gaps = kernel.distinct_gaps(|_| true).filter_map(|gap| describe_gap(gap, &NOT_ANALYZED));
            // Types that are listed in the decorator would have to go with their parameters.
            let lists_types = function.decorators.iter().any(|own| matches!(own.kind, syntax::ExprKind::Call(..)));
            let diagnostics = problems(program).into_iter().chain(gaps).chain(unused(program)).collect();
            for mut finding in self.with_fixes(function, kernel, diagnostics) {
                finding.fix.take_if(|_| lists_types);
                findings.extend((!suppressions.silence(&finding, kernel)).then_some(finding));
            }
        }
        for program in self.dace_programs.iter().filter(|program| program.kernel.is_complete()) {
            findings.extend(suppressions.unused_in(&program.kernel).map(|unused| Finding::of_file(self, unused)));
        }
        findings
    }

    /// Any of these keeps it from running. No comment silences them.
    pub fn program_errors(program: &Program) -> Vec<Diagnostic> {
        problems(program).into_iter().filter(|diagnostic| diagnostic.severity == Severity::Error).collect()
    }
}

fn problems(program: &Program) -> Vec<Diagnostic> {
    [program.diagnostics.clone(), maps::check(&program.routine, &program.uses)].concat()
}

fn unused(program: &Program) -> impl Iterator<Item = Diagnostic> {
    // An array may be there to give a symbol its value, and a scalar may be that symbol.
    let sizes = |parameter: &Parameter| program.routine[parameter.var].dimensions().iter().map(|bounds| &bounds.upper);
    let mut derived = BTreeSet::new();
    for size in program.parameters.iter().filter(|own| own.is_named).flat_map(sizes) {
        size.walk(&mut |part| derived.extend(part.var()));
    }
    let is_underived = move |part: &Expr| matches!(part.kind, ExprKind::Given(symbol) if !derived.contains(&symbol));
    let used: BTreeSet<_> = program.uses.iter().map(|own| own.var).collect();
    let gives_a_symbol =
        move |own: &Parameter| used.contains(&own.var) || sizes(own).any(|size| size.any(&is_underived));

    let is_read_whole = !program.kernel.has_unread_source();
    let unused = program.parameters.iter().filter(move |own| is_read_whole && !own.is_named && !gives_a_symbol(own));
    unused.map(|Parameter { name, span, is_scalar, .. }| {
        let noun = if *is_scalar { "parameter" } else { "array" };
        UNUSED_PARAMETER.at(*span, format!("the {noun} `{name}` is never used")).about(name.clone())
    })
}
