//! Calls of subroutines and functions.

use haloscope_ir::rules::INVALID_CONSTRUCT;
use haloscope_ir::{self as ir, GapKind, Intent, Invocation, Name, Span, counted};

use super::designator::Value;
use super::target::{Mismatch, Target};
use super::{CallSite, Dispatch, Lowering, node, unknown};
use crate::syntax::{Argument, Attributes, Expr, ExprKind, Ident, ScopeKind};
use crate::unit::Symbol;
use crate::{Entity, ScopeRef, Type, intrinsics};

struct Call<'a, 'p> {
    name: Ident,
    arguments: &'a [Argument],
    object: Option<Value<'p>>,
    list: Option<Span>,
    span: Span,
    /// A module that was not found may hold another procedure of that name.
    is_doubtful: bool,
}

fn dummy_at(signature: ScopeRef<'_>, position: usize) -> Option<&Symbol> {
    signature.get().symbols.get(&signature.header.dummies.get(position)?.name)
}

impl<'p> Lowering<'p> {
    /// `list` is given for a `CALL` statement.
    pub(super) fn call(
        &mut self,
        callee: &Expr,
        arguments: &[Argument],
        list: Option<Option<Span>>,
        span: Span,
    ) -> Value<'p> {
        if let ExprKind::Member(whole, member) = &callee.kind {
            let object = self.expression(whole);
            return self.bound_call(object, member, arguments, list, span);
        }
        let name = Ident { name: callee.name().cloned().unwrap_or_default(), span: callee.span };
        let (scope, entity) = (self.scope, self.lookup(&name.name));
        self.uses_locks |= name.name.starts_with("omp_set_") && name.name.ends_with("lock");
        let is_declared = match &entity {
            Entity::Foreign { module, .. } => !intrinsics::is_module(&module.name),
            Entity::Symbol(_, symbol) => !symbol.has(Attributes::INTRINSIC),
            other => !matches!(other, Entity::Doubtful { .. } | Entity::Undeclared),
        };
        if let Some(parameters) = intrinsics::subroutine(&name.name).filter(|_| list.is_some() && !is_declared) {
            return self.intrinsic_subroutine(&name, &parameters, arguments, span);
        }
        let targets = match &entity {
            Entity::Procedure(procedure) => vec![Target::of_procedure(*procedure)],
            Entity::Generic(specifics) => Target::of_generic(specifics),
            Entity::Symbol(owner, symbol) => {
                let var = self.symbol_var(*owner, symbol);
                self.mention(var, name.span);
                self.var(var).declared.is_procedure = true;
                self.emit(ir::StmtKind::Evaluate(super::designator::read(var, name.span)));
                vec![Target::of_symbol(*owner, symbol)]
            }
            Entity::Foreign { module, .. } => {
                self.missing_module(module, name.span);
                vec![Target::unknown(Dispatch::Direct)]
            }
            _ => vec![Target::external(scope, &name.name)],
        };
        if let Entity::Doubtful { module: Some(module) } = entity
            && targets[0].bodies.is_empty()
        {
            self.missing_module(module, name.span);
        }
        self.result.has_unknown_names |=
            matches!(entity, Entity::Doubtful { .. } | Entity::Undeclared) && targets[0].bodies.is_empty();
        let is_explained = matches!(entity, Entity::Foreign { .. } | Entity::Doubtful { module: Some(_) });
        let call = Call { name, arguments, object: None, list: list.flatten(), span, is_doubtful: is_explained };
        let value = self.invoke(call, targets);
        match entity {
            Entity::Symbol(owner, symbol) if symbol.type_spec.is_some() => {
                Value { own: owner.type_of(symbol), ..value }
            }
            _ => value,
        }
    }

    pub(super) fn bound_call(
        &mut self,
        object: Value<'p>,
        member: &Ident,
        arguments: &[Argument],
        list: Option<Option<Span>>,
        span: Span,
    ) -> Value<'p> {
        let mut targets = Target::of_binding(&object.own, &member.name);
        if targets.is_empty() {
            targets.push(Target { object: Some(0), ..Target::unknown(Dispatch::AtRunTime) });
        }
        self.invoke(
            Call {
                name: member.clone(),
                arguments,
                object: Some(object),
                list: list.flatten(),
                span,
                is_doubtful: false,
            },
            targets,
        )
    }

    /// A procedure's name as a value.
    pub(super) fn escape(&mut self, name: &Name, span: Span) {
        let bodies = match self.lookup(name) {
            Entity::Symbol(owner, symbol) => Target::of_symbol(owner, symbol).bodies,
            _ => self.scope.lookup_specific(name).map(ScopeRef::bodies).unwrap_or_default(),
        };
        for body in bodies {
            self.result.escapes.push((body, span));
            let procedure = self.scope.program.scope(body);
            if procedure.parent().is_some_and(|host| host.has_body()) {
                // Whoever gets an internal procedure can reach the variables of its host, at any time.
                let call = Invocation {
                    name: name.clone(),
                    span,
                    callee: Some(body),
                    is_checked: false,
                    arguments: Vec::new(),
                };
                let then = self.nested(|lowering| {
                    lowering.emit(ir::StmtKind::Evaluate(node(ir::ExprKind::Invoke(Box::new(call)), span)))
                });
                self.emit(ir::StmtKind::If { condition: unknown("", Vec::new(), span), then, otherwise: Vec::new() });
            }
        }
    }

    fn intrinsic_subroutine(
        &mut self,
        name: &Ident,
        parameters: &[(&str, Intent)],
        arguments: &[Argument],
        span: Span,
    ) -> Value<'p> {
        for (position, argument) in arguments.iter().enumerate() {
            let named = |keyword: &Ident| parameters.iter().find(|(own, _)| keyword.name == *own);
            let intent = argument
                .keyword
                .as_deref()
                .map_or(parameters.get(position), named)
                .map_or(Intent::InOut, |&(_, intent)| intent);
            let value = self.expression(&argument.value);
            match value.access().filter(|_| name.name == "move_alloc") {
                _ if intent == Intent::Out => {}
                // The values go along, whether they have been given or not.
                Some(from) => self.emit(ir::StmtKind::Opaque { reads: vec![from.clone()], writes: Vec::new() }),
                None => self.emit(ir::StmtKind::Evaluate(value.expr.clone())),
            }
            if let Some(access) =
                value.access().filter(|_| intent != Intent::In && matches!(&*name.name, "move_alloc" | "c_f_pointer"))
            {
                self.pointing.remove(&access.var);
                self.emit(ir::StmtKind::Allocate(access.clone()));
            }
            if intent != Intent::In {
                self.store(value, unknown("", Vec::new(), span));
            }
        }
        if matches!(&*name.name, "exit" | "abort") {
            self.emit(ir::StmtKind::Jump(ir::Jump::Stop));
        }
        Value::of(unknown("", Vec::new(), span), Type::default())
    }

    fn invoke(&mut self, call: Call<'_, 'p>, mut targets: Vec<Target<'p>>) -> Value<'p> {
        let values: Vec<_> = call.arguments.iter().map(|argument| self.reference(&argument.value)).collect();
        if targets.len() > 1 || targets.first().is_some_and(|only| only.dispatch == Dispatch::Generic) {
            targets = select(targets, call.arguments, &values.iter().map(|value| value.own).collect::<Vec<_>>());
        }
        let target = match &targets[..] {
            [only] => only.clone(),
            _ => Target {
                object: call.object.as_ref().map(|_| 0),
                ..Target::unknown(targets.first().map_or(Dispatch::Generic, |first| first.dispatch))
            },
        };
        let signature = target.signature(self.scope);
        let positions = signature.and_then(|signature| self.check_arguments(&call, &target, signature));
        let callee = target.body().filter(|_| positions.is_some());
        let is_builtin = ["omp_", "acc_", "ieee_"].iter().any(|prefix| call.name.name.starts_with(prefix));
        if callee.is_none() && !call.is_doubtful && !is_builtin && (signature.is_none() || positions.is_some()) {
            self.gap(GapKind::Callee, &call.name.name, call.name.span);
        }
        let position = |index: usize| positions.as_ref().map(|positions| positions[index]);
        let is_constant = |&(index, position): &(usize, usize)| {
            let dummy = signature.and_then(|signature| dummy_at(signature, position));
            !self.is_definable(&values[index], dummy.is_some_and(|dummy| dummy.has(Attributes::POINTER)))
        };
        let placed = (0..values.len()).filter_map(|index| Some((index, position(index)?)));
        let constants = placed.filter(is_constant).map(|(_, position)| position).collect();
        self.result.calls.push(CallSite {
            statement: self.statement,
            name: call.name.name.clone(),
            name_span: call.name.span,
            arguments: call
                .arguments
                .iter()
                .enumerate()
                .map(|(index, argument)| (argument.span(), position(index)))
                .collect(),
            constants,
            list: call.list,
            has_keywords: call.arguments.iter().any(|argument| argument.keyword.is_some()),
            candidates: targets.iter().flat_map(|target| target.bodies.iter().copied()).collect(),
            dispatch: target.dispatch,
            interface: target.interface.map(ScopeRef::id),
            is_wrong: positions.is_none(),
        });
        let rank = values.iter().try_fold(0, |most, value| Some(value.own.rank?.max(most)));
        let mut passed: Vec<_> =
            values.into_iter().enumerate().map(|(index, value)| (value, position(index))).collect();
        passed.extend(
            call.object.zip(target.object).map(|(object, position)| (object, positions.as_ref().map(|_| position))),
        );
        let arguments =
            passed.into_iter().map(|(value, position)| self.argument(value, signature.zip(position))).collect();
        let invocation = Invocation {
            name: call.name.name,
            span: call.span,
            callee,
            is_checked: target.interface.is_some(),
            arguments,
        };
        let result = signature.and_then(|signature| {
            let own = signature.type_of(signature.symbols.get(signature.result()?)?);
            Some(if signature.header.is_elemental { Type { rank, ..own } } else { own })
        });
        Value::of(node(ir::ExprKind::Invoke(Box::new(invocation)), call.span), result.unwrap_or_default())
    }

    /// `intent(in)` protects where a pointer points, which a dummy that `is_pointer` can change, but not what is there.
    fn is_definable(&self, value: &Value<'p>, is_pointer: bool) -> bool {
        let is_vector = |index: &ir::Expr| matches!(&index.kind, ir::ExprKind::Unknown(own) if own.name.is_empty() && own.operands.len() == 1);
        value.access().is_some_and(|access| {
            let (own, kernel) = (&self.result.kernel[access.var], &self.result.kernel);
            // A component of a type that was not found only may be a pointer.
            let is_target = own.declared.is_indirect && value.own.category.is_some() && !is_pointer;
            let is_input =
                matches!(kernel[own.declared.whole.unwrap_or(access.var)].declared.intent, Some((Intent::In, _)))
                    && !is_target;
            !is_input
                && own.role != ir::Role::Carrier
                && !self.counters.contains(&access.var)
                && !access.indices.iter().any(is_vector)
        })
    }

    /// An operator of the user's runs code, which is not followed.
    pub(super) fn defined_operator(&mut self, name: &Name, span: Span) {
        let (arguments, constants, candidates) = Default::default();
        let (statement, name, dispatch) = (self.statement, name.clone(), Dispatch::Generic);
        self.result.calls.push(CallSite {
            statement,
            name,
            name_span: span,
            arguments,
            constants,
            list: None,
            has_keywords: false,
            candidates,
            dispatch,
            interface: None,
            is_wrong: true,
        });
    }

    fn argument(&mut self, value: Value<'p>, dummy: Option<(ScopeRef<'p>, usize)>) -> ir::Argument {
        let symbol = dummy.and_then(|(signature, position)| dummy_at(signature, position));
        let has = |attributes| symbol.is_some_and(|symbol| symbol.has(attributes));
        let intent = if has(Attributes::VALUE) {
            Some(Intent::In)
        } else {
            symbol.and_then(|symbol| symbol.intent).map(|(intent, _)| intent)
        };
        let takes_memory = has(Attributes::POINTER | Attributes::ALLOCATABLE) && intent != Some(Intent::In);
        let value = if takes_memory { value } else { self.dereference(value) };
        if let Some(access) = value.access().filter(|_| takes_memory) {
            self.pointing.remove(&access.var);
        }
        // The intent of a pointer is about where it points, and leaves its target open.
        let intent = intent.filter(|_| !has(Attributes::POINTER));
        let is_element = symbol.is_some_and(|symbol| symbol.shape.is_none());

        ir::Argument { value: value.expr, parameter: dummy.map(|(_, position)| position), intent, is_element }
    }

    /// The position of each argument's dummy, unless they do not fit.
    fn check_arguments(
        &mut self,
        call: &Call<'_, 'p>,
        target: &Target<'p>,
        signature: ScopeRef<'p>,
    ) -> Option<Vec<usize>> {
        let body = target.body().map(|body| self.scope.program.scope(body).signature());
        let is_sound = |scope: ScopeRef<'_>| {
            scope.faults.iter().all(|fault| fault.span != scope.header.span) && scope.kind() != ScopeKind::Separate
        };
        let (given, name) = (call.arguments.len(), &call.name.name);
        let takes = |scope: ScopeRef<'_>| {
            counted(
                scope.header.dummies.len() - usize::from(target.object.is_some()).min(scope.header.dummies.len()),
                "argument",
            )
        };
        let (message, place) = match target.bind(signature, call.arguments) {
            _ if !is_sound(signature) => return None,
            Ok(positions) => match body.filter(|body| body.header.dummies.len() != signature.header.dummies.len()) {
                Some(body) if is_sound(body) && !signature.header.is_foreign => {
                    (format!("`{name}` takes {}, but its interface here has {}", takes(body), takes(signature)), body)
                }
                Some(_) => return None,
                None => return Some(positions),
            },
            Err(Mismatch::TooMany) => (format!("`{name}` takes {}, but is given {given}", takes(signature)), signature),
            Err(Mismatch::Missing(dummy)) => {
                (format!("`{name}` takes {}, but is given {given}: `{dummy}` is missing", takes(signature)), signature)
            }
            Err(Mismatch::UnknownKeyword(keyword)) => (format!("`{name}` has no argument `{keyword}`"), signature),
            Err(Mismatch::Twice(dummy)) => (format!("`{name}` is given `{dummy}` twice"), signature),
        };
        // Text that was not read may make a dummy optional.
        let is_certain = !call.is_doubtful && signature.faults.is_empty() && target.dispatch != Dispatch::Generic;
        if is_certain {
            let diagnostic = INVALID_CONSTRUCT.at(call.name.span, message).about(name.clone());
            self.result.diagnostics.push(diagnostic.related(place.header.name.span.text_only(), "declared here"));
        }
        self.gap(if is_certain { GapKind::Invalid } else { GapKind::Callee }, name, call.name.span);
        None
    }
}

/// The specifics that a generic call may select. One that is elemental counts only where no other fits.
fn select<'p>(targets: Vec<Target<'p>>, arguments: &[Argument], types: &[Type<'p>]) -> Vec<Target<'p>> {
    let fitting = |allows_elemental| {
        targets.iter().filter(|target| target.may_take(arguments, types, allows_elemental)).cloned().collect::<Vec<_>>()
    };
    let is_ranked = types.iter().all(|own| own.rank.is_some());
    Some(fitting(!is_ranked)).filter(|exact| !exact.is_empty()).unwrap_or_else(|| fitting(true))
}
