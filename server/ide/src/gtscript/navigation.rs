use std::ops::Range;

use haloscope_analysis::Effects;
use haloscope_ir::Span;
use haloscope_python::syntax::{self, Expr};

use super::hover::name_at;
use crate::{Analysis, Highlight};

impl Analysis {
    /// A function's `def`, or each place that gives an external its value.
    pub(crate) fn stencil_definitions(&self, offset: usize) -> Vec<Span> {
        let Some(stencil) = self.stencil_at(offset..offset) else { return Vec::new() };
        let variants = || stencil.variants.iter().chain(&stencil.survey);
        let is_on_callee = |span: Span| {
            let length = self.file.text.get(span.range()).and_then(|text| text.find('(')).unwrap_or(0);
            span.file == self.file.id && (span.range().start..=span.range().start + length).contains(&offset)
        };
        let calls = variants().flat_map(|variant| &variant.kernel.calls).filter(|call| is_on_callee(call.span));
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let name = self.file.text[self.file.text[..offset].trim_end_matches(is_word).len()..]
            .split(|c| !is_word(c))
            .next()
            .unwrap_or_default();
        let sites = stencil
            .variants
            .iter()
            .filter(|_| variants().any(|variant| variant.externals.iter().any(|own| own == name)))
            .filter_map(|variant| variant.site);
        let key_in = |site: Span| {
            let text = &self.sources.get(site.file).text[site.range()];
            let at = [format!("\"{name}\""), format!("'{name}'")].iter().find_map(|key| Some(text.find(key)? + 1));
            at.map_or(site, |at| Span::new(site.file, site.range().start + at..site.range().start + at + name.len()))
        };
        calls.filter_map(|call| call.definition).chain(sites.map(key_in)).collect()
    }

    pub(crate) fn stencil_highlights(&self, offset: usize) -> Vec<Highlight> {
        let Some((stencil, range)) =
            self.stencil_at(offset..offset).and_then(|stencil| Some((stencil, name_at(stencil, offset)?)))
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
        let mut names = Vec::new();
        syntax::walk(&stencil.function.body, &mut |statement| {
            statement.values().iter().for_each(|value| gather(value, name, &mut names))
        });
        found.extend(
            names.into_iter().filter(|_| kernel.vars.iter().any(|var| var.name == name)).map(|range| Highlight {
                start: range.start,
                is_write: Some(false),
                end: range.end,
            }),
        );
        found
    }

    /// Those that every build drops.
    pub(crate) fn dropped_branches(&self) -> Vec<Range<usize>> {
        let everywhere = |variants: &[crate::Variant]| {
            let is_dropped = |span: &&Span| {
                variants
                    .iter()
                    .all(|variant| variant.dropped.iter().any(|own| own.start <= span.start && span.end <= own.end))
            };
            variants[0].dropped.iter().filter(is_dropped).map(|span| span.range()).collect::<Vec<_>>()
        };
        self.stencils().flat_map(everywhere).collect()
    }
}

fn gather(expr: &Expr, name: &str, found: &mut Vec<Range<usize>>) {
    found.extend(expr.name().filter(|own| *own == name).map(|_| expr.range.clone()));
    expr.for_each_child(&mut |child| gather(child, name, found));
}
