use haloscope_ir::{Diagnostic, Role};

use super::Quote;
use crate::loops::Trace;
use crate::loops::witness::Unreached;
use crate::rules::UNINITIALIZED_READ;

pub(super) fn check(trace: &Trace<'_>, quote: Quote<'_>, report: &mut Vec<Diagnostic>) {
    for (id, var) in trace.kernel.var_ids().map(|id| (id, &trace.kernel[id])) {
        let declared = &var.declared;
        let is_output = trace.is_output(id);
        let may_have_value = declared.is_saved
            || declared.is_structure
            || declared.is_aliased
            || declared.is_indirect
            || declared.has_hidden_uses
            || declared.is_procedure;
        if may_have_value || !is_output && !matches!(var.role, Role::Temporary | Role::Result) {
            continue;
        }
        let Some((read, cause)) = trace.unreached_read(id) else { continue };
        let subject = match read.call {
            Some(call) => format!("`{}` reads `{}`", call.name, var.name),
            None => format!("`{}` is read", quote(read.span)),
        };
        let at =
            |message: &str| UNINITIALIZED_READ.at(read.span, format!("{subject} {message}")).about(var.name.clone());
        let diagnostic = match cause {
            Unreached::Never => at("before anything gives it a value"),
            Unreached::Cell(write) => at("where no write has reached it")
                .related(write.span, "this writes other elements, on another path, or later"),
            Unreached::Branch(write) => {
                at("on a path on which it has no value").related(write.span, "it is written only under a condition")
            }
        };
        report.push(match declared.intent.filter(|_| is_output) {
            Some((_, span)) => diagnostic
                .related(span, "this discards the caller's value")
                .help("declare it `intent(inout)`, or write it first"),
            None => diagnostic,
        });
    }
}
