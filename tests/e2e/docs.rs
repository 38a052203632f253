//! The manual says what the binary does.

use std::fs;

use serde_json::Value;

use crate::project::{Done, haloscope, repository};

fn rules() -> Vec<Value> {
    Done::of(haloscope(&repository()).args(["explain", "--format", "json"])).json(0)["rules"]
        .as_array()
        .unwrap()
        .clone()
}

fn in_repository(command: &str) -> Done {
    Done::of(haloscope(&repository()).args(command.split_whitespace().skip(1)))
}

#[test]
fn each_launch_rules_example_has_its_finding_and_the_fix_has_none() {
    let mut examples = 0;
    for rule in rules() {
        let commands: Vec<_> =
            rule["explanation"].as_str().unwrap().lines().filter(|line| line.starts_with("haloscope ")).collect();
        if let [example, fix] = commands[..] {
            let report: Value =
                serde_json::from_str(&in_repository(&format!("{example} --format json")).stdout).unwrap();
            assert_eq!(report["diagnostics"][0]["code"], rule["rule"]);
            assert_eq!(
                in_repository(&format!("{fix} --format json")).json(0)["diagnostics"],
                serde_json::json!([]),
                "{fix}"
            );
            examples += 1;
        }
    }
    assert_eq!(examples, 8);
}

#[test]
fn the_page_of_rules_is_current() {
    let mut page = "# Rules

`haloscope explain RULE` prints any one of these. The page is generated from the code.
"
    .to_owned();
    for rule in rules() {
        let [name, severity, text] =
            ["rule", "severity", "explanation"].map(|key| rule[key].as_str().unwrap().to_owned());
        page += &format!("\n## {name}\n\nSeverity: {severity}.\n\n{text}");
    }
    let path = repository().join("docs/rules.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == page, "docs/rules.md is stale; run this test with UPDATE_DOCS=1");
}

#[test]
fn the_readme_shows_real_output() {
    let readme = fs::read_to_string(repository().join("README.md")).unwrap();
    let command = readme.lines().find_map(|line| line.strip_prefix("cargo run --release -- ")).unwrap();
    let shown = readme.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    let done = in_repository(&format!("haloscope {command}"));
    assert!(done.status == 0 && done.stdout.contains(shown), "{}", done.stdout);
    assert_eq!(in_repository("haloscope check examples --fail-on hint --ignore automatic-array").status, 0);
}
