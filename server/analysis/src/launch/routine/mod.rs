//! Holds a launch against a routine. The arrays come first, then the sizes that they imply, then the other scalars.

mod bounds;
mod sizes;

use std::collections::BTreeMap;

use haloscope_ir::exact::{Argument, Expr, Form, Routine, each_access, each_expression};
use haloscope_ir::{Diagnostic, Scalar, Severity, VarId, counted};

pub use self::bounds::{dimension_name, unmet};
use self::sizes::launch_values;
use super::arguments::{conversion, mismatch, missing, unknown};
use super::{DEFAULT_DOMAIN, Given, INVALID_RANGE, Launch};

/// Of a dimension past the third that nothing sizes.
const DEFAULT_EXTENT: i64 = 4;
/// Within this, arithmetic on bounds cannot wrap around.
const MAX_BOUND: u64 = 1 << 48;
/// How often the arrays that are not given may grow to fit the accesses.
const MAX_ATTEMPTS: usize = 8;

/// A launch that fits its routine.
pub struct Fit {
    /// With what is proven of its subscripts.
    pub routine: Routine,
    /// By variable. A float that is needed and has none is to be drawn.
    pub values: Vec<Option<Scalar>>,
    pub has_default_domain: bool,
    pub warnings: Vec<Diagnostic>,
}

/// How a routine's statements use a variable. The bounds of an array that they use count as read.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub is_read: bool,
    pub is_written: bool,
}

impl Usage {
    pub fn of(routine: &Routine) -> Vec<Usage> {
        let mut usage = vec![Usage::default(); routine.vars.len()];
        each_expression(&routine.body, &mut |part| part.var().into_iter().for_each(|var| usage[var.0].is_read = true));
        each_access(&routine.body, &mut |access, is_write| usage[access.array.0].is_written |= is_write);
        for (at, var) in routine.vars.iter().enumerate() {
            let bounds =
                var.dimensions().iter().filter(|_| usage[at].is_used()).flat_map(|own| [&own.lower, &own.upper]);
            let needed: Vec<_> = bounds.flat_map(launch_values).collect();
            needed.into_iter().for_each(|var| usage[var.0].is_read = true);
        }
        usage
    }

    pub fn is_used(self) -> bool {
        self.is_read || self.is_written
    }
}

struct Checker<'a> {
    routine: &'a Routine,
    usage: Vec<Usage>,
    values: Vec<Option<Scalar>>,
    /// Of the arrays that are given.
    shapes: BTreeMap<VarId, Vec<i64>>,
    /// The open extents that were only guessed.
    guessed: Vec<VarId>,
    has_default_domain: bool,
    report: Vec<Diagnostic>,
}

pub fn check(routine: &Routine, launch: &Launch) -> Result<Fit, Vec<Diagnostic>> {
    let mut checker = Checker::of(routine);

    for step in [Checker::arguments, Checker::sizes, Checker::rest, Checker::shapes] {
        step(&mut checker, launch);
        if checker.report.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
            return Err(checker.report);
        }
    }
    checker.accesses()
}

/// What is wrong with a launch whatever the values are that it does not know. `is_left_out` tells the arguments that
/// are certainly not given.
pub(super) fn check_known(routine: &Routine, launch: &Launch, is_left_out: impl Fn(&str) -> bool) -> Vec<Diagnostic> {
    let mut checker = Checker::of(routine);
    checker.arguments(launch);
    for argument in routine.arguments.iter().filter(|argument| !is_left_out(&argument.name)) {
        argument.presence.into_iter().for_each(|var| checker.values[var.0] = Some(Scalar::Bool(true)));
    }
    sizes::solve(&checker.gaps(), &mut checker.values);
    checker.shapes(launch);
    if checker.report.iter().all(|diagnostic| diagnostic.severity != Severity::Error) {
        let faults = bounds::prove(&mut routine.clone(), Some(&checker.values));
        checker.report.extend(faults.into_iter().map(|fault| fault.diagnostic));
    }
    checker.report
}

/// For a launch that is not known: whatever a launch could prove counts as proven.
pub fn assume_fit(routine: &mut Routine) {
    bounds::prove(routine, None);
}

impl<'a> Checker<'a> {
    fn of(routine: &'a Routine) -> Checker<'a> {
        let (values, (shapes, guessed, report)) = (vec![None; routine.vars.len()], Default::default());
        Checker { routine, usage: Usage::of(routine), values, shapes, guessed, has_default_domain: false, report }
    }

    /// For each dimension of an array that is given, what its declared extent is above the actual one.
    fn gaps(&self) -> Vec<Expr> {
        let given = self
            .arrays()
            .filter_map(|(array, _)| Some(self.routine[array].dimensions().iter().zip(self.shapes.get(&array)?)));
        given.flatten().map(|(bounds, &extent)| bounds.extent() - extent).collect()
    }

    fn number(&self, expr: &Expr) -> Option<i64> {
        expr.evaluate(&|var| self.values[var.0])?.as_int()
    }

    fn arrays(&self) -> impl Iterator<Item = (VarId, &'a [Option<VarId>])> + use<'a> {
        self.routine.arguments.iter().filter_map(|argument| match &argument.form {
            Form::Array { array, open } => Some((*array, &open[..])),
            _ => None,
        })
    }

    fn arguments(&mut self, launch: &Launch) {
        let routine = self.routine;
        for argument in &routine.arguments {
            let given = launch.arguments.iter().find(|(name, _)| argument.name == *name);
            argument.presence.into_iter().for_each(|var| self.values[var.0] = Some(Scalar::Bool(given.is_some())));
            if let Some(Err(problem)) = given.map(|(_, given)| self.argument(argument, given)) {
                self.report.push(mismatch(&argument.name, argument.span, problem));
            }
        }
        let names: Vec<_> = routine.arguments.iter().map(|argument| argument.name.as_str()).collect();
        let strangers = launch.arguments.iter().filter(|(name, _)| !names.contains(&name.as_str()));
        self.report.extend(strangers.map(|(name, _)| unknown(&routine.name, routine.span, name, &names)));
        if launch.origin.is_some() || !launch.origins.is_empty() {
            let problem = "takes no origin; its declarations say where its arrays start".to_owned();
            self.report.push(mismatch(&routine.name, routine.span, problem));
        }
        if let Some(size) = launch.domain.into_iter().flatten().find(|&size| size < 0) {
            self.report.push(INVALID_RANGE.at(routine.span, format!("the domain has the negative size {size}")));
        }
    }

    fn argument(&mut self, argument: &Argument, value: &Given) -> Result<(), String> {
        let dtype = match (&argument.form, value) {
            (Form::Ignored, _) => return Ok(()),
            (&Form::Scalar { dtype, given, .. }, Given::Scalar(value)) => {
                self.values[given.0] = Some(value.cast(dtype));
                dtype
            }
            (Form::Scalar { .. }, Given::Array { shape, .. }) => {
                return Err(format!("is a scalar, but is given an array of shape {shape:?}"));
            }
            (Form::Array { .. }, Given::Scalar(value)) => {
                return Err(format!("is an array, but is given the scalar {value}"));
            }
            (Form::Array { open, .. }, Given::Array { shape, .. }) if shape.len() != open.len() => {
                return Err(format!("has {}, but its array has the shape {shape:?}", counted(open.len(), "dimension")));
            }
            (Form::Array { array, .. }, Given::Array { shape, .. }) => {
                self.shapes.insert(*array, shape.iter().map(|&extent| extent.try_into().unwrap_or(i64::MAX)).collect());
                self.routine[*array].dtype
            }
        };
        self.report.extend(conversion(&argument.name, argument.span, dtype, value));
        Ok(())
    }

    fn sizes(&mut self, launch: &Launch) {
        let (routine, arrays) = (self.routine, self.arrays().map(|(array, _)| array).collect::<Vec<_>>());
        let gaps = self.gaps();

        sizes::solve(&gaps, &mut self.values);
        let sizes = sizes::sizes(routine, &arrays);
        let is_bare = self.shapes.is_empty() && sizes.iter().all(|(var, _)| self.values[var.0].is_none());
        for (var, dimension) in sizes {
            match (self.values[var.0], launch.domain.and_then(|domain| domain.get(dimension).copied())) {
                (Some(value), Some(size)) if value != Scalar::Int(size) => {
                    let problem = format!("is {value}, but the domain has {size} in dimension {}", dimension + 1);
                    self.report.push(mismatch(&routine[var].name, routine[var].span, problem));
                }
                (None, Some(size)) => self.values[var.0] = Some(Scalar::Int(size)),
                (None, None) if is_bare => self.values[var.0] = Some(Scalar::Int(self.default_extent(dimension))),
                _ => {}
            }
        }
        sizes::solve(&gaps, &mut self.values);
        for (array, open) in self.arrays().filter(|(array, _)| !self.shapes.contains_key(array)).collect::<Vec<_>>() {
            for (dimension, var) in open.iter().enumerate().filter_map(|(dimension, var)| Some((dimension, (*var)?))) {
                let alike = self.shapes.values().min_by_key(|shape| shape.len().abs_diff(open.len()));
                let given = launch.domain.as_ref().map(|domain| &domain[..]).or(alike.map(Vec::as_slice));
                let extent = match given.and_then(|shape| shape.get(dimension)) {
                    Some(&extent) => extent,
                    None if self.usage[array.0].is_used() || self.usage[var.0].is_used() => {
                        self.default_extent(dimension)
                    }
                    None => 0,
                };
                self.values[var.0] = Some(Scalar::Int(extent));
                self.guessed.push(var);
            }
        }
    }

    fn default_extent(&mut self, dimension: usize) -> i64 {
        self.has_default_domain = true;
        DEFAULT_DOMAIN.get(dimension).copied().unwrap_or(DEFAULT_EXTENT)
    }

    /// Floats and masks can be drawn at random; a count, a switch or an index cannot.
    fn rest(&mut self, _: &Launch) {
        for argument in &self.routine.arguments {
            let is_absent = argument.presence.is_some_and(|var| self.values[var.0] == Some(Scalar::Bool(false)));
            let (name, span, is_needed) = (&argument.name, argument.span, !argument.is_overwritten && !is_absent);
            match argument.form {
                Form::Scalar { dtype, given, .. } if self.values[given.0].is_none() && self.usage[given.0].is_read => {
                    if !is_needed {
                        self.values[given.0] = Some(Scalar::Int(0).cast(dtype));
                    } else if !dtype.is_float() {
                        self.report.push(missing(name, span, dtype, "VALUE"));
                    }
                }
                Form::Array { array, .. } if is_needed && self.usage[array.0].is_read => {
                    let dtype = self.routine[array].dtype;
                    if dtype.is_integer() && !self.shapes.contains_key(&array) {
                        self.report.push(missing(name, span, dtype, "FILE.npy"));
                    }
                }
                _ => {}
            }
        }
    }

    fn shapes(&mut self, _: &Launch) {
        let arguments: Vec<_> = self.arrays().map(|(array, _)| array).collect();
        for (array, var) in self.routine.vars.iter().enumerate().map(|(at, var)| (VarId(at), var)) {
            let given = self.shapes.get(&array);
            let numbers = var.dimensions().iter().map(|own| Some([self.number(&own.lower)?, self.number(&own.upper)?]));
            let Some(bounds) =
                numbers.collect::<Option<Vec<_>>>().filter(|_| given.is_some() || self.usage[array.0].is_used())
            else {
                continue;
            };
            let is_wrong = |&&[lower, upper]: &&[i64; 2]| {
                lower.unsigned_abs().max(upper.unsigned_abs()) > MAX_BOUND
                    || upper < lower - 1 && arguments.contains(&array)
            };
            let shape = || bounds.iter().map(|[lower, upper]| upper - lower + 1).collect::<Vec<_>>();
            let diagnostic = match (bounds.iter().find(is_wrong), given) {
                (Some([lower, upper]), _) => {
                    let message = format!("`{}` would have the bounds {lower} to {upper}", var.name);
                    INVALID_RANGE.at(var.span, message).about(var.name.clone())
                }
                (None, Some(given)) if *given != shape() => {
                    mismatch(&var.name, var.span, format!("needs the shape {:?}, but its array has {given:?}", shape()))
                }
                _ => continue,
            };
            let named = var.dimensions().iter().flat_map(|own| [&own.lower, &own.upper]).flat_map(launch_values);
            let named: BTreeMap<_, _> =
                named.filter_map(|own| Some((own, (&self.routine[own].name, self.values[own.0]?)))).collect();
            let named: Vec<_> = named
                .values()
                .filter(|own| !own.0.is_empty())
                .map(|(name, value)| format!("`{name}` is {value}"))
                .collect();
            self.report.push(if named.is_empty() {
                diagnostic
            } else {
                diagnostic.help(format!("in this launch, {}", named.join(", ")))
            });
        }
    }

    /// An assumed shape that is not given has the halo that the routine needs.
    fn accesses(mut self) -> Result<Fit, Vec<Diagnostic>> {
        let mut first = None;
        for _ in 0..MAX_ATTEMPTS {
            let mut routine = self.routine.clone();
            let faults = bounds::prove(&mut routine, Some(&self.values));
            if faults.is_empty() {
                return Ok(Fit {
                    routine,
                    values: self.values,
                    has_default_domain: self.has_default_domain,
                    warnings: self.report,
                });
            }
            let mut remedies = BTreeMap::new();
            for fault in &faults {
                let is_usable =
                    |(var, extent): &&(VarId, i64)| self.guessed.contains(var) && extent.unsigned_abs() <= MAX_BOUND;
                if let Some(&(var, extent)) = fault.remedies.iter().filter(is_usable).max_by_key(|own| own.1) {
                    remedies.entry(var).and_modify(|own: &mut i64| *own = extent.max(*own)).or_insert(extent);
                }
            }
            first.get_or_insert(faults);
            if remedies.is_empty() {
                break;
            }
            remedies.into_iter().for_each(|(var, extent)| self.values[var.0] = Some(Scalar::Int(extent)));
        }
        self.report.extend(first.into_iter().flatten().map(|fault| fault.diagnostic));
        Err(self.report)
    }
}
