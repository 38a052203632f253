//! The names of `ASSOCIATE` and the like.

use haloscope_ir::Name;
use rustc_hash::FxHashMap;

use super::designator::Value;

/// A stack of names and their values. Every name of a routine is looked for among them, and they can be a hundred.
#[derive(Clone, Default)]
pub(super) struct Aliases<'p> {
    order: Vec<Name>,
    /// Innermost last.
    values: FxHashMap<Name, Vec<Value<'p>>>,
}

impl<'p> Aliases<'p> {
    pub fn get(&self, name: &Name) -> Option<&Value<'p>> {
        self.values.get(name)?.last()
    }

    pub fn len(&self) -> usize {
        self.order.len()
    }

    pub fn push(&mut self, (name, value): (Name, Value<'p>)) {
        self.order.push(name.clone());
        self.values.entry(name).or_default().push(value);
    }

    pub fn pop(&mut self) {
        self.truncate(self.len().saturating_sub(1));
    }

    pub fn truncate(&mut self, length: usize) {
        for name in self.order.drain(length.min(self.order.len())..) {
            self.values.entry(name).and_modify(|values| _ = values.pop());
        }
    }

    pub fn hide(&mut self, is_hidden: impl Fn(&Name) -> bool) {
        self.order.retain(|name| !is_hidden(name));
        self.values.retain(|name, _| !is_hidden(name));
    }
}

impl<'p> FromIterator<(Name, Value<'p>)> for Aliases<'p> {
    fn from_iter<I: IntoIterator<Item = (Name, Value<'p>)>>(entries: I) -> Aliases<'p> {
        let mut aliases = Aliases::default();
        entries.into_iter().for_each(|entry| aliases.push(entry));
        aliases
    }
}
