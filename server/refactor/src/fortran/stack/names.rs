//! The new names of one routine. Each is the conventional one wherever that is free.

use haloscope_fortran::unit::walk;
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
            pending.extend(
                scope
                    .children()
                    .filter(|child| !child.is_interface && child.kind() != haloscope_fortran::syntax::ScopeKind::Type),
            );
        }
        Names {
            scopes: scopes.to_vec(),
            taken,
            chosen: IndexMap::new(),
            imports: IndexMap::new(),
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
        let local = if self.is_free(&name.into()) {
            self.fresh(name)
        } else {
            self.fresh(&format!("{name}_{}", self.imports.get_index_of(module).unwrap_or(self.imports.len()) + 1))
        };
        self.imports.entry(module.into()).or_default().insert(name.into(), local.clone());
        local
    }

    /// Whether a variable or a procedure has the name of an intrinsic function.
    pub fn hides(&self, intrinsic: &str) -> bool {
        let name = Name::from(intrinsic);
        let is_declared = |scope: &ScopeRef<'_>| match scope.lookup(&name) {
            Entity::Symbol(_, symbol) => !symbol.has(haloscope_fortran::syntax::Attributes::INTRINSIC),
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
pub(super) fn aliases(statement: &haloscope_fortran::unit::Stmt) -> Vec<Name> {
    use haloscope_fortran::syntax::Head;
    match statement.construct().map(|construct| &construct.head) {
        Some(Head::Associate(pairs)) => pairs.iter().map(|(name, _)| name.name.clone()).collect(),
        Some(Head::Type(name, _)) => vec![name.name.clone()],
        _ => Vec::new(),
    }
}
