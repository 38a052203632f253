//! Lowers a program to an exact routine, and lists its accesses. What has no exact form is refused, and its accesses
//! are still listed.

mod assign;
mod bindings;
mod call;
mod elementwise;
mod expression;
mod index;
mod inline;
mod library;
mod loops;
mod names;
mod operators;
mod reduction;
mod signature;
mod statement;
mod tasklet;
mod uses;
mod value;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use haloscope_ir::allowance::checkpoint;
use haloscope_ir::exact::{Bounds, Expr, ExprKind, Frame, Loop, Mode, Refusal, Routine, Stmt, Use, Var};
use haloscope_ir::{CallId, DType, Diagnostic, Gap, GapKind, Kernel, Name, Span, VarId};
use rustc_hash::{FxHashMap, FxHashSet};

use self::bindings::Bindings;
use self::names::Assignments;
use self::value::{Extent, Val, View};
use super::{Actual, Program};
use crate::Module;
use crate::eval::{Definition, Evaluator};
use crate::syntax::{self, Function};

/// The most statements and expressions that a program may have, with its calls inlined.
const MAX_STEPS: usize = 200_000;
/// As in NumPy.
const MAX_RANK: usize = 64;

/// A function whose body is being lowered.
struct Activation {
    definition: Definition,
    function: Arc<Function>,
    module: Arc<Module>,
    call: Option<CallId>,
    bindings: Bindings,
    assignments: FxHashMap<Name, Assignments>,
    /// The symbols that its call gives values of their own.
    symbols: FxHashMap<Name, Expr>,
    /// The label of its end.
    exit: usize,
    /// Of each loop around the statement at hand, the labels for `break` and `continue`.
    loops: Vec<[usize; 2]>,
    result: Option<Val>,
    is_in_tasklet: bool,
}

struct Lowering<'a, 'e> {
    evaluator: &'a mut Evaluator<'e>,
    kernel: Kernel,
    routine: Routine,
    refusal: Option<Refusal>,
    uses: Vec<Use>,
    diagnostics: Vec<Diagnostic>,
    activations: Vec<Activation>,

    /// The variables of a type that no executor has, with its name.
    foreign: FxHashMap<VarId, &'static str>,
    /// The variables that stand for conditions which could not be worked out.
    undecided: FxHashSet<VarId>,
    array_arguments: FxHashSet<VarId>,
    /// The counters on which each scalar or local array may depend.
    inputs: FxHashMap<VarId, BTreeSet<VarId>>,
    has_unknown_names: bool,
    frames: Vec<Frame>,
    /// How many loops and branches are around the statement at hand.
    depth: usize,
    block: Vec<Stmt>,
    labels: usize,
    steps: usize,
}

pub(super) fn program(evaluator: &mut Evaluator<'_>, definition: Definition, actual: &[Actual]) -> Program {
    let (function, file) = (evaluator.function(definition), evaluator.module(definition.frame).file.clone());
    let (name, name_span) = (function.name.clone(), file.span(function.name_range.clone()));
    let span = file.span(evaluator.scope(definition).range.clone());
    let (vars, body, calls, gaps) = Default::default();
    let kernel = Kernel { name: name.clone(), name_span, span, vars, body, calls, gaps };
    let (arguments, vars, body) = Default::default();
    let routine = Routine { name, span: name_span, arguments, vars, is_row_major: true, body };
    let (refusal, uses, diagnostics, activations, foreign, inputs, frames, block) = Default::default();
    let (undecided, array_arguments) = Default::default();
    let mut this = Lowering {
        evaluator,
        kernel,
        routine,
        refusal,
        uses,
        diagnostics,
        activations,
        foreign,
        undecided,
        array_arguments,
        inputs,
        frames,
        block,
        has_unknown_names: false,
        depth: 0,
        labels: 0,
        steps: 0,
    };
    this.activate(definition, None);
    let parameters = this.signature(actual);
    let result = this.function_body();
    this.returned(result);
    let Lowering { has_unknown_names, kernel, routine, refusal, uses, diagnostics, block, .. } = this;
    Program {
        function,
        kernel,
        parameters,
        routine: Routine { body: block, ..routine },
        refusal,
        uses,
        diagnostics,
        has_unknown_names,
    }
}

impl Lowering<'_, '_> {
    fn current(&self) -> &Activation {
        self.activations.last().expect("the program itself is always active")
    }

    fn current_mut(&mut self) -> &mut Activation {
        self.activations.last_mut().expect("the program itself is always active")
    }

    fn span(&self, range: &Range<usize>) -> Span {
        Span { call: self.current().call, ..self.current().module.file.span(range.clone()) }
    }

    fn text(&self, range: &Range<usize>) -> &str {
        self.current().module.text(range)
    }

    fn label(&mut self) -> usize {
        self.labels += 1;
        self.labels
    }

    /// Keeps the program from running. The first cause is the one that is reported.
    fn refuse(&mut self, span: Span, message: impl Into<String>) -> Val {
        self.refusal.get_or_insert_with(|| Refusal { span, message: message.into(), related: None });
        Val::unknown()
    }

    /// An error in code that may be dead is not reported, but still keeps the program from running.
    fn report(&mut self, diagnostic: Diagnostic) -> Val {
        let refused = self.refuse(diagnostic.span, diagnostic.message.clone());
        if !self.frames.iter().any(|frame| matches!(frame, Frame::Unsure)) {
            self.diagnostics.push(diagnostic);
        }
        refused
    }

    fn gap(&mut self, kind: GapKind, subject: impl Into<Name>, span: Span, missing_package: Option<Name>) {
        self.kernel.gaps.push(Gap { kind, subject: subject.into(), span, affects_facts: true, missing_package });
    }

    fn exceed(&mut self, limit: String, span: Span) {
        self.gap(GapKind::Limit, limit.as_str(), span, None);
        self.refuse(span, limit);
    }

    /// Whether it starts with a string, as a docstring does.
    fn is_text(&self, statement: &syntax::Stmt) -> bool {
        self.text(&statement.range).trim_start_matches('r').starts_with(['"', '\''])
    }

    /// Counts a step, and says whether the budget allows it.
    fn may_go_on(&mut self, span: Span) -> bool {
        checkpoint();
        self.steps += 1;
        if self.steps == MAX_STEPS {
            self.exceed(format!("with its calls inlined, it has more than {MAX_STEPS} parts"), span);
        }
        self.steps < MAX_STEPS
    }

    /// Whether an array or a map may have so many dimensions. If not, nothing more is lowered.
    fn allows_rank(&mut self, rank: usize, span: Span) -> bool {
        if rank > MAX_RANK {
            self.exceed(format!("an array or a map has more than {MAX_RANK} dimensions"), span);
            self.steps = self.steps.max(MAX_STEPS);
        }
        rank <= MAX_RANK
    }

    fn add_var(&mut self, name: impl Into<Name>, dtype: DType, bounds: Option<Vec<Bounds>>, span: Span) -> VarId {
        checkpoint();
        self.routine.vars.push(Var { name: name.into(), span, dtype, bounds });
        VarId(self.routine.vars.len() - 1)
    }

    /// A new array, or a scalar if it has no dimensions.
    fn allocate(&mut self, dtype: DType, shape: &[Extent], span: Span) -> View {
        let room = |extent: &Extent| Bounds {
            lower: 0.into(),
            upper: extent.room.as_ref().unwrap_or(&extent.length).clone() - 1,
        };
        if shape.iter().any(|extent| extent.room.is_none()) {
            self.refuse(span, "the size of this array changes as the program runs");
        }
        let bounds = (!shape.is_empty()).then(|| shape.iter().map(room).collect());
        View::whole(self.add_var("", dtype, bounds, span), dtype, shape, span)
    }

    /// A value of which nothing is known.
    fn unknown(&mut self, dtype: DType, span: Span) -> Expr {
        let var = self.add_var("", dtype, None, span);
        self.inputs.insert(var, self.counters());
        Expr { dtype, kind: ExprKind::Scalar(var) }
    }

    /// The value as it is now, whatever is assigned later.
    fn frozen(&mut self, value: Expr, span: Span) -> Expr {
        if !value.any(&|part| matches!(part.kind, ExprKind::Scalar(_) | ExprKind::Element(_))) {
            return value;
        }
        let copy = self.allocate(value.dtype, &[], span);
        self.put(&copy, &[], value);
        copy.element(&[])
    }

    /// The statements that `work` emits.
    fn nested(&mut self, work: impl FnOnce(&mut Self)) -> Vec<Stmt> {
        let outer = std::mem::take(&mut self.block);
        work(self);
        std::mem::replace(&mut self.block, outer)
    }

    /// Emits a loop over each extent, with the last innermost.
    fn each(&mut self, shape: &[Extent], span: Span, work: impl FnOnce(&mut Self, &[Expr])) {
        let counters: Vec<_> = shape.iter().map(|_| self.add_var("", DType::Int64, None, span)).collect();
        let indices: Vec<_> = counters.iter().copied().map(Expr::counter).collect();
        let body = self.nested(|this| work(this, &indices));
        self.block.extend(counters.into_iter().zip(shape).rfold(body, |body, (counter, extent)| {
            let (first, end) = (0.into(), extent.length.clone());
            vec![Stmt::Loop(Box::new(Loop { counter, first, end, span, body, locals: 0..0, mode: Mode::Sequential }))]
        }));
    }
}
