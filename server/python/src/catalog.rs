//! What is known of all of a workspace's Python files at one moment, so that no file's analysis goes through them anew.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use haloscope_grammars::Language;
use haloscope_ir::allowance::uncounted;
use haloscope_ir::{FileId, Name};
use haloscope_source::{Concordance, SourceFile};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::Project;
use crate::gtscript::BuildCalls;

/// Each part is worked out on first use.
#[derive(Default)]
pub struct Catalog {
    /// With their size in bytes.
    files: OnceLock<(Concordance, usize)>,
    builders: OnceLock<Concordance>,
    by_module_name: OnceLock<FxHashMap<OsString, Vec<PathBuf>>>,
    pub(crate) build_calls: DashMap<FileId, Arc<BuildCalls>, FxBuildHasher>,
}

impl<'a> Project<'a> {
    /// Of all its Python files.
    pub fn bytes(self) -> usize {
        self.files().1
    }

    pub(crate) fn files_spelling(self, name: &str) -> Vec<&'a Arc<SourceFile>> {
        uncounted(|| self.files().0.spelling([name]))
    }

    /// The files that may build a stencil with one of these names. They have only been skimmed.
    pub(crate) fn builders_spelling(self, names: &[&Name]) -> Vec<&'a Arc<SourceFile>> {
        let all = || {
            let files = self.paths().filter_map(|path| self.sources.skim(path));
            Concordance::of(files.filter(|file| self.modules.mentions_a_builder(file)))
        };
        uncounted(|| self.catalog.builders.get_or_init(all).spelling(names.iter().map(|name| name.as_str())))
    }

    /// The files of the modules and packages whose dotted names end in `name`.
    pub(crate) fn modules_named(self, name: &str) -> &'a [PathBuf] {
        let all = || {
            let mut modules = FxHashMap::<_, Vec<_>>::default();
            for path in self.paths() {
                let named = path.parent().filter(|_| path.ends_with("__init__.py")).map(|folder| folder.file_name());
                let name = named.unwrap_or(path.file_stem()).unwrap_or_default();
                modules.entry(name.to_owned()).or_default().push(path.clone());
            }
            modules
        };
        self.catalog.by_module_name.get_or_init(|| uncounted(all)).get(OsStr::new(name)).map_or(&[], Vec::as_slice)
    }

    fn files(self) -> &'a (Concordance, usize) {
        let all = || {
            let files: Vec<_> = self.paths().filter_map(|path| self.sources.read(path).ok()).collect();
            let bytes = files.iter().map(|file| file.text.len()).sum();
            (Concordance::of(files), bytes)
        };
        self.catalog.files.get_or_init(|| uncounted(all))
    }

    fn paths(self) -> impl Iterator<Item = &'a PathBuf> {
        self.workspace.files().iter().filter(|path| Language::of_path(path) == Some(Language::Python))
    }
}
