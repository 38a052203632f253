//! The manual says what the binary does.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::project::{Done, Project, haloscope, repository};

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

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let others = ["README.md", "editors/README.md", "editors/vscode/README.md"].map(|name| repository().join(name));
    let paths = docs.filter(|path| path.extension().is_some_and(|own| own == "md")).chain(others);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

fn with_examples() -> Project {
    let project = Project::new("");
    fs::remove_file(project.path("k.py")).unwrap();
    assert!(
        Command::new("cp")
            .arg("-R")
            .arg(repository().join("examples"))
            .arg(project.path(""))
            .status()
            .unwrap()
            .success()
    );
    project
}

#[test]
fn every_command_in_the_manual_succeeds() {
    // The scripts of CI run these, or the same with its own paths.
    let run_elsewhere = ["cargo ", "pip ", "maturin ", "npm ", "code ", "tests/", "cd "];
    let mut count = 0;
    for (path, page) in pages() {
        let project = with_examples();
        for line in blocks(&page, "sh").into_iter().flat_map(str::lines) {
            let Some(arguments) = line.strip_prefix("haloscope ") else {
                assert!(run_elsewhere.iter().any(|start| line.starts_with(start)), "{path:?}: nothing runs `{line}`");
                continue;
            };
            let done = project.run(arguments);
            assert_eq!(done.status, 0, "{path:?}: {line}\n{}{}", done.stdout, done.stderr);
            count += 1;
        }
    }
    assert!(count >= 12, "{count}");
}

#[test]
fn every_configuration_and_baseline_in_the_manual_is_read() {
    let mut count = 0;
    for (path, page) in pages().into_iter().filter(|(path, _)| path.parent().unwrap().ends_with("docs")) {
        let configurations = blocks(&page, "toml").into_iter().map(|text| ("haloscope.toml", text, ""));
        let baselines = blocks(&page, "json").into_iter().filter(|text| text.contains("findings"));
        for (name, text, flags) in
            configurations.chain(baselines.map(|text| ("base.json", text, "--baseline base.json")))
        {
            let project = Project::new("");
            project.write(&format!("app/{name}"), text);
            project.write("app/k.py", "");
            project.write("NDSL/__init__.py", "");
            let done = Done::of(project.command(&format!("check k.py {flags}")).current_dir(project.path("app")));
            assert_eq!(done.status, 0, "{path:?}: {}", done.stderr);
            count += 1;
        }
    }
    assert!(count >= 3, "{count}");
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    let anchor = |line: &str| {
        let title = line.strip_prefix('#')?.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        Some(title.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', ""))
    };
    for (path, page) in pages() {
        let prose = page.split('`').step_by(2).collect::<String>();
        let links =
            prose.split("](").skip(1).map(|rest| rest.split(')').next().unwrap()).filter(|link| !link.contains("://"));
        for link in links {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.parent().unwrap_or(Path::new("")).join(file) };
            let has_section =
                || fs::read_to_string(&target).unwrap().lines().filter_map(anchor).any(|own| own == section);
            assert!(target.exists() && (section.is_empty() || has_section()), "{path:?}: {link}");
        }
    }
}
