//! What a program does to one of its variables.

use haloscope_ir::exact::{ExprKind, Routine, Sum, Use, UseKind};
use haloscope_ir::{BinaryOp, VarId};
use rustc_hash::FxHashMap;

use crate::AccessKind;

pub struct Summary {
    pub access: AccessKind,
    /// Where all of its reductions are of one kind.
    pub reduction: Option<&'static str>,
    /// For each dimension, how far the subscripts lie below and above their loop's index, if each is one plus a constant.
    pub reach: Vec<Option<[i64; 2]>>,
}

/// One for each of `vars`.
pub fn summaries(routine: &Routine, uses: &[Use], vars: impl Iterator<Item = VarId>) -> Vec<Summary> {
    let mut by_var = FxHashMap::<VarId, Vec<&Use>>::default();
    for own in uses.iter().filter(|own| !matches!(own.kind, UseKind::Passed)) {
        by_var.entry(own.var).or_default().push(own);
    }
    vars.map(|var| summary(routine, by_var.get(&var).map_or(&[], Vec::as_slice), var)).collect()
}

fn summary(routine: &Routine, uses: &[&Use], var: VarId) -> Summary {
    let own = || uses.iter().copied();
    let access = match (own().any(|own| own.kind.reads()), own().any(|own| own.kind.writes())) {
        (false, false) => AccessKind::None,
        (true, false) => AccessKind::Read,
        (false, true) => AccessKind::Write,
        (true, true) => AccessKind::ReadWrite,
    };
    let mut reductions: Vec<_> =
        own().filter_map(|own| if let UseKind::Reduce(op) = own.kind { Some(op) } else { None }).collect();
    reductions.dedup();
    let reduction = match reductions[..] {
        [Some(BinaryOp::Add)] => Some("sum"),
        [Some(BinaryOp::Multiply)] => Some("product"),
        [Some(BinaryOp::Min)] => Some("min"),
        [Some(BinaryOp::Max)] => Some("max"),
        _ => None,
    };
    let offset = |own: &Use, dimension: usize| {
        let Sum { terms, constant } = Sum::of(own.subscripts.as_ref()?[dimension].clone());
        let [(term, 1)] = &terms[..] else { return None };
        matches!(term.kind, ExprKind::Counter(index) if !routine[index].name.is_empty()).then_some(constant)
    };
    let reach = |dimension| {
        own().try_fold([0, 0], |[below, above], own| {
            offset(own, dimension).map(|at| [at.saturating_neg().max(below), at.max(above)])
        })
    };
    Summary { access, reduction, reach: (0..routine[var].dimensions().len()).map(reach).collect() }
}
