//! One string holds a test's files, and carets under a line mark each finding that is expected.
//!
//! `#- name.py` starts another file. A mark is `# ^^^ rule`, optionally followed by `: part of the message`.

use std::fs;

use haloscope_ide::{Analysis, Environment, Host, Overrides, Workspace};
use serde_json::Value;

pub const HEADER: &str = "import numpy as np
from gt4py.cartesian import gtscript
from gt4py.cartesian.gtscript import *
F = Field[float]
";

/// Analyzes the first file. Every file gets the usual imports.
pub fn analyze_with(fixture: &str, defines: &[(&str, &str)]) -> Analysis {
    let folder = tempfile::tempdir().unwrap();
    for part in format!("main.py\n{fixture}").split("#- ") {
        let (name, text) = part.split_once('\n').unwrap();
        fs::write(folder.path().join(name), format!("{HEADER}{text}")).unwrap();
    }
    let defines = defines.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    let (path, overrides) = (folder.path().join("main.py"), Overrides { defines, include: Vec::new() });
    let workspace = Workspace::discover(&path, &[], &overrides, &Environment::default()).unwrap();
    let analysis = Host::default().snapshot([]).analyze(&workspace.into(), &path, None).unwrap();
    // This reads the files that launches lead to, while the folder is still there.
    analysis.findings();
    analysis
}

pub fn analyze(fixture: &str) -> Analysis {
    analyze_with(fixture, &[])
}

#[track_caller]
pub fn check(fixture: &str) {
    check_with(fixture, &[]);
}

#[track_caller]
pub fn check_with(fixture: &str, defines: &[(&str, &str)]) {
    let analysis = analyze_with(fixture, defines);
    let (mut expected, mut code_line) = (Vec::new(), 0);
    for (index, line) in analysis.file.text.lines().enumerate() {
        match line.find('^').filter(|_| line.trim_start().starts_with('#')) {
            Some(column) => {
                let (carets, label) = line[column..].split_once(' ').unwrap();
                let (rule, message) = label.split_once(": ").unwrap_or((label, ""));
                expected.push(((code_line, column + 1, column + 1 + carets.len(), rule), message));
            }
            None => code_line = index + 1,
        }
    }
    expected.sort();
    let findings = analysis.findings();
    let found: Vec<_> = findings.iter().map(|f| (f.place.line, f.place.column, f.place.end_column, f.code)).collect();
    let messages: Vec<_> = findings.iter().map(|finding| &finding.message).collect();
    assert_eq!(found, expected.iter().map(|(place, _)| *place).collect::<Vec<_>>(), "{messages:#?}\n{fixture}");
    for (message, (_, part)) in messages.iter().zip(&expected) {
        assert!(message.contains(part), "`{message}` lacks `{part}`");
    }
}

/// A kernel with these statements in its body, and a stock of parameters that need not all be used.
pub fn kernel(body: &str) -> String {
    let body: String = body.lines().map(|line| format!("    {line}\n")).collect();
    format!(
        "def k(a: F, b: F, out: F, n: Field[int], plane: Field[IJ, float], level: Field[K, float], \
         v: Field[(float, (2,))], s: float, mode: int):  # haloscope: ignore[unused-parameter]\n{body}"
    )
}

#[track_caller]
pub fn check_body(body: &str) {
    check(&kernel(body));
}

/// What `inspect` says of the first kernel.
pub fn facts_with(fixture: &str, defines: &[(&str, &str)]) -> Value {
    serde_json::to_value(&analyze_with(fixture, defines).inspect()[0]).unwrap()
}

pub fn facts(fixture: &str) -> Value {
    facts_with(fixture, &[])
}
