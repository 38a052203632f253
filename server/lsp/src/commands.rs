//! The commands of `workspace/executeCommand`.

use std::collections::BTreeMap;

use haloscope_ide::{Detail, Inspection, Versioned};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{Command, ExecuteCommandParams, MessageType, Uri};

use crate::backend::Backend;
use crate::documents::path_of;
use crate::runner::RunRequest;
use crate::state::request_failed;

pub(crate) const RUN: &str = "haloscope.run";
pub(crate) const INSPECT: &str = "haloscope.inspect";
pub(crate) const STACK: &str = "haloscope.stack";
pub(crate) const DEVICES: &str = "haloscope.devices";
pub(crate) const LAYOUT: &str = "haloscope.layout";
pub(crate) const ALL: [&str; 5] = [RUN, INSPECT, STACK, DEVICES, LAYOUT];

/// An editor asks again after each edit, so the answer stays small whatever the number of ranks.
const LAYOUT_DETAIL: Detail = Detail { blocks: 256, picture: Some(32) };

#[derive(Deserialize)]
struct InspectArguments {
    uri: Uri,
}

#[derive(Deserialize)]
struct StackArguments {
    uri: Uri,
    line: usize,
    driver: Option<String>,
}

#[derive(Deserialize)]
struct RunArguments {
    #[serde(default)]
    verify: bool,
    #[serde(default)]
    slices: bool,
    uri: Uri,
    kernel: Option<String>,
    line: Option<usize>,
    executor: Option<String>,
    domain: Option<[i32; 3]>,
    args: Option<BTreeMap<String, Value>>,
    externals: Option<BTreeMap<String, Value>>,
}

pub(crate) fn run_command(
    title: String,
    uri: &Uri,
    kernel: &str,
    line: Option<usize>,
    executor: Option<&str>,
) -> Command {
    let mut argument = json!({ "uri": uri, "kernel": kernel, "executor": executor, "line": line });
    argument.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, value| !value.is_null()));
    Command::new(title, RUN.to_owned(), Some(vec![argument]))
}

fn arguments<T: DeserializeOwned>(params: &ExecuteCommandParams) -> Result<T> {
    serde_json::from_value(params.arguments.first().cloned().unwrap_or_default())
        .map_err(|error| Error::invalid_params(format!("{} takes one object with a `uri`: {error}", params.command)))
}

/// JSON values as the command line spells them.
fn spelt(values: Option<BTreeMap<String, Value>>) -> BTreeMap<String, String> {
    let spell = |value| match value {
        Value::String(text) => text,
        Value::Bool(truth) => if truth { "True" } else { "False" }.to_owned(),
        Value::Null => "None".to_owned(),
        other => other.to_string(),
    };
    values.into_iter().flatten().map(|(name, value)| (name, spell(value))).collect()
}

impl Backend {
    pub(crate) async fn devices(&self) -> Result<&Value> {
        self.devices
            .get_or_try_init(|| self.runner.devices())
            .await
            .map_err(|error| request_failed(format!("cannot list the executors: {error}")))
    }

    /// Those that can run here.
    pub(crate) async fn executors(&self) -> Vec<&str> {
        match self.devices().await {
            Ok(devices) => devices["executors"]
                .as_array()
                .into_iter()
                .flatten()
                .filter(|own| own["available"] == true)
                .filter_map(|own| own["name"].as_str())
                .collect(),
            Err(error) => {
                self.client.log_message(MessageType::ERROR, error.message).await;
                Vec::new()
            }
        }
    }

    pub(crate) async fn inspect(&self, params: &ExecuteCommandParams) -> Result<Value> {
        let InspectArguments { uri } = arguments(params)?;
        let inspection = self
            .state
            .with_analysis(path_of(&uri), |analyzed| Inspection { kernels: analyzed.analysis.inspect() })
            .await?;
        serde_json::to_value(Versioned::new(inspection)).map_err(|error| request_failed(error.to_string()))
    }

    pub(crate) async fn layout(&self, params: &ExecuteCommandParams) -> Result<Value> {
        let InspectArguments { uri } = arguments(params)?;
        let layout = self.state.with_analysis(path_of(&uri), |analyzed| analyzed.analysis.layout(LAYOUT_DETAIL));
        let layout = layout.await?.map_err(|cause| request_failed(format!("cannot lay out the file: {cause}")))?;
        serde_json::to_value(Versioned::new(layout)).map_err(|error| request_failed(error.to_string()))
    }

    /// Asks the client to make the edit, and answers whether it has.
    pub(crate) async fn stack(&self, params: &ExecuteCommandParams) -> Result<Value> {
        let StackArguments { uri, driver, line } = arguments(params)?;
        let editing = self.editing(&uri).ok_or_else(|| request_failed("the file is not open"))?;
        // The edit must reach the callers in files that the client has not reported.
        self.state.disk_changed();
        let edit = self.state.with_analysis(path_of(&uri), move |analyzed| {
            let analysis = &analyzed.analysis;
            let start = analysis.file.line_range(line).ok_or(format!("the file has no line {line}"))?.start;
            let mut drivers = analysis.drivers_at(start..start);
            drivers.retain(|own| driver.as_ref().is_none_or(|name| own.name.eq_ignore_ascii_case(name)));
            match &drivers[..] {
                [only] => editing.workspace_edit(&analysis.stack_change(only)?),
                [] => Err(format!("no driver was found for line {line}")),
                several => {
                    let names: Vec<_> = several.iter().map(|own| format!("`{}`", own.name)).collect();
                    Err(format!("there are several drivers; start from one of {}", names.join(", ")))
                }
            }
        });
        Ok(json!({ "applied": self.client.apply_edit(edit.await?.map_err(request_failed)?).await?.applied }))
    }

    pub(crate) async fn run(&self, params: &ExecuteCommandParams) -> Result<Value> {
        let given: RunArguments = arguments(params)?;
        let title = format!("Running {}", given.kernel.as_deref().unwrap_or("the kernel"));
        let run = self.runner.run(RunRequest {
            path: path_of(&given.uri),
            kernel: given.kernel,
            line: given.line,
            executor: given.executor,
            domain: given.domain.map(|sizes| sizes.map(i64::from)),
            verify: given.verify,
            slices: given.slices,
            args: spelt(given.args),
            externals: spelt(given.externals),
            overlays: self
                .state
                .documents
                .iter()
                .map(|document| (document.key().clone(), document.file.text.clone()))
                .collect(),
            folders: self.state.folders().clone(),
        });
        let work =
            self.progress.begin(params.work_done_progress_params.work_done_token.clone(), self.abilities(), title);
        let answer = tokio::select! {
            answer = run => answer.map_err(request_failed)?,
            () = work.cancelled() => return Err(Error::request_cancelled()),
        };
        drop(work);
        // Most clients drop the answer of a code action's command, so the outcome is also a message.
        let (kind, summary) = summary(&answer);
        self.client.show_message(kind, summary).await;
        Ok(answer)
    }
}

fn summary(answer: &Value) -> (MessageType, String) {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let Some(milliseconds) = answer["median_ms"].as_f64() else {
        let describe = |finding: &Value| match finding["help"].as_str() {
            Some(help) => format!("{} ({help})", text(&finding["message"])),
            None => text(&finding["message"]),
        };
        let reasons: Vec<_> = answer["diagnostics"].as_array().into_iter().flatten().take(3).map(describe).collect();
        return (MessageType::ERROR, format!("The kernel did not run: {}", reasons.join("; ")));
    };
    let (kernel, executor, domain) = (text(&answer["kernel"]), text(&answer["executor"]), &answer["domain"]);
    let bandwidth = answer["gb_per_s"].as_f64().unwrap_or_default();
    let outputs = answer["outputs"].as_object().into_iter().flatten();
    let nan: Vec<_> =
        outputs.filter(|(_, summary)| summary["nan"] != 0).map(|(name, _)| format!("; {name} holds NaN")).collect();
    let sizes: Vec<_> = domain.as_array().into_iter().flatten().map(Value::to_string).collect();
    let size = if sizes.is_empty() { "one point".to_owned() } else { sizes.join("×") };
    (
        MessageType::INFO,
        format!("{kernel} ran on {executor} in {milliseconds:.3} ms ({size}, {bandwidth:.1} GB/s){}", nan.concat()),
    )
}
