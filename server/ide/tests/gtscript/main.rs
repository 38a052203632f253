//! GTScript from source text to findings, facts, hovers and edits.

mod branches;
mod editing;
mod facts;
mod fixture;
mod invalid;
mod races;
mod robustness;
mod uninitialized;
mod unused;
