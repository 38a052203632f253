//! A skel model as tables and pictures.

mod grid;
mod svg;

use haloscope_ide::{BlockReport, LayoutReport, VariableReport, bytes_text, dims_text, halo_text};
use haloscope_ir::counted;

pub use svg::layout_svg;

const MAX_NEIGHBOURS_SHOWN: usize = 26;

pub fn layout(report: &LayoutReport, kernels: &[String]) -> String {
    let (ranks, steps) = (counted(report.procs, "rank"), counted(report.steps, "step"));
    let method = format!("{} {}", report.method, report.parameters);
    let mut lines = vec![format!("{}  {}, {ranks}, {steps}, {}", report.group, report.language.name(), method.trim())];
    let most = report.max_rank_bytes.map_or("?".to_owned(), bytes_text);
    let (all, buffer) = (bytes_text(report.bytes_per_step), &report.buffer_mb);
    lines.push(format!("  {all} in a step; at most {most} on a rank, whose buffer is {buffer} MiB"));
    lines.extend(report.imbalance.map(|ratio| format!("  load imbalance {ratio:.2}")));
    lines.extend((!kernels.is_empty()).then(|| format!("  halos of {}", kernels.join(", "))));
    let mut text: String = lines.iter().map(|line| printable(line) + "\n").collect();

    let header = ["name", "type", "dimensions", "blocks", "bytes", "imbalance", "halo", "received", "value"];
    text += &format!("\n{}", table(&header, report.variables.iter().map(|(name, own)| variable_row(name, own))));
    for (name, array) in report.variables.iter().filter(|(_, own)| own.block_count > 0) {
        let header = ["rank", "offsets", "size", "bytes", "receives", "from"];
        text += &format!("\n{}\n{}", printable(name), table(&header, array.blocks.iter().map(block_row)));
        let unlisted = array.block_count - array.blocks.len() as u64;
        text.extend((unlisted > 0).then(|| format!("  and {unlisted} more, which `--format json` lists\n")));
        text.extend(array.picture.iter().map(|picture| format!("\n{}", indented(&grid::draw(picture)))));
    }
    text
}

fn variable_row(name: &str, own: &VariableReport) -> Vec<String> {
    vec![
        printable(name),
        own.adios_type.trim_start_matches("adios_").replace('_', " "),
        format!("{}{}", if own.local { "local " } else { "" }, dims_text(&own.global_dims)),
        if own.block_count > 0 { own.block_count.to_string() } else { String::new() },
        bytes_text(own.bytes),
        own.imbalance.map(|ratio| format!("{ratio:.2}")).unwrap_or_default(),
        own.halo.as_deref().map(halo_text).unwrap_or_default(),
        own.halo_bytes.map(bytes_text).unwrap_or_default(),
        own.value.as_ref().map(|value| printable(&value.to_string())).unwrap_or_default(),
    ]
}

fn block_row(block: &BlockReport) -> Vec<String> {
    let listed = |numbers: &[u64]| numbers.iter().map(u64::to_string).collect::<Vec<_>>().join(", ");
    let neighbours = block.neighbours.as_deref().unwrap_or_default();
    vec![
        block.rank.to_string(),
        listed(&block.offsets),
        dims_text(&block.dims),
        bytes_text(block.bytes),
        block.halo_bytes.map(bytes_text).unwrap_or_default(),
        if neighbours.len() > MAX_NEIGHBOURS_SHOWN { counted(neighbours.len(), "rank") } else { listed(neighbours) },
    ]
}

/// Without the columns that are empty.
fn table(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let rows: Vec<_> = rows.collect();
    let used: Vec<_> = (0..header.len()).filter(|&column| rows.iter().any(|row| !row[column].is_empty())).collect();
    let header = header.iter().map(ToString::to_string).collect();
    let kept = |row: Vec<String>| used.iter().map(|&column| row[column].clone()).collect();
    if rows.is_empty() { String::new() } else { indented(&super::table(std::iter::once(header).chain(rows).map(kept))) }
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("  {line}").trim_end().to_owned() + "\n").collect()
}

/// Neither a terminal nor XML may take a model's text for anything else.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}
