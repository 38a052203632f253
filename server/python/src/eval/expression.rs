use std::rc::Rc;

use haloscope_ir::{Anchor, BinaryOp, Edge, Name, Scalar};

use super::{Definition, Dict, Evaluator, Place, Value, arrays, dtype_name, library, operators};
use crate::scope::Owner;
use crate::syntax::{Expr, ExprKind, Operator, Prefix};

impl Evaluator<'_> {
    pub(super) fn expression(&mut self, place: Place, expr: &Expr) -> Value {
        match &expr.kind {
            ExprKind::Name(_) | ExprKind::Attribute(..) => self.resolve(place, expr).unwrap_or(Value::Unknown),
            ExprKind::Number(value) => Value::Number(*value, None),
            ExprKind::Str(text) => Value::Str(text.clone()),
            ExprKind::None => Value::None,
            ExprKind::Subscript(object, index) => match self.eval(place, object) {
                unseen @ (Value::Unknown | Value::Missing(_)) => unseen,
                object => {
                    let index = self.eval(place, index);
                    self.item(&object, &index).unwrap_or(Value::Unknown)
                }
            },
            ExprKind::Call(callee, arguments) => self.call(place, callee, arguments),
            ExprKind::Unary(Prefix::Not, operand) => {
                self.truth(place, operand).map_or(Value::Unknown, |t| Value::bool(!t))
            }
            ExprKind::Unary(prefix, operand) => match (prefix, self.eval(place, operand)) {
                (Prefix::Plus, number @ Value::Number(..)) => number,
                (Prefix::Invert, Value::Number(Scalar::Int(value), dtype)) => Value::Number(Scalar::Int(!value), dtype),
                (Prefix::Invert, _) => Value::Unknown,
                (_, Value::Number(Scalar::Float(value), dtype)) => Value::Number(Scalar::Float(-value), dtype),
                (_, number @ (Value::Number(..) | Value::Formula(_))) => {
                    operators::binary(Operator::Shared(BinaryOp::Subtract), &Value::int(0), &number)
                }
                _ => Value::Unknown,
            },
            ExprKind::Binary(Operator::Shared(op @ (BinaryOp::And | BinaryOp::Or)), left, right) => {
                let left = self.eval(place, left);
                match left.truth() {
                    Some(truth) if truth == (*op == BinaryOp::Or) => left,
                    Some(_) => self.eval(place, right),
                    None => Value::Unknown,
                }
            }
            ExprKind::Binary(op, left, right) => {
                operators::binary(*op, &self.eval(place, left), &self.eval(place, right))
            }
            ExprKind::Compare(first, rest) => {
                let mut left = self.eval(place, first);
                for (op, right) in rest {
                    let right = self.eval(place, right);
                    match operators::compare(*op, &left, &right) {
                        Some(true) => left = right,
                        outcome => return outcome.map_or(Value::Unknown, Value::bool),
                    }
                }
                Value::bool(true)
            }
            ExprKind::IfElse { condition, then, otherwise } => match self.truth(place, condition) {
                Some(truth) => self.eval(place, if truth { then } else { otherwise }),
                None => self.eval(place, then).either(self.eval(place, otherwise)),
            },
            // An element such as `*rest` would change the length.
            ExprKind::Tuple(items) | ExprKind::List(items)
                if items.iter().all(|i| !matches!(i.kind, ExprKind::Starred(_))) =>
            {
                Value::Sequence(items.iter().map(|item| self.eval(place, item)).collect())
            }
            ExprKind::Comprehension(element, clauses)
                if let [clause] = &clauses[..]
                    && clause.conditions.is_empty() =>
            {
                let (name, items) = match (clause.target.name(), self.eval(place, &clause.iterable)) {
                    (Some(name), Value::Sequence(items)) => (name, items),
                    (Some(name), Value::Str(text)) => {
                        (name, text.chars().map(|letter| Value::Str(letter.to_string().into())).collect())
                    }
                    _ => return Value::Unknown,
                };
                let of_item = |item: &Value| {
                    let inside = self.overlay(place, [(name.clone(), item.clone())].into_iter().collect());
                    self.eval(inside, element)
                };
                Value::Sequence(items.iter().map(of_item).collect())
            }
            ExprKind::Dict(entries) => {
                let mut dict = Dict::default();
                for (key, value) in entries {
                    let value = self.eval(place, value);
                    match key {
                        Some(key) => dict.insert(self.eval(place, key), value),
                        None => dict.update(&value),
                    }
                }
                Value::Dict(Rc::new(dict))
            }
            _ => Value::Unknown,
        }
    }

    /// Like `eval`, but `None` for a dotted name that provably has no definition.
    pub fn resolve(&mut self, place: Place, expr: &Expr) -> Option<Value> {
        match &expr.kind {
            ExprKind::Name(name) => self.lookup(place, name),
            ExprKind::Attribute(object, name) => self.step(Some(Value::Unknown), |this| {
                let object = this.resolve(place, object)?;
                let value = this.attribute(&object, name);
                // As in `settings.DT = 2.0`, anywhere in this module.
                let is_patched = this.module(place.frame).scopes[0].patched.contains(name);
                let is_data = !matches!(value, Some(Value::Module(_) | Value::Library(_) | Value::Function(_)));
                if is_patched && is_data { Some(Value::Unknown) } else { value }
            }),
            _ => Some(self.eval(place, expr)),
        }
    }

    /// The truth of a condition, which can be known where its value is not.
    pub fn truth(&mut self, place: Place, expr: &Expr) -> Option<bool> {
        self.step(None, |this| match &expr.kind {
            ExprKind::Binary(Operator::Shared(op @ (BinaryOp::And | BinaryOp::Or)), left, right) => {
                let decisive = Some(*op == BinaryOp::Or);
                let left = this.truth(place, left);
                if left == decisive {
                    return left;
                }
                let right = this.truth(place, right);
                if right == decisive { right } else { left.and(right) }
            }
            _ => this.eval(place, expr).truth(),
        })
    }

    pub fn attribute(&mut self, object: &Value, name: &Name) -> Option<Value> {
        let found = match object {
            Value::Module(location) => return self.member(location, name),
            Value::Library(path) => Some(library::attribute(path, name)),
            Value::Missing(path) => Some(library::missing(&format!("{path}.{name}"))),
            Value::Namespace(dict) => dict.named(name).cloned(),
            Value::Class(class) if self.is_enum(*class) => self.enum_member(*class, name),
            Value::Class(class) => self.class_attribute(*class, name),
            Value::EnumMember(class, member) if name == "value" => self.class_attribute(*class, member),
            Value::EnumMember(_, member) if name == "name" => Some(Value::Str(member.clone())),
            Value::Field(field) if name == "dtype" => Some(field.element.clone()),
            Value::Array(own) => arrays::attribute(own, name),
            Value::DType { .. } if name == "type" => Some(object.clone()),
            _ => None,
        };
        Some(found.unwrap_or(Value::Unknown))
    }

    pub(super) fn class_attribute(&mut self, class: Definition, name: &Name) -> Option<Value> {
        let body = self.enter(self.module(class.frame).clone(), class.scope, Some(class.frame), Default::default());
        self.in_frame(Place::end_of(body), name)
    }

    /// Only a plain `Enum` counts: the members of the other kinds also equal their values.
    fn is_enum(&mut self, class: Definition) -> bool {
        let Owner::Class(syntax) = &self.scope(class).owner else { return false };
        let bases = syntax.bases.clone();
        matches!(&bases[..], [base] if self.eval(self.place_of(class), base).is_library("enum.Enum"))
    }

    fn enum_member(&mut self, class: Definition, name: &Name) -> Option<Value> {
        self.scope(class).bindings.contains_key(name).then(|| Value::EnumMember(class, name.clone()))
    }

    fn item(&mut self, object: &Value, index: &Value) -> Option<Value> {
        match (object, index) {
            (Value::Sequence(items), _) => {
                let index = index.as_int()?;
                items.get(usize::try_from(if index < 0 { index + items.len() as i64 } else { index }).ok()?).cloned()
            }
            (Value::Dict(dict), _) => dict.get(index).cloned(),
            (Value::Class(class), Value::Str(name)) if self.is_enum(*class) => self.enum_member(*class, name),
            (Value::Axis(axis, 0), _) => {
                let offset = index.as_int()?;
                let anchor = if offset < 0 { Anchor::End } else { Anchor::Start };
                Some(Value::AxisIndex(*axis, Edge { anchor, offset }))
            }
            _ if let Some(dtype) = dtype_name(object).filter(|_| !matches!(object, Value::Str(_))) => {
                Some(arrays::array(Some(arrays::shape(index).unwrap_or(vec![Value::Unknown])), Some(dtype)))
            }
            (Value::Library(path), _) if path == "typing.Optional" && matches!(index, Value::Array(_)) => {
                Some(index.clone())
            }
            (Value::Library(path), Value::Str(name)) if path == "os.environ" => self.environment_variable(name),
            (Value::Library(path), _) => library::item(path, index),
            _ => None,
        }
    }

    /// The process's own environment is never read, so that no workspace can have its secrets printed in a report.
    pub(super) fn environment_variable(&self, name: &str) -> Option<Value> {
        self.project.workspace.defines.get(name).map(|text| Value::Str(text.into()))
    }
}
