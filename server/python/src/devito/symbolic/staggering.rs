//! Moves the right side of an equation to the points of its left side.

use std::sync::Arc;

use haloscope_ir::operator::{Access, Derivative, Dimension, Function, Kind, Staggering, Term};

use super::{blurred, functions};

const UNCLEAR: &str = "the staggering is not known here";

/// Places on dimensions, in cells from the grid's points.
pub(super) type Places = [(Arc<Dimension>, f64)];

fn is_on_nodes(function: &Function) -> bool {
    (0..function.axes().len()).all(|axis| function.stagger(axis) == 0.0)
}

fn are_alike(one: &Function, other: &Function) -> bool {
    one.staggering == other.staggering || is_on_nodes(one) && is_on_nodes(other)
}

pub(super) fn stagger_in(function: &Function, dimension: &Arc<Dimension>) -> Option<f64> {
    function.axes().iter().position(|axis| axis.dimension == *dimension).map(|axis| function.stagger(axis))
}

fn places(function: &Function) -> Vec<(Arc<Dimension>, f64)> {
    function.axes().iter().enumerate().map(|(at, axis)| (axis.dimension.clone(), function.stagger(at))).collect()
}

/// Devito's rank of an operand, in hundredths, and the functions that may lead it.
fn ranked(term: &Term) -> Option<(u32, Vec<&Arc<Function>>)> {
    let is_timed = |function: &Function| function.axes().iter().any(|axis| axis.dimension.is_time());
    let parts = match term.kind() {
        Kind::Access(Access { function, .. }) => {
            let rank = match (function.points.is_some(), is_timed(function)) {
                (true, is_timed) => [50, 75][usize::from(is_timed)],
                (false, is_timed) => [110, 200][usize::from(is_timed)] + 10 * u32::from(is_on_nodes(function)),
            };
            return Some((rank, vec![function]));
        }
        Kind::Derivative(own) => return ranked(&own.of),
        Kind::Weighted(_, parts) => Vec::from_iter(parts.first().and_then(ranked)),
        _ => {
            let mut parts = Vec::new();
            term.each_part(&mut |part| parts.extend(ranked(part)));
            parts
        }
    };
    let key = |(rank, leaders): &(u32, Vec<&Arc<Function>>)| (*rank, leaders[0].axes().len());
    let best = parts.iter().map(key).max()?;
    let mut leaders: Vec<_> = parts.iter().filter(|own| key(own) == best).flat_map(|(_, own)| own).copied().collect();
    leaders.dedup();
    let rank = if matches!(term.kind(), Kind::Power(_)) { 0 } else { [50, 75][usize::from(is_timed(leaders[0]))] };
    Some((rank, leaders))
}

/// The functions whose points a term is taken to lie on. Between several, the order of SymPy's operands decides.
pub(crate) fn leading(term: &Term) -> Vec<&Arc<Function>> {
    ranked(term).map_or(Vec::new(), |(_, leaders)| leaders)
}

pub(crate) fn at_points_of(term: &Term, target: &Arc<Function>) -> Term {
    let is_unclear =
        |own: &Arc<Function>| own != target && [own, target].iter().any(|own| own.staggering == Staggering::Unknown);
    match term.kind() {
        Kind::Access(access) if access.is_explicit || access.function.points.is_some() => term.clone(),
        Kind::Access(access) if is_unclear(&access.function) => blurred(term, access.span, UNCLEAR),
        Kind::Access(access) if access.function.interpolation_order == Some(0) => term.clone(),
        Kind::Access(access) => moved(access, target),
        Kind::Derivative(own) if functions(term).into_iter().any(is_unclear) => blurred(term, own.span, UNCLEAR),
        Kind::Derivative(own) => derivative_at(own, target),
        Kind::Weighted(..) | Kind::Unknown(_) => term.clone(),
        _ => term.map(&mut |part| at_points_of(part, target)),
    }
}

fn moved(access: &Access, target: &Function) -> Term {
    let mut access = access.clone();
    for (at, (index, axis)) in access.indices.iter_mut().zip(access.function.axes()).enumerate() {
        let (own, wanted) = (access.function.stagger(at), stagger_in(target, &axis.dimension));
        // Devito finds a staggered function's place only where nothing has shifted it.
        let is_found = index.dimension.as_ref() == Some(&axis.dimension) && (own == 0.0 || index.offset == 0.0);
        if let Some(wanted) = wanted.filter(|_| is_found && !axis.dimension.is_time()) {
            index.offset += wanted - own;
        }
    }
    Kind::Access(access).into()
}

fn derivative_at(own: &Derivative, target: &Arc<Function>) -> Term {
    let leaders = leading(&own.of);
    let is_plain = |function: &Arc<Function>| function.staggering == Staggering::Unspecified;
    let stays = is_plain(target) && leaders.iter().all(|own| is_plain(own))
        || !own.at.is_empty()
        || own.side.is_some()
        || functions(&own.of) == [target]
        || own.of.as_access().is_some_and(|access| are_alike(&access.function, target))
        || own.along.iter().all(|(dimension, ..)| dimension.is_time());
    let with = |of: Term, at| Derivative { of, at, ..own.clone() };
    match own.of.kind() {
        _ if stays => own.clone().into(),
        Kind::Sum(parts) => {
            let mut groups: Vec<(&Staggering, Vec<Term>)> = Vec::new();
            for (part, leader) in parts.iter().filter_map(|part| Some((part, *leading(part).first()?))) {
                match groups.iter_mut().find(|(staggering, _)| **staggering == leader.staggering) {
                    Some((_, group)) => group.push(part.clone()),
                    None => groups.push((&leader.staggering, vec![part.clone()])),
                }
            }
            if groups.len() <= 1 {
                return with(own.of.clone(), places(target)).into();
            }
            let bare =
                parts.iter().filter(|part| leading(part).is_empty()).map(|part| with(part.clone(), Vec::new()).into());
            let staggered =
                groups.into_iter().map(|(_, group)| derivative_at(&with(Term::sum(group), Vec::new()), target));
            Term::sum(staggered.chain(bare))
        }
        Kind::Product(_) if leaders.iter().any(|other| places_differ(other, leaders[0])) => {
            blurred(&own.of, own.span, "the factors under this derivative are staggered differently, and neither leads")
        }
        Kind::Product(parts) if let Some(leader) = leaders.first() => {
            let gathered = parts.iter().map(|part| match part.kind() {
                Kind::Derivative(_) => part.clone(),
                _ => at_points_of(part, leader),
            });
            with(Term::product(gathered), places(target)).into()
        }
        _ => with(own.of.clone(), places(target)).into(),
    }
}

fn places_differ(one: &Function, other: &Function) -> bool {
    places(one).iter().any(|(dimension, own)| stagger_in(other, dimension).is_some_and(|other| other != *own))
}

/// What a derivative is taken of, at the places that it has on the dimensions which it is not along.
pub(super) fn interpolated(term: &Term, at: &Places, around: &Derivative) -> Term {
    let wanted = |dimension: &Arc<Dimension>| at.iter().find(|(own, _)| own == dimension).map(|&(_, place)| place);
    let placed = |access: &Access| {
        let mut access = access.clone();
        for (axis, index) in access.indices.iter_mut().enumerate().filter(|_| !access.is_explicit) {
            if let Some(place) = index.dimension.as_ref().and_then(wanted) {
                index.offset = place - access.function.stagger(axis);
            }
        }
        access
    };
    match term.kind() {
        _ if at.is_empty() => term.clone(),
        Kind::Access(access) => Kind::Access(placed(access)).into(),
        Kind::Derivative(own) => {
            let others = at.iter().filter(|(dimension, _)| own.along.iter().all(|(along, ..)| along != dimension));
            Derivative { of: interpolated(&own.of, &Vec::from_iter(others.cloned()), around), ..*own.clone() }.into()
        }
        Kind::Product(parts) => {
            let is_elsewhere = |part: &Term| {
                !matches!(part.kind(), Kind::Derivative(_))
                    && part.any(&|inner| inner.as_access().is_some_and(|access| placed(access) != *access))
            };
            let (elsewhere, here): (Vec<_>, Vec<_>) = parts.iter().cloned().partition(is_elsewhere);
            if elsewhere.is_empty() {
                return term.clone();
            }
            let orders =
                functions(term).into_iter().map(|own| own.interpolation_order.filter(|&own| own > 0).unwrap_or(2));
            let accuracy = orders.min();
            let along = at.iter().map(|(dimension, _)| (dimension.clone(), 0, accuracy)).collect();
            let (of, at, span) = (Term::product(elsewhere), at.to_vec(), around.span);
            let mean = Derivative { of, along, side: None, is_transposed: false, at, weights: None, span };
            Term::product(here.into_iter().chain([mean.into()]))
        }
        _ => term.map(&mut |part| interpolated(part, at, around)),
    }
}
