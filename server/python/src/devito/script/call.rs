//! Arguments, and the functions that the script defines.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use haloscope_ir::operator::Doubt;
use haloscope_ir::{Name, Span};

use super::flow::Flow;
use super::heap::Cell;
use super::object::{Binding, Code};
use super::{Class, Closure, Frame, Interpreter, Object};
use crate::eval::Value;
use crate::syntax::{self, ArgumentKind, Expr, ParameterKind};

pub(super) const MAX_CALL_DEPTH: usize = 24;
/// These decorators change no result.
const TRANSPARENT: [&str; 6] = ["cache", "lru_cache", "memoized_meth", "memoized_func", "no_type_check", "override"];

#[derive(Clone)]
pub(crate) struct Argument {
    pub value: Object,
    pub span: Span,
}

#[derive(Clone)]
pub(crate) struct Arguments {
    pub positional: Vec<Argument>,
    /// Their spans start at the keyword.
    pub keywords: Vec<(Name, Argument)>,
    /// What a `*` that could not be followed may bring, and what such a `**` may.
    pub unseen: [Option<Doubt>; 2],
    /// The whole call.
    pub span: Span,
}

impl Arguments {
    pub fn of(positional: Vec<Argument>, span: Span) -> Arguments {
        Arguments { positional, keywords: Vec::new(), unseen: [None; 2], span }
    }

    /// `None` where it is certainly not given.
    pub fn find(&self, position: Option<usize>, keyword: &str) -> Option<Argument> {
        let named = self.keywords.iter().find(|(own, _)| own == keyword).map(|(_, own)| own);
        let unseen = self.unseen[1].max(self.unseen[0].filter(|_| position.is_some()));
        let given = position.and_then(|position| self.positional.get(position)).or(named);
        given.cloned().or(unseen.map(|doubt| Argument { value: Object::Unknown(doubt), span: self.span }))
    }

    /// The same, but that `None` counts as not given.
    pub fn at(&self, position: usize, keyword: &str) -> Option<Argument> {
        self.find(Some(position), keyword).filter(|own| !own.value.is_none())
    }

    pub fn named(&self, keyword: &str) -> Option<Argument> {
        self.find(None, keyword).filter(|own| !own.value.is_none())
    }

    /// The positional values, unless there may be more.
    pub fn values(&self) -> Option<Vec<Object>> {
        self.unseen[0].is_none().then(|| self.positional.iter().map(|own| own.value.clone()).collect())
    }

    fn all(&self) -> impl Iterator<Item = &Object> {
        self.positional.iter().chain(self.keywords.iter().map(|(_, own)| own)).map(|own| &own.value)
    }

    pub fn after(&self, first: Object) -> Arguments {
        let mut all = self.clone();
        all.positional.insert(0, Argument { value: first, span: self.span });
        all
    }
}

impl Interpreter<'_> {
    pub(super) fn argument(&mut self, expr: &Expr) -> Argument {
        Argument { value: self.eval(expr), span: self.span(&expr.range) }
    }

    pub(super) fn arguments(&mut self, written: &[syntax::Argument], call: &Range<usize>) -> Arguments {
        let mut all = Arguments::of(Vec::new(), self.span(call));
        for own in written {
            let Argument { value, span } = self.argument(&own.value);
            match &own.kind {
                ArgumentKind::Keyword(name) => {
                    let before = self.frame.module.text(&(call.start..own.value.range.start));
                    let start = before.rfind(name.as_str()).map_or(span.start, |at| (call.start + at) as u32);
                    all.keywords.push((name.clone(), Argument { value, span: Span { start, ..span } }));
                }
                ArgumentKind::KeywordSplat => {
                    let (entries, unseen) = self.entries(&value);
                    let named = entries
                        .into_iter()
                        .filter_map(|(key, value)| Some((key.as_text()?.clone(), Argument { value, span })));
                    all.keywords.extend(named);
                    all.unseen[1] = all.unseen[1].max(unseen);
                }
                _ if all.unseen[0].is_some() => all.unseen[0] = all.unseen[0].max(Some(self.heap.doubt(&value))),
                ArgumentKind::Positional => all.positional.push(Argument { value, span }),
                ArgumentKind::Splat => match self.items(&value) {
                    Ok(items) => all.positional.extend(items.into_iter().map(|value| Argument { value, span })),
                    Err(doubt) => all.unseen[0] = Some(doubt),
                },
            }
        }
        all
    }

    pub fn call(&mut self, callee: &Object, arguments: &Arguments) -> Object {
        let known = match callee {
            Object::Closure(closure) => self.call_closure(closure, arguments),
            Object::Bound(parts) => self.call_closure(&parts.1, &arguments.after(parts.0.clone())),
            Object::Class(class) => self.instantiate(class, arguments),
            Object::Method(parts) => match &parts.0 {
                Object::List(_) | Object::Dict(_) | Object::Tuple(_) => {
                    self.container_method(&parts.0, &parts.1, arguments)
                }
                Object::Constant(value) => Some(self.constant_method(value, &parts.1, arguments)),
                object => self.library_method(object, &parts.1, arguments),
            },
            Object::Constant(value @ (Value::Library(_) | Value::DType { .. })) => self.builtin(value, arguments),
            Object::Instance(..) => {
                let method = self.attribute(callee, &"__call__".into(), arguments.span);
                matches!(method, Object::Bound(_)).then(|| self.call(&method, arguments))
            }
            _ => self.library_call(callee, arguments),
        };
        known.unwrap_or_else(|| {
            let least = if matches!(callee, Object::Unknown(_) | Object::Constant(Value::Missing(_))) {
                Doubt::Number
            } else {
                Doubt::Foreign
            };
            let doubt = self.doubt_of(arguments).max(self.heap.doubt(callee)).max(least);
            // Devito and SymPy change none of their arguments.
            if !matches!(callee, Object::Devito(_) | Object::Sympy(_)) {
                arguments.all().chain([callee]).for_each(|object| self.heap.escape(object));
            }
            Object::Unknown(doubt)
        })
    }

    pub(super) fn doubt_of(&self, arguments: &Arguments) -> Doubt {
        let given = arguments.all().map(|object| self.heap.doubt(object));
        given.chain(arguments.unseen.into_iter().flatten()).max().unwrap_or(Doubt::Number)
    }

    pub(super) fn closure(&self, code: Code, defaults: Vec<Option<Object>>, binding: Binding) -> Closure {
        let (module, scopes) = (self.frame.module.clone(), self.frame.scopes.clone());
        Closure { code, module, scopes, defaults, binding, owner: None }
    }

    pub(super) fn define_function(&mut self, function: &Arc<syntax::Function>, range: &Range<usize>) {
        let defaults =
            function.parameters.iter().map(|own| own.default.as_ref().map(|value| self.eval(value))).collect();
        let (mut binding, mut is_followed) = (Binding::Method, true);
        for decorator in &function.decorators {
            let callee = decorator.callee();
            match callee.last_name().map_or("", Name::as_str) {
                "staticmethod" => binding = Binding::Static,
                "classmethod" => binding = Binding::Class,
                "property" | "cached_property" => binding = Binding::Property,
                name => is_followed &= TRANSPARENT.contains(&name),
            }
        }
        let mut closure = self.closure(Code::Function(function.clone(), range.clone()), defaults, binding);
        // A class's names are not visible from its methods.
        closure.owner = closure.scopes.pop_if(|_| self.frame.is_class);
        let closure = Rc::new(closure);
        if self.is_in_own_file() {
            self.definitions.push((closure.clone(), None));
        }
        self.bind(
            &function.name,
            if is_followed { Object::Closure(closure) } else { Object::Unknown(Doubt::Anything) },
        );
    }

    /// As some caller might, of which nothing is known but what `-D` gives.
    pub(super) fn call_blindly(&mut self, closure: &Rc<Closure>, class: Option<&Rc<Class>>) {
        let Some(function) = closure.function() else { return };
        let mut arguments = self.blind_arguments(closure);
        if let Some(class) = class.filter(|_| matches!(closure.binding, Binding::Method | Binding::Property)) {
            let constructor = match self.class_attribute(class, &"__init__".into()) {
                Some(Object::Closure(own)) => self.blind_arguments(&own),
                _ => Arguments { keywords: Vec::new(), ..arguments.clone() },
            };
            let mark = self.script.mark();
            let receiver = self.instantiate(class, &constructor).unwrap_or(Object::FOREIGN);
            if function.name == "__init__" && self.called.contains(&closure.place()) {
                return;
            }
            // The constructor has its own turn.
            self.script.rewind(mark);
            // Other methods may have run before this one.
            if let Object::Instance(_, cell) = receiver {
                self.forget_what_methods_assign(class, cell);
            }
            arguments = arguments.after(receiver);
        }
        self.call_closure(closure, &arguments);
    }

    fn blind_arguments(&mut self, closure: &Closure) -> Arguments {
        let span = Span::new(closure.module.file.id, closure.place().1..closure.place().1);
        let mut keywords = Vec::new();
        for parameter in closure.function().into_iter().flat_map(|function| &function.parameters) {
            let annotation = parameter.annotation.as_ref().and_then(|own| own.last_name());
            let number =
                annotation.filter(|name| ["int", "float", "bool"].contains(&name.as_str())).map(|_| Object::NUMBER);
            let value = self.defined(&parameter.name).or(number);
            keywords.extend(value.map(|value| (parameter.name.clone(), Argument { value, span })));
        }
        Arguments { positional: Vec::new(), keywords, unseen: [Some(Doubt::Foreign); 2], span }
    }

    fn parameters(&mut self, closure: &Closure, arguments: &Arguments) -> Option<Cell> {
        let mut scope = Cell::default();
        let function = match &closure.code {
            Code::Function(function, _) => function,
            Code::Lambda(names, _) => {
                for (at, name) in names.iter().enumerate() {
                    scope.names.insert(name.clone(), arguments.find(Some(at), name)?.value);
                }
                return Some(scope);
            }
        };
        for (at, (parameter, default)) in function.parameters.iter().zip(&closure.defaults).enumerate() {
            let takes_keywords = closure.module.text(&(0..parameter.name_range.start)).trim_end().ends_with("**");
            let value = match parameter.kind {
                ParameterKind::Variadic if takes_keywords => {
                    let others = arguments
                        .keywords
                        .iter()
                        .filter(|(name, _)| function.parameters.iter().all(|own| own.name != *name));
                    let entries = others.map(|(name, own)| (Object::text(name.clone()), own.value.clone()));
                    self.heap.dict(entries.collect(), arguments.unseen[1].is_some())
                }
                ParameterKind::Variadic => match arguments.unseen[0] {
                    Some(_) => Object::Unknown(self.doubt_of(arguments)),
                    None => Object::tuple(arguments.positional.iter().skip(at).map(|own| own.value.clone())),
                },
                kind => {
                    let given = arguments.find((kind == ParameterKind::Positional).then_some(at), &parameter.name);
                    given.map(|own| own.value).or(default.clone())?
                }
            };
            scope.names.insert(parameter.name.clone(), value);
        }
        Some(scope)
    }

    pub(super) fn call_closure(&mut self, closure: &Rc<Closure>, arguments: &Arguments) -> Option<Object> {
        let is_generator =
            matches!(&closure.code, Code::Function(_, range) if closure.module.text(range).contains("yield "));
        if self.call_depth >= MAX_CALL_DEPTH || is_generator {
            return None;
        }
        let scope = self.parameters(closure, arguments)?;
        let scopes = closure.scopes.iter().copied().chain([self.heap.add(scope)]).collect();
        let (function, receiver) = (Some(closure.clone()), arguments.positional.first().map(|own| own.value.clone()));
        let inner = Frame { function, receiver, ..Frame::of(closure.module.clone(), scopes) };
        let (outer, mark) = (std::mem::replace(&mut self.frame, inner), self.suspended.len());
        self.called.insert(closure.place());
        self.call_depth += 1;
        let flow = match &closure.code {
            Code::Function(function, _) => self.block_from(function.name_range.end, &function.body),
            Code::Lambda(_, body) => Flow::Return(self.eval(body)),
        };
        self.call_depth -= 1;
        self.frame = outer;
        let exits = self.rejoin(mark, flow, |flow| matches!(flow, Flow::Return(_))).unwrap_or_default();
        self.suspended.truncate(mark);
        let values = exits.into_iter().map(|flow| if let Flow::Return(value) = flow { value } else { Object::NONE });
        Some(values.reduce(|one, other| self.heap.either(&one, &other)).unwrap_or(Object::Unknown(Doubt::Anything)))
    }
}
