//! What depends on the sign of a uint64, in terms of int64, so that an executor only has to move its bits.

use super::{Expr, ExprKind, Function};
use crate::{BinaryOp, DType};

const TWO_TO_THE_63: f64 = -(i64::MIN as f64);

impl Expr {
    fn bits(self) -> Expr {
        self.cast(DType::Int64)
    }

    /// Maps the order of the unsigned onto that of the signed, and back.
    fn flipped(self) -> Expr {
        self.bits().function(Function::BitXor, i64::MIN)
    }

    pub(super) fn unsigned_binary(self, op: BinaryOp, right: Expr) -> Expr {
        match op {
            BinaryOp::Min | BinaryOp::Max => self.flipped().binary(op, right.flipped()).flipped().cast(DType::UInt64),
            BinaryOp::Divide => self.unsigned_quotient(right),
            BinaryOp::Modulo => {
                let whole = self.clone().unsigned_quotient(right.clone()).binary(BinaryOp::Multiply, right.clone());
                let rest = self.binary(BinaryOp::Subtract, whole);
                right.clone().bits().binary(BinaryOp::Equal, 0).select(right, rest)
            }
            BinaryOp::Power => self.bits().binary(op, right.bits()).cast(DType::UInt64),
            _ => self.flipped().binary(op, right.flipped()),
        }
    }

    /// Half the dividend is positive. Twice its quotient falls short by at most one.
    fn unsigned_quotient(self, divisor: Expr) -> Expr {
        let (dividend, divisor) = (self.bits(), divisor.bits());
        let half = dividend.clone().function(Function::Shift, -1).binary(BinaryOp::Divide, divisor.clone());
        let twice = divisor.clone().binary(BinaryOp::Greater, 0).select(half.function(Function::Shift, 1), 0.into());
        let rest = dividend.binary(BinaryOp::Subtract, twice.clone().binary(BinaryOp::Multiply, divisor.clone()));
        let fits = rest.flipped().binary(BinaryOp::GreaterEqual, divisor.clone().flipped());
        let one_more = fits.and(divisor.binary(BinaryOp::NotEqual, 0));
        twice.binary(BinaryOp::Add, one_more.cast(DType::Int64)).cast(DType::UInt64)
    }

    pub(super) fn unsigned_to_float(self, dtype: DType) -> Expr {
        let bits = self.bits();
        // The lowest bit stays, so that the half is rounded as the whole would be.
        let half = bits
            .clone()
            .function(Function::Shift, -1)
            .function(Function::BitOr, bits.clone().function(Function::BitAnd, 1));
        let large = half.cast(dtype).binary(BinaryOp::Multiply, Expr::number(2, dtype));
        bits.clone().binary(BinaryOp::Less, 0).select(large, bits.cast(dtype))
    }

    pub(super) fn float_to_unsigned(self) -> Expr {
        let middle = Expr { dtype: self.dtype, kind: ExprKind::Constant(crate::Scalar::Float(TWO_TO_THE_63)) };
        let large = self.clone().binary(BinaryOp::Subtract, middle.clone()).flipped();
        self.clone().binary(BinaryOp::GreaterEqual, middle).select(large, self.bits()).cast(DType::UInt64)
    }
}
