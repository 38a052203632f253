//! Gathers edits of statements.

mod rewrite;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use haloscope_fortran::ScopeRef;
use haloscope_fortran::text::{PhysicalKind, mask};
use haloscope_ir::{FileId, Span};
use haloscope_source::SourceFile;

use super::Obstacle;
use super::layout::Layout;
use crate::Change;

#[derive(Default)]
pub(super) struct Editor(BTreeMap<FileId, Draft>);

/// The same edit can come from several configurations, and counts once.
pub(super) struct Draft {
    pub file: Arc<SourceFile>,
    pub layout: Layout,
    is_member: bool,
    replacements: Vec<(Range<usize>, String)>,
    insertions: Vec<Insertion>,
}

/// Whole lines between two statements.
#[derive(PartialEq, Eq, Hash)]
struct Insertion {
    offset: usize,
    /// At one offset, the lower comes first.
    order: u8,
    lines: Vec<String>,
}

impl Editor {
    /// The file that `span`, of `scope`'s text, is in.
    pub fn at(&mut self, scope: ScopeRef<'_>, span: Span) -> &mut Draft {
        self.0.entry(span.file).or_insert_with(|| {
            let file = scope.program.search.sources().get(span.file);
            let (layout, is_member) = (Layout::of(&file, scope.unit.form), scope.program.search.is_member(&file.path));
            Draft { file, layout, is_member, replacements: Vec::new(), insertions: Vec::new() }
        })
    }

    pub fn finish(self) -> Result<Change, Obstacle> {
        let mut files = self.0.into_values().map(Draft::finish).collect::<Result<Vec<_>, _>>()?;
        files.retain(|file| !file.edits.is_empty());
        files.sort_by(|a, b| a.file.path.cmp(&b.file.path));
        Ok(Change { files, ..Change::default() })
    }
}

impl Draft {
    /// The line that holds `offset`, without its end, and where it starts.
    fn line(&self, offset: usize) -> (usize, &str) {
        let range = self.file.line_range(self.file.line_of(offset)).unwrap_or_default();
        (range.start, self.file.text[range].trim_end_matches(['\n', '\r']))
    }

    fn next_line(&self, offset: usize) -> usize {
        self.file.line_range(self.file.line_of(offset)).map_or(self.file.text.len(), |line| line.end)
    }

    /// The code of that line, without its comment, the blanks around it and its `&` marks.
    fn code(&self, offset: usize) -> Range<usize> {
        let (start, line) = self.line(offset);
        let parts = self.layout.form.split(line);
        let is_code = !matches!(parts.kind, PhysicalKind::Comment | PhysicalKind::Preprocessor);
        let masked = mask(if is_code { &line[parts.code.clone()] } else { "" }, &mut None);
        let (from, kept) =
            (masked.len() - masked.trim_start_matches([' ', '&']).len(), masked.trim_matches([' ', '&']).len());
        start + parts.code.start + from..start + parts.code.start + from + kept
    }

    /// The code within `range`, line by line.
    fn pieces(&self, range: Range<usize>) -> Vec<Range<usize>> {
        let lines = (self.file.line_of(range.start)..=self.file.line_of(range.end.saturating_sub(1).max(range.start)))
            .filter_map(|line| self.file.line_range(line));
        lines
            .map(|line| self.code(line.start))
            .map(|code| code.start.max(range.start)..code.end.min(range.end))
            .filter(|piece| !piece.is_empty())
            .collect()
    }

    /// The code within `range`, on one line.
    pub fn joined(&self, range: Range<usize>) -> String {
        self.pieces(range).into_iter().map(|piece| &self.file.text[piece]).collect::<Vec<_>>().join(" ")
    }

    pub fn has_preprocessor_line(&self, range: Range<usize>) -> bool {
        self.file.text[range].lines().skip(1).any(|line| {
            matches!(self.layout.form.split(line).kind, PhysicalKind::Preprocessor | PhysicalKind::Conditional)
        })
    }

    pub fn indent(&self, offset: usize) -> String {
        self.layout.indent(self.line(offset).1)
    }

    pub fn replace(&mut self, range: Range<usize>, text: String) {
        self.replacements.push((range, text));
    }

    /// The start of a line where that is the same place, and otherwise the end of the statement before.
    fn between(&self, offset: usize) -> usize {
        let (code, (line_start, _)) = (self.code(offset), self.line(offset));
        let is_blank = |range: Range<usize>, or: fn(char) -> bool| {
            self.file.text.get(range).unwrap_or_default().chars().all(|c| c.is_ascii_whitespace() || or(c))
        };
        match offset {
            _ if offset == line_start || is_blank(code.start..offset, |c| c.is_ascii_digit()) => line_start,
            _ if is_blank(offset..code.end, |c| c == ';') => self.next_line(offset),
            _ => self.file.text[..offset].trim_end_matches([' ', '\t', ';']).len(),
        }
    }

    /// `offset` is the start or the end of a statement or of a line.
    pub fn insert(&mut self, offset: usize, order: u8, indent: &str, statements: &[String]) {
        let lines = statements.iter().flat_map(|text| self.layout.statement(text, indent)).collect();
        self.insertions.push(Insertion { offset: self.between(offset), order, lines });
    }

    /// The start of the compiler directives, such as `!DIR$ IVDEP`, that belong to the statement at `offset`.
    pub fn before_pragmas(&self, offset: usize) -> usize {
        let is_pragma = |line: &str| {
            line.trim_start()
                .get(1..5)
                .is_some_and(|word| word.ends_with('$') && self.layout.form.split(line).kind == PhysicalKind::Comment)
        };
        let earlier =
            std::iter::successors(Some(self.line(offset)), |(start, _)| Some(self.line(start.checked_sub(1)?))).skip(1);
        earlier
            .take_while(|(_, line)| is_pragma(line) && self.between(offset) == self.line(offset).0)
            .last()
            .map_or(offset, |(start, _)| start)
    }

    fn delete_lines(&mut self, range: Range<usize>) {
        self.replace(self.line(range.start).0..self.next_line(range.end.saturating_sub(1)), String::new());
    }

    pub fn move_lines(&mut self, range: Range<usize>, offset: usize, order: u8) {
        let lines = self.file.text[self.line(range.start).0..self.next_line(range.end - 1)]
            .lines()
            .map(str::to_owned)
            .collect();
        self.delete_lines(range);
        self.insertions.push(Insertion { offset: self.between(offset), order, lines });
    }

    /// With its lines where it has them to itself, and otherwise with a `;`.
    pub fn delete_statement(&mut self, range: Range<usize>) {
        let (first, last, text) = (self.code(range.start), self.code(range.end - 1), &self.file.text);
        let after = text[range.end..last.end.max(range.end)].trim_start_matches([' ', ';']).len();
        if range.start == first.start && after == 0 {
            return self.delete_lines(range);
        }
        let start = if after > 0 { range.start } else { text[..range.start].trim_end_matches([' ', ';']).len() };
        self.pieces(start..last.end - after).into_iter().for_each(|piece| self.replace(piece, String::new()));
    }

    /// Deletes one of a list's `items` with a comma. `ends_statement` where nothing follows the list.
    pub fn delete_item(&mut self, items: &[Span], index: usize, ends_statement: bool) {
        let (own, previous, next) =
            (items[index].range(), index.checked_sub(1).map(|index| items[index]), items.get(index + 1));
        let range = match (previous, next) {
            (_, Some(next)) => own.start..next.range().start,
            (Some(previous), _) => previous.range().end..own.end,
            _ => own,
        };
        let (code, (line_start, line)) = (self.code(range.start), self.line(range.start));
        let marks = line[code.end - line_start..].split('!').next().unwrap_or_default().trim_end().len();
        self.pieces(range.clone()).into_iter().for_each(|piece| self.replace(piece, String::new()));
        if ends_statement && next.is_none() && range.end > code.end && !self.layout.form.is_fixed() {
            self.replace(code.end..code.end + marks, String::new());
        }
    }
}
