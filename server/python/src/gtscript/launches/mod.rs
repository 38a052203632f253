//! Finds the calls that launch a stencil.

mod built;
mod mentions;

use std::sync::Arc;

use haloscope_ir::{Name, Span};
use haloscope_source::{SourceFile, words};
use rustc_hash::FxHashSet;

pub(crate) use self::mentions::Mentions;
use self::mentions::{Mention, Usage, binder};
use super::builds;
use crate::eval::{Evaluator, Place, Value};
use crate::scope::{Owner, ScopeId, Source};
use crate::syntax::{Expr, ExprRef, Function};
use crate::{Module, Project};

#[derive(Default)]
pub struct Launches {
    pub calls: Vec<(Arc<SourceFile>, ExprRef)>,
    /// Where the stencil, or what is built from it, is used in some other way.
    pub unresolved: Vec<Span>,
}

pub fn launches(project: Project<'_>, home: &Arc<Module>, function: &Arc<Function>) -> Launches {
    let Some(stencil) = home.scope_of(function) else { return Launches::default() };
    let mut search = Search { evaluator: Evaluator::new(project), home, stencil, found: Launches::default() };
    let builds = builds::find(&mut search.evaluator, home, &[stencil]).concat();
    let mut sites: Vec<_> = builds.iter().filter_map(|build| build.site).collect();
    let is_site = |site: &Span, decorator: &Expr| *site == home.file.span(decorator.range.clone());
    let is_wrapped = function
        .decorators
        .iter()
        .any(|decorator| !keeps_signature(decorator) && !sites.iter().any(|site| is_site(site, decorator)));
    sites.retain(|site| !function.decorators.iter().any(|decorator| is_site(site, decorator)));
    sites.sort_by_key(|site| (site.file, site.start));

    search.uses_of_definition(&function.name, &sites);
    search.uses_of_builds(&sites);
    let mut found = search.found;
    if is_wrapped {
        found.unresolved.extend(found.calls.drain(..).map(|(file, call)| file.span(call.range.clone())));
    }
    found
}

fn keeps_signature(decorator: &Expr) -> bool {
    let callee = decorator.callee();
    callee.last_name().is_some_and(|name| builds::is_builder(name) || name == "staticmethod" || name == "program")
}

struct Search<'a> {
    evaluator: Evaluator<'a>,
    home: &'a Arc<Module>,
    stencil: ScopeId,
    found: Launches,
}

impl Search<'_> {
    /// The `sites` are in order.
    fn uses_of_definition(&mut self, name: &Name, sites: &[Span]) {
        for (module, mentions) in self.mentions_everywhere(self.home, name) {
            let is_in_build = |mention: &Mention| {
                let own = module.file.span(mention.expr.range.clone());
                let begun = &sites[..sites.partition_point(|site| (site.file, site.start) <= (own.file, own.start))];
                begun.last().is_some_and(|site| site.file == own.file && own.start < site.end)
            };
            for mention in mentions.iter().filter(|mention| !is_in_build(mention)) {
                match self.value_of(&module, mention.scope, &mention.expr) {
                    Value::Function(own)
                        if own.scope == self.stencil
                            && self.evaluator.module(own.frame).file.id == self.home.file.id =>
                    {
                        self.add(&module, mention)
                    }
                    Value::Missing(_) if !names_file(&module, self.home) => {}
                    Value::Unknown | Value::Missing(_) if self.may_be_definition(&module, mention) => {
                        self.doubt(&module, mention)
                    }
                    _ => {}
                }
            }
        }
    }

    /// A variable that only has the stencil's name is not it.
    fn may_be_definition(&self, module: &Module, mention: &Mention) -> bool {
        let parent = &self.home.scopes[self.home.scopes[self.stencil].parent.unwrap_or(0)];
        if mention.expr.name().is_none() && matches!(parent.owner, Owner::Class(_)) {
            return names_file(module, self.home);
        }
        let Some(name) = mention.expr.first_name() else { return false };
        let Some((_, bindings)) = binder(module, mention.scope, name) else {
            return mention.expr.name().is_some() && module.scopes[0].bindings.contains_key("*");
        };
        bindings.iter().any(|binding| match binding.source {
            Source::Import(_) => true,
            Source::Definition(scope) => scope == self.stencil && module.file.id == self.home.file.id,
            _ => false,
        })
    }

    /// Those of `name`, and of the names that imports give it, in `first` and the rest of the workspace.
    fn mentions_everywhere(&mut self, first: &Arc<Module>, name: &Name) -> Vec<(Arc<Module>, Vec<Mention>)> {
        let project = self.evaluator.project;
        let (mut names, mut modules, mut searched) = (vec![name.clone()], vec![first.clone()], 0);
        let mut seen = FxHashSet::from_iter([first.file.id]);
        while let Some(name) = names.get(searched).cloned() {
            searched += 1;
            let fresh = project.files_spelling(&name).into_iter().filter(|file| seen.insert(file.id));
            modules.extend(fresh.map(|file| project.modules.module(file)));
            for alias in modules.iter().filter_map(|module| module.mentions().aliases.get(&name)).flatten() {
                names.extend((!names.contains(alias)).then(|| alias.clone()));
            }
        }
        for module in &modules {
            let broken = module.damage.iter().map(|damage| damage.line.clone());
            let unread = broken.chain(module.refusal.as_ref().map(|_| 0..module.file.text.len()));
            let is_named =
                |line: &std::ops::Range<usize>| names.iter().any(|name| words::spells(module.text(line), name));
            self.found.unresolved.extend(unread.filter(is_named).map(|line| module.file.span(line)));
        }
        let in_one = |module: &Module| names.iter().flat_map(|name| module.mentions().named(name)).cloned().collect();
        modules.iter().map(|module| (module.clone(), in_one(module))).collect()
    }

    fn value_of(&mut self, module: &Arc<Module>, scope: ScopeId, expr: &Expr) -> Value {
        let place = Place { frame: self.evaluator.static_frame(module, scope), at: expr.range.start };
        self.evaluator.eval(place, expr)
    }

    /// A mention that certainly stands for the stencil.
    fn add(&mut self, module: &Module, mention: &Mention) {
        match &mention.usage {
            Usage::Called(call) => self.found.calls.push((module.file.clone(), call.clone())),
            _ => self.doubt(module, mention),
        }
    }

    fn doubt(&mut self, module: &Module, mention: &Mention) {
        self.found.unresolved.push(module.file.span(mention.expr.range.clone()));
    }
}

/// A module that only has a namesake does not spell the name of the other's file.
fn names_file(module: &Module, other: &Module) -> bool {
    module.file.id == other.file.id
        || module.file.text.contains(&*other.file.path.file_stem().unwrap_or_default().to_string_lossy())
}
