//! What a kernel touches, how far it reaches, what is wrong with it, and whether a launch fits it.

mod cells;
mod conditions;
mod config;
mod effects;
pub mod exact;
mod extents;
mod facts;
mod footprint;
pub mod launch;
pub mod loops;
pub mod maps;
pub mod operator;
pub mod rules;

pub use effects::{Effects, Stage, Touch};
pub use extents::{Extent, Extents, Link};
pub use facts::{AccessKind, Facts, Reach, VarFacts};
pub use footprint::{Footprint, footprints};
