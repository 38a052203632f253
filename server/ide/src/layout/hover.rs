//! Hovers and inlay hints: the sizes that a model implies.

use haloscope_ir::{Span, counted};
use haloscope_layout::{BlockReport, Language, Model, Variable, bytes_text, dims_text, halo_text};

use crate::markdown::code;
use crate::{Analysis, Hover, InlayHint};

impl Analysis {
    pub(crate) fn model_hover(&self, offset: usize) -> Option<Hover> {
        let (reading, cursor) = (&self.model.as_ref()?.reading, self.file.span(offset..offset));
        let hover = |span: Span, markdown| Some(Hover { markdown, range: span.range() });
        if let Some((span, key)) = reading.keys.iter().find(|(span, _)| span.touches(cursor)) {
            return hover(*span, format!("`{}`: {}", key.name, key.meaning));
        }
        let model = self.model()?;
        let Some(variable) = model.variables.iter().find(|variable| variable.span.touches(cursor)) else {
            let mut settings = [model.procs_span, model.buffer_span].into_iter().flatten();
            return hover(settings.find(|span| span.touches(cursor))?, load_text(reading.whole_model()?)?);
        };
        match variable.array().and_then(|array| Some((array, array.rank_at(offset)?))) {
            Some((array, rank)) => hover(array.span_of(rank), self.block_text(model, variable, rank)?),
            None if variable.name_span.touches(cursor) => {
                hover(variable.name_span, self.variable_text(model, variable))
            }
            None => hover(cursor, self.variable_text(model, variable)),
        }
    }

    /// After each name, the global dimensions, the bytes of a step, and the halo.
    pub(crate) fn model_hints(&self) -> Vec<InlayHint> {
        let Some(model) = self.model() else { return Vec::new() };
        let hint = |variable: &Variable| {
            let mut label = format!("{} · {}", shape_text(variable), bytes_text(model.bytes_of(variable)));
            label.extend(self.halo_of(variable).map(|halo| format!(" · halo {}", halo_text(&halo.0))));
            InlayHint { offset: variable.name_span.range().end, label }
        };
        let needed = model.buffer_span.and_then(|span| {
            let (_, bytes) = self.whole_model()?.busiest_rank()?;
            Some(InlayHint { offset: span.range().end, label: format!("needs {}", bytes_text(bytes)) })
        });
        needed.into_iter().chain(model.variables.iter().map(hint)).collect()
    }

    fn variable_text(&self, model: &Model, variable: &Variable) -> String {
        let own = variable.data_type;
        let mut rows = vec![
            ("Global dimensions", shape_text(variable) + order_remark(model, variable)),
            ("Bytes in a step", bytes_text(model.bytes_of(variable))),
        ];
        if let Some(array) = variable.array() {
            let largest = bytes_text(array.largest_block_cells() * own.size);
            rows.push(("Blocks", format!("{}, the largest of {largest}", array.block_count)));
        }
        rows.extend(model.imbalance_of(variable).map(|ratio| ("Load imbalance", format!("{ratio:.2}"))));
        rows.extend(self.halo_of(variable).map(|halo| ("Halo", halo_text(&halo.0))));
        rows.push(("C, Fortran, ADIOS", [own.c, own.fortran, own.adios].map(code).join(", ")));
        rows.push(("Safe name", code(&variable.safe_name())));
        table(&format!("{} · {} an element", code(&variable.name), counted(own.size, "byte")), &rows)
    }

    fn block_text(&self, model: &Model, variable: &Variable, rank: u64) -> Option<String> {
        let (array, block) = (variable.array()?, BlockReport::of(variable, rank)?);
        let offsets: Vec<_> = block.offsets.iter().map(u64::to_string).collect();
        let mut rows = vec![
            ("Offsets", offsets.join(", ") + order_remark(model, variable)),
            ("Size", dims_text(&block.dims)),
            ("Bytes", bytes_text(block.bytes)),
        ];
        let halo = self.halo_of(variable).filter(|_| array.is_tiled());
        let received = halo.map(|halo| halo.received_cells(array, rank) * variable.data_type.size);
        rows.extend(received.map(|bytes| ("Receives", bytes_text(bytes))));
        Some(table(&format!("Rank {rank} of {}", code(&variable.name)), &rows))
    }
}

fn shape_text(variable: &Variable) -> String {
    let is_local = variable.array().is_some_and(|array| array.is_local);
    format!("{}{}", if is_local { "local " } else { "" }, dims_text(variable.global_dims()))
}

fn order_remark(model: &Model, variable: &Variable) -> &'static str {
    if model.language == Language::Fortran && variable.global_dims().len() > 1 { " (Fortran's order)" } else { "" }
}

fn load_text(model: &Model) -> Option<String> {
    let ((rank, most), all) = (model.busiest_rank()?, bytes_text(model.bytes_per_step()));
    Some(format!("The ranks write {all} in a step. Rank {rank} writes the most: {}.", bytes_text(most)))
}

fn table(title: &str, rows: &[(&str, String)]) -> String {
    let body: String = rows.iter().map(|(label, value)| format!("| {label} | {value} |\n")).collect();
    format!("{title}\n\n| | |\n|---|---|\n{body}")
}
