//! A compact syntax tree. It has the detail that constants and kernels need, and only the outline of the rest.

mod convert;
mod moved;
mod tree;

use std::ops::Range;
use std::sync::Arc;

use haloscope_ir::{BinaryOp, Name, Scalar};

pub(crate) use convert::{MAX_DEPTH, integer};
pub(crate) use tree::{Pieces, Tree};

pub type ExprRef = Arc<Expr>;

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub range: Range<usize>,
}

#[derive(Debug)]
pub enum ExprKind {
    Name(Name),
    Number(Scalar),
    Str(Name),
    None,
    Ellipsis,
    Attribute(ExprRef, Name),
    /// Several subscripts are one tuple.
    Subscript(ExprRef, ExprRef),
    /// The start, the end and the step.
    Slice(Option<ExprRef>, Option<ExprRef>, Option<ExprRef>),
    Call(ExprRef, Vec<Argument>),
    Unary(Prefix, ExprRef),
    Binary(Operator, ExprRef, ExprRef),
    Compare(ExprRef, Vec<(Operator, ExprRef)>),
    IfElse {
        condition: ExprRef,
        then: ExprRef,
        otherwise: ExprRef,
    },
    Tuple(Vec<ExprRef>),
    List(Vec<ExprRef>),
    /// An entry with no key is a `**` splat.
    Dict(Vec<(Option<ExprRef>, ExprRef)>),
    /// `*rest` in a tuple, a list or a target.
    Starred(ExprRef),
    /// With plain parameters only.
    Lambda(Vec<Name>, ExprRef),
    /// Of a list, or a generator.
    Comprehension(ExprRef, Vec<Clause>),
    /// Holds the comprehension of its pairs.
    DictComprehension(ExprRef),
    /// Any other expression, with the ones inside it.
    Other(Vec<ExprRef>),
}

/// `for target in iterable if condition …`
#[derive(Debug)]
pub struct Clause {
    pub target: ExprRef,
    pub iterable: ExprRef,
    pub conditions: Vec<ExprRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    Plus,
    Minus,
    Not,
    Invert,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// One that kernels have too.
    Shared(BinaryOp),
    FloorDivide,
    MatrixMultiply,
    BitOr,
    BitAnd,
    BitXor,
    ShiftLeft,
    ShiftRight,

    In,
    NotIn,
    Is,
    IsNot,
    Other,
}

#[derive(Debug)]
pub struct Argument {
    pub kind: ArgumentKind,
    pub value: ExprRef,
}

impl Argument {
    pub fn is_keyword(&self, keyword: &str) -> bool {
        matches!(&self.kind, ArgumentKind::Keyword(name) if name == keyword)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ArgumentKind {
    Positional,
    Keyword(Name),
    Splat,
    KeywordSplat,
}

impl Expr {
    pub fn name(&self) -> Option<&Name> {
        match &self.kind {
            ExprKind::Name(name) => Some(name),
            _ => None,
        }
    }

    /// `c` for both `c` and `a.b.c`.
    pub fn last_name(&self) -> Option<&Name> {
        match &self.kind {
            ExprKind::Name(name) | ExprKind::Attribute(_, name) => Some(name),
            _ => None,
        }
    }

    /// `a` for both `a` and `a.b.c`.
    pub fn first_name(&self) -> Option<&Name> {
        match &self.kind {
            ExprKind::Attribute(object, _) => object.first_name(),
            _ => self.name(),
        }
    }

    /// `f` for both `f` and `f(…)`, as a decorator can be either.
    pub fn callee(&self) -> &Expr {
        if let ExprKind::Call(callee, _) = &self.kind { callee } else { self }
    }

    /// Whether the test holds for this expression, or for any in it.
    pub fn any<'a>(&'a self, test: &mut impl FnMut(&'a Expr) -> bool) -> bool {
        let mut found = test(self);
        self.for_each_child(&mut |child| found = found || child.any(test));
        found
    }

    /// Visits this expression, and then those in it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.for_each_child(&mut |child| child.walk(visit));
    }

    /// The arguments, if this calls the bare name `callee`.
    pub fn call_of(&self, callee: &str) -> Option<&[Argument]> {
        match &self.kind {
            ExprKind::Call(function, arguments) if function.name()? == callee => Some(arguments),
            _ => None,
        }
    }

    /// Whether a name inside it may be one of its own, and none of its scope's.
    pub fn may_bind_names(&self) -> bool {
        matches!(self.kind, ExprKind::Lambda(..) | ExprKind::Comprehension(..) | ExprKind::Other(_))
    }

    /// The elements of a tuple, or else the expression alone.
    #[expect(clippy::needless_lifetimes, reason = "elision does not see through the alias")]
    pub fn elements<'a>(self: &'a ExprRef) -> &'a [ExprRef] {
        match &self.kind {
            ExprKind::Tuple(elements) => elements,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn for_each_child<'a>(&'a self, visit: &mut impl FnMut(&'a ExprRef)) {
        match &self.kind {
            ExprKind::Name(_) | ExprKind::Number(_) | ExprKind::Str(_) | ExprKind::None | ExprKind::Ellipsis => {}
            ExprKind::Attribute(inner, _)
            | ExprKind::Unary(_, inner)
            | ExprKind::Starred(inner)
            | ExprKind::DictComprehension(inner)
            | ExprKind::Lambda(_, inner) => visit(inner),
            ExprKind::Comprehension(element, clauses) => {
                visit(element);
                clauses
                    .iter()
                    .flat_map(|own| [&own.target, &own.iterable].into_iter().chain(&own.conditions))
                    .for_each(visit)
            }
            ExprKind::Subscript(left, right) | ExprKind::Binary(_, left, right) => {
                [left, right].into_iter().for_each(visit)
            }
            ExprKind::Slice(start, end, step) => start.iter().chain(end).chain(step).for_each(visit),
            ExprKind::Call(callee, arguments) => {
                visit(callee);
                arguments.iter().for_each(|argument| visit(&argument.value));
            }
            ExprKind::Compare(first, rest) => {
                visit(first);
                rest.iter().for_each(|(_, operand)| visit(operand));
            }
            ExprKind::IfElse { condition, then, otherwise } => [condition, then, otherwise].into_iter().for_each(visit),
            ExprKind::Tuple(items) | ExprKind::List(items) | ExprKind::Other(items) => items.iter().for_each(visit),
            ExprKind::Dict(entries) => {
                entries.iter().flat_map(|(key, value)| key.iter().chain([value])).for_each(visit)
            }
        }
    }
}

#[derive(Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub range: Range<usize>,
}

#[derive(Debug)]
pub enum StmtKind {
    Expr(ExprRef),
    Assign {
        targets: Vec<ExprRef>,
        annotation: Option<ExprRef>,
        value: Option<ExprRef>,
    },
    /// `value` is the whole operation: `x + 1` for `x += 1`.
    AugAssign {
        target: ExprRef,
        value: ExprRef,
    },
    If {
        condition: ExprRef,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    While {
        condition: ExprRef,
        body: Vec<Stmt>,
    },
    /// One with an `else` is [`StmtKind::Other`].
    For {
        target: ExprRef,
        iterable: ExprRef,
        body: Vec<Stmt>,
    },
    Break,
    Continue,
    Pass,
    With {
        items: Vec<ExprRef>,
        targets: Vec<ExprRef>,
        body: Vec<Stmt>,
    },
    Try {
        body: Vec<Stmt>,
        handlers: Vec<Stmt>,
        rest: Vec<Stmt>,
    },
    Function(Arc<Function>),
    Class(Arc<Class>),
    Import(Vec<Import>),
    Return(Option<ExprRef>),
    Raise,
    /// `global` or `nonlocal`.
    Outer(Vec<Name>),
    /// Any other statement: the names that it binds, what it evaluates, and what it may run any number of times.
    Other {
        targets: Vec<ExprRef>,
        values: Vec<ExprRef>,
        body: Vec<Stmt>,
    },
}

impl Stmt {
    /// The blocks that belong to the same scope as this statement.
    pub fn blocks(&self) -> Vec<&[Stmt]> {
        match &self.kind {
            StmtKind::If { then, otherwise, .. } => vec![then, otherwise],
            StmtKind::While { body, .. }
            | StmtKind::For { body, .. }
            | StmtKind::With { body, .. }
            | StmtKind::Other { body, .. } => vec![body],
            StmtKind::Try { body, handlers, rest } => vec![body, handlers, rest],
            _ => Vec::new(),
        }
    }

    /// What this statement assigns to.
    pub fn targets(&self) -> &[ExprRef] {
        match &self.kind {
            StmtKind::Assign { targets, .. } | StmtKind::With { targets, .. } | StmtKind::Other { targets, .. } => {
                targets
            }
            StmtKind::AugAssign { target, .. } | StmtKind::For { target, .. } => std::slice::from_ref(target),
            _ => &[],
        }
    }

    /// The expressions that this statement evaluates, outside its blocks.
    pub fn values(&self) -> &[ExprRef] {
        match &self.kind {
            StmtKind::Expr(value)
            | StmtKind::AugAssign { value, .. }
            | StmtKind::For { iterable: value, .. }
            | StmtKind::If { condition: value, .. }
            | StmtKind::While { condition: value, .. } => std::slice::from_ref(value),
            StmtKind::Assign { value, .. } | StmtKind::Return(value) => value.as_slice(),
            StmtKind::With { items: values, .. } | StmtKind::Other { values, .. } => values,
            _ => &[],
        }
    }
}

/// Visits every statement of one scope.
pub fn walk<'a>(body: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for statement in body {
        visit(statement);
        statement.blocks().into_iter().for_each(|block| walk(block, visit));
    }
}

#[derive(Clone, Debug)]
pub struct Import {
    /// The number of leading dots.
    pub level: usize,
    pub module: Name,
    /// What `from` takes out of the module: a name or `*`.
    pub member: Option<Name>,
    pub alias: Option<Name>,
    pub range: Range<usize>,
}

#[derive(Debug)]
pub struct Function {
    pub name: Name,
    pub name_range: Range<usize>,
    pub decorators: Vec<ExprRef>,
    pub parameters: Vec<Parameter>,
    /// Everything in the parameter list, in order.
    pub signature: Vec<SignatureItem>,
    pub body: Vec<Stmt>,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: Name,
    pub name_range: Range<usize>,
    pub kind: ParameterKind,
    pub annotation: Option<ExprRef>,
    pub default: Option<ExprRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    Positional,
    KeywordOnly,
    /// `*args` or `**kwargs`.
    Variadic,
}

#[derive(Debug)]
pub struct SignatureItem {
    pub kind: SignatureItemKind,
    pub range: Range<usize>,
    /// Where the comma after it stands.
    pub comma: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SignatureItemKind {
    Parameter,
    Star,
    Slash,
}

#[derive(Debug)]
pub struct Class {
    pub name: Name,
    pub decorators: Vec<ExprRef>,
    pub bases: Vec<ExprRef>,
    pub body: Vec<Stmt>,
}
