//! Deletes a local that nothing reads.

use haloscope_fortran::ScopeRef;
use haloscope_fortran::syntax::{Action, Attributes};
use haloscope_fortran::unit::{Stmt, StmtKind, walk};
use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{Name, RoutineId, Span, VarId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Obstacle;
use super::editor::Editor;
use super::removal::undeclare;
use crate::Change;

/// A local that can go, with the assignments to it.
#[derive(Clone, Debug)]
pub struct DeadLocal {
    /// The routine or the `BLOCK` that declares it.
    home: RoutineId,
    name: Name,
    pub assignments: Vec<Span>,
}

pub fn remove_local(routine: ScopeRef<'_>, local: &DeadLocal) -> Result<Change, Obstacle> {
    let (scope, mut editor) = (routine.program.scope(local.home), Editor::default());
    undeclare(&mut editor, scope, &scope.symbols[&local.name])?;
    local.assignments.iter().for_each(|&span| editor.at(routine, span).delete_statement(span.range()));
    editor.finish()
}

/// Where a routine declares, names and assigns its variables.
pub struct Locals<'p> {
    routine: ScopeRef<'p>,
    by_span: FxHashMap<Span, VarId>,
    mentions: FxHashMap<VarId, FxHashSet<Span>>,
    /// The place of the name, and the statement with the `IF` or the `WHERE` on its line.
    assignments: FxHashMap<&'p Name, Vec<(Span, &'p Stmt)>>,
}

impl<'p> Locals<'p> {
    pub fn of(routine: ScopeRef<'p>) -> Locals<'p> {
        let lowered = routine.program.lowered(routine.id());
        let (by_span, mentions, assignments) = Default::default();
        let mut locals = Locals { routine, by_span, mentions, assignments };
        lowered.kernel.var_ids().for_each(|var| _ = locals.by_span.entry(lowered.kernel[var].span).or_insert(var));
        lowered.mentions.iter().for_each(|&(span, var)| _ = locals.mentions.entry(var).or_default().insert(span));
        let mut inline = None::<&Stmt>;
        walk(&routine.get().body, &mut |statement| match &statement.kind {
            StmtKind::Construct(construct)
                if construct.is_inline && inline.is_none_or(|outer| !outer.span.touches(statement.span)) =>
            {
                inline = Some(statement)
            }
            StmtKind::Action(Action::Assign { target, .. })
                if let Some(root) = target.root()
                    && let Some(name) = root.name() =>
            {
                let whole = inline.filter(|outer| outer.span.end == statement.span.end).unwrap_or(statement);
                locals.assignments.entry(name).or_default().push((root.span, whole));
            }
            _ => {}
        });
        locals
    }

    /// The one that is declared at `span`, unless it is named other than in plain assignments.
    pub fn dead_at(&self, span: Span) -> Option<DeadLocal> {
        checkpoint();
        let (routine, var) = (self.routine, *self.by_span.get(&span)?);
        let own = &routine.program.lowered(routine.id()).kernel[var];
        let is_inner = |scope: &ScopeRef<'_>| scope.ancestors().any(|outer| outer == routine);
        let scopes = (routine.index..routine.unit.scopes.len()).map(|index| routine.at(index)).take_while(is_inner);
        let (scope, symbol) = scopes
            .filter_map(|scope| Some((scope, scope.get().symbols.get(&own.name)?)))
            .find(|(_, symbol)| symbol.name.span == span)?;
        let is_plain = !symbol.has(Attributes::EQUIVALENCE | Attributes::CRAY_POINTER | Attributes::CRAY_POINTEE)
            && !symbol.is_conditional;
        let is_in_data = symbol
            .declared_in
            .iter()
            .any(|&(index, _)| scope.declarations[index].prefix == scope.declarations[index].span);
        let all = self.assignments.get(&own.name).filter(|_| own.declared.is_referenced).into_iter().flatten();
        let (targets, assignments): (FxHashSet<_>, _) =
            all.filter(|(_, whole)| self.is_free(whole)).map(|(name, whole)| (*name, whole.span)).unzip();
        let is_covered = self.mentions.get(&var).map_or(targets.is_empty(), |mentions| *mentions == targets);
        let local = DeadLocal { home: scope.id(), name: own.name.clone(), assignments };
        (is_plain && !is_in_data && is_covered && !own.declared.is_captured).then_some(local)
    }

    fn is_free(&self, assignment: &Stmt) -> bool {
        let routine = self.routine;
        assignment.label.is_none()
            && assignment.span.call == routine.header.span.call
            && assignment.within.iter().all(|&index| routine.directives[index].name != "atomic")
            && !routine.program.lowered(routine.id()).calls_within(assignment.span)
            && !routine.unit.is_expanded(assignment.span, |_| true)
    }
}
