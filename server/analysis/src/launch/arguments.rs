//! Names, ranks, types and origins.

use haloscope_ir::{Axis, DType, Role, Scalar, Var, VarId, counted};

use super::{Checker, DTYPE_MISMATCH, Given, Launch, MISSING_ARGUMENT, SHAPE_MISMATCH, UNKNOWN_ARGUMENT};
use crate::rules::OUT_OF_BOUNDS;

impl Checker<'_> {
    pub(super) fn arguments(&mut self, launch: &Launch) {
        let kernel = self.facts.effects.kernel;
        for (name, given) in &launch.arguments {
            if let Some(var) = self.parameter(name) {
                self.arguments[var.0].is_given = true;
                self.value(var, given);
            }
        }
        for var in kernel.parameters() {
            self.arguments[var.0].origin = launch.origin;
            self.require(var);
        }
        for (name, origin) in &launch.origins {
            if let Some(var) = self.parameter(name) {
                self.own_origin(var, origin);
            }
        }
        for var in kernel.parameters().filter(|&var| self.reported[var.0].access != crate::AccessKind::None) {
            if let Some(axis) = self.axes(var).iter().find(|&axis| self.origin(var, axis) < 0) {
                let (name, origin) = (&kernel[var].name, self.origin(var, axis));
                let message = format!("the origin of `{name}` is {origin} in {axis}, which is outside the array");
                self.report.push(OUT_OF_BOUNDS.at(kernel[var].span, message).about(name.clone()));
            }
        }
    }

    fn parameter(&mut self, name: &str) -> Option<VarId> {
        let kernel = self.facts.effects.kernel;
        let found = kernel.parameter(name);
        if found.is_none() {
            let names: Vec<_> = kernel.parameters().map(|var| kernel[var].name.as_str()).collect();
            let diagnostic =
                UNKNOWN_ARGUMENT.at(kernel.name_span, format!("`{}` has no parameter `{name}`", kernel.name));
            self.report
                .push(diagnostic.about(name).help(format!("it takes {}", names.join(", "))).suggest(name, names));
        }
        found
    }

    fn mismatch(&mut self, var: &Var, problem: String) {
        self.report.push(SHAPE_MISMATCH.at(var.span, format!("`{}` {problem}", var.name)).about(var.name.clone()));
    }

    fn value(&mut self, id: VarId, given: &Given) {
        let var = &self.facts.effects.kernel[id];
        let (axes, data_dims) = (self.axes(id), var.data_dims.as_deref().unwrap_or_default());
        let dtype = var.dtype.unwrap_or(DType::Float64);
        let converted_from = match (var.role, given) {
            (Role::Scalar, Given::Scalar(value)) => {
                self.arguments[id.0].scalar = Some(value.cast(dtype));
                // A number typed as text has no width of its own, so only a change of value or of kind counts.
                let fits = dtype.is_float() && !matches!(value, Scalar::Bool(_)) || value.cast(dtype) == *value;
                (!fits).then(|| format!("the value {value} is converted to {}", value.cast(dtype)))
            }
            (Role::Scalar, Given::Array { shape, .. }) => {
                return self.mismatch(var, format!("is a scalar, but is given an array of shape {shape:?}"));
            }
            (_, Given::Scalar(value)) => {
                return self.mismatch(var, format!("is a field, but is given the scalar {value}"));
            }
            (_, Given::Array { shape, .. }) if shape.len() != axes.count() + data_dims.len() => {
                let names = axes.iter().map(|axis| axis.to_string()).chain(data_dims.iter().map(u64::to_string));
                let declared = names.collect::<Vec<_>>();
                let rank = counted(declared.len(), "dimension");
                return self.mismatch(
                    var,
                    format!("has {rank}, [{}], but its array has the shape {shape:?}", declared.join(", ")),
                );
            }
            (_, Given::Array { shape, .. }) if shape[axes.count()..] != *data_dims => {
                let found = &shape[axes.count()..];
                return self
                    .mismatch(var, format!("has the data dimensions {data_dims:?}, but its array has {found:?}"));
            }
            (_, Given::Array { shape, dtype: found }) => {
                let mut size = [1; 3];
                axes.iter().zip(shape).for_each(|(axis, &points)| size[axis as usize] = points as i64);
                self.arguments[id.0].size = Some(size);
                (found != dtype.name()).then(|| format!("its {found} array is converted"))
            }
        };
        if let Some(conversion) = converted_from {
            let message = format!("`{}` is {dtype}, so {conversion}", var.name);
            self.report.push(DTYPE_MISMATCH.at(var.span, message).about(var.name.clone()));
        }
    }

    /// Floats and masks can be drawn at random; a count, a switch or an index cannot.
    fn require(&mut self, id: VarId) {
        let var = &self.facts.effects.kernel[id];
        let Some(dtype) = var.dtype else { return };
        let is_needed = self.reported[id.0].access.reads() && !self.arguments[id.0].is_given && var.default.is_none();
        let value = match var.role {
            Role::Scalar if !dtype.is_float() => "VALUE",
            Role::Field if dtype.is_integer() => "FILE.npy",
            _ => return,
        };
        if is_needed {
            let diagnostic = MISSING_ARGUMENT.at(var.span, format!("`{}` is {dtype}, and has no value", var.name));
            self.report.push(diagnostic.about(var.name.clone()).help(format!("pass `--arg {}={value}`", var.name)));
        }
    }

    fn own_origin(&mut self, id: VarId, given: &[i64]) {
        let (var, axes) = (&self.facts.effects.kernel[id], self.axes(id));
        let named: Vec<_> = if given.len() == 3 { Axis::ALL.to_vec() } else { axes.iter().collect() };
        if var.role == Role::Scalar {
            return self.mismatch(var, "is a scalar, and has no origin".to_owned());
        } else if named.len() != given.len() {
            return self
                .mismatch(var, format!("has the axes {axes}, but its origin has {}", counted(given.len(), "number")));
        }
        let mut origin = [0; 3];
        named.iter().zip(given).for_each(|(&axis, &index)| origin[axis as usize] = index);
        self.arguments[id.0].origin = Some(origin);
    }
}
