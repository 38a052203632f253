//! skel models, from their text.

mod editing;
mod fixture;
mod halos;
mod invalid;
mod reading;
