use haloscope_ir::rules::NOT_ANALYZED;
use haloscope_ir::{Diagnostic, Gap, GapKind, Rule};

use crate::Effects;

pub(super) fn check(effects: &Effects<'_>, report: &mut Vec<Diagnostic>) {
    let gaps = effects.kernel.distinct_gaps(|gap| gap.affects_facts);
    report.extend(gaps.filter_map(|gap| describe_gap(gap, &NOT_ANALYZED)));
}

/// Says what could not be worked out and how to supply it; `None` for a gap that has an error of its own.
pub fn describe_gap(gap: &Gap, rule: &'static Rule) -> Option<Diagnostic> {
    const ADD_FOLDER: &str = "add the folder that holds it with `-I DIR`, or to `include` in haloscope.toml";
    let (subject, at) = (&gap.subject, |message: String| rule.at(gap.span, message));
    let define = |value| format!("give it with `-D {subject}={value}`, or under `[defines]` in haloscope.toml");
    let diagnostic = match gap.kind {
        GapKind::Invalid | GapKind::Unreadable => return None,
        GapKind::Limit => return Some(at(format!("this kernel is not fully analyzed: {subject}"))),
        GapKind::Statement => return Some(at(format!("this routine is not checked: {subject}"))),
        _ if let Some(package) = &gap.missing_package => {
            at(format!("`{subject}` depends on `{package}`, which was not found")).help(ADD_FOLDER)
        }
        GapKind::External => at(format!("the external `{subject}` has no known value")).help(define("VALUE")),
        GapKind::TypeName => at(format!("the type name \"{subject}\" has no known dtype")).help(define("float64")),
        GapKind::Module => {
            at(format!("the module `{subject}` was not found, or has several definitions that are equally near"))
                .help(ADD_FOLDER)
        }
        GapKind::Include => {
            at(format!("the include file `{subject}` was not found, or several are equally near")).help(ADD_FOLDER)
        }
        GapKind::Callee => at(format!(
            "the call cannot be followed into `{subject}`, so it may use its arguments in any way that its interface \
             allows"
        )),
        GapKind::Undeclared => {
            at(format!("`{subject}` is not declared")).help("if it is a macro, give it with `-D NAME=VALUE`")
        }
        GapKind::Name => at(format!("`{subject}` cannot be resolved without running Python")),
        GapKind::Type => at(format!("the type of `{subject}` cannot be resolved without running Python")),
    };
    Some(diagnostic.about(subject.clone()))
}
