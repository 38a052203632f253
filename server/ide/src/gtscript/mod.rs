//! The answers for GTScript.

mod check;
mod hints;
pub(crate) mod hover;
pub(crate) mod inspect;
mod navigation;
