//! What an operator's equations touch, the order in which they run, and their exact form.

mod arithmetic;
mod nests;
mod routine;
mod statement;

use std::hash::Hash;
use std::sync::Arc;

use haloscope_ir::operator::{Dimension, Doubt, Function, Kind, Operator, Symbol, Term, Unknown};
use haloscope_ir::{Label, Span};
use rustc_hash::FxHashSet;

pub use routine::routine;
pub use statement::{Statement, Touch};

use crate::AccessKind;

/// All that an operator mentions. Each list is in the order of first mention, with one entry for a name.
pub struct Uses<'a> {
    pub operator: &'a Operator,
    pub statements: Vec<Statement<'a>>,
    /// With the coordinates of the sparse ones.
    pub functions: Vec<&'a Arc<Function>>,
    /// Those that no equation assigns.
    pub symbols: Vec<&'a Symbol>,
    /// With their parents.
    pub dimensions: Vec<&'a Arc<Dimension>>,
    pub unknowns: Vec<&'a Unknown>,
}

/// How far a function is accessed from the current point, on one axis.
#[derive(Default)]
pub struct Reach<'a> {
    /// Below and above, each with the access that goes furthest.
    pub sides: [Option<(i64, &'a Touch<'a>)>; 2],
    pub is_irregular: bool,
}

impl Reach<'_> {
    pub fn boundary(&self) -> Option<[i64; 2]> {
        (!self.is_irregular).then(|| self.sides.map(|side| side.map_or(0, |(points, _)| points)))
    }
}

/// The first item for each key.
fn distinct<T, K: Hash + Eq>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<T> {
    let mut seen = FxHashSet::default();
    items.into_iter().filter(|item| seen.insert(key(item))).collect()
}

fn as_symbol(term: &Term) -> Option<&Symbol> {
    if let Kind::Symbol(symbol) = term.kind() { Some(symbol) } else { None }
}

fn as_unknown(term: &Term) -> Option<&Unknown> {
    if let Kind::Unknown(unknown) = term.kind() { Some(unknown) } else { None }
}

impl<'a> Uses<'a> {
    pub fn of(operator: &'a Operator) -> Uses<'a> {
        let statements: Vec<_> = operator.equations.iter().map(Statement::of).collect();
        let touched = statements.iter().flat_map(|statement| {
            statement.touches.iter().map(|touch| &touch.access.function).chain(&statement.equation.sparse)
        });
        let with_coordinates =
            |own: &'a Arc<Function>| [own].into_iter().chain(own.points.iter().map(|points| &points.0));
        let functions = distinct(touched.flat_map(with_coordinates), |own| own.name.clone());

        let leaves = || statements.iter().flat_map(|statement| statement.leaves.iter().copied());
        let targets = operator.equations.iter().filter_map(|equation| as_symbol(&equation.target));
        let assigned: FxHashSet<_> = targets.map(|symbol| &symbol.name).collect();
        let symbols = leaves().filter_map(as_symbol).filter(|symbol| !assigned.contains(&symbol.name));
        let symbols = distinct(symbols, |own| own.name.clone());
        let unknowns = distinct(leaves().filter_map(as_unknown), |own| (own.span, own.doubt));

        let axes = functions.iter().flat_map(|function| function.axes()).map(|axis| &axis.dimension);
        let named = statements.iter().flat_map(|statement| statement.loops.iter().chain(&statement.guards).copied());
        let dimensions = distinct(axes.chain(named).flat_map(Dimension::lineage), |own| own.name.clone());
        Uses { operator, statements, functions, symbols, dimensions, unknowns }
    }

    fn touches_of<'b>(&'b self, function: &'b Function) -> impl Iterator<Item = &'b Touch<'a>> {
        let all = self.statements.iter().flat_map(|statement| &statement.touches);
        all.filter(|touch| touch.access.function.name == function.name)
    }

    fn doubt(&self) -> Option<Doubt> {
        let unseen = self.operator.unseen.as_ref().map(|_| Doubt::Anything);
        self.unknowns.iter().map(|unknown| unknown.doubt).chain(unseen).max()
    }

    /// Whether it may have functions, symbols or dimensions that are not listed.
    pub fn is_open(&self) -> bool {
        self.doubt() > Some(Doubt::Number)
            || self.functions.iter().any(|function| !function.has_known_name || function.axes.is_none())
            || self.operator.equations.iter().any(|equation| equation.unknown_region.is_some())
    }

    /// The widest that can occur.
    pub fn access(&self, function: &Function) -> AccessKind {
        let has_unknown_target = self
            .operator
            .equations
            .iter()
            .any(|equation| matches!(equation.target.kind(), Kind::Unknown(own) if own.doubt == Doubt::Anything));
        let writes = self.touches_of(function).any(|touch| touch.is_write);
        let reads = !writes || self.touches_of(function).any(|touch| touch.is_read);
        AccessKind::of(
            reads || self.doubt() == Some(Doubt::Anything),
            writes || has_unknown_target || self.operator.unseen.is_some(),
        )
    }

    /// For each axis. An index that is the same at every point adds nothing.
    pub fn reaches<'b>(&'b self, function: &'b Function) -> Vec<Reach<'b>> {
        let is_irregular = self.doubt() == Some(Doubt::Anything);
        let mut reaches: Vec<_> = function.axes().iter().map(|_| Reach { is_irregular, ..Reach::default() }).collect();
        for touch in self.touches_of(function) {
            for (reach, index) in reaches.iter_mut().zip(&touch.access.indices) {
                let varies =
                    |part: &Term| matches!(part.kind(), Kind::Dimension(_) | Kind::Access(_) | Kind::Unknown(_));
                let is_irregular = |rest| index.dimension.is_some() || Term::any(rest, &varies);
                reach.is_irregular |= !touch.is_certain || index.rest.as_ref().is_some_and(is_irregular);
                let (side, points) = (&mut reach.sides[usize::from(index.offset > 0.0)], index.offset.abs() as i64);
                if index.dimension.is_some() && points > side.map_or(0, |(known, _)| known) {
                    *side = Some((points, touch));
                }
            }
        }
        reaches
    }

    /// What keeps the facts from being complete.
    pub fn gaps(&self) -> Vec<Label> {
        let label = |span: Span, message: String| Label { span, message };
        let mut gaps = Vec::from_iter(self.operator.unseen.clone());
        gaps.extend(self.operator.equations.iter().filter_map(|equation| equation.unknown_region.clone()));
        for function in &self.functions {
            let part = match &function.axes {
                _ if !function.has_known_name => "the name",
                None if function.grid.is_none() => "the grid",
                None if function.time_order == Some(0) => "a dimension",
                None => "the `save` or a dimension",
                Some(_) if function.dtype.is_none() => "the dtype",
                Some(_) => continue,
            };
            gaps.push(label(function.span, format!("{part} of `{}` is not known", function.name)));
        }
        let unknowns = self.unknowns.iter().filter(|unknown| unknown.doubt > Doubt::Number);
        gaps.extend(unknowns.map(|unknown| label(unknown.span, unknown.reason.to_string())));
        let mut places: FxHashSet<_> = gaps.iter().map(|gap| gap.span).collect();
        let touches = self.statements.iter().flat_map(|statement| &statement.touches);
        for rest in touches.flat_map(|touch| &touch.access.indices).filter_map(|index| index.rest.as_ref()) {
            rest.walk(&mut |part| {
                let unknown = as_unknown(part).filter(|own| places.insert(own.span));
                gaps.extend(unknown.map(|own| label(own.span, own.reason.to_string())));
            });
        }
        distinct(gaps, |gap| gap.message.clone())
    }
}
