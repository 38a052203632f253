use haloscope_ide::{RULES, Severity};

use crate::fixture::{HEADER, analyze, check, findings, layout, with_variables};

#[test]
fn each_rules_example_has_its_finding_and_the_fix_has_none() {
    const KERNEL: &str = "#- haloscope.toml\nlayouts = { 'm.yaml' = ['k.f90::k'] }\n#- k.f90
subroutine k(t, s)\nreal :: t(9, 9), s\ndo i = 3, 7\ndo j = 3, 7\ns = s + t(i - 2, j + 2)\nend do\nend do\nend";
    let mut examples = 0;
    for rule in RULES {
        let (page, link) = (rule.documentation(), if rule.name == "halo-exceeds-block" { KERNEL } else { "" });
        let codes = |rest: &str| -> Vec<_> {
            findings(&(rest.split("```").next().unwrap().to_owned() + link)).iter().map(|own| own.code).collect()
        };
        if let [example, fix] = page.split("```yaml\n").skip(1).collect::<Vec<_>>()[..] {
            assert_eq!((codes(example), codes(fix)), (vec![rule.name], Vec::new()));
            examples += 1;
        }
    }
    assert_eq!(examples, 6);
}

#[test]
fn each_bad_variable_gets_its_cause_and_costs_only_itself() {
    check(&with_variables(
        "{type: real, dims: scalar}  # invalid-layout: no `name`
         {name: a, typ: real, dims: scalar}  # invalid-layout: no `type`; did you mean `type`?
         {name: b, type: dobule, dims: scalar}  # invalid-layout: did you mean `double`?
         {name: c, type: REAL*8, dims: scalar}  # invalid-layout: did you mean `real*8`?
         {name: d, type: unsigned double, dims: scalar}  # invalid-layout: not a type
         {name: e, type: real, dims: [4]}  # invalid-layout: no `decomposition`
         {name: f, type: real, global-dims: [4], decomp_procs: [2]}  # invalid-layout: did you mean `decomp-procs`?
         {name: g, type: real, global-dims: [4], decomp-procs: [0]}  # invalid-layout: at least 1, not 0
         {name: h, type: real, global-dims: [nx], decomp-procs: [1]}  # invalid-layout: a whole number, not `nx`
         {name: i, type: real, global-dims: [010], decomp-procs: [1]}  # invalid-layout: reads `010` as 8
         {name: j, type: real, dims: 4}  # invalid-layout: `scalar` or a list
         {name: k, type: real, dims: [4], decomposition: []}  # invalid-layout: not an empty list
         {name: l, type: real, dims: [4], decomposition: [[0, 3]]}  # invalid-layout: a pair
         {name: m, type: real, dims: [4], decomposition: [[[5, 2]]]}  # invalid-layout: from 5 to 2
         {name: n, type: real, dims: [4], decomposition: [[[-1, 2]]]}  # invalid-layout: at least 0
         {name: o, type: real, dims: [4], decomposition: [[[0, 3]], [[4, 7], [0, 1]]]}  # invalid-layout: 2 in rank 1's
         {name: p, type: real, dims: scalar, values: [1]}  # invalid-layout: [{val: 1}]
         q  # invalid-layout: a mapping
         {name: r, type: real, dims: [4], decomposition: [[[1, 3]]]}  # block-gap: [[0, 0]]
         {name: r, type: real, dims: scalar}  # invalid-layout: `r` already",
    ));
}

#[test]
fn the_top_level_is_checked() {
    check("lang: C  # invalid-layout: no `variables`; did you mean `variables`?\nprocs: 1\ngroup: g\nvariabels: []");
    check("procs: 1  # invalid-layout: no `lang`\ngroup: g\nvariables: [{name: n, type: real, dims: scalar}]");
    check(
        "lang: Python  # invalid-layout: C or Fortran\nprocs: 0  # invalid-layout: at least 1\ngroup: g
steps: 1.5  # invalid-layout: a whole number\nbuf_size_mb: 8 MB  # invalid-layout: a number of MiB\nvariables: []",
    );
    check(&format!("{HEADER}variables: 3  # invalid-layout: a list"));
    check(&format!("{HEADER}variables: []\n---\nlang: C  # invalid-layout: a second model\nprocs: 1\nvariables: []"));
}

#[test]
fn a_slip_that_leaves_a_model_is_no_error() {
    let model = format!("procs: 9\n{HEADER}stpes: 3\nauthor: me\nvariables: []");
    let found: Vec<_> = findings(&model).iter().map(|own| (own.place.line, own.severity)).collect();
    assert_eq!(found, [(1, Severity::Warning), (5, Severity::Warning), (6, Severity::Hint)]);
    assert_eq!(layout(&model)["procs"], 4);
}

#[test]
fn broken_yaml_has_one_finding() {
    check(&with_variables("{name: a, type: real, dims: [4}  # syntax-error: not valid YAML"));
    check("lang: C: x  # syntax-error: not valid YAML\nprocs: 4\ngroup: g");
    check(&with_variables("*nowhere  # syntax-error: anchor"));
}

#[test]
fn overflows_alias_bombs_and_deep_nesting_are_refused() {
    check(&with_variables(
        "{name: a, type: real, global-dims: [4294967296, 4294967296], decomp-procs: [1, 1]}  # invalid-layout: overflows
         {name: b, type: double, global-dims: [4000000000000000000], decomp-procs: [1]}  # invalid-layout: overflow
         {name: c, type: real, decomposition: [[[0, 99999999999999999999999]]]}  # invalid-layout: at most
         {name: d, type: real, decomposition: [[[0, 4294967296], [0, 4294967296]]]}  # invalid-layout: overflows
         {name: e, type: real, global-dims: [1, 1], decomp-procs: [4294967296, 4294967296]}  # invalid-layout: overflows
         {name: f, type: string, dims: scalar, len: 4000000000000000000}  # invalid-layout: overflow",
    ));
    let levels = (1..30).map(|n| format!("a{n}: &a{n} {{<<: [*a{0}, *a{0}, *a{0}]}}\n", n - 1)).collect::<String>();
    let refused = [
        (format!("a0: &a0 {{x: 1}}\n{levels}{HEADER}variables: [*a29]"), "aliases expand"),
        (format!("{HEADER}variables: &v [*v]"), "inside what it names"),
        (format!("{HEADER}variables: {}", "[".repeat(100_000)), "nested more than 64"),
        (format!("{HEADER}variables:\n{}x", "- ".repeat(100_000)), "nested more than 64"),
    ];
    for (model, cause) in refused {
        let [found] = &findings(&model)[..] else { panic!("{cause}") };
        assert!(found.code == "invalid-layout" && found.message.contains(cause), "{}", found.message);
    }
}

#[test]
fn a_cut_anywhere_leaves_answers_inside_the_file() {
    let text = format!(
        "{HEADER}buf_size_mb: 0 # é\nvariables:\n- &v {{name: é, type: real, dims: [2], decomposition: [[[0, 1]], [[1, 3]]]}}
- <<: *v\n  name: \"b\"\n  ? [x]\n  : |\n    é\n- name: c\n  type: long\n  global-dims:\n  - 5\n  decomp-procs: [2]\n"
    );
    for (from, _) in text.char_indices() {
        for to in [text.ceil_char_boundary(from + 1), text.ceil_char_boundary(from + 9), text.len()] {
            let analysis = analyze(&format!("{}{}", &text[..from], &text[to..])).analysis;
            let found = analysis.findings();
            let places = found.iter().flat_map(|own| own.related.iter().map(|own| &own.place).chain([&own.place]));
            let mut ranges: Vec<_> = places.map(|place| place.range.clone()).collect();
            ranges.extend(analysis.hover(from).map(|hover| hover.range));
            ranges.extend(analysis.completions(from).into_iter().map(|own| own.range));
            ranges.extend(analysis.inlay_hints().iter().map(|hint| hint.offset..hint.offset));
            assert!(ranges.into_iter().all(|range| analysis.file.text.get(range).is_some()), "{}", analysis.file.text);
        }
    }
}
