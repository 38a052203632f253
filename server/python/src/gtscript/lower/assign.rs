//! Assignments, and the declarations of temporaries.

use haloscope_ir::rules::INVALID_CONSTRUCT;
use haloscope_ir::{self as ir, Access, Axes, Axis, Bound, Edge, Interval, Offset, Order, Role, Span, Sweep, counted};

use super::Lowering;
use super::domain::Context;
use super::types::{cast, mistaken_for};
use crate::eval::Value;
use crate::syntax::{Expr, ExprKind, ExprRef, Stmt, StmtKind};

/// Where a value goes; `None` for a target that has been reported as invalid.
pub(super) type Target = Option<Access>;

impl Lowering<'_, '_> {
    /// The annotated temporaries that stand outside every computation. Their values are set before the first one.
    pub(super) fn declarations(&mut self, body: &[Stmt]) {
        for statement in body {
            let StmtKind::Assign { targets, annotation: Some(annotation), value } = &statement.kind else { continue };
            let (declared, span) = (self.local_annotation(annotation), self.span(&statement.range));
            // GT4Py skips a scalar annotation here, value and all.
            if matches!(declared, Value::DType { .. }) {
                continue;
            }
            let Some(var) = self.variable(&targets[0]).filter(|var| !self.is_typed[var.0]) else { continue };
            if !self.declare(var, &declared, false) {
                self.kernel.vars[var.0].data_dims = None;
            } else if self.kernel[var].axes != Some(Axes::IJK) {
                self.invalid_use(
                    var,
                    self.span(&annotation.range),
                    "is declared outside a computation, so it must have the axes IJK",
                );
            }
            if let Some(value) = value {
                let target = Access::centre(var, self.span(&targets[0].range));
                let body = self.nested(|this| this.store_all(vec![Some(target)], value, span));
                let interval = Interval { start: Bound::Fixed(Edge::START), end: Bound::Fixed(Edge::END), span };
                self.computations += 1;
                self.emit(
                    ir::StmtKind::Sweep(Sweep {
                        order: Order::Parallel,
                        computation: self.computations,
                        interval,
                        body,
                    }),
                    span,
                );
            }
        }
    }

    pub(super) fn assignment(&mut self, target: &ExprRef, annotation: Option<&Expr>, value: &ExprRef, span: Span) {
        if let Some(annotation) = annotation
            && let Some(var) = self.variable(target).filter(|var| !self.is_typed[var.0])
        {
            let declared = self.local_annotation(annotation);
            if !self.declare(var, &declared, false) {
                (self.kernel.vars[var.0].axes, self.kernel.vars[var.0].data_dims) = (None, None);
            }
        }
        let targets: Vec<_> = target.elements().iter().map(|target| self.target(target)).collect();
        // A function's `return` assigns straight to the targets, with no temporary between.
        if annotation.is_none() && self.is_function_call(value) {
            self.inline(value, targets);
        } else {
            self.store_all(targets, value, span);
        }
    }

    fn target(&mut self, expr: &Expr) -> Target {
        let is_plain = |inner: &Expr| inner.name().is_some();
        let spatial_index = match &expr.kind {
            ExprKind::Name(_) => None,
            ExprKind::Subscript(base, index) if is_plain(base) => Some(index),
            ExprKind::Subscript(base, _)
                if let ExprKind::Subscript(inner, index) = &base.kind
                    && is_plain(inner) =>
            {
                Some(index)
            }
            _ => {
                self.invalid(
                    &expr.range,
                    "only a field or a temporary can be assigned, as `q`, `q[0, 0, 0]` or `q[0, 0, 0][n]`",
                );
                let reads = self.possible_reads(expr);
                self.emit(ir::StmtKind::Opaque { writes: reads.clone(), reads }, self.span(&expr.range));
                return None;
            }
        };
        let mut access = self.access(expr)?;
        let var = &mut self.kernel.vars[access.var.0];
        if var.axes.is_none() && var.is_parameter() {
            var.role = Role::Field;
        }
        let (role, axes) = (var.role, var.axes.unwrap_or(Axes::IJK));
        let is_parallel = matches!(self.context, Context::Sweep(Order::Parallel));
        let is_shifted = access.offset(Axis::K) != Some(0) && !matches!(access.offsets[2], Offset::Unknown);
        let names_an_axis = |this: &Self, name: &ir::Name| Axis::from_name(name).is_some() && !this.is_variable(name);
        let problem = if role == Role::Scalar {
            "is a scalar parameter, and cannot be assigned"
        } else if access.leaves_column() {
            access.offsets[..2].fill(Offset::Constant(0));
            "cannot be written at an offset in I or J"
        } else if !axes.has(Axis::I) || !axes.has(Axis::J) {
            "cannot be written, as it lacks a horizontal axis"
        } else if is_parallel && !axes.has(Axis::K) {
            "has no K axis, so it can only be written in a FORWARD or BACKWARD computation"
        } else if is_parallel && is_shifted {
            "can only be written at an offset in K in a FORWARD or BACKWARD computation"
        } else if spatial_index.is_some_and(|index| self.mentions(index, &names_an_axis)) {
            "is written here, so its offsets must be numbers, as in `[0, 0, 1]`"
        } else {
            return Some(access);
        };
        self.invalid_use(access.var, access.span, problem);
        (role != Role::Scalar).then_some(access)
    }

    /// Stores each element of `value` in turn, after the calls of them all: `a, b = b, a` is no swap.
    pub(super) fn store_all(&mut self, targets: Vec<Target>, value: &ExprRef, span: Span) {
        let values = value.elements();
        if targets.len() != values.len() {
            let message = format!(
                "{} cannot be assigned to {}",
                counted(values.len(), "value"),
                counted(targets.len(), "target")
            );
            self.reject(INVALID_CONSTRUCT.at(span, message));
            return self.store_unknown(targets, value, span);
        }
        let mut stores = Vec::new();
        for (target, value) in targets.into_iter().zip(values) {
            match target {
                Some(target) if self.is_whole_vector(&target) => stores.extend(self.vector_stores(target, value, span)),
                Some(target)
                    if self.kernel[target.var].data_dims.is_none()
                        && target.indices.is_empty()
                        && self.may_be_vector(value) =>
                {
                    let value = self.unknown(value);
                    stores.push(self.store(target, value, span));
                }
                Some(target) => {
                    let value = self.expression(value);
                    stores.push(self.store(target, value, span));
                }
                None => self.store_unknown(vec![None], value, span),
            }
        }
        self.block.extend(stores);
    }

    pub(super) fn store_unknown(&mut self, targets: Vec<Target>, value: &Expr, span: Span) {
        for target in targets {
            let statement = match target {
                Some(target) => {
                    let value = self.unknown(value);
                    self.store(target, value, span)
                }
                None => ir::Stmt {
                    kind: ir::StmtKind::Opaque { reads: self.possible_reads(value), writes: Vec::new() },
                    span,
                },
            };
            self.block.push(statement);
        }
    }

    /// A temporary takes the type of its first value, and every later one is converted to it.
    pub(super) fn store(&mut self, target: Access, value: ir::Expr, span: Span) -> ir::Stmt {
        let is_first = !std::mem::replace(&mut self.is_typed[target.var.0], true);
        let var = &mut self.kernel.vars[target.var.0];
        if is_first {
            (var.dtype, var.span) = (value.dtype, target.span);
        }
        let dtype = var.dtype;
        if mistaken_for(&value).is_some_and(|believed| is_first || Some(believed) == dtype) {
            self.reject_mistaken(&value);
        }
        ir::Stmt { kind: ir::StmtKind::Assign { target, value: cast(value, dtype, true) }, span }
    }
}
