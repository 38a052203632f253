use std::ops::Range;

use haloscope_analysis::loops::Use;
use haloscope_fortran::ScopeRef;
use haloscope_fortran::text::Branch;
use haloscope_ir::{Role, Span, VarId};

use crate::{Analysis, Highlight};

impl Analysis {
    /// The variable that is named at `cursor`, and that name.
    pub(super) fn variable_at(&self, routine: ScopeRef<'_>, cursor: Span) -> Option<(Span, VarId)> {
        self.names_in(routine).find(|(span, _)| span.touches(cursor))
    }

    fn names_in<'a>(&'a self, routine: ScopeRef<'a>) -> impl Iterator<Item = (Span, VarId)> {
        let lowered = routine.program.lowered(routine.id());
        let kernel = &lowered.kernel;
        let declared = kernel
            .var_ids()
            .filter(|&var| !matches!(kernel[var].role, Role::Part | Role::Carrier))
            .map(|var| (kernel[var].span, var));
        let listed = routine.get().header.dummies.iter().map(|dummy| dummy.span).zip(kernel.parameters());
        let is_spelt = |(span, var): &(Span, VarId)| {
            span.file == self.file.id && self.file.text[span.range()].eq_ignore_ascii_case(&kernel[*var].name)
        };
        listed.chain(declared).chain(lowered.mentions.iter().copied()).filter(is_spelt)
    }

    /// A callee, a variable's declaration, or an include file.
    pub(crate) fn routine_definitions(&self, offset: usize) -> Vec<Span> {
        let cursor = self.file.span(offset..offset);
        let Some(routine) = self.routine_at(cursor) else { return Vec::new() };
        let lowered = routine.program.lowered(routine.id());
        let calls = lowered.calls.iter().filter(|call| call.name_span.touches(cursor));
        let callees = calls.flat_map(|call| {
            call.candidates.iter().chain(call.interface.iter().filter(|_| call.candidates.is_empty()))
        });
        let mut found: Vec<_> = callees.map(|&id| self.scope(id).header.name.span).collect();
        let includes = lowered
            .kernel
            .calls
            .iter()
            .filter(|include| include.span.file == cursor.file && include.span.range().contains(&offset));
        found.extend(includes.filter_map(|include| include.definition));
        found.extend(
            self.variable_at(routine, cursor).filter(|_| found.is_empty()).map(|(_, var)| lowered.kernel[var].span),
        );
        found
    }

    pub(crate) fn routine_highlights(&self, offset: usize) -> Vec<Highlight> {
        let cursor = self.file.span(offset..offset);
        let Some((routine, (_, var))) =
            self.routine_at(cursor).and_then(|routine| Some((routine, self.variable_at(routine, cursor)?)))
        else {
            return Vec::new();
        };
        let trace = self.trace(routine.id());
        let highlight = |(span, _): (Span, VarId)| {
            let touches = trace.of(var).filter(|touch| {
                (touch.span.file, touch.span.start) == (span.file, span.start) && touch.kind != Use::Lend
            });
            Highlight {
                start: span.range().start,
                is_write: touches.map(|touch| touch.changes()).max(),
                end: span.range().end,
            }
        };
        self.names_in(routine).filter(|(_, own)| *own == var).map(highlight).collect()
    }

    /// `!$` lines look like comments anyway.
    pub(crate) fn untaken_branches(&self) -> Vec<Range<usize>> {
        let Some(context) = self.program.as_ref().filter(|_| !self.is_template()) else { return Vec::new() };
        let branches = &context.program.unit(self.file.id).provenance.branches;
        let is_outermost = |branch: &&Branch| {
            !branch.is_taken
                && branch.arm.call.is_none()
                && branch.parent.is_none_or(|parent| branches[parent as usize].is_taken)
        };
        let body = |branch: &Branch| {
            Some(self.file.line_range(self.file.line_of(branch.arm.range().start))?.end..branch.arm.range().end)
        };
        branches.iter().filter(is_outermost).filter_map(body).filter(|range| !range.is_empty()).collect()
    }
}
