//! The real binary, as it is typed and as an editor drives it.

mod check;
mod ci;
mod client;
mod dace;
mod docs;
mod editor;
mod faults;
mod incremental;
mod large;
mod layout;
mod limits;
mod lsp;
mod operators;
mod project;
mod routines;
mod run;
mod saved;
mod stack;
mod trust;
