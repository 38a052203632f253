//! The rules that read a trace. Those that stencils have too are declared with the stencil's check.

mod data_race;
mod intent_mismatch;
mod missing_intent;
mod out_of_bounds;
mod uninitialized_read;
mod unused;

use haloscope_ir::rules::NOT_ANALYZED;
use haloscope_ir::{Diagnostic, GapKind, Span};

pub use intent_mismatch::INTENT_MISMATCH;
pub use missing_intent::MISSING_INTENT;

use super::Trace;
use crate::rules::describe_gap;

/// Gives the source text of a span.
pub type Quote<'a> = &'a dyn Fn(Span) -> String;

pub fn check(trace: &Trace<'_>, quote: Quote<'_>) -> Vec<Diagnostic> {
    let gaps = &trace.kernel.gaps;
    // Text that was not read may do anything, so nothing else is worth saying.
    let is_blind = trace.kernel.has_unread_source();
    let is_broken = gaps.iter().any(|gap| gap.kind == GapKind::Unreadable);
    let told = gaps.iter().filter(|gap| !is_broken && (!is_blind || gap.kind.hides_source()));
    let mut report: Vec<_> = told.filter_map(|gap| describe_gap(gap, &NOT_ANALYZED)).collect();
    if !is_blind {
        unused::check(trace, &mut report);
        missing_intent::check(trace, &mut report);
        intent_mismatch::check(trace, &mut report);
        uninitialized_read::check(trace, quote, &mut report);
        out_of_bounds::check(trace, quote, &mut report);
        data_race::check(trace, quote, &mut report);
    }
    report
}
