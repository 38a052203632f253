//! Every read and write of a kernel in source order, each with what surrounds it.

use std::ops::Range;

use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{
    Access, BinaryOp, Bound, Edge, Expr, ExprKind, Kernel, Placement, Region, Stmt, StmtKind, Sweep, VarId,
};

use crate::config::Config;

/// A rule holds a touch against at most so many others on each side, or its cost would be their square.
pub(crate) const MAX_COMPARED: usize = 200;

pub struct Effects<'k> {
    pub kernel: &'k Kernel,
    pub touches: Vec<Touch<'k>>,
    pub stages: Vec<Stage>,
    pub(crate) sweeps: Vec<SweepEntry<'k>>,
    pub(crate) guards: Vec<Guard<'k>>,
    pub(crate) regions: Vec<(&'k Region, Config)>,
    /// For each variable, the indices of its reads and of its writes.
    by_var: Vec<[Vec<usize>; 2]>,
}

#[derive(Clone)]
pub struct Touch<'k> {
    pub access: &'k Access,
    /// Its place in [`Effects::touches`].
    pub index: usize,
    pub is_write: bool,
    /// An interval's run-time bound belongs to no stage.
    pub stage: Option<usize>,
    pub(crate) value: Option<&'k Expr>,
    /// Touches of one simple statement, or of one condition, share this number.
    pub(crate) statement: usize,
    pub(crate) place: Place<'k>,
}

impl Touch<'_> {
    /// Whether it is there in every configuration. No other can be the cause of a finding.
    pub(crate) fn is_certain(&self) -> bool {
        !self.place.is_doubtful && self.place.config.is_unconditional()
    }
}

#[derive(Clone, Default)]
pub(crate) struct Place<'k> {
    pub sweep: Option<usize>,
    /// The innermost run-time condition.
    pub guard: Option<usize>,
    pub region: Option<&'k Region>,
    pub config: Config,
    pub in_index: bool,
    pub in_target: bool,
    /// It is in code that was not understood, and may not happen at all.
    pub is_doubtful: bool,
}

/// A statement directly in an interval. GT4Py computes all of it on one horizontal extent.
pub struct Stage {
    pub touches: Range<usize>,
    /// Only a statement that was not understood stands outside every interval.
    pub(crate) sweep: Option<usize>,
    pub(crate) config: Config,
}

pub(crate) struct SweepEntry<'k> {
    pub sweep: &'k Sweep,
    pub config: Config,
}

pub(crate) struct Guard<'k> {
    pub parent: Option<usize>,
    pub condition: &'k Expr,
    pub holds: bool,
    pub is_loop: bool,
    /// How many touches come before the condition.
    pub at: usize,
}

impl<'k> Effects<'k> {
    pub fn of(kernel: &'k Kernel) -> Effects<'k> {
        let (touches, stages, sweeps, guards, regions) = Default::default();
        let by_var = vec![Default::default(); kernel.vars.len()];
        let effects = Effects { kernel, touches, stages, sweeps, guards, regions, by_var };
        let mut collector = Collector { effects, statement: 0, stage: None };
        collector.block(&kernel.body, &Place::default());
        collector.effects
    }

    pub fn reads(&self, var: VarId) -> impl DoubleEndedIterator<Item = &Touch<'k>> + Clone {
        checkpoint();
        self.by_var[var.0][0].iter().map(|&index| &self.touches[index])
    }

    pub fn writes(&self, var: VarId) -> impl DoubleEndedIterator<Item = &Touch<'k>> + Clone {
        checkpoint();
        self.by_var[var.0][1].iter().map(|&index| &self.touches[index])
    }

    /// The writes that stand nearest to a touch, in their order. In any real stencil, they are all of them.
    pub(crate) fn writes_around(&self, touch: &Touch<'_>) -> impl Iterator<Item = &Touch<'k>> {
        let start = self.writes_before(touch.access.var, touch.index).saturating_sub(MAX_COMPARED);
        self.by_var[touch.access.var.0][1][start..].iter().take(2 * MAX_COMPARED).map(|&index| &self.touches[index])
    }

    pub(crate) fn writes_before(&self, var: VarId, index: usize) -> usize {
        self.by_var[var.0][1].partition_point(|&write| write < index)
    }

    pub fn is_used(&self, var: VarId) -> bool {
        self.by_var[var.0].iter().any(|touches| !touches.is_empty())
    }

    pub fn assumes_whole_tile(&self) -> bool {
        self.regions.iter().any(|(region, _)| region.placement == Placement::WholeTile)
    }

    pub fn sweep(&self, touch: &Touch<'_>) -> Option<&'k Sweep> {
        Some(self.sweeps[touch.place.sweep?].sweep)
    }

    /// The touch's interval, where that is known before the launch.
    pub(crate) fn levels(&self, touch: &Touch<'_>) -> Option<[Edge; 2]> {
        self.sweep(touch)?.interval.fixed()
    }

    /// The indices of the conditions around a touch, innermost first.
    pub(crate) fn guards_of(&self, touch: &Touch<'_>) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(touch.place.guard, |&guard| self.guards[guard].parent)
    }

    /// The conditions that have one touch on each side.
    pub(crate) fn separating(&self, left: &Touch<'_>, right: &Touch<'_>) -> impl Iterator<Item = &'k Expr> {
        let is_opposed = move |guard: &&Guard<'k>| {
            let mut others = self.guards_of(right).map(|other| &self.guards[other]);
            others.any(|other| std::ptr::eq(other.condition, guard.condition) && other.holds != guard.holds)
        };
        self.guards_of(left).map(|guard| &self.guards[guard]).filter(is_opposed).map(|guard| guard.condition)
    }

    /// The outermost `while` around both touches.
    pub(crate) fn shared_loop(&self, left: &Touch<'_>, right: &Touch<'_>) -> Option<usize> {
        let outermost = |touch| self.guards_of(touch).filter(|&guard| self.guards[guard].is_loop).last();
        outermost(left).filter(|&guard| outermost(right) == Some(guard))
    }
}

struct Collector<'k> {
    effects: Effects<'k>,
    statement: usize,
    stage: Option<usize>,
}

impl<'k> Collector<'k> {
    fn block(&mut self, body: &'k [Stmt], place: &Place<'k>) {
        for statement in body {
            if self.stage.is_some() || matches!(statement.kind, StmtKind::Sweep(_) | StmtKind::Undecided { .. }) {
                self.statement(statement, place);
                continue;
            }
            let start = self.effects.touches.len();
            self.stage = Some(self.effects.stages.len());
            self.statement(statement, place);
            self.stage = None;
            let touches = start..self.effects.touches.len();
            self.effects.stages.push(Stage { touches, sweep: place.sweep, config: place.config.clone() });
        }
    }

    fn statement(&mut self, statement: &'k Stmt, place: &Place<'k>) {
        self.statement += 1;
        let at = self.effects.touches.len();
        match &statement.kind {
            StmtKind::Assign { target, value } => {
                self.expression(value, place);
                self.touch(target, true, &Place { in_target: true, ..place.clone() }).value = Some(value);
            }
            StmtKind::If { condition, then, otherwise } => {
                self.expression(condition, place);
                for (holds, body) in [(true, then), (false, otherwise)] {
                    let inner = self.guarded(place, condition, holds, at);
                    self.block(body, &inner);
                }
            }
            StmtKind::While { condition, body } => {
                self.expression(condition, place);
                let inner = self.guarded(place, condition, true, at);
                self.effects.guards.last_mut().into_iter().for_each(|guard| guard.is_loop = true);
                self.block(body, &inner);
            }
            StmtKind::Region { region, body } => {
                self.effects.regions.push((region, place.config.clone()));
                self.block(body, &Place { region: Some(region), ..place.clone() });
            }
            StmtKind::Sweep(sweep) => {
                let inner = Place { sweep: Some(self.effects.sweeps.len()), ..place.clone() };
                self.effects.sweeps.push(SweepEntry { sweep, config: place.config.clone() });
                for bound in [&sweep.interval.start, &sweep.interval.end] {
                    if let (Bound::Runtime(level), false) = (bound, sweep.body.is_empty()) {
                        self.expression(level, &inner);
                    }
                }
                self.block(&sweep.body, &inner);
            }
            StmtKind::Undecided { question, then, otherwise } => {
                for (answer, body) in [(true, then), (false, otherwise)] {
                    self.block(body, &Place { config: place.config.with(*question, answer), ..place.clone() });
                }
            }
            StmtKind::Opaque { reads, writes } => {
                let doubtful = Place { is_doubtful: true, ..place.clone() };
                for (is_write, access) in
                    reads.iter().map(|read| (false, read)).chain(writes.iter().map(|write| (true, write)))
                {
                    self.touch(access, is_write, &doubtful);
                }
            }
            // A stencil has none of these. Kernels that do go through `loops`.
            StmtKind::Loop(_)
            | StmtKind::Jump(_)
            | StmtKind::Label
            | StmtKind::Evaluate(_)
            | StmtKind::Exclusive(_)
            | StmtKind::Allocate(_) => {}
        }
    }

    fn guarded(&mut self, place: &Place<'k>, condition: &'k Expr, holds: bool, at: usize) -> Place<'k> {
        self.effects.guards.push(Guard { parent: place.guard, condition, holds, is_loop: false, at });
        Place { guard: Some(self.effects.guards.len() - 1), ..place.clone() }
    }

    fn expression(&mut self, expr: &'k Expr, place: &Place<'k>) {
        let at = self.effects.touches.len();
        match &expr.kind {
            ExprKind::Read(access) => _ = self.touch(access, false, place),
            ExprKind::Select(parts) => {
                self.expression(&parts[0], place);
                for (holds, value) in [(true, &parts[1]), (false, &parts[2])] {
                    let inner = self.guarded(place, &parts[0], holds, at);
                    self.expression(value, &inner);
                }
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                self.expression(left, place);
                let inner = self.guarded(place, left, *op == BinaryOp::And, at);
                self.expression(right, &inner);
            }
            ExprKind::Unknown(unknown) => {
                let doubtful = Place { is_doubtful: true, ..place.clone() };
                unknown.operands.iter().for_each(|operand| self.expression(operand, &doubtful));
            }
            _ => expr.operands().into_iter().for_each(|operand| self.expression(operand, place)),
        }
    }

    fn touch(&mut self, access: &'k Access, is_write: bool, place: &Place<'k>) -> &mut Touch<'k> {
        for index in access.index_expressions() {
            self.expression(index, &Place { in_index: true, ..place.clone() });
        }
        let (index, stage, statement) = (self.effects.touches.len(), self.stage, self.statement);
        self.effects.by_var[access.var.0][usize::from(is_write)].push(index);
        self.effects.touches.push_mut(Touch {
            access,
            index,
            is_write,
            stage,
            value: None,
            statement,
            place: place.clone(),
        })
    }
}
