use haloscope_ir::{Axis, Diagnostic, Offset, counted, declare_rule};

use crate::cells::{self, LARGE};
use crate::{Effects, Touch, conditions};

declare_rule! {
    /// Finds an access outside its array, its halo or its vertical range.
    ///
    /// A temporary has exactly the domain's levels, and a data dimension exactly its declared size. GT4Py misses some
    /// of these overruns, which then read or write other memory. At a launch, the rule also reports an array or an
    /// origin that is too small for the accesses, and an index from the data that leaves its array.
    ///
    /// In Fortran it is a subscript that passes a bound by a fixed distance, whatever the sizes are. Guards such as `IF
    /// (JK > 1)` are respected.
    ///
    /// ```python
    /// def thickness(p: Field[float], out: Field[float]):
    ///     with computation(PARALLEL), interval(...):
    ///         logp = log(p)
    ///     with computation(PARALLEL), interval(...):
    ///         out = logp[0, 0, 1] - logp
    /// ```
    ///
    /// Stop the interval short of the edge:
    ///
    /// ```python
    /// def thickness(p: Field[float], out: Field[float]):
    ///     with computation(PARALLEL), interval(...):
    ///         logp = log(p)
    ///     with computation(PARALLEL), interval(0, -1):
    ///         out = logp[0, 0, 1] - logp
    /// ```
    OUT_OF_BOUNDS = "out-of-bounds", Error
}

pub(super) fn check(effects: &Effects<'_>, report: &mut Vec<Diagnostic>) {
    for touch in effects.touches.iter().filter(|touch| touch.is_certain()) {
        let var = &effects.kernel[touch.access.var];
        for (index, &size) in touch.access.indices.iter().zip(var.data_dims.iter().flatten()) {
            if let Some(value) =
                index.constant().and_then(|value| value.as_int()).filter(|&n| n < 0 || n as u64 >= size)
            {
                let message = format!(
                    "the index {value} is outside a data dimension of `{}` that has {}",
                    var.name,
                    counted(size, "element")
                );
                report.push(
                    OUT_OF_BOUNDS.at(index.span, message).about(var.name.clone()).related(var.span, "declared here"),
                );
            }
        }
        if !var.is_parameter() && var.axes.is_some_and(|axes| axes.has(Axis::K)) {
            report.extend(vertical_overrun(effects, touch));
        }
    }
}

fn vertical_overrun(effects: &Effects<'_>, touch: &Touch<'_>) -> Option<Diagnostic> {
    let [first, end] = match &touch.access.offsets[2] {
        Offset::Absolute(level) => level.constant()?.as_int().map(|level| [level, 0])?,
        Offset::Variable(offset) => {
            let offset = offset.constant()?.as_int()?.clamp(-LARGE / 2, LARGE / 2);
            effects.levels(touch)?.map(|edge| edge.at(LARGE) + offset)
        }
        _ => cells::levels(effects, touch, LARGE)?,
    };
    let (levels, place) = match (first < 0, end > LARGE) {
        (true, _) => (first.unsigned_abs(), "before the first"),
        (_, true) => ((end - LARGE).unsigned_abs(), "past the last"),
        _ => return None,
    };
    // GT4Py refuses an overrun in the interval that declares the temporary, whatever guards it.
    let first_write = effects.writes(touch.access.var).next()?;
    let is_refused = first_write.place.sweep == touch.place.sweep && touch.access.offset(Axis::K).is_some();
    if !is_refused && !conditions::can_miss(effects, touch, &[], false) {
        return None;
    }
    let (name, verb) = (&effects.kernel[touch.access.var].name, if touch.is_write { "written" } else { "read" });
    let message = format!("the temporary `{name}` is {verb} {} {place}", counted(levels, "level"));
    let diagnostic = OUT_OF_BOUNDS.at(touch.access.span, message).about(name.clone());
    let interval = effects.sweep(touch)?.interval.span;
    Some(diagnostic.related(interval, "in this interval").help("a temporary has no halo in K; narrow the interval"))
}
