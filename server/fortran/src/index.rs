//! Which files may define a name. A quick look at the text gives candidates, and only those are parsed.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use haloscope_grammars::{FIXED_FORM_EXTENSIONS, Language, has_extension};
use haloscope_ir::Name;
use haloscope_source::{SourceFile, Sources, Workspace};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::text::is_word_byte;
use crate::{Cache, Texts};

/// Further from the start of its line, a keyword counts without a look at what stands before it.
const MAX_LOOKBACK: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Module,
    Procedure,
    Generic,
    /// A type that another extends.
    Base,
}

pub(crate) type Outline = Vec<(Role, Name)>;

type Definers = FxHashMap<(Role, Name), Vec<Arc<SourceFile>>>;

/// Where modules, external procedures and include files are looked for.
pub struct Search {
    pub(crate) sources: Arc<Sources>,
    pub(crate) cache: Arc<Cache>,
    workspaces: Vec<Arc<Workspace>>,
    /// The canonical paths of the files that make up the program, where that is less than all that can be found.
    members: Option<FxHashSet<PathBuf>>,
    definitions: OnceLock<Definers>,
    pub(crate) texts: OnceLock<Result<Texts, String>>,
    by_file_name: OnceLock<FxHashMap<std::ffi::OsString, Vec<PathBuf>>>,
}

impl Search {
    pub fn new(
        sources: Arc<Sources>,
        cache: Arc<Cache>,
        workspaces: Vec<Arc<Workspace>>,
        members: Option<FxHashSet<PathBuf>>,
    ) -> Search {
        Search {
            sources,
            cache,
            workspaces,
            members,
            definitions: OnceLock::new(),
            texts: OnceLock::new(),
            by_file_name: OnceLock::new(),
        }
    }

    pub fn sources(&self) -> &Arc<Sources> {
        &self.sources
    }

    /// Whether the file is part of the program, and so may be edited.
    pub fn is_member(&self, path: &Path) -> bool {
        let is_in_workspace =
            || self.workspaces.iter().flat_map(|workspace| &workspace.roots).any(|root| path.starts_with(root));
        self.members.as_ref().map_or_else(is_in_workspace, |members| members.contains(path))
    }

    /// The files of the program, of any kind.
    pub fn members(&self) -> Vec<&Path> {
        let mut paths: Vec<_> = match &self.members {
            Some(members) => members.iter().map(PathBuf::as_path).collect(),
            None => self.workspaces.iter().flat_map(|workspace| workspace.files()).map(PathBuf::as_path).collect(),
        };
        paths.sort();
        paths
    }

    /// Why the program may have more files than its members.
    pub(crate) fn unlisted(&self) -> Option<&str> {
        self.workspaces.iter().filter(|_| self.members.is_none()).find_map(|workspace| workspace.unlisted())
    }

    fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        let found =
            self.workspaces.iter().flat_map(|workspace| workspace.files().iter().chain(workspace.included_files()));
        found.chain(self.members.iter().flatten())
    }

    /// The files that may define `name`, in groups that are equally near to `from`, the nearest first.
    pub(crate) fn candidates(&self, role: Role, name: &Name, from: &Path) -> Vec<Vec<Arc<SourceFile>>> {
        let definitions = self.definitions.get_or_init(|| {
            let (mut definitions, mut seen) = (FxHashMap::<_, Vec<_>>::default(), FxHashSet::default());
            let paths = self.paths().filter(|path| Language::of_path(path) == Some(Language::Fortran));
            for file in paths.filter_map(|path| self.sources.skim(path)).filter(|file| seen.insert(file.id)) {
                self.cache
                    .outline(&file)
                    .iter()
                    .for_each(|key| definitions.entry(key.clone()).or_default().push(file.clone()));
            }
            definitions
        });
        let is_eligible =
            |file: &&Arc<SourceFile>| role != Role::Procedure || self.members.is_none() || self.is_member(&file.path);
        let found = definitions.get(&(role, name.clone())).into_iter().flatten().filter(is_eligible);
        let mut files: Vec<_> = found.filter_map(|file| self.sources.read(&file.path).ok()).collect();
        files.sort_by_cached_key(|file| (self.distance(&file.path, from), file.path.clone()));
        files.chunk_by(|a, b| self.distance(&a.path, from) == self.distance(&b.path, from)).map(<[_]>::to_vec).collect()
    }

    /// The program's own files come first, then the nearest folder's, then the first `-I` folder's.
    fn distance(&self, path: &Path, from: &Path) -> impl Ord + use<> {
        let shared = path.components().zip(from.components()).take_while(|(a, b)| a == b).count();
        let mut include = self.workspaces.iter().flat_map(|workspace| &workspace.include);
        let position = include.position(|folder| path.starts_with(folder)).unwrap_or(usize::MAX);
        (
            self.members.is_some() && !self.is_member(path),
            std::cmp::Reverse(shared),
            position,
            path.components().count(),
        )
    }

    pub(crate) fn include(&self, name: &str, from: &Path) -> Option<Arc<SourceFile>> {
        let folders = self.workspaces.iter().flat_map(|workspace| &workspace.include).map(PathBuf::as_path);
        let mut direct = from.parent().into_iter().chain(folders).map(|folder| folder.join(name));
        if let Some(path) = direct.find(|path| self.sources.is_file(path)) {
            return self.sources.read(&path).ok();
        }
        let by_file_name = self.by_file_name.get_or_init(|| {
            let mut files = FxHashMap::<_, Vec<_>>::default();
            self.paths().for_each(|path| {
                files.entry(path.file_name().unwrap_or_default().to_owned()).or_default().push(path.clone())
            });
            files
        });
        let named = || {
            by_file_name
                .get(Path::new(name).file_name().unwrap_or_default())
                .into_iter()
                .flatten()
                .filter(|path| path.ends_with(name))
        };
        let least = named().map(|path| self.distance(path, from)).min()?;
        let mut nearest =
            named().filter(|path| self.distance(path, from) == least).filter_map(|path| self.sources.read(path).ok());
        nearest.next().filter(|first| nearest.all(|other| other.text == first.text))
    }
}

/// More names than the file defines, as interface blocks are not told apart.
pub(crate) fn outline(file: &SourceFile) -> Outline {
    let text = file.text.to_ascii_lowercase();
    let text = if has_extension(&file.path, &FIXED_FORM_EXTENSIONS) { text.replace([' ', '\t'], "") } else { text };
    let keywords = [
        ("module", Role::Module),
        ("subroutine", Role::Procedure),
        ("function", Role::Procedure),
        ("procedure", Role::Procedure),
        ("interface", Role::Generic),
        ("extends", Role::Base),
    ];
    let mut names = FxHashSet::default();
    for (keyword, role) in keywords {
        for at in memchr::memmem::find_iter(text.as_bytes(), keyword) {
            let near = &text[text.floor_char_boundary(at.saturating_sub(MAX_LOOKBACK))..at];
            let line_start = memchr::memrchr2(b'\n', b'\r', near.as_bytes());
            let before = line_start.map_or(if near.len() == at { near } else { "" }, |end| &near[end + 1..]);
            if before.contains('!') || before.starts_with('*') || before.trim_end().ends_with("end") {
                continue;
            }
            let rest = text[at + keyword.len()..]
                .trim_start_matches(|c: char| c.is_ascii_whitespace() || c == '&' || c == '(');
            let spaced = &rest[..rest.bytes().take(100).take_while(|&byte| is_word_byte(byte) || byte == b' ').count()];
            names.extend(
                [spaced.split(' ').next().unwrap_or_default(), &spaced.replace(' ', "")]
                    .map(|name| (role, Name::from(name))),
            );
        }
    }
    names.into_iter().collect()
}
