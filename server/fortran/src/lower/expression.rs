//! Operators, literals, intrinsic functions and statement functions.

use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{self as ir, BinaryOp, Name, Scalar, Span, UnaryOp};

use super::designator::Value;
use super::{Lowering, binary, integer, node, unknown};
use crate::constant::Evaluator;
use crate::intrinsics::{self, Function};
use crate::syntax::{Action, Argument, Category, Expr, ExprKind};
use crate::unit::{Stmt, StmtKind};
use crate::{Entity, Type};

/// Past this many in one statement, a statement function is no longer inlined.
const MAX_INLINED_CALLS: usize = 200;

impl<'p> Lowering<'p> {
    pub(super) fn expression(&mut self, expr: &Expr) -> Value<'p> {
        let value = self.reference(expr);
        self.dereference(value)
    }

    /// The same, but a pointer stands for itself.
    pub(super) fn reference(&mut self, expr: &Expr) -> Value<'p> {
        checkpoint();
        let span = expr.span;
        let literal = |value, own| Value::of(node(ir::ExprKind::Literal(value), span), own);
        match &expr.kind {
            ExprKind::Name(name) => self.name(name, span),
            ExprKind::Number { digits, kind } => {
                kind.iter().for_each(|kind| _ = self.expression(kind));
                let kind = Evaluator::new().literal_kind(self.scope, digits, kind.as_deref());
                if let Ok(value) = digits.parse() {
                    return literal(Scalar::Int(value), Type::scalar(Category::Integer, kind));
                }
                match digits.parse().or_else(|_| digits.replace(['d', 'q'], "e").parse()) {
                    Ok(value) => literal(Scalar::Float(value), Type::scalar(Category::Real, kind)),
                    _ => Value::of(unknown("", Vec::new(), span), Type::default()),
                }
            }
            ExprKind::Logical(value) => literal(Scalar::Bool(*value), Type::scalar(Category::Logical, None)),
            ExprKind::Text { .. } => Value::of(
                unknown(&format!("'{}", span.start), Vec::new(), span),
                Type::scalar(Category::Character, Some(1)),
            ),
            ExprKind::Member(whole, member) => {
                let whole = self.expression(whole);
                self.member(whole, member, span)
            }
            ExprKind::Apply(callee, arguments) => self.apply(callee, arguments, span),
            ExprKind::Parenthesized(inner) => {
                let inner = self.expression(inner);
                // It is a value, and no longer a variable.
                let expr = if inner.access().is_some() {
                    node(ir::ExprKind::Cast { value: Box::new(inner.expr), implicit: true }, span)
                } else {
                    inner.expr
                };
                Value::of(expr, inner.own)
            }
            ExprKind::Unary(operator, operand) => {
                let Value { expr, own, .. } = self.expression(operand);
                match operator.as_str() {
                    "-" => Value::of(node(ir::ExprKind::Unary(UnaryOp::Negate, Box::new(expr)), span), own),
                    ".not." => Value::of(node(ir::ExprKind::Unary(UnaryOp::Not, Box::new(expr)), span), own),
                    "+" => Value::of(binary(BinaryOp::Add, expr, integer(0, span)), own),
                    _ => {
                        self.defined_operator(operator, span);
                        Value::of(unknown(operator, vec![expr], span), Type::default())
                    }
                }
            }
            ExprKind::Binary(operator, left, right) => {
                let (left, right) = (self.expression(left), self.expression(right));
                let is_derived = |own: &Type<'_>| own.category == Some(Category::Derived);
                let is_intrinsic =
                    !operator.starts_with('.') || matches!(&**operator, ".and." | ".or." | ".eqv." | ".neqv.");
                if !is_intrinsic || is_derived(&left.own) || is_derived(&right.own) {
                    self.defined_operator(operator, span);
                }
                operation(operator, left, right, span)
            }
            ExprKind::Section(parts) => {
                let parts = parts.each_ref().map(|part| part.as_ref().map(|part| self.expression(part).expr));
                Value::of(node(ir::ExprKind::Section(Box::new(parts)), span), Type::default())
            }
            ExprKind::ImpliedDo(items, control) => {
                let mut operands: Vec<_> = control.bounds().map(|bound| self.expression(bound).expr).collect();
                self.name(&control.index.name, control.index.span);
                self.aliases.push((
                    control.index.name.clone(),
                    Value::of(unknown("", Vec::new(), span), Type::scalar(Category::Integer, None)),
                ));
                let values: Vec<_> = items.iter().map(|item| self.expression(item)).collect();
                self.aliases.pop();
                let own = values.first().map_or_else(Type::default, |first| first.own);
                operands.extend(values.into_iter().map(|value| value.expr));
                Value::of(unknown("", operands, span), own)
            }
            ExprKind::Array(items, _) | ExprKind::Other(items) => {
                let values: Vec<_> = items.iter().map(|item| self.expression(item)).collect();
                // A type before `::` is not looked at, so the values tell little.
                let own = Type { rank: matches!(expr.kind, ExprKind::Array(..)).then_some(1), ..Type::default() };
                Value::of(unknown("[]", values.into_iter().map(|value| value.expr).collect(), span), own)
            }
            ExprKind::Star => Value::of(unknown("*", Vec::new(), span), Type::default()),
        }
    }

    fn apply(&mut self, callee: &Expr, arguments: &[Argument], span: Span) -> Value<'p> {
        if let Some(name) = callee.name().filter(|name| self.alias(name).is_none()) {
            if let Some(&definition) = self.statement_functions.get(name) {
                return self.inline(callee, definition, arguments, span);
            }
            let is_data = match self.lookup(name) {
                Entity::Symbol(_, symbol) => symbol.shape.is_some(),
                Entity::Type(definition) => {
                    let operands = arguments.iter().map(|argument| self.escaping(&argument.value)).collect();
                    return Value::of(
                        unknown("", operands, span),
                        Type { definition: Some(definition), ..Type::scalar(Category::Derived, None) },
                    );
                }
                _ => false,
            };
            let is_section = arguments.iter().any(|argument| matches!(argument.value.kind, ExprKind::Section(_)));
            if !is_data && intrinsics::function(name).is_some() && !is_section && self.scope.means_intrinsic(name) {
                self.declared_var(name).into_iter().for_each(|var| self.mention(var, callee.span));
                return self.intrinsic(name, arguments, span);
            }
            if !is_data && !is_section {
                return self.call(callee, arguments, None, span);
            }
        } else if let ExprKind::Member(whole, member) = &callee.kind {
            let object = self.expression(whole);
            let component = object.own.definition.and_then(|definition| definition.component(&member.name));
            let is_data = component.is_some_and(|(_, symbol)| !symbol.has(crate::syntax::Attributes::EXTERNAL));
            if !is_data
                && object.own.definition.is_some_and(|definition| {
                    component.is_some() || definition.lineage().any(|own| own.bindings.contains_key(&member.name))
                })
            {
                return self.bound_call(object, member, arguments, None, span);
            }
            let part = self.member(object, member, callee.span);
            let part = self.dereference(part);
            return self.subscript(part, arguments, span);
        }
        let value = self.expression(callee);
        self.subscript(value, arguments, span)
    }

    /// A value whose address may be kept, if it is a target.
    pub(super) fn escaping(&mut self, expr: &Expr) -> ir::Expr {
        let value = self.expression(expr);
        if let Some(access) = value.access().filter(|access| self.result.kernel[access.var].declared.is_aliased) {
            self.emit(ir::StmtKind::Opaque { reads: Vec::new(), writes: vec![access.clone()] });
        }
        value.expr
    }

    /// Lowers a statement function's value with `values` for its dummies.
    pub(super) fn statement_function(&mut self, definition: &Stmt, values: Vec<Value<'p>>) -> Option<Value<'p>> {
        let StmtKind::Action(Action::Assign { target: Expr { kind: ExprKind::Apply(function, dummies), .. }, value }) =
            &definition.kind
        else {
            return None;
        };
        let names = dummies.iter().filter_map(|dummy| dummy.value.name()).cloned();
        let own = self.name(function.name()?, function.span).own;
        dummies.iter().for_each(|dummy| {
            dummy
                .value
                .name()
                .and_then(|name| self.declared_var(name))
                .into_iter()
                .for_each(|var| self.var(var).declared.is_referenced |= !self.result.kernel[var].is_parameter())
        });
        let outer = std::mem::replace(&mut self.aliases, names.zip(values).collect());
        let value = self.expression(value).expr;
        self.aliases = outer;
        Some(Value::of(node(ir::ExprKind::Cast { value: Box::new(value), implicit: true }, definition.span), own))
    }

    fn inline(&mut self, callee: &Expr, definition: &Stmt, arguments: &[Argument], span: Span) -> Value<'p> {
        let values: Vec<_> = arguments.iter().map(|argument| self.expression(&argument.value)).collect();
        self.inlined_calls += 1;
        if self.inlined_calls > MAX_INLINED_CALLS {
            self.gap(ir::GapKind::Limit, "its statement functions are nested too deeply", callee.span);
            return Value::of(unknown("", values.into_iter().map(|value| value.expr).collect(), span), Type::default());
        }
        // A value that is used several times is evaluated once, or nested calls would grow without bound.
        let values = values
            .into_iter()
            .map(|value| {
                if value.access().is_some() { value } else { Value::of(self.carry(value.expr, &value.own), value.own) }
            })
            .collect();
        self.statement_function(definition, values)
            .unwrap_or_else(|| Value::of(unknown("", Vec::new(), span), Type::default()))
            .at(span)
    }

    fn intrinsic(&mut self, name: &Name, arguments: &[Argument], span: Span) -> Value<'p> {
        let function = intrinsics::function(name).unwrap_or(Function::Other);
        let is_subject = |position: usize, argument: &Argument| {
            let keyword = argument.keyword.as_ref().map(|keyword| keyword.name.as_str());
            function == Function::Inquiry
                && keyword.map_or(position == 0 || matches!(&**name, "associated" | "same_type_as"), |keyword| {
                    !matches!(keyword, "dim" | "kind")
                })
        };
        let mut values = Vec::new();
        for (position, argument) in arguments.iter().enumerate() {
            let is_mold = name == "transfer" && position == 1;
            let value =
                if name == "associated" { self.reference(&argument.value) } else { self.expression(&argument.value) };
            if position == 0
                && let Some(bound) = self.bound(name, &value, arguments, span)
            {
                return Value::of(bound, Type::scalar(Category::Integer, Some(4)));
            }
            values.push(match value.access().cloned() {
                Some(access) if function == Function::Address => {
                    self.var(access.var).declared.is_aliased = true;
                    self.emit(ir::StmtKind::Opaque { reads: vec![access.clone()], writes: vec![access] });
                    Value::of(unknown("", Vec::new(), span), Type::default())
                }
                Some(access) if is_subject(position, argument) || is_mold => {
                    Value::of(self.inquiry(name, access), value.own)
                }
                _ => value,
            });
        }
        let has_mask = values.iter().skip(1).any(|value| value.own.category == Some(Category::Logical));
        let own = self.intrinsic_type(name, function, arguments, &values);
        let operands: Vec<_> = values.into_iter().map(|value| value.expr).collect();
        let is_positional = arguments.iter().all(|argument| argument.keyword.is_none());
        let kind = match (name.as_str(), <[_; 3]>::try_from(operands)) {
            ("merge", Ok([then, otherwise, mask])) if is_positional => {
                ir::ExprKind::Select(Box::new([mask, then, otherwise]))
            }
            (_, operands) => unknown(name, operands.map_or_else(|operands| operands, Vec::from), span).kind,
        };
        // These need not read every element.
        let is_masked =
            function == Function::Other && (has_mask || matches!(&**name, "eoshift" | "reshape" | "transfer"));
        let kind = if is_masked {
            ir::ExprKind::Select(Box::new([
                unknown(ir::MASK, Vec::new(), span),
                node(kind, span),
                unknown("", Vec::new(), span),
            ]))
        } else {
            kind
        };
        Value::of(node(kind, span), own)
    }

    /// What an inquiry depends on: the subscripts, and whether the variable has memory.
    fn inquiry(&mut self, name: &str, access: ir::Access) -> ir::Expr {
        let declared = &self.result.kernel[access.var].declared;
        let can_change = declared.is_allocatable || declared.is_indirect;
        let mut operands = access.indices;
        if can_change && name != "present" {
            operands.push(node(ir::ExprKind::Bound { var: access.var, dimension: usize::MAX, side: 0 }, access.span));
        }
        unknown(&format!("?{}", access.var.0), operands, access.span)
    }

    /// `SIZE`, `LBOUND` or `UBOUND` of one dimension of a whole array.
    fn bound(&mut self, name: &str, array: &Value<'p>, arguments: &[Argument], span: Span) -> Option<ir::Expr> {
        let var = array
            .access()
            .filter(|access| access.indices.is_empty() && matches!(name, "size" | "lbound" | "ubound"))?
            .var;
        let given =
            arguments.get(1).filter(|second| second.keyword.as_ref().is_none_or(|keyword| keyword.name == "dim"));
        let position = match given {
            Some(dimension) => self.scope.integer(&dimension.value)?,
            None if name == "size" && array.open.len() == 1 => 1,
            None => return None,
        };
        let dimension = *array.open.get(usize::try_from(position).ok()?.checked_sub(1)?)?;
        let [lower, upper] = [0, 1].map(|side| node(ir::ExprKind::Bound { var, dimension, side }, span));
        Some(match name {
            "lbound" => lower,
            "ubound" => upper,
            _ => binary(BinaryOp::Add, binary(BinaryOp::Subtract, upper, lower), integer(1, span)),
        })
    }

    fn intrinsic_type(&self, name: &str, function: Function, arguments: &[Argument], values: &[Value<'p>]) -> Type<'p> {
        let first = values.first().map_or_else(Type::default, |first| first.own);
        let rank = match function {
            Function::Elemental => values.iter().try_fold(0, |most, value| Some(value.own.rank?.max(most))),
            _ if matches!(
                name,
                "size" | "len" | "trim" | "present" | "allocated" | "dot_product" | "epsilon" | "huge" | "tiny"
            ) =>
            {
                Some(0)
            }
            _ if matches!(name, "sum" | "product" | "maxval" | "minval" | "any" | "all" | "count")
                && values.len() == 1 =>
            {
                Some(0)
            }
            _ if matches!(name, "transpose" | "cshift" | "eoshift") => first.rank,
            _ => None,
        };
        let kind = || arguments.get(1).map_or(Some(4), |kind| self.scope.integer(&kind.value));
        let (category, kind) = match name {
            "real" | "float" if first.category != Some(Category::Complex) => (Some(Category::Real), kind()),
            "dble" => (Some(Category::Real), Some(8)),
            "int" | "nint" | "floor" | "ceiling" => (Some(Category::Integer), kind()),
            "size" | "len" | "len_trim" | "count" | "index" | "lbound" | "ubound" | "shape" => {
                (Some(Category::Integer), None)
            }
            "present" | "allocated" | "associated" | "any" | "all" => (Some(Category::Logical), None),
            "abs" if first.category == Some(Category::Complex) => (Some(Category::Real), first.kind),
            "abs" | "max" | "min" | "mod" | "modulo" | "sign" | "sqrt" | "exp" | "log" | "sin" | "cos" | "sum"
            | "product" | "maxval" | "minval" | "trim" | "adjustl" | "transpose" | "cshift" | "reshape" | "spread"
            | "merge" | "epsilon" | "huge" | "tiny" => (first.category, first.kind),
            _ => (None, None),
        };
        Type { category, kind, rank, ..Type::default() }
    }
}

fn operation<'p>(operator: &str, left: Value<'p>, right: Value<'p>, span: Span) -> Value<'p> {
    use BinaryOp::*;
    let operators = [
        ("+", Add),
        ("-", Subtract),
        ("*", Multiply),
        ("/", Divide),
        ("**", Power),
        ("<", Less),
        ("<=", LessEqual),
        (">", Greater),
        (">=", GreaterEqual),
        ("==", Equal),
        ("/=", NotEqual),
        (".and.", And),
        (".or.", Or),
        (".eqv.", Equal),
        (".neqv.", NotEqual),
    ];
    let known = operators.into_iter().find(|(own, _)| *own == operator).map(|(_, known)| known);
    let order = |own: &Type<'_>| {
        [Category::Integer, Category::Real, Category::Complex]
            .iter()
            .position(|&category| Some(category) == own.category)
    };
    let rank = left.own.rank.zip(right.own.rank).map(|(left, right)| left.max(right));
    let own = match (known, order(&left.own).zip(order(&right.own))) {
        (Some(known), _) if known.is_comparison() || matches!(known, And | Or) => Type::scalar(Category::Logical, None),
        (Some(_), Some((0, 1..))) => right.own,
        (Some(_), Some((1.., 0))) => left.own,
        (Some(_), Some((own, other))) => Type {
            kind: left.own.kind.zip(right.own.kind).map(|(left, right)| left.max(right)),
            ..if own > other { left.own } else { right.own }
        },
        _ if operator == "//" => Type::scalar(Category::Character, None),
        _ => Type::default(),
    };
    let expr = match known {
        Some(known) => binary(known, left.expr, right.expr),
        None => unknown(operator, vec![left.expr, right.expr], span),
    };
    Value::of(ir::Expr { span, ..expr }, Type { rank: rank.filter(|_| own.category.is_some()), ..own })
}
