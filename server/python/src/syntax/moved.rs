//! Copies of statements at another place in their file, which cost far less than a parse.

use std::ops::Range;
use std::sync::Arc;

use super::*;

/// By so many bytes.
#[derive(Clone, Copy)]
pub(super) struct Move(pub usize);

impl Move {
    fn offset(self, offset: usize) -> usize {
        offset + self.0
    }

    pub fn range(self, range: &Range<usize>) -> Range<usize> {
        self.offset(range.start)..self.offset(range.end)
    }

    pub fn block(self, body: &[Stmt]) -> Vec<Stmt> {
        body.iter().map(|own| Stmt { kind: self.statement(&own.kind), range: self.range(&own.range) }).collect()
    }

    fn statement(self, kind: &StmtKind) -> StmtKind {
        match kind {
            StmtKind::Expr(value) => StmtKind::Expr(self.expr(value)),
            StmtKind::Assign { targets, annotation, value } => StmtKind::Assign {
                targets: self.exprs(targets),
                annotation: self.optional(annotation),
                value: self.optional(value),
            },
            StmtKind::AugAssign { value, .. } => {
                let value = self.expr(value);
                let ExprKind::Binary(_, target, _) = &value.kind else { unreachable!("it holds the whole operation") };
                StmtKind::AugAssign { target: target.clone(), value }
            }
            StmtKind::If { condition, then, otherwise } => StmtKind::If {
                condition: self.expr(condition),
                then: self.block(then),
                otherwise: self.block(otherwise),
            },
            StmtKind::While { condition, body } => {
                StmtKind::While { condition: self.expr(condition), body: self.block(body) }
            }
            StmtKind::With { items, targets, body } => {
                StmtKind::With { items: self.exprs(items), targets: self.exprs(targets), body: self.block(body) }
            }
            StmtKind::Try { body, handlers, rest } => {
                StmtKind::Try { body: self.block(body), handlers: self.block(handlers), rest: self.block(rest) }
            }
            StmtKind::Function(function) => StmtKind::Function(Arc::new(self.function(function))),
            StmtKind::Class(class) => StmtKind::Class(Arc::new(Class {
                name: class.name.clone(),
                decorators: self.exprs(&class.decorators),
                bases: self.exprs(&class.bases),
                body: self.block(&class.body),
            })),
            StmtKind::Import(imports) => StmtKind::Import(
                imports.iter().map(|import| Import { range: self.range(&import.range), ..import.clone() }).collect(),
            ),
            StmtKind::Return(value) => StmtKind::Return(self.optional(value)),
            StmtKind::For { target, iterable, body } => {
                StmtKind::For { target: self.expr(target), iterable: self.expr(iterable), body: self.block(body) }
            }
            StmtKind::Break => StmtKind::Break,
            StmtKind::Continue => StmtKind::Continue,
            StmtKind::Pass => StmtKind::Pass,
            StmtKind::Raise => StmtKind::Raise,
            StmtKind::Outer(names) => StmtKind::Outer(names.clone()),
            StmtKind::Other { targets, values, body } => {
                StmtKind::Other { targets: self.exprs(targets), values: self.exprs(values), body: self.block(body) }
            }
        }
    }

    fn function(self, function: &Function) -> Function {
        let parameter = |own: &Parameter| Parameter {
            name: own.name.clone(),
            name_range: self.range(&own.name_range),
            kind: own.kind,
            annotation: self.optional(&own.annotation),
            default: self.optional(&own.default),
        };
        let item = |own: &SignatureItem| SignatureItem {
            kind: own.kind,
            range: self.range(&own.range),
            comma: own.comma.map(|comma| self.offset(comma)),
        };
        Function {
            name: function.name.clone(),
            name_range: self.range(&function.name_range),
            decorators: self.exprs(&function.decorators),
            parameters: function.parameters.iter().map(parameter).collect(),
            signature: function.signature.iter().map(item).collect(),
            body: self.block(&function.body),
        }
    }

    fn exprs(self, exprs: &[ExprRef]) -> Vec<ExprRef> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    fn optional(self, expr: &Option<ExprRef>) -> Option<ExprRef> {
        expr.as_ref().map(|expr| self.expr(expr))
    }

    fn expr(self, expr: &Expr) -> ExprRef {
        let kind = match &expr.kind {
            ExprKind::Name(name) => ExprKind::Name(name.clone()),
            ExprKind::Number(value) => ExprKind::Number(*value),
            ExprKind::Str(text) => ExprKind::Str(text.clone()),
            ExprKind::None => ExprKind::None,
            ExprKind::Ellipsis => ExprKind::Ellipsis,
            ExprKind::Attribute(object, name) => ExprKind::Attribute(self.expr(object), name.clone()),
            ExprKind::Subscript(value, index) => ExprKind::Subscript(self.expr(value), self.expr(index)),
            ExprKind::Slice(start, end, step) => {
                ExprKind::Slice(self.optional(start), self.optional(end), self.optional(step))
            }
            ExprKind::Starred(inner) => ExprKind::Starred(self.expr(inner)),
            ExprKind::DictComprehension(pairs) => ExprKind::DictComprehension(self.expr(pairs)),
            ExprKind::Lambda(names, body) => ExprKind::Lambda(names.clone(), self.expr(body)),
            ExprKind::Comprehension(element, clauses) => {
                let clause = |own: &Clause| Clause {
                    target: self.expr(&own.target),
                    iterable: self.expr(&own.iterable),
                    conditions: self.exprs(&own.conditions),
                };
                ExprKind::Comprehension(self.expr(element), clauses.iter().map(clause).collect())
            }
            ExprKind::Call(callee, arguments) => {
                let argument = |own: &Argument| Argument { kind: own.kind.clone(), value: self.expr(&own.value) };
                ExprKind::Call(self.expr(callee), arguments.iter().map(argument).collect())
            }
            ExprKind::Unary(prefix, operand) => ExprKind::Unary(*prefix, self.expr(operand)),
            ExprKind::Binary(operator, left, right) => ExprKind::Binary(*operator, self.expr(left), self.expr(right)),
            ExprKind::Compare(first, rest) => ExprKind::Compare(
                self.expr(first),
                rest.iter().map(|(operator, operand)| (*operator, self.expr(operand))).collect(),
            ),
            ExprKind::IfElse { condition, then, otherwise } => ExprKind::IfElse {
                condition: self.expr(condition),
                then: self.expr(then),
                otherwise: self.expr(otherwise),
            },
            ExprKind::Tuple(items) => ExprKind::Tuple(self.exprs(items)),
            ExprKind::List(items) => ExprKind::List(self.exprs(items)),
            ExprKind::Dict(entries) => {
                ExprKind::Dict(entries.iter().map(|(key, value)| (self.optional(key), self.expr(value))).collect())
            }
            ExprKind::Other(items) => ExprKind::Other(self.exprs(items)),
        };
        Arc::new(Expr { kind, range: self.range(&expr.range) })
    }
}
