use serde_json::{Value, json};

use super::{Editor, KERNEL, each};
use crate::client::{apply, range};

const UNTIDY: &str =
    "subroutine s(x, y, spare) ! 😀\r\n  real :: x, y, z\r\n  real, intent(in) :: spare\r\n  y = x\r\nend\r\n";

fn lazy() -> Value {
    json!({
        "textDocument": { "codeAction": { "dataSupport": true, "resolveSupport": { "properties": ["edit"] } } },
        "workspace": { "workspaceEdit": { "documentChanges": true } },
    })
}

fn refusal(editor: &mut Editor, action: &Value) -> Value {
    let id = editor.client.begin("codeAction/resolve", action.clone());
    editor.client.response(id)["error"].clone()
}

#[test]
fn an_edit_is_resolved_later_with_the_calls_and_the_versions() {
    let calls = "from k import shift\nshift('😀', b, spare=1.0)\nshift(*all)\n";
    let mut editor = Editor::start(lazy(), &[("main.py", calls)]);
    let document = editor.open("k.py");
    let action = editor.client.actions(&document, &range(3, 25, 25), "quickfix").remove(0);
    assert!(
        action["edit"].is_null()
            && action["title"].as_str().unwrap().ends_with("(1 use cannot be updated, as at main.py:3)")
    );
    let changes = editor.client.request("codeAction/resolve", action.clone())["edit"]["documentChanges"].clone();
    assert_eq!(each(&changes, "/textDocument/version"), ["1", "null"]);
    assert_eq!(apply(calls, &changes[1]["edits"]), calls.replace(", spare=1.0", ""));

    editor.client.edit(&document, 2, &range(0, 0, 0), "\n");
    assert_eq!(refusal(&mut editor, &action)["code"], -32801);
}

#[test]
fn a_transformation_that_is_refused_gives_its_reason() {
    let kernel = KERNEL.replace("(n, x)", "(n, x) bind(c)");
    let mut editor = Editor::start(lazy(), &[("kernel.F90", &kernel)]);
    let document = editor.open("driver.F90");
    let action = editor.client.actions(&document, &range(0, 0, 0), "refactor").remove(0);
    assert!(refusal(&mut editor, &action)["message"].as_str().unwrap().contains("another language"));
}

#[test]
fn fix_all_makes_the_safe_fixes_as_the_command_does() {
    for capabilities in [lazy(), json!({ "workspace": lazy()["workspace"] })] {
        let mut editor = Editor::start(capabilities, &[("s.f90", UNTIDY)]);
        let document = editor.open("s.f90");
        let mut action = editor.client.actions(&document, &range(4, 0, 0), "source.fixAll").remove(0);
        if action["edit"].is_null() {
            action = editor.client.request("codeAction/resolve", action);
        }
        let fixed = apply(UNTIDY, &action["edit"]["documentChanges"][0]["edits"]);
        editor.project.run("check --fix s.f90");
        assert!(fixed == editor.project.read("s.f90") && fixed.contains("spare)") && !fixed.contains('z'), "{fixed}");

        let mut is_offered = |range: Value| {
            let actions =
                editor.ask("codeAction", &document, json!({ "range": range, "context": { "diagnostics": [] } }));
            each(&actions, "/kind").contains(&"source.fixAll.haloscope".to_owned())
        };
        assert_eq!([is_offered(range(1, 16, 16)), is_offered(range(4, 0, 0))], [true, false]);
    }
}
