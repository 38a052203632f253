//! The Fortran front end: from files to scopes and names, and from each routine to a [`haloscope_ir::Kernel`].

mod configurations;
mod constant;
mod exact;
mod index;
pub mod intrinsics;
mod lookup;
mod lower;
mod mentions;
mod program;
pub mod syntax;
pub mod text;
mod types;
pub mod unit;

pub use configurations::Configurations;
pub use exact::Exact;
pub use index::Search;
pub use lookup::{Entity, ScopeRef};
pub use lower::{CallSite, Dispatch, Lowered};
pub use mentions::Texts;
pub use program::{Cache, Program};
pub use types::Type;
