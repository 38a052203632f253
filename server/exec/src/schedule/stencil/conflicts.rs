//! Where two sets of steps touch one variable, and at least one of them writes it.

use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{Axes, Axis, VarId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::plan::Storage;
use crate::stencil::flow::{Levels, Usage, overlap};

/// With more of one variable, those that differ only in their levels become one that spans them all.
const MAX_REACHES: usize = 64;

/// As much of a touch as fusion needs. Those that agree in this count once, which keeps a long chain of updates short.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Reach {
    /// Those of its step.
    levels: Levels,
    level_offset: i64,
    has_computed_level: bool,
    leaves_column: bool,
    is_write: bool,
}

/// What some steps do to each variable.
#[derive(Default)]
pub(super) struct Touches(FxHashMap<VarId, FxHashSet<Reach>>);

pub(super) struct Conflict {
    /// Those of the variable.
    pub axes: Axes,
    earlier: Reach,
    later: Reach,
}

/// Whether the levels may be taken upwards, and downwards.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Ways(pub [bool; 2]);

impl Ways {
    pub const BOTH: Ways = Ways([true, true]);
    pub const NEITHER: Ways = Ways([false, false]);

    pub fn and(self, other: Ways) -> Ways {
        Ways([self.0[0] && other.0[0], self.0[1] && other.0[1]])
    }
}

impl Touches {
    pub fn of(step: &Usage) -> Touches {
        let mut touches = Touches::default();
        for touch in &step.touches {
            touches.0.entry(touch.var).or_default().insert(Reach {
                levels: step.levels,
                level_offset: touch.offsets[2],
                has_computed_level: touch.has_computed_level,
                leaves_column: touch.leaves_column(),
                is_write: touch.is_write,
            });
        }
        touches
    }

    pub fn add(&mut self, other: &Touches) {
        for (&var, reaches) in &other.0 {
            let own = self.0.entry(var).or_default();
            own.extend(reaches);
            if own.len() > MAX_REACHES {
                let hull = |[first, end]: Levels, reach: &Reach| [first.min(reach.levels[0]), end.max(reach.levels[1])];
                let levels = own.iter().fold([i64::MAX, i64::MIN], hull);
                *own = own.iter().map(|&reach| Reach { levels, ..reach }).collect();
            }
        }
    }

    pub fn conflicts(&self, later: &Touches, vars: &[Storage]) -> impl Iterator<Item = Conflict> {
        checkpoint();
        let laters = later.0.iter().flat_map(|(&var, reaches)| reaches.iter().map(move |&later| (var, later)));
        laters.flat_map(move |(var, later)| {
            checkpoint();
            let earliers = self.0.get(&var).into_iter().flatten().filter(move |own| own.is_write || later.is_write);
            earliers.map(move |&earlier| Conflict { axes: vars[var.0].axes, earlier, later })
        })
    }
}

impl Conflict {
    /// How the levels can be taken, with both steps at each, and give what all of one before all of the other gives.
    pub fn ways(&self) -> Ways {
        let Conflict { axes, earlier, later } = self;
        let ((one, from), (other, to)) = ((earlier.levels, earlier.level_offset), (later.levels, later.level_offset));
        if !axes.has(Axis::K) || earlier.has_computed_level || later.has_computed_level {
            Ways([one[1] - 1 <= other[0], other[1] - 1 <= one[0]])
        } else if overlap(one.map(|level| level + from), other.map(|level| level + to)) {
            Ways([from >= to, from <= to])
        } else {
            Ways::BOTH
        }
    }

    /// Whether one column depends on another.
    pub fn is_sideways(&self) -> bool {
        self.earlier.leaves_column || self.later.leaves_column || !(self.axes.has(Axis::I) && self.axes.has(Axis::J))
    }

    pub fn shares_a_level(&self) -> bool {
        overlap(self.earlier.levels, self.later.levels)
    }
}
