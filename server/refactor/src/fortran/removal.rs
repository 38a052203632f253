//! Deletes a local or an argument that nothing reads.

use haloscope_fortran::syntax::{Action, Attributes};
use haloscope_fortran::unit::{Stmt, StmtKind, Symbol, walk};
use haloscope_fortran::{Dispatch, ScopeRef};
use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{Span, VarId};
use rustc_hash::FxHashSet;

use super::editor::Editor;
use super::survey::LastSurvey;
use super::{Obstacle, obstacle};
use crate::Change;

/// Takes a dummy out of its routine, the routine's interfaces and every call.
pub fn remove_argument(routine: ScopeRef<'_>, name: &str, survey: &mut LastSurvey) -> Result<Change, Obstacle> {
    let census = survey.of(routine)?.census();
    let (own, mut editor) = (&census[0], Editor::default());
    own.obstacle.clone().map_or(Ok(()), Err)?;
    let listings = own.variants.iter().chain(&own.interfaces).filter_map(|scope| scope.parent());
    let is_specific =
        listings.flat_map(|scope| scope.get().generics.values().flatten()).any(|specific| specific.name == *own.name());
    if is_specific
        || routine.header.is_elemental
        || own.calls.iter().any(|call| call.site.dispatch == Dispatch::Generic)
    {
        return Err(obstacle(
            routine.header.name.span,
            "its arguments select it from a generic name, or give its result a shape",
        ));
    }
    for variant in &own.variants {
        let Some(position) = variant.symbols.get(name).and_then(|symbol| symbol.dummy) else { continue };
        let is_alike = |scope: &ScopeRef<'_>| std::ptr::eq(scope.program, variant.program);
        for &scope in own.interfaces.iter().filter(|scope| is_alike(scope)).chain([variant]) {
            let (dummy, lowered) = (&scope.header.dummies[position], scope.program.lowered(scope.id()));
            if lowered.kernel.vars[position].declared.is_referenced || scope.procedures.contains_key(&dummy.name) {
                return Err(obstacle(dummy.span, format!("`{}` is used here, or has an interface block", dummy.name)));
            }
            delete_item(
                &mut editor,
                scope,
                &scope.header.dummies.iter().map(|dummy| dummy.span).collect::<Vec<_>>(),
                position,
                false,
            )?;
            undeclare(&mut editor, scope, &scope.symbols[&dummy.name])?;
        }
        for call in own.calls.iter().filter(|call| is_alike(&call.caller)) {
            let Some(index) = call.site.arguments.iter().position(|(_, own)| *own == Some(position)) else { continue };
            let spans: Vec<_> = call.site.arguments.iter().map(|(span, _)| *span).collect();
            if calls_within(call.caller, spans[index]) {
                return Err(obstacle(spans[index], "this argument calls a function, which may have effects"));
            }
            delete_item(&mut editor, call.caller, &spans, index, false)?;
        }
    }
    editor.finish()
}

/// Deletes a local's declaration, and the assignments to it.
pub fn remove_local(routine: ScopeRef<'_>, var: VarId) -> Result<Change, Obstacle> {
    let span = routine.program.lowered(routine.id()).kernel[var].span;
    let (scope, symbol, assignments) =
        deletable(routine, var).ok_or_else(|| obstacle(span, "it is named other than in plain assignments"))?;
    let mut editor = Editor::default();
    undeclare(&mut editor, scope, symbol)?;
    assignments.into_iter().for_each(|span| editor.at(routine, span).delete_statement(span.range()));
    editor.finish()
}

pub fn can_remove_local(routine: ScopeRef<'_>, var: VarId) -> bool {
    deletable(routine, var).is_some()
}

fn deletable(routine: ScopeRef<'_>, var: VarId) -> Option<(ScopeRef<'_>, &Symbol, Vec<Span>)> {
    checkpoint();
    let lowered = routine.program.lowered(routine.id());
    let own = &lowered.kernel[var];
    let scopes = routine.program.scopes(routine.unit.file.id).skip(routine.index);
    let (scope, symbol) = scopes
        .filter_map(|scope| Some((scope, scope.get().symbols.get(&own.name)?)))
        .find(|(_, symbol)| symbol.name.span == own.span)?;
    let is_plain = !symbol.has(Attributes::EQUIVALENCE | Attributes::CRAY_POINTER | Attributes::CRAY_POINTEE)
        && !symbol.is_conditional;
    let is_in_data =
        symbol.declared_in.iter().any(|&(index, _)| scope.declarations[index].prefix == scope.declarations[index].span);
    let (mut targets, mut assignments) = (FxHashSet::default(), Vec::new());
    let mut inline = None::<&Stmt>;
    walk(if own.declared.is_referenced { &routine.body } else { &[] }, &mut |statement| match &statement.kind {
        StmtKind::Construct(construct)
            if construct.is_inline && inline.is_none_or(|outer| !outer.span.touches(statement.span)) =>
        {
            inline = Some(statement)
        }
        StmtKind::Action(Action::Assign { target, .. })
            if let Some(root) = target.root().filter(|root| root.name() == Some(&own.name)) =>
        {
            let whole = inline.filter(|outer| outer.span.end == statement.span.end).unwrap_or(statement);
            let is_atomic = whole.within.iter().any(|&index| routine.directives[index].name == "atomic");
            let is_free = whole.label.is_none()
                && whole.span.call == routine.header.span.call
                && !is_atomic
                && !calls_within(routine, whole.span)
                && !routine.unit.is_expanded(whole.span, |_| true);
            if is_free {
                targets.insert(root.span);
                assignments.push(whole.span);
            }
        }
        _ => {}
    });
    let mentions: FxHashSet<_> =
        lowered.mentions.iter().filter(|(_, other)| *other == var).map(|(span, _)| *span).collect();
    (is_plain && !is_in_data && mentions == targets && !own.declared.is_captured).then_some((
        scope,
        symbol,
        assignments,
    ))
}

fn calls_within(scope: ScopeRef<'_>, span: Span) -> bool {
    let is_within = |name: Span| {
        (name.file, name.call) == (span.file, span.call) && span.start <= name.start && name.end <= span.end
    };
    scope.program.lowered(scope.id()).calls.iter().any(|site| is_within(site.name_span))
}

fn undeclare(editor: &mut Editor, scope: ScopeRef<'_>, symbol: &Symbol) -> Result<(), Obstacle> {
    for &(index, position) in &symbol.declared_in {
        let declare = &scope.declarations[index];
        if declare.span.call != scope.header.span.call || declare.prefix == declare.span {
            return Err(obstacle(declare.span, "an include file, which others may share, declares it"));
        }
        match &declare.entities[..] {
            [_] if !editor.at(scope, declare.span).has_preprocessor_line(declare.span.range()) => {
                editor.at(scope, declare.span).delete_statement(declare.span.range())
            }
            entities => delete_item(
                editor,
                scope,
                &entities.iter().map(|entity| entity.span).collect::<Vec<_>>(),
                position,
                true,
            )?,
        }
    }
    Ok(())
}

fn delete_item(
    editor: &mut Editor,
    scope: ScopeRef<'_>,
    items: &[Span],
    index: usize,
    ends_statement: bool,
) -> Result<(), Obstacle> {
    let (first, last) = (items[index.saturating_sub(1)], items[(index + 1).min(items.len() - 1)]);
    let is_one_text = items.iter().all(|item| (item.file, item.call) == (first.file, first.call))
        && items.windows(2).all(|pair| pair[0].end <= pair[1].start);
    let draft = editor.at(scope, first);
    // The item that ends the list in this configuration may not end it in another.
    let end = draft.file.text[last.range().end..]
        .find([',', ')'])
        .map_or(last.range().end, |length| last.range().end + length);
    let near = first.range().start..if ends_statement { last.range().end } else { end };
    if !is_one_text || draft.has_preprocessor_line(near) {
        return Err(obstacle(items[index], "a macro, a conditional or an include file writes part of this list"));
    }
    draft.delete_item(items, index, ends_statement);
    Ok(())
}
