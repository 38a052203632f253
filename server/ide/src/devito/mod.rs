//! Devito's operators and their launches.

mod check;
mod hints;
mod hover;
mod inspect;

use std::ops::Range;
use std::sync::Arc;

use haloscope_analysis::operator::{Uses, routine};
use haloscope_ir::operator::{Operator, Value};
use haloscope_ir::{Diagnostic, Kernel, Name, Scalar, Severity};
use haloscope_python::devito::Script;

use crate::Analysis;

/// One `Operator(…)` of the source.
pub struct OperatorSite {
    /// It has a name and a place, and nothing else.
    pub outline: Kernel,
    /// What it builds each time that it is reached, and never nothing.
    variants: Vec<Arc<Operator>>,
}

impl OperatorSite {
    /// The first variant that can be run, if any can.
    pub fn operator(&self) -> &Arc<Operator> {
        self.variants.iter().find(|own| can_run(own)).unwrap_or(&self.variants[0])
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.variants.iter().all(|own| Uses::of(own).gaps().is_empty())
    }
}

fn can_run(operator: &Operator) -> bool {
    routine(&Uses::of(operator)).is_ok()
}

/// In the order of their places. An operator is listed under one name, but can be asked for by any of its names.
pub(crate) fn sites(script: &Script, wanted: Option<&str>) -> Vec<OperatorSite> {
    let is_wanted = |name: &Name| wanted.is_none_or(|wanted| name == wanted);
    let mut named: Vec<_> =
        script.operators.iter().map(|own| (&own.name, own)).filter(|(name, _)| is_wanted(name)).collect();
    if named.is_empty() && wanted.is_some() {
        named = script.names.iter().map(|(name, own)| (name, own)).filter(|(name, _)| is_wanted(name)).collect();
    }
    let mut sites: Vec<OperatorSite> = Vec::new();
    named.sort_by_key(|(_, operator)| operator.name_span);
    for (name, operator) in named {
        match sites.last_mut().filter(|site| site.outline.name_span == operator.name_span) {
            Some(site) => site.variants.push(operator.clone()),
            None => {
                let (name, name_span, span) = (name.clone(), operator.name_span, operator.span);
                let (vars, body, calls, gaps) = Default::default();
                let outline = Kernel { name, name_span, span, vars, body, calls, gaps };
                sites.push(OperatorSite { outline, variants: vec![operator.clone()] });
            }
        }
    }
    sites
}

impl Analysis {
    pub fn operators(&self) -> &[OperatorSite] {
        &self.operators
    }

    /// The errors that went into an operator. No comment silences these.
    pub fn operator_errors(&self, operator: &Operator) -> Vec<Diagnostic> {
        let uses = Uses::of(operator);
        let is_incomplete = !uses.gaps().is_empty();
        let concerns =
            |error: &&Diagnostic| is_incomplete || uses.functions.iter().any(|own| own.span.touches(error.span));
        self.script.diagnostics.iter().filter(|own| own.severity == Severity::Error).filter(concerns).cloned().collect()
    }

    /// The numbers with which the file first launches an operator.
    pub fn scripted_arguments(&self, operator: &Arc<Operator>) -> Vec<(Name, Scalar)> {
        let launch = self.script.launches.iter().find(|own| Arc::ptr_eq(&own.application.operator, operator));
        let arguments = launch.iter().flat_map(|own| &own.application.arguments);
        let number = |value: &Value| if let Value::Scalar(number, _) = value { *number } else { None };
        arguments.filter_map(|own| Some((own.name.clone(), number(&own.value)?))).collect()
    }

    /// The operator that is built or launched at `range`, if it can be run.
    pub(crate) fn runnable_operator_at(&self, range: Range<usize>) -> Option<&Kernel> {
        let span = self.file.span(range);
        let launched = self.script.launches.iter().filter(|own| own.application.span.touches(span));
        let launched: Vec<_> = launched.map(|own| own.application.operator.name_span).collect();
        let is_here = |site: &&OperatorSite| {
            let is_inside = |own: &Arc<Operator>| own.equations.iter().any(|equation| equation.span.touches(span));
            launched.contains(&site.outline.name_span) || site.variants.iter().any(is_inside)
        };
        let site = self
            .operators
            .iter()
            .rfind(|site| site.outline.span.touches(span))
            .or_else(|| self.operators.iter().find(is_here))?;
        can_run(site.operator()).then_some(&site.outline)
    }
}
