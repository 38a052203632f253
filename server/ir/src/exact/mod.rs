//! A routine with its exact meaning, for running it.
//!
//! A [`crate::Kernel`] tolerates what is unknown. Here every type is known, calls are inlined, and operations on whole
//! arrays are loops over their elements.

mod build;
mod evaluate;
mod spell;
mod sum;
mod unsigned;
mod uses;
mod walk;

use std::ops::{Index, Range};

pub use sum::Sum;
pub use uses::{CountedRange, Frame, Use, UseKind};
pub use walk::{each_access, each_expression, each_statement, escapes, set_scalars};

use crate::allowance::checkpoint;
use crate::{BinaryOp, DType, Intrinsic, Label, Name, Scalar, Span, UnaryOp, VarId};

#[derive(Clone, Debug)]
pub struct Routine {
    pub name: Name,
    pub span: Span,
    /// A function's result comes last.
    pub arguments: Vec<Argument>,
    pub vars: Vec<Var>,
    /// The last index of each array is the fastest, and not the first. No access is then flat.
    pub is_row_major: bool,
    pub body: Vec<Stmt>,
}

/// Why a routine has no exact form.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub span: Span,
    pub message: String,
    pub related: Option<Label>,
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub name: Name,
    pub span: Span,
    pub form: Form,
    /// For an optional argument, the launch value that says whether it is given.
    pub presence: Option<VarId>,
    /// The routine does not depend on the value that it comes with.
    pub is_overwritten: bool,
}

#[derive(Clone, Debug)]
pub enum Form {
    /// `given` is its launch value. `result` is an array with no dimensions, which gets its last value if it is set.
    Scalar { dtype: DType, given: VarId, result: VarId },
    /// With a launch value for each extent that the declaration leaves open.
    Array { array: VarId, open: Vec<Option<VarId>> },
    /// It is of a kind that cannot be passed, and nothing uses it.
    Ignored,
}

#[derive(Clone, Debug)]
pub struct Var {
    pub name: Name,
    pub span: Span,
    pub dtype: DType,
    /// Of an array. They depend on launch values alone.
    pub bounds: Option<Vec<Bounds>>,
}

/// Both are int64, and inclusive.
#[derive(Clone, Debug, PartialEq)]
pub struct Bounds {
    pub lower: Expr,
    pub upper: Expr,
}

#[derive(Clone, Debug)]
pub enum Stmt {
    Set {
        var: VarId,
        value: Expr,
    },
    Put {
        target: Access,
        value: Expr,
    },
    If {
        condition: Expr,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    While {
        condition: Expr,
        body: Vec<Stmt>,
    },
    Loop(Box<Loop>),
    Block {
        label: usize,
        body: Vec<Stmt>,
    },
    /// Goes to the end of an enclosing block.
    Leave(usize),
    /// Ends the run unless the condition holds.
    Require {
        condition: Expr,
        requirement: Requirement,
        span: Span,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Requirement {
    /// The condition compares two extents.
    SameExtent,
    NonzeroStep,
    /// A map does not end before it starts.
    Order,
    /// An array whose size changes fits the memory that was set aside for it.
    Room,
}

/// Counts in steps of one, up to and not with `end`. The bounds are int64, and are evaluated once.
#[derive(Clone, Debug)]
pub struct Loop {
    pub counter: VarId,
    pub first: Expr,
    pub end: Expr,
    pub span: Span,
    pub body: Vec<Stmt>,
    /// The numbers of variables that no iteration hands on to another, such as the local arrays of a callee.
    pub locals: Range<usize>,
    pub mode: Mode,
}

/// What the analysis has proven of a loop.
#[derive(Clone, Debug)]
pub enum Mode {
    Sequential,
    /// Its body is one independent loop, and the two may change places.
    Columns,
    /// The iterations can run at once, if each has its own copy of the `private` arrays.
    Independent {
        reductions: Vec<(VarId, BinaryOp)>,
        private: Vec<VarId>,
    },
}

/// The operands of an operator have one type. Integers wrap, and divide towards zero; to divide by zero gives 0.
#[derive(Debug, PartialEq)]
pub struct Expr {
    pub dtype: DType,
    pub kind: ExprKind,
}

/// An operation that repeats an operand doubles an expression wherever it is nested, and all of that is copying.
impl Clone for Expr {
    fn clone(&self) -> Expr {
        checkpoint();
        Expr { dtype: self.dtype, kind: self.kind.clone() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Constant(Scalar),
    /// A value of the launch. An integer one is int64.
    Given(VarId),
    Counter(VarId),
    /// A scalar that [`Stmt::Set`] gives its values.
    Scalar(VarId),
    Element(Box<Access>),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Function(Function, Box<Expr>, Box<Expr>),
    Select(Box<[Expr; 3]>),
    Intrinsic(Intrinsic, Box<Expr>),
    Cast(Box<Expr>),
}

/// The functions of two arguments that are no operators.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    /// With the sign of the dividend.
    Remainder,
    Atan2,
    Hypot,
    /// The size of the first, with the sign of the second.
    CopySign,
    BitAnd,
    BitOr,
    BitXor,
    /// To the left, or to the right if negative, filling with zeros.
    Shift,
}

#[derive(Clone, Debug)]
pub struct Access {
    pub array: VarId,
    pub subscripts: Vec<Subscript>,
    /// The array is seen in another shape, and the one subscript counts its elements from 0.
    pub is_flat: bool,
    /// The bounds of the dummy arguments through which the array is reached.
    pub limits: Vec<Limit>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Subscript {
    pub value: Expr,
    pub proof: Proof,
}

/// Whether a subscript is known to be within its bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    Open,
    /// Only thanks to a branch inside its innermost loop.
    Guarded,
    Proven,
}

#[derive(Clone, Debug)]
pub struct Limit {
    pub name: Name,
    pub dimension: usize,
    pub value: Expr,
    pub bounds: Bounds,
}

impl Index<VarId> for Routine {
    type Output = Var;

    fn index(&self, id: VarId) -> &Var {
        &self.vars[id.0]
    }
}

impl Routine {
    /// The arrays whose last values the caller sees.
    pub fn visible_arrays(&self) -> impl Iterator<Item = VarId> {
        self.arguments.iter().filter_map(|argument| match argument.form {
            Form::Scalar { result: array, .. } | Form::Array { array, .. } => Some(array),
            Form::Ignored => None,
        })
    }
}

impl Var {
    pub fn dimensions(&self) -> &[Bounds] {
        self.bounds.as_deref().unwrap_or_default()
    }

    /// The number of its elements.
    pub fn size(&self) -> Expr {
        self.dimensions().iter().fold(1.into(), |size: Expr, bounds| size * bounds.extent().max(0))
    }
}

impl Bounds {
    pub fn counting(extent: Expr) -> Bounds {
        Bounds { lower: 1.into(), upper: extent }
    }

    /// It can be negative.
    pub fn extent(&self) -> Expr {
        self.upper.clone() - self.lower.clone() + 1
    }

    /// How many elements come before the one at `subscripts`, in an array that has these `dimensions`.
    pub fn position(dimensions: &[Bounds], subscripts: impl DoubleEndedIterator<Item = Expr>) -> Expr {
        let pairs = dimensions.iter().rev().zip(subscripts.rev());
        pairs.fold(0.into(), |outer: Expr, (bounds, value)| value - bounds.lower.clone() + outer * bounds.extent())
    }
}

impl Access {
    pub fn new(array: VarId, subscripts: Vec<Expr>, span: Span) -> Access {
        let subscripts = subscripts.into_iter().map(|value| Subscript { value, proof: Proof::Open }).collect();
        Access { array, subscripts, is_flat: false, limits: Vec::new(), span }
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = &Expr> {
        self.subscripts.iter().map(|subscript| &subscript.value)
    }

    /// The bounds of each subscript. `array` is the variable that is accessed.
    pub fn bounds(&self, array: &Var) -> Vec<Bounds> {
        match self.is_flat {
            true => vec![Bounds { lower: 0.into(), upper: array.size() - 1 }],
            false => array.dimensions().to_vec(),
        }
    }

    /// How many elements come before this one.
    pub fn position(&self, array: &Var) -> Expr {
        match self.is_flat {
            true => self.subscripts[0].value.clone(),
            false => Bounds::position(array.dimensions(), self.values().cloned()),
        }
    }
}

/// The same element, wherever it is written.
impl PartialEq for Access {
    fn eq(&self, other: &Access) -> bool {
        (self.array, self.is_flat) == (other.array, other.is_flat) && self.values().eq(other.values())
    }
}
