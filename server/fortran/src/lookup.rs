//! What a name means in a scope.

use std::fmt::Write;
use std::ops::Deref;

use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{Name, RoutineId};
use rustc_hash::FxHashSet;

use crate::syntax::{Action, Attributes, Category, ExprKind, Ident, ScopeKind, TypeSpec};
use crate::unit::{Import, Scope, Stmt, StmtKind, Symbol, Unit};
use crate::{Program, intrinsics};

/// Behind a longer chain of modules, a name is unknown.
const MAX_USE_DEPTH: usize = 100;

#[derive(Clone, Copy)]
pub struct ScopeRef<'p> {
    pub program: &'p Program,
    pub unit: &'p Unit,
    pub index: usize,
}

#[derive(Clone)]
pub enum Entity<'p> {
    Symbol(ScopeRef<'p>, &'p Symbol),
    Procedure(ScopeRef<'p>),
    /// Each specific name, with the scope that lists it.
    Generic(Vec<(ScopeRef<'p>, &'p Ident)>),
    Type(ScopeRef<'p>),
    Namelist(ScopeRef<'p>, &'p [Ident]),
    /// It comes from a module of the compiler's, or from one that was not found.
    Foreign {
        module: &'p Ident,
        name: Name,
    },
    /// It has no declaration in sight, but text that was not read may have one.
    Doubtful {
        module: Option<&'p Ident>,
    },
    Undeclared,
}

impl<'p> Deref for ScopeRef<'p> {
    type Target = Scope;

    fn deref(&self) -> &Scope {
        self.get()
    }
}

impl PartialEq for ScopeRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

struct Query<'p> {
    wants_type: bool,
    visited: FxHashSet<(RoutineId, Name)>,
    /// A generic name gathers the specifics of every scope that declares it.
    specifics: Vec<(ScopeRef<'p>, &'p Ident)>,
    doubt: Option<Option<&'p Ident>>,
    /// How many `USE` statements have led to the scope at hand.
    depth: usize,
}

impl<'p> ScopeRef<'p> {
    pub fn get(self) -> &'p Scope {
        &self.unit.scopes[self.index]
    }

    pub fn id(self) -> RoutineId {
        RoutineId { file: self.unit.file.id, index: self.index as u32 }
    }

    pub fn at(self, index: usize) -> ScopeRef<'p> {
        ScopeRef { index, ..self }
    }

    pub fn parent(self) -> Option<ScopeRef<'p>> {
        self.get().parent.map(|parent| self.at(parent))
    }

    /// This scope, then each around it in its file.
    pub fn ancestors(self) -> impl Iterator<Item = ScopeRef<'p>> {
        std::iter::successors(Some(self), |scope| scope.parent())
    }

    pub fn children(self) -> impl Iterator<Item = ScopeRef<'p>> + Clone {
        self.get().children.iter().map(move |&child| self.at(child))
    }

    /// The same in every configuration, and for every scope that sees the name.
    pub fn key(self, name: &str) -> Name {
        match self.kind() {
            ScopeKind::Module => format!("{}:{name}", self.name()).into(),
            ScopeKind::Block => format!("{}@{}:{name}", self.header.span.file.0, self.header.span.start).into(),
            _ => {
                let mut key = self.path_text();
                key.extend([":", name]);
                key.into()
            }
        }
    }

    /// Tells a routine from every other, in every configuration.
    pub fn path(self) -> Name {
        self.path_text().into()
    }

    fn path_text(self) -> String {
        let mut path = String::with_capacity(96);
        self.ancestors().for_each(|scope| path.extend([scope.name(), "@"]));
        _ = write!(path, "{}", self.header.span.file.0);
        path
    }

    pub fn module(self, name: &Name) -> Option<ScopeRef<'p>> {
        let [only] = self.program.modules(name, self.unit.file.id)[..] else { return None };
        Some(self.program.scope(only))
    }

    /// The scope that declares the arguments: its own, or for a `MODULE PROCEDURE` its interface.
    pub fn signature(self) -> ScopeRef<'p> {
        let base = || self.parent()?.header.base.as_ref().and_then(|base| self.module(&base.name)).or(self.parent());
        let interface = || base().and_then(|module| Some(module.at(*module.procedures.get(self.name())?)));
        (self.kind() == ScopeKind::Separate).then(interface).flatten().unwrap_or(self)
    }

    pub fn lookup(self, name: &Name) -> Entity<'p> {
        self.find(name, false)
    }

    pub fn lookup_type(self, name: &Name) -> Option<ScopeRef<'p>> {
        if let Entity::Type(definition) = self.find(name, true) { Some(definition) } else { None }
    }

    fn find(self, name: &Name, wants_type: bool) -> Entity<'p> {
        let mut query =
            Query { wants_type, visited: FxHashSet::default(), specifics: Vec::new(), doubt: None, depth: 0 };
        let base = self
            .ancestors()
            .last()
            .filter(|top| top.kind() == ScopeKind::Submodule)
            .and_then(|top| top.get().header.base.as_ref());
        let base = base.and_then(|base| {
            // A submodule also sees those between it and its module, which are not followed.
            query.doubt = Some(Some(base));
            self.module(&base.name)
        });
        let scopes = self
            .ancestors()
            .filter(|scope| scope.kind() != ScopeKind::Type)
            .flat_map(|scope| [Some(scope), Some(scope.signature()).filter(|interface| *interface != scope)])
            .flatten();
        let found = scopes.chain(base).find_map(|scope| scope.own(name, &mut query));
        match (found, query.doubt) {
            _ if !query.specifics.is_empty() => Entity::Generic(query.specifics),
            (Some(entity), _) => entity,
            (None, Some(module)) => Entity::Doubtful { module },
            (None, None) => Entity::Undeclared,
        }
    }

    /// What the scope declares or imports.
    fn own(self, name: &Name, query: &mut Query<'p>) -> Option<Entity<'p>> {
        checkpoint();
        let scope = self.get();
        if scope.is_module() && !query.visited.insert((self.id(), name.clone())) {
            return None;
        }
        let own_type = || scope.types.get(name).map(|&index| Entity::Type(self.at(index)));
        if let Some(specifics) = scope.generics.get(name).filter(|_| !query.wants_type) {
            query.specifics.extend(specifics.iter().map(|specific| (self, specific)));
        } else if let Some(entity) = if query.wants_type { own_type() } else { self.own_value(name).or_else(own_type) }
        {
            return Some(entity);
        }
        if !scope.faults.is_empty()
            || scope.hidden.contains(name)
            || scope.foreign_prefixes.iter().any(|prefix| name.starts_with(prefix))
        {
            query.doubt.get_or_insert(None);
        }
        let mut found = None;
        for Import { statement, listed } in scope.imports_of(name) {
            let (remote, is_named) = (listed.unwrap_or(name), listed.is_some());
            let foreign = || Some(Entity::Foreign { module: &statement.module, name: remote.clone() });
            let entity = match intrinsics::module_exports(&statement.module.name, remote) {
                Some(is_exported) => (is_exported || is_named).then(foreign).flatten(),
                None => match self.module(&statement.module.name) {
                    Some(module) if module.is_private(remote) => None,
                    Some(_) if query.depth == MAX_USE_DEPTH => {
                        query.doubt.get_or_insert(None);
                        None
                    }
                    Some(module) => {
                        query.depth += 1;
                        let entity = module.own(remote, query);
                        query.depth -= 1;
                        entity
                    }
                    None if is_named => foreign(),
                    None => {
                        query.doubt = Some(query.doubt.flatten().or(Some(&statement.module)));
                        None
                    }
                },
            };
            if is_named && entity.is_none() {
                query.doubt.get_or_insert(None);
            }
            found = found.or(entity);
            if found.is_some() && query.specifics.is_empty() {
                break;
            }
        }
        found
    }

    fn own_value(self, name: &Name) -> Option<Entity<'p>> {
        let scope = self.get();
        let procedure = scope.procedures.get(name).map(|&index| Entity::Procedure(self.at(index)));
        // A dummy procedure or a procedure pointer can have an interface body as well.
        let symbol = scope
            .symbols
            .get(name)
            .filter(|symbol| procedure.is_none() || symbol.dummy.is_some() || symbol.has(Attributes::POINTER));
        let namelist = || scope.namelists.get(name).map(|members| Entity::Namelist(self, members));
        symbol.map(|symbol| Entity::Symbol(self, symbol)).or(procedure).or_else(namelist)
    }

    /// A specific procedure, which may have the name of its generic.
    pub fn lookup_specific(self, name: &Name) -> Option<ScopeRef<'p>> {
        match self.lookup(name) {
            Entity::Procedure(procedure) => Some(procedure),
            Entity::Generic(specifics) => {
                specifics.iter().find_map(|(scope, _)| Some(scope.at(*scope.procedures.get(name)?)))
            }
            _ => None,
        }
    }

    /// The type that a name has if no declaration gives it one.
    pub fn implicit_type(self, name: &Ident) -> Option<TypeSpec> {
        let letter = *name.name.as_bytes().first()?;
        for scope in self.ancestors() {
            if let Some((spec, _)) = scope
                .implicit
                .iter()
                .find(|(_, ranges)| ranges.iter().any(|&[first, last]| (first..=last).contains(&letter)))
            {
                return Some(spec.clone());
            }
            if scope.is_implicit_none || !scope.faults.is_empty() {
                return None;
            }
            if scope.is_interface {
                break;
            }
        }
        Some(TypeSpec::plain(
            if (b'i'..=b'n').contains(&letter) { Category::Integer } else { Category::Real },
            name.span,
        ))
    }

    /// A component of this type or of one that it extends, with the type that declares it.
    pub fn component(self, name: &Name) -> Option<(ScopeRef<'p>, &'p Symbol)> {
        self.lineage().find_map(|definition| Some((definition, definition.get().symbols.get(name)?)))
    }

    /// This type, then those that it extends.
    pub fn lineage(self) -> impl Iterator<Item = ScopeRef<'p>> {
        std::iter::successors(Some(self), |definition| definition.lookup_type(&definition.header.base.as_ref()?.name))
            .take(64)
    }

    /// The leading statements of the body that define statement functions.
    pub fn statement_functions(self) -> &'p [Stmt] {
        let defines_function = |statement: &&Stmt| {
            let StmtKind::Action(Action::Assign { target, .. }) = &statement.kind else { return false };
            let ExprKind::Apply(function, dummies) = &target.kind else { return false };
            let is_scalar = |name| match self.lookup(name) {
                Entity::Symbol(owner, symbol) => symbol.shape.is_none() && (owner == self || symbol.dummy.is_none()),
                Entity::Undeclared => true,
                _ => false,
            };
            dummies.iter().all(|dummy| dummy.value.name().is_some()) && function.name().is_some_and(is_scalar)
        };
        let body = &self.get().body;
        &body[..body.iter().take_while(defines_function).count()]
    }
}

impl Scope {
    pub fn is_module(&self) -> bool {
        matches!(self.kind(), ScopeKind::Module | ScopeKind::Submodule)
    }
}
