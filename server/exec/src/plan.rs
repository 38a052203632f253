//! A kernel with every type known, and nothing in it that an executor cannot do.

use haloscope_ir::{Axes, BinaryOp, DType, Edge, Intrinsic, Order, Scalar, Span, UnaryOp, VarId};

pub(crate) struct Plan {
    /// For each variable of the kernel.
    pub vars: Vec<Storage>,
    pub sweeps: Vec<Sweep>,
    pub checks: Vec<Check>,
}

pub(crate) struct Storage {
    pub dtype: DType,
    pub axes: Axes,
    pub data_dims: Vec<u64>,
    pub is_temporary: bool,
}

impl Storage {
    /// How many elements one step in a data dimension passes over.
    pub fn elements_within(&self, dimension: usize) -> i64 {
        self.data_dims[dimension + 1..].iter().fold(1, |count: i64, &size| count.saturating_mul(size as i64))
    }
}

pub(crate) struct Sweep {
    pub order: Order,
    pub levels: [Edge; 2],
    pub stages: Vec<Stage>,
}

/// Statements that finish on the whole plane before the next stage starts. Its points do not depend on each other.
pub(crate) struct Stage {
    /// Points beyond the domain in I and in J: below, then above.
    pub extent: [[i64; 2]; 2],
    pub body: Vec<Stmt>,
}

/// The start and the exclusive end in I and in J; `None` is unbounded.
pub(crate) type Edges = [[Option<Edge>; 2]; 2];

pub(crate) enum Stmt {
    Store { address: Address, value: Expr },
    If { condition: Expr, then: Vec<Stmt>, otherwise: Vec<Stmt> },
    While { condition: Expr, body: Vec<Stmt> },
    Region { edges: Edges, body: Vec<Stmt> },
}

#[derive(Clone)]
pub(crate) struct Expr {
    pub dtype: DType,
    pub kind: ExprKind,
}

#[derive(Clone)]
pub(crate) enum ExprKind {
    Constant(Scalar),
    Parameter(VarId),
    Level,
    /// The number of levels of the domain.
    Levels,
    Load(Box<Address>),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Select(Box<[Expr; 3]>),
    Intrinsic(Intrinsic, Box<Expr>),
    Cast(Box<Expr>),
    /// An index that stops the run if it is outside the limits of its [`Check`].
    Checked(usize, Box<Expr>),
}

#[derive(Clone)]
pub(crate) struct Address {
    pub var: VarId,
    pub offsets: [i64; 3],
    /// The level itself, where it is not simply the current one plus the offset.
    pub level: Option<Expr>,
    pub indices: Vec<Expr>,
    pub span: Span,
}

/// An index that can only be checked as the kernel runs.
pub(crate) struct Check {
    pub limit: Limit,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub(crate) enum Limit {
    LevelOf(VarId),
    DataDimension(VarId, usize),
    IntervalBound,
}

/// What [`Stmt::walk`] meets.
pub(crate) enum Part<'a> {
    Load(&'a Address),
    Store(&'a Address),
    Parameter(VarId),
    Loop,
    Check,
}

impl Stmt {
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(Part<'a>)) {
        let blocks: [&[Stmt]; 2] = match self {
            Stmt::Store { address, value } => {
                address.computed().chain([value]).for_each(|expr| expr.walk(visit));
                return visit(Part::Store(address));
            }
            Stmt::If { condition, then, otherwise } => {
                condition.walk(visit);
                [then, otherwise]
            }
            Stmt::While { condition, body } => {
                visit(Part::Loop);
                condition.walk(visit);
                [body, &[]]
            }
            Stmt::Region { body, .. } => [body, &[]],
        };
        blocks.into_iter().flatten().for_each(|statement| statement.walk(visit));
    }
}

impl Address {
    fn computed(&self) -> impl Iterator<Item = &Expr> {
        self.level.iter().chain(&self.indices)
    }

    pub fn leaves_column(&self) -> bool {
        self.offsets[..2] != [0, 0]
    }
}

impl Expr {
    fn walk<'a>(&'a self, visit: &mut impl FnMut(Part<'a>)) {
        match &self.kind {
            ExprKind::Constant(_) | ExprKind::Level | ExprKind::Levels => {}
            ExprKind::Parameter(var) => visit(Part::Parameter(*var)),
            ExprKind::Load(address) => {
                address.computed().for_each(|index| index.walk(visit));
                visit(Part::Load(address));
            }
            ExprKind::Unary(_, value) | ExprKind::Intrinsic(_, value) | ExprKind::Cast(value) => value.walk(visit),
            ExprKind::Binary(_, left, right) => [left, right].into_iter().for_each(|operand| operand.walk(visit)),
            ExprKind::Select(parts) => parts.iter().for_each(|part| part.walk(visit)),
            ExprKind::Checked(_, index) => {
                visit(Part::Check);
                index.walk(visit);
            }
        }
    }
}
