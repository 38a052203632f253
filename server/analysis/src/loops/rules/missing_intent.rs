use haloscope_ir::{Diagnostic, declare_rule};

use crate::loops::Trace;

declare_rule! {
    /// Finds a Fortran data argument with neither `INTENT` nor `VALUE`.
    ///
    /// Without it, neither the compiler nor a reader knows whether the routine changes the argument.
    ///
    /// ```fortran
    /// subroutine twice(n, x)
    ///   integer, intent(in) :: n
    ///   real :: x(n)
    ///   x = 2*x
    /// end subroutine
    /// ```
    ///
    /// The quick fix writes the intent that the accesses allow, also into the routine's interfaces. That is `OUT` only
    /// where all of the argument is written on every path, and `INOUT` wherever there is doubt.
    ///
    /// ```fortran
    /// subroutine twice(n, x)
    ///   integer, intent(in) :: n
    ///   real, intent(inout) :: x(n)
    ///   x = 2*x
    /// end subroutine
    /// ```
    MISSING_INTENT = "missing-intent", Warning
}

pub(super) fn check(trace: &Trace<'_>, report: &mut Vec<Diagnostic>) {
    for (id, var) in trace.kernel.parameters().map(|id| (id, &trace.kernel[id])) {
        if var.declared.intent.is_none() && !var.declared.is_by_value && !var.declared.is_procedure {
            let help = format!("its accesses allow `intent({})`", trace.inferred_intent(id).name());
            report.push(
                MISSING_INTENT.at(var.span, format!("`{}` has no intent", var.name)).about(var.name.clone()).help(help),
            );
        }
    }
}
