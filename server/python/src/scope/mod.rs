//! Where each name of a module, class or function is bound, and under which conditions.

mod collect;

use std::ops::Range;
use std::sync::Arc;

use haloscope_ir::Name;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::collect::collect;
use crate::syntax::{Class, ExprRef, Function, Import};

/// An index into a module's scopes; the module's own is 0.
pub(crate) type ScopeId = usize;

#[derive(Debug)]
pub(crate) enum Owner {
    Module,
    Function(Arc<Function>),
    Class(Arc<Class>),
}

#[derive(Debug)]
pub(crate) struct Scope {
    pub owner: Owner,
    pub parent: Option<ScopeId>,
    /// The definition, with its decorators.
    pub range: Range<usize>,
    /// In source order. Star imports stand under `*`.
    pub bindings: FxHashMap<Name, Vec<Binding>>,
    /// For a name with very many bindings, as an array that every launch is passed has, those that are not in place.
    assignments: FxHashMap<Name, Vec<usize>>,
    pub exits: Vec<Exit>,
    /// Names that an inner function assigns through `global` or `nonlocal`.
    pub volatile: FxHashSet<Name>,
    /// Names whose values may be changed in place through an alias, or by an inner function.
    pub shared: FxHashSet<Name>,
    /// In the module's scope: the attributes, of whatever object, that any of its code assigns or changes.
    pub patched: FxHashSet<Name>,
    /// Each with whether it stands in a comprehension or a lambda, whose own names no scope holds.
    pub calls: Vec<(ExprRef, bool)>,
}

impl Scope {
    /// The bindings of a name, with or without those that only change its value in place.
    pub fn bindings_of(&self, name: &Name, with_changes: bool) -> impl Iterator<Item = &Binding> + Clone + use<'_> {
        let all = self.bindings.get(name).map_or(&[][..], Vec::as_slice);
        let listed = self.assignments.get(name).filter(|_| !with_changes);
        let searched = if listed.is_some() { &[][..] } else { all };
        let searched = searched.iter().filter(move |binding| with_changes || !binding.source.is_in_place());
        listed.into_iter().flatten().map(move |&at| &all[at]).chain(searched)
    }

    fn list_assignments(&mut self) {
        const MAX_SEARCHED: usize = 32;
        for (name, all) in self.bindings.iter().filter(|(_, all)| all.len() > MAX_SEARCHED) {
            self.assignments.insert(name.clone(), (0..all.len()).filter(|&at| !all[at].source.is_in_place()).collect());
        }
    }

    pub fn function(&self) -> Option<&Arc<Function>> {
        match &self.owner {
            Owner::Function(function) => Some(function),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Binding {
    /// The statement: its start is where the value is evaluated, its end where the name takes it.
    pub range: Range<usize>,
    pub guard: Option<Arc<Guard>>,
    pub source: Source,
}

#[derive(Debug)]
pub(crate) enum Source {
    /// The value, unpacked along `path`: an index and the tuple's length at each step.
    Value {
        value: ExprRef,
        path: Vec<(usize, usize)>,
    },
    Parameter,
    Definition(ScopeId),
    Import(Import),
    SetItem {
        key: ExprRef,
        value: ExprRef,
    },
    /// A call of the name's `update` method.
    Update(ExprRef),
    /// A method call or an assignment to a part, which may change the value in place.
    Mutation,
    /// It is an argument or the receiver of a call, which may change a dictionary or an object.
    Passed,
    Unknown,
}

impl Source {
    /// Whether this changes a value that exists already, and does not bind the name.
    pub fn is_in_place(&self) -> bool {
        matches!(self, Source::SetItem { .. } | Source::Update(_) | Source::Mutation | Source::Passed)
    }
}

#[derive(Debug)]
pub(crate) struct Exit {
    pub at: usize,
    pub guard: Option<Arc<Guard>>,
    pub kind: ExitKind,
}

#[derive(Debug)]
pub(crate) enum ExitKind {
    Return(Option<ExprRef>),
    Raise,
}

/// A block that does not always run once.
#[derive(Debug)]
pub(crate) struct Guard {
    pub parent: Option<Arc<Guard>>,
    pub range: Range<usize>,
    pub kind: GuardKind,
}

#[derive(Debug)]
pub(crate) enum GuardKind {
    /// `other` is the branch that runs otherwise.
    Branch {
        condition: ExprRef,
        holds: bool,
        other: Range<usize>,
    },
    Repeated,
    Attempt,
    Handler,
}

pub(crate) fn guards(innermost: &Option<Arc<Guard>>) -> impl Iterator<Item = &Guard> {
    std::iter::successors(innermost.as_deref(), |guard| guard.parent.as_deref())
}
