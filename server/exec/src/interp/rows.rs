//! Runs a stencil, a row in I at a time.

use haloscope_ir::{Axis, BinaryOp, DType, Order, Scalar};

use super::values::Values;
use crate::array::with_element_type;
use crate::fault::{Cause, Fault};
use crate::memory::{Memory, range};
use crate::plan::{Address, Expr, ExprKind, Plan, Stage, Stmt};

pub(super) fn execute(plan: &Plan, memory: &mut Memory) -> Result<(), Fault> {
    let mut interpreter = Interpreter { plan, memory };
    for sweep in &plan.sweeps {
        let [start, end] = sweep.levels.map(|edge| edge.at(interpreter.memory.domain[2]));
        let mut at = |stage, level| interpreter.plane(stage, level);
        match sweep.order {
            Order::Parallel => sweep.stages.iter().try_for_each(|stage| (start..end).try_for_each(|k| at(stage, k)))?,
            Order::Forward => (start..end).try_for_each(|k| sweep.stages.iter().try_for_each(|stage| at(stage, k)))?,
            Order::Backward => {
                (start..end).rev().try_for_each(|k| sweep.stages.iter().try_for_each(|stage| at(stage, k)))?
            }
        }
    }
    Ok(())
}

struct Interpreter<'a> {
    plan: &'a Plan,
    memory: &'a mut Memory,
}

/// Consecutive points in I. Values are computed for all of them, but only the active ones store or fail.
#[derive(Clone, Copy)]
struct Row<'a> {
    first: [i64; 3],
    active: &'a [bool],
}

impl Row<'_> {
    fn point(&self, lane: usize) -> [i64; 3] {
        [self.first[0] + lane as i64, self.first[1], self.first[2]]
    }

    /// The active points at which `condition` is `truth`; `None` if there is none.
    fn narrowed(&self, condition: &Values, truth: bool) -> Option<Vec<bool>> {
        let active: Vec<_> = self
            .active
            .iter()
            .zip(condition.integers())
            .map(|(&active, &value)| active && (value != 0) == truth)
            .collect();
        active.contains(&true).then_some(active)
    }
}

/// Where the points of a row lie in an array.
enum Cells {
    Contiguous(usize),
    Scattered(Vec<usize>),
}

impl Interpreter<'_> {
    fn plane(&mut self, stage: &Stage, level: i64) -> Result<(), Fault> {
        let ([ni, nj, _], [[west, east], [south, north]]) = (self.memory.domain, stage.extent);
        let active = vec![true; (west + ni + east) as usize];
        (-south..nj + north)
            .try_for_each(|j| self.block(&stage.body, Row { first: [-west, j, level], active: &active }))
    }

    fn block(&mut self, body: &[Stmt], row: Row<'_>) -> Result<(), Fault> {
        body.iter().try_for_each(|statement| self.statement(statement, row))
    }

    fn statement(&mut self, statement: &Stmt, row: Row<'_>) -> Result<(), Fault> {
        match statement {
            Stmt::Store { address, value } => {
                let (values, cells) = (self.values(value, row)?, self.cells(address, row)?);
                self.store(address, &cells, &values, row.active);
            }
            Stmt::If { condition, then, otherwise } => {
                let condition = self.values(condition, row)?;
                for (truth, body) in [(true, then), (false, otherwise)] {
                    if let Some(active) = row.narrowed(&condition, truth) {
                        self.block(body, Row { active: &active, ..row })?;
                    }
                }
            }
            Stmt::While { condition, body } => {
                let mut active = row.active.to_vec();
                while let running = (Row { active: &active, ..row })
                    && let Some(still) = running.narrowed(&self.values(condition, running)?, true)
                {
                    self.block(body, Row { active: &still, ..row })?;
                    active = still;
                }
            }
            Stmt::Region { edges, body } => {
                let ([i, j, k], domain) = (row.first, self.memory.domain);
                let clip = |axis: usize, start: i64, end: i64| {
                    let [low, high] = edges[axis].map(|edge| edge.map(|edge| edge.at(domain[axis])));
                    low.map_or(start, |low| low.max(start))..high.map_or(end, |high| high.min(end))
                };
                let inside = clip(0, i, i + row.active.len() as i64);
                if !inside.is_empty() && !clip(1, j, j + 1).is_empty() {
                    let active = &row.active[(inside.start - i) as usize..(inside.end - i) as usize];
                    self.block(body, Row { first: [inside.start, j, k], active })?;
                }
            }
            _ => unreachable!("a stencil has no other statements"),
        }
        Ok(())
    }

    fn values(&self, expr: &Expr, row: Row<'_>) -> Result<Values, Fault> {
        let repeated = |value: Scalar| Values::repeated(value.cast(expr.dtype), row.active.len());
        Ok(match &expr.kind {
            ExprKind::Constant(value) => repeated(*value),
            ExprKind::Scalar(var) => repeated(self.memory.scalars[var.0]),
            ExprKind::Level => repeated(Scalar::Int(row.first[2])),
            ExprKind::Levels => repeated(Scalar::Int(self.memory.domain[2])),
            ExprKind::Load(address) => self.load(address, &self.cells(address, row)?, row.active.len()),
            ExprKind::Unary(op, value) => self.values(value, row)?.unary(*op, expr.dtype),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let left = self.values(left, row)?;
                match row.narrowed(&left, *op == BinaryOp::And) {
                    Some(active) => left.replaced(&active, self.values(right, Row { active: &active, ..row })?),
                    None => left,
                }
            }
            ExprKind::Binary(op, left, right) => {
                self.values(left, row)?.binary(*op, self.values(right, row)?, expr.dtype)
            }
            ExprKind::Select(parts) => {
                let (condition, mut result) = (self.values(&parts[0], row)?, repeated(Scalar::Int(0)));
                for (truth, value) in [(true, &parts[1]), (false, &parts[2])] {
                    if let Some(active) = row.narrowed(&condition, truth) {
                        result = result.replaced(&active, self.values(value, Row { active: &active, ..row })?);
                    }
                }
                result
            }
            ExprKind::Intrinsic(function, value) => self.values(value, row)?.intrinsic(*function, expr.dtype),
            ExprKind::Cast(value) => self.values(value, row)?.cast(expr.dtype),
            ExprKind::Checked(check, index) => {
                let ([first, end], mut indices) =
                    (self.memory.limits[*check], self.values(index, row)?.integers().to_vec());
                for (lane, index) in indices.iter_mut().enumerate().filter(|(_, index)| !(first..end).contains(index)) {
                    if row.active[lane] {
                        return Err(Fault { cause: Cause::Check(*check), index: *index, point: row.point(lane) });
                    }
                    *index = first;
                }
                Values::Integers(indices)
            }
            ExprKind::Element(..) | ExprKind::Function(..) | ExprKind::Thread => unreachable!("a stencil has none"),
        })
    }

    fn cells(&self, address: &Address, row: Row<'_>) -> Result<Cells, Fault> {
        let (array, storage, lanes) =
            (self.memory.array(address.var), &self.plan.vars[address.var.0], row.active.len());
        let mut start = array.placement.origin();
        for axis in storage.axes.iter().filter(|&axis| axis != Axis::K || address.level.is_none()) {
            let ([first, end], at) = (range(array.placement.frame, axis), axis as usize);
            for point in [row.first, row.point(lanes - 1)] {
                let index = point[at] + address.offsets[at];
                if !(first..end).contains(&index) {
                    return Err(Fault { cause: Cause::Unproven(address.var, axis, address.span), index, point });
                }
            }
            start += (row.first[at] + address.offsets[at]) * array.placement.strides[at];
        }
        if address.level.is_none() && address.indices.is_empty() && storage.axes.has(Axis::I) {
            return Ok(Cells::Contiguous(start as usize));
        }
        let mut positions: Vec<_> = (0..lanes as i64).map(|lane| start + lane * array.placement.strides[0]).collect();
        let data_strides = (0..address.indices.len()).map(|n| array.placement.strides[3] * storage.elements_within(n));
        for (index, stride) in
            address.level.iter().zip([array.placement.strides[2]]).chain(address.indices.iter().zip(data_strides))
        {
            positions
                .iter_mut()
                .zip(self.values(index, row)?.integers())
                .for_each(|(position, index)| *position += index * stride);
        }
        Ok(Cells::Scattered(positions.into_iter().map(|position| position as usize).collect()))
    }

    fn load(&self, address: &Address, cells: &Cells, lanes: usize) -> Values {
        fn gather<T: Copy, U>(all: &[T], cells: &Cells, lanes: usize, widen: impl Fn(T) -> U) -> Vec<U> {
            match cells {
                Cells::Contiguous(start) => all[*start..start + lanes].iter().map(|&value| widen(value)).collect(),
                Cells::Scattered(positions) => positions.iter().map(|&position| widen(all[position])).collect(),
            }
        }
        let array = self.memory.array(address.var);
        with_element_type!(array.dtype, T => match array.dtype.is_float() {
            true => Values::Floats(gather(array.values::<T>(), cells, lanes, |value| value as _)),
            false => Values::Integers(gather(array.values::<T>(), cells, lanes, |value| value as _)),
        })
    }

    fn store(&mut self, address: &Address, cells: &Cells, values: &Values, active: &[bool]) {
        let array = self.memory.array_mut(address.var);
        let position = |lane: usize| match cells {
            Cells::Contiguous(start) => start + lane,
            Cells::Scattered(positions) => positions[lane],
        };
        let lanes = (0..active.len()).filter(|&lane| active[lane]);
        let is_whole = active.iter().fold(true, |all, &own| all & own);
        with_element_type!(array.dtype, T => {
            let all = array.values_mut::<T>();
            match (values, cells) {
                (Values::Floats(values), Cells::Contiguous(start)) if is_whole => {
                    all[*start..].iter_mut().zip(values).for_each(|(cell, &value)| *cell = value as _);
                }
                (Values::Floats(values), _) => lanes.for_each(|lane| all[position(lane)] = values[lane] as _),
                (Values::Integers(values), _) => lanes.for_each(|lane| all[position(lane)] = values[lane] as _),
            }
        });
    }
}
