//! The one API that the command line and the language server call.

mod dace;
mod devito;
mod finding;
mod fix;
mod fix_all;
mod fortran;
mod gtscript;
mod launches;
mod layout;
mod limits;
mod navigation;
mod python;
mod report;
mod suppression;

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use haloscope_analysis::{launch, loops, rules};
use haloscope_ir::allowance::Allowance;
use haloscope_ir::{Kernel, RoutineId, Rule, rules as front_end};
use haloscope_layout::rules as models;
use haloscope_python::dace::{may_hold_programs, programs};
use haloscope_python::devito::{Script, may_hold_operators, script};
use haloscope_python::gtscript::{Stencil, may_hold_stencils, stencils};
use haloscope_python::{Module, ModuleCache, Project};
use haloscope_refactor::fortran::stack;
use haloscope_source::{FileStore, Sources, check_size};
use serde::Serialize;

pub use devito::OperatorSite;
pub use finding::{Finding, Place, Related, relative_to_current_folder};
pub use fix::Fix;
pub use fix_all::{Fixed, Reach};
pub use fortran::{Driver, Procedure, StackFailure, StackReport, Transformed};
pub use haloscope_analysis::{AccessKind, Footprint};
pub use haloscope_fortran::Exact;
pub use haloscope_grammars::{
    FIXED_FORM_EXTENSIONS, FREE_FORM_EXTENSIONS, INCLUDE_EXTENSIONS, Language, has_extension,
};
pub use haloscope_ir::Severity;
pub use haloscope_layout::{
    BlockReport, Detail, Picture, Report as LayoutReport, TileKind, VariableReport, bytes_text, dims_text, halo_text,
};
pub use haloscope_python::dace::{Actual, Program};
pub use haloscope_python::gtscript::Variant;
pub use haloscope_refactor::{Change, FileEdit, TextEdit};
pub use haloscope_source::words::is_word_part;
pub use haloscope_source::{
    ConfigError, Environment, Overrides, SourceFile, Workspace, canonical, decode, edit_encoded, files_under,
};
pub use haloscope_source::{KernelLink, YAML_EXTENSIONS, is_yaml};
pub use layout::{Completion, Layout};
pub use navigation::{Highlight, Symbol};
pub use report::{FieldReport, Hover, InlayHint, Inspection, KernelReport};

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

pub static RULES: [&Rule; 29] = [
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
    &loops::rules::INTENT_MISMATCH,
    &loops::rules::MISSING_INTENT,
    &stack::AUTOMATIC_ARRAY,
    &stack::NOT_TRANSFORMED,
    &models::INVALID_LAYOUT,
    &models::BLOCK_OVERLAP,
    &models::BLOCK_GAP,
    &models::PROCESS_COUNT_MISMATCH,
    &models::HALO_EXCEEDS_BLOCK,
    &models::BUFFER_TOO_SMALL,
    &suppression::UNUSED_SUPPRESSION,
    &launch::UNKNOWN_ARGUMENT,
    &launch::MISSING_ARGUMENT,
    &launch::SHAPE_MISMATCH,
    &launch::TIME_SIZE_MISMATCH,
    &launch::DTYPE_MISMATCH,
    &launch::INVALID_RANGE,
    &launch::INVALID_BLOCK_SIZE,
];

/// As [`Workspace::discover`], with the process's environment, and with the names of rules checked.
pub fn workspace_of(path: &Path, folders: &[PathBuf], overrides: &Overrides) -> Result<Workspace, ConfigError> {
    let workspace = Workspace::discover(path, folders, overrides, &Environment::of_process())?;
    workspace.policy.check_rules(&RULES.map(|rule| rule.name)).map(|()| workspace)
}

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
        self.files.forget_links();
    }

    /// Reads files from the disk, so that no analysis waits for that.
    pub fn preload(&self, paths: &[PathBuf]) {
        let sources = Sources::new(self.files.clone(), []);
        paths.iter().for_each(|path| _ = sources.read(path));
    }

    pub fn snapshot(&self, overlays: impl IntoIterator<Item = Arc<SourceFile>>) -> Snapshot {
        let sources = Arc::new(Sources::new(self.files.clone(), overlays));
        Snapshot { sources, modules: self.modules.clone(), units: self.units.clone(), programs: Arc::default() }
    }
}

/// The files at one moment.
#[derive(Clone)]
pub struct Snapshot {
    sources: Arc<Sources>,
    modules: Arc<ModuleCache>,
    units: Arc<haloscope_fortran::Cache>,
    /// The Fortran of each workspace, which its files' analyses share.
    programs: Arc<Mutex<Vec<Arc<fortran::Context>>>>,
}

impl Snapshot {
    /// Analyzes the kernels of a file, or only those that have the `wanted` name.
    pub fn analyze(&self, workspace: &Arc<Workspace>, path: &Path, wanted: Option<&str>) -> io::Result<Analysis> {
        if is_yaml(path) {
            return self.analyze_model(workspace, path, None);
        }
        let file = self.sources.read(path)?;
        let bare = || Analysis { workspace: workspace.clone(), ..self.bare(file.clone(), path) };
        let (analysis, allowance) = (bare(), Allowance::of(file.id));
        if analysis.refusal().is_some() {
            return Ok(analysis);
        }
        Ok(match allowance.spend(|| self.with_kernels(analysis, workspace, path, wanted)) {
            Ok(analysis) => Analysis { allowance, ..analysis },
            Err(exceeded) => Analysis { refusal: exceeded.to_string().into(), ..bare() },
        })
    }

    fn with_kernels(
        &self,
        mut analysis: Analysis,
        workspace: &Arc<Workspace>,
        path: &Path,
        wanted: Option<&str>,
    ) -> Analysis {
        if Language::of_path(path) == Some(Language::Fortran) {
            analysis.add_routines(self.program(workspace), wanted);
        } else if may_hold_stencils(&analysis.file.text) {
            let project = Project { sources: &self.sources, modules: &self.modules, workspace };
            analysis.stencils = stencils(project, analysis.module.insert(self.modules.module(&analysis.file)), wanted);
        }
        if Language::of_path(path) == Some(Language::Python) && may_hold_programs(&analysis.file.text) {
            let project = Project { sources: &self.sources, modules: &self.modules, workspace };
            analysis.dace_programs =
                programs(project, analysis.module.insert(self.modules.module(&analysis.file)), wanted);
        }
        if Language::of_path(path) == Some(Language::Python) && may_hold_operators(&analysis.file.text) {
            let project = Project { sources: &self.sources, modules: &self.modules, workspace };
            analysis.script = script(project, analysis.module.insert(self.modules.module(&analysis.file)));
            analysis.operators = devito::sites(&analysis.script, wanted);
        }
        analysis
    }

    /// The same files, but for these new texts at canonical paths.
    pub fn with(&self, texts: impl IntoIterator<Item = (PathBuf, String)>) -> Snapshot {
        Snapshot { sources: Arc::new(self.sources.with(texts)), programs: Arc::default(), ..self.clone() }
    }

    fn bare(&self, file: Arc<SourceFile>, path: &Path) -> Analysis {
        let (workspace, module, stencils, program, routines) = Default::default();
        // An editor's text and standard input have not been measured yet.
        let oversize = check_size(path, file.text.len() as u64).err();
        Analysis {
            allowance: Allowance::of(file.id),
            refusal: oversize.map_or_else(OnceLock::new, |error| error.to_string().into()),
            file,
            sources: self.sources.clone(),
            path: path.to_owned(),
            modules: self.modules.clone(),
            workspace,
            module,
            stencils,
            program,
            routines,
            dace_programs: Vec::new(),
            script: Script::default(),
            operators: Vec::new(),
            model: None,
            snapshot: self.clone(),
        }
    }
}

/// The kernels of one file.
pub struct Analysis {
    pub file: Arc<SourceFile>,
    sources: Arc<Sources>,
    /// As the caller spelt it.
    path: PathBuf,
    workspace: Arc<Workspace>,
    modules: Arc<ModuleCache>,
    module: Option<Arc<Module>>,
    stencils: Vec<Stencil>,
    dace_programs: Vec<Program>,
    script: Script,
    operators: Vec<OperatorSite>,

    program: Option<Arc<fortran::Context>>,
    /// With the main program, which is checked but is no kernel.
    routines: Vec<RoutineId>,
    model: Option<layout::ModelFile>,
    /// For the files that the configuration links to this one.
    snapshot: Snapshot,
    allowance: Allowance,
    refusal: OnceLock<String>,
}

impl Analysis {
    fn all_findings(&self) -> Vec<Finding> {
        let mut findings = [self.stencil_findings(), self.routine_findings()].concat();
        findings.extend(self.program_findings().into_iter().chain(self.launch_findings()));
        findings.extend(self.operator_findings().into_iter().chain(self.layout_findings()));
        findings
    }

    pub fn findings(&self) -> Vec<Finding> {
        let mut findings =
            self.within_limits(|| self.all_findings()).unwrap_or_else(|cause| vec![self.refusal_finding(cause)]);
        findings.retain_mut(|finding| {
            let is_lowered = RULES.iter().any(|rule| rule.name == finding.code && rule.severity != finding.severity);
            let severity = self.workspace.policy.severity(&self.file.path, finding.code, finding.severity, is_lowered);
            severity.map(|severity| finding.severity = severity).is_some()
        });
        Finding::sort_and_merge(&mut findings);
        findings
    }

    pub fn inspect(&self) -> Vec<KernelReport> {
        let routines = self.procedures().map(|routine| self.routine_report(routine));
        let programs = self.dace_programs.iter().map(|program| self.program_report(program));
        let programs = programs.chain(self.operators.iter().map(|site| self.operator_report(site)));
        self.or_nothing(|| {
            self.stencils.iter().map(|stencil| self.report(stencil)).chain(programs).chain(routines).collect()
        })
    }

    pub fn hover(&self, offset: usize) -> Option<Hover> {
        self.or_nothing(|| {
            self.stencil_hover(offset)
                .or_else(|| self.program_hover(offset))
                .or_else(|| self.operator_hover(offset))
                .or_else(|| self.routine_hover(offset))
                .or_else(|| self.model_hover(offset))
        })
    }

    /// After each parameter, its access kind and its reach.
    pub fn inlay_hints(&self) -> Vec<InlayHint> {
        self.or_nothing(|| {
            self.stencil_hints()
                .into_iter()
                .chain(self.program_hints())
                .chain(self.operator_hints())
                .chain(self.routine_hints())
                .chain(self.model_hints())
                .collect()
        })
    }

    /// Each kernel's name, and whether it is complete.
    pub fn kernels(&self) -> impl Iterator<Item = (&str, bool)> {
        let stencils =
            self.stencils().map(|variants| variants.iter().map(|variant| &variant.kernel).collect::<Vec<_>>());
        let routines = self.procedures().map(|routine| vec![&routine.program.lowered(routine.id()).kernel]);
        let programs = self.dace_programs.iter().map(|program| vec![&program.kernel]);
        stencils
            .chain(programs)
            .chain(routines)
            .map(|kernels| (kernels[0].name.as_str(), kernels.into_iter().all(Kernel::is_complete)))
            .chain(self.operators.iter().map(|site| (site.outline.name.as_str(), site.is_complete())))
            .map(|(name, is_complete)| (name, is_complete && self.refusal.get().is_none()))
    }

    /// The kernels that can run, each as one variant for each way in which it is built.
    pub fn stencils(&self) -> impl Iterator<Item = &[Variant]> {
        self.stencils.iter().map(|stencil| &stencil.variants[..])
    }

    /// The name of the kernel at `range`, and its line, unless it is a routine that no executor takes.
    pub fn runnable_at(&self, range: Range<usize>) -> Option<(&str, usize)> {
        self.or_nothing(|| {
            let stencil = self.stencil_at(range.clone()).map(|stencil| &stencil.variants[0].kernel);
            let program = self
                .program_at(range.clone())
                .filter(|program| program.refusal.is_none())
                .map(|program| &program.kernel);
            let program = program.or_else(|| self.runnable_operator_at(range.clone()));
            let kernel = stencil.or(program).or_else(|| self.runnable_routine_at(self.file.span(range)))?;
            Some((kernel.name.as_str(), self.file.line_of(kernel.name_span.range().start)))
        })
    }

    fn stencil_at(&self, range: Range<usize>) -> Option<&Stencil> {
        self.stencils.iter().rfind(|stencil| stencil.variants[0].kernel.span.touches(self.file.span(range.clone())))
    }
}
