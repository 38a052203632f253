//! Where an editor offers the stack transformation, and its edit there.

use std::ops::Range;

use haloscope_fortran::syntax::Action;
use haloscope_fortran::unit::{StmtKind, walk};
use haloscope_ir::{Name, RoutineId, Span};
use haloscope_refactor::Change;
use haloscope_refactor::fortran::stack::{self, Transformation};

use super::stack::transform;
use crate::Analysis;

/// A routine whose call tree may be transformed.
pub struct Driver {
    pub name: String,
    id: RoutineId,
    /// The routine and the arrays that the transformation was asked for at, one of which must move.
    wanted: Option<(Span, Vec<Name>)>,
}

impl Analysis {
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
