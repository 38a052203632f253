//! Where a module's code, and not its comments or strings, spells a name.

use std::ops::Range;

use haloscope_ir::Name;
use haloscope_ir::allowance::checkpoint;
use rustc_hash::FxHashMap;

use crate::Module;
use crate::scope::{Binding, Owner, ScopeId, Source};
use crate::syntax::{self, ExprKind, ExprRef, Stmt, StmtKind};

#[derive(Clone)]
pub(super) struct Mention {
    /// A name, or an attribute.
    pub expr: ExprRef,
    pub scope: ScopeId,
    pub usage: Usage,
}

#[derive(Clone)]
pub(super) enum Usage {
    Called(ExprRef),
    /// With the value's place, where it alone takes all of that.
    Assigned(Option<Range<usize>>),
    Other,
}

/// All of one module's.
#[derive(Default)]
pub(crate) struct Mentions {
    by_name: FxHashMap<Name, Vec<Mention>>,
    /// By the place of a value, what takes all of it.
    pub(super) targets: FxHashMap<Range<usize>, Mention>,
    /// By the place of a call, the call of its result.
    pub(super) calls_of_results: FxHashMap<Range<usize>, ExprRef>,
    /// What a name is imported as.
    pub(super) aliases: FxHashMap<Name, Vec<Name>>,
}

impl Mentions {
    pub fn of(module: &Module) -> Mentions {
        let mut search = Search { module, found: Mentions::default(), is_nested: false };
        search.block(&module.body());
        let mut found = search.found;
        found.by_name.values_mut().for_each(|own| own.sort_by_key(|mention| mention.expr.range.start));
        for binding in module.scopes.iter().flat_map(|scope| scope.bindings.values().flatten()) {
            if let Source::Import(syntax::Import { member: Some(member), alias: Some(alias), .. }) = &binding.source {
                found.aliases.entry(member.clone()).or_default().push(alias.clone());
            }
        }
        found
    }

    /// In source order.
    pub(super) fn named(&self, name: &Name) -> &[Mention] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub(super) fn within(&self, range: &Range<usize>, name: &Name) -> &[Mention] {
        let all = self.named(name);
        let position = |offset| all.partition_point(|mention| mention.expr.range.start < offset);
        &all[position(range.start)..position(range.end)]
    }
}

/// The innermost scope at or around `scope` that binds `name`, and those bindings.
pub(super) fn binder<'m>(module: &'m Module, scope: ScopeId, name: &Name) -> Option<(ScopeId, Vec<&'m Binding>)> {
    let visible = module.around(scope).filter(|&id| id == scope || !matches!(module.scopes[id].owner, Owner::Class(_)));
    let bindings = |id: ScopeId| (id, module.scopes[id].bindings_of(name, false).collect::<Vec<_>>());
    visible.map(bindings).find(|(_, bindings)| !bindings.is_empty())
}

struct Search<'m> {
    module: &'m Module,
    found: Mentions,
    /// In a comprehension or a lambda, where a name may be one of its own.
    is_nested: bool,
}

impl Search<'_> {
    fn block(&mut self, body: &[Stmt]) {
        syntax::walk(body, &mut |statement| {
            let value = match &statement.kind {
                StmtKind::Assign { targets, value: Some(value), .. } if targets.len() == 1 => Some(value.range.clone()),
                _ => None,
            };
            statement.targets().iter().for_each(|target| self.expr(target, Usage::Assigned(value.clone())));
            statement.values().iter().for_each(|value| self.expr(value, Usage::Other));
            let (header, body): (Vec<_>, _) = match &statement.kind {
                StmtKind::Function(own) => {
                    let defaults = own.parameters.iter().filter_map(|parameter| parameter.default.as_ref());
                    (own.decorators.iter().chain(defaults).collect(), &own.body)
                }
                StmtKind::Class(own) => (own.decorators.iter().chain(&own.bases).collect(), &own.body),
                _ => return,
            };
            header.into_iter().for_each(|expr| self.expr(expr, Usage::Other));
            self.block(body);
        });
    }

    fn expr(&mut self, expr: &ExprRef, usage: Usage) {
        let is_assigned = matches!(usage, Usage::Assigned(_));
        checkpoint();
        if let (ExprKind::Call(..), Usage::Called(call)) = (&expr.kind, &usage) {
            self.found.calls_of_results.insert(expr.range.clone(), call.clone());
        }
        if let Some(name) = expr.last_name() {
            let usage = if self.is_nested && !is_assigned && expr.name().is_some() { Usage::Other } else { usage };
            let mention = Mention { expr: expr.clone(), scope: self.module.scope_at(expr.range.start), usage };
            if let Usage::Assigned(Some(value)) = &mention.usage {
                self.found.targets.insert(value.clone(), mention.clone());
            }
            self.found.by_name.entry(name.clone()).or_default().push(mention);
        }
        let was_nested = self.is_nested;
        self.is_nested |= expr.may_bind_names();
        expr.for_each_child(&mut |child| {
            let usage = match &expr.kind {
                ExprKind::Call(callee, _) if callee.range == child.range => Usage::Called(expr.clone()),
                ExprKind::Tuple(_) | ExprKind::List(_) | ExprKind::Starred(_) | ExprKind::Other(_) if is_assigned => {
                    Usage::Assigned(None)
                }
                _ => Usage::Other,
            };
            self.expr(child, usage)
        });
        self.is_nested = was_nested;
    }
}
