//! From a [`Kernel`] to a [`Plan`].

use haloscope_analysis::Facts;
use haloscope_analysis::launch::{MISSING_ARGUMENT, is_checked_at_run_time};
use haloscope_analysis::rules::describe_gap;
use haloscope_ir::{
    self as ir, Axis, BinaryOp, Bound, DType, Diagnostic, Edge, GapKind, Interval, Kernel, Offset, Role, Scalar, Span,
};

use crate::plan::{Address, Check, Expr, ExprKind, Limit, Plan, Stage, Stmt, Storage, Sweep};
use crate::rules::NOT_RUNNABLE;

type Lowered<T> = Result<T, Box<Diagnostic>>;

fn refuse<T>(span: Span, message: impl Into<String>) -> Lowered<T> {
    Err(Box::new(NOT_RUNNABLE.at(span, message)))
}

pub(crate) fn lower(facts: Facts<'_>) -> Result<Plan, Vec<Diagnostic>> {
    let kernel = facts.effects.kernel;
    let rule = |kind| if kind == GapKind::External { &MISSING_ARGUMENT } else { &NOT_RUNNABLE };
    let gaps: Vec<_> = kernel.distinct_gaps(|_| true).filter_map(|gap| describe_gap(gap, rule(gap.kind))).collect();
    if !gaps.is_empty() {
        return Err(gaps);
    }
    plan(facts).map_err(|diagnostic| vec![*diagnostic])
}

fn storage(facts: Facts<'_>, id: ir::VarId) -> Lowered<Storage> {
    let var = &facts.effects.kernel[id];
    match (var.dtype, var.axes, &var.data_dims) {
        (.., Some(dims)) if dims.contains(&0) => {
            refuse(var.span, format!("`{}` has a data dimension of size 0", var.name))
        }
        (Some(dtype), Some(axes), Some(dims)) => Ok(Storage {
            name: var.name.clone(),
            axes,
            data_dims: dims.clone(),
            is_temporary: !var.is_parameter(),
            is_input: var.is_parameter(),
            is_output: var.is_parameter() && facts.var(id).access.writes(),
            ..Storage::temporary(var.span, dtype)
        }),
        _ => refuse(var.span, format!("`{}` has no type, as it is read before anything is assigned to it", var.name)),
    }
}

fn plan(facts: Facts<'_>) -> Lowered<Plan> {
    let kernel = facts.effects.kernel;
    let vars = kernel.var_ids().map(|var| storage(facts, var)).collect::<Lowered<_>>()?;
    let mut plan = Plan::new(kernel.name.clone(), kernel.name_span, vars);
    let mut extents = facts.extents.stages.iter();
    for statement in &kernel.body {
        let ir::StmtKind::Sweep(sweep) = &statement.kind else {
            return refuse(statement.span, "no executor takes this statement");
        };
        let mut lowering =
            Lowering { kernel, interval: &sweep.interval, checks: &mut plan.checks, conditions: Vec::new() };
        let in_interval = lowering.run_time_interval(facts, sweep)?;
        let has_computed_bound = bound_fields(sweep).into_iter().any(|var| facts.effects.writes(var).next().is_some());
        let mut stages = Vec::new();
        for (statement, extent) in sweep.body.iter().zip(&mut extents) {
            let Some((i, j)) = extent.pair(Axis::I).zip(extent.pair(Axis::J)) else {
                return refuse(statement.span, "the extent of this statement is not known");
            };
            let mut body = vec![lowering.statement(statement)?];
            if let Some(condition) = in_interval.clone() {
                if has_computed_bound && [i, j] != [[0, 0]; 2] {
                    return refuse(
                        sweep.interval.span,
                        "a bound that the stencil computes has no value in the halo, where this interval is needed",
                    );
                }
                body = vec![Stmt::when(condition, body)];
            }
            stages.push(Stage { extent: [i, j], body });
        }
        plan.sweeps.push(Sweep {
            order: sweep.order,
            levels: sweep.interval.fixed().unwrap_or([Edge::START, Edge::END]),
            stages,
        });
    }
    Ok(plan)
}

fn bound_fields(sweep: &ir::Sweep) -> Vec<ir::VarId> {
    let mut vars = Vec::new();
    for bound in [&sweep.interval.start, &sweep.interval.end] {
        if let Bound::Runtime(level) = bound {
            level.walk(&mut |part| {
                if let ir::ExprKind::Read(read) = &part.kind {
                    vars.push(read.var);
                }
            });
        }
    }
    vars
}

struct Lowering<'a> {
    kernel: &'a Kernel,
    interval: &'a Interval,
    checks: &'a mut Vec<Check>,
    conditions: Vec<&'a ir::Expr>,
}

fn index(kind: ExprKind) -> Expr {
    Expr { dtype: DType::Int64, kind }
}

impl<'a> Lowering<'a> {
    /// An interval with a run-time bound sweeps every level, under this condition.
    fn run_time_interval(&mut self, facts: Facts<'_>, sweep: &'a ir::Sweep) -> Lowered<Option<Expr>> {
        let span = sweep.interval.span;
        if sweep.interval.fixed().is_some() {
            return Ok(None);
        }
        let in_sweep = |write| facts.effects.sweep(write).is_some_and(|own| std::ptr::eq(own, sweep));
        if bound_fields(sweep).into_iter().any(|var| facts.effects.writes(var).any(in_sweep)) {
            return refuse(span, "a bound of this interval is written inside it");
        }
        let mut bound = |bound: &'a Bound| match bound {
            Bound::Fixed(edge) if edge.anchor == ir::Anchor::Start => Ok(edge.offset.into()),
            Bound::Fixed(edge) => Ok(index(ExprKind::Levels).binary(BinaryOp::Add, edge.offset)),
            Bound::Runtime(level) => self.integer(level),
            Bound::Unknown => refuse(span, "this interval is not known"),
        };
        let (start, end) = (bound(&sweep.interval.start)?, bound(&sweep.interval.end)?);
        let has_levels = start.clone().binary(BinaryOp::Less, end.clone());
        let (start, end) =
            (self.checked(start, Limit::IntervalBound, span), self.checked(end, Limit::IntervalBound, span));
        let level = || index(ExprKind::Level);
        let inside = level().binary(BinaryOp::Less, end).and(start.binary(BinaryOp::LessEqual, level()));
        Ok(Some(has_levels.and(inside)))
    }

    fn under<T>(&mut self, condition: &'a ir::Expr, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.conditions.push(condition);
        let result = lower(self);
        self.conditions.pop();
        result
    }

    fn block(&mut self, body: &'a [ir::Stmt]) -> Lowered<Vec<Stmt>> {
        body.iter().map(|statement| self.statement(statement)).collect()
    }

    fn statement(&mut self, statement: &'a ir::Stmt) -> Lowered<Stmt> {
        Ok(match &statement.kind {
            ir::StmtKind::Assign { target, value } => {
                Stmt::Store { value: self.expression(value)?, address: self.address(target)? }
            }
            ir::StmtKind::If { condition, then, otherwise } => Stmt::If {
                condition: self.expression(condition)?,
                then: self.under(condition, |this| this.block(then))?,
                otherwise: self.under(condition, |this| this.block(otherwise))?,
            },
            ir::StmtKind::While { condition, body } => Stmt::While {
                condition: self.expression(condition)?,
                body: self.under(condition, |this| this.block(body))?,
            },
            ir::StmtKind::Region { region, body } => Stmt::Region { edges: region.edges, body: self.block(body)? },
            _ => return refuse(statement.span, "no executor takes this statement"),
        })
    }

    fn boxed(&mut self, expr: &'a ir::Expr) -> Lowered<Box<Expr>> {
        self.expression(expr).map(Box::new)
    }

    fn expression(&mut self, expr: &'a ir::Expr) -> Lowered<Expr> {
        let kind = match &expr.kind {
            ir::ExprKind::Literal(value) => ExprKind::Constant(*value),
            ir::ExprKind::Read(read) if self.kernel[read.var].role == Role::Scalar => ExprKind::Scalar(read.var),
            ir::ExprKind::Read(read) => ExprKind::Load(Box::new(self.address(read)?)),
            ir::ExprKind::Level => ExprKind::Level,
            ir::ExprKind::Unary(op, value) => ExprKind::Unary(*op, self.boxed(value)?),
            ir::ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                ExprKind::Binary(*op, self.boxed(left)?, self.under(left, |this| this.boxed(right))?)
            }
            ir::ExprKind::Binary(op, left, right) => ExprKind::Binary(*op, self.boxed(left)?, self.boxed(right)?),
            ir::ExprKind::Select(parts) => ExprKind::Select(Box::new([
                self.expression(&parts[0])?,
                self.under(&parts[0], |this| this.expression(&parts[1]))?,
                self.under(&parts[0], |this| this.expression(&parts[2]))?,
            ])),
            ir::ExprKind::Intrinsic(function, value) => ExprKind::Intrinsic(*function, self.boxed(value)?),
            ir::ExprKind::Cast { value, .. } => match expr.dtype {
                Some(dtype) => return Ok(self.expression(value)?.cast(dtype)),
                None => ExprKind::Cast(self.boxed(value)?),
            },
            ir::ExprKind::Unknown { .. }
            | ir::ExprKind::Section(_)
            | ir::ExprKind::Bound { .. }
            | ir::ExprKind::Invoke(_) => return refuse(expr.span, "this value is not known"),
        };
        match expr.dtype {
            Some(dtype) => Ok(Expr { dtype, kind }),
            None => refuse(expr.span, "the type of this value is not known"),
        }
    }

    fn integer(&mut self, expr: &'a ir::Expr) -> Lowered<Expr> {
        let value = self.expression(expr)?;
        Ok(if value.dtype == DType::Int64 { value } else { index(ExprKind::Cast(Box::new(value))) })
    }

    fn checked(&mut self, value: Expr, limit: Limit, span: Span) -> Expr {
        self.checks.push(Check { limit, span, point: Vec::new() });
        index(ExprKind::Checked(self.checks.len() - 1, Box::new(value)))
    }

    fn address(&mut self, access: &'a ir::Access) -> Lowered<Address> {
        let (var, span) = (access.var, access.span);
        let Some((i, j)) = access.offset(Axis::I).zip(access.offset(Axis::J)) else {
            return refuse(span, "this offset is not known");
        };
        let mut address = Address { var, offsets: [i, j, 0], level: None, indices: Vec::new(), span };
        if is_checked_at_run_time(&self.kernel[var], access, self.interval, &self.conditions) {
            let level_plus = |offset: Expr| index(ExprKind::Level).binary(BinaryOp::Add, offset);
            let level = match &access.offsets[2] {
                Offset::Constant(offset) => level_plus((*offset).into()),
                Offset::Variable(offset) => level_plus(self.integer(offset)?),
                Offset::Absolute(level) => self.integer(level)?,
                Offset::Unknown => return refuse(span, "this offset is not known"),
            };
            address.level = Some(self.checked(level, Limit::LevelOf(var), span));
        } else {
            address.offsets[2] = access.offset(Axis::K).unwrap_or(0);
        }
        let sizes = self.kernel[var].data_dims.iter().flatten();
        for (dimension, (written, &size)) in access.indices.iter().zip(sizes).enumerate() {
            let proven = written.constant().and_then(Scalar::as_int).filter(|&n| n >= 0 && (n as u64) < size);
            address.indices.push(match proven {
                Some(constant) => constant.into(),
                None => {
                    let value = self.integer(written)?;
                    self.checked(value, Limit::DataDimension(var, dimension), span)
                }
            });
        }
        Ok(address)
    }
}
