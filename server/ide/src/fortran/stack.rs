//! The stack transformation, for the command and for the code action.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use haloscope_fortran::syntax::Action;
use haloscope_fortran::unit::{StmtKind, walk};
use haloscope_fortran::{Program, ScopeRef, Search};
use haloscope_ir::{Name, RoutineId, Span};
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

/// A routine whose call tree may be transformed.
pub struct Driver {
    pub name: String,
    id: RoutineId,
    /// The routine and the arrays that the transformation was asked for at, one of which must move.
    wanted: Option<(Span, Vec<Name>)>,
}

fn transform(driver: ScopeRef<'_>) -> Result<Transformation, Obstacle> {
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
            let hint = haloscope_ir::nearest_name(name, names)
                .map_or(String::new(), |nearest| format!("; did you mean `{nearest}`?"));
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
    fn stack_report(&self, routine: stack::RoutineReport) -> RoutineReport {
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

    /// On a routine's first line and on its calls, with it as the driver. On an automatic array, with each of its drivers.
    pub fn drivers_at(&self, range: Range<usize>) -> Vec<Driver> {
        let cursor = self.file.span(range);
        let is_on_line = |span: Span| {
            let lines = |span: Span| self.file.line_of(span.range().start)..=self.file.line_of(span.range().end);
            span.file == cursor.file
                && lines(span).start() <= lines(cursor).end()
                && lines(cursor).start() <= lines(span).end()
        };
        let on_header = self.routines.iter().map(|&id| self.scope(id)).find(|routine| is_on_line(routine.header.span));
        let Some(routine) = on_header.or_else(|| self.routine_at(cursor)) else { return Vec::new() };
        let mut is_on_call = false;
        walk(&routine.body, &mut |statement| {
            is_on_call |= matches!(statement.kind, StmtKind::Action(Action::Call { .. })) && is_on_line(statement.span)
        });
        let arrays: Vec<_> = stack::automatic_arrays(routine)
            .into_iter()
            .filter(|hint| is_on_line(hint.span))
            .filter_map(|hint| hint.subject)
            .collect();
        let drivers = match on_header {
            _ if !arrays.is_empty() => stack::drivers_of(routine),
            None if !is_on_call => Vec::new(),
            _ => Vec::from_iter(stack::reaches_automatic_arrays(routine).then(|| routine.id())),
        };
        let wanted = (!arrays.is_empty()).then(|| (routine.header.name.span.text_only(), arrays));
        drivers
            .into_iter()
            .map(|id| Driver { name: self.scope(id).name().to_string(), id, wanted: wanted.clone() })
            .collect()
    }

    /// Where the transformation is offered for the routine named at `name`: on its first line if it is a driver, or
    /// else on its first automatic array. This is quick, as it does not look for callers.
    pub fn stack_line(&self, name: Range<usize>) -> Option<usize> {
        let name = self.file.span(name);
        let routine = self.procedures().find(|routine| routine.header.name.span == name)?;
        let first_array =
            || stack::automatic_arrays(routine).iter().map(|hint| hint.span).find(|own| own.file == name.file);
        let span = if stack::reaches_automatic_arrays(routine) { name } else { first_array()? };
        Some(self.file.line_of(span.range().start))
    }

    /// The error says why there is no edit.
    pub fn stack_change(&self, driver: &Driver) -> Result<Change, String> {
        let Transformation { change, routines, .. } =
            transform(self.scope(driver.id)).map_err(|obstacle| self.describe(&obstacle))?;
        let is_wanted = |routine: &stack::RoutineReport, array: &str| {
            driver
                .wanted
                .as_ref()
                .is_none_or(|(span, arrays)| *span == routine.span && arrays.iter().any(|own| own == array))
        };
        if routines.iter().any(|routine| routine.moved.iter().any(|array| is_wanted(routine, array))) {
            return self.within_workspace(change);
        }
        let kept = routines.into_iter().flat_map(|mut routine| {
            routine.kept = routine.kept.iter().filter(|(array, ..)| is_wanted(&routine, array)).cloned().collect();
            routine.kept.sort_by_key(|(.., place)| place.is_none());
            self.stack_report(routine).kept
        });
        Err(kept
            .into_iter()
            .next()
            .map_or("there is nothing to move".to_owned(), |kept| format!("`{}` stays: {}", kept.name, kept.reason)))
    }
}
