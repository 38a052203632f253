//! `solve`, for an unknown that enters linearly.

use haloscope_ir::Span;
use haloscope_ir::operator::{Kind, Term};

use super::{Expansion, blurred, bounded};

/// The value of `target` that makes `residual` zero.
pub(crate) fn solve(residual: &Term, target: &Term, expansion: &mut Expansion, span: Span) -> Term {
    let is_solvable = |(factor, _): &(Term, Term)| factor.as_number() != Some(0.0);
    // Derivatives in space stay whole if they can, so that they can still be moved to the points of the left side.
    let found = split(&in_time(residual, expansion), target, true).filter(is_solvable);
    match found.or_else(|| split(&expansion.expand(residual), target, false).filter(is_solvable)) {
        Some((factor, rest)) => bounded(-rest / factor, span),
        None => blurred(residual, span, "`solve` is followed only for an unknown that enters linearly"),
    }
}

fn in_time(term: &Term, expansion: &mut Expansion) -> Term {
    match term.kind() {
        Kind::Derivative(own) if own.along.iter().any(|(dimension, ..)| dimension.is_time()) => expansion.expand(term),
        Kind::Sum(_) | Kind::Product(_) => term.map(&mut |part| in_time(part, expansion)),
        _ => term.clone(),
    }
}

/// The factor of `target`, and the rest. If `is_lenient`, a use that is not linear counts as known, as it does in Devito.
fn split(term: &Term, target: &Term, is_lenient: bool) -> Option<(Term, Term)> {
    let has_target = |term: &Term| term.any(&|part| part == target);
    let each =
        |parts: &[Term]| parts.iter().map(|part| split(part, target, is_lenient)).collect::<Option<(Vec<_>, Vec<_>)>>();
    match term.kind() {
        _ if term == target => Some((1.into(), 0.into())),
        _ if !has_target(term) => Some((0.into(), term.clone())),
        Kind::Sum(parts) => each(parts).map(|(factors, rests)| (Term::sum(factors), Term::sum(rests))),
        Kind::Weighted(weights, parts) => {
            let (factors, rests) = each(parts)?;
            let factor = Term::sum(factors.into_iter().zip(weights).map(|(own, &weight)| own * weight.into()));
            let (weights, rests) = weights.iter().zip(rests).filter(|(_, own)| own.as_number() != Some(0.0)).unzip();
            Some((factor, Kind::Weighted(weights, rests).into()))
        }
        Kind::Product(parts) => {
            let (with, without): (Vec<_>, Vec<_>) = parts.iter().cloned().partition(has_target);
            let ([only], scale) = (&with[..], Term::product(without)) else { return None };
            split(only, target, is_lenient).map(|(factor, rest)| (factor * scale.clone(), rest * scale))
        }
        _ => is_lenient.then(|| (0.into(), term.clone())),
    }
}
