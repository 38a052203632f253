//! The answers for Fortran.

mod check;
mod drivers;
mod hover;
mod inspect;
mod navigation;
mod run;
mod stack;

use std::sync::Arc;

pub use drivers::Driver;
use haloscope_analysis::loops::{Summaries, Trace};
use haloscope_fortran::{Program, ScopeRef, Search};
use haloscope_grammars::has_extension;
use haloscope_ir::{RoutineId, Span};
use haloscope_source::Workspace;
pub use run::Procedure;
pub use stack::{StackFailure, StackReport, Transformed};

use crate::{Analysis, Snapshot};

pub(crate) struct Context {
    program: Program,
    summaries: Summaries,
}

impl Snapshot {
    pub(crate) fn program(&self, workspace: &Arc<Workspace>) -> Arc<Context> {
        self.programs.get_or_make(workspace, || {
            let search = Search::new(self.sources.clone(), self.units.clone(), vec![workspace.clone()], None);
            Context {
                program: Program::new(Arc::new(search), workspace.defines.clone()),
                summaries: Summaries::default(),
            }
        })
    }
}

impl Analysis {
    pub(crate) fn add_routines(&mut self, context: Arc<Context>, wanted: Option<&str>) {
        if !self.is_template() {
            context
                .program
                .unit(self.file.id)
                .refusal
                .into_iter()
                .for_each(|cause| _ = self.refusal.set(cause.to_string()));
            let is_wanted = |scope: &ScopeRef<'_>| {
                scope.has_body()
                    && !scope.is_fragment
                    && wanted.is_none_or(|wanted| wanted.eq_ignore_ascii_case(scope.name()))
            };
            self.routines = context.program.scopes(self.file.id).filter(is_wanted).map(ScopeRef::id).collect();
        }
        self.program = Some(context);
    }

    fn is_template(&self) -> bool {
        has_extension(&self.file.path, &["fypp"])
    }

    fn context(&self) -> &Context {
        self.program.as_ref().expect("only a Fortran file has routines")
    }

    pub(crate) fn scope(&self, id: RoutineId) -> ScopeRef<'_> {
        self.context().program.scope(id)
    }

    pub(crate) fn procedures(&self) -> impl Iterator<Item = ScopeRef<'_>> {
        self.routines.iter().map(|&id| self.scope(id)).filter(|scope| scope.is_procedure())
    }

    fn trace(&self, id: RoutineId) -> Trace<'_> {
        self.context().summaries.trace(&self.context().program, id)
    }

    /// The innermost.
    fn routine_at(&self, span: Span) -> Option<ScopeRef<'_>> {
        self.routines
            .iter()
            .map(|&id| self.scope(id))
            .rfind(|scope| scope.program.lowered(scope.id()).kernel.span.touches(span))
    }

    /// The source at `span`, on one line and not too long.
    fn quote(&self, span: Span) -> String {
        const MAX_CHARACTERS: usize = 60;
        let file = self.sources.get(span.file);
        let (text, line) = (file.text.get(span.range()).unwrap_or_default(), |text: &str| {
            text.split(['\n', '\r', '&']).next().unwrap_or_default().len()
        });
        let shown: String = text[..line(text)].trim_end().chars().take(MAX_CHARACTERS).collect();
        if shown.len() < text.len() { shown + "…" } else { shown }
    }
}
