//! A `@gtscript.function` by itself, as in a module of helpers that holds no stencil to inline it.

use std::sync::Arc;

use haloscope_ir::Span;

use crate::eval::{Evaluator, Place, Value};
use crate::scope::ScopeId;
use crate::syntax::{ExprKind, Function};
use crate::{Module, Project};

pub fn function_at(project: Project<'_>, module: &Arc<Module>, offset: usize) -> Option<Arc<Function>> {
    module.scopes[scope_at(&mut Evaluator::new(project), module, offset)?].function().cloned()
}

/// The name in the `def` of the function that one of these calls at `offset`.
pub fn callee_at(project: Project<'_>, module: &Arc<Module>, offset: usize) -> Option<Span> {
    let mut evaluator = Evaluator::new(project);
    let scope = scope_at(&mut evaluator, module, offset)?;
    let callee = module.scopes[scope].calls.iter().find_map(|(call, _)| match &call.kind {
        ExprKind::Call(callee, _) => (callee.range.start..=callee.range.end).contains(&offset).then_some(callee),
        _ => None,
    })?;
    let place = Place { frame: evaluator.static_frame(module, scope), at: callee.range.start };
    let Value::Function(definition) = evaluator.resolve(place, callee)? else { return None };
    Some(evaluator.module(definition.frame).file.span(evaluator.function(definition).name_range.clone()))
}

fn scope_at(evaluator: &mut Evaluator<'_>, module: &Arc<Module>, offset: usize) -> Option<ScopeId> {
    let scope = module.scopes.iter().rposition(|own| (own.range.start..=own.range.end).contains(&offset))?;
    let function = module.scopes[scope].function()?;
    let definition = evaluator.definition(module, scope);
    let place = evaluator.place_of(definition);
    let mut decorators = function.decorators.iter().map(|decorator| evaluator.eval(place, decorator));
    decorators.any(|decorator| decorator.is_library("gtscript.function")).then_some(scope)
}
