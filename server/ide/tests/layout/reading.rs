use serde_json::json;

use crate::fixture::{HEADER, analyze, check, findings, layout, with_variables};

#[test]
fn every_spelling_of_a_model_reads_alike() {
    let plain = with_variables("{name: t, type: real, global-dims: [1000, 16], decomp-procs: [2, 2]}");
    let spellings = [
        format!("\u{feff}{}", plain.replace('\n', "\r\n")),
        plain.replace('\n', "\r"),
        format!("%YAML 1.1\n---\n{plain}...\n---\n"),
        format!("title: no model\n---\n{plain}"),
        plain.replace("lang: C", "lang: 'c'").replace("procs: 4", "procs: \"4 \"\nmethod:\nsteps: ~"),
        plain.replace("[1000, 16]", "[1_000, 0x10]").replace("[2, 2]", "[&two +2, *two]"),
        format!(
            "{HEADER}variables:\n- decomp-procs:\n  - 2\n  - !!int 2\n  global-dims: ['1000', 16]\n  name: t\n  type: real"
        ),
        format!(
            "a: &a {{type: real, name: x}}\nb: &b {{<<: *a, global-dims: [1000, 16]}}\nc: &c {{type: long}}\n{}",
            with_variables("{name: t, <<: [*b, *c], decomp-procs: [2, 2]}")
        ),
        json!({"lang": "C", "procs": 4, "group": "g", "variables": [{"name": "t", "type": "real", "dims": [500, 8],
            "decomposition": [[[0, 499], [0, 7]], [[0, 499], [8, 15]], [[500, 999], [0, 7]], [[500, 999], [8, 15]]]}]})
        .to_string(),
    ];
    assert_eq!(
        layout(&plain)["variables"]["t"]["blocks"][1],
        json!({"rank": 1, "offsets": [0, 8], "dims": [500, 8], "bytes": 16000})
    );
    for spelling in spellings {
        assert_eq!(layout(&spelling), layout(&plain), "{spelling}");
    }
}

#[test]
fn scalars_keep_their_values_and_every_rank_writes_them() {
    let report = layout(&with_variables(
        "{name: zero, type: long, dims: scalar, value: 0}
         {name: first, type: short, dims: scalar, values: [{val: -3}, {val: 4}]}
         {name: dumped, type: double, dims: scalar, value: \"0.25 \"}
         {name: text, type: string, dims: scalar, len: 10, value: \"7 \"}
         {name: huge, type: unsigned long long, dims: scalar, value: 18446744073709551615}
         {name: none, type: double complex, dims: scalar}",
    ));
    let values: Vec<_> = report["variables"].as_object().unwrap().values().map(|own| own["value"].clone()).collect();
    assert_eq!(json!(values), json!([0, -3, 0.25, "7 ", u64::MAX, null]));
    assert_eq!(report["bytes_per_step"], 4 * (8 + 2 + 8 + 10 + 8 + 16));
}

#[test]
fn skeldumps_local_arrays_and_idle_ranks_are_no_flaws() {
    let ragged = "{name: p, type: real, dims: [3], decomposition: [[[0, 2]], [[0, 6]], [[0, -1]]]}";
    check(&with_variables(ragged).replace("group: g", "group: group1"));
    check(&with_variables(&format!(
        "{ragged}  # block-overlap: [[0, 2]]
         {{name: same, type: real, dims: [3], decomposition: [[[0, 2]], [[0, 2]]]}}
         {{name: idle, type: real, dims: [3], decomposition: [[[0, 2]], [[3, 2]], [[3, 5]]]}}"
    )));
}

#[test]
fn a_dump_of_several_steps_is_read_with_a_warning() {
    let dump = "lang: C\nprocs: 4\ngroup: group1\nvariables: [
  {\n    name: \"n\",\n    type: integer,\n2*    dims: scalar
        step 0: 2 instances available\n        step 1: 2 instances available\n  },
  {\n    name: \"t\",\n    type: double,\n2*    dims: [4],\n    decomposition: [\n        [[0,3]],\n        [[4,7]]\n    ]\n  },\n]\n";
    let report = layout(dump);
    assert_eq!(json!([report["procs"], report["steps"], report["variables"]["t"]["global_dims"]]), json!([2, 2, [8]]));
    let [found] = &report["diagnostics"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(json!([found["code"], found["severity"], found["line"]]), json!(["syntax-error", "warning", 8]));
}

#[test]
fn other_yaml_gets_nothing() {
    let others = [
        String::new(),
        "- {name: T1, procs: 4, method: MPI, parameters: '', decomp-procs: [2, 2]}".to_owned(),
        "lang: c\ngroup: stable\nvariables:\n  CC: gcc # haloscope: ignore[block-gap]".to_owned(),
        "procs: 4\ngroup: web\nvariables:\n- {name: PORT, type: int, value: 80}".to_owned(),
        "lang: en\ngroup: docs\nvariables:\n- {name: title, value: x}".to_owned(),
        "group: ocean\nvariables:\n- {name: t, type: float, dims: [x, y]}".to_owned(),
        "procs: {{ .Values.procs }}\n{{- if x }}\n\tbroken: [".to_owned(),
        format!("procs: {}", "[".repeat(10_000)),
        format!("job:\n  {}", with_variables("{name: t}").replace('\n', "\n  ")),
    ];
    for text in others {
        let analysis = analyze(&text).analysis;
        assert!(analysis.is_foreign() && analysis.findings().is_empty() && analysis.inlay_hints().is_empty(), "{text}");
        assert!(analysis.hover(2).is_none() && (text.starts_with("lang: c") || analysis.completions(0).is_empty()));
    }
}

#[test]
fn flaws_name_their_cells_in_the_files_order_and_point_at_the_blocks() {
    let model =
        "lang: Fortran\nprocs: 4\ngroup: g\nvariables:\n- name: t\n  type: real\n  dims: [2, 3]\n  decomposition:
  - [[0, 1], [0, 2]]\n  - [[0, 1], [2, 5]]\n  - [[2, 3], [0, 2]]\n";
    let found = findings(model);
    let summary = found.iter().map(|own| (&own.message[..], own.related.iter().map(|own| own.place.line).collect()));
    assert_eq!(
        summary.collect::<Vec<(_, Vec<_>)>>(),
        [
            ("no rank writes the cells [[2, 3], [3, 5]] of `t`", vec![10, 11]),
            ("ranks 0 and 1 both write the cells [[0, 1], [2, 2]] of `t`", vec![9, 10]),
        ]
    );
}

#[test]
fn the_buffer_holds_all_variables_of_the_busiest_rank() {
    let variables = with_variables(
        "{name: a, type: byte, global-dims: [2097152], decomp-procs: [4]}
         {name: b, type: byte, dims: [1], decomposition: [[[0, 0]], [[1, 524288]]]}",
    );
    check(&format!("buf_size_mb: 1\n{variables}"));
    check(&format!(
        "buf_size_mb: 1  # buffer-too-small: rank 1 \n{variables}  - {{name: c, type: byte, dims: scalar}}"
    ));
    let large = with_variables("{name: a, type: double, global-dims: [4000, 4000], decomp-procs: [1, 2]}");
    check(
        &large.replace("lang: C", "lang: C  # buffer-too-small: the default buffer of 50 MiB; set `buf_size_mb` to 62"),
    );
}

#[test]
fn billions_of_regular_blocks_are_never_listed_to_be_checked() {
    let model = with_variables("{name: a, type: real, global-dims: [90000, 90000], decomp-procs: [40000, 50000]}");
    check(&model.replace("procs: 4\n", "procs: 2000000000\n"));
    check(&model.replace("]}\n", "]}  # process-count-mismatch: 2000000000 blocks"));
}

#[test]
fn a_comment_silences_its_line_or_its_variable() {
    check(&format!(
        "{HEADER}variables:
- name: a  # haloscope: ignore[block-gap, invalid-layout]
  type: real
  colour: red
  decomposition: [[[1, 2]]]
- {{name: 'b # haloscope: ignore[block-gap]', type: real, decomposition: [[[1, 2]]]}}  # block-gap: [[0, 0]]"
    ));
    let stale = with_variables("{name: n, type: real, dims: scalar}  # haloscope: ignore[block-gap]");
    assert_eq!(findings(&stale).iter().map(|own| own.code).collect::<Vec<_>>(), ["unused-suppression"]);
}
