//! `haloscope: ignore[rule, …]` comments.

use std::ops::{Range, RangeInclusive};

use haloscope_ir::{Diagnostic, Kernel, Span, declare_rule, nearest_name};

use haloscope_source::SourceFile;

use crate::{Finding, RULES};

declare_rule! {
    /// Finds an `ignore` comment that silences nothing.
    ///
    /// The finding has been mended or has moved, or the rule's name is misspelled. The comment would hide a new one.
    ///
    /// ```python
    /// def copy(q: Field[float], out: Field[float]):  # haloscope: ignore[unused-parameter]
    ///     with computation(PARALLEL), interval(...):
    ///         out = q
    /// ```
    ///
    /// Delete it:
    ///
    /// ```python
    /// def copy(q: Field[float], out: Field[float]):
    ///     with computation(PARALLEL), interval(...):
    ///         out = q
    /// ```
    UNUSED_SUPPRESSION = "unused-suppression", Hint
}

pub(crate) const MARKER: &str = "haloscope:";

struct Suppression<'a> {
    rule: &'a str,
    span: Span,
    line: usize,
    is_used: bool,
}

pub(crate) struct Suppressions<'a> {
    file: &'a SourceFile,
    all: Vec<Suppression<'a>>,
}

impl<'a> Suppressions<'a> {
    pub fn of(file: &'a SourceFile, comments: impl Iterator<Item = Range<usize>>) -> Suppressions<'a> {
        let mut all = Vec::new();
        for comment in comments {
            let rules = file.text[comment.clone()].split_once(MARKER).and_then(|(_, rest)| {
                let list = rest.trim_start().strip_prefix("ignore")?.trim_start().strip_prefix('[')?;
                Some(list.split_once(']')?.0.split(',').map(str::trim).filter(|rule| !rule.is_empty()))
            });
            let (span, line) = (file.span(comment.clone()), file.line_of(comment.start));
            all.extend(rules.into_iter().flatten().map(|rule| Suppression { rule, span, line, is_used: false }));
        }
        all.sort_by_key(|own| own.line);
        Suppressions { file, all }
    }

    fn on(&self, lines: RangeInclusive<usize>) -> Range<usize> {
        let start = self.all.partition_point(|own| own.line < *lines.start());
        start..start + self.all[start..].partition_point(|own| own.line <= *lines.end())
    }

    /// Whether a comment on one of the finding's lines, or on the kernel's first, silences it.
    pub fn silence(&mut self, finding: &Finding, kernel: &Kernel) -> bool {
        let header = self.file.line_of(kernel.span.range().start)..=self.file.line_of(kernel.name_span.range().start);
        self.silence_from(finding, header)
    }

    /// The same for a finding that is in no kernel.
    pub fn silence_alone(&mut self, finding: &Finding) -> bool {
        self.silence_from(finding, finding.place.line..=finding.place.line)
    }

    /// The same, with any lines as the `header`.
    pub fn silence_from(&mut self, finding: &Finding, header: RangeInclusive<usize>) -> bool {
        let own = finding.place.line..=finding.place.end_line;
        let mut is_silenced = false;
        for near in [self.on(header), self.on(own)] {
            for suppression in self.all[near].iter_mut().filter(|suppression| suppression.rule == finding.code) {
                (suppression.is_used, is_silenced) = (true, true);
            }
        }
        is_silenced
    }

    pub fn unused_in(&self, kernel: &Kernel) -> impl Iterator<Item = Diagnostic> {
        let lines = self.file.line_of(kernel.span.range().start)..=self.file.line_of(kernel.span.range().end);
        self.all[self.on(lines)].iter().filter(|own| !own.is_used).map(Suppression::report)
    }

    /// Among those that `is_judged` picks by their rule and their line.
    pub fn unused(&self, is_judged: impl Fn(&str, usize) -> bool) -> impl Iterator<Item = Diagnostic> {
        self.all.iter().filter(move |own| !own.is_used && is_judged(own.rule, own.line)).map(Suppression::report)
    }

    /// Those that nearly name a rule, wherever they stand. Other words may be prose about such comments.
    pub fn misspelt(&self) -> impl Iterator<Item = Diagnostic> {
        self.unused(|name, _| !is_rule(name) && nearest_name(name, RULES.map(|rule| rule.name)).is_some())
    }
}

fn is_rule(name: &str) -> bool {
    RULES.iter().any(|rule| rule.name == name)
}

impl Suppression<'_> {
    fn report(&self) -> Diagnostic {
        let diagnostic = UNUSED_SUPPRESSION.at(self.span, format!("there is no `{}` to silence here", self.rule));
        diagnostic.suggest(self.rule, RULES.iter().map(|rule| rule.name).filter(|_| !is_rule(self.rule)))
    }
}
