//! What each command says past a limit, and that only the one file pays for it.

use serde_json::Value;

use crate::client::{Client, uri};
use crate::project::{HEADER, Project};

const COPY: &str = "def copy(a: F, b: F):\n    with computation(PARALLEL), interval(...):\n        b = a\n";

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|number| line(number) + "\n").collect()
}

fn routine(name: &str, body: &str) -> String {
    format!("subroutine {name}(n, a)\ninteger, intent(in) :: n\nreal, intent(inout) :: a(n)\n{body}end\n")
}

/// Each finding as its file and its message.
fn messages(report: &Value) -> Vec<String> {
    let text = |found: &Value| format!("{}: {}", found["path"].as_str().unwrap(), found["message"].as_str().unwrap());
    report["diagnostics"].as_array().unwrap().iter().map(text).collect()
}

#[test]
fn every_command_names_the_limit_of_a_file() {
    let project = Project::new(COPY);
    project.write("large.py", format!("{HEADER}{COPY}table = [{}]\n", "1,".repeat(600_000)));
    let cause = "it has more than 1 MiB of code, besides blanks, comments and strings";

    let report = project.json("check", 0);
    assert_eq!(messages(&report), [format!("large.py: this file is not analyzed: {cause}")]);
    assert_eq!(report["summary"]["complete"], 1);
    assert_eq!(messages(&project.json("check --fix", 0)), messages(&report));
    let inspected = project.run("inspect");
    assert!(inspected.stdout.contains("copy") && inspected.stderr.contains(&format!("large.py: {cause}")));
    let run = project.run("run large.py");
    assert!(run.status == 2 && run.stderr.contains(cause), "{}", run.stderr);
}

#[test]
fn an_editors_text_has_the_size_limit_of_a_file() {
    let project = Project::new(COPY);
    let mut client = Client::start(&[&project.path("")], serde_json::json!({}));
    let document = uri(&project.path("large.F90"));
    client.open(&document, &routine("s", &format!("!{}\n", "-".repeat(5 << 20))));
    let found = client.diagnostics(&document, Some(1));
    assert!(found[0]["message"].as_str().unwrap().contains("larger than the limit of 4 MiB"), "{found:?}");
}

#[test]
fn a_file_that_needs_too_much_memory_is_stopped_alone() {
    let project = Project::new(COPY);
    // Each call is a copy of the statement function.
    let body = format!("f(x) = x{}\n{}", " + a(n)".repeat(2000), lines(3000, |_| "a(1) = f(a(2))".to_owned()));
    project.write("hungry.F90", routine("hungry", &body));
    let report = project.json("check", 0);
    let message = "hungry.F90: this kernel is not fully analyzed: it needs more than the limit of 500 MB for one file";
    assert_eq!(messages(&report), [message]);
    assert_eq!([&report["summary"]["kernels"], &report["summary"]["complete"]], [2, 1]);
}

#[test]
fn thousands_of_cases_are_analyzed_up_to_a_limit() {
    let project = Project::new("");
    for (name, count) in [("many", 6000), ("more", 10_001)] {
        let cases = lines(count, |number| format!("case ({number})\na({number}) = a(1)"));
        project.write(&format!("{name}.F90"), routine(name, &format!("select case (n)\n{cases}end select\n")));
    }
    let message = "more.F90: this kernel is not fully analyzed: a construct has more than 10000 arms";
    assert_eq!(messages(&project.json("check", 0)), [message]);
}

#[test]
fn a_dace_program_with_too_many_dimensions_gets_a_hint() {
    let project = Project::new("");
    let program = |shape: &str, map: &str| {
        format!("import dace\n@dace.program\ndef p(a: dace.float64[{shape}]):\n    for {map}:\n        a[0] = 1\n")
    };
    let counters: String = (0..65).map(|number| format!("i{number}, ")).collect();
    project.write("array.py", program(&"2, ".repeat(65), "i in range(2)"));
    project.write("map.py", program("2", &format!("{counters} in dace.map[{}]", "0:2, ".repeat(65))));
    let found = messages(&project.json("check", 0));
    assert!(found.len() == 2 && found.iter().all(|own| own.ends_with("more than 64 dimensions")), "{found:?}");
}

#[test]
fn a_file_that_includes_itself_twice_is_cut_short() {
    let project = Project::new("");
    project.write("twice.h", format!("!{}\n#include \"twice.h\"\n#include \"twice.h\"\n", "-".repeat(50_000)));
    project.write("s.F90", routine("s", "#include \"twice.h\"\n"));
    assert!(messages(&project.json("check s.F90", 0))[0].contains("include each other"));
}

#[test]
fn marks_that_lie_far_apart_are_each_shown_on_their_line() {
    let project = Project::new("");
    let body = format!("real :: t(n)\n{}t = a\na = 2 * a\n", lines(5000, |_| "! far".to_owned()));
    project.write("far.F90", routine("s", &body));
    let shown = project.run("check far.F90 --select unused-temporary").stdout;
    assert!(shown.contains("4 | real :: t(n)") && shown.contains("5005 | t = a"), "{shown}");

    project.write("long.F90", routine("s", &format!("real :: t(n) !{}\na = 2 * a\n", "-".repeat(50_000))));
    let shown = project.run("check long.F90 --select unused-temporary").stdout;
    assert!(shown.contains("long.F90:4:9") && shown.len() < 500, "{shown}");
}

#[test]
fn data_files_beyond_a_limit_are_refused_with_the_cause() {
    let npy = |length: u32, header: &str| [b"\x93NUMPY\x02\0", &length.to_le_bytes()[..], header.as_bytes()].concat();
    let shaped = |shape: &str| {
        let header = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}\n");
        npy(header.len() as u32, &header)
    };
    let (run, baseline) = ("run k.py --arg a=a.npy", "check --baseline base.json");
    for (name, content, command, cause) in [
        ("a.npy", npy(u32::MAX, "{"), run, "limit of 4096 bytes"),
        ("a.npy", shaped(&"(".repeat(3000)), run, "not plain numbers"),
        ("a.npy", shaped("(4294967296, 4294967296, 2)"), run, "too large"),
        ("base.json", vec![b' '; 65 << 20], baseline, "limit of 64 MiB"),
        ("base.json", format!("{{\"findings\": {}", "[".repeat(100_000)).into(), baseline, "cannot use the baseline"),
        ("haloscope.toml", vec![b'\n'; 2 << 20], "check", "limit of 1 MiB"),
        ("haloscope.toml", format!("exclude = [{}]", "'*a*',".repeat(3000)).into(), "check", "2000 patterns"),
        ("haloscope.toml", format!("exclude = {}", "[".repeat(20_000)).into(), "check", "recurs"),
    ] {
        let project = Project::new(COPY);
        project.write(name, content);
        let done = project.run(command);
        assert!(done.status == 2 && done.stderr.contains(cause), "{cause}: {:.300}", done.stderr);
    }
}

#[test]
fn a_signature_stays_where_the_search_for_callers_was_cut_short() {
    let project = Project::new(&COPY.replace("b: F", "b: F, spare: float"));
    project.write("s.F90", routine("s", "a = 2 * a\n").replace("a(n)", "a(3)"));
    project.write("z/caller.F90", routine("caller", "call s(n, a)\n"));
    std::fs::create_dir(project.path("output")).unwrap();
    (0..50_000).for_each(|step| drop(std::fs::File::create(project.path(&format!("output/{step}.nc"))).unwrap()));
    let refused = project.run("check --diff --unsafe-fixes");
    assert_eq!(refused.stdout, "");
    assert_eq!(refused.stderr.matches("has more than 50000 entries").count(), 2, "{}", refused.stderr);

    project.write("haloscope.toml", "exclude = ['output']");
    assert!(project.run("check --diff --unsafe-fixes").stdout.contains("+call s(a)"));
}

#[test]
fn every_spelling_of_a_kernel_gets_the_hint_of_a_file_that_is_too_large() {
    let project = Project::new(COPY);
    let table = format!("table = [{}]\n", "1,".repeat(600_000));
    project.write(
        "a.py",
        format!(
            "{HEADER}{}{table}",
            COPY.replace("computation(PARALLEL), interval(...)", "interval(...), computation(PARALLEL)")
        ),
    );
    project.write("b.py", format!("import dace\nclass A:\n    @dace.method\n    def m(self): pass\n{table}"));
    project.write("data.py", table);
    let found = messages(&project.json("check", 0));
    assert!(
        found.len() == 2 && found[0].starts_with("a.py: this file is not") && found[1].starts_with("b.py"),
        "{found:?}"
    );
}
