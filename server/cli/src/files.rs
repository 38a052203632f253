//! Edits as bytes on disk: in each file's own encoding, and all of them or none.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use haloscope_ide::{Change, SourceFile, TextEdit, relative_to_current_folder};
use similar::TextDiff;
use tempfile::NamedTempFile;

/// A file, with its bytes before and after a change.
pub type Versions = (PathBuf, [Vec<u8>; 2]);

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The bytes of `file` as it is, and with `edits`, which count in its decoded text.
pub fn before_and_after(file: &SourceFile, edits: &[TextEdit]) -> Result<[Vec<u8>; 2], String> {
    let before = fs::read(&file.path).map_err(|error| format!("cannot read {}: {error}", file.path.display()))?;
    let content = before.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&before);
    if String::from_utf8_lossy(content) != file.text {
        return Err(format!("{} has changed since it was read", file.path.display()));
    }
    // Each run of bytes that is no UTF-8 became one replacement character, and an edit keeps those in their order.
    let chunks = content.utf8_chunks().flat_map(|chunk| {
        chunk
            .valid()
            .matches('\u{fffd}')
            .map(str::as_bytes)
            .chain(Some(chunk.invalid()).filter(|bytes| !bytes.is_empty()))
    });
    let originals: Vec<_> = file.text.match_indices('\u{fffd}').map(|(offset, _)| offset).zip(chunks).collect();
    let (mut after, mut done) = (before[..before.len() - content.len()].to_vec(), 0);
    let mut push = |text: &str, from: usize| {
        let mut originals =
            originals[originals.partition_point(|&(offset, _)| offset < from)..].iter().map(|&(_, bytes)| bytes);
        for (position, part) in text.split('\u{fffd}').enumerate() {
            after.extend((position > 0).then(|| originals.next()).flatten().unwrap_or_default());
            after.extend(part.as_bytes());
        }
    };
    for edit in edits {
        push(&file.text[done..edit.range.start], done);
        push(&edit.replacement, edit.range.start);
        done = edit.range.end;
    }
    push(&file.text[done..], done);
    Ok([before, after])
}

/// Every file is first written beside its place. If one then cannot take that place, the others are put back.
pub fn write_all(files: &[(PathBuf, Vec<u8>)]) -> Result<(), String> {
    let failed =
        |path: &Path, error: std::io::Error| format!("cannot write {}: {error}; no file was changed", path.display());
    let mut staged = Vec::new();
    for (path, bytes) in files {
        let stage = || Ok((stage(path, bytes)?, path.exists().then(|| stage(path, &fs::read(path)?)).transpose()?));
        staged.push(stage().map_err(|error| failed(path, error))?);
    }
    let mut replaced = Vec::new();
    for ((path, _), (new, old)) in files.iter().zip(staged) {
        if let Err(refusal) = new.persist(path) {
            for (path, old) in replaced {
                _ = Option::map_or_else(
                    old,
                    || fs::remove_file(path),
                    |old: tempfile::TempPath| old.persist(path).map_err(|refusal| refusal.error),
                );
            }
            return Err(failed(path, refusal.error));
        }
        replaced.push((path, old));
    }
    Ok(())
}

fn stage(path: &Path, bytes: &[u8]) -> std::io::Result<tempfile::TempPath> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let permissions = fs::metadata(path).ok().map(|metadata| metadata.permissions());
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(std::io::Error::new(std::io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    fs::create_dir_all(folder)?;
    // A new file gets the permissions of any other, and not those of a temporary one.
    let mut file: NamedTempFile =
        tempfile::Builder::new().prefix(".haloscope").make_in(folder, |path| fs::File::create_new(path))?;
    file.write_all(bytes)?;
    permissions.map_or(Ok(()), |permissions| file.as_file().set_permissions(permissions))?;
    file.as_file().sync_all()?;
    Ok(file.into_temp_path())
}

/// Each file that `change` touches, as it is and as it is to be.
pub fn versions(change: &Change) -> Result<Vec<Versions>, String> {
    let edited =
        change.files.iter().map(|edit| Ok((edit.file.path.clone(), before_and_after(&edit.file, &edit.edits)?)));
    edited
        .chain(change.created.iter().map(|(path, text)| Ok((path.clone(), [Vec::new(), text.clone().into_bytes()]))))
        .collect()
}

pub fn patch(versions: &[Versions]) -> Vec<u8> {
    versions.iter().flat_map(|(path, [before, after])| diff(path, before, after)).collect()
}

/// A patch that `git apply` and `patch -p1` take.
fn diff(path: &Path, before: &[u8], after: &[u8]) -> Vec<u8> {
    let path = relative_to_current_folder(path);
    let name = path.strip_prefix("/").unwrap_or(&path).display().to_string();
    // A tab tells where a name with blanks ends.
    let end = if name.contains(' ') { "\t" } else { "" };
    let old = if before.is_empty() { "/dev/null".to_owned() } else { format!("a/{name}{end}") };
    let mut patch = format!("--- {old}\n+++ b/{name}{end}\n").into_bytes();
    TextDiff::from_lines(before, after).unified_diff().iter_hunks().for_each(|hunk| _ = hunk.to_writer(&mut patch));
    patch
}
