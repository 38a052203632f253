//! Follows a built stencil through the variable or the `self.attribute` that holds it.

use std::sync::Arc;

use haloscope_ir::{Name, Span};
use rustc_hash::FxHashSet;

use super::mentions::{Mention, Usage, binder};
use super::{Search, names_file};
use crate::Module;
use crate::eval::Value;
use crate::scope::{Owner, ScopeId, Source};
use crate::syntax::{Class, ExprKind};

#[derive(PartialEq)]
enum Relation {
    Same,
    Possible,
    Unrelated,
}

/// A variable of a module or a function, or an attribute of a class's objects.
struct Holder {
    module: Arc<Module>,
    scope: ScopeId,
    name: Name,
}

impl Search<'_> {
    pub(super) fn uses_of_builds(&mut self, sites: &[Span]) {
        let (project, mut followed) = (self.evaluator.project, FxHashSet::default());
        let all = sites.iter().copied().collect();
        for &site in sites {
            let module = project.modules.module(&project.sources.get(site.file));
            if let Some(call) = module.mentions().calls_of_results.get(&site.range()) {
                self.found.calls.push((module.file.clone(), call.clone()));
            } else if let Some(holder) = Holder::of(&module, site) {
                if followed.insert((site.file, holder.scope, holder.name.clone())) {
                    self.follow(&holder, site, &all);
                }
            } else {
                self.found.unresolved.push(site);
            }
        }
    }

    fn follow(&mut self, holder: &Holder, site: Span, sites: &FxHashSet<Span>) {
        let (home, scope) = (&holder.module, &holder.module.scopes[holder.scope]);
        let candidates = match scope.owner {
            Owner::Function(_) => vec![(home.clone(), home.mentions().within(&scope.range, &holder.name).to_vec())],
            _ => self.mentions_everywhere(home, &holder.name),
        };
        let is_build = |module: &Module, usage: &Usage| matches!(usage, Usage::Assigned(Some(value)) if sites.contains(&module.file.span(value.clone())));
        let mut uses = Vec::new();
        for (module, mentions) in &candidates {
            let assigned = mentions.iter().filter(|own| matches!(own.usage, Usage::Assigned(_)));
            let owners = assigned.filter_map(|own| class_of_self(module, own)).collect();
            for mention in mentions.iter().filter(|mention| !is_build(module, &mention.usage)) {
                let relation = match holder.class() {
                    Some(class) => holder.attribute_relation(class, module, mention, &owners),
                    None => self.variable_relation(holder, module, mention),
                };
                uses.extend((relation != Relation::Unrelated).then_some((module, mention, relation)));
            }
        }
        let mut bindings = scope.bindings.get(&holder.name).into_iter().flatten();
        let is_rebound = scope.volatile.contains(&holder.name)
            || bindings.any(|own| !own.source.is_in_place() && !matches!(own.source, Source::Value { .. }))
            || uses.iter().any(|(_, mention, _)| matches!(mention.usage, Usage::Assigned(_)));
        // An attribute that its own class never uses is there for a base class to call.
        if is_rebound || holder.class().is_some() && uses.is_empty() {
            return self.found.unresolved.push(site);
        }
        for (module, mention, relation) in uses {
            if relation == Relation::Same { self.add(module, mention) } else { self.doubt(module, mention) }
        }
    }

    fn variable_relation(&mut self, holder: &Holder, module: &Arc<Module>, mention: &Mention) -> Relation {
        let is_home = |value: &Value| {
            let path = if let Value::Module(location) = value { location.file.as_deref() } else { None };
            holder.scope == 0 && path.is_some_and(|path| haloscope_source::canonical(path) == holder.module.file.path)
        };
        let name = match &mention.expr.kind {
            ExprKind::Attribute(object, name) => {
                return match self.value_of(module, mention.scope, object) {
                    value if is_home(&value) && *name == holder.name => Relation::Same,
                    Value::Module(location) if holder.scope == 0 && location.folder.is_some() => Relation::Possible,
                    _ => Relation::Unrelated,
                };
            }
            ExprKind::Name(name) => name,
            _ => return Relation::Unrelated,
        };
        let Some((scope, bindings)) = binder(module, mention.scope, name) else {
            let is_imported = module.scopes[0].bindings.contains_key("*") && names_file(module, &holder.module);
            return if is_imported { Relation::Possible } else { Relation::Unrelated };
        };
        if (module.file.id, scope, name) == (holder.module.file.id, holder.scope, &holder.name) {
            return Relation::Same;
        }
        let mut imports =
            bindings.iter().filter_map(|own| if let Source::Import(it) = &own.source { Some(it) } else { None });
        let Some(import) = imports.next().filter(|_| holder.scope == 0) else { return Relation::Unrelated };
        let frame = self.evaluator.static_frame(module, scope);
        let source = self.evaluator.imported_module(frame, import, &import.module);
        if bindings.len() == 1 && is_home(&source) && import.member.as_ref() == Some(&holder.name) {
            Relation::Same
        } else if matches!(self.value_of(module, mention.scope, &mention.expr), Value::Unknown) {
            Relation::Possible
        } else {
            Relation::Unrelated
        }
    }
}

impl Holder {
    /// What the whole of the build at `site` is assigned to.
    fn of(module: &Arc<Module>, site: Span) -> Option<Holder> {
        let target = module.mentions().targets.get(&site.range())?;
        let scope = match target.expr.name() {
            Some(name) => {
                binder(module, target.scope, name).map(|(scope, _)| scope).filter(|&id| class_at(module, id).is_none())
            }
            None => class_of_self(module, target),
        };
        Some(Holder { module: module.clone(), scope: scope?, name: target.expr.last_name()?.clone() })
    }

    fn class(&self) -> Option<&Class> {
        class_at(&self.module, self.scope)
    }

    /// The `owners` are the classes in `module` that assign an attribute of this name.
    fn attribute_relation(
        &self,
        class: &Class,
        module: &Module,
        mention: &Mention,
        owners: &FxHashSet<ScopeId>,
    ) -> Relation {
        if mention.expr.name().is_some() {
            return Relation::Unrelated;
        }
        let is_possible = match class_of_self(module, mention) {
            Some(scope) if (module.file.id, scope) == (self.module.file.id, self.scope) => return Relation::Same,
            Some(scope) => {
                let bases = class_at(module, scope).map_or(&[][..], |other| &other.bases);
                bases.iter().any(|base| base.last_name() == Some(&class.name))
                    || !bases.is_empty() && !owners.contains(&scope)
            }
            None => module.file.text.contains(class.name.as_str()),
        };
        if is_possible { Relation::Possible } else { Relation::Unrelated }
    }
}

fn class_at(module: &Module, scope: ScopeId) -> Option<&Class> {
    if let Owner::Class(class) = &module.scopes[scope].owner { Some(class) } else { None }
}

/// The class in whose method `self.attribute` stands.
fn class_of_self(module: &Module, mention: &Mention) -> Option<ScopeId> {
    let ExprKind::Attribute(object, _) = &mention.expr.kind else { return None };
    object.name().filter(|name| *name == "self")?;
    module.around(mention.scope).find(|&scope| class_at(module, scope).is_some())
}
