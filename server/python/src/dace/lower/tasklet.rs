//! The explicit spelling: tasklets with their memlets, and functions under `@dace.map`.

use haloscope_ir::exact::{self, Expr, ExprKind, Frame, UseKind};
use haloscope_ir::{BinaryOp, DType, GapKind, Name, Span};

use super::Lowering;
use super::value::{Tensor, Val, View};
use crate::syntax::{self, Argument, ExprRef, Function, Operator, Stmt, StmtKind};

/// How a write is combined with what its target holds.
#[derive(Clone)]
pub(super) enum Reducer {
    Overwrite,
    Operator(Operator),
    Function(ExprRef),
}

/// `name << data(volume, reducer)[subset]`, or the same with `>>`.
struct Memlet<'s> {
    name: &'s Name,
    data: &'s ExprRef,
    is_output: bool,
    statement: &'s Stmt,
}

/// A scalar that is written out at the end. A conditional one is written only if it was assigned.
struct Output {
    variable: View,
    target: View,
    is_conditional: bool,
}

fn root(expr: &syntax::Expr) -> Option<&Name> {
    match &expr.kind {
        syntax::ExprKind::Subscript(inner, _)
        | syntax::ExprKind::Call(inner, _)
        | syntax::ExprKind::Attribute(inner, _) => root(inner),
        _ => expr.name(),
    }
}

/// The data, the options and the subset of `data(options)[subset]`.
fn parts(side: &ExprRef) -> (&ExprRef, &[Argument], Option<&ExprRef>) {
    let (head, subset) = match &side.kind {
        syntax::ExprKind::Subscript(head, subset) => (head, Some(subset)),
        _ => (side, None),
    };
    match &head.kind {
        syntax::ExprKind::Call(data, options) => (data, options, subset),
        _ => (head, &[], subset),
    }
}

fn is_always_assigned(body: &[Stmt], name: &Name) -> bool {
    body.iter().any(|statement| match &statement.kind {
        StmtKind::If { then, otherwise, .. } => is_always_assigned(then, name) && is_always_assigned(otherwise, name),
        _ => statement.targets().iter().flat_map(|target| target.elements()).any(|target| root(target) == Some(name)),
    })
}

impl Lowering<'_, '_> {
    /// A memlet between two arrays, outside any tasklet.
    pub(super) fn copy(&mut self, [source, target]: [&ExprRef; 2], span: Span) {
        let [(source, from), (target, to)] = [source, target].map(|side| {
            let (data, options, subset) = parts(side);
            let whole = self.expression(data);
            (subset.into_iter().fold(whole, |whole, subset| self.subscript(whole, subset, span)), options)
        });
        let reducer = to.get(1).or(from.get(1)).map(|function| self.reducer(&function.value));
        // DaCe copies as much as the smaller side names, so a difference in shape is no error of the source.
        self.frames.push(Frame::Unsure);
        match target {
            Val::View(view) => self.store(&View { reducer, span, ..view }, None, source),
            target => {
                self.read(source, span);
                self.overwrite(&target, span);
                self.refuse(span, "this memlet cannot be run");
            }
        }
        self.frames.pop();
    }

    pub(super) fn decorated(&mut self, function: &Function, decorator: &ExprRef, span: Span) {
        if self.is_dace(decorator, &["tasklet"]) {
            return self.tasklet(decorator, &function.body, span);
        }
        let listed = match &decorator.kind {
            syntax::ExprKind::Call(_, arguments) => arguments.first().map(|first| &first.value),
            _ => None,
        };
        let sources = listed
            .into_iter()
            .chain(function.parameters.iter().filter_map(|own| own.annotation.as_ref()).filter(|_| listed.is_none()));
        let ranges: Vec<_> = sources
            .flat_map(
                |own| if let syntax::ExprKind::Subscript(_, ranges) = &own.kind { ranges.elements() } else { &[] },
            )
            .collect();
        if ranges.len() != function.parameters.len() {
            self.refuse(self.span(&function.name_range), "each index of this map needs one range");
            let names: Vec<_> = self.current().bindings.names().cloned().collect();
            self.gap(GapKind::Callee, function.name.clone(), span, None);
            return self.use_in_any_way(names.iter(), span);
        }
        let ranges = function
            .parameters
            .iter()
            .zip(ranges)
            .map(|(own, range)| self.map_range(own.name.clone(), range))
            .collect();
        let is_scope = self.is_dace(decorator, &["mapscope"]);
        self.map(ranges, self.parallelism(decorator, &function.name_range), &mut |this| match is_scope {
            true => this.statements(&function.body),
            false => this.tasklet(decorator, &function.body, span),
        });
    }

    fn memlet<'s>(&self, statement: &'s Stmt) -> Option<Memlet<'s>> {
        let StmtKind::Expr(expr) = &statement.kind else { return None };
        let syntax::ExprKind::Binary(op @ (Operator::ShiftLeft | Operator::ShiftRight), left, right) = &expr.kind
        else {
            return None;
        };
        let points_right = *op == Operator::ShiftRight;
        let is_data = |side: &syntax::Expr| root(side).is_some_and(|name| self.current().bindings.contains(name));
        Some(match (left.name(), right.name()) {
            (Some(name), _) if is_data(right) || !is_data(left) => {
                Memlet { name, data: right, is_output: points_right, statement }
            }
            (_, name) => Memlet { name: name?, data: left, is_output: !points_right, statement },
        })
    }

    pub(super) fn tasklet(&mut self, header: &syntax::Expr, body: &[Stmt], span: Span) {
        let mut memlets = Vec::new();
        syntax::walk(body, &mut |statement| memlets.extend(self.memlet(statement)));
        let options = if let syntax::ExprKind::Call(_, options) = &header.kind { &options[..] } else { &[] };
        let names_cpp = options.iter().any(|own| self.text(&own.value.range).to_lowercase().contains("cpp"));
        let is_text =
            |statement: &Stmt| self.text(&statement.range).trim_start_matches(['r', 'f']).starts_with(['"', '\'']);
        let is_foreign = names_cpp || body.iter().any(is_text) && body.len() == memlets.len() + 1;
        if is_foreign {
            self.refuse(span, "a tasklet in C++ cannot be run");
        }
        self.current_mut().bindings.open_scope();
        let (mut connectors, mut outputs) = (Vec::new(), Vec::new());
        for memlet in &memlets {
            connectors.push((memlet.name, self.connector(memlet, body, &mut outputs)));
        }
        // Its own names hide the variables around it, which it can only reach through memlets.
        let mut assigned = Vec::new();
        syntax::walk(body, &mut |statement| {
            assigned.extend(statement.targets().iter().flat_map(|own| own.elements()).filter_map(|own| own.name()))
        });
        assigned.into_iter().for_each(|name| self.current_mut().bindings.remove(name));
        for (name, value) in connectors {
            let is_owner = value.shape().is_some_and(|shape| shape.is_empty());
            self.bind(name, value, is_owner);
        }
        let was_in_tasklet = std::mem::replace(&mut self.current_mut().is_in_tasklet, true);
        let emitted = self.nested(|this| this.statements(body));
        self.finish_tasklet(emitted, outputs, is_foreign, span);
        self.current_mut().is_in_tasklet = was_in_tasklet;
        self.current_mut().bindings.close_scope();
    }

    fn finish_tasklet(&mut self, mut body: Vec<exact::Stmt>, outputs: Vec<Output>, is_foreign: bool, span: Span) {
        use exact::Stmt::Set;
        fn mark(body: &mut Vec<exact::Stmt>, output: &View, flag: &View) {
            body.iter_mut().flat_map(|own| own.blocks_mut()).for_each(|block| mark(block, output, flag));
            if let Some(at) = body.iter().position(|own| matches!(own, Set { var, .. } if *var == output.var)) {
                body.insert(at, Set { var: flag.var, value: true.into() });
            }
        }
        let flag_of = |output: &Output| {
            let flag = output.is_conditional.then(|| self.stored(Tensor::scalar(false.into()), span))?;
            mark(&mut body, &output.variable, &flag);
            Some(flag.element(&[]))
        };
        let flags: Vec<_> = outputs.iter().map(flag_of).collect();
        self.block.extend(body);
        for (Output { variable, target, .. }, flag) in outputs.into_iter().zip(flags) {
            let value = if is_foreign { Val::unknown() } else { Val::Tensor(variable.tensor()) };
            match flag {
                Some(flag) => self.branch(flag, true, |this| this.store(&target, None, value)),
                None => self.store(&target, None, value),
            }
        }
    }

    /// What a memlet's name stands for in the tasklet's code.
    fn connector(&mut self, memlet: &Memlet<'_>, body: &[Stmt], outputs: &mut Vec<Output>) -> Val {
        let span = self.span(&memlet.statement.range);
        let (data, options, subset) = parts(memlet.data);
        let is_dynamic = options.first().is_some_and(|volume| {
            let text = self.text(&volume.value.range);
            text.starts_with('-') || text.to_lowercase().ends_with("dynamic") || text.ends_with("DYN")
        });
        let reducer = options.get(1).map_or(Reducer::Overwrite, |function| self.reducer(&function.value));
        let whole = self.expression(data);
        let view = match (subset, whole) {
            (_, Val::Tensor(scalar)) if scalar.shape.is_empty() && !memlet.is_output => {
                return Val::View(self.variable(memlet.name, scalar, span));
            }
            (Some(subset), whole) => self.subscript(whole, subset, span),
            (None, whole) => whole,
        };
        let Val::View(view) = view else {
            let kind = match reducer {
                _ if !memlet.is_output => UseKind::Read,
                Reducer::Overwrite => UseKind::Range { is_write: true },
                Reducer::Operator(Operator::Shared(op)) => UseKind::Reduce(Some(op)),
                _ => UseKind::Reduce(None),
            };
            self.record_somewhere(&view.aliases(), kind, span);
            return self.refuse(span, "this memlet cannot be run");
        };
        let is_reduced = !matches!(reducer, Reducer::Overwrite);
        let target = View { span, reducer: memlet.is_output.then_some(reducer), ..view.squeezed() };
        let frames = self.frames.len();
        self.frames.extend(is_dynamic.then_some(Frame::Unsure));
        let value = if !target.axes.is_empty() || memlet.is_output && is_dynamic && is_reduced {
            self.record(&target, UseKind::Range { is_write: memlet.is_output });
            target
        } else if memlet.is_output {
            let variable = self.variable(memlet.name, Tensor::scalar(Expr::number(0, target.dtype)), span);
            let is_conditional = !is_always_assigned(body, memlet.name);
            outputs.push(Output { variable: variable.clone(), target, is_conditional });
            variable
        } else if is_dynamic {
            self.record(&target, UseKind::Range { is_write: false });
            target
        } else {
            self.record(&target, UseKind::Read);
            self.variable(memlet.name, target.tensor(), span)
        };
        self.frames.truncate(frames);
        Val::View(value)
    }

    /// A function of two values, as the operator that it comes to if there is one.
    pub(super) fn reducer(&mut self, function: &ExprRef) -> Reducer {
        use BinaryOp::*;
        let (span, mut combined) = (self.span(&function.range), None);
        let operands = [(); 2].map(|()| self.unknown(DType::Float64, span));
        let refusal = self.refusal.clone();
        self.nested(|this| combined = this.apply_lambda(function, operands.clone()));
        self.refusal = refusal;
        let [old, new] = &operands;
        let are_both = |one: &Expr, other: &Expr| (one, other) == (old, new) || (one, other) == (new, old);
        let op = match combined.as_ref().map(|own| &own.kind) {
            Some(ExprKind::Binary(op @ (Add | Multiply | Min | Max), left, right)) if are_both(left, right) => *op,
            Some(ExprKind::Select(parts))
                if let ExprKind::Binary(op @ (Less | LessEqual | Greater | GreaterEqual), left, right) =
                    &parts[0].kind
                    && are_both(left, right)
                    && are_both(&parts[1], &parts[2]) =>
            {
                if matches!(op, Less | LessEqual) == (**left == parts[1]) {
                    Min
                } else {
                    Max
                }
            }
            _ => return Reducer::Function(function.clone()),
        };
        Reducer::Operator(Operator::Shared(op))
    }

    /// The value of a lambda for scalars.
    pub(super) fn apply_lambda<const N: usize>(&mut self, function: &ExprRef, operands: [Expr; N]) -> Option<Expr> {
        let syntax::ExprKind::Lambda(parameters, body) = &function.kind else { return None };
        let (span, mut value) = (self.span(&function.range), None);
        self.current_mut().bindings.open_scope();
        if parameters.len() == N {
            parameters
                .iter()
                .zip(operands)
                .for_each(|(name, own)| self.bind(name, Val::Tensor(Tensor::scalar(own)), false));
            // The operands may stand for any element, so no statement can be made of them.
            let statements = self.nested(|this| {
                let result = this.expression(body);
                value = this.scalar(result, span);
            });
            value = value.filter(|_| statements.is_empty());
        }
        self.current_mut().bindings.close_scope();
        value.map(|own| own.element)
    }
}
