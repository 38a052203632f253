//! DaCe programs.

mod check;
mod hover;
mod inspect;

use std::ops::Range;

use haloscope_python::Project;
use haloscope_python::dace::{Actual, Program, specialized};

use crate::Analysis;

impl Analysis {
    pub fn programs(&self) -> &[Program] {
        &self.dace_programs
    }

    /// The program with the types of a launch's arguments, for the parameters that have no annotation.
    pub fn specialized(&self, program: &Program, actual: &[Actual]) -> Option<Program> {
        let project = Project { sources: &self.sources, modules: &self.modules, workspace: &self.workspace };
        specialized(project, self.module.as_ref()?, program, actual)
    }

    pub(crate) fn program_at(&self, range: Range<usize>) -> Option<&Program> {
        self.dace_programs.iter().rfind(|program| program.kernel.span.touches(self.file.span(range.clone())))
    }
}
