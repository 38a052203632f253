//! Replaces parts of a term, in its indices too.

use std::sync::Arc;

use haloscope_ir::operator::{Access, Axis, Dimension, Index, Kind, Term};

use super::blurred;

/// Keeps all arithmetic on offsets exact.
const MAX_OFFSET: f64 = 1e9;

/// The index that a term stands for on an axis. There, a spacing counts as one cell.
pub(crate) fn index(term: &Term, axis: &Arc<Dimension>) -> Index {
    let parts = term.summands();
    let dimensions = || parts.iter().filter_map(Term::as_dimension);
    let dimension = dimensions().find(|own| own.root().name == axis.root().name).or(dimensions().next());
    let (mut offset, mut rest) = (0.0, Vec::new());
    for part in parts.iter().filter(|part| dimension.is_none() || part.as_dimension() != dimension) {
        let cells = part.as_number().or_else(|| (part.clone() / axis.spacing.clone()).as_number());
        match cells.filter(|cells| cells.abs() < MAX_OFFSET) {
            Some(cells) => offset += cells,
            None if axis.spacing.as_number().is_some() => rest.push(part.clone()),
            None => rest.push(substitute(part, &[(axis.spacing.clone(), 1.into())])),
        }
    }
    Index { dimension: dimension.cloned(), offset, rest: (!rest.is_empty()).then(|| Term::sum(rest)) }
}

/// All at once.
pub(crate) fn substitute(term: &Term, pairs: &[(Term, Term)]) -> Term {
    let replacement = |term: &Term| pairs.iter().find(|(old, _)| old == term).map(|(_, new)| new);
    if let Some(new) = replacement(term) {
        return new.clone();
    }
    let is_changed = |term: &Term| term.any(&|part| replacement(part).is_some());
    match term.kind() {
        Kind::Access(access) => {
            let moved = |(own, axis): (&Index, &Axis)| {
                let is_moved = pairs
                    .iter()
                    .any(|(old, _)| old.as_dimension().is_some_and(|old| Some(old) == own.dimension.as_ref()));
                match is_moved || own.rest.as_ref().is_some_and(is_changed) {
                    true => index(&substitute(&own.to_term(), pairs), &axis.dimension),
                    false => own.clone(),
                }
            };
            let indices = access.indices.iter().zip(access.function.axes()).map(moved).collect();
            Kind::Access(Access { indices, function: access.function.clone(), ..*access }).into()
        }
        Kind::Derivative(own)
            if own.along.iter().any(|(dimension, ..)| {
                replacement(&dimension.into())
                    .is_some_and(|new| index(new, dimension).dimension.as_ref() != Some(dimension))
            }) =>
        {
            blurred(&substitute(&own.of, pairs), own.span, "the dimension of this derivative is replaced")
        }
        _ => term.map(&mut |part| substitute(part, pairs)),
    }
}

pub(crate) fn shifted(term: &Term, dimension: &Arc<Dimension>, cells: Term) -> Term {
    let own = Term::from(dimension);
    substitute(term, &[(own.clone(), own + cells * dimension.spacing.clone())])
}
