//! Literals and operators, with Fortran's conversions.

use haloscope_ir::exact::Expr;
use haloscope_ir::{BinaryOp, DType, Name, Scalar, UnaryOp};

use super::value::Value;
use super::view::View;
use super::{Done, Lowering};
use crate::constant::Evaluator;
use crate::syntax::{self, Argument, Category, ExprKind};
use crate::{Entity, Type};

/// A larger constant exponent is left to the library.
const MAX_MULTIPLIED_POWER: u64 = 64;

fn operator(symbol: &str) -> Option<BinaryOp> {
    use BinaryOp::*;
    Some(match symbol {
        "+" => Add,
        "-" => Subtract,
        "*" => Multiply,
        "/" => Divide,
        "**" => Power,
        "<" => Less,
        "<=" => LessEqual,
        ">" => Greater,
        ">=" => GreaterEqual,
        "==" | ".eqv." => Equal,
        "/=" | ".neqv." => NotEqual,
        ".and." => And,
        ".or." => Or,
        _ => return None,
    })
}

impl<'p> Lowering<'p> {
    pub(super) fn scalar(&mut self, source: &'p syntax::Expr) -> Done<Expr> {
        self.at(source.span, |lowering| lowering.value(source).and_then(|value| lowering.only(&value)))
    }

    /// An integer, as an int64.
    pub(super) fn index(&mut self, source: &'p syntax::Expr) -> Done<Expr> {
        let value = self.scalar(source)?;
        if value.dtype.is_integer() { Ok(value.wide()) } else { self.refuse("a bound or a step must be an integer") }
    }

    pub(super) fn condition(&mut self, source: &'p syntax::Expr) -> Done<Expr> {
        self.scalar(source).and_then(|value| self.converted(value, DType::Bool))
    }

    pub(super) fn converted(&self, value: Expr, dtype: DType) -> Done<Expr> {
        match (value.dtype == DType::Bool) == (dtype == DType::Bool) {
            true => Ok(value.cast(dtype)),
            false => self.refuse(format!("this is {}, where {dtype} is needed", value.dtype)),
        }
    }

    pub(super) fn value(&mut self, source: &'p syntax::Expr) -> Done<Value<'p>> {
        self.at(source.span, |lowering| match &source.kind {
            ExprKind::Number { digits, kind } => lowering.number(digits, kind.as_deref()).map(Value::Scalar),
            ExprKind::Logical(truth) => Ok(Value::Scalar((*truth).into())),
            ExprKind::Name(name) => lowering.named(name),
            ExprKind::Apply(applied, arguments) if let Some(name) = applied.name() => lowering.apply(name, arguments),
            // It is a value, and no longer a variable.
            ExprKind::Parenthesized(inner) => match lowering.value(inner)? {
                value @ (Value::Scalar(_) | Value::Computed(..)) => Ok(value),
                variable => lowering.elementwise(vec![variable], |_, mut own| Ok(own.remove(0))),
            },
            ExprKind::Unary(symbol, operand) => lowering.unary(symbol, operand),
            ExprKind::Binary(symbol, left, right) => lowering.binary(symbol, left, right),
            ExprKind::Array(items, spec) => lowering.constructor(items, spec.as_deref()),
            ExprKind::Text { .. } => lowering.unsupported("text"),
            ExprKind::Member(..) | ExprKind::Apply(..) => lowering.unsupported("a component of a derived type"),
            _ => lowering.unsupported("this expression"),
        })
    }

    fn number(&self, digits: &str, kind: Option<&syntax::Expr>) -> Done<Expr> {
        let is_integer = digits.bytes().all(|byte| byte.is_ascii_digit());
        let category = if is_integer { Category::Integer } else { Category::Real };
        let own = Type::scalar(category, Evaluator::new().literal_kind(self.frame.scope, digits, kind));
        let (dtype, text) = (self.dtype_of(&own, digits)?, digits.replace('d', "e"));
        let value = match dtype {
            DType::Float32 => text.parse::<f32>().ok().map(|value| Scalar::Float(value.into())),
            DType::Float64 => text.parse().ok().map(Scalar::Float),
            _ => text.parse().ok().filter(|&value| dtype.wrap(value) == value).map(Scalar::Int),
        };
        value.map(|value| Expr::constant(value, dtype)).ok_or_else(|| self.refusal(format!("`{digits}` is no {dtype}")))
    }

    fn apply(&mut self, name: &Name, arguments: &'p [Argument]) -> Done<Value<'p>> {
        let scope = self.frame.scope;
        let is_data = self.frame.aliases.iter().any(|(own, _)| own == name)
            || matches!(scope.lookup(name), Entity::Symbol(_, symbol) if symbol.shape.is_some());
        if is_data {
            return match self.named(name)? {
                Value::View(whole @ View { is_whole: true, .. }) => {
                    self.subscripted(&whole, arguments).map(Value::View)
                }
                _ => self.refuse(format!("`{name}` is no array")),
            };
        } else if let Some(value) = self.statement_function(name, arguments) {
            return value;
        } else if scope.means_intrinsic(name) {
            return self.intrinsic(name, arguments);
        }
        self.call(name, arguments)?.ok_or_else(|| self.refusal(format!("`{name}` is no function")))
    }

    fn unary(&mut self, symbol: &str, operand: &'p syntax::Expr) -> Done<Value<'p>> {
        let operand = self.value(operand)?;
        let op = match (symbol, operand.dtype() == DType::Bool) {
            ("+", false) => None,
            ("-", false) => Some(UnaryOp::Negate),
            (".not.", true) => Some(UnaryOp::Not),
            _ => return self.unsupported(format!("`{symbol}` of {}", operand.dtype())),
        };
        self.elementwise(vec![operand], move |_, mut own| Ok(op.into_iter().fold(own.remove(0), Expr::unary)))
    }

    fn binary(&mut self, symbol: &str, left: &'p syntax::Expr, right: &'p syntax::Expr) -> Done<Value<'p>> {
        let Some(op) = operator(symbol) else { return self.unsupported(format!("the operator `{symbol}`")) };
        if let ExprKind::Unary(_, signed) = &right.kind
            && matches!(&signed.kind, ExprKind::Binary(inner, ..) if matches!(&**inner, "*" | "/"))
            && matches!(op, BinaryOp::Multiply | BinaryOp::Divide | BinaryOp::Power)
        {
            return self.refuse("compilers differ on a sign right after an operator; add parentheses");
        }
        let left = self.value(left)?;
        if matches!(op, BinaryOp::And | BinaryOp::Or) && left.rank() == 0 && left.dtype() == DType::Bool {
            return self.only(&left).and_then(|left| self.short_circuit(op, left, right));
        }
        let right = self.value(right)?;
        self.elementwise_operation(op, left, right)
    }

    fn elementwise_operation(&mut self, op: BinaryOp, left: Value<'p>, right: Value<'p>) -> Done<Value<'p>> {
        self.elementwise(vec![left, right], move |lowering, mut own| {
            lowering.operation(op, own.remove(0), own.remove(0))
        })
    }

    /// The standard does not promise it, but much code counts on `i > 1 .and. f(a(i - 1))` to stop early.
    fn short_circuit(&mut self, op: BinaryOp, left: Expr, right: &'p syntax::Expr) -> Done<Value<'p>> {
        let matters = if op == BinaryOp::And { left.clone() } else { left.clone().unary(UnaryOp::Not) };
        let (statements, value) = match self.tentative(|lowering| lowering.value(right)) {
            // It may use an optional argument that is absent.
            Err(_) if matters.as_truth() == Some(false) => return Ok(Value::Scalar(left)),
            done => done?,
        };
        if statements.is_empty() || value.rank() > 0 {
            let right = if statements.is_empty() { value } else { self.value(right)? };
            return self.elementwise_operation(op, Value::Scalar(left), right);
        }
        let result = self.holding("", left);
        self.when(matters, |lowering| lowering.condition(right).map(|right| lowering.set(result, right)))?;
        Ok(Value::Scalar(self.read(result)))
    }

    pub(super) fn operation(&mut self, op: BinaryOp, left: Expr, right: Expr) -> Done<Expr> {
        let is_logic = match op {
            BinaryOp::And | BinaryOp::Or => true,
            BinaryOp::Equal | BinaryOp::NotEqual => left.dtype == DType::Bool,
            _ => false,
        };
        if [&left, &right].iter().any(|operand| (operand.dtype == DType::Bool) != is_logic) {
            return self.refuse(format!("this operator does not take {} and {}", left.dtype, right.dtype));
        }
        let dtype = left.dtype.max(right.dtype);
        Ok(match right.as_integer() {
            Some(power)
                if op == BinaryOp::Power
                    && power.unsigned_abs() <= MAX_MULTIPLIED_POWER
                    && (power >= 0 || dtype.is_float()) =>
            {
                let product = self.multiplied(left.cast(dtype), power.unsigned_abs());
                if power < 0 { Expr::number(1, dtype).binary(BinaryOp::Divide, product) } else { product }
            }
            // The launch reasons about conditions in 64 bits, as it does about subscripts.
            _ if op.is_comparison() && dtype.is_integer() && left.is_pure() && right.is_pure() => {
                left.wide().binary(op, right.wide())
            }
            _ => left.cast(dtype).binary(op, right.cast(dtype)),
        })
    }

    fn multiplied(&mut self, base: Expr, power: u64) -> Expr {
        if power < 2 {
            return if power == 0 { Expr::number(1, base.dtype) } else { base };
        }
        let base = self.shared(base);
        let half = self.multiplied(base.clone(), power / 2);
        let half = self.shared(half);
        let square = half.clone().binary(BinaryOp::Multiply, half);
        if power % 2 == 1 { square.binary(BinaryOp::Multiply, base) } else { square }
    }
}
