use clap::builder::PossibleValuesParser;
use clap::{Arg, Command, CommandFactory};
use clap_complete::Shell;
use haloscope_ide::RULES;
use serde_json::json;

use crate::args::{Cli, Format};
use crate::{Outcome, Status, output};

pub fn completions(shell: Shell, format: Format) -> Outcome {
    let with_rules = |argument: Arg| match argument.get_id().as_str() {
        "select" | "ignore" | "rule" => argument.value_parser(PossibleValuesParser::new(RULES.map(|rule| rule.name))),
        _ => argument,
    };
    // The generator would offer the hidden commands too.
    let all = Cli::command();
    let shown = all.get_subcommands().filter(|own| !own.is_hide_set()).map(|own| own.clone().mut_args(with_rules));
    let mut command = Command::new("haloscope").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "haloscope", &mut script);
    match format {
        Format::Text => output::print_bytes(&script)?,
        Format::Json => {
            output::json(&json!({ "shell": shell.to_string(), "script": String::from_utf8_lossy(&script) }))?
        }
    }
    Ok(Status::Success)
}
