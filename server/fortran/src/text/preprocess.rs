//! The `#` lines, and include files.

use haloscope_ir::{CallId, Span};

use super::scanner::{Conditional, Scanner};
use super::{Branch, Include, LineKind, condition, is_word_byte};

const MAX_INCLUDE_DEPTH: usize = 32;
const MAX_INCLUDED_BYTES: usize = 16 << 20;
/// Short lines cost far more than their bytes. A file with so many includes nothing more.
const MAX_LINES: usize = 200_000;
/// Each arm of a conditional lists the tests of those before it.
const MAX_ARMS: usize = 1000;

const TOO_MUCH_INCLUDED: &str = "its include files are too large, or include each other";

impl Scanner<'_> {
    /// `text` follows the `#`. The first `depth` open branches are those of other files.
    pub(super) fn preprocess(&mut self, text: &str, span: Span, depth: usize) {
        let text = text.trim_start();
        let (keyword, rest) = text.split_at(text.bytes().position(|byte| !is_word_byte(byte)).unwrap_or(text.len()));
        let rest = rest.trim();
        let name = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default();
        let test = match keyword.trim_start_matches("el") {
            "ifdef" => format!("defined({name})"),
            "ifndef" => format!("!defined({name})"),
            "if" => rest.split("//").next().unwrap_or(rest).to_owned(),
            _ => "1".to_owned(),
        };
        match keyword {
            "if" | "ifdef" | "ifndef" => {
                let holds = self.evaluate(&test, span);
                self.open_branch(vec![(test, true)], span, holds, Conditional::default());
            }
            "elif" | "elifdef" | "elifndef" if self.arms_so_far() >= MAX_ARMS => {
                self.emit(LineKind::Limit("a conditional has too many arms"), "", span)
            }
            "elif" | "elifdef" | "elifndef" | "else" | "endif" if self.open_branches.len() > depth => {
                self.end_arm(span, (keyword != "endif").then_some(test));
            }
            "define" => self.macros.define(rest, self.is_active(), self.branch().is_some()),
            "undef" if self.is_active() => self.macros.undefine(name),
            "include" => {
                let name = rest.get(1..).and_then(|inner| inner.split(['"', '>', '\'']).next());
                self.flush_before_include();
                self.include(name.filter(|_| rest.starts_with(['"', '<', '\''])).unwrap_or(rest), span);
            }
            _ if keyword.is_empty() && text.starts_with(':') => {
                self.emit(LineKind::Limit("it is a fypp template"), "", span)
            }
            _ => {}
        }
    }

    /// `next` is the test of the arm that the line at `span` starts, if it starts one.
    fn end_arm(&mut self, span: Span, next: Option<String>) {
        let (Some(previous), Some(conditional)) = (self.branch(), self.open_branches.pop()) else { return };
        let previous = &mut self.provenance.branches[previous as usize];
        previous.arm.end = span.start;
        let (group, mut arms) = (Span { end: span.end, ..previous.group }, conditional.arms.clone());
        if let Some(test) = next {
            let mut conditions: Vec<_> = previous.conditions.iter().map(|(test, _)| (test.clone(), false)).collect();
            let holds = !conditional.is_decided && self.evaluate(&test, span);
            conditions.push((test, true));
            self.open_branch(conditions, span, holds, conditional);
            arms.extend(self.branch());
        }
        arms.into_iter().for_each(|arm| self.provenance.branches[arm as usize].group = group);
    }

    fn arms_so_far(&self) -> usize {
        self.branch().map_or(0, |branch| self.provenance.branches[branch as usize].conditions.len())
    }

    fn evaluate(&mut self, test: &str, span: Span) -> bool {
        condition::holds(test, &self.macros).unwrap_or_else(|| {
            if self.is_active() {
                self.emit(LineKind::Limit("this condition is not understood"), "", span);
            }
            false
        })
    }

    pub(super) fn open_branch(
        &mut self,
        conditions: Vec<(String, bool)>,
        span: Span,
        holds: bool,
        mut within: Conditional,
    ) {
        let branch =
            Branch { parent: self.branch(), conditions, arm: span, group: span, is_taken: holds && self.is_active() };
        within.arms.push(self.provenance.branches.len() as u32);
        within.is_decided |= holds;
        self.open_branches.push(within);
        self.provenance.branches.push(branch);
    }

    pub(super) fn include(&mut self, name: &str, span: Span) {
        let Some(from) = self.open_files.last().cloned() else { return };
        if self.included_bytes > MAX_INCLUDED_BYTES || self.lines.len() > MAX_LINES {
            return self.emit(LineKind::Limit(TOO_MUCH_INCLUDED), "", span);
        }
        let file = (self.find)(name, &from.path);
        let index = self.provenance.includes.len();
        let include = Include { name: name.into(), span, from, file: file.clone() };
        if self.is_active() {
            self.emit(LineKind::Include(index), "", span);
        } else if file.is_none() && !include.only_declares() {
            self.emit(LineKind::HiddenInclude, "", span);
        }
        self.provenance.includes.push(include);
        // A file that includes itself does so behind a guard, which is shut by now.
        let Some(file) = file.filter(|file| self.is_active() || self.open_files.iter().all(|open| open.id != file.id))
        else {
            return;
        };
        self.included_bytes += file.text.len() + 100;
        if self.open_files.len() > MAX_INCLUDE_DEPTH || self.included_bytes > MAX_INCLUDED_BYTES {
            self.emit(LineKind::Limit(TOO_MUCH_INCLUDED), "", span);
        } else {
            self.file(&file, Some(CallId::new(index)));
        }
    }
}
