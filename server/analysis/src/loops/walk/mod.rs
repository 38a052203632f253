//! The walk that makes a trace.

mod components;
mod flow;
mod written;

use std::collections::BTreeSet;
use std::rc::Rc;

use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{self as ir, Access, BinaryOp, Expr, ExprKind, Kernel, Span, Stmt, StmtKind, VarId};
use rustc_hash::FxHashMap;

use self::components::Components;
use self::flow::Flow;
use self::written::Written;
use super::definitions::Definitions;
use super::linear::Linear;
use super::reach::Base;
use super::summary::Callees;
use super::trace::{Cell, Context};
use super::values::{Values, entry_var};
use super::{Cause, Certainty, Reach, Touch, Trace, Use};

pub(super) struct Walk<'k, 'c> {
    pub trace: Trace<'k>,
    pub callees: Callees<'c>,
    pub definitions: Definitions,
    pub context: Rc<Context>,
    /// Each change of a variable, with the value and the memory that it had.
    log: Vec<(VarId, Linear, Linear)>,
    components: Components<'k>,
    /// By the address of a body.
    written: FxHashMap<*const Stmt, Rc<[Written]>>,
    statement: Span,
    step: usize,
    is_exclusive: bool,
}

pub(super) fn trace<'k>(kernel: &'k Kernel, callees: Callees<'_>) -> Trace<'k> {
    let count = kernel.vars.len();
    let trace = Trace {
        kernel,
        touches: Vec::new(),
        reaches: kernel.vars.iter().map(|var| vec![Reach::default(); var.declared.shape.len()]).collect(),
        loops: Vec::new(),
        values: Values::on_entry(kernel),
        by_root: vec![Vec::new(); count],
        is_exposed: Vec::new(),
        is_filled: vec![true; count],
        passed_on: Vec::new(),
        jumps_back: false,
        has_doubtful_write: kernel.vars.iter().map(|var| var.declared.has_doubtful_write).collect(),
        enforced: Vec::new(),
    };
    let (definitions, context) = (Definitions::new(count), Rc::default());
    let mut walk = Walk {
        trace,
        callees,
        definitions,
        context,
        log: Vec::new(),
        components: Components::of(kernel),
        written: FxHashMap::default(),
        statement: kernel.name_span,
        step: 0,
        is_exclusive: false,
    };
    if !walk.block(&kernel.body).is_cut {
        walk.leave_routine();
    }
    Trace { is_exposed: walk.definitions.is_exposed, ..walk.trace }
}

impl<'k> Walk<'k, '_> {
    pub fn root(&self, var: VarId) -> VarId {
        self.trace.kernel[var].declared.whole.unwrap_or(var)
    }

    /// Only for these does it matter whether a value comes in.
    fn is_tracked(&self, root: VarId) -> bool {
        let var = &self.trace.kernel[root];
        var.is_parameter() || var.declared.is_captured && var.role == ir::Role::Outer
    }

    fn leave_routine(&mut self) {
        for var in self.trace.kernel.var_ids() {
            let is_filled = self.trace.is_filled[var.0] && self.is_tracked(var);
            let bounds = if is_filled { self.all_bounds(var) } else { Vec::new() };
            self.trace.is_filled[var.0] = is_filled && self.definitions.fills(var, &bounds, &self.context.known);
        }
    }

    fn all_bounds(&mut self, var: VarId) -> Vec<[Option<Linear>; 2]> {
        (0..self.trace.values.bounds[var.0].len())
            .map(|dimension| [0, 1].map(|side| Some(self.trace.values.bound(var, dimension, side))))
            .collect()
    }

    fn statement(&mut self, statement: &'k Stmt) -> Flow {
        checkpoint();
        match &statement.kind {
            StmtKind::Assign { target, value } => self.assign(target, value),
            StmtKind::Evaluate(value) => self.evaluate(value),
            StmtKind::Allocate(access) => {
                let touch = self.touch(access, Use::Allocate, Certainty::Surely);
                let ends = |cell: &Cell| {
                    if let Cell::Range { first, last, is_all: false, .. } = cell {
                        Some([first, last].map(|end| Some(end.clone())))
                    } else {
                        None
                    }
                };
                let bounds = touch
                    .cells
                    .iter()
                    .map(ends)
                    .collect::<Option<Vec<_>>>()
                    .filter(|_| touch.var == touch.root && self.trace.kernel[touch.var].declared.is_allocatable);
                self.record(Touch { cells: Vec::new(), ..touch });
                let values = &mut self.trace.values;
                values.allocated.extend(bounds.map(|bounds| (values.memory[access.var.0].clone(), bounds)));
            }
            StmtKind::Opaque { reads, writes } => {
                for (kind, access) in
                    reads.iter().map(|read| (Use::Read, read)).chain(writes.iter().map(|write| (Use::Write, write)))
                {
                    let touch = self.touch(access, kind, Certainty::Perhaps);
                    self.record_reach(&touch);
                    self.record(touch);
                }
            }
            StmtKind::If { condition, then, otherwise } => return self.branch(condition, then, otherwise),
            StmtKind::Loop(inner) => return self.repeat(inner),
            StmtKind::Jump(jump) => return self.jump(*jump),
            StmtKind::Exclusive(body) => {
                let outer = std::mem::replace(&mut self.is_exclusive, true);
                let flow = self.block(body);
                self.is_exclusive = outer;
                return flow;
            }
            // The others belong to stencils, which go through `Effects`.
            _ => {}
        }
        Flow::default()
    }

    fn assign(&mut self, target: &'k Access, value: &'k Expr) {
        self.evaluate(value);
        let mut touch = self.touch(target, Use::Write, Certainty::Surely);
        let kernel = self.trace.kernel;
        let var = &kernel[target.var];
        let is_followed = var.declared.shape.is_empty()
            && !var.declared.is_aliased
            && !var.declared.has_hidden_uses
            && !var.declared.is_indirect
            && (var.declared.is_integer || var.dtype == Some(ir::DType::Bool));
        let is_parallel = self.context.loops.iter().any(|&index| self.trace.loops[index].parallel.is_some());
        let symbolic = (is_followed || is_parallel).then(|| self.trace.values.of(value));
        touch.value_varies = symbolic.as_ref().map_or(u64::MAX, |value| self.trace.values.varies(value));
        self.record_reach(&touch);
        // An allocatable keeps its bounds when it is given a scalar.
        let mut is_scalar = target.indices.is_empty() && (var.declared.is_allocatable || var.declared.is_indirect);
        if is_scalar {
            value.walk(&mut |part| {
                is_scalar &= match &part.kind {
                    ExprKind::Read(access) => kernel[access.var].declared.shape.is_empty(),
                    kind => !matches!(kind, ExprKind::Invoke(_) | ExprKind::Unknown { .. }),
                }
            });
        }
        let memory = touch.memory.clone();
        self.record(touch);
        if is_scalar {
            self.trace.values.memory[target.var.0] = memory;
        }
        if let Some(value) = symbolic.filter(|_| is_followed) {
            self.trace.values.current[target.var.0] = value;
        }
    }

    pub fn evaluate(&mut self, expr: &'k Expr) {
        match &expr.kind {
            ExprKind::Read(access) => {
                let touch = self.touch(access, Use::Read, Certainty::Surely);
                self.record_reach(&touch);
                self.record(touch);
            }
            ExprKind::Invoke(call) => self.invoke(call),
            // The language does not promise it, but code is written as if one side protected the other.
            ExprKind::Binary(operator @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                self.evaluate(left);
                self.evaluate_if(left, *operator == BinaryOp::And, right);
            }
            ExprKind::Select(parts) => {
                self.evaluate(&parts[0]);
                self.evaluate_if(&parts[0], true, &parts[1]);
                self.evaluate_if(&parts[0], false, &parts[2]);
            }
            ExprKind::Binary(_, left, right) => [left, right].into_iter().for_each(|operand| self.evaluate(operand)),
            ExprKind::Unary(_, value) | ExprKind::Cast { value, .. } => self.evaluate(value),
            _ => expr.operands().into_iter().for_each(|operand| self.evaluate(operand)),
        }
    }

    fn evaluate_if(&mut self, condition: &Expr, outcome: bool, expr: &'k Expr) {
        let (outer, guards) = (self.context.clone(), self.guards(condition, outcome));
        self.guard(&guards, true);
        self.evaluate(expr);
        self.context = outer;
    }

    /// Evaluates the subscripts, and describes the access.
    pub fn touch(&mut self, access: &'k Access, kind: Use, certainty: Certainty) -> Touch<'k> {
        access.indices.iter().for_each(|index| self.evaluate(index));
        self.describe(access.var, &access.indices, access.span, kind, certainty)
    }

    pub fn describe(&mut self, var: VarId, indices: &[Expr], span: Span, kind: Use, certainty: Certainty) -> Touch<'k> {
        let declared = &self.trace.kernel[var].declared;
        let cells =
            (0..declared.shape.len()).map(|dimension| self.cell(var, dimension, indices.get(dimension))).collect();
        let root = self.root(var);
        Touch {
            var,
            root,
            kind,
            certainty,
            span,
            statement: self.statement,
            call: None,
            is_whole: indices.is_empty(),
            parts: None,
            is_indirect: declared.is_indirect && (kind != Use::Allocate || var != root),
            cells,
            memory: self.trace.values.memory[var.0].clone(),
            context: self.context.clone(),
            step: self.step,
            is_exclusive: self.is_exclusive,
            value_varies: u64::MAX,
        }
    }

    fn cell(&mut self, var: VarId, dimension: usize, index: Option<&Expr>) -> Cell {
        let values = &mut self.trace.values;
        let [first, last, step] = match index.map(|index| (index, &index.kind)) {
            Some((_, ExprKind::Section(parts))) => {
                parts.each_ref().map(|part| part.as_ref().map(|part| values.of(part)))
            }
            Some((index, _)) => return Cell::At(values.of(index)),
            None => [None, None, None],
        };
        let Some(step) = step.map_or(Some(1), |step| step.as_number()) else { return Cell::Any };
        let (is_dense, is_all) = (step.abs() == 1, step == 1 && first.is_none() && last.is_none());
        let (first, last) = (
            first.unwrap_or_else(|| values.bound(var, dimension, 0)),
            last.unwrap_or_else(|| values.bound(var, dimension, 1)),
        );
        if step < 0 {
            Cell::Range { first: last, last: first, is_dense, is_all }
        } else {
            Cell::Range { first, last, is_dense, is_all }
        }
    }

    /// What an index is a constant away from.
    pub fn base_of(&self, index: &Linear) -> Base {
        let is_parameter =
            |&var: &usize| self.trace.kernel.vars.get(var).is_some_and(|var| var.role == ir::Role::Scalar);
        match index.as_shifted_atom() {
            Some(atom) if self.trace.values.traits(atom).is_counter => Base::Counter,
            atom => atom.and_then(entry_var).filter(is_parameter).map_or(Base::Irregular, Base::Parameter),
        }
    }

    pub fn record_reach(&mut self, touch: &Touch<'k>) {
        for dimension in 0..self.trace.reaches[touch.root.0].len() {
            let (base, offset) = match &touch.cells[dimension] {
                _ if touch.is_whole && touch.certainty > Certainty::Perhaps => (Base::Counter, 0),
                Cell::At(index) => (self.base_of(index), index.constant),
                _ => (Base::Irregular, 0),
            };
            self.add_reach(touch, dimension, base, offset);
        }
    }

    /// The dimensions of a component are not those of its variable.
    pub fn add_reach(&mut self, touch: &Touch<'k>, dimension: usize, base: Base, offset: i64) {
        if let Some(reach) = self.trace.reaches[touch.root.0].get_mut(dimension) {
            reach.add(base, Cause { offset, span: touch.span, callee: touch.call.map(|call| call.name.clone()) });
        }
    }

    pub fn record(&mut self, touch: Touch<'k>) {
        checkpoint();
        let declared = &self.trace.kernel[touch.root].declared;
        let is_counter =
            |&index: &usize| self.trace.loops[index].counter.as_ref().is_some_and(|counter| counter.var == touch.var);
        let is_constant = matches!(declared.intent, Some((ir::Intent::In, _))) && !touch.is_indirect
            || self.context.loops.iter().any(is_counter);
        if touch.changes() && touch.certainty == Certainty::Perhaps && is_constant {
            return;
        }
        if self.is_tracked(touch.root) {
            match touch.kind {
                Use::Read => self.definitions.read(&touch, &self.trace.values.bounds[touch.var.0]),
                Use::Write | Use::Allocate
                    if touch.certainty == Certainty::Surely && !self.trace.kernel[touch.var].declared.is_fragment =>
                {
                    self.definitions.write(&touch)
                }
                _ => {}
            }
        }
        if touch.changes() {
            self.change(touch.var, touch.kind == Use::Allocate || touch.is_whole, touch.parts.as_deref());
        }
        if matches!(touch.kind, Use::Read | Use::Write) {
            self.touch_targets(&touch);
        }
        self.trace.by_root[touch.root.0].push(self.trace.touches.len());
        self.trace.touches.push(touch);
    }

    /// An access through a pointer whose target is not known may be one to any that it is given.
    fn touch_targets(&mut self, touch: &Touch<'k>) {
        let kernel = self.trace.kernel;
        let (mut targets, mut next) = (kernel[touch.var].declared.targets.clone(), 0);
        targets.extend(&kernel[touch.root].declared.targets);
        while let Some(&target) = targets.get(next) {
            next += 1;
            let further: Vec<_> =
                kernel[target].declared.targets.iter().filter(|further| !targets.contains(further)).collect();
            targets.extend(further);
            if kernel[target].declared.targets.is_empty() && kernel[self.root(target)].declared.targets.is_empty() {
                let mut own = self.describe(target, &[], touch.span, touch.kind, Certainty::Perhaps);
                own.cells.fill(Cell::Any);
                self.record_reach(&own);
                self.record(own);
            }
        }
    }

    /// Gives a new value to `var`, to what it is a component of, and to its components, or only to those in `parts`.
    fn change(&mut self, var: VarId, may_move: bool, parts: Option<&[ir::Name]>) {
        let (kernel, root) = (self.trace.kernel, self.root(var));
        let (key, mut hit) = (kernel[var].declared.key.as_str(), BTreeSet::new());
        match parts {
            Some(parts) => {
                parts.iter().for_each(|part| self.components.add_overlapping(root, &[key, part].concat(), &mut hit))
            }
            None => self.components.add_overlapping(root, key, &mut hit),
        }
        for other in hit.into_iter().chain([root]) {
            self.renew(
                other,
                may_move && (kernel[other].declared.is_allocatable || kernel[other].declared.is_indirect),
            );
        }
    }

    pub fn renew(&mut self, var: VarId, moves: bool) {
        checkpoint();
        let values = &mut self.trace.values;
        let fresh = values.fresh();
        let memory = if moves {
            std::mem::replace(&mut values.memory[var.0], fresh.clone())
        } else {
            values.memory[var.0].clone()
        };
        self.log.push((var, std::mem::replace(&mut values.current[var.0], fresh), memory));
    }
}
