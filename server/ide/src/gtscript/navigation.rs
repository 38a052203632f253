use std::cmp::Reverse;
use std::ops::Range;

use haloscope_analysis::Effects;
use haloscope_ir::Span;
use haloscope_python::gtscript::{self, Stencil};
use haloscope_python::syntax::{self, StmtKind};
use haloscope_source::SourceFile;
use haloscope_source::words::{is_word_part, occurrences};

use crate::python::{name_at, spelt_highlights};
use crate::{Analysis, Highlight};

impl Analysis {
    /// Each place that gives the external at `offset` its value, or else its import.
    pub(crate) fn external_definitions(&self, offset: usize) -> Vec<Span> {
        let text = &self.file.text;
        let name = text[text[..offset].trim_end_matches(is_word_part).len()..]
            .split(|c| !is_word_part(c))
            .next()
            .unwrap_or_default();
        let takes_it = |stencil: &&Stencil| {
            stencil
                .variants
                .iter()
                .chain(&stencil.survey)
                .any(|variant| variant.externals.iter().any(|own| own == name))
        };
        let Some(stencil) = self.stencil_at(offset..offset).filter(takes_it) else { return Vec::new() };
        let kernel = &stencil.variants[0].kernel;
        if let Some(configured) = self.workspace.place_of_define(&self.sources, &kernel.name, name) {
            return vec![configured];
        }
        let key_or_all = |site: Span| key_in(&self.sources.get(site.file), site.range(), name).unwrap_or(site);
        let mut found: Vec<_> = stencil.variants.iter().filter_map(|variant| variant.site).map(key_or_all).collect();
        if found.is_empty() {
            syntax::walk(&stencil.function.body, &mut |statement| {
                if let StmtKind::Import(imports) = &statement.kind {
                    let own = imports.iter().filter(|import| import.member.as_deref() == Some(name));
                    found.extend(own.map(|import| self.file.span(import.range.clone())));
                }
            });
        }
        found
    }

    pub(crate) fn stencil_highlights(&self, offset: usize) -> Vec<Highlight> {
        let Some((stencil, range)) =
            self.stencil_at(offset..offset).and_then(|stencil| Some((stencil, name_at(&stencil.function, offset)?)))
        else {
            return Vec::new();
        };
        let (kernel, name) = (&stencil.survey.as_ref().unwrap_or(&stencil.variants[0]).kernel, &self.file.text[range]);
        let effects = Effects::of(kernel);
        let touches = effects.touches.iter().map(|touch| (touch.access.var, touch.access.span, Some(touch.is_write)));
        let places = touches.chain(kernel.parameters().map(|var| (var, kernel[var].span, None)));
        // An inlined function names its arguments otherwise, and the call's own text has the name.
        let is_own = |span: Span| {
            span.call.is_none() && span.file == self.file.id && self.file.text[span.range()].starts_with(name)
        };
        let own = places.filter(|&(var, span, _)| kernel[var].name == name && is_own(span));
        let mut found: Vec<_> = own
            .map(|(_, span, is_write)| Highlight {
                start: span.range().start,
                is_write,
                end: span.range().start + name.len(),
            })
            .collect();
        found.extend(spelt_highlights(&self.file.text, &stencil.function, name));
        found
    }

    /// In a `@gtscript.function`, whose variables are its parameters and what it assigns.
    pub(crate) fn function_highlights(&self, offset: usize) -> Option<Vec<Highlight>> {
        let function = gtscript::function_at(self.project(), &self.python_module()?, offset)?;
        Some(spelt_highlights(&self.file.text, &function, &self.file.text[name_at(&function, offset)?]))
    }

    /// Those that every build drops.
    pub(crate) fn dropped_branches(&self) -> Vec<Range<usize>> {
        let everywhere = |variants: &[crate::Variant]| {
            let is_dropped = |span: &&Span| {
                variants
                    .iter()
                    .all(|variant| variant.dropped.iter().any(|own| own.start <= span.start && span.end <= own.end))
            };
            let mut spans: Vec<_> = variants.iter().flat_map(|variant| &variant.dropped).filter(is_dropped).collect();
            spans.sort_by_key(|span| (span.start, Reverse(span.end)));
            spans.dedup_by(|inner, outer| inner.end <= outer.end);
            spans.into_iter().map(|span| span.range()).collect::<Vec<_>>()
        };
        self.stencils().flat_map(everywhere).collect()
    }
}

/// As in `"name": 1` or `name = 1`.
fn key_in(file: &SourceFile, within: Range<usize>, name: &str) -> Option<Span> {
    let is_key = |own: &Range<usize>| file.text[own.end..].trim_start_matches(['"', '\'', ' ']).starts_with([':', '=']);
    occurrences(&file.text[within.clone()], name)
        .map(|at| within.start + at..within.start + at + name.len())
        .find(is_key)
        .map(|own| file.span(own))
}
