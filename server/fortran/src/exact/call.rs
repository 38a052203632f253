//! Inlines subroutines, functions and statement functions.

use haloscope_ir::exact::{Expr, Stmt, each_access};
use haloscope_ir::{Call, CallId, DType, Name};

use super::declaration::Binding;
use super::value::Value;
use super::view::View;
use super::{Done, Frame, Lowering};
use crate::lower::Target;
use crate::syntax::{self, Action, Argument, Attributes, Category, ExprKind};
use crate::unit::{self, StmtKind};
use crate::{Entity, ScopeRef, Type, intrinsics};

/// A statement function: its name, its dummies and its value.
fn parts(definition: &unit::Stmt) -> Option<(&Name, &[Argument], &syntax::Expr)> {
    let StmtKind::Action(Action::Assign { target, value }) = &definition.kind else { return None };
    let ExprKind::Apply(function, dummies) = &target.kind else { return None };
    Some((function.name()?, dummies, value))
}

fn type_of(actual: &Binding<'_>) -> Type<'static> {
    let Ok(value) = &actual.value else { return Type::default() };
    let (category, kind) = match value.dtype() {
        DType::Bool => (Category::Logical, None),
        dtype => (if dtype.is_float() { Category::Real } else { Category::Integer }, Some(dtype.bytes() as i64)),
    };
    Type { rank: Some(value.rank()), ..Type::scalar(category, kind) }
}

impl<'p> Lowering<'p> {
    pub(super) fn routine_body(&mut self) -> Done {
        let routine = self.frame.scope;
        let hosts = routine.ancestors().filter(|scope| scope.has_body());
        self.frame.statement_functions =
            hosts.flat_map(|scope| scope.statement_functions().iter().map(move |own| (scope, own))).collect();
        self.frame.exit = self.label();
        let body = &routine.get().body[routine.statement_functions().len()..];
        self.leavable(self.frame.exit, |lowering| lowering.statements(body))
    }

    /// `None` if no statement function has this name.
    pub(super) fn statement_function(&mut self, name: &Name, arguments: &'p [Argument]) -> Option<Done<Value<'p>>> {
        let scope = self.frame.scope;
        let is_hidden =
            |owner| scope.ancestors().take_while(|inner| *inner != owner).any(|own| own.symbols.contains_key(name));
        let (at, owner, (_, dummies, value)) =
            self.frame.statement_functions.iter().enumerate().find_map(|(at, &(owner, definition))| {
                Some((at, owner, parts(definition).filter(|parts| parts.0 == name && !is_hidden(owner))?))
            })?;
        let mut inline = || {
            if dummies.len() != arguments.len() {
                return self.refuse(format!("`{name}` is given the wrong number of arguments"));
            }
            let mut operands = Vec::new();
            for argument in arguments {
                let operand = self.scalar(&argument.value)?;
                operands.push(self.shared(operand));
            }
            // It sees only those before it, and so cannot call itself.
            let functions = self.frame.statement_functions.iter().enumerate();
            let seen = functions.filter(|(own, (home, _))| if *home == owner { *own < at } else { *own > at });
            let inner =
                Frame { statement_functions: seen.map(|(_, own)| *own).collect(), ..Frame::of(owner, self.frame.call) };
            self.in_frame(inner, |lowering| {
                for (dummy, operand) in dummies.iter().filter_map(|dummy| dummy.value.name()).zip(operands) {
                    let operand = lowering.converted(operand, lowering.dtype_of_name(dummy)?)?;
                    lowering.frame.aliases.push((dummy.clone(), Value::Scalar(operand)));
                }
                let value = lowering.scalar(value)?;
                lowering.converted(value, lowering.dtype_of_name(name)?).map(Value::Scalar)
            })
        };
        Some(inline())
    }

    pub(super) fn in_frame<T>(&mut self, frame: Frame<'p>, work: impl FnOnce(&mut Self) -> Done<T>) -> Done<T> {
        let outer = std::mem::replace(&mut self.frame, frame);
        let done = work(self);
        self.frame = outer;
        done
    }

    /// Gives the value of a function.
    pub(super) fn call(&mut self, name: &Name, arguments: &'p [Argument]) -> Done<Option<Value<'p>>> {
        let (scope, mut given) = (self.frame.scope, Vec::new());
        let targets = match scope.lookup(name) {
            Entity::Procedure(procedure) => vec![Target::of_procedure(procedure)],
            Entity::Generic(specifics) => Target::of_generic(&specifics),
            Entity::Symbol(owner, symbol) if !symbol.has(Attributes::INTRINSIC) => {
                vec![Target::of_symbol(owner, symbol)]
            }
            Entity::Foreign { module, .. } if !intrinsics::is_module(&module.name) => {
                return self.named(name).map(Some);
            }
            Entity::Undeclared | Entity::Doubtful { .. } if intrinsics::subroutine(name).is_none() => {
                vec![Target::external(scope, name)]
            }
            _ => return self.unsupported(format!("a call of `{name}`")),
        };
        for Argument { value, .. } in arguments {
            given.push(self.at(value.span, |lowering| lowering.actual(value))?);
        }
        let types: Vec<_> = given.iter().map(type_of).collect();
        let fitting = |allows_elemental| -> Vec<_> {
            let is_generic = targets.len() > 1;
            targets.iter().filter(|own| !is_generic || own.may_take(arguments, &types, allows_elemental)).collect()
        };
        let chosen = Some(fitting(false)).filter(|exact| !exact.is_empty()).unwrap_or_else(|| fitting(true));
        let [target] = chosen[..] else { return self.refuse(format!("it is not clear which `{name}` this calls")) };
        let Some(callee) = target.body().map(|body| scope.program.scope(body)) else {
            return self.refuse(format!("the body of `{name}` was not found, or is chosen at run time"));
        };
        // A keyword is the name in the interface, which need not be that in the body.
        let signature = target.interface.unwrap_or(callee);
        let count = callee.header.dummies.len();
        let positions = target.bind(signature, arguments).ok().filter(|_| signature.header.dummies.len() == count);
        let positions = positions.ok_or_else(|| self.refusal(format!("these arguments do not fit `{name}`")))?;
        let absent =
            Binding { value: self.refuse("an optional argument is used, but is not given"), presence: false.into() };
        let mut actuals = vec![absent; count];
        positions.into_iter().zip(given).for_each(|(position, actual)| actuals[position] = actual);
        self.calls.push(Call { callee: name.clone(), span: self.span, definition: None });
        let call = CallId::new(self.calls.len() - 1);
        let is_array = |actual: &Binding<'p>| actual.value.as_ref().is_ok_and(|value| value.rank() > 0);
        if callee.header.is_elemental && actuals.iter().any(is_array) {
            return self.for_each_element(callee, call, actuals);
        }
        self.inline(callee, call, actuals)
    }

    /// A name or a text that cannot be run is refused only if the callee uses it.
    fn actual(&mut self, argument: &'p syntax::Expr) -> Done<Binding<'p>> {
        Ok(match &argument.kind {
            ExprKind::Name(name) => Binding { presence: self.binding(name).presence, value: self.named(name) },
            ExprKind::Text { .. } => Binding::of(self.value(argument)),
            _ => Binding::of(Ok(self.value(argument)?)),
        })
    }

    fn inline(&mut self, callee: ScopeRef<'p>, call: CallId, mut actuals: Vec<Binding<'p>>) -> Done<Option<Value<'p>>> {
        if self.bindings.contains_key(&callee.id()) {
            return self.unsupported(format!("the recursion of `{}`", callee.name()));
        }
        for actual in &mut actuals {
            if let Ok(value) = &mut actual.value {
                *value = self.pinned(value.clone())?;
            }
        }
        let done = self.in_frame(Frame { actuals, ..Frame::of(callee, Some(call)) }, |lowering| {
            lowering.enter_scope(&mut Self::declare)?;
            let (body, ()) = lowering.nested(Self::routine_body)?;
            lowering.copy_back(body)?;
            callee.result().map(|result| lowering.named(result)).transpose()
        });
        self.bindings.remove(&callee.id());
        Ok(match done? {
            Some(Value::View(view)) => Some(Value::View(View { is_whole: false, ..view })),
            Some(Value::Variable(var, _)) => Some(Value::Scalar(self.read(var))),
            other => other,
        })
    }

    /// Emits a callee's body, and then returns the copies of arguments that it has written.
    fn copy_back(&mut self, body: Vec<Stmt>) -> Done {
        let mut copies = std::mem::take(&mut self.frame.copies);
        copies.retain(|(_, copy)| {
            let mut is_written = false;
            each_access(&body, &mut |access, is_write| is_written |= is_write && access.array == copy.variable());
            is_written
        });
        self.block.extend(body);
        copies.into_iter().try_for_each(|(actual, copy)| self.fill(&actual, &Value::View(copy), None))
    }

    fn for_each_element(
        &mut self,
        callee: ScopeRef<'p>,
        call: CallId,
        mut actuals: Vec<Binding<'p>>,
    ) -> Done<Option<Value<'p>>> {
        let values: Vec<_> = actuals.iter().filter_map(|actual| actual.value.clone().ok()).collect();
        if callee.result().is_some() {
            let apply = move |lowering: &mut Self, operands: Vec<Expr>| {
                let mut actuals = actuals.clone();
                let places = actuals.iter_mut().filter_map(|actual| actual.value.as_mut().ok());
                places.zip(operands).for_each(|(place, operand)| *place = Value::Scalar(operand));
                let result = lowering.inline(callee, call, actuals)?;
                lowering.only(&result.ok_or_else(|| lowering.refusal("this has no value"))?)
            };
            return self.elementwise(values, apply).map(Some);
        }
        let shape = self.common_shape(&values)?;
        for value in actuals.iter_mut().filter_map(|actual| actual.value.as_mut().ok()) {
            *value = self.pinned(value.clone())?;
        }
        self.nest(&shape, &mut |lowering, at| {
            let mut actuals = actuals.clone();
            for value in actuals.iter_mut().filter_map(|actual| actual.value.as_mut().ok()) {
                if let Value::View(view) = value {
                    *value = lowering.element_variable(view, at);
                }
            }
            lowering.inline(callee, call, actuals).map(drop)
        })?;
        Ok(None)
    }
}
