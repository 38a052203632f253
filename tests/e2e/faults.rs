//! A full disk, a kill, a read-only file, a failing compiler and a closed pipe.
#![cfg(unix)]

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use crate::project::{Done, Project};

/// Each writes a small file before the large one that is named here.
const WRITERS: [(&str, &str); 4] = [
    ("check src --fix", "src/mixing.F90"),
    ("stack src --driver driver --write", "src/mixing.F90"),
    ("stack src --driver driver --out out", "out/mixing.F90"),
    ("run k.py --executor interp --domain 1,1,4000 --repeat 1 --out out", "out/large.npy"),
];

fn project() -> Project {
    let project = Project::with_call_tree();
    let stencil = "def k(flat: Field[IJ, float], large: F):
    with computation(FORWARD), interval(...):
        flat = 1.0
        large = 2.0
";
    project.write("k.py", project.read("k.py") + stencil);
    for (name, padding) in [("src/driver.F90", 0), ("src/mixing.F90", 4000)] {
        project.write(name, project.read(name).replace(", intent(in)", "") + &"! padding\n".repeat(padding));
    }
    ["driver.F90", "mixing.F90", "flat.npy", "large.npy"]
        .iter()
        .for_each(|name| project.write(&format!("out/{name}"), "old"));
    project
}

/// No file may grow past a few kilobytes. The write that tries fails if the signal is ignored, and else kills.
fn with_little_room(project: &Project, arguments: &str, signal_action: &str) -> Command {
    let (plain, mut command) = (project.command(arguments), Command::new("sh"));
    command.arg("-c").arg(format!("trap {signal_action} XFSZ; ulimit -c 0; ulimit -f 16; exec \"$@\""));
    command.arg("sh").arg(plain.get_program()).args(plain.get_args()).current_dir(project.path(""));
    command.envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command
}

#[test]
fn a_full_disk_changes_no_file_and_leaves_none_behind() {
    for (arguments, large) in WRITERS {
        let project = project();
        let before = project.contents();
        let done = Done::of(&mut with_little_room(&project, arguments, "''"));
        assert!(done.status == 2 && done.stderr.contains(&format!("{large}: File too large")), "{}", done.stderr);
        assert!(project.contents() == before, "{arguments}");
    }
}

#[test]
fn a_kill_in_the_middle_of_a_write_leaves_every_file_whole_and_the_next_run_free() {
    for (arguments, large) in WRITERS {
        let project = project();
        let (before, old) = (project.contents(), project.read(large));
        assert!(!with_little_room(&project, arguments, "-").output().unwrap().status.success());
        let mut after = project.contents();
        let staged =
            after.extract_if(.., |path, _| path.file_name().unwrap().to_string_lossy().starts_with(".haloscope"));
        assert!(staged.count() > 1 && after == before, "{arguments}");
        assert_eq!(project.run(arguments).status, 0, "{arguments}");
        assert!(fs::read(project.path(large)).unwrap().len() > old.len(), "{arguments}");
    }
}

#[test]
fn a_read_only_file_stops_every_write_and_another_keeps_its_mode() {
    for (arguments, large) in WRITERS {
        let project = project();
        let (before, path) = (project.contents(), project.path(large));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o444)).unwrap();
        let done = project.run(arguments);
        assert!(done.status == 2 && done.stderr.contains(&format!("{large}: it is read-only")), "{}", done.stderr);
        assert!(project.contents() == before, "{arguments}");

        fs::set_permissions(&path, fs::Permissions::from_mode(0o750)).unwrap();
        assert_eq!(project.run(arguments).status, 0, "{arguments}");
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o750, "{arguments}");
    }
}

#[test]
fn a_folder_that_cannot_be_read_costs_only_itself_and_the_edits_of_signatures() {
    const NOBODY: u32 = 65_534;
    let project = project();
    project.write("private/caller.F90", "");
    let (binary, set_mode) = (project.install(), |name, mode| {
        fs::set_permissions(project.path(name), fs::Permissions::from_mode(mode)).unwrap()
    });
    set_mode("", 0o755);
    project.write(".closed/caller.F90", "");
    ["private", ".closed"].into_iter().for_each(|name| set_mode(name, 0));
    project.write(".gitignore", "ignored");
    for (link, target) in [("door", ".closed"), ("window", "private/data"), ("ignored", "private")] {
        std::os::unix::fs::symlink(target, project.path(link)).unwrap();
    }
    let run = |arguments: &str| {
        let mut command = Command::new(&binary);
        if fs::read_dir(project.path("private")).is_ok() {
            command.uid(NOBODY);
        }
        Done::of(command.args(arguments.split(' ')).current_dir(project.path("")))
    };
    let (checked, fixed) = (run("check"), run("check --diff"));
    project.write("haloscope.toml", "exclude = ['private/', 'door', 'window/', 'out', '!kept.F90']");
    let excluded = run("check --diff");
    ["private", ".closed"].into_iter().for_each(|name| set_mode(name, 0o755));
    assert!(checked.status == 2 && checked.stdout.contains("missing-intent"), "{}", checked.stdout);
    let complaint = |name| format!("error: cannot check {name}: Permission denied (os error 13)\n");
    assert!(checked.stderr.starts_with(&["door", "private", "window"].map(complaint).concat()), "{}", checked.stderr);
    assert!(fixed.stdout.is_empty() && fixed.stderr.contains("cannot be read; `exclude` it"), "{}", fixed.stderr);
    assert!(excluded.stdout.contains("intent(in)") && !excluded.stderr.contains("cannot"), "{}", excluded.stderr);
}

#[test]
fn what_is_no_regular_file_is_not_replaced() {
    let project = project();
    assert!(Command::new("mkfifo").arg(project.path("pipe")).status().unwrap().success());
    let done = project.run("check --write-baseline pipe");
    assert!(done.status == 2 && done.stderr.contains("pipe: it is not a regular file"), "{}", done.stderr);
    assert!(fs::metadata(project.path("pipe")).unwrap().file_type().is_fifo());
}

#[test]
fn a_compiler_or_a_cache_that_cannot_be_used_is_named() {
    let project = project();
    let failing = project.script("failing", "echo 'no licence is free' >&2; exit 3");
    let garbling = project
        .script("garbling", "for last; do [ \"$before\" = -o ] && echo half >\"$last\"; before=$last; done; true");
    for (variable, value, cause) in [
        ("CC", "absent-cc".into(), "CC names `absent-cc`, which was not found"),
        ("CC", failing, "(`--executor interp` needs no compiler): exit status: 3\nno licence is free"),
        ("CC", garbling, "its library cannot be loaded"),
        ("CC", "true".into(), "built no library"),
        ("HALOSCOPE_CACHE_DIR", project.path("k.py/cache"), "set HALOSCOPE_CACHE_DIR to move it"),
    ] {
        let done = Done::of(project.command("run k.py --executor cpu").env(variable, value));
        assert!(done.status == 2 && done.stderr.contains(cause), "{}", done.stderr);
    }
}

fn closed_pipe() -> Stdio {
    std::io::pipe().unwrap().1.into()
}

#[test]
fn a_reader_that_has_left_changes_no_status() {
    let project = project();
    for (arguments, status) in [
        ("check", 1),
        ("check --format sarif", 1),
        ("inspect", 0),
        ("run k.py --executor interp", 0),
        ("explain data-race", 0),
        ("completions bash", 0),
        ("--help", 0),
    ] {
        let done = Done::of(project.command(arguments).stdout(closed_pipe()));
        assert!(done.status == status && !done.stderr.contains("pipe"), "{arguments}: {}", done.stderr);
    }
    for (arguments, status) in [("stack src --driver driver", 0), ("check absent.py", 2)] {
        assert_eq!(Done::of(project.command(arguments).stdout(closed_pipe()).stderr(closed_pipe())).status, status);
    }
}

#[test]
fn the_server_ends_quietly_when_its_editor_has_gone() {
    let project = project();
    let mut command = project.command("server");
    let mut server = command.stdin(Stdio::piped()).stdout(closed_pipe()).stderr(Stdio::piped()).spawn().unwrap();
    let request = r#"{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}"#;
    write!(server.stdin.take().unwrap(), "Content-Length: {}\r\n\r\n{request}", request.len()).unwrap();
    let output = server.wait_with_output().unwrap();
    assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr).as_ref()), (Some(1), ""));
}

#[cfg(target_os = "linux")]
#[test]
fn output_to_a_full_disk_is_an_error() {
    let done = Done::of(project().command("inspect").stdout(File::options().write(true).open("/dev/full").unwrap()));
    assert!(done.status == 2 && done.stderr.contains("cannot write the output: No space left"), "{}", done.stderr);
}
