use haloscope_ir::{Rule, nearest_name};
use serde_json::{Value, json};

use crate::args::Format;
use crate::{Outcome, Status, output, render};

fn rules() -> impl Iterator<Item = &'static Rule> {
    haloscope_ide::RULES.into_iter().chain(haloscope_exec::RULES)
}

pub(super) fn find_rule(name: &str) -> Result<&'static Rule, String> {
    rules().find(|rule| rule.name == name).ok_or_else(|| match nearest_name(name, rules().map(|rule| rule.name)) {
        Some(nearest) => format!("there is no rule `{name}`; did you mean `{nearest}`?"),
        None => format!("there is no rule `{name}`; `haloscope explain` lists them"),
    })
}

fn describe(rule: &Rule) -> Value {
    let (summary, explanation) = (rule.summary(), rule.documentation());
    json!({ "rule": rule.name, "severity": rule.severity, "summary": summary, "explanation": explanation })
}

pub fn explain(name: Option<&str>, format: Format) -> Outcome {
    match (name.map(find_rule).transpose()?, format) {
        (Some(rule), Format::Text) => {
            output::print(&format!("# {} ({})\n\n{}", rule.name, rule.severity, rule.documentation()))
        }
        (Some(rule), Format::Json) => output::json(&describe(rule)),
        (None, Format::Text) => output::print(&render::table(
            rules().map(|rule| vec![rule.name.to_owned(), rule.severity.to_string(), rule.summary()]),
        )),
        (None, Format::Json) => output::json(&json!({ "rules": rules().map(describe).collect::<Vec<_>>() })),
    }?;
    Ok(Status::Success)
}
