//! A file with its includes, in one configuration: its scopes, their names and their statements.

mod blocks;
mod build;
mod declare;
mod directory;
mod hidden;
mod imports;

use std::sync::{Arc, OnceLock};

use haloscope_ir::allowance::Exceeded;
use haloscope_ir::{Intent, Name, Span};
use haloscope_source::SourceFile;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

pub(crate) use self::imports::Import;
use crate::syntax::{
    Action, Attributes, Binding, Declare, Directive, Expr, Head, Header, Ident, ScopeKind, Test, TypeSpec, Use,
};
use crate::text::{BranchId, Defines, Form, Label, Provenance};

#[derive(Debug)]
pub struct Unit {
    pub file: Arc<SourceFile>,
    pub form: Form,
    pub defines: Defines,
    pub provenance: Provenance,
    pub scopes: Vec<Scope>,
    /// What kept the file from being parsed. Its one scope then only lists its words, as hidden.
    pub refusal: Option<Exceeded>,
    directory: OnceLock<directory::Directory>,
}

#[derive(Debug)]
pub struct Scope {
    pub header: Header,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// It only describes a procedure.
    pub is_interface: bool,
    pub is_abstract: bool,
    /// Statements outside any unit, as in a file that is meant to be included.
    pub is_fragment: bool,
    pub branch: Option<BranchId>,
    /// The `END` statement.
    pub last: Span,
    pub symbols: IndexMap<Name, Symbol, FxBuildHasher>,
    /// The procedures that it contains or has an interface for.
    pub procedures: FxHashMap<Name, usize>,
    pub types: FxHashMap<Name, usize>,
    /// A generic name or operator, and its specific procedures.
    pub generics: FxHashMap<Name, Vec<Ident>>,
    pub bindings: FxHashMap<Name, Binding>,
    pub namelists: FxHashMap<Name, Vec<Ident>>,
    pub uses: Vec<Use>,
    imports: OnceLock<Box<imports::Imports>>,
    pub implicit: Vec<(TypeSpec, Vec<[u8; 2]>)>,
    pub is_implicit_none: bool,
    /// Whether each name that has an access attribute is private.
    pub privacy: FxHashMap<Name, bool>,
    pub is_private_by_default: bool,
    pub saves_all: bool,
    pub entries: Vec<Ident>,
    pub declarations: Vec<Declare>,
    /// The specification part, in order.
    pub items: Vec<Item>,
    /// It starts with the statement functions, which look like assignments.
    pub body: Vec<Stmt>,
    pub directives: Vec<Directive>,
    /// Some directive could not be read, or has no end.
    pub has_loose_directive: bool,
    /// The names in the text that this configuration lacks, and in statements that could not be read.
    pub hidden: FxHashSet<Name>,
    pub has_hidden_include: bool,
    /// The names that start with these may come from a library's header that was not found.
    pub foreign_prefixes: Vec<&'static str>,
    pub faults: Vec<Fault>,
}

/// A name, with all that its declarations say.
#[derive(Debug)]
pub struct Symbol {
    /// In its type declaration, if it has one.
    pub name: Ident,
    pub type_spec: Option<TypeSpec>,
    pub shape: Option<Vec<Expr>>,
    pub length: Option<Expr>,
    pub value: Option<Expr>,
    pub attributes: Attributes,
    pub intent: Option<(Intent, Span)>,
    pub interface: Option<Ident>,
    pub dummy: Option<usize>,
    /// Its type or its shape is declared in a branch that its scope is not in.
    pub is_conditional: bool,
    /// Indices into the scope's declarations, and their entities.
    pub declared_in: Vec<(usize, usize)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub kind: ItemKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    /// `USE`, `IMPORT` or `IMPLICIT`, which come before any declaration.
    Preamble,
    Declaration,
    /// An interface block or a type definition.
    Block,
    Include,
    Directive(usize),
}

#[derive(Debug)]
pub struct Fault {
    pub kind: FaultKind,
    pub span: Span,
    pub message: Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    Malformed,
    NotUnderstood,
    Limit,
    /// The message is the file's name.
    MissingInclude,
}

#[derive(Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    /// The statement itself, or the one that opens the construct.
    pub span: Span,
    /// The statement that closes the construct.
    pub last: Span,
    pub label: Option<Label>,
    pub branch: Option<BranchId>,
    /// The routine's directives that hold it, outermost first. Those of a loop hold the loop too.
    pub within: Arc<[usize]>,
}

#[derive(Debug)]
pub enum StmtKind {
    Action(Action),
    Construct(Box<Construct>),
    /// An index into the routine's directives. An `END` directive has its own.
    Directive(usize),
}

#[derive(Debug)]
pub struct Construct {
    pub head: Head,
    pub name: Option<Name>,
    pub arms: Vec<Arm>,
    /// The loop directives that apply to it, also through `COLLAPSE`.
    pub directives: Vec<usize>,
    /// An `IF`, a `WHERE` or a `FORALL` on one line.
    pub is_inline: bool,
}

#[derive(Debug)]
pub struct Arm {
    pub test: Test,
    pub body: Vec<Stmt>,
}

impl Stmt {
    pub fn construct(&self) -> Option<&Construct> {
        if let StmtKind::Construct(construct) = &self.kind { Some(construct) } else { None }
    }
}

/// Visits each statement, and then those in it.
pub fn walk<'a>(body: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for statement in body {
        visit(statement);
        statement.construct().into_iter().flat_map(|construct| &construct.arms).for_each(|arm| walk(&arm.body, visit));
    }
}

impl Symbol {
    pub fn has(&self, attributes: Attributes) -> bool {
        self.attributes.intersects(attributes)
    }

    pub fn rank(&self) -> usize {
        self.shape.as_ref().map_or(0, Vec::len)
    }

    /// A dummy that takes its extents from the argument.
    pub fn is_assumed_shape(&self) -> bool {
        let is_open =
            |dimension: &Expr| matches!(&dimension.kind, crate::syntax::ExprKind::Section(parts) if parts[1].is_none());
        self.shape.iter().flatten().any(is_open) && !self.has(Attributes::ALLOCATABLE | Attributes::POINTER)
    }
}

impl Scope {
    pub fn kind(&self) -> ScopeKind {
        self.header.kind
    }

    pub fn name(&self) -> &Name {
        &self.header.name.name
    }

    pub fn is_procedure(&self) -> bool {
        matches!(self.kind(), ScopeKind::Subroutine | ScopeKind::Function | ScopeKind::Separate)
    }

    /// It has statements that run.
    pub fn has_body(&self) -> bool {
        !self.is_interface && (self.is_procedure() || self.kind() == ScopeKind::Program)
    }

    /// The variable that holds a function's value.
    pub fn result(&self) -> Option<&Name> {
        (self.kind() == ScopeKind::Function).then(|| &self.header.result.as_ref().unwrap_or(&self.header.name).name)
    }

    pub fn is_private(&self, name: &str) -> bool {
        self.privacy.get(name).copied().unwrap_or(self.is_private_by_default)
    }
}

impl Unit {
    /// `span`, and then the lines that include it, from the innermost.
    pub fn inclusions(&self, span: Span) -> impl Iterator<Item = Span> {
        std::iter::successors(Some(span), |inner| Some(self.provenance.includes[inner.call?.index()].span))
    }

    /// Where `span` stands in the text that `beside` is in: itself, or the line that includes it.
    pub fn beside(&self, span: Span, beside: Span) -> Option<Span> {
        self.inclusions(span).find(|outer| outer.reading() == beside.reading())
    }

    /// Whether a macro produced any of `span`.
    pub fn is_expanded(&self, span: Span, counts: impl Fn(bool) -> bool) -> bool {
        let all = &self.provenance.expansions;
        let begun =
            &all[..all.partition_point(|own| (own.span.reading(), own.span.start) < (span.reading(), span.end))];
        let mut overlapping =
            begun.iter().rev().take_while(|own| own.span.reading() == span.reading() && span.start < own.span.end);
        overlapping.any(|expansion| counts(expansion.is_settled))
    }
}
