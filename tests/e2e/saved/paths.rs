//! Spaces, accents and links.

use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::Value;

use super::{FREE, assert_facts, saved_in};
use crate::project::{Done, Project};

fn paths(report: &Value) -> Vec<&str> {
    report["kernels"].as_array().unwrap().iter().map(|kernel| kernel["path"].as_str().unwrap()).collect()
}

#[test]
fn folders_and_includes_may_have_spaces_and_accents() {
    let project = saved_in("mon modèle", |_, text| text.replace("shift.h", "dé calage.h").into());
    project.write("mon modèle/haloscope.toml", "include = ['../en têtes']\ndefines = { DEPTH = 2 }");
    project.write("en têtes/dé calage.h", "#define LEFT(i) i - 1\n");
    assert_facts(&Done::of(project.command("inspect --format json").arg("mon modèle")).json(0), "accents");
}

#[test]
fn a_linked_folder_is_read_like_any_other() {
    let (project, elsewhere) = (Project::new(""), saved_in(".", |_, text| text.into()));
    symlink(elsewhere.path(""), project.path("linked")).unwrap();
    assert_facts(&project.json("inspect linked", 0), "named");
    assert_facts(&project.json("inspect -D DEPTH=2", 0), "found");
}

#[test]
fn loops_and_second_names_add_nothing() {
    let project = saved_in("model/src", |_, text| text.into());
    project.write("neighbour/other.F90", FREE);
    for (link, target) in [("alias", "src"), ("src/here", "."), ("src/up", "../.."), ("a.py", "b.py"), ("b.py", "a.py")]
    {
        symlink(target, project.path(&format!("model/{link}"))).unwrap();
    }
    // There are 2^40 ways down.
    for level in 0..=40 {
        project.write(&format!("model/maze/{level}/notes"), "");
        for name in ["left", "right"] {
            symlink(format!("../{}", level + 1), project.path(&format!("model/maze/{level}/{name}"))).unwrap();
        }
    }
    let report = project.json("inspect model -D DEPTH=2", 0);
    assert_facts(&report, "loops");
    assert!(paths(&report).iter().all(|path| path.starts_with("model/src/")), "{:?}", paths(&report));
}

#[test]
fn an_edit_through_a_link_keeps_the_link() {
    let project = saved_in("src", |_, text| text.into());
    symlink("free.F90", project.path("src/alias.F90")).unwrap();
    project.json("check src/alias.F90 --fix", 0);
    assert!(project.path("src/alias.F90").is_symlink() && project.read("src/free.F90").contains("intent"));
}

#[test]
fn a_transformed_copy_has_each_name_of_a_linked_file() {
    let project = Project::with_call_tree();
    symlink("mixing.F90", project.path("src/alias.F90")).unwrap();
    project.json("stack src --driver driver --out out", 0);
    assert!(project.read("out/mixing.F90").contains("ydstack"));
    assert_eq!(project.read("out/alias.F90"), project.read("out/mixing.F90"));
}

/// Other systems refuse a name that is no UTF-8.
#[cfg(target_os = "linux")]
#[test]
fn a_patch_applies_to_a_file_of_any_name() {
    use std::os::unix::ffi::OsStrExt;

    for name in [&b"caf\xe9.f90"[..], b"two\nlines \"\\.f90", "d\u{e9}j\u{e0} vu.f90".as_bytes()] {
        let project = Project::new("");
        let path = project.path("").join(std::ffi::OsStr::from_bytes(name));
        std::fs::write(&path, "subroutine s(x)\n  real :: x\n  x = 1\nend\n").unwrap();
        project.write("fixes.patch", project.run("check --diff").stdout);
        let applied = Done::of(Command::new("git").args(["apply", "fixes.patch"]).current_dir(project.path("")));
        assert!(std::fs::read_to_string(path).unwrap().contains("intent(out)"), "{}", applied.stderr);
    }
}
