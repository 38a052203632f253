//! Edits of Fortran, which hold in every configuration of the preprocessor.

mod census;
mod editor;
mod intent;
mod layout;
mod places;
mod remarks;
mod removal;
pub mod stack;
mod survey;

use haloscope_ir::Span;
pub use intent::set_intent;
pub use removal::{can_remove_local, remove_argument, remove_local};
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
