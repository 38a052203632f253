//! Makes the body of an innermost loop straight, so that a C compiler vectorizes it.
//!
//! Branches become selects, equal values are computed once, unused ones are dropped, and all stores come last.

use std::collections::{BTreeMap, BTreeSet};

use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{BinaryOp, DType, Scalar, UnaryOp, VarId};
use rustc_hash::FxHashMap;

use crate::plan::{Expr, ExprKind, Function, Hints, Loop, Mode, Part, Plan, Stmt};

/// In nodes. No index of a stencil is larger.
const LARGEST_INDEX: usize = 64;

/// What is known of the elements that one iteration names.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cells {
    /// Indices that are written differently differ, and an element that may be stored is the iteration's own.
    Apart,
    MayMeet,
}

/// Whether every branch of `body` can be run in every iteration.
pub(super) fn fits(body: &[Stmt]) -> bool {
    !Part::any(body, |part| match part {
        Part::Stmt(statement) => {
            !matches!(statement, Stmt::If { .. } | Stmt::Set { .. } | Stmt::Put { .. } | Stmt::Store { .. })
        }
        Part::Expr(_) => part.is_check(),
    })
}

/// Puts an independent loop whose body [`fits`] on the lanes.
pub(super) fn vectorize(plan: &mut Plan, own: &mut Loop, cells: Cells) {
    own.mode = Mode::Lanes(Hints::default());
    let mut graph =
        Graph { cells, counter: own.counter, nodes: Vec::new(), numbers: FxHashMap::default(), is_doubtful: false };
    let mut state = State::default();
    for &(var, _) in &own.reductions {
        state.scalars.insert(var, graph.value(&plan.scalar(var), &state));
    }
    graph.block(&own.body, &mut state);
    if !graph.is_doubtful {
        own.body = graph.statements(plan, state, &own.reductions);
    }
}

type NodeId = usize;

/// An operation. The operands inside `shell` are placeholders.
struct Node {
    shell: Expr,
    operands: Vec<NodeId>,
    /// It differs from one iteration to the next.
    varies: bool,
}

#[derive(Clone, Copy)]
struct Stored {
    value: NodeId,
    /// `None` is always.
    condition: Option<NodeId>,
}

#[derive(Clone, Default)]
struct State {
    scalars: BTreeMap<VarId, NodeId>,
    /// By array and index.
    stores: BTreeMap<(VarId, NodeId), Stored>,
}

struct Graph {
    cells: Cells,
    counter: VarId,
    nodes: Vec<Node>,
    numbers: FxHashMap<(std::mem::Discriminant<ExprKind>, u64, DType, Vec<NodeId>), NodeId>,
    /// The order of a store and a later access may matter.
    is_doubtful: bool,
}

fn placeholder(dtype: DType) -> Expr {
    Expr::zero(dtype)
}

/// The operation alone. A clone would copy all that is below it.
fn shell(expr: &Expr) -> Expr {
    let hollow = |operand: &Expr| Box::new(placeholder(operand.dtype));
    let kind = match &expr.kind {
        ExprKind::Unary(op, value) => ExprKind::Unary(*op, hollow(value)),
        ExprKind::Binary(op, left, right) => ExprKind::Binary(*op, hollow(left), hollow(right)),
        ExprKind::Function(function, left, right) => ExprKind::Function(*function, hollow(left), hollow(right)),
        ExprKind::Intrinsic(function, value) => ExprKind::Intrinsic(*function, hollow(value)),
        ExprKind::Cast(value) => ExprKind::Cast(hollow(value)),
        leaf => leaf.clone(),
    };
    Expr { dtype: expr.dtype, kind }
}

impl Graph {
    fn node(&mut self, shell: Expr, operands: Vec<NodeId>) -> NodeId {
        checkpoint();
        let detail = match &shell.kind {
            ExprKind::Constant(value) => {
                value.as_int().map_or(value.to_f64().to_bits() ^ 1 << 62, |whole| whole as u64)
            }
            ExprKind::Scalar(var) | ExprKind::Element(var, _) => var.0 as u64,
            ExprKind::Unary(op, _) => *op as u64,
            ExprKind::Binary(op, ..) => *op as u64,
            ExprKind::Function(function, ..) => *function as u64,
            ExprKind::Intrinsic(function, _) => *function as u64,
            _ => 0,
        };
        let key = (std::mem::discriminant(&shell.kind), detail, shell.dtype, operands.clone());
        *self.numbers.entry(key).or_insert_with(|| {
            let is_counter = matches!(shell.kind, ExprKind::Scalar(var) if var == self.counter);
            let varies = is_counter || operands.iter().any(|&operand| self.nodes[operand].varies);
            self.nodes.push(Node { shell, operands, varies });
            self.nodes.len() - 1
        })
    }

    fn truth(&mut self, value: bool) -> NodeId {
        self.node(Expr::constant(Scalar::Bool(value), DType::Bool), Vec::new())
    }

    fn select(&mut self, condition: NodeId, then: NodeId, otherwise: NodeId) -> NodeId {
        if then == otherwise {
            return then;
        }
        let arm = placeholder(self.nodes[then].shell.dtype);
        // gcc vectorizes logic on masks, but no select between them.
        if arm.dtype == DType::Bool {
            let not = Expr { dtype: DType::Bool, kind: ExprKind::Unary(UnaryOp::Not, Box::new(arm)) };
            let opposite = self.node(not, vec![condition]);
            let sides =
                [(condition, then), (opposite, otherwise)].map(|(when, own)| self.logic(Function::BitAnd, when, own));
            return self.logic(Function::BitOr, sides[0], sides[1]);
        }
        let condition = if arm.dtype == DType::Int64 { condition } else { self.mask(condition, &[then, otherwise]) };
        self.node(placeholder(DType::Bool).select(arm.clone(), arm), vec![condition, then, otherwise])
    }

    fn logic(&mut self, function: Function, left: NodeId, right: NodeId) -> NodeId {
        let neutral = self.truth(function == Function::BitAnd);
        let decisive = self.truth(function != Function::BitAnd);
        match [left, right] {
            [own, other] | [other, own] if other == neutral => own,
            _ if left == decisive || right == decisive => decisive,
            _ => {
                let operands = vec![self.mask(left, &[right]), self.mask(right, &[left])];
                self.node(placeholder(DType::Bool).function(function, placeholder(DType::Bool)), operands)
            }
        }
    }

    /// gcc makes a mask only from a comparison, so a truth that is the same in all lanes is made one where it meets values that are not.
    fn mask(&mut self, truth: NodeId, partners: &[NodeId]) -> NodeId {
        let is_comparison = matches!(self.nodes[truth].shell.kind, ExprKind::Binary(op, ..) if op.is_comparison());
        if is_comparison || self.nodes[truth].varies || !partners.iter().any(|&other| self.nodes[other].varies) {
            return truth;
        }
        let [counter, always, never] =
            [self.counter.into(), i64::MAX.into(), i64::MIN.into()].map(|own| self.node(own, Vec::new()));
        let limit = self.select(truth, always, never);
        self.node(Expr::from(0).binary(BinaryOp::Less, 0), vec![counter, limit])
    }

    fn element(&mut self, array: VarId, index: NodeId, dtype: DType) -> NodeId {
        self.node(Expr { dtype, kind: ExprKind::Element(array, Box::new(0.into())) }, vec![index])
    }

    fn note_access(&mut self, array: VarId, index: NodeId, state: &State) {
        let mut stored = state.stores.range((array, 0)..=(array, NodeId::MAX));
        self.is_doubtful |= self.cells == Cells::MayMeet && stored.any(|(&(_, at), _)| at != index);
    }

    fn value(&mut self, expr: &Expr, state: &State) -> NodeId {
        let operands: Vec<_> = expr.operands().into_iter().map(|operand| self.value(operand, state)).collect();
        match expr.kind {
            ExprKind::Scalar(var) if state.scalars.contains_key(&var) => state.scalars[&var],
            ExprKind::Constant(value) => self.node(Expr::constant(value, expr.dtype), operands),
            ExprKind::Element(array, _) => {
                self.note_access(array, operands[0], state);
                let old = self.element(array, operands[0], expr.dtype);
                match state.stores.get(&(array, operands[0])) {
                    Some(&Stored { value, condition }) => condition.map_or(value, |when| self.select(when, value, old)),
                    None => old,
                }
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), ..) => {
                let function = if op == BinaryOp::And { Function::BitAnd } else { Function::BitOr };
                self.logic(function, operands[0], operands[1])
            }
            ExprKind::Select(_) => self.select(operands[0], operands[1], operands[2]),
            _ => self.node(shell(expr), operands),
        }
    }

    fn block(&mut self, body: &[Stmt], state: &mut State) {
        for statement in body {
            match statement {
                Stmt::Set { var, value } => _ = state.scalars.insert(*var, self.value(value, state)),
                Stmt::Put { array, index, value } => {
                    let (index, value) = (self.value(index, state), self.value(value, state));
                    self.note_access(*array, index, state);
                    state.stores.insert((*array, index), Stored { value, condition: None });
                }
                Stmt::If { condition, then, otherwise } => {
                    let (condition, mut taken) = (self.value(condition, state), state.clone());
                    self.block(then, &mut taken);
                    self.block(otherwise, state);
                    self.merge(condition, taken, state);
                }
                _ => unreachable!("the body fits the lanes"),
            }
        }
    }

    fn merge(&mut self, condition: NodeId, then: State, otherwise: &mut State) {
        // A scalar that only one side has set is not read after the other.
        for (var, value) in then.scalars {
            checkpoint();
            let other = *otherwise.scalars.get(&var).unwrap_or(&value);
            otherwise.scalars.insert(var, self.select(condition, value, other));
        }
        let cells: BTreeSet<_> = then.stores.keys().chain(otherwise.stores.keys()).copied().collect();
        for cell in cells {
            let sides = [then.stores.get(&cell).copied(), otherwise.stores.get(&cell).copied()];
            let any = sides.iter().flatten().next().expect("one side stores the cell").value;
            let [one, other] = sides.map(|side| side.map_or(any, |stored| stored.value));
            let value = self.select(condition, one, other);
            let [one, other] = sides
                .map(|side| side.and_then(|stored| stored.condition).unwrap_or_else(|| self.truth(side.is_some())));
            let condition = Some(self.select(condition, one, other)).filter(|&when| when != self.truth(true));
            otherwise.stores.insert(cell, Stored { value, condition });
        }
    }

    fn statements(mut self, plan: &mut Plan, mut state: State, reductions: &[(VarId, BinaryOp)]) -> Vec<Stmt> {
        // A blend of the old value and the new is faster than a masked store.
        for (&(array, index), stored) in
            state.stores.iter_mut().filter(|_| self.cells == Cells::Apart).collect::<Vec<_>>()
        {
            if let Some(condition) = stored.condition.take() {
                let old = self.element(array, index, plan.vars[array.0].dtype);
                stored.value = self.select(condition, stored.value, old);
            }
        }
        let stored = state.stores.iter().flat_map(|(&(_, index), own)| [Some(index), Some(own.value), own.condition]);
        let roots: Vec<_> = stored.flatten().chain(reductions.iter().map(|(var, _)| state.scalars[var])).collect();
        let (mut body, mut values) = (Vec::new(), Vec::<Option<Expr>>::new());
        for (node, is_named) in self.nodes.iter().zip(self.names(&roots)) {
            values.push(is_named.map(|is_named| {
                let mut value = node.shell.clone();
                for (operand, &number) in value.operands_mut().into_iter().zip(&node.operands) {
                    *operand = values[number].clone().expect("the operands of a needed value are needed");
                }
                if !is_named {
                    return value;
                }
                let var = plan.add_scalar(value.dtype);
                body.push(Stmt::Set { var, value });
                plan.scalar(var)
            }));
        }
        let of = |node: NodeId| values[node].clone().expect("a root is needed");
        for ((array, index), Stored { value, condition }) in state.stores {
            let put = Stmt::Put { array, index: of(index), value: of(value) };
            body.push(match condition {
                Some(condition) => Stmt::when(of(condition), vec![put]),
                None => put,
            });
        }
        body.extend(reductions.iter().map(|&(var, _)| Stmt::Set { var, value: of(state.scalars[&var]) }));
        body
    }

    /// For each node that is needed, whether it gets a scalar of its own.
    fn names(&self, roots: &[NodeId]) -> Vec<Option<bool>> {
        let (mut uses, mut is_arm) = (vec![0usize; self.nodes.len()], vec![false; self.nodes.len()]);
        roots.iter().for_each(|&root| uses[root] += 1);
        for (number, node) in self.nodes.iter().enumerate().rev() {
            for &operand in node.operands.iter().filter(|_| uses[number] > 0).collect::<Vec<_>>() {
                uses[operand] += 1;
                is_arm[operand] |= matches!(node.shell.kind, ExprKind::Select(_));
            }
        }
        // An index stays whole, so that it can be written again outside the loop's body.
        let mut sizes = Vec::<usize>::new();
        let named = self.nodes.iter().enumerate().map(|(number, node)| {
            let size = node.operands.iter().fold(1, |size, &operand| size + sizes[operand]);
            let is_named = match node.shell.kind {
                ExprKind::Element(..) => true,
                _ if node.operands.is_empty() => false,
                _ if node.shell.dtype == DType::Int64 && size <= LARGEST_INDEX => false,
                _ => uses[number] > 1 || is_arm[number] || size > LARGEST_INDEX,
            };
            sizes.push(if is_named { 1 } else { size });
            (uses[number] > 0).then_some(is_named)
        });
        named.collect()
    }
}
