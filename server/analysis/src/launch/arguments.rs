//! Names, ranks, types and origins.

use haloscope_ir::{Axis, DType, Diagnostic, Role, Scalar, Span, Var, VarId, counted};

use super::{Checker, DTYPE_MISMATCH, Given, Launch, MISSING_ARGUMENT, SHAPE_MISMATCH, UNKNOWN_ARGUMENT};
use crate::rules::OUT_OF_BOUNDS;

pub(super) fn unknown(kernel: &str, span: Span, name: &str, names: &[&str]) -> Diagnostic {
    let diagnostic = UNKNOWN_ARGUMENT.at(span, format!("`{kernel}` has no parameter `{name}`")).about(name);
    diagnostic.help(format!("it takes {}", names.join(", "))).suggest(name, names.iter().copied())
}

pub(super) fn mismatch(name: &str, span: Span, problem: String) -> Diagnostic {
    SHAPE_MISMATCH.at(span, format!("`{name}` {problem}")).about(name)
}

pub(super) fn missing(name: &str, span: Span, dtype: DType, value: &str) -> Diagnostic {
    let diagnostic = MISSING_ARGUMENT.at(span, format!("`{name}` is {dtype}, and has no value"));
    diagnostic.about(name).help(format!("pass `--arg {name}={value}`"))
}

/// The warning for a value that is not of its parameter's type.
pub(super) fn conversion(name: &str, span: Span, dtype: DType, given: &Given) -> Option<Diagnostic> {
    let conversion = match given {
        Given::Scalar(value) => {
            // A number typed as text has no width of its own, so only a change of value or of kind counts.
            let fits = dtype.is_float() && !matches!(value, Scalar::Bool(_)) || value.cast(dtype) == *value;
            (!fits).then(|| format!("the value {value} is converted to {}", value.cast(dtype)))
        }
        Given::Array { dtype: found, .. } => (found != dtype.name()).then(|| format!("its {found} array is converted")),
    };
    Some(DTYPE_MISMATCH.at(span, format!("`{name}` is {dtype}, so {}", conversion?)).about(name))
}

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
            self.report.push(unknown(&kernel.name, kernel.name_span, name, &names));
        }
        found
    }

    fn mismatch(&mut self, var: &Var, problem: String) {
        self.report.push(mismatch(&var.name, var.span, problem));
    }

    fn value(&mut self, id: VarId, given: &Given) {
        let var = &self.facts.effects.kernel[id];
        let (axes, data_dims) = (self.axes(id), var.data_dims.as_deref().unwrap_or_default());
        let dtype = var.dtype.unwrap_or(DType::Float64);
        match (var.role, given) {
            (Role::Scalar, Given::Scalar(value)) => self.arguments[id.0].scalar = Some(value.cast(dtype)),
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
            (_, Given::Array { shape, .. }) => {
                let mut size = [1; 3];
                axes.iter().zip(shape).for_each(|(axis, &points)| size[axis as usize] = points as i64);
                self.arguments[id.0].size = Some(size);
            }
        }
        self.report.extend(conversion(&var.name, var.span, dtype, given));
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
            self.report.push(missing(&var.name, var.span, dtype, value));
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
