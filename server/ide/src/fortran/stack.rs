//! The stack transformation of a named driver, and its report.

use std::path::PathBuf;
use std::sync::Arc;

use haloscope_fortran::{Program, ScopeRef, Search};
use haloscope_ir::{Name, Span, did_you_mean};
use haloscope_refactor::Change;
use haloscope_refactor::fortran::Obstacle;
use haloscope_refactor::fortran::stack::{self, AllocationReport, NOT_TRANSFORMED, Slot, Transformation};
use haloscope_source::{SourceFile, Workspace};
use serde::Serialize;

use crate::limits::plan_within_limits;
use crate::{Analysis, Finding, Snapshot, relative_to_current_folder};

#[derive(Serialize)]
pub struct StackReport {
    pub driver: String,
    /// Of the allocation with the most slots. Null where nothing moves.
    pub slot: Option<Slot>,
    /// Of the largest.
    pub bytes_per_slot: String,
    pub allocations: Vec<AllocationReport>,
    pub routines: Vec<RoutineReport>,
}

#[derive(Serialize)]
pub struct RoutineReport {
    pub name: String,
    pub path: String,
    pub line: usize,
    pub moved: Vec<String>,
    pub kept: Vec<Kept>,
}

#[derive(Serialize)]
pub struct Kept {
    pub name: String,
    pub reason: String,
}

pub struct Transformed {
    pub report: StackReport,
    pub change: Change,
    /// Every source and include file of the program.
    pub files: Vec<Arc<SourceFile>>,
}

pub enum StackFailure {
    Refused(Box<Finding>),
    Unusable(String),
}

pub(super) fn transform(driver: ScopeRef<'_>) -> Result<Transformation, Obstacle> {
    plan_within_limits(driver, stack::transform)
}

impl Snapshot {
    /// The program is the files at the canonical paths `members`. `driver` is a name, or `MODULE::NAME`.
    pub fn stack(
        &self,
        workspaces: Vec<Arc<Workspace>>,
        members: Vec<PathBuf>,
        driver: &str,
    ) -> Result<Transformed, StackFailure> {
        let defines = workspaces.iter().rev().flat_map(|workspace| workspace.defines.clone()).collect();
        let search = Arc::new(Search::new(
            self.sources.clone(),
            self.units.clone(),
            workspaces,
            Some(members.into_iter().collect()),
        ));
        let (program, wanted) = (Program::new(search.clone(), defines), driver.to_ascii_lowercase());
        let (module, name) =
            wanted.rsplit_once("::").map_or((None, &wanted[..]), |(module, name)| (Some(module), name));
        let mut found = program.routines_named(&name.into()).map_err(StackFailure::Unusable)?;
        found.retain(|scope| module.is_none_or(|module| scope.parent().is_some_and(|parent| parent.name() == module)));
        let files: Vec<_> = search.texts().map_err(StackFailure::Unusable)?.files().cloned().collect();
        let Some((&first, others)) = found.split_first() else {
            let names: Vec<_> = files
                .iter()
                .flat_map(|file| program.scopes(file.id))
                .filter(|scope| scope.has_body())
                .map(|scope| scope.get().name().as_str())
                .collect();
            let hint = did_you_mean(name, names);
            return Err(StackFailure::Unusable(format!("there is no routine `{driver}` in the given files{hint}")));
        };
        let analysis = Analysis::bare(
            self,
            &Arc::default(),
            first.unit.file.clone(),
            &relative_to_current_folder(&first.unit.file.path),
        );
        let refuse = |diagnostic| StackFailure::Refused(Box::new(Finding::of_file(&analysis, diagnostic)));
        if !others.is_empty() {
            let diagnostic = NOT_TRANSFORMED
                .at(first.header.name.span, format!("{} routines are named `{name}`", found.len()))
                .about(name);
            let diagnostic = others
                .iter()
                .fold(diagnostic, |diagnostic, other| diagnostic.related(other.header.name.span, "another"));
            return Err(refuse(
                diagnostic.help("give only the files of one program, or name the driver as MODULE::NAME"),
            ));
        }
        let Transformation { change, allocations, routines } = transform(first)
            .map_err(|obstacle| refuse(NOT_TRANSFORMED.at(obstacle.span, obstacle.reason).about(name)))?;
        let routines = routines.into_iter().map(|routine| analysis.stack_report(routine)).collect();
        let mut sizes: Vec<_> = allocations.iter().map(|own| own.bytes_per_slot.as_str()).collect();
        sizes.dedup();
        let bytes_per_slot = if sizes.len() > 1 {
            format!("max({})", sizes.join(", "))
        } else {
            sizes.first().unwrap_or(&"0").to_string()
        };
        let slot = allocations.iter().map(|own| own.slot).max();
        Ok(Transformed {
            report: StackReport { driver: name.to_owned(), slot, bytes_per_slot, allocations, routines },
            change,
            files,
        })
    }
}

impl Analysis {
    pub(super) fn stack_report(&self, routine: stack::RoutineReport) -> RoutineReport {
        let kept = |(name, reason, span): (Name, String, Option<Span>)| {
            let place = span.map(|span| self.place(span));
            Kept {
                name: name.into(),
                reason: place.iter().fold(reason, |reason, place| format!("{reason} ({}:{})", place.path, place.line)),
            }
        };
        let (place, moved) = (self.place(routine.span), routine.moved.into_iter().map(Into::into).collect());
        RoutineReport {
            name: routine.name.into(),
            path: place.path,
            line: place.line,
            moved,
            kept: routine.kept.into_iter().map(kept).collect(),
        }
    }
}
