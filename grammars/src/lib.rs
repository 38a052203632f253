//! Which language a file is in, and parsing that survives any input.

pub mod python;

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
}

impl Language {
    pub fn of_path(path: &Path) -> Option<Language> {
        match path.extension()?.to_str()? {
            "py" => Some(Language::Python),
            _ => None,
        }
    }
}
