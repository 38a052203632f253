//! `tests/integrations` validates SARIF against its schema.

use std::collections::HashSet;
use std::process::Command;

use serde_json::{Value, json};

use super::RACE;
use crate::project::{Done, HEADER, Project};

fn report(project: &Project, format: &str) -> Value {
    let done = project.run(&format!("check --format {format}"));
    assert!(done.stderr.contains("Fully analyzed"), "{}", done.stderr);
    serde_json::from_str(&done.stdout).unwrap()
}

fn with_odd_name() -> Project {
    let project = Project::new("");
    project.write("a b/é,%.py", format!("{HEADER}{RACE}"));
    project
}

#[test]
fn sarif_has_the_rule_the_place_and_the_causes() {
    let run = &report(&with_odd_name(), "sarif")["runs"][0];
    let race = &run["results"][1];
    assert_eq!([&race["ruleId"], &race["level"]], ["data-race", "error"]);
    assert_eq!(run["tool"]["driver"]["rules"][race["ruleIndex"].as_u64().unwrap() as usize]["id"], "data-race");
    let expected = json!({
        "artifactLocation": { "uri": "a%20b/%C3%A9%2C%25.py" },
        "region": { "startLine": 6, "startColumn": 13, "endLine": 6, "endColumn": 23 },
    });
    assert_eq!(race["locations"][0]["physicalLocation"], expected);
    assert_eq!(race["relatedLocations"][0]["message"]["text"], "`q` is written here");
    assert_eq!(report(&Project::new(""), "sarif")["runs"][0]["results"], json!([]));
}

#[test]
fn an_annotation_is_one_line_with_a_relative_path() {
    let project = with_odd_name();
    let done = Done::of(project.command("check --format github --select data-race").arg(project.path("")));
    let expected = "::error file=a b/é%2C%25.py,line=6,endLine=6,col=13,endColumn=23,title=haloscope (data-race)::\
        `q` is assigned from its own neighbours%0Ahelp: assign the result to another name\n\
        1 error in 2 files. Fully analyzed 1 of 1 kernel.\n";
    assert_eq!((done.status, done.stdout.as_str()), (1, expected));
}

#[test]
fn gitlabs_fingerprints_differ_and_survive_a_move() {
    let project = Project::new(&RACE.repeat(2));
    let before = report(&project, "gitlab");
    assert_eq!(
        [&before[0]["check_name"], &before[0]["severity"], &before[1]["severity"]],
        ["unused-parameter", "minor", "major"]
    );
    assert_eq!(before[1]["location"], json!({ "path": "k.py", "lines": { "begin": 6, "end": 6 } }));
    let prints = |report: &Value| {
        report.as_array().unwrap().iter().map(|own| own["fingerprint"].to_string()).collect::<HashSet<_>>()
    };
    project.write("k.py", format!("\n\n{}", project.read("k.py")));
    assert_eq!((prints(&before).len(), prints(&before)), (4, prints(&report(&project, "gitlab"))));
    assert_eq!(report(&Project::new(""), "gitlab"), json!([]));
}

#[test]
fn the_order_does_not_depend_on_that_of_the_paths() {
    let project = with_odd_name();
    project.write("b.py", format!("{HEADER}{RACE}"));
    let reversed = Done::of(project.command("check k.py b.py b.py").arg("a b"));
    assert_eq!((reversed.stdout, reversed.stderr), (project.run("check").stdout, String::new()));
}

#[test]
fn bash_completes_commands_flags_and_rules() {
    let project = Project::new("");
    project.write("haloscope.bash", project.run("completions bash").stdout);
    let complete = |words: &[&str]| {
        let script = r#"source haloscope.bash; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _haloscope haloscope "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"; echo -n "${COMPREPLY[*]}""#;
        Done::of(Command::new("bash").args(["-c", script, "-", "haloscope"]).args(words).current_dir(project.path("")))
            .stdout
    };
    assert_eq!([complete(&["ins"]), complete(&["wor"])], ["inspect", ""]);
    assert_eq!(
        [complete(&["check", "--uns"]), complete(&["check", "--select", "data"])],
        ["--unsafe-fixes", "data-race"]
    );
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        assert!(
            project.json(&format!("completions {shell}"), 0)["script"].as_str().unwrap().contains("write-baseline")
        );
    }
}
