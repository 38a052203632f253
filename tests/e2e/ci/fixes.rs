use std::fs;
use std::process::Command;

use super::{RACE, TIDY, UNTIDY, found};
use crate::project::{Done, HEADER, Project};

fn fortran(source: impl AsRef<[u8]>) -> Project {
    let project = Project::new("");
    project.write("src/twice.F90", source);
    project
}

#[test]
fn fixes_go_on_until_none_is_left() {
    let project = fortran(UNTIDY);
    assert_eq!(found(&project.json("check --fix", 0), &["code"]), [""; 0]);
    assert_eq!(project.read("src/twice.F90"), TIDY);
    assert!(project.run("check --fix").stderr.contains("Fixed 0 findings"));
}

#[test]
fn only_the_selected_and_unsilenced_rules_are_fixed() {
    let project = fortran(UNTIDY.replace("y)\n", "y) ! haloscope: ignore[missing-intent]\n"));
    let before = project.read("src/twice.F90");
    project.run("check --fix --select missing-intent");
    assert_eq!(project.read("src/twice.F90"), before);
}

#[test]
fn a_patch_changes_nothing_and_applies() {
    let project = fortran(UNTIDY);
    let done = project.run("check --diff");
    assert_eq!((done.status, project.read("src/twice.F90").as_str()), (1, UNTIDY));
    assert_eq!(project.json("check --diff", 1)["diff"], done.stdout);
    project.write("fixes.patch", done.stdout);
    assert_eq!(Done::of(Command::new("git").args(["apply", "fixes.patch"]).current_dir(project.path(""))).stderr, "");
    assert_eq!(project.read("src/twice.F90"), TIDY);
    let done = project.run("check --diff");
    assert_eq!((done.status, done.stdout.as_str()), (0, ""));
}

#[test]
fn a_signature_changes_only_on_request_and_with_its_calls() {
    let project = Project::new(RACE);
    project.write("main.py", "from k import smooth\nsmooth(q, 1.0)\n");
    assert_eq!(project.run("check --fix").status, 1);
    assert_eq!(project.read("k.py"), format!("{HEADER}{RACE}"));
    assert_eq!(found(&project.json("check --fix --unsafe-fixes", 1), &["code"]), ["data-race"]);
    assert!(project.read("k.py").contains("smooth(q: F):") && project.read("main.py").ends_with("smooth(q)\n"));
}

#[test]
fn a_fix_that_would_break_a_call_is_left_out_with_its_reason() {
    let project = Project::new(RACE);
    project.write("main.py", "from k import smooth\nsmooth(q, 1.0)\nsmooth(*both)\n");
    let done = project.run("check --fix --unsafe-fixes");
    assert!(done.stderr.contains("`spare` is not fixed: 1 use cannot be updated, as at main.py:3"), "{}", done.stderr);
    assert!(project.read("k.py").ends_with(RACE) && project.read("main.py").contains("1.0"));
}

#[test]
fn a_file_keeps_its_mark_its_line_ends_and_its_bytes() {
    let saved = |text: &str| {
        let text = text.replace("first = x", "first = len('\x01')").replace("x(n), y(n)", "x(n), & ! \x02\n y(n)");
        let latin_1 =
            text.replace('\n', "\r\n").into_bytes().into_iter().map(|byte| if byte < 3 { 0xe8 + byte } else { byte });
        "\u{feff}".bytes().chain(latin_1).collect::<Vec<_>>()
    };
    let project = fortran(saved(UNTIDY));
    assert_eq!(project.run("check --fix").status, 0);
    assert_eq!(fs::read(project.path("src/twice.F90")).unwrap(), saved(TIDY));
}

#[test]
fn a_local_that_another_configuration_reads_is_kept() {
    for line in ["#ifdef DEBUG\n print *, second\n#endif", "!$ print *, second", "#include \"absent.h\""] {
        let project = fortran(UNTIDY.replace("  y = 2", &format!("{line}\n  y = 2")));
        project.run("check --fix");
        assert!(project.read("src/twice.F90").contains("first = x\n  second = first"), "{line}");
    }
}

#[test]
fn an_interface_that_namesakes_share_is_left_alone() {
    let project = Project::new("");
    let routine = |body: &str| format!("subroutine step(x)\n  real :: x\n{body}end subroutine\n");
    let main = format!("interface\n{}end interface\ncall step(y)\nend\n", routine(""));
    project.write("reads.f90", routine("  print *, x\n"));
    project.write("writes.f90", routine("  x = 1\n"));
    project.write("main.f90", &main);
    assert!(project.run("check --fix").stderr.contains("namesake"));
    assert_eq!(project.read("main.f90"), main);
}

#[test]
fn a_file_that_is_too_large_does_not_stop_the_others() {
    let project = fortran(UNTIDY);
    project.write("table.py", "#".repeat(5 << 20));
    assert_eq!(project.run("check --fix").status, 0);
    assert_eq!(project.read("src/twice.F90"), TIDY);
}

#[test]
fn a_read_only_file_stops_every_write() {
    let project = fortran(UNTIDY);
    project.write("z.F90", UNTIDY.replace("twice", "other"));
    let mut permissions = fs::metadata(project.path("z.F90")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(project.path("z.F90"), permissions).unwrap();
    assert_eq!(project.run("check --fix").status, 2);
    assert_eq!(project.read("src/twice.F90"), UNTIDY);
}

#[test]
fn an_interface_in_an_excluded_file_keeps_its_routine_as_it_is() {
    let project = Project::new("");
    let routine = |body: &str| format!("subroutine step(x)\n  real :: x\n{body}end subroutine\n");
    let interface = format!("interface\n{}end interface\n", routine(""));
    project.write("haloscope.toml", "exclude = ['*.h']");
    project.write("step.h", &interface);
    project.write("step.f90", routine("  x = 1\n"));
    project.write("main.F90", "#include \"step.h\"\ncall step(y)\nend\n");
    assert!(project.run("check --fix").stderr.contains("step.h, which is excluded"));
    assert_eq!([project.read("step.h"), project.read("step.f90")], [interface, routine("  x = 1\n")]);
}

#[cfg(unix)]
#[test]
fn a_link_does_not_lead_an_edit_out_of_the_workspace() {
    let (project, outside) = (Project::new(""), fortran(UNTIDY));
    std::os::unix::fs::symlink(outside.path("src"), project.path("linked")).unwrap();
    assert!(project.run("check --fix").stderr.contains("outside the"));
    assert_eq!(outside.read("src/twice.F90"), UNTIDY);
}

#[test]
fn a_caller_that_is_beyond_a_limit_keeps_a_routine_as_it_is() {
    let project = Project::new("");
    let callee = "real function half(x, spare)\n  real, intent(in) :: x, spare\n  half = x / 2\nend function\n";
    let doubling: String = (1..10).map(|n| format!("f{n}(x) = f{0}(x) + f{0}(x)\n", n - 1)).collect();
    project.write("half.f90", callee);
    project.write(
        "main.f90",
        format!("g(x) = half(x, 1.0)\nf0(x) = x\n{doubling}y = f9(1.0) + g(2.0)\nprint *, y\nend\n"),
    );
    let done = project.run("check --fix --unsafe-fixes");
    assert!(done.stderr.contains("beyond a limit"), "{}", done.stderr);
    assert_eq!(project.read("half.f90"), callee);
}
