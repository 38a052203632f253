//! ADIOS skel models: what a code writes, and how each array is split over ranks. Halos come in as data.

mod array;
mod halo;
pub mod keys;
mod load;
mod model;
mod neighbours;
mod picture;
mod read;
mod region;
mod report;
pub mod rules;
mod text;
mod tiling;
mod types;
mod yaml;

pub use array::Array;
pub use halo::Halo;
pub use model::{Language, Model, Shape, Value, Variable};
pub use picture::{Picture, Tile, TileKind};
pub use read::{Reading, read};
pub use region::{Interval, Region};
pub use report::{BlockReport, Detail, Report, VariableReport};
pub use text::{bytes_text, dims_text, halo_text};
pub use tiling::{Overlap, Tiling};
pub use types::{TYPES, Type};
