//! Finds the calls in a module that launch a DaCe program or a GTScript stencil, wherever that is defined.

use std::rc::Rc;
use std::sync::Arc;

use haloscope_ir::{Known, Name, SourceCall};
use rustc_hash::FxHashMap;

use haloscope_source::words;

use crate::dace::{self, Program};
use crate::eval::{Definition, Evaluator, Formula, FrameId, Place, Value};
use crate::gtscript::{self, Stencil};
use crate::scope::{ScopeId, Source};
use crate::syntax::{Argument, ExprKind};
use crate::{Module, Project};

pub enum Callee {
    /// With the names of the symbols around it, which a call may pass though it does not use them.
    Program(Box<Program>, Rc<[Name]>),
    Stencil(Box<Stencil>),
}

/// A kernel, and its calls in one module.
pub struct Launched {
    pub callee: Callee,
    pub calls: Vec<SourceCall>,
}

/// A quick test that spares most files a parse. Without these, no argument is known to be an array.
pub fn may_hold_launches(text: &str) -> bool {
    ["numpy", "storage", "gtscript.stencil", "@stencil"].iter().any(|word| text.contains(word))
        || words::spells(text, "dace")
}

pub fn launched(project: Project<'_>, module: &Arc<Module>) -> Vec<Launched> {
    let mut evaluator = Evaluator::new(project);
    let mut found: Vec<(Definition, bool, Vec<SourceCall>)> = Vec::new();
    let mut positions = FxHashMap::default();
    for (id, scope) in module.scopes.iter().enumerate() {
        if module.damage_in(id).next().is_some() || is_in_kernel(&mut evaluator, module, id) {
            continue;
        }
        for (call, _) in scope.calls.iter().filter(|(_, is_nested)| !is_nested) {
            let ExprKind::Call(callee, arguments) = &call.kind else { continue };
            let place = Place { frame: evaluator.static_frame(module, id), at: call.range.start };
            // Following an import costs far more than looking at the arguments does.
            let is_imported = |name: &Name| {
                module.scopes[0]
                    .bindings
                    .get(name)
                    .is_some_and(|own| own.iter().any(|own| matches!(own.source, Source::Import(_))))
            };
            let mut is_array = |own: &Argument| {
                own.value.name().is_some_and(|name| !is_imported(name))
                    && matches!(evaluator.eval(place, &own.value), Value::Array(_))
            };
            if callee.first_name().is_none_or(|root| is_imported(root) && !arguments.iter().any(&mut is_array)) {
                continue;
            }
            let (definition, is_built) = match evaluator.eval(place, callee) {
                Value::Function(definition) if evaluator.function(definition).decorators.len() == 1 => {
                    (definition, false)
                }
                Value::Stencil(definition) => (definition, true),
                _ => continue,
            };
            let given = evaluator.arguments(place, arguments);
            let known = |value: &Value| known(value, module);
            let call = SourceCall {
                span: module.file.span(callee.range.clone()),
                positional: given.positional.iter().map(known).collect(),
                keywords: given
                    .keywords
                    .entries
                    .iter()
                    .filter_map(|(key, value)| Some((text(key)?, known(value))))
                    .collect(),
                is_open: given.has_unseen || given.keywords.is_open,
            };
            let position = *positions.entry((definition.frame, definition.scope, is_built)).or_insert(found.len());
            found.extend((position == found.len()).then(|| (definition, is_built, Vec::new())));
            found[position].2.push(call);
        }
    }
    let mut symbols = FxHashMap::default();
    let with_kernel = |(definition, is_built, calls)| {
        Some(Launched { callee: callee(&mut evaluator, definition, is_built, &mut symbols)?, calls })
    };
    found.into_iter().filter_map(with_kernel).collect()
}

/// A call in a program is no launch; it is inlined.
fn is_in_kernel(evaluator: &mut Evaluator<'_>, module: &Arc<Module>, scope: ScopeId) -> bool {
    module.around(scope).any(|id| {
        let definition = evaluator.definition(module, id);
        module.scopes[id].function().is_some() && dace::is_program(evaluator, definition)
    })
}

fn callee(
    evaluator: &mut Evaluator<'_>,
    definition: Definition,
    is_built: bool,
    symbols: &mut FxHashMap<FrameId, Rc<[Name]>>,
) -> Option<Callee> {
    if is_built || gtscript::is_built_by_decorator(evaluator, definition) {
        return gtscript::stencil(evaluator, definition).map(Box::new).map(Callee::Stencil);
    }
    let program = dace::program(evaluator, definition)?;
    let symbols = symbols.entry(definition.frame).or_insert_with(|| symbols_in(evaluator, definition.frame));
    Some(Callee::Program(Box::new(program), symbols.clone()))
}

fn symbols_in(evaluator: &mut Evaluator<'_>, frame: FrameId) -> Rc<[Name]> {
    let place = Place::end_of(frame);
    let visible: Vec<_> = evaluator.visible_names(place).cloned().collect();
    let symbol = |name: Name| match &evaluator.lookup(place, &name)? {
        Value::Formula(formula) if let Formula::Symbol(own, _) = &**formula => Some(own.clone()),
        Value::Unknown => Some(name),
        _ => None,
    };
    visible.into_iter().filter_map(symbol).collect()
}

fn text(value: &Value) -> Option<Name> {
    if let Value::Str(text) = value { Some(text.clone()) } else { None }
}

fn known(value: &Value, module: &Module) -> Known {
    let is_reshaped = || module.scopes[0].patched.contains("shape") || module.calls(&"resize".into());
    let known = match value {
        Value::None => Some(Known::Absent),
        Value::Number(number, _) => Some(Known::Scalar(*number)),
        Value::Array(array) => {
            let sizes = |shape: &Vec<Value>| shape.iter().map(|size| u64::try_from(size.as_int()?).ok()).collect();
            Some(Known::Array { shape: array.shape.as_ref().filter(|_| !is_reshaped()).map(sizes), dtype: array.dtype })
        }
        Value::Sequence(items) => items.iter().map(Value::as_int).collect::<Option<_>>().map(Known::Integers),
        Value::Dict(dict) if !dict.is_open => dict
            .entries
            .iter()
            .map(|(key, value)| Some((text(key)?, known(value, module))))
            .collect::<Option<_>>()
            .map(Known::Table),
        _ => None,
    };
    known.unwrap_or(Known::Unknown)
}
