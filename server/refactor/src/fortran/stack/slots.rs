//! Who owns a part of the stack, so that what runs at once never shares one.

use haloscope_fortran::ScopeRef;
use haloscope_fortran::syntax::{Clause, Directive, ExprKind, Head};
use haloscope_fortran::text::Model;
use haloscope_fortran::unit::Stmt;
use serde::Serialize;

use super::regions::is_parallel;
use super::sites::Site;
use super::term::Term;
use super::translate::Translator;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Slot {
    Single,
    Thread,
    /// An iteration of the one parallel loop, or of the outer one where the columns keep to their own rows.
    Block,
    Iteration,
}

impl Slot {
    pub fn describe(self) -> &'static str {
        ["one slot", "a slot for each thread", "a slot for each block", "a slot for each iteration"][self as usize]
    }
}

/// A call of the driver's, in one configuration.
#[derive(Clone)]
pub(super) struct DriverCall<'p> {
    pub driver: ScopeRef<'p>,
    pub site: Site<'p>,
}

impl<'p> DriverCall<'p> {
    /// Outermost first.
    pub fn directives(&self) -> impl Iterator<Item = &'p Directive> + Clone + use<'p> {
        let all = &self.driver.get().directives;
        self.site.statement.within.iter().map(|&index| &all[index])
    }

    pub fn is_serial(&self) -> bool {
        !self.directives().any(is_parallel)
    }

    pub fn is_on_device(&self, model: Model) -> bool {
        self.directives().any(|directive| {
            directive.model == model
                && directive.is_compute()
                && (model == Model::OpenAcc || directive.name.starts_with("target"))
        })
    }

    /// The slot is taken in the driver's own text, and every variable can be given a clause.
    pub fn can_be_given_slot(&self) -> bool {
        let own = self.driver.header.span.call;
        let spans = self
            .directives()
            .map(|directive| directive.span)
            .chain(self.parallel_loops().into_iter().map(|(statement, _)| statement.span));
        spans.into_iter().all(|span| span.call == own)
            && self.directives().all(|directive| directive.clause("defaultmap").is_none())
    }

    /// A loop around its parallel loops repeats them, and no barrier keeps one round from running into the next.
    fn has_overlapping_rounds(&self) -> bool {
        let Some(&&(first, _)) = self.parallel_loops().first() else { return false };
        let mut outer =
            self.site.nest.iter().map(|(statement, _)| *statement).take_while(|statement| statement.span != first.span);
        let Some(round) =
            outer.find(|statement| statement.construct().is_some_and(|construct| construct.head.is_loop()))
        else {
            return false;
        };
        let has_barrier = |directive: &Directive| directive.model == Model::OpenMp && !directive.name.contains("teams");
        let mut inside = self
            .driver
            .directives
            .iter()
            .filter(|directive| (round.span.start..round.last.end).contains(&directive.span.start));
        !round.within.iter().all(|&index| has_barrier(&self.driver.directives[index]))
            || inside.any(|directive| directive.clause("nowait").is_some())
    }

    /// The loops around it whose iterations may run at once, with their counters.
    pub fn parallel_loops(&self) -> Vec<&(&'p Stmt, Option<Term>)> {
        let directive = |&index: &usize| &self.driver.directives[index];
        let is_spread = |statement: &Stmt| {
            let Some(construct) = statement.construct().filter(|construct| construct.head.is_loop()) else {
                return false;
            };
            let is_left_to_compiler =
                statement.within.iter().map(directive).any(|outer| outer.name.starts_with("kernels"));
            let mut own = construct.directives.iter().map(directive);
            if own.len() == 0 { is_left_to_compiler } else { own.any(Directive::spreads_iterations) }
        };
        self.site.nest.iter().filter(|(statement, _)| is_spread(statement)).collect()
    }

    /// The number of threads that its one OpenMP team asks for, if a thread's number is enough to tell who runs it.
    pub fn team(&self) -> Option<Option<Term>> {
        let [team] = self.directives().filter(|directive| is_parallel(directive)).collect::<Vec<_>>()[..] else {
            return None;
        };
        let is_plain = team.model == Model::OpenMp
            && team.name.starts_with("parallel")
            && !team.name.contains("simd")
            && !team.name.contains("task");
        let is_default = |clause: &&Clause| {
            clause.names == ["omp_get_max_threads"]
                && matches!(clause.values.first().map(|value| &value.kind), Some(ExprKind::Apply(..)))
        };
        let Some(clause) = team.clause("num_threads").filter(|clause| !is_default(clause)) else {
            return is_plain.then_some(None);
        };
        let count = Translator::new(self.driver).scalar(clause.values.first()?).filter(|_| is_plain)?;
        Some(Some(count))
    }

    /// Whether all who run it at once are in different iterations of its parallel loops.
    pub fn is_told_apart_by_loops(&self) -> bool {
        let directives: Vec<_> = self.directives().collect();
        let is_divided = |position: usize, starts: &str, divides: &[&str]| {
            let mut inner = directives[position..]
                .iter()
                .enumerate()
                .filter(|(_, inner)| inner.model == directives[position].model);
            let next = inner.find(|(offset, inner)| {
                *offset > 0 && inner.name.contains(starts)
                    || inner.spreads_iterations() && divides.iter().any(|word| inner.name.contains(word))
            });
            next.is_some_and(|(offset, inner)| offset == 0 || !inner.name.contains(starts))
        };
        !self.has_overlapping_rounds()
            && directives.iter().enumerate().all(|(position, directive)| {
                let is_task = directive.name == "task";
                !is_task
                    && (!directive.name.contains("parallel") || is_divided(position, "parallel", &["do", "loop"]))
                    && (!directive.name.contains("teams") || is_divided(position, "teams", &["distribute", "loop"]))
            })
    }
}

/// Whether the iterations or threads around a statement of `routine` would share the stack that it passes on.
pub(super) fn is_concurrent(routine: ScopeRef<'_>, path: &[&Stmt]) -> bool {
    let directives =
        path.last().into_iter().flat_map(|statement| statement.within.iter()).map(|&index| &routine.directives[index]);
    is_in_concurrent_construct(path)
        || directives.into_iter().any(|directive| directive.is_compute() || directive.spreads_iterations())
}

pub(super) fn is_in_concurrent_construct(path: &[&Stmt]) -> bool {
    path.iter()
        .filter_map(|statement| statement.construct())
        .any(|construct| matches!(construct.head, Head::Concurrent { .. }))
}
