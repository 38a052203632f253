//! Sums, products and powers, simplified as far as SymPy does unasked. What cancels there is never read.

use std::collections::HashMap;
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::{Kind, Term};

impl From<i64> for Term {
    fn from(value: i64) -> Term {
        Kind::Integer(value).into()
    }
}

impl From<f64> for Term {
    fn from(value: f64) -> Term {
        Kind::Real(value).into()
    }
}

/// Of two numbers. Integers stay exact for as long as they fit.
fn folded(left: &Term, right: &Term, exact: fn(i64, i64) -> Option<i64>, real: fn(f64, f64) -> f64) -> Term {
    let whole = left.as_integer().zip(right.as_integer()).and_then(|(left, right)| exact(left, right));
    whole.map_or_else(|| real(left.as_number().unwrap_or(0.0), right.as_number().unwrap_or(0.0)).into(), Term::from)
}

fn added(left: &Term, right: &Term) -> Term {
    folded(left, right, i64::checked_add, f64::add)
}

/// Adds up the numbers of equal terms, and keeps the order in which they first come.
fn collected(pairs: Vec<(Term, Term)>) -> impl Iterator<Item = (Term, Term)> {
    let (mut all, mut places) = (Vec::<(Term, Term)>::new(), HashMap::new());
    for (term, number) in pairs {
        let place = *places.entry(term.clone()).or_insert(all.len());
        match all.get_mut(place) {
            Some(own) => own.1 = added(&own.1, &number),
            None => all.push((term, number)),
        }
    }
    all.into_iter().filter(|(_, number)| number.as_number() != Some(0.0))
}

fn joined(mut parts: Vec<Term>, neutral: i64, kind: fn(Vec<Term>) -> Kind) -> Term {
    if parts.len() > 1 { kind(parts).into() } else { parts.pop().unwrap_or(neutral.into()) }
}

impl Term {
    /// What it is the sum of.
    pub fn summands(&self) -> &[Term] {
        if let Kind::Sum(parts) = self.kind() { parts } else { std::slice::from_ref(self) }
    }

    /// What it is the product of.
    pub fn factors(&self) -> &[Term] {
        if let Kind::Product(parts) = self.kind() { parts } else { std::slice::from_ref(self) }
    }

    /// What it is a multiple of, and that number.
    pub fn split_number(&self) -> (Term, Term) {
        match self.factors() {
            [number, rest @ ..] if number.as_number().is_some() => {
                (joined(rest.to_vec(), 1, Kind::Product), number.clone())
            }
            _ => (self.clone(), 1.into()),
        }
    }

    pub fn sum(terms: impl IntoIterator<Item = Term>) -> Term {
        let mut pairs = Vec::new();
        terms.into_iter().for_each(|term| pairs.extend(term.summands().iter().map(Term::split_number)));
        let parts = collected(pairs).map(|(term, number)| if number == 1.into() { term } else { number * term });
        joined(parts.collect(), 0, Kind::Sum)
    }

    pub fn product(terms: impl IntoIterator<Item = Term>) -> Term {
        let (mut number, mut pairs) = (Term::from(1), Vec::new());
        for term in terms {
            for factor in term.factors() {
                match factor.kind() {
                    Kind::Integer(_) | Kind::Real(_) => number = folded(&number, factor, i64::checked_mul, f64::mul),
                    Kind::Power([base, exponent]) if exponent.as_integer().is_some() => {
                        pairs.push((base.clone(), exponent.clone()));
                    }
                    _ => pairs.push((factor.clone(), 1.into())),
                }
            }
        }
        let mut parts: Vec<_> = collected(pairs).map(|(base, exponent)| base.power(exponent)).collect();
        match (number.as_number(), &parts[..]) {
            (Some(0.0), _) => return 0.into(),
            (Some(1.0), [_, ..]) => {}
            (_, [only]) if only.summands().len() > 1 => {
                return Term::sum(only.summands().iter().map(|part| number.clone() * part.clone()));
            }
            _ => parts.insert(0, number),
        }
        joined(parts, 1, Kind::Product)
    }

    pub fn power(self, exponent: Term) -> Term {
        match (self.kind(), exponent.as_integer()) {
            (_, Some(0)) => 1.into(),
            (_, Some(1)) => self,
            (Kind::Integer(_) | Kind::Real(_), _) if exponent.as_number().is_some() => {
                folded(&self, &exponent, |base, exponent| base.checked_pow(exponent.try_into().ok()?), f64::powf)
            }
            (Kind::Product(parts), Some(_)) => {
                Term::product(parts.iter().map(|own| own.clone().power(exponent.clone())))
            }
            (Kind::Power([base, inner]), Some(_)) if inner.as_integer().is_some() => {
                base.clone().power(inner.clone() * exponent)
            }
            _ => Kind::Power([self, exponent]).into(),
        }
    }
}

impl Add for Term {
    type Output = Term;

    fn add(self, other: Term) -> Term {
        Term::sum([self, other])
    }
}

impl Neg for Term {
    type Output = Term;

    fn neg(self) -> Term {
        Term::from(-1) * self
    }
}

impl Sub for Term {
    type Output = Term;

    fn sub(self, other: Term) -> Term {
        Term::sum([self, other.neg()])
    }
}

impl Mul for Term {
    type Output = Term;

    fn mul(self, other: Term) -> Term {
        Term::product([self, other])
    }
}

impl Div for Term {
    type Output = Term;

    fn div(self, other: Term) -> Term {
        Term::product([self, other.power((-1).into())])
    }
}
