//! Which files and findings a workspace wants, and how severe each rule is there.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use haloscope_ir::{Severity, did_you_mean};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::ConfigError;
use crate::config::{Config, Level};

#[derive(Debug, Default)]
pub struct Policy {
    /// The configuration's file. Patterns count from its folder.
    pub path: PathBuf,
    exclude: Option<Gitignore>,
    ignores: Vec<(Gitignore, Vec<String>)>,
    levels: BTreeMap<String, Level>,
}

impl Policy {
    pub(crate) fn of(path: &Path, config: &Config) -> Result<Policy, ConfigError> {
        // Each is compiled to an automaton.
        const MAX_PATTERNS: usize = 2_000;
        if config.exclude.len() + config.per_file_ignores.len() > MAX_PATTERNS {
            return Err(ConfigError::new(path, format!("it has more than {MAX_PATTERNS} patterns of files")));
        }
        let matcher = |patterns: &[String]| {
            let mut builder = GitignoreBuilder::new(path.parent().unwrap_or(path));
            let added = patterns.iter().try_for_each(|pattern| builder.add_line(None, pattern).map(drop));
            added.and_then(|()| builder.build()).map_err(|error| ConfigError::new(path, error))
        };
        let ignores = config
            .per_file_ignores
            .iter()
            .map(|(pattern, rules)| Ok((matcher(std::slice::from_ref(pattern))?, rules.clone())));
        let (exclude, levels) = (Some(matcher(&config.exclude)?), config.severity.clone());
        Ok(Policy { path: path.to_owned(), exclude, ignores: ignores.collect::<Result<_, _>>()?, levels })
    }

    /// Fails on a rule's name that is not among the `known` ones.
    pub fn check_rules(&self, known: &[&str]) -> Result<(), ConfigError> {
        let mut named = self.levels.keys().chain(self.ignores.iter().flat_map(|(_, rules)| rules));
        let Some(name) = named.find(|name| !known.contains(&name.as_str())) else { return Ok(()) };
        let hint = did_you_mean(name, known.iter().copied());
        Err(ConfigError::new(&self.path, format!("`check` has no rule `{name}`{hint}")))
    }

    /// `file` is a canonical path.
    pub fn excludes(&self, file: &Path) -> bool {
        self.exclude.as_ref().is_some_and(|patterns| matches(patterns, file, false))
    }

    pub fn excludes_folder(&self, folder: &Path) -> bool {
        self.exclude.as_ref().is_some_and(|patterns| matches(patterns, folder, true))
    }

    /// Tells whether a walk can leave a file or a folder out. `None` if it can leave out nothing.
    pub(crate) fn excluder(&self) -> Option<impl Fn(&Path, bool) -> bool + use<>> {
        let patterns = self.exclude.clone().filter(|patterns| !patterns.is_empty())?;
        // A pattern with `!` can bring back a file in an excluded folder.
        Some(move |path: &Path, is_folder: bool| {
            (!is_folder || patterns.num_whitelists() == 0) && matches(&patterns, path, is_folder)
        })
    }

    /// That of a finding which comes with `own`, or `None` if it is not wanted. A finding that is only a hint by its
    /// nature stays one.
    pub fn severity(&self, file: &Path, rule: &str, own: Severity, is_lowered: bool) -> Option<Severity> {
        let is_ignored = self
            .ignores
            .iter()
            .any(|(pattern, rules)| rules.iter().any(|name| name == rule) && matches(pattern, file, false));
        match self.levels.get(rule) {
            _ if is_ignored => None,
            Some(Level::Off) => None,
            Some(Level::Hint) => Some(Severity::Hint),
            Some(Level::Warning) if !is_lowered => Some(Severity::Warning),
            Some(Level::Error) if !is_lowered => Some(Severity::Error),
            _ => Some(own),
        }
    }
}

fn matches(patterns: &Gitignore, path: &Path, is_folder: bool) -> bool {
    let below = path.strip_prefix(patterns.path()).ok().filter(|below| !below.as_os_str().is_empty());
    !patterns.is_empty()
        && below.is_some_and(|below| patterns.matched_path_or_any_parents(below, is_folder).is_ignore())
}
