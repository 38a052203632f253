use std::sync::Arc;

use haloscope_analysis::launch::operator::{self, Caller};
use haloscope_analysis::operator::Uses;
use haloscope_ir::rules::NOT_ANALYZED;
use haloscope_ir::{Diagnostic, Span};

use super::OperatorSite;
use crate::suppression::Suppressions;
use crate::{Analysis, Finding};

impl Analysis {
    pub(crate) fn operator_findings(&self, suppressions: &mut Suppressions<'_>) -> Vec<Finding> {
        let mut findings = Vec::new();
        let mut add = |diagnostic: Diagnostic, site: Option<&OperatorSite>| {
            let finding =
                Finding { kernel: site.map(|own| own.outline.name.clone()), ..Finding::of_file(self, diagnostic) };
            let is_silenced = match site {
                Some(site) => suppressions.silence(&finding, &site.outline),
                None => suppressions.silence_alone(&finding),
            };
            findings.extend((!is_silenced).then_some(finding));
        };
        self.script.diagnostics.iter().for_each(|own| add(own.clone(), None));
        for site in &self.operators {
            self.incompleteness(site).into_iter().for_each(|own| add(own, Some(site)));
        }
        let mut judged = Vec::new();
        for launches in self
            .script
            .launches
            .chunk_by(|one, other| Arc::ptr_eq(&one.application.operator, &other.application.operator))
        {
            let uses = Uses::of(&launches[0].application.operator);
            let position = self.operators.binary_search_by_key(&uses.operator.name_span, |site| site.outline.name_span);
            let site = position.ok().map(|at| &self.operators[at]);
            for launch in launches {
                let verdict = operator::check(&uses, &launch.application, Caller::Script);
                // A finding can be hidden by what is unknown, so only the comments on a launch that is known are judged.
                if verdict.values.iter().all(|own| !matches!(own.value, operator::Outcome::Unknown)) && !uses.is_open()
                {
                    judged.push(self.place(launch.application.span));
                }
                for mut diagnostic in verdict.diagnostics {
                    // A call can span lines.
                    let line = |span: Span| self.file.line_of(span.range().start);
                    if line(diagnostic.span) != line(launch.application.span) {
                        diagnostic = diagnostic.related(launch.callee, "in this launch");
                    }
                    add(if launch.expects_errors { diagnostic.lowered_to_hint() } else { diagnostic }, site);
                }
            }
        }
        let unused = suppressions.unused(|_, line| judged.iter().any(|own| (own.line..=own.end_line).contains(&line)));
        findings.extend(unused.map(|own| Finding::of_file(self, own)));
        findings
    }

    /// One hint, at the first cause, with the others beside it.
    fn incompleteness(&self, site: &OperatorSite) -> Option<Diagnostic> {
        let mut gaps = site.variants.iter().map(|own| Uses::of(own).gaps()).find(|gaps| !gaps.is_empty())?.into_iter();
        let first = gaps.next()?;
        let span = if first.span.file == self.file.id { first.span } else { site.outline.name_span };
        let hint = NOT_ANALYZED.at(span, format!("`{}` is not analyzed in full: {}", site.outline.name, first.message));
        Some(Diagnostic { related: gaps.collect(), ..hint.about(site.outline.name.clone()) })
    }
}
