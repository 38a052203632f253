//! All that one execution reads and writes.

use haloscope_analysis::rules::OUT_OF_BOUNDS;
use haloscope_ir::{Axis, Diagnostic, Kernel, Scalar, Span, VarId};

use crate::array::Array;
use crate::plan::{Limit, Plan};

#[derive(Clone)]
pub(crate) struct Memory {
    pub domain: [i64; 3],
    /// For each variable; `None` for a scalar, and for what the executor keeps in no array.
    pub arrays: Vec<Option<Array>>,
    /// For each variable; it means something only for a scalar.
    pub scalars: Vec<Scalar>,
}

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
}

impl Memory {
    pub fn array(&self, var: VarId) -> &Array {
        self.arrays[var.0].as_ref().expect("every variable that is accessed has an array")
    }

    pub fn array_mut(&mut self, var: VarId) -> &mut Array {
        self.arrays[var.0].as_mut().expect("every variable that is accessed has an array")
    }

    /// The indices, counted from the domain's first point, that an array has on an axis: the first, and the end.
    pub fn range(&self, var: VarId, axis: Axis) -> [i64; 2] {
        let frame = self.array(var).frame;
        [0, frame.size[axis as usize]].map(|index| index - frame.origin[axis as usize])
    }

    /// For each check of the plan, the first valid index and the end.
    pub fn limits(&self, plan: &Plan) -> Vec<[i64; 2]> {
        let limit = |check: &crate::plan::Check| match check.limit {
            Limit::LevelOf(var) => self.range(var, Axis::K),
            Limit::DataDimension(var, dimension) => [0, plan.vars[var.0].data_dims[dimension] as i64],
            Limit::IntervalBound => [0, self.domain[2] + 1],
        };
        plan.checks.iter().map(limit).collect()
    }

    pub fn explain(&self, fault: &Fault, plan: &Plan, kernel: &Kernel) -> Diagnostic {
        let (span, var, place, [first, end]) = match fault.cause {
            Cause::Unproven(var, axis, span) => (span, Some(var), axis.to_string(), self.range(var, axis)),
            Cause::Check(check) => {
                let (var, place) = match plan.checks[check].limit {
                    Limit::LevelOf(var) => (Some(var), "K".to_owned()),
                    Limit::DataDimension(var, dimension) => (Some(var), format!("data dimension {}", dimension + 1)),
                    Limit::IntervalBound => (None, "K".to_owned()),
                };
                (plan.checks[check].span, var, place, self.limits(plan)[check])
            }
        };
        let (index, last, [i, j, k]) = (fault.index, end - 1, fault.point);
        let diagnostic = match var.map(|var| &kernel[var].name) {
            Some(name) => OUT_OF_BOUNDS
                .at(
                    span,
                    format!("`{name}` is accessed at index {index} in {place}, but it has only {first} to {last}"),
                )
                .about(name.clone()),
            None => {
                OUT_OF_BOUNDS.at(span, format!("a bound of this interval is {index} in {place}, outside 0 to {last}"))
            }
        };
        diagnostic
            .help(format!("this happens at the point ({i}, {j}, {k}); indices count from the domain's first point"))
    }
}
