//! What a name stands for: a variable of a routine that is being run, or a constant.

use haloscope_ir::exact::{Bounds, Expr, Refusal, Stmt};
use haloscope_ir::{DType, Label, Name};

use super::value::{Extent, Value};
use super::view::View;
use super::{Done, Frame, Lowering};
use crate::syntax::{Attributes, Category, Ident, ScopeKind};
use crate::unit::{FaultKind, Symbol};
use crate::{Entity, ScopeRef, Type, intrinsics};

#[derive(Clone)]
pub(super) struct Binding<'p> {
    /// A name that cannot be run costs nothing until it is used.
    pub value: Done<Value<'p>>,
    pub presence: Expr,
}

impl<'p> Binding<'p> {
    pub fn of(value: Done<Value<'p>>) -> Binding<'p> {
        Binding { value, presence: true.into() }
    }
}

/// A dimension as it is declared. An assumed shape and an assumed size have no upper bound.
pub(super) struct Declared {
    pub lower: Expr,
    pub upper: Option<Expr>,
}

const UNSUPPORTED: [(Attributes, &str); 8] = [
    (Attributes::ALLOCATABLE, "is allocatable"),
    (Attributes::POINTER, "is a pointer"),
    (Attributes::CRAY_POINTER.union(Attributes::CRAY_POINTEE), "belongs to a Cray pointer"),
    (Attributes::COMMON, "is in a common block"),
    (Attributes::EQUIVALENCE, "is in an `EQUIVALENCE`"),
    (Attributes::VOLATILE, "can be changed from outside"),
    (Attributes::PLACED, "lives in a memory of its own"),
    (Attributes::EXTERNAL.union(Attributes::INTRINSIC), "is a procedure"),
];

impl<'p> Lowering<'p> {
    /// Declares the names of the frame's scope, and evaluates their bounds.
    pub(super) fn enter_scope(&mut self, declare: &mut dyn FnMut(&mut Self, &'p Symbol)) -> Done {
        let scope = self.frame.scope;
        if let Some(fault) = scope.faults.first() {
            let message = match fault.kind {
                FaultKind::MissingInclude => format!("the include file `{}` was not found", fault.message),
                _ => format!("this cannot be read: {}", fault.message),
            };
            return self.at(fault.span, |lowering| lowering.refuse(message));
        } else if let Some(entry) = scope.entries.first() {
            return self.at(entry.span, |lowering| lowering.unsupported("an `ENTRY`"));
        } else if scope.kind() == ScopeKind::Separate {
            return self.unsupported("a `MODULE PROCEDURE`, which does not declare its arguments");
        }
        self.bindings.insert(scope.id(), Default::default());
        let variables = scope.get().symbols.values().filter(|symbol| !symbol.has(Attributes::PARAMETER));
        // The bounds of an array name scalars, wherever those are declared, and earlier arrays.
        let mut variables: Vec<_> = variables.collect();
        variables.sort_by_key(|symbol| {
            (symbol.shape.is_some(), !symbol.is_assumed_shape(), symbol.declared_in.last().copied())
        });
        variables.into_iter().for_each(|symbol| declare(self, symbol));
        Ok(())
    }

    pub(super) fn bind(&mut self, scope: ScopeRef<'p>, name: &Name, binding: Binding<'p>) {
        self.bindings.entry(scope.id()).or_default().insert(name.clone(), binding);
    }

    /// Binds a local variable, or the dummy argument of a call.
    pub(super) fn declare(&mut self, symbol: &'p Symbol) {
        let actual = symbol.dummy.map(|position| self.frame.actuals[position].clone());
        let presence = actual.as_ref().map_or(true.into(), |actual| actual.presence.clone());
        let value = self.at(symbol.name.span, |lowering| match actual {
            Some(actual) => lowering.associate(symbol, actual.value?),
            None => lowering.local(symbol),
        });
        self.bind(self.frame.scope, &symbol.name.name, Binding { value, presence });
    }

    pub(super) fn dtype_of(&self, own: &Type<'_>, name: &str) -> Done<DType> {
        let problem = match own.category {
            _ if let Some(dtype) = own.dtype() => return Ok(dtype),
            Some(Category::Complex) => "is complex, which no executor takes",
            Some(Category::Character) => "is text, which no executor takes",
            Some(Category::Derived) => "has a derived type, which no executor takes",
            _ if own.kind.is_some() => "has a kind that no executor takes",
            _ => "has a type or a kind that is not known; a module may be missing, which `-I DIR` supplies",
        };
        self.refuse(format!("`{name}` {problem}"))
    }

    pub(super) fn declared_dtype(&self, symbol: &Symbol) -> Done<DType> {
        let (scope, name) = (self.frame.scope, &symbol.name.name);
        match UNSUPPORTED.iter().find(|(attributes, _)| symbol.has(*attributes)) {
            Some((_, problem)) => self.refuse(format!("`{name}` {problem}, which no executor takes")),
            None if scope.procedures.contains_key(name) || name == "*" => self.unsupported("a procedure as a value"),
            None => self.dtype_of(&scope.type_of(symbol), name),
        }
    }

    pub(super) fn declared_bounds(&mut self, symbol: &'p Symbol) -> Done<Vec<Declared>> {
        let mut evaluate = |bound| self.index(bound).map(|bound| self.fixed(bound));
        let dimensions = symbol.shape.iter().flatten().map(|dimension| {
            let [lower, upper] = dimension.as_bounds();
            Ok(Declared {
                lower: lower.map_or(Ok(1.into()), &mut evaluate)?,
                upper: upper.map(&mut evaluate).transpose()?,
            })
        });
        dimensions.collect()
    }

    fn local(&mut self, symbol: &'p Symbol) -> Done<Value<'p>> {
        let (dtype, name, scope) = (self.declared_dtype(symbol)?, &symbol.name.name, self.frame.scope);
        if symbol.value.is_some() {
            return self.constant(scope, symbol);
        } else if symbol.has(Attributes::SAVE) || scope.saves_all && scope.result() != Some(name) {
            return self.refuse(format!("`{name}` keeps its value from call to call, which no executor takes"));
        } else if symbol.shape.is_none() {
            return Ok(Value::Variable(self.holding(name, Expr::number(0, dtype)), dtype));
        }
        let complete = |Declared { lower, upper }| Some(Bounds { lower, upper: upper? });
        let bounds = self.declared_bounds(symbol)?.into_iter().map(complete).collect::<Option<Vec<_>>>();
        let bounds = bounds.ok_or_else(|| self.refusal(format!("`{name}` has no size")))?;
        let shape: Vec<_> = bounds.iter().map(|own| Extent::within(own.extent(), self.room_of_call())).collect();
        self.allocate(name, dtype, bounds, &shape).map(Value::View)
    }

    /// A work array whose size changes from call to call is about as long as the arrays that the call is given.
    fn room_of_call(&self) -> Option<Expr> {
        const HALO: i64 = 8;
        let views = self.frame.actuals.iter().filter_map(|actual| match &actual.value {
            Ok(Value::View(view)) if view.axes.is_empty() => Some(view.array.rooms.clone()),
            Ok(Value::View(view)) => {
                Some(view.axes.iter().map(|own| view.array.rooms[own.dimension].clone()).collect())
            }
            _ => None,
        });
        views
            .flatten()
            .flatten()
            .reduce(|most, room| if most == room { most } else { most.max(room) })
            .map(|most| most + HALO)
    }

    /// A parameter, or a variable that has an initial value and is never set.
    fn constant(&mut self, owner: ScopeRef<'p>, symbol: &'p Symbol) -> Done<Value<'p>> {
        let key = (owner.id(), symbol.name.name.clone());
        if let Some(known) = self.constants.get(&key) {
            return known.clone();
        }
        self.constants.insert(key.clone(), self.refuse(format!("`{}` is defined by itself", key.1)));
        let done = self.in_frame(Frame::of(owner, self.frame.call), |lowering| {
            lowering.tentative(|lowering| lowering.at(symbol.name.span, |lowering| lowering.initial_value(symbol)))
        });
        let value = done.map(|(statements, value)| {
            self.prologue.extend(statements);
            value
        });
        self.constants.insert(key, value.clone());
        value
    }

    fn initial_value(&mut self, symbol: &'p Symbol) -> Done<Value<'p>> {
        let (dtype, name) = (self.declared_dtype(symbol)?, &symbol.name.name);
        let Some(value) = &symbol.value else { return self.refuse(format!("the value of `{name}` is not known")) };
        let value = self.value(value)?;
        if symbol.shape.is_none() {
            let value = self.only(&value).and_then(|value| self.converted(value, dtype))?;
            let (value, var) = (self.fixed(value), self.add_var(name, dtype, None));
            self.tables.insert(var, vec![value]);
            return Ok(Value::Variable(var, dtype));
        }
        let shape = value.shape();
        let complete = |(at, Declared { lower, upper }): (usize, Declared)| {
            let implied = || Some(lower.clone() + shape.get(at)?.count.clone() - 1);
            Some(Bounds { upper: upper.or_else(implied)?, lower })
        };
        let bounds = self.declared_bounds(symbol)?.into_iter().enumerate().map(complete).collect::<Option<Vec<_>>>();
        let bounds = bounds.ok_or_else(|| self.refusal(format!("`{name}` has no size")))?;
        let own: Vec<_> = bounds.iter().map(|bounds| Extent::of(bounds.extent())).collect();
        self.conform(&own, &shape)?;
        let elements = self.elements(&own, &value)?;
        self.table(name, dtype, bounds, elements).map(Value::View)
    }

    pub(super) fn binding(&mut self, name: &Name) -> Binding<'p> {
        if let Some((_, value)) = self.frame.aliases.iter().rfind(|(own, _)| own == name) {
            return Binding::of(Ok(value.clone()));
        }
        let problem = match self.frame.scope.lookup(name) {
            Entity::Symbol(owner, symbol) if symbol.has(Attributes::PARAMETER) => {
                return Binding::of(self.constant(owner, symbol));
            }
            Entity::Symbol(owner, symbol) => match self.bindings.get(&owner.id()) {
                Some(names) if let Some(binding) = names.get(&symbol.name.name) => return binding.clone(),
                Some(_) => "is used before it is declared".to_owned(),
                None => format!("is a variable of `{}`, so a launch cannot give it a value", owner.name()),
            },
            Entity::Foreign { module, name } if intrinsics::is_module(&module.name) => {
                match intrinsics::constant(&name) {
                    Some(kind) => return Binding::of(Ok(Value::Scalar(Expr::number(kind, DType::Int32)))),
                    None => format!("comes from `{}`, and no executor takes it", module.name),
                }
            }
            Entity::Foreign { module, .. } | Entity::Doubtful { module: Some(module) } => {
                format!("needs the module `{}`, which was not found; add its folder with `-I DIR`", module.name)
            }
            Entity::Undeclared | Entity::Doubtful { module: None } => return Binding::of(self.implicit(name)),
            _ => "is no variable and no constant".to_owned(),
        };
        Binding::of(self.refuse(format!("`{name}` {problem}")))
    }

    /// The value of a name. The refusal of its declaration is moved to this use.
    pub(super) fn named(&mut self, name: &Name) -> Done<Value<'p>> {
        match self.binding(name).value {
            Ok(Value::View(view)) => Ok(Value::View(View { span: self.span, ..view })),
            Err(refusal) if refusal.span != self.span => {
                let related = Label { span: refusal.span, message: "because of this".to_owned() };
                Err(Box::new(Refusal { span: self.span, related: refusal.related.or(Some(related)), ..*refusal }))
            }
            other => other,
        }
    }

    /// A variable with no declaration.
    fn implicit(&mut self, name: &Name) -> Done<Value<'p>> {
        let scope = self.frame.scope;
        let routine = scope.ancestors().find(|own| own.kind() != ScopeKind::Block).unwrap_or(scope);
        if let Some(known) = self.bindings.get(&routine.id()).and_then(|names| names.get(name)) {
            return known.value.clone();
        }
        let dtype = self.implicit_dtype(name)?;
        // Whether an internal procedure shares it with its host depends on all of the host's text.
        if routine.saves_all || routine.parent().is_some_and(|host| host.has_body()) {
            return self.refuse(format!("`{name}` is not declared, and may have a value from elsewhere"));
        }
        let var = self.add_var(name, dtype, None);
        self.prologue.push(Stmt::Set { var, value: Expr::number(0, dtype) });
        self.bind(routine, name, Binding::of(Ok(Value::Variable(var, dtype))));
        Ok(Value::Variable(var, dtype))
    }

    fn implicit_dtype(&self, name: &Name) -> Done<DType> {
        let (scope, span) = (self.frame.scope, self.span);
        let spec = scope.implicit_type(&Ident { name: name.clone(), span });
        let spec = spec.ok_or_else(|| self.refusal(format!("`{name}` is not declared")))?;
        self.dtype_of(&scope.resolve_type(&spec), name)
    }

    /// The type that a name has in the frame's scope, whatever it stands for.
    pub(super) fn dtype_of_name(&self, name: &Name) -> Done<DType> {
        match self.frame.scope.lookup(name) {
            Entity::Symbol(owner, symbol) => self.dtype_of(&owner.type_of(symbol), name),
            _ => self.implicit_dtype(name),
        }
    }
}
