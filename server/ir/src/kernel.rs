use std::collections::HashSet;
use std::ops::Index;
use std::sync::Arc;

use crate::{Access, Axes, CallId, DType, Declaration, Expr, Interval, Jump, Loop, Name, Order, Region, Scalar, Span};

/// A kernel in one configuration. It tolerates what is unknown or wrong.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: Name,
    pub name_span: Span,
    pub span: Span,
    /// The parameters in their order, then the others.
    pub vars: Vec<Var>,
    pub body: Vec<Stmt>,
    /// The functions and the include files that were inlined. The routines of one file share theirs.
    pub calls: Arc<Vec<Call>>,
    pub gaps: Vec<Gap>,
}

impl Kernel {
    pub fn var_ids(&self) -> impl Iterator<Item = VarId> + use<> {
        (0..self.vars.len()).map(VarId)
    }

    pub fn parameters(&self) -> impl Iterator<Item = VarId> {
        self.var_ids().take_while(|&id| self[id].is_parameter())
    }

    pub fn parameter(&self, name: &str) -> Option<VarId> {
        self.parameters().find(|&id| self[id].name == name)
    }

    /// Whether all that the facts depend on was resolved.
    pub fn is_complete(&self) -> bool {
        self.gaps.iter().all(|gap| !gap.affects_facts)
    }

    /// Whether some of its text was not read at all, and so may do anything.
    pub fn has_unread_source(&self) -> bool {
        self.gaps.iter().any(|gap| gap.kind.hides_source())
    }

    /// The first of the `wanted` gaps for each cause. One missing package would otherwise mark every parameter.
    pub fn distinct_gaps(&self, wanted: impl Fn(&Gap) -> bool) -> impl Iterator<Item = &Gap> {
        let mut causes = HashSet::new();
        self.gaps.iter().filter(move |gap| {
            let own = (gap.kind != GapKind::Type).then_some(&gap.subject);
            wanted(gap) && causes.insert(gap.missing_package.as_ref().or(own))
        })
    }

    /// The calls that led to `span`, innermost first.
    pub fn calls_to(&self, span: Span) -> impl Iterator<Item = &Call> {
        let call = |id: Option<CallId>| self.calls.get(id?.index());
        std::iter::successors(call(span.call), move |inner| call(inner.span.call))
    }
}

impl Index<VarId> for Kernel {
    type Output = Var;

    fn index(&self, id: VarId) -> &Var {
        &self.vars[id.0]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VarId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Field,
    Scalar,
    Temporary,
    /// Holds an argument or a result of an inlined call; the source does not name it.
    Carrier,
    /// What a function returns.
    Result,
    /// It belongs to a module or to a host.
    Outer,
    /// A component of another variable.
    Part,
}

#[derive(Clone, Debug)]
pub struct Var {
    pub name: Name,
    pub role: Role,
    pub dtype: Option<DType>,
    pub axes: Option<Axes>,
    /// The sizes of the dimensions that are not on the grid.
    pub data_dims: Option<Vec<u64>>,
    pub default: Option<Scalar>,
    /// The type is that of the first assignment, and was not declared.
    pub dtype_is_inferred: bool,
    pub declared: Declaration,
    /// The name in the signature, or in the first assignment.
    pub span: Span,
}

impl Var {
    pub fn is_parameter(&self) -> bool {
        matches!(self.role, Role::Field | Role::Scalar)
    }
}

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: Name,
    pub span: Span,
    pub definition: Option<Span>,
}

/// Something that a front end could not work out. A kernel with a gap cannot run.
#[derive(Clone, Debug)]
pub struct Gap {
    pub kind: GapKind,
    pub subject: Name,
    pub span: Span,
    /// The facts depend on it. An unknown constant that is only a value, for one, leaves them whole.
    pub affects_facts: bool,
    /// The package that was not found, where that is the cause.
    pub missing_package: Option<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GapKind {
    /// An external with no value.
    External,
    /// A constant or a function that could not be resolved.
    Name,
    /// A parameter or a temporary whose type could not be resolved.
    Type,
    /// A string, as in `Field["real"]`, for which the build gives no dtype that can be seen.
    TypeName,
    /// A module that was not found, or not only once.
    Module,
    /// A routine whose body was not found, or that is chosen at run time.
    Callee,
    /// A name with no declaration, which may be a macro of the build.
    Undeclared,
    /// An include file that was not found.
    Include,
    /// A statement that may be valid, but is not understood.
    Statement,
    /// Source that has an error of its own, which is reported where it stands.
    Invalid,
    /// Source that does not parse.
    Unreadable,
    /// Source beyond one of the limits; the subject says which.
    Limit,
}

impl GapKind {
    /// Whether some of the kernel's text was not read at all.
    pub fn hides_source(self) -> bool {
        matches!(self, GapKind::Unreadable | GapKind::Limit | GapKind::Include | GapKind::Statement)
    }
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    Assign {
        target: Access,
        value: Expr,
    },
    If {
        condition: Expr,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    While {
        condition: Expr,
        body: Vec<Stmt>,
    },
    Region {
        region: Region,
        body: Vec<Stmt>,
    },
    Sweep(Sweep),
    Loop(Box<Loop>),
    Jump(Jump),
    /// Where a [`Jump::Goto`] can land.
    Label,
    /// Evaluates an expression for its effects, as a call of a subroutine.
    Evaluate(Expr),
    /// Statements that no two threads run at once.
    Exclusive(Vec<Stmt>),
    /// Gives an array new memory, or takes it away. Its sections, if it has any, are the new bounds.
    Allocate(Access),
    /// A compile-time branch whose condition has no value. Equal conditions share a `question`.
    Undecided {
        question: u32,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    /// A statement that is not understood, with what it may read and write.
    Opaque {
        reads: Vec<Access>,
        writes: Vec<Access>,
    },
}

/// Statements that run over a vertical interval. Each finishes on the whole plane before the next starts.
#[derive(Clone, Debug)]
pub struct Sweep {
    pub order: Order,
    /// The intervals of one computation share this number.
    pub computation: u32,
    pub interval: Interval,
    pub body: Vec<Stmt>,
}
