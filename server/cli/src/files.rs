//! Edits as bytes, in each file's own encoding, and as a patch.

use std::fs;
use std::path::{Path, PathBuf};

use haloscope_ide::{Change, SourceFile, TextEdit, decode, edit_encoded, relative_to_current_folder};
use similar::TextDiff;

/// A file, with its bytes before and after a change.
pub type Versions = (PathBuf, [Vec<u8>; 2]);

/// The bytes of `file` as it is, and with `edits`, which count in its decoded text.
pub fn before_and_after(file: &SourceFile, edits: &[TextEdit]) -> Result<[Vec<u8>; 2], String> {
    let before = fs::read(&file.path).map_err(|error| format!("cannot read {}: {error}", file.path.display()))?;
    if !decode(&before).is_ok_and(|text| text == file.text) {
        return Err(format!("{} has changed since it was read", file.path.display()));
    }
    let after = edited(&before, edits);
    Ok([before, after])
}

pub fn edited(bytes: &[u8], edits: &[TextEdit]) -> Vec<u8> {
    edit_encoded(bytes, edits.iter().map(|edit| (edit.range.clone(), edit.replacement.as_str())))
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
    let name = |side: &str| header_name(&Path::new(side).join(path.strip_prefix("/").unwrap_or(&path)));
    let old = if before.is_empty() { "/dev/null".to_owned() } else { name("a") };
    let mut patch = format!("--- {old}\n+++ {}\n", name("b")).into_bytes();
    TextDiff::from_lines(before, after).unified_diff().iter_hunks().for_each(|hunk| _ = hunk.to_writer(&mut patch));
    patch
}

/// Quoted as Git does, where it is no UTF-8 or could end its line.
fn header_name(path: &Path) -> String {
    match path.to_str().filter(|name| !name.contains(char::is_control)) {
        // A tab tells where a name with blanks ends.
        Some(name) if name.contains(' ') => format!("{name}\t"),
        Some(name) => name.to_owned(),
        None => {
            let escape = |&byte: &u8| match byte {
                b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
                _ => format!("\\{byte:03o}"),
            };
            format!("\"{}\"", path.as_os_str().as_encoded_bytes().iter().map(escape).collect::<String>())
        }
    }
}
