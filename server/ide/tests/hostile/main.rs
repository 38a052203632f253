//! Input that nobody would write on purpose.

mod exercise;
mod found;
mod mutation;

use haloscope_ide::{STACK_BYTES, canonical};

/// Whether every question about a file of this `name` and `text` is answered without a panic.
fn survives(name: &str, text: &str) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let path = canonical(folder.path()).join(name);
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    std::thread::scope(|scope| {
        thread.spawn_scoped(scope, || exercise::ask_everything(&path, text)).unwrap().join().is_ok()
    })
}
