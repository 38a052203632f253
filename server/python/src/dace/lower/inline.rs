//! Inlines the calls of other programs and of plain functions.

use std::sync::Arc;

use haloscope_ir::exact::{Expr, ExprKind, Frame, Sum, UseKind};
use haloscope_ir::launch_rules::{DTYPE_MISMATCH, MISSING_ARGUMENT, SHAPE_MISMATCH, UNKNOWN_ARGUMENT};
use haloscope_ir::{BinaryOp, Call, CallId, DType, Name, Span, VarId, counted};

use super::Lowering;
use super::call::Arguments;
use super::operators::differ;
use super::signature::Declared;
use super::value::{Axis, Extent, Tensor, Val, View};
use crate::dace::is_program;
use crate::eval::{Definition, Formula, Value};
use crate::syntax::ParameterKind;

const MAX_CALL_DEPTH: usize = 32;

fn symbols_in(value: &Value, found: &mut Vec<Name>) {
    if let Value::Formula(formula) = value {
        match &**formula {
            Formula::Symbol(name, _) => found.extend((!found.contains(name)).then(|| name.clone())),
            Formula::Binary(_, left, right) => [left, right].into_iter().for_each(|side| symbols_in(side, found)),
        }
    }
}

impl Lowering<'_, '_> {
    pub(super) fn inline(&mut self, definition: Definition, name: &str, mut arguments: Arguments<'_>) -> Val {
        let (function, span) = (self.evaluator.function(definition), arguments.span);
        let is_program = is_program(self.evaluator, definition);
        let is_active = self.activations.iter().any(|own| Arc::ptr_eq(&own.function, &function));
        let is_variadic = function.parameters.iter().any(|own| own.kind == ParameterKind::Variadic);
        if is_active
            || is_variadic
            || self.activations.len() > MAX_CALL_DEPTH
            || !is_program && !function.decorators.is_empty()
        {
            return self.unknown_call(name, &arguments, None);
        }
        if arguments.positional.len() > function.parameters.len() {
            let message = format!(
                "`{name}` takes {}, but is given {}",
                counted(function.parameters.len(), "argument"),
                arguments.positional.len()
            );
            self.report(UNKNOWN_ARGUMENT.at(span, message));
            return self.unknown_call(name, &arguments, None);
        }
        let file = &self.evaluator.module(definition.frame).file;
        Arc::make_mut(&mut self.kernel.calls).push(Call {
            callee: function.name.clone(),
            span,
            definition: Some(file.span(function.name_range.clone())),
        });
        let (call, place) = (CallId::new(self.kernel.calls.len() - 1), self.evaluator.place_of(definition));
        let first_local = VarId(self.routine.vars.len());
        self.activate(definition, Some(call));
        let mut positional = std::mem::take(&mut arguments.positional).into_iter();
        let mut passed = Vec::new();
        for (parameter, declared) in function.parameters.iter().zip(self.declarations()) {
            let named =
                arguments.keywords.extract_if(.., |(own, _)| *own == parameter.name).next().map(|(_, value)| value);
            let default = || parameter.default.as_ref().map(|own| self.evaluator.eval(place, own));
            let value = positional.next().or(named).ok_or_else(default).unwrap_or_else(|default| match default {
                Some(default) => self.constant(default, span),
                None => self.report(
                    MISSING_ARGUMENT
                        .at(span, format!("`{name}` is given no `{}`", parameter.name))
                        .about(parameter.name.clone()),
                ),
            });
            passed.push((&parameter.name, declared.ok(), value));
        }
        for (symbol, value) in arguments.keywords {
            let value = self.integer(value, span);
            self.current_mut().symbols.insert(symbol, value);
        }
        passed
            .iter_mut()
            .for_each(|(name, declared, value)| *value = self.pass(name, declared.as_ref(), value.clone(), span));
        self.bind_symbols(&passed, span);
        passed.into_iter().for_each(|(name, declared, value)| self.check_passed(name, declared, &value, span));
        // A plain function may be one that DaCe cannot parse, and calls back instead.
        let frames = self.frames.len();
        self.frames.extend((!is_program).then_some(Frame::Unsure));
        let result = self.function_body();
        self.frames.truncate(frames);
        self.activations.pop();
        self.detached(result, first_local, span)
    }

    /// A result is a value of its own, which no later write to an argument changes.
    fn detached(&mut self, result: Val, first_local: VarId, span: Span) -> Val {
        match result {
            Val::Tuple(items) => {
                Val::Tuple(items.into_iter().map(|item| self.detached(item, first_local, span)).collect())
            }
            Val::View(view) if view.var < first_local => {
                let value = self.read(Val::View(view), span).map_or(Val::unknown(), Val::Tensor);
                self.snapshot(value, span)
            }
            Val::Opaque(vars) => {
                self.record_somewhere(&vars, UseKind::Read, span);
                Val::unknown()
            }
            other => self.snapshot(other, span),
        }
    }

    /// Binds a parameter of the function at hand: an array by reference, and a scalar by value.
    fn pass(&mut self, name: &Name, declared: Option<&Declared>, value: Val, span: Span) -> Val {
        let rank = declared.map(|own| own.shape.as_ref().map_or(0, Vec::len));
        let is_scalar = rank.unwrap_or_else(|| value.shape().map_or(1, |shape| shape.len())) == 0;
        if let Val::View(view) = &value
            && !is_scalar
        {
            self.record(view, UseKind::Passed);
        }
        // DaCe reshapes an array of another rank, so only one that has another number of elements is wrong.
        if let Some((own, shape)) = declared.zip(value.shape()).filter(|(_, shape)| Some(shape.len()) != rank) {
            let product = |size: i64, length: Option<i64>| size.checked_mul(length?);
            let needed = own.shape.iter().flatten().map(Value::as_int).try_fold(1, product);
            let found = shape.iter().map(|extent| extent.length.as_integer()).try_fold(1, product);
            if let Some((needed, found)) = needed.zip(found).filter(|(needed, found)| needed != found) {
                let message = format!("`{name}` has {}, but is given {found}", counted(needed, "element"));
                self.report(SHAPE_MISMATCH.at(span, message).about(name.clone()));
            }
        }
        let value = match value {
            Val::Tensor(_) | Val::View(_) if is_scalar => match self.scalar(value, span) {
                Some(mut scalar) => {
                    if let Some(dtype) = declared
                        .and_then(|own| DType::from_name(own.dtype))
                        .filter(|own| own.is_float() || !scalar.element.is_pure())
                    {
                        scalar = Tensor::scalar(scalar.element.cast(dtype));
                    }
                    if scalar.element.dtype.is_integer() {
                        let value = self.frozen(scalar.element.clone().wide(), span);
                        self.current_mut().symbols.insert(name.clone(), value);
                    }
                    match scalar.element.is_pure() && self.assignments(name) == 0 {
                        true => Val::Tensor(scalar),
                        false => Val::View(self.variable(name, scalar, span)),
                    }
                }
                None => Val::unknown(),
            },
            Val::Tensor(tensor) => {
                let copy = self.variable(name, tensor, span);
                with_rank(copy, rank)
            }
            Val::View(view) => with_rank(view, rank),
            other => other,
        };
        if rank.is_some() && matches!(value, Val::Opaque(_)) {
            self.refuse(span, format!("what is passed for `{name}` does not have its declared rank"));
        }
        self.bind(name, value.clone(), matches!(value, Val::View(_)));
        value
    }

    /// Gives the callee's symbols the values that the shapes of its arguments imply.
    fn bind_symbols(&mut self, passed: &[(&Name, Option<Declared>, Val)], span: Span) {
        let mut sizes = Vec::new();
        for (_, declared, value) in passed {
            let actual = value.shape().unwrap_or_default();
            let declared = declared.iter().flat_map(|own| own.shape.iter().flatten());
            sizes.extend(declared.enumerate().map(|(at, size)| (size, actual.get(at).cloned())));
        }
        let unbound = |this: &Self, size: &Value| {
            let mut names = Vec::new();
            symbols_in(size, &mut names);
            names.retain(|name| !this.current().symbols.contains_key(name));
            names
        };
        while let Some(at) = sizes.iter().position(|(size, actual)| actual.is_some() && unbound(self, size).len() == 1)
        {
            let (size, actual) = sizes.remove(at);
            let (name, unknown) = (unbound(self, size).remove(0), self.unknown(DType::Int64, span));
            self.current_mut().symbols.insert(name.clone(), unknown.clone());
            let size = self.constant(size.clone(), span);
            match self.size(&size).zip(actual).and_then(|(size, actual)| solve(size, &unknown, actual)) {
                Some(value) => _ = self.current_mut().symbols.insert(name, value),
                None => _ = self.refuse(span, format!("`{name}` cannot be derived from the arguments of this call")),
            }
        }
        for name in sizes.into_iter().flat_map(|(size, _)| unbound(self, size)).collect::<Vec<_>>() {
            self.refuse(span, format!("`{name}` cannot be derived from the arguments of this call"));
            let unknown = self.unknown(DType::Int64, span);
            self.current_mut().symbols.insert(name, unknown);
        }
    }

    fn check_passed(&mut self, name: &Name, declared: Option<Declared>, value: &Val, span: Span) {
        let (Some(Declared { dtype, shape: Some(sizes) }), Val::View(view)) = (declared, value) else { return };
        let found = self.foreign.get(&view.var).copied().unwrap_or(view.dtype.name());
        // The type of a computed value follows rules that differ among DaCe's releases.
        if found != dtype && self.is_parameter(view.var) {
            self.diagnostics.push(
                DTYPE_MISMATCH
                    .at(span, format!("`{name}` is {dtype}, but is given a {found} array"))
                    .about(name.clone()),
            );
        }
        for (dimension, (size, axis)) in sizes.into_iter().zip(&view.axes).enumerate() {
            let size = self.constant(size, span);
            let Some(wanted) = self.size(&size).map(Extent::of) else { continue };
            if differ(&wanted, &axis.extent) {
                let [wanted, found] = [&wanted, &axis.extent].map(|own| self.routine.spell(&own.length));
                let message =
                    format!("`{name}` needs {wanted} elements in dimension {}, but is given {found}", dimension + 1);
                self.report(SHAPE_MISMATCH.at(span, message).about(name.clone()));
                return self.bind(name, Val::Opaque(vec![view.var]), false);
            }
            self.same_extent(&wanted, &axis.extent, span);
        }
    }
}

/// Drops or adds axes of length 1 to reach a declared rank.
fn with_rank(mut view: View, rank: Option<usize>) -> Val {
    let Some(rank) = rank else { return Val::View(view) };
    while view.axes.len() > rank
        && let Some(at) = view.axes.iter().position(|axis| axis.extent.is_one())
    {
        view.axes.remove(at);
    }
    if view.axes.is_empty() {
        view.axes.resize(rank, Axis::added());
    }
    if view.axes.len() == rank { Val::View(view) } else { Val::Opaque(vec![view.var]) }
}

/// The value of `unknown` for which `size` is the actual extent, where it is a multiple of it plus something.
fn solve(size: Expr, unknown: &Expr, actual: Extent) -> Option<Expr> {
    let ExprKind::Scalar(var) = unknown.kind else { return None };
    let factor = Some(Sum::of(size.clone()).factor_of(unknown)).filter(|&factor| factor != 0)?;
    let rest = size - unknown.clone() * factor;
    let Sum { terms, constant } = Sum::of(actual.length - rest.clone());
    let divides = |number: i64| number.checked_rem(factor) == Some(0);
    (!rest.mentions(var)).then(|| match divides(constant) && terms.iter().all(|term| divides(term.1)) {
        true => Sum {
            terms: terms.into_iter().map(|(term, own)| (term, own / factor)).collect(),
            constant: constant / factor,
        }
        .expression(),
        false => Sum { terms, constant }.expression().binary(BinaryOp::Divide, factor),
    })
}
