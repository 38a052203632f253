use std::ops::Range;

use haloscope_ir::BinaryOp;
use haloscope_ir::operator::Doubt;
use haloscope_source::words::is_word_part;

use super::flow::Flow;
use super::{Arguments, Holder, Interpreter, Object};
use crate::syntax::{Expr, ExprKind, ExprRef, Operator, Stmt, StmtKind};

impl Interpreter<'_> {
    /// `start` is where the text of the block begins, which is before its first statement if that is broken.
    pub(super) fn block_from(&mut self, mut start: usize, body: &[Stmt]) -> Flow {
        for statement in body {
            let Range { start: own, end } = statement.range;
            let is_simple =
                statement.blocks().is_empty() && !matches!(statement.kind, StmtKind::Function(_) | StmtKind::Class(_));
            let first_inner = statement.blocks().first().and_then(|block| block.first()).map(|inner| inner.range.start);
            self.forget_broken_lines(start..first_inner.unwrap_or(own));
            let is_broken = is_simple && self.forget_broken_lines(own..end);
            start = end;
            match self.spend(1) {
                false => return Flow::Stop,
                true if is_broken => {}
                true => match self.statement(statement) {
                    Flow::Next => {}
                    left => return left,
                },
            }
        }
        Flow::Next
    }

    pub(super) fn block(&mut self, body: &[Stmt]) -> Flow {
        self.block_from(body.first().map_or(0, |first| first.range.start), body)
    }

    /// A broken line may have bound or changed any name in it. Gives whether there is one.
    fn forget_broken_lines(&mut self, range: Range<usize>) -> bool {
        let module = self.frame.module.clone();
        let lines = module
            .damage
            .iter()
            .map(|damage| &damage.line)
            .filter(|line| line.start < range.end && range.start < line.end);
        self.heap.charge(module.damage.len());
        let mut is_broken = false;
        for text in lines.map(|line| module.text(line)) {
            let words = |text: &'_ str| Vec::from_iter(text.split(|c| !is_word_part(c)).map(Into::into));
            for name in words(text) {
                let known = self.scope_of(&name).and_then(|scope| self.heap.get(scope).names.get(&name).cloned());
                known.into_iter().for_each(|object| self.heap.escape(&object));
            }
            let targets = text.split_once('=').map(|(left, _)| left).filter(|left| !left.contains(['(', '[', '.']));
            for name in words(targets.unwrap_or_default()) {
                self.bind(&name, Object::Unknown(Doubt::Anything));
            }
            is_broken = true;
        }
        is_broken
    }

    fn statement(&mut self, statement: &Stmt) -> Flow {
        match &statement.kind {
            StmtKind::Expr(value) => _ = self.eval(value),
            StmtKind::Assign { targets, value: Some(value), .. } => {
                let object = self.held(value, statement, Some(&targets[0]));
                targets.iter().for_each(|target| self.assign(target, object.clone()));
            }
            StmtKind::AugAssign { target, value } => self.augment(target, value),
            StmtKind::If { condition, then, otherwise } => {
                let truth = self.condition(condition);
                return self.branch(truth, |this| this.block(then), |this| this.block(otherwise));
            }
            StmtKind::While { condition, body } => {
                return self.repeat(None, &mut |this, _| match this.condition(condition) {
                    Some(false) => Flow::Stop,
                    _ => this.block(body),
                });
            }
            StmtKind::For { target, iterable, body } => {
                let iterable = self.eval(iterable);
                return self.repeat(Some(&iterable), &mut |this, item| {
                    this.assign(target, item);
                    this.block(body)
                });
            }
            StmtKind::With { items, targets, body } => {
                items.iter().for_each(|item| _ = self.eval(item));
                targets.iter().for_each(|target| self.assign(target, Object::FOREIGN));
                let texts = items.iter().map(|item| self.frame.module.text(&item.range).to_lowercase());
                let expects_errors =
                    { texts }.any(|text| ["raises", "warns", "suppress("].iter().any(|own| text.contains(own)));
                return self.expecting_errors(expects_errors, body);
            }
            StmtKind::Try { body, handlers, rest } => return self.attempt(body, handlers, rest),
            StmtKind::Function(function) => self.define_function(function, &statement.range),
            StmtKind::Class(class) => self.define_class(class),
            StmtKind::Import(imports) => imports.iter().for_each(|import| self.import(import)),
            StmtKind::Return(value) => {
                return Flow::Return(value.as_ref().map_or(Object::NONE, |value| self.held(value, statement, None)));
            }
            StmtKind::Raise => return Flow::Stop,
            StmtKind::Break => return Flow::Break,
            StmtKind::Continue => return Flow::Continue,
            StmtKind::Outer(names) => self.frame.outer.extend_from_slice(names),
            StmtKind::Other { targets, values, body } => {
                values.iter().for_each(|value| _ = self.eval(value));
                targets.iter().for_each(|target| self.assign(target, Object::Unknown(Doubt::Anything)));
                // The cases of a `match` come as one list, so each statement may run or not.
                let each = |this: &mut Self, own| this.branch(None, |this| this.block(own), |_| Flow::Next);
                if !body.is_empty() {
                    return self.repeat(None, &mut |this, _| {
                        body.chunks(1).for_each(|own| _ = each(this, own));
                        Flow::Next
                    });
                }
            }
            StmtKind::Assign { value: None, .. } | StmtKind::Pass => {}
        }
        Flow::Next
    }

    /// Evaluates what a statement assigns or returns. An operator takes its name from that.
    fn held(&mut self, value: &ExprRef, statement: &Stmt, target: Option<&ExprRef>) -> Object {
        let variable = target.and_then(|target| {
            let name = target.last_name()?;
            Some((name.clone(), self.span(&(target.range.end.saturating_sub(name.len())..target.range.end))))
        });
        let holder =
            Holder { value: value.range.clone(), statement: statement.range.clone(), variable: variable.clone() };
        self.frame.holder = (variable.is_some() || target.is_none()).then_some(holder);
        match (self.eval(value), variable) {
            (Object::Operator(operator), Some((name, _))) if self.is_in_own_file() => {
                self.script.names.push((name, operator.clone()));
                Object::Operator(operator)
            }
            (Object::Unknown(doubt), Some((name, _))) => self.defined(&name).unwrap_or(Object::Unknown(doubt)),
            (object, _) => object,
        }
    }

    fn expecting_errors(&mut self, expects_errors: bool, body: &[Stmt]) -> Flow {
        let before = self.frame.expects_errors;
        self.frame.expects_errors |= expects_errors;
        let flow = self.block(body);
        self.frame.expects_errors = before;
        flow
    }

    fn attempt(&mut self, body: &[Stmt], clauses: &[Stmt], last: &[Stmt]) -> Flow {
        let module = self.frame.module.clone();
        let (others, handlers): (Vec<_>, Vec<_>) =
            clauses.iter().partition(|own| module.text(&own.range).starts_with("else"));
        let inside =
            |this: &mut Self, clause: &Stmt| clause.blocks().first().map_or(Flow::Next, |block| this.block(block));
        let is_interrupt = |clause: &&Stmt| module.text(&clause.range).starts_with("except KeyboardInterrupt");
        let succeed = |this: &mut Self| match this.expecting_errors(!handlers.iter().all(is_interrupt), body) {
            Flow::Next => others.first().map_or(Flow::Next, |clause| inside(this, clause)),
            left => left,
        };
        let fail = |this: &mut Self| match handlers[..] {
            [only] => inside(this, only),
            _ => {
                handlers.iter().for_each(|clause| _ = this.branch(None, |this| inside(this, clause), |_| Flow::Next));
                Flow::Next
            }
        };
        // Without what it imports, there would be nothing to analyze.
        let imports = matches!(body.first(), Some(Stmt { kind: StmtKind::Import(_), .. }));
        let flow = self.branch((handlers.is_empty() || imports).then_some(true), succeed, fail);
        last.iter().for_each(|clause| _ = inside(self, clause));
        flow
    }

    fn augment(&mut self, target: &Expr, value: &ExprRef) {
        if let ExprKind::Binary(op @ (Operator::Shared(BinaryOp::Add) | Operator::BitOr), _, right) = &value.kind
            && target.first_name().is_some()
            && let object @ (Object::List(_) | Object::Dict(_)) = self.eval(target)
        {
            let added = self.argument(right);
            let method = if *op == Operator::BitOr { "update" } else { "extend" };
            self.container_method(&object, method, &Arguments::of(vec![added], self.span(&value.range)));
        } else {
            let object = self.eval(value);
            self.assign(target, object);
        }
    }

    pub(super) fn assign(&mut self, target: &Expr, value: Object) {
        match &target.kind {
            ExprKind::Name(name) => self.bind(name, value),
            ExprKind::Tuple(parts) | ExprKind::List(parts) => self.unpack(parts, &value),
            ExprKind::Attribute(object, name) => {
                let object = self.eval(object);
                self.set_attribute(&object, name, value);
            }
            ExprKind::Subscript(object, key) => {
                let (object, key) = (self.eval(object), self.eval(key));
                self.set_item(&object, key, value);
            }
            _ => target.for_each_child(&mut |part| self.assign(part, value.clone())),
        }
    }

    fn unpack(&mut self, parts: &[ExprRef], value: &Object) {
        let star = parts.iter().position(|part| matches!(part.kind, ExprKind::Starred(_)));
        let items = match (self.items(value), star) {
            (Ok(items), None) if items.len() == parts.len() => items,
            (Ok(mut items), Some(star)) if items.len() + 1 >= parts.len() => {
                let rest = items.drain(star..star + items.len() + 1 - parts.len()).collect();
                items.insert(star, self.heap.list(rest, None));
                items
            }
            _ => vec![Object::Unknown(self.heap.doubt(value)); parts.len()],
        };
        parts.iter().zip(items).for_each(|(part, item)| self.assign(part, item));
    }
}
