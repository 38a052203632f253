//! Findings that are accepted. One is known by its kernel and its text, and not by its line number, so it can move.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use haloscope_ide::{Finding, canonical, decode};
use serde::{Deserialize, Serialize};

use crate::writing;

const VERSION: u32 = 1;
const MAX_BYTES: u64 = 64 << 20;
/// A generated file can be one line with thousands of findings.
const MAX_LINE_BYTES: usize = 2_000;

/// These find a name once in a kernel, on a line that it often shares with others which come and go.
const ONCE_FOR_A_NAME: [&str; 5] =
    ["unused-parameter", "unused-temporary", "missing-intent", "intent-mismatch", "automatic-array"];

#[derive(Deserialize)]
struct Header {
    schema: u32,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    schema: u32,
    findings: Vec<Identity>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Identity {
    path: String,
    kernel: Option<String>,
    code: String,
    subject: Option<String>,
    /// That of its first line, without blanks.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
}

pub struct Baseline {
    /// The one that holds its file. Paths count from there.
    folder: PathBuf,
    counts: BTreeMap<Identity, usize>,
}

impl Identity {
    pub fn of(finding: &Finding, folder: &Path) -> Identity {
        let file = &finding.place.file;
        let shared = folder.components().zip(file.path.components()).take_while(|(a, b)| a == b).count();
        let up = folder.components().skip(shared).map(|_| "..".into());
        let parts: Vec<_> = up.chain(file.path.iter().skip(shared).map(|part| part.to_string_lossy())).collect();
        let line = &file.text[file.line_range(finding.place.line).unwrap_or_default()];
        Identity {
            path: parts.join("/"),
            kernel: finding.kernel.as_deref().map(str::to_owned),
            code: finding.code.to_owned(),
            subject: finding.subject.clone(),
            text: (!ONCE_FOR_A_NAME.contains(&finding.code))
                .then(|| line[..line.floor_char_boundary(MAX_LINE_BYTES)].split_whitespace().collect()),
        }
    }
}

fn folder_of(path: &Path) -> PathBuf {
    canonical(path).parent().map(Path::to_owned).unwrap_or_default()
}

pub fn read(path: &Path) -> Result<Baseline, String> {
    let failed = |cause: String| format!("cannot use the baseline {}: {cause}", path.display());
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| failed(error.to_string()))? as u64 > MAX_BYTES {
        return Err(failed(format!("it is larger than the limit of {} MiB", MAX_BYTES >> 20)));
    }
    let text = &decode(&bytes).map_err(|error| failed(error.to_string()))?;
    if serde_json::from_str::<Header>(text).is_ok_and(|header| header.schema > VERSION) {
        return Err(failed("a newer haloscope wrote it".to_owned()));
    }
    let stored: Stored = serde_json::from_str(text).map_err(|error| failed(error.to_string()))?;
    let mut counts = BTreeMap::new();
    stored.findings.into_iter().for_each(|identity| *counts.entry(identity).or_default() += 1);
    Ok(Baseline { folder: folder_of(path), counts })
}

pub fn write(path: &Path, findings: &[Finding], roots: &[PathBuf]) -> Result<(), String> {
    let path = &writing::follow(path, roots)?;
    // In `--write-baseline a.py b.py`, the file's name was forgotten.
    if crate::targets::is_source(path) {
        return Err(format!("{} is the name of a source; give the baseline a file of its own", path.display()));
    }
    let folder = folder_of(path);
    let mut findings: Vec<_> = findings.iter().map(|finding| Identity::of(finding, &folder)).collect();
    findings.sort();
    let text =
        serde_json::to_string_pretty(&Stored { schema: VERSION, findings }).map_err(|error| error.to_string())?;
    writing::write_all(&[(path.clone(), (text + "\n").into_bytes())], roots)
}

impl Baseline {
    pub fn lists(&self, finding: &Finding) -> bool {
        self.counts.contains_key(&Identity::of(finding, &self.folder))
    }

    /// A finding that is listed once hides one, so a copy of its line is reported.
    pub fn remove_from(mut self, findings: &mut Vec<Finding>) {
        findings.retain(|finding| {
            let left = self.counts.get_mut(&Identity::of(finding, &self.folder)).filter(|left| **left > 0);
            left.map(|left| *left -= 1).is_none()
        });
    }
}
