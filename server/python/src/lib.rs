//! Python without running it: syntax, imports, constants, and the GTScript front end.

mod eval;
pub mod gtscript;
mod imports;
mod module;
mod scope;
pub mod syntax;

pub use module::{Module, ModuleCache, Project};
