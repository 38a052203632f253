//! A plan with a launch that has been checked against it.

use haloscope_analysis::launch::Slot;
use haloscope_ir::{Diagnostic, VarId};

use crate::placement::{Layout, Placement};
use crate::plan::Plan;

pub struct Setup {
    pub(crate) plan: Plan,
    /// For each variable of the plan. A scalar that is only set is `Unused`.
    pub(crate) slots: Vec<Slot>,
    /// A stencil's domain, or the shape of a routine's largest output. `--block` is held against it.
    pub(crate) domain: Vec<i64>,
    pub(crate) has_default_domain: bool,
    pub(crate) assumes_whole_tile: bool,
    pub(crate) warnings: Vec<Diagnostic>,
}

impl Setup {
    pub(crate) fn is_stencil(&self) -> bool {
        !self.plan.sweeps.is_empty()
    }

    /// What the sizes of a block apply to, the fastest first: the name and the length of up to three axes.
    pub(crate) fn block_axes(&self) -> Vec<(String, i64)> {
        let name = |at: usize| {
            if self.is_stencil() { ["I", "J", "K"][at].to_owned() } else { format!("dimension {}", at + 1) }
        };
        let mut axes: Vec<_> = self.domain.iter().enumerate().map(|(at, &length)| (name(at), length)).collect();
        if self.plan.is_row_major() {
            axes.reverse();
        }
        axes.into_iter().take(3).collect()
    }

    /// The first three sizes of the domain.
    pub(crate) fn grid(&self) -> [i64; 3] {
        [0, 1, 2].map(|axis| self.domain.get(axis).copied().unwrap_or(1))
    }

    /// The memory that the arrays of these variables take.
    pub(crate) fn bytes(&self, vars: impl Iterator<Item = VarId>) -> u64 {
        let bytes = |VarId(at)| {
            let storage = &self.plan.vars[at];
            Some(Placement::of(storage, &self.slots[at], Layout::Planes)?.bytes(storage.dtype))
        };
        vars.filter_map(bytes).fold(0, u64::saturating_add)
    }

    pub(crate) fn argument_bytes(&self) -> u64 {
        self.bytes(self.fields())
    }

    pub(crate) fn is_array(&self, var: VarId) -> bool {
        matches!(self.slots.get(var.0), Some(Slot::Array(_) | Slot::Flat(_)))
    }

    /// The arguments that are arrays.
    pub(crate) fn fields(&self) -> impl Iterator<Item = VarId> {
        self.plan.var_ids().filter(|&var| self.is_array(var) && !self.plan.vars[var.0].is_temporary)
    }

    pub(crate) fn outputs(&self) -> impl Iterator<Item = VarId> {
        self.fields().filter(|var| self.plan.vars[var.0].is_output)
    }

    /// The outputs that must be put back before each execution. The others get the same values every time.
    pub(crate) fn updated(&self) -> impl Iterator<Item = VarId> {
        self.outputs().filter(|var| self.plan.vars[var.0].is_input)
    }
}
