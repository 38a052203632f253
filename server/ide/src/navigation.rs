//! Symbols, definitions, inlay hints, highlights and dimmed text, in any language.

use std::ops::Range;

use haloscope_ir::Span;

use crate::{Analysis, Place};

pub struct Symbol {
    pub name: String,
    pub language: &'static str,
    pub range: Range<usize>,
    pub name_range: Range<usize>,
}

pub struct InlayHint {
    pub offset: usize,
    pub label: String,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Highlight {
    pub start: usize,
    /// `None` where it is declared, or only named.
    pub is_write: Option<bool>,
    pub end: usize,
}

impl Analysis {
    /// The kernels that the file itself holds.
    pub fn symbols(&self) -> Vec<Symbol> {
        self.or_nothing(|| {
            let stencils = self.stencils().map(|variants| (&variants[0].kernel, "gtscript"));
            let routines = self.procedures().map(|routine| (&routine.program.lowered(routine.id()).kernel, "fortran"));
            let programs = self.dace_programs.iter().map(|program| (&program.kernel, "dace"));
            let programs = programs.chain(self.operators.iter().map(|site| (&site.outline, "devito")));
            let own = stencils.chain(programs).chain(routines).filter(|(kernel, _)| kernel.span.file == self.file.id);
            own.map(|(kernel, language)| Symbol {
                name: kernel.name.to_string(),
                language,
                range: kernel.span.range(),
                name_range: kernel.name_span.range(),
            })
            .collect()
        })
    }

    pub fn definitions(&self, offset: usize) -> Vec<Place> {
        self.or_nothing(|| {
            let mut spans: Vec<Span> = [
                self.function_definitions(offset),
                self.external_definitions(offset),
                self.routine_definitions(offset),
            ]
            .concat();
            spans.sort_unstable();
            spans.dedup();
            spans.into_iter().map(|span| self.place(span)).collect()
        })
    }

    /// Every place in its kernel that names the variable at `offset`.
    pub fn highlights(&self, offset: usize) -> Vec<Highlight> {
        self.or_nothing(|| {
            let mut found: Vec<_> = self
                .stencil_highlights(offset)
                .into_iter()
                .chain(self.function_highlights(offset).into_iter().flatten())
                .chain(self.program_highlights(offset))
                .chain(self.operator_highlights(offset))
                .chain(self.routine_highlights(offset))
                .collect();
            found.sort_by_key(|own| (own.start, std::cmp::Reverse(own.is_write)));
            found.dedup_by_key(|own| own.start);
            found
        })
    }

    /// The text that the externals or the macros switch off.
    pub fn inactive_ranges(&self) -> Vec<Range<usize>> {
        [self.dropped_branches(), self.untaken_branches()].concat()
    }
}
