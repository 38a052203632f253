//! Calls of GTScript functions, inlined as GT4Py inlines them.

use std::ops::Range;

use haloscope_ir::rules::INVALID_CONSTRUCT;
use haloscope_ir::{self as ir, Access, CallId, GapKind, Name, Role, Span, VarId, counted};
use haloscope_source::SourceFile;
use rustc_hash::FxHashSet;

use super::Lowering;
use super::assign::Target;
use crate::eval::{Definition, Value};
use crate::gtscript::builtins;
use crate::syntax::{self, Argument, ArgumentKind, Expr, ExprKind, Function, Parameter, ParameterKind, StmtKind};

const MAX_CALL_DEPTH: usize = 32;

impl Lowering<'_, '_> {
    /// Whether `expr` calls something that is neither a builtin nor `.at`.
    pub(super) fn is_function_call(&self, expr: &Expr) -> bool {
        let ExprKind::Call(callee, _) = &expr.kind else { return false };
        match &callee.kind {
            ExprKind::Name(name) => builtins::function(name).is_none(),
            ExprKind::Attribute(_, name) => name != "at",
            _ => true,
        }
    }

    /// Inlines a call inside an expression, and gives the temporary that holds its result.
    pub(super) fn call_result(&mut self, call: &Expr) -> Option<Access> {
        let ExprKind::Call(callee, _) = &call.kind else { return None };
        if !self.is_function_call(call) {
            return None;
        }
        let (name, span) = (format!("{}(…)", self.text(&callee.range)), self.span(&call.range));
        let result = Access::centre(self.add_var(name.into(), Role::Carrier, span), span);
        self.inline(call, vec![Some(result.clone())]);
        Some(result)
    }

    pub(super) fn inline(&mut self, call: &Expr, results: Vec<Target>) {
        let span = self.span(&call.range);
        let ExprKind::Call(callee, arguments) = &call.kind else { return };
        let Some(definition) = self.callee(callee) else { return self.store_unknown(results, call, span) };
        let function = self.evaluator.function(definition);
        let id = Some(CallId::new(self.kernel.calls.len()));
        let file = self.evaluator.module(definition.frame).file.clone();
        std::sync::Arc::make_mut(&mut self.kernel.calls).push(ir::Call {
            callee: function.name.clone(),
            span,
            definition: Some(file.span(function.name_range.clone())),
        });
        let bound = if self.report_damage(definition, id) {
            None
        } else {
            let checked = check_returns(&function, results.len())
                .and_then(|()| bind(&function, arguments).map_err(|problem| Misfit { problem, returns: Vec::new() }));
            checked.map_err(|misfit| self.reject_call(&function, &file, span, misfit)).ok()
        };
        let Some(bound) = bound else { return self.store_unknown(results, call, span) };
        let variables = self.pass_arguments(definition, &function, bound, span);
        // `gtscript.function` reads a function's globals when it decorates it.
        let at = if function.decorators.is_empty() { usize::MAX } else { self.evaluator.scope(definition).range.end };
        self.activate(definition, id, at);
        self.current_mut().variables.extend(variables);
        self.current_mut().results = results;
        self.statements(&function.body);
        self.activations.pop();
    }

    fn reject_call(&mut self, function: &Function, file: &SourceFile, call: Span, misfit: Misfit) {
        let name = &function.name;
        let diagnostic = INVALID_CONSTRUCT.at(call, format!("`{name}` {}", misfit.problem)).about(name.clone());
        let diagnostic =
            diagnostic.related(file.span(function.name_range.clone()), format!("`{name}` is defined here"));
        let returns = misfit.returns.into_iter().map(|range| file.span(range));
        self.reject_in_any_branch(
            returns.fold(diagnostic, |diagnostic, span| diagnostic.related(span, "it returns here")),
        );
    }

    fn callee(&mut self, callee: &Expr) -> Option<Definition> {
        let (name, span) = (self.text(&callee.range).to_owned(), self.span(&callee.range));
        let first = callee.first_name().filter(|first| !self.is_variable(first));
        self.is_partial |= first.is_some_and(|first| self.current().externals.contains(first));
        let value = if first.is_some() { self.global(callee)? } else { Value::None };
        let problem = match value {
            Value::Function(definition) => {
                let is_active =
                    |active: Definition| (active.frame, active.scope) == (definition.frame, definition.scope);
                let is_decorated = !self.evaluator.function(definition).decorators.is_empty();
                if self.activations.iter().any(|activation| is_active(activation.definition)) {
                    "calls itself, which GTScript does not allow"
                } else if !is_decorated && !self.evaluator.may_be_marked(definition) {
                    "is plain Python; decorate it with `@gtscript.function`"
                } else if self.activations.len() > MAX_CALL_DEPTH {
                    self.gap(GapKind::Limit, &format!("its calls nest more than {MAX_CALL_DEPTH} deep"), span, true);
                    return None;
                } else {
                    return self.affords(1, span).then_some(definition);
                }
            }
            Value::Library(path) if path.rsplit('.').next().is_some_and(|last| builtins::function(last).is_some()) => {
                "is not a GTScript function; GTScript's builtins go by their bare names, as in `sqrt(x)`"
            }
            Value::Unknown | Value::Missing(_) => {
                self.unresolved(callee, &value, true);
                return None;
            }
            _ => "is not a GTScript function",
        };
        self.reject_in_any_branch(INVALID_CONSTRUCT.at(span, format!("`{name}` {problem}")).about(name));
        None
    }

    /// A bare name is substituted for its parameter, unless the callee assigns that. All else goes to a temporary.
    fn pass_arguments(
        &mut self,
        callee: Definition,
        function: &Function,
        bound: Bindings<'_>,
        call: Span,
    ) -> Vec<(Name, VarId)> {
        let mut assigned = FxHashSet::default();
        syntax::walk(&function.body, &mut |statement| {
            // GT4Py overlooks `+=` here, so that one writes through to the caller's variable.
            if let StmtKind::Assign { targets, .. } = &statement.kind {
                assigned.extend(targets.iter().flat_map(|target| target.elements()).filter_map(|target| target.name()));
            }
        });
        let (mut variables, mut copies) = (Vec::new(), Vec::new());
        for (parameter, argument) in bound {
            let named =
                argument.and_then(|argument| self.variable(argument).or_else(|| Some(self.call_result(argument)?.var)));
            let span = argument.map_or(call, |argument| self.span(&argument.range));
            let value = match (named, argument) {
                (Some(var), _) if !assigned.contains(&parameter.name) => {
                    variables.push((parameter.name.clone(), var));
                    continue;
                }
                (Some(var), _) => self.read(Access::centre(var, span)),
                (None, Some(argument)) => self.expression(argument),
                (None, None) => self.default_value(callee, parameter, span),
            };
            let copy = self.add_var(parameter.name.clone(), Role::Carrier, span);
            variables.push((parameter.name.clone(), copy));
            copies.push(self.store(Access::centre(copy, span), value, span));
        }
        self.block.extend(copies);
        variables
    }

    fn default_value(&mut self, callee: Definition, parameter: &Parameter, span: Span) -> ir::Expr {
        let place = self.evaluator.place_of(callee);
        if let Some(Value::Number(value, dtype)) =
            parameter.default.as_ref().map(|value| self.evaluator.eval(place, value))
        {
            return self.literal(value, dtype, span);
        }
        self.gap(GapKind::Name, &parameter.name, span, false);
        ir::Expr { kind: ir::ExprKind::unknown(parameter.name.clone(), Vec::new()), dtype: None, span }
    }
}

/// Each parameter with its argument, or with none where its default serves.
type Bindings<'a> = Vec<(&'a Parameter, Option<&'a Expr>)>;

fn bind<'a>(function: &'a Function, arguments: &'a [Argument]) -> Result<Bindings<'a>, String> {
    let mut bound: Bindings<'a> = Vec::new();
    let positional =
        function.parameters.iter().take_while(|parameter| parameter.kind == ParameterKind::Positional).count();
    for (index, argument) in arguments.iter().enumerate() {
        let parameter = match &argument.kind {
            ArgumentKind::Positional if index < positional => &function.parameters[index],
            ArgumentKind::Positional => {
                return Err(format!("takes at most {}", counted(positional, "positional argument")));
            }
            ArgumentKind::Keyword(name) => {
                let found = function.parameters.iter().find(|parameter| parameter.name == *name);
                found.ok_or_else(|| format!("has no parameter `{name}`"))?
            }
            ArgumentKind::Splat | ArgumentKind::KeywordSplat => {
                return Err("cannot be called with `*` or `**`".to_owned());
            }
        };
        // GT4Py lets a keyword replace a positional argument.
        bound.retain(|(other, _)| other.name != parameter.name);
        bound.push((parameter, Some(&argument.value)));
    }
    for parameter in &function.parameters {
        if bound.iter().all(|(other, _)| other.name != parameter.name) {
            parameter.default.as_ref().ok_or_else(|| format!("is called with no value for `{}`", parameter.name))?;
            bound.push((parameter, None));
        }
    }
    Ok(bound)
}

/// Why a call cannot be inlined, and the `return` statements that are to blame.
struct Misfit {
    problem: String,
    returns: Vec<Range<usize>>,
}

fn check_returns(function: &Function, expected: usize) -> Result<(), Misfit> {
    let (mut returns, mut counts) = (Vec::new(), Vec::new());
    syntax::walk(&function.body, &mut |statement| {
        if let StmtKind::Return(value) = &statement.kind {
            returns.push(statement.range.clone());
            counts.push(value.as_ref().map_or(0, |value| value.elements().len()));
        }
    });
    let problem = match counts[..] {
        [count] if count == expected => return Ok(()),
        [count] => format!("returns {}, but this call takes {expected}", counted(count, "value")),
        _ => format!("must have exactly one `return`, and has {}", counts.len()),
    };
    Err(Misfit { problem, returns })
}
