//! The plan and the launch of a Devito operator, which runs as a routine.

use std::sync::Arc;

use haloscope_analysis::launch::operator::{self as launch, Caller, Outcome, Verdict, block_of};
use haloscope_analysis::launch::{Given, Launch, SHAPE_MISMATCH};
use haloscope_analysis::operator::{Uses, routine};
use haloscope_ir::exact::{Form, Routine};
use haloscope_ir::operator::{Application, Function, Operator, Passed, Value};

use crate::Failure;
use crate::blocks::Blocks;
use crate::executor::Executor;
use crate::options::Options;
use crate::plan::Plan;
use crate::setup::Setup;

impl Plan {
    /// For reading, as [`Plan::of_routine`] is.
    pub fn of_operator(operator: &Operator) -> Result<Plan, Failure> {
        Ok(Plan { flushes_denormals: true, ..Plan::of_routine(routine(&Uses::of(operator))?) })
    }
}

impl Setup {
    /// Checks a launch by Devito's names. Those for blocks and threads go into `options`.
    pub fn of_operator(operator: &Arc<Operator>, options: &mut Options) -> Result<Setup, Failure> {
        let uses = Uses::of(operator);
        let routine = routine(&uses)?;
        if options.origin.is_some() || !options.origins.is_empty() {
            let message =
                format!("`{}` takes no origin; bounds such as `--arg x_m=2` say where it starts", operator.name);
            return Err(SHAPE_MISMATCH.at(operator.name_span, message).into());
        }
        let application = application(operator, options)?;
        let verdict = launch::check(&uses, &application, Caller::Run { domain: options.domain });
        if verdict.is_refusal() {
            return Err(Failure::Refused(verdict.diagnostics));
        }
        let derived = routine_launch(&routine, &verdict);
        let mut setup = Setup::checked(routine, &derived)?;
        for storage in &mut setup.plan.vars {
            let Some(function) = uses.functions.iter().find(|own| own.name == storage.name) else { continue };
            storage.halo =
                function.axes().iter().map(|axis| axis.halo.unwrap_or_default().map(i64::unsigned_abs)).collect();
        }
        let written = uses.functions.iter().filter(|own| uses.access(own).writes());
        let axes = written.map(|own| space_axes(own, &verdict)).max_by_key(Vec::len).unwrap_or_default();
        setup.domain = if axes.is_empty() { vec![1] } else { axes.iter().map(|&(_, size)| size).collect() };
        let has_open_grid = uses.functions.iter().flat_map(|own| &own.grid).any(|grid| grid.shape.contains(&None));
        let has_arrays = application.arguments.iter().any(|own| matches!(own.value, Value::Data(..)));
        setup.has_default_domain = has_open_grid && !has_arrays && options.domain.is_none();
        setup.plan.flushes_denormals = true;
        take_options(&application, &verdict, &axes, options);
        setup.warnings = verdict.diagnostics;
        Ok(setup)
    }
}

fn application(operator: &Arc<Operator>, options: &Options) -> Result<Application, Failure> {
    let span = operator.name_span;
    let passed = |(name, given): (String, Given)| {
        let value = match given {
            Given::Scalar(value) => Value::Scalar(Some(value), None),
            Given::Array { shape, dtype } => {
                Value::Data(shape.iter().map(|&size| size.min(launch::MAX_INDEX as u64) as i64).collect(), dtype)
            }
        };
        Passed { name: name.into(), span, value }
    };
    let arguments = options.arguments(|_| false)?.into_iter().map(passed).collect();
    let (operator, reassigned) = (operator.clone(), Vec::new());
    Ok(Application { operator, span, arguments, is_open: false, reassigned, ignores_unknowns: false })
}

/// The derived values, as the routine's arguments. Its arrays follow from their sizes.
fn routine_launch(routine: &Routine, verdict: &Verdict) -> Launch {
    let given = |name: &str| Some(Given::Scalar(verdict.scalar(name)?));
    let mut arguments = Vec::new();
    for argument in &routine.arguments {
        let value = match argument.form {
            Form::Array { array, .. } => {
                let extents = routine[array]
                    .dimensions()
                    .iter()
                    .map(|own| own.extent().evaluate(&|var| verdict.scalar(&routine[var].name)));
                let shape = extents.map(|own| own?.as_int()?.try_into().ok()).collect::<Option<_>>();
                shape.map(|shape| Given::Array { shape, dtype: routine[array].dtype.name().to_owned() })
            }
            _ => given(&argument.name),
        };
        arguments.extend(value.map(|value| (argument.name.to_string(), value)));
    }
    Launch { arguments, ..Launch::default() }
}

/// The name and the size of each of a function's axes but time.
fn space_axes<'a>(function: &'a Function, verdict: &Verdict) -> Vec<(&'a str, i64)> {
    let sizes = verdict.values.iter().find_map(|own| match &own.value {
        Outcome::Shape(sizes) if own.name == function.name => Some(sizes),
        _ => None,
    });
    let axes = function.axes().iter().zip(sizes.into_iter().flatten()).filter(|(axis, _)| !axis.dimension.is_time());
    axes.map(|(axis, size)| (axis.dimension.name.as_str(), size.unwrap_or(0))).collect()
}

/// Devito's blocks are a processor's. On a device, `--block` sizes the groups of threads.
fn take_options(application: &Application, verdict: &Verdict, axes: &[(&str, i64)], options: &mut Options) {
    let threads = application.arguments.iter().find_map(|own| match own.value {
        Value::Scalar(value, _) if own.name == "nthreads" => {
            u32::try_from(value?.as_int()?).ok().filter(|&own| own > 0)
        }
        _ => None,
    });
    options.threads = options.threads.or(threads);
    let levels = application.arguments.iter().filter_map(|own| block_of(&own.name)).map(|(.., level)| level + 1).max();
    if matches!(options.executor, Executor::Auto | Executor::Cpu) && options.blocks.0.is_empty() {
        let mut sizes: Vec<_> = axes.iter().rev().take(3).map(|&(_, size)| size.max(1)).collect();
        let mut at_level = |level: usize| {
            for (size, (name, _)) in sizes.iter_mut().zip(axes.iter().rev()) {
                *size =
                    verdict.scalar(&format!("{name}0_blk{level}_size")).and_then(|own| own.as_int()).unwrap_or(*size);
            }
            sizes.clone()
        };
        options.blocks = Blocks((0..levels.unwrap_or(0)).map(&mut at_level).collect());
    }
}
