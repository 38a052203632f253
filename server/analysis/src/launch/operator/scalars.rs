//! Constants, spacings and the other scalars.

use haloscope_ir::operator::{Kind, Passed, Role, Symbol, Term, Value};
use haloscope_ir::{DType, Name, Scalar};

use super::{Checker, Outcome};
use crate::launch::arguments::{conversion, mismatch, missing};
use crate::launch::{DTYPE_MISMATCH, Given, INVALID_RANGE};

impl Checker<'_> {
    pub(super) fn scalars(&mut self) {
        for &symbol in &self.uses.symbols {
            let (name, dtype) = (&symbol.name, symbol.dtype.unwrap_or(DType::Float64));
            if self.verdict.values.iter().any(|derived| derived.name == *name) {
                continue;
            }
            let (value, origin) = match (self.passed(name), symbol.role) {
                (Some(passed), _) => {
                    (self.scalar(passed, symbol.dtype, matches!(symbol.role, Role::Constant(..))), "given")
                }
                _ if self.launch.is_open => (None, "it may be given"),
                _ if let Some(found) = self.of_grid(symbol) => found,
                (_, Role::Constant(..)) if self.launch.reassigned.contains(name) => {
                    (None, "what was last assigned to it")
                }
                (_, Role::Constant(value, _)) => (value, "its own value"),
                (_, Role::Bound) if let Some(found) = self.bound_of_grid(name) => found,
                _ if self.uses.operator.has_unseen_substitutions => (None, "`subs` may replace it"),
                _ if self.has_unseen_grid && !self.is_time_step(name) => (None, "it depends on what is not known"),
                _ => {
                    self.miss(name, dtype);
                    continue;
                }
            };
            match value {
                None if self.is_run() && self.passed(name).is_none() => self.miss(name, dtype),
                _ => self.derive(name, value.map_or(Outcome::Unknown, Outcome::Scalar), origin),
            }
        }
    }

    fn is_time_step(&self, name: &Name) -> bool {
        let mut spacings = self.uses.dimensions.iter().filter(|own| own.is_time()).map(|own| own.spacing.kind());
        spacings.any(|spacing| matches!(spacing, Kind::Symbol(own) if own.name == *name))
    }

    fn of_grid(&self, symbol: &Symbol) -> Option<(Option<Scalar>, &'static str)> {
        let axes = self.grids.iter().flat_map(|grid| grid.dimensions.iter().enumerate().map(move |own| (grid, own)));
        let mut found = axes.filter_map(|(grid, (axis, dimension))| {
            let is_it = |spacing: &Term| {
                spacing.any(&|part| matches!(part.kind(), Kind::Symbol(own) if own.name == symbol.name))
            };
            if symbol.name.strip_prefix("o_") == Some(&dimension.name) {
                return Some((grid.origin[axis], "the origin of the grid"));
            }
            let size = self.range_of(dimension).and_then(|range| range.size).or(grid.shape[axis]);
            let spacing = grid.spacing_at(axis, size).filter(|_| matches!(dimension.spacing.kind(), Kind::Symbol(_)));
            is_it(&dimension.spacing).then_some((spacing, "the spacing of the grid"))
        });
        let first = found.next()?;
        let (value, origin) =
            if first.0.is_some() { first } else { found.find(|own| own.0.is_some()).unwrap_or(first) };
        Some((value.map(Scalar::Float), origin))
    }

    /// A bound of a dimension that has no loop, such as the `x_M` of `f[x.symbolic_max, y]`.
    fn bound_of_grid(&self, name: &Name) -> Option<(Option<Scalar>, &'static str)> {
        let (dimension, end) = name.rsplit_once('_')?;
        let mut axes = self.grids.iter().flat_map(|grid| grid.dimensions.iter().zip(&grid.shape));
        let own = self.uses.dimensions.iter().find(|own| own.name == dimension);
        let of_data = own.and_then(|own| self.sizes_of(own).first().map(|(_, size)| *size));
        let size = of_data.or(axes.find(|(own, _)| own.name == dimension).map(|(_, size)| *size));
        let value = match end {
            "m" => Some(0),
            "M" => size?.map(|size| size - 1),
            _ => size?,
        };
        Some((value.map(Scalar::Int), "the shape of the data"))
    }

    pub(super) fn miss(&mut self, name: &Name, dtype: DType) {
        let diagnostic = missing(name, self.launch.span, dtype, "VALUE");
        let pass = format!("pass {}", self.spelt(name, if self.is_run() { "VALUE" } else { "…" }));
        let is_last_step = self.uses.dimensions.iter().any(|own| own.is_time() && own.bound_names()[1] == *name);
        self.report(diagnostic.help(if is_last_step {
            format!("a ring buffer does not bound time, so {pass}")
        } else {
            pass
        }));
        self.derive(name, Outcome::Missing, "nothing gives it");
    }

    /// The value of an argument that must be a number. Devito looks at the dtype only for a constant.
    fn scalar(&mut self, passed: &Passed, dtype: Option<DType>, is_constant: bool) -> Option<Scalar> {
        let Passed { name, span, value } = passed;
        let (value, own) = match value {
            Value::Unknown => return None,
            Value::Scalar(value, own) => (*value, *own),
            _ => {
                self.report(mismatch(name, *span, "is a scalar, but is given an array".to_owned()));
                return None;
            }
        };
        let Some(dtype) = dtype else { return value };
        let is_float = own.map_or(matches!(value, Some(Scalar::Float(_))), DType::is_float);
        let message = match own.filter(|&own| own != dtype) {
            _ if self.is_run() => {
                let warning = value.and_then(|value| conversion(name, *span, dtype, &Given::Scalar(value)));
                self.verdict.diagnostics.extend(warning);
                return value.map(|value| value.cast(dtype));
            }
            _ if is_float && !dtype.is_float() => format!("`{name}` is an integer, and Devito takes no float for it"),
            Some(own) if is_constant => format!("`{name}` is {dtype}, but its value is {own}"),
            _ => return value,
        };
        self.report(DTYPE_MISMATCH.at(*span, message).about(name.clone()));
        value
    }

    /// The value of a bound or a size.
    pub(super) fn integer(&mut self, passed: &Passed) -> Option<i64> {
        let value = self.scalar(passed, Some(DType::Int64), false)?.cast(DType::Int64).as_int()?;
        if i32::try_from(value).is_err() {
            let message = format!("`{}` is {value}, which does not fit the 32 bits that Devito gives it", passed.name);
            self.report(INVALID_RANGE.at(passed.span, message).about(passed.name.clone()));
            return None;
        }
        Some(value)
    }
}
