//! The code action gives the command's edits.

use serde_json::{Value, json};

use super::{KERNEL, Program};
use crate::client::{Client, apply, range, uri};

#[test]
fn the_action_is_offered_in_three_places_and_equals_the_command() {
    let program = Program::with(KERNEL, "!$omp parallel do\n do b = 1, nb\n call k(np, nl, f(:, :, b))\n end do");
    program.project.json("stack src --driver driver --out .out", 0);
    let mut client = Client::start(&[&program.project.path("src")], json!({}));
    let address = |name: &str| uri(&program.project.path(&format!("src/{name}")));
    let mut actions_at = |name: &str, needle: &str| {
        let text = program.text(&format!("src/{name}"));
        client.open(&address(name), &text);
        client.actions(
            &address(name),
            &range(text.lines().position(|line| line.contains(needle)).unwrap(), 0, 0),
            "refactor",
        )
    };
    let offered = [
        actions_at("drivers.F90", "subroutine driver"),
        actions_at("drivers.F90", "call k"),
        actions_at("kernels.F90", "z(n, m)"),
    ];
    assert_eq!(
        [actions_at("drivers.F90", "end do"), actions_at("kernels.F90", "subroutine k")],
        [[Value::Null; 0], []]
    );
    assert!(offered.iter().all(|actions| actions.len() == 1 && actions[0]["kind"] == "refactor.rewrite.stack"));
    let changes = offered[2][0]["edit"]["documentChanges"].as_array().unwrap();
    assert_eq!(
        (changes.len(), &changes[0]["kind"], &offered[0][0]["edit"]),
        (4, &json!("create"), &offered[1][0]["edit"])
    );
    for (change, name) in changes[1..].iter().zip(["stack_mod.F90", "drivers.F90", "kernels.F90"]) {
        let before = std::fs::read_to_string(program.project.path(&format!("src/{name}"))).unwrap_or_default();
        assert_eq!(apply(&before, &change["edits"]), program.text(&format!(".out/{name}")));
    }
}
