//! The arguments of a call, and where it goes.

use haloscope_ir::{GapKind, Name, Scalar, Span};

use super::Lowering;
use super::value::{Tensor, Val};
use crate::eval::Value;
use crate::syntax::{self, Argument, ArgumentKind, ExprRef};

/// The arguments of a call. A lambda is kept as its syntax alone.
pub(super) struct Arguments<'s> {
    pub positional: Vec<Val>,
    pub keywords: Vec<(Name, Val)>,
    pub syntax: &'s [Argument],
    pub span: Span,
}

impl Arguments<'_> {
    /// `None` also for a `None` that is given.
    pub fn get(&self, position: Option<usize>, keyword: &str) -> Option<Val> {
        let named = || self.keywords.iter().find(|(own, _)| own == keyword).map(|(_, value)| value);
        position.and_then(|at| self.positional.get(at)).or_else(named).filter(|value| !value.is_none()).cloned()
    }

    pub fn has_only(&self, keywords: &[&str]) -> bool {
        self.keywords.iter().all(|(name, _)| keywords.contains(&name.as_str()))
    }

    pub fn all(&self) -> impl Iterator<Item = &Val> {
        self.positional.iter().chain(self.keywords.iter().map(|(_, value)| value))
    }
}

impl Lowering<'_, '_> {
    pub(super) fn call(&mut self, callee: &ExprRef, syntax: &[Argument], span: Span) -> Val {
        let is_global = callee.first_name().is_some_and(|root| !self.current().bindings.contains(root));
        let (target, receiver) = match &callee.kind {
            _ if is_global => (self.outer_value(callee).unwrap_or_else(|| self.math_function(callee)), None),
            syntax::ExprKind::Attribute(object, _) => (Value::Unknown, Some(self.expression(object))),
            _ => (if let Val::Static(value) = self.expression(callee) { value } else { Value::Unknown }, None),
        };
        let is_plain = |own: &&Argument| !matches!(own.value.kind, syntax::ExprKind::Lambda(..));
        let mut values = self.operands(syntax.iter().filter(is_plain).map(|own| &own.value)).into_iter();
        let mut arguments = Arguments { positional: Vec::new(), keywords: Vec::new(), syntax, span };
        let mut has_splat = false;
        for argument in syntax {
            match (
                &argument.kind,
                is_plain(&argument).then(|| values.next()).flatten().unwrap_or(Val::Static(Value::Unknown)),
            ) {
                (ArgumentKind::Keyword(name), value) => arguments.keywords.push((name.clone(), value)),
                (ArgumentKind::Splat, Val::Tuple(items)) => arguments.positional.extend(items),
                (kind, value) => {
                    has_splat |= *kind != ArgumentKind::Positional;
                    arguments.positional.push(value);
                }
            }
        }
        let name = self.text(&callee.range).to_owned();
        match (target, receiver, callee.last_name()) {
            _ if has_splat => self.unknown_call(&name, &arguments, None),
            (Value::Function(definition), ..) => self.inline(definition, &name, arguments),
            (Value::DType { dtype, .. }, ..)
                if let [Val::Static(Value::Str(text))] = &arguments.positional[..]
                    && let Ok(number) = text.parse() =>
            {
                self.constant(Value::Number(Scalar::Float(number).cast(dtype), None), span)
            }
            (Value::DType { dtype, is_builtin }, ..) if let [only] = &arguments.positional[..] => {
                match self.converted(only.clone(), dtype, span) {
                    Val::Tensor(own) => Val::Tensor(Tensor { is_weak: is_builtin && own.shape.is_empty(), ..own }),
                    other => other,
                }
            }
            (Value::Library(path), ..) => self.library_call(&path, arguments),
            (_, Some(receiver), Some(method)) if !matches!(receiver, Val::Static(_)) => {
                self.method_call(receiver, method, arguments)
            }
            (target, ..) => self.unknown_call(&name, &arguments, target.missing_package()),
        }
    }

    /// A tasklet's code knows C's functions by their bare names.
    fn math_function(&self, callee: &syntax::Expr) -> Value {
        callee
            .name()
            .filter(|_| self.current().is_in_tasklet)
            .map_or(Value::Unknown, |name| Value::Library(format!("math.{name}").into()))
    }

    /// It may read and write each array that it is given.
    pub(super) fn unknown_call(&mut self, name: &str, arguments: &Arguments<'_>, missing_package: Option<Name>) -> Val {
        let span = arguments.span;
        self.refuse(span, format!("the call of `{name}` cannot be run"));
        for value in arguments.all() {
            if value.shape().is_none_or(|shape| !shape.is_empty()) && !value.aliases().is_empty() {
                self.gap(GapKind::Callee, name, span, missing_package.clone());
                self.overwrite(&Val::Opaque(value.aliases()), span);
            }
            self.read(value.clone(), span);
        }
        Val::unknown()
    }
}
