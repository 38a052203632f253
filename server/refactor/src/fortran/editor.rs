//! Gathers edits of statements, and turns them into edits of lines that respect the source form.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use haloscope_fortran::ScopeRef;
use haloscope_fortran::text::{Form, PhysicalKind, mask};
use haloscope_ir::{FileId, Span};
use haloscope_source::SourceFile;

use super::layout::{Layout, width};
use super::{Obstacle, obstacle};
use crate::{Change, FileEdit, TextEdit};

#[derive(Default)]
pub(super) struct Editor(BTreeMap<FileId, Draft>);

/// The same edit can come from several configurations, and counts once.
pub(super) struct Draft {
    pub file: Arc<SourceFile>,
    pub layout: Layout,
    is_member: bool,
    replacements: Vec<(Range<usize>, String)>,
    /// Whole lines between two statements. Those with the lower order come first.
    insertions: Vec<(usize, u8, Vec<String>)>,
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
        if !self.replacements.iter().any(|(own, replacement)| *own == range && *replacement == text) {
            self.replacements.push((range, text));
        }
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
        let insertion = (
            self.between(offset),
            order,
            statements.iter().flat_map(|text| self.layout.statement(text, indent)).collect(),
        );
        if !self.insertions.contains(&insertion) {
            self.insertions.push(insertion);
        }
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

    pub fn delete_lines(&mut self, range: Range<usize>) {
        self.replace(self.line(range.start).0..self.next_line(range.end.saturating_sub(1)), String::new());
    }

    pub fn move_lines(&mut self, range: Range<usize>, offset: usize, order: u8) {
        let lines = self.file.text[self.line(range.start).0..self.next_line(range.end - 1)]
            .lines()
            .map(str::to_owned)
            .collect();
        self.delete_lines(range);
        self.insertions.push((self.between(offset), order, lines));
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

    fn finish(mut self) -> Result<FileEdit, Obstacle> {
        self.replacements.sort_by_key(|(range, _)| (range.start, range.end));
        self.insertions.sort_by_key(|(offset, order, _)| (*offset, *order));
        let first = self
            .replacements
            .iter()
            .map(|(range, _)| range.start)
            .chain(self.insertions.iter().map(|insertion| insertion.0))
            .min();
        if let Some(offset) = first.filter(|_| !self.is_member) {
            return Err(obstacle(
                self.file.span(offset..offset),
                "this file is outside the program, and cannot be edited",
            ));
        }
        if let Some(pair) = self.replacements.windows(2).find(|pair| pair[0].0.end > pair[1].0.start) {
            return Err(obstacle(
                self.file.span(pair[1].0.clone()),
                "this text needs different edits in different configurations",
            ));
        }
        let mut lines: Vec<_> = self
            .replacements
            .iter()
            .map(|(range, _)| range.start)
            .chain(self.insertions.iter().map(|insertion| insertion.0))
            .collect();
        lines.iter_mut().for_each(|offset| {
            *offset = if *offset == self.file.text.len() && self.code(*offset).is_empty() {
                *offset
            } else {
                self.line(*offset).0
            }
        });
        lines.sort_unstable();
        lines.dedup();
        let edits = lines
            .into_iter()
            .map(|start| self.rewrite(start))
            .filter(|edit| self.file.text[edit.range.clone()] != edit.replacement)
            .collect();
        Ok(FileEdit { file: self.file, edits })
    }

    /// The edit of the line at `start`, with the lines that go before it.
    fn rewrite(&self, start: usize) -> TextEdit {
        let (end, text) = (start + self.line(start).1.len(), &self.file.text);
        let before = self.insertions.iter().filter(|insertion| insertion.0 == start).flat_map(|insertion| &insertion.2);
        let replacement: String = before.map(|line| format!("{line}{}", self.layout.line_end)).collect();
        let own: Vec<_> = self.replacements.iter().filter(|(range, _)| (start..=end).contains(&range.start)).collect();
        if let Some((range, _)) =
            own.iter().find(|(range, _)| range.start == start && range.end >= self.next_line(start))
        {
            return TextEdit { range: range.clone(), replacement };
        }
        if own.is_empty() && self.insertions.iter().all(|insertion| insertion.0 <= start || insertion.0 > end) {
            return TextEdit { range: start..start, replacement };
        }
        let lines = self.relaid(start..end, &own);
        let rest = if lines.is_empty() { "" } else { &text[end..self.next_line(start)] };
        TextEdit {
            range: start..self.next_line(start),
            replacement: replacement + &lines.join(self.layout.line_end) + rest,
        }
    }

    fn relaid(&self, line: Range<usize>, replacements: &[&(Range<usize>, String)]) -> Vec<String> {
        let (text, form) = (&self.file.text, self.layout.form);
        // Sequence numbers stay in their columns.
        let margin = line.start + if form.is_fixed() { form.split(&text[line.clone()]).code.end } else { line.len() };
        let code_width = width(&text[line.start..self.code(line.start).end]);
        let limit = if code_width > form.width() { usize::MAX } else { self.layout.limit };
        let splits = self.insertions.iter().filter(|insertion| line.start < insertion.0 && insertion.0 <= line.end);
        let mut ends: Vec<_> = splits.clone().map(|insertion| insertion.0).chain([margin]).collect();
        ends.dedup();
        let (mut lines, mut at, mut current) = (Vec::new(), line.start, String::new());
        for end in ends {
            let mut preferred = Vec::new();
            for (range, replacement) in
                replacements.iter().filter(move |(range, _)| at <= range.start && range.start <= end)
            {
                current += &text[at..range.start];
                preferred.extend([
                    current.len(),
                    current.len() + replacement.len() - replacement.trim_start_matches(',').len(),
                ]);
                current += replacement;
                at = range.end;
            }
            current += &text[at..end];
            let comment = self.comment(&current).len();
            if !current.trim().is_empty() && !self.is_empty(&current) {
                // A comment that was past the limit before may stay so.
                let slack = if width(&text[line.start..margin]) > limit { comment } else { 0 };
                let kept = if margin < line.end || form.is_fixed() { current.trim_end() } else { &current };
                lines.extend(self.layout.wrap(kept.to_owned(), &preferred, limit.saturating_add(slack)));
            } else if comment > 0 {
                lines.push(format!("{}{}", self.indent(line.start), self.comment(&current)));
            }
            lines.extend(
                splits.clone().filter(|insertion| insertion.0 == end).flat_map(|insertion| insertion.2.clone()),
            );
            at = margin - text[end..margin].trim_start_matches([' ', '\t', ';']).len();
            let is_conditional = form.split(&text[line.clone()]).kind == PhysicalKind::Conditional;
            current = if is_conditional { "!$    ".to_owned() } else { self.indent(line.start) };
        }
        if let Some(first) = lines.first_mut().filter(|_| margin < line.end) {
            *first += &(" ".repeat(form.width().saturating_sub(width(first))) + &text[margin..line.end]);
        }
        lines
    }

    fn code_of<'l>(&self, line: &'l str) -> &'l str {
        &line[if self.layout.form.is_fixed() { Form::Fixed { is_wide: true } } else { Form::Free }.split(line).code]
    }

    fn comment<'l>(&self, line: &'l str) -> &'l str {
        let code = self.code_of(line);
        if self.layout.form.split(line).kind == PhysicalKind::Comment {
            line.trim_start()
        } else {
            &code[mask(code, &mut None).len()..]
        }
    }

    /// Nothing is left of its code but continuation marks.
    fn is_empty(&self, line: &str) -> bool {
        self.layout.form.split(line).kind == PhysicalKind::Comment
            || mask(self.code_of(line), &mut None).trim_matches([' ', '&']).is_empty()
    }
}
