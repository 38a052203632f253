//! The rules that read a kernel's effects. A finding must hold in a configuration that can occur, so a
//! compile-time branch that has no value produces none: nothing says that anyone takes it.

mod data_race;
mod invalid_interval;
mod not_analyzed;
mod out_of_bounds;
mod precision_loss;
mod uninitialized_read;
mod unused_parameter;
mod unused_temporary;

use haloscope_ir::{Axis, Diagnostic};

pub use data_race::DATA_RACE;
pub use invalid_interval::INVALID_INTERVAL;
pub use not_analyzed::describe_gap;
pub use out_of_bounds::OUT_OF_BOUNDS;
pub use precision_loss::PRECISION_LOSS;
pub use uninitialized_read::UNINITIALIZED_READ;
pub use unused_parameter::UNUSED_PARAMETER;
pub use unused_temporary::UNUSED_TEMPORARY;

use crate::{Effects, Extents, Link};

/// The findings in one configuration of a kernel.
pub fn check(effects: &Effects<'_>) -> Vec<Diagnostic> {
    let (extents, mut report) = (Extents::certain(effects), Vec::new());
    not_analyzed::check(effects, &mut report);
    invalid_interval::check(effects, &mut report);
    data_race::check(effects, &extents, &mut report);
    out_of_bounds::check(effects, &mut report);
    uninitialized_read::check(effects, &extents, &mut report);
    precision_loss::check(effects, &mut report);
    report
}

/// The names that no configuration uses, on a kernel that keeps all its compile-time branches.
pub fn check_unused(effects: &Effects<'_>) -> Vec<Diagnostic> {
    let mut report = Vec::new();
    // Text that was not read may use anything.
    if !effects.kernel.has_unread_source() {
        unused_parameter::check(effects, &mut report);
        unused_temporary::check(effects, &mut report);
    }
    report
}

/// Adds the steps of a chain as numbered related places.
pub(crate) fn with_chain(mut diagnostic: Diagnostic, chain: &[Link], axis: Axis) -> Diagnostic {
    for (step, link) in chain.iter().enumerate().filter(|_| chain.len() > 1) {
        let so = if step == 0 { "" } else { "so " };
        diagnostic = diagnostic.related(link.span, format!("({}) {so}{}", step + 1, link.describe(axis)));
    }
    diagnostic
}
