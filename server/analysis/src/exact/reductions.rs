//! Scalars that a loop only adds to, or updates in a like way.

use haloscope_ir::exact::{Expr, ExprKind, Stmt, each_statement};
use haloscope_ir::{BinaryOp, UnaryOp, VarId};

/// `value` as `var op operand`, where it is a chain such as `a + var - b`.
fn as_update(var: VarId, value: &Expr) -> Option<(BinaryOp, Expr)> {
    use BinaryOp::*;
    let ExprKind::Binary(op, left, right) = &value.kind else { return None };
    let (op, chain, operand) = match (*op, left.mentions(var), right.mentions(var)) {
        (Subtract, true, false) => (Add, left, right.clone().unary(UnaryOp::Negate)),
        (Add | Multiply | Min | Max | And | Or, true, false) => (*op, left, Expr::clone(right)),
        (Add | Multiply | Min | Max | And | Or, false, true) => (*op, right, Expr::clone(left)),
        _ => return None,
    };
    if chain.kind == ExprKind::Scalar(var) {
        return Some((op, operand));
    }
    let (_, earlier) = as_update(var, chain).filter(|(inner, _)| *inner == op)?;
    Some((op, earlier.binary(op, operand)))
}

/// The one operator with which `body` updates `var`, if it does nothing else with it.
pub(super) fn operator(body: &[Stmt], var: VarId) -> Option<BinaryOp> {
    let mut uses = Vec::new();
    each_statement(body, &mut |statement| match statement {
        Stmt::Set { var: own, value } if *own == var => uses.push(as_update(var, value).map(|(op, _)| op)),
        _ if statement.expressions().iter().any(|expr| expr.mentions(var)) => uses.push(None),
        _ => {}
    });
    uses.dedup();
    if let [only] = uses[..] { only } else { None }
}

/// Writes each update of a reduction as `var = var op operand`.
pub(super) fn normalize(body: &mut [Stmt], var: VarId) {
    for statement in body {
        if let Stmt::Set { var: own, value } = statement
            && *own == var
            && let Some((op, operand)) = as_update(var, value)
        {
            let old = Expr { dtype: value.dtype, kind: ExprKind::Scalar(var) };
            value.kind = ExprKind::Binary(op, Box::new(old), Box::new(operand));
        }
        statement.blocks_mut().into_iter().for_each(|block| normalize(block, var));
    }
}
