//! Finds the integer arguments that the arrays' shapes imply: `a(0:nx+1)` with 19 elements gives `nx = 17`.

use std::collections::BTreeSet;

use haloscope_ir::exact::{Expr, ExprKind, Routine, Sum};
use haloscope_ir::{Scalar, VarId};

pub(super) fn launch_values(expr: &Expr) -> BTreeSet<VarId> {
    let mut found = BTreeSet::new();
    expr.walk(&mut |part| {
        if let ExprKind::Given(var) = part.kind {
            found.insert(var);
        }
    });
    found
}

/// Gives values to the unknowns that make each of `gaps` zero. One that it leaves open is not settled by them.
pub(super) fn solve(gaps: &[Expr], values: &mut [Option<Scalar>]) {
    loop {
        let mut open: Vec<Expr> = Vec::new();
        for gap in gaps.iter().map(|gap| gap.given(values)).filter(|gap| gap.as_constant().is_none()) {
            if !open.contains(&gap) {
                open.push(gap);
            }
        }
        let pairs = open.iter().enumerate().flat_map(|(at, one)| open[..at].iter().map(move |other| (one, other)));
        let combined = || pairs.flat_map(|(one, other)| eliminations(one, other)).find_map(|gap| root(&gap));
        let Some((var, value)) = open.iter().find_map(root).or_else(combined) else { return };
        values[var.0] = Some(Scalar::Int(value));
    }
}

/// The sums of multiples of two gaps in which a common term cancels.
fn eliminations(one: &Expr, other: &Expr) -> Vec<Expr> {
    let others = Sum::of(other.clone()).terms;
    let cancel = |(term, factor): (Expr, i64)| {
        let (_, other_factor) = others.iter().find(|(own, _)| *own == term)?;
        Some(one.clone() * *other_factor - other.clone() * factor)
    };
    Sum::of(one.clone()).terms.into_iter().filter_map(cancel).collect()
}

/// Of a gap with one unknown. A value that misses it is caught when the shapes are compared.
fn root(gap: &Expr) -> Option<(VarId, i64)> {
    let [var] = Vec::from_iter(launch_values(gap))[..] else { return None };
    let Sum { terms, constant } = Sum::of(gap.clone());
    if let [(Expr { kind: ExprKind::Given(_), .. }, factor)] = terms[..] {
        return Some((var, constant.checked_neg()?.checked_div(factor)?));
    }
    // A size such as `n * (n + 1) / 2` or `max(1, n)` grows with its unknown.
    let at = |value: i64| gap.evaluate(&|_| Some(Scalar::Int(value)))?.as_int();
    let (mut below, mut above) = (-1, (0..31).map(|bits| 1 << bits).find(|&value| at(value) >= Some(0))?);
    while above - below > 1 {
        let middle = below.midpoint(above);
        *(if at(middle)? < 0 { &mut below } else { &mut above }) = middle;
    }
    (at(above + 1)? != 0).then_some((var, above))
}

/// The arguments that say how long a dimension is, as `nx` does in `a(1-ng:nx+ng)`, each with that dimension.
pub(super) fn sizes(routine: &Routine, arrays: &[VarId]) -> Vec<(VarId, usize)> {
    let all = || arrays.iter().flat_map(|&array| routine[array].dimensions());
    let starts: BTreeSet<_> = all().flat_map(|bounds| launch_values(&bounds.lower)).collect();
    // A vector `z(nz)` does not tell which axis it lies on, so the arrays of higher rank speak first.
    let mut arrays = arrays.to_vec();
    arrays.sort_by_key(|&array| std::cmp::Reverse(routine[array].dimensions().len()));
    let mut sizes: Vec<(VarId, usize)> = Vec::new();
    for (dimension, bounds) in arrays.iter().flat_map(|&array| routine[array].dimensions().iter().enumerate()) {
        let single = |(term, factor): (Expr, i64)| match term.kind {
            ExprKind::Given(var) if factor == 1 && !starts.contains(&var) && !routine[var].name.is_empty() => Some(var),
            _ => None,
        };
        if let [var] = Sum::of(bounds.extent()).terms.into_iter().filter_map(single).collect::<Vec<_>>()[..]
            && sizes.iter().all(|(own, _)| *own != var)
        {
            sizes.push((var, dimension));
        }
    }
    sizes
}
