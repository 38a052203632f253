//! Which routines can be run, and what a run needs of them.

use std::collections::HashSet;

use haloscope_analysis::AccessKind;
use haloscope_fortran::{Exact, ScopeRef};
use haloscope_ir::{Diagnostic, Kernel, Severity, Span};

use super::inspect::access;
use crate::Analysis;

/// A routine that is to be run.
#[derive(Clone, Copy)]
pub struct Procedure<'a> {
    analysis: &'a Analysis,
    scope: ScopeRef<'a>,
}

impl<'a> Procedure<'a> {
    pub fn kernel(self) -> &'a Kernel {
        &self.scope.program.lowered(self.scope.id()).kernel
    }

    /// Those that a compiler would refuse. A wrong directive or intent does not change what the statements compute.
    pub fn errors(self) -> Vec<Diagnostic> {
        let own = self.scope.program.lowered(self.scope.id()).diagnostics.iter();
        own.filter(|diagnostic| diagnostic.severity == Severity::Error).cloned().collect()
    }

    pub fn exact(self) -> Exact {
        let mut exact = self.scope.exact();
        if let Ok(routine) = &mut exact.routine {
            let trace = self.analysis.trace(self.scope.id());
            let overwritten = trace.kernel.parameters().filter(|&var| access(&trace, var) == AccessKind::Write);
            let names: HashSet<_> = overwritten.map(|var| &trace.kernel[var].name).collect();
            routine.arguments.iter_mut().for_each(|own| own.is_overwritten |= names.contains(&own.name));
        }
        exact
    }
}

impl Analysis {
    pub fn routines(&self) -> impl Iterator<Item = Procedure<'_>> {
        self.procedures().map(|scope| Procedure { analysis: self, scope })
    }

    /// The innermost routine at `span`, if it can be run.
    pub(crate) fn runnable_routine_at(&self, span: Span) -> Option<&Kernel> {
        let procedure = Procedure { analysis: self, scope: self.routine_at(span)? };
        (procedure.errors().is_empty() && procedure.scope.exact().routine.is_ok()).then(|| procedure.kernel())
    }
}
