//! A model is `m.yaml`, and `#- name` starts another file. A line ends in `# rule: part of a message` for a finding.

use std::fs;

use haloscope_ide::{Analysis, Detail, Finding, Host, Overrides, workspace_of};
use serde_json::Value;

pub const HEADER: &str = "lang: C\nprocs: 4\ngroup: g\n";

pub struct Fixture {
    pub analysis: Analysis,
    _folder: tempfile::TempDir,
}

pub fn analyze_file(fixture: &str, name: &str) -> Fixture {
    let folder = tempfile::tempdir().unwrap();
    for part in format!("m.yaml\n{fixture}").split("#- ") {
        let (name, text) = part.split_once('\n').unwrap();
        fs::write(folder.path().join(name), text).unwrap();
    }
    let path = folder.path().join(name);
    let workspace = workspace_of(&path, &[], &Overrides::default()).unwrap();
    Fixture { analysis: Host::default().snapshot([]).analyze(&workspace.into(), &path, None).unwrap(), _folder: folder }
}

pub fn analyze(fixture: &str) -> Fixture {
    analyze_file(fixture, "m.yaml")
}

pub fn findings(fixture: &str) -> Vec<Finding> {
    analyze(fixture).analysis.findings()
}

/// A model of four ranks, with one variable for each line.
pub fn with_variables(lines: &str) -> String {
    lines.lines().fold(format!("{HEADER}variables:\n"), |model, line| format!("{model}  - {}\n", line.trim()))
}

pub fn layout(fixture: &str) -> Value {
    serde_json::to_value(analyze(fixture).analysis.layout(Detail { blocks: 99, picture: None }).unwrap()).unwrap()
}

/// A finding's message is followed by its help.
#[track_caller]
pub fn check(fixture: &str) {
    let Fixture { analysis, _folder } = analyze(fixture);
    let marks = analysis.file.text.lines().zip(1..).filter_map(|(line, number)| {
        let (rule, part) = line.split_once("  # ")?.1.split_once(": ")?;
        (rule != "haloscope").then_some(((number, rule), part))
    });
    let (expected, parts): (Vec<_>, Vec<_>) = marks.unzip();
    let findings = analysis.findings();
    let texts: Vec<_> =
        findings.iter().map(|own| format!("{}; {}", own.message, own.help.as_deref().unwrap_or(""))).collect();
    assert_eq!(findings.iter().map(|own| (own.place.line, own.code)).collect::<Vec<_>>(), expected, "{texts:#?}");
    for (text, part) in texts.iter().zip(parts) {
        assert!(text.contains(part), "`{text}` lacks `{part}`");
    }
}
