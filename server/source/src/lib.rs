//! Files, editor overlays, positions and configuration.

mod config;
mod file;
mod policy;
mod sources;
mod workspace;

pub use config::ConfigError;
pub use file::{Position, SourceFile};
pub use policy::Policy;
pub use sources::{FileStore, Sources, canonical};
pub use workspace::{Environment, Overrides, Workspace, files_under};
