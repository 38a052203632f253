use haloscope_ir::{Diagnostic, Role, declare_rule, nearest_name};
use rustc_hash::FxHashSet;

use crate::Effects;

declare_rule! {
    /// Finds a temporary that is written and never read.
    ///
    /// Assigning to any new name makes a temporary, so a misspelled output is silently never written. A dead temporary
    /// also widens the halo of every field that feeds it. Names that start with `_` are exempt.
    ///
    /// In Fortran it is a local array. A scalar, or an array that only takes a callee's unwanted result, gets a hint.
    ///
    /// ```python
    /// def heat(flux: Field[float], heating: Field[float]):
    ///     with computation(PARALLEL), interval(...):
    ///         haeting = 2.0 * flux
    /// ```
    ///
    /// Correct the name, read the temporary where you meant to, or delete its assignments:
    ///
    /// ```python
    /// def heat(flux: Field[float], heating: Field[float]):
    ///     with computation(PARALLEL), interval(...):
    ///         heating = 2.0 * flux
    /// ```
    UNUSED_TEMPORARY = "unused-temporary", Warning
}

pub(super) fn check(effects: &Effects<'_>, report: &mut Vec<Diagnostic>) {
    let kernel = effects.kernel;
    let is_read = |&id: &_| effects.reads(id).next().is_some();
    // A function has a copy of its temporaries for each call, and one that is read is enough.
    let mut settled: FxHashSet<_> = kernel.var_ids().filter(is_read).map(|id| kernel[id].span.text_only()).collect();
    for (id, temporary) in kernel.var_ids().map(|id| (id, &kernel[id])).filter(|(_, var)| var.role == Role::Temporary) {
        let Some(write) = effects.writes(id).find(|write| !write.place.is_doubtful) else { continue };
        if temporary.name.starts_with('_') || !settled.insert(temporary.span.text_only()) {
            continue;
        }
        // Which call leads to it matters only if it stands in another file.
        let span = write.access.span;
        let span = if span.file == kernel.span.file { span.text_only() } else { span };
        let message = format!("`{}` is written but never read", temporary.name);
        let mut diagnostic = UNUSED_TEMPORARY.at(span, message).about(temporary.name.clone());
        let unwritten = kernel.parameters().filter(|&id| kernel[id].role == Role::Field && !effects.is_used(id));
        if let Some(output) = nearest_name(&temporary.name, unwritten.map(|id| kernel[id].name.as_str())) {
            diagnostic = diagnostic.help(format!("did you mean the field `{output}`, which is never written?"));
        }
        report.push(diagnostic);
    }
}
