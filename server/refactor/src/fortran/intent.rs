//! Gives a dummy an intent, in its routine and in every interface of that.

use haloscope_fortran::ScopeRef;
use haloscope_fortran::unit::Symbol;
use haloscope_ir::Intent;

use super::editor::Editor;
use super::layout::Spelling;
use super::places::Places;
use super::survey::LastSurvey;
use super::{Obstacle, obstacle};
use crate::Change;

pub fn set_intent(
    routine: ScopeRef<'_>,
    name: &str,
    intent: Intent,
    survey: &mut LastSurvey,
) -> Result<Change, Obstacle> {
    let census = survey.of(routine)?.census();
    let (own, mut editor) = (&census[0], Editor::default());
    if let Some(obstacle) = own.obstacle.clone().filter(|_| own.is_indirect) {
        return Err(obstacle);
    }
    if let Some(shared) = own.interfaces.iter().find(|interface| interface.bodies().len() > 1) {
        return Err(obstacle(shared.header.name.span, "an interface may be that of a namesake"));
    }
    if intent != Intent::In && (routine.header.is_pure || routine.header.is_elemental) && routine.result().is_some() {
        return Err(obstacle(routine.header.name.span, "a pure function can have only inputs"));
    }
    for variant in &own.variants {
        let Some(position) = variant.symbols.get(name).and_then(|symbol| symbol.dummy) else { continue };
        let is_alike = |scope: &ScopeRef<'_>| std::ptr::eq(scope.program, variant.program);
        let mut calls = own
            .calls
            .iter()
            .filter(|call| intent != Intent::In && call.site.interface.is_some() && is_alike(&call.caller));
        if let Some(call) = calls.find(|call| call.site.constants.contains(&position)) {
            return Err(obstacle(
                call.site.name_span,
                format!("this call passes something for `{name}` that cannot be written"),
            ));
        }
        for &scope in own.interfaces.iter().filter(|scope| is_alike(scope)).chain([variant]) {
            let dummy = scope
                .header
                .dummies
                .get(position)
                .ok_or_else(|| obstacle(scope.header.name.span, "this interface has other arguments"))?;
            declare(&mut editor, scope, &scope.symbols[&dummy.name], intent)?;
        }
    }
    editor.finish()
}

fn declare(editor: &mut Editor, scope: ScopeRef<'_>, symbol: &Symbol, intent: Intent) -> Result<(), Obstacle> {
    if symbol.intent.is_some_and(|(own, _)| own == intent) {
        return Ok(());
    }
    let mut spelling = Spelling::of(scope);
    spelling.keep(scope, &symbol.name.name, symbol.name.span);
    let attribute = spelling.apply(&format!("intent({})", intent.name()));
    let alone = [spelling.apply(&format!("intent({}) :: {}", intent.name(), symbol.name.name))];
    let mut declarations = symbol.declared_in.iter().map(|&(index, position)| (&scope.declarations[index], position));
    let own =
        declarations.find(
            |(declare, _)| if symbol.intent.is_some() { declare.intent.is_some() } else { declare.type_spec.is_some() },
        );
    let is_editable =
        |span| scope.unit.beside(span, scope.header.span) == Some(span) && !scope.unit.is_expanded(span, |_| true);
    match (own, symbol.intent) {
        (Some((declare, _)), Some((_, span)))
            if !is_editable(span) || editor.at(scope, span).has_preprocessor_line(declare.span.range()) =>
        {
            return Err(obstacle(span, "a macro, a conditional or an include file writes this intent"));
        }
        (Some((declare, _)), Some((_, span))) if declare.entities.len() == 1 => {
            editor.at(scope, span).replace(span.range(), attribute)
        }
        (Some((declare, position)), Some((_, span))) => {
            let (draft, prefix) = (editor.at(scope, span), declare.prefix.range());
            let (before, after) = (
                draft.joined(prefix.start..span.range().start),
                draft.joined(span.range().end..prefix.end.max(span.range().end)),
            );
            let text =
                format!("{before}{attribute}{after} :: {}", draft.joined(declare.entities[position].span.range()));
            draft.delete_item(&declare.entities.iter().map(|entity| entity.span).collect::<Vec<_>>(), position, true);
            // A scalar can size the arrays that are declared with it.
            let offset = if symbol.shape.is_none() { declare.span.start } else { declare.span.end };
            draft.insert(offset as usize, 0, &draft.indent(prefix.start), &[text]);
        }
        (Some((declare, _)), None) if declare.entities.len() == 1 && is_editable(declare.entities[0].name.span) => {
            let (end, colons) = (declare.prefix.range().end, if declare.has_colons { "" } else { " ::" });
            editor.at(scope, declare.span).replace(end..end, format!(", {attribute}{colons}"));
        }
        (Some((declare, position)), None)
            if is_editable(declare.entities[position].name.span) && !symbol.is_conditional =>
        {
            let draft = editor.at(scope, declare.span);
            draft.insert(declare.span.range().end, 0, &draft.indent(declare.span.range().start), &alone);
        }
        _ => {
            let [offset, like] = Places::of(&[scope], |_| false)?.declarations;
            let draft = editor.at(scope, scope.header.span);
            draft.insert(offset, 0, &draft.indent(like), &alone);
        }
    }
    Ok(())
}
