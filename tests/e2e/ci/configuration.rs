use serde_json::json;

use super::{RACE, found};
use crate::project::{HEADER, Project};

fn with_copies(configuration: &str, names: &[&str]) -> Project {
    let project = Project::new(RACE);
    project.write("haloscope.toml", configuration);
    names.iter().for_each(|name| project.write(name, format!("{HEADER}{RACE}")));
    project
}

#[test]
fn excluded_and_ignored_files_are_checked_only_where_named() {
    let names = ["old/a.py", "src/old/b.py", "src/c_gen.py", "src/keep_gen.py", "build/d.py"];
    let project = with_copies("exclude = ['old/', '*_gen.py', '!keep_gen.py']", &names);
    project.write(".gitignore", "build\n");
    let paths = |arguments: &str| found(&project.json(&format!("check --select data-race {arguments}"), 1), &["path"]);
    assert_eq!(paths(""), ["k.py", "src/keep_gen.py"]);
    assert_eq!(paths("src"), ["src/keep_gen.py"]);
    assert_eq!(paths("old src/c_gen.py build/d.py"), ["build/d.py", "old/a.py", "src/c_gen.py"]);
    assert_eq!(paths("--force-exclude old src/c_gen.py k.py"), ["k.py"]);
    assert_eq!(project.run("check --force-exclude old/a.py").status, 0);
}

#[test]
fn a_gitignore_counts_as_far_as_git_reads_it() {
    let project = with_copies("", &["home/model/a.py", "home/model/b.py", "home/archive/c.py"]);
    project.write("home/.gitignore", "*\n");
    project.write("home/model/.git/HEAD", "");
    project.write("home/model/.gitignore", "b.py\n");
    assert_eq!(found(&project.json("check --select data-race home/model", 1), &["path"]), ["home/model/a.py"]);
    assert!(project.run("check home/archive").stderr.contains("home/archive has no sources"));
}

#[test]
fn rules_are_ignored_by_file_and_graded_by_name() {
    let configuration =
        "[per-file-ignores]\n'tests/*' = ['data-race']\n[severity]\nunused-parameter = 'error'\ndata-race = 'hint'";
    let project = with_copies(configuration, &["tests/t.py"]);
    assert_eq!(
        found(&project.json("check --fail-on error", 1), &["path", "code", "severity"]),
        ["k.py unused-parameter error", "k.py data-race hint", "tests/t.py unused-parameter error"]
    );
    project.write("haloscope.toml", "[severity]\nunused-parameter = 'off'\ndata-race = 'hint'");
    assert_eq!(found(&project.json("check k.py", 0), &["code"]), ["data-race"]);
}

#[test]
fn a_kernels_externals_win_over_the_shared_ones_and_flags_over_both() {
    let shift = |name: &str| {
        format!(
            "def {name}(q: F, out: F):
    from __externals__ import n
    with computation(PARALLEL), interval(...):
        out = q + q[n, 0, 0]
"
        )
    };
    let project = Project::new(&(shift("near") + &shift("far")));
    project.write("pyproject.toml", "[tool.haloscope.defines]\nn = 1\n[tool.haloscope.kernels.far.defines]\nn = 3\n");
    let reaches = |flags: &str| {
        let report = project.json(&format!("inspect {flags}"), 0);
        [0, 1].map(|kernel| report["kernels"][kernel]["fields"]["q"]["boundary"][0][1].clone())
    };
    assert_eq!((reaches(""), reaches("-D n=2")), ([json!(1), json!(3)], [json!(2), json!(2)]));
}

#[test]
fn a_check_of_the_whole_workspace_warns_of_settings_for_an_absent_kernel() {
    let project = with_copies("[kernels.smoth.defines]\nn = 1\n[kernels.smooth.defines]\nn = 1", &["more/a.py"]);
    let warnings = project.run("check").stderr;
    let warning =
        "haloscope.toml has settings for `smoth`, but no checked kernel has that name; did you mean `smooth`?";
    assert!(warnings.contains(warning) && warnings.lines().count() == 1, "{warnings}");
    assert_eq!(project.run("check more k.py").stderr, "");
}

#[test]
fn a_mistake_is_an_error_that_says_what_was_meant() {
    for (configuration, advice) in [
        ("exlude = []", "did you mean `exclude`?"),
        ("[per_file_ignores]", "did you mean `per-file-ignores`?"),
        ("[kernels.smooth]\ndefnes = {}", "did you mean `defines`?"),
        ("[severity]\ndata-rase = 'off'", "did you mean `data-race`?"),
        ("[severity]\ndata-race = 'warnig'", "did you mean `warning`?"),
        ("[per-file-ignores]\n'*' = ['data-rase']", "did you mean `data-race`?"),
        ("exclude = 'old'", "expected a sequence"),
        ("exclude = ['{a']", "{a"),
    ] {
        let done = with_copies(configuration, &[]).run("check");
        let is_told = done.stderr.contains(advice) && done.stderr.contains("haloscope.toml");
        assert!(done.status == 2 && done.stdout.is_empty() && is_told, "{configuration}: {}", done.stderr);
    }
}
