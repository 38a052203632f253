//! Where a module's code, and not its comments or strings, spells a name.

use std::ops::Range;

use haloscope_ir::Name;

use crate::Module;
use crate::scope::{Binding, Owner, ScopeId};
use crate::syntax::{self, ExprKind, ExprRef, Pieces, Stmt, StmtKind, Tree};

pub(super) struct Mention {
    /// A name, or an attribute.
    pub expr: ExprRef,
    pub scope: ScopeId,
    pub usage: Usage,
}

pub(super) enum Usage {
    Called(ExprRef),
    /// With the value's place, where it alone takes all of that.
    Assigned(Option<Range<usize>>),
    Other,
}

pub(super) fn mentions(module: &Module, is_wanted: impl Fn(&Name) -> bool) -> Vec<Mention> {
    // A module keeps only its bindings and its calls.
    let Ok(tree) = Tree::parse(&module.file.text, &Pieces::default()) else { return Vec::new() };
    let mut search = Search { module, is_wanted, found: Vec::new(), is_nested: false };
    search.block(&tree.body);
    search.found
}

/// The innermost scope at or around `scope` that binds `name`, and those bindings.
pub(super) fn binder<'m>(module: &'m Module, scope: ScopeId, name: &str) -> Option<(ScopeId, Vec<&'m Binding>)> {
    let visible =
        around(module, scope).filter(|&id| id == scope || !matches!(module.scopes[id].owner, Owner::Class(_)));
    let bindings = |id: ScopeId| {
        let all = module.scopes[id].bindings.get(name).into_iter().flatten();
        (id, all.filter(|binding| !binding.source.is_in_place()).collect::<Vec<_>>())
    };
    visible.map(bindings).find(|(_, bindings)| !bindings.is_empty())
}

pub(super) fn around(module: &Module, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
    std::iter::successors(Some(scope), |&id| module.scopes[id].parent)
}

struct Search<'m, F> {
    module: &'m Module,
    is_wanted: F,
    found: Vec<Mention>,
    /// In a comprehension or a lambda, where a name may be one of its own.
    is_nested: bool,
}

impl<F: Fn(&Name) -> bool> Search<'_, F> {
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
        if expr.last_name().is_some_and(&self.is_wanted) {
            let scope = self.module.scopes.iter().rposition(|scope| scope.range.contains(&expr.range.start));
            let usage = if self.is_nested && !is_assigned && expr.name().is_some() { Usage::Other } else { usage };
            self.found.push(Mention { expr: expr.clone(), scope: scope.unwrap_or(0), usage });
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
