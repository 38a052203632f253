//! Finds the calls that launch a stencil.

mod built;
mod mentions;

use std::sync::Arc;

use haloscope_grammars::Language;
use haloscope_ir::{Name, Span};
use haloscope_source::{SourceFile, words};

use self::mentions::{Mention, Usage, binder, mentions};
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
    let is_it = |scope: &crate::scope::Scope| scope.function().is_some_and(|own| Arc::ptr_eq(own, function));
    let Some(stencil) = home.scopes.iter().position(is_it) else { return Launches::default() };
    let mut search = Search { evaluator: Evaluator::new(project), home, stencil, found: Launches::default() };
    let builds = builds::find(&mut search.evaluator, home, &[stencil]).concat();
    let mut sites: Vec<_> = builds.iter().filter_map(|build| build.site).collect();
    let is_site = |site: &Span, decorator: &Expr| *site == home.file.span(decorator.range.clone());
    let is_wrapped = function
        .decorators
        .iter()
        .any(|decorator| !keeps_signature(decorator) && !sites.iter().any(|site| is_site(site, decorator)));
    sites.retain(|site| !function.decorators.iter().any(|decorator| is_site(site, decorator)));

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
    fn uses_of_definition(&mut self, name: &Name, sites: &[Span]) {
        for (module, mentions) in self.mentions_everywhere(self.home, name) {
            let is_in_build = |mention: &Mention| {
                sites.iter().any(|site| site.file == module.file.id && site.range().contains(&mention.expr.range.start))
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
        let paths = project.workspace.files().iter().filter(|path| Language::of_path(path) == Some(Language::Python));
        let mut files: Vec<_> = paths.filter_map(|path| project.sources.read(path).ok()).collect();
        files.sort_by(|left, right| left.path.cmp(&right.path));
        files.dedup_by_key(|file| file.id);
        files.retain(|file| file.id != first.file.id);
        let (mut names, mut modules, mut searched) = (vec![name.clone()], vec![first.clone()], 0);
        while let Some(name) = names.get(searched).cloned() {
            searched += 1;
            let fresh = files.extract_if(.., |file| file.text.contains(name.as_str()));
            modules.extend(fresh.map(|file| project.modules.module(&file)));
            let scopes = modules.iter().flat_map(|module| &module.scopes);
            for binding in scopes.flat_map(|scope| scope.bindings.values().flatten()) {
                if let Source::Import(import) = &binding.source
                    && import.member.as_ref() == Some(&name)
                {
                    names.extend(import.alias.clone().filter(|alias| !names.contains(alias)));
                }
            }
        }
        for module in &modules {
            let broken = module.damage.iter().map(|damage| damage.line.clone());
            let unread = broken.chain(module.refusal.as_ref().map(|_| 0..module.file.text.len()));
            let is_named =
                |line: &std::ops::Range<usize>| names.iter().any(|name| words::spells(module.text(line), name));
            self.found.unresolved.extend(unread.filter(is_named).map(|line| module.file.span(line)));
        }
        modules.into_iter().map(|module| (module.clone(), mentions(&module, |name| names.contains(name)))).collect()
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
