use std::collections::BTreeMap;
use std::path::PathBuf;
use std::pin::Pin;

use serde_json::Value;

/// Dropping it cancels the work.
pub type Answer<T> = Pin<Box<dyn Future<Output = Result<T, String>> + Send>>;

/// Runs kernels outside the server's process.
pub trait Runner: Send + Sync {
    /// The JSON of `devices`.
    fn devices(&self) -> Answer<Value>;

    /// `run`'s JSON, for a result and for a refusal alike.
    fn run(&self, request: RunRequest) -> Answer<Value>;
}

pub struct RunRequest {
    pub path: PathBuf,
    pub kernel: Option<String>,
    pub line: Option<usize>,
    pub executor: Option<String>,
    pub domain: Option<[i64; 3]>,
    pub verify: bool,
    pub slices: bool,
    /// Values as `--arg` and `-D` take them.
    pub args: BTreeMap<String, String>,
    pub externals: BTreeMap<String, String>,
    /// The text of every open document.
    pub overlays: Vec<(PathBuf, String)>,
    pub folders: Vec<PathBuf>,
}
