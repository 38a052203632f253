//! What the statements of a specification part say.

use bitflags::bitflags;
use haloscope_ir::{Intent, Name, Span};

use super::{Expr, Ident};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Category {
    Integer,
    Real,
    Complex,
    Logical,
    Character,
    Derived,
}

#[derive(Clone, Debug)]
pub struct TypeSpec {
    pub category: Category,
    pub kind: Option<Expr>,
    /// `DOUBLE PRECISION` or `DOUBLE COMPLEX`.
    pub is_double: bool,
    pub length: Option<Expr>,
    /// Of a derived type; none for `CLASS(*)`.
    pub name: Option<Ident>,
    pub is_polymorphic: bool,
    pub span: Span,
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Attributes: u32 {
        const ALLOCATABLE = 1;
        const POINTER = 1 << 1;
        const TARGET = 1 << 2;
        const SAVE = 1 << 3;
        const PARAMETER = 1 << 4;
        const OPTIONAL = 1 << 5;
        const VALUE = 1 << 6;
        const EXTERNAL = 1 << 7;
        const INTRINSIC = 1 << 8;
        const VOLATILE = 1 << 9;
        const PUBLIC = 1 << 10;
        const PRIVATE = 1 << 11;
        const COMMON = 1 << 12;
        const EQUIVALENCE = 1 << 13;
        const CRAY_POINTER = 1 << 14;
        const CRAY_POINTEE = 1 << 15;
        const NO_PASS = 1 << 16;
        /// One that says where a variable lives, such as CUDA's `DEVICE`, or a codimension.
        const PLACED = 1 << 17;
    }
}

/// A type declaration, or a statement that gives its names an attribute.
#[derive(Clone, Debug)]
pub struct Declare {
    pub type_spec: Option<TypeSpec>,
    pub attributes: Attributes,
    pub intent: Option<(Intent, Span)>,
    pub shape: Option<Vec<Expr>>,
    /// In `PROCEDURE(name)`.
    pub interface: Option<Ident>,
    /// In `PASS(name)`.
    pub passed_as: Option<Ident>,
    /// The type and the attributes.
    pub prefix: Span,
    pub has_colons: bool,
    pub entities: Vec<Entity>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Entity {
    pub name: Ident,
    pub shape: Option<Vec<Expr>>,
    pub length: Option<Expr>,
    pub value: Option<Expr>,
    pub attributes: Attributes,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Use {
    pub module: Ident,
    pub is_only: bool,
    /// Each local name, and the module's name for it.
    pub names: Vec<(Ident, Name)>,
}

/// A procedure that is bound to a type, or a generic name for several of them.
#[derive(Clone, Debug)]
pub struct Binding {
    /// Procedures, or for a generic name other bindings.
    pub targets: Vec<Ident>,
    pub is_generic: bool,
    /// `targets` names only an interface.
    pub is_deferred: bool,
    pub passes_object: bool,
    pub passed_as: Option<Ident>,
}

pub(crate) enum Specification {
    Use(Use),
    /// Each type with its ranges of first letters. Empty for `IMPLICIT NONE`.
    Implicit(Vec<(TypeSpec, Vec<[u8; 2]>)>),
    Import,
    Declare(Declare),
    Enumerators(Declare),
    Namelists(Vec<(Ident, Vec<Ident>)>),
    /// `GENERIC`, or with no name `FINAL`.
    Generic(Name, Vec<Ident>),
}

impl TypeSpec {
    pub fn plain(category: Category, span: Span) -> TypeSpec {
        TypeSpec { category, kind: None, is_double: false, length: None, name: None, is_polymorphic: false, span }
    }
}
