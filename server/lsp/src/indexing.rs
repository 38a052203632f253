//! Reads the workspace's sources ahead of the first analysis, which searches them for definitions and builds.

use haloscope_ide::Language;

use crate::backend::Backend;

/// They are read between two looks at the cancel button. Fewer are not worth a progress report.
const BATCH_FILES: usize = 32;
/// The rest of a huge workspace is read only if an analysis needs it.
const MAX_FILES: usize = 2_000;

impl Backend {
    pub(crate) fn start_indexing(&self) {
        let (state, progress, abilities) = (self.state.clone(), self.progress.clone(), self.abilities());
        tokio::spawn(async move {
            let mut paths = state.files().await.unwrap_or_default();
            paths.retain(|path| Language::of_path(path).is_some());
            paths.truncate(MAX_FILES);
            if paths.len() < BATCH_FILES {
                return;
            }
            let work = progress.begin(None, abilities, format!("Indexing {} files", paths.len()));
            for batch in paths.chunks(BATCH_FILES).map(<[_]>::to_vec) {
                let state = state.clone();
                tokio::select! {
                    _ = tokio::task::spawn_blocking(move || state.host.preload(&batch)) => {}
                    () = work.cancelled() => return,
                }
            }
        });
    }
}
