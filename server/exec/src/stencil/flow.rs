//! Which stage's writes each read of a stencil can see, on a domain with a given number of levels.

use std::collections::BTreeSet;

use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{Anchor, Axes, Axis, Edge, Order, VarId};

use crate::plan::{Address, Edges, Expr, ExprKind, Extent, Plan, Stmt, Storage, moved};

/// Each read of a variable is held against its writers. One that has more counts as irregular, which is only slower.
const MAX_WRITERS: usize = 200;

/// A stage, with its sweep.
#[derive(Clone)]
pub(crate) struct Step {
    pub sweep: usize,
    pub order: Order,
    pub levels: [Edge; 2],
    pub extent: Extent,
    pub body: Vec<Stmt>,
}

impl Step {
    /// The stages that have a level to run on.
    pub fn all(plan: &Plan, size: i64) -> Vec<Step> {
        let sweeps = plan.sweeps.iter().enumerate().filter(|(_, own)| own.levels[0].at(size) < own.levels[1].at(size));
        let steps = sweeps.flat_map(|(sweep, own)| {
            own.stages.iter().map(move |stage| Step {
                sweep,
                order: own.order,
                levels: own.levels,
                extent: stage.extent,
                body: stage.body.clone(),
            })
        });
        steps.collect()
    }

    /// The target and the value, where it is one assignment.
    pub fn assignment(&self) -> Option<(&Address, &Expr)> {
        match &self.body[..] {
            [Stmt::Store { address, value }] => Some((address, value)),
            _ => None,
        }
    }
}

/// The first level and the end.
pub(crate) type Levels = [i64; 2];

pub(crate) fn overlap(one: Levels, other: Levels) -> bool {
    one[0].max(other[0]) < one[1].min(other[1])
}

#[derive(Clone, PartialEq)]
pub(crate) struct Touch {
    pub var: VarId,
    pub is_write: bool,
    pub offsets: [i64; 3],
    pub has_computed_level: bool,
    /// The columns that it can reach, around the domain.
    columns: Extent,
    /// It is a read that can see a value from outside its own stage and point.
    pub is_exposed: bool,
}

impl Touch {
    pub fn leaves_column(&self) -> bool {
        self.offsets[..2] != [0, 0]
    }

    pub fn is_centred(&self) -> bool {
        self.offsets == [0; 3] && !self.has_computed_level
    }
}

pub(crate) struct Sources {
    pub steps: Vec<usize>,
    /// Every cell that is read has certainly been written.
    pub is_covered: bool,
}

/// What one step does.
pub(crate) struct Usage {
    pub touches: Vec<Touch>,
    pub levels: Levels,
    /// What it writes at every one of its points.
    pub certain: Vec<VarId>,
    sweep: usize,
    order: Order,
    extent: Extent,
}

impl Usage {
    fn of(step: &Step, vars: &[Storage], size: i64) -> Usage {
        let (mut scan, mut certain) = (Scan { vars, touches: Vec::new() }, Vec::new());
        scan.block(&step.body, step.extent, &mut certain);
        let (levels, &Step { sweep, order, extent, .. }) = (step.levels.map(|edge| edge.at(size)), step);
        Usage { touches: scan.touches, levels, certain, sweep, order, extent }
    }
}

pub(crate) struct Flow {
    pub steps: Vec<Usage>,
    /// For each variable, the steps that write it, in order.
    pub writers: Vec<Vec<usize>>,
    /// For each variable: it has one value at each point of the grid, and only that point writes it.
    pub is_regular: Vec<bool>,
    /// For each variable, the steps and the touches that name it.
    places: Vec<BTreeSet<(usize, usize)>>,
    /// Of the domain.
    levels: i64,
}

impl Flow {
    pub fn of(steps: &[Step], vars: &[Storage], size: i64) -> Flow {
        let mut flow = Flow {
            steps: Vec::new(),
            writers: vec![Vec::new(); vars.len()],
            is_regular: vars.iter().map(|var| var.axes == Axes::IJK && var.data_dims.is_empty()).collect(),
            places: vec![BTreeSet::new(); vars.len()],
            levels: size,
        };
        for (number, step) in steps.iter().enumerate() {
            flow.steps.push(Usage::of(step, vars, size));
            flow.index(number);
        }
        flow
    }

    /// Follows a step that now has other reads, or nothing left in it.
    pub fn update(&mut self, number: usize, step: &Step, vars: &[Storage]) {
        let old = std::mem::replace(&mut self.steps[number], Usage::of(step, vars, self.levels));
        for (at, Touch { var, .. }) in old.touches.iter().enumerate() {
            self.places[var.0].remove(&(number, at));
            if let Ok(place) = self.writers[var.0].binary_search(&number) {
                self.writers[var.0].remove(place);
            }
        }
        self.index(number);
    }

    fn index(&mut self, number: usize) {
        for (at, touch) in self.steps[number].touches.iter().enumerate() {
            let VarId(var) = touch.var;
            self.places[var].insert((number, at));
            self.is_regular[var] &= !touch.is_write || touch.is_centred();
            if touch.is_write
                && let Err(place) = self.writers[var].binary_search(&number)
            {
                self.writers[var].insert(place, number);
                self.is_regular[var] &= self.writers[var].len() <= MAX_WRITERS;
            }
        }
    }

    pub fn touches(&self, var: VarId) -> impl Iterator<Item = (usize, &Touch)> {
        checkpoint();
        self.places[var.0].iter().map(|&(step, at)| (step, &self.steps[step].touches[at]))
    }

    pub fn exposed_reads(&self, var: VarId) -> impl Iterator<Item = (usize, &Touch)> {
        self.touches(var).filter(|(_, touch)| touch.is_exposed)
    }

    /// Whether a read may see what the variable held before the stencil began.
    pub fn sees_initial(&self, var: VarId) -> bool {
        self.exposed_reads(var).any(|(step, read)| !self.sources(step, read).is_covered)
    }

    /// Whether no level of the variable is written by two steps.
    pub fn is_written_once(&self, var: VarId) -> bool {
        let mut levels: Vec<_> = self.writers[var.0].iter().map(|&step| self.steps[step].levels).collect();
        levels.sort_unstable();
        self.is_regular[var.0] && levels.windows(2).all(|pair| !overlap(pair[0], pair[1]))
    }

    pub fn sources(&self, reader: usize, read: &Touch) -> Sources {
        checkpoint();
        let writers = &self.writers[read.var.0];
        if !self.is_regular[read.var.0] || read.has_computed_level {
            return Sources { steps: writers.clone(), is_covered: false };
        }
        let (own, offset) = (&self.steps[reader], read.offsets[2]);
        // In its own sweep, a level that has been passed has the writes of every step, and one ahead has none.
        let earlier = match (own.order, offset.signum()) {
            (Order::Forward, -1) | (Order::Backward, 1) => {
                writers.partition_point(|&step| self.steps[step].sweep <= own.sweep)
            }
            (Order::Forward, 1) | (Order::Backward, -1) => {
                writers.partition_point(|&step| self.steps[step].sweep < own.sweep)
            }
            _ => writers.partition_point(|&step| step < reader),
        };
        let (mut open, mut steps) = (vec![own.levels.map(|level| level.saturating_add(offset))], Vec::new());
        for &writer in writers[..earlier].iter().rev() {
            if open.is_empty() {
                break;
            }
            let Usage { levels, certain, extent, .. } = &self.steps[writer];
            if !open.iter().any(|&wanted| overlap(wanted, *levels)) {
                continue;
            }
            steps.push(writer);
            let is_wide_enough =
                extent.as_flattened().iter().zip(read.columns.as_flattened()).all(|(has, needs)| has >= needs);
            if is_wide_enough && certain.contains(&read.var) {
                let parts =
                    open.iter().flat_map(|&[first, end]| [[first, end.min(levels[0])], [first.max(levels[1]), end]]);
                open = parts.filter(|[first, end]| first < end).collect();
            }
        }
        Sources { steps, is_covered: open.is_empty() }
    }
}

/// Lists the touches of one stage.
struct Scan<'a> {
    vars: &'a [Storage],
    touches: Vec<Touch>,
}

impl Scan<'_> {
    fn block(&mut self, body: &[Stmt], columns: Extent, written: &mut Vec<VarId>) {
        for statement in body {
            for expr in statement.expressions() {
                expr.walk(&mut |part| {
                    if let ExprKind::Load(address) = &part.kind {
                        self.add(address, false, columns, written);
                    }
                });
            }
            let mut branch = |body: &[Stmt], columns| {
                let mut own = written.clone();
                self.block(body, columns, &mut own);
                own
            };
            match statement {
                Stmt::If { then, otherwise, .. } => {
                    let (then, otherwise) = (branch(then, columns), branch(otherwise, columns));
                    *written = then.into_iter().filter(|var| otherwise.contains(var)).collect();
                }
                Stmt::While { body, .. } => _ = branch(body, columns),
                Stmt::Region { edges, body } => _ = branch(body, clipped(columns, edges)),
                Stmt::Store { address, .. } => {
                    let is_whole = self.add(address, true, columns, written) && address.indices.is_empty();
                    if is_whole && !written.contains(&address.var) {
                        written.push(address.var);
                    }
                }
                _ => {}
            }
        }
    }

    /// Says whether the access is at the current point.
    fn add(&mut self, address: &Address, is_write: bool, columns: Extent, written: &[VarId]) -> bool {
        let (var, axes) = (address.var, self.vars[address.var.0].axes);
        let offsets = Axis::ALL.map(|axis| if axes.has(axis) { address.offsets[axis as usize] } else { 0 });
        let columns = moved(columns, offsets);
        let has_computed_level = address.level.is_some();
        let mut touch = Touch { var, is_write, offsets, has_computed_level, columns, is_exposed: false };
        let is_centred = touch.is_centred();
        touch.is_exposed = !(is_write || is_centred && written.contains(&var));
        if !self.touches.contains(&touch) {
            self.touches.push(touch);
        }
        is_centred
    }
}

/// The part of `columns` that a region can cover, on a domain of any size from one point up.
fn clipped(columns: Extent, edges: &Edges) -> Extent {
    [0, 1].map(|axis| {
        let ([below, above], [low, high]) = (columns[axis], edges[axis]);
        [
            low.map_or(below, |low| below.min(-low.at(1))),
            high.map_or(above, |high| above.min(high.offset - i64::from(high.anchor == Anchor::Start))),
        ]
    })
}
