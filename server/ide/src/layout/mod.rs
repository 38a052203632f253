//! The answers for skel models.

mod check;
mod completion;
mod halos;
mod hover;
mod links;

use std::io;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use haloscope_layout::{Detail, Model, Reading, Report};
use haloscope_source::Workspace;
use serde::Serialize;

pub use completion::Completion;

use crate::{Analysis, Finding, KernelReport, Snapshot, is_yaml};

pub(crate) struct ModelFile {
    reading: Reading,
    linked: OnceLock<links::Linked>,
}

/// The answer of `layout`. A model that cannot be read in full has only `diagnostics`.
#[derive(Serialize)]
pub struct Layout {
    #[serde(flatten)]
    pub report: Option<Report>,
    /// Those that the halos come from.
    pub kernels: Vec<String>,
    pub diagnostics: Vec<Finding>,
}

impl Snapshot {
    /// Reads a file of any name as a model. `kernels` take the place of those that the configuration links to it.
    pub fn analyze_model(
        &self,
        workspace: &Arc<Workspace>,
        path: &Path,
        kernels: Option<Vec<KernelReport>>,
    ) -> io::Result<Analysis> {
        let mut analysis = Analysis::bare(self, workspace, self.sources.read(path)?, path);
        if analysis.refusal().is_some() {
            return Ok(analysis);
        }
        let linked = kernels.map_or_else(OnceLock::new, |kernels| links::Linked { kernels, faults: Vec::new() }.into());
        analysis.model = haloscope_layout::read(&analysis.file).map(|reading| ModelFile { reading, linked });
        Ok(analysis)
    }
}

impl Analysis {
    /// YAML that is no skel model is none of our business.
    pub fn is_foreign(&self) -> bool {
        self.model.is_none() && self.refusal().is_none() && is_yaml(&self.path)
    }

    fn model(&self) -> Option<&Model> {
        self.model.as_ref()?.reading.model.as_ref()
    }

    /// The model, if nothing of it is missing.
    fn whole_model(&self) -> Option<&Model> {
        self.model.as_ref()?.reading.whole_model()
    }

    /// The error says why the file has none.
    pub fn layout(&self, detail: Detail) -> Result<Layout, String> {
        let reading = &self.model.as_ref().ok_or(NO_MODEL)?.reading;
        let report = reading.whole_model().map(|model| Report::of(model, |variable| self.halo_of(variable), detail));
        let (report, mut diagnostics) = (report.transpose()?, self.findings());
        if report.is_none() {
            // A refusal must give its cause, whatever silences that in `check`.
            diagnostics.extend(reading.diagnostics.iter().map(|own| Finding::of_file(self, own.clone())));
            Finding::sort_and_merge(&mut diagnostics);
        }
        let kernels = self.linked_kernels().iter().map(|kernel| kernel.name.clone()).collect();
        Ok(Layout { report, kernels, diagnostics })
    }
}

const NO_MODEL: &str = "it is not a skel model, which is YAML with the keys `lang`, `procs`, `group` and `variables`";
