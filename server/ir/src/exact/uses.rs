//! The accesses of a program with maps, as its source has them. They are known even where it has no exact form.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Expr;
use crate::{BinaryOp, Span, VarId};

#[derive(Clone, Debug)]
pub struct Use {
    /// An array, a scalar or a launch value.
    pub var: VarId,
    /// Of one element; a slice has a loop of its own in `context`. `None` where the elements are not known.
    pub subscripts: Option<Vec<Expr>>,
    pub kind: UseKind,
    pub span: Span,
    /// Outermost first.
    pub context: Arc<[Frame]>,
}

#[derive(Clone, Debug)]
pub enum UseKind {
    Read,
    /// `inputs` are the counters on which the value may depend.
    Write {
        value: Option<Expr>,
        inputs: BTreeSet<VarId>,
    },
    /// An update that is safe from others of its kind. `None` for a function that is no usual operator.
    Reduce(Option<BinaryOp>),
    /// A range that is handed to code which may touch any part of it.
    Range {
        is_write: bool,
    },
    /// A range that is handed to a callee, whose own accesses are listed too.
    Passed,
}

#[derive(Clone, Debug)]
pub enum Frame {
    Loop(CountedRange),
    /// A condition that holds.
    Guard(Expr),
    /// A condition that could not be worked out, so that the code may be dead.
    Unsure,
}

/// A counter that goes up in steps of one, to just below `end`.
#[derive(Clone, Debug)]
pub struct CountedRange {
    pub counter: VarId,
    pub first: Expr,
    pub end: Expr,
    /// Of a map. The variables whose numbers are above its counter's belong to one iteration.
    pub parallel: Option<Span>,
}

impl UseKind {
    pub fn reads(&self) -> bool {
        matches!(self, UseKind::Read | UseKind::Reduce(_) | UseKind::Range { is_write: false })
    }

    pub fn writes(&self) -> bool {
        matches!(self, UseKind::Write { .. } | UseKind::Reduce(_) | UseKind::Range { is_write: true })
    }
}

impl Use {
    pub fn ranges(&self) -> impl DoubleEndedIterator<Item = &CountedRange> {
        self.context.iter().filter_map(|frame| if let Frame::Loop(range) = frame { Some(range) } else { None })
    }
}
