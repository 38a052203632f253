//! A kernel with every type known, and nothing in it that an executor cannot do.
//!
//! A stencil is sweeps over fields, and a routine is loops over flat arrays. The schedule turns the first into the second.

mod build;
mod walk;

use haloscope_ir::{Axes, BinaryOp, DType, Diagnostic, Edge, Intrinsic, Name, Order, Scalar, Span, UnaryOp, VarId};

pub(crate) use haloscope_ir::exact::Function;
pub(crate) use walk::{Part, walk, walk_mut};

#[derive(Clone)]
pub struct Plan {
    pub(crate) name: Name,
    pub(crate) span: Span,
    pub(crate) vars: Vec<Storage>,
    /// A stencil's. They use `Store`, `Region`, `Load`, `Level` and `Levels`, and none of the statements of loops.
    pub(crate) sweeps: Vec<Sweep>,
    /// A routine's.
    pub(crate) body: Vec<Stmt>,
    pub(crate) checks: Vec<Check>,
    /// Its language lets a processor take the tiniest floats for zero, which spares it their slow arithmetic.
    pub(crate) flushes_denormals: bool,
}

/// A scalar or an array. A scalar either has the launch's value throughout, or is only ever given one by `Stmt::Set`.
#[derive(Clone)]
pub(crate) struct Storage {
    pub name: Name,
    pub span: Span,
    pub dtype: DType,
    /// A scalar and a flat array have no axes and no data dimensions.
    pub axes: Axes,
    pub data_dims: Vec<u64>,
    /// It is a flat array whose last index is the fastest.
    pub is_row_major: bool,
    /// For each dimension of a flat argument, the cells at its two ends that start as zeros and are in no file.
    pub halo: Vec<[u64; 2]>,
    /// It is no argument. Such an array starts each execution as zeros.
    pub is_temporary: bool,
    /// Some value that an argument has on entry may be read.
    pub is_input: bool,
    /// It is an argument that may be written.
    pub is_output: bool,
}

impl Storage {
    pub fn temporary(span: Span, dtype: DType) -> Storage {
        Storage {
            name: Name::default(),
            span,
            dtype,
            axes: Axes::NONE,
            data_dims: Vec::new(),
            is_row_major: false,
            halo: Vec::new(),
            is_temporary: true,
            is_input: false,
            is_output: false,
        }
    }

    /// How many elements one step in a data dimension passes over.
    pub fn elements_within(&self, dimension: usize) -> i64 {
        self.data_dims[dimension + 1..].iter().fold(1, |count: i64, &size| count.saturating_mul(size as i64))
    }

    /// The elements at one point of the grid.
    pub fn elements(&self) -> i64 {
        self.data_dims.iter().fold(1, |count: i64, &size| count.saturating_mul(size as i64))
    }
}

impl Plan {
    /// With nothing to do yet.
    pub(crate) fn new(name: Name, span: Span, vars: Vec<Storage>) -> Plan {
        Plan { name, span, vars, sweeps: Vec::new(), body: Vec::new(), checks: Vec::new(), flushes_denormals: false }
    }

    pub(crate) fn add(&mut self, storage: Storage) -> VarId {
        self.vars.push(storage);
        VarId(self.vars.len() - 1)
    }

    pub(crate) fn add_scalar(&mut self, dtype: DType) -> VarId {
        self.add(Storage::temporary(self.span, dtype))
    }

    pub(crate) fn scalar(&self, var: VarId) -> Expr {
        Expr { dtype: self.vars[var.0].dtype, kind: ExprKind::Scalar(var) }
    }

    pub(crate) fn is_row_major(&self) -> bool {
        self.vars.iter().any(|var| var.is_row_major)
    }

    pub(crate) fn var_ids(&self) -> impl Iterator<Item = VarId> + use<> {
        (0..self.vars.len()).map(VarId)
    }
}

#[derive(Clone)]
pub(crate) struct Sweep {
    pub order: Order,
    pub levels: [Edge; 2],
    pub stages: Vec<Stage>,
}

/// Points beyond the domain, or a tile, in I and in J: below, then above.
pub(crate) type Extent = [[i64; 2]; 2];

pub(crate) const NO_EXTENT: Extent = [[0; 2]; 2];

pub(crate) fn hull(one: Extent, other: Extent) -> Extent {
    [0, 1].map(|axis| [0, 1].map(|side| one[axis][side].max(other[axis][side])))
}

pub(crate) fn moved(extent: Extent, offsets: [i64; 3]) -> Extent {
    [0, 1].map(|axis| [extent[axis][0] - offsets[axis], extent[axis][1] + offsets[axis]])
}

/// Statements that finish on the whole plane before the next stage starts. Its points do not depend on each other.
#[derive(Clone)]
pub(crate) struct Stage {
    pub extent: Extent,
    pub body: Vec<Stmt>,
}

/// The start and the exclusive end in I and in J; `None` is unbounded.
pub(crate) type Edges = [[Option<Edge>; 2]; 2];

#[derive(Clone)]
pub(crate) enum Stmt {
    If {
        condition: Expr,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    While {
        condition: Expr,
        body: Vec<Stmt>,
    },
    Store {
        address: Address,
        value: Expr,
    },
    Region {
        edges: Edges,
        body: Vec<Stmt>,
    },
    Set {
        var: VarId,
        value: Expr,
    },
    /// Writes an element of a flat array; see [`ExprKind::Element`].
    Put {
        array: VarId,
        index: Expr,
        value: Expr,
    },
    Loop(Box<Loop>),
    /// No other block of the plan has this label.
    Block {
        label: usize,
        body: Vec<Stmt>,
    },
    /// Goes to the end of an enclosing block.
    Leave(usize),
    /// Starts a kernel of the schedule on its device.
    Launch(usize),
}

/// Counts in steps of one, up to and not with `end`. The bounds are int64, and are evaluated once.
#[derive(Clone)]
pub(crate) struct Loop {
    /// An int64 scalar that the body does not set, and that has no value outside the loop.
    pub counter: VarId,
    pub first: Expr,
    pub end: Expr,
    pub mode: Mode,
    /// Of a loop that is not sequential: scalars that it only updates, as `s = s op x`, with `Add`, `Multiply`, `Min`,
    /// `Max`, `And` or `Or`.
    pub reductions: Vec<(VarId, BinaryOp)>,
    pub body: Vec<Stmt>,
}

#[derive(Clone)]
pub(crate) enum Mode {
    Sequential,
    /// Sequential. Its body is one independent loop with no reduction, whose bounds it does not change, and the two may
    /// change places.
    Columns,
    /// No iteration touches an element that another writes, and none leaves the loop. Each scalar that the body sets, if
    /// it is no reduction, is set before it is read in every iteration, and is not read after the loop.
    Independent,
    /// Independent, and shared among threads where the condition says that this pays. Only the schedule makes it.
    Threads {
        condition: Expr,
        is_uneven: bool,
    },
    /// Independent, with a body of `Set` and `Put` that runs on vectors. Only the schedule makes it.
    Lanes(Hints),
}

/// How a vector loop treats memory.
#[derive(Clone, Default)]
pub(crate) struct Hints {
    /// The arrays whose consecutive stores may pass the cache by, and whether they should.
    pub streamed: Vec<(VarId, Expr)>,
    /// Elements that will soon be needed. They may lie outside their arrays.
    pub prefetched: Vec<(VarId, Expr)>,
}

/// The operands of an operator have one type. Integers wrap, and divide towards zero; to divide by zero gives 0.
#[derive(Clone)]
pub(crate) struct Expr {
    pub dtype: DType,
    pub kind: ExprKind,
}

#[derive(Clone)]
pub(crate) enum ExprKind {
    Constant(Scalar),
    Scalar(VarId),
    Level,
    /// The number of levels of the domain.
    Levels,
    Load(Box<Address>),
    /// An element of a flat array, by an int64 index from 0. Unless the index has a `Checked` in it, it is in range in
    /// every iteration of the loops around it, whichever way the branches inside the innermost of them go.
    Element(VarId, Box<Expr>),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Function(Function, Box<Expr>, Box<Expr>),
    Select(Box<[Expr; 3]>),
    Intrinsic(Intrinsic, Box<Expr>),
    Cast(Box<Expr>),
    /// An int64 that stops the run if it is outside the limits of its [`Check`]. Compiled code goes on for a while, with
    /// the lower limit in its place, so that must be safe to use.
    Checked(usize, Box<Expr>),
    /// The number of the thread, from 0. Only the schedule makes it.
    Thread,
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

/// A value that can only be checked as the kernel runs.
#[derive(Clone)]
pub(crate) struct Check {
    pub limit: Limit,
    pub span: Span,
    /// Up to three integer scalars that say where a run of loops was. A message shows those that have a name.
    pub point: Vec<VarId>,
}

#[derive(Clone)]
pub(crate) enum Limit {
    LevelOf(VarId),
    DataDimension(VarId, usize),
    IntervalBound,
    /// The array `name` has `range`, its first index and its end, in `place`, such as "dimension 2".
    Subscript {
        name: Name,
        place: String,
        range: [i64; 2],
    },
    /// Any value but 0 ends the run with this.
    Zero(Box<Diagnostic>),
}
