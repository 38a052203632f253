//! `with` blocks: computations, vertical intervals and horizontal regions.

use haloscope_ir::{
    self as ir, Anchor, Axis, BinaryOp, Bound, DType, Edge, Interval, Order, Placement, Region, Scalar, Sweep,
};

use super::Lowering;
use super::access::MAX_OFFSET;
use super::names::Constant;
use crate::eval::Value;
use crate::syntax::{Argument, ArgumentKind, Expr, ExprKind, ExprRef, Operator, Prefix, Stmt};

/// GT4Py takes a region's edge this far out for no edge at all.
const UNBOUNDED: i64 = 10_000;

#[derive(Clone)]
pub(super) enum Context {
    Outside,
    /// In a computation that has yet to open an interval.
    Computation(Header),
    Sweep(Order),
}

#[derive(Clone, Default)]
pub(super) struct Header {
    /// The order and the number of the computation.
    computation: Option<(Order, u32)>,
    interval: Option<Interval>,
    regions: Vec<Region>,
}

impl Lowering<'_, '_> {
    pub(super) fn with(&mut self, statement: &Stmt, items: &[ExprRef], body: &[Stmt]) {
        let span = self.span(&statement.range);
        let outer = self.context.clone();
        let mut header = if let Context::Computation(header) = &outer { header.clone() } else { Header::default() };
        if items.iter().try_for_each(|item| self.with_item(item, &mut header)).is_none() {
            return self.opaque(body, span);
        }
        match (&outer, header.computation, header.interval.take()) {
            (Context::Sweep(_), None, None) if self.in_region => {
                self.unsupported(statement, "a horizontal region cannot stand inside another");
            }
            (Context::Sweep(_), None, None) => self.regions(header.regions, body, span),
            (Context::Sweep(_), ..) => {
                self.unsupported(statement, "a computation or an interval cannot stand inside an interval")
            }
            (_, None, _) => self.unsupported(statement, "this block must stand inside a `with computation(…)`"),
            (Context::Computation(_), _, None) => {
                self.unsupported(statement, "this block must stand inside a `with interval(…)`");
            }
            (_, Some(_), None) => {
                self.context = Context::Computation(header);
                self.statements(body);
            }
            (_, Some((order, computation)), Some(interval)) => {
                self.context = Context::Sweep(order);
                header.regions.iter_mut().for_each(|region| region.in_header = true);
                let body = self.nested(|this| this.regions(header.regions, body, span));
                self.emit(ir::StmtKind::Sweep(Sweep { order, computation, interval, body }), span);
            }
        }
        self.context = outer;
    }

    /// Lowers `body` once for each region, or just once if there is none.
    fn regions(&mut self, regions: Vec<Region>, body: &[Stmt], span: ir::Span) {
        if regions.is_empty() {
            return self.statements(body);
        }
        let before = self.expressions;
        self.in_region = true;
        let body = self.nested(|this| this.statements(body));
        self.in_region = false;
        let cost = self.expressions - before;
        for (body, region) in std::iter::repeat_n(body, regions.len()).zip(regions) {
            self.emit(ir::StmtKind::Region { region, body }, span);
            if !self.affords(cost, span) {
                break;
            }
        }
    }

    fn with_item(&mut self, item: &Expr, header: &mut Header) -> Option<()> {
        let call = match &item.kind {
            ExprKind::Call(callee, arguments) => callee.last_name().map(|name| (name.as_str(), &arguments[..])),
            _ => None,
        };
        match call {
            Some(("computation", arguments)) if header.computation.is_none() => {
                self.computations += 1;
                header.computation = Some((self.order(item, arguments)?, self.computations));
            }
            Some(("interval", arguments)) if header.interval.is_none() => {
                header.interval = Some(self.interval(item, arguments))
            }
            Some(("horizontal", arguments)) if header.regions.is_empty() && !arguments.is_empty() => {
                header.regions = arguments.iter().map(|argument| self.region(&argument.value)).collect();
            }
            _ => {
                self.invalid(
                    &item.range,
                    "expected `computation(…)`, `interval(…)` or `horizontal(region[…])`, each once",
                );
                return None;
            }
        }
        Some(())
    }

    fn order(&mut self, item: &Expr, arguments: &[Argument]) -> Option<Order> {
        let name = if let [only] = arguments { only.value.last_name() } else { None };
        match name.map(|name| name.as_str()) {
            Some("PARALLEL") => Some(Order::Parallel),
            Some("FORWARD") => Some(Order::Forward),
            Some("BACKWARD") => Some(Order::Backward),
            _ => {
                self.invalid(&item.range, "a computation takes one of `PARALLEL`, `FORWARD` and `BACKWARD`");
                None
            }
        }
    }

    fn interval(&mut self, item: &Expr, arguments: &[Argument]) -> Interval {
        let (start, end) = match arguments {
            [all] if matches!(all.value.kind, ExprKind::Ellipsis) => {
                (Bound::Fixed(Edge::START), Bound::Fixed(Edge::END))
            }
            [level] if level.kind == ArgumentKind::Positional => match self.level(&level.value, None) {
                // As in Python, the level after -1 is 0, so `interval(-1)` is reversed.
                Bound::Fixed(edge) if edge.offset == -1 && edge.anchor == Anchor::End => {
                    (Bound::Fixed(edge), Bound::Fixed(Edge::START))
                }
                Bound::Fixed(edge) => (Bound::Fixed(edge), Bound::Fixed(Edge { offset: edge.offset + 1, ..edge })),
                Bound::Runtime(_) => {
                    self.invalid(&item.range, "an interval with a run-time bound needs both a start and an end");
                    (Bound::Unknown, Bound::Unknown)
                }
                Bound::Unknown => (Bound::Unknown, Bound::Unknown),
            },
            [start, end] => (self.level(&start.value, None), self.level(&end.value, Some(Edge::END))),
            _ => {
                self.invalid(&item.range, "an interval takes `...`, one level, or a start and an end");
                (Bound::Unknown, Bound::Unknown)
            }
        };
        Interval { start, end, span: self.span(&item.range) }
    }

    /// One bound of an interval; `open` is what `None` stands for, where it is allowed.
    fn level(&mut self, expr: &Expr, open: Option<Edge>) -> Bound {
        let fixed = match self.constant(expr) {
            Constant::Known(_) | Constant::Unknown if !is_plain_bound(expr, false) => None,
            Constant::Known(Value::None) => open,
            Constant::Known(value) => edge(&value),
            Constant::Runtime => return self.runtime_level(expr),
            Constant::Unknown => return Bound::Unknown,
        };
        fixed.map(Bound::Fixed).unwrap_or_else(|| {
            self.invalid(
                &expr.range,
                "an interval's bound is a sum of integers and constants; only its end can be `None`",
            );
            Bound::Unknown
        })
    }

    fn runtime_level(&mut self, expr: &Expr) -> Bound {
        let level = self.expression(expr);
        let is_allowed = match &level.kind {
            ir::ExprKind::Read(read) => {
                !read.leaves_column() && self.kernel[read.var].axes.is_none_or(|axes| !axes.has(Axis::K))
            }
            kind => matches!(kind, ir::ExprKind::Unknown { .. }),
        };
        if !is_allowed {
            self.invalid(
                &expr.range,
                "a run-time bound is a scalar, or a field with no K axis, with no offset or arithmetic",
            );
        }
        Bound::Runtime(super::types::cast(level, Some(DType::Int64), false))
    }

    fn region(&mut self, expr: &Expr) -> Region {
        let span = self.span(&expr.range);
        let mut region = Region { edges: [[None; 2]; 2], placement: Placement::Exact, in_header: false, span };
        let ranges = match &expr.kind {
            ExprKind::Subscript(name, ranges) if name.last_name().is_some_and(|name| name == "region") => {
                ranges.elements()
            }
            _ => &[],
        };
        if ranges.len() != 2 {
            self.invalid(&expr.range, "expected `region[…, …]`, with one range for I and one for J");
            return Region { placement: Placement::Unknown, ..region };
        }
        if self.mentions(expr, &|this, name| this.assumed.contains(name)) {
            region.placement = Placement::WholeTile;
        }
        for (axis, range) in [Axis::I, Axis::J].into_iter().zip(ranges) {
            let edges = match &range.kind {
                ExprKind::Slice(start, end, None) => {
                    let mut side =
                        |side: &Option<ExprRef>| side.as_ref().map_or(Some(None), |expr| self.region_edge(expr, axis));
                    side(start).zip(side(end))
                }
                _ => self
                    .region_edge(range, axis)
                    .map(|point| (point, point.map(|p| Edge { offset: p.offset + 1, ..p }))),
            };
            match edges {
                Some((start, end)) => {
                    region.edges[axis as usize] =
                        [start.filter(|start| start.offset > -UNBOUNDED), end.filter(|end| end.offset < UNBOUNDED)];
                }
                None => region.placement = Placement::Unknown,
            }
        }
        region
    }

    /// `None` where it is not known, and `Some(None)` where it is open.
    fn region_edge(&mut self, expr: &Expr, axis: Axis) -> Option<Option<Edge>> {
        let problem = match self.constant(expr) {
            Constant::Known(_) | Constant::Unknown if !is_plain_bound(expr, true) => {
                format!("a region's edge is `{axis}[0]`, `{axis}[-1]` or a constant, plus or minus integers")
            }
            Constant::Unknown => return None,
            Constant::Known(Value::None) => return Some(None),
            Constant::Known(Value::AxisIndex(other, _))
                if other != axis && self.mentions(expr, &|_, name| name == other.name()) =>
            {
                format!("this range of the region is in {axis}, not in {other}")
            }
            Constant::Known(value) if let Some(edge) = edge(&value) => return Some(Some(edge)),
            Constant::Known(_) | Constant::Runtime => {
                format!("a region's edge must be known when the stencil is built, as `{axis}[0] + 1` is")
            }
        };
        self.invalid(&expr.range, problem);
        None
    }
}

/// GT4Py reads bounds with a parser of their own, which knows only sums and, in a region, the two ends of an axis.
fn is_plain_bound(expr: &Expr, in_region: bool) -> bool {
    match &expr.kind {
        ExprKind::Number(_) | ExprKind::None | ExprKind::Name(_) | ExprKind::Attribute(..) => true,
        ExprKind::Unary(Prefix::Minus, inner) => is_plain_bound(inner, in_region),
        ExprKind::Binary(Operator::Shared(BinaryOp::Add | BinaryOp::Subtract), left, right) => {
            is_plain_bound(left, in_region) && is_plain_bound(right, in_region)
        }
        ExprKind::Subscript(axis, index) => {
            let is_inner_point = match &index.kind {
                ExprKind::Number(point) => *point != Scalar::Int(0),
                ExprKind::Unary(_, inner) => matches!(inner.kind, ExprKind::Number(Scalar::Int(2..))),
                _ => false,
            };
            in_region && axis.name().is_some_and(|name| Axis::from_name(name).is_some()) && !is_inner_point
        }
        _ => false,
    }
}

fn edge(value: &Value) -> Option<Edge> {
    let edge = match value {
        Value::AxisIndex(_, edge) => *edge,
        Value::Number(number, _) => {
            let offset = number.cast(DType::Int64).as_int()?;
            Edge { anchor: if offset < 0 { Anchor::End } else { Anchor::Start }, offset }
        }
        _ => return None,
    };
    Some(Edge { offset: edge.offset.clamp(-MAX_OFFSET, MAX_OFFSET), ..edge })
}
