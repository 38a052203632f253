use haloscope_ir::{Diagnostic, Role, VarId};
use rustc_hash::FxHashSet;

use crate::loops::{Trace, Use};
use crate::rules::{UNUSED_PARAMETER, UNUSED_TEMPORARY};

pub(super) fn check(trace: &Trace<'_>, report: &mut Vec<Diagnostic>) {
    let counters: FxHashSet<_> = trace.loops.iter().filter_map(|own| Some(own.counter.as_ref()?.var)).collect();
    for (id, var) in
        trace.kernel.var_ids().map(|id| (id, &trace.kernel[id])).filter(|(_, var)| !var.declared.has_hidden_uses)
    {
        if var.is_parameter() && !var.declared.is_referenced {
            report.push(
                UNUSED_PARAMETER
                    .at(var.span, format!("the argument `{}` is never used", var.name))
                    .about(var.name.clone()),
            );
        } else if var.role == Role::Temporary && !counters.contains(&id) {
            report.extend(temporary(trace, id));
        }
    }
}

fn temporary(trace: &Trace<'_>, id: VarId) -> Option<Diagnostic> {
    let (var, mut touches) = (&trace.kernel[id], trace.of(id));
    let declared = &var.declared;
    // An include file declares the same names for routines that need different ones.
    let is_shared = var.span.call != trace.kernel.span.call;
    let is_seen_otherwise = declared.is_referenced
        && (declared.is_aliased || declared.is_indirect || declared.is_structure || declared.is_captured);
    if is_shared
        || is_seen_otherwise
        || declared.is_procedure
        || touches.any(|touch| matches!(touch.kind, Use::Read | Use::Reread))
    {
        return None;
    }
    let write = trace.of(id).find(|touch| touch.kind == Use::Write);
    let is_unwanted_result = trace.of(id).any(|touch| touch.call.is_some());
    // One that is only named, as in `SIZE` or for a callee that ignores it, still has its use.
    if write.is_none() && declared.is_referenced || is_unwanted_result && declared.shape.is_empty() {
        return None;
    }
    let message =
        format!("`{}` is {}", var.name, if write.is_some() { "written but never read" } else { "never used" });
    let diagnostic = write
        .into_iter()
        .fold(UNUSED_TEMPORARY.at(var.span, message), |diagnostic, write| {
            diagnostic.related(write.span, "written here")
        })
        .about(var.name.clone());
    Some(if declared.shape.is_empty() || is_unwanted_result { diagnostic.lowered_to_hint() } else { diagnostic })
}
