use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use haloscope_ide::{Finding, Place, Related, Severity};

/// A generated file can be one long line, and each label would be padded out to its place there.
const MAX_MARKED_COLUMN: usize = 1000;

pub fn concise(findings: &[Finding]) -> String {
    let line = |Finding { place, severity, code, message, .. }: &Finding| {
        let line = format!("{}:{}:{}: {severity}[{code}]: {message}", place.path, place.line, place.column);
        line.replace(char::is_control, " ") + "\n"
    };
    findings.iter().map(line).collect()
}

/// The finding, each cause in turn, then what to do.
pub fn with_excerpts(findings: &[Finding]) -> String {
    findings.iter().map(|finding| Renderer::styled().render(&[group(finding)]) + "\n\n").collect()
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
    let (others, distant): (Vec<_>, Vec<_>) =
        others.partition(|(_, related)| related.place.column <= MAX_MARKED_COLUMN);
    let others = others.into_iter();
    let mut marks =
        vec![(&finding.place, AnnotationKind::Primary, own.map(|own| finding.related[own].message.as_str()))];
    marks.extend(others.map(|(_, related)| (&related.place, AnnotationKind::Context, Some(related.message.as_str()))));

    let mut group = Group::with_title(level.primary_title(&finding.message).id(finding.code));
    while let Some(&(first, ..)) = marks.first() {
        let here = marks.extract_if(.., |(place, ..)| place.file.id == first.file.id);
        let annotations = here.map(|(place, kind, label)| kind.span(place.range.clone()).label(label));
        group = group.element(Snippet::source(&first.file.text).path(&first.path).annotations(annotations));
    }
    let note = |(_, Related { place, message }): (_, &Related)| {
        Level::NOTE.message(format!("{}:{}:{}: {message}", place.path, place.line, place.column))
    };
    group.elements(distant.into_iter().map(note)).elements(finding.help.iter().map(|help| Level::HELP.message(help)))
}
