//! What a script can ask of a function or a symbol: its attributes and its elements.

use std::rc::Rc;
use std::sync::Arc;

use haloscope_ir::operator::{Access, Axis, Dimension, Doubt, Function, Kind, Role, Staggering, Symbol, Term};
use haloscope_ir::rules::INVALID_CONSTRUCT;
use haloscope_ir::{DType, Name, Span, counted};

use super::dimension;
use super::function::at_centre;
use crate::devito::script::{Argument, Interpreter, Object};
use crate::devito::symbolic::{blurred, index};
use crate::eval::{ArrayType, Value};

pub(super) fn dtype_object(dtype: Option<DType>) -> Object {
    dtype.map_or(Object::NUMBER, |dtype| Object::Constant(Value::DType { dtype, is_builtin: false }))
}

impl Interpreter<'_> {
    pub(super) fn symbol_attribute(&self, symbol: &Symbol, name: &str) -> Option<Object> {
        match (name, symbol.role) {
            ("name", _) => Some(Object::text(symbol.name.clone())),
            ("dtype", _) => Some(dtype_object(symbol.dtype)),
            ("data" | "value", Role::Constant(Some(value), _)) if !self.reassigned.contains(&symbol.name) => {
                Some(Object::Constant(Value::Number(value, symbol.dtype)))
            }
            ("data" | "value", _) => Some(Object::NUMBER),
            _ => None,
        }
    }

    /// What does not depend on the place at which a function is accessed.
    pub(super) fn function_attribute(&self, function: &Arc<Function>, name: &Name, span: Span) -> Option<Object> {
        let axes = || function.axes.as_ref().map(|axes| axes.iter());
        let sizes = |has_halo: bool| {
            let size = move |axis: &Axis| Some(axis.size? + if has_halo { axis.halo?.iter().sum() } else { 0 });
            Some(axes()?.map(move |axis| size(axis).map_or(Value::Unknown, Value::int)).collect::<Vec<_>>())
        };
        let dimensions = |test: fn(&Arc<Dimension>) -> bool| {
            axes().map(|axes| {
                Object::tuple(axes.map(|axis| &axis.dimension).filter(|own| test(own)).map(dimension::object))
            })
        };
        let time = || axes()?.find(|axis| axis.dimension.is_time());
        let known = match name.as_str() {
            "name" => function.has_known_name.then(|| Object::text(function.name.clone())),
            "grid" => function.grid.clone().map(Object::Grid),
            "dimensions" => dimensions(|_| true),
            "indices" => dimensions(|_| true).filter(|_| function.staggering == Staggering::Unspecified),
            "space_dimensions" => dimensions(Dimension::is_space),
            "time_dim" => time().map(|axis| dimension::object(&axis.dimension)),
            "shape" | "shape_with_halo" => {
                sizes(name != "shape").map(|own| Object::of(Value::Sequence(own.into()), Doubt::Number))
            }
            "data" | "data_with_halo" => Some(Object::Constant(Value::Array(Rc::new(ArrayType {
                shape: sizes(name != "data"),
                dtype: function.dtype.map(DType::name),
            })))),
            "dtype" => Some(dtype_object(function.dtype)),
            "ndim" => Some(Object::int(axes().map(|axes| axes.len() as i64))),
            "space_order" => Some(Object::int(function.space_order)),
            "time_order" => Some(Object::int(function.time_order.filter(|_| time().is_some()))),
            "nt" | "time_size" => Some(Object::int(time().and_then(|axis| axis.size))),
            "npoint" => Some(Object::int(function.axes().last().and_then(|axis| axis.size))),
            "coordinates" => function.points.as_ref().map(|(own, _)| at_centre(own, span)),
            "function" | "indexed" => Some(at_centre(function, span)),
            _ => return None,
        };
        Some(known.unwrap_or(Object::FOREIGN))
    }

    /// `f[…]`
    pub(super) fn indexed(&mut self, access: &Access, key: &Argument, span: Span) -> Option<Object> {
        let function = access.function.clone();
        let parts = match &key.value {
            Object::Tuple(_) | Object::List(_) => self.items(&key.value).ok(),
            only => (only.is_known() || function.axes().len() == 1).then(|| vec![only.clone()]),
        };
        let (Some(axes), Some(parts)) = (&function.axes, parts) else {
            let whole = Term::from(Kind::Access(Access { span, ..access.clone() }));
            let reason = format!("the indices of {} are not known", self.quote(span));
            return Some(if function.axes.is_none() { whole } else { blurred(&whole, span, &reason) }.into());
        };
        if parts.len() != axes.len() {
            let message =
                format!("`{}` has {}, but is given {}", function.name, counted(axes.len(), "dimension"), parts.len());
            return Some(self.report(INVALID_CONSTRUCT.at(span, message).about(function.name.clone())));
        }
        let terms = parts.into_iter().map(|value| self.term(&Argument { value, span: key.span }));
        let indices = terms.zip(axes).map(|(term, axis)| index(&term, &axis.dimension)).collect();
        Some(self.bounded(Kind::Access(Access { function, indices, is_explicit: true, span }).into(), span))
    }
}
