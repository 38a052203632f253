//! Where text comes from: the editor first, then the disk.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::SystemTime;
use std::{fs, io};

use dashmap::{DashMap, DashSet};
use haloscope_ir::FileId;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::SourceFile;

const MAX_FILE_BYTES: u64 = 4 << 20;
/// A skel model can list a block for each of a million ranks.
const MAX_YAML_BYTES: u64 = 32 << 20;

pub const YAML_EXTENSIONS: [&str; 2] = ["yaml", "yml"];

pub fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|own| YAML_EXTENSIONS.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// Refuses a file of so many `bytes`, if it is too large for its kind.
pub fn check_size(path: &Path, bytes: u64) -> io::Result<()> {
    let limit = if is_yaml(path) { MAX_YAML_BYTES } else { MAX_FILE_BYTES };
    if bytes > limit {
        let message = format!("it is larger than the limit of {} MiB", limit >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    Ok(())
}

/// The one spelling of a path that files are keyed by. The file need not exist.
pub fn canonical(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if !folder.as_os_str().is_empty() => canonical(folder).join(name),
        _ => std::path::absolute(path).unwrap_or_else(|_| path.to_owned()),
    })
}

type Stamp = (Option<SystemTime>, u64);

/// A string hashes and compares much faster than a path.
type ByPath<T> = DashMap<OsString, T, FxBuildHasher>;

/// File ids and the text read from disk, kept from one analysis to the next.
#[derive(Default)]
pub struct FileStore {
    next_id: AtomicU32,
    ids: DashMap<PathBuf, FileId>,
    on_disk: ByPath<(Stamp, Arc<SourceFile>)>,
    /// Resolving a path costs a system call for each of its folders, so those that resolve to themselves are noted.
    without_links: DashSet<OsString, FxBuildHasher>,
    /// The files that have been skimmed since the disk last changed.
    checked: ByPath<Arc<SourceFile>>,
}

impl FileStore {
    /// A file with this text, at a canonical `path`.
    pub fn file(&self, path: &Path, text: String) -> Arc<SourceFile> {
        let id =
            *self.ids.entry(path.to_owned()).or_insert_with(|| FileId(self.next_id.fetch_add(1, Ordering::Relaxed)));
        Arc::new(SourceFile::new(id, path.to_owned(), text))
    }

    /// Files or links may have come, gone or changed. [`Sources::read`] sees a new text without this notice.
    pub fn disk_changed(&self) {
        self.checked.clear();
        self.without_links.clear();
    }

    fn canonical<'p>(&self, path: &'p Path) -> Cow<'p, Path> {
        if self.without_links.contains(path.as_os_str()) {
            return path.into();
        }
        let real = canonical(path);
        if real.as_os_str() == path.as_os_str() {
            self.without_links.insert(path.into());
        }
        real.into()
    }

    fn skim(&self, path: &Path) -> Option<Arc<SourceFile>> {
        if let Some(known) = self.checked.get(path.as_os_str()) {
            return Some(known.clone());
        }
        // The entry is held while the file is read, so a notice that comes meanwhile removes it afterwards.
        Some(self.checked.entry(path.into()).or_try_insert_with(|| self.read(path)).ok()?.clone())
    }

    fn read(&self, path: &Path) -> io::Result<Arc<SourceFile>> {
        let metadata = fs::metadata(path)?;
        if metadata.is_dir() {
            fs::read_dir(path)?;
            return Err(io::Error::other("it is a folder; name a file in it"));
        }
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        check_size(path, metadata.len())?;
        let stamp = (metadata.modified().ok(), metadata.len());
        if let Some(known) = self.on_disk.get(path.as_os_str()).filter(|known| known.0 == stamp) {
            return Ok(known.1.clone());
        }
        let file = self.file(path, crate::decode(&fs::read(path)?)?);
        self.on_disk.insert(path.into(), (stamp, file.clone()));
        Ok(file)
    }
}

/// The files as one analysis sees them: a file that it has read once does not change under it.
pub struct Sources {
    store: Arc<FileStore>,
    overlays: FxHashMap<OsString, Arc<SourceFile>>,
    by_path: ByPath<Arc<SourceFile>>,
    by_id: DashMap<FileId, Arc<SourceFile>, FxBuildHasher>,
}

impl Sources {
    pub fn new(store: Arc<FileStore>, overlays: impl IntoIterator<Item = Arc<SourceFile>>) -> Sources {
        let overlays: FxHashMap<_, _> =
            overlays.into_iter().map(|file| (file.path.clone().into_os_string(), file)).collect();
        let by_id = overlays.values().map(|file| (file.id, file.clone())).collect();
        Sources { store, overlays, by_path: ByPath::default(), by_id }
    }

    /// The same files, but for these new texts.
    pub fn with(&self, texts: impl IntoIterator<Item = (PathBuf, String)>) -> Sources {
        let changed = texts.into_iter().map(|(path, text)| self.store.file(&path, text));
        Sources::new(self.store.clone(), self.overlays.values().cloned().chain(changed))
    }

    pub fn read(&self, path: &Path) -> io::Result<Arc<SourceFile>> {
        if let Some(file) =
            self.overlays.get(path.as_os_str()).cloned().or_else(|| Some(self.by_path.get(path.as_os_str())?.clone()))
        {
            return Ok(file);
        }
        let real = self.store.canonical(path);
        let file = self.overlays.get(real.as_os_str()).cloned().map_or_else(|| self.store.read(&real), Ok)?;
        let file = self.by_id.entry(file.id).or_insert(file).clone();
        self.by_path.insert(path.into(), file.clone());
        Ok(file)
    }

    /// For a search through all of a workspace, which cannot afford to ask the disk about each file at each keystroke.
    /// The text is as recent as the list of files. What the search finds must be [read](Self::read).
    pub fn skim(&self, path: &Path) -> Option<Arc<SourceFile>> {
        let real = self.store.canonical(path);
        self.overlays.get(real.as_os_str()).cloned().or_else(|| self.store.skim(&real))
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.overlays.contains_key(path.as_os_str()) || self.by_path.contains_key(path.as_os_str()) || path.is_file()
    }

    /// A file that this analysis has read.
    pub fn get(&self, id: FileId) -> Arc<SourceFile> {
        self.by_id.get(&id).expect("spans come from files that were read").clone()
    }
}
