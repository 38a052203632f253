//! The GTScript front end.

mod builds;
pub(crate) mod builtins;
mod functions;
mod launches;
mod lower;

use std::sync::Arc;

use haloscope_ir::{Diagnostic, Kernel, Name, Span};

pub(crate) use builds::{BuildCalls, mentions_a_builder};
pub use functions::{callee_at, function_at};
pub(crate) use launches::Mentions;
pub use launches::{Launches, launches};

use crate::eval::{Definition, Evaluator, Place, Value};
use crate::scope::ScopeId;
use crate::syntax::{self, ExprKind, Function, StmtKind};
use crate::{Module, Project};

/// A function with a `with computation(…)` in its body.
pub struct Stencil {
    pub function: Arc<Function>,
    /// One for each distinct way in which the stencil is built, and never none.
    pub variants: Vec<Variant>,
    /// The kernel with every compile-time branch kept, where the first variant lacks some.
    pub survey: Option<Variant>,
}

pub struct Variant {
    pub kernel: Kernel,
    pub diagnostics: Vec<Diagnostic>,
    /// The call or decorator that builds the stencil this way.
    pub site: Option<Span>,
    /// The branches of the stencil's own text that its externals switch off.
    pub dropped: Vec<Span>,
    pub externals: Vec<Name>,
}

/// A quick test that spares most files a parse.
pub fn may_hold_stencils(text: &str) -> bool {
    text.match_indices("computation").any(|(at, word)| text[at + word.len()..].trim_start().starts_with('('))
}

/// Whether a function of this name is known to leave its arguments as they are.
pub(crate) fn only_reads(name: &str) -> bool {
    builds::is_builder(name) || builtins::function(name).is_some()
}

/// The stencils of a module, or those of them that have the `wanted` name.
pub fn stencils(project: Project<'_>, module: &Arc<Module>, wanted: Option<&str>) -> Vec<Stencil> {
    let mut evaluator = Evaluator::new(project);
    let is_wanted = |function: &Arc<Function>| wanted.is_none_or(|name| function.name == name);
    let functions = (0..module.scopes.len()).filter(|&scope| module.scopes[scope].function().is_some_and(is_wanted));
    let scopes: Vec<_> = functions.filter(|&scope| is_stencil(&mut evaluator, module, scope)).collect();
    if scopes.is_empty() {
        return Vec::new();
    }
    lowered(&mut evaluator, module, &scopes)
}

/// The stencil that a function is, if it is one.
pub(crate) fn stencil(evaluator: &mut Evaluator<'_>, definition: Definition) -> Option<Stencil> {
    let module = evaluator.module(definition.frame).clone();
    is_stencil(evaluator, &module, definition.scope).then(|| lowered(evaluator, &module, &[definition.scope]).pop())?
}

/// Whether a function's name stands for what GT4Py has built from it.
pub(crate) fn is_built_by_decorator(evaluator: &mut Evaluator<'_>, definition: Definition) -> bool {
    let (function, place) = (evaluator.function(definition), evaluator.place_of(definition));
    let [decorator] = &function.decorators[..] else { return false };
    let callee = decorator.callee();
    matches!(evaluator.eval(place, callee), Value::Library(path) if path == "gtscript.stencil" || path == "gtscript.lazy_stencil")
}

fn lowered(evaluator: &mut Evaluator<'_>, module: &Arc<Module>, scopes: &[ScopeId]) -> Vec<Stencil> {
    let builds = builds::find(evaluator, module, scopes);

    let lower_all = |(&scope, builds): (&ScopeId, Vec<_>)| {
        let definition = evaluator.definition(module, scope);
        let (variants, survey) = lower::stencil(evaluator, definition, &builds);
        Stencil { function: evaluator.function(definition), variants, survey }
    };
    scopes.iter().zip(builds).map(lower_all).collect()
}

fn is_stencil(evaluator: &mut Evaluator<'_>, module: &Arc<Module>, scope: ScopeId) -> bool {
    let mut callees = Vec::new();
    syntax::walk(module.scopes[scope].function().map_or(&[], |function| &function.body), &mut |statement| {
        if let StmtKind::With { items, .. } = &statement.kind {
            callees.extend(items.iter().filter_map(|item| match &item.kind {
                ExprKind::Call(callee, _) if callee.last_name()? == "computation" => Some(callee),
                _ => None,
            }));
        }
    });
    // GT4Py goes by the bare name, imported or not; but ordinary Python can define a `computation` of its own.
    let is_gt4pys = |callee: &&syntax::ExprRef| {
        let place = Place::end_of(evaluator.static_frame(module, scope));
        match evaluator.resolve(place, callee) {
            Some(Value::Library(path)) => path == "gtscript.computation",
            Some(Value::Function(_) | Value::Class(_)) => false,
            _ => callee.name().is_some() && module.file.text.contains("interval"),
        }
    };
    let mut broken_lines = module.damage_in(scope).map(|damage| module.text(&damage.line));
    callees.iter().any(is_gt4pys) || broken_lines.any(|line| line.starts_with("with") && may_hold_stencils(line))
}
