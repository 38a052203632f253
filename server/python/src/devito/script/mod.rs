//! Follows a script statement by statement, without running it. Devito's equations are ordinary objects, which loops,
//! lists and helper functions put together, so the constant evaluator alone cannot find them.

mod builtins;
mod call;
mod classes;
mod containers;
mod expression;
mod flow;
mod heap;
mod kinds;
mod names;
mod object;
mod statement;
mod text;
mod variables;

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use haloscope_ir::allowance::checkpoint;
use haloscope_ir::operator::{Doubt, Grid};
use haloscope_ir::{Diagnostic, FileId, Name, Span};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use call::{Argument, Arguments};
pub(super) use heap::CellId;
pub(super) use object::{Class, Closure, Object};

use self::flow::Flow;
use self::heap::{Heap, State};
use super::Script;
use super::symbolic::Expansion;
use crate::eval::Evaluator;
use crate::{Module, Project};

/// The steps for a module's own statements, and for all the functions that it never calls.
const MAX_STEPS: usize = 400_000;
/// No one of those functions may take more.
const MAX_FUNCTION_STEPS: usize = 100_000;

pub(super) struct Interpreter<'a> {
    evaluator: Evaluator<'a>,
    heap: Heap,
    frame: Frame,
    /// The file that is analyzed.
    file: FileId,
    /// The globals of each module that has been entered.
    modules: FxHashMap<FileId, CellId>,
    /// Whether each file that builds an operator switches the configuration.
    switching: FxHashMap<FileId, bool>,
    /// The paths that have left the block at hand, with what they have left behind.
    suspended: Vec<(Flow, State)>,
    steps_left: usize,
    call_depth: usize,
    context: Context,
    /// The file's own functions, each with its class, and the places of those that have been called.
    definitions: Vec<(Rc<Closure>, Option<Rc<Class>>)>,
    called: FxHashSet<(FileId, usize)>,
    /// The subdomains of each grid, by name.
    pub subdomains: Vec<(Arc<Grid>, Object)>,
    /// Devito's own `configuration`, and the constants that have been assigned.
    pub settings: Object,
    pub reassigned: Vec<Name>,
    pub expansion: Expansion,
    pub script: Script,
}

/// Where names are looked up.
#[derive(Clone)]
pub(super) struct Frame {
    module: Arc<Module>,
    /// The module's globals first.
    scopes: Vec<CellId>,
    /// The names that are declared `global` or `nonlocal`.
    outer: Vec<Name>,
    is_class: bool,
    pub function: Option<Rc<Closure>>,
    /// The first argument, for `super()`.
    receiver: Option<Object>,
    /// The code expects to fail, and handles that.
    pub expects_errors: bool,
    /// The value that the statement at hand assigns or returns, and the name that this gives it.
    pub holder: Option<Holder>,
    /// What the call at hand calls.
    pub callee: Option<Span>,
}

#[derive(Clone)]
pub(super) struct Holder {
    pub value: Range<usize>,
    pub statement: Range<usize>,
    /// `None` for a `return`.
    pub variable: Option<(Name, Span)>,
}

#[derive(Clone, Copy, Default)]
struct Context {
    is_in_loop: bool,
    /// A condition that is not known may keep this iteration from getting here.
    is_filtered: bool,
}

impl Frame {
    fn of(module: Arc<Module>, scopes: Vec<CellId>) -> Frame {
        let (outer, is_class, function, receiver, expects_errors, holder, callee) = Default::default();
        Frame { module, scopes, outer, is_class, function, receiver, expects_errors, holder, callee }
    }
}

/// Whether any is true. `None` where that is not known.
fn any_of(truths: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let truths: Vec<_> = truths.collect();
    if truths.contains(&Some(true)) { Some(true) } else { (!truths.contains(&None)).then_some(false) }
}

pub(super) fn follow(project: Project<'_>, module: &Arc<Module>) -> Script {
    let mut heap = Heap::default();
    let settings = heap.dict(Vec::new(), true);
    let (modules, suspended, context, definitions, called, subdomains, reassigned, expansion, script) =
        Default::default();
    let mut interpreter = Interpreter {
        evaluator: Evaluator::new(project),
        heap,
        frame: Frame::of(module.clone(), Vec::new()),
        file: module.file.id,
        modules,
        switching: FxHashMap::default(),
        suspended,
        steps_left: MAX_STEPS,
        call_depth: 0,
        context,
        definitions,
        called,
        subdomains,
        settings,
        reassigned,
        expansion,
        script,
    };
    interpreter.globals(module);
    interpreter.script.is_cut_short = interpreter.steps_left == 0;
    interpreter.uncalled_functions();
    interpreter.script
}

impl Interpreter<'_> {
    /// Calls each with arguments that are not known. Those that no other one names go first, and may call the rest.
    fn uncalled_functions(&mut self) {
        let (mut budget, mut pending) = (MAX_STEPS, Vec::new());
        loop {
            let mut fresh = std::mem::take(&mut self.definitions);
            fresh.retain(|(closure, _)| !self.called.contains(&closure.place()));
            fresh.sort_by_cached_key(|(closure, _)| !closure.is_named_elsewhere());
            pending.extend(fresh);
            let Some((closure, class)) = pending.pop() else { return };
            if self.called.contains(&closure.place()) {
                continue;
            } else if budget == 0 {
                self.script.is_cut_short = true;
                return;
            }
            let (before, allowed) = (self.heap.state(), budget.min(MAX_FUNCTION_STEPS));
            self.steps_left = allowed;
            self.call_blindly(&closure, class.as_ref());
            self.called.insert(closure.place());
            self.script.is_cut_short |= self.steps_left == 0;
            budget -= allowed - self.steps_left;
            self.heap.restore(before);
        }
    }

    /// Gives whether the budget allowed it.
    pub fn spend(&mut self, steps: usize) -> bool {
        checkpoint();
        self.steps_left = self.steps_left.saturating_sub(steps + self.heap.steps_owed());
        self.steps_left > 0
    }

    pub fn frame(&self) -> &Frame {
        &self.frame
    }

    /// Whether the numbers here may belong to an iteration that never gets this far.
    pub fn is_filtered(&self) -> bool {
        self.context.is_filtered || self.context.is_in_loop && !self.suspended.is_empty()
    }

    pub fn span(&self, range: &Range<usize>) -> Span {
        Span::new(self.frame.module.file.id, range.clone())
    }

    /// The source of a span, shortened to fit a message.
    pub fn quote(&self, span: Span) -> String {
        const LONGEST: usize = 40;
        let file = self.evaluator.project.sources.get(span.file);
        let words = file.text.get(span.range()).unwrap_or_default().split_whitespace();
        let text = Vec::from_iter(words.take(LONGEST)).join(" ");
        match text.char_indices().nth(LONGEST) {
            Some((end, _)) => format!("`{}…`", &text[..end]),
            None => format!("`{text}`"),
        }
    }

    /// Gives what the faulty expression stands for from here on.
    pub fn report(&mut self, diagnostic: Diagnostic) -> Object {
        if diagnostic.span.file == self.file {
            let diagnostic = if self.frame.expects_errors { diagnostic.lowered_to_hint() } else { diagnostic };
            self.script.diagnostics.push(diagnostic);
        }
        Object::Unknown(Doubt::Anything)
    }

    /// Whether the file at hand changes how operators are built, in a way that is not followed.
    pub fn switches_configuration(&mut self) -> bool {
        let file = &self.frame.module.file;
        let search = || ["switchconfig", "DEVITO_"].iter().any(|marker| file.text.contains(marker));
        *self.switching.entry(file.id).or_insert_with(search)
    }

    pub fn is_in_own_file(&self) -> bool {
        self.frame.module.file.id == self.file
    }
}
