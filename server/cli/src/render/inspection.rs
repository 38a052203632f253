use std::collections::BTreeSet;

use haloscope_ide::{AccessKind, FieldReport, Footprint, KernelReport};
use haloscope_ir::counted;

use crate::output::one_line;

/// The widest picture, in points from its centre.
const MAX_RADIUS: i64 = 8;

const REACH_LEGEND: &str =
    "A reach is the offsets of each subscript from its loop's index, and ? where one is anything else.\n";
const STENCIL_LEGEND: &str = "I, J and K are the boundary below and above the domain. In a footprint I runs right and J up:\n\
                      ■ is a point that is used, and the centre is ◆ if it is used and ◇ if not.\n";
const INCOMPLETE_ADVICE: &str =
    "`haloscope check` says what an incomplete kernel needs, such as `-I DIR` or `-D NAME=VALUE`.\n";

pub fn inspection(kernels: &[KernelReport]) -> String {
    if kernels.is_empty() {
        return "No kernels.\n".to_owned();
    }
    let legends = [(&["gtscript"][..], STENCIL_LEGEND), (&["fortran", "dace", "devito"], REACH_LEGEND)]
        .into_iter()
        .filter(|(languages, _)| kernels.iter().any(|own| languages.contains(&own.language)));
    let advice = kernels.iter().any(|own| !own.unresolved.is_empty()).then_some(INCOMPLETE_ADVICE);
    kernels.iter().map(kernel).chain(legends.map(|(_, legend)| legend).chain(advice).map(str::to_owned)).collect()
}

fn kernel(report: &KernelReport) -> String {
    let places: &[_] = if report.language != "gtscript" { &["reach"] } else { &["I", "J", "K", "footprint"] };
    let mut rows = vec![["name", "access", "type"].iter().chain(places).map(ToString::to_string).collect::<Vec<_>>()];
    for (name, field) in &report.fields {
        let row = rows.push_mut(vec![one_line(name), field.access_text(), one_line(&field.type_text())]);
        match places.len() {
            1 => row.push(field.reach_text()),
            _ => row.extend(field.boundary_texts().into_iter().chain([footprint(field)])),
        }
    }
    for (name, scalar) in &report.parameters {
        rows.push(vec![one_line(name), scalar.access.to_string(), scalar.type_text().to_owned()]);
    }
    let mut lines: Vec<_> = super::table(rows).lines().map(str::to_owned).collect();
    if !report.unreferenced.is_empty() {
        lines.push(format!("unreferenced: {}", report.unreferenced.join(", ")));
    }
    lines.extend(
        report
            .temporaries
            .iter()
            .filter(|names| !names.is_empty())
            .map(|names| format!("temporaries: {}", names.join(", "))),
    );
    lines.extend(
        report
            .min_k_size
            .filter(|&levels| levels > 0)
            .map(|levels| format!("needs at least {}", counted(levels, "level"))),
    );
    lines.extend(report.unresolved.iter().map(|cause| format!("incomplete: {cause}")));
    let body: String = lines.iter().map(|line| one_line(&format!("  {line}")).trim_end().to_owned() + "\n").collect();
    format!("{}  {}:{}\n{body}\n", one_line(&report.name), one_line(&report.path), report.line)
}

fn footprint(field: &FieldReport) -> String {
    let Some(Footprint { reads, writes }) = &field.footprint else { return "?".to_owned() };
    if field.access == AccessKind::None || reads.is_empty() && writes.is_empty() {
        return String::new();
    }
    let columns: BTreeSet<_> = reads.union(writes).map(|&[i, j, _]| [i, j]).collect();
    let radius = |axis: usize| columns.iter().map(|column| column[axis].abs()).max().unwrap_or(0);
    let (width, height) = (radius(0), radius(1));
    if width.max(height) > MAX_RADIUS {
        return counted(columns.len(), "point");
    }
    let levels: BTreeSet<_> = reads.union(writes).map(|point| point[2]).collect();
    let row = |j: i64| {
        let symbols = (-width..=width).map(|i| match ([i, j], columns.contains(&[i, j])) {
            ([0, 0], true) => "◆",
            ([0, 0], false) => "◇",
            (_, true) => "■",
            (_, false) => "·",
        });
        let mut row = symbols.collect::<Vec<_>>().join(" ");
        if j == 0 && levels.iter().any(|&level| level != 0) {
            let names = levels.iter().map(|&level| if level == 0 { "K".to_owned() } else { format!("K{level:+}") });
            row += &format!("  at {}", names.collect::<Vec<_>>().join(", "));
        }
        row
    };
    (-height..=height).rev().map(row).collect::<Vec<_>>().join("\n")
}
