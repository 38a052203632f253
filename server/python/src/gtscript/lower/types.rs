//! GT4Py's typing: the lowest type that fits wins, in the order bool, integers, `float32`, `float64`.

use haloscope_ir::rules::INVALID_CONSTRUCT;
use haloscope_ir::{BinaryOp, DType, Expr, ExprKind, Intrinsic, Span};

use super::Lowering;

pub(super) fn cast(value: Expr, dtype: Option<DType>, implicit: bool) -> Expr {
    if implicit && (dtype.is_none() || value.dtype.is_none() || value.dtype == dtype) {
        return value;
    }
    Expr { dtype, span: value.span, kind: ExprKind::Cast { value: Box::new(value), implicit } }
}

/// The type that GT4Py believes an expression to have. It takes `1 / 3` for an integer, and computes it in `float32`.
fn believed(expr: &Expr) -> Option<DType> {
    match &expr.kind {
        _ if expr.dtype != Some(DType::Float32) => expr.dtype,
        ExprKind::Select(parts) => believed(&parts[1]).max(believed(&parts[2])),
        ExprKind::Unary(..)
        | ExprKind::Binary(..)
        | ExprKind::Intrinsic(..)
        | ExprKind::Cast { implicit: true, .. } => expr.operands().into_iter().map(believed).max()?,
        _ => expr.dtype,
    }
}

/// The integer type that GT4Py mistakes this `float32` expression for.
pub(super) fn mistaken_for(expr: &Expr) -> Option<DType> {
    believed(expr).filter(|believed| believed.is_integer() && expr.dtype == Some(DType::Float32))
}

impl Lowering<'_, '_> {
    pub(super) fn reject_mistaken(&mut self, value: &Expr) {
        let message = "GT4Py computes this from integers in float32, yet types it as an integer, and refuses the mix";
        self.reject(INVALID_CONSTRUCT.at(value.span, message).help("make an operand a float, as in `1.0 / 3`"));
    }

    /// The type that two operands meet in.
    pub(super) fn common_type(&mut self, left: &Expr, right: &Expr) -> Option<DType> {
        let common = left.dtype?.max(right.dtype?);
        if common == DType::Float32 {
            let target = believed(left).max(believed(right));
            let stays_float =
                [left, right].map(|operand| mistaken_for(operand).is_some_and(|dtype| Some(dtype) == target));
            if stays_float[0] != stays_float[1] {
                self.reject_mistaken(if stays_float[0] { left } else { right });
            }
        }
        Some(common)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: Expr, right: Expr, span: Span) -> Expr {
        let operands = match op {
            BinaryOp::And | BinaryOp::Or => {
                [&left, &right].into_iter().for_each(|operand| self.require_boolean(operand));
                Some(DType::Bool)
            }
            BinaryOp::Divide | BinaryOp::Power => left.dtype.zip(right.dtype).map(|(left, right)| left.max(right)),
            _ => self.common_type(&left, &right),
        };
        let is_arithmetic = matches!(op, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Divide);
        if is_arithmetic && operands == Some(DType::Bool) {
            self.reject(
                INVALID_CONSTRUCT.at(span, "arithmetic needs a number on at least one side, and both are boolean"),
            );
        }
        let operands = match op {
            BinaryOp::Divide => operands.map(|dtype| dtype.max(DType::Float32)),
            BinaryOp::Modulo | BinaryOp::Power => operands.map(|dtype| dtype.max(DType::Int8)),
            _ => operands,
        };
        let kind = ExprKind::Binary(op, Box::new(cast(left, operands, true)), Box::new(cast(right, operands, true)));
        Expr { kind, dtype: if op.is_comparison() { Some(DType::Bool) } else { operands }, span }
    }

    pub(super) fn require_boolean(&mut self, value: &Expr) {
        if let Some(dtype) = value.dtype.filter(|&dtype| dtype != DType::Bool) {
            let diagnostic =
                INVALID_CONSTRUCT.at(value.span, format!("a condition must be boolean, and this is {dtype}"));
            self.reject(diagnostic.help("compare it, as in `x != 0`"));
        }
    }
}

pub(super) fn intrinsic(function: Intrinsic, value: Expr, span: Span) -> Expr {
    let is_exact = value.dtype.is_some_and(|dtype| !dtype.is_float());
    let operand = match function {
        Intrinsic::Floor | Intrinsic::Ceil | Intrinsic::Trunc if is_exact => return value,
        Intrinsic::Abs => value.dtype,
        _ => value.dtype.map(|dtype| dtype.max(DType::Float32)),
    };
    let dtype = if function.is_test() { Some(DType::Bool) } else { operand };
    Expr { kind: ExprKind::Intrinsic(function, Box::new(cast(value, operand, true))), dtype, span }
}
