//! A routine's calls and writes by statement, so that each of thousands of calls costs no pass over the routine.

use std::ops::Range;

use haloscope_analysis::loops::Trace;
use haloscope_fortran::unit::{Stmt, walk};
use haloscope_fortran::{CallSite, ScopeRef};
use haloscope_ir::Span;
use rustc_hash::FxHashMap;

use super::writes::{Write, Writes};
use crate::fortran::places::range_in;

pub(super) struct Outline<'p> {
    pub writes: Writes,
    pub nesting: Nesting<'p>,
    calls: FxHashMap<Span, Vec<&'p CallSite>>,
    /// The statements that only some configurations have, sorted by where they start in the routine's own text.
    conditional: Vec<(Option<usize>, &'p Stmt)>,
}

pub(super) struct Nesting<'p> {
    /// Each with the position of the construct that holds it.
    statements: Vec<(&'p Stmt, Option<usize>)>,
    positions: FxHashMap<Span, usize>,
}

impl<'p> Outline<'p> {
    pub fn of(scope: ScopeRef<'p>, trace: &Trace<'_>) -> Outline<'p> {
        let (mut calls, mut conditional) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
        scope
            .program
            .lowered(scope.id())
            .calls
            .iter()
            .for_each(|call| calls.entry(call.statement).or_default().push(call));
        walk(&scope.get().body, &mut |statement| {
            if statement.branch != scope.branch {
                conditional.push((range_in(scope, statement.span).map(|own| own.start), statement));
            }
        });
        conditional.sort_by_key(|&(start, _)| start);
        Outline { writes: Writes::of(trace), nesting: Nesting::of(scope), calls, conditional }
    }

    pub fn calls_in(&self, statement: &Stmt) -> impl Iterator<Item = &'p CallSite> + use<'_, 'p> {
        self.calls.get(&statement.span).into_iter().flatten().copied()
    }

    /// What only some configurations write, within `range` of the text or at no known place.
    pub fn conditional_writes(&self, range: &Range<usize>) -> impl Iterator<Item = &Write> + use<'_, 'p> {
        let position = |offset| self.conditional.partition_point(|&(start, _)| start < Some(offset));
        let (unplaced, within) = (..position(0), position(range.start)..position(range.end));
        let statements = self.conditional[unplaced].iter().chain(&self.conditional[within]);
        statements.flat_map(|(_, statement)| self.writes.at(statement))
    }
}

impl<'p> Nesting<'p> {
    pub fn of(scope: ScopeRef<'p>) -> Nesting<'p> {
        let mut nesting = Nesting { statements: Vec::new(), positions: FxHashMap::default() };
        nesting.add(&scope.get().body, None);
        nesting
    }

    fn add(&mut self, body: &'p [Stmt], outer: Option<usize>) {
        for statement in body {
            let position = self.statements.len();
            self.statements.push((statement, outer));
            match statement.construct() {
                Some(construct) => construct.arms.iter().for_each(|arm| self.add(&arm.body, Some(position))),
                None => _ = self.positions.entry(statement.span).or_insert(position),
            }
        }
    }

    /// A statement that is no construct, after the constructs around it, outermost first.
    pub fn path_to(&self, span: Span) -> Option<Vec<&'p Stmt>> {
        let outwards = std::iter::successors(Some(*self.positions.get(&span)?), |&inner| self.statements[inner].1);
        let mut path: Vec<_> = outwards.map(|position| self.statements[position].0).collect();
        path.reverse();
        Some(path)
    }
}
