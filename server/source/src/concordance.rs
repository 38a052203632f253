//! Which of many files spell a name.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use crate::{SourceFile, words};

/// A keystroke makes a few searches, for which an index would not pay. A check of a workspace makes one for each file.
const SEARCHES_WITHOUT_INDEX: usize = 8;

pub struct Concordance {
    files: Vec<Arc<SourceFile>>,
    searches: AtomicUsize,
    /// The key of each word with the position of each file that has it, sorted.
    index: OnceLock<Vec<(u32, u32)>>,
}

impl Concordance {
    pub fn of(files: impl IntoIterator<Item = Arc<SourceFile>>) -> Concordance {
        let mut files: Vec<_> = files.into_iter().collect();
        files.sort_by(|left, right| left.path.cmp(&right.path));
        files.dedup_by_key(|file| file.id);
        Concordance { files, searches: 0.into(), index: OnceLock::new() }
    }

    /// The files that have one of `names` as a word, and seldom another, in the order of their paths.
    pub fn spelling<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> Vec<&Arc<SourceFile>> {
        let Some(keys) = names.into_iter().map(words::key_of).collect::<Option<Vec<_>>>() else {
            return self.files.iter().collect();
        };
        if self.searches.fetch_add(1, Relaxed) < SEARCHES_WITHOUT_INDEX {
            let has_one = |own: &[u32]| keys.iter().any(|key| own.binary_search(key).is_ok());
            return self.files.iter().filter(|file| has_one(file.word_keys())).collect();
        }
        let index = self.index.get_or_init(|| self.index());
        let entries_of = |&key: &u32| {
            index[index.partition_point(|&(own, _)| own < key)..].iter().take_while(move |&&(own, _)| own == key)
        };
        let mut positions: Vec<_> = keys.iter().flat_map(entries_of).map(|&(_, position)| position).collect();
        positions.sort_unstable();
        positions.dedup();
        positions.into_iter().map(|position| &self.files[position as usize]).collect()
    }

    fn index(&self) -> Vec<(u32, u32)> {
        let numbered = self.files.iter().zip(0..);
        let mut index: Vec<_> =
            numbered.flat_map(|(file, position)| file.word_keys().iter().map(move |&key| (key, position))).collect();
        index.sort_unstable();
        index
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::FileStore;

    #[test]
    fn the_index_finds_what_the_first_searches_do() {
        let store = FileStore::default();
        let texts = [("c", "x.flux(φ_top)"), ("a", "flux_x = 1"), ("b", "def flux(δ):")];
        let concordance = Concordance::of(texts.map(|(name, text)| store.file(name.as_ref(), text.to_owned())));
        let found = |names: &[&str]| -> String {
            concordance.spelling(names.iter().copied()).iter().map(|file| file.path.to_string_lossy()).collect()
        };
        for _ in 0..SEARCHES_WITHOUT_INDEX {
            assert_eq!(found(&["flux"]), "bc");
            assert_eq!(found(&["φ_top", "flux_x", "x"]), "ac");
            assert_eq!(found(&["flu"]), "");
            assert!(found(&["δ"]).contains('b'));
        }
    }
}
