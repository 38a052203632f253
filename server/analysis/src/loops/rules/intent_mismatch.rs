use haloscope_ir::{Diagnostic, Intent, VarId, declare_rule};

use crate::loops::{Certainty, Touch, Trace, Use};

declare_rule! {
    /// Finds a Fortran `INTENT` that the accesses break, here or in a callee.
    ///
    /// A compiler cannot see a write behind an implicit interface, and optimizes the callers as if there were none.
    /// An intent that is only wider than needed gets a hint.
    ///
    /// ```fortran
    /// subroutine limit(n, q)
    ///   integer, intent(in) :: n
    ///   real, intent(in) :: q(n)
    ///   call clip(n, q)
    /// end subroutine
    ///
    /// subroutine clip(n, p)
    ///   integer, intent(in) :: n
    ///   real, intent(inout) :: p(n)
    ///   p = max(p, 0.0)
    /// end subroutine
    /// ```
    ///
    /// Pass a copy, or declare what happens, as the quick fix does:
    ///
    /// ```fortran
    /// subroutine limit(n, q)
    ///   integer, intent(in) :: n
    ///   real, intent(inout) :: q(n)
    ///   call clip(n, q)
    /// end subroutine
    ///
    /// subroutine clip(n, p)
    ///   integer, intent(in) :: n
    ///   real, intent(inout) :: p(n)
    ///   p = max(p, 0.0)
    /// end subroutine
    /// ```
    INTENT_MISMATCH = "intent-mismatch", Error
}

pub(super) fn check(trace: &Trace<'_>, report: &mut Vec<Diagnostic>) {
    for (id, var) in trace.kernel.parameters().map(|id| (id, &trace.kernel[id])) {
        let found = match var.declared.intent {
            Some((Intent::In, declaration)) => {
                written_input(trace, id).map(|diagnostic| diagnostic.related(declaration, "declared here"))
            }
            Some((intent, _)) if var.declared.is_referenced => too_wide(trace, id, intent),
            _ => None,
        };
        report.extend(found.map(|diagnostic| diagnostic.about(var.name.clone())));
    }
}

fn written_input(trace: &Trace<'_>, id: VarId) -> Option<Diagnostic> {
    let is_lent = |touch: &Touch<'_>| {
        trace
            .of(id)
            .any(|other| other.kind == Use::Lend && other.certainty == Certainty::Surely && other.span == touch.span)
    };
    let breaks = |touch: &&Touch<'_>| match touch.kind {
        _ if touch.is_indirect => false,
        Use::Lend => touch.certainty == Certainty::Surely && touch.call.is_some_and(|call| call.is_checked),
        // A callee with no intent may write only in a mode that this caller never asks for.
        _ => {
            touch.changes()
                && (touch.certainty >= Certainty::Partly || touch.certainty == Certainty::Sometimes && is_lent(touch))
        }
    };
    let (touch, name) = (trace.of(id).find(breaks)?, &trace.kernel[id].name);
    let message = match (touch.call, touch.kind) {
        (Some(call), Use::Lend) => format!("`{name}` has `intent(in)`, but `{}` takes it as an output", call.name),
        (Some(call), _) => format!("`{name}` has `intent(in)`, but `{}` writes it", call.name),
        (None, _) => format!("`{name}` has `intent(in)`, but is written"),
    };
    Some(INTENT_MISMATCH.at(touch.span, message))
}

fn too_wide(trace: &Trace<'_>, id: VarId, declared: Intent) -> Option<Diagnostic> {
    let var = &trace.kernel[id];
    // `OUT` frees an allocatable, and gives a structure its default values.
    let acts_on_entry = declared == Intent::Out && (var.declared.is_allocatable || var.declared.is_structure);
    let cause = match trace.inferred_intent(id) {
        Intent::In
            if !acts_on_entry
                && !var.declared.is_aliased
                && (declared == Intent::InOut || !trace.reads_incoming(id)) =>
        {
            "it is never written"
        }
        Intent::Out if declared == Intent::InOut => "all of it is written before any of it is read",
        _ => return None,
    };
    Some(
        INTENT_MISMATCH
            .at(var.span, format!("`{}` has `intent({})`, but {cause}", var.name, declared.name()))
            .lowered_to_hint(),
    )
}
