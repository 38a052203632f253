//! Visits the parts of statements and expressions.

use std::collections::BTreeSet;

use crate::allowance::checkpoint;

use super::{Access, Expr, ExprKind, Stmt};
use crate::VarId;

/// Visits each statement before those in it.
pub fn each_statement<'a>(body: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for statement in body {
        visit(statement);
        statement.blocks().into_iter().for_each(|block| each_statement(block, visit));
    }
}

pub fn each_expression<'a>(body: &'a [Stmt], visit: &mut impl FnMut(&'a Expr)) {
    each_statement(body, &mut |statement| statement.expressions().into_iter().for_each(|expr| expr.walk(visit)));
}

/// `visit` is also told whether the access is a write.
pub fn each_access<'a>(body: &'a [Stmt], visit: &mut impl FnMut(&'a Access, bool)) {
    each_statement(body, &mut |statement| statement.each_own_access(visit));
}

pub fn set_scalars(body: &[Stmt]) -> BTreeSet<VarId> {
    let mut set = BTreeSet::new();
    each_statement(body, &mut |statement| {
        if let Stmt::Set { var, .. } = statement {
            set.insert(*var);
        }
    });
    set
}

/// The labels of the blocks around `body` that it may leave.
pub fn escapes(body: &[Stmt]) -> BTreeSet<usize> {
    let (mut own, mut left) = (BTreeSet::new(), BTreeSet::new());
    each_statement(body, &mut |statement| match statement {
        Stmt::Block { label, .. } => _ = own.insert(*label),
        Stmt::Leave(label) => _ = left.insert(*label),
        _ => {}
    });
    &left - &own
}

/// Defines the accessors once for shared and once for exclusive references.
macro_rules! accessors {
    ($blocks:ident, $expressions:ident, $operands:ident, $iter:ident $(, $mutable:tt)?) => {
        impl Stmt {
            pub fn $blocks(&$($mutable)? self) -> Vec<&$($mutable)? Vec<Stmt>> {
                match self {
                    Stmt::If { then, otherwise, .. } => vec![then, otherwise],
                    Stmt::While { body, .. } | Stmt::Block { body, .. } => vec![body],
                    Stmt::Loop(inner) => vec![&$($mutable)? inner.body],
                    Stmt::Set { .. } | Stmt::Put { .. } | Stmt::Leave(_) | Stmt::Require { .. } => Vec::new(),
                }
            }

            /// Its own expressions, without those of the statements in it.
            pub fn $expressions(&$($mutable)? self) -> Vec<&$($mutable)? Expr> {
                match self {
                    Stmt::If { condition, .. } | Stmt::While { condition, .. } | Stmt::Require { condition, .. } => {
                        vec![condition]
                    }
                    Stmt::Set { value, .. } => vec![value],
                    Stmt::Put { target, value } => target.$operands().into_iter().chain([value]).collect(),
                    Stmt::Loop(inner) => vec![&$($mutable)? inner.first, &$($mutable)? inner.end],
                    Stmt::Block { .. } | Stmt::Leave(_) => Vec::new(),
                }
            }
        }

        impl Access {
            pub fn $operands(&$($mutable)? self) -> Vec<&$($mutable)? Expr> {
                let limits = self.limits.$iter().flat_map(|own| {
                    [&$($mutable)? own.value, &$($mutable)? own.bounds.lower, &$($mutable)? own.bounds.upper]
                });
                self.subscripts.$iter().map(|own| &$($mutable)? own.value).chain(limits).collect()
            }
        }

        impl Expr {
            pub fn $operands(&$($mutable)? self) -> Vec<&$($mutable)? Expr> {
                use ExprKind::*;
                match &$($mutable)? self.kind {
                    Constant(_) | Given(_) | Counter(_) | Scalar(_) => Vec::new(),
                    Element(access) => access.$operands(),
                    Unary(_, value) | Intrinsic(_, value) | Cast(value) => vec![value],
                    Binary(_, left, right) | Function(_, left, right) => vec![left, right],
                    Select(parts) => parts.$iter().collect(),
                }
            }
        }
    };
}
accessors!(blocks, expressions, operands, iter);
accessors!(blocks_mut, expressions_mut, operands_mut, iter_mut, mut);

impl Stmt {
    pub fn each_own_access<'a>(&'a self, visit: &mut impl FnMut(&'a Access, bool)) {
        for expr in self.expressions() {
            expr.walk(&mut |part| {
                if let ExprKind::Element(access) = &part.kind {
                    visit(access, false);
                }
            });
        }
        if let Stmt::Put { target, .. } = self {
            visit(target, true);
        }
    }
}

impl Expr {
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        checkpoint();
        visit(self);
        self.operands().into_iter().for_each(|operand| operand.walk(visit));
    }

    pub fn any(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        checkpoint();
        test(self) || self.operands().into_iter().any(|operand| operand.any(test))
    }

    /// The launch value, the counter, the scalar or the array that this part itself names.
    pub fn var(&self) -> Option<VarId> {
        match &self.kind {
            ExprKind::Given(var) | ExprKind::Counter(var) | ExprKind::Scalar(var) => Some(*var),
            ExprKind::Element(access) => Some(access.array),
            _ => None,
        }
    }

    pub fn mentions(&self, var: VarId) -> bool {
        self.any(&|part| part.var() == Some(var))
    }

    pub fn reads_memory(&self) -> bool {
        self.any(&|part| matches!(part.kind, ExprKind::Element(_)))
    }

    /// The number of its parts.
    pub fn weight(&self) -> usize {
        checkpoint();
        1 + self.operands().into_iter().map(Expr::weight).sum::<usize>()
    }
}
