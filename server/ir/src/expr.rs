use smallvec::{SmallVec, smallvec};

use crate::{Axis, DType, Invocation, Name, Scalar, Span, VarId};

/// The name of an [`ExprKind::Unknown`] condition that holds for some elements of an array, and not for others.
pub const MASK: &str = "mask";

/// An expression. An analysis spends most of its time fetching these, so the rare kinds are boxed.
///
/// Where it has a type, every conversion is explicit, so the operands of an operator have one type.
#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub dtype: Option<DType>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Literal(Scalar),
    Read(Box<Access>),
    /// The current level, counted from the domain's first.
    Level,
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// A condition, the value where it holds, and the value where it does not.
    Select(Box<[Expr; 3]>),
    Intrinsic(Intrinsic, Box<Expr>),
    /// A conversion to the expression's own type.
    Cast {
        value: Box<Expr>,
        implicit: bool,
    },
    /// As an index, the elements from a first to a last, with a step. A part that is left out is the array's own.
    Section(Box<[Option<Expr>; 3]>),
    /// The lower (0) or upper (1) bound that a dimension of an array has now. It reads no element.
    Bound {
        var: VarId,
        dimension: usize,
        side: u8,
    },
    Invoke(Box<Invocation>),
    Unknown(Box<Unknown>),
}

/// A value that could not be worked out, with what it may read. Equal names and operands give equal values, unless the
/// name is empty.
#[derive(Clone, Debug)]
pub struct Unknown {
    pub name: Name,
    pub operands: Vec<Expr>,
}

impl ExprKind {
    pub fn unknown(name: impl Into<Name>, operands: Vec<Expr>) -> ExprKind {
        ExprKind::Unknown(Box::new(Unknown { name: name.into(), operands }))
    }
}

impl Expr {
    /// The direct operands, without the indices of a read.
    pub fn operands(&self) -> SmallVec<[&Expr; 3]> {
        match &self.kind {
            ExprKind::Literal(_) | ExprKind::Read(_) | ExprKind::Level | ExprKind::Bound { .. } => SmallVec::new(),
            ExprKind::Section(parts) => parts.iter().flatten().collect(),
            ExprKind::Invoke(call) => call.arguments.iter().map(|argument| &argument.value).collect(),
            ExprKind::Unary(_, value) | ExprKind::Intrinsic(_, value) | ExprKind::Cast { value, .. } => {
                smallvec![&**value]
            }
            ExprKind::Binary(_, left, right) => smallvec![&**left, &**right],
            ExprKind::Select(parts) => parts.iter().collect(),
            ExprKind::Unknown(unknown) => unknown.operands.iter().collect(),
        }
    }

    /// Visits this expression and everything in it, indices too.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        match &self.kind {
            ExprKind::Read(access) => access.index_expressions().for_each(|index| index.walk(visit)),
            ExprKind::Literal(_) => {}
            ExprKind::Unary(_, value) | ExprKind::Cast { value, .. } => value.walk(visit),
            ExprKind::Binary(_, left, right) => [left, right].into_iter().for_each(|operand| operand.walk(visit)),
            _ => self.operands().into_iter().for_each(|operand| operand.walk(visit)),
        }
    }

    /// The value, where the expression is a literal under signs, conversions, sums and products.
    pub fn constant(&self) -> Option<Scalar> {
        let value = match &self.kind {
            ExprKind::Literal(value) => *value,
            ExprKind::Cast { value, .. } => value.constant()?,
            ExprKind::Unary(UnaryOp::Negate, value) => match value.constant()? {
                Scalar::Float(value) => Scalar::Float(-value),
                value => Scalar::Int(value.as_int()?.checked_neg()?),
            },
            ExprKind::Binary(op, left, right) => {
                let apply = match op {
                    BinaryOp::Add => i64::checked_add,
                    BinaryOp::Subtract => i64::checked_sub,
                    BinaryOp::Multiply => i64::checked_mul,
                    _ => return None,
                };
                let right = right.constant()?.as_int()?;
                Scalar::Int(apply(left.constant()?.as_int()?, right)?)
            }
            _ => return None,
        };
        Some(self.dtype.map_or(value, |dtype| value.cast(dtype)))
    }
}

/// A scalar, or elements of an array.
#[derive(Clone, Debug)]
pub struct Access {
    pub var: VarId,
    /// The place in I, J and K. It is zero on an axis that the variable lacks.
    pub offsets: [Offset; 3],
    /// One index for each dimension that is not on the grid, or none for the whole array.
    pub indices: Vec<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Offset {
    Constant(i64),
    /// A distance from the current point that is computed at run time.
    Variable(Box<Expr>),
    /// An index counted from the domain's first point.
    Absolute(Box<Expr>),
    Unknown,
}

impl Access {
    pub fn centre(var: VarId, span: Span) -> Access {
        Access { var, offsets: [const { Offset::Constant(0) }; 3], indices: Vec::new(), span }
    }

    pub fn anywhere(var: VarId, span: Span) -> Access {
        Access { var, offsets: [const { Offset::Unknown }; 3], indices: Vec::new(), span }
    }

    pub fn offset(&self, axis: Axis) -> Option<i64> {
        match self.offsets[axis as usize] {
            Offset::Constant(offset) => Some(offset),
            _ => None,
        }
    }

    /// Whether the access is known to be at another column than the current one.
    pub fn leaves_column(&self) -> bool {
        [Axis::I, Axis::J].into_iter().any(|axis| self.offset(axis).is_some_and(|offset| offset != 0))
    }

    pub fn index_expressions(&self) -> impl Iterator<Item = &Expr> {
        let computed = self.offsets.iter().filter_map(|offset| match offset {
            Offset::Variable(index) | Offset::Absolute(index) => Some(&**index),
            Offset::Constant(_) | Offset::Unknown => None,
        });
        computed.chain(&self.indices)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// The remainder with the sign of the divisor.
    Modulo,
    Power,
    /// `Min` and `Max` propagate NaN.
    Min,
    Max,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Equal,
    NotEqual,
    /// `And` and `Or` evaluate their right side only where it matters.
    And,
    Or,
}

impl BinaryOp {
    pub fn is_comparison(self) -> bool {
        use BinaryOp::*;
        matches!(self, Less | LessEqual | Greater | GreaterEqual | Equal | NotEqual)
    }

    /// The value that changes nothing in a reduction.
    pub fn identity(self, dtype: DType) -> Scalar {
        let largest = if dtype.is_unsigned() { -1 } else { i64::MAX >> (64 - 8 * dtype.bytes()) };
        let value = match self {
            BinaryOp::Min if dtype.is_float() => Scalar::Float(f64::INFINITY),
            BinaryOp::Max if dtype.is_float() => Scalar::Float(f64::NEG_INFINITY),
            BinaryOp::Min => Scalar::Int(largest),
            BinaryOp::Max if dtype != DType::Bool => Scalar::Int(!largest),
            _ => Scalar::Int(matches!(self, BinaryOp::Multiply | BinaryOp::And).into()),
        };
        value.cast(dtype)
    }

    /// The outcome of a comparison; false for any other operator.
    pub fn compare<T: PartialOrd>(self, left: T, right: T) -> bool {
        match self {
            BinaryOp::Less => left < right,
            BinaryOp::LessEqual => left <= right,
            BinaryOp::Greater => left > right,
            BinaryOp::GreaterEqual => left >= right,
            BinaryOp::Equal => left == right,
            BinaryOp::NotEqual => left != right,
            _ => false,
        }
    }
}

/// A mathematical function of one argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    Abs,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    Sqrt,
    Cbrt,
    Exp,
    Log,
    Log10,
    Log1p,
    Expm1,

    Gamma,
    Erf,
    Erfc,
    Floor,
    Ceil,
    Trunc,
    RoundToEven,
    RoundAwayFromZero,
    IsFinite,
    IsInf,
    IsNan,
}

impl Intrinsic {
    /// As GTScript spells them. Most have the same names in the other languages.
    pub const NAMED: [(&'static str, Intrinsic); 29] = [
        ("abs", Intrinsic::Abs),
        ("sin", Intrinsic::Sin),
        ("cos", Intrinsic::Cos),
        ("tan", Intrinsic::Tan),
        ("asin", Intrinsic::Asin),
        ("acos", Intrinsic::Acos),
        ("atan", Intrinsic::Atan),
        ("sinh", Intrinsic::Sinh),
        ("cosh", Intrinsic::Cosh),
        ("tanh", Intrinsic::Tanh),
        ("asinh", Intrinsic::Asinh),
        ("acosh", Intrinsic::Acosh),
        ("atanh", Intrinsic::Atanh),
        ("sqrt", Intrinsic::Sqrt),
        ("cbrt", Intrinsic::Cbrt),
        ("exp", Intrinsic::Exp),
        ("log", Intrinsic::Log),
        ("log10", Intrinsic::Log10),
        ("gamma", Intrinsic::Gamma),
        ("erf", Intrinsic::Erf),
        ("erfc", Intrinsic::Erfc),
        ("floor", Intrinsic::Floor),
        ("ceil", Intrinsic::Ceil),
        ("trunc", Intrinsic::Trunc),
        ("round", Intrinsic::RoundToEven),
        ("round_away_from_zero", Intrinsic::RoundAwayFromZero),
        ("isfinite", Intrinsic::IsFinite),
        ("isinf", Intrinsic::IsInf),
        ("isnan", Intrinsic::IsNan),
    ];

    pub fn from_name(name: &str) -> Option<Intrinsic> {
        Intrinsic::NAMED.into_iter().find(|(own, _)| *own == name).map(|(_, function)| function)
    }

    pub fn is_test(self) -> bool {
        matches!(self, Intrinsic::IsFinite | Intrinsic::IsInf | Intrinsic::IsNan)
    }

    pub fn is_rounding(self) -> bool {
        use Intrinsic::*;
        matches!(self, Floor | Ceil | Trunc | RoundToEven | RoundAwayFromZero)
    }
}
