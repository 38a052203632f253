//! Kernels run in a child process, so that a crash or an endless loop takes nothing else with it.

use std::path::PathBuf;
use std::process::{Output, Stdio};

use haloscope_lsp::{Answer, RunRequest, Runner};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::args::{Format, RunArgs, Shared};

/// What a worker reads, as one line of JSON. It stops when its input closes, so it cannot outlive its parent.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub args: RunArgs,
    pub overlays: Vec<(PathBuf, String)>,
    pub folders: Vec<PathBuf>,
}

fn own_program() -> Result<Command, String> {
    let program = std::env::current_exe().map_err(|error| format!("cannot find haloscope's own program: {error}"))?;
    // Linux still knows a program that an upgrade has replaced under a running server.
    let mut command = Command::new(if program.exists() { program } else { "/proc/self/exe".into() });
    command.kill_on_drop(true);
    // By default GNU OpenMP's threads spin for milliseconds, which starves each other on a machine that is busy.
    if ["OMP_WAIT_POLICY", "GOMP_SPINCOUNT"].iter().all(|name| std::env::var_os(name).is_none()) {
        command.env("GOMP_SPINCOUNT", "10000");
    }
    Ok(command)
}

/// `output` says where the worker's two streams go. Dropping the future kills the worker.
pub async fn run(job: &Job, output: fn() -> Stdio) -> Result<Output, String> {
    let line = serde_json::to_string(job).map_err(|error| format!("cannot pass the arguments on: {error}"))? + "\n";
    let failed = |error| format!("cannot run the worker process: {error}");
    let mut child =
        own_program()?.arg("worker").stdin(Stdio::piped()).stdout(output()).stderr(output()).spawn().map_err(failed)?;
    let mut input = child.stdin.take();
    if let Some(input) = &mut input {
        input.write_all(line.as_bytes()).await.map_err(failed)?;
    }
    child.wait_with_output().await.map_err(failed)
}

pub struct ChildRunner;

impl Runner for ChildRunner {
    fn devices(&self) -> Answer<Value> {
        Box::pin(async {
            let output = own_program()?.args(["devices", "--format", "json"]).stdin(Stdio::null()).output().await;
            json_of(&output.map_err(|error| error.to_string())?)
        })
    }

    fn run(&self, request: RunRequest) -> Answer<Value> {
        Box::pin(async move {
            let args = RunArgs {
                file: request.path,
                kernel: request.kernel,
                line: request.line,
                executor: request.executor.map(|name| name.parse()).transpose()?,
                domain: request.domain,
                args: request.args.into_iter().collect(),
                verify: request.verify,
                slices: request.slices,
                format: Format::Json,
                shared: Shared { defines: request.externals.into_iter().collect(), include: Vec::new() },
                ..RunArgs::default()
            };
            json_of(&run(&Job { args, overlays: request.overlays, folders: request.folders }, Stdio::piped).await?)
        })
    }
}

fn json_of(output: &Output) -> Result<Value, String> {
    serde_json::from_slice(&output.stdout).map_err(|_| match String::from_utf8_lossy(&output.stderr).trim() {
        "" => format!("the run crashed ({})", output.status),
        complaint => complaint.trim_start_matches("error: ").to_owned(),
    })
}
