//! What Devito and SymPy do to expressions before any loop exists.

mod expand;
mod solve;
mod staggering;
mod substitute;
mod weights;

use std::sync::Arc;

use haloscope_ir::Span;
use haloscope_ir::operator::{Doubt, Function, Kind, Term};

pub(super) use expand::Expansion;
pub(super) use solve::solve;
pub(super) use staggering::{at_points_of, leading};
pub(super) use substitute::{index, shifted, substitute};

/// In nodes. The widest anisotropic stencils in three dimensions have a tenth of this.
const MAX_SIZE: u32 = 200_000;
const MAX_DEPTH: u32 = 200;

fn too_large(span: Span) -> Term {
    let reason = format!("this expression has more than {MAX_SIZE} operations, or nests more than {MAX_DEPTH} deep");
    Term::unknown(Doubt::Anything, span, reason, Vec::new())
}

pub(super) fn bounded(term: Term, span: Span) -> Term {
    if term.size() > MAX_SIZE || term.depth() > MAX_DEPTH { too_large(span) } else { term }
}

/// Each one once.
pub(super) fn functions(term: &Term) -> Vec<&Arc<Function>> {
    let mut found = Vec::new();
    term.walk(&mut |part| {
        found.extend(part.as_access().map(|access| &access.function).filter(|own| !found.contains(own)))
    });
    found
}

/// Whether a part of it that is not known may be a function.
pub(super) fn hides_functions(term: &Term) -> bool {
    term.any(&|part| matches!(part.kind(), Kind::Unknown(own) if own.doubt > Doubt::Number))
}

/// Something that reads the functions of `term` at places that are not known.
pub(super) fn blurred(term: &Term, span: Span, reason: &str) -> Term {
    Term::unknown(Doubt::Foreign, span, reason, vec![term.clone()])
}
