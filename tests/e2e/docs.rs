//! The manual says what the binary does.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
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
fn the_examples_have_no_finding_but_the_array_to_move() {
    assert_eq!(in_repository("haloscope check examples --fail-on hint --ignore automatic-array").status, 0);
}

/// Each with its path in the repository.
fn pages() -> Vec<(String, String)> {
    let names = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().file_name());
    let docs = names.map(|name| format!("docs/{}", name.display())).filter(|path| path.ends_with(".md"));
    let paths = docs.chain(["README.md", "editors/README.md", "editors/vscode/README.md"].map(str::to_owned));
    paths.map(|path| (path.clone(), fs::read_to_string(repository().join(path)).unwrap())).collect()
}

/// The language and the text of each fenced block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

fn code_spans(page: &str) -> impl Iterator<Item = &str> {
    page.split("```").step_by(2).flat_map(|prose| prose.split('`').skip(1).step_by(2))
}

#[test]
fn each_rule_has_no_example_or_one_with_its_fix() {
    // Such pairs are what is run: commands by the first test here, and sources by its likes in `server/ide/tests`.
    for rule in rules() {
        let examples: Vec<_> = blocks(rule["explanation"].as_str().unwrap()).collect();
        let count = |language| examples.iter().filter(|(own, _)| *own == language).count();
        let counts = ["console", "python", "fortran", "yaml"].map(count);
        assert!(counts.iter().all(|count| [0, 2].contains(count)), "{}", rule["rule"]);
        assert_eq!(counts.iter().sum::<usize>(), examples.len(), "{}", rule["rule"]);
    }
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

/// By page and language, how many blocks another suite takes from the page and runs.
const BLOCKS_RUN_ELSEWHERE: [(&str, &str, usize); 6] = [
    // tests/integrations
    ("docs/install.md", "sh", 2),
    ("docs/ci.md", "yaml", 3),
    ("editors/README.md", "toml", 1),
    ("editors/README.md", "elisp", 1),
    // tests/editors
    ("editors/README.md", "lua", 3),
    ("editors/vscode/README.md", "sh", 1),
];

/// A diagram, and the commands that compile the fuzzer and run it without end.
const BLOCKS_NOT_RUN: [(&str, &str, usize); 2] = [("docs/architecture.md", "text", 1), ("docs/limits.md", "sh", 1)];

/// `tests/integrations` runs the first, and `.ci/run` the second.
const README_LINES_RUN_ELSEWHERE: [&str; 2] = ["cargo install --locked --path server/cli", "tests/run"];

/// Gives the output of the last command.
fn run_commands(project: &Project, path: &str, commands: &str) -> String {
    let mut output = String::new();
    for line in commands.lines().filter(|line| !(path == "README.md" && README_LINES_RUN_ELSEWHERE.contains(line))) {
        let arguments = line.strip_prefix("haloscope ").unwrap_or_else(|| panic!("{path}: nothing runs `{line}`"));
        let done = project.run(arguments);
        assert_eq!(done.status, 0, "{path}: {line}\n{}{}", done.stdout, done.stderr);
        output = done.stdout;
    }
    output
}

fn assert_configuration_is_read(path: &str, text: &str) {
    let project = Project::new("");
    project.write("app/haloscope.toml", text);
    project.write("app/k.py", "");
    project.write("NDSL/ndsl/__init__.py", "");
    let done = project.run("check app/k.py");
    assert_eq!((done.status, done.stderr.as_str()), (0, ""), "{path}");
}

fn assert_baseline_is_written(shown: &str) {
    let project = Project::new(
        "def smooth(q: F, spare: float):\n    with computation(PARALLEL), interval(...):\n        q = q[1, 0, 0]\n",
    );
    assert_eq!(project.run("check --write-baseline base.json").status, 0);
    let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    assert_eq!(parse(&project.read("base.json")), parse(shown));
}

#[test]
fn every_block_in_the_manual_is_run() {
    let mut left = BTreeMap::<_, usize>::new();
    let listed: BTreeMap<_, _> = (BLOCKS_RUN_ELSEWHERE.iter().chain(&BLOCKS_NOT_RUN))
        .map(|&(path, language, count)| ((path, language), count))
        .collect();
    let pages = pages();
    for (path, page) in pages.iter().filter(|(path, _)| path != "docs/rules.md") {
        assert!(!page.contains("~~~"), "{path}: fence blocks with backticks");
        let (project, mut output) = (with_examples(), String::new());
        for (language, text) in blocks(page) {
            match language {
                _ if listed.contains_key(&(path.as_str(), language)) => {
                    *left.entry((path.as_str(), language)).or_default() += 1
                }
                "sh" => output = run_commands(&project, path, text),
                "text" => assert!(output.contains(text), "{path}: the command before it prints\n{output}"),
                "toml" => assert_configuration_is_read(path, text),
                "json" if path == "docs/ci.md" => assert_baseline_is_written(text),
                _ => panic!("{path}: nothing runs this block of {language}:\n{text}"),
            }
        }
    }
    assert_eq!(left, listed, "have the other suite run each new block, and then count it here");
}

#[test]
fn every_flag_in_the_manual_exists_and_every_flag_is_in_the_manual() {
    let flags = |text: &str| -> BTreeSet<String> {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
        words.filter(|word| word.starts_with("--") && word.ends_with(char::is_alphabetic)).map(str::to_owned).collect()
    };
    let helps = ["check", "inspect", "run", "stack", "layout"]
        .map(|command| in_repository(&format!("haloscope {command} --help")).stdout);
    let mut real = flags(&helps.concat());
    real.remove("--help");
    // The other pages also give the flags of other programs.
    let is_ours = |path: &str| path.starts_with("docs/") && path != "docs/measurements.md";
    let mut documented = BTreeSet::new();
    for (_, page) in pages().iter().filter(|(path, _)| is_ours(path)) {
        let spans = code_spans(page).filter(|span| span.starts_with('-') || span.starts_with("haloscope "));
        documented.extend(spans.flat_map(flags));
    }
    assert_eq!(documented, real);
}

#[test]
fn every_path_in_the_manual_exists() {
    let is_ours = |word: &&str| ["editors/", "grammars/", "server/", "tests/"].iter().any(|top| word.starts_with(top));
    for (path, page) in pages() {
        for named in code_spans(&page).filter_map(|span| span.split_whitespace().next()).filter(is_ours) {
            assert!(repository().join(named).exists(), "{path}: {named}");
        }
    }
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    let anchor = |line: &str| {
        let title = line.strip_prefix('#')?.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        Some(title.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', ""))
    };
    for (path, page) in pages() {
        let path = repository().join(path);
        let prose = page.split('`').step_by(2).collect::<String>();
        let links =
            prose.split("](").skip(1).map(|rest| rest.split(')').next().unwrap()).filter(|link| !link.contains("://"));
        for link in links {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_section =
                || fs::read_to_string(&target).unwrap().lines().filter_map(anchor).any(|own| own == section);
            assert!(target.exists() && (section.is_empty() || has_section()), "{path:?}: {link}");
        }
    }
}
