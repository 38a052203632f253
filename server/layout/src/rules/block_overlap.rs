use haloscope_ir::{Diagnostic, declare_rule};

use crate::text::quoted;
use crate::{Array, Model, Overlap, Variable};

declare_rule! {
    /// Finds cells of an array that two ranks write.
    ///
    /// A reader gets the value of either. Both ends of a range are inclusive, so this is often a last index that is one
    /// too high. The same block on every rank is a local array, and no overlap.
    ///
    /// ```yaml
    /// lang: C
    /// procs: 2
    /// group: restart
    /// variables:
    ///   - {name: t, type: double, dims: [5], decomposition: [[[0, 4]], [[4, 7]]]}
    /// ```
    ///
    /// End each block before the next:
    ///
    /// ```yaml
    /// lang: C
    /// procs: 2
    /// group: restart
    /// variables:
    ///   - {name: t, type: double, dims: [4], decomposition: [[[0, 3]], [[4, 7]]]}
    /// ```
    BLOCK_OVERLAP = "block-overlap", Error
}

pub(super) fn check(model: &Model, variable: &Variable, array: &Array) -> Option<Diagnostic> {
    let (overlaps, name) = (&array.tiling.overlaps, quoted(&variable.name));
    let Overlap { ranks: [one, other], cells } = overlaps.first()?;
    let more = if overlaps.len() > 1 { ", and more blocks overlap" } else { "" };
    let cells = model.language.block_text(cells);
    let message = format!("ranks {one} and {other} both write the cells {cells} of {name}{more}");
    let mut diagnostic = BLOCK_OVERLAP.at(variable.head, message);
    for Overlap { ranks: [one, other], cells } in overlaps {
        let cells = model.language.block_text(cells);
        for (&rank, partner) in [(one, other), (other, one)] {
            let label = format!("rank {rank} shares {cells} with rank {partner}");
            diagnostic = diagnostic.related(array.span_of(rank), label);
        }
    }
    Some(diagnostic)
}
