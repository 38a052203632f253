//! `haloscope.toml`, and `[tool.haloscope]` in `pyproject.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use serde::Deserialize;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    /// Import roots, relative to the configuration's folder.
    pub include: Vec<PathBuf>,
    pub defines: BTreeMap<String, Define>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "expected a number, a boolean, or a string as `-D` takes it")]
pub(crate) enum Define {
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
}

impl Define {
    /// The value as it would be written after `-D NAME=`.
    pub fn into_text(self) -> String {
        match self {
            Define::Bool(value) => haloscope_ir::Scalar::Bool(value).to_string(),
            Define::Int(value) => value.to_string(),
            Define::Float(value) => format!("{value:?}"),
            Define::Text(text) => text,
        }
    }
}

#[derive(Deserialize)]
struct PyProject {
    tool: Option<Tools>,
}

#[derive(Deserialize)]
struct Tools {
    haloscope: Option<Config>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigError {
    path: PathBuf,
    cause: String,
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot use {}: {}", self.path.display(), self.cause.trim_end())
    }
}

impl std::error::Error for ConfigError {}

/// The nearest configuration at or above `folder`, and the folder that holds it.
pub(crate) fn nearest(folder: &Path) -> Result<Option<(PathBuf, Config)>, ConfigError> {
    for folder in folder.ancestors() {
        let own = folder.join("haloscope.toml");
        if own.is_file() {
            let text = read(&own)?;
            return Ok(Some((folder.to_owned(), parse(&own, &text)?)));
        }
        let shared = folder.join("pyproject.toml");
        // Another tool's broken `pyproject.toml` is no reason to stop.
        if shared.is_file()
            && let Ok(text) = read(&shared)
            && text.contains("haloscope")
            && let Some(config) = parse::<PyProject>(&shared, &text)?.tool.and_then(|tools| tools.haloscope)
        {
            return Ok(Some((folder.to_owned(), config)));
        }
    }
    Ok(None)
}

fn read(path: &Path) -> Result<String, ConfigError> {
    let bytes = fs::read(path).map_err(|error| ConfigError { path: path.to_owned(), cause: error.to_string() })?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn parse<T: for<'de> Deserialize<'de>>(path: &Path, text: &str) -> Result<T, ConfigError> {
    toml::from_str(text).map_err(|error| ConfigError { path: path.to_owned(), cause: error.to_string() })
}
