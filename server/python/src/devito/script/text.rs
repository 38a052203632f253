//! Formatted strings, as far as the names of functions need them.

use haloscope_ir::Scalar;

use super::{Arguments, Interpreter, Object};
use crate::eval::Value;
use crate::module::parse_expression;
use crate::syntax::{Expr, ExprKind};

const LONGEST: usize = 4096;

pub(super) fn spelt(object: &Object) -> Option<String> {
    match object {
        Object::Constant(Value::Str(text)) => Some(text.to_string()),
        Object::Constant(Value::Number(Scalar::Int(value), _)) => Some(value.to_string()),
        Object::Term(term) => term.as_dimension().map(|own| own.name.to_string()),
        _ => None,
    }
}

/// With each `{field}` replaced.
fn filled(mut format: &str, mut fill: impl FnMut(&str) -> Option<Object>) -> Option<Object> {
    let mut text = String::new();
    while let Some((before, rest)) = format.split_once('{').filter(|_| text.len() <= LONGEST) {
        let (field, rest) = rest.split_once('}')?;
        text += before;
        text += &spelt(&fill(field)?)?;
        format = rest;
    }
    (!format.contains(['{', '}'])).then(|| Object::text(text + format))
}

impl Interpreter<'_> {
    /// The value of an f-string. `None` for any other expression.
    pub(super) fn interpolated(&mut self, expr: &Expr) -> Option<Object> {
        let module = self.frame.module.clone();
        let quoted = module.text(&expr.range).strip_prefix(['f', 'F'])?;
        let quote = quoted.chars().next().filter(|quote| ['"', '\''].contains(quote))?;
        let inside = quoted[1..].strip_suffix(quote).filter(|inside| !inside.contains([quote, '\\']));
        let has_calls = |field: &str| field.contains(['(', ':', '!', '=']);
        let text = inside.and_then(|inside| {
            filled(inside, |field| {
                let field = Some(field).filter(|field| !has_calls(field)).and_then(parse_expression)?;
                (!matches!(field.kind, ExprKind::Other(_))).then(|| self.eval(&field))
            })
        });
        Some(text.unwrap_or(Object::NUMBER))
    }

    pub(super) fn percent_formatted(&self, format: &str, values: &Object) -> Option<Object> {
        let mut values =
            if let Object::Tuple(items) = values { items.to_vec() } else { vec![values.clone()] }.into_iter();
        let format = ["%d", "%s", "%i"].iter().fold(format.to_owned(), |format, field| format.replace(field, "{}"));
        Some(filled(&format, |_| values.next()).filter(|_| !format.contains('%')).unwrap_or(Object::NUMBER))
    }

    pub(super) fn formatted(&self, format: &str, arguments: &Arguments) -> Option<Object> {
        let mut unnamed = 0..;
        filled(format, |field| {
            let position = if field.is_empty() { unnamed.next() } else { field.parse().ok() };
            arguments.find(position, field).map(|own| own.value)
        })
    }
}
