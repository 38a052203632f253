//! `layout`, and skel models in `check` and in the server.

use serde_json::{Value, json};

use crate::client::{Client, range, uri};
use crate::project::Project;

const KERNEL: &str =
    "def shift(q: F, out: F):\n    with computation(PARALLEL), interval(...):\n        out = q[2, 0, 0]\n";
const MODEL: &str = "lang: C\nprocs: 4\ngroup: <g&>\nvariables:
- {name: q, type: double, global-dims: [6, 5, 2], decomp-procs: [4, 1, 1]}\n";
const LINK: &str = "[layouts]\n'io/m.yml' = ['k.py::shift']\n";

fn project() -> Project {
    let project = Project::new(KERNEL);
    project.write("io/m.yml", MODEL);
    project
}

fn codes(diagnostics: &Value) -> Vec<&str> {
    diagnostics.as_array().unwrap().iter().map(|own| own["code"].as_str().unwrap()).collect()
}

#[test]
fn a_kernel_adds_the_exchange_and_its_warning_leaves_the_status_alone() {
    let answer = project().json("layout io/m.yml --kernel k.py::shift", 0);
    let (q, block) = (&answer["variables"]["q"], &answer["variables"]["q"]["blocks"][1]);
    assert_eq!(
        json!([q["halo"], block["neighbours"], block["halo_bytes"]]),
        json!([[[0, 2], [0, 0], [0, 0]], [2, 3], 160])
    );
    assert_eq!(q["imbalance"], 4.0 / 3.0);
    assert_eq!(codes(&answer["diagnostics"]), ["halo-exceeds-block"]);
}

#[test]
fn check_finds_models_in_folders_and_follows_the_configuration() {
    let project = project();
    project.write("ci.yaml", "variables: [");
    let answer = project.json("check", 0);
    assert_eq!((codes(&answer["diagnostics"]).len(), &answer["summary"]["files"]), (0, &json!(2)));
    project.write("haloscope.toml", LINK);
    for path in ["k.py", "io/m.yml"] {
        assert_eq!(codes(&project.json(&format!("check {path}"), 1)["diagnostics"]), ["halo-exceeds-block"]);
    }
    project.write("haloscope.toml", LINK.replace("::", ":"));
    assert!(project.run("check").stderr.contains("expected a kernel as FILE::NAME"));
}

#[test]
fn a_flawed_model_is_drawn_and_an_unreadable_one_is_refused() {
    let project = project();
    project.write(
        "gap",
        "lang: C\nprocs: 2\ngroup: g\nvariables: [{name: a, type: real, decomposition: [[[0, 3]], [[5, 8]]]}]",
    );
    let done = project.run("layout gap");
    assert!(done.status == 1 && done.stdout.contains("│  0  │ gap │  1  │\n"), "{}", done.stdout);
    project.write("bad.yaml", MODEL.replace("double", "doubel"));
    project.write("haloscope.toml", "severity = { invalid-layout = 'off' }");
    let answer = project.json("layout bad.yaml --svg bad.svg", 1);
    assert_eq!(codes(&answer["diagnostics"]), ["invalid-layout"]);
    assert!(answer["variables"].is_null() && !project.path("bad.svg").exists());
}

#[test]
fn a_flaw_far_along_one_line_is_reported_briefly() {
    let (project, blocks) = (project(), (0..3000).filter(|&n| n != 2900).map(|n| [[n, n]]).collect::<Vec<_>>());
    let variables = format!("variables: [{{name: a, type: real, decomposition: {blocks:?}}}]");
    project.write("line.yaml", format!("lang: C\nprocs: 3000\ngroup: g\n{variables}"));
    let text = project.run("check line.yaml").stdout;
    assert!(text.len() < 1000 && text.contains("rank 2899 borders on the missing [[2900, 2900]]"), "{text}");
}

#[test]
fn bad_usage_says_why() {
    let project = project();
    project
        .write("huge.yaml", MODEL.replace("[4, 1, 1]", "[1000, 1000, 1000]").replace("procs: 4", "procs: 1000000000"));
    let cases = [
        ("k.py", "not a skel model"),
        ("none.yaml", "cannot read none.yaml"),
        ("io/m.yml --kernel k.py", "FILE::NAME"),
        ("io/m.yml --kernel k.py::shfit", "did you mean `shift`?"),
        ("io/m.yml --svg io/m.yml", "is an input"),
        ("huge.yaml --format json", "can be listed"),
    ];
    for (arguments, cause) in cases {
        let done = project.run(&format!("layout {arguments}"));
        assert!(done.status == 2 && done.stderr.contains(cause), "{arguments}: {}", done.stderr);
    }
    assert!(project.run("layout huge.yaml").stdout.contains("and 999999968 more"));
}

#[test]
fn the_pictures_of_all_arrays_share_one_limit() {
    let project = project();
    let array = |at| format!("- {{name: a{at}, type: byte, global-dims: [64, 64], decomp-procs: [64, 64]}}\n");
    let arrays: String = (0..500).map(array).collect();
    project.write("many.yaml", format!("lang: C\nprocs: 4096\ngroup: g\nvariables:\n{arrays}"));
    let done = project.run("layout many.yaml --svg many.svg");
    assert!(done.status == 2 && done.stderr.contains("2000000 blocks that can be drawn"), "{}", done.stderr);
}

#[test]
fn the_svg_has_a_tile_to_scale_for_each_block_and_no_markup_of_the_model() {
    let project = project();
    assert_eq!(project.run("layout io/m.yml --svg out/m.svg").status, 0);
    let svg = project.read("out/m.svg");
    let heights =
        svg.split("class=\"tile\"").skip(1).map(|tile| tile.split("height=\"").nth(1).unwrap().split('"').next());
    assert_eq!(heights.flatten().collect::<Vec<_>>(), ["180.0", "180.0", "90.0", "90.0"]);
    assert!(svg.contains("<title>&lt;g&amp;&gt;</title>"));
}

#[test]
fn the_server_warns_as_a_stencil_grows_and_completes_and_draws_a_model() {
    let project = project();
    project.write("haloscope.toml", LINK);
    let mut client = Client::start(&[&project.path("")], json!({}));
    let (model, kernel) = (uri(&project.path("io/m.yml")), uri(&project.path("k.py")));
    client.open(&kernel, &project.read("k.py").replace("q[2", "q[1"));
    client.open(&model, MODEL);
    assert_eq!(client.diagnostics(&model, Some(1)), Vec::<Value>::new());
    client.edit(&kernel, 2, &range(5, 16, 17), "3");
    assert_eq!(client.diagnostics(&kernel, Some(2))[0]["code"], "halo-exceeds-block");
    assert_eq!(client.diagnostics(&model, Some(1))[0]["code"], "halo-exceeds-block");

    let at = json!({ "textDocument": { "uri": model }, "position": { "line": 4, "character": 20 } });
    let items = client.request("textDocument/completion", at);
    assert_eq!(items[0]["textEdit"], json!({ "range": range(4, 18, 24), "newText": "double" }));
    let command = json!({ "command": "haloscope.layout", "arguments": [{ "uri": model }] });
    let picture = &client.request("workspace/executeCommand", command)["variables"]["q"]["picture"];
    assert_eq!(picture["edges"], json!([[0, 2, 4, 5, 6], [0, 5]]));
    assert_eq!(picture["tiles"][3], json!({ "kind": "block", "rank": 3, "rows": [3, 4], "columns": [0, 1] }));
    assert_eq!(client.finish(), Some(0));
}
