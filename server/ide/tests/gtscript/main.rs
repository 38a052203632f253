//! GTScript from source text to findings, facts, hovers and edits.

mod branches;
mod calls;
mod editing;
mod facts;
mod fixture;
mod invalid;
mod launches;
mod navigation;
mod races;
mod robustness;
mod uninitialized;
mod unused;
