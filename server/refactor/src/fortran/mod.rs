//! Edits of Fortran, which hold in every configuration of the preprocessor.

mod census;
mod dead_local;
mod editor;
mod intent;
mod layout;
mod places;
mod remarks;
mod removal;
pub mod stack;
mod survey;

pub use dead_local::{DeadLocal, Locals, remove_local};
use haloscope_ir::Span;
pub use intent::set_intent;
pub use removal::remove_argument;
pub use survey::LastSurvey;

/// Why an edit cannot be made, and where that shows.
#[derive(Clone, Debug)]
pub struct Obstacle {
    pub span: Span,
    pub reason: String,
}

fn obstacle(span: Span, reason: impl Into<String>) -> Obstacle {
    Obstacle { span: span.text_only(), reason: reason.into() }
}
