//! The files under a folder.

use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use ignore::{DirEntry, WalkBuilder};

use crate::{Policy, canonical};

/// A workspace can be a home folder, so the search for its files stops here.
const MAX_INDEXED_ENTRIES: usize = 50_000;

/// What is under a folder, without hidden, ignored and excluded files or installed packages.
#[derive(Debug, Default)]
pub struct Listing {
    /// The names that go through a link come last.
    pub files: Vec<PathBuf>,
    /// The folders that may not be read.
    pub unreadable: Vec<PathBuf>,
    is_cut_short: bool,
}

/// The files of a workspace's folders.
#[derive(Debug, Default)]
pub(crate) struct Index {
    pub files: Vec<PathBuf>,
    /// Why there may be more.
    pub gap: Option<String>,
}

impl Index {
    pub fn of(folders: &[PathBuf], policy: &Policy) -> Index {
        let mut index = Index::default();
        for folder in folders {
            let Listing { files, unreadable, is_cut_short } = list(folder, policy, MAX_INDEXED_ENTRIES);
            let too_many = is_cut_short.then(|| {
                let folder = folder.display();
                format!("{folder} has more than {MAX_INDEXED_ENTRIES} entries; `exclude` the folders without sources")
            });
            let unread = |own: &PathBuf| format!("{} cannot be read; `exclude` it if it has no sources", own.display());
            index.gap = index.gap.or(too_many).or(unreadable.first().map(unread));
            index.files.extend(files);
        }
        index.files.sort();
        index.files.dedup();
        index
    }
}

pub fn files_under(folder: &Path, policy: &Policy) -> Listing {
    list(folder, policy, usize::MAX)
}

fn list(folder: &Path, policy: &Policy, most_entries: usize) -> Listing {
    let (mut files, mut linked, mut link) = (Vec::new(), Vec::new(), None::<PathBuf>);
    let (mut entries, mut folders, mut was_denied) = (walk(folder, policy).build(), Vec::new(), false);
    for entry in entries.by_ref().take(most_entries) {
        match entry {
            Ok(entry) => {
                link = link.filter(|link| entry.path().starts_with(link));
                link = link.or_else(|| (entry.depth() > 0 && entry.path_is_symlink()).then(|| entry.path().into()));
                match entry.file_type() {
                    Some(kind) if kind.is_dir() => folders.push(entry.into_path()),
                    Some(kind) if kind.is_file() => {
                        if link.is_some() { &mut linked } else { &mut files }.push(entry.into_path())
                    }
                    _ => {}
                }
            }
            // The others are dangling links and loops, which hold no source.
            Err(error) => was_denied |= error.io_error().is_some_and(|own| own.kind() == ErrorKind::PermissionDenied),
        }
    }
    files.append(&mut linked);
    let mut unreadable: Vec<_> = folders.iter().filter(|_| was_denied).flat_map(|own| unreadable_at(own)).collect();
    unreadable.retain(|own| !policy.excludes_folder(&canonical(folder).join(own.strip_prefix(folder).unwrap_or(own))));
    Listing { files, unreadable, is_cut_short: entries.next().is_some() }
}

/// The folder itself, or its links. A walk is refused a link before it asks whether that is ignored, and does not name it.
fn unreadable_at(folder: &Path) -> Vec<PathBuf> {
    let is_denied = |path: &Path| fs::read_dir(path).is_err_and(|error| error.kind() == ErrorKind::PermissionDenied);
    let Ok(children) = fs::read_dir(folder) else { return vec![folder.to_owned()] };
    let is_link = |child: &fs::DirEntry| child.file_type().is_ok_and(|kind| kind.is_symlink());
    let denied: Vec<_> =
        children.flatten().filter(is_link).map(|own| own.path()).filter(|own| is_denied(own)).collect();
    if denied.is_empty() {
        return denied;
    }
    let wanted = walk(folder, &Policy::default()).follow_links(false).max_depth(Some(1)).build();
    wanted.flatten().map(DirEntry::into_path).filter(|path| denied.contains(path)).collect()
}

fn walk(folder: &Path, policy: &Policy) -> WalkBuilder {
    let is_installed = |entry: &DirEntry| {
        matches!(entry.file_name().to_str(), Some("site-packages" | "dist-packages" | "node_modules" | "__pycache__"))
    };
    let is_folder = |entry: &DirEntry| entry.file_type().is_some_and(|kind| kind.is_dir());
    let (given, root, followed) = (folder.to_owned(), canonical(folder), Mutex::new(HashSet::new()));
    // Git does not look above a repository. Without one, as in an unpacked archive, a `.gitignore` still counts.
    let is_in_repository = root.ancestors().any(|folder| folder.join(".git").exists());
    let excludes = policy.excluder();
    let is_wanted = move |entry: &DirEntry| {
        // A link to a folder above would bring in all its neighbours, and links to one folder multiply at each level.
        let leads_on = || {
            let target = canonical(entry.path());
            !root.starts_with(&target) && followed.lock().is_ok_and(|mut followed| followed.insert(target))
        };
        let is_excluded = excludes.as_ref().is_some_and(|excludes| {
            excludes(&root.join(entry.path().strip_prefix(&given).unwrap_or(entry.path())), is_folder(entry))
        });
        let is_folder_link = entry.path_is_symlink() && is_folder(entry);
        !is_installed(entry) && !is_excluded && (!is_folder_link || leads_on())
    };
    let mut walk = WalkBuilder::new(folder);
    walk.follow_links(true).ignore(false).require_git(is_in_repository).sort_by_file_name(Ord::cmp);
    walk.filter_entry(is_wanted);
    walk
}
