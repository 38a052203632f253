//! The cache of builds.

use std::fs;
use std::process::{Command, Stdio};

use super::compiled_executors;
use crate::project::{Done, Project};

fn scaling(factor: u32) -> String {
    format!("def k(a: F):\n    with computation(PARALLEL), interval(...):\n        a *= {factor}.0\n")
}

fn with_own_cache(project: &Project, executor: &str, flags: &str) -> Command {
    let mut command = project.launch(executor, &format!("k.py --verify {flags}"));
    command.env("HALOSCOPE_CACHE_DIR", project.path("cache"));
    command
}

fn entries(project: &Project) -> Vec<std::path::PathBuf> {
    fs::read_dir(project.path("cache")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn builds_are_cached_and_a_damaged_entry_is_built_again() {
    for executor in compiled_executors() {
        let project = Project::new(&scaling(2));
        let run = |flags| Done::of(&mut with_own_cache(&project, &executor, flags)).json(0)["cached"].clone();
        assert_eq!([run(""), run("--domain 5,6,7 --threads 3")], [false, true], "{executor}");
        for entry in entries(&project) {
            fs::write(&entry, &fs::read(&entry).unwrap()[..20]).unwrap();
        }
        assert_eq!([run(""), run("")], [false, true], "{executor}");
    }
}

#[test]
fn another_source_or_compiler_is_another_build() {
    let project = Project::new(&scaling(2));
    let run = |compiler| Done::of(with_own_cache(&project, "cpu", "").env("CC", compiler)).json(0)["cached"].clone();
    assert_eq!([run("cc"), run("cc -DOTHER"), run("cc")], [false, false, true]);
    project.write("k.py", project.read("k.py").replace("2.0", "3.0"));
    assert_eq!(run("cc"), false);
}

#[test]
fn runs_at_once_and_a_killed_build_leave_it_usable() {
    let project = Project::new(&scaling(2));
    let killer = project.script(
        "killer.sh",
        "for last; do [ \"$before\" = -o ] && echo half > \"$last\"; before=$last; done; kill -9 $PPID",
    );
    let killed = Done::of(with_own_cache(&project, "cpu", "").env("CC", killer));
    assert_eq!(killed.json(1)["diagnostics"][0]["code"], "run-failed");
    let start = |_| with_own_cache(&project, "cpu", "").stdout(Stdio::null()).spawn().unwrap();
    for mut child in (0..4).map(start).collect::<Vec<_>>() {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(Done::of(&mut with_own_cache(&project, "cpu", "")).json(0)["cached"], true);
}

#[test]
fn the_oldest_entries_go_when_it_is_full_and_other_files_stay() {
    let project = Project::new(&scaling(2));
    let [old, recent] = ["a", "b"].map(|digit| format!("cache/{}.bin", digit.repeat(64)));
    for (name, age) in [(old.as_str(), 200), (&recent, 100), ("cache/notes.bin", 300)] {
        project.write(name, vec![0; 600 << 10]);
        let then = std::time::SystemTime::now() - std::time::Duration::from_secs(age);
        fs::File::open(project.path(name)).unwrap().set_modified(then).unwrap();
    }
    let run = || Done::of(with_own_cache(&project, "cpu", "").env("HALOSCOPE_CACHE_MB", "1")).json(0)["cached"].clone();
    assert_eq!([run(), run()], [false, true]);
    assert_eq!([old.as_str(), &recent, "cache/notes.bin"].map(|name| project.path(name).exists()), [false, true, true]);
}
