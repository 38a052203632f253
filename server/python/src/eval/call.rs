//! Calls of the user's functions and of built-in ones.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{AXIS_OFFSETS, Definition, Dict, Evaluator, Place, Value, library};
use crate::scope::{ExitKind, Owner};
use crate::syntax::{Argument, ArgumentKind, Expr, ExprKind, ParameterKind, StmtKind};

#[derive(Default)]
pub(crate) struct Arguments {
    pub positional: Vec<Value>,
    pub keywords: Dict,
    /// A splat that could not be followed may bring more positional arguments.
    pub has_unseen: bool,
}

impl Arguments {
    /// The argument for a parameter; `None` where it is certainly not given.
    pub fn get(&self, position: Option<usize>, keyword: &str) -> Option<Value> {
        let given =
            position.and_then(|position| self.positional.get(position)).or_else(|| self.keywords.named(keyword));
        given.cloned().or_else(|| (self.has_unseen || self.keywords.is_open).then_some(Value::Unknown))
    }

    /// What `dict(…)` makes of these arguments.
    pub(super) fn into_dict(self) -> Value {
        let mut dict = Dict { entries: Vec::new(), is_open: self.has_unseen };
        self.positional.iter().for_each(|other| dict.update(other));
        dict.update(&Value::Dict(Rc::new(self.keywords)));
        Value::Dict(Rc::new(dict))
    }
}

impl Evaluator<'_> {
    pub fn arguments(&mut self, place: Place, arguments: &[Argument]) -> Arguments {
        let mut all = Arguments::default();
        for argument in arguments {
            match (&argument.kind, self.eval(place, &argument.value)) {
                (ArgumentKind::Keyword(name), value) => all.keywords.insert(Value::Str(name.clone()), value),
                (ArgumentKind::KeywordSplat, dict @ Value::Dict(_)) => all.keywords.update(&dict),
                (ArgumentKind::KeywordSplat, _) => all.keywords.is_open = true,
                _ if all.has_unseen => {}
                (ArgumentKind::Positional, value) => all.positional.push(value),
                (ArgumentKind::Splat, Value::Sequence(items)) => all.positional.extend_from_slice(&items),
                (ArgumentKind::Splat, _) => all.has_unseen = true,
            }
        }
        all
    }

    pub(super) fn call(&mut self, place: Place, callee: &Expr, arguments: &[Argument]) -> Value {
        let callee = match &callee.kind {
            // NDSL's grid gives these keys, with values that depend on the rank.
            ExprKind::Attribute(_, method) if method == "axis_offsets" => {
                let entries = AXIS_OFFSETS.iter().map(|(name, ..)| (Value::Str((*name).into()), Value::Unknown));
                return Value::Dict(Rc::new(Dict { entries: entries.collect(), is_open: true }));
            }
            ExprKind::Attribute(object, method) => match self.eval(place, object) {
                object @ (Value::Dict(_) | Value::Str(_) | Value::Array(_)) => {
                    let arguments = self.arguments(place, arguments);
                    return library::method(&object, method, &arguments).unwrap_or(Value::Unknown);
                }
                object => self.attribute(&object, method).unwrap_or(Value::Unknown),
            },
            _ => self.eval(place, callee),
        };
        if matches!(callee, Value::Unknown | Value::Missing(_)) {
            return callee;
        }
        let arguments = self.arguments(place, arguments);
        let result = match &callee {
            Value::Function(function) => self.call_function(*function, &arguments),
            Value::Class(class) => self.record(*class, &arguments),
            Value::Library(path) if path == "os.getenv" || path == "os.environ.get" => {
                match arguments.get(Some(0), "key") {
                    Some(Value::Str(name)) => self.environment_variable(&name).or(arguments.get(Some(1), "default")),
                    _ => None,
                }
            }
            _ => library::call(&callee, arguments),
        };
        result.unwrap_or(Value::Unknown)
    }

    /// An instance of a dataclass that only stores its fields.
    fn record(&mut self, class: Definition, arguments: &Arguments) -> Option<Value> {
        let scope = self.scope(class);
        let Owner::Class(syntax) = &scope.owner else { return None };
        let is_dataclass = matches!(&syntax.decorators[..], [only] if only.callee().last_name().is_some_and(|name| name == "dataclass"));
        if !is_dataclass || !syntax.bases.is_empty() || scope.bindings.keys().any(|name| name.starts_with("__")) {
            return None;
        }
        let (syntax, mut fields) = (syntax.clone(), Dict::default());
        for statement in &syntax.body {
            let StmtKind::Assign { targets, annotation: Some(annotation), .. } = &statement.kind else { continue };
            // These take no place among the positional arguments.
            let spelling = self.module(class.frame).text(&annotation.range);
            if ["ClassVar", "KW_ONLY"].iter().any(|marker| spelling.contains(marker)) {
                return None;
            }
            let name = targets[0].name()?;
            let value =
                arguments.get(Some(fields.entries.len()), name).or_else(|| self.class_attribute(class, name))?;
            fields.insert(Value::Str(name.clone()), value);
        }
        Some(Value::Namespace(Rc::new(fields)))
    }

    fn call_function(&mut self, definition: Definition, arguments: &Arguments) -> Option<Value> {
        let (function, outer) = (self.function(definition), self.place_of(definition));
        let module = self.module(definition.frame).clone();
        let scope = &module.scopes[definition.scope];
        for decorator in &function.decorators {
            let name = decorator.callee().last_name()?;
            if !["cache", "lru_cache", "staticmethod", "no_type_check"].contains(&name.as_str()) {
                return None;
            }
        }
        if module.damage_in(definition.scope).next().is_some() || module.text(&scope.range).contains("yield") {
            return None;
        }
        let mut given = FxHashMap::default();
        for (index, parameter) in function.parameters.iter().enumerate() {
            if parameter.kind != ParameterKind::Variadic {
                let position = (parameter.kind == ParameterKind::Positional).then_some(index);
                let value = arguments.get(position, &parameter.name);
                let value = value.or_else(|| Some(self.eval(outer, parameter.default.as_ref()?)))?;
                given.insert(parameter.name.clone(), value);
            }
        }
        let frame = self.enter(module.clone(), definition.scope, Some(definition.frame), given);
        let mut result: Option<Value> = None;
        for exit in &scope.exits {
            let runs = self.runs(Place::end_of(frame), &exit.guard);
            if let (ExitKind::Return(value), Some(true) | None) = (&exit.kind, runs) {
                let value = value.as_ref().map_or(Value::None, |value| self.eval(Place { frame, at: exit.at }, value));
                result = Some(result.map_or(value.clone(), |earlier| earlier.either(value)));
            }
            if runs == Some(true) {
                return result;
            }
        }
        Some(result.map_or(Value::None, |earlier| earlier.either(Value::None)))
    }
}
