//! Statements, branches and returns.

use haloscope_ir::exact::{self, Expr, Frame, escapes};
use haloscope_ir::rules::SYNTAX_ERROR;
use haloscope_ir::{DType, GapKind, Name, Span, UnaryOp};
use haloscope_source::words;

use super::value::{Tensor, Val};
use super::{Activation, Lowering};
use crate::eval::{Value, dtype_name};
use crate::syntax::{self, ExprKind, ExprRef, Operator, Stmt, StmtKind};

impl Lowering<'_, '_> {
    /// Lowers the function at hand, and gives what it returns.
    pub(super) fn function_body(&mut self) -> Val {
        let (function, module, label) =
            (self.current().function.clone(), self.current().module.clone(), self.current().exit);
        let scope = self.evaluator.scope(self.current().definition).range.clone();
        if let Some(damage) = module.damage.iter().find(|damage| scope.contains(&damage.error.range.start)) {
            let span = self.span(&damage.error.range);
            match damage.is_limit {
                true => self.gap(GapKind::Limit, damage.error.message.as_str(), span, None),
                false => self.gap(GapKind::Unreadable, "", span, None),
            }
            self.refuse(span, damage.error.message.clone());
            self.diagnostics.extend((!damage.is_limit).then(|| SYNTAX_ERROR.at(span, &damage.error.message)));
            self.use_in_any_way(
                function
                    .parameters
                    .iter()
                    .map(|own| &own.name)
                    .filter(|name| words::occurrences(module.text(&scope), name).count() > 1),
                span,
            );
            return Val::unknown();
        }
        let body = self.nested(|this| this.statements(&function.body));
        self.labelled(label, body);
        self.current_mut().result.take().unwrap_or(Val::Static(Value::None))
    }

    pub(super) fn use_in_any_way<'n>(&mut self, names: impl Iterator<Item = &'n Name>, span: Span) {
        for name in names {
            let aliases = Val::Opaque(self.local(name, span).map(|value| value.aliases()).unwrap_or_default());
            self.overwrite(&aliases, span);
            self.read(aliases, span);
        }
    }

    /// Emits statements, in a block if any of them leaves for its end.
    pub(super) fn labelled(&mut self, label: usize, body: Vec<exact::Stmt>) {
        match escapes(&body).contains(&label) {
            true => self.block.push(exact::Stmt::Block { label, body }),
            false => self.block.extend(body),
        }
    }

    pub(super) fn statements(&mut self, body: &[Stmt]) {
        let frames = self.frames.len();
        for statement in body {
            let (span, emitted) = (self.span(&statement.range), self.block.len());
            if !self.may_go_on(span) {
                break;
            }
            self.statement(statement, span);
            if matches!(statement.kind, StmtKind::Return(_) | StmtKind::Break | StmtKind::Continue)
                || matches!(self.block.last(), Some(exact::Stmt::Leave(_)))
            {
                break;
            } else if self.frames.len() == frames && !escapes(&self.block[emitted..]).is_empty() {
                // One frame stands for all the exits of this block.
                self.may_have_left(span);
            }
        }
        self.frames.truncate(frames);
    }

    /// What follows may be skipped. In a map that can be what picks one iteration; elsewhere it is a test like any other.
    pub(super) fn may_have_left(&mut self, span: Span) {
        let frame = if self.is_in_map() { Frame::Unsure } else { Frame::Guard(self.unknown(DType::Bool, span)) };
        self.frames.push(frame);
    }

    fn statement(&mut self, statement: &Stmt, span: Span) {
        match &statement.kind {
            StmtKind::Pass => {}
            StmtKind::Expr(_) if self.is_text(statement) => {}
            StmtKind::Expr(expr)
                if let ExprKind::Binary(op @ (Operator::ShiftLeft | Operator::ShiftRight), left, right) =
                    &expr.kind =>
            {
                if !self.current().is_in_tasklet {
                    self.copy(if *op == Operator::ShiftRight { [left, right] } else { [right, left] }, span);
                }
            }
            StmtKind::Expr(expr) => _ = self.expression(expr),
            StmtKind::Assign { targets, annotation, value: Some(value) } => {
                let value = self.expression(value);
                let value = self.annotated(value, annotation.as_ref(), span);
                let value = if targets.len() > 1 { self.snapshot(value, span) } else { value };
                targets.iter().for_each(|target| self.assign(target, value.clone()));
            }
            StmtKind::Assign { targets, annotation, value: None } => {
                let zero = self.annotated(Val::Tensor(Tensor::weak(0.into())), annotation.as_ref(), span);
                if let (Val::Tensor(zero @ Tensor { is_weak: false, .. }), Some(name)) = (zero, targets[0].name()) {
                    let variable = self.variable(name, zero, span);
                    self.bind(name, Val::View(variable), true);
                }
            }
            StmtKind::AugAssign { target, value } if let ExprKind::Binary(op, _, right) = &value.kind => {
                let right = self.expression(right);
                self.update(target, Some(*op), right);
            }
            StmtKind::If { condition, then, otherwise } => self.choose(condition, then, otherwise),
            StmtKind::While { condition, body } => self.while_loop(condition, body),
            StmtKind::For { target, iterable, body } => self.for_loop(target, iterable, body, span),
            StmtKind::Break | StmtKind::Continue if let Some(labels) = self.current().loops.last() => {
                self.block.push(exact::Stmt::Leave(labels[usize::from(matches!(statement.kind, StmtKind::Continue))]));
            }
            StmtKind::Return(value) => self.leave_function(value.as_deref(), statement, span),
            StmtKind::With { items, body, .. }
                if let [item] = &items[..]
                    && self.is_dace(item, &["tasklet"]) =>
            {
                self.tasklet(item, body, span)
            }
            StmtKind::With { items, body, .. }
                if let [item] = &items[..]
                    && self.is_dace(item, &["named"]) =>
            {
                self.statements(body)
            }
            StmtKind::Function(function)
                if let [decorator] = &function.decorators[..]
                    && self.is_dace(decorator, &["tasklet", "map", "mapscope"]) =>
            {
                self.decorated(function, decorator, span)
            }
            _ => self.opaque_statement(statement, span),
        }
    }

    /// Whether a decorator, a context or an iterable is one of these names of DaCe, called or not.
    pub(super) fn is_dace(&mut self, expr: &syntax::Expr, names: &[&str]) -> bool {
        let callee = expr.callee();
        let Some(Value::Library(path)) = callee.first_name().and_then(|_| self.outer_value(callee)) else {
            return false;
        };
        path.starts_with("dace.") && path.rsplit('.').next().is_some_and(|last| names.contains(&last))
    }

    fn annotated(&mut self, value: Val, annotation: Option<&ExprRef>, span: Span) -> Val {
        let place = self.evaluator.place_of(self.current().definition);
        let dtype = annotation.and_then(|own| DType::from_name(dtype_name(&self.evaluator.eval(place, own))?));
        match dtype.filter(|_| value.shape().is_some_and(|shape| shape.is_empty())) {
            Some(dtype) => self.converted(value, dtype, span),
            None => value,
        }
    }

    pub(super) fn converted(&mut self, value: Val, dtype: DType, span: Span) -> Val {
        self.read(value, span).map_or(Val::unknown(), |own| {
            Val::Tensor(Tensor { is_weak: false, ..own.map(|element| element.cast(dtype)) })
        })
    }

    fn opaque_statement(&mut self, statement: &Stmt, span: Span) {
        let keyword: String =
            self.text(&statement.range).chars().take_while(|c| c.is_ascii_alphabetic() || *c == '@').collect();
        self.refuse(span, format!("this `{keyword}` statement cannot be run"));
        self.frames.push(Frame::Unsure);
        self.depth += 1;
        statement.values().iter().for_each(|value| _ = self.opaque(value));
        statement.targets().iter().for_each(|target| self.assign(target, Val::unknown()));
        statement.blocks().into_iter().for_each(|block| self.statements(block));
        if let StmtKind::Function(function) = &statement.kind {
            self.gap(GapKind::Callee, function.name.clone(), span, None);
            let text = self.text(&statement.range);
            let named: Vec<_> =
                self.current().bindings.names().filter(|name| words::spells(text, name)).cloned().collect();
            self.use_in_any_way(named.iter(), span);
            self.bind(&function.name, Val::Static(Value::Unknown), false);
        }
        self.leave_block(None);
        self.frames.pop();
    }

    fn choose(&mut self, condition: &ExprRef, then: &[Stmt], otherwise: &[Stmt]) {
        let condition = self.condition(condition);
        match condition.as_truth() {
            Some(truth) => self.statements(if truth { then } else { otherwise }),
            None => {
                let [then, otherwise] = [(true, then), (false, otherwise)]
                    .map(|(holds, body)| self.guarded(&condition, holds, |this| this.statements(body)));
                self.block.push(exact::Stmt::If { condition, then, otherwise });
            }
        }
    }

    pub(super) fn guarded(&mut self, condition: &Expr, holds: bool, work: impl FnOnce(&mut Self)) -> Vec<exact::Stmt> {
        self.frames.push(self.guard(condition, holds));
        self.depth += 1;
        let body = self.nested(work);
        self.leave_block(None);
        self.frames.pop();
        body
    }

    /// Emits what `work` does under a condition.
    pub(super) fn branch(&mut self, condition: Expr, holds: bool, work: impl FnOnce(&mut Self)) {
        let then = self.guarded(&condition, holds, work);
        let condition = if holds { condition } else { condition.unary(UnaryOp::Not) };
        self.block.extend((!then.is_empty()).then(|| exact::Stmt::If { condition, then, otherwise: Vec::new() }));
    }

    fn leave_function(&mut self, value: Option<&syntax::Expr>, statement: &Stmt, span: Span) {
        let value = value.map_or(Val::Static(Value::None), |value| self.expression(value));
        let Activation { function, exit: label, result, .. } = self.current();
        let (label, is_last) = (*label, function.body.last().is_some_and(|last| last.range == statement.range));
        let result = match result.clone() {
            None if is_last => value,
            earlier => self.keep_result(earlier, value, span),
        };
        self.current_mut().result = Some(result);
        self.block.extend((!is_last).then_some(exact::Stmt::Leave(label)));
    }

    /// Copies a value into the variables that all of a function's returns share.
    fn keep_result(&mut self, earlier: Option<Val>, value: Val, span: Span) -> Val {
        match (earlier, value) {
            (None, Val::Tuple(items)) => {
                Val::Tuple(items.into_iter().map(|item| self.keep_result(None, item, span)).collect())
            }
            (Some(Val::Tuple(kept)), Val::Tuple(items)) if kept.len() == items.len() => Val::Tuple(
                kept.into_iter().zip(items).map(|(kept, item)| self.keep_result(Some(kept), item, span)).collect(),
            ),
            (earlier, value) if value.is_none() => earlier.unwrap_or(value),
            (None, value) => self.read(value, span).map_or(Val::unknown(), |own| Val::View(self.stored(own, span))),
            (Some(Val::View(kept)), value)
                if value.dtype().is_none_or(|dtype| kept.dtype.is_float() || !dtype.is_float()) =>
            {
                self.frames.push(Frame::Unsure);
                self.store(&kept, None, value);
                self.frames.pop();
                Val::View(kept)
            }
            (_, value) => {
                self.read(value, span);
                self.refuse(span, "the returns of this function differ in type")
            }
        }
    }
}
