use serde_json::json;

use crate::args::Format;
use crate::{Outcome, Status, output, render};

pub fn devices(format: Format) -> Outcome {
    let devices = haloscope_exec::devices();
    match format {
        Format::Json => output::json(&json!({ "executors": devices }))?,
        Format::Text => {
            let rows = devices.into_iter().flat_map(|device| {
                let choices = device.devices.iter().map(|choice| {
                    let (kind, gigabytes) =
                        (if choice.gpu { "GPU" } else { "no GPU" }, choice.memory_bytes as f64 / 1e9);
                    let float64 = if choice.float64 { "" } else { ", no float64" };
                    let description = format!("{} ({kind}, {gigabytes:.1} GB{float64})", choice.name);
                    vec![String::new(), format!("--device {}", choice.index), description]
                });
                let choices: Vec<_> = choices.collect();
                let state = if device.available { "ready" } else { "unavailable" };
                let own = vec![
                    device.name.to_string(),
                    state.to_owned(),
                    device.device.or(device.reason).unwrap_or_default(),
                ];
                [own].into_iter().chain(choices)
            });
            output::print(&render::table(rows))?;
        }
    }
    Ok(Status::Success)
}
