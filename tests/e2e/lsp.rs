use std::path::Path;

use serde_json::{Value, json};

use crate::client::{Client, range, uri};
use crate::project::{HEADER, Project};

const SCALE: &str = "def scale(q: F, out: F, dt: float):
    with computation(PARALLEL), interval(...):
        '😀'; out = 0.0 * q[1, 0, 0] + dt * 0.0 + 1.0
";

fn start(capabilities: Value) -> (Project, Client, String) {
    let project = Project::new(SCALE);
    let (mut client, document) = (Client::start(&[&project.path("")], capabilities), uri(&project.path("k.py")));
    client.open(&document, &format!("{HEADER}{SCALE}"));
    assert_eq!(client.diagnostics(&document, Some(1)), [Value::Null; 0]);
    (project, client, document)
}

fn run_command(argument: Value) -> Value {
    json!({ "command": "haloscope.run", "arguments": [argument] })
}

#[test]
fn open_edit_diagnose_hover_fix_and_run_unsaved_text() {
    let (project, mut client, document) =
        start(json!({ "workspace": { "workspaceEdit": { "documentChanges": true } } }));

    // Columns are UTF-16, in which the emoji counts twice.
    client.edit(&document, 2, &range(5, 39, 53), "41.0 + 1.0");
    let found = client.diagnostics(&document, Some(2));
    assert_eq!(found.len(), 1);
    assert_eq!([&found[0]["code"], &found[0]["source"]], ["unused-parameter", "haloscope"]);
    assert_eq!((&found[0]["range"], &found[0]["severity"]), (&range(3, 24, 26), &json!(2)));

    let at = |line, character| json!({ "textDocument": { "uri": document }, "position": { "line": line, "character": character } });
    let hover = client.request("textDocument/hover", at(5, 26));
    assert_eq!(hover["range"], range(5, 26, 27));
    assert!(hover["contents"]["value"].as_str().unwrap().contains("above: `q[+1]` (line 6)"), "{hover}");
    assert!(
        client.request("textDocument/hover", at(3, 6))["contents"]["value"]
            .as_str()
            .unwrap()
            .contains("Unreferenced: `dt`")
    );
    assert_eq!(client.request("textDocument/hover", at(99, 99)), Value::Null);
    let hints = client
        .request("textDocument/inlayHint", json!({ "textDocument": { "uri": document }, "range": range(3, 0, 99) }));
    assert_eq!((&hints[0]["label"], &hints[0]["position"]["character"]), (&json!("read I+1"), &json!(14)));

    let fix = &client.actions(&document, &found[0]["range"], "quickfix")[0]["edit"]["documentChanges"][0];
    assert_eq!(fix["textDocument"], json!({ "uri": document, "version": 2 }));
    client.edit(&document, 3, &fix["edits"][0]["range"], fix["edits"][0]["newText"].as_str().unwrap());
    assert_eq!(client.diagnostics(&document, Some(3)), [Value::Null; 0]);

    let runs = client.actions(&document, &range(4, 8, 8), "source");
    assert_eq!([&runs[0]["title"], &runs[1]["title"]], ["Run `scale` on interp", "Run `scale` on cpu"]);
    for action in runs {
        assert_eq!(action["kind"], "source.run.haloscope");
        let report = client.request("workspace/executeCommand", action["command"].clone());
        assert_eq!(report["executor"], action["command"]["arguments"][0]["executor"]);
        assert_eq!(report["outputs"]["out"]["mean"], 42.0);
    }
    assert_eq!(client.actions(&document, &range(0, 0, 0), "source"), [Value::Null; 0]);
    let inspection = client.request(
        "workspace/executeCommand",
        json!({ "command": "haloscope.inspect", "arguments": [{ "uri": document }] }),
    );
    assert_eq!((&inspection["schema"], &inspection["kernels"][0]["parameters"]), (&json!(1), &json!({})));
    assert_eq!(std::fs::read_to_string(project.path("k.py")).unwrap(), format!("{HEADER}{SCALE}"));
    assert_eq!(client.finish(), Some(0));
}

#[test]
fn a_run_takes_arguments_and_a_refusal_is_an_answer() {
    let (_project, mut client, _) = start(json!({}));
    let source = "def k(out: F, n: int):
    from __externals__ import up
    with computation(PARALLEL), interval(...):
        out = n if up else -n
";
    client.open("untitled:Untitled-1", &format!("{HEADER}{source}"));
    let mut argument =
        json!({ "uri": "untitled:Untitled-1", "kernel": "k", "executor": "interp", "externals": { "up": false } });
    let refusal = client.request("workspace/executeCommand", run_command(argument.clone()));
    assert_eq!(refusal["diagnostics"][0]["code"], "missing-argument");
    (argument["args"], argument["domain"]) = (json!({ "n": 3 }), json!([2, 3, 4]));
    let report = client.request("workspace/executeCommand", run_command(argument.clone()));
    assert_eq!((&report["domain"], &report["outputs"]["out"]["max"]), (&json!([2, 3, 4]), &json!(-3.0)));
    argument["kernel"] = "other".into();
    let id = client.begin("workspace/executeCommand", run_command(argument));
    assert!(client.response(id)["error"]["message"].as_str().unwrap().contains("there is no kernel `other`"));
}

#[test]
fn an_endless_run_leaves_the_server_free_and_can_be_cancelled() {
    let (_project, mut client, document) = start(json!({ "window": { "workDoneProgress": true } }));
    client.edit(&document, 2, &range(5, 8, 99), "while q > 0.0: out = dt");
    for through_progress in [false, true] {
        let id = client.begin(
            "workspace/executeCommand",
            run_command(json!({ "uri": document, "kernel": "scale", "executor": "interp" })),
        );
        let token = client.wait_for(|message| message["params"]["value"]["kind"] == "begin")["params"]["token"].clone();
        assert!(!client.actions(&document, &range(3, 0, 0), "source.run").is_empty());
        match through_progress {
            true => client.notify("window/workDoneProgress/cancel", json!({ "token": token })),
            false => client.notify("$/cancelRequest", json!({ "id": id })),
        }
        assert_eq!(client.response(id)["error"]["code"], -32800);
        client.wait_for(|message| message["params"]["token"] == token && message["params"]["value"]["kind"] == "end");
    }
    client.begin(
        "workspace/executeCommand",
        run_command(json!({ "uri": document, "kernel": "scale", "executor": "interp" })),
    );
    assert_eq!(client.vanish(), Some(1));
}

#[test]
fn a_run_that_crashes_fails_alone() {
    let project = Project::new(SCALE);
    let mut binary = project.command("");
    binary.env("CC", project.script("killer", "kill -KILL $PPID")).env("HALOSCOPE_CACHE_DIR", project.path(".cache"));
    // The list of executors is not asked for, so only the worker starts the compiler.
    let mut client = Client::start_with(binary, &[&project.path("")], json!({}));
    let on = |executor: &str| run_command(json!({ "uri": uri(&project.path("k.py")), "executor": executor }));
    let id = client.begin("workspace/executeCommand", on("cpu"));
    let response = client.response(id);
    assert!(response["error"]["message"].as_str().unwrap().contains("the run crashed"), "{response}");
    assert_eq!(client.request("workspace/executeCommand", on("interp"))["kernel"], "scale");
}

#[test]
#[cfg(target_os = "linux")]
fn runs_go_on_after_an_upgrade_has_removed_the_servers_program() {
    let project = Project::new(SCALE);
    let binary = project.install();
    let mut client = Client::start_with(std::process::Command::new(&binary), &[&project.path("")], json!({}));
    std::fs::remove_file(binary).unwrap();
    let run = run_command(json!({ "uri": uri(&project.path("k.py")), "executor": "interp" }));
    assert_eq!(client.request("workspace/executeCommand", run)["kernel"], "scale");
}

#[test]
fn an_unsaved_helper_counts_until_it_is_closed() {
    let (project, mut client, _) = start(json!({}));
    project.write("sizes.py", "STEP = 0\n");
    let (helper, user) = (uri(&project.path("sizes.py")), uri(&project.path("user.py")));
    client.open(
        &user,
        &format!(
            "{HEADER}import sizes
def k(q: F):
    with computation(PARALLEL), interval(...):
        q = q[sizes.STEP, 0, 0]
"
        ),
    );
    assert_eq!(client.diagnostics(&user, Some(1)).len(), 0);
    client.open(&helper, "STEP = 1\n");
    assert_eq!(client.diagnostics(&user, Some(1))[0]["code"], "data-race");
    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": helper } }));
    assert_eq!(client.diagnostics(&user, Some(1)).len(), 0);
    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": user } }));
    assert_eq!(client.diagnostics(&user, None).len(), 0);
}

#[test]
#[ignore = "needs checkouts of PyFV3 and NDSL-2024 under HALOSCOPE_CORPUS"]
fn a_pyfv3_stencil_runs_from_its_code_action() {
    let corpus = std::env::var("HALOSCOPE_CORPUS").unwrap();
    let (model, library) = (Path::new(&corpus).join("PyFV3"), Path::new(&corpus).join("NDSL-2024"));
    let mut client = Client::start(&[&model, &library], json!({}));
    for (file, name) in
        [("c_sw.py", "fill_corners_delp_pt_w"), ("fxadv.py", "vc_contra_y_edge"), ("d2a2c_vect.py", "east_west_edges")]
    {
        let path = model.join("pyFV3/stencils").join(file);
        let (document, text) = (uri(&path), std::fs::read_to_string(&path).unwrap());
        client.open(&document, &text);
        let line = text.lines().position(|line| line.starts_with(&format!("def {name}("))).unwrap();
        let reports: Vec<_> = (client.actions(&document, &range(line, 0, 0), "source.run.haloscope").iter())
            .map(|action| client.request("workspace/executeCommand", action["command"].clone()))
            .collect();
        assert_eq!([&reports[0]["executor"], &reports[1]["executor"]], ["interp", "cpu"], "{reports:?}");
        assert_eq!(reports[1]["whole_tile"], true);
        assert_eq!(reports[0]["outputs"], reports[1]["outputs"]);
    }
}
