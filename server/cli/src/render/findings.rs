use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use haloscope_ide::{Finding, Place, Related, Severity};

use crate::output::{Shown, Verbatim, one_line};

/// A generated file can be one long line, and each label would be padded out to its place there.
const MAX_LINE_BYTES: usize = 1000;
/// The renderer reads all of an excerpt, also what it leaves out, so marks that lie further apart get one each.
const MAX_EXCERPT_BYTES: usize = 4 << 10;

pub fn concise(findings: &[Finding]) -> String {
    let line = |Finding { place, severity, code, message, .. }: &Finding| {
        let line = format!("{}:{}:{}: {severity}[{code}]: {message}", place.path, place.line, place.column);
        one_line(&line) + "\n"
    };
    findings.iter().map(line).collect()
}

/// The finding, each cause in turn, then what to do.
pub fn with_excerpts(findings: &[Finding]) -> Verbatim {
    Verbatim(findings.iter().map(|finding| Renderer::styled().render(&[group(finding)]) + "\n\n").collect())
}

fn group(finding: &Finding) -> Group<'_> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Hint => Level::INFO.with_name("hint"),
    };
    let is_own = |place: &Place| place.file.id == finding.place.file.id && place.range == finding.place.range;
    let own = finding.related.iter().rposition(|related| is_own(&related.place));
    let others = finding.related.iter().enumerate().filter(|(index, _)| Some(*index) != own);
    let (others, distant): (Vec<_>, Vec<_>) = others.partition(|(_, related)| !is_on_long_line(&related.place));

    let mut marks =
        vec![(&finding.place, AnnotationKind::Primary, own.map(|own| finding.related[own].message.as_str()))];
    marks.extend(
        others
            .into_iter()
            .map(|(_, related)| (&related.place, AnnotationKind::Context, Some(related.message.as_str()))),
    );

    let mut group = Group::with_title(level.primary_title(one_line(&finding.message)).id(finding.code));
    while let Some(&(first, ..)) = marks.first() {
        let (path, mut excerpt) = (one_line(&first.path), lines_of(first));
        if excerpt.len() > MAX_EXCERPT_BYTES || is_on_long_line(first) {
            group = group.element(Origin::path(path).line(first.line).char_column(first.column));
            group = group.elements(marks.remove(0).2.map(|label| Level::NOTE.message(one_line(label))));
            continue;
        }
        let mut fits = |place: &Place| {
            let lines = lines_of(place);
            let both = excerpt.start.min(lines.start)..excerpt.end.max(lines.end);
            place.file.id == first.file.id && (both.len() <= MAX_EXCERPT_BYTES).then(|| excerpt = both).is_some()
        };
        let here: Vec<_> = marks.extract_if(.., |(place, ..)| fits(place)).collect();
        let annotations = here.into_iter().map(|(place, kind, label)| {
            kind.span(place.range.start - excerpt.start..place.range.end - excerpt.start).label(label.map(one_line))
        });
        let snippet = Snippet::source(&first.file.text[excerpt.clone()]).line_start(first.file.line_of(excerpt.start));
        group = group.element(snippet.path(path).annotations(annotations));
    }
    let note = |(_, Related { place, message }): (_, &Related)| {
        Level::NOTE.message(one_line(&format!("{}:{}:{}: {message}", place.path, place.line, place.column)))
    };
    group
        .elements(distant.into_iter().map(note))
        .elements(finding.help.iter().map(|help| Level::HELP.message(help.shown())))
}

fn is_on_long_line(place: &Place) -> bool {
    place.file.line_range(place.line).is_some_and(|line| line.len() > MAX_LINE_BYTES)
}

fn lines_of(place: &Place) -> Range<usize> {
    let [first, last] = [place.line, place.end_line].map(|line| place.file.line_range(line).unwrap_or_default());
    first.start..last.end
}
