//! The real binary, as it is typed and as an editor drives it.

mod check;
mod ci;
mod client;
mod docs;
mod editor;
mod incremental;
mod layout;
mod lsp;
mod project;
mod routines;
mod run;
mod stack;
