//! Findings in the formats of CI services.

use std::collections::HashMap;
use std::path::Path;

use haloscope_ide::{Finding, Place, RULES, Severity, relative_to_current_folder};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::baseline::Identity;
use crate::output::one_line;

/// The services want it relative to the checkout, where they start the job.
fn path(place: &Place) -> String {
    let own = Path::new(&place.path);
    let relative = if own.is_absolute() {
        relative_to_current_folder(&place.file.path)
    } else {
        own.strip_prefix(".").unwrap_or(own).to_owned()
    };
    relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// They stay the same when lines move, and differ between findings that look alike.
fn fingerprints(findings: &[Finding]) -> impl Iterator<Item = (&Finding, String)> {
    let (folder, mut seen) = (std::env::current_dir().unwrap_or_default(), HashMap::<_, usize>::new());
    findings.iter().map(move |finding| {
        let identity = json!(Identity::of(finding, &folder)).to_string();
        let earlier = seen.entry(identity.clone()).and_modify(|count| *count += 1).or_default();
        (
            finding,
            Sha256::digest(format!("{identity}{earlier}"))[..16].iter().map(|byte| format!("{byte:02x}")).collect(),
        )
    })
}

pub fn github(findings: &[Finding]) -> String {
    let data = |text: &str| one_line(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"));
    let line = |finding: &Finding| {
        let Place { line, column, end_line, end_column, .. } = finding.place;
        let (level, file) = (
            ["notice", "warning", "error"][finding.severity as usize],
            data(&path(&finding.place)).replace(':', "%3A").replace(',', "%2C"),
        );
        // GitHub takes columns only on a single line.
        let columns = if line == end_line { format!(",col={column},endColumn={end_column}") } else { String::new() };
        format!(
            "::{level} file={file},line={line},endLine={end_line}{columns},title=haloscope ({})::{}\n",
            finding.code,
            data(&finding.message_with_help())
        )
    };
    findings.iter().map(line).collect()
}

pub fn gitlab(findings: &[Finding]) -> Value {
    let issue = |(finding, fingerprint): (&Finding, String)| {
        json!({
            "description": finding.message,
            "check_name": finding.code,
            "fingerprint": fingerprint,
            "severity": (["info", "minor", "major"][finding.severity as usize]),
            "location": {
                "path": path(&finding.place),
                "lines": { "begin": finding.place.line, "end": finding.place.end_line },
            },
        })
    };
    fingerprints(findings).map(issue).collect()
}

pub fn sarif(findings: &[Finding]) -> Value {
    let level = |severity: Severity| ["note", "warning", "error"][severity as usize];
    let rules = RULES.map(|rule| {
        let page = rule.documentation();
        json!({
            "id": rule.name,
            "shortDescription": { "text": rule.summary() },
            "help": { "text": page, "markdown": page },
            "defaultConfiguration": { "level": level(rule.severity) },
        })
    });
    let result = |(finding, fingerprint): (&Finding, String)| {
        let related = finding.related.iter().enumerate().map(|(id, own)| {
            json!({ "id": id, "physicalLocation": location(&own.place), "message": sarif_message(&own.message) })
        });
        json!({
            "ruleId": finding.code,
            "ruleIndex": RULES.iter().position(|rule| rule.name == finding.code).map_or(-1, |index| index as i64),
            "level": level(finding.severity),
            "message": sarif_message(&finding.message_with_help()),
            "locations": [{ "physicalLocation": location(&finding.place) }],
            "relatedLocations": related.collect::<Value>(),
            "partialFingerprints": { "haloscope/v1": fingerprint },
        })
    };
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "haloscope", "version": env!("CARGO_PKG_VERSION"), "rules": &rules[..] } },
            "columnKind": "unicodeCodePoints",
            "results": fingerprints(findings).map(result).collect::<Value>(),
        }],
    })
}

/// Even in plain text, SARIF reads `[text](target)` as a link.
fn sarif_message(text: &str) -> Value {
    json!({ "text": text.replace("](", "] (") })
}

fn location(place: &Place) -> Value {
    let escape = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"/._-~".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    };
    let path: String = path(place).bytes().map(escape).collect();
    json!({
        "artifactLocation": { "uri": if path.starts_with('/') { format!("file://{path}") } else { path } },
        "region": {
            "startLine": place.line,
            "startColumn": place.column,
            "endLine": place.end_line,
            "endColumn": place.end_column,
        },
    })
}
