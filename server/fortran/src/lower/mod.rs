//! From a routine's statements to a kernel.

mod aliases;
mod call;
mod designator;
mod expression;
mod input_output;
mod parallel;
mod statement;
mod target;
mod variables;

use std::sync::OnceLock;

use haloscope_ir::allowance::{Exceeded, checkpoint};
use haloscope_ir::rules::{INVALID_CONSTRUCT, SYNTAX_ERROR};
use haloscope_ir::{self as ir, Diagnostic, Gap, GapKind, Kernel, Name, RoutineId, Span, VarId};
use rustc_hash::{FxHashMap, FxHashSet};

use self::designator::Value;
pub(crate) use self::target::Target;
use crate::syntax::ScopeKind;
use crate::unit::{FaultKind, Stmt};
use crate::{Entity, ScopeRef};

pub struct Lowered {
    pub kernel: Kernel,
    pub diagnostics: Vec<Diagnostic>,
    pub calls: Vec<CallSite>,
    /// The procedures that are passed on or pointed to, and so can be called from anywhere.
    pub escapes: Vec<(RoutineId, Span)>,
    /// Where each variable is named, its declarations aside.
    pub mentions: Vec<(Span, VarId)>,
    /// NumPy's name for the type of each variable.
    pub type_names: Vec<Option<&'static str>>,
    /// It uses a name for which neither a declaration nor a definition was found.
    has_unknown_names: bool,
    /// Those of the `calls`, in the order of each text.
    callee_names: OnceLock<Vec<Span>>,
}

impl Lowered {
    pub fn calls_within(&self, span: Span) -> bool {
        let place = |span: &Span| (span.reading(), span.start);
        let names = self.callee_names.get_or_init(|| {
            let mut names: Vec<_> = self.calls.iter().map(|site| site.name_span).collect();
            names.sort_by_key(place);
            names
        });
        let first = names.get(names.partition_point(|name| place(name) < place(&span)));
        first.is_some_and(|name| name.reading() == span.reading() && name.end <= span.end)
    }
}

#[derive(Clone, Debug)]
pub struct CallSite {
    pub statement: Span,
    pub name: Name,
    pub name_span: Span,
    /// Each argument, and the position of the dummy that takes it.
    pub arguments: Vec<(Span, Option<usize>)>,
    /// The dummies that are given something which cannot be written.
    pub constants: Vec<usize>,
    /// The arguments with their parentheses.
    pub list: Option<Span>,
    pub has_keywords: bool,
    /// The routines that it may reach.
    pub candidates: Vec<RoutineId>,
    pub dispatch: Dispatch,
    /// The interface that the compiler sees.
    pub interface: Option<RoutineId>,
    /// The arguments do not fit the callee.
    pub is_wrong: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    Direct,
    Generic,
    Bound,
    /// Through a dummy, a pointer or a polymorphic object.
    AtRunTime,
}

struct Lowering<'p> {
    routine: ScopeRef<'p>,
    /// The routine, or a `BLOCK` in it.
    scope: ScopeRef<'p>,
    result: Lowered,
    block: Vec<ir::Stmt>,
    statement: Span,
    gaps: FxHashSet<(GapKind, Name)>,
    entities: FxHashMap<(usize, Name), Entity<'p>>,
    by_key: FxHashMap<Name, VarId>,
    /// What each name means, by the scope that it is looked up in.
    values: FxHashMap<(usize, Name), Value<'p>>,
    aliases: aliases::Aliases<'p>,
    /// The pointers whose one target is known at this point.
    pointing: FxHashMap<VarId, Value<'p>>,
    statement_functions: FxHashMap<Name, &'p Stmt>,
    inlined_calls: usize,
    /// The open constructs: their names, whether each is a loop, and whether an `EXIT` leads behind it.
    constructs: Vec<(Option<Name>, bool, bool)>,
    targets: FxHashSet<u32>,
    passed_labels: FxHashSet<u32>,
    /// Those of the loops that are open.
    counters: Vec<VarId>,
    block_locals: Vec<VarId>,
    thread_private: Vec<VarId>,
    uses_locks: bool,
    is_exclusive: bool,
}

pub(crate) fn routine(routine: ScopeRef<'_>) -> Lowered {
    let mut lowering = start(routine);
    lowering.faults();
    lowering.declare_arguments();
    lowering.declare_locals(routine);
    lowering.body();
    lowering.note_other_uses();
    if lowering.may_use_missing_macros() {
        // One can stand for several subscripts or arguments.
        for misfit in std::mem::take(&mut lowering.result.diagnostics) {
            match *misfit.rule == INVALID_CONSTRUCT {
                true => lowering.gap(
                    GapKind::Statement,
                    "it may use a macro of an include file that was not found",
                    misfit.span,
                ),
                false => lowering.result.diagnostics.push(misfit),
            }
        }
    }
    lowering.result.kernel.body = lowering.block;
    lowering.result
}

/// All that is known of a routine whose file has used up its allowance.
pub(crate) fn signature(routine: ScopeRef<'_>, exceeded: Exceeded) -> Lowered {
    let mut lowering = start(routine);
    lowering.gap(GapKind::Limit, &exceeded.to_string(), routine.header.name.span);
    lowering.declare_arguments();
    lowering.result
}

fn start(routine: ScopeRef<'_>) -> Lowering<'_> {
    let header = &routine.header;
    let last = routine.unit.beside(routine.last, header.span).unwrap_or(header.span);
    let kernel = Kernel {
        name: header.name.name.clone(),
        name_span: header.name.span,
        span: Span { end: last.end.max(header.span.end), ..header.span },
        vars: Vec::new(),
        body: Vec::new(),
        calls: routine.program.inclusions(routine.unit.file.id),
        gaps: Vec::new(),
    };
    let (diagnostics, calls, escapes, mentions, type_names) = Default::default();
    let (block, entities, by_key, values, aliases, pointing, statement_functions, constructs) = Default::default();
    let (targets, passed_labels, block_locals, thread_private) = Default::default();
    Lowering {
        routine,
        scope: routine,
        statement: header.span,
        result: Lowered {
            kernel,
            diagnostics,
            calls,
            escapes,
            mentions,
            type_names,
            has_unknown_names: false,
            callee_names: OnceLock::new(),
        },
        block,
        entities,
        by_key,
        values,
        aliases,
        pointing,
        statement_functions,
        constructs,
        targets,
        passed_labels,
        block_locals,
        thread_private,
        gaps: FxHashSet::default(),
        counters: Vec::new(),
        inlined_calls: 0,
        uses_locks: false,
        is_exclusive: false,
    }
}

impl Lowering<'_> {
    fn faults(&mut self) {
        let routine = self.routine;
        let inner = routine.children().filter(|child| !child.has_body());
        for fault in std::iter::once(routine).chain(inner).flat_map(|scope| &scope.get().faults) {
            let kind = match fault.kind {
                FaultKind::Malformed => {
                    self.result.diagnostics.push(SYNTAX_ERROR.at(fault.span, fault.message.as_str()));
                    GapKind::Unreadable
                }
                FaultKind::NotUnderstood => GapKind::Statement,
                FaultKind::Limit => GapKind::Limit,
                FaultKind::MissingInclude => GapKind::Include,
            };
            self.gap(kind, &fault.message, fault.span);
        }
        if let Some(entry) = routine.entries.first() {
            self.gap(GapKind::Statement, "it has an `ENTRY`", entry.span);
        }
        if routine.kind() == ScopeKind::Separate && routine.signature() == routine {
            self.gap(GapKind::Statement, "its interface was not found", routine.header.name.span);
        }
    }

    fn gap(&mut self, kind: GapKind, subject: &str, span: Span) {
        if self.gaps.insert((kind, subject.into())) {
            self.result.kernel.gaps.push(Gap {
                kind,
                subject: subject.into(),
                span,
                affects_facts: true,
                missing_package: None,
            });
        }
    }

    fn emit(&mut self, kind: ir::StmtKind) {
        checkpoint();
        self.block.push(ir::Stmt { kind, span: self.statement });
    }

    /// The statements that `lower` emits.
    fn nested(&mut self, lower: impl FnOnce(&mut Self)) -> Vec<ir::Stmt> {
        let (outer, statement) = (std::mem::take(&mut self.block), self.statement);
        lower(self);
        self.statement = statement;
        self.block.shrink_to_fit();
        std::mem::replace(&mut self.block, outer)
    }
}

fn node(kind: ir::ExprKind, span: Span) -> ir::Expr {
    ir::Expr { kind, dtype: None, span }
}

fn integer(value: i64, span: Span) -> ir::Expr {
    node(ir::ExprKind::Literal(ir::Scalar::Int(value)), span)
}

fn binary(operator: ir::BinaryOp, left: ir::Expr, right: ir::Expr) -> ir::Expr {
    let span = left.span;
    node(ir::ExprKind::Binary(operator, Box::new(left), Box::new(right)), span)
}

/// A function of `operands` that is not modelled. With no name, it differs each time that it is evaluated.
fn unknown(name: &str, operands: Vec<ir::Expr>, span: Span) -> ir::Expr {
    node(ir::ExprKind::unknown(name, operands), span)
}
