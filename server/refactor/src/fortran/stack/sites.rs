//! The calls in some statements, with what their arguments are in terms of the values before those statements.

use std::cell::LazyCell;
use std::rc::Rc;

use haloscope_fortran::syntax::{Action, Expr, ExprKind, Head, Jump};
use haloscope_fortran::unit::{Stmt, StmtKind, walk};
use haloscope_fortran::{CallSite, ScopeRef};
use haloscope_ir::Name;
use rpds::RedBlackTreeMap;
use rustc_hash::FxHashMap;

use super::outline::Outline;
use super::term::{Counter, Term};
use super::translate::{Translator, Value};
use super::writes::{Write, Written, components};

#[derive(Clone)]
pub(super) struct Site<'p> {
    pub statement: &'p Stmt,
    pub call: &'p CallSite,
    pub callee: ScopeRef<'p>,
    /// By the keys of the callee's dummies.
    values: FxHashMap<Name, Value<'p>>,
    /// The caller's scalars whose values are known.
    assigned: RedBlackTreeMap<Name, Term>,
    written: Written,
    /// The program may well not get here.
    pub is_conditional: bool,
    /// The constructs around it, outermost first, each with its counter.
    pub nest: Vec<(&'p Stmt, Option<Term>)>,
}

impl Site<'_> {
    /// A term of the callee's, as the caller sees it.
    pub fn substitute(&self, term: &Term) -> Option<Term> {
        self.bind(term).filter(|term| term.is_small() && self.is_steady(term))
    }

    pub fn is_steady(&self, term: &Term) -> bool {
        self.written.spares(term)
    }

    /// The callee's dummies whose argument is `term`.
    pub fn dummies_given(&self, term: &Term) -> Vec<Name> {
        let dummies = self.callee.header.dummies.iter().map(|dummy| dummy.name.clone());
        dummies
            .filter(|name| {
                self.values.get(&self.callee.key(name)).is_some_and(|value| value.term.as_ref() == Some(term))
            })
            .collect()
    }

    fn bind(&self, term: &Term) -> Option<Term> {
        let given =
            |term: &Term| if let Term::Variable(variable) = term { self.values.get(&variable.key) } else { None };
        match (term, given(term)) {
            (_, Some(value)) => value.term.clone().filter(|_| value.extents.is_empty()),
            (Term::Variable(variable), _) if let Some(value) = self.assigned.get(&variable.key) => Some(value.clone()),
            (Term::Bound(function, array, dimension), _) if given(array).is_some() => {
                given(array)?.extents.get(*dimension).filter(|_| *function == "size")?.clone()
            }
            (Term::Element(array, subscripts), _) if given(array).is_some() => {
                // Only between vectors are the indices the same on both sides.
                let vector =
                    given(array).filter(|value| value.extents.len() == 1 && subscripts.len() == 1)?.term.clone()?;
                Some(Term::Element(Rc::new(vector), vec![self.bind(&subscripts[0])?]))
            }
            _ => {
                let bound = term.map(&mut |part| self.bind(part))?;
                let known = bound
                    .plain_path()
                    .filter(|_| matches!(bound, Term::Member(..)))
                    .and_then(|path| self.assigned.get(&*path));
                Some(known.cloned().unwrap_or(bound))
            }
        }
    }
}

pub(super) struct Walker<'a, 'p> {
    routine: ScopeRef<'p>,
    outline: &'a Outline<'p>,
    names: Translator<'p>,
    written: Written,
    /// Assignments to these are not followed.
    untracked: Written,
    pub is_driver: bool,
    /// The branch in which the sizes are worked out.
    branch: Option<u32>,
    is_conditional: bool,
    nest: Vec<(&'p Stmt, Option<Term>)>,
    sites: Vec<Site<'p>>,
}

impl<'a, 'p> Walker<'a, 'p> {
    /// `untracked` may be written in ways that the statements of this configuration do not show.
    pub fn new(routine: ScopeRef<'p>, outline: &'a Outline<'p>, untracked: Written) -> Walker<'a, 'p> {
        Walker {
            routine,
            outline,
            names: Translator::new(routine),
            written: untracked.clone(),
            untracked,
            is_driver: false,
            branch: routine.branch,
            is_conditional: false,
            nest: Vec::new(),
            sites: Vec::new(),
        }
    }

    /// Takes up the names of a construct that holds the statements to come.
    pub fn enter(&mut self, statement: &'p Stmt) {
        let Some(construct) = statement.construct() else { return };
        let writes = &self.outline.writes;
        self.open(&construct.head, || construct.arms.iter().flat_map(|arm| writes.within(&arm.body)).collect());
    }

    pub fn sites(mut self, body: &'p [Stmt]) -> Vec<Site<'p>> {
        let mut has_goto = false;
        walk(body, &mut |statement| {
            has_goto |= matches!(&statement.kind, StmtKind::Action(action) if !action.labels().is_empty())
        });
        if has_goto {
            self.untracked.extend(self.outline.writes.within(body));
            (self.written, self.is_conditional) = (self.untracked.clone(), true);
        }
        if let ([only], true) = (body, self.is_driver) {
            self.branch = only.branch;
        }
        self.block(body);
        self.sites
    }

    /// An alias keeps what its selector was, so the selector counts only if nothing `inside` changes it.
    fn open(&mut self, head: &'p Head, inside: impl FnOnce() -> Written) {
        let inside = LazyCell::new(inside);
        let pairs = match head {
            Head::Associate(pairs) => pairs.iter().map(|(name, selector)| (&name.name, Some(selector))).collect(),
            Head::Type(name, _) => vec![(&name.name, None)],
            Head::Concurrent { controls, .. } => controls.iter().map(|control| (&control.index.name, None)).collect(),
            Head::Block(index) => {
                let block = self.routine.at(*index);
                self.names.aliases.retain(|(name, _)| !block.symbols.contains_key(name));
                // Its arrays take their bounds where it starts, and not on entry to the routine.
                self.names.aliases.extend(
                    block
                        .symbols
                        .iter()
                        .filter(|(_, symbol)| symbol.shape.is_some())
                        .map(|(name, _)| (name.clone(), Value::default())),
                );
                self.names.scope = block;
                Vec::new()
            }
            _ => Vec::new(),
        };
        let select = |selector: Option<&Expr>| {
            let is_named = matches!(selector?.kind, ExprKind::Name(_) | ExprKind::Member(..));

            let mut value =
                if is_named { self.names.without_values().value(selector?) } else { self.names.value(selector?) }?;
            let is_fixed = |term: &Term| {
                term.path().is_some() && !term.any(&|part| matches!(part, Term::Element(..))) || inside.spares(term)
            };
            value.term = value.term.filter(is_fixed);
            value.extents.iter_mut().for_each(|extent| *extent = extent.take().filter(|extent| inside.spares(extent)));
            Some(value)
        };
        let values: Vec<_> =
            pairs.into_iter().map(|(name, selector)| (name.clone(), select(selector).unwrap_or_default())).collect();
        self.names.aliases.extend(values);
    }

    fn write<'w>(&mut self, writes: impl IntoIterator<Item = &'w Write>) {
        for write in writes {
            let parts: Vec<_> = components(&self.names.assigned, &write.path).cloned().collect();
            parts.iter().chain([&write.path]).for_each(|key| _ = self.names.assigned.remove_mut(key));
            self.written.extend([write]);
        }
    }

    fn assign(&mut self, key: Option<Name>, value: Option<Term>) {
        if let Some((key, value)) = key.filter(|key| !self.untracked.holds(key)).zip(value) {
            self.names.assigned.insert_mut(key, value);
        }
    }

    fn block(&mut self, body: &'p [Stmt]) {
        let writes = &self.outline.writes;
        for statement in body {
            match &statement.kind {
                StmtKind::Action(Action::Assign { target, value }) => {
                    let key = match &target.kind {
                        ExprKind::Name(name) => self.names.integer_key(name),
                        ExprKind::Member(..) => self.names.member_key(target),
                        _ => None,
                    };
                    let term =
                        key.as_ref().and_then(|_| self.names.scalar(value)).filter(|_| self.names.is_integer(value));
                    self.write(writes.at(statement));
                    self.assign(key, term);
                }
                StmtKind::Action(Action::Call { callee, arguments, .. }) => {
                    self.write(writes.before_call(statement));
                    self.call(statement, callee, &arguments.iter().map(|argument| &argument.value).collect::<Vec<_>>());
                    self.write(writes.at(statement));
                }
                StmtKind::Construct(_) => self.construct(statement),
                other => {
                    self.is_conditional |=
                        matches!(other, StmtKind::Action(Action::Jump(jump, _)) if !matches!(jump, Jump::Stop));
                    self.write(writes.at(statement));
                }
            }
        }
    }

    fn call(&mut self, statement: &'p Stmt, name: &Expr, arguments: &[&Expr]) {
        let mut calls = self.outline.calls_in(statement);
        let Some(call) = calls.find(|call| call.name_span == name.span && call.candidates.len() == 1) else { return };
        let callee = self.routine.program.scope(call.candidates[0]);
        let mut values: FxHashMap<_, _> =
            callee.header.dummies.iter().map(|dummy| (callee.key(&dummy.name), Value::default())).collect();
        for (argument, (_, position)) in arguments.iter().zip(&call.arguments) {
            let Some(dummy) = position.and_then(|position| callee.header.dummies.get(position)) else { continue };
            let mut value = self.names.value(argument).unwrap_or_default();
            // The dummy numbers the elements from its own lower bound.
            value.term = value.term.filter(|_| {
                callee.symbols[&dummy.name].shape.iter().flatten().all(|dimension| dimension.as_bounds()[0].is_none())
            });
            values.insert(callee.key(&dummy.name), value);
        }
        self.sites.push(Site {
            statement,
            call,
            callee,
            values,
            assigned: self.names.assigned.clone(),
            written: self.written.clone(),
            is_conditional: self.is_conditional || statement.branch != self.branch,
            nest: self.nest.clone(),
        });
    }

    fn construct(&mut self, statement: &'p Stmt) {
        let Some(construct) = statement.construct() else { return };
        let (writes, outer, was_conditional) = (&self.outline.writes, self.names.clone(), self.is_conditional);
        let inside: Vec<_> = construct.arms.iter().flat_map(|arm| writes.within(&arm.body)).collect();
        let counter = if let Head::Do(Some(control)) = &construct.head { Some(control) } else { None };
        let term = counter.and_then(|control| {
            let step = control.step.as_ref().map_or(Some(Term::Integer(1)), |step| self.names.scalar(step))?;
            let bounds = [self.names.scalar(&control.first)?, self.names.scalar(&control.last)?, step];
            Some(Term::Counter(Rc::new(Counter {
                span: statement.span,
                name: control.index.name.clone(),
                bounds,
                is_certain: self.is_driver && !self.is_conditional,
            })))
        });
        self.write(writes.at(statement));
        self.open(&construct.head, || inside.iter().collect());
        if construct.head.is_loop() {
            self.write(&inside);
        }
        counter.into_iter().for_each(|control| self.assign(self.names.integer_key(&control.index.name), term.clone()));
        let is_sequence = matches!(construct.head, Head::Associate(_) | Head::Block(_));
        // The driver tests whether a parallel loop has iterations before it works a size out.
        let is_guarded = term.is_some()
            && construct.directives.iter().any(|&index| self.routine.directives[index].spreads_iterations());
        let (assigned, written, mut jumps) = (self.names.assigned.clone(), self.written.clone(), false);
        self.nest.push((statement, term));
        for arm in &construct.arms {
            (self.names.assigned, self.written) = (assigned.clone(), written.clone());
            self.is_conditional = was_conditional || !is_sequence && !is_guarded;
            self.block(&arm.body);
            walk(&arm.body, &mut |inner| {
                jumps |= matches!(&inner.kind, StmtKind::Action(Action::Jump(jump, _)) if !matches!(jump, Jump::Stop))
            });
        }
        self.nest.pop();
        (self.names, self.written, self.is_conditional) = (outer, written, was_conditional || jumps);
        self.write(writes.at(statement).chain(&inside));
    }
}
