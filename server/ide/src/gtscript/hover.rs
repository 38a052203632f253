//! Hovers, in Markdown: the answer first, the reason beside it.

use haloscope_analysis::{AccessKind, Effects, Extents, Facts};
use haloscope_ir::{Axis, Role, counted};
use haloscope_python::gtscript::Stencil;

use super::inspect::Merged;
use crate::markdown::code;
use crate::python::name_at;
use crate::report::Step;
use crate::{Analysis, FieldReport, Hover, KernelReport};

impl Analysis {
    pub(crate) fn stencil_hover(&self, offset: usize) -> Option<Hover> {
        let stencil = self.stencil_at(offset..offset)?;
        let name_range = &stencil.function.name_range;
        let keyword_start = self.file.text[..name_range.start].rfind("def").unwrap_or(name_range.start);
        if (keyword_start..=name_range.end).contains(&offset) {
            return Some(Hover { markdown: kernel_table(&self.report(stencil)), range: name_range.clone() });
        }
        let range = name_at(&stencil.function, offset)?;
        let (name, report) = (&self.file.text[range.clone()], self.report(stencil));
        let markdown = if let Some(field) = report.fields.get(name) {
            field_table(name, &field.access.to_string(), field, &report.path)
        } else if let Some(scalar) = report.parameters.get(name) {
            format!("{} · {} · {}", code(name), scalar.access, code(scalar.type_text()))
        } else {
            field_table(name, "temporary", &self.temporary(stencil, name)?, &report.path)
        };
        Some(Hover { markdown, range })
    }

    fn temporary(&self, stencil: &Stencil, name: &str) -> Option<FieldReport> {
        stencil.variants.iter().map(|variant| &variant.kernel).find_map(|kernel| {
            let is_own =
                |var: &haloscope_ir::Var| var.role == Role::Temporary && var.span.call.is_none() && var.name == name;
            let var = kernel.var_ids().find(|&var| is_own(&kernel[var]))?;
            let effects = Effects::of(kernel);
            let facts = Facts { effects: &effects, extents: &Extents::widest(&effects) };
            Some(self.field_report(kernel, var, Merged::of(facts, var, None)))
        })
    }
}

fn kernel_table(report: &KernelReport) -> String {
    let mut text = format!("{} · GTScript stencil", code(&report.name));
    if let Some(levels) = report.min_k_size.filter(|&levels| levels > 0) {
        text += &format!(" · needs at least {}", counted(levels, "level"));
    }
    text += "\n\n| Parameter | Access | Type | I | J | K |\n|---|---|---|--:|--:|--:|\n";
    for (name, field) in &report.fields {
        let boundary = field.boundary_texts().join(" | ");
        text += &format!("| {} | {} | {} | {boundary} |\n", code(name), field.access, code(&field.type_text()));
    }
    for (name, scalar) in &report.parameters {
        text += &format!("| {} | {} | {} | | | |\n", code(name), scalar.access, code(scalar.type_text()));
    }
    text += "\nBoundaries count the points below and above the domain.\n";
    text + &report.remarks()
}

fn field_table(name: &str, role: &str, field: &FieldReport, own_path: &str) -> String {
    let mut text = format!("{} · {role} · {}", code(name), code(&field.type_text()));
    let axes: Vec<_> = Axis::ALL.into_iter().filter(|&axis| field.has_axis(axis)).collect();
    if field.access == AccessKind::None || axes.is_empty() {
        return text;
    }
    text += "\n\n| Axis | Below | Above | Why |\n|---|--:|--:|---|\n";
    for axis in axes {
        let Some([below, above]) = field.boundary[axis as usize] else {
            text += &format!("| {axis} | ? | ? | an offset or an interval is not known |\n");
            continue;
        };
        let sides =
            ["below", "above"].into_iter().zip(&field.why[axis as usize]).filter(|(_, steps)| !steps.is_empty());
        let why = sides.map(|(side, steps)| {
            let steps: Vec<_> = steps.iter().map(|step| describe(step, axis, own_path)).collect();
            format!("{side}: {}", steps.join(", "))
        });
        text += &format!("| {axis} | {below} | {above} | {} |\n", why.collect::<Vec<_>>().join("; "));
    }
    text
}

fn describe(step: &Step, axis: Axis, own_path: &str) -> String {
    let place = step.place_text(own_path);
    let access = code(&if step.offset == 0 { step.name.clone() } else { format!("{}[{:+}]", step.name, step.offset) });
    match axis {
        Axis::K => format!("{access} in its interval ({place})"),
        _ if step.is_write => format!("{access} written in the same block ({place})"),
        _ => format!("{access} ({place})"),
    }
}
