//! Deletes an argument that nothing reads.

use haloscope_fortran::unit::Symbol;
use haloscope_fortran::{Dispatch, ScopeRef};
use haloscope_ir::Span;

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
            if call.caller.program.lowered(call.caller.id()).calls_within(spans[index]) {
                return Err(obstacle(spans[index], "this argument calls a function, which may have effects"));
            }
            delete_item(&mut editor, call.caller, &spans, index, false)?;
        }
    }
    editor.finish()
}

pub(super) fn undeclare(editor: &mut Editor, scope: ScopeRef<'_>, symbol: &Symbol) -> Result<(), Obstacle> {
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
    let is_one_text = items.iter().all(|item| item.reading() == first.reading())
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
