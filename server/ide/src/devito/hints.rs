use haloscope_analysis::launch::operator::{self, Caller, Outcome};
use haloscope_analysis::operator::Uses;

use super::hover::outcome_text;
use crate::report::offsets_text;
use crate::{Analysis, FieldReport, InlayHint};

/// As in `u read_write t+1 x±2`.
fn function_label(name: &str, field: &FieldReport) -> String {
    let axes = field.axes.iter().flatten().zip(&field.boundary);
    let reaches =
        axes.filter_map(|(axis, pair)| Some(format!(" {axis}{}", pair.map_or(Some("?".to_owned()), offsets_text)?)));
    format!("{name} {}{}", field.access, reaches.collect::<String>())
}

impl Analysis {
    /// After an operator, what it does with each function. After a launch, the bounds of time that it derives.
    pub(crate) fn operator_hints(&self) -> Vec<InlayHint> {
        let mut hints = Vec::new();
        for site in &self.operators {
            let labels: Vec<_> =
                self.operator_report(site).fields.iter().map(|(name, field)| function_label(name, field)).collect();
            hints.push(InlayHint { offset: site.outline.span.range().end, label: labels.join(", ") });
        }
        let mut applications: Vec<_> = self.script.launches.iter().map(|launch| &launch.application).collect();
        applications.sort_by_key(|application| application.span);
        for times in applications.chunk_by(|one, other| one.span == other.span) {
            // A call that is reached several times has no one set of bounds.
            let [application] = times else { continue };
            let uses = Uses::of(&application.operator);
            let bounds: Vec<_> =
                uses.dimensions.iter().filter(|own| own.is_time()).flat_map(|own| own.bound_names()).collect();
            let values = operator::check(&uses, application, Caller::Script).values;
            let derived = values
                .iter()
                .filter(|own| bounds.contains(&own.name) && !own.is_given && matches!(own.value, Outcome::Scalar(_)));
            let labels: Vec<_> = derived.map(|own| format!("{}={}", own.name, outcome_text(&own.value))).collect();
            hints.push(InlayHint { offset: application.span.range().end, label: labels.join(", ") });
        }
        hints.retain(|hint| !hint.label.is_empty());
        hints
    }
}
