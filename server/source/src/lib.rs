//! Files, editor overlays, positions and configuration.

mod config;
mod file;
mod link;
mod policy;
mod sources;
mod workspace;

pub use config::ConfigError;
pub use file::{Position, SourceFile};
pub use link::KernelLink;
pub use policy::Policy;
pub use sources::{FileStore, Sources, YAML_EXTENSIONS, canonical, is_yaml};
pub use workspace::{Environment, Overrides, Workspace, files_under};
