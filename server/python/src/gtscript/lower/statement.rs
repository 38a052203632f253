use haloscope_ir::{self as ir, Access};

use super::Lowering;
use super::domain::Context;
use super::names::imports_externals;
use crate::syntax::{self, ExprKind, ExprRef, Import, Stmt, StmtKind};

impl Lowering<'_, '_> {
    pub(super) fn statements(&mut self, body: &[Stmt]) {
        body.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Stmt) {
        let span = self.span(&statement.range);
        match &statement.kind {
            StmtKind::Import(imports) => imports.iter().for_each(|import| self.import(import)),
            StmtKind::Expr(expr) => self.expression_statement(statement, expr),
            StmtKind::With { items, body, .. } => self.with(statement, items, body),
            StmtKind::If { condition, then, otherwise } if let Some([only]) = condition.call_of("__INLINED") => {
                self.compile_time_if(&only.value, then, otherwise, span);
            }
            StmtKind::Assign { annotation: Some(_), .. } if matches!(self.context, Context::Outside) => {}
            _ if matches!(self.context, Context::Outside) => {
                self.unsupported(statement, "this statement must stand inside a `with computation(…)`");
            }
            _ if matches!(self.context, Context::Computation(_)) => {
                self.unsupported(statement, "this statement must stand inside a `with interval(…)`");
            }
            StmtKind::Assign { targets, annotation, value: Some(value) } if targets.len() == 1 => {
                self.assignment(&targets[0], annotation.as_deref(), value, span);
            }
            StmtKind::Assign { value: None, .. } => self.unsupported(statement, "an annotated temporary needs a value"),
            StmtKind::Assign { .. } => self.unsupported(statement, "GTScript has no chained assignment"),
            StmtKind::AugAssign { target, value } => self.assignment(target, None, value, span),
            StmtKind::If { condition, then, otherwise } => {
                let condition = self.statement_condition(condition);
                let (then, otherwise) = (self.conditional(then), self.conditional(otherwise));
                self.emit(ir::StmtKind::If { condition, then, otherwise }, span);
            }
            StmtKind::While { condition, body } => {
                let (condition, body) = (self.statement_condition(condition), self.conditional(body));
                self.emit(ir::StmtKind::While { condition, body }, span);
            }
            StmtKind::Return(Some(value)) if self.activations.len() > 1 => {
                let targets = self.current().results.clone();
                self.store_all(targets, value, span);
            }
            _ => {
                let keyword: String =
                    self.text(&statement.range).chars().take_while(char::is_ascii_alphabetic).collect();
                let message = match keyword.as_str() {
                    "while" => "GTScript has no `else` on a `while`".to_owned(),
                    "return" => "a stencil cannot `return`; it writes its results to fields".to_owned(),
                    _ => format!("GTScript has no `{keyword}` statement"),
                };
                self.unsupported(statement, &message);
            }
        }
    }

    fn conditional(&mut self, body: &[Stmt]) -> Vec<ir::Stmt> {
        self.conditions += 1;
        let lowered = self.nested(|this| this.statements(body));
        self.conditions -= 1;
        lowered
    }

    fn import(&mut self, import: &Import) {
        let is_gtscript = import.member.is_some() && import.module.ends_with("__gtscript__");
        if !is_gtscript && !imports_externals(import) {
            self.invalid(&import.range, "a stencil can import only from `__externals__` and `__gtscript__`");
        } else if import.alias.is_some() {
            self.invalid(&import.range, "a stencil cannot rename what it imports");
        }
    }

    fn expression_statement(&mut self, statement: &Stmt, expr: &ExprRef) {
        let is_docstring = || self.text(&expr.range).trim_start_matches(['r', 'R', 'u', 'U']).starts_with(['"', '\'']);
        match &expr.kind {
            ExprKind::Str(_) | ExprKind::Number(_) | ExprKind::None | ExprKind::Ellipsis => {}
            ExprKind::Other(_) if is_docstring() => {}
            _ if let Some([condition]) = expr.call_of("compile_assert") => self.compile_assert(&condition.value),
            _ => self.unsupported(statement, "the value of this expression is not assigned to anything"),
        }
    }

    /// Reports a statement, and keeps what it may read and write.
    pub(super) fn unsupported(&mut self, statement: &Stmt, message: &str) {
        let first_line = self.text(&statement.range).lines().next().unwrap_or_default().trim_end().len();
        self.invalid(&(statement.range.start..statement.range.start + first_line), message);
        self.opaque(std::slice::from_ref(statement), self.span(&statement.range));
    }

    pub(super) fn opaque(&mut self, statements: &[Stmt], span: ir::Span) {
        let (mut reads, mut writes): (Vec<Access>, Vec<Access>) = (Vec::new(), Vec::new());
        syntax::walk(statements, &mut |inner| {
            inner.values().iter().for_each(|value| reads.extend(self.possible_reads(value)));
            inner.targets().iter().for_each(|target| writes.extend(self.possible_reads(target)));
        });
        writes.iter().for_each(|write| self.is_typed[write.var.0] = true);
        self.emit(ir::StmtKind::Opaque { reads, writes }, span);
    }

    fn statement_condition(&mut self, condition: &ExprRef) -> ir::Expr {
        let calls = self.kernel.calls.len();
        let lowered = self.condition(condition);
        if let Some(call) = self.kernel.calls.get(calls).cloned() {
            let message = format!("`{}` cannot be called in the condition of an `if` or a `while`", call.callee);
            let diagnostic = ir::rules::INVALID_CONSTRUCT.at(call.span, message).about(call.callee);
            self.reject(diagnostic.help("assign its result to a temporary first"));
        }
        lowered
    }
}
