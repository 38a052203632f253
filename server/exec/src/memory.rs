//! All that one execution reads and writes.

use std::sync::LazyLock;

use haloscope_analysis::launch::{Frame, Slot};
use haloscope_ir::{Axis, Scalar, VarId};

use crate::Failure;
use crate::array::Array;
use crate::plan::{Check, Limit};
use crate::rules::RUN_FAILED;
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

pub(crate) fn range_of(setup: &Setup, var: VarId, axis: Axis) -> [i64; 2] {
    match setup.slots[var.0] {
        Slot::Array(frame) => range(frame, axis),
        _ => [0, 0],
    }
}

pub(crate) fn limits(setup: &Setup, check: &Check) -> [i64; 2] {
    match check.limit {
        Limit::LevelOf(var) => range_of(setup, var, Axis::K),
        Limit::DataDimension(var, dimension) => [0, setup.plan.vars[var.0].data_dims[dimension] as i64],
        Limit::IntervalBound => [0, setup.grid()[2] + 1],
        Limit::Subscript { range, .. } => range,
        Limit::Zero(_) => [0, 1],
    }
}

/// That of the machine, or of this process's cgroup.
static TOTAL_BYTES: LazyLock<Option<u64>> = LazyLock::new(|| {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_memory();
    Some(system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory)).filter(|&total| total > 0)
});

/// Refuses a launch whose `parts`, in bytes, do not fit the host together.
pub(crate) fn require(setup: &Setup, parts: impl IntoIterator<Item = u64>) -> Result<(), Failure> {
    let needed = parts.into_iter().fold(0, u64::saturating_add);
    let Some(total) = TOTAL_BYTES.filter(|&total| needed > total) else { return Ok(()) };
    let [needed, total] = [needed, total].map(|bytes| bytes as f64 / 1e9);
    Err(lack(setup, format!("this launch needs {needed:.1} GB of memory, and the machine has {total:.1} GB")))
}

pub(crate) fn lack(setup: &Setup, message: String) -> Failure {
    RUN_FAILED.at(setup.plan.span, message).help("use a smaller `--domain`").into()
}
