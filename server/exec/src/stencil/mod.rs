//! The plan and the launch of a stencil.

pub(crate) mod flow;
mod lower;

use haloscope_analysis::launch;
use haloscope_analysis::{Effects, Extents, Facts};
use haloscope_ir::Kernel;

use self::flow::{Flow, Step};
use crate::Failure;
use crate::options::Options;
use crate::plan::Plan;
use crate::setup::Setup;

fn with_plan<T>(kernel: &Kernel, work: impl FnOnce(Facts<'_>, Plan) -> Result<T, Failure>) -> Result<T, Failure> {
    let effects = Effects::of(kernel);
    let facts = Facts { effects: &effects, extents: &Extents::widest(&effects) };
    work(facts, lower::lower(facts).map_err(Failure::Refused)?)
}

impl Plan {
    pub fn of_stencil(kernel: &Kernel) -> Result<Plan, Failure> {
        with_plan(kernel, |_, plan| Ok(plan))
    }
}

impl Setup {
    /// Checks a launch of a stencil that has no errors of its own.
    pub fn of_stencil(kernel: &Kernel, options: &Options) -> Result<Setup, Failure> {
        with_plan(kernel, |facts, mut plan| {
            let geometry = launch::check(facts, &options.launch(|_| false)?).map_err(Failure::Refused)?;
            // GT4Py's `write` does not say that no incoming value is read.
            let levels = geometry.domain[2];
            let flow = Flow::of(&Step::all(&plan, levels), &plan.vars, levels);
            for var in kernel.parameters() {
                plan.vars[var.0].is_input = flow.sees_initial(var);
            }
            Ok(Setup {
                plan,
                slots: geometry.slots,
                domain: geometry.domain.to_vec(),
                has_default_domain: geometry.has_default_domain,
                assumes_whole_tile: facts.effects.assumes_whole_tile(),
                warnings: geometry.warnings,
            })
        })
    }
}
