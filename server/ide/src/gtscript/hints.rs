use haloscope_analysis::AccessKind;
use haloscope_ir::Axis;

use crate::report::offsets_text;
use crate::{Analysis, FieldReport, InlayHint};

impl Analysis {
    /// After each parameter, its access kind and its halo.
    pub(crate) fn stencil_hints(&self) -> Vec<InlayHint> {
        let mut hints = Vec::new();
        for stencil in &self.stencils {
            if stencil.variants[0].kernel.has_unread_source() {
                continue;
            }
            let report = self.report(stencil);
            for parameter in &stencil.function.parameters {
                let name = parameter.name.as_str();
                let label = report
                    .fields
                    .get(name)
                    .map(field_label)
                    .or_else(|| Some(access_label(report.parameters.get(name)?.access)));
                let item =
                    stencil.function.signature.iter().find(|item| item.range.contains(&parameter.name_range.start));
                hints.extend(label.zip(item).map(|(label, item)| InlayHint { offset: item.range.end, label }));
            }
        }
        hints
    }
}

fn access_label(access: AccessKind) -> String {
    if access == AccessKind::None { "unreferenced".to_owned() } else { access.to_string() }
}

/// As in `read I±2 J-1 K-1+2`. Only what lies outside the domain is a halo.
fn field_label(field: &FieldReport) -> String {
    let mut label = access_label(field.access);
    for axis in Axis::ALL.into_iter().filter(|&axis| field.has_axis(axis)) {
        let offsets = field.boundary[axis as usize].map_or(Some("?".to_owned()), offsets_text);
        label.extend(offsets.map(|offsets| format!(" {axis}{offsets}")));
    }
    label
}
