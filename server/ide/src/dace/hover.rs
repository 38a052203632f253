//! Hovers, inlay hints and highlights.

use haloscope_analysis::AccessKind;
use haloscope_python::dace::Program;
use haloscope_python::syntax::{self, StmtKind};
use haloscope_source::words;

use crate::markdown::code;
use crate::python::{name_at, spelt_highlights};
use crate::{Analysis, FieldReport, Highlight, Hover, InlayHint};

impl Analysis {
    pub(crate) fn program_hover(&self, offset: usize) -> Option<Hover> {
        let program = self.program_at(offset..offset)?;
        let (report, own_name) = (self.program_report(program), &program.function.name_range);
        if (own_name.start..=own_name.end).contains(&offset) {
            return Some(Hover { markdown: report.argument_table("DaCe program"), range: own_name.clone() });
        }
        let range = name_at(&program.function, offset)?;
        let name = &self.file.text[range.clone()];
        let (role, type_text) = match (report.fields.get(name), report.parameters.get(name)) {
            (Some(field), _) => (label(field), field.type_text()),
            (_, Some(scalar)) => (scalar.access.to_string(), scalar.type_text().to_owned()),
            _ => ("transient".to_owned(), transient_type(program, name)?),
        };
        Some(Hover { markdown: format!("{} · {role} · {}", code(name), code(&type_text)), range })
    }

    /// After each parameter, its access kind and its reach.
    pub(crate) fn program_hints(&self) -> Vec<InlayHint> {
        let mut hints = Vec::new();
        for program in self.dace_programs.iter().filter(|own| !own.kernel.has_unread_source()) {
            let report = self.program_report(program);
            for parameter in &program.parameters {
                let name = parameter.name.as_str();
                let label = match report.fields.get(name) {
                    _ if report.unreferenced.binary_search_by_key(&name, String::as_str).is_ok() => {
                        "unreferenced".to_owned()
                    }
                    Some(field) => label(field),
                    None => AccessKind::Read.to_string(),
                };
                let items = &program.function.signature;
                let item = items.get(items.partition_point(|item| item.range.end <= parameter.span.range().start));
                hints.extend(item.map(|item| InlayHint { offset: item.range.end, label }));
            }
        }
        hints
    }

    pub(crate) fn program_highlights(&self, offset: usize) -> Vec<Highlight> {
        let Some((program, range)) =
            self.program_at(offset..offset).and_then(|own| Some((own, name_at(&own.function, offset)?)))
        else {
            return Vec::new();
        };
        let name = &self.file.text[range];
        let uses = program
            .uses
            .iter()
            .filter(|own| program.routine[own.var].name == name)
            .map(|own| (own.span, Some(own.kind.writes())));
        let highlight = |(span, is_write): (haloscope_ir::Span, _)| {
            let text = self.file.text.get(span.range()).filter(|_| span.call.is_none() && span.file == self.file.id)?;
            let at = words::occurrences(text, name).next()?;
            Some(Highlight { start: span.range().start + at, is_write, end: span.range().start + at + name.len() })
        };
        uses.filter_map(highlight).chain(spelt_highlights(&self.file.text, &program.function, name)).collect()
    }
}

fn transient_type(program: &Program, name: &str) -> Option<String> {
    let (routine, mut is_assigned) = (&program.routine, false);
    syntax::walk(&program.function.body, &mut |statement| {
        let mut targets = statement.targets().iter().flat_map(|target| target.elements());
        is_assigned |= !matches!(statement.kind, StmtKind::For { .. })
            && targets.any(|target| target.name().is_some_and(|own| own == name));
    });
    let var = routine.vars.iter().find(|var| is_assigned && var.name == name && var.span.call.is_none())?;
    // Otherwise some types are stand-ins.
    let is_typed = program.refusal.is_none() && program.parameters.iter().all(|own| own.dtype.is_some());
    let dtype = if is_typed { var.dtype.name() } else { "?" };
    let sizes: Vec<_> = var.dimensions().iter().map(|bounds| routine.spell(&bounds.extent())).collect();
    Some(if sizes.is_empty() { dtype.to_owned() } else { format!("{dtype}({})", sizes.join(", ")) })
}

fn label(field: &FieldReport) -> String {
    match field.boundary.iter().flatten().any(|pair| *pair != [0, 0]) {
        true => format!("{} {}", field.access_text(), field.reach_text()),
        false => field.access_text(),
    }
}
