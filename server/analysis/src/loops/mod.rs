//! The analysis of kernels that spell out their loops and call each other.
//!
//! One walk gives each integer a symbolic value, and lists every read and write with the loops and the conditions that
//! hold it. Questions about cells then become questions about linear inequalities.

mod calls;
mod definitions;
pub(crate) mod linear;
mod reach;
pub mod rules;
mod summary;
mod trace;
mod values;
mod walk;
mod witness;

pub use reach::{Cause, Reach};
pub use summary::{Effect, Summaries, Summary};
pub use trace::{Certainty, Touch, Trace, Use};
