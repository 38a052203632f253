//! One string holds a test's files, and a comment on a line marks each finding that is expected there.
//!
//! `!- name` starts another file. A mark is `!: rule subject`, with `?` after the rule for a hint, and `;` between two.

use std::fs;

use haloscope_ide::{Analysis, Environment, Host, Overrides, Severity, Workspace};
use serde_json::Value;

pub struct Fixture {
    pub analysis: Analysis,
    _folder: tempfile::TempDir,
}

/// Analyzes the first file, which is `main.F90` unless it is given a name.
pub fn analyze_with(fixture: &str, defines: &[(&str, &str)]) -> Fixture {
    let folder = tempfile::tempdir().unwrap();
    let named = fixture.strip_prefix("!- ").map_or(format!("main.F90\n{fixture}"), str::to_owned);
    let write = |part: &str| {
        let (name, text) = part.split_once('\n').unwrap();
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    };
    let paths: Vec<_> = named.split("!- ").map(write).collect();
    let defines = defines.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    let workspace =
        Workspace::discover(folder.path(), &[], &Overrides { defines, include: Vec::new() }, &Environment::default());
    let analysis = Host::default().snapshot([]).analyze(&workspace.unwrap().into(), &paths[0], None).unwrap();
    Fixture { analysis, _folder: folder }
}

pub fn analyze(fixture: &str) -> Fixture {
    analyze_with(fixture, &[])
}

/// Compares the findings of the rules that are `wanted` with the marks.
#[track_caller]
pub fn check_rules(fixture: &str, wanted: impl Fn(&str) -> bool) {
    let Fixture { analysis, _folder } = analyze(fixture);
    let marks = |(index, line): (usize, &str)| {
        let marks = line.split_once("!: ").into_iter().flat_map(|(_, marks)| marks.split("; "));
        marks.map(|mark| (index + 1, mark.trim().to_owned())).collect::<Vec<_>>()
    };
    let mut expected: Vec<_> = analysis.file.text.lines().enumerate().flat_map(marks).collect();
    let findings: Vec<_> = analysis.findings().into_iter().filter(|finding| wanted(finding.code)).collect();
    let describe = |finding: &haloscope_ide::Finding| {
        let hint = if finding.severity == Severity::Hint { "?" } else { "" };
        (
            finding.place.line,
            format!("{}{hint} {}", finding.code, finding.subject.as_deref().unwrap_or("")).trim().to_owned(),
        )
    };
    let mut found: Vec<_> = findings.iter().map(describe).collect();
    found.sort();
    expected.sort();
    let messages: Vec<_> = findings.iter().map(|finding| &finding.message).collect();
    assert_eq!(found, expected, "{messages:#?}\n{fixture}");
}

#[track_caller]
pub fn check(fixture: &str) {
    check_rules(fixture, |rule| rule != "automatic-array");
}

/// A routine with a stock of names, in which only one rule is looked at.
#[track_caller]
pub fn check_body(rule: &str, body: &str) {
    let stock = "subroutine k(n, m, a, b, h, v, s, top, flag, out)
integer, intent(in) :: n, m, top(n)
real, intent(inout) :: a(n, m), b(n, m), h(n, 0:m), v(:), s
logical, intent(in) :: flag
real, intent(out) :: out(n)
real :: z(n, m), w(n), t
integer :: i, j, p";
    check_rules(&format!("{stock}\n{body}\nend"), |own| own == rule || own == "syntax-error");
}

/// What `inspect` says of the routine `k`.
pub fn facts_with(fixture: &str, defines: &[(&str, &str)]) -> Value {
    let reports = analyze_with(fixture, defines).analysis.inspect();
    serde_json::to_value(reports.iter().find(|report| report.name == "k").unwrap()).unwrap()
}

pub fn facts(fixture: &str) -> Value {
    facts_with(fixture, &[])
}

/// As in `a:read b:write`, the arrays first.
pub fn accesses(fixture: &str) -> String {
    let facts = facts(fixture);
    let all = ["fields", "parameters"].into_iter().flat_map(|key| facts[key].as_object().unwrap());
    all.map(|(name, own)| format!("{name}:{}", own["access"].as_str().unwrap())).collect::<Vec<_>>().join(" ")
}
