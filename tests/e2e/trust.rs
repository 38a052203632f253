//! A workspace is data: it starts no program, reaches no generated code, and sends no write elsewhere.
#![cfg(unix)]

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::client::{Client, uri};
use crate::project::{Done, Project};
use crate::run::compiled_executors;

const STENCIL: &str = "def k(a: F):\n    with computation(PARALLEL), interval(...):\n        a = 1.0\n";

fn model(name: &str) -> String {
    let variable = format!("{{name: \"{name}\", type: double, global-dims: [8], decomp-procs: [2]}}");
    format!("lang: C\nprocs: 2\ngroup: \"{name}\"\nvariables:\n  - {variable}\n")
}

fn operator(name: &str) -> String {
    format!(
        "from devito import *
grid = Grid(shape=(5,))
u = Function(name='{name}', grid=grid)
op = Operator(Eq(u, u + Constant(name='{name}c', value=1.0)), name='{name}')
op.apply()
"
    )
}

#[test]
fn the_configuration_names_no_program_and_no_output() {
    let project = Project::new(STENCIL);
    for key in ["cc", "compiler", "cflags", "executor", "out", "cache-dir", "write-baseline"] {
        project.write("haloscope.toml", format!("{key} = 'x'"));
        let done = project.run("run k.py");
        assert!(done.status == 2 && done.stderr.contains(&format!("unknown field `{key}`")), "{}", done.stderr);
    }
}

#[test]
fn no_program_of_the_workspace_starts_and_no_header_of_it_is_compiled() {
    let (project, witness) = (Project::with_call_tree(), Project::new(""));
    let (before, mark) = (witness.contents(), witness.path("started").display().to_string());
    for name in ["cc", "gcc", "clang", "as", "ld", "cpp", "git", "haloscope", "python", "python3", ".venv/bin/python"] {
        project.script(name, &format!("echo \"$0\" >'{mark}'; exit 1"));
    }
    let python = format!("import os; os.system(\"echo >'{mark}'\")\n");
    project.write(".venv/lib/python3.12/site-packages/start.pth", &python);
    project.write("helper.py", &python);
    project.write("k.py", format!("{}import helper\n{python}{STENCIL}", project.read("k.py")));
    project.write("stdint.h", "#error from the workspace\n");
    project.write("model.yaml", model("a"));
    let cache = tempfile::tempdir().unwrap();
    for arguments in
        ["check", "inspect", "stack src --driver driver", "layout model.yaml", "devices", "run k.py --executor cpu"]
    {
        // A stray colon stands for the current folder.
        let mut command = project.command(arguments);
        command.env("PATH", format!(":.:{}", std::env::var("PATH").unwrap())).env("CPATH", ":").env_remove("CC");
        let done = Done::of(command.env("HALOSCOPE_CACHE_DIR", cache.path()));
        assert!(done.status == 0 && witness.contents() == before, "{arguments}: {}", done.stderr);
    }
}

#[test]
fn a_run_leaves_nothing_in_the_workspace() {
    let (project, home) = (Project::new(STENCIL), tempfile::tempdir().unwrap());
    let (before, mut command) = (project.contents(), project.launch("cpu", "k.py"));
    Done::of(command.env_remove("HALOSCOPE_CACHE_DIR").env_remove("XDG_CACHE_HOME").env("HOME", home.path())).json(0);
    assert!(project.contents() == before);
    assert_eq!(Done::of(&mut command).json(0)["cached"], true);
}

#[test]
fn no_name_or_string_of_a_program_or_an_operator_reaches_the_compiler() {
    let project = Project::new("");
    project.write("telltale_operator.py", operator("telltale"));
    let program = "import dace
telltale_n = dace.symbol('telltale_n')
@dace.program
def telltale(telltale_a: dace.float64[telltale_n]):
    '''telltale'''
    for telltale_i in dace.map[0:telltale_n]:
        telltale_a[telltale_i] = 1.0
";
    project.write("telltale_program.py", program);
    for file in ["telltale_operator.py", "telltale_program.py"] {
        for executor in compiled_executors() {
            let source = project.run_on(&executor, &format!("{file} --emit"), 0)["source"].to_string();
            assert!(source.contains("] = ") && !source.contains("telltale"), "{file} on {executor}");
        }
    }
}

#[test]
fn the_name_of_an_array_is_no_path() {
    let (project, outside) = (Project::new(""), Project::new(""));
    for name in ["../u".to_owned(), outside.path("u").display().to_string()] {
        project.write("k.py", operator(&name));
        let (before, done) = ([project.contents(), outside.contents()], project.run("run k.py --out out"));
        assert!(done.status != 0 && (done.stderr + &done.stdout).contains(&name));
        assert!([project.contents(), outside.contents()] == before);
    }
}

#[test]
fn no_link_of_the_workspace_leads_a_write_out_of_it() {
    for (link, target, arguments) in [
        ("known.json", "notes", "check --write-baseline known.json"),
        ("blocks.svg", "notes", "layout model.yaml --svg blocks.svg"),
        ("out", "src", "run k.py --executor interp --out out/"),
        ("out/src", "src", "stack . --driver driver --out out"),
        ("own.f90", "untidy.f90", "check --fix own.f90"),
        ("src/mixing.F90", "src/mixing.F90", "stack src --driver driver --write"),
        ("src/mixing.F90", "src/mixing.F90", "stack src/driver.F90 src/mixing.F90 --driver driver --write"),
    ] {
        let (project, outside) = (Project::with_call_tree(), Project::with_call_tree());
        project.write("k.py", project.read("k.py") + STENCIL);
        project.write("model.yaml", model("a"));
        outside.write("notes", "mine");
        outside.write("untidy.f90", "subroutine s(x)\n  real :: x\n  x = 1\nend\n");
        if link == "out/src" {
            project.write(".gitignore", "out");
        }
        project.write(link, "");
        std::fs::remove_file(project.path(link)).unwrap();
        symlink(outside.path(target), project.path(link)).unwrap();
        let (before, done) = ([project.contents(), outside.contents()], project.run(arguments));
        assert!(done.status == 2 && done.stderr.contains("link"), "{arguments}: {}", done.stderr);
        assert!([project.contents(), outside.contents()] == before, "{arguments}");
    }
}

#[test]
fn a_new_file_does_not_go_through_a_dangling_link() {
    let (project, outside) = (Project::with_call_tree(), Project::new(""));
    symlink(outside.path("new"), project.path("src/stack_mod.F90")).unwrap();
    assert_eq!(project.json("stack src --driver driver", 1)["diagnostics"][0]["code"], "not-transformed");
}

#[test]
fn a_terminal_gets_no_escape_code_of_a_source_or_of_its_name() {
    let project = Project::new("");
    project.write("model.yaml", model("tell\\e]0;title\\a\\e[8mtale"));
    project.write("broken.yaml", model("a").replace("double", "\"tell\\e[8mtale\""));
    project.write("k.py", operator("tell\x1b[8mtale"));
    project.write("tell\x1b[8mtale.f90", "subroutine s(x)\n  real :: x ! \x1b[8m\n  x = 1\nend\n");
    let formats = ["text", "concise", "github"].map(|format| format!("check --format {format}"));
    let others = ["inspect", "layout model.yaml", "layout broken.yaml", "run k.py --executor interp"];
    for arguments in formats.iter().map(String::as_str).chain(others) {
        let done = Done::of(project.command(arguments).env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1"));
        let shown = done.stdout + &done.stderr;
        assert!(shown.contains("tale") && !shown.contains("\x1b[8m") && !shown.contains("\x1b]"), "{shown:?}");
    }
}

#[test]
fn a_name_starts_no_line_of_a_log_and_is_no_link_in_sarif() {
    let project = Project::new("");
    project.write("a\n::error::b.yaml", model("a").replace("double", "\"[c](d)\\n::error::e\""));
    project.write("f\n::error::g.py", b"\xff\xfe");
    project.write("h\n::error::i.f90", "subroutine s(x)\n  real :: x\n  x = 1\nend\n");
    project.write("model.yaml", model("j\\n::error::k"));
    for arguments in ["check", "check --format concise", "check --format github", "inspect", "layout model.yaml"] {
        let done = project.run(arguments);
        let shown = done.stdout + &done.stderr;
        let is_command = |line: &str| line.trim_start().starts_with("::error::");
        assert!(shown.contains("::error::") && !shown.lines().any(is_command), "{arguments}: {shown}");
    }
    let sarif = project.run("check --format sarif").stdout;
    assert!(sarif.contains("[c] (d)") && !sarif.contains("[c](d)"));
}

#[test]
fn markdown_in_a_name_stays_inside_a_code_span() {
    let project = Project::new("");
    let name = "`![image](picture.png)|`";
    let mut client = Client::start(&[&project.path("")], json!({}));
    for (file, text, places) in
        [("model.yaml", model(name), &[(4, 13)][..]), ("k.py", operator(name), &[(3, 0), (3, 17), (4, 5)])]
    {
        let uri = uri(&project.path(file));
        client.open(&uri, &text);
        for (line, character) in places {
            let params =
                json!({ "textDocument": { "uri": uri }, "position": { "line": line, "character": character } });
            let hover = client.request("textDocument/hover", params);
            let markdown = hover["contents"]["value"].as_str().unwrap();
            let outside_code: String = markdown.split('`').step_by(2).collect();
            assert!(markdown.contains("![image]") && !outside_code.contains("![image]"), "{markdown}");
        }
    }
    let source = "from devito import *
x = Dimension('x')
f = Function(name='a` ![image](picture.png) `b', dimensions=(x,), shape=(5,))
op = Operator(Eq(f, 1))
op.apply()
";
    let uri = uri(&project.path("launch.py"));
    client.open(&uri, source);
    let params = json!({ "textDocument": { "uri": uri }, "position": { "line": 4, "character": 5 } });
    let hover = client.request("textDocument/hover", params);
    let markdown = hover["contents"]["value"].as_str().unwrap();
    assert!(markdown.contains("x_size") && !markdown.split('`').step_by(2).any(|own| own.contains("![")), "{markdown}");
}
