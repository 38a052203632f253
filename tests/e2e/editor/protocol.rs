use serde_json::{Value, json};

use super::{Editor, SHIFT, each};
use crate::client::range;

#[test]
fn columns_count_in_the_encoding_that_was_agreed() {
    for (offered, agreed, width) in [
        (json!(["utf-8", "utf-16"]), "utf-8", 4),
        (json!(["other", "utf-32"]), "utf-32", 1),
        (Value::Null, "utf-16", 2),
    ] {
        let source = "subroutine s(x)\r\n  real, intent(in) :: x\r\n  print *, '😀'; x = 1\r\nend\r\n";
        let mut editor = Editor::start(json!({ "general": { "positionEncodings": offered } }), &[("s.f90", source)]);
        assert_eq!(editor.client.offer["positionEncoding"], agreed);
        let (document, write) = (editor.open("s.f90"), range(2, 15 + width, 16 + width));
        assert_eq!(editor.ask("hover", &document, json!({ "position": write["start"] }))["range"], write);
        assert_eq!(editor.codes(&document), ["intent-mismatch"]);
        editor.client.edit(&document, 2, &range(2, 13 + width, 999), ", x");
        assert_eq!(editor.client.diagnostics(&document, Some(2)), [Value::Null; 0]);
    }
}

#[test]
fn a_client_that_pulls_is_told_when_a_callee_changes() {
    let refreshes = json!({ "refreshSupport": true });
    let workspace = json!({ "diagnostics": refreshes, "inlayHint": refreshes, "codeLens": refreshes });
    let mut editor = Editor::start(json!({ "textDocument": { "diagnostic": {} }, "workspace": workspace }), &[]);
    assert_eq!(editor.client.offer["diagnosticProvider"]["interFileDependencies"], true);
    let (driver, kernel) = (editor.open("driver.F90"), editor.open("kernel.F90"));
    assert_eq!(editor.ask("diagnostic", &driver, json!({})), json!({ "kind": "full", "items": [] }));
    for step in [0, 1] {
        for subject in ["diagnostic", "inlayHint", "codeLens"] {
            editor.wait_for(&format!("workspace/{subject}/refresh"));
        }
        if step == 0 {
            editor.client.edit(&kernel, 2, &range(4, 2, 99), "n = 1; z = x");
        }
    }
    assert!(each(&editor.ask("diagnostic", &kernel, json!({}))["items"], "/code").contains(&"intent-mismatch".into()));
    let id = editor.client.begin("shutdown", Value::Null);
    let next = editor.client.wait_for(|message| {
        message["id"] == id && message["method"].is_null() || message["method"] == "textDocument/publishDiagnostics"
    });
    assert_eq!(next["id"], id);
}

#[test]
fn unused_names_and_switched_off_branches_are_dimmed_where_the_client_can() {
    let files = [("haloscope.toml", "defines = { up = false }")];
    let mut editor = Editor::start(
        json!({ "textDocument": { "publishDiagnostics": { "tagSupport": { "valueSet": [1] } } } }),
        &files,
    );
    let document = editor.open("k.py");
    let found = editor.client.diagnostics(&document, Some(1));
    assert_eq!([&found[0]["range"], &found[1]["range"]], [&range(3, 24, 29), &range(7, 12, 28)]);
    assert_eq!(each(&found.into(), "/tags"), ["[1]", "[1]"]);

    let mut editor = Editor::start(json!({}), &files);
    let document = editor.open("k.py");
    assert_eq!(editor.codes(&document), ["unused-parameter"]);
}

#[test]
fn a_half_typed_kernel_loses_only_its_own_facts() {
    let mut editor = Editor::start(json!({}), &[("haloscope.toml", "defines = { up = true }")]);
    let document = editor.open("k.py");
    editor.client.edit(&document, 2, &range(3, 0, 0), &SHIFT.replace("shift", "half").replace("1]", ""));
    assert_eq!(
        each(&editor.client.diagnostics(&document, Some(2)).into(), "/code"),
        ["syntax-error", "unused-parameter"]
    );
    assert_eq!(each(&editor.ask("documentSymbol", &document, json!({})), "/name"), ["half", "shift"]);
}

#[test]
fn a_run_gives_slices_and_the_check_and_the_executors_are_listed() {
    let mut editor = Editor::start(json!({}), &[]);
    let document = editor.open("k.py");
    let devices = editor.client.request("workspace/executeCommand", json!({ "command": "haloscope.devices" }));
    assert_eq!(devices["executors"][0]["name"], "interp");
    let launch = json!({ "uri": document, "executor": "interp", "domain": [300, 2, 5], "externals": { "up": false }, "slices": true });
    let report =
        editor.client.request("workspace/executeCommand", json!({ "command": "haloscope.run", "arguments": [launch] }));
    let slice = &report["outputs"]["out"]["slice"];
    assert_eq!((&slice["level"], slice["values"].as_array().unwrap().len()), (&json!(2), 2));
    assert_eq!(slice["values"][0].as_array().unwrap().len(), 100);

    editor.project.save("q.npy", &[2, 2, 3], (0..12).map(f64::from));
    let report = editor.project.json("run k.py -D up=False --arg q=q.npy --executor interp --slices", 0);
    assert_eq!(report["outputs"]["out"]["slice"], json!({ "level": 1, "values": [[1.0, 7.0], [4.0, 10.0]] }));
}
