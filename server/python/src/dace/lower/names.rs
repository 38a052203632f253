//! The names of a function: its own variables, the symbols, and the constants around it.

use haloscope_ir::exact::{Argument, Expr, ExprKind, Form, UseKind};
use haloscope_ir::rules::UNDEFINED_NAME;
use haloscope_ir::{CallId, DType, Name, Scalar, Span, VarId};
use rustc_hash::FxHashMap;

use super::bindings::Binding;
use super::value::{Tensor, Val, View};
use super::{Activation, Lowering};
use crate::eval::{Definition, Formula, Place, Value};
use crate::module::parse_expression;
use crate::syntax::{self, Stmt, StmtKind};

/// DaCe knows these by their spelling, whatever the module imports.
const IMPLICIT_MODULES: [&str; 3] = ["dace", "numpy", "math"];

/// How often a function's text assigns a name.
#[derive(Clone, Copy, Default)]
pub(super) struct Assignments {
    whole: usize,
    /// With those through a subscript or a memlet, which write a scalar too.
    all: usize,
}

fn count_assignments(body: &[Stmt], counts: &mut FxHashMap<Name, Assignments>) {
    fn count(target: &syntax::Expr, is_whole: bool, counts: &mut FxHashMap<Name, Assignments>) {
        match &target.kind {
            syntax::ExprKind::Name(name) => {
                let own = counts.entry(name.clone()).or_default();
                (own.whole, own.all) = (own.whole + usize::from(is_whole), own.all + 1);
            }
            syntax::ExprKind::Subscript(object, _) | syntax::ExprKind::Call(object, _) => count(object, false, counts),
            _ => target.for_each_child(&mut |child| count(child, is_whole, counts)),
        }
    }
    syntax::walk(body, &mut |statement| match &statement.kind {
        StmtKind::Function(inner) => count_assignments(&inner.body, counts),
        StmtKind::Expr(memlet) if let syntax::ExprKind::Binary(op, left, right) = &memlet.kind => {
            count(if *op == syntax::Operator::ShiftRight { right } else { left }, false, counts)
        }
        _ => statement.targets().iter().for_each(|target| count(target, true, counts)),
    });
}

impl Lowering<'_, '_> {
    pub(super) fn activate(&mut self, definition: Definition, call: Option<CallId>) {
        let (function, module) = (self.evaluator.function(definition), self.evaluator.module(definition.frame).clone());
        let (bindings, mut assignments, symbols, loops) = Default::default();
        count_assignments(&function.body, &mut assignments);
        let (exit, result, is_in_tasklet) = (self.label(), None, false);
        self.activations.push(Activation {
            definition,
            function,
            module,
            call,
            bindings,
            assignments,
            symbols,
            exit,
            loops,
            result,
            is_in_tasklet,
        });
    }

    pub(super) fn assignments(&self, name: &str) -> usize {
        self.current().assignments.get(name).map_or(0, |own| own.all)
    }

    pub(super) fn bind(&mut self, name: &Name, value: Val, is_owner: bool) {
        let binding = Binding { value, depth: self.depth, is_owner, parameter: None, lasting: None };
        self.current_mut().bindings.insert(name.clone(), binding);
    }

    /// Binds a value that may depend on the indices of loops. It outlives them if nothing else binds its name.
    pub(super) fn bind_lasting(&mut self, name: &Name, value: Val, is_owner: bool, span: Span) {
        if self.depth == 0 || self.current().assignments.get(name).is_none_or(|own| own.whole > 1) {
            return self.bind(name, value, is_owner);
        }
        let mut copy = |own: &Expr| match own.is_settled() {
            true => own.clone(),
            false => self.stored(Tensor::scalar(own.clone()), span).element(&[]),
        };
        let lasting = match value.clone() {
            Val::Tensor(own) => Some(Val::Tensor(own.map(|element| copy(&element)))),
            Val::View(view) => Some(Val::View(View { origin: view.origin.iter().map(copy).collect(), ..view })),
            _ => None,
        };
        let binding = Binding { value, depth: self.depth, is_owner, parameter: None, lasting };
        self.current_mut().bindings.insert(name.clone(), binding);
    }

    pub(super) fn leave_block(&mut self, counter: Option<VarId>) {
        self.depth -= 1;
        let depth = self.depth;
        self.current_mut().bindings.leave_block(depth, counter);
    }

    pub(super) fn local(&mut self, name: &str, span: Span) -> Option<Val> {
        let binding = self.current().bindings.get(name)?.clone();
        self.record_somewhere(binding.parameter.as_slice(), UseKind::Read, span);
        if binding.has_ended() {
            self.refuse(span, format!("`{name}` depends on the index of a loop that has ended"));
        }
        Some(match binding.value {
            // What is wrong with a tasklet's connector is shown on its memlet.
            Val::View(view) if view.reducer.is_none() => Val::View(View { span, ..view }),
            value => value,
        })
    }

    /// What Python gives for a dotted name outside the function. `None` where it provably has no definition.
    pub(super) fn outer_value(&mut self, expr: &syntax::Expr) -> Option<Value> {
        let definition = self.current().definition;
        let start = self.evaluator.place_of(definition);
        let end = Place::end_of(self.evaluator.outside_classes(definition.frame));
        match (self.evaluator.resolve(start, expr), self.evaluator.resolve(end, expr)) {
            // A program is compiled when it is first called, with the numbers that the names hold by then.
            (Some(Value::Number(early, _)), late @ Some(Value::Number(..))) if early.to_f64().is_nan() => late,
            (Some(early @ Value::Number(..)), Some(late)) => Some(early.either(late)),
            (Some(Value::Unknown), late @ Some(_)) => late,
            (None, None) if expr.first_name().is_some_and(|root| IMPLICIT_MODULES.contains(&root.as_str())) => {
                let dotted = self.text(&expr.range).to_owned();
                Some(self.evaluator.import_dotted(end.frame, &dotted))
            }
            (early, late) => early.or(late),
        }
    }

    pub(super) fn outer_name(&mut self, name: &Name) -> Option<Value> {
        self.outer_value(&syntax::Expr { kind: syntax::ExprKind::Name(name.clone()), range: 0..0 })
    }

    pub(super) fn global(&mut self, expr: &syntax::Expr) -> Val {
        let span = self.span(&expr.range);
        match (self.outer_value(expr), expr.name()) {
            (Some(value), _) => self.constant(value, span),
            (None, Some(name)) if self.assignments(name) == 0 && !self.current().is_in_tasklet && self.is_strict() => {
                let outer = self.evaluator.visible_names(self.evaluator.place_of(self.current().definition));
                let known = self.current().bindings.names().chain(outer).map(Name::as_str);
                let diagnostic = UNDEFINED_NAME.at(span, format!("`{name}` is not defined")).about(name.clone());
                let diagnostic = diagnostic.suggest(name, known);
                self.report(diagnostic)
            }
            (None, _) => Val::Static(Value::Unknown),
        }
    }

    /// DaCe also knows a symbol by its own name, which need not be that of a Python variable.
    fn is_strict(&self) -> bool {
        self.activations.len() == 1 && !self.current().module.file.text.contains(".add_")
    }

    pub(super) fn constant(&mut self, value: Value, span: Span) -> Val {
        match value {
            Value::Number(number, Some(dtype)) => Val::Tensor(Tensor::scalar(Expr::constant(number, dtype))),
            Value::Number(number, None) => Val::Tensor(Tensor::weak(Expr::constant(number, number.natural_dtype()))),
            Value::Formula(formula) => match &*formula {
                Formula::Symbol(name, dtype) => Val::Tensor(Tensor::weak(self.symbol(name, *dtype, span))),
                Formula::Binary(op, left, right) => {
                    let operands = [left, right].map(|side| self.constant(side.clone(), span));
                    self.operation(*op, operands, span)
                }
            },
            Value::Sequence(items) => Val::Tuple(items.iter().map(|item| self.constant(item.clone(), span)).collect()),
            other => {
                self.has_unknown_names |= matches!(other, Value::Unknown | Value::Missing(_));
                Val::Static(other)
            }
        }
    }

    /// A symbol that no call has given a value is the caller's of that name, and in the end the launch's.
    pub(super) fn symbol(&mut self, name: &Name, dtype: DType, span: Span) -> Expr {
        if let Some(value) = self.activations.iter().rev().find_map(|activation| activation.symbols.get(name)).cloned()
        {
            let vars = self.activations[0].bindings.get(name).and_then(|binding| binding.parameter);
            self.record_somewhere(vars.as_slice(), UseKind::Read, span);
            return value;
        }
        let defined = self.defined(name).filter(|value| dtype.is_float() || value.as_int().is_some());
        let value = match defined {
            Some(value) => {
                self.add_argument(name, Form::Ignored, span);
                Expr::constant(value, if dtype.is_integer() { DType::Int64 } else { dtype })
            }
            None => self.scalar_argument(name, dtype, span),
        };
        self.activations[0].symbols.insert(name.clone(), value.clone());
        value
    }

    /// The number that `-D` or the configuration gives.
    fn defined(&mut self, name: &str) -> Option<Scalar> {
        let text = parse_expression(self.evaluator.project.workspace.define(&self.kernel.name, name)?)?;
        match self.evaluator.eval(self.evaluator.place_of(self.activations[0].definition), &text) {
            Value::Number(number, _) => Some(number),
            _ => None,
        }
    }

    pub(super) fn add_argument(&mut self, name: &Name, form: Form, span: Span) {
        if let Form::Array { array, .. } = form {
            self.array_arguments.insert(array);
        }
        self.routine.arguments.push(Argument { name: name.clone(), span, form, presence: None, is_overwritten: false });
    }

    pub(super) fn scalar_argument(&mut self, name: &Name, dtype: DType, span: Span) -> Expr {
        let held = if dtype.is_integer() { DType::Int64 } else { dtype };
        let (given, result) =
            (self.add_var(name.clone(), held, None, span), self.add_var(name.clone(), dtype, Some(Vec::new()), span));
        self.add_argument(name, Form::Scalar { dtype, given, result }, span);
        Expr { dtype: held, kind: ExprKind::Given(given) }
    }
}
