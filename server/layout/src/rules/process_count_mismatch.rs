use haloscope_ir::{Diagnostic, counted, declare_rule};

use crate::text::quoted;
use crate::{Array, Model, Variable};

declare_rule! {
    /// Finds an array with more blocks than the model has ranks.
    ///
    /// A rank writes one block, so the rest are never written. Fewer blocks than ranks are fine.
    ///
    /// ```yaml
    /// lang: C
    /// procs: 4
    /// group: restart
    /// variables:
    ///   - {name: t, type: double, global-dims: [12, 8], decomp-procs: [3, 2]}
    /// ```
    ///
    /// Raise `procs`, or split the array into fewer parts:
    ///
    /// ```yaml
    /// lang: C
    /// procs: 4
    /// group: restart
    /// variables:
    ///   - {name: t, type: double, global-dims: [12, 8], decomp-procs: [2, 2]}
    /// ```
    PROCESS_COUNT_MISMATCH = "process-count-mismatch", Error
}

pub(super) fn check(model: &Model, variable: &Variable, array: &Array) -> Option<Diagnostic> {
    let (blocks, procs) = (array.block_count, model.procs.filter(|&procs| procs < array.block_count)?);
    let message =
        format!("{} has {blocks} blocks, but the model has {}", quoted(&variable.name), counted(procs, "rank"));
    let diagnostic = PROCESS_COUNT_MISMATCH.at(variable.head, message);
    Some(
        diagnostic
            .related(array.span_of(procs), format!("this needs a rank {procs}"))
            .related(model.procs_span?, format!("the last rank is {}", procs - 1)),
    )
}
