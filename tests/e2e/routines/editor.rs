//! The editor offers a run for the routines that have one.

use serde_json::json;

use crate::client::{Client, range, uri};
use crate::project::Project;

const SOURCE: &str = "subroutine fill(n, x)\n real :: x(n)\n x = 1\nend\nsubroutine show(x)\n print *, x\nend\n";

#[test]
fn only_a_runnable_routine_has_the_action_and_the_lens_and_the_unsaved_text_runs() {
    let project = Project::new("");
    project.write("k.f90", SOURCE);
    let (mut client, address) = (Client::start(&[&project.path("")], json!({})), uri(&project.path("k.f90")));
    client.open(&address, &SOURCE.replace("x = 1", "x = 7"));
    let lenses = client.request("textDocument/codeLens", json!({ "textDocument": { "uri": address } }));
    assert_eq!(lenses.as_array().unwrap().len(), 1);
    assert_eq!(lenses[0]["command"]["arguments"][0]["kernel"], "fill");
    assert!(client.actions(&address, &range(5, 1, 1), "source.run").is_empty());
    let offered = client.actions(&address, &range(2, 1, 1), "source.run");
    let report = client.request("workspace/executeCommand", offered[0]["command"].clone());
    assert_eq!((&report["outputs"]["x"]["mean"], &report["domain"]), (&json!(7.0), &json!([32])));
}
