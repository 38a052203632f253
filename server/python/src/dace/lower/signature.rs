//! The program's own parameters and results.

use haloscope_ir::exact::{Bounds, Expr, ExprKind, Form};
use haloscope_ir::{DType, GapKind, Name, Span, VarId};
use haloscope_source::words::is_word_part;
use rustc_hash::FxHashSet;

use super::Lowering;
use super::bindings::Binding;
use super::operators::as_index;
use super::value::{Axis, Extent, Tensor, Val, View};
use crate::dace::{Actual, Parameter, decorator};
use crate::eval::{Place, Value, dtype_name, size_text};
use crate::module::parse_expression;
use crate::syntax::{self, ExprRef};

/// The type of a parameter.
pub(super) struct Declared {
    pub dtype: &'static str,
    /// `None` for a scalar.
    pub shape: Option<Vec<Value>>,
}

impl Lowering<'_, '_> {
    /// For each parameter of the function at hand, its type, or else what its annotation comes to.
    pub(super) fn declarations(&mut self) -> Vec<Result<Declared, Option<Value>>> {
        let (definition, function) = (self.current().definition, self.current().function.clone());
        let (place, listed) =
            (self.evaluator.place_of(definition), decorator(self.evaluator, definition).unwrap_or_default());
        let declare = |(at, parameter): (usize, &syntax::Parameter)| {
            let value = self.annotation(place, parameter.annotation.as_ref().or(listed.get(at)).ok_or(None)?);
            match &value {
                Value::Array(own) if let (Some(dtype), Some(shape)) = (own.dtype, &own.shape) => {
                    Ok(Declared { dtype, shape: Some(shape.clone()) })
                }
                _ => dtype_name(&value).map(|dtype| Declared { dtype, shape: None }).ok_or(Some(value)),
            }
        };
        function.parameters.iter().enumerate().map(declare).collect()
    }

    fn annotation(&mut self, place: Place, expr: &ExprRef) -> Value {
        match self.evaluator.eval(place, expr) {
            Value::Str(text) => {
                parse_expression(&text).map_or(Value::Unknown, |quoted| self.evaluator.eval(place, &quoted))
            }
            value => value,
        }
    }

    pub(super) fn signature(&mut self, actual: &[Actual]) -> Vec<Parameter> {
        let function = self.current().function.clone();
        let mut declared: Vec<_> = function.parameters.iter().zip(self.declarations()).enumerate().collect();
        // A scalar may have the name of a symbol that sizes an array, and is then that symbol.
        declared.sort_by_key(|(_, (_, declared))| !declared.as_ref().is_ok_and(|own| own.shape.is_none()));
        let (words, mut parameters) = (self.words_of_body(), Vec::new());
        for (at, (parameter, declared)) in declared {
            let (name, span) = (&parameter.name, self.span(&parameter.name_range));
            let declared = declared.or_else(|annotation| {
                let actual = actual.iter().find(|own| own.name == *name).ok_or(annotation)?;
                Ok::<_, Option<Value>>(Declared {
                    dtype: actual.dtype.name(),
                    shape: actual.rank.map(|rank| vec![Value::Unknown; rank]),
                })
            });
            let var = match &declared {
                Ok(Declared { dtype, shape: None }) => self.scalar_parameter(parameter, dtype, span),
                Ok(Declared { dtype, shape: Some(shape) }) => self.array_parameter(name, dtype, shape, span),
                Err(_) if at == 0 && name == "self" => {
                    self.bind(name, Val::Static(Value::Unknown), false);
                    continue;
                }
                Err(annotation) => self.untyped_parameter(name, annotation.as_ref(), words.contains(name), span),
            };
            let is_compile_time = matches!(&declared, Err(Some(own)) if own.is_library("dace.compiletime"));
            let declared = declared.ok();
            let shape = declared.as_ref().and_then(|own| own.shape.as_ref());
            parameters.push((
                at,
                Parameter {
                    name: name.clone(),
                    span,
                    var,
                    is_scalar: declared
                        .as_ref()
                        .map_or(is_compile_time || parameter.default.is_some(), |own| own.shape.is_none()),
                    dtype: declared.as_ref().map(|own| own.dtype),
                    shape: shape.map(|shape| self.shape_text(parameter, shape)),
                    is_named: words.contains(name) || parameter.kind == syntax::ParameterKind::Variadic,
                },
            ));
        }
        parameters.sort_by_key(|(at, _)| *at);
        parameters.into_iter().map(|(_, parameter)| parameter).collect()
    }

    /// A size that is not known is given as it is spelt.
    fn shape_text(&self, parameter: &syntax::Parameter, shape: &[Value]) -> Vec<String> {
        let spelt = match parameter.annotation.as_ref().map(|own| &own.kind) {
            Some(syntax::ExprKind::Subscript(_, sizes)) => sizes.elements(),
            _ => &[],
        };
        let text = |(at, size)| {
            size_text(size)
                .unwrap_or_else(|| spelt.get(at).map_or("?", |own: &ExprRef| self.text(&own.range)).to_owned())
        };
        shape.iter().enumerate().map(text).collect()
    }

    /// The words of the body. Unlike the syntax tree, they include the code of a C++ tasklet and any broken line.
    fn words_of_body(&self) -> FxHashSet<Name> {
        let (function, module) = (&self.current().function, &self.current().module);
        let end = self.evaluator.scope(self.current().definition).range.end;
        let mut start = match function.body.first().filter(|first| self.is_text(first)) {
            Some(docstring) => docstring.range.end,
            None => function.signature.last().map_or(end, |item| item.range.end),
        };
        let comments = &module.comments[module.comments.partition_point(|comment| comment.start < start)..];
        let mut code = Vec::new();
        for comment in comments.iter().take_while(|comment| comment.start < end) {
            code.push(start..comment.start);
            start = comment.end;
        }
        code.push(start..end);
        code.iter().flat_map(|range| module.text(range).split(|c| !is_word_part(c))).map(Name::from).collect()
    }

    /// The type that stands in for one that no executor has. The checks of bounds do not depend on it.
    fn stand_in(dtype: &str) -> DType {
        DType::from_name(dtype).unwrap_or(DType::Float64)
    }

    fn scalar_parameter(&mut self, parameter: &syntax::Parameter, declared: &'static str, span: Span) -> VarId {
        let (name, dtype) = (&parameter.name, Self::stand_in(declared));
        let mut value = self.scalar_argument(name, dtype, span);
        let var = value.var().expect("an argument is a launch value");
        if dtype.name() != declared {
            self.refuse(span, format!("no executor computes with {declared}"));
        }
        let place = self.evaluator.place_of(self.current().definition);
        if let Some(Value::Number(default, _)) = parameter.default.as_ref().map(|own| self.evaluator.eval(place, own)) {
            let presence = self.add_var("", DType::Bool, None, span);
            self.routine.arguments.last_mut().expect("it was just added").presence = Some(presence);
            let default = Expr::constant(default, value.dtype);
            value = Expr { dtype: DType::Bool, kind: ExprKind::Given(presence) }.select(value, default);
        }
        if dtype.is_integer() {
            self.current_mut().symbols.insert(name.clone(), value.clone());
        }
        // Signed integers stay wide, so that a subscript that is made of them is a plain sum.
        let value = if dtype.is_integer() && !dtype.is_unsigned() {
            Tensor::weak(value)
        } else {
            Tensor::scalar(value.cast(dtype))
        };
        let value = match self.assignments(name) {
            0 => Val::Tensor(value),
            _ => Val::View(self.variable(name, value.map(|own| own.cast(dtype)), span)),
        };
        let binding =
            Binding { is_owner: matches!(value, Val::View(_)), value, depth: 0, parameter: Some(var), lasting: None };
        self.current_mut().bindings.insert(name.clone(), binding);
        var
    }

    fn array_parameter(&mut self, name: &Name, declared: &'static str, sizes: &[Value], span: Span) -> VarId {
        let (mut open, mut shape) = (Vec::new(), Vec::new());
        let sizes = if self.allows_rank(sizes.len(), span) { sizes } else { &sizes[..1] };
        for size in sizes {
            let size = self.constant(size.clone(), span);
            let known = self.size(&size).filter(Expr::is_settled);
            let var = known.is_none().then(|| self.add_var("", DType::Int64, None, span));
            shape.extend(
                known.or(var.map(|var| Expr { dtype: DType::Int64, kind: ExprKind::Given(var) })).map(Extent::of),
            );
            open.push(var);
        }
        let view = self.array_argument(name, Self::stand_in(declared), &shape, open, span);
        if view.dtype.name() != declared {
            self.foreign.insert(view.var, declared);
        }
        self.bind(name, Val::View(view.clone()), true);
        view.var
    }

    /// The value of a size in a type. A quotient there is that of integers.
    pub(super) fn size(&self, size: &Val) -> Option<Expr> {
        match size {
            Val::Tensor(size) if size.shape.is_empty() => Some(as_index(size.element.clone())),
            _ => None,
        }
    }

    fn array_argument(
        &mut self,
        name: &Name,
        dtype: DType,
        shape: &[Extent],
        open: Vec<Option<VarId>>,
        span: Span,
    ) -> View {
        let bounds = shape.iter().map(|extent| Bounds { lower: 0.into(), upper: extent.length.clone() - 1 }).collect();
        let array = self.add_var(name.clone(), dtype, Some(bounds), span);
        self.add_argument(name, Form::Array { array, open }, span);
        View::whole(array, dtype, shape, span)
    }

    fn untyped_parameter(&mut self, name: &Name, annotation: Option<&Value>, is_named: bool, span: Span) -> VarId {
        // Without an annotation, the type is by design that of each call.
        if let Some(annotation) = annotation.filter(|own| !matches!(own, Value::Library(_))) {
            self.gap(GapKind::Type, name.clone(), span, annotation.missing_package());
        }
        if is_named {
            self.refuse(
                span,
                format!("the type of `{name}` is not known; annotate it, or give it with `--arg {name}=…`"),
            );
        }
        let var = self.add_var(name.clone(), DType::Float64, None, span);
        self.add_argument(name, Form::Ignored, span);
        self.bind(name, Val::Opaque(vec![var]), true);
        var
    }

    /// Makes each returned value an output, under the name that DaCe gives it.
    pub(super) fn returned(&mut self, result: Val) {
        let span = self.kernel.name_span;
        let named: Vec<(Name, _)> = match result {
            Val::Tuple(items) => {
                items.into_iter().enumerate().map(|(at, item)| (format!("__return_{at}").into(), item)).collect()
            }
            _ if result.is_none() => Vec::new(),
            only => vec![("__return".into(), only)],
        };
        for (name, value) in named {
            let Some(value) = self.read(value, span) else { continue };
            if value.shape.iter().any(|extent| !extent.length.is_settled()) {
                self.refuse(span, "the size of the result depends on the data");
                continue;
            }
            let shape = if value.shape.is_empty() { vec![Axis::added().extent] } else { value.shape.clone() };
            let output = self.array_argument(&name, value.element.dtype, &shape, vec![None; shape.len()], span);
            self.fill(&output, &value);
        }
    }
}
