//! The values of an operator's terms, in the types that Devito's C gives them.

use std::collections::BTreeMap;

use haloscope_ir::exact::{Expr, ExprKind, Function};
use haloscope_ir::operator::{Kind, Term};
use haloscope_ir::{BinaryOp, DType, Intrinsic, Scalar, UnaryOp};

use super::routine::{Builder, Lowered, refusal};

/// By SymPy's name.
fn intrinsic(name: &str) -> Option<Intrinsic> {
    Intrinsic::from_name(match name {
        "Abs" => "abs",
        "ceiling" => "ceil",
        "ln" => "log",
        _ => name,
    })
}

/// The widest type of float that the terms read, or `least`. `None` where they are all whole.
fn float_type(terms: &[Term], least: DType) -> Option<DType> {
    let mut widest = None;
    for term in terms {
        let own = match term.kind() {
            Kind::Integer(_) | Kind::Dimension(_) => None,
            Kind::Access(access) => access.function.dtype.filter(|dtype| dtype.is_float()),
            Kind::Symbol(symbol) => symbol.dtype.filter(|dtype| dtype.is_float()),
            Kind::Call(name, _) if name == "INT" => None,
            Kind::Call(name, parts) if ["Min", "Max", "Mod", "Abs", "sign"].contains(&name.as_str()) => {
                float_type(parts, least)
            }
            Kind::Sum(parts) | Kind::Product(parts) => float_type(parts, least),
            Kind::Power([base, exponent]) if exponent.as_integer() > Some(0) => {
                float_type(std::slice::from_ref(base), least)
            }
            _ => {
                let mut widest = Some(least);
                term.each_part(&mut |part| widest = widest.max(float_type(std::slice::from_ref(part), least)));
                widest
            }
        };
        widest = widest.max(own);
    }
    widest
}

/// Whether it is the same at every point, so that a compiler computes it outside the loops.
fn is_uniform(term: &Term) -> bool {
    !term.any(&|part| matches!(part.kind(), Kind::Access(_) | Kind::Dimension(_)))
}

fn joined(op: BinaryOp, parts: impl IntoIterator<Item = Expr>) -> Option<Expr> {
    let mut parts: Vec<_> = parts.into_iter().collect();
    // Pairwise, so that a long sum does not nest deep.
    while parts.len() > 1 {
        let mut rest = parts.into_iter();
        let pair = || rest.next().map(|left| rest.next().into_iter().fold(left, |left, right| left.binary(op, right)));
        parts = std::iter::from_fn(pair).collect();
    }
    parts.pop()
}

impl Builder {
    /// The value for a target of type `dtype`, which it may still have to be cast to.
    pub(super) fn assigned(&mut self, term: &Term, dtype: DType) -> Lowered<Expr> {
        let least = if dtype.is_float() { dtype } else { DType::Float32 };
        let own = float_type(std::slice::from_ref(term), least);
        self.value(term, if dtype.is_float() { own.unwrap_or(dtype).max(dtype) } else { own.unwrap_or(DType::Int64) })
    }

    pub(super) fn index(&mut self, term: &Term) -> Lowered<Expr> {
        Ok(self.assigned(term, DType::Int64)?.cast(DType::Int64))
    }

    pub(super) fn condition(&mut self, term: &Term) -> Lowered<Expr> {
        match term.kind() {
            Kind::Relation(op @ (BinaryOp::And | BinaryOp::Or), [left, right]) => {
                Ok(self.condition(left)?.binary(*op, self.condition(right)?))
            }
            Kind::Relation(op, sides) => {
                let dtype = float_type(sides, DType::Float32).unwrap_or(DType::Int64);
                Ok(self.value(&sides[0], dtype)?.binary(*op, self.value(&sides[1], dtype)?))
            }
            Kind::Call(name, parts) if let ("Not", [only]) = (name.as_str(), &parts[..]) => {
                Ok(self.condition(only)?.unary(UnaryOp::Not))
            }
            _ => self.condition(&Kind::Relation(BinaryOp::NotEqual, [term.clone(), 0.into()]).into()),
        }
    }

    fn values(&mut self, terms: &[Term], dtype: DType) -> Lowered<Vec<Expr>> {
        terms.iter().map(|term| self.value(term, dtype)).collect()
    }

    fn value(&mut self, term: &Term, dtype: DType) -> Lowered<Expr> {
        let zero = Expr::number(0, dtype);
        Ok(match term.kind() {
            Kind::Integer(value) => Expr::number(*value, dtype),
            Kind::Real(value) => Expr::constant(Scalar::Float(*value), dtype),
            Kind::Symbol(symbol) => self.given(&symbol.name, symbol.dtype.unwrap_or(dtype)).cast(dtype),
            Kind::Dimension(dimension) => self.point(dimension)?.cast(dtype),
            Kind::Access(access) => {
                let kind = ExprKind::Element(Box::new(self.element(access)?));
                Expr { dtype: access.function.dtype.unwrap_or(dtype), kind }.cast(dtype)
            }
            Kind::Sum(parts) if dtype.is_float() => {
                let (parts, numbers): (Vec<_>, Vec<_>) = parts.iter().map(Term::split_number).unzip();
                let weights: Vec<_> = numbers.iter().filter_map(Term::as_number).collect();
                self.weighted(&weights, &parts, dtype)?.unwrap_or(zero)
            }
            Kind::Sum(parts) => joined(BinaryOp::Add, self.values(parts, dtype)?).unwrap_or(zero),
            Kind::Product(_) | Kind::Power(_) => self.product(term.factors(), dtype)?,
            Kind::Weighted(weights, parts) => self.weighted(weights, parts, dtype)?.unwrap_or(zero),
            Kind::Relation(..) => self.condition(term)?.cast(dtype),
            Kind::Call(name, parts) => self.call(name, parts, dtype)?,
            Kind::Derivative(own) => return refusal(own.span, "this derivative is not expanded"),
            Kind::Unknown(own) => return refusal(own.span, own.reason.as_str()),
        })
    }

    /// Points of equal weight are added first, which nearly halves the products of a centred difference.
    fn weighted(&mut self, weights: &[f64], parts: &[Term], dtype: DType) -> Lowered<Option<Expr>> {
        let mut groups = BTreeMap::<u64, (f64, Vec<Expr>)>::new();
        for (&weight, value) in weights.iter().zip(self.values(parts, dtype)?) {
            let (shared, values) = groups.entry(weight.abs().to_bits()).or_insert((weight, Vec::new()));
            values.push(if weight == *shared { value } else { value.unary(UnaryOp::Negate) });
        }
        let scaled = |(weight, values)| match (weight, joined(BinaryOp::Add, values)?) {
            (1.0, sum) => Some(sum),
            (-1.0, sum) => Some(sum.unary(UnaryOp::Negate)),
            (weight, sum) => Some(Expr::constant(Scalar::Float(weight), dtype).binary(BinaryOp::Multiply, sum)),
        };
        Ok(joined(BinaryOp::Add, groups.into_values().filter_map(scaled)))
    }

    /// What is uniform makes one factor, and the rest has at most one division.
    fn product(&mut self, factors: &[Term], dtype: DType) -> Lowered<Expr> {
        let (mut uniform, mut above, mut below) = (Vec::new(), Vec::new(), Vec::new());
        let one = || Expr::number(1, dtype);
        for factor in factors {
            let (value, divides) = match factor.kind() {
                Kind::Power([base, exponent]) => match exponent.as_number().filter(|&own| own < 0.0) {
                    Some(_) => (self.power(base, &-exponent.clone(), dtype)?, true),
                    None => (self.power(base, exponent, dtype)?, false),
                },
                _ => (self.value(factor, dtype)?, false),
            };
            match (is_uniform(factor), divides) {
                (true, true) => uniform.push(one().binary(BinaryOp::Divide, value)),
                (true, false) => uniform.push(value),
                (false, true) => below.push(value),
                (false, false) => above.push(value),
            }
        }
        let [uniform, above, below] = [uniform, above, below].map(|parts| joined(BinaryOp::Multiply, parts));
        let above = joined(BinaryOp::Multiply, uniform.into_iter().chain(above)).unwrap_or_else(one);
        Ok(below.into_iter().fold(above, |above, below| above.binary(BinaryOp::Divide, below)))
    }

    fn power(&mut self, base: &Term, exponent: &Term, dtype: DType) -> Lowered<Expr> {
        let base = self.value(base, dtype)?;
        Ok(match exponent.as_number() {
            Some(1.0) => base,
            Some(0.5) => base.intrinsic(Intrinsic::Sqrt),
            _ => base.binary(BinaryOp::Power, self.value(exponent, dtype)?),
        })
    }

    fn call(&mut self, name: &str, parts: &[Term], dtype: DType) -> Lowered<Expr> {
        let zero = || Expr::number(0, dtype);
        Ok(match (name, parts, intrinsic(name)) {
            (_, [only], Some(function)) => self.value(only, dtype)?.intrinsic(function),
            ("INT", [only], _) => self.index(only)?.cast(dtype),
            ("Min", ..) => joined(BinaryOp::Min, self.values(parts, dtype)?).unwrap_or_else(zero),
            ("Max", ..) => joined(BinaryOp::Max, self.values(parts, dtype)?).unwrap_or_else(zero),
            ("Mod", [left, right], _) => {
                self.value(left, dtype)?.function(Function::Remainder, self.value(right, dtype)?)
            }
            ("atan2", [left, right], _) => {
                self.value(left, dtype)?.function(Function::Atan2, self.value(right, dtype)?)
            }
            ("sign", [only], _) => {
                let value = self.value(only, dtype)?;
                let [above, below] =
                    [BinaryOp::Greater, BinaryOp::Less].map(|op| value.clone().binary(op, zero()).cast(dtype));
                above.binary(BinaryOp::Subtract, below)
            }
            ("Piecewise", [value, condition, rest @ ..], _) => {
                let otherwise = if rest.is_empty() { zero() } else { self.call(name, rest, dtype)? };
                self.condition(condition)?.select(self.value(value, dtype)?, otherwise)
            }
            _ => return refusal(self.span, format!("no executor has the function `{name}`")),
        })
    }
}
