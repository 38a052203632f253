//! The array that each function gets, and the sizes that those give the dimensions.

use std::sync::Arc;

use haloscope_ir::operator::{Axis, Dimension, Function, Value};
use haloscope_ir::{DType, Severity, Span, counted};

use super::{Caller, Checker, MAX_INDEX, Outcome};
use crate::launch::arguments::{conversion, mismatch};
use crate::launch::{DEFAULT_DOMAIN, DTYPE_MISMATCH, Given, INVALID_RANGE, SHAPE_MISMATCH, TIME_SIZE_MISMATCH};

pub(super) struct Allocation<'a> {
    pub function: &'a Arc<Function>,
    /// For each axis, without the halo.
    pub sizes: Vec<Option<i64>>,
    /// For each axis, how far the operator can index below 0 and above the last point.
    pub margins: Vec<Option<[i64; 2]>>,
    /// The argument that replaces the function's own data.
    pub argument: Option<Span>,
}

fn axes_text(function: &Function) -> String {
    let names: Vec<_> = function.axes().iter().map(|axis| axis.dimension.name.as_str()).collect();
    format!("{}, [{}]", counted(names.len(), "dimension"), names.join(", "))
}

impl<'a> Checker<'a> {
    /// Gives whether all the shapes fit.
    pub(super) fn data(&mut self) -> bool {
        let before = self.verdict.diagnostics.len();
        for &function in &self.uses.functions {
            let (allocation, origin) = self.allocation(function);
            let shape =
                if function.axes.is_some() { Outcome::Shape(allocation.sizes.clone()) } else { Outcome::Unknown };
            self.derive(&function.name, shape, origin);
            self.allocations.push(allocation);
        }
        self.compare_sizes();
        self.verdict.diagnostics[before..].iter().all(|own| own.severity < Severity::Error)
    }

    /// An override of a sparse function brings its coordinates.
    fn inherited(&self, child: &Arc<Function>) -> Option<(Value, String)> {
        let is_parent = |own: &&&Arc<Function>| own.points.as_ref().is_some_and(|(own, _)| own.name == child.name);
        let parent = self.uses.functions.iter().find(is_parent)?;
        let value = match self.value(&parent.name)? {
            Value::Function(new) => new.points.as_ref().map_or(Value::Unknown, |(own, _)| Value::Function(own.clone())),
            Value::Unknown => Value::Unknown,
            _ => return None,
        };
        Some((value, format!("it comes with the override of `{}`", parent.name)))
    }

    fn allocation(&mut self, function: &'a Arc<Function>) -> (Allocation<'a>, String) {
        let (name, axes) = (&function.name, function.axes());
        let (argument, margins) = (self.passed(name).map(|own| own.span), axes.iter().map(|axis| axis.halo).collect());
        let mut allocation = Allocation { function, sizes: vec![None; axes.len()], margins, argument };
        let inherited = self.inherited(function).filter(|_| argument.is_none());
        let span = argument.unwrap_or(self.launch.span);
        let value = inherited.as_ref().map(|(value, _)| value).or(self.value(name));
        let rank = match value {
            Some(Value::Function(new)) => new.axes.as_ref().map(Vec::len),
            Some(Value::Allocation(shape, _)) => Some(shape.len()),
            Some(Value::Data(shape, _)) => Some(shape.len()),
            _ => None,
        };
        let origin = match value {
            None => {
                allocation.sizes = axes.iter().map(|axis| self.own_size(function, axis)).collect();
                self.grids.extend(&function.grid);
                "its own data".to_owned()
            }
            Some(Value::Scalar(..)) => {
                self.report(mismatch(name, span, "is a function, but is given a number".to_owned()));
                "given".to_owned()
            }
            _ if rank.is_none() || function.axes.is_none() => {
                allocation.margins.fill(None);
                self.has_unseen_grid = true;
                if argument.is_some() { "given" } else { "it may be given" }.to_owned()
            }
            _ if rank != Some(axes.len()) => {
                let problem = format!("has {}, but its value has {}", axes_text(function), rank.unwrap_or(0));
                self.report(mismatch(name, span, problem));
                self.has_unseen_grid = true;
                "given".to_owned()
            }
            Some(value) => self.replace(&mut allocation, value, span),
        };
        if let Some(Value::Function(new)) = self.value(name) {
            self.grids.extend(&new.grid);
        }
        self.check_ring(&allocation, span);
        (allocation, inherited.map_or(origin, |(_, origin)| origin))
    }

    /// The size of an axis when no array is given for it.
    fn own_size(&self, function: &Function, axis: &Axis) -> Option<i64> {
        let Caller::Run { domain } = self.caller else { return axis.size };
        if axis.is_ring() {
            return axis.size;
        }
        let on_grid = function.grid.iter().flat_map(|grid| &grid.dimensions).position(|own| *own == axis.dimension);
        let fixed = on_grid.map(|at| domain.and_then(|domain| domain.get(at).copied()).or(axis.size));
        // What the grid leaves open follows the arrays that are given.
        let of_data = self.uses.functions.iter().find_map(|other| {
            let Value::Data(shape, _) = self.value(&other.name)? else { return None };
            let at = other.axes().iter().position(|own| own.dimension.name == axis.dimension.name)?;
            shape.get(at).copied().filter(|_| shape.len() == other.axes().len())
        });
        let given = match self.value(&axis.dimension.size_name()) {
            Some(Value::Scalar(Some(size), _)) => size.as_int(),
            _ => None,
        };
        let default = on_grid.and_then(|at| DEFAULT_DOMAIN.get(at).copied());
        fixed.flatten().or(of_data).or(axis.size).or(given).or(default).map(|size| size.clamp(-MAX_INDEX, MAX_INDEX))
    }

    /// Takes the sizes of a value of the right rank, and says where they come from.
    fn replace(&mut self, allocation: &mut Allocation<'a>, value: &Value, span: Span) -> String {
        let function = allocation.function;
        let (name, axes) = (&function.name, function.axes());
        match value {
            Value::Function(new) => {
                allocation.sizes = new.axes().iter().map(|axis| axis.size).collect();
                for ((margin, own), new) in allocation.margins.iter_mut().zip(axes).zip(new.axes()) {
                    *margin = own.halo.zip(new.halo).map(|(own, new)| [own[0], new[0] + new[1] - own[0]]);
                }
                let differs = |(own, new): (&'a Axis, &Axis)| {
                    let ([own_halo, _], [new_halo, _]) = own.halo.zip(new.halo)?;
                    (own_halo != new_halo).then_some((&own.dimension.name, own_halo, new_halo))
                };
                if let Some((axis, own, other)) = axes.iter().zip(new.axes()).find_map(differs) {
                    let problem = format!(
                        "was compiled for a halo of {own} in `{axis}`, but `{}` has {other}, so its points are misplaced",
                        new.name
                    );
                    let mut diagnostic = mismatch(name, span, problem).help("give both the same `space_order`");
                    diagnostic.severity = Severity::Warning;
                    self.report(diagnostic);
                }
                self.check_dtype(function, new.dtype, span);
                format!("replaced by `{}`", new.name)
            }
            Value::Allocation(shape, dtype) => {
                let inner = |(size, axis): (&Option<i64>, &Axis)| Some((*size)? - axis.halo?.iter().sum::<i64>());
                allocation.sizes = shape.iter().zip(axes).map(inner).collect();
                self.check_dtype(function, *dtype, span);
                "a bare array, less the halo that it includes".to_owned()
            }
            Value::Data(shape, dtype) => {
                allocation.sizes = shape.iter().copied().map(Some).collect();
                self.grids.extend(&function.grid);
                let is_wrong = |(axis, size): &(&Axis, &i64)| {
                    axis.dimension.is_space() && self.own_size(function, axis).is_some_and(|own| own != **size)
                };
                if let Some((axis, size)) = axes.iter().zip(shape).find(is_wrong) {
                    let (wanted, axis) = (self.own_size(function, axis).unwrap_or(0), &axis.dimension.name);
                    let problem = format!("has {} in `{axis}`, but its array has {size}", counted(wanted, "point"));
                    self.report(mismatch(name, span, problem).help("give `f.data`, which has no halo"));
                    allocation.sizes.fill(None);
                }
                let given = Given::Array { shape: Vec::new(), dtype: dtype.clone() };
                let warning = function.dtype.and_then(|own| conversion(name, span, own, &given));
                self.verdict.diagnostics.extend(warning);
                "given".to_owned()
            }
            Value::Unknown | Value::Scalar(..) => "given".to_owned(),
        }
    }

    fn check_dtype(&mut self, function: &Function, given: Option<DType>, span: Span) {
        if let Some((own, given)) = function.dtype.zip(given).filter(|(own, given)| own != given) {
            let message =
                format!("`{}` is {own}, but its value is {given}, whose bytes Devito does not convert", function.name);
            self.report(DTYPE_MISMATCH.at(span, message).about(function.name.clone()));
        }
    }

    fn check_ring(&mut self, allocation: &Allocation<'_>, span: Span) {
        let name = &allocation.function.name;
        for (axis, size) in allocation.function.axes().iter().zip(&allocation.sizes) {
            match (axis.size, *size) {
                (Some(own), Some(size)) if axis.is_ring() && own != size => {
                    let message =
                        format!("`{name}` has a time buffer of {}, but its value has {size}", counted(own, "slot"));
                    let diagnostic = TIME_SIZE_MISMATCH.at(span, message).about(name.clone());
                    self.report(diagnostic.related(allocation.function.span, "its buffer is set here"));
                }
                (_, Some(size)) if size < 0 => {
                    let message = format!("`{name}` would have {size} points in `{}`", axis.dimension.name);
                    let rule = if allocation.argument.is_some() { &SHAPE_MISMATCH } else { &INVALID_RANGE };
                    self.report(rule.at(span, message).about(name.clone()));
                }
                _ => {}
            }
        }
    }

    /// Each function that has this dimension as an axis, with its size there.
    pub(super) fn sizes_of(&self, dimension: &Dimension) -> Vec<(&Allocation<'a>, Option<i64>)> {
        let mut found = Vec::new();
        for allocation in &self.allocations {
            let axes = allocation.function.axes().iter().zip(&allocation.sizes);
            let own = axes.filter(|(axis, _)| axis.dimension.name == dimension.name && !axis.is_ring());
            found.extend(own.map(|(_, size)| (allocation, *size)));
        }
        found
    }

    fn compare_sizes(&mut self) {
        for dimension in &self.uses.dimensions {
            // Devito lets sizes differ where the launch overrules them.
            let is_overruled =
                [dimension.size_name(), dimension.bound_names()[1].clone()].map(|own| self.value(&own).is_some());
            let mut sizes: Vec<_> =
                self.sizes_of(dimension).into_iter().filter_map(|(own, size)| Some((own, size?))).collect();
            sizes.sort_by_key(|(own, _)| own.argument.is_none());
            let Some(&(first, size)) = sizes.first().filter(|_| self.is_run() || is_overruled != [true; 2]) else {
                continue;
            };
            let Some(&(other, other_size)) = sizes.iter().find(|(_, own)| *own != size) else { continue };
            let (name, other_name) = (&first.function.name, &other.function.name);
            let (rule, noun) =
                if dimension.is_time() { (&TIME_SIZE_MISMATCH, "step") } else { (&SHAPE_MISMATCH, "point") };
            let message = format!(
                "`{name}` has {} in `{}`, but `{other_name}` has {other_size}",
                counted(size, noun),
                dimension.name
            );
            let mut diagnostic = rule.at(first.argument.unwrap_or(self.launch.span), message).about(name.clone());
            if other.argument.is_none() {
                diagnostic = diagnostic.related(other.function.span, format!("`{other_name}` gets its size here"));
                diagnostic.help = first.argument.map(|_| format!("override `{other_name}` too"));
            }
            self.report(diagnostic);
        }
    }
}
