//! Writes the stages of a nest as loops over flat arrays.

use std::collections::BTreeSet;

use haloscope_ir::{Anchor, Axis, BinaryOp, DType, Edge, Order, VarId};

use super::Arrangement;
use super::fuse::{Nest, Pass};
use super::homes::Home;
use crate::plan::{Address, Edges, Expr, ExprKind, Extent, Function, Loop, Mode, Stmt};
use crate::schedule::lanes::{self, Cells};
use crate::schedule::{Binding, Room, Schedule};

/// How a point is found in a flat array. I is contiguous.
#[derive(Clone)]
pub(super) struct Indexing {
    /// The position of the point (0, 0, 0), which may lie outside the array.
    pub origin: Expr,
    /// In J, in K, and from one element of the data dimensions to the next.
    pub strides: [Expr; 3],
    /// The levels wrap around after so many.
    pub ring: Option<i64>,
}

pub(super) struct Writer<'a> {
    pub arrangement: &'a Arrangement,
    pub domain: [VarId; 3],
    /// The counters of I, J and K.
    pub point: [VarId; 3],
    /// For each variable that lives in an array.
    pub indexing: Vec<Option<Indexing>>,
}

impl<'a> Writer<'a> {
    pub fn new(schedule: &mut Schedule, arrangement: &'a Arrangement) -> Writer<'a> {
        schedule.plan = arrangement.stages.plan.clone();
        let domain = [0, 1, 2].map(|axis| schedule.bind(Binding::Domain(axis)));
        let point = [(); 3].map(|()| schedule.integer());
        schedule.plan.checks.iter_mut().for_each(|check| check.point = point.to_vec());
        let indexing = arrangement.homes.iter().enumerate().map(|(at, home)| {
            let var = (*home == Home::Memory).then_some(VarId(at))?;
            if schedule.plan.vars[at].is_temporary {
                schedule.rooms.push((var, Room::Like(arrangement.stages.originals[at])));
            }
            let origin = schedule.bind(Binding::Origin(var)).into();
            Some(Indexing {
                origin,
                strides: [1, 2, 3].map(|n| schedule.bind(Binding::Stride(var, n)).into()),
                ring: None,
            })
        });
        Writer { arrangement, domain, point, indexing: indexing.collect() }
    }

    pub fn edge(&self, edge: Edge, axis: usize) -> Expr {
        if edge.anchor == Anchor::Start { edge.offset.into() } else { Expr::from(self.domain[axis]) + edge.offset }
    }

    pub fn levels(&self, levels: [Edge; 2]) -> [Expr; 2] {
        levels.map(|edge| self.edge(edge, 2))
    }

    /// The first index and the end, on I or J, of an extent around the domain and inside a region.
    pub fn range(&self, extent: Extent, region: Option<Edges>, axis: usize) -> [Expr; 2] {
        let (first, end) = (Expr::from(-extent[axis][0]), Expr::from(self.domain[axis]) + extent[axis][1]);
        let [low, high] = region.map_or([None; 2], |edges| edges[axis]).map(|edge| Some(self.edge(edge?, axis)));
        [low.into_iter().fold(first, Expr::max), high.into_iter().fold(end, Expr::min)]
    }

    /// The loop of a pass over some levels, in its order.
    pub fn level_loop(&self, schedule: &mut Schedule, pass: &Pass, [first, end]: [Expr; 2], body: Vec<Stmt>) -> Stmt {
        let counter = schedule.integer();
        let value =
            if pass.order == Order::Backward { first.clone() + end.clone() - 1 - counter } else { counter.into() };
        let body = [Stmt::Set { var: self.point[2], value }].into_iter().chain(body).collect();
        Stmt::counted(counter, [first, end], Mode::Sequential, body)
    }

    /// `body`, on those levels of its pass that the nest covers.
    pub fn on_own_levels(&self, pass: &Pass, nest: &Nest, body: Vec<Stmt>) -> Vec<Stmt> {
        let [first, end] = self.levels(nest.shape.levels);
        let is_inside = Expr::from(self.point[2]).lies_within(first, end);
        if nest.shape.levels == pass.levels { body } else { vec![Stmt::when(is_inside, body)] }
    }

    /// The loop of a nest over I.
    pub fn row(&self, schedule: &mut Schedule, nest: &Nest, [first, end]: [Expr; 2]) -> Loop {
        let (counter, body) = (self.point[0], self.body(nest));
        let mut row = Loop { counter, first, end, mode: Mode::Sequential, reductions: Vec::new(), body };
        if nest.shape.fits_lanes {
            lanes::vectorize(&mut schedule.plan, &mut row, Cells::Apart);
        }
        row
    }

    /// What a nest does at one point.
    pub fn body(&self, nest: &Nest) -> Vec<Stmt> {
        let Arrangement { stages, flow, homes, .. } = self.arrangement;
        let touched = nest.steps.iter().flat_map(|&step| &flow.steps[step].touches).map(|touch| touch.var);
        let registers: BTreeSet<_> = touched.filter(|var| homes[var.0] == Home::Register).collect();
        let cleared = registers.into_iter().filter(|&var| flow.sees_initial(var));
        let mut body: Vec<_> =
            cleared.map(|var| Stmt::Set { var, value: Expr::zero(stages.plan.vars[var.0].dtype) }).collect();
        for &step in &nest.steps {
            body.extend(match &stages.steps[step].body[..] {
                [Stmt::Region { body, .. }] if nest.shape.region.is_some() => self.block(body),
                body => self.block(body),
            });
        }
        body
    }

    fn block(&self, body: &[Stmt]) -> Vec<Stmt> {
        body.iter().map(|statement| self.statement(statement)).collect()
    }

    fn statement(&self, statement: &Stmt) -> Stmt {
        match statement {
            Stmt::Store { address, value } => {
                let (var, value) = (address.var, self.expression(value));
                match self.index(address) {
                    Some(index) => Stmt::Put { array: var, index: self.expression(&index), value },
                    None => Stmt::Set { var, value },
                }
            }
            Stmt::If { condition, then, otherwise } => Stmt::If {
                condition: self.expression(condition),
                then: self.block(then),
                otherwise: self.block(otherwise),
            },
            Stmt::While { condition, body } => {
                Stmt::While { condition: self.expression(condition), body: self.block(body) }
            }
            Stmt::Region { edges, body } => {
                let sides = (0..2).flat_map(|axis| {
                    let tests = edges[axis].into_iter().zip([BinaryOp::GreaterEqual, BinaryOp::Less]);
                    tests.filter_map(move |(edge, op)| {
                        Some(Expr::from(self.point[axis]).binary(op, self.edge(edge?, axis)))
                    })
                });
                Stmt::when(sides.reduce(Expr::and).unwrap_or(Expr::from(1).cast(DType::Bool)), self.block(body))
            }
            _ => unreachable!("a stencil has no other statements"),
        }
    }

    fn expression(&self, expr: &Expr) -> Expr {
        let mut expr = expr.clone();
        expr.walk_mut(&mut |part| match &part.kind {
            ExprKind::Level => *part = Expr::from(self.point[2]).cast(part.dtype),
            ExprKind::Levels => *part = self.domain[2].into(),
            ExprKind::Load(address) => {
                let element = |index| ExprKind::Element(address.var, Box::new(index));
                part.kind = self.index(address).map_or(ExprKind::Scalar(address.var), element);
            }
            _ => {}
        });
        expr
    }

    /// `None` for a variable in a register.
    pub fn index(&self, address: &Address) -> Option<Expr> {
        let Indexing { origin, strides: [row, plane, element], ring } = self.indexing[address.var.0].clone()?;
        let storage = &self.arrangement.stages.plan.vars[address.var.0];
        let at = |axis: Axis| Expr::from(self.point[axis as usize]) + address.offsets[axis as usize];
        let mut index = origin;
        if storage.axes.has(Axis::K) && ring != Some(1) {
            let level = address.level.clone().unwrap_or_else(|| at(Axis::K));
            let slot = ring.into_iter().fold(level, |level, ring| level.function(Function::BitAnd, ring - 1));
            index = index + slot * plane;
        }
        for (dimension, own) in address.indices.iter().enumerate() {
            index = index + own.clone() * storage.elements_within(dimension) * element.clone();
        }
        if storage.axes.has(Axis::J) {
            index = index + at(Axis::J) * row;
        }
        Some(if storage.axes.has(Axis::I) { index + self.point[0] + address.offsets[0] } else { index })
    }
}
