//! The `#` lines, and include files.

use haloscope_ir::{CallId, Span};

use super::scanner::Scanner;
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
                self.open_branch(vec![(test, true)], span, holds, false);
            }
            "elif" | "elifdef" | "elifndef" if self.arms_so_far() >= MAX_ARMS => {
                self.emit(LineKind::Limit("a conditional has too many arms"), "", span)
            }
            "elif" | "elifdef" | "elifndef" | "else" | "endif" if self.open_branches.len() > depth => {
                let Some((previous, is_decided)) = self.open_branches.pop() else { return };
                let previous = &mut self.provenance.branches[previous as usize];
                previous.arm.end = span.start;
                let group = Span { end: span.end, ..previous.group };
                let mut conditions: Vec<_> =
                    previous.conditions.iter().map(|(test, _)| (test.clone(), false)).collect();
                let arms = conditions.len() + usize::from(keyword != "endif");
                if keyword != "endif" {
                    let holds = !is_decided && self.evaluate(&test, span);
                    conditions.push((test, true));
                    self.open_branch(conditions, span, holds, is_decided);
                }
                let is_sibling = |branch: &Branch| {
                    (branch.group.file, branch.group.call) == (group.file, group.call)
                        && [group.start, span.start].contains(&branch.group.start)
                };
                self.provenance
                    .branches
                    .iter_mut()
                    .rev()
                    .filter(|branch| is_sibling(branch))
                    .take(arms)
                    .for_each(|branch| branch.group = group);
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

    pub(super) fn open_branch(&mut self, conditions: Vec<(String, bool)>, span: Span, holds: bool, is_decided: bool) {
        let branch =
            Branch { parent: self.branch(), conditions, arm: span, group: span, is_taken: holds && self.is_active() };
        self.open_branches.push((self.provenance.branches.len() as u32, is_decided || holds));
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
