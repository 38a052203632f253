//! One equation: its accesses, and the loops and conditions that its dimensions imply.

use std::sync::Arc;

use haloscope_ir::operator::{Access, Dimension, DimensionKind, Equation, Kind, Term};
use rustc_hash::FxHashSet;

pub struct Statement<'a> {
    pub equation: &'a Equation,
    /// Each distinct one once. The write comes first.
    pub touches: Vec<Touch<'a>>,
    /// Roots or parts of them, the outermost first.
    pub loops: Vec<&'a Arc<Dimension>>,
    /// The conditional dimensions.
    pub guards: Vec<&'a Arc<Dimension>>,
    /// It runs over two different parts of one dimension.
    pub is_tangled: bool,
    /// Its symbols and unknowns.
    pub(super) leaves: Vec<&'a Term>,
}

pub struct Touch<'a> {
    pub access: &'a Access,
    pub is_read: bool,
    pub is_write: bool,
    /// It is false inside something unknown, which may move it.
    pub is_certain: bool,
}

struct Walk<'a> {
    statement: Statement<'a>,
    seen: FxHashSet<(&'a Term, bool)>,
    /// The loops of each access, in the order of its indices.
    orders: Vec<Vec<&'a Arc<Dimension>>>,
}

impl<'a> Statement<'a> {
    pub fn of(equation: &'a Equation) -> Statement<'a> {
        let (touches, loops, guards, leaves, seen, orders) = Default::default();
        let statement = Statement { equation, touches, loops, guards, is_tangled: false, leaves };
        let mut walk = Walk { statement, seen, orders };
        match equation.target.as_access() {
            Some(access) => {
                walk.access(Touch { access, is_read: equation.reduction.is_some(), is_write: true, is_certain: true })
            }
            None => walk.term(&equation.target, true),
        }
        walk.term(&equation.value, true);
        let implicit = equation.implicit.iter().map(|own| walk.dimension(own)).collect();
        walk.orders.push(implicit);
        walk.sort_loops();
        walk.statement
    }

    /// The loop that gives a dimension its values.
    pub fn loop_of(&self, dimension: &Arc<Dimension>) -> Option<&'a Arc<Dimension>> {
        self.loops.iter().find(|own| own.root().name == dimension.root().name).copied()
    }
}

impl<'a> Walk<'a> {
    fn term(&mut self, term: &'a Term, is_certain: bool) {
        if !self.seen.insert((term, is_certain)) {
            return;
        }
        match term.kind() {
            Kind::Access(access) => return self.access(Touch { access, is_read: true, is_write: false, is_certain }),
            Kind::Dimension(dimension) => _ = self.dimension(dimension),
            Kind::Symbol(_) | Kind::Unknown(_) => self.statement.leaves.push(term),
            _ => {}
        }
        term.each_part(&mut |part| self.term(part, is_certain && !matches!(term.kind(), Kind::Unknown(_))));
    }

    fn access(&mut self, touch: Touch<'a>) {
        let (indices, is_certain, mut order) = (&touch.access.indices, touch.is_certain, Vec::new());
        self.statement.touches.push(touch);
        for index in indices {
            order.extend(index.dimension.as_ref().map(|own| self.dimension(own)));
            index.rest.iter().for_each(|rest| self.term(rest, is_certain));
        }
        if !self.orders.contains(&order) {
            self.orders.push(order);
        }
    }

    /// Notes a dimension, and gives its loop.
    fn dimension(&mut self, dimension: &'a Arc<Dimension>) -> &'a Arc<Dimension> {
        for own in dimension.lineage() {
            if let DimensionKind::Conditional { factor, condition, .. } = &own.kind
                && !self.statement.guards.contains(&own)
            {
                self.statement.guards.push(own);
                factor.iter().chain(condition).for_each(|term| self.term(term, true));
            }
        }
        let root = dimension.root();
        let region = self.statement.equation.region.iter().filter(|own| own.root().name == root.name);
        let own =
            dimension.lineage().chain(region).find(|own| matches!(own.kind, DimensionKind::Part(..))).unwrap_or(root);
        match self.statement.loop_of(root) {
            Some(known) => self.statement.is_tangled |= known != own,
            None => self.statement.loops.push(own),
        }
        own
    }

    /// A loop lies outside those that follow it in any access.
    fn sort_loops(&mut self) {
        let mut left = std::mem::take(&mut self.statement.loops);
        left.sort_by_key(|own| (!own.is_time(), &own.root().name));
        while !left.is_empty() {
            let is_outermost = |own: &&Arc<Dimension>| {
                let first = |order: &Vec<&'a Arc<Dimension>>| order.iter().find(|other| left.contains(other)).copied();
                self.orders.iter().all(|order| !order.contains(own) || first(order) == Some(own))
            };
            self.statement.loops.push(left.remove(left.iter().position(is_outermost).unwrap_or(0)));
        }
    }
}
