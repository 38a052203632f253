//! The files under a folder.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use ignore::{DirEntry, Walk, WalkBuilder};

use crate::canonical;

/// A workspace can be a home folder, so the search for its files stops here.
const MAX_INDEXED_ENTRIES: usize = 50_000;

pub(crate) fn index(folders: &[PathBuf]) -> Vec<PathBuf> {
    let entries = folders.iter().flat_map(|folder| walk(folder).take(MAX_INDEXED_ENTRIES));
    let mut files: Vec<_> = entries.filter_map(Result::ok).filter_map(file_path).collect();
    files.sort();
    files.dedup();
    files
}

/// Without hidden and ignored files or installed packages. The names that go through a link come last.
pub fn files_under(folder: &Path) -> Result<Vec<PathBuf>, String> {
    let (mut own, mut linked, mut link) = (Vec::new(), Vec::new(), None::<PathBuf>);
    for entry in walk(folder) {
        match entry {
            Ok(entry) => {
                link = link.filter(|link| entry.path().starts_with(link));
                link = link.or_else(|| (entry.depth() > 0 && entry.path_is_symlink()).then(|| entry.path().into()));
                if link.is_some() { &mut linked } else { &mut own }.extend(file_path(entry));
            }
            Err(error) if error.io_error().is_some_and(|io| io.kind() == ErrorKind::PermissionDenied) => {
                return Err(error.to_string());
            }
            // Dangling links and loops hold no source.
            Err(_) => {}
        }
    }
    own.append(&mut linked);
    Ok(own)
}

fn walk(folder: &Path) -> Walk {
    let is_installed = |entry: &DirEntry| {
        matches!(entry.file_name().to_str(), Some("site-packages" | "dist-packages" | "node_modules" | "__pycache__"))
    };
    let (root, followed) = (canonical(folder), Mutex::new(HashSet::new()));
    // A link to a folder above would bring in all its neighbours, and links to one folder multiply at each level.
    let leads_on = move |link: &DirEntry| {
        let target = canonical(link.path());
        !root.starts_with(&target) && followed.lock().is_ok_and(|mut followed| followed.insert(target))
    };
    let is_folder_link =
        |entry: &DirEntry| entry.path_is_symlink() && entry.file_type().is_some_and(|kind| kind.is_dir());
    WalkBuilder::new(folder)
        .follow_links(true)
        .require_git(false)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(move |entry| !is_installed(entry) && (!is_folder_link(entry) || leads_on(entry)))
        .build()
}

fn file_path(entry: DirEntry) -> Option<PathBuf> {
    entry.file_type()?.is_file().then(|| entry.into_path())
}
