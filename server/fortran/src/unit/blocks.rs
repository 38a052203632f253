//! Nests the executable statements of a routine, and notes which directives hold each.

use std::sync::Arc;

use haloscope_ir::Span;

use super::{Arm, Construct, FaultKind, Scope, Stmt, StmtKind};
use crate::syntax::{Action, Head, Statement, Test};
use crate::text::{Label, Line};

const MAX_DEPTH: usize = 500;
/// Of all the open constructs together. In a kernel, each arm is nested in the one before.
const MAX_ARMS: usize = 10_000;

#[derive(Default)]
pub(super) struct Blocks {
    open: Vec<Open>,
    /// Directives of two models can interleave, so they do not nest with the constructs.
    within: Arc<[usize]>,
    /// The loop directives that wait for a `DO`, with how many more each takes.
    waiting: Vec<(usize, usize)>,
    /// An `ATOMIC`, which holds the next statement.
    atomic: Option<usize>,
}

struct Open {
    statement: Stmt,
    /// The label that ends a `DO`.
    terminal: Option<u32>,
    /// The directives that end with it.
    owned: Vec<usize>,
}

type Misplaced = (FaultKind, Span, String);

impl Open {
    fn construct(&mut self) -> &mut Construct {
        match &mut self.statement.kind {
            StmtKind::Construct(construct) => construct,
            _ => unreachable!("only constructs are opened"),
        }
    }
}

impl Blocks {
    /// The scope of the innermost `BLOCK`.
    pub fn block_scope(&self) -> Option<usize> {
        self.open
            .iter()
            .rev()
            .find_map(|open| if let Head::Block(scope) = open.statement.construct()?.head { Some(scope) } else { None })
    }

    pub fn directive(&mut self, index: usize, scope: &mut Scope, line: &Line) {
        let directive = &scope.directives[index];
        if directive.is_end {
            // Compilers take `END PARALLEL` for the end of a `PARALLEL LOOP`.
            let is_ended = |other: usize| {
                let other = &scope.directives[other];
                !other.is_end && other.model == directive.model && other.name.starts_with(&*directive.name)
            };
            let region = self
                .within
                .iter()
                .copied()
                .rfind(|&other| is_ended(other) && scope.directives[other].name == directive.name);
            let opening =
                region.or_else(|| (0..index).rfind(|&other| is_ended(other) && !scope.directives[other].is_region()));
            match opening {
                Some(opening) => scope.directives[opening].last = line.span,
                None => scope.has_loose_directive = true,
            }
            self.leave(region.as_slice());
        } else if directive.is_loop() {
            self.waiting.push((index, directive.depth()));
        } else if directive.is_region() {
            self.within = [&self.within[..], &[index]].concat().into();
        } else if directive.name == "atomic" {
            self.atomic = Some(index);
        }
        self.push(self.at(StmtKind::Directive(index), line), scope);
    }

    pub fn statement(&mut self, statement: Statement, scope: &mut Scope, line: &Line) -> Result<(), Misplaced> {
        let misplaced = |message: String| Err((FaultKind::Malformed, line.span, message));
        let waiting = std::mem::take(&mut self.waiting);
        match statement {
            Statement::Construct { .. } if self.open.len() == MAX_DEPTH => {
                return Err((FaultKind::Limit, line.span, "its constructs are nested too deeply".to_owned()));
            }
            Statement::Construct { name, head, test, terminal } => {
                let directives: Vec<_> = waiting.iter().map(|&(index, _)| index).filter(|_| head.is_loop()).collect();
                let owned: Vec<_> = directives.iter().copied().filter(|index| !self.within.contains(index)).collect();
                self.waiting = waiting
                    .into_iter()
                    .filter(|&(_, depth)| head.is_loop() && depth > 1)
                    .map(|(index, depth)| (index, depth - 1))
                    .collect();
                if !owned.is_empty() {
                    self.within = [&self.within[..], &owned].concat().into();
                }
                let arms = if head.keyword() == "select" { Vec::new() } else { vec![Arm { test, body: Vec::new() }] };
                let construct = Construct { head, name, arms, directives, is_inline: false };
                self.open.push(Open {
                    statement: self.at(StmtKind::Construct(Box::new(construct)), line),
                    terminal,
                    owned,
                });
                return Ok(());
            }
            Statement::Arm(..)
                if self.open.iter_mut().map(|open| open.construct().arms.len()).sum::<usize>() >= MAX_ARMS =>
            {
                return Err((FaultKind::Limit, line.span, format!("a construct has more than {MAX_ARMS} arms")));
            }
            Statement::Arm(keyword, test) => {
                match self.open.last_mut().map(Open::construct).filter(|construct| construct.head.keyword() == keyword)
                {
                    Some(construct) => construct.arms.push(Arm { test, body: Vec::new() }),
                    None => {
                        return misplaced(format!(
                            "this belongs in {} `{}` construct",
                            if keyword == "if" { "an" } else { "a" },
                            keyword.to_uppercase()
                        ));
                    }
                }
            }
            Statement::End(keyword) => {
                let keyword = keyword.unwrap_or_default();
                let Some(depth) = self.open.iter_mut().rposition(|open| open.construct().head.keyword() == keyword)
                else {
                    return misplaced(format!("there is no `{}` for this `END` to close", keyword.to_uppercase()));
                };
                let unclosed = (self.open.len() > depth + 1).then(|| self.unclosed()).flatten();
                if line.label().is_some() {
                    self.push(self.at(StmtKind::Action(Action::Continue), line), scope);
                }
                while self.open.len() > depth {
                    self.close(scope, line.span);
                }
                if let Some((span, message)) = unclosed {
                    return Err((FaultKind::Malformed, span, message));
                }
            }
            simple => {
                let mut statement = self.simple(simple, line, line.span);
                statement.label = line.label();
                if let Some(atomic) = self.atomic.take() {
                    statement.within = [&self.within[..], &[atomic]].concat().into();
                }
                self.push(statement, scope);
            }
        }
        while line.label().is_some_and(|label| self.open.last().is_some_and(|open| open.terminal == Some(label.number)))
        {
            self.close(scope, line.span);
        }
        Ok(())
    }

    /// Closes what is still open at the end of the routine, and says what that was.
    pub fn finish(mut self, scope: &mut Scope, last: Span, label: Option<Label>) -> Option<(Span, String)> {
        let unclosed = self.unclosed();
        while !self.open.is_empty() {
            self.close(scope, last);
        }
        scope.has_loose_directive |= !self.within.is_empty();
        if label.is_some() {
            scope.body.push(Stmt {
                kind: StmtKind::Action(Action::Continue),
                span: last,
                last,
                label,
                branch: scope.branch,
                within: self.within,
            });
        }
        unclosed
    }

    fn unclosed(&mut self) -> Option<(Span, String)> {
        let open = self.open.last_mut()?;
        Some((open.statement.span, format!("this `{}` is not closed", open.construct().head.keyword().to_uppercase())))
    }

    fn simple(&self, statement: Statement, line: &Line, span: Span) -> Stmt {
        let kind = match statement {
            Statement::Action(action) => StmtKind::Action(action),
            Statement::Guarded(head, test, inner, inner_span) => {
                let arms = vec![Arm { test, body: vec![self.simple(*inner, line, inner_span)] }];
                StmtKind::Construct(Box::new(Construct {
                    head,
                    name: None,
                    arms,
                    directives: Vec::new(),
                    is_inline: true,
                }))
            }
            _ => StmtKind::Action(Action::Continue),
        };
        Stmt { span, last: span, label: None, ..self.at(kind, line) }
    }

    fn at(&self, kind: StmtKind, line: &Line) -> Stmt {
        Stmt {
            kind,
            span: line.span,
            last: line.span,
            label: line.label(),
            branch: line.branch,
            within: self.within.clone(),
        }
    }

    fn push(&mut self, statement: Stmt, scope: &mut Scope) {
        match self.open.last_mut().map(Open::construct) {
            None => scope.body.push(statement),
            Some(construct) => {
                // Only a directive can stand before the first `CASE`.
                if construct.arms.is_empty() {
                    construct.arms.push(Arm { test: Test::Cases(Vec::new()), body: Vec::new() });
                }
                construct.arms.last_mut().expect("it has an arm").body.push(statement);
            }
        }
    }

    fn leave(&mut self, directives: &[usize]) {
        if !directives.is_empty() {
            self.within = self.within.iter().copied().filter(|index| !directives.contains(index)).collect();
        }
    }

    fn close(&mut self, scope: &mut Scope, last: Span) {
        let Some(mut open) = self.open.pop() else { return };
        open.construct().arms.iter_mut().for_each(|arm| arm.body.shrink_to_fit());
        let Open { statement, owned, .. } = open;
        owned.iter().for_each(|&index| scope.directives[index].last = last);
        self.leave(&owned);
        self.push(Stmt { last, ..statement }, scope);
    }
}
