//! `run`, on every executor.

mod blocks;
mod cache;
mod compilers;
mod devices;
mod generated;
mod launches;
mod limits;
mod results;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use serde_json::Value;

use crate::project::{Done, Project, repository};

/// With `HALOSCOPE_CARD` naming some, they are tested on the machine's own drivers.
pub fn executors() -> Vec<String> {
    env::var("HALOSCOPE_CARD").as_deref().unwrap_or("interp,cpu,opencl,cuda").split(',').map(str::to_owned).collect()
}

/// The executors that generate code.
pub fn compiled_executors() -> Vec<String> {
    executors().into_iter().filter(|executor| executor != "interp").collect()
}

/// The folder of a stand-in for CUDA's libraries, which runs kernels on the host.
fn host_driver() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("host-driver");
        assert!(
            Command::new(repository().join("tests/gpu/build_host_driver")).arg(&folder).status().unwrap().success()
        );
        folder
    })
}

impl Project {
    /// `haloscope run`, with JSON for its output.
    pub fn launch(&self, executor: &str, arguments: &str) -> Command {
        let mut command = self.command(&format!("run --executor {executor} --format json {arguments}"));
        if executor == "cuda" && env::var_os("HALOSCOPE_CARD").is_none() {
            command.env("LD_LIBRARY_PATH", host_driver());
        }
        command
    }

    #[track_caller]
    pub fn run_on(&self, executor: &str, arguments: &str, status: i32) -> Value {
        Done::of(&mut self.launch(executor, arguments)).json(status)
    }
}

/// A diffusion with a temporary that is too dear to inline, and then a sweep in K each way.
const SMOOTH_AND_SOLVE: &str = "def k(a: F, out: F):
    with computation(PARALLEL), interval(...):
        e = exp(a) * sqrt(a + a[0, 1, 0])
        lap = e[1, 0, 0] + e[-1, 0, 0] + e[0, 1, 0] + e[0, -1, 0] - 4.0 * e
    with computation(FORWARD):
        with interval(0, 1):
            total = lap
        with interval(1, None):
            total = 0.5 * total[0, 0, -1] + (lap if lap > 0.0 else a)
    with computation(BACKWARD):
        with interval(-1, None):
            out = total
        with interval(0, -1):
            out = total - 0.25 * out[0, 0, 1]
";
