//! One statement at a time. Which statement a text is, is told here, as Fortran has no reserved words and fixed form no
//! blanks. What stands between its keywords is parsed by tree-sitter.

mod cursor;
mod declaration;
mod directive;
mod executable;
mod expression;
mod header;
mod skeleton;
mod specification;
mod statement;

pub(crate) use cursor::{Cursor, Error, Parsed};
pub(crate) use declaration::Specification;
pub use declaration::{Attributes, Binding, Category, Declare, Entity, TypeSpec, Use};
pub use directive::{Clause, Directive};
pub use executable::{Action, Head, Jump, Test};
pub use expression::{Argument, Control, Expr, ExprKind, Ident};
pub use header::{Header, ScopeKind};
pub(crate) use statement::{Expecting, Statement};
