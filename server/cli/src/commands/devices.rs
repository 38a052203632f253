use serde_json::json;

use crate::args::Format;
use crate::{Outcome, Status, output, render};

pub fn devices(format: Format) -> Outcome {
    let devices = haloscope_exec::devices();
    match format {
        Format::Json => output::json(&json!({ "executors": devices }))?,
        Format::Text => {
            let rows = devices.into_iter().map(|device| {
                let state = if device.available { "ready" } else { "unavailable" };
                vec![device.name.to_string(), state.to_owned(), device.device.or(device.reason).unwrap_or_default()]
            });
            output::print(&render::table(rows))?;
        }
    }
    Ok(Status::Success)
}
