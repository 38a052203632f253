//! What can go wrong as a kernel runs, and how that is told.

use haloscope_analysis::rules::OUT_OF_BOUNDS;
use haloscope_ir::{Axis, Diagnostic, Name, Span, VarId};

use crate::memory::{limits, range_of};
use crate::plan::Limit;
use crate::setup::Setup;

/// An index that was out of range as the kernel ran.
pub(crate) struct Fault {
    pub cause: Cause,
    pub index: i64,
    /// The point that was being computed.
    pub point: [i64; 3],
}

pub(crate) enum Cause {
    Check(usize),
    /// The interpreter found an access outside its array that the launch check should have refused.
    Unproven(VarId, Axis, Span),
    /// The same, in a flat array.
    Outside(VarId),
}

impl Fault {
    pub fn explain(&self, setup: &Setup) -> Diagnostic {
        let (plan, index) = (&setup.plan, self.index);
        let name = |var: VarId| &plan.vars[var.0].name;
        let outside = |span, name: &Name, place: &str, [first, end]: [i64; 2]| {
            let has = if first < end { format!("only {first} to {}", end - 1) } else { "no elements".to_owned() };
            let message = format!("`{name}` is accessed at index {index} in {place}, but it has {has}");
            OUT_OF_BOUNDS.at(span, message).about(name.clone())
        };
        let diagnostic = match self.cause {
            Cause::Outside(var) => {
                let message = format!("`{}` is accessed outside its array, at element {index} from 0", name(var));
                return OUT_OF_BOUNDS.at(plan.vars[var.0].span, message).about(name(var).clone());
            }
            Cause::Unproven(var, axis, span) => outside(span, name(var), axis.name(), range_of(setup, var, axis)),
            Cause::Check(check) => {
                let (span, range) = (plan.checks[check].span, limits(setup, &plan.checks[check]));
                match &plan.checks[check].limit {
                    Limit::LevelOf(var) => outside(span, name(*var), "K", range),
                    Limit::DataDimension(var, n) => {
                        outside(span, name(*var), &format!("data dimension {}", n + 1), range)
                    }
                    Limit::Subscript { name, place, .. } => outside(span, name, place, range),
                    Limit::Zero(diagnostic) => (**diagnostic).clone(),
                    Limit::IntervalBound => OUT_OF_BOUNDS
                        .at(span, format!("a bound of this interval is {index} in K, outside 0 to {}", range[1] - 1)),
                }
            }
        };
        self.place(setup).into_iter().fold(diagnostic, Diagnostic::help)
    }

    fn place(&self, setup: &Setup) -> Option<String> {
        let (Cause::Check(check), false) = (&self.cause, setup.is_stencil()) else {
            let [i, j, k] = self.point;
            return Some(format!(
                "this happens at the point ({i}, {j}, {k}); indices count from the domain's first point"
            ));
        };
        let names = setup.plan.checks[*check].point.iter().map(|var| &setup.plan.vars[var.0].name);
        let values = names.zip(self.point).filter(|(name, _)| !name.is_empty());
        let values: Vec<_> = values.map(|(name, value)| format!("{name} = {value}")).collect();
        (!values.is_empty()).then(|| format!("this happens where {}", values.join(", ")))
    }
}
