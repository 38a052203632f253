//! The names of `ASSOCIATE` and the like.

use std::hash::BuildHasher;

use haloscope_ir::Name;
use rustc_hash::FxBuildHasher;

use super::designator::Value;

/// Innermost last. Every name of a routine is looked for among them, and they can be a hundred, so their hashes stand
/// apart.
#[derive(Clone, Default)]
pub(super) struct Aliases<'p> {
    hashes: Vec<u64>,
    entries: Vec<(Name, Value<'p>)>,
}

impl<'p> Aliases<'p> {
    pub fn get(&self, name: &Name) -> Option<&Value<'p>> {
        let hash = self.hashes.first().map(|_| FxBuildHasher.hash_one(name))?;
        let mut all = self.hashes.iter().zip(&self.entries);
        all.rfind(|&(&own, entry)| own == hash && entry.0 == *name).map(|(_, (_, value))| value)
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn push(&mut self, entry: (Name, Value<'p>)) {
        self.hashes.push(FxBuildHasher.hash_one(&entry.0));
        self.entries.push(entry);
    }

    pub fn pop(&mut self) {
        self.truncate(self.len().saturating_sub(1));
    }

    pub fn truncate(&mut self, length: usize) {
        self.hashes.truncate(length);
        self.entries.truncate(length);
    }

    pub fn retain(&mut self, keeps: impl FnMut(&(Name, Value<'p>)) -> bool) {
        *self = std::mem::take(&mut self.entries).into_iter().filter(keeps).collect();
    }
}

impl<'p> FromIterator<(Name, Value<'p>)> for Aliases<'p> {
    fn from_iter<I: IntoIterator<Item = (Name, Value<'p>)>>(entries: I) -> Aliases<'p> {
        let entries = Vec::from_iter(entries);
        Aliases { hashes: entries.iter().map(|(name, _)| FxBuildHasher.hash_one(name)).collect(), entries }
    }
}
