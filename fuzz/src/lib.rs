//! What the fuzz targets share.

#[path = "../../server/ide/tests/hostile/exercise.rs"]
mod exercise;

use std::path::PathBuf;
use std::sync::LazyLock;

use haloscope_ide::{STACK_BYTES, canonical};
use tempfile::TempDir;

/// A path in a folder that holds nothing else.
pub fn scratch(name: &str) -> PathBuf {
    static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().expect("a temporary folder"));
    canonical(FOLDER.path()).join(name)
}

/// Treats `bytes` as a source called `name`, on as large a stack as the product has.
pub fn analyze(name: &str, bytes: &[u8]) {
    let (path, text) = (scratch(name), String::from_utf8_lossy(bytes).into_owned());
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    thread.spawn(move || exercise::ask_everything(&path, &text)).expect("a thread").join().expect("no panic");
}
