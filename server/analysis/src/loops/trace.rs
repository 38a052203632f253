//! Every read and write of a kernel, in the order of its text.

use std::ops::Range;
use std::rc::Rc;

use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{Intent, Invocation, Kernel, Name, Parallel, Span, VarId};

use super::linear::{Atom, Linear};
use super::values::Values;
use super::{Effect, Reach};
use crate::AccessKind;

pub struct Trace<'k> {
    pub kernel: &'k Kernel,
    pub touches: Vec<Touch<'k>>,
    /// For each dimension of each variable.
    pub reaches: Vec<Vec<Reach>>,
    pub(crate) loops: Vec<Loop<'k>>,
    pub(crate) values: Values<'k>,
    /// The touches of each variable and its components.
    pub(crate) by_root: Vec<Vec<usize>>,
    /// Its value on entry may be read.
    pub(crate) is_exposed: Vec<bool>,
    /// All of it is written on every path.
    pub(crate) is_filled: Vec<bool>,
    /// What callees do to variables of a host that this kernel does not name.
    pub(crate) passed_on: Vec<(Name, Effect)>,
    pub(crate) jumps_back: bool,
    /// Here or in a callee.
    pub(crate) has_doubtful_write: Vec<bool>,
    /// The conditions whose failure leads to a call, which may well end the program.
    pub(crate) enforced: Vec<Linear>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
    /// Its memory is allocated, freed or pointed elsewhere.
    Allocate,
    /// A callee reads back what it has written there.
    Reread,
    /// It is passed to a dummy whose intent allows writing, or that another configuration may write.
    Lend,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// Something that is not known may do it.
    Perhaps,
    /// A callee does it under a condition that the caller may rule out.
    Sometimes,
    /// A callee does it to some of the cells.
    Partly,
    Surely,
}

#[derive(Clone)]
pub struct Touch<'k> {
    pub var: VarId,
    pub root: VarId,
    pub kind: Use,
    pub certainty: Certainty,
    pub span: Span,
    pub statement: Span,
    pub call: Option<&'k Invocation>,
    /// It has no subscripts.
    pub is_whole: bool,
    /// The components that a callee writes, where that is all that it writes.
    pub parts: Option<Vec<Name>>,
    /// It goes through a pointer, so the variable itself does not change.
    pub(crate) is_indirect: bool,
    pub(crate) cells: Vec<Cell>,
    pub(crate) memory: Linear,
    pub(crate) context: Rc<Context>,
    /// The touches of one statement share this number.
    pub(crate) step: usize,
    pub(crate) is_exclusive: bool,
    /// The loops with whose iterations a written value may change. Known only in parallel loops.
    pub(crate) value_varies: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cell {
    At(Linear),
    Range {
        first: Linear,
        last: Linear,
        is_dense: bool,
        is_all: bool,
    },
    /// Some that are not known.
    Any,
}

/// What holds where a statement runs.
#[derive(Clone, Default)]
pub(crate) struct Context {
    pub loops: Vec<usize>,
    /// The conditions of the branches that lead here.
    pub guards: Vec<Linear>,
    /// The same with the ranges of the counters, and with what would have stopped the program.
    pub known: Vec<Linear>,
    /// Some conditions have been dropped. They may single out an iteration, or rule the statement out.
    pub is_condensed: bool,
}

pub(crate) struct Loop<'k> {
    pub span: Span,
    pub depth: usize,
    pub counter: Option<Counter>,
    pub parallel: Option<&'k Parallel>,
    pub touches: Range<usize>,
    /// It can end before its last iteration.
    pub has_exit: bool,
}

pub(crate) struct Counter {
    pub var: VarId,
    pub atom: Atom,
    pub first: Linear,
    pub last: Linear,
    pub step: Option<i64>,
}

impl Counter {
    /// That `value` lies between the first and `last`.
    pub fn range(&self, value: &Linear, last: &Linear) -> Vec<Linear> {
        self.step
            .map_or(Vec::new(), |step| vec![&(value - &self.first) * step.signum(), &(last - value) * step.signum()])
    }
}

impl Cell {
    /// That `index` is among these cells.
    pub fn holds(&self, index: &Linear) -> Vec<Linear> {
        match self {
            Cell::At(at) => vec![index - at, at - index],
            Cell::Range { first, last, .. } => vec![index - first, last - index],
            Cell::Any => Vec::new(),
        }
    }

    pub fn ends(&self) -> Vec<&Linear> {
        match self {
            Cell::At(at) => vec![at],
            Cell::Range { first, last, .. } => vec![first, last],
            Cell::Any => Vec::new(),
        }
    }
}

impl Touch<'_> {
    pub fn changes(&self) -> bool {
        matches!(self.kind, Use::Write | Use::Allocate)
    }

    pub(crate) fn may_be_dead(&self) -> bool {
        self.context.is_condensed || !super::linear::can_hold(self.context.known.clone())
    }
}

impl<'k> Trace<'k> {
    pub fn of(&self, root: VarId) -> impl Iterator<Item = &Touch<'k>> + Clone {
        checkpoint();
        self.by_root[root.0].iter().map(|&index| &self.touches[index])
    }

    pub fn access(&self, root: VarId) -> AccessKind {
        let writes = self.of(root).any(Touch::changes);
        AccessKind::of(self.reads_incoming(root), writes)
    }

    /// Whether something that is not known may touch it.
    pub fn is_uncertain(&self, root: VarId) -> bool {
        self.of(root).any(|touch| touch.certainty == Certainty::Perhaps && touch.call.is_some())
    }

    /// A host's argument is none of an internal procedure's.
    pub(crate) fn is_output(&self, root: VarId) -> bool {
        self.kernel[root].is_parameter() && matches!(self.kernel[root].declared.intent, Some((Intent::Out, _)))
    }

    pub(crate) fn reads_incoming(&self, root: VarId) -> bool {
        let is_output = self.is_output(root);
        // No value comes in through an output, so only a read that is proven to come first counts.
        self.is_exposed[root.0]
            && (!is_output || !self.of(root).any(Touch::changes) || self.unreached_read(root).is_some())
    }

    /// The narrowest intent that is safe to declare.
    pub fn inferred_intent(&self, root: VarId) -> Intent {
        let declared = &self.kernel[root].declared;
        let is_plain = !(declared.is_structure
            || declared.is_allocatable
            || declared.is_indirect
            || declared.is_optional && declared.is_aliased);
        // A callee may fill less of a string than there is.
        let is_sure = self.kernel[root].dtype.is_some() && !self.has_doubtful_write[root.0];
        if declared.has_hidden_uses || declared.is_volatile {
            Intent::InOut
        } else if !self.of(root).any(|touch| touch.changes() || touch.kind == Use::Lend) {
            Intent::In
        } else if is_plain && is_sure && self.is_filled[root.0] && !self.is_exposed[root.0] {
            Intent::Out
        } else {
            Intent::InOut
        }
    }
}
