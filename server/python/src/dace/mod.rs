//! The DaCe front end.

mod lower;

use std::borrow::Cow;
use std::sync::Arc;

use haloscope_ir::exact::{Refusal, Routine, Use};
use haloscope_ir::{DType, Diagnostic, Kernel, Name, Span, VarId};
use haloscope_source::words;

use crate::eval::{Definition, Evaluator, Value};
use crate::syntax::{Argument, ArgumentKind, ExprKind, ExprRef, Function};
use crate::{Module, Project};

/// A function under `@dace.program`.
#[derive(Clone)]
pub struct Program {
    pub function: Arc<Function>,
    /// Its name, its place, its calls and its gaps.
    pub kernel: Kernel,
    pub parameters: Vec<Parameter>,
    /// With a refusal, it lacks what cannot be run, and is only good for checks.
    pub routine: Routine,
    pub refusal: Option<Refusal>,
    pub uses: Vec<Use>,
    pub diagnostics: Vec<Diagnostic>,
    /// It uses a value from outside that could not be worked out, and that may be a symbol of any name.
    pub has_unknown_names: bool,
}

impl Program {
    pub fn exact(&self) -> Result<Routine, Refusal> {
        self.refusal.clone().map_or_else(|| Ok(self.routine.clone()), Err)
    }
}

#[derive(Clone)]
pub struct Parameter {
    pub name: Name,
    pub span: Span,
    /// The variable of the routine that its uses name.
    pub var: VarId,
    pub is_scalar: bool,
    pub dtype: Option<&'static str>,
    pub shape: Option<Vec<String>>,
    /// The body or an annotation spells it, if only to ask for its shape.
    pub is_named: bool,
}

/// What a launch tells of a parameter that has no annotation.
pub struct Actual {
    pub name: Name,
    pub dtype: DType,
    /// `None` for a scalar.
    pub rank: Option<usize>,
}

/// A quick test that spares most files a parse.
pub fn may_hold_programs(text: &str) -> bool {
    words::spells(text, "dace") && (text.contains("program") || text.contains("method"))
}

/// The programs of a module, or those of them that have the `wanted` name.
pub fn programs(project: Project<'_>, module: &Arc<Module>, wanted: Option<&str>) -> Vec<Program> {
    let mut evaluator = Evaluator::new(project);
    let is_wanted = |function: &Arc<Function>| wanted.is_none_or(|name| function.name == name);
    let scopes = (0..module.scopes.len()).filter(|&scope| module.scopes[scope].function().is_some_and(is_wanted));
    let lower = |scope| {
        let definition = evaluator.definition(module, scope);
        program(&mut evaluator, definition)
    };
    scopes.filter_map(lower).collect()
}

/// The program as it is compiled for a launch, which differs only if that gives a parameter its type.
pub fn specialized<'p>(
    project: Project<'_>,
    module: &Arc<Module>,
    program: &'p Program,
    actual: &[Actual],
) -> Cow<'p, Program> {
    let gets_type = |own: &Parameter| own.dtype.is_none() && actual.iter().any(|given| given.name == own.name);
    match module.scope_of(&program.function) {
        Some(scope) if program.parameters.iter().any(gets_type) => {
            let mut evaluator = Evaluator::new(project);
            let definition = evaluator.definition(module, scope);
            Cow::Owned(lower::program(&mut evaluator, definition, actual))
        }
        _ => Cow::Borrowed(program),
    }
}

pub(crate) fn program(evaluator: &mut Evaluator<'_>, definition: Definition) -> Option<Program> {
    is_program(evaluator, definition).then(|| lower::program(evaluator, definition, &[]))
}

pub(crate) fn is_program(evaluator: &mut Evaluator<'_>, definition: Definition) -> bool {
    // Its spelling comes first, so that no other decorator makes the evaluator follow an import.
    evaluator.module(definition.frame).file.text.contains("dace") && decorator(evaluator, definition).is_some()
}

/// The positional arguments of `@dace.program`, which are the parameters' types in its older spelling.
fn decorator(evaluator: &mut Evaluator<'_>, definition: Definition) -> Option<Vec<ExprRef>> {
    let place = evaluator.place_of(definition);
    evaluator.function(definition).decorators.iter().find_map(|decorator| {
        let (callee, arguments): (_, &[Argument]) = match &decorator.kind {
            ExprKind::Call(callee, arguments) => (callee, arguments),
            _ => (decorator, &[]),
        };
        let Value::Library(path) = evaluator.eval(place, callee) else { return None };
        let positional = arguments.iter().filter(|argument| argument.kind == ArgumentKind::Positional);
        (path.starts_with("dace.") && (path.ends_with(".program") || path.ends_with(".method")))
            .then(|| positional.map(|argument| argument.value.clone()).collect())
    })
}
