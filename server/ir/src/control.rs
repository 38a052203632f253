//! Loops, jumps and calls between routines.

use crate::{Expr, FileId, Intent, Kernel, Name, Span, Stmt, VarId};

#[derive(Clone, Debug)]
pub struct Loop {
    /// With none, only a jump ends the loop.
    pub counter: Option<Counter>,
    pub parallel: Option<Parallel>,
    pub body: Vec<Stmt>,
}

/// The bounds are inclusive, and evaluated once.
#[derive(Clone, Debug)]
pub struct Counter {
    pub var: VarId,
    pub first: Expr,
    pub last: Expr,
    pub step: Option<Expr>,
}

/// The source says that a loop's iterations may run at once.
#[derive(Clone, Debug)]
pub struct Parallel {
    pub span: Span,
    /// The variables of which each thread has, or may have, its own copy.
    pub private: Vec<VarId>,
    pub sharing: Sharing,
    /// The iterations are lanes, which finish each read and each write together.
    pub is_lockstep: bool,
}

/// Which of the other variables the iterations certainly share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    All,
    /// A scalar is private, so a sum over the iterations is lost.
    Arrays,
    /// A routine that is called by a team of threads, or a language that leaves it to the compiler.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jump {
    /// To the next iteration of a loop; 0 is the innermost.
    Next(usize),
    /// Out of a loop; 0 is the innermost.
    Leave(usize),
    Return,
    /// The end of the program.
    Stop,
    /// To a [`crate::StmtKind::Label`].
    Goto {
        may_go_back: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RoutineId {
    pub file: FileId,
    pub index: u32,
}

/// A front end's routines, through which calls are followed.
pub trait Routines: Sync {
    fn kernel(&self, id: RoutineId) -> &Kernel;

    /// Every routine that an [`Invocation`] in the kernel names, and perhaps more.
    fn callees(&self, id: RoutineId) -> Vec<RoutineId>;

    /// That of the routine's file, for work that all its callers share.
    fn allowance(&self, id: RoutineId) -> &crate::allowance::Allowance;
}

/// A call that is not inlined.
#[derive(Clone, Debug)]
pub struct Invocation {
    pub name: Name,
    pub span: Span,
    /// `None` where its body cannot be seen.
    pub callee: Option<RoutineId>,
    /// The compiler holds the arguments against the declared intents.
    pub is_checked: bool,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug)]
pub struct Argument {
    /// A bare [`crate::ExprKind::Read`] is passed by reference.
    pub value: Expr,
    /// The callee's parameter that takes it.
    pub parameter: Option<usize>,
    pub intent: Option<Intent>,
    /// The callee touches only the element that it is given, and none that follow it.
    pub is_element: bool,
}
