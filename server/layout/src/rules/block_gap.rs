use haloscope_ir::{Diagnostic, declare_rule};

use crate::text::{dims_text, quoted};
use crate::{Array, Model, Variable};

declare_rule! {
    /// Finds cells of an array that no rank writes.
    ///
    /// An array runs from 0 to the largest last index of its blocks, and a reader gets no data for such cells.
    ///
    /// ```yaml
    /// lang: C
    /// procs: 2
    /// group: restart
    /// variables:
    ///   - {name: t, type: double, dims: [4], decomposition: [[[0, 3]], [[5, 7]]]}
    /// ```
    ///
    /// Start each block right after the one before:
    ///
    /// ```yaml
    /// lang: C
    /// procs: 2
    /// group: restart
    /// variables:
    ///   - {name: t, type: double, dims: [4], decomposition: [[[0, 3]], [[4, 7]]]}
    /// ```
    BLOCK_GAP = "block-gap", Error
}

pub(super) fn check(model: &Model, variable: &Variable, array: &Array) -> Option<Diagnostic> {
    let (gaps, name) = (&array.tiling.gaps, quoted(&variable.name));
    let cells = model.language.block_text(&gaps.first()?.0);
    let more = if gaps.len() > 1 { ", and more are missing" } else { "" };
    let mut diagnostic = BLOCK_GAP.at(variable.head, format!("no rank writes the cells {cells} of {name}{more}"));
    for (cells, bordering) in gaps {
        let cells = model.language.block_text(cells);
        for &rank in bordering {
            diagnostic = diagnostic.related(array.span_of(rank), format!("rank {rank} borders on the missing {cells}"));
        }
    }
    let mut dims = array.global_dims.clone();
    model.language.reorder(&mut dims);
    Some(diagnostic.help(format!("indices count from 0, and the blocks reach to a size of {}", dims_text(&dims))))
}
