//! Files, editor overlays, positions and configuration.

mod concordance;
mod config;
mod encoding;
mod file;
mod link;
mod policy;
mod sources;
mod walk;
pub mod words;
mod workspace;

pub use concordance::Concordance;
pub use config::ConfigError;
pub use encoding::{decode, edit_encoded};
pub use file::{Position, SourceFile};
pub use link::KernelLink;
pub use policy::Policy;
pub use sources::{FileStore, Sources, YAML_EXTENSIONS, canonical, check_size, is_yaml};
pub use walk::{Listing, files_under};
pub use workspace::{Environment, Overrides, Workspace};
