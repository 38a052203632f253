//! `--block` and `--autotune`.

use serde_json::json;

use super::{SMOOTH_AND_SOLVE, compiled_executors};
use crate::project::{Done, Project};

#[test]
fn a_range_that_the_blocks_do_not_divide_is_computed_in_full() {
    let project = Project::new(SMOOTH_AND_SOLVE);
    for executor in compiled_executors() {
        for blocks in ["1,1,1", "20,6/10,3/5,1", "16x4 --block 8x2", "37"] {
            let report = project.run_on(&executor, &format!("k.py --domain 37,11,13 --verify --block {blocks}"), 0);
            assert_eq!(
                [&report["block_source"], &report["comparisons"][0]["mismatches"]],
                [&json!("given"), &json!(0)]
            );
        }
    }
}

#[test]
fn a_bad_block_is_refused_with_its_axis_and_numbers() {
    let project = Project::new(SMOOTH_AND_SOLVE);
    for (blocks, problem) in [
        ("8,0", "the block size 0 in J is not positive"),
        ("-4", "the block size -4 in I is not positive"),
        ("8,4,6", "the block size 6 in K is larger than the range, which has 5"),
        ("8,4/3,4", "the sub-block size 3 in I does not divide its parent's 8"),
        ("8/8,2", "the sub-block has 2 sizes, but its parent has 1"),
        ("1,1,1,1", "the block has 4 sizes, but the kernel's range has 3"),
    ] {
        let refusal = project.run_on("interp", &format!("k.py --domain 16,8,5 --out out --block {blocks}"), 1);
        let finding = &refusal["diagnostics"][0];
        assert_eq!([&finding["code"], &finding["message"]], ["invalid-block-size", problem]);
        assert!(!project.path("out").exists());
    }
    assert!(project.run("run k.py --block 16/8/4 --block 2/1").stderr.contains("at most 4 deep"));
    let done = project.run("run k.py --block 8,wide");
    assert!(done.status == 2 && done.stderr.contains("`wide` is no whole number"), "{}", done.stderr);
}

#[test]
fn a_block_must_fit_the_device() {
    let project = Project::new(SMOOTH_AND_SOLVE);
    for executor in compiled_executors().into_iter().filter(|executor| executor != "cpu") {
        let refusal = project.run_on(&executor, "k.py --domain 200,200,2 --block 200,200", 1);
        assert_eq!(refusal["diagnostics"][0]["code"], "invalid-block-size");
        assert!(refusal["diagnostics"][0]["message"].as_str().unwrap().starts_with("a block has 40000 threads"));
    }
}

#[test]
fn a_search_leaves_the_result_alone_and_is_remembered_for_its_domain() {
    let project = Project::new("def k(a: F):\n    with computation(PARALLEL), interval(...):\n        a += 1.0\n");
    project.save("a.npy", &[8, 4, 2], [0.5; 64]);
    for executor in compiled_executors() {
        let run = |flags: &str| {
            let mut command = project.launch(&executor, &format!("k.py --arg a=a.npy --out out {flags}"));
            Done::of(command.env("HALOSCOPE_CACHE_DIR", project.path("cache"))).json(0)
        };
        let tuned = run("--autotune --autotune-budget 600");
        assert!(tuned["block_source"] == "tuned" && tuned["blocks_tried"].as_u64().unwrap() > 3, "{tuned}");
        assert_eq!(project.load::<f64>("out/a.npy").1, [1.5; 64]);
        let again = run("");
        assert_eq!([&again["block_source"], &again["block"]], [&json!("remembered"), &tuned["block"]]);
        assert_eq!(run("--domain 4,4,2")["block_source"], "default");
        assert_eq!(run("--domain 4,4,2 --autotune --autotune-budget 0")["blocks_tried"], 1);
    }
}
