//! All that one execution reads and writes, and what can go wrong with it.

use haloscope_analysis::launch::{Frame, Slot};
use haloscope_analysis::rules::OUT_OF_BOUNDS;
use haloscope_ir::{Axis, Diagnostic, Scalar, Span, VarId};

use crate::array::Array;
use crate::plan::{Check, Limit};
use crate::schedule::Room;
use crate::setup::Setup;

pub(crate) struct Memory {
    pub domain: [i64; 3],
    /// For each variable; `None` for a scalar, and for what the executor keeps in no array.
    pub arrays: Vec<Option<Array>>,
    /// For each variable; it means something only for a scalar.
    pub scalars: Vec<Scalar>,
    /// For each check of the plan, the first valid index and the end.
    pub limits: Vec<[i64; 2]>,
}

/// The indices, counted from the domain's first point, that an array has on an axis: the first, and the end.
pub(crate) fn range(frame: Frame, axis: Axis) -> [i64; 2] {
    [0, frame.size[axis as usize]].map(|index| index - frame.origin[axis as usize])
}

impl Memory {
    /// With no arrays yet.
    pub fn of(setup: &Setup) -> Memory {
        Memory {
            domain: setup.grid(),
            arrays: setup.plan.vars.iter().map(|_| None).collect(),
            scalars: setup.plan.vars.iter().map(|var| Scalar::Int(0).cast(var.dtype)).collect(),
            limits: setup.plan.checks.iter().map(|check| limits(setup, check)).collect(),
        }
    }

    pub fn array(&self, var: VarId) -> &Array {
        self.arrays[var.0].as_ref().expect("every variable that is accessed has an array")
    }

    pub fn array_mut(&mut self, var: VarId) -> &mut Array {
        self.arrays[var.0].as_mut().expect("every variable that is accessed has an array")
    }

    /// Zeros the temporaries that must start so.
    pub fn clear(&mut self, rooms: &[(VarId, Room)]) {
        for (var, _) in rooms.iter().filter(|(_, room)| matches!(room, Room::Like(_))) {
            self.array_mut(*var).values_mut::<u8>().fill(0);
        }
    }
}

fn range_of(setup: &Setup, var: VarId, axis: Axis) -> [i64; 2] {
    match setup.slots[var.0] {
        Slot::Array(frame) => range(frame, axis),
        _ => [0, 0],
    }
}

fn limits(setup: &Setup, check: &Check) -> [i64; 2] {
    match check.limit {
        Limit::LevelOf(var) => range_of(setup, var, Axis::K),
        Limit::DataDimension(var, dimension) => [0, setup.plan.vars[var.0].data_dims[dimension] as i64],
        Limit::IntervalBound => [0, setup.grid()[2] + 1],
        Limit::Subscript { range, .. } => range,
        Limit::Zero(_) => [0, 1],
    }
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
    /// The same, in a flat array.
    Outside(VarId),
}

impl Fault {
    pub fn explain(&self, setup: &Setup) -> Diagnostic {
        let (plan, index) = (&setup.plan, self.index);
        let name = |var: VarId| &plan.vars[var.0].name;
        let outside = |span, name: &haloscope_ir::Name, place: &str, [first, end]: [i64; 2]| {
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
