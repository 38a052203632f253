//! Expressions, by their syntax.

use haloscope_ir::exact::{Expr, Frame};
use haloscope_ir::{BinaryOp, DType, Name, Scalar, Span, UnaryOp};

use super::Lowering;
use super::operators::{apply, apply_prefix, common_type, whole};
use super::value::{Tensor, Val};
use crate::eval::Value;
use crate::syntax::{self, ExprKind, ExprRef, Operator};

impl Lowering<'_, '_> {
    pub(super) fn expression(&mut self, expr: &syntax::Expr) -> Val {
        let span = self.span(&expr.range);
        if !self.may_go_on(span) {
            return Val::unknown();
        }
        match &expr.kind {
            ExprKind::Name(name) if let Some(value) = self.local(name, span) => value,
            _ if expr.first_name().is_some_and(|root| !self.current().bindings.contains(root)) => self.global(expr),
            _ if let Some(whole) = self.whole_number(expr) => {
                Val::Tensor(Tensor::weak(match (i64::try_from(whole), u64::try_from(whole)) {
                    (Ok(signed), _) => signed.into(),
                    (_, Ok(unsigned)) => Expr::number(unsigned as i64, DType::UInt64),
                    _ => Expr::constant(Scalar::Float(whole as f64), DType::Float64),
                }))
            }
            ExprKind::Number(number) => self.constant(Value::Number(*number, None), span),
            ExprKind::Str(text) => Val::Static(Value::Str(text.clone())),
            ExprKind::None => Val::Static(Value::None),
            ExprKind::Attribute(object, name) => {
                let object = self.expression(object);
                self.attribute(object, name, span)
            }
            ExprKind::Subscript(object, index) => {
                let object = self.expression(object);
                self.subscript(object, index, span)
            }
            ExprKind::Call(callee, arguments) => self.call(callee, arguments, span),
            ExprKind::Unary(prefix, operand) => {
                let operand = self.expression(operand);
                self.combine([operand], span, |[own]| apply_prefix(*prefix, own.element.clone()))
            }
            ExprKind::Binary(op @ Operator::Shared(logic @ (BinaryOp::And | BinaryOp::Or)), left, right) => {
                let left = self.condition(left);
                let right = self.only_if(&left, *logic == BinaryOp::And, right);
                self.operation(*op, [Val::Tensor(Tensor::scalar(left)), right], span)
            }
            ExprKind::Binary(op, left, right) => match <[Val; 2]>::try_from(self.operands([left, right]))
                .unwrap_or_else(|_| unreachable!("there are two"))
            {
                [Val::Tuple(left), Val::Tuple(right)] if *op == Operator::Shared(BinaryOp::Add) => {
                    Val::Tuple([left, right].concat())
                }
                operands => self.operation(*op, operands, span),
            },
            ExprKind::Compare(first, rest) => self.comparison(first, rest, span),
            ExprKind::IfElse { condition, then, otherwise } => {
                let condition = self.condition(condition);
                if let Some(truth) = condition.as_truth() {
                    return self.expression(if truth { then } else { otherwise });
                }
                let arms = [self.only_if(&condition, true, then), self.only_if(&condition, false, otherwise)];
                self.combine(arms, span, |[then, otherwise]| Some(choice(condition, then, otherwise)))
            }
            ExprKind::Tuple(items) | ExprKind::List(items)
                if !items.iter().any(|item| matches!(item.kind, ExprKind::Starred(_))) =>
            {
                Val::Tuple(self.operands(items))
            }
            _ => self.opaque(expr),
        }
    }

    /// Arithmetic on literals, which may lie beyond int64 as `2**64 - 1` does.
    fn whole_number(&self, expr: &syntax::Expr) -> Option<i128> {
        match &expr.kind {
            ExprKind::Number(Scalar::Int(number)) => Some((*number).into()),
            ExprKind::Other(parts) if parts.is_empty() => syntax::integer(self.text(&expr.range)),
            ExprKind::Binary(op, left, right) => {
                self.whole_number(right).and_then(|right| whole(*op, self.whole_number(left)?, right))
            }
            _ => None,
        }
    }

    /// Reads whatever an expression with no exact form names.
    pub(super) fn opaque(&mut self, expr: &syntax::Expr) -> Val {
        fn names<'a>(expr: &'a syntax::Expr, found: &mut Vec<&'a syntax::Expr>) {
            found.extend(expr.name().map(|_| expr));
            expr.for_each_child(&mut |child| names(child, found));
        }
        let (span, mut found) = (self.span(&expr.range), Vec::new());
        self.refuse(span, "this expression cannot be run");
        names(expr, &mut found);
        for own in found {
            let span = self.span(&own.range);
            let aliases = own.name().and_then(|name| self.local(name, span)).map(|value| value.aliases());
            self.read(Val::Opaque(aliases.unwrap_or_default()), span);
        }
        Val::unknown()
    }

    /// From left to right. A value is stored if a later call could change what it was computed from.
    pub(super) fn operands<'x>(&mut self, exprs: impl IntoIterator<Item = &'x ExprRef>) -> Vec<Val> {
        let mut values: Vec<Val> = Vec::new();
        for expr in exprs {
            if values.iter().any(|value| matches!(value, Val::Tensor(own) if !own.element.is_pure()))
                && self.may_write(expr)
            {
                for value in &mut values {
                    *value = self.snapshot(value.clone(), self.span(&expr.range));
                }
            }
            values.push(self.expression(expr));
        }
        values
    }

    fn may_write(&mut self, expr: &syntax::Expr) -> bool {
        expr.any(&mut |part| match &part.kind {
            ExprKind::Call(callee, arguments) => {
                arguments.iter().any(|argument| argument.is_keyword("out"))
                    || callee.first_name().is_some() && matches!(self.outer_value(callee), Some(Value::Function(_)))
            }
            _ => false,
        })
    }

    /// An operand that Python evaluates only where a condition has the given truth.
    fn only_if(&mut self, condition: &Expr, holds: bool, expr: &syntax::Expr) -> Val {
        if condition.as_truth() == Some(!holds) {
            return Val::Tensor(Tensor::scalar(false.into()));
        }
        let (span, mut value) = (self.span(&expr.range), Val::unknown());
        self.branch(condition.clone(), holds, |this| {
            let own = this.expression(expr);
            value = this.read(own, span).map_or(Val::unknown(), Val::Tensor);
        });
        value
    }

    /// The frame under which a branch runs.
    pub(super) fn guard(&self, condition: &Expr, holds: bool) -> Frame {
        let is_doubtful = |var| self.undecided.contains(&var) || self.foreign.contains_key(&var);
        match condition.any(&|part| part.var().is_some_and(is_doubtful)) {
            true => Frame::Unsure,
            false if holds => Frame::Guard(condition.clone()),
            false => Frame::Guard(condition.clone().unary(UnaryOp::Not)),
        }
    }

    pub(super) fn condition(&mut self, expr: &syntax::Expr) -> Expr {
        let span = self.span(&expr.range);
        let value = self.expression(expr);
        if let Val::Static(known) = &value
            && let Some(truth) = known.truth()
        {
            return truth.into();
        }
        self.scalar(value, span).map(|own| own.element.cast(DType::Bool)).unwrap_or_else(|| {
            let unknown = self.unknown(DType::Bool, span);
            self.undecided.extend(unknown.var());
            unknown
        })
    }

    /// An array of one element counts as a scalar.
    pub(super) fn scalar(&mut self, value: Val, span: Span) -> Option<Tensor> {
        let tensor = self.read(value, span)?.squeezed();
        if !tensor.shape.is_empty() {
            self.refuse(span, "an array stands where a scalar is needed");
        }
        tensor.shape.is_empty().then_some(tensor)
    }

    fn comparison(&mut self, first: &ExprRef, rest: &[(Operator, ExprRef)], span: Span) -> Val {
        let operands = self.operands([first].into_iter().chain(rest.iter().map(|(_, operand)| operand)));
        let mut all = None;
        for ((op, _), pair) in rest.iter().zip(operands.windows(2)) {
            let is_typed = |own: &Val| own.dtype().is_some();
            let outcome = match (op, &pair[0], &pair[1]) {
                (Operator::Is | Operator::IsNot, own, Val::Static(Value::None)) if is_typed(own) || own.is_none() => {
                    // An argument that may be left out has no type that says so here.
                    match own {
                        Val::View(view) if self.activations.len() == 1 && !view.is_scalar_variable() => {
                            self.refuse(span, "an optional array cannot be run")
                        }
                        _ => Val::Tensor(Tensor::weak((own.is_none() == (*op == Operator::Is)).into())),
                    }
                }
                (
                    Operator::Shared(op @ (BinaryOp::Equal | BinaryOp::NotEqual)),
                    Val::Static(Value::Str(one)),
                    Val::Static(Value::Str(other)),
                ) => Val::Tensor(Tensor::weak(op.compare(one, other).into())),
                (Operator::Is | Operator::IsNot, ..) => self.refuse(span, "this comparison cannot be run"),
                (_, left, right) => {
                    self.combine([left.clone(), right.clone()], span, |[left, right]| apply(*op, left, right))
                }
            };
            all = Some(match all {
                Some(earlier) => self.operation(Operator::Shared(BinaryOp::And), [earlier, outcome], span),
                None => outcome,
            });
        }
        all.unwrap_or(Val::unknown())
    }

    fn attribute(&mut self, object: Val, name: &Name, span: Span) -> Val {
        let number = |value: Expr| Val::Tensor(Tensor::weak(value));
        let lengths = object.shape().map(|shape| shape.into_iter().map(|extent| extent.length));
        match (name.as_str(), lengths, object) {
            ("shape", Some(lengths), _) => Val::Tuple(lengths.map(number).collect()),
            ("size", Some(lengths), _) => number(lengths.fold(1.into(), |size: Expr, length| size * length)),
            ("ndim", Some(lengths), _) => number((lengths.count() as i64).into()),
            ("dtype", _, object) if let Some(dtype) = object.dtype() => {
                let foreign = object.aliases().into_iter().find_map(|var| self.foreign.get(&var).copied());
                Val::Static(Value::Library(format!("numpy.{}", foreign.unwrap_or(dtype.name())).into()))
            }
            ("T", Some(_), object) => self.transposed(object, None, span),
            ("shape" | "size" | "ndim" | "dtype" | "strides", ..) | (.., Val::Static(_)) => Val::Static(Value::Unknown),
            (.., Val::Tensor(_)) => self.refuse(span, format!("`.{name}` cannot be run")),
            (.., object) => {
                self.refuse(span, format!("`.{name}` cannot be run"));
                Val::Opaque(object.aliases())
            }
        }
    }
}

pub(super) fn choice(condition: Expr, then: &Tensor, otherwise: &Tensor) -> Expr {
    let dtype = common_type(then, otherwise);
    condition.cast(DType::Bool).select(then.element.clone().cast(dtype), otherwise.element.clone().cast(dtype))
}
