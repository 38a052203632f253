//! Results as text for people.

mod ci;
mod findings;
mod inspection;
mod layout;
mod run_report;
mod stack_report;

use comfy_table::{Table, presets};

pub use ci::{github, gitlab, sarif};
pub use findings::{concise, with_excerpts};
pub use inspection::inspection;
pub use layout::{layout, layout_svg};
pub use run_report::run_report;
pub use stack_report::stack_report;

/// Aligned columns with no borders.
pub fn table(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.lines().map(|line| line.trim_end().to_owned() + "\n").collect()
}
