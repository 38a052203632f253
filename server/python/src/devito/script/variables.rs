//! The values of a scope's names. To copy them is free, and to compare two copies costs only what was changed since.

use haloscope_ir::Name;
use rpds::{List, RedBlackTreeMap};

use super::Object;

#[derive(Clone, Default)]
pub(super) struct Variables {
    values: RedBlackTreeMap<Name, Object>,
    /// The latest first. Copies share its end.
    changes: List<Name>,
}

impl Variables {
    pub fn get(&self, name: &str) -> Option<&Object> {
        self.values.get(name)
    }

    pub fn keys(&self) -> impl Iterator<Item = &Name> {
        self.values.keys()
    }

    pub fn values(&self) -> impl Iterator<Item = &Object> {
        self.values.values()
    }

    pub fn insert(&mut self, name: Name, value: Object) {
        self.changes.push_front_mut(name.clone());
        self.values.insert_mut(name, value);
    }

    pub fn remove(&mut self, name: &Name) {
        if self.values.remove_mut(name) {
            self.changes.push_front_mut(name.clone());
        }
    }

    /// The names that may differ between the two, each as often as it was changed.
    pub fn changes_apart<'a>(&'a self, other: &'a Variables) -> impl Iterator<Item = &'a Name> {
        let [mut longer, mut shorter] = [&self.changes, &other.changes];
        if longer.len() < shorter.len() {
            std::mem::swap(&mut longer, &mut shorter);
        }
        let surplus = longer.len() - shorter.len();
        let pairs = longer.iter().skip(surplus).zip(shorter).take_while(|(one, other)| !std::ptr::eq(*one, *other));
        longer.iter().take(surplus).chain(pairs.flat_map(<[&Name; 2]>::from))
    }
}

impl PartialEq for Variables {
    fn eq(&self, other: &Variables) -> bool {
        self.changes_apart(other).all(|name| self.get(name) == other.get(name))
    }
}

impl FromIterator<(Name, Object)> for Variables {
    fn from_iter<I: IntoIterator<Item = (Name, Object)>>(entries: I) -> Variables {
        let mut variables = Variables::default();
        entries.into_iter().for_each(|(name, value)| variables.insert(name, value));
        variables
    }
}
