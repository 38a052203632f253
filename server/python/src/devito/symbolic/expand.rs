//! Turns derivatives, and values between a function's points, into weighted sums of whole indices.

use std::sync::Arc;

use haloscope_ir::operator::{Access, Derivative, Dimension, Doubt, Kind, Staggering, Term};

use super::staggering::{interpolated, stagger_in};
use super::weights::{rounded, weights};
use super::{MAX_SIZE, blurred, bounded, leading, shifted, too_large};

const MAX_ORDER: i64 = 64;
/// The nodes that all the expansions of one file may make.
const MAX_WORK: u64 = 2_000_000;

#[derive(Default)]
pub(crate) struct Expansion {
    work: u64,
}

impl Expansion {
    pub fn expand(&mut self, term: &Term) -> Term {
        match term.kind() {
            Kind::Derivative(own) => self.derivative(own),
            Kind::Access(access) if access.indices.iter().any(|index| index.offset.fract() != 0.0) => {
                self.between(access)
            }
            _ => term.map(&mut |part| self.expand(part)),
        }
    }

    fn derivative(&mut self, own: &Derivative) -> Term {
        let is_across = |(dimension, _): &&(Arc<Dimension>, f64)| {
            !dimension.is_time() && own.along.iter().all(|(along, ..)| along != dimension)
        };
        let across: Vec<_> = own.at.iter().filter(is_across).cloned().collect();
        let mut term = self.expand(&interpolated(&own.of, &across, own));
        for (dimension, order, accuracy) in &own.along {
            term = match accuracy {
                _ if term.as_number().is_some() => return if *order == 0 { term } else { 0.into() },
                Some(accuracy @ 0..=MAX_ORDER) if *order <= MAX_ORDER => {
                    self.difference(&term, own, dimension, *order, *accuracy)
                }
                _ => {
                    let reason = "the order of this derivative is not known";
                    shifted(&term, dimension, Term::unknown(Doubt::Number, own.span, reason, Vec::new()))
                }
            };
        }
        bounded(term, own.span)
    }

    fn difference(&mut self, term: &Term, own: &Derivative, along: &Arc<Dimension>, order: i64, accuracy: i64) -> Term {
        let (leaders, place) = (leading(term), own.at.iter().find(|(dimension, _)| dimension == along));
        let staggers: Vec<_> = leaders.iter().map(|leader| stagger_in(leader, along).unwrap_or(0.0)).collect();
        let stagger = staggers.first().copied().unwrap_or(0.0);
        if (place.is_some() || own.is_transposed) && staggers.iter().any(|&other| other != stagger) {
            return blurred(
                term,
                own.span,
                "the terms under this derivative are staggered differently, and none leads",
            );
        }
        let centre = place.map_or(0.0, |(_, place)| place - stagger);
        if order == 0 && centre == 0.0 {
            return term.clone();
        }
        // A first derivative of the second order takes only two points.
        let accuracy = if (order, accuracy, own.side) == (1, 2, None) { 1 } else { accuracy };
        let radius = own.weights.as_ref().map_or(accuracy as f64, |given| given.len() as f64) / 2.0;
        let [mut first, mut last] =
            [(centre - radius).ceil(), (centre + radius).floor()].map(|end| end as i64 + own.side.unwrap_or(0));
        if first == last {
            let is_staggered = leaders.first().is_some_and(|leader| leader.staggering != Staggering::Unspecified);
            if is_staggered && !along.is_time() { first -= 1 } else { last += 1 }
        }
        let cost = u64::from(term.size()) * (last - first + 1).unsigned_abs();
        if cost > MAX_SIZE.into() || self.work + cost > MAX_WORK {
            return too_large(own.span);
        }
        self.work += cost;
        let points: Vec<_> = (first..=last).map(|point| point as f64).collect();
        let at =
            |point: f64| shifted(term, along, if own.is_transposed { -point - 2.0 * stagger } else { point }.into());
        let weights = match own.weights.as_ref().filter(|given| given.len() == points.len()) {
            None => weights(order as usize, &points, centre),
            Some(given) => match given.iter().map(|weight| weight.as_number().map(rounded)).collect() {
                Some(numbers) => numbers,
                None => return Term::sum(given.iter().zip(points).map(|(weight, point)| weight.clone() * at(point))),
            },
        };
        let used = weights.into_iter().zip(points).filter(|(weight, _)| *weight != 0.0);
        let (weights, terms): (Vec<_>, _) = used.map(|(weight, point)| (weight, at(point))).unzip();
        let sum = if weights.is_empty() { 0.into() } else { Term::from(Kind::Weighted(weights, terms)) };
        sum * along.spacing.clone().power((-order).into())
    }

    /// A mean of the points around.
    fn between(&mut self, access: &Access) -> Term {
        let (function, span) = (&access.function, access.span);
        let (mut centre, mut at) = (access.clone(), Vec::new());
        for (axis, index) in centre.indices.iter_mut().enumerate().filter(|(_, index)| index.offset.fract() != 0.0) {
            match &index.dimension {
                Some(dimension) if !access.is_explicit && *dimension == function.axes()[axis].dimension => {
                    at.push((dimension.clone(), index.offset + function.stagger(axis)));
                }
                _ => index.rest = Some(Term::unknown(Doubt::Number, span, "this index is not whole", Vec::new())),
            }
            index.offset = 0.0;
        }
        let of = Term::from(Kind::Access(centre));
        let (accuracy, factor) = match function.interpolation_order {
            Some(0) => return of,
            Some(order) => (order, 1.into()),
            None => (2, Term::unknown(Doubt::Number, span, "only the arithmetic mean is modelled", Vec::new())),
        };
        let along = at.iter().map(|(dimension, _)| (dimension.clone(), 0, Some(accuracy))).collect();
        factor * self.derivative(&Derivative { of, along, side: None, is_transposed: false, at, weights: None, span })
    }
}
