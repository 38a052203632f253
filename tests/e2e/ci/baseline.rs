use serde_json::{Value, json};

use super::{RACE, UNTIDY, found};
use crate::project::{Done, HEADER, Project};

fn accepted() -> Project {
    let project = Project::new(RACE);
    assert_eq!(project.run("check --write-baseline ci/known.json").status, 0);
    project
}

fn new_after(source: &str) -> Vec<String> {
    let project = accepted();
    project.write("k.py", format!("{HEADER}{source}"));
    let report = serde_json::from_str(&project.run("check --baseline ci/known.json --format json").stdout).unwrap();
    found(&report, &["line", "code", "subject"])
}

#[test]
fn the_file_is_as_documented() {
    let expected = json!({ "schema": 1, "findings": [
        { "path": "../k.py", "kernel": "smooth", "code": "data-race", "subject": "q", "text": "q=q[1,0,0]" },
        { "path": "../k.py", "kernel": "smooth", "code": "unused-parameter", "subject": "spare" },
    ] });
    assert_eq!(serde_json::from_str::<Value>(&accepted().read("ci/known.json")).unwrap(), expected);
}

#[test]
fn findings_stay_hidden_when_their_lines_move_or_are_formatted() {
    let formatted =
        RACE.replace("(q: F, spare: float)", "(\n    q: F,\n    spare: float,\n)").replace(", 0, 0", ",0,0");
    assert_eq!(new_after(&format!("\n\n# More lines.\n{formatted}").replace('\n', "\r\n")), [""; 0]);
}

#[test]
fn only_what_is_new_is_reported() {
    assert_eq!(new_after(&RACE.replace("spare:", "other: int, spare:")), ["4 unused-parameter other"]);
    assert_eq!(new_after(&RACE.replace("q[1, 0, 0]", "q[0, 1, 0]")), ["6 data-race q"]);
    let copy = RACE.replace("smooth", "copy");
    assert_eq!(new_after(&format!("{copy}{RACE}")), ["4 unused-parameter spare", "6 data-race q"]);
    assert_eq!(new_after(&format!("{RACE}{RACE}")), ["7 unused-parameter spare", "9 data-race q"]);
}

#[test]
fn it_holds_in_another_checkout_and_from_another_folder() {
    let other = Project::new(RACE);
    other.write("ci/known.json", accepted().read("ci/known.json"));
    assert_eq!(Done::of(other.command("check .. --baseline known.json").current_dir(other.path("ci"))).status, 0);
}

#[test]
fn what_it_lists_is_not_fixed() {
    let project = Project::new("");
    project.write("twice.f90", UNTIDY);
    project.run("check --write-baseline known.json");
    assert_eq!(project.run("check --fix --baseline known.json").status, 0);
    assert_eq!(project.read("twice.f90"), UNTIDY);
}

#[test]
fn a_file_that_is_no_baseline_is_refused() {
    let project = Project::new(RACE);
    project.write("newer.json", r#"{"schema": 2, "findings": {}}"#);
    project.write("broken.json", "<<<<<<< HEAD");
    for (arguments, cause) in [
        ("--baseline absent.json", "cannot use the baseline absent.json"),
        ("--baseline broken.json", "line 1"),
        ("--baseline newer.json", "a newer haloscope"),
        ("--write-baseline k.py", "the name of a source"),
    ] {
        let done = project.run(&format!("check {arguments}"));
        assert!(done.status == 2 && done.stderr.contains(cause), "{arguments}: {}", done.stderr);
    }
    assert!(project.read("k.py").ends_with(RACE));
}
