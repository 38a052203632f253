//! Parameters, and the annotations of parameters and temporaries.

use haloscope_ir::rules::{INVALID_CONSTRUCT, UNDEFINED_NAME};
use haloscope_ir::{Axes, DType, GapKind, Name, Role, Var, VarId};

use super::Lowering;
use crate::eval::{Definition, Place, Value, gtscript_name};
use crate::module::parse_expression;
use crate::scope::Owner;
use crate::syntax::{Expr, ExprKind, Function, Parameter, ParameterKind};

impl Lowering<'_, '_> {
    pub(super) fn parameters(&mut self, stencil: Definition, function: &Function) {
        let module = self.current().module.clone();
        let in_class =
            module.scopes[stencil.scope].parent.is_some_and(|id| matches!(module.scopes[id].owner, Owner::Class(_)));
        let is_receiver =
            |first: &Parameter| in_class && first.annotation.is_none() && ["self", "cls"].contains(&&*first.name);
        let place = self.evaluator.place_of(stencil);
        for parameter in function.parameters.iter().skip(function.parameters.first().is_some_and(is_receiver).into()) {
            if parameter.kind == ParameterKind::Variadic {
                self.invalid(&parameter.name_range, "a stencil cannot take `*args` or `**kwargs`");
                continue;
            }
            let var = self.add_var(parameter.name.clone(), Role::Field, self.span(&parameter.name_range));
            self.current_mut().variables.insert(parameter.name.clone(), var);
            let annotation = parameter.annotation.as_ref().map_or(Value::Unknown, |expr| self.annotation(place, expr));
            if !self.declare(var, &annotation, true) {
                let spelling = parameter.annotation.as_ref().map(|annotation| self.text(&annotation.range));
                let looks_like_field = spelling.map_or(parameter.kind == ParameterKind::Positional, |spelling| {
                    spelling.contains("Field") || spelling.contains("Table")
                });
                let role = if looks_like_field { Role::Field } else { Role::Scalar };
                self.kernel.vars[var.0] = Var { role, axes: None, data_dims: None, ..self.kernel[var].clone() };
            } else if !matches!(annotation, Value::Field(_)) {
                self.kernel.vars[var.0] =
                    Var { role: Role::Scalar, axes: Some(Axes::NONE), ..self.kernel[var].clone() };
            }
            if let Some(default) = &parameter.default {
                self.default(var, place, default);
            }
        }
    }

    fn default(&mut self, var: VarId, place: Place, default: &Expr) {
        let Value::Number(value, own) = self.evaluator.eval(place, default) else { return };
        let (found, declared) = (own.unwrap_or(value.natural_dtype()), &self.kernel[var]);
        match declared.dtype {
            Some(_) if declared.role == Role::Field => {
                self.invalid_use(var, self.span(&default.range), "is a field, and can have no default but `None`");
            }
            Some(dtype) if dtype != found => {
                let message = format!("`{}` is {dtype}, but its default is {found}", declared.name);
                let diagnostic = INVALID_CONSTRUCT.at(self.span(&default.range), message).about(declared.name.clone());
                self.reject(diagnostic.help("GT4Py does not convert a default; write it in the parameter's own type"));
            }
            _ => self.kernel.vars[var.0].default = Some(value),
        }
    }

    fn annotation(&mut self, place: Place, annotation: &Expr) -> Value {
        if let ExprKind::Str(text) = &annotation.kind {
            return self.named_type(text, place);
        }
        if self.current().module.has_lazy_annotations {
            let text = self.text(&annotation.range).to_owned();
            return self
                .build
                .options
                .dtypes
                .named(&text)
                .cloned()
                .unwrap_or_else(|| self.evaluator.eval(place, annotation));
        }
        self.check_annotation(place, annotation);
        self.evaluator.eval(place, annotation)
    }

    fn check_annotation(&mut self, place: Place, expr: &Expr) {
        match expr.name() {
            Some(name) if self.evaluator.lookup(place, name).is_none() => {
                let visible = self.evaluator.visible_names(place).map(Name::as_str);
                let diagnostic = UNDEFINED_NAME.at(self.span(&expr.range), format!("`{name}` is not defined"));
                let diagnostic = diagnostic.about(name.clone()).suggest(name, visible);
                self.reject(diagnostic);
            }
            _ if expr.may_bind_names() => {}
            _ => expr.for_each_child(&mut |child| self.check_annotation(place, child)),
        }
    }

    /// A type given as a string: a key of the build's `dtypes`, or else Python.
    fn named_type(&mut self, text: &str, place: Place) -> Value {
        let named = self.dtype_named(text);
        named
            .or_else(|| Some(self.evaluator.eval(Place::end_of(place.frame), &*parse_expression(text)?)))
            .unwrap_or(Value::Unknown)
    }

    /// The annotation of a temporary, in which GTScript's own names need no import.
    pub(super) fn local_annotation(&mut self, annotation: &Expr) -> Value {
        let names = ["Field", "IJ", "IJK", "int32", "int64", "float32", "float64"];
        let mut given: Vec<_> =
            names.into_iter().filter_map(|name| Some((name.into(), gtscript_name(name)?))).collect();
        for (name, dtype) in ["int", "float"].into_iter().zip(self.widths.cast) {
            given.push((name.into(), dtype.map_or(Value::Unknown, |dtype| Value::DType { dtype, is_builtin: false })));
        }
        let place = self.evaluator.overlay(self.current().place, given.into_iter().collect());
        let named = self.build.options.dtypes.named(self.text(&annotation.range)).cloned();
        named.unwrap_or_else(|| self.evaluator.eval(place, annotation))
    }

    /// What a string stands for as a type: the dtype that a `-D` gives it, else its entry in the build's `dtypes`.
    fn dtype_named(&self, key: &str) -> Option<Value> {
        let defined = self
            .evaluator
            .project
            .workspace
            .define(&self.kernel.name, key)
            .and_then(|name| DType::from_name(name).filter(|dtype| !dtype.is_unsigned()));
        let defined = defined.map(|dtype| Value::DType { dtype, is_builtin: false });
        defined.or_else(|| self.build.options.dtypes.named(key).cloned())
    }

    /// Gives a variable the type of its annotation; false if that is neither a field nor a scalar type.
    pub(super) fn declare(&mut self, var: VarId, annotation: &Value, affects_facts: bool) -> bool {
        let mut element = annotation.clone();
        if let Value::Field(field) = annotation {
            element = field.element.clone();
            (self.kernel.vars[var.0].axes, self.kernel.vars[var.0].data_dims) =
                (Some(field.axes), field.data_dims.clone());
        }
        if let Value::Str(key) = &element {
            element = self.dtype_named(key).filter(Value::is_known).unwrap_or(element);
        }
        let dtype = if let Value::DType { dtype, .. } = element { Some(dtype) } else { None };
        let declared = &mut self.kernel.vars[var.0];
        (declared.dtype, declared.dtype_is_inferred, self.is_typed[var.0]) = (dtype, false, true);
        let (name, span) = (declared.name.clone(), declared.span);
        if let Value::Str(key) = &element {
            self.gap(GapKind::TypeName, key, span, affects_facts);
        } else if dtype.is_none() || declared.data_dims.is_none() {
            self.gap(GapKind::Type, &name, span, affects_facts).missing_package = element.missing_package();
        }
        dtype.is_some() || matches!(annotation, Value::Field(_))
    }
}
