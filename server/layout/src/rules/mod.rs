//! What can be wrong with a model.

mod block_gap;
mod block_overlap;
mod buffer_too_small;
mod halo_exceeds_block;
mod invalid_layout;
mod process_count_mismatch;

use haloscope_ir::Diagnostic;
use haloscope_ir::rules::NOT_ANALYZED;

pub use block_gap::BLOCK_GAP;
pub use block_overlap::BLOCK_OVERLAP;
pub use buffer_too_small::BUFFER_TOO_SMALL;
pub use halo_exceeds_block::{HALO_EXCEEDS_BLOCK, check_halo};
pub use invalid_layout::INVALID_LAYOUT;
pub use process_count_mismatch::PROCESS_COUNT_MISMATCH;

use crate::Model;
use crate::text::quoted;

/// Of each kind of check. A generated model can repeat one mistake in every variable.
pub const MAX_DIAGNOSTICS: usize = 200;

/// All that needs no kernel.
pub fn check(model: &Model) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::from_iter(buffer_too_small::check(model));
    for (variable, array) in model.variables.iter().filter_map(|own| Some((own, own.array()?))) {
        if diagnostics.len() >= MAX_DIAGNOSTICS {
            let message = format!("after {MAX_DIAGNOSTICS} findings, the arrays from here on are not checked");
            diagnostics.push(NOT_ANALYZED.at(variable.head, message));
            break;
        }
        let unfinished = array.tiling.is_unfinished.then(|| {
            let name = quoted(&variable.name);
            NOT_ANALYZED.at(variable.head, format!("the blocks of {name} cross too often to be checked in full"))
        });
        let rules = [block_overlap::check, block_gap::check, process_count_mismatch::check];
        let found = rules.into_iter().filter_map(|check| check(model, variable, array)).chain(unfinished);
        diagnostics.extend(found.map(|diagnostic| diagnostic.about(variable.name.as_str())));
    }
    diagnostics
}
