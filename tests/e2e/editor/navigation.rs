//! What is found is tested from source text in `server/ide/tests`; this is its form in the protocol.

use serde_json::{Value, json};

use super::{DRIVER, Editor, at, each};
use crate::client::range;

#[test]
fn symbols_are_nested_only_for_a_client_that_asks() {
    let mut editor = Editor::start(
        json!({ "textDocument": { "documentSymbol": { "hierarchicalDocumentSymbolSupport": true } } }),
        &[],
    );
    let document = editor.open("kernel.F90");
    let symbol = &editor.ask("documentSymbol", &document, json!({}))[0];
    assert_eq!((&symbol["selectionRange"], &symbol["range"]["end"]["line"]), (&range(0, 11, 17), &json!(6)));

    let mut editor = Editor::start(json!({}), &[]);
    let document = editor.open("k.py");
    assert_eq!(
        editor.ask("documentSymbol", &document, json!({}))[0]["location"],
        json!({ "uri": document, "range": range(3, 4, 9) })
    );
}

#[test]
fn a_callee_is_found_in_a_file_that_is_not_open() {
    let mut editor = Editor::start(json!({}), &[]);
    let document = editor.open("driver.F90");
    let found = &editor.ask("definition", &document, at(3, 9))[0];
    assert!(found["uri"].as_str().unwrap().eq_ignore_ascii_case(&editor.uri("kernel.F90")), "{found}");
    assert_eq!(found["range"], range(0, 11, 17));
    assert_eq!(editor.ask("definition", &document, at(99, 99)), Value::Null);
}

#[test]
fn an_external_leads_to_its_key_in_the_configuration() {
    for (name, text, key) in [
        ("haloscope.toml", "[defines]\nup = true\n[kernels.shift.defines]\nup = false\n", range(3, 0, 2)),
        ("haloscope.toml", "# up = 1\n[kernels.other.defines]\nup = false\n[defines]\nup = true\n", range(4, 0, 2)),
        ("pyproject.toml", "[tool.other.defines]\nup = 1\n[tool.haloscope]\ndefines.up = true\n", range(3, 8, 10)),
    ] {
        let mut editor = Editor::start(json!({}), &[(name, text)]);
        let document = editor.open("k.py");
        let found = &editor.ask("definition", &document, at(6, 22))[0];
        assert!(found["uri"].as_str().unwrap().ends_with(name) && found["range"] == key, "{found}");
    }
}

#[test]
fn a_helper_leads_to_the_helper_of_another_module() {
    let helper =
        |head: &str, rest: &str| format!("from gt4py.cartesian.gtscript import function\n{head}\n@function\n{rest}");
    let (outer, inner) =
        (helper("import inner", "def f(q):\n    return inner.g(q)\n"), helper("", "def g(q): return q\n"));
    let mut editor = Editor::start(json!({}), &[("outer.py", &outer), ("inner.py", &inner)]);
    let document = editor.open("outer.py");
    let found = &editor.ask("definition", &document, at(4, 17))[0];
    assert!(found["uri"].as_str().unwrap().ends_with("inner.py") && found["range"] == range(3, 4, 5), "{found}");
}

#[test]
fn highlights_have_a_kind() {
    let mut editor = Editor::start(json!({}), &[]);
    let document = editor.open("kernel.F90");
    assert_eq!(each(&editor.ask("documentHighlight", &document, at(4, 2)), "/kind"), ["1", "3", "2"]);
}

#[test]
fn lenses_run_a_stencil_and_transform_a_call_tree() {
    let mut editor = Editor::start(json!({}), &[("haloscope.toml", "defines = { up = true }")]);
    let mut lens = |name: &str, title: &str| {
        let document = editor.open(name);
        let lenses = editor.ask("codeLens", &document, json!({}));
        let lens = lenses.as_array().unwrap().iter().find(|lens| lens["command"]["title"] == title)?;
        Some(editor.client.request("workspace/executeCommand", lens["command"].clone()))
    };
    assert_eq!(lens("k.py", "Run").unwrap()["kernel"], "shift");
    assert_eq!(lens("k.py", "Move temporaries to the stack"), None);
    for name in ["driver.F90", "kernel.F90"] {
        assert_eq!(lens(name, "Move temporaries to the stack"), Some(json!({ "applied": true })));
    }
    for versions in [["1", "null"], ["1", "1"]] {
        let changes = editor.wait_for("workspace/applyEdit")["edit"]["documentChanges"].clone();
        assert_eq!(each(&changes.as_array().unwrap()[2..].into(), "/textDocument/version"), versions);
    }

    editor.save("other.F90", &DRIVER.replace("driver", "other"));
    let argument = json!({ "uri": editor.uri("kernel.F90"), "line": 4 });
    let id = editor
        .client
        .begin("workspace/executeCommand", json!({ "command": "haloscope.stack", "arguments": [argument] }));
    assert!(editor.client.response(id)["error"]["message"].as_str().unwrap().contains("several drivers"));
}
