//! Python's operators on scalars and arrays, with NumPy's types and broadcasting.

use haloscope_ir::exact::{Expr, ExprKind, Function, Requirement, Stmt, Sum};
use haloscope_ir::launch_rules::SHAPE_MISMATCH;
use haloscope_ir::{BinaryOp, DType, Intrinsic, Span, UnaryOp};

use super::Lowering;
use super::value::{Extent, Tensor, Val};
use crate::syntax::{Operator, Prefix};

/// A heavier operand is stored first, since an operation may repeat it.
const MAX_WEIGHT: usize = 600;

/// The narrowest type that holds the values of both.
fn promoted(left: DType, right: DType) -> DType {
    let (low, high) = (left.min(right), left.max(right));
    let signed = |bytes| DType::ALL.into_iter().find(|own| own.is_integer() && own.bytes() == bytes);
    match high {
        DType::Float32 if low.is_integer() && low.bytes() > 2 => DType::Float64,
        // Where NumPy would go to float64, DaCe's C++ stays with uint64.
        _ if high.is_unsigned() && low.is_integer() && !low.is_unsigned() => signed(2 * high.bytes()).unwrap_or(high),
        _ => high,
    }
}

pub(super) fn common_type(left: &Tensor, right: &Tensor) -> DType {
    let (weak, other) = match (left.is_weak, right.is_weak) {
        (true, false) => (&left.element, right.element.dtype),
        (false, true) => (&right.element, left.element.dtype),
        _ => return promoted(left.element.dtype, right.element.dtype),
    };
    let fits = other.bytes() == 8 || weak.as_integer().is_some_and(|value| other.wrap(value) == value);
    if other.is_float() || other.is_integer() && weak.dtype.is_integer() && fits {
        other
    } else {
        other.max(weak.dtype)
    }
}

/// The type in which a function of the mathematical library computes.
pub(super) fn real_type(dtype: DType) -> DType {
    if dtype.is_float() { dtype } else { DType::Float64 }
}

/// A quotient of integers in a size or a subscript is an integer.
pub(super) fn as_index(value: Expr) -> Expr {
    match value.kind {
        ExprKind::Cast(inner) if value.dtype.is_float() && inner.dtype.is_integer() => inner.wide(),
        ExprKind::Binary(
            op @ (BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Divide),
            left,
            right,
        ) if value.dtype.is_float() && is_whole(&left) && is_whole(&right) => {
            as_index(*left).binary(op, as_index(*right)).wide()
        }
        kind => Expr { dtype: value.dtype, kind }.wide(),
    }
}

fn is_whole(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Cast(inner) => inner.dtype.is_integer(),
        ExprKind::Constant(number) => number.to_f64().fract() == 0.0,
        ExprKind::Binary(_, left, right) => is_whole(left) && is_whole(right),
        _ => false,
    }
}

fn floor_quotient(left: Expr, right: Expr) -> Expr {
    match left.dtype {
        dtype if dtype.is_unsigned() => left.binary(BinaryOp::Divide, right),
        dtype => {
            let whole = left.clone().binary(BinaryOp::Subtract, left.binary(BinaryOp::Modulo, right.clone()));
            let quotient = whole.binary(BinaryOp::Divide, right);
            if dtype.is_float() { quotient.intrinsic(Intrinsic::RoundToEven) } else { quotient }
        }
    }
}

fn shifted_right(value: Expr, by: Expr) -> Expr {
    let dtype = value.dtype;
    let logical = |bits: Expr| bits.function(Function::Shift, by.clone().wide() * -1);
    if dtype.is_unsigned() {
        return logical(value.cast(DType::Int64)).cast(dtype);
    }
    let value = value.cast(DType::Int64);
    let sign = value.clone().binary(BinaryOp::Less, 0).select((-1).into(), 0.into());
    logical(value.function(Function::BitXor, sign.clone())).function(Function::BitXor, sign).cast(dtype)
}

/// Whether an integer is spelt with something taken away.
fn may_be_negative(value: &Expr) -> bool {
    let Sum { terms, constant } = Sum::of(value.clone());
    value.dtype == DType::Int64 && (constant < 0 || terms.iter().any(|term| term.1 < 0))
}

/// Python's integers have no limit, so such a result is better a float than wrapped around.
fn overflows(op: Operator, left: &Expr, right: &Expr) -> bool {
    let exact = left.as_integer().zip(right.as_integer()).map(|(left, right)| whole(op, left.into(), right.into()));
    let grows = matches!(
        op,
        Operator::ShiftLeft
            | Operator::Shared(BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Power)
    );
    grows && exact.is_some_and(|exact| exact.is_none_or(|exact| i64::try_from(exact).is_err()))
}

pub(super) fn whole(op: Operator, left: i128, right: i128) -> Option<i128> {
    match op {
        Operator::Shared(BinaryOp::Add) => left.checked_add(right),
        Operator::Shared(BinaryOp::Subtract) => left.checked_sub(right),
        Operator::Shared(BinaryOp::Multiply) => left.checked_mul(right),
        Operator::Shared(BinaryOp::Power) => left.checked_pow(right.try_into().ok()?),
        Operator::ShiftLeft => left.checked_mul(2i128.checked_pow(right.try_into().ok()?)?),
        _ => None,
    }
}

/// `None` where the types do not have the operator.
pub(super) fn apply(op: Operator, left: &Tensor, right: &Tensor) -> Option<Expr> {
    use BinaryOp::*;
    let common = common_type(left, right);
    let dtype = match op {
        Operator::Shared(Divide) => real_type(common),
        Operator::Shared(And | Or) => DType::Bool,
        Operator::Shared(Power) if right.is_weak && may_be_negative(&right.element) => real_type(common),
        _ if left.is_weak && right.is_weak && overflows(op, &left.element, &right.element) => real_type(common),
        Operator::BitAnd | Operator::BitOr | Operator::BitXor => common,
        _ if common == DType::Bool => DType::Int64,
        _ => common,
    };
    let [left, right] = [left, right].map(|side| side.element.clone().cast(dtype));
    Some(match (op, dtype) {
        (Operator::Shared(Add), DType::Int64) => left + right,
        (Operator::Shared(Subtract), DType::Int64) => left - right,
        (Operator::Shared(Multiply), DType::Int64) => left * right,
        (Operator::Shared(op), _) => left.binary(op, right),
        (Operator::FloorDivide, _) => floor_quotient(left, right),
        _ if dtype.is_float() => return None,
        (Operator::BitAnd, DType::Bool) => left.and(right),
        (Operator::BitOr, DType::Bool) => left.binary(Or, right),
        (Operator::BitXor, DType::Bool) => left.cast(DType::Int64).binary(NotEqual, right.cast(DType::Int64)),
        (Operator::BitAnd, _) => left.function(Function::BitAnd, right),
        (Operator::BitOr, _) => left.function(Function::BitOr, right),
        (Operator::BitXor, _) => left.function(Function::BitXor, right),
        (Operator::ShiftLeft, _) => {
            left.cast(DType::Int64).function(Function::Shift, right.cast(DType::Int64)).cast(dtype)
        }
        (Operator::ShiftRight, _) => shifted_right(left, right),
        _ => return None,
    })
}

/// `None` where the type does not have the operator.
pub(super) fn apply_prefix(prefix: Prefix, value: Expr) -> Option<Expr> {
    Some(match (prefix, value.dtype) {
        (Prefix::Plus, _) => value,
        (Prefix::Not, _) | (Prefix::Invert, DType::Bool) => value.cast(DType::Bool).unary(UnaryOp::Not),
        (Prefix::Minus, DType::Bool | DType::Int64) => value.cast(DType::Int64) * -1,
        (Prefix::Minus, _) => value.unary(UnaryOp::Negate),
        (Prefix::Invert, dtype) if dtype.is_integer() => value.function(Function::BitXor, Expr::number(-1, dtype)),
        (Prefix::Invert, _) => return None,
    })
}

/// Whether two lengths differ whatever the symbols are.
pub(super) fn differ(one: &Extent, other: &Extent) -> bool {
    one.length.distance(&other.length).is_some_and(|distance| distance != 0)
}

impl Lowering<'_, '_> {
    pub(super) fn operation(&mut self, op: Operator, operands: [Val; 2], span: Span) -> Val {
        if op == Operator::MatrixMultiply {
            self.refuse(span, "a matrix product cannot be run");
        }
        self.combine(operands, span, |[left, right]| apply(op, left, right))
    }

    /// Applies `function` to the elements of operands that are broadcast together.
    pub(super) fn combine<const N: usize>(
        &mut self,
        operands: [Val; N],
        span: Span,
        function: impl FnOnce(&[Tensor; N]) -> Option<Expr>,
    ) -> Val {
        let operands = operands.map(|operand| {
            let operand = self.read(operand, span)?;
            Some(if operand.element.weight() > MAX_WEIGHT { self.stored(operand, span).tensor() } else { operand })
        });
        let Ok(operands) = <[Tensor; N]>::try_from(operands.into_iter().flatten().collect::<Vec<_>>()) else {
            return Val::unknown();
        };
        let Some(element) = function(&operands) else {
            return self.refuse(span, "this operation cannot be run on these types");
        };
        let shape = operands.iter().try_fold(Vec::new(), |shape, operand| self.broadcast(shape, &operand.shape, span));
        shape.map_or(Val::unknown(), |shape| {
            Val::Tensor(Tensor { shape, element, is_weak: operands.iter().all(|own| own.is_weak) })
        })
    }

    fn broadcast(&mut self, mut shape: Vec<Extent>, other: &[Extent], span: Span) -> Option<Vec<Extent>> {
        let leading = other.len().saturating_sub(shape.len());
        shape.splice(0..0, other[..leading].iter().cloned());
        for (own, other) in shape.iter_mut().rev().zip(other.iter().rev()).filter(|(_, other)| !other.is_one()) {
            if own.is_one() {
                *own = other.clone();
            } else if !self.same_extent(own, other, span) {
                return None;
            }
            own.room = own.room.take().or_else(|| other.room.clone());
        }
        Some(shape)
    }

    /// Reports two lengths that cannot be equal. Those that may be are compared at the launch.
    pub(super) fn same_extent(&mut self, one: &Extent, other: &Extent, span: Span) -> bool {
        if differ(one, other) {
            let [one, other] = [one, other].map(|extent| self.routine.spell(&extent.length));
            self.report(SHAPE_MISMATCH.at(span, format!("an array with an extent of {one} meets one with {other}")));
            return false;
        } else if !one.length.equals(&other.length) {
            let condition = one.length.clone().max(0).binary(BinaryOp::Equal, other.length.clone().max(0));
            self.block.push(Stmt::Require { condition, requirement: Requirement::SameExtent, span });
        }
        true
    }
}
