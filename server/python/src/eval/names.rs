//! What a name holds at a place: scopes, conditional bindings and imports.

use std::rc::Rc;
use std::sync::Arc;

use haloscope_ir::Name;

use super::{Definition, Evaluator, FrameId, Place, Value, library};
use crate::imports::Location;
use crate::scope::{Binding, Guard, GuardKind, Owner, Scope, Source, guards};
use crate::syntax::{ExprKind, Import};

impl Evaluator<'_> {
    /// The value of a name; `None` where it provably has no definition.
    pub fn lookup(&mut self, place: Place, name: &Name) -> Option<Value> {
        self.step(Some(Value::Unknown), |this| {
            let mut current = Some(place);
            let mut may_exist = name.starts_with("__");
            while let Some(place) = current {
                if let Some(value) = this.in_frame(place, name) {
                    return Some(value);
                }
                may_exist |= this.may_hide(place.frame, name);
                current = this.frames[place.frame.0].parent;
            }
            library::builtin(name).or(may_exist.then_some(Value::Unknown))
        })
    }

    /// Whether a frame could bind the name at another time, or in a way that cannot be followed.
    fn may_hide(&self, frame: FrameId, name: &Name) -> bool {
        let module = self.module(frame);
        self.frames[frame.0].scope.is_some_and(|scope| {
            let mut bindings = module.scopes[scope].bindings.get(name).into_iter().flatten();
            module.is_dynamic
                || module.damage_in(scope).next().is_some()
                || bindings.any(|binding| !binding.source.is_in_place())
        })
    }

    pub(super) fn in_frame(&mut self, place: Place, name: &Name) -> Option<Value> {
        let frame = &self.frames[place.frame.0];
        let (module, Some(scope)) = (frame.module.clone(), frame.scope) else { return frame.given.get(name).cloned() };
        let scope = &module.scopes[scope];
        if scope.volatile.contains(name) {
            return Some(Value::Unknown);
        }
        let mut value = self.last_binding(place, scope, name, false)?;
        if matches!(value, Value::Dict(_) | Value::Namespace(_) | Value::Sequence(_) | Value::Class(_)) {
            value = self.last_binding(place, scope, name, true)?;
        }
        let is_stale = scope.shared.contains(name) && matches!(value, Value::Dict(_) | Value::Namespace(_));
        Some(if is_stale { Value::Unknown } else { value })
    }

    fn last_binding(&mut self, place: Place, scope: &Scope, name: &Name, is_mutable: bool) -> Option<Value> {
        let own = scope.bindings_of(name, is_mutable);
        let in_same_loop = |guard: &Guard| matches!(guard.kind, GuardKind::Repeated) && guard.range.contains(&place.at);
        if own.clone().any(|binding| binding.range.end > place.at && guards(&binding.guard).any(in_same_loop)) {
            return Some(Value::Unknown);
        }
        let stars = scope.bindings.get("*").into_iter().flatten();
        let mut earlier: Vec<_> = own.chain(stars).filter(|binding| binding.range.end <= place.at).collect();
        earlier.sort_by_key(|binding| binding.range.end);

        let mut found: Option<Value> = None;
        let mut only_fallbacks = true;
        for binding in earlier.into_iter().rev() {
            let runs = self.runs(place, &binding.guard);
            if runs == Some(false) {
                continue;
            }
            let Some(value) = self.bound_value(place.frame, binding, name) else { continue };
            let innermost = binding.guard.as_ref().map(|guard| &guard.kind);
            let is_import = matches!(binding.source, Source::Import(_));
            // An import that resolves does not fail, so the handlers of its `try` do not run.
            if is_import && only_fallbacks && matches!(innermost, Some(GuardKind::Attempt)) && resolves(&value) {
                return Some(value);
            }
            only_fallbacks &= guards(&binding.guard).any(|guard| matches!(guard.kind, GuardKind::Handler));
            let merged = found.map_or(value.clone(), |later| later.either(value));
            if runs == Some(true) || merged == Value::Unknown {
                return Some(merged);
            }
            found = Some(merged);
        }
        found
    }

    /// Whether the guarded code has run by the time that execution reaches `place`.
    pub(super) fn runs(&mut self, place: Place, guard: &Option<Arc<Guard>>) -> Option<bool> {
        let mut certain = true;
        for guard in guards(guard).filter(|guard| !guard.range.contains(&place.at)) {
            let GuardKind::Branch { condition, holds, other } = &guard.kind else {
                certain = false;
                continue;
            };
            if other.contains(&place.at) {
                return Some(false);
            }
            let key = (place.frame, condition.range.start);
            let truth = self.conditions.get(&key).copied().unwrap_or_else(|| {
                let truth = self.truth(Place { frame: place.frame, at: condition.range.start }, condition);
                *self.conditions.entry(key).or_insert(truth)
            });
            match truth {
                Some(truth) if truth != *holds => return Some(false),
                Some(_) => {}
                None => certain = false,
            }
        }
        certain.then_some(true)
    }

    /// `None` where the binding does not give the name a value.
    fn bound_value(&mut self, frame: FrameId, binding: &Binding, name: &Name) -> Option<Value> {
        if let Source::Import(import) = &binding.source
            && import.member.as_deref() == Some("*")
        {
            let module = self.imported_module(frame, import, &import.module);
            return self.step(Some(Value::Unknown), |this| this.star_member(&module, name));
        }
        let key = (frame, std::ptr::from_ref(binding).addr());
        if let Some(known) = self.bound.get(&key) {
            // A binding that is asked for its own value has not happened yet, as in `from . import sub`.
            return known.clone();
        }
        self.bound.insert(key, None);
        let value = self.step(Some(Value::Unknown), |this| this.evaluate_binding(frame, binding, name));
        self.bound.insert(key, value.clone());
        value
    }

    fn evaluate_binding(&mut self, frame: FrameId, binding: &Binding, name: &Name) -> Option<Value> {
        let place = Place { frame, at: binding.range.start };
        Some(match &binding.source {
            Source::Value { value, path } => {
                path.iter().fold(self.eval(place, value), |value, &(index, length)| match value {
                    Value::Sequence(items) if items.len() == length => items[index].clone(),
                    _ => Value::Unknown,
                })
            }
            Source::Parameter => self.frames[frame.0].given.get(name).cloned().unwrap_or(Value::Unknown),
            Source::Definition(scope) => {
                let definition = Definition { frame, scope: *scope, is_wrapped: false };
                match self.scope(definition).owner {
                    Owner::Class(_) => Value::Class(definition),
                    _ => Value::Function(definition),
                }
            }
            Source::Import(import) => self.import(frame, import),
            Source::Unknown => Value::Unknown,
            change => {
                let before = self.in_frame(Place { frame, at: binding.range.end.checked_sub(1)? }, name)?;
                self.changed_in_place(place, before, change).bounded()
            }
        })
    }

    fn changed_in_place(&mut self, place: Place, before: Value, change: &Source) -> Value {
        match (before, change) {
            (Value::Dict(mut dict), Source::SetItem { key, value }) => {
                Rc::make_mut(&mut dict).insert(self.eval(place, key), self.eval(place, value));
                Value::Dict(dict)
            }
            (Value::Dict(mut dict), Source::Update(call)) => {
                let ExprKind::Call(_, arguments) = &call.kind else { return Value::Unknown };
                Rc::make_mut(&mut dict).update(&self.arguments(place, arguments).into_dict());
                Value::Dict(dict)
            }
            (kept @ (Value::Class(_) | Value::Sequence(_)), Source::Passed) => kept,
            (Value::Dict(_) | Value::Sequence(_) | Value::Namespace(_) | Value::Class(_), _) => Value::Unknown,
            (unchanged, _) => unchanged,
        }
    }

    fn import(&mut self, frame: FrameId, import: &Import) -> Value {
        let module = self.imported_module(frame, import, &import.module);
        match (&import.member, &import.alias) {
            (Some(member), _) => self.attribute(&module, member).unwrap_or(Value::Unknown),
            (None, Some(_)) => module,
            (None, None) => self.imported_module(frame, import, import.module.split('.').next().unwrap_or_default()),
        }
    }

    /// The module `wanted`, which is the one that `import` names or a package above it.
    pub fn imported_module(&mut self, frame: FrameId, import: &Import, wanted: &str) -> Value {
        let (project, file) = (self.project, self.module(frame).file.clone());
        let root = if import.level > 0 {
            file.path.ancestors().nth(import.level).map(ToOwned::to_owned)
        } else if let Some(known) = library::module(wanted) {
            return known;
        } else {
            let key = (file.id, import.module.clone());
            self.roots.entry(key).or_insert_with(|| project.root_of(&file.path, &import.module)).clone()
        };
        match root.and_then(|root| project.module_under(&root, wanted)) {
            Some(location) => Value::Module(Rc::new(location)),
            None => library::missing(wanted),
        }
    }

    /// The object with this dotted name, as `frame`'s module would import it.
    pub fn import_dotted(&mut self, frame: FrameId, dotted: &str) -> Value {
        let Some((module, member)) = dotted.rsplit_once('.') else { return Value::Unknown };
        self.import(
            frame,
            &Import { level: 0, module: module.into(), member: Some(member.into()), alias: None, range: 0..0 },
        )
    }

    /// A module's global or submodule; `None` where it provably has none of that name.
    pub(super) fn member(&mut self, location: &Location, name: &Name) -> Option<Value> {
        let frame = self.frame_of(location);
        if let Some(value) = frame.and_then(|frame| self.in_frame(Place::end_of(frame), name)) {
            return Some(value);
        }
        if let Some(submodule) = location.folder.as_ref().and_then(|folder| self.project.module_under(folder, name)) {
            return Some(Value::Module(Rc::new(submodule)));
        }
        // A package can hold compiled modules.
        let may_exist = location.folder.is_some() || name.starts_with("__");
        (may_exist || frame.is_none_or(|frame| self.may_hide(frame, name))).then_some(Value::Unknown)
    }

    fn frame_of(&mut self, location: &Location) -> Option<FrameId> {
        let module = self.project.load(location.file.as_ref()?)?;
        Some(self.static_frame(&module, 0))
    }

    fn star_member(&mut self, module: &Value, name: &Name) -> Option<Value> {
        let frame = match module {
            Value::Module(location) => self.frame_of(location),
            Value::Library(path) => return library::star_member(path, name),
            _ => None,
        };
        let Some(frame) = frame else { return Some(Value::Unknown) };
        let is_exported = match self.in_frame(Place::end_of(frame), &Name::new_static("__all__")) {
            // What `__all__` lists can be a submodule.
            Some(Value::Sequence(names)) if names.contains(&Value::Str(name.clone())) => {
                return self.attribute(module, name);
            }
            Some(Value::Sequence(names)) => !names.iter().all(Value::is_known),
            Some(_) => true,
            None => !name.starts_with('_'),
        };
        if !is_exported {
            return None;
        }
        self.in_frame(Place::end_of(frame), name).or_else(|| self.may_hide(frame, name).then_some(Value::Unknown))
    }

    /// The names that are bound around a place, for suggestions.
    pub fn visible_names(&self, place: Place) -> impl Iterator<Item = &Name> {
        let frames =
            std::iter::successors(Some(&self.frames[place.frame.0]), |frame| Some(&self.frames[frame.parent?.frame.0]));
        let scopes = frames.filter_map(|frame| Some(&frame.module.scopes[frame.scope?]));
        scopes.flat_map(|scope| scope.bindings.keys())
    }
}

fn resolves(imported: &Value) -> bool {
    !matches!(imported, Value::Unknown | Value::Missing(_))
}
