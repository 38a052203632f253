//! The script's own classes, and the attributes of any object.

use std::rc::Rc;
use std::sync::Arc;

use haloscope_ir::operator::{Doubt, Kind, Role};
use haloscope_ir::{Name, Span};

use super::heap::Cell;
use super::object::Binding;
use super::{Argument, Arguments, CellId, Class, Frame, Interpreter, Object};
use crate::eval::Value;
use crate::syntax::{self, ExprKind, StmtKind};

const PLAIN_HOOKS: [&str; 3] = ["__args_setup__", "__init_finalize__", "__rkwargs__"];

impl Class {
    /// The bases that are not the script's own, but for `object`.
    fn foreign_bases<'a>(&'a self) -> Vec<&'a Object> {
        let of_base = |base: &'a Object| match base {
            Object::Class(own) => own.foreign_bases(),
            Object::Constant(value) if value.is_library("builtins.object") => Vec::new(),
            other => vec![other],
        };
        self.bases.iter().flat_map(of_base).collect()
    }

    fn is_dataclass(&self) -> bool {
        let name = |own: &'_ syntax::ExprRef| own.callee().last_name().cloned();
        matches!(&self.syntax.decorators[..], [only] if name(only).is_some_and(|name| name == "dataclass"))
    }

    /// Itself first. Only one of the script's classes counts as a base, so this is a chain.
    fn lineage(self: &Rc<Class>) -> impl Iterator<Item = &Rc<Class>> {
        std::iter::successors(Some(self), |own| {
            own.bases.iter().find_map(|base| if let Object::Class(base) = base { Some(base) } else { None })
        })
    }
}

impl Interpreter<'_> {
    pub(super) fn define_class(&mut self, syntax: &Arc<syntax::Class>) {
        let mut bases: Vec<_> = syntax.bases.iter().map(|base| self.eval(base)).collect();
        if bases.iter().filter(|base| matches!(base, Object::Class(_))).count() > 1 {
            bases = vec![Object::FOREIGN];
        }
        let (names, first) = (self.heap.add(Cell::default()), self.definitions.len());
        let scopes = self.frame.scopes.iter().copied().chain([names]).collect();
        let inner = Frame { is_class: true, ..Frame::of(self.frame.module.clone(), scopes) };
        let outer = std::mem::replace(&mut self.frame, inner);
        self.block(&syntax.body);
        self.frame = outer;
        let class = Rc::new(Class { syntax: syntax.clone(), bases, names });
        for (_, owner) in self.definitions[first..].iter_mut().filter(|(closure, _)| closure.owner == Some(names)) {
            *owner = Some(class.clone());
        }
        self.bind(&syntax.name, Object::Class(class));
    }

    pub(super) fn class_attribute(&self, class: &Rc<Class>, name: &Name) -> Option<Object> {
        class.lineage().find_map(|own| self.heap.get(own.names).names.get(name).cloned())
    }

    /// An object with these attributes and no class.
    pub fn namespace(&mut self, attributes: impl IntoIterator<Item = (Name, Object)>) -> Object {
        Object::Instance(None, self.heap.add(Cell { names: attributes.into_iter().collect(), ..Cell::default() }))
    }

    pub(super) fn instantiate(&mut self, class: &Rc<Class>, arguments: &Arguments) -> Option<Object> {
        let (bases, is_dataclass) = (class.foreign_bases(), class.is_dataclass());
        if let [base] = bases[..]
            && (base.is_devito("SparseTimeFunction") || base.is_devito("SparseFunction"))
        {
            return self.sparse_instance(class, base, arguments);
        }
        let is_special = ["__new__", "__getattr__", "__setattr__"]
            .iter()
            .any(|&name| self.class_attribute(class, &name.into()).is_some());
        if is_special
            || !bases.iter().all(|base| base.is_devito("SubDomain"))
            || !is_dataclass && !class.syntax.decorators.is_empty()
        {
            return None;
        }
        let object = Object::Instance(Some(class.clone()), self.heap.add(Cell::default()));
        let mut constructor = "__init__";
        if is_dataclass && class.bases.is_empty() {
            let fields = class.syntax.body.iter().filter_map(|own| match &own.kind {
                StmtKind::Assign { targets, annotation: Some(_), .. } => targets[0].name(),
                _ => None,
            });
            for (name, given) in
                fields.enumerate().filter_map(|(at, name)| Some((name, arguments.find(Some(at), name)?)))
            {
                self.set_attribute(&object, name, given.value);
            }
            constructor = "__post_init__";
        }
        let none = Arguments::of(Vec::new(), arguments.span);
        match self.class_attribute(class, &constructor.into()) {
            Some(Object::Closure(own)) => {
                _ = self.call_closure(&own, &if is_dataclass { &none } else { arguments }.after(object.clone()))?
            }
            None if !bases.is_empty() => _ = self.library_method(&object, "__init__", arguments),
            None if class.bases.is_empty() || !is_dataclass => {}
            _ => return None,
        }
        Some(object)
    }

    /// Sources and receivers are subclasses that fill in some keywords, and are otherwise plain sparse functions.
    fn sparse_instance(&mut self, class: &Rc<Class>, base: &Object, arguments: &Arguments) -> Option<Object> {
        if class.lineage().flat_map(|own| self.heap.get(own.names).names.keys()).any(|name| {
            !PLAIN_HOOKS.contains(&name.as_str())
                && (name.starts_with("__") || ["inject", "interpolate"].contains(&name.as_str()))
        }) {
            return None;
        }
        let (mut arguments, span) = (arguments.clone(), arguments.span);
        if let Some(Object::Closure(hook)) = self.class_attribute(class, &PLAIN_HOOKS[0].into()) {
            let result = self.call_closure(&hook, &arguments.after(Object::Class(class.clone())))?;
            let keywords = self.item(&result, &Object::int(1))?;
            let (entries, unseen) = self.entries(&keywords);
            arguments.unseen[1] = unseen;
            arguments.keywords = entries
                .into_iter()
                .filter_map(|(key, value)| Some((key.as_text()?.clone(), Argument { value, span })))
                .collect();
        }
        // The last hook may give it another order.
        if self.class_attribute(class, &PLAIN_HOOKS[1].into()).is_some() {
            arguments.keywords.push(("time_order".into(), Argument { value: Object::NUMBER, span }));
        }
        Some(self.sparse_function(base.is_devito("SparseTimeFunction"), &arguments))
    }

    pub(super) fn forget_what_methods_assign(&mut self, class: &Rc<Class>, instance: CellId) {
        let methods = class.lineage().flat_map(|own| &own.syntax.body).filter_map(|own| match &own.kind {
            StmtKind::Function(method) if method.name != "__init__" => Some(method),
            _ => None,
        });
        for method in methods {
            syntax::walk(&method.body, &mut |statement| {
                for target in statement.targets().iter().flat_map(|target| target.elements()) {
                    if let ExprKind::Attribute(_, name) = &target.kind {
                        self.heap.change(instance).names.insert(name.clone(), Object::Unknown(Doubt::Anything));
                    }
                }
            });
        }
    }

    pub(super) fn super_object(&self) -> Option<Object> {
        let (receiver, owner) = (self.frame.receiver.as_ref()?, self.frame.function.as_ref()?.owner?);
        let (Object::Instance(Some(class), _) | Object::Class(class)) = receiver else { return None };
        Some(Object::Super(Rc::new((receiver.clone(), class.lineage().find(|own| own.names == owner)?.clone()))))
    }

    pub fn attribute(&mut self, object: &Object, name: &Name, span: Span) -> Object {
        let known = match object {
            Object::Unknown(_) => Some(object.clone()),
            Object::Constant(Value::Str(_)) | Object::List(_) | Object::Dict(_) | Object::Tuple(_) => {
                Some(object.method(name))
            }
            Object::Constant(Value::Array(_)) if ["astype", "copy", "reshape"].contains(&name.as_str()) => {
                Some(object.method(name))
            }
            Object::Constant(_) | Object::Devito(_) | Object::Sympy(_) => self.member(object, name, 0),
            Object::Instance(class, cell) => self.heap.get(*cell).names.get(name).cloned().or_else(|| {
                let found = self.class_attribute(class.as_ref()?, name)?;
                let is_data = !matches!(found, Object::Closure(_));
                (!is_data || self.heap.get(*cell).unseen.is_none()).then(|| self.bound(object, found, span))
            }),
            Object::Class(class) => self.class_attribute(class, name).map(|found| match &found {
                Object::Closure(own) if own.binding == Binding::Class => {
                    Object::Bound(Rc::new((object.clone(), own.clone())))
                }
                _ => found,
            }),
            Object::Super(parts) => match parts.1.lineage().nth(1).and_then(|base| self.class_attribute(base, name)) {
                Some(found) => Some(self.bound(&parts.0, found, span)),
                None => Some(parts.0.method(name)),
            },
            _ => self.library_attribute(object, name, span),
        };
        known.unwrap_or_else(|| Object::Unknown(self.heap.doubt(object).max(Doubt::Foreign)))
    }

    fn bound(&mut self, object: &Object, found: Object, span: Span) -> Object {
        let Object::Closure(closure) = &found else { return found };
        let with = |first: Object| Object::Bound(Rc::new((first, closure.clone())));
        match (closure.binding, object) {
            (Binding::Static, _) => found,
            (Binding::Class, Object::Instance(Some(class), _) | Object::Class(class)) => {
                with(Object::Class(class.clone()))
            }
            (Binding::Property, _) => self.call(&with(object.clone()), &Arguments::of(Vec::new(), span)),
            _ => with(object.clone()),
        }
    }

    pub fn set_attribute(&mut self, object: &Object, name: &Name, value: Object) {
        let cell = match object {
            Object::Instance(_, cell) => *cell,
            Object::Class(class) => class.names,
            Object::Constant(Value::Module(location))
                if let Some(module) = location.file.as_ref().and_then(|path| self.evaluator.project.load(path)) =>
            {
                self.globals(&module)
            }
            Object::Term(term)
                if let Kind::Symbol(symbol) = term.kind()
                    && let Role::Constant(..) = symbol.role =>
            {
                let is_new = !self.reassigned.contains(&symbol.name);
                return self.reassigned.extend(is_new.then(|| symbol.name.clone()));
            }
            _ => return self.heap.escape(&value),
        };
        self.heap.change(cell).names.insert(name.clone(), value);
    }
}
