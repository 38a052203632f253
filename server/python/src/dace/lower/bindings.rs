//! What the names of a function stand for. Leaving a block or a scope costs only as much as was bound in it.

use std::collections::BTreeMap;

use haloscope_ir::{Name, VarId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::value::Val;

/// The depth of a name that no longer has a value.
const ENDED: usize = usize::MAX;

#[derive(Clone)]
pub(super) struct Binding {
    pub value: Val,
    /// The depth at which it was bound.
    pub depth: usize,
    /// It is a whole variable, into which an assignment to the name is copied.
    pub is_owner: bool,
    /// The launch value that a mention of the name reads.
    pub parameter: Option<VarId>,
    /// The same value in terms that outlive the loops around its assignment.
    pub lasting: Option<Val>,
}

impl Binding {
    pub fn has_ended(&self) -> bool {
        self.depth == ENDED
    }

    /// Of a name that can no longer be used in a run.
    pub fn ended(&self) -> Binding {
        Binding {
            value: Val::Opaque(self.value.aliases()),
            depth: ENDED,
            is_owner: false,
            parameter: None,
            lasting: None,
        }
    }
}

#[derive(Default)]
pub(super) struct Bindings {
    by_name: FxHashMap<Name, Binding>,
    /// A name may have been bound again since.
    by_depth: BTreeMap<usize, FxHashSet<Name>>,
    /// For each open scope, what the names that it has changed stood for before it.
    hidden: Vec<FxHashMap<Name, Option<Binding>>>,
}

impl Bindings {
    pub fn get(&self, name: &str) -> Option<&Binding> {
        self.by_name.get(name)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.by_name.keys()
    }

    pub fn insert(&mut self, name: Name, binding: Binding) {
        self.remove(&name);
        if !binding.has_ended() {
            self.by_depth.entry(binding.depth).or_default().insert(name.clone());
        }
        self.by_name.insert(name, binding);
    }

    pub fn remove(&mut self, name: &Name) {
        let earlier = self.by_name.remove(name);
        if let Some(hidden) = self.hidden.last_mut() {
            hidden.entry(name.clone()).or_insert(earlier);
        }
    }

    /// Of a map, a tasklet or a lambda.
    pub fn open_scope(&mut self) {
        self.hidden.push(FxHashMap::default());
    }

    /// Undoes what the scope has bound, and gives the names that only it had.
    pub fn close_scope(&mut self) -> Vec<(Name, Binding)> {
        let mut own = Vec::new();
        for (name, earlier) in self.hidden.pop().unwrap_or_default() {
            match earlier {
                Some(earlier) => _ = self.by_name.insert(name, earlier),
                None => own.extend(self.by_name.remove_entry(&name)),
            }
        }
        own
    }

    /// Goes back to `depth`. What was bound further in lives on, unless it depends on the `counter` of the block.
    pub fn leave_block(&mut self, depth: usize, counter: Option<VarId>) {
        let depends = |value: &Val| counter.is_some_and(|counter| value.mentions(counter));
        for name in self.by_depth.split_off(&(depth + 1)).into_values().flatten() {
            let Some(binding) = self.by_name.get_mut(&name).filter(|own| own.depth > depth && !own.has_ended()) else {
                continue;
            };
            binding.depth = depth;
            if depends(&binding.value) {
                *binding = match binding.lasting.take().filter(|lasting| !depends(lasting)) {
                    Some(value) => Binding { value, is_owner: false, ..binding.clone() },
                    None => binding.ended(),
                };
            }
            self.by_depth.entry(depth).or_default().insert(name);
        }
    }
}
