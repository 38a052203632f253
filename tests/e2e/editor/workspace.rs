use serde_json::{Value, json};

use super::{DRIVER, Editor, KERNEL, each};
use crate::client::{range, uri};
use crate::project::Project;

#[test]
fn the_configuration_is_watched_and_read_again() {
    let mut editor =
        Editor::start(json!({ "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": true } } }), &[]);
    let watchers =
        editor.wait_for("client/registerCapability")["registrations"][0]["registerOptions"]["watchers"].clone();
    assert!(each(&watchers, "/globPattern").contains(&"**/haloscope.toml".to_owned()));
    let document = editor.open("k.py");
    assert_eq!(editor.codes(&document), ["unused-parameter", "not-analyzed"]);
    editor.save("haloscope.toml", "defines = { up = true }");
    assert_eq!(editor.codes(&document), ["unused-parameter"]);
    editor.save("haloscope.toml", "severity = { unused-parameter = 'error' }");
    assert_eq!(editor.client.diagnostics(&document, Some(1))[0]["severity"], 1);
    editor.save("haloscope.toml", "exclude = ['k.py']");
    assert_eq!(editor.codes(&document), [""; 0]);

    editor.save("haloscope.toml", "exlude = ['k.py']");
    assert!(editor.wait_for("window/showMessage")["message"].as_str().unwrap().contains("did you mean `exclude`?"));
    assert_eq!(editor.codes(&document), ["unused-parameter", "not-analyzed"]);
    assert_eq!(each(&editor.client.request("workspace/symbol", json!({ "query": "kern" })), "/name"), ["kernel"]);
}

#[test]
fn a_configuration_that_breaks_again_is_reported_again() {
    let mut editor = Editor::start(json!({}), &[]);
    let document = editor.open("k.py");
    for _ in 0..2 {
        assert_eq!(editor.codes(&document).len(), 2);
        editor.save("haloscope.toml", "exclude = ['k.py']");
        assert_eq!(editor.codes(&document).len(), 0);
        editor.save("haloscope.toml", "exlude = ['k.py']");
        assert!(editor.wait_for("window/showMessage")["message"].as_str().unwrap().contains("`exlude`"));
    }
}

#[test]
fn an_edit_reaches_a_caller_that_the_client_has_not_reported() {
    let lazy = json!({ "textDocument": { "codeAction": { "resolveSupport": { "properties": ["edit"] } } } });
    for capabilities in [lazy, json!({})] {
        let mut editor =
            Editor::start(capabilities, &[("kernel.F90", &KERNEL.replace("z(n)", "z(9)").replace("x(n)", "x(9)"))]);
        let document = editor.open("kernel.F90");
        let unused = editor.client.diagnostics(&document, Some(1))[0]["range"].clone();
        editor.project.write("late.F90", DRIVER.replace("driver", "late"));
        let action = editor.client.actions(&document, &unused, "quickfix").remove(0);
        let edit = &editor.client.request("codeAction/resolve", action)["edit"];
        assert!(edit["changes"].as_object().unwrap().keys().any(|own| own.ends_with("/late.F90")), "{edit}");
    }
}

#[test]
fn a_client_that_cannot_create_files_is_told_so() {
    let mut editor =
        Editor::start(json!({ "workspace": { "workspaceEdit": { "resourceOperations": ["rename"] } } }), &[]);
    let arguments = json!([{ "uri": editor.open("driver.F90"), "line": 1 }]);
    let id = editor
        .client
        .begin("workspace/executeCommand", json!({ "command": "haloscope.stack", "arguments": arguments }));
    assert!(editor.client.response(id)["error"]["message"].as_str().unwrap().contains("use `haloscope stack`"));
}

#[test]
fn a_callee_refreshes_its_caller_from_the_editor_and_from_the_disk() {
    let reader = KERNEL.replace("inout", "in").replace("x = z", "print *, z");
    let mut editor =
        Editor::start(json!({}), &[("driver.F90", &DRIVER.replace("inout", "in")), ("kernel.F90", &reader)]);
    let driver = editor.open("driver.F90");
    assert_eq!(editor.codes(&driver), [""; 0]);
    editor.save("kernel.F90", KERNEL);
    assert_eq!(editor.codes(&driver), ["intent-mismatch"]);
    let kernel = editor.open("kernel.F90");
    editor.client.edit(&kernel, 2, &json!({ "start": range(0, 0, 0)["start"], "end": range(9, 0, 0)["end"] }), &reader);
    assert_eq!(editor.codes(&driver), [""; 0]);
}

#[test]
fn each_folder_has_its_own_configuration_and_can_come_and_go() {
    let (mut editor, other) = (Editor::start(json!({}), &[]), Project::new(super::SHIFT));
    other.write("haloscope.toml", "exclude = ['old']\nseverity = { unused-parameter = 'off' }");
    other.write("old/kernel.F90", KERNEL);
    let folder = json!([{ "uri": uri(&other.path("")), "name": "other" }]);
    let kernels = |editor: &mut Editor, added: &Value, removed: &Value| {
        editor
            .client
            .notify("workspace/didChangeWorkspaceFolders", json!({ "event": { "added": added, "removed": removed } }));
        let mut names = each(&editor.client.request("workspace/symbol", json!({ "query": "" })), "/name");
        names.sort();
        names
    };
    assert_eq!(kernels(&mut editor, &folder, &json!([])), ["driver", "kernel", "shift", "shift"]);
    let (own, its) = (editor.open("k.py"), uri(&other.path("k.py")));
    editor.client.open(&its, &other.read("k.py"));
    assert_eq!((editor.codes(&own).len(), editor.codes(&its).len()), (2, 1));
    editor.client.notify("textDocument/didClose", json!({ "textDocument": { "uri": its } }));
    assert_eq!(kernels(&mut editor, &json!([]), &folder), ["driver", "kernel", "shift"]);
}

#[test]
fn indexing_and_listing_show_progress_and_can_be_cancelled() {
    let names: Vec<_> = (0..200).map(|number| format!("more/{number}.F90")).collect();
    let files: Vec<_> = names.iter().map(|name| (name.as_str(), KERNEL)).collect();
    let mut editor = Editor::start(json!({ "window": { "workDoneProgress": true } }), &files);
    let begin = editor.wait_for("$/progress");
    assert_eq!(
        (&begin["value"]["title"], &begin["value"]["cancellable"]),
        (&json!("Indexing 203 files"), &json!(true))
    );
    // What a cancelled indexing has not read is read when it is needed.
    editor.client.notify("window/workDoneProgress/cancel", json!({ "token": begin["token"] }));
    assert_eq!(editor.wait_for("$/progress"), json!({ "token": begin["token"], "value": { "kind": "end" } }));

    let id = editor.client.begin("workspace/symbol", json!({ "query": "", "workDoneToken": "listing" }));
    editor.client.notify("$/cancelRequest", json!({ "id": id }));
    let response = editor.client.response(id);
    // It may have finished first.
    assert!(response["error"]["code"] == -32800 || each(&response["result"], "/name").len() == 203);
    assert_eq!(each(&editor.client.request("workspace/symbol", json!({ "query": "" })), "/name").len(), 203);
    assert_eq!(each(&editor.client.request("workspace/symbol", json!({ "query": "DRV" })), "/name"), ["driver"]);
}

#[test]
fn a_definition_that_moves_to_a_known_file_is_found_there() {
    let files = [("driver.F90", &*DRIVER.replace("inout", "in")), ("kernel.F90", ""), ("other.F90", "")];
    let mut editor = Editor::start(json!({}), &files);
    let driver = editor.open("driver.F90");
    assert_eq!(editor.codes(&driver), ["not-analyzed"]);
    editor.save("other.F90", KERNEL);
    assert_eq!(editor.codes(&driver), ["intent-mismatch"]);
}

#[test]
fn a_document_that_is_closed_twice_in_a_row_loses_its_diagnostics() {
    let mut editor = Editor::start(json!({}), &[]);
    let document = editor.open("k.py");
    assert_eq!(editor.codes(&document).len(), 2);
    editor.client.notify("textDocument/didClose", json!({ "textDocument": { "uri": document } }));
    editor.open("k.py");
    editor.client.notify("textDocument/didClose", json!({ "textDocument": { "uri": document } }));
    assert_eq!(editor.client.diagnostics(&document, None), [Value::Null; 0]);
}
