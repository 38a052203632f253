//! The walk that finds a module's scopes and their bindings.

use std::ops::Range;
use std::sync::Arc;

use haloscope_ir::Name;
use haloscope_ir::allowance::checkpoint;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Binding, Exit, ExitKind, Guard, GuardKind, Owner, Scope, ScopeId, Source};
use crate::gtscript;
use crate::syntax::{Argument, ArgumentKind, Expr, ExprKind, ExprRef, Stmt, StmtKind};

/// Functions and methods that change no argument. `update` has a [`Source`] of its own.
const READERS: [&str; 11] =
    ["print", "len", "dict", "asdict", "vars", "get", "copy", "items", "keys", "values", "update"];

pub(crate) fn collect(body: &[Stmt], length: usize) -> Vec<Scope> {
    let mut collector = Collector { scopes: Vec::new(), current: 0, guard: None, outer: FxHashSet::default() };
    collector.scope(Owner::Module, None, 0..length, body);
    collector.scopes
}

struct Collector {
    scopes: Vec<Scope>,
    current: ScopeId,
    guard: Option<Arc<Guard>>,
    /// The names that the current function declares `global` or `nonlocal`.
    outer: FxHashSet<Name>,
}

fn extent(block: &[Stmt]) -> Range<usize> {
    block.first().zip(block.last()).map_or(0..0, |(first, last)| first.range.start..last.range.end)
}

impl Collector {
    fn scope(&mut self, owner: Owner, parent: Option<ScopeId>, range: Range<usize>, body: &[Stmt]) -> ScopeId {
        let (id, start) = (self.scopes.len(), range.start);
        let (bindings, volatile, shared, patched) = Default::default();
        self.scopes.push(Scope {
            owner,
            parent,
            range,
            bindings,
            assignments: FxHashMap::default(),
            exits: Vec::new(),
            volatile,
            shared,
            patched,
            calls: Vec::new(),
        });
        let saved = (std::mem::replace(&mut self.current, id), self.guard.take(), std::mem::take(&mut self.outer));
        if let Some(function) = self.scopes[id].function().cloned() {
            for parameter in &function.parameters {
                self.bind(&parameter.name, &(start..start), Source::Parameter);
            }
        }
        self.block(body);
        self.mark_shared(id);
        self.scopes[id].list_assignments();
        (self.current, self.guard, self.outer) = saved;
        id
    }

    fn mark_shared(&mut self, id: ScopeId) {
        let (mut aliased, mut outer) = (Vec::new(), Vec::new());
        for (name, bindings) in &self.scopes[id].bindings {
            if bindings.iter().all(|binding| binding.source.is_in_place()) {
                outer.push(name.clone());
            } else if bindings.iter().any(|binding| binding.source.is_in_place()) {
                aliased.extend(bindings.iter().filter_map(|binding| match &binding.source {
                    Source::Value { value, .. } => value.name().cloned(),
                    _ => None,
                }));
            }
        }
        // A dictionary that holds another goes stale when that one changes.
        let all = &self.scopes[id].bindings;
        let last_change = |bindings: &[Binding]| {
            bindings.iter().filter(|binding| binding.source.is_in_place()).map(|binding| binding.range.start).max()
        };
        let last_changes: FxHashMap<_, _> =
            all.iter().filter_map(|(name, bindings)| Some((name, last_change(bindings)?))).collect();
        let changes_after = |part: &ExprRef, at: usize| {
            part.name().and_then(|name| last_changes.get(name)).is_some_and(|&last| last > at)
        };
        let holds_changing = |binding: &Binding| match &binding.source {
            Source::Value { value, .. } if let ExprKind::Dict(entries) = &value.kind => {
                entries.iter().any(|(key, part)| key.is_some() && changes_after(part, binding.range.start))
            }
            Source::Value { value, .. } => changes_after(value, binding.range.start),
            _ => false,
        };
        let holders: Vec<_> = all
            .iter()
            .filter(|(_, bindings)| bindings.iter().any(holds_changing))
            .map(|(name, _)| name.clone())
            .collect();
        self.scopes[id].shared.extend(holders.into_iter().chain(aliased.iter().cloned()));
        outer.extend(aliased);
        let mut around = self.scopes[id].parent;
        while let Some(id) = around {
            self.scopes[id].shared.extend(outer.iter().cloned());
            around = self.scopes[id].parent;
        }
    }

    fn bind(&mut self, name: &Name, range: &Range<usize>, source: Source) {
        checkpoint();
        if self.outer.contains(name) && !source.is_in_place() {
            let mut scope = Some(self.current);
            while let Some(id) = scope {
                self.scopes[id].volatile.insert(name.clone());
                scope = self.scopes[id].parent;
            }
        }
        let binding = Binding { range: range.clone(), guard: self.guard.clone(), source };
        self.scopes[self.current].bindings.entry(name.clone()).or_default().push(binding);
    }

    fn block(&mut self, body: &[Stmt]) {
        body.iter().for_each(|statement| self.statement(statement));
    }

    fn guarded(&mut self, kind: GuardKind, body: &[Stmt]) {
        let parent = self.guard.clone();
        self.guard = Some(Arc::new(Guard { parent: parent.clone(), range: extent(body), kind }));
        self.block(body);
        self.guard = parent;
    }

    fn exit(&mut self, statement: &Stmt, kind: ExitKind) {
        self.scopes[self.current].exits.push(Exit { at: statement.range.start, guard: self.guard.clone(), kind });
    }

    fn statement(&mut self, statement: &Stmt) {
        let range = &statement.range;
        statement.values().iter().for_each(|value| self.calls(value, false, range));
        match &statement.kind {
            StmtKind::Assign { targets, value: Some(value), .. } => {
                targets.iter().for_each(|target| self.assign(target, value, Vec::new(), range));
                if targets.len() > 1 {
                    self.scopes[self.current].shared.extend(targets.iter().filter_map(|target| target.name().cloned()));
                }
            }
            StmtKind::Assign { value: None, .. } | StmtKind::Break | StmtKind::Continue | StmtKind::Pass => {}
            StmtKind::AugAssign { target, value } => self.assign(target, value, Vec::new(), range),
            StmtKind::Expr(value) => self.call_for_effect(value, range),
            StmtKind::If { condition, then, otherwise } => {
                for (holds, body, other) in [(true, then, otherwise), (false, otherwise, then)] {
                    self.guarded(GuardKind::Branch { condition: condition.clone(), holds, other: extent(other) }, body);
                }
            }
            StmtKind::While { body, .. } => self.guarded(GuardKind::Repeated, body),
            StmtKind::With { targets, body, .. } => {
                targets.iter().for_each(|target| self.bind_unknown(target, range.start));
                self.block(body);
            }
            StmtKind::For { body, .. } | StmtKind::Other { body, .. } => {
                statement.targets().iter().for_each(|target| self.bind_unknown(target, range.start));
                self.guarded(GuardKind::Repeated, body);
            }
            StmtKind::Try { body, handlers, rest } => {
                self.guarded(GuardKind::Attempt, body);
                self.guarded(GuardKind::Handler, handlers);
                self.block(rest);
            }
            StmtKind::Function(function) => {
                let id =
                    self.scope(Owner::Function(function.clone()), Some(self.current), range.clone(), &function.body);
                self.bind(&function.name, range, Source::Definition(id));
            }
            StmtKind::Class(class) => {
                let id = self.scope(Owner::Class(class.clone()), Some(self.current), range.clone(), &class.body);
                self.bind(&class.name, range, Source::Definition(id));
            }
            StmtKind::Import(imports) => {
                for import in imports {
                    let package = || import.module.split('.').next().unwrap_or_default().into();
                    let name = import.alias.clone().or_else(|| import.member.clone()).unwrap_or_else(package);
                    self.bind(&name, &import.range, Source::Import(import.clone()));
                }
            }
            StmtKind::Return(value) => self.exit(statement, ExitKind::Return(value.clone())),
            StmtKind::Raise => self.exit(statement, ExitKind::Raise),
            StmtKind::Outer(names) => self.outer.extend(names.iter().cloned()),
        }
    }

    fn assign(&mut self, target: &Expr, value: &ExprRef, path: Vec<(usize, usize)>, range: &Range<usize>) {
        match &target.kind {
            ExprKind::Name(name) => self.bind(name, range, Source::Value { value: value.clone(), path }),
            ExprKind::Tuple(parts) => {
                for (index, part) in parts.iter().enumerate() {
                    self.assign(part, value, [&path[..], &[(index, parts.len())]].concat(), range);
                }
            }
            ExprKind::Subscript(object, key) if path.is_empty() && object.name().is_some() => {
                let source = Source::SetItem { key: key.clone(), value: value.clone() };
                self.bind(&object.name().cloned().unwrap_or_default(), range, source);
            }
            _ => self.bind_unknown(target, range.end),
        }
    }

    fn bind_unknown(&mut self, target: &Expr, at: usize) {
        match &target.kind {
            ExprKind::Name(name) => self.bind(name, &(at..at), Source::Unknown),
            ExprKind::Attribute(..) | ExprKind::Subscript(..) => self.mutated(target, &(at..at)),
            _ => target.for_each_child(&mut |child| self.bind_unknown(child, at)),
        }
    }

    fn mutated(&mut self, object: &Expr, range: &Range<usize>) {
        match &object.kind {
            ExprKind::Name(name) => self.bind(name, range, Source::Mutation),
            ExprKind::Attribute(inner, name) => {
                if inner.name().is_none_or(|object| object != "self") {
                    self.scopes[0].patched.insert(name.clone());
                }
                self.mutated(inner, range);
            }
            ExprKind::Subscript(inner, _) => self.mutated(inner, range),
            _ => {}
        }
    }

    /// A call whose result is dropped is there to change something.
    fn call_for_effect(&mut self, call: &ExprRef, range: &Range<usize>) {
        let ExprKind::Call(callee, arguments) = &call.kind else { return };
        match (&callee.kind, &arguments[..]) {
            (ExprKind::Attribute(object, method), _) => match object.name() {
                Some(name) if method == "update" => self.bind(name, range, Source::Update(call.clone())),
                _ => self.mutated(object, range),
            },
            (ExprKind::Name(name), [object, ..]) if name == "setattr" => self.mutated(&object.value, range),
            _ => {}
        }
    }

    fn calls(&mut self, expr: &ExprRef, is_nested: bool, statement: &Range<usize>) {
        if let ExprKind::Call(callee, arguments) = &expr.kind {
            self.scopes[self.current].calls.push((expr.clone(), is_nested));
            if !callee.last_name().is_some_and(|name| READERS.contains(&name.as_str()) || gtscript::only_reads(name)) {
                let receiver = if let ExprKind::Attribute(object, _) = &callee.kind { Some(object) } else { None };
                let is_copied =
                    |argument: &&Argument| matches!(argument.kind, ArgumentKind::Splat | ArgumentKind::KeywordSplat);
                let passed =
                    arguments.iter().filter(|argument| !is_copied(argument) && !argument.is_keyword("externals"));
                for name in passed.map(|argument| &argument.value).chain(receiver).filter_map(|value| value.name()) {
                    self.bind(name, statement, Source::Passed);
                }
            }
        }
        let is_nested = is_nested || expr.may_bind_names();
        expr.for_each_child(&mut |child| self.calls(child, is_nested, statement));
    }
}
