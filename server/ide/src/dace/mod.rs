//! DaCe programs.

mod check;
mod hover;
mod inspect;

use std::borrow::Cow;
use std::ops::Range;

use haloscope_python::dace::{Actual, Program, specialized};

use crate::Analysis;

impl Analysis {
    pub fn programs(&self) -> &[Program] {
        &self.dace_programs
    }

    /// The program with the types of a launch's arguments, for the parameters that have no annotation.
    pub fn specialized<'p>(&self, program: &'p Program, actual: &[Actual]) -> Cow<'p, Program> {
        let project = self.project();
        self.module.as_ref().map_or(Cow::Borrowed(program), |module| specialized(project, module, program, actual))
    }

    pub(crate) fn program_at(&self, range: Range<usize>) -> Option<&Program> {
        self.dace_programs.iter().rfind(|program| program.kernel.span.touches(self.file.span(range.clone())))
    }
}
