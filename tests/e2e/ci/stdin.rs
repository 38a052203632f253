use std::fs::File;

use super::{RACE, TIDY, UNTIDY, found};
use crate::project::{Done, HEADER, Project};

fn piped(project: &Project, arguments: &str, text: impl AsRef<[u8]>) -> Done {
    project.write("input", text);
    Done::of(project.command(&format!("check {arguments}")).stdin(File::open(project.path("input")).unwrap()))
}

#[test]
fn the_text_stands_in_for_the_file_with_its_imports_and_configuration() {
    let project = Project::new("");
    project.write("model/haloscope.toml", "severity = { unused-parameter = 'off' }");
    project.write("model/sizes.py", "STEP = 1\n");
    project.write("model/saved.py", "");
    let text = format!("{HEADER}from sizes import STEP\n{}", RACE.replace("[1,", "[STEP,"));
    for name in ["model/saved.py", "model/new.py"] {
        let report = piped(&project, &format!("- --stdin-filename {name} --format json"), &text).json(1);
        assert_eq!(found(&report, &["path", "code"]), [format!("{name} data-race")]);
    }
    assert!(piped(&project, "-", text).stderr.contains("--stdin-filename"));
}

#[test]
fn the_fixed_text_is_printed_and_no_file_is_written() {
    let project = Project::new("");
    project.write("saved.f90", UNTIDY);
    for text in [UNTIDY, TIDY] {
        let done = piped(&project, "--stdin-filename saved.f90 --fix", text);
        assert_eq!((done.status, done.stdout.as_str(), project.read("saved.f90").as_str()), (0, TIDY, UNTIDY));
    }
    assert!(piped(&project, "--stdin-filename new.f90 --diff", UNTIDY).stdout.contains("+  intent(in) :: x\n"));
    assert!(!project.path("new.f90").exists());
}

#[test]
fn text_that_is_not_fixed_comes_back_as_it_was() {
    let project = Project::new(RACE);
    project.write("haloscope.toml", "exclude = ['old.f90']");
    project.write("main.py", "from k import smooth\nsmooth(q, 1.0)\n");
    for (arguments, text) in
        [("k.py", project.read("k.py").as_str()), ("old.f90 --force-exclude", UNTIDY), ("k.py", "\u{feff}def (\r\n")]
    {
        assert_eq!(piped(&project, &format!("--fix --unsafe-fixes --stdin-filename {arguments}"), text).stdout, text);
    }
}

#[test]
fn latin_1_text_is_fixed_in_its_own_encoding() {
    let project = Project::new("");
    project.write("input", [b"! caf\xe9\n", UNTIDY.as_bytes()].concat());
    let mut command = project.command("check --fix --stdin-filename new.f90");
    let output = command.stdin(File::open(project.path("input")).unwrap()).output().unwrap();
    assert_eq!(output.stdout, [b"! caf\xe9\n", TIDY.as_bytes()].concat());
}
