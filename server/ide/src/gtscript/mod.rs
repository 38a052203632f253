//! The answers for GTScript.

mod check;
mod hints;
mod hover;
mod inspect;
mod navigation;
