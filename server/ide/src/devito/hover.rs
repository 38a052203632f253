use std::sync::Arc;

use haloscope_analysis::launch::operator::{self, Caller, Outcome};
use haloscope_analysis::operator::Uses;
use haloscope_ir::operator::Function;
use haloscope_ir::{Scalar, Span};
use haloscope_python::devito::Launch;

use crate::markdown::{code, prose};
use crate::{Analysis, Highlight, Hover};

pub(super) fn outcome_text(outcome: &Outcome) -> String {
    match outcome {
        // A spacing or a constant is often a float32, whose last digits as a float64 are noise.
        Outcome::Scalar(Scalar::Float(value)) if f64::from(*value as f32) == *value => format!("{:?}", *value as f32),
        Outcome::Scalar(value) => value.to_string(),
        Outcome::Shape(sizes) => {
            let sizes: Vec<_> = sizes.iter().map(|size| size.map_or("?".to_owned(), |own| own.to_string())).collect();
            sizes.join(" × ")
        }
        Outcome::Unknown => "?".to_owned(),
        Outcome::Missing => "missing".to_owned(),
    }
}

impl Analysis {
    pub(crate) fn operator_hover(&self, offset: usize) -> Option<Hover> {
        let here = self.file.span(offset..offset);
        let hover = |markdown, span: Span| Hover { markdown, range: span.range() };
        let site = self.operators.iter().find(|site| site.outline.name_span.touches(here));
        let launch = self
            .script
            .launches
            .iter()
            .filter(|own| own.application.span.touches(here))
            .min_by_key(|own| own.application.span.range().len());
        // In `Operator(…).apply()`, the launch is only what follows the operator.
        let launch = launch.filter(|own| !own.application.operator.span.touches(here));
        match (site, launch) {
            (Some(site), _) => {
                Some(hover(self.operator_report(site).argument_table("Devito operator"), site.outline.name_span))
            }
            (_, Some(launch)) => Some(hover(self.launch_table(launch), launch.application.span)),
            _ => self.function_at(here).map(|(uses, function, span)| hover(self.function_table(&uses, function), span)),
        }
    }

    /// The accesses of the function at `offset`, in every operator of the file.
    pub(crate) fn operator_highlights(&self, offset: usize) -> Vec<Highlight> {
        let Some((_, function, _)) = self.function_at(self.file.span(offset..offset)) else { return Vec::new() };
        let mut places = vec![(function.span, None)];
        for uses in self.operators.iter().flat_map(|site| &site.variants).map(|operator| Uses::of(operator)) {
            let touches = uses.statements.iter().flat_map(|statement| &statement.touches);
            let own =
                touches.filter(|own| own.access.function.span == function.span && own.access.span != function.span);
            places.extend(own.map(|touch| (touch.access.span, Some(touch.is_write))));
        }
        let here = places.into_iter().filter(|(span, _)| span.file == self.file.id);
        here.map(|(span, is_write)| Highlight { start: span.range().start, is_write, end: span.range().end }).collect()
    }

    /// The function that is built or accessed `here`, with the first operator that uses it, and that place.
    fn function_at(&self, here: Span) -> Option<(Uses<'_>, &Arc<Function>, Span)> {
        self.operators.iter().flat_map(|site| &site.variants).find_map(|operator| {
            let uses = Uses::of(operator);
            let accesses = uses.statements.iter().flat_map(|statement| &statement.touches).map(|touch| touch.access);
            let spans =
                accesses.flat_map(|access| [access.span, access.function.span].map(|span| (span, &access.function)));
            let (span, function) =
                spans.filter(|(span, _)| span.touches(here)).min_by_key(|(span, _)| span.range().len())?;
            Some((uses, function, span))
        })
    }

    fn launch_table(&self, launch: &Launch) -> String {
        let operator = &launch.application.operator;
        let verdict = operator::check(&Uses::of(operator), &launch.application, Caller::Script);
        let mut text = format!("Launch of {}\n\n| Argument | Value | From |\n|---|--:|---|\n", code(&operator.name));
        for derived in &verdict.values {
            // Every other piece is a name, which comes from the source. A backtick in one puts its rest among the others.
            let pieces = derived
                .origin
                .split('`')
                .enumerate()
                .map(|(at, piece)| if at % 2 == 1 { code(piece) } else { prose(piece) });
            text += &format!(
                "| {} | {} | {} |\n",
                code(&derived.name),
                outcome_text(&derived.value),
                pieces.collect::<String>()
            );
        }
        if self.script.launches.iter().filter(|own| own.application.span == launch.application.span).count() > 1 {
            text += "\nThis call is reached more than once. These are the values of the first time.\n";
        }
        text
    }

    fn function_table(&self, uses: &Uses<'_>, function: &Arc<Function>) -> String {
        let (report, own_path) = (self.function_report(uses, function), self.path.to_string_lossy());
        let mut text = format!(
            "{} · {} in {} · {}\n",
            code(&function.name),
            report.access,
            code(&uses.operator.name),
            code(&report.type_text())
        );
        if !function.axes().is_empty() {
            text += "\n| Axis | Below | Above | Halo | Why |\n|---|--:|--:|--:|---|\n";
        }
        for ((axis, pair), why) in function.axes().iter().zip(&report.boundary).zip(&report.why) {
            let [below, above] = pair.map_or(["?"; 2].map(str::to_owned), |pair| pair.map(|own| own.to_string()));
            let halo = axis.halo.map_or("?".to_owned(), |[below, above]| format!("{below}, {above}"));
            let steps: Vec<_> = why
                .iter()
                .flatten()
                .map(|step| format!("{:+} ({})", step.offset, step.place_text(&own_path)))
                .collect();
            text +=
                &format!("| {} | {below} | {above} | {halo} | {} |\n", code(&axis.dimension.name), steps.join(", "));
        }
        text
    }
}
