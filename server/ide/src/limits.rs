//! A file that is beyond a limit as a whole. It gets one message, and no other answer.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use haloscope_fortran::ScopeRef;
use haloscope_ir::FileId;
use haloscope_ir::allowance::Allowance;
use haloscope_ir::rules::NOT_ANALYZED;
use haloscope_python::dace::may_hold_programs;
use haloscope_python::gtscript::may_hold_stencils;
use haloscope_refactor::fortran::Obstacle;
use haloscope_source::SourceFile;

use crate::{Analysis, Finding};

/// The files that `--fix` has found to be beyond a limit, so that the check after it does not wait for them again.
#[derive(Default)]
pub(crate) struct Refusals(Mutex<HashMap<FileId, (Arc<SourceFile>, String)>>);

impl Refusals {
    pub fn add(&self, file: &Arc<SourceFile>, cause: &str) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(file.id, (file.clone(), cause.to_owned()));
    }

    pub fn of(&self, file: &Arc<SourceFile>) -> Option<String> {
        let all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.get(&file.id).filter(|(own, _)| Arc::ptr_eq(own, file)).map(|(_, cause)| cause.clone())
    }
}

impl Analysis {
    /// The limit that the file has been found to exceed.
    pub fn refusal(&self) -> Option<&str> {
        // The quick test for Devito is wider, as it looks for launches too.
        let has_kernels = |text: &str| may_hold_stencils(text) || may_hold_programs(text) || text.contains("Operator(");
        let unparsed = || self.module.as_ref()?.refusal.as_deref().filter(|_| has_kernels(&self.file.text));
        self.refusal.get().map(String::as_str).or_else(unparsed)
    }

    /// Does `work` within what finding the kernels has left of the file's allowance.
    pub fn within_limits<T>(&self, work: impl FnOnce() -> T) -> Result<T, &str> {
        match self.refusal() {
            Some(cause) => Err(cause),
            // Its counts bound the work, and one for a million ranks takes longer than code may.
            None if self.model.is_some() => Ok(work()),
            // An editor asks many questions, and each has the same to spend.
            None => {
                self.allowance.clone().spend(work).map_err(|cause| &**self.refusal.get_or_init(|| cause.to_string()))
            }
        }
    }

    /// For this file's fixes, which may have to look at all the workspace's files in its language.
    pub(crate) fn edit_allowance(&self) -> Allowance {
        if let Some(&routine) = self.routines.first() {
            return program_allowance(self.scope(routine));
        } else if self.stencils.is_empty() && self.dace_programs.is_empty() {
            return Allowance::of(self.file.id);
        }
        allowance_among(&self.file, self.project().bytes())
    }

    pub(crate) fn or_nothing<T: Default>(&self, work: impl FnOnce() -> T) -> T {
        self.within_limits(work).unwrap_or_default()
    }

    pub(crate) fn refusal_finding(&self, cause: &str) -> Finding {
        Finding::of_file(self, NOT_ANALYZED.at(self.file.span(0..0), format!("this file is not analyzed: {cause}")))
    }
}

/// Plans an edit of `routine`, which may have to look at the whole program.
pub(crate) fn plan_within_limits<'p, T>(
    routine: ScopeRef<'p>,
    plan: impl FnOnce(ScopeRef<'p>) -> Result<T, Obstacle>,
) -> Result<T, Obstacle> {
    let outcome = program_allowance(routine).spend(|| plan(routine));
    outcome.unwrap_or_else(|exceeded| Err(Obstacle { span: routine.header.name.span, reason: exceeded.to_string() }))
}

fn program_allowance(routine: ScopeRef<'_>) -> Allowance {
    allowance_among(&routine.unit.file, routine.program.search.texts().map_or(0, |texts| texts.bytes))
}

fn allowance_among(own: &SourceFile, all_bytes: usize) -> Allowance {
    Allowance::of_program(own.id, all_bytes.saturating_sub(own.text.len()))
}
