use haloscope_ir::{Anchor, Bound, Diagnostic, Edge, Interval, Order, Placement, declare_rule};

use crate::Effects;
use crate::effects::MAX_COMPARED;

declare_rule! {
    /// Finds vertical intervals that are empty, reversed, overlapping or out of order, and reversed regions.
    ///
    /// The intervals of a computation must be disjoint, and be listed in the order in which they run: upwards in K for
    /// FORWARD and PARALLEL, downwards for BACKWARD. GT4Py refuses anything else.
    ///
    /// ```python
    /// def layers(q: Field[float], out: Field[float]):
    ///     with computation(PARALLEL):
    ///         with interval(0, 3):
    ///             out = q
    ///         with interval(2, None):
    ///             out = -q
    /// ```
    ///
    /// An interval excludes its end, so the next one starts there:
    ///
    /// ```python
    /// def layers(q: Field[float], out: Field[float]):
    ///     with computation(PARALLEL):
    ///         with interval(0, 3):
    ///             out = q
    ///         with interval(3, None):
    ///             out = -q
    /// ```
    INVALID_INTERVAL = "invalid-interval", Error
}

pub(super) fn check(effects: &Effects<'_>, report: &mut Vec<Diagnostic>) {
    for (index, entry) in effects.sweeps.iter().enumerate().filter(|(_, entry)| entry.config.is_unconditional()) {
        let (sweep, span) = (entry.sweep, entry.sweep.interval.span);
        if let Some(problem) = problem_of(&sweep.interval) {
            report.push(INVALID_INTERVAL.at(span, problem));
            continue;
        }
        let Some([start, end]) = sweep.interval.fixed() else { continue };
        let earlier = effects.sweeps[..index].iter().rev().take(MAX_COMPARED);
        let siblings = earlier.take_while(|other| other.sweep.computation == sweep.computation);
        let certain = siblings.filter(|other| other.config.is_unconditional()).map(|other| &other.sweep.interval);
        report.extend(certain.filter(|other| problem_of(other).is_none()).find_map(|other| {
            let [other_start, other_end] = other.fixed()?;
            let (message, note) = if start < other_end && other_start < end {
                ("this interval overlaps an earlier one", "it shares levels with this one")
            } else if sweep.order == Order::Backward && other_start < start {
                (
                    "a BACKWARD computation lists its intervals from the last level to the first",
                    "this one must come after it",
                )
            } else if sweep.order != Order::Backward && start < other_start {
                (
                    "this computation must list its intervals from the first level to the last",
                    "this one must come after it",
                )
            } else {
                return None;
            };
            Some(INVALID_INTERVAL.at(span, message).related(other.span, note))
        }));
    }
    for (region, config) in &effects.regions {
        let is_certain = config.is_unconditional() && region.placement == Placement::Exact;
        if is_certain && region.edges.iter().any(|edges| matches!(edges, [Some(start), Some(end)] if end < start)) {
            report.push(INVALID_INTERVAL.at(region.span, "this region ends before it starts"));
        }
    }
}

fn problem_of(interval: &Interval) -> Option<&'static str> {
    match (&interval.start, &interval.end) {
        (Bound::Fixed(start), Bound::Fixed(end)) if start == end => Some("this interval is empty: it excludes its end"),
        (Bound::Fixed(Edge { anchor: Anchor::End, .. }), Bound::Fixed(Edge::START)) => {
            Some("this interval ends before it starts; to reach the last level, end it with `None`")
        }
        (Bound::Fixed(start), Bound::Fixed(end)) if end < start => Some("this interval ends before it starts"),
        (Bound::Fixed(Edge { anchor: Anchor::End, .. }), Bound::Runtime(_)) => {
            Some("an interval that counts its start from the last level cannot have a run-time end")
        }
        _ => None,
    }
}
