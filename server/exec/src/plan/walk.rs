//! Visits the parts of statements and expressions.

use haloscope_ir::allowance::checkpoint;

use super::{Address, Expr, ExprKind, Loop, Mode, Stmt};

#[derive(Clone, Copy)]
pub(crate) enum Part<'a> {
    Stmt(&'a Stmt),
    Expr(&'a Expr),
}

/// Visits each statement before all that is in it.
pub(crate) fn walk<'a>(body: &'a [Stmt], visit: &mut impl FnMut(Part<'a>)) {
    for statement in body {
        visit(Part::Stmt(statement));
        statement.expressions().into_iter().for_each(|expr| expr.walk(&mut |part| visit(Part::Expr(part))));
        statement.blocks().into_iter().for_each(|block| walk(block, visit));
    }
}

/// Visits each expression after its operands.
pub(crate) fn walk_mut(body: &mut [Stmt], visit: &mut impl FnMut(&mut Expr)) {
    for statement in body {
        statement.expressions_mut().into_iter().for_each(|expr| expr.walk_mut(visit));
        statement.blocks_mut().into_iter().for_each(|block| walk_mut(block, visit));
    }
}

/// Defines the accessors once for shared and once for exclusive references.
macro_rules! accessors {
    ($expressions:ident, $blocks:ident, $operands:ident, $computed:ident, $iter:ident $(, $mutable:tt)?) => {
        impl Stmt {
            /// Its own expressions, without those of the statements in it.
            pub fn $expressions(&$($mutable)? self) -> Vec<&$($mutable)? Expr> {
                match self {
                    Stmt::If { condition, .. } | Stmt::While { condition, .. } => vec![condition],
                    Stmt::Store { address, value } => address.$computed().chain([value]).collect(),
                    Stmt::Set { value, .. } => vec![value],
                    Stmt::Put { index, value, .. } => vec![index, value],
                    Stmt::Loop(inner) => {
                        let Loop { first, end, mode, .. } = &$($mutable)? **inner;
                        let mut all = vec![first, end];
                        match mode {
                            Mode::Threads { condition, .. } => all.push(condition),
                            Mode::Lanes(hints) => {
                                all.extend(hints.streamed.$iter().chain(hints.prefetched.$iter()).map(|(_, expr)| expr))
                            }
                            Mode::Sequential | Mode::Columns | Mode::Independent => {}
                        }
                        all
                    }
                    Stmt::Region { .. } | Stmt::Block { .. } | Stmt::Leave(_) | Stmt::Launch(_) => Vec::new(),
                }
            }

            pub fn $blocks(&$($mutable)? self) -> Vec<&$($mutable)? Vec<Stmt>> {
                match self {
                    Stmt::If { then, otherwise, .. } => vec![then, otherwise],
                    Stmt::While { body, .. } | Stmt::Region { body, .. } | Stmt::Block { body, .. } => vec![body],
                    Stmt::Loop(inner) => vec![&$($mutable)? inner.body],
                    Stmt::Store { .. } | Stmt::Set { .. } | Stmt::Put { .. } | Stmt::Leave(_) | Stmt::Launch(_) => {
                        Vec::new()
                    }
                }
            }
        }

        impl Address {
            fn $computed(&$($mutable)? self) -> impl Iterator<Item = &$($mutable)? Expr> {
                self.level.$iter().chain(self.indices.$iter())
            }
        }

        impl Expr {
            pub fn $operands(&$($mutable)? self) -> Vec<&$($mutable)? Expr> {
                use ExprKind::*;
                match &$($mutable)? self.kind {
                    Constant(_) | Scalar(_) | Level | Levels | Thread => Vec::new(),
                    Load(address) => address.$computed().collect(),
                    Element(_, value) | Unary(_, value) | Intrinsic(_, value) | Cast(value) | Checked(_, value) => {
                        vec![value]
                    }
                    Binary(_, left, right) | Function(_, left, right) => vec![left, right],
                    Select(parts) => parts.$iter().collect(),
                }
            }
        }
    };
}
accessors!(expressions, blocks, operands, computed, iter);
accessors!(expressions_mut, blocks_mut, operands_mut, computed_mut, iter_mut, mut);

impl Expr {
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        checkpoint();
        visit(self);
        self.operands().into_iter().for_each(|operand| operand.walk(visit));
    }

    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        checkpoint();
        self.operands_mut().into_iter().for_each(|operand| operand.walk_mut(visit));
        visit(self);
    }

    pub fn any(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        checkpoint();
        test(self) || self.operands().into_iter().any(|operand| operand.any(test))
    }
}

impl Part<'_> {
    /// Whether the test holds for any part of `body`.
    pub fn any(body: &[Stmt], test: impl Fn(Part<'_>) -> bool) -> bool {
        let mut found = false;
        walk(body, &mut |part| found = found || test(part));
        found
    }

    pub fn is_check(self) -> bool {
        matches!(self, Part::Expr(Expr { kind: ExprKind::Checked(..), .. }))
    }

    pub fn is_loop(self) -> bool {
        matches!(self, Part::Stmt(Stmt::Loop(_) | Stmt::While { .. }))
    }
}
