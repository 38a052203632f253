//! The new names of one routine. Each is the conventional one wherever that is free.

use haloscope_fortran::syntax::{Attributes, Head, ScopeKind};
use haloscope_fortran::unit::{Stmt, walk};
use haloscope_fortran::{Entity, ScopeRef};
use haloscope_ir::Name;
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::module;
use crate::fortran::layout::Spelling;

const MAX_LENGTH: usize = 63;

pub(super) struct Names<'p> {
    scopes: Vec<ScopeRef<'p>>,
    taken: FxHashSet<Name>,
    chosen: IndexMap<String, Name>,
    /// For each module, the local name of each of its names.
    imports: IndexMap<Name, IndexMap<Name, Name>>,
    kept_imports: Vec<(Name, Name)>,
    pub spelling: Spelling,
}

impl<'p> Names<'p> {
    /// The names must be free in all of `scopes`, and in what they contain.
    pub fn new(scopes: &[ScopeRef<'p>]) -> Names<'p> {
        let (mut taken, mut pending) = (FxHashSet::default(), scopes.to_vec());
        while let Some(scope) = pending.pop() {
            taken.insert(scope.name().clone());
            taken.extend(
                scope.uses.iter().map(|statement| statement.module.name.clone()).filter(|name| name != module::NAME),
            );
            walk(&scope.body, &mut |statement| {
                taken.extend(statement.construct().and_then(|construct| construct.name.clone()))
            });
            walk(&scope.body, &mut |statement| taken.extend(aliases(statement)));
            if scope.has_body() {
                let lowered = scope.program.lowered(scope.id());
                taken.extend(
                    lowered
                        .kernel
                        .vars
                        .iter()
                        .map(|var| &var.name)
                        .chain(lowered.calls.iter().map(|call| &call.name))
                        .cloned(),
                );
            }
            pending.extend(scope.children().filter(|child| !child.is_interface && child.kind() != ScopeKind::Type));
        }
        Names {
            scopes: scopes.to_vec(),
            taken,
            chosen: IndexMap::new(),
            imports: IndexMap::new(),
            kept_imports: Vec::new(),
            spelling: Spelling::of(scopes[0]),
        }
    }

    pub fn is_free(&self, name: &Name) -> bool {
        !self.taken.contains(name)
            && self
                .scopes
                .iter()
                .all(|scope| matches!(scope.lookup(name), Entity::Undeclared | Entity::Doubtful { .. }))
    }

    pub fn reserve(&mut self, name: &Name) {
        self.taken.insert(name.clone());
    }

    /// The same `wanted` name gives the same answer.
    pub fn fresh(&mut self, wanted: &str) -> Name {
        if let Some(known) = self.chosen.get(wanted) {
            return known.clone();
        }
        let numbered = (0..).map(|number| if number == 0 { String::new() } else { number.to_string() });
        let mut candidates = numbered
            .map(|number| Name::from(format!("{}{number}", &wanted[..wanted.len().min(MAX_LENGTH - number.len())])));
        let name = candidates.find(|name| self.is_free(name)).unwrap_or_default();
        self.taken.insert(name.clone());
        self.chosen.insert(wanted.to_owned(), name.clone());
        name
    }

    pub fn import(&mut self, module: &str, name: &str) -> Name {
        if let Some(known) = self.imports.get(module).and_then(|names| names.get(name)) {
            return known.clone();
        }
        let is_it = |scope: &ScopeRef<'_>| match scope.lookup(&name.into()) {
            Entity::Foreign { module: own, name: remote } => own.name == module && remote == name,
            Entity::Symbol(owner, symbol) => owner.name() == module && symbol.name.name == name,
            _ => false,
        };
        let has_header = self
            .scopes
            .iter()
            .flat_map(|scope| &scope.unit.provenance.includes)
            .any(|include| include.prefix().is_some_and(|prefix| name.starts_with(prefix)));
        // To rename a name takes it away from a `USE` of the whole module, unless it is also asked for as it is.
        if self.scopes.iter().any(is_it) {
            self.kept_imports.push((module.into(), name.into()));
        }
        let is_plain = self.is_free(&name.into()) && !has_header;
        let local = self.fresh(&if is_plain {
            name.to_owned()
        } else {
            format!("stk{}_{name}", self.imports.get_index_of(module).unwrap_or(self.imports.len()) + 1)
        });
        self.imports.entry(module.into()).or_default().insert(name.into(), local.clone());
        local
    }

    /// Whether a variable or a procedure has the name of an intrinsic function.
    pub fn hides(&self, intrinsic: &str) -> bool {
        let name = Name::from(intrinsic);
        let is_declared = |scope: &ScopeRef<'_>| match scope.lookup(&name) {
            Entity::Symbol(_, symbol) => !symbol.has(Attributes::INTRINSIC),
            entity => !matches!(entity, Entity::Undeclared | Entity::Doubtful { .. }),
        };
        self.taken.contains(&name) || self.scopes.iter().any(is_declared)
    }

    pub fn intrinsic(&mut self, name: &str) -> Name {
        if self.hides(name) { self.import(module::NAME, name) } else { name.into() }
    }

    /// The name of `TYPE(STACK)`.
    pub fn stack_type(&mut self) -> Name {
        let is_known = |scope: &ScopeRef<'_>| {
            let is_imported = scope.uses.iter().any(|statement| statement.module.name == module::NAME);
            is_imported
                && scope
                    .lookup_type(&"stack".into())
                    .and_then(ScopeRef::parent)
                    .is_some_and(|home| home.name() == module::NAME)
        };
        if self.scopes.iter().all(is_known) { "stack".into() } else { self.import(module::NAME, "stack") }
    }

    pub fn use_statements(&self) -> Vec<String> {
        let statement = |(module, names): (&Name, &IndexMap<Name, Name>)| {
            let names: Vec<_> = names
                .iter()
                .map(|(remote, local)| if remote == local { local.to_string() } else { format!("{local} => {remote}") })
                .chain(self.kept_imports.iter().filter(|(own, _)| own == module).map(|(_, name)| name.to_string()))
                .collect();
            self.spelling.apply(&format!(
                "{}use {module}, only: {}",
                if module == "omp_lib" { "!$ " } else { "" },
                names.join(", ")
            ))
        };
        self.imports.iter().map(statement).collect()
    }

    pub fn spelt(&self, statements: impl IntoIterator<Item = String>) -> Vec<String> {
        statements.into_iter().map(|text| self.spelling.apply(&text)).collect()
    }
}

/// The names that a construct gives a meaning of its own.
pub(super) fn aliases(statement: &Stmt) -> Vec<Name> {
    match statement.construct().map(|construct| &construct.head) {
        Some(Head::Associate(pairs)) => pairs.iter().map(|(name, _)| name.name.clone()).collect(),
        Some(Head::Type(name, _)) => vec![name.name.clone()],
        _ => Vec::new(),
    }
}
