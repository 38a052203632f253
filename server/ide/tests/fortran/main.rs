//! Fortran from source text to findings, facts, hovers and edits.

mod bounds;
mod editing;
mod facts;
mod fixture;
mod intents;
mod navigation;
mod races;
mod reading;
mod sizes;
mod uninitialized;
