//! Executable statements.

use haloscope_ir::{self as ir, BinaryOp, Counter, Declaration, Name, Role, Span};

use super::designator::{Value, read};
use super::{Lowering, binary, integer, node, unknown};
use crate::Type;
use crate::syntax::{Action, Argument, Category, Control, Expr, ExprKind, Head, Jump, Test};
use crate::unit::{Arm, Construct, Stmt, StmtKind, walk};

impl<'p> Lowering<'p> {
    pub(super) fn body(&mut self) {
        let (routine, body) = (self.routine, &self.routine.get().body);
        for scope in routine.ancestors().filter(|scope| scope.has_body()).collect::<Vec<_>>().into_iter().rev() {
            for definition in scope.statement_functions() {
                let StmtKind::Action(Action::Assign {
                    target: target @ Expr { kind: ExprKind::Apply(_, dummies), .. },
                    ..
                }) = &definition.kind
                else {
                    continue;
                };
                let Some(name) = target
                    .root()
                    .and_then(Expr::name)
                    .filter(|name| scope == routine || !routine.symbols.contains_key(*name))
                else {
                    continue;
                };
                // What it names is referenced, even if nothing calls it.
                let values = dummies
                    .iter()
                    .map(|dummy| Value::of(unknown("", Vec::new(), dummy.value.span), Type::default()))
                    .collect();
                (self.statement, self.inlined_calls) = (definition.span, 0);
                self.nested(|lowering| _ = (scope == routine).then(|| lowering.statement_function(definition, values)));
                self.statement_functions.insert(name.clone(), definition);
            }
        }
        walk(body, &mut |statement| {
            if let StmtKind::Action(action) = &statement.kind {
                self.targets.extend(action.labels());
            }
        });
        self.statements(&body[routine.statement_functions().len()..]);
    }

    fn statements(&mut self, body: &'p [Stmt]) {
        for statement in body {
            (self.statement, self.inlined_calls) = (statement.span, 0);
            if let Some(label) = statement.label.filter(|label| self.targets.contains(&label.number)) {
                self.passed_labels.insert(label.number);
                self.pointing.clear();
                self.emit(ir::StmtKind::Label);
            }
            if !self.is_exclusive
                && statement.within.iter().any(|&directive| self.routine.directives[directive].is_exclusive())
            {
                self.is_exclusive = true;
                let inner = self.nested(|lowering| lowering.one(statement));
                self.is_exclusive = false;
                self.emit(ir::StmtKind::Exclusive(inner));
            } else {
                self.one(statement);
            }
        }
    }

    fn one(&mut self, statement: &'p Stmt) {
        match &statement.kind {
            StmtKind::Action(action) => self.action(action),
            StmtKind::Directive(_) => {}
            StmtKind::Construct(construct) => {
                let (aliases, before) = (self.aliases.len(), self.pointing.clone());
                if construct.head.is_loop() {
                    self.forget_repointed(construct);
                }
                self.constructs.push((construct.name.clone(), construct.head.is_loop(), false));
                self.construct(statement, construct);
                self.aliases.truncate(aliases);
                if !matches!(construct.head, Head::Associate(_) | Head::Block(_)) {
                    self.pointing.retain(|pointer, _| before.contains_key(pointer));
                    self.forget_repointed(construct);
                }
                if self.constructs.pop().is_some_and(|(.., is_left)| is_left) {
                    self.emit(ir::StmtKind::Label);
                }
            }
        }
    }

    /// A construct may or may not run, and a loop runs after itself.
    fn forget_repointed(&mut self, construct: &Construct) {
        let mut repoints = false;
        for arm in if self.pointing.is_empty() { &[][..] } else { &construct.arms } {
            walk(&arm.body, &mut |statement| {
                let (StmtKind::Action(Action::Point { pointer, .. }), kernel) = (&statement.kind, &self.result.kernel)
                else {
                    repoints |= matches!(statement.kind, StmtKind::Action(Action::Memory { .. }));
                    return;
                };
                self.pointing.retain(|&var, _| pointer.root().and_then(Expr::name) != Some(&kernel[var].name));
            });
        }
        if repoints {
            self.pointing.clear();
        }
    }

    fn action(&mut self, action: &'p Action) {
        let span = self.statement;
        match action {
            Action::Assign { target, value } => {
                let (value, target) = (self.expression(value), self.target(target));
                if let Some(access) = target.access().filter(|_| target.own.may_define_assignment(&value.own)) {
                    self.defined_operator(&"=".into(), span);
                    self.emit(ir::StmtKind::Opaque { reads: vec![access.clone()], writes: Vec::new() });
                }
                self.store(target, value.expr);
            }
            Action::Point { pointer, target } => self.point(pointer, target),
            Action::Call { callee, arguments, list } => {
                let call = self.call(callee, arguments, Some(*list), span).expr;
                self.emit(ir::StmtKind::Evaluate(call));
            }
            Action::InputOutput { verb, controls, items } => self.input_output(verb, controls, items),
            Action::Memory { verb, arguments } => self.memory(verb, arguments),
            Action::Jump(jump, choices) => {
                choices.iter().for_each(|choice| self.evaluate(choice));
                self.jump(jump, !choices.is_empty());
            }
            Action::Continue => {}
        }
    }

    /// What is assigned to is a variable, even where its declaration is missing.
    pub(super) fn target(&mut self, target: &Expr) -> Value<'p> {
        match &target.kind {
            ExprKind::Apply(array, subscripts) if array.name().is_some() => {
                let array = self.expression(array);
                self.subscript(array, subscripts, target.span)
            }
            _ => self.expression(target),
        }
    }

    pub(super) fn evaluate(&mut self, expr: &Expr) {
        let value = self.expression(expr).expr;
        self.emit(ir::StmtKind::Evaluate(value));
    }

    pub(super) fn store(&mut self, target: Value<'p>, value: ir::Expr) {
        let span = target.expr.span;
        match target.expr.kind {
            ir::ExprKind::Read(target) => self.emit(ir::StmtKind::Assign { target: *target, value }),
            other => self.emit(ir::StmtKind::Evaluate(unknown("", vec![node(other, span), value], span))),
        }
    }

    fn point(&mut self, pointer: &Expr, target: &Expr) {
        // In `p(0:) => a`, the list gives bounds, and selects nothing.
        let (pointer, bounds) = match &pointer.kind {
            ExprKind::Apply(inner, bounds) => (&**inner, &bounds[..]),
            _ => (pointer, &[][..]),
        };
        bounds.iter().for_each(|bound| self.evaluate(&bound.value));
        let (target, pointer) = (self.expression(target), self.reference(pointer));
        let (target, Some(access)) = (self.fixed(target), pointer.access().cloned()) else { return };
        self.pointing.remove(&access.var);
        if let Some(pointee) = target.access().cloned() {
            let is_local = self.result.kernel[access.var].role == Role::Temporary;
            self.var(access.var).declared.targets.push(pointee.var);
            self.var(pointee.var).declared.is_aliased = true;
            if !is_local || self.routine.children().any(|child| child.has_body()) {
                // Others can use the pointer, where this routine does not see it.
                self.emit(ir::StmtKind::Opaque { reads: vec![pointee.clone()], writes: vec![pointee] });
            } else if bounds.is_empty() {
                self.pointing.insert(access.var, target);
            }
        }
        self.emit(ir::StmtKind::Allocate(access));
    }

    fn memory(&mut self, verb: &str, arguments: &[Argument]) {
        let span = self.statement;
        let source =
            arguments.iter().any(|argument| argument.keyword.as_ref().is_some_and(|keyword| keyword.name == "source"));
        for Argument { keyword, value } in arguments {
            match (keyword.as_ref().map(|keyword| keyword.name.as_str()), &value.kind) {
                (Some("source"), _) => self.evaluate(value),
                (Some("mold"), _) => _ = self.expression(value),
                (Some(_), _) => {
                    let status = self.target(value);
                    self.store(status, unknown("", Vec::new(), span));
                }
                (None, kind) => {
                    let (object, bounds) = match kind {
                        ExprKind::Apply(object, bounds) if verb == "allocate" => (&**object, &bounds[..]),
                        _ => (value, &[][..]),
                    };
                    let section = |bound: &Argument| {
                        let [lower, upper] =
                            bound.value.as_bounds().map(|bound| bound.map(|bound| self.expression(bound).expr));
                        node(ir::ExprKind::Section(Box::new([lower.or(Some(integer(1, span))), upper, None])), span)
                    };
                    let (mut sections, object): (Vec<_>, _) =
                        (bounds.iter().map(section).collect(), self.reference(object));
                    if let Some(mut access) = object.access().cloned() {
                        self.pointing.remove(&access.var);
                        if access.indices.is_empty()
                            && self.result.kernel[access.var].declared.shape.len() == sections.len()
                        {
                            access.indices = std::mem::take(&mut sections);
                        }
                        sections.into_iter().for_each(|section| self.emit(ir::StmtKind::Evaluate(section)));
                        self.emit(ir::StmtKind::Allocate(access));
                    }
                    if source {
                        self.store(object, unknown("", Vec::new(), span));
                    }
                }
            }
        }
    }

    pub(super) fn jump(&mut self, jump: &Jump, is_choice: bool) {
        let lowered = match jump {
            Jump::Return => ir::Jump::Return,
            Jump::Stop => ir::Jump::Stop,
            Jump::Goto(labels) => {
                ir::Jump::Goto { may_go_back: labels.iter().any(|label| self.passed_labels.contains(label)) }
            }
            Jump::Cycle(name) | Jump::Exit(name) => {
                let is_it = |(own, is_loop, _): &(Option<Name>, bool, bool)| {
                    if name.is_some() { own == name } else { *is_loop }
                };
                let Some(position) = self.constructs.iter().rposition(is_it) else {
                    return self.gap(ir::GapKind::Statement, "this has no loop to leave", self.statement);
                };
                let depth = self.constructs[position + 1..].iter().filter(|(_, is_loop, _)| *is_loop).count();
                match (jump, &mut self.constructs[position]) {
                    (Jump::Cycle(_), _) => ir::Jump::Next(depth),
                    (_, (_, true, _)) => ir::Jump::Leave(depth),
                    (_, (.., is_left)) => {
                        *is_left = true;
                        ir::Jump::Goto { may_go_back: false }
                    }
                }
            }
        };
        let span = self.statement;
        let kind = ir::StmtKind::Jump(lowered);
        if is_choice && matches!(jump, Jump::Goto(_)) {
            self.emit(ir::StmtKind::If {
                condition: unknown("", Vec::new(), span),
                then: vec![ir::Stmt { kind, span }],
                otherwise: Vec::new(),
            });
        } else {
            self.emit(kind);
        }
    }

    fn construct(&mut self, statement: &'p Stmt, construct: &'p Construct) {
        let body = construct.arms.first().map_or(&[][..], |arm| &arm.body);
        match &construct.head {
            Head::If | Head::Where => self.arms(&construct.head, &construct.arms.iter().collect::<Vec<_>>(), None),
            Head::Case(selector) | Head::Type(_, selector) => {
                let selector = self.expression(selector);
                let selector = self.fixed(selector);
                let mut arms: Vec<_> = construct.arms.iter().collect();
                arms.sort_by_key(|arm| matches!(arm.test, Test::Always));
                self.arms(&construct.head, &arms, Some(&selector));
            }
            Head::Associate(pairs) => {
                let values: Vec<_> = pairs.iter().map(|(_, selector)| self.expression(selector)).collect();
                for ((name, _), value) in pairs.iter().zip(values) {
                    let value = self.fixed(value);
                    self.aliases.push((name.name.clone(), value));
                }
                self.statements(body);
            }
            Head::Block(index) => {
                let (outer, block) = (self.scope, self.scope.at(*index));
                let aliases = self.aliases.clone();
                self.aliases.hide(|name| block.symbols.contains_key(name));
                self.declare_locals(block);
                self.scope = block;
                self.statements(body);
                (self.scope, self.aliases) = (outer, aliases);
            }
            Head::Critical => {
                let inner = self.nested(|lowering| lowering.statements(body));
                self.emit(ir::StmtKind::Exclusive(inner));
            }
            Head::Do(control) => {
                let (counter, open) = (control.as_ref().map(|control| self.counter(control)), self.counters.len());
                self.counters.extend(counter.as_ref().map(|counter| counter.var));
                let body = self.nested(|lowering| {
                    if let Some(Arm { test: Test::Condition(condition), .. }) = construct.arms.first() {
                        let (condition, span) = (lowering.expression(condition).expr, statement.span);
                        lowering.emit(ir::StmtKind::If {
                            condition,
                            then: Vec::new(),
                            otherwise: vec![ir::Stmt { kind: ir::StmtKind::Jump(ir::Jump::Leave(0)), span }],
                        });
                    }
                    lowering.statements(body);
                });
                self.counters.truncate(open);
                let parallel = self.parallel(statement, construct);
                self.emit(ir::StmtKind::Loop(Box::new(ir::Loop { counter, parallel, body })));
            }
            Head::Concurrent { controls, .. } => self.concurrent(statement, construct, controls),
        }
    }

    pub(super) fn counter(&mut self, control: &Control) -> Counter {
        let (first, last) = (self.expression(&control.first).expr, self.expression(&control.last).expr);
        let step = control.step.as_ref().map(|step| self.expression(step).expr);
        let index = self.name(&control.index.name, control.index.span).access().map(|access| access.var);
        Counter {
            var: index.unwrap_or_else(|| self.own_index(&control.index.name, control.index.span)),
            first,
            last,
            step,
        }
    }

    /// An index that belongs to its construct alone.
    fn own_index(&mut self, name: &Name, span: Span) -> ir::VarId {
        let own = Type::scalar(Category::Integer, None);
        let var = self.add_var(name.clone(), Role::Carrier, span, &own, Declaration::default());
        self.aliases.push((name.clone(), Value::of(read(var, span), own)));
        var
    }

    /// The loops nest in the order of `controls`, and a `CYCLE` can only mean the innermost.
    fn concurrent(&mut self, statement: &'p Stmt, construct: &'p Construct, controls: &'p [Control]) {
        let Some((control, inner)) = controls.split_first() else {
            return self.arms(&Head::If, &construct.arms.iter().collect::<Vec<_>>(), None);
        };
        self.declared_var(&control.index.name).into_iter().for_each(|var| self.mention(var, control.index.span));
        self.own_index(&control.index.name, control.index.span);
        let counter = Some(self.counter(control));
        let body = self.nested(|lowering| lowering.concurrent(statement, construct, inner));
        let parallel = self.parallel(statement, construct);
        self.emit(ir::StmtKind::Loop(Box::new(ir::Loop { counter, parallel, body })));
    }

    fn arms(&mut self, head: &'p Head, arms: &[&'p Arm], selector: Option<&Value<'p>>) {
        let Some((arm, rest)) = arms.split_first() else { return };
        let span = self.statement;
        let condition = match &arm.test {
            Test::Always => return self.statements(&arm.body),
            Test::Condition(mask) if matches!(head, Head::Where) => {
                unknown(ir::MASK, vec![self.expression(mask).expr], mask.span)
            }
            Test::Condition(condition) => self.expression(condition).expr,
            Test::Cases(cases) => {
                let tests: Vec<_> = cases.iter().filter_map(|case| self.case(case, &selector?.expr)).collect();
                tests
                    .into_iter()
                    .reduce(|either, or| binary(BinaryOp::Or, either, or))
                    .unwrap_or(node(ir::ExprKind::Literal(ir::Scalar::Bool(false)), span))
            }
            Test::Type(_) => unknown("", Vec::new(), span),
        };
        let (aliases, pointing) = (self.aliases.len(), self.pointing.clone());
        if let (Head::Type(alias, _), Test::Type(guard), Some(selector)) = (head, &arm.test, selector) {
            let definition =
                guard.as_ref().and_then(|guard| self.scope.lookup_type(&guard.name)).or(selector.own.definition);
            let own = Type { definition, category: definition.map(|_| Category::Derived), ..selector.own };
            self.aliases.push((alias.name.clone(), Value { own, ..selector.clone() }));
        }
        let then = self.nested(|lowering| lowering.statements(&arm.body));
        self.aliases.truncate(aliases);
        self.pointing = pointing;
        let otherwise = self.nested(|lowering| lowering.arms(head, rest, selector));
        self.emit(ir::StmtKind::If { condition, then, otherwise });
    }

    fn case(&mut self, case: &Expr, selector: &ir::Expr) -> Option<ir::Expr> {
        let mut compare = |operator, bound: &Expr| binary(operator, selector.clone(), self.expression(bound).expr);
        let ExprKind::Section(range) = &case.kind else { return Some(compare(BinaryOp::Equal, case)) };
        let sides = [BinaryOp::GreaterEqual, BinaryOp::LessEqual].into_iter().zip(&**range);
        sides
            .filter_map(|(operator, bound)| Some(compare(operator, bound.as_ref()?)))
            .reduce(|low, high| binary(BinaryOp::And, low, high))
    }
}
