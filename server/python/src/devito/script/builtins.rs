//! Python's own functions. Those on constants, and NumPy's, are left to the constant evaluator.

use std::rc::Rc;

use haloscope_ir::operator::Doubt;
use haloscope_ir::{BinaryOp, DType, Name, Scalar};

use super::kinds::{is_callable, is_instance};
use super::text::spelt;
use super::{Argument, Arguments, Interpreter, Object};
use crate::eval::{self, ArrayType, Dict, Value};
use crate::syntax::Operator;

/// How deep the evaluator is shown nested sequences.
const SHOWN_DEPTH: usize = 1;

impl Interpreter<'_> {
    pub(super) fn builtin(&mut self, callee: &Value, arguments: &Arguments) -> Option<Object> {
        let path = if let Value::Library(path) = callee { path.as_str() } else { "" };
        let name = path.strip_prefix("builtins.").unwrap_or(path);
        if let Some(known) = arguments.values().and_then(|values| self.on_objects(name, &values, arguments)) {
            return Some(known);
        }
        let doubt = match self.doubt_of(arguments) {
            _ if ["setattr", "delattr", "exec", "eval", "map", "next", "locals", "globals", "vars"].contains(&name) => {
                return None;
            }
            _ if ["", "len", "range", "round", "str", "hasattr"].contains(&name) => Doubt::Number,
            Doubt::Foreign if path.starts_with("numpy.") || path.starts_with("math.") => Doubt::Number,
            doubt => doubt,
        };
        Some(Object::of(eval::library_call(callee, self.constants(arguments)).unwrap_or(Value::Unknown), doubt))
    }

    fn constants(&self, arguments: &Arguments) -> eval::Arguments {
        let keyword = |(name, own): &(Name, Argument)| (Value::Str(name.clone()), self.value(&own.value, SHOWN_DEPTH));
        eval::Arguments {
            positional: arguments.positional.iter().map(|own| self.value(&own.value, SHOWN_DEPTH)).collect(),
            keywords: Dict {
                entries: arguments.keywords.iter().map(keyword).collect(),
                is_open: arguments.unseen[1].is_some(),
            },
            has_unseen: arguments.unseen[0].is_some(),
        }
    }

    pub(super) fn constant_method(&mut self, object: &Value, name: &str, arguments: &Arguments) -> Object {
        let known = match (object, name) {
            (Value::Str(format), "format") => self.formatted(format, arguments),
            _ => {
                eval::library_method(object, name, &self.constants(arguments)).map(|own| Object::of(own, Doubt::Number))
            }
        };
        known.unwrap_or(Object::NUMBER)
    }

    /// The process's own environment is never read; `-D` stands in for it.
    pub(super) fn environment(&self, key: &Object) -> Option<Object> {
        self.evaluator.project.workspace.defines.get(key.as_text()?.as_str()).map(|text| Object::text(text.as_str()))
    }

    fn on_objects(&mut self, name: &str, values: &[Object], arguments: &Arguments) -> Option<Object> {
        let (span, items) = (arguments.span, || self.items(values.first()?).ok());
        let argument = |value: Object| Argument { value, span };
        Some(match (name, values) {
            ("print", _) => Object::NONE,
            ("isinstance", [object, class]) => Object::bool(is_instance(object, class)),
            ("callable", [object]) => Object::bool(is_callable(object)),
            ("numpy.array" | "numpy.asarray", [Object::Tuple(_) | Object::List(_)])
                if arguments.keywords.is_empty() =>
            {
                let numbers = items().filter(|all| all.iter().all(|own| own.as_scalar().is_some()))?;
                let is_whole = !numbers.is_empty() && numbers.iter().all(|own| own.as_int().is_some());
                let (shape, dtype) =
                    (vec![Value::int(numbers.len() as i64)], if is_whole { "int64" } else { "float64" });
                Object::Constant(Value::Array(Rc::new(ArrayType { shape: Some(shape), dtype: Some(dtype) })))
            }
            ("super", _) => self.super_object()?,
            ("range", [_, ..]) => range(&values.iter().map(Object::as_int).collect::<Option<Vec<_>>>()?)?,
            ("len", [Object::Range([.., length])]) => Object::int(*length),
            ("len", [_]) => Object::int(items()?.len() as i64),
            ("str", [only]) => Object::text(spelt(only)?),
            ("round", [only]) => {
                Object::int(Scalar::Float(only.as_scalar()?.to_f64().round_ties_even()).cast(DType::Int64).as_int())
            }
            ("tuple", [_]) => Object::tuple(items()?),
            ("reversed", [_]) => Object::tuple(items()?.into_iter().rev()),
            ("tuple", []) => Object::tuple([]),
            ("list", [] | [_]) => {
                let empty = self.list(Vec::new());
                values.first().map_or(empty.clone(), |own| self.concatenated(&empty, own))
            }
            ("dict", [] | [_]) => {
                let dict = self.dict(Vec::new(), false);
                self.container_method(&dict, "update", arguments).map(|_| dict)?
            }
            ("types.SimpleNamespace", []) if arguments.unseen[1].is_none() => {
                self.namespace(arguments.keywords.iter().map(|(name, own)| (name.clone(), own.value.clone())))
            }
            ("enumerate", [_, ..]) => {
                let first = arguments
                    .at(1, "start")
                    .map_or(Some(0), |own| own.value.as_int().filter(|own| i32::try_from(*own).is_ok()))?;
                Object::tuple(
                    items()?.into_iter().zip(first..).map(|(item, at)| Object::tuple([Object::int(at), item])),
                )
            }
            ("zip", _) => {
                let all: Vec<_> = values.iter().map(|own| self.items(own).ok()).collect::<Option<_>>()?;
                let row = |at: usize| Object::tuple(all.iter().map(|own| own[at].clone()));
                Object::tuple((0..all.iter().map(Vec::len).min()?).map(row))
            }
            ("sum" | "math.prod" | "numpy.prod", [_, ..])
                if name == "sum" || values.len() + arguments.keywords.len() == 1 =>
            {
                let (op, neutral) = if name == "sum" { (BinaryOp::Add, 0) } else { (BinaryOp::Multiply, 1) };
                let (items, start) = (items()?, arguments.at(1, "start").map_or(Object::int(neutral), |own| own.value));
                items
                    .into_iter()
                    .fold(start, |all, item| self.binary(Operator::Shared(op), &argument(all), &argument(item)))
            }
            ("min" | "max", [_]) if arguments.keywords.is_empty() => {
                let (spread, callee) =
                    (items()?.into_iter().map(argument).collect::<Vec<_>>(), format!("builtins.{name}"));
                match &spread[..] {
                    [only] => only.value.clone(),
                    _ => self.builtin(&Value::Library(callee.into()), &Arguments::of(spread, span))?,
                }
            }
            ("abs", [Object::Term(_)]) => self.library_call(&Object::Devito("Abs".into()), arguments)?,
            ("getattr", [object, name]) => self.attribute(object, name.as_text()?, span),
            ("setattr", [object, name, value]) => {
                self.set_attribute(object, name.as_text()?, value.clone());
                Object::NONE
            }
            ("os.getenv" | "os.environ.get", [key, default @ ..]) => {
                self.environment(key).or(default.first().cloned())?
            }
            _ => return None,
        })
    }
}

fn range(numbers: &[i64]) -> Option<Object> {
    let [first, end, step] = match *numbers {
        [end] => [0, end, 1],
        [first, end] => [first, end, 1],
        _ => numbers.try_into().ok()?,
    };
    let length = end.checked_sub(first)?.checked_add(step - step.signum())?.checked_div(step)?;
    Some(Object::Range([first, step, length.max(0)]))
}
