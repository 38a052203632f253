//! What the executable statements say.

use haloscope_ir::{Name, Span};

use super::{Argument, Control, Expr, Ident};

#[derive(Clone, Debug)]
pub enum Action {
    Assign {
        target: Expr,
        value: Expr,
    },
    Point {
        pointer: Expr,
        target: Expr,
    },
    Call {
        callee: Expr,
        arguments: Vec<Argument>,
        list: Option<Span>,
    },
    InputOutput {
        verb: &'static str,
        controls: Vec<Argument>,
        items: Vec<Expr>,
    },
    /// `ALLOCATE`, `DEALLOCATE` or `NULLIFY`.
    Memory {
        verb: &'static str,
        arguments: Vec<Argument>,
    },
    /// With the expressions that choose where to.
    Jump(Jump, Vec<Expr>),
    Continue,
}

#[derive(Clone, Debug)]
pub enum Jump {
    Cycle(Option<Name>),
    Exit(Option<Name>),
    Return,
    Stop,
    Goto(Vec<u32>),
}

#[derive(Clone, Debug)]
pub enum Head {
    If,
    Where,
    Case(Expr),
    /// `SELECT TYPE` or `SELECT RANK`.
    Type(Ident, Expr),
    /// The first arm's test is that of a `DO WHILE`.
    Do(Option<Box<Control>>),
    /// `DO CONCURRENT` or `FORALL`. The first arm's test is the mask.
    Concurrent {
        controls: Vec<Control>,
        locals: Vec<Ident>,
        /// Those of the locals that `REDUCE` names.
        reduced: Vec<Ident>,
        is_forall: bool,
    },
    Associate(Vec<(Ident, Expr)>),
    /// With its scope.
    Block(usize),
    Critical,
}

#[derive(Clone, Debug)]
pub enum Test {
    Always,
    Condition(Expr),
    Cases(Vec<Expr>),
    Type(Option<Ident>),
}

impl Head {
    /// What follows the `END` that closes it.
    pub fn keyword(&self) -> &'static str {
        match self {
            Head::If => "if",
            Head::Where => "where",
            Head::Case(_) | Head::Type(..) => "select",
            Head::Concurrent { is_forall: true, .. } => "forall",
            Head::Do(_) | Head::Concurrent { .. } => "do",
            Head::Associate(_) => "associate",
            Head::Block(_) => "block",
            Head::Critical => "critical",
        }
    }

    pub fn is_loop(&self) -> bool {
        matches!(self, Head::Do(_) | Head::Concurrent { .. })
    }
}
