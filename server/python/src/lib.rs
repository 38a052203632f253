//! Python without running it: syntax, imports, constants, and the front ends of the languages in it.

mod catalog;
pub mod dace;
pub mod devito;
mod eval;
pub mod gtscript;
mod imports;
pub mod launches;
mod module;
mod scope;
pub mod syntax;

pub use catalog::Catalog;
pub use module::{Module, ModuleCache, Project};
