//! Statements, and the constructs that are no loops.

use haloscope_ir::exact::{Expr, Stmt};
use haloscope_ir::{BinaryOp, Name};

use super::declaration::Declared;
use super::value::Value;
use super::view::View;
use super::{Done, Lowering, Open};
use crate::syntax::{self, Action, ExprKind, Head, Ident, Jump, Test};
use crate::unit::{self, Arm, Construct, StmtKind};

impl<'p> Lowering<'p> {
    pub(super) fn statements(&mut self, body: &'p [unit::Stmt]) -> Done {
        for statement in body {
            self.at(statement.span, |lowering| match &statement.kind {
                StmtKind::Action(action) => lowering.action(action),
                StmtKind::Construct(construct) => lowering.construct(construct),
                StmtKind::Directive(_) => Ok(()),
            })?;
            // The rest cannot be reached, and may use an optional argument that is absent.
            if matches!(self.block.last(), Some(Stmt::Leave(_))) {
                break;
            }
        }
        Ok(())
    }

    fn action(&mut self, action: &'p Action) -> Done {
        match action {
            Action::Assign { target, value } => {
                let (value, target) = (self.value(value)?, self.value(target)?);
                self.assign(&target, &value, None)
            }
            Action::Call { callee, arguments, .. } => match callee.name() {
                Some(name) => self.call(name, arguments).map(drop),
                None => self.unsupported("a procedure that is bound to a type"),
            },
            Action::Jump(jump, choices) => self.jump(jump, choices),
            Action::Continue => Ok(()),
            Action::Point { .. } => self.unsupported("a pointer"),
            Action::InputOutput { verb, .. } | Action::Memory { verb, .. } => {
                self.unsupported(format!("`{}`", verb.to_uppercase()))
            }
        }
    }

    fn jump(&mut self, jump: &Jump, choices: &[syntax::Expr]) -> Done {
        let construct = |name: &Option<Name>| {
            self.frame
                .constructs
                .iter()
                .rfind(|open| if name.is_some() { open.name == *name } else { open.next.is_some() })
        };
        let label = match jump {
            Jump::Return if choices.is_empty() => Some(self.frame.exit),
            Jump::Exit(name) => construct(name).map(|open| open.exit),
            Jump::Cycle(name) => construct(name).and_then(|open| open.next),
            Jump::Return => return self.unsupported("an alternate return"),
            Jump::Stop => return self.unsupported("`STOP`"),
            Jump::Goto(_) => return self.unsupported("`GO TO`"),
        };
        self.block.push(Stmt::Leave(label.ok_or_else(|| self.refusal("this has no loop to leave"))?));
        Ok(())
    }

    fn construct(&mut self, construct: &'p Construct) -> Done {
        let (exit, next, aliases) = (self.label(), self.label(), self.frame.aliases.clone());
        let next_of_loop = construct.head.is_loop().then_some(next);
        self.frame.constructs.push(Open { name: construct.name.clone(), exit, next: next_of_loop });
        let body = construct.arms.first().map_or(&[][..], |arm| &arm.body);
        self.leavable(exit, |lowering| match &construct.head {
            Head::If => lowering.arms(&construct.arms.iter().collect::<Vec<_>>(), None),
            Head::Where => lowering.masked(&construct.arms),
            Head::Case(selector) => {
                let selector = lowering.scalar(selector)?;
                let (selector, mut arms) = (lowering.shared(selector), construct.arms.iter().collect::<Vec<_>>());
                arms.sort_by_key(|arm| matches!(arm.test, Test::Always));
                lowering.arms(&arms, Some(&selector))
            }
            Head::Do(Some(control)) => lowering.counted(control, next, body),
            Head::Do(None) => lowering.conditional(&construct.arms[0], next),
            Head::Concurrent { controls, locals, reduced, is_forall: false } => {
                let locals: Vec<_> = locals.iter().filter(|local| !reduced.contains(local)).collect();
                lowering.concurrent(controls, &locals, &construct.arms[0], next)
            }
            Head::Associate(pairs) => lowering.associated(pairs).and_then(|()| lowering.statements(body)),
            Head::Block(index) => lowering.scoped(*index, body),
            Head::Concurrent { .. } => lowering.unsupported("`FORALL`"),
            Head::Type(..) => lowering.unsupported("`SELECT TYPE` or `SELECT RANK`"),
            Head::Critical => lowering.unsupported("`CRITICAL`"),
        })?;
        self.frame.constructs.pop();
        self.frame.aliases = aliases;
        Ok(())
    }

    pub(super) fn arms(&mut self, arms: &[&'p Arm], selector: Option<&Expr>) -> Done {
        let Some((arm, rest)) = arms.split_first() else { return Ok(()) };
        let condition = match (&arm.test, selector) {
            (Test::Condition(condition), _) => self.condition(condition)?,
            (Test::Cases(cases), Some(selector)) => cases.iter().try_fold(false.into(), |any: Expr, case| {
                self.case(case, selector).map(|matches| any.binary(BinaryOp::Or, matches))
            })?,
            _ => true.into(),
        };
        self.branch(condition, |lowering| lowering.statements(&arm.body), |lowering| lowering.arms(rest, selector))
    }

    fn case(&mut self, case: &'p syntax::Expr, selector: &Expr) -> Done<Expr> {
        let mut compare = |op, bound| self.scalar(bound).and_then(|bound| self.operation(op, selector.clone(), bound));
        let ExprKind::Section(range) = &case.kind else { return compare(BinaryOp::Equal, case) };
        let mut sides = [BinaryOp::GreaterEqual, BinaryOp::LessEqual].into_iter().zip(&**range);
        sides.try_fold(true.into(), |all: Expr, (op, bound)| match bound {
            Some(bound) => compare(op, bound).map(|holds| all.and(holds)),
            None => Ok(all),
        })
    }

    fn associated(&mut self, pairs: &'p [(Ident, syntax::Expr)]) -> Done {
        let mut aliases = Vec::new();
        for (Ident { name, .. }, selector) in pairs {
            let value = match self.value(selector).and_then(|value| self.pinned(value))? {
                Value::View(view @ View { is_whole: false, .. }) if !view.axes.is_empty() => {
                    let from_one = view.axes.iter().map(|_| Declared { lower: 1.into(), upper: None }).collect();
                    Value::View(self.alias(name, from_one, view))
                }
                other => other,
            };
            aliases.push((name.clone(), value));
        }
        self.frame.aliases.extend(aliases);
        Ok(())
    }

    /// A `BLOCK`.
    fn scoped(&mut self, index: usize, body: &'p [unit::Stmt]) -> Done {
        let (outer, block) = (self.frame.scope, self.frame.scope.at(index));
        if !self.frame.aliases.is_empty() && !block.uses.is_empty() {
            return self.unsupported("a `USE` among the names of an `ASSOCIATE`");
        }
        self.frame.aliases.retain(|(name, _)| !block.symbols.contains_key(name));
        self.frame.scope = block;
        let done = self.enter_scope(&mut Self::declare).and_then(|()| self.statements(body));
        self.frame.scope = outer;
        done
    }
}
