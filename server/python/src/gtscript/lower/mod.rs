//! From a stencil's syntax to a [`Kernel`]: externals substituted, calls inlined, `__INLINED` branches dropped.

mod access;
mod assign;
mod branch;
mod domain;
mod expression;
mod inline;
mod names;
mod signature;
mod statement;
mod types;
mod vector;

use std::ops::Range;
use std::sync::Arc;

use haloscope_ir::allowance::checkpoint;
use haloscope_ir::rules::{INVALID_CONSTRUCT, SYNTAX_ERROR, UNDEFINED_NAME};
use haloscope_ir::{Access, CallId, Diagnostic, Gap, GapKind, Kernel, Name, Role, Span, Stmt, StmtKind, VarId};
use haloscope_source::words::is_word_part;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Variant;
use super::builds::{Build, Options, Widths};
use crate::Module;
use crate::eval::{Definition, Dict, Evaluator, Place, Value};

/// Past this many distinct builds, the externals that differ count as unknown.
const MAX_VARIANTS: usize = 32;
/// The most expressions that a kernel may have once its calls are inlined.
const MAX_EXPRESSIONS: usize = 500_000;

pub(super) fn stencil(
    evaluator: &mut Evaluator<'_>,
    stencil: Definition,
    builds: &[Build],
) -> (Vec<Variant>, Option<Variant>) {
    let mut groups: Vec<Vec<&Build>> = Vec::new();
    for build in builds {
        match groups.iter_mut().find(|group| lower_alike(group[0], build)) {
            Some(group) => group.push(build),
            None => groups.push(vec![build]),
        }
        if groups.len() > MAX_VARIANTS {
            break;
        }
    }
    let unseen = Build::unseen();
    if groups.is_empty() || groups.len() > MAX_VARIANTS {
        groups = vec![vec![&unseen]];
    }
    let lowered: Vec<_> = groups.iter().map(|group| Lowering::run(evaluator, stencil, group[0], false)).collect();
    let survey = lowered[0].is_partial.then(|| Lowering::run(evaluator, stencil, groups[0][0], true));
    let (workspace, name) = (evaluator.project.workspace, evaluator.function(stencil).name.clone());
    let mut variants = Vec::new();
    for (mut lowered, group) in lowered.into_iter().zip(&groups) {
        // GT4Py wants a value for every import, even one that is unused or in a dropped branch.
        let mut wanted: Vec<&External> =
            lowered.externals.iter().chain(survey.iter().flat_map(|survey| &survey.externals)).collect();
        wanted.sort_by_key(|external| (&external.name, !external.is_used));
        wanted.dedup_by_key(|external| &external.name);
        for external in wanted.into_iter().filter(|external| workspace.define(&name, &external.name).is_none()) {
            let lacks_it =
                |build: &&&Build| build.lists_all_externals && build.options.externals.named(&external.name).is_none();
            lowered.variant.diagnostics.extend(group.iter().find(lacks_it).map(|build| external.not_given(build)));
        }
        variants.push(lowered.variant);
    }

    (variants, survey.map(|survey| survey.variant))
}

fn lower_alike(left: &Build, right: &Build) -> bool {
    let essentials = |build: &Build| {
        let mut entries = build.options.externals.entries.clone();
        entries.retain(|(_, value)| value.is_known());
        (Options { externals: Dict { entries, is_open: true }, ..build.options.clone() }, build.at)
    };
    essentials(left) == essentials(right)
}

/// An external that the kernel or one of its functions imports.
struct External {
    name: Name,
    /// Its first use, or else its import; for a function of another file, the call in the kernel's own.
    span: Span,
    /// The same place, wherever it really stands.
    origin: Span,
    is_used: bool,
}

impl External {
    fn not_given(&self, build: &Build) -> Diagnostic {
        let given = build.options.externals.entries.iter().filter_map(|(key, _)| match key {
            Value::Str(name) => Some(name.as_str()),
            _ => None,
        });
        let diagnostic = UNDEFINED_NAME
            .at(self.span, format!("the external `{}` is not given where the stencil is built", self.name))
            .about(self.name.clone())
            .related(build.site.unwrap_or(self.span), format!("built here without `{}`", self.name))
            .suggest(&self.name, given);
        if self.origin.file == self.span.file {
            diagnostic
        } else {
            diagnostic.related(self.origin.text_only(), "it is needed here")
        }
    }
}

struct Lowered {
    variant: Variant,
    externals: Vec<External>,
    is_partial: bool,
}

/// The kernel's own body, or that of a function while it is being inlined.
struct Activation {
    definition: Definition,
    module: Arc<Module>,
    call: Option<CallId>,
    /// Where constants are evaluated: the externals, then the function's globals.
    place: Place,
    variables: FxHashMap<Name, VarId>,
    /// Every name that the body assigns, and so is a variable wherever it stands.
    assigned: FxHashSet<Name>,
    externals: FxHashSet<Name>,
    /// Where `return` stores its values.
    results: Vec<assign::Target>,
}

struct Lowering<'a, 'e> {
    evaluator: &'a mut Evaluator<'e>,
    build: &'a Build,
    widths: Widths,
    /// No external has a value and no branch is dropped.
    is_survey: bool,
    kernel: Kernel,
    diagnostics: Vec<Diagnostic>,
    activations: Vec<Activation>,
    /// The block that statements are added to.
    block: Vec<Stmt>,
    context: domain::Context,
    in_region: bool,
    /// How many run-time `if`s and `while`s are around the current statement.
    conditions: usize,
    computations: u32,
    /// For each variable, whether it has been assigned, and so has its type.
    is_typed: Vec<bool>,
    branches: branch::Branches,
    externals: Vec<External>,
    /// The axis offsets that have no value, and stand for those of a whole tile.
    assumed: FxHashSet<Name>,
    /// Another configuration could use names that this one does not.
    is_partial: bool,
    expressions: usize,
}

impl<'a, 'e> Lowering<'a, 'e> {
    fn run(evaluator: &'a mut Evaluator<'e>, stencil: Definition, build: &'a Build, is_survey: bool) -> Lowered {
        let (function, module) = (evaluator.function(stencil), evaluator.module(stencil.frame).clone());
        let kernel = Kernel {
            name: function.name.clone(),
            name_span: module.file.span(function.name_range.clone()),
            span: module.file.span(evaluator.scope(stencil).range.clone()),
            vars: Vec::new(),
            body: Vec::new(),
            calls: Arc::default(),
            gaps: Vec::new(),
        };
        let mut this = Lowering {
            widths: Widths::of(&build.options, evaluator),
            evaluator,
            build,
            is_survey,
            kernel,
            diagnostics: Vec::new(),
            activations: Vec::new(),
            block: Vec::new(),
            context: domain::Context::Outside,
            in_region: false,
            conditions: 0,
            computations: 0,
            is_typed: Vec::new(),
            branches: branch::Branches::default(),
            externals: Vec::new(),
            assumed: FxHashSet::default(),
            is_partial: false,
            expressions: 0,
        };
        this.activate(stencil, None, build.at.unwrap_or(usize::MAX));
        this.parameters(stencil, &function);
        if module.damage_in(stencil.scope).next().is_some() {
            this.diagnostics.clear();
            this.externals.clear();
            this.report_damage(stencil, None);
            this.broken_body(&module, function.body.first().map_or(0, |first| first.range.start));
        } else {
            this.declarations(&function.body);
            this.statements(&function.body);
        }
        this.kernel.body = this.block;
        let variant = Variant {
            kernel: this.kernel,
            diagnostics: this.diagnostics,
            site: build.site,
            dropped: this.branches.dropped,
            externals: this.externals.iter().map(|external| external.name.clone()).collect(),
        };
        Lowered { variant, externals: this.externals, is_partial: this.is_partial }
    }

    /// Reports a function's first syntax error; later ones are often its echoes.
    fn report_damage(&mut self, function: Definition, call: Option<CallId>) -> bool {
        let module = self.evaluator.module(function.frame).clone();
        let Some(damage) = module.damage_in(function.scope).next() else { return false };
        let span = Span { call, ..module.file.span(damage.error.range.clone()) };
        if damage.is_limit {
            self.gap(GapKind::Limit, &damage.error.message, span, true);
        } else {
            self.gap(GapKind::Unreadable, "", span, true);
            self.diagnostics.push(SYNTAX_ERROR.at(span, &damage.error.message));
        }
        true
    }

    /// All that is known of a body that does not parse is which names it spells.
    fn broken_body(&mut self, module: &Module, start: usize) {
        let span = self.kernel.span;
        let text = module.text(&(start.max(span.range().start)..span.range().end));
        let words: FxHashSet<_> = text.split(|c| !is_word_part(c)).collect();
        let spelt = self.kernel.parameters().filter(|&id| words.contains(self.kernel[id].name.as_str()));
        let reads: Vec<_> = spelt.map(|id| Access::anywhere(id, span)).collect();
        let writes = reads.iter().filter(|read| self.kernel[read.var].role == Role::Field).cloned().collect();
        self.emit(StmtKind::Opaque { reads, writes }, span);
    }

    fn current(&self) -> &Activation {
        self.activations.last().expect("the kernel's own activation is never left")
    }

    fn current_mut(&mut self) -> &mut Activation {
        self.activations.last_mut().expect("the kernel's own activation is never left")
    }

    fn span(&self, range: &Range<usize>) -> Span {
        checkpoint();
        Span { call: self.current().call, ..self.current().module.file.span(range.clone()) }
    }

    fn text(&self, range: &Range<usize>) -> &str {
        self.current().module.text(range)
    }

    fn emit(&mut self, kind: StmtKind, span: Span) {
        self.block.push(Stmt { kind, span });
    }

    /// The statements that `fill` emits.
    fn nested(&mut self, fill: impl FnOnce(&mut Self)) -> Vec<Stmt> {
        let outer = std::mem::take(&mut self.block);
        fill(self);
        std::mem::replace(&mut self.block, outer)
    }

    fn gap(&mut self, kind: GapKind, subject: &str, span: Span, affects_facts: bool) -> &mut Gap {
        self.kernel.gaps.push_mut(Gap { kind, subject: subject.into(), span, affects_facts, missing_package: None })
    }

    /// Whether `cost` more expressions fit; the first time that they do not, the kernel gets a gap.
    fn affords(&mut self, cost: usize, span: Span) -> bool {
        checkpoint();
        let before = self.expressions;
        self.expressions = before.saturating_add(cost);
        if before <= MAX_EXPRESSIONS && self.expressions > MAX_EXPRESSIONS {
            self.gap(GapKind::Limit, &format!("it expands to more than {MAX_EXPRESSIONS} expressions"), span, true);
        }
        self.expressions <= MAX_EXPRESSIONS
    }

    /// Reports a finding, unless it stands in a compile-time branch that nobody is known to take.
    fn report(&mut self, diagnostic: Diagnostic) {
        if !self.is_survey && !self.branches.is_undecided() {
            self.diagnostics.push(diagnostic);
        }
    }

    fn reject(&mut self, diagnostic: Diagnostic) {
        self.gap(GapKind::Invalid, "", diagnostic.span, true);
        self.report(diagnostic);
    }

    /// For what GT4Py refuses before it drops any branch: undefined names, and calls that cannot be inlined.
    fn reject_in_any_branch(&mut self, diagnostic: Diagnostic) {
        self.gap(GapKind::Invalid, "", diagnostic.span, true);
        self.diagnostics.push(diagnostic);
    }

    fn invalid(&mut self, range: &Range<usize>, message: impl Into<String>) {
        self.reject(INVALID_CONSTRUCT.at(self.span(range), message));
    }

    fn invalid_use(&mut self, var: VarId, span: Span, problem: &str) {
        let name = self.kernel[var].name.clone();
        self.reject(INVALID_CONSTRUCT.at(span, format!("`{name}` {problem}")).about(name));
    }
}
