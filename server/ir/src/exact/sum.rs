//! Arithmetic on int64 expressions that gathers like terms, so that `a - b` is a constant wherever it can be.

use std::ops::{Add, Mul, Sub};

use crate::allowance::checkpoint;

use super::{Expr, ExprKind};
use crate::BinaryOp;

/// Multiples of expressions that are no sums, and a constant.
#[derive(Clone, Debug, Default)]
pub struct Sum {
    pub terms: Vec<(Expr, i64)>,
    pub constant: i64,
}

impl Sum {
    pub fn of(expr: Expr) -> Sum {
        Sum::default().plus(expr, 1)
    }

    /// 0 if it has no such term.
    pub fn factor_of(&self, term: &Expr) -> i64 {
        self.terms.iter().find(|(own, _)| own == term).map_or(0, |&(_, factor)| factor)
    }

    fn plus(mut self, expr: Expr, factor: i64) -> Sum {
        if let Some(value) = expr.as_integer() {
            self.constant = self.constant.wrapping_add(value.wrapping_mul(factor));
            return self;
        }
        match expr.kind {
            ExprKind::Binary(BinaryOp::Add, left, right) => self.plus(*left, factor).plus(*right, factor),
            ExprKind::Binary(BinaryOp::Subtract, left, right) => {
                self.plus(*left, factor).plus(*right, factor.wrapping_neg())
            }
            ExprKind::Binary(BinaryOp::Multiply, left, right) if let Some(scale) = right.as_integer() => {
                self.plus(*left, factor.wrapping_mul(scale))
            }
            kind => {
                let term = Expr { dtype: expr.dtype, kind };
                match self.terms.iter_mut().find(|(own, _)| *own == term) {
                    Some((_, own)) => *own = own.wrapping_add(factor),
                    None => self.terms.push((term, factor)),
                }
                self.terms.retain(|&(_, factor)| factor != 0);
                self
            }
        }
    }

    pub fn expression(mut self) -> Expr {
        checkpoint();
        let times = |term: Expr, factor: i64| if factor == 1 { term } else { term.binary(BinaryOp::Multiply, factor) };
        self.terms.sort_by_key(|&(_, factor)| factor < 0);
        let mut terms = self.terms.into_iter();
        let Some((first, factor)) = terms.next() else { return self.constant.into() };
        let sum = terms.fold(times(first, factor), |sum, (term, factor)| match factor {
            0.. => sum.binary(BinaryOp::Add, times(term, factor)),
            _ => sum.binary(BinaryOp::Subtract, times(term, factor.wrapping_neg())),
        });
        match self.constant {
            0 => sum,
            1.. => sum.binary(BinaryOp::Add, self.constant),
            _ => sum.binary(BinaryOp::Subtract, self.constant.wrapping_neg()),
        }
    }
}

impl Expr {
    /// How far this lies above `other`, if that is a constant.
    pub fn distance(&self, other: &Expr) -> Option<i64> {
        if self == other { Some(0) } else { (self.clone() - other.clone()).as_integer() }
    }

    pub fn equals(&self, other: &Expr) -> bool {
        self.distance(other) == Some(0)
    }
}

impl<T: Into<Expr>> Add<T> for Expr {
    type Output = Expr;

    fn add(self, right: T) -> Expr {
        Sum::of(self).plus(right.into(), 1).expression()
    }
}

impl<T: Into<Expr>> Sub<T> for Expr {
    type Output = Expr;

    fn sub(self, right: T) -> Expr {
        Sum::of(self).plus(right.into(), -1).expression()
    }
}

impl<T: Into<Expr>> Mul<T> for Expr {
    type Output = Expr;

    fn mul(self, right: T) -> Expr {
        let right = right.into();
        match (self.as_integer(), right.as_integer()) {
            (_, Some(factor)) => Sum::default().plus(self, factor).expression(),
            (Some(factor), _) => Sum::default().plus(right, factor).expression(),
            _ => self.binary(BinaryOp::Multiply, right),
        }
    }
}
