//! Hovers and inlay hints.

use haloscope_analysis::AccessKind;
use haloscope_ir::{Role, Span};

use super::inspect::{access, is_unreferenced};
use crate::markdown::code;
use crate::{Analysis, FieldReport, Hover, InlayHint};

impl Analysis {
    pub(crate) fn routine_hover(&self, offset: usize) -> Option<Hover> {
        let cursor = self.file.span(offset..offset);
        let routine = self.routine_at(cursor)?;
        let lowered = routine.program.lowered(routine.id());
        let title = Span { end: routine.header.name.span.end, ..routine.header.span };
        let called = lowered.calls.iter().find(|call| call.name_span.touches(cursor) && call.candidates.len() == 1);
        let named = called.map(|call| (self.scope(call.candidates[0]), call.name_span));
        if let Some((named, span)) =
            named.or((title.touches(cursor) && routine.is_procedure()).then_some((routine, routine.header.name.span)))
        {
            return Some(Hover {
                markdown: self.routine_report(named).argument_table("Fortran routine"),
                range: span.range(),
            });
        }
        let (kernel, trace) = (&lowered.kernel, self.trace(routine.id()));
        let (span, var) = self.variable_at(routine, cursor)?;
        let role = match kernel[var].role {
            Role::Field | Role::Scalar if is_unreferenced(&trace, var) => "unreferenced".to_owned(),
            Role::Field | Role::Scalar => access(&trace, var).to_string(),
            Role::Temporary if !kernel[var].declared.is_procedure => "local".to_owned(),
            _ => return None,
        };
        let report = self.array_report(routine, &trace, var);
        let type_text =
            if report.boundary.is_empty() { report.dtype.map(str::to_owned) } else { Some(report.type_text()) };
        let heading = type_text.iter().fold(format!("{} · {role}", code(&kernel[var].name)), |heading, own| {
            format!("{heading} · {}", code(own))
        });
        let is_touched = trace.of(var).next().is_some() && !report.boundary.is_empty();
        Some(Hover {
            markdown: if is_touched { heading + &reach_table(&report, &self.place(cursor).path) } else { heading },
            range: span.range(),
        })
    }

    /// After each dummy's declaration.
    pub(crate) fn routine_hints(&self) -> Vec<InlayHint> {
        let mut hints = Vec::new();
        for (routine, trace) in self
            .procedures()
            .map(|routine| (routine, self.trace(routine.id())))
            .filter(|(_, trace)| !trace.kernel.has_unread_source())
        {
            for var in trace.kernel.parameters().filter(|&var| !trace.kernel[var].declared.is_procedure) {
                let Some(symbol) = routine.symbols.get(&trace.kernel[var].name) else { continue };
                let mut entities =
                    symbol.declared_in.iter().map(|&(index, position)| &routine.declarations[index].entities[position]);
                let span =
                    entities.find(|entity| entity.name == symbol.name).map_or(symbol.name.span, |entity| entity.span);
                let report = self.array_report(routine, &trace, var);
                let label = match report.access {
                    AccessKind::None if is_unreferenced(&trace, var) => "unreferenced".to_owned(),
                    access if report.boundary.iter().flatten().any(|pair| *pair != [0, 0]) => {
                        format!("{access} {}", report.reach_text())
                    }
                    access => access.to_string(),
                };
                hints.extend((span.file == self.file.id).then_some(InlayHint { offset: span.range().end, label }));
            }
        }
        hints
    }
}

fn reach_table(field: &FieldReport, own_path: &str) -> String {
    let mut text = "\n\n| Dimension | Below | Above | Why |\n|--:|--:|--:|---|\n".to_owned();
    for (dimension, (boundary, why)) in field.boundary.iter().zip(&field.why).enumerate() {
        let steps = why.iter().zip(["below", "above"]).filter_map(|(steps, side)| Some((steps.first()?, side)));
        let reasons = steps.map(|(step, side)| {
            let access = format!("{} ({})", code(&step.name), step.place_text(own_path));
            if boundary.is_some() {
                format!("{side}: {access}")
            } else {
                format!("not a loop index plus a constant: {access}")
            }
        });
        let [below, above] =
            boundary.map_or(["?", "?"].map(str::to_owned), |pair| pair.map(|points| points.to_string()));
        text += &format!("| {} | {below} | {above} | {} |\n", dimension + 1, reasons.collect::<Vec<_>>().join("; "));
    }
    text
}
