//! What the user asks of a run.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use haloscope_analysis::launch::{Given, Launch};

use crate::Failure;
use crate::blocks::Blocks;
use crate::compare::Tolerance;
use crate::executor::Executor;
use crate::input::Input;

pub struct Options {
    pub executor: Executor,
    /// The number of one of the executor's devices, or a part of its name.
    pub device: Option<String>,
    pub domain: Option<[i64; 3]>,
    pub origin: Option<[i64; 3]>,
    pub origins: Vec<(String, Vec<i64>)>,
    pub inputs: Vec<(String, Input)>,
    pub out: Option<PathBuf>,
    /// Timed executions, after the warm-up.
    pub repeat: u32,
    pub threads: Option<u32>,
    pub blocks: Blocks,
    /// How long to search for block sizes.
    pub autotune: Option<Duration>,
    pub seed: u64,
    pub verify: bool,
    /// Adds a slice of each output to the report.
    pub slices: bool,
    pub expected: Vec<(String, PathBuf)>,
    pub tolerance: Tolerance,
}

pub(crate) fn output_path(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.npy"))
}

impl Options {
    /// What a launch check needs to know of the inputs. `is_uint64` tells the parameters of that type.
    pub(crate) fn arguments(&self, is_uint64: impl Fn(&str) -> bool) -> Result<Vec<(String, Given)>, Failure> {
        self.inputs.iter().map(|(name, input)| Ok((name.clone(), input.given(is_uint64(name))?))).collect()
    }

    pub(crate) fn launch(&self, is_uint64: impl Fn(&str) -> bool) -> Result<Launch, Failure> {
        let arguments = self.arguments(is_uint64)?;
        Ok(Launch { domain: self.domain, origin: self.origin, origins: self.origins.clone(), arguments })
    }

    /// Refuses outputs of these `names` that would leave their folder, or replace a file that the run reads.
    pub(crate) fn check_outputs<'a>(&self, names: impl Iterator<Item = &'a str>) -> Result<(), Failure> {
        let Some(folder) = &self.out else { return Ok(()) };
        let files = self.inputs.iter().filter_map(|(_, input)| input.path());
        let files = files.chain(self.expected.iter().map(|(_, path)| path.as_path()));
        let read: Vec<_> = files.filter_map(|path| fs::canonicalize(path).ok()).collect();
        for name in names {
            let path = output_path(folder, name);
            // A Devito function is named by a string, which could be a path.
            let problem = if name.contains(std::path::is_separator) {
                format!("cannot write `{name}`, as that is a path and not a name")
            } else if fs::canonicalize(&path).is_ok_and(|path| read.contains(&path)) {
                format!("would overwrite the input {}; choose another folder", path.display())
            } else {
                continue;
            };
            return Err(Failure::Unusable(format!("--out {problem}")));
        }
        Ok(())
    }
}
