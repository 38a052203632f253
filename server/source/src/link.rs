//! `FILE::NAME`, which names a kernel in the configuration and on the command line.

use std::path::PathBuf;
use std::str::FromStr;

use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct KernelLink {
    pub path: PathBuf,
    pub name: String,
}

impl FromStr for KernelLink {
    type Err = String;

    fn from_str(text: &str) -> Result<KernelLink, String> {
        let parts = text.rsplit_once("::").filter(|(path, name)| !path.is_empty() && !name.is_empty());
        let (path, name) = parts.ok_or("expected a kernel as FILE::NAME")?;
        Ok(KernelLink { path: path.into(), name: name.to_owned() })
    }
}

impl TryFrom<String> for KernelLink {
    type Error = String;

    fn try_from(text: String) -> Result<KernelLink, String> {
        text.parse()
    }
}
