//! The one API that the command line and the language server call.

mod check;
mod finding;
mod hints;
mod hover;
mod inspect;
mod suppression;

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use haloscope_analysis::{launch, rules};
use haloscope_ir::{Rule, rules as front_end};
use haloscope_python::gtscript::{self, Stencil};
use haloscope_python::{Module, ModuleCache, Project};
use haloscope_source::{FileStore, Sources};
use serde::Serialize;

pub use finding::{Finding, Fix, Place, Related};
pub use haloscope_analysis::{AccessKind, Footprint};
pub use haloscope_grammars::Language;
pub use haloscope_ir::Severity;
pub use haloscope_python::gtscript::Variant;
pub use haloscope_source::{ConfigError, Environment, Overrides, SourceFile, Workspace, canonical, source_files};
pub use hints::InlayHint;
pub use hover::Hover;
pub use inspect::{FieldReport, Inspection, KernelReport};

/// An answer in JSON: the keys of `body`, after the version of their schema.
#[derive(Serialize)]
pub struct Versioned<T> {
    schema: u32,
    #[serde(flatten)]
    body: T,
}

impl<T> Versioned<T> {
    pub fn new(body: T) -> Versioned<T> {
        Versioned { schema: 1, body }
    }
}

/// The stack that a thread needs to analyze anything within the limits. Little of it is ever touched.
pub const STACK_BYTES: usize = 256 << 20;

pub static RULES: [&Rule; 17] = [
    &front_end::SYNTAX_ERROR,
    &front_end::NOT_ANALYZED,
    &front_end::INVALID_CONSTRUCT,
    &front_end::UNDEFINED_NAME,
    &rules::INVALID_INTERVAL,
    &rules::UNUSED_PARAMETER,
    &rules::UNUSED_TEMPORARY,
    &rules::UNINITIALIZED_READ,
    &rules::DATA_RACE,
    &rules::OUT_OF_BOUNDS,
    &rules::PRECISION_LOSS,
    &suppression::UNUSED_SUPPRESSION,
    &launch::UNKNOWN_ARGUMENT,
    &launch::MISSING_ARGUMENT,
    &launch::SHAPE_MISMATCH,
    &launch::DTYPE_MISMATCH,
    &launch::INVALID_RANGE,
];

/// What outlives one analysis: the text and the parse of each file.
#[derive(Default)]
pub struct Host {
    files: Arc<FileStore>,
    modules: Arc<ModuleCache>,
}

impl Host {
    /// Text that stands in for the file at a canonical `path`.
    pub fn overlay(&self, path: &Path, text: String) -> Arc<SourceFile> {
        self.files.file(path, text)
    }

    pub fn snapshot(&self, overlays: impl IntoIterator<Item = Arc<SourceFile>>) -> Snapshot {
        Snapshot { sources: Arc::new(Sources::new(self.files.clone(), overlays)), modules: self.modules.clone() }
    }
}

/// The files at one moment.
#[derive(Clone)]
pub struct Snapshot {
    sources: Arc<Sources>,
    modules: Arc<ModuleCache>,
}

impl Snapshot {
    /// Analyzes the kernels of a file, or only those that have the `wanted` name.
    pub fn analyze(&self, workspace: &Workspace, path: &Path, wanted: Option<&str>) -> io::Result<Analysis> {
        let file = self.sources.read(path)?;
        let module = gtscript::may_hold_stencils(&file.text).then(|| self.modules.module(&file));
        let project = Project { sources: &self.sources, modules: &self.modules, workspace };
        let stencils = module.iter().flat_map(|module| gtscript::stencils(project, module, wanted)).collect();
        Ok(Analysis {
            sources: self.sources.clone(),
            path: path.to_owned(),
            roots: workspace.roots.clone(),
            file,
            module,
            stencils,
        })
    }
}

/// The kernels of one file.
pub struct Analysis {
    pub file: Arc<SourceFile>,
    sources: Arc<Sources>,
    /// As the caller spelt it.
    path: PathBuf,
    roots: Vec<PathBuf>,
    module: Option<Arc<Module>>,
    stencils: Vec<Stencil>,
}

impl Analysis {
    /// Each kernel, as one variant for each way in which it is built.
    pub fn kernels(&self) -> impl Iterator<Item = &[Variant]> {
        self.stencils.iter().map(|stencil| &stencil.variants[..])
    }

    /// The name of the kernel at `range`, and its line.
    pub fn kernel_at(&self, range: Range<usize>) -> Option<(&str, usize)> {
        let kernel = &self.stencil_at(range)?.variants[0].kernel;
        Some((&kernel.name, self.file.line_of(kernel.name_span.range().start)))
    }

    pub fn complete_kernels(&self) -> usize {
        self.kernels().filter(|variants| variants.iter().all(|variant| variant.kernel.is_complete())).count()
    }

    fn stencil_at(&self, range: Range<usize>) -> Option<&Stencil> {
        self.stencils.iter().rfind(|stencil| stencil.variants[0].kernel.span.touches(self.file.span(range.clone())))
    }
}
