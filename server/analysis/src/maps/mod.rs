//! The facts and the findings of a program with maps, from the list of its accesses.

mod assumptions;
mod bounds;
mod facts;
mod races;

use haloscope_ir::Diagnostic;
use haloscope_ir::exact::{Routine, Use};

pub use facts::{Summary, summaries};

pub fn check(routine: &Routine, uses: &[Use]) -> Vec<Diagnostic> {
    bounds::overruns(routine, uses).chain(races::find(routine, uses)).collect()
}
