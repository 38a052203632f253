//! `haloscope run` on Devito's operators. `tests/oracle` holds many more against Devito itself.

use serde_json::{Value, json};

use crate::client::{Client, uri};
use crate::project::Project;
use crate::run::executors;

const STOCK: &str = "from devito import *
grid = Grid(shape=(5,), extent=(2.0,), dtype=np.float64)
(x,) = grid.dimensions
f = Function(name='f', grid=grid, space_order=2)
u = TimeFunction(name='u', grid=grid, space_order=2)
";

/// `f` is the squares from 1, and `u` starts as ones.
fn project(script: &str) -> Project {
    let project = Project::new(&format!("{STOCK}{script}"));
    project.save("f.npy", &[5], [1.0, 4.0, 9.0, 16.0, 25.0]);
    project.save("u.npy", &[2, 5], [1.0; 10]);
    project
}

#[track_caller]
fn gives(script: &str, arguments: &str, name: &str, expected: &[f64]) {
    let project = project(script);
    for executor in executors() {
        project.run_on(&executor, &format!("k.py {arguments} --out {executor}"), 0);
        assert_eq!(project.load::<f64>(&format!("{executor}/{name}.npy")).1, expected, "on {executor}");
    }
}

#[test]
fn a_ring_is_stepped_in_turns_and_the_halo_holds_zeros() {
    let script = "op = Operator(Eq(u.forward, solve(u.dt - Constant(name='nu', value=2) * u.dx2, u.forward)))";
    let expected = [0.625, 0.9375, 1.0, 0.9375, 0.625];
    gives(
        script,
        "--arg u=u.npy --arg time_M=1 --arg dt=0.03125",
        "u",
        &[expected, [0.75, 1.0, 1.0, 1.0, 0.75]].concat(),
    );
}

#[test]
fn a_loop_runs_in_the_direction_in_which_its_reads_see_its_writes() {
    gives("op = Operator(Eq(f, f + f[x + 1]))", "--arg f=f.npy", "f", &[55.0, 54.0, 50.0, 41.0, 25.0]);
    let script =
        "v = TimeFunction(name='v', grid=grid, save=3)\nop = Operator([Eq(v[2, x], f), Eq(v.backward, 2 * v)])";
    let project = project(script);
    project.run_on("interp", "k.py --arg f=f.npy --out out", 0);
    assert_eq!(Vec::from_iter(project.load::<f64>("out/v.npy").1.into_iter().skip(1).step_by(5)), [16.0, 8.0, 4.0]);
}

#[test]
fn subdomains_conditions_and_snapshots_narrow_the_loops() {
    let script = "large = ConditionalDimension('large', parent=x, condition=Gt(f, 4))
every = ConditionalDimension('every', parent=grid.time_dim, factor=2)
s = TimeFunction(name='s', grid=grid, save=2, time_dim=every)
op = Operator([Eq(u.forward, u), Inc(u.forward, f, subdomain=grid.interior, implicit_dims=large), Eq(s, u)])";
    gives(script, "--arg f=f.npy --arg u=u.npy", "s", &[[1.0; 5], [1.0, 1.0, 19.0, 33.0, 1.0]].concat());
}

#[test]
fn a_halo_that_is_written_starts_each_execution_as_zeros() {
    let script = "op = Operator([Inc(f[-1], 1), Eq(f[0], f[-1])])";
    gives(script, "--arg f=f.npy --repeat 3", "f", &[1.0, 4.0, 9.0, 16.0, 25.0]);
}

#[test]
fn a_launch_is_refused_as_it_is_in_the_source() {
    let project = project(
        "op = Operator(Eq(u.forward, u.dt + f[x + 3]))
rec = SparseFunction(name='rec', grid=grid, npoint=1)
sparse = Operator(rec.interpolate(f))",
    );
    project.save("short.npy", &[4], [0.0; 4]);
    project.save("long.npy", &[3, 5], [0.0; 15]);
    let fitting = "--kernel op --arg time_M=1 --arg dt=1 --arg x_M=3";
    for (arguments, code, subject) in [
        ("--kernel op --arg time_M=1 --arg dt=1".to_owned(), "out-of-bounds", json!("f")),
        ("--kernel op --arg dt=1 --arg x_M=3".to_owned(), "missing-argument", json!("time_M")),
        (format!("{fitting} --arg f=short.npy"), "shape-mismatch", json!("f")),
        (format!("{fitting} --arg x_size=4"), "shape-mismatch", json!("x_size")),
        (format!("{fitting} --arg u=long.npy"), "time-size-mismatch", json!("u")),
        (format!("{fitting} --arg time_m=3"), "invalid-range", json!("time_M")),
        (format!("{fitting} --arg y_m=0"), "unknown-argument", json!("y_m")),
        ("--kernel sparse".to_owned(), "not-runnable", Value::Null),
    ] {
        let found = &project.run_on("interp", &format!("k.py {arguments}"), 1)["diagnostics"][0];
        assert_eq!((&found["code"], &found["subject"]), (&json!(code), &subject), "{arguments}");
    }
    assert_eq!(project.run_on("interp", &format!("k.py {fitting}"), 0)["domain"], json!([5]));
}

#[test]
fn a_wave_runs_in_parallel_in_devitos_blocks_on_a_grid_that_the_launch_sizes() {
    let project = project(
        "def wave(n):
    p = TimeFunction(name='p', grid=Grid(shape=(n, n, n), extent=(99, 99, 99)), time_order=2, space_order=4)
    return Operator(Eq(p.forward, solve(p.dt2 - p.laplace, p.forward)))",
    );
    let arguments = "k.py --domain 20,18,17 --arg time_M=4 --arg dt=0.5 --arg x0_blk0_size=6 --verify";
    for executor in executors() {
        assert_eq!(project.run_on(&executor, arguments, 0)["domain"], json!([20, 18, 17]));
    }
    assert_eq!(project.run_on("cpu", arguments, 0)["block"], json!([[17, 16, 6]]));
    let source = project.run("run k.py --emit").stdout;
    assert!(source.split("void hs_run").nth(1).unwrap().contains("#pragma omp parallel for"), "{source}");
}

#[test]
fn the_lens_runs_the_unsaved_text_with_the_numbers_of_its_own_launch() {
    let project = project("op = Operator([Eq(f, 7), Eq(u.forward, f)])\nop.apply(time_M=1)\n");
    let (mut client, address) = (Client::start(&[&project.path("")], json!({})), uri(&project.path("k.py")));
    client.open(&address, &project.read("k.py").replace("f, 7", "f, 8"));
    let lenses = client.request("textDocument/codeLens", json!({ "textDocument": { "uri": address } }));
    let report = client.request("workspace/executeCommand", lenses[0]["command"].clone());
    assert_eq!((&report["kernel"], &report["outputs"]["u"]["mean"]), (&json!("op"), &json!(8.0)));
}
