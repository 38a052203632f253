//! From an exact routine, with its proofs, to a [`Plan`]. The variables keep their numbers.

use haloscope_analysis::launch::Slot;
use haloscope_analysis::launch::routine::{Usage, unmet};
use haloscope_ir::exact::{self, Form, Routine};
use haloscope_ir::{DType, Scalar, VarId};

use crate::plan::{Expr, ExprKind, Loop, Mode, Plan, Stmt, Storage};

pub(super) struct Lowering<'a> {
    pub routine: &'a Routine,
    pub values: &'a [Option<Scalar>],
    pub plan: Plan,
    pub slots: Vec<Slot>,
    /// The scalars that the launch computes, such as strides.
    pub derived: Vec<(exact::Expr, VarId)>,
    /// Those around the statement at hand.
    pub loops: Vec<&'a exact::Loop>,
}

pub(super) fn lower(routine: &Routine, values: &[Option<Scalar>]) -> (Plan, Vec<Slot>) {
    let storage = |var: &exact::Var| Storage {
        name: var.name.clone(),
        is_row_major: routine.is_row_major,
        ..Storage::temporary(var.span, var.dtype)
    };
    let plan = Plan::new(routine.name.clone(), routine.span, routine.vars.iter().map(storage).collect());
    let mut lowering = Lowering { routine, values, plan, slots: Vec::new(), derived: Vec::new(), loops: Vec::new() };
    lowering.variables();
    lowering.plan.body = lowering.statements(&routine.body);
    (lowering.plan, lowering.slots)
}

impl<'a> Lowering<'a> {
    /// 0 where there is no launch.
    pub fn number(&self, expr: &exact::Expr) -> i64 {
        expr.given(self.values).as_integer().unwrap_or(0)
    }

    fn variables(&mut self) {
        let (usage, value) = (Usage::of(self.routine), |var: VarId| self.values.get(var.0).copied().flatten());
        for (at, var) in self.routine.vars.iter().enumerate() {
            let extents = var.dimensions().iter().map(|bounds| self.number(&bounds.extent()).max(0) as u64);
            let slot = match value(VarId(at)) {
                _ if !usage[at].is_used() => Slot::Unused,
                _ if var.bounds.is_some() => Slot::Flat(extents.collect()),
                given @ Some(_) => Slot::Scalar(given),
                None => Slot::Unused,
            };
            self.slots.push(slot);
        }
        for argument in &self.routine.arguments {
            let is_absent = argument.presence.and_then(value) == Some(Scalar::Bool(false));
            let vars = match argument.form {
                Form::Scalar { given, result, .. } => {
                    if usage[given.0].is_used() {
                        self.slots[given.0] = Slot::Scalar(value(given));
                    }
                    vec![given, result]
                }
                Form::Array { array, .. } => vec![array],
                Form::Ignored => Vec::new(),
            };
            for VarId(at) in vars.into_iter().filter(|_| !is_absent) {
                let storage = &mut self.plan.vars[at];
                (storage.is_temporary, storage.is_input, storage.is_output) =
                    (false, usage[at].is_read, usage[at].is_written);
            }
        }
    }

    fn statements(&mut self, body: &'a [exact::Stmt]) -> Vec<Stmt> {
        body.iter().map(|statement| self.statement(statement)).collect()
    }

    fn statement(&mut self, statement: &'a exact::Stmt) -> Stmt {
        match statement {
            exact::Stmt::Set { var, value } => Stmt::Set { var: *var, value: self.expression(value) },
            exact::Stmt::Put { target, value } => {
                Stmt::Put { array: target.array, index: self.index(target), value: self.expression(value) }
            }
            exact::Stmt::If { condition, then, otherwise } => Stmt::If {
                condition: self.expression(condition),
                then: self.statements(then),
                otherwise: self.statements(otherwise),
            },
            exact::Stmt::While { condition, body } => {
                Stmt::While { condition: self.expression(condition), body: self.statements(body) }
            }
            exact::Stmt::Loop(own) => Stmt::Loop(Box::new(self.counted(own))),
            exact::Stmt::Block { label, body } => Stmt::Block { label: *label, body: self.statements(body) },
            exact::Stmt::Leave(label) => Stmt::Leave(*label),
            exact::Stmt::Require { condition, requirement, span } => {
                let holds = self.expression(condition);
                Stmt::Set {
                    var: self.add_scalar(Slot::Unused),
                    value: self.insisting(holds, unmet(*requirement, *span)),
                }
            }
        }
    }

    fn counted(&mut self, own: &'a exact::Loop) -> Loop {
        let (first, end) = (self.expression(&own.first), self.expression(&own.end));
        let (mode, reductions, private) = match &own.mode {
            exact::Mode::Sequential => (Mode::Sequential, Vec::new(), &[][..]),
            exact::Mode::Columns => (Mode::Columns, Vec::new(), &[][..]),
            exact::Mode::Independent { reductions, private } => (Mode::Independent, reductions.clone(), &private[..]),
        };
        let copies = self.number(&own.end).saturating_sub(self.number(&own.first)).max(0) as u64;
        for array in private {
            if let Slot::Flat(shape) = &mut self.slots[array.0] {
                // Loops that follow each other share the copies.
                let rank = self.routine[*array].dimensions().len();
                let most = shape.split_off(rank).into_iter().fold(copies, u64::max);
                shape.push(most);
            }
        }
        self.loops.push(own);
        let body = self.statements(&own.body);
        self.loops.pop();
        Loop { counter: own.counter, first, end, mode, reductions, body }
    }

    pub fn add_scalar(&mut self, slot: Slot) -> VarId {
        self.slots.push(slot);
        self.plan.add_scalar(DType::Int64)
    }

    pub fn expression(&mut self, expr: &exact::Expr) -> Expr {
        use exact::ExprKind as From;
        let mut boxed = |part| Box::new(self.expression(part));
        let kind = match &expr.kind {
            From::Constant(value) => ExprKind::Constant(*value),
            From::Given(var) | From::Counter(var) | From::Scalar(var) => ExprKind::Scalar(*var),
            From::Unary(op, value) => ExprKind::Unary(*op, boxed(value)),
            From::Binary(op, left, right) => ExprKind::Binary(*op, boxed(left), boxed(right)),
            From::Function(function, left, right) => ExprKind::Function(*function, boxed(left), boxed(right)),
            From::Intrinsic(function, value) => ExprKind::Intrinsic(*function, boxed(value)),
            From::Cast(value) => ExprKind::Cast(boxed(value)),
            From::Select(parts) => ExprKind::Select(Box::new(parts.each_ref().map(|part| self.expression(part)))),
            From::Element(access) => ExprKind::Element(access.array, Box::new(self.index(access))),
        };
        Expr { dtype: expr.dtype, kind }
    }
}
