use haloscope_ir::{Diagnostic, Role, declare_rule};

use crate::Effects;

declare_rule! {
    /// Finds a field or a scalar parameter that no configuration uses.
    ///
    /// Callers must still pass it, and it often marks a term that was forgotten or an output that was misspelled. A
    /// parameter that only another value of an external uses, or only a rank at a tile's edge, is not reported.
    ///
    /// In Fortran it is a dummy argument that nothing names: no statement, declaration, directive, `!$` line or
    /// preprocessor branch.
    ///
    /// ```python
    /// def advance(tendency: Field[float], state: Field[float], dt: float):
    ///     with computation(PARALLEL), interval(...):
    ///         state += tendency
    /// ```
    ///
    /// Use it, or remove it with the editor's quick fix:
    ///
    /// ```python
    /// def advance(tendency: Field[float], state: Field[float], dt: float):
    ///     with computation(PARALLEL), interval(...):
    ///         state += dt * tendency
    /// ```
    UNUSED_PARAMETER = "unused-parameter", Warning
}

pub(super) fn check(effects: &Effects<'_>, report: &mut Vec<Diagnostic>) {
    let kernel = effects.kernel;
    for parameter in kernel.parameters().filter(|&id| !effects.is_used(id)).map(|id| &kernel[id]) {
        let kind = if parameter.role == Role::Field { "field" } else { "parameter" };
        let message = format!("the {kind} `{}` is never used", parameter.name);
        report.push(UNUSED_PARAMETER.at(parameter.span, message).about(parameter.name.clone()));
    }
}
