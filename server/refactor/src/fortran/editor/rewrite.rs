//! Turns the edits of statements into edits of whole lines, which respect the source form.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

use haloscope_fortran::text::{Form, PhysicalKind, mask};
use haloscope_ir::allowance::checkpoint;
use indexmap::IndexSet;

use super::{Draft, Insertion};
use crate::fortran::layout::width;
use crate::fortran::{Obstacle, obstacle};
use crate::{FileEdit, TextEdit};

/// The items, which are sorted by their `offset`, that lie within `offsets`.
fn within<T>(items: &[T], offsets: RangeInclusive<usize>, offset: fn(&T) -> usize) -> &[T] {
    let rest = &items[items.partition_point(|item| offset(item) < *offsets.start())..];
    &rest[..rest.partition_point(|item| offset(item) <= *offsets.end())]
}

impl Draft {
    pub(super) fn finish(mut self) -> Result<FileEdit, Obstacle> {
        self.replacements = Vec::from_iter(IndexSet::<_>::from_iter(self.replacements));
        self.insertions = Vec::from_iter(IndexSet::<_>::from_iter(self.insertions));
        self.replacements.sort_by_key(|(range, _)| (range.start, range.end));
        self.join_deletions();
        self.insertions.sort_by_key(|insertion| (insertion.offset, insertion.order));
        let replaced = self.replacements.iter().map(|(range, _)| range.start);
        let offsets = replaced.chain(self.insertions.iter().map(|insertion| insertion.offset));
        if let Some(offset) = offsets.clone().min().filter(|_| !self.is_member) {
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
        let is_past_last_line = |offset: usize| offset == self.file.text.len() && self.code(offset).is_empty();
        let lines: BTreeSet<_> =
            offsets.map(|offset| if is_past_last_line(offset) { offset } else { self.line(offset).0 }).collect();
        let edits = lines
            .into_iter()
            .map(|start| self.rewrite(start))
            .filter(|edit| self.file.text[edit.range.clone()] != edit.replacement)
            .collect();
        Ok(FileEdit { file: self.file, edits })
    }

    /// Those of the last two statements of a line both take the `;` between them.
    fn join_deletions(&mut self) {
        let mut joined: Vec<(Range<usize>, String)> = Vec::new();
        for (mut range, text) in std::mem::take(&mut self.replacements) {
            let shares_mark = |(last, last_text): &(Range<usize>, String), range: &Range<usize>| {
                let shared = self.file.text.get(range.start..last.end).filter(|_| range.end > last.end);
                text.is_empty() && last_text.is_empty() && shared.is_some_and(|shared| shared.trim() == ";")
            };
            while let Some((last, _)) = joined.pop_if(|last| shares_mark(last, &range)) {
                let before = self.file.text[..last.start].trim_end_matches([' ', ';']).len();
                range.start = before.max(self.code(last.start).start);
            }
            joined.push((range, text));
        }
        self.replacements = joined;
    }

    fn insertions_at(&self, offsets: RangeInclusive<usize>) -> &[Insertion] {
        within(&self.insertions, offsets, |insertion| insertion.offset)
    }

    /// The edit of the line at `start`, with the lines that go before it.
    fn rewrite(&self, start: usize) -> TextEdit {
        checkpoint();
        let (end, text) = (start + self.line(start).1.len(), &self.file.text);
        let before = self.insertions_at(start..=start).iter().flat_map(|insertion| &insertion.lines);
        let replacement: String = before.map(|line| format!("{line}{}", self.layout.line_end)).collect();
        let own = within(&self.replacements, start..=end, |(range, _)| range.start);
        if let Some((range, _)) =
            own.iter().find(|(range, _)| range.start == start && range.end >= self.next_line(start))
        {
            return TextEdit { range: range.clone(), replacement };
        }
        if own.is_empty() && self.insertions_at(start + 1..=end).is_empty() {
            return TextEdit { range: start..start, replacement };
        }
        let lines = self.relaid(start..end, own);
        let rest = if lines.is_empty() { "" } else { &text[end..self.next_line(start)] };
        TextEdit {
            range: start..self.next_line(start),
            replacement: replacement + &lines.join(self.layout.line_end) + rest,
        }
    }

    fn relaid(&self, line: Range<usize>, replacements: &[(Range<usize>, String)]) -> Vec<String> {
        let (text, form) = (&self.file.text, self.layout.form);
        // Sequence numbers stay in their columns.
        let margin = line.start + if form.is_fixed() { form.split(&text[line.clone()]).code.end } else { line.len() };
        let code_width = width(&text[line.start..self.code(line.start).end]);
        let limit = if code_width > form.width() { usize::MAX } else { self.layout.limit };
        let splits = self.insertions_at(line.start + 1..=line.end);
        let mut ends: Vec<_> = splits.iter().map(|insertion| insertion.offset).chain([margin]).collect();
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
                splits.iter().filter(|insertion| insertion.offset == end).flat_map(|insertion| insertion.lines.clone()),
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
