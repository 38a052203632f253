//! Parsed modules, and the project in which they find each other.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use dashmap::DashMap;
use haloscope_grammars::python::SyntaxError;
use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{FileId, Name};
use haloscope_source::{SourceFile, Sources, Workspace};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::Catalog;
use crate::gtscript::Mentions;
use crate::scope::{self, Scope, ScopeId};
use crate::syntax::{self, ExprRef, Function, MAX_DEPTH, Pieces, StmtKind, Tree};

pub struct Module {
    pub file: Arc<SourceFile>,
    pub comments: Vec<Range<usize>>,
    /// The limit that kept the file from being parsed.
    pub refusal: Option<String>,
    pub(crate) scopes: Vec<Scope>,
    pub(crate) damage: Vec<Damage>,
    /// It may define names in ways that no statement shows.
    pub(crate) is_dynamic: bool,
    /// Under `from __future__ import annotations`, every annotation is a string.
    pub(crate) has_lazy_annotations: bool,
    pieces: Pieces,
    called: OnceLock<FxHashSet<Name>>,
    mentions: OnceLock<Mentions>,
}

/// A place where a scope's syntax tree is not the whole truth.
pub(crate) struct Damage {
    pub scope: ScopeId,
    pub error: SyntaxError,
    pub line: Range<usize>,
    /// The source is valid, and beyond a limit of ours.
    pub is_limit: bool,
}

impl Module {
    fn parse(file: Arc<SourceFile>, earlier: Option<&Module>) -> Module {
        let parsed = match Tree::parse(&file.text, earlier.map_or(&Pieces::default(), |module| &module.pieces)) {
            Ok(parsed) => parsed,
            Err(limit) => {
                let (scopes, refusal) = (scope::collect(&[], file.text.len()), Some(limit));
                return Module {
                    file,
                    comments: Vec::new(),
                    refusal,
                    called: OnceLock::new(),
                    mentions: OnceLock::new(),
                    scopes,
                    damage: Vec::new(),
                    is_dynamic: true,
                    has_lazy_annotations: false,
                    pieces: Pieces::default(),
                };
            }
        };
        let mut scopes = scope::collect(&parsed.body, file.text.len());
        let message = format!("it nests more than {MAX_DEPTH} deep");
        let limits = parsed.too_deep.into_iter().map(|range| (SyntaxError { range, message: message.clone() }, true));
        let errors = parsed.errors.into_iter().map(|error| (error, false));
        let mut errors: Vec<_> = errors.chain(limits).collect();
        errors.sort_by_key(|(error, is_limit)| (*is_limit, error.range.start));
        let line_at = |offset| parsed.lines.partition_point(|line| line.range.end <= offset);
        if !errors.is_empty() {
            // In a broken file, only indentation says where a definition ends.
            for scope in &mut scopes[1..] {
                let mut lines = parsed.lines[line_at(scope.range.start)..]
                    .iter()
                    .skip_while(|line| file.text[line.range.clone()].starts_with('@'));
                if let Some(header) = lines.next() {
                    scope.range.end =
                        lines.take_while(|line| line.indent > header.indent).last().unwrap_or(header).range.end;
                }
            }
        }
        let damage = errors.into_iter().inspect(|_| checkpoint()).map(|(error, is_limit)| Damage {
            scope: scopes.iter().rposition(|scope| scope.range.contains(&error.range.start)).unwrap_or(0),
            line: parsed.lines.get(line_at(error.range.start)).map_or(0..0, |line| line.range.clone()),
            error,
            is_limit,
        });
        let damage = damage.collect();
        let is_dynamic = ["globals()", "locals()", "vars()", "exec(", "sys.modules[", ":="]
            .iter()
            .any(|marker| file.text.contains(marker))
            || scopes[0].bindings.contains_key("__getattr__");
        let has_lazy_annotations = file.text.contains("from __future__ import") && file.text.contains("annotations");
        let Tree { comments, pieces, .. } = parsed;
        Module {
            file,
            comments,
            refusal: None,
            scopes,
            damage,
            is_dynamic,
            has_lazy_annotations,
            pieces,
            called: OnceLock::new(),
            mentions: OnceLock::new(),
        }
    }

    /// Whether it calls a function or a method of this name anywhere.
    pub(crate) fn calls(&self, name: &Name) -> bool {
        let callee = |(call, _): &(ExprRef, bool)| match &call.kind {
            syntax::ExprKind::Call(callee, _) => callee.last_name().cloned(),
            _ => None,
        };
        let all = || self.scopes.iter().flat_map(|scope| &scope.calls).filter_map(callee).collect();
        self.called.get_or_init(all).contains(name)
    }

    pub(crate) fn mentions(&self) -> &Mentions {
        self.mentions.get_or_init(|| Mentions::of(self))
    }

    /// The innermost.
    pub(crate) fn scope_at(&self, offset: usize) -> ScopeId {
        let last_begun = self.scopes.partition_point(|scope| scope.range.start <= offset).saturating_sub(1);
        self.around(last_begun).find(|&id| self.scopes[id].range.contains(&offset)).unwrap_or(0)
    }

    pub(crate) fn scope_of(&self, function: &Arc<Function>) -> Option<ScopeId> {
        let is_it = |&id: &ScopeId| self.scopes[id].function().is_some_and(|own| Arc::ptr_eq(own, function));
        Some(self.scope_at(function.name_range.start)).filter(is_it)
    }

    /// A scope, and those that hold it.
    pub(crate) fn around(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&id| self.scopes[id].parent)
    }

    /// Its statements. They are put together anew, as few modules ever need them.
    pub(crate) fn body(&self) -> Vec<syntax::Stmt> {
        Tree::parse(&self.file.text, &self.pieces).map_or(Vec::new(), |tree| tree.body)
    }

    pub(crate) fn damage_in(&self, scope: ScopeId) -> impl Iterator<Item = &Damage> {
        self.damage.iter().filter(move |damage| damage.scope == scope)
    }

    pub(crate) fn text(&self, range: &Range<usize>) -> &str {
        self.file.text.get(range.clone()).unwrap_or_default()
    }
}

/// Parses one expression that stands in no file, such as a quoted annotation or the value of a `-D`.
pub(crate) fn parse_expression(text: &str) -> Option<ExprRef> {
    let text = text.trim();
    let parsed = Tree::parse(text, &Pieces::default()).ok().filter(|parsed| parsed.errors.is_empty())?;
    match &parsed.body[..] {
        [syntax::Stmt { kind: StmtKind::Expr(expr), .. }] => Some(expr.clone()),
        _ => None,
    }
}

/// What is known of one version of a file. Each part is worked out on first use.
struct Entry {
    file: Arc<SourceFile>,
    module: OnceLock<Arc<Module>>,
    /// The last version that was parsed, until this one is.
    earlier: Mutex<Option<Arc<Module>>>,
    mentions_a_builder: OnceLock<bool>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The latest parse of each file, kept from one analysis to the next.
#[derive(Default)]
pub struct ModuleCache(DashMap<FileId, Arc<Entry>, FxBuildHasher>);

impl ModuleCache {
    fn entry(&self, file: &Arc<SourceFile>) -> Arc<Entry> {
        let fresh = |earlier| {
            let (module, mentions_a_builder) = Default::default();
            Arc::new(Entry { file: file.clone(), module, earlier: Mutex::new(earlier), mentions_a_builder })
        };
        let mut entry = self.0.entry(file.id).or_insert_with(|| fresh(None));
        if !Arc::ptr_eq(&entry.file, file) {
            let earlier = entry.module.get().cloned().or_else(|| locked(&entry.earlier).clone());
            *entry = fresh(earlier);
        }
        entry.clone()
    }

    pub fn module(&self, file: &Arc<SourceFile>) -> Arc<Module> {
        let entry = self.entry(file);
        let earlier = locked(&entry.earlier).clone();
        let module = entry.module.get_or_init(|| Arc::new(Module::parse(file.clone(), earlier.as_deref())));
        *locked(&entry.earlier) = None;
        module.clone()
    }

    pub(crate) fn mentions_a_builder(&self, file: &Arc<SourceFile>) -> bool {
        *self.entry(file).mentions_a_builder.get_or_init(|| crate::gtscript::mentions_a_builder(&file.text))
    }
}

#[derive(Clone, Copy)]
pub struct Project<'a> {
    pub sources: &'a Sources,
    pub modules: &'a ModuleCache,
    pub workspace: &'a Workspace,
    /// For these `sources` and this `workspace` alone.
    pub catalog: &'a Catalog,
}

impl Project<'_> {
    pub(crate) fn load(&self, path: &Path) -> Option<Arc<Module>> {
        Some(self.modules.module(&self.sources.read(path).ok()?))
    }
}
