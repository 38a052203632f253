//! The values of integer and logical constants, and so of kinds.

use haloscope_ir::Scalar;

use crate::syntax::{Argument, Attributes, Category, Expr, ExprKind, TypeSpec};
use crate::{Entity, ScopeRef, intrinsics};

/// Constants can refer to each other in a circle, or twice at each of many levels.
const MAX_STEPS: usize = 2000;

pub(crate) struct Evaluator(usize);

impl ScopeRef<'_> {
    pub fn constant(self, expr: &Expr) -> Option<Scalar> {
        Evaluator::new().value(self, expr)
    }

    pub fn integer(self, expr: &Expr) -> Option<i64> {
        Evaluator::new().integer(self, expr)
    }
}

impl Evaluator {
    pub fn new() -> Evaluator {
        Evaluator(MAX_STEPS)
    }

    fn integer(&mut self, scope: ScopeRef<'_>, expr: &Expr) -> Option<i64> {
        if let Scalar::Int(value) = self.value(scope, expr)? { Some(value) } else { None }
    }

    pub fn kind(&mut self, scope: ScopeRef<'_>, spec: &TypeSpec) -> Option<i64> {
        match &spec.kind {
            Some(kind) => self.given_kind(scope, kind),
            None if spec.is_double => Some(8),
            None => Some(if spec.category == Category::Character { 1 } else { 4 }),
        }
    }

    /// One name, such as `wp`, is the kind of most declarations and literals, so its value is kept.
    fn given_kind(&mut self, scope: ScopeRef<'_>, kind: &Expr) -> Option<i64> {
        // With part of the steps spent, the answer could depend on who asks.
        let Some(name) = kind.name().filter(|_| self.0 == MAX_STEPS) else { return self.integer(scope, kind) };
        let (kinds, key) = (&scope.program.kinds, (scope.id(), name.clone()));
        let known = kinds.get(&key).map(|known| *known);
        known.unwrap_or_else(|| {
            let value = self.integer(scope, kind);
            kinds.insert(key, value);
            value
        })
    }

    /// The kind of a literal.
    pub fn literal_kind(&mut self, scope: ScopeRef<'_>, digits: &str, kind: Option<&Expr>) -> Option<i64> {
        kind.map_or(
            Some(if digits.contains('d') {
                8
            } else if digits.contains('q') {
                16
            } else {
                4
            }),
            |kind| self.given_kind(scope, kind),
        )
    }

    fn value(&mut self, scope: ScopeRef<'_>, expr: &Expr) -> Option<Scalar> {
        self.0 = self.0.checked_sub(1)?;
        let integer = match &expr.kind {
            ExprKind::Logical(value) => return Some(Scalar::Bool(*value)),
            ExprKind::Parenthesized(inner) => return self.value(scope, inner),
            ExprKind::Number { digits, .. } => digits.parse().ok(),
            ExprKind::Name(name) => match scope.lookup(name) {
                Entity::Symbol(owner, symbol) if symbol.has(Attributes::PARAMETER) && symbol.shape.is_none() => {
                    let category = owner.type_spec_of(symbol)?.category;
                    return self
                        .value(owner, symbol.value.as_ref()?)
                        .filter(|_| matches!(category, Category::Integer | Category::Logical));
                }
                Entity::Foreign { module, name } if intrinsics::is_module(&module.name) => intrinsics::constant(&name),
                _ => None,
            },
            ExprKind::Unary(operator, operand) => match (operator.as_str(), self.value(scope, operand)?) {
                (".not.", Scalar::Bool(value)) => return Some(Scalar::Bool(!value)),
                ("-", Scalar::Int(value)) => value.checked_neg(),
                ("+", Scalar::Int(value)) => Some(value),
                _ => None,
            },
            ExprKind::Binary(operator, left, right) => {
                let (left, right) = (self.integer(scope, left)?, self.integer(scope, right)?);
                match operator.as_str() {
                    "+" => left.checked_add(right),
                    "-" => left.checked_sub(right),
                    "*" => left.checked_mul(right),
                    "/" => left.checked_div(right),
                    "**" => left.checked_pow(right.try_into().ok()?),
                    _ => None,
                }
            }
            ExprKind::Apply(function, arguments) => {
                self.intrinsic(scope, function.name().filter(|name| scope.means_intrinsic(name))?, arguments)
            }
            _ => None,
        };
        integer.map(Scalar::Int)
    }

    fn intrinsic(&mut self, scope: ScopeRef<'_>, name: &str, arguments: &[Argument]) -> Option<i64> {
        if name == "kind" {
            return self.kind_of(scope, &arguments.first()?.value);
        }
        let values =
            arguments.iter().map(|argument| self.integer(scope, &argument.value)).collect::<Option<Vec<_>>>()?;
        let given = |position: usize, keyword: &str| {
            let is_it = |(index, argument): &(usize, &Argument)| {
                argument.keyword.as_ref().map_or(*index == position, |own| own.name == keyword)
            };
            arguments.iter().enumerate().find(is_it).map_or(0, |(index, _)| values[index])
        };
        match (name, &values[..]) {
            ("max", _) => values.iter().copied().max(),
            ("min", _) => values.iter().copied().min(),
            ("abs", [value]) => value.checked_abs(),
            ("mod", [value, divisor]) => value.checked_rem(*divisor),
            ("selected_int_kind", [range]) => [(2, 1), (4, 2), (9, 4), (18, 8), (38, 16)]
                .into_iter()
                .find(|(most, _)| range <= most)
                .map(|(_, kind)| kind),
            ("selected_real_kind", _) => {
                let fits =
                    |&(precision, range, _): &(i64, i64, i64)| given(0, "p") <= precision && given(1, "r") <= range;
                [(6, 37, 4), (15, 307, 8), (18, 4931, 10), (33, 4931, 16)].into_iter().find(fits).map(|(.., kind)| kind)
            }
            _ => None,
        }
    }

    fn kind_of(&mut self, scope: ScopeRef<'_>, expr: &Expr) -> Option<i64> {
        self.0 = self.0.checked_sub(1)?;
        match &expr.kind {
            ExprKind::Number { digits, kind } => self.literal_kind(scope, digits, kind.as_deref()),
            ExprKind::Logical(_) => Some(4),
            ExprKind::Text { .. } => Some(1),
            ExprKind::Unary(_, inner) | ExprKind::Parenthesized(inner) => self.kind_of(scope, inner),
            ExprKind::Other(parts) => self.kind_of(scope, parts.first()?),
            ExprKind::Name(name) => {
                let Entity::Symbol(owner, symbol) = scope.lookup(name) else { return None };
                self.kind(owner, &*owner.type_spec_of(symbol)?)
            }
            _ => None,
        }
    }
}
