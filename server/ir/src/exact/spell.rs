//! Integer expressions as a message shows them.

use super::{Expr, ExprKind, Routine};
use crate::BinaryOp;

impl Routine {
    /// In the names of the source. What has none is `…`.
    pub fn spell(&self, expr: &Expr) -> String {
        let operand = |part: &Expr| match part.kind {
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract, ..) => format!("({})", self.spell(part)),
            _ => self.spell(part),
        };
        match &expr.kind {
            ExprKind::Constant(value) => value.to_string(),
            ExprKind::Cast(value) => self.spell(value),
            ExprKind::Binary(BinaryOp::Add, left, right) => format!("{} + {}", self.spell(left), self.spell(right)),
            ExprKind::Binary(BinaryOp::Subtract, left, right) => format!("{} - {}", self.spell(left), operand(right)),
            ExprKind::Binary(BinaryOp::Multiply, left, right) if right.as_constant().is_some() => {
                format!("{}*{}", operand(right), operand(left))
            }
            ExprKind::Binary(BinaryOp::Multiply, left, right) => format!("{}*{}", operand(left), operand(right)),
            ExprKind::Binary(BinaryOp::Divide, left, right) => format!("({}//{})", operand(left), operand(right)),
            ExprKind::Binary(BinaryOp::Modulo, left, right) => format!("({}%{})", operand(left), operand(right)),
            ExprKind::Element(_) => "…".to_owned(),
            _ => {
                let name = expr.var().and_then(|var| self.vars.get(var.0)).map(|var| var.name.as_str());
                name.filter(|name| !name.is_empty()).unwrap_or("…").to_owned()
            }
        }
    }
}
