//! What the command prints and writes.

use std::fs;
use std::process::Command;

use super::{KERNEL, Program};
use crate::project::Done;

fn program() -> Program {
    Program::with(KERNEL, "do b = 1, nb\n call k(np, nl, f(:, :, b))\n end do")
}

fn sources(program: &Program, folder: &str) -> Vec<Option<Vec<u8>>> {
    ["kernels.F90", "drivers.F90", "main.F90", "stack_mod.F90"]
        .map(|name| fs::read(program.project.path(&format!("{folder}/{name}"))).ok())
        .into()
}

#[test]
fn the_patch_the_copy_and_the_edit_agree_and_keep_the_encoding() {
    let (program, twin) = (program(), program());
    let text = program.text("src/kernels.F90").replace("(n, m, p)\n", "(n, m, p) ! 20 °C\n").replace('\n', "\r\n");
    let bytes: Vec<_> = "\u{feff}".bytes().chain(text.chars().map(|c| c as u8)).collect();
    [&program, &twin].iter().for_each(|own| own.project.write("src/kernels.F90", &bytes));
    let patch = twin.project.command("stack src --driver DRIVER").output().unwrap();
    assert_eq!(fs::read(twin.project.path("src/kernels.F90")).unwrap(), bytes);
    twin.project.write("edit.patch", patch.stdout);
    assert_eq!(
        Done::of(Command::new("git").current_dir(twin.project.path("")).args(["apply", "edit.patch"])).status,
        0
    );
    program.project.json("stack src --driver driver --out out", 0);
    assert!(
        program.project.run("stack src --driver drivers::driver --write").stdout.contains("Moved 1 array and kept 0")
    );
    assert_eq!([sources(&program, "out"), sources(&twin, "src")], [0, 1].map(|_| sources(&program, "src")));
    let after = fs::read(program.project.path("src/kernels.F90")).unwrap();
    assert!(after.starts_with(&bytes[..9]) && after.windows(19).any(|part| part == b"ydstack) ! 20 \xb0C\r\n "));
    assert_eq!(
        after.iter().filter(|&&byte| byte == b'\n').count(),
        after.iter().filter(|&&byte| byte == b'\r').count()
    );
}

#[test]
fn a_file_that_cannot_be_written_leaves_all_as_they_were() {
    let program = program();
    let (before, path) = (sources(&program, "src"), program.project.path("src/kernels.F90"));
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    let done = program.project.run("stack src --driver driver --write");
    assert!(done.status == 2 && done.stderr.contains("read-only"), "{}", done.stderr);
    assert_eq!((sources(&program, "src"), fs::read_dir(program.project.path("src")).unwrap().count()), (before, 3));
}

#[test]
fn a_driver_that_is_missing_ambiguous_or_broken() {
    let program = program();
    let done = program.project.run("stack src --driver drivr");
    assert!(done.status == 2 && done.stderr.contains("did you mean `driver`"), "{}", done.stderr);
    program.project.write("src/other.f90", "subroutine driver()\n call k(\nend\n");
    assert_eq!(
        program.project.json("stack src --driver driver", 1)["diagnostics"][0]["message"],
        "2 routines are named `driver`"
    );
    let refusal = &program.project.json("stack src/other.f90 --driver driver", 1)["diagnostics"][0];
    assert_eq!((refusal["code"].as_str(), refusal["line"].as_u64()), (Some("not-transformed"), Some(2)));
}

#[test]
fn only_the_given_files_are_edited() {
    let report = program().project.json("stack src/drivers.F90 --driver driver", 0);
    assert!(super::reason(&report, "z").contains("outside the program") && report["diff"] == "");
}

#[test]
fn an_outdated_header_stands_in_the_way_only_where_it_is_included() {
    let header = "interface\nsubroutine k(n)\ninteger :: n\nend subroutine\nend interface\n";
    let driver = "subroutine driver(np, nl, nb, f)\nreal(8) :: f(np, nl, nb)\ndo i = 1, nb\ncall k(np, nl, f(:, :, i))\nend do\nend\n";
    let program = Program::of(&[("k.F90", KERNEL), ("driver.F90", driver), ("k.h", header)]);
    let report = || program.project.json("stack src --driver driver", 0);
    assert_eq!(super::moved(&report()), "k.z");
    program.project.write("src/other.F90", "subroutine other\n#include \"k.h\"\nend\n");
    assert!(super::reason(&report(), "z").contains("an interface of it has other arguments"));
}
