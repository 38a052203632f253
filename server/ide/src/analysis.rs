//! The questions about one file, each put to every language in it.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use haloscope_grammars::Language;
use haloscope_ir::allowance::Allowance;
use haloscope_ir::{Kernel, RoutineId};
use haloscope_python::dace::{Program, may_hold_programs, programs};
use haloscope_python::devito::{Script, may_hold_operators, script};
use haloscope_python::gtscript::{Stencil, Variant, may_hold_stencils, stencils};
use haloscope_python::{Catalog, Module, ModuleCache, Project};
use haloscope_source::{SourceFile, Sources, Workspace, check_size};

use crate::suppression::{MARKER, Suppressions};
use crate::{Finding, Hover, InlayHint, KernelReport, OperatorSite, RULES, Snapshot, devito, fortran, layout};

/// The kernels of one file.
pub struct Analysis {
    pub file: Arc<SourceFile>,
    pub(crate) sources: Arc<Sources>,
    /// As the caller spelt it.
    pub(crate) path: PathBuf,
    pub(crate) workspace: Arc<Workspace>,
    pub(crate) modules: Arc<ModuleCache>,
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) module: Option<Arc<Module>>,
    pub(crate) stencils: Vec<Stencil>,
    pub(crate) dace_programs: Vec<Program>,
    pub(crate) script: Script,
    pub(crate) operators: Vec<OperatorSite>,
    pub(crate) program: Option<Arc<fortran::Context>>,
    /// With the main program, which is checked but is no kernel.
    pub(crate) routines: Vec<RoutineId>,
    pub(crate) model: Option<layout::ModelFile>,
    /// For the files that the configuration links to this one.
    pub(crate) snapshot: Snapshot,
    pub(crate) allowance: Allowance,
    pub(crate) refusal: OnceLock<String>,
}

impl Analysis {
    /// With no kernels.
    pub(crate) fn bare(
        snapshot: &Snapshot,
        workspace: &Arc<Workspace>,
        file: Arc<SourceFile>,
        path: &Path,
    ) -> Analysis {
        // An editor's text and standard input have not been measured yet.
        let oversize = check_size(path, file.text.len() as u64).err().map(|error| error.to_string());
        Analysis {
            allowance: Allowance::of(file.id),
            refusal: oversize.or_else(|| snapshot.refusals.of(&file)).map_or_else(OnceLock::new, OnceLock::from),
            file,
            sources: snapshot.sources.clone(),
            path: path.to_owned(),
            modules: snapshot.modules.clone(),
            workspace: workspace.clone(),
            catalog: snapshot.catalogs.get_or_make(workspace, Catalog::default),
            module: None,
            stencils: Vec::new(),
            dace_programs: Vec::new(),
            script: Script::default(),
            operators: Vec::new(),
            program: None,
            routines: Vec::new(),
            model: None,
            snapshot: snapshot.clone(),
        }
    }

    pub(crate) fn with_kernels(mut self, wanted: Option<&str>) -> Analysis {
        let language = Language::of_path(&self.path);
        if language == Some(Language::Fortran) {
            self.add_routines(self.snapshot.program(&self.workspace), wanted);
            return self;
        }
        if let Some(module) = self.module_if(may_hold_stencils) {
            self.stencils = stencils(self.project(), &module, wanted);
        }
        if language == Some(Language::Python) {
            if let Some(module) = self.module_if(may_hold_programs) {
                self.dace_programs = programs(self.project(), &module, wanted);
            }
            if let Some(module) = self.module_if(may_hold_operators) {
                self.script = script(self.project(), &module);
                self.operators = devito::sites(&self.script, wanted);
            }
        }
        self
    }

    /// Parses the file only if its text passes the quick test.
    fn module_if(&mut self, may_hold: fn(&str) -> bool) -> Option<Arc<Module>> {
        may_hold(&self.file.text).then(|| self.module.insert(self.modules.module(&self.file)).clone())
    }

    pub(crate) fn project(&self) -> Project<'_> {
        Project { sources: &self.sources, modules: &self.modules, workspace: &self.workspace, catalog: &self.catalog }
    }

    fn all_findings(&self) -> Vec<Finding> {
        let suppressions = &mut Suppressions::of(&self.file, self.suppressing_comments().into_iter());
        // The launches come first, as the others judge which comments have silenced nothing.
        let languages = [
            Analysis::launch_findings,
            Analysis::stencil_findings,
            Analysis::program_findings,
            Analysis::operator_findings,
            Analysis::routine_findings,
        ];
        let mut findings: Vec<_> = languages.into_iter().flat_map(|find| find(self, suppressions)).collect();
        findings.extend(suppressions.misspelt().map(|misspelt| Finding::of_file(self, misspelt)));
        findings.extend(self.layout_findings());
        findings
    }

    /// A model's are read with the model.
    fn suppressing_comments(&self) -> Vec<Range<usize>> {
        match Language::of_path(&self.path) {
            _ if !self.file.text.contains(MARKER) => Vec::new(),
            Some(Language::Fortran) => self.fortran_comments(),
            _ => self.python_module().map_or(Vec::new(), |module| module.comments.clone()),
        }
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

    pub(crate) fn stencil_at(&self, range: Range<usize>) -> Option<&Stencil> {
        self.stencils.iter().rfind(|stencil| stencil.variants[0].kernel.span.touches(self.file.span(range.clone())))
    }
}
