//! The files that analyses start from.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use haloscope_ir::allowance::Allowance;
use haloscope_python::{Catalog, ModuleCache};
use haloscope_source::{FileStore, SourceFile, Sources, Workspace, is_yaml};

use crate::limits::Refusals;
use crate::{Analysis, fortran};

/// What outlives one analysis: the text and the parse of each file.
#[derive(Default)]
pub struct Host {
    files: Arc<FileStore>,
    modules: Arc<ModuleCache>,
    units: Arc<haloscope_fortran::Cache>,
}

impl Host {
    /// Text that stands in for the file at a canonical `path`.
    pub fn overlay(&self, path: &Path, text: String) -> Arc<SourceFile> {
        self.files.file(path, text)
    }

    /// Files or links may have come or gone.
    pub fn disk_changed(&self) {
        self.files.disk_changed();
        self.units.forget_refusals();
    }

    /// Reads files from the disk, so that no analysis waits for that.
    pub fn preload(&self, paths: &[PathBuf]) {
        let sources = Sources::new(self.files.clone(), []);
        paths.iter().for_each(|path| _ = sources.read(path));
    }

    pub fn snapshot(&self, overlays: impl IntoIterator<Item = Arc<SourceFile>>) -> Snapshot {
        let sources = Arc::new(Sources::new(self.files.clone(), overlays));
        Snapshot {
            sources,
            modules: self.modules.clone(),
            units: self.units.clone(),
            programs: Arc::default(),
            catalogs: Arc::default(),
            refusals: Arc::default(),
        }
    }
}

/// The files at one moment.
#[derive(Clone)]
pub struct Snapshot {
    pub(crate) sources: Arc<Sources>,
    pub(crate) modules: Arc<ModuleCache>,
    pub(crate) units: Arc<haloscope_fortran::Cache>,
    pub(crate) programs: Arc<ByWorkspace<fortran::Context>>,
    pub(crate) catalogs: Arc<ByWorkspace<Catalog>>,
    pub(crate) refusals: Arc<Refusals>,
}

/// What the analyses of one workspace's files share.
pub(crate) struct ByWorkspace<T>(Mutex<Vec<(Arc<Workspace>, Arc<T>)>>);

impl<T> Default for ByWorkspace<T> {
    fn default() -> Self {
        ByWorkspace(Mutex::default())
    }
}

impl<T> ByWorkspace<T> {
    pub fn get_or_make(&self, workspace: &Arc<Workspace>, make: impl FnOnce() -> T) -> Arc<T> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = all.iter().find(|(own, _)| own.is_alike(workspace)).map(|(_, shared)| shared.clone());
        known.unwrap_or_else(|| all.push_mut((workspace.clone(), Arc::new(make()))).1.clone())
    }
}

impl Snapshot {
    /// Analyzes the kernels of a file, or only those that have the `wanted` name.
    pub fn analyze(&self, workspace: &Arc<Workspace>, path: &Path, wanted: Option<&str>) -> io::Result<Analysis> {
        if is_yaml(path) {
            return self.analyze_model(workspace, path, None);
        }
        let file = self.sources.read(path)?;
        let bare = || Analysis::bare(self, workspace, file.clone(), path);
        let (analysis, allowance) = (bare(), Allowance::of(file.id));
        if analysis.refusal().is_some() {
            return Ok(analysis);
        }
        Ok(match allowance.spend(|| analysis.with_kernels(wanted)) {
            Ok(analysis) => Analysis { allowance, ..analysis },
            Err(exceeded) => Analysis { refusal: exceeded.to_string().into(), ..bare() },
        })
    }

    /// The same files, but for these new texts at canonical paths.
    pub fn with(&self, texts: impl IntoIterator<Item = (PathBuf, String)>) -> Snapshot {
        Snapshot {
            sources: Arc::new(self.sources.with(texts)),
            programs: Arc::default(),
            catalogs: Arc::default(),
            ..self.clone()
        }
    }
}
