//! Finds the calls that launch a stencil.

use std::ops::Range;
use std::sync::Arc;

use haloscope_grammars::Language;
use haloscope_ir::Span;
use haloscope_source::SourceFile;

use super::builds;
use crate::eval::{Evaluator, Place, Value};
use crate::syntax::{ExprKind, ExprRef, Function};
use crate::{Module, Project};

#[derive(Default)]
pub struct Launches {
    pub calls: Vec<(Arc<SourceFile>, ExprRef)>,
    /// Where the stencil, or what is built from it, is used in some other way.
    pub unresolved: Vec<Span>,
}

pub fn launches(project: Project<'_>, home: &Arc<Module>, function: &Arc<Function>) -> Launches {
    let (mut evaluator, mut found) = (Evaluator::new(project), Launches::default());
    let Some(stencil) =
        home.scopes.iter().position(|scope| scope.function().is_some_and(|own| Arc::ptr_eq(own, function)))
    else {
        return found;
    };
    let sites: Vec<_> =
        builds::find(&mut evaluator, home, &[stencil]).concat().iter().filter_map(|build| build.site).collect();
    let others = project.workspace.files().iter().filter(|path| Language::of_path(path) == Some(Language::Python));
    let files = others
        .filter_map(|path| project.sources.read(path).ok())
        .filter(|file| file.id != home.file.id && file.text.contains(function.name.as_str()));
    for module in std::iter::once(home.clone()).chain(files.map(|file| project.modules.module(&file))) {
        let mut explained = Vec::from_iter(Arc::ptr_eq(&module, home).then(|| function.name_range.clone()));
        let mut is_bound = Arc::ptr_eq(&module, home);
        for (scope, (call, _)) in module
            .scopes
            .iter()
            .enumerate()
            .flat_map(|(index, scope)| scope.calls.iter().map(move |call| (index, call)))
        {
            let ExprKind::Call(callee, _) = &call.kind else { continue };
            let place = Place { frame: evaluator.static_frame(&module, scope), at: call.range.start };
            if let Value::Function(definition) = evaluator.eval(place, callee) {
                let is_ours = evaluator.module(definition.frame).file.id == home.file.id && definition.scope == stencil;
                found.calls.extend(is_ours.then(|| (module.file.clone(), call.clone())));
                explained.push(callee.range.clone());
                is_bound |= is_ours;
            }
        }
        let is_call = |site: &&Span| {
            site.file == module.file.id && !module.file.line_before(site.range().start).trim_end().ends_with('@')
        };
        for site in sites.iter().filter(is_call) {
            explained.push(site.range());
            found.follow_build(&module, *site);
        }
        let mut uses = occurrences(&module, &function.name, 0..module.file.text.len());
        uses.retain(|range| !explained.iter().any(|known| known.contains(&range.start)) && !is_import(&module, range));
        // A file that only has a namesake does not name the stencil's module.
        let stem = home.file.path.file_stem().unwrap_or_default().to_string_lossy();
        found.unresolved.extend(
            uses.into_iter()
                .filter(|_| is_bound || module.file.text.contains(&*stem))
                .map(|range| module.file.span(range)),
        );
    }
    found
}

impl Launches {
    /// The calls of `x` or `self.x`, where the build at `site` is all that is ever assigned to it.
    fn follow_build(&mut self, module: &Arc<Module>, site: Span) {
        let before = module.file.line_before(site.range().start).trim();
        let target = before.strip_suffix('=').map(|target| target.split(':').next().unwrap_or(target).trim());
        let Some(target) = target.filter(|target| target.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '.'))
        else {
            return self.unresolved.push(site);
        };
        let owner =
            module.scopes.iter().rfind(|scope| scope.range.contains(&site.range().start)).unwrap_or(&module.scopes[0]);
        let range =
            owner.parent.filter(|_| target.contains('.')).map_or(owner, |class| &module.scopes[class]).range.clone();
        let mut uses = occurrences(module, target, range);
        uses.retain(|own| {
            module.file.line_of(own.start) != module.file.line_of(site.range().start) || own.start > site.range().start
        });
        let calls = module.scopes.iter().flat_map(|scope| &scope.calls).map(|(call, _)| call);
        let call_at = |own: &Range<usize>| {
            calls.clone().find(|call| matches!(&call.kind, ExprKind::Call(callee, _) if callee.range == *own))
        };
        // Any other use may assign it anew, so then no call is certain.
        match uses.iter().map(call_at).collect::<Option<Vec<_>>>() {
            Some(launches) if !launches.is_empty() => {
                self.calls.extend(launches.into_iter().map(|call| (module.file.clone(), call.clone())))
            }
            _ => self.unresolved.push(site),
        }
    }
}

/// Where `name` stands as a whole in `range`, comments aside.
fn occurrences(module: &Module, name: &str, range: Range<usize>) -> Vec<Range<usize>> {
    let (text, is_word) = (&module.file.text, |c: char| c.is_alphanumeric() || c == '_');
    let found = text[range.clone()].match_indices(name).map(|(at, _)| range.start + at..range.start + at + name.len());
    let is_whole = |own: &Range<usize>| !text[..own.start].ends_with(is_word) && !text[own.end..].starts_with(is_word);
    found.filter(|own| is_whole(own) && !module.comments.iter().any(|comment| comment.contains(&own.start))).collect()
}

fn is_import(module: &Module, range: &Range<usize>) -> bool {
    let mut bindings = module.scopes.iter().flat_map(|scope| scope.bindings.values().flatten());
    bindings.any(|binding| {
        matches!(binding.source, crate::scope::Source::Import(_)) && binding.range.contains(&range.start)
    })
}
