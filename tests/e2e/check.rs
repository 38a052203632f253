//! `check`, `inspect`, `explain` and `devices`.

use serde_json::json;

use crate::project::{Done, HEADER, Project};

const RACE: &str = "def smooth(q: F, é: float):
    with computation(PARALLEL), interval(...):
        q = q[1, 0, 0]
";
const SHIFT: &str = "def shift(q: F, out: F):
    from __externals__ import n
    with computation(PARALLEL), interval(...):
        out = q[n, 0, 0]
";

#[test]
fn text_shows_the_source() {
    let done = Project::new(RACE).run("check --select data-race");
    let expected = "\
error[data-race]: `q` is assigned from its own neighbours
 --> k.py:6:13
  |
6 |         q = q[1, 0, 0]
  |         -   ^^^^^^^^^^
  |         |
  |         `q` is written here
  |
  = help: assign the result to another name

1 error in 1 file. Fully analyzed 1 of 1 kernel.
";
    assert_eq!((done.status, done.stdout.as_str()), (1, expected));
}

#[test]
fn json_and_concise_count_columns_in_characters() {
    let project = Project::new(RACE);
    let report = project.json("check k.py", 1);
    let expected = json!({
        "code": "unused-parameter", "severity": "warning", "message": "the parameter `é` is never used", "path": "k.py",
        "line": 4, "column": 18, "end_line": 4, "end_column": 19, "subject": "é", "related": [], "help": null, "fixable": true,
    });
    assert_eq!(report["diagnostics"][0], expected);
    assert_eq!(report["summary"], json!({ "files": 1, "kernels": 1, "complete": 1 }));
    assert!(
        project.run("check --format concise").stdout.starts_with("k.py:4:18: warning[unused-parameter]: the parameter")
    );
}

#[test]
fn the_status_follows_the_findings() {
    let (race, hint) = (Project::new(RACE), Project::new(SHIFT));
    assert_eq!(race.run("check --ignore data-race").status, 1);
    assert_eq!(race.run("check --ignore data-race --fail-on error").status, 0);
    assert_eq!(race.run("inspect").status, 0);
    assert_eq!(hint.run("check").status, 0);
    assert_eq!(hint.run("check --fail-on hint").status, 1);
}

#[test]
fn bad_usage_names_the_cause() {
    let project = Project::new(RACE);
    for (arguments, cause) in [
        ("check absent.py", "cannot read absent.py"),
        ("check --select data-rcae", "did you mean `data-race`?"),
        ("check -D =1", "expected a name, `=` and a value"),
        ("inspect --kernel smoth", "did you mean `smooth`?"),
        ("run .", "it is a folder; name a file in it"),
        ("run k.py --domain 64,64", "as in 64,64,1, even if the kernel has fewer dimensions"),
        ("run k.py --domain 64x64x20", "expected three integers"),
        ("explain nothing", "there is no rule `nothing`"),
    ] {
        let done = project.run(arguments);
        assert!(
            done.status == 2 && done.stdout.is_empty() && done.stderr.contains(cause),
            "{arguments}: {}",
            done.stderr
        );
    }
}

#[test]
fn an_import_root_that_is_no_folder_gets_one_warning() {
    let project = Project::new("");
    project.write("haloscope.toml", "include = ['configured', '.']");
    let stderr = project.run("check . k.py -I given").stderr;
    let warnings: Vec<_> = stderr.lines().map(|line| line.rsplit([' ', '/']).nth(4).unwrap()).collect();
    assert_eq!(warnings, ["given", "configured"], "{stderr}");
}

#[test]
fn inspect_says_how_to_complete_a_kernel() {
    let project = Project::new(SHIFT);
    assert!(project.run("inspect").stdout.contains("`-D NAME=VALUE`"));
    assert!(!project.run("inspect -D n=1").stdout.contains("`-D NAME=VALUE`"));
}

#[test]
fn files_as_people_save_them_give_the_same_findings() {
    let project = Project::new(RACE);
    let clean = project.json("check", 1);
    let text = format!("{HEADER}{RACE}");
    let latin_1 = [b"# caf\xe9 ", text.replacen("import numpy as np", "", 1).as_bytes()].concat();
    let forms =
        [text.replace('\n', "\r\n"), text.replace('\n', "\r"), format!("\u{feff}{text}"), text.trim_end().to_owned()];
    for saved in forms.map(String::into_bytes).into_iter().chain([latin_1]) {
        project.write("k.py", saved);
        assert_eq!(project.json("check", 1), clean);
    }
}

#[test]
fn the_configuration_gives_roots_and_externals_and_flags_win() {
    let project = Project::new("");
    project.write("model/haloscope.toml", "include = ['../lib']\n[defines]\nn = 2\n");
    project.write("lib/kinds.py", format!("{HEADER}F = Field[np.float32]\n"));
    project.write("model/steps/shift.py", format!("from kinds import *\n{SHIFT}"));
    let field = |flags: &str| {
        project.json(&format!("inspect model/steps/shift.py {flags}"), 0)["kernels"][0]["fields"]["q"].clone()
    };
    assert_eq!((&field("")["dtype"], &field("")["boundary"][0]), (&json!("float32"), &json!([-2, 2])));
    assert_eq!(field("-D n=-1")["boundary"][0], json!([1, -1]));
    project.write("model/haloscope.toml", "define = 1\n");
    let done = project.run("check model");
    assert!(done.status == 2 && done.stderr.contains("unknown field `define`"), "{}", done.stderr);
}

#[test]
fn inspect_draws_each_footprint() {
    let done = Project::new(SHIFT).run("inspect -D n=1");
    let expected = "\
shift  k.py:4
  name  access  type              I      J     K     footprint
  q     read    float64[I, J, K]  -1, 1  0, 0  0, 0  · ◇ ■
  out   write   float64[I, J, K]  0, 0   0, 0  0, 0  ◆
";
    assert!(done.stdout.starts_with(expected), "{}", done.stdout);
}

#[test]
fn with_no_compiler_the_interpreter_is_the_default() {
    let project = Project::new(SHIFT);
    let without = |arguments: &str| Done::of(project.command(arguments).env("PATH", "").env_remove("CC"));
    let devices = without("devices --format json").json(0);
    assert_eq!([&devices["executors"][0]["available"], &devices["executors"][1]["available"]], [true, false]);
    assert!(devices["executors"][1]["reason"].as_str().unwrap().contains("no C compiler"));
    assert_eq!(without("run k.py -D n=1 --format json").json(0)["executor"], "interp");
    assert_eq!(without("run k.py -D n=1 --executor cpu").status, 2);
    assert!(without("run k.py -D n=1 --emit").stdout.contains("#pragma omp simd"));
    assert_eq!(project.json("run k.py -D n=1", 0)["executor"], "cpu");
}
