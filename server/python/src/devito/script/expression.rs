use std::ops::Not;
use std::rc::Rc;

use haloscope_ir::BinaryOp;
use haloscope_ir::operator::Doubt;

use super::flow::Flow;
use super::heap::Cell;
use super::object::{Binding, Code, MAX_ITEMS};
use super::{Argument, Arguments, Interpreter, Object, any_of};
use crate::eval::{self, Value};
use crate::syntax::{Clause, Expr, ExprKind, ExprRef, Operator, Prefix};

impl Interpreter<'_> {
    pub(super) fn eval(&mut self, expr: &Expr) -> Object {
        if !self.spend(1) {
            return Object::Unknown(Doubt::Anything);
        }
        let span = self.span(&expr.range);
        match &expr.kind {
            ExprKind::Name(name) => {
                let object = self.lookup(name);
                self.placed(object, span)
            }
            ExprKind::Number(value) => Object::Constant(Value::Number(*value, None)),
            ExprKind::Str(text) => Object::text(text.clone()),
            ExprKind::None => Object::NONE,
            ExprKind::Attribute(object, name) => {
                let object = self.eval(object);
                self.attribute(&object, name, span)
            }
            ExprKind::Subscript(object, key) => self.subscript(object, key, expr),
            ExprKind::Call(callee, written) => {
                let (callee, arguments) = (self.argument(callee), self.arguments(written, &expr.range));
                self.frame.callee = Some(callee.span);
                self.call(&callee.value, &arguments)
            }
            ExprKind::Unary(Prefix::Not, operand) => Object::bool(self.condition(operand).map(|truth| !truth)),
            ExprKind::Unary(Prefix::Plus, operand) => self.eval(operand),
            ExprKind::Unary(Prefix::Minus, operand) => {
                let operand = self.argument(operand);
                self.binary(Operator::Shared(BinaryOp::Multiply), &Argument { value: Object::int(-1), span }, &operand)
            }
            ExprKind::Binary(Operator::Shared(op @ (BinaryOp::And | BinaryOp::Or)), left, right) => {
                let left = self.eval(left);
                let truth = self.truth(&left).map(|truth| truth == (*op == BinaryOp::Or));
                self.choose(truth, |_| left, |this| this.eval(right))
            }
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.argument(left), self.argument(right));
                self.binary(*op, &left, &right)
            }
            ExprKind::Compare(first, rest) => {
                let (mut left, mut outcome) = (self.argument(first), Object::bool(true));
                for (op, right) in rest {
                    let right = self.argument(right);
                    let own = self.compare(*op, &left, &right);
                    outcome = if self.truth(&outcome) == Some(true) { own } else { outcome };
                    left = right;
                }
                outcome
            }
            ExprKind::IfElse { condition, then, otherwise } => {
                let truth = self.condition(condition);
                self.choose(truth, |this| this.eval(then), |this| this.eval(otherwise))
            }
            ExprKind::Tuple(parts) => match self.elements(parts) {
                (items, None) => Object::tuple(items),
                (items, unseen) => self.heap.list(items, unseen),
            },
            ExprKind::List(parts) => {
                let (items, unseen) = self.elements(parts);
                self.heap.list(items, unseen)
            }
            ExprKind::Dict(entries) => self.dictionary(entries),
            ExprKind::Lambda(names, body) => Object::Closure(Rc::new(self.closure(
                Code::Lambda(names.clone(), body.clone()),
                Vec::new(),
                Binding::Method,
            ))),
            ExprKind::Comprehension(element, clauses) => {
                let list = self.heap.add(Cell::default());
                self.comprehension(clauses, &mut |this| {
                    let item = this.eval(element);
                    this.heap.change(list).extend(vec![item], None);
                });
                Object::List(list)
            }
            ExprKind::DictComprehension(pairs) => self.dictionary(&[(None, pairs.clone())]),
            ExprKind::Other(_) if let Some(text) = self.interpolated(expr) => text,
            _ => self.opaque(expr),
        }
    }

    /// Its calls are not followed, so it may change whatever it names.
    fn opaque(&mut self, expr: &Expr) -> Object {
        let (mut doubt, mut pending) = (Doubt::Number, vec![expr]);
        while let Some(part) = pending.pop() {
            if let Some(object) = part.name().map(|name| self.lookup(name)) {
                doubt = doubt.max(self.heap.doubt(&object));
                if matches!(expr.kind, ExprKind::Other(_)) {
                    self.heap.escape(&object);
                }
            }
            part.for_each_child(&mut |child| pending.push(child));
        }
        // Only a value that is not known may be what `:=` binds.
        if let (ExprKind::Other(parts), text) = (&expr.kind, self.frame.module.text(&expr.range))
            && let Some(name) = parts.first().and_then(|first| first.name())
            && text.get(name.len()..).is_some_and(|rest| rest.trim_start().starts_with(":="))
        {
            self.bind(name, Object::Unknown(Doubt::Anything));
        }
        Object::Unknown(doubt)
    }

    fn choose(
        &mut self,
        truth: Option<bool>,
        then: impl FnOnce(&mut Self) -> Object,
        otherwise: impl FnOnce(&mut Self) -> Object,
    ) -> Object {
        let (mut first, mut second) = (None, None);
        let keep = |slot: &mut Option<Object>, value| {
            *slot = Some(value);
            Flow::Next
        };
        self.branch(truth, |this| keep(&mut first, then(this)), |this| keep(&mut second, otherwise(this)));
        first.into_iter().chain(second).reduce(|one, other| self.heap.either(&one, &other)).unwrap_or(Object::NONE)
    }

    pub(super) fn condition(&mut self, expr: &Expr) -> Option<bool> {
        if let ExprKind::Binary(Operator::Shared(op @ (BinaryOp::And | BinaryOp::Or)), left, right) = &expr.kind {
            let (decisive, left) = (Some(*op == BinaryOp::Or), self.condition(left));
            let right = if left == decisive { left } else { self.condition(right) };
            return if right == decisive { right } else { left.and(right) };
        }
        let object = self.eval(expr);
        self.truth(&object)
    }

    pub fn truth(&self, object: &Object) -> Option<bool> {
        match object {
            Object::Constant(value) => value.truth(),
            Object::Range([.., length]) => Some(*length > 0),
            Object::Tuple(_) | Object::List(_) | Object::Dict(_) => match self.seen_items(object) {
                (items, Some(_)) if items.is_empty() => None,
                (items, _) => Some(!items.is_empty()),
            },
            Object::Term(term) => term
                .as_number()
                .map(|own| own != 0.0)
                .or((term.as_access().is_some() || term.as_dimension().is_some()).then_some(true)),
            Object::Grid(_) | Object::Operator(_) | Object::Closure(_) | Object::Buffer(_) => Some(true),
            _ => None,
        }
    }

    fn elements(&mut self, parts: &[ExprRef]) -> (Vec<Object>, Option<Doubt>) {
        let mut all = Cell::default();
        for part in parts {
            let (items, unseen) = match &part.kind {
                ExprKind::Starred(inner) => {
                    let inner = self.eval(inner);
                    self.seen_items(&inner)
                }
                _ => (vec![self.eval(part)], None),
            };
            all.extend(items, unseen);
        }
        (all.items, all.unseen)
    }

    fn dictionary(&mut self, entries: &[(Option<ExprRef>, ExprRef)]) -> Object {
        let dict = self.dict(Vec::new(), false);
        for (key, value) in entries {
            match (key.as_ref().map(|key| self.eval(key)), self.argument(value)) {
                (Some(key), own) => self.set_item(&dict, key, own.value),
                (None, own) => _ = self.container_method(&dict, "update", &Arguments::of(vec![own.clone()], own.span)),
            }
        }
        dict
    }

    fn comprehension(&mut self, clauses: &[Clause], add: &mut dyn FnMut(&mut Self)) {
        let Some((clause, inner)) = clauses.split_first() else { return add(self) };
        let iterable = self.eval(&clause.iterable);
        let scope = self.heap.add(Cell::default());
        self.frame.scopes.push(scope);
        // Unlike a loop's, its every item counts, however long the range.
        let iterable = self.items(&iterable).map_or(iterable, Object::tuple);
        self.repeat(Some(&iterable), &mut |this, item| {
            this.assign(&clause.target, item);
            let fails = any_of(clause.conditions.iter().map(|own| this.condition(own).map(bool::not)));
            let then = |this: &mut Self| {
                this.comprehension(inner, add);
                Flow::Next
            };
            this.branch(fails.map(bool::not), then, |_| Flow::Next)
        });
        self.frame.scopes.pop();
    }

    fn subscript(&mut self, object: &Expr, key: &Expr, whole: &Expr) -> Object {
        let (object, span) = (self.eval(object), self.span(&whole.range));
        let found = match &key.kind {
            ExprKind::Slice(start, end, step) => {
                let ends = [start, end, step].map(|own| own.as_ref().map(|own| self.eval(own).as_int()));
                (!ends.contains(&Some(None))).then(|| self.slice(&object, ends.map(Option::flatten))).flatten()
            }
            _ => {
                let key = self.argument(key);
                let found = self.library_item(&object, &key, span).or_else(|| self.item(&object, &key.value));
                // An index can move a function that is not known, but brings none that is.
                found.or_else(|| {
                    Some(Object::Unknown(self.heap.doubt(&key.value)))
                        .filter(|own| *own == Object::Unknown(Doubt::Anything))
                })
            }
        };
        found.unwrap_or_else(|| Object::Unknown(self.heap.doubt(&object)))
    }

    /// What the constant evaluator can see of an object.
    pub(super) fn value(&self, object: &Object, depth: usize) -> Value {
        match object {
            Object::Constant(value) => value.clone(),
            Object::Tuple(_) | Object::List(_)
                if depth > 0
                    && let Ok(items) = self.items(object) =>
            {
                Value::Sequence(items.iter().map(|item| self.value(item, depth - 1)).collect())
            }
            _ => Value::Unknown,
        }
    }

    pub fn binary(&mut self, op: Operator, left: &Argument, right: &Argument) -> Object {
        use Object::{Constant, Equation, List, Matrix, Term, Tuple};
        let known = match (op, &left.value, &right.value) {
            (Operator::Shared(BinaryOp::Add), List(_) | Tuple(_) | Equation(_), _)
            | (Operator::Shared(BinaryOp::Add), _, List(_) | Tuple(_) | Equation(_))
                if ![left, right]
                    .iter()
                    .any(|own| matches!(own.value, Constant(Value::Array(_)) | Object::Unknown(Doubt::Number))) =>
            {
                Some(self.concatenated(&left.value, &right.value))
            }
            (Operator::Shared(BinaryOp::Multiply), own @ (List(_) | Tuple(_)), count)
            | (Operator::Shared(BinaryOp::Multiply), count, own @ (List(_) | Tuple(_))) => self.repeated(own, count),
            (Operator::Shared(BinaryOp::Modulo), Constant(Value::Str(format)), values) => {
                self.percent_formatted(format, values)
            }
            (_, Term(_) | Matrix(_), _) | (_, _, Term(_) | Matrix(_)) => self.arithmetic(op, left, right),
            (_, Constant(one), Constant(other)) => {
                Some(eval::binary(op, one, other)).filter(Value::is_known).map(Constant)
            }
            _ => None,
        };
        known.unwrap_or_else(|| Object::Unknown(self.heap.doubt(&left.value).max(self.heap.doubt(&right.value))))
    }

    fn repeated(&mut self, sequence: &Object, count: &Object) -> Option<Object> {
        let items = self.items(sequence).ok()?;
        let length = items.len().checked_mul(count.as_int()?.max(0) as usize).filter(|&own| own <= MAX_ITEMS)?;
        let items = items.into_iter().cycle().take(length);
        Some(if matches!(sequence, Object::List(_)) { self.list(items.collect()) } else { Object::tuple(items) })
    }

    fn compare(&mut self, op: Operator, left: &Argument, right: &Argument) -> Object {
        let (one, other) = (&left.value, &right.value);
        let is_negated = matches!(op, Operator::IsNot | Operator::NotIn | Operator::Shared(BinaryOp::NotEqual));
        let truth = match op {
            Operator::Is | Operator::IsNot | Operator::Shared(BinaryOp::Equal | BinaryOp::NotEqual) => {
                self.are_equal(one, other)
            }
            Operator::In | Operator::NotIn if let (Some(part), Some(whole)) = (one.as_text(), other.as_text()) => {
                Some(whole.contains(part.as_str()))
            }
            Operator::In | Operator::NotIn => {
                let (items, unseen) = self.seen_items(other);
                any_of(items.iter().map(|item| self.are_equal(one, item)).chain(unseen.map(|_| None)))
            }
            _ if one.as_term().or(other.as_term()).is_some() => {
                return self.arithmetic(op, left, right).unwrap_or(Object::Unknown(Doubt::Anything));
            }
            _ => eval::compare(op, &self.value(one, 0), &self.value(other, 0)),
        };
        Object::bool(truth.map(|truth| truth != is_negated))
    }

    fn are_equal(&self, one: &Object, other: &Object) -> Option<bool> {
        let is_name = |own: &Object| {
            matches!(own, Object::Devito(_)) || own.as_term().is_some_and(|term| term.as_dimension().is_some())
        };
        match (one, other) {
            _ if !one.is_known() || !other.is_known() => None,
            _ if one.is_none() || other.is_none() => {
                (![one, other].iter().any(|own| matches!(own, Object::Constant(Value::Library(_)) | Object::Method(_))))
                    .then(|| one == other)
            }
            _ if is_name(one) && is_name(other) => Some(one == other),
            _ => eval::compare(Operator::Shared(BinaryOp::Equal), &self.value(one, 1), &self.value(other, 1)),
        }
    }
}
