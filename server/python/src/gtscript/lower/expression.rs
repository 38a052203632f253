use haloscope_ir::{self as ir, Access, Axis, DType, Scalar, Span, UnaryOp};

use super::Lowering;
use super::types::{cast, intrinsic};
use crate::eval::Value;
use crate::gtscript::builtins::{self, Builtin};
use crate::syntax::{Argument, ArgumentKind, Expr, ExprKind, Operator, Prefix};

impl Lowering<'_, '_> {
    pub(super) fn expression(&mut self, expr: &Expr) -> ir::Expr {
        let span = self.span(&expr.range);
        self.affords(1, span);
        if let Some(access) = self.access(expr) {
            self.require_element(&access);
            return self.read(access);
        }
        let problem = match &expr.kind {
            ExprKind::Number(value) => return self.literal(*value, None, span),
            _ if expr.first_name().is_some_and(|name| !self.is_variable(name)) => return self.named_constant(expr),
            ExprKind::Call(callee, arguments)
                if let Some(builtin) = callee.name().and_then(|name| builtins::function(name)) =>
            {
                return self.builtin(builtin, arguments, expr);
            }
            ExprKind::Call(..) if let Some(result) = self.call_result(expr) => return self.read(result),
            ExprKind::Call(callee, _) if let ExprKind::Attribute(base, _) = &callee.kind => {
                return self.indexed_non_field(base, expr);
            }
            ExprKind::Unary(prefix, operand) if *prefix != Prefix::Invert => {
                let operand = self.expression(operand);
                return self.unary(*prefix, operand, span);
            }
            ExprKind::Binary(Operator::Shared(op), left, right) => {
                let (left, right) = (self.expression(left), self.expression(right));
                return self.binary(*op, left, right, span);
            }
            ExprKind::Compare(left, rest) if let [(Operator::Shared(op), right)] = &rest[..] => {
                let (left, right) = (self.expression(left), self.expression(right));
                return self.binary(*op, left, right, span);
            }
            ExprKind::IfElse { condition, then, otherwise } => {
                let (condition, then, otherwise) =
                    (self.condition(condition), self.expression(then), self.expression(otherwise));
                let dtype = self.common_type(&then, &otherwise);
                let parts = [condition, cast(then, dtype, true), cast(otherwise, dtype, true)];
                return ir::Expr { kind: ir::ExprKind::Select(Box::new(parts)), dtype, span };
            }
            ExprKind::Subscript(base, _) => return self.indexed_non_field(base, expr),
            ExprKind::Compare(_, rest) if rest.len() > 1 => "GTScript has no chained comparison; join two with `and`",
            ExprKind::Binary(Operator::FloorDivide, ..) => "GTScript has no `//`; write `floor(a / b)`",
            ExprKind::Binary(Operator::MatrixMultiply, ..) => "`@` can only be assigned to a whole vector field",
            ExprKind::Unary(..) | ExprKind::Binary(..) | ExprKind::Compare(..) => "GTScript has no such operator",
            ExprKind::Tuple(_) => "expected one value, and this is a tuple",
            _ => "GTScript has no such expression",
        };
        self.invalid(&expr.range, problem);
        self.unknown(expr)
    }

    /// What is wrong with the base itself, such as a misspelling, says more than that it is no field.
    fn indexed_non_field(&mut self, base: &Expr, whole: &Expr) -> ir::Expr {
        let gaps = self.kernel.gaps.len();
        self.expression(base);
        match self.kernel.gaps.get_mut(gaps) {
            Some(gap) => gap.affects_facts = true,
            None => self.invalid(&whole.range, "only a field can be indexed"),
        }
        self.unknown(whole)
    }

    pub(super) fn condition(&mut self, expr: &Expr) -> ir::Expr {
        let condition = self.expression(expr);
        self.require_boolean(&condition);
        condition
    }

    pub(super) fn read(&self, access: Access) -> ir::Expr {
        ir::Expr { dtype: self.kernel[access.var].dtype, span: access.span, kind: ir::ExprKind::Read(Box::new(access)) }
    }

    pub(super) fn literal(&self, value: Scalar, dtype: Option<DType>, span: Span) -> ir::Expr {
        let dtype = dtype.or(match value {
            Scalar::Bool(_) => Some(DType::Bool),
            Scalar::Int(_) => self.widths.literal[0],
            Scalar::Float(_) => self.widths.literal[1],
        });
        ir::Expr { kind: ir::ExprKind::Literal(dtype.map_or(value, |dtype| value.cast(dtype))), dtype, span }
    }

    pub(super) fn unary(&mut self, prefix: Prefix, operand: ir::Expr, span: Span) -> ir::Expr {
        let (op, dtype) = match prefix {
            Prefix::Not => {
                self.require_boolean(&operand);
                (UnaryOp::Not, Some(DType::Bool))
            }
            _ if operand.dtype == Some(DType::Bool) => {
                self.reject(ir::rules::INVALID_CONSTRUCT.at(span, "a boolean cannot take a sign"));
                return operand;
            }
            Prefix::Plus => return operand,
            _ => (UnaryOp::Negate, operand.dtype),
        };
        ir::Expr { kind: ir::ExprKind::Unary(op, Box::new(operand)), dtype, span }
    }

    fn named_constant(&mut self, expr: &Expr) -> ir::Expr {
        let span = self.span(&expr.range);
        match self.global(expr) {
            Some(Value::Number(value, dtype)) => return self.literal(value, dtype, span),
            Some(Value::Axis(Axis::K, 0)) => {
                return ir::Expr { kind: ir::ExprKind::Level, dtype: self.widths.cast[0], span };
            }
            Some(Value::Axis(axis, 0)) => {
                self.invalid(&expr.range, format!("`{axis}` has no value in a stencil; only `K` has"))
            }
            // A global that is `None` is one that another module fills in.
            Some(Value::None) => self.unresolved(expr, &Value::None, false),
            Some(value) if value.is_known() && !expr.name().is_some_and(|name| self.assumed.contains(name)) => {
                let name = self.text(&expr.range).to_owned();
                self.reject(
                    ir::rules::INVALID_CONSTRUCT
                        .at(span, format!("`{name}` is neither a number nor a boolean"))
                        .about(name),
                );
            }
            Some(value) => self.unresolved(expr, &value, false),
            None => {}
        }
        self.unknown(expr)
    }

    fn builtin(&mut self, builtin: Builtin, arguments: &[Argument], call: &Expr) -> ir::Expr {
        let span = self.span(&call.range);
        let arity = if matches!(builtin, Builtin::Binary(_)) { 2 } else { 1 };
        if arguments.len() != arity || arguments.iter().any(|argument| argument.kind != ArgumentKind::Positional) {
            let name = self.text(&call.range).split('(').next().unwrap_or_default().trim().to_owned();
            let message = format!("`{name}` takes exactly {}", ir::counted(arity, "positional argument"));
            self.reject(ir::rules::INVALID_CONSTRUCT.at(span, message).about(name));
            return self.unknown(call);
        }
        let first = self.expression(&arguments[0].value);
        let dtype = match builtin {
            Builtin::Unary(function) => return intrinsic(function, first, span),
            Builtin::Binary(op) => {
                let second = self.expression(&arguments[1].value);
                return self.binary(op, first, second, span);
            }
            Builtin::Cast(dtype) => Some(dtype),
            Builtin::DefaultInt => self.widths.cast[0],
            Builtin::DefaultFloat => self.widths.cast[1],
        };
        ir::Expr { span, ..cast(first, dtype, false) }
    }
}
