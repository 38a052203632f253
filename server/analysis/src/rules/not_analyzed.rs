use haloscope_ir::rules::NOT_ANALYZED;
use haloscope_ir::{Diagnostic, Gap, GapKind, Rule};

use crate::Effects;

pub(super) fn check(effects: &Effects<'_>, report: &mut Vec<Diagnostic>) {
    let gaps = effects.kernel.distinct_gaps(|gap| gap.affects_facts);
    report.extend(gaps.filter_map(|gap| describe_gap(gap, &NOT_ANALYZED)));
}

/// Says what could not be worked out and how to supply it; `None` for a gap that has an error of its own.
pub fn describe_gap(gap: &Gap, rule: &'static Rule) -> Option<Diagnostic> {
    let subject = &gap.subject;
    let diagnostic = match gap.kind {
        GapKind::Invalid | GapKind::Unreadable => return None,
        GapKind::Limit => return Some(rule.at(gap.span, format!("this kernel is not fully analyzed: {subject}"))),
        GapKind::External => rule
            .at(gap.span, format!("the external `{subject}` has no known value"))
            .help(format!("give it with `-D {subject}=VALUE`, or under `[defines]` in haloscope.toml")),
        GapKind::TypeName => rule
            .at(gap.span, format!("the type name \"{subject}\" has no known dtype"))
            .help(format!("give it with `-D {subject}=float64`, or under `[defines]` in haloscope.toml")),
        GapKind::Module => rule
    .at(gap.span, format!("the module `{subject}` was not found, or has several definitions that are equally near"))
    .help("add the folder that holds it with `-I DIR`, or to `include` in haloscope.toml"),
GapKind::Include => rule
    .at(gap.span, format!("the include file `{subject}` was not found, or several are equally near"))
    .help("add the folder that holds it with `-I DIR`, or to `include` in haloscope.toml"),
GapKind::Callee => rule.at(gap.span, format!("the call cannot be followed into `{subject}`, so it may use its arguments in any way that its interface allows")),
GapKind::Statement => return Some(rule.at(gap.span, format!("this routine is not checked: {subject}"))),
GapKind::Undeclared => rule.at(gap.span, format!("`{subject}` is not declared")).help("if it is a macro, give it with `-D NAME=VALUE`"),
GapKind::Name => rule.at(gap.span, format!("`{subject}` cannot be resolved without running Python")),
        GapKind::Type => {
            rule.at(gap.span, format!("the type of `{subject}` cannot be resolved without running Python"))
        }
    };
    Some(
        match &gap.missing_package {
            Some(package) => rule
                .at(gap.span, format!("`{subject}` depends on `{package}`, which was not found"))
                .help("add the folder that holds it with `-I DIR`, or to `include` in haloscope.toml"),
            None => diagnostic,
        }
        .about(subject.clone()),
    )
}
