//! Every write of a command: all files or none, and each whole even if the process is killed.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use haloscope_ide::canonical;
use tempfile::TempPath;

/// `roots` are those of the workspace, whose links must not send a write out of it.
pub fn write_all(files: &[(PathBuf, Vec<u8>)], roots: &[PathBuf]) -> Result<(), String> {
    stream_all(files.iter().map(|(path, bytes)| (path.as_path(), |out: &mut dyn Write| out.write_all(bytes))), roots)
}

/// `edited` has canonical paths. A file among the `named` PATHs may be a link that a shell's `*` picked up.
pub fn write_edits(edited: Vec<(PathBuf, Vec<u8>)>, named: &[PathBuf], roots: &[PathBuf]) -> Result<(), String> {
    let is_edited = |link: &&PathBuf| {
        let target = canonical(link);
        edited.iter().any(|(path, _)| *path == target)
    };
    named.iter().filter(|path| path.is_symlink()).filter(is_edited).try_for_each(|link| check_links(link, roots))?;
    write_all(&edited, roots)
}

/// Every file is first written beside its place. If one then cannot take that place, the others are put back.
pub fn stream_all<'p>(
    files: impl Iterator<Item = (&'p Path, impl FnOnce(&mut dyn Write) -> io::Result<()>)>,
    roots: &[PathBuf],
) -> Result<(), String> {
    let mut staged = Vec::new();
    for (path, content) in files {
        check_links(path, roots)?;
        let both = stage(path, content).and_then(|new| Ok((new, path.exists().then(|| back_up(path)).transpose()?)));
        staged.push((path, both.map_err(|error| failed(path, error))?));
    }
    let mut replaced = Vec::<(_, Option<TempPath>)>::new();
    for (path, (new, old)) in staged {
        if let Err(refusal) = new.persist(path) {
            for (path, old) in replaced {
                _ = old.map_or_else(|| fs::remove_file(path), |old| Ok(old.persist(path)?));
            }
            return Err(failed(path, refusal.error));
        }
        replaced.push((path, old));
    }
    Ok(())
}

/// The file that `path` names, so that writing to it leaves a link in its place.
pub fn follow(path: &Path, roots: &[PathBuf]) -> Result<PathBuf, String> {
    check_links(path, roots).map(|()| canonical(path))
}

fn check_links(path: &Path, roots: &[PathBuf]) -> Result<(), String> {
    let is_inside = |path: &Path| roots.iter().any(|root| path.starts_with(root));
    let absolute = std::path::absolute(path).map_err(|error| failed(path, error))?;
    // Without a last slash, which would hide a link.
    for link in absolute.components().as_path().ancestors().filter(|part| part.is_symlink()) {
        let target = canonical(link);
        if link.parent().is_some_and(|folder| is_inside(&canonical(folder))) && !is_inside(&target) {
            let (link, target) = (link.display(), target.display());
            let cause = format!("the link {link} leads out of the workspace (if you mean {target}, name that)");
            return Err(failed(path, io::Error::other(cause)));
        }
    }
    Ok(())
}

fn failed(path: &Path, error: io::Error) -> String {
    format!("cannot write {}: {error}; no file was changed", path.display())
}

fn stage(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<TempPath> {
    let old = fs::metadata(path).ok();
    old.iter().try_for_each(|old| check_replaceable(path, old))?;
    // A new file gets the permissions of any other, and not those of a temporary one.
    let (file, staged) = beside(path, |name| File::create_new(name))?.into_parts();
    if let Some(old) = old {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may keep the owner, and any member the group.
            _ = fchown(&file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(&file, None, Some(old.gid())));
        }
        file.set_permissions(old.permissions())?;
    }
    let mut out = BufWriter::new(&file);
    content(&mut out).and_then(|()| out.flush()).and_then(|()| file.sync_all())?;
    Ok(staged)
}

/// A rename asks only for the folder's permission, and would replace a device or a pipe too.
fn check_replaceable(path: &Path, old: &Metadata) -> io::Result<()> {
    if !old.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    } else if old.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    File::options().write(true).open(path).map(drop)
}

/// A second name takes no room, but not every file system has them.
fn back_up(path: &Path) -> io::Result<TempPath> {
    let linked = beside(path, |name| fs::hard_link(path, name)).map(|link| link.into_temp_path());
    linked.or_else(|_| stage(path, |out| io::copy(&mut File::open(path)?, out).map(drop)))
}

fn beside<T>(path: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<tempfile::NamedTempFile<T>> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    tempfile::Builder::new().prefix(".haloscope").make_in(folder, make)
}
