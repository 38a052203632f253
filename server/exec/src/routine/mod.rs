//! The plan and the launch of a routine.

mod index;
mod lower;

use haloscope_analysis::exact::{keep_in_scalars, parallelize, remove_dead_code};
use haloscope_analysis::launch::routine::{self as launch, Fit};
use haloscope_analysis::launch::{Launch, Slot};
use haloscope_ir::exact::{Form, Refusal, Routine};
use haloscope_ir::{DType, Scalar};

use crate::Failure;
use crate::options::Options;
use crate::plan::Plan;
use crate::rules::NOT_RUNNABLE;
use crate::setup::Setup;

impl From<Refusal> for Failure {
    fn from(Refusal { span, message, related }: Refusal) -> Failure {
        let mut diagnostic = NOT_RUNNABLE.at(span, message);
        diagnostic.related.extend(related);
        diagnostic.into()
    }
}

impl Plan {
    /// The plan of a launch that proves all that a launch can. It is for reading, and cannot be run.
    pub fn of_routine(mut routine: Routine) -> Plan {
        remove_dead_code(&mut routine);
        launch::assume_fit(&mut routine);
        lowered(routine, &[]).0
    }
}

impl Setup {
    /// Checks a launch of a routine. The names in `options` are in lower case.
    pub fn of_routine(routine: Routine, options: &Options) -> Result<Setup, Failure> {
        let is_uint64 = |name: &str| {
            let mut named = routine.arguments.iter().filter(|argument| argument.name == name);
            named.any(|argument| matches!(argument.form, Form::Scalar { dtype: DType::UInt64, .. }))
        };
        let given = options.launch(is_uint64)?;
        Setup::checked(routine, &given)
    }

    pub(crate) fn checked(mut routine: Routine, given: &Launch) -> Result<Setup, Failure> {
        remove_dead_code(&mut routine);
        let Fit { routine, values, has_default_domain, warnings } =
            launch::check(&routine, given).map_err(Failure::Refused)?;
        let (plan, slots) = lowered(routine, &values);
        let shapes = plan.vars.iter().zip(&slots).filter_map(|(storage, slot)| match slot {
            Slot::Flat(shape) if !storage.is_temporary && !shape.is_empty() => Some((storage.is_output, shape)),
            _ => None,
        });
        // A routine that writes only scalars has the domain of what it reads.
        let largest = shapes.rev().max_by_key(|(is_output, shape)| {
            (*is_output, shape.iter().fold(1, |size: u64, &own| size.saturating_mul(own)))
        });
        let domain = largest.map_or(vec![1], |(_, shape)| shape.iter().map(|&extent| extent as i64).collect());
        Ok(Setup { plan, slots, domain, has_default_domain, assumes_whole_tile: false, warnings })
    }
}

fn lowered(mut routine: Routine, values: &[Option<Scalar>]) -> (Plan, Vec<Slot>) {
    // The checks that the launch has settled may have been the last to read a value.
    remove_dead_code(&mut routine);
    // Only these languages spell a reduction as the update of an element.
    if routine.is_row_major {
        keep_in_scalars(&mut routine, values);
    }
    parallelize(&mut routine, values);
    lower::lower(&routine, values)
}
