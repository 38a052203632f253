//! Holds a launch against a kernel, and derives what the launch leaves out.

mod arguments;
mod blocks;
mod bounds;
mod call;

pub mod operator;
pub mod routine;

use haloscope_ir::{Axes, Axis, DType, Diagnostic, Role, Scalar, Severity, VarId, counted};

pub use blocks::check_blocks;
pub use bounds::is_checked_at_run_time;
pub use call::{Formal, check_routine_call, check_stencil_calls};
pub use haloscope_ir::launch_rules::{
    DTYPE_MISMATCH, INVALID_BLOCK_SIZE, INVALID_RANGE, MISSING_ARGUMENT, SHAPE_MISMATCH, TIME_SIZE_MISMATCH,
    UNKNOWN_ARGUMENT,
};

use crate::rules::OUT_OF_BOUNDS;
use crate::{AccessKind, Facts, VarFacts};

/// The size of an axis that neither the launch nor an array gives.
const DEFAULT_DOMAIN: [i64; 3] = [32, 32, 16];

/// What a caller gives.
#[derive(Debug, Default)]
pub struct Launch {
    pub domain: Option<[i64; 3]>,
    /// The origin of every field that has none of its own.
    pub origin: Option<[i64; 3]>,
    pub origins: Vec<(String, Vec<i64>)>,
    pub arguments: Vec<(String, Given)>,
}

#[derive(Debug)]
pub enum Given {
    Scalar(Scalar),
    /// `dtype` is NumPy's name, which can be one that no kernel has.
    Array {
        shape: Vec<u64>,
        dtype: String,
    },
}

/// A launch that fits its kernel, with nothing left out.
#[derive(Debug)]
pub struct Geometry {
    pub domain: [i64; 3],
    pub has_default_domain: bool,
    /// For each variable.
    pub slots: Vec<Slot>,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Debug)]
pub enum Slot {
    Unused,
    /// `None` for a float that the launch leaves to be drawn.
    Scalar(Option<Scalar>),
    Array(Frame),
    /// A dense array of this shape, with the first index fastest.
    Flat(Vec<u64>),
}

/// How an array lies around the domain. An axis that it lacks has size 1 and origin 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    pub origin: [i64; 3],
    pub size: [i64; 3],
}

/// What the launch says of one parameter.
#[derive(Default)]
struct Argument {
    is_given: bool,
    scalar: Option<Scalar>,
    size: Option<[i64; 3]>,
    origin: Option<[i64; 3]>,
}

struct Checker<'a> {
    facts: Facts<'a>,
    /// For each parameter.
    reported: Vec<VarFacts>,
    arguments: Vec<Argument>,
    report: Vec<Diagnostic>,
}

/// Checks a launch of a kernel that has no gaps.
pub fn check(facts: Facts<'_>, launch: &Launch) -> Result<Geometry, Vec<Diagnostic>> {
    fit(facts, launch, true)
}

/// What is wrong with a launch whatever the values are that it leaves out.
fn check_known(facts: Facts<'_>, launch: &Launch) -> Vec<Diagnostic> {
    fit(facts, launch, false).err().unwrap_or_default()
}

fn fit(facts: Facts<'_>, launch: &Launch, is_whole: bool) -> Result<Geometry, Vec<Diagnostic>> {
    let kernel = facts.effects.kernel;
    let reported = kernel.parameters().map(|var| facts.var(var)).collect();
    let arguments = kernel.parameters().map(|_| Argument::default()).collect();
    let mut checker = Checker { facts, reported, arguments, report: Vec::new() };
    checker.arguments(launch);
    checker.report.retain(|diagnostic| is_whole || *diagnostic.rule != MISSING_ARGUMENT);

    checker.stop_on_error()?;
    let (domain, has_default_domain) = checker.domain(launch);
    checker.stop_on_error()?;
    if has_default_domain && !is_whole {
        return Err(checker.report);
    }
    let slots = kernel.var_ids().map(|var| checker.slot(var, domain)).collect();
    checker.stop_on_error()?;
    Ok(Geometry { domain, has_default_domain, slots, warnings: checker.report })
}

impl Checker<'_> {
    fn stop_on_error(&mut self) -> Result<(), Vec<Diagnostic>> {
        let failed = self.report.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
        if failed { Err(std::mem::take(&mut self.report)) } else { Ok(()) }
    }

    fn axes(&self, var: VarId) -> Axes {
        self.facts.effects.kernel[var].axes.unwrap_or(Axes::IJK)
    }

    /// A parameter's boundary on one side, with a negative one counting as 0.
    fn halo(&self, var: VarId, axis: Axis, side: usize) -> i64 {
        self.reported[var.0].boundary[axis as usize].as_ref().map_or(0, |reach| reach.points[side].max(0))
    }

    fn origin(&self, var: VarId, axis: Axis) -> i64 {
        self.arguments[var.0].origin.map_or(self.halo(var, axis, 0), |origin| origin[axis as usize])
    }

    fn domain(&mut self, launch: &Launch) -> ([i64; 3], bool) {
        let kernel = self.facts.effects.kernel;
        let least_levels = self.facts.min_k_size().unwrap_or(0);
        let mut domain =
            launch.domain.unwrap_or([DEFAULT_DOMAIN[0], DEFAULT_DOMAIN[1], DEFAULT_DOMAIN[2].max(least_levels)]);
        let mut is_default = false;
        for axis in Axis::ALL {
            let sized = kernel
                .parameters()
                .filter(|&var| self.reported[var.0].access != AccessKind::None && self.axes(var).has(axis));
            let room = |var: VarId| {
                let size = self.arguments[var.0].size?[axis as usize];
                Some((size - self.origin(var, axis) - self.halo(var, axis, 1), size, var))
            };
            match (launch.domain, sized.filter_map(room).min()) {
                (Some(given), _) if given[axis as usize] < 0 => {
                    let message = format!("the domain has the negative size {} in {axis}", given[axis as usize]);
                    self.report.push(INVALID_RANGE.at(kernel.name_span, message));
                }
                (Some(_), _) => {}
                (None, None) => is_default = true,
                (None, Some((room, ..))) if room > 0 => domain[axis as usize] = room,
                (None, Some((_, size, var))) => {
                    let (name, origin, above) = (&kernel[var].name, self.origin(var, axis), self.halo(var, axis, 1));
                    let message = format!(
                        "`{name}` has {} in {axis}; its origin of {origin} and its halo of {above} above \
                         leave none for the domain",
                        counted(size, "point")
                    );
                    self.report.push(OUT_OF_BOUNDS.at(kernel[var].span, message).about(name.clone()));
                }
            }
        }
        if domain.iter().all(|&size| size > 0) && domain[2] < least_levels {
            let message =
                format!("the intervals need at least {least_levels} levels in K, but the domain has {}", domain[2]);
            self.report.push(OUT_OF_BOUNDS.at(kernel.name_span, message));
        }
        (domain, is_default)
    }

    fn slot(&mut self, var: VarId, domain: [i64; 3]) -> Slot {
        let declared = &self.facts.effects.kernel[var];
        match declared.role {
            _ if !self.facts.effects.is_used(var) => Slot::Unused,
            Role::Scalar => {
                let value = self.arguments[var.0].scalar.or(declared.default);
                let is_drawn =
                    declared.dtype.is_some_and(DType::is_float) && self.reported[var.0].access != AccessKind::None;
                Slot::Scalar(value.or((!is_drawn).then_some(Scalar::Int(0))))
            }
            _ => Slot::Array(self.frame(var, domain)),
        }
    }
}
