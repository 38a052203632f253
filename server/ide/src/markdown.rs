//! The parts that the hovers of all languages share.

use crate::report::{KernelReport, Step};

pub struct Hover {
    pub markdown: String,
    pub range: std::ops::Range<usize>,
}

impl KernelReport {
    /// The hover of a kernel whose arrays have declared shapes.
    pub(crate) fn argument_table(&self, kind: &str) -> String {
        let mut text =
            format!("{} · {kind}\n\n| Argument | Access | Type | Reach |\n|---|---|---|---|\n", code(&self.name));
        for (name, field) in &self.fields {
            text += &format!(
                "| {} | {} | {} | {} |\n",
                code(name),
                field.access_text(),
                code(&field.type_text()),
                field.reach_text()
            );
        }
        for (name, scalar) in &self.parameters {
            text += &format!("| {} | {} | {} | |\n", code(name), scalar.access, code(scalar.type_text()));
        }
        text + "\nA reach is the offsets of each subscript from its loop's index.\n" + &self.remarks()
    }

    /// The last paragraphs of its hover.
    pub(crate) fn remarks(&self) -> String {
        let mut text = String::new();
        if !self.unreferenced.is_empty() {
            text += &format!(
                "\nUnreferenced: {}\n",
                self.unreferenced.iter().map(|name| code(name)).collect::<Vec<_>>().join(", ")
            );
        }
        if !self.complete {
            text += "\nIncomplete: these are the widest that can occur. The kernel's diagnostics say why.\n";
        }
        text
    }
}

/// Source text as a code span, which no character of it can end, nor break a table around it.
pub(crate) fn code(text: &str) -> String {
    format!("`{}`", text.replace(|c: char| c.is_control() || c == '`' || c == '|', " "))
}

/// Text outside a code span, without what could make a link, an image, a tag or a cell.
pub(crate) fn prose(text: &str) -> String {
    text.replace(|c: char| c.is_control() || "[]<>|".contains(c), " ").replace("://", " ")
}

impl Step {
    pub(crate) fn place_text(&self, own_path: &str) -> String {
        let file = std::path::Path::new(&self.path).file_name().unwrap_or_default().to_string_lossy();
        if self.path == own_path { format!("line {}", self.line) } else { code(&format!("{file}:{}", self.line)) }
    }
}
