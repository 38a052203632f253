//! Variables and imports. The project's own modules are followed too, when something of theirs is first used.

use std::rc::Rc;
use std::sync::Arc;

use haloscope_ir::Name;
use haloscope_ir::operator::Doubt;

use super::heap::Cell;
use super::{CellId, Context, Frame, Interpreter, Object};
use crate::Module;
use crate::devito::library;
use crate::eval::{Place, Value, builtin};
use crate::imports::Location;
use crate::module::parse_expression;
use crate::syntax::Import;

/// A chain of imports, or of `import *`, is followed so far.
const MAX_IMPORT_DEPTH: usize = 16;
const SHORT_FILE: usize = 1024;

impl Interpreter<'_> {
    pub(super) fn globals(&mut self, module: &Arc<Module>) -> CellId {
        if let Some(&known) = self.modules.get(&module.file.id) {
            return known;
        }
        let scope = self.heap.add(Cell::default());
        self.modules.insert(module.file.id, scope);
        let outer = std::mem::replace(&mut self.frame, Frame::of(module.clone(), vec![scope]));
        let (context, mark) = (std::mem::take::<Context>(&mut self.context), self.suspended.len());
        self.bind(&"__name__".into(), Object::text(if self.is_in_own_file() { "__main__" } else { "" }));
        self.block_from(0, &module.body());
        self.suspended.truncate(mark);
        (self.frame, self.context) = (outer, context);
        scope
    }

    pub(super) fn scope_of(&self, name: &Name) -> Option<CellId> {
        self.frame.scopes.iter().rev().copied().find(|&scope| self.heap.get(scope).names.get(name).is_some())
    }

    pub(super) fn bind(&mut self, name: &Name, value: Object) {
        let scopes = &self.frame.scopes;
        let outer = self.frame.outer.contains(name).then(|| self.scope_of(name).unwrap_or(scopes[0]));
        self.heap.change(outer.unwrap_or(scopes[scopes.len() - 1])).names.insert(name.clone(), value);
    }

    pub(super) fn lookup(&mut self, name: &Name) -> Object {
        let scope = self.scope_of(name).unwrap_or(self.frame.scopes[0]);
        let found = self.in_scope(scope, name, 0).or_else(|| builtin(name).map(Object::Constant));
        found.unwrap_or(Object::Unknown(Doubt::Anything))
    }

    /// A scope's `items` are the modules that it imports everything from.
    fn in_scope(&mut self, scope: CellId, name: &Name, depth: usize) -> Option<Object> {
        if depth > MAX_IMPORT_DEPTH || !self.spend(1) {
            return Some(Object::FOREIGN);
        }
        match self.heap.get(scope).names.get(name).cloned() {
            Some(Object::Imported(parts)) => {
                Some(self.member(&parts.0, &parts.1, depth + 1).unwrap_or(Object::FOREIGN))
            }
            Some(object) => Some(object),
            None => self.heap.get(scope).items.clone().iter().rev().find_map(|module| match module {
                Object::Devito(_) | Object::Sympy(_) => library::exported(module, name),
                Object::Constant(Value::Module(location)) => self.global_of(location, name, depth + 1),
                Object::Constant(Value::Library(path)) if path == "math" || path == "numpy" => {
                    let is_listed = builtin(name).is_none()
                        && name.starts_with(char::is_lowercase)
                        && library::exported(&Object::Devito(Name::default()), name).is_none();
                    is_listed.then(|| self.member(module, name, depth)).flatten()
                }
                _ => None,
            }),
        }
    }

    fn global_of(&mut self, location: &Location, name: &Name, depth: usize) -> Option<Object> {
        let (project, path) = (self.evaluator.project, location.file.as_ref()?);
        // What is installed is large, and seldom builds equations. A short file may only pass names on.
        let file = project.sources.read(path).ok()?;
        let is_installed = project.workspace.libraries.iter().any(|root| path.starts_with(root));
        if is_installed && file.text.len() > SHORT_FILE && !file.text.contains("devito") {
            return None;
        }
        let module = project.modules.module(&file);
        self.call_depth += 1;
        let globals = (self.call_depth < super::call::MAX_CALL_DEPTH).then(|| self.globals(&module));
        self.call_depth -= 1;
        self.in_scope(globals?, name, depth)
    }

    pub(super) fn member(&mut self, module: &Object, name: &Name, depth: usize) -> Option<Object> {
        match module {
            Object::Devito(_) if name == "configuration" => Some(self.settings.clone()),
            Object::Devito(_) | Object::Sympy(_) => Some(library::member(module, name)),
            Object::Constant(Value::Module(location)) => {
                let submodule =
                    location.folder.as_ref().and_then(|folder| self.evaluator.project.module_under(folder, name));
                let own = self.global_of(location, name, depth).filter(|own| own.is_known() || submodule.is_none());
                own.or(submodule.map(|own| Object::Constant(Value::Module(Rc::new(own)))))
            }
            Object::Constant(value) => {
                self.evaluator.attribute(value, name).map(|own| Object::of(own, self.heap.doubt(module)))
            }
            _ => None,
        }
    }

    pub(super) fn import(&mut self, import: &Import) {
        let package = import.module.split('.').next().unwrap_or_default();
        let wanted = if import.member.is_none() && import.alias.is_none() { package } else { &import.module };
        let module = match (import.level, package) {
            (0, "devito") => Object::Devito(Name::default()),
            (0, "sympy") => Object::Sympy(if wanted == "sympy.abc" { "abc".into() } else { Name::default() }),
            _ => {
                let frame = self.evaluator.static_frame(&self.frame.module, 0);
                Object::of(self.evaluator.imported_module(frame, import, wanted), Doubt::Foreign)
            }
        };
        match &import.member {
            Some(star) if star == "*" => self.import_all(module),
            Some(member) => {
                self.bind(import.alias.as_ref().unwrap_or(member), Object::Imported(Rc::new((module, member.clone()))))
            }
            None => self.bind(&import.alias.clone().unwrap_or(package.into()), module),
        }
    }

    fn import_all(&mut self, module: Object) {
        let (scope, settings) = (self.heap.change(self.frame.scopes[0]), self.settings.clone());
        let earlier = scope.names.clone();
        for name in earlier.keys().filter(|name| library::exported(&module, name).is_some()) {
            scope.names.remove(name);
        }
        if matches!(module, Object::Devito(_)) {
            scope.names.insert("configuration".into(), settings);
        }
        scope.items.push(module);
    }

    /// What `-D` gives a name whose value is not known.
    pub(super) fn defined(&mut self, name: &str) -> Option<Object> {
        let text = self.evaluator.project.workspace.defines.get(name)?;
        let place = Place::end_of(self.evaluator.static_frame(&self.frame.module, 0));
        let literal = parse_expression(text).filter(|expr| expr.first_name().is_none());
        let value = literal.map(|expr| self.evaluator.eval(place, &expr)).filter(Value::is_known);
        Some(value.map_or(Object::text(text.as_str()), |value| Object::of(value, Doubt::Number)))
    }
}
