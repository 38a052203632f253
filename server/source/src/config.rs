//! `haloscope.toml`, and `[tool.haloscope]` in `pyproject.toml`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use serde::Deserialize;
use toml::de::DeTable;

use crate::SourceFile;

const MAX_BYTES: u64 = 1 << 20;

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Config {
    /// Import roots, relative to the configuration's folder.
    pub include: Vec<PathBuf>,
    /// Macros, externals and symbols, with values as `-D` takes them.
    pub defines: BTreeMap<String, Define>,
    /// Files that are no part of the workspace, by patterns as in `.gitignore`.
    pub exclude: Vec<String>,
    /// The rules to leave out, by such a pattern.
    pub per_file_ignores: BTreeMap<String, Vec<String>>,
    /// The level of each rule that is not to have its own.
    pub severity: BTreeMap<String, Level>,
    /// Settings for one kernel, by its name.
    pub kernels: BTreeMap<String, KernelConfig>,
    /// For a skel model, the kernels whose halos its blocks must hold.
    #[cfg_attr(test, schemars(with = "BTreeMap<String, Vec<String>>"))]
    pub layouts: BTreeMap<PathBuf, Vec<crate::KernelLink>>,
}

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct KernelConfig {
    /// They win over those of the workspace.
    #[serde(alias = "externals")]
    pub defines: BTreeMap<String, Define>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Level {
    Off,
    Hint,
    Warning,
    Error,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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

impl ConfigError {
    pub fn new(path: &Path, cause: impl ToString) -> ConfigError {
        ConfigError { path: path.to_owned(), cause: cause.to_string() }
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot use {}: {}", self.path.display(), self.cause.trim_end())
    }
}

impl std::error::Error for ConfigError {}

/// The nearest configuration at or above `folder`, and its file.
pub(crate) fn nearest(folder: &Path) -> Result<Option<(PathBuf, Config)>, ConfigError> {
    for folder in folder.ancestors() {
        let own = folder.join("haloscope.toml");
        if own.is_file() {
            let text = read(&own)?;
            return Ok(Some((own.clone(), parse(&own, &text)?)));
        }
        let shared = folder.join("pyproject.toml");
        // Another tool's broken `pyproject.toml` is no reason to stop.
        if shared.is_file()
            && let Ok(text) = read(&shared)
            && text.contains("haloscope")
            && let Some(config) = parse::<PyProject>(&shared, &text)?.tool.and_then(|tools| tools.haloscope)
        {
            return Ok(Some((shared, config)));
        }
    }
    Ok(None)
}

/// Where the configuration in `file` defines `name`: for `kernel`, or else for all.
pub(crate) fn key_of_define(file: &SourceFile, kernel: &str, name: &str) -> Option<Range<usize>> {
    let root = DeTable::parse(&file.text).ok()?;
    let own: &[&str] = if file.path.ends_with("pyproject.toml") { &["tool", "haloscope"] } else { &[] };
    let key_in = |path: &[&str]| {
        let table =
            own.iter().chain(path).try_fold(root.get_ref(), |table, key| table.get(*key)?.get_ref().as_table())?;
        Some(table.get_key_value(name)?.0.span())
    };
    [&["kernels", kernel, "defines"][..], &["kernels", kernel, "externals"], &["defines"]].into_iter().find_map(key_in)
}

fn read(path: &Path) -> Result<String, ConfigError> {
    if fs::metadata(path).is_ok_and(|metadata| metadata.len() > MAX_BYTES) {
        return Err(ConfigError::new(path, format!("it is larger than the limit of {} MiB", MAX_BYTES >> 20)));
    }
    fs::read(path).and_then(|bytes| crate::decode(&bytes)).map_err(|error| ConfigError::new(path, error))
}

fn parse<T: for<'de> Deserialize<'de>>(path: &Path, text: &str) -> Result<T, ConfigError> {
    toml::from_str(text).map_err(|error: toml::de::Error| {
        // The message quotes the unknown name, and then those that are known.
        let mut quoted =
            error.message().split('`').skip(1).step_by(2).filter(|_| error.message().starts_with("unknown"));
        let nearest = quoted.next().and_then(|name| haloscope_ir::nearest_name(name, quoted));
        ConfigError::new(
            path,
            nearest.iter().fold(error.to_string(), |message, nearest| format!("{message}did you mean `{nearest}`?")),
        )
    })
}

#[test]
fn the_schema_is_current() {
    let mut schema = schemars::schema_for!(Config);
    schema.insert("title".to_owned(), "haloscope.toml".into());
    let text = format!("{:#}\n", schema.to_value());
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/haloscope.schema.json");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &text).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == text, "the schema is stale; run this test with UPDATE_DOCS=1");
}
