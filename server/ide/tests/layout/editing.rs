use crate::fixture::{HEADER, analyze, with_variables};

const MODEL: &str = "lang: Fortran\nprocs: 2\ngroup: g\nbuf_size_mb: 1\nvariables:
- {name: /a/`t`, type: double, dims: [16, 8], decomposition: [[[0, 15], [0, 7]], [[0, 15], [8, 31]]]}
- {name: n, type: short, dims: scalar}";

fn hover(word: &str) -> String {
    analyze(MODEL).analysis.hover(MODEL.find(word).unwrap() + 1).unwrap().markdown
}

/// At the `|`, as the text that each would insert.
fn offers(text: &str) -> Vec<String> {
    let found = analyze(&text.replace('|', "")).analysis.completions(text.find('|').unwrap());
    found.into_iter().map(|own| own.text).collect()
}

#[test]
fn hovers_give_sizes_and_keep_names_as_text() {
    let expected = [
        ("/a/", &["`/a/ t ` · 8 bytes", "32 × 16 (Fortran's order)", "| 4 KiB |", "| 1.50 |", "`real*8`"][..]),
        ("[8, 31]", &["Rank 1", "| 8, 0 (", "24 × 16", "3 KiB"]),
        ("decomposition", &["inclusive"]),
        (" 2\n", &["Rank 1 writes the most"]),
    ];
    for (word, parts) in expected {
        assert!(parts.iter().all(|part| hover(word).contains(part)), "{}", hover(word));
    }
}

#[test]
fn hints_follow_names_and_the_buffer() {
    let hints = analyze(MODEL).analysis.inlay_hints();
    let found: Vec<_> = hints.iter().map(|hint| (&MODEL[hint.offset - 3..hint.offset], &hint.label[..])).collect();
    assert_eq!(found, [(": 1", "needs 3 KiB"), ("`t`", "32 × 16 · 4 KiB"), (": n", "scalar · 4 B")]);
}

#[test]
fn keys_are_offered_by_their_level_while_the_text_is_broken() {
    assert_eq!(
        offers(&format!("{HEADER}st|\nmethod: MPI\nvariables: []")),
        ["steps: ", "parameters: ", "buf_size_mb: "]
    );
    assert_eq!(offers("lang: C\n|")[0], "procs: ");
    assert_eq!(offers(&with_variables("{name: t, dims: [1, 2], |"))[..2], ["type: ", "decomposition: "]);
    assert!(offers(&format!("{HEADER}variables:\n- name: t\n  glo|: [4]")).contains(&"global-dims".to_owned()));
    for quiet in ["{name: t, dims: [1, |", "{name: t} # |", "name: |"] {
        assert_eq!(offers(&with_variables(quiet)), [""; 0]);
    }
}

#[test]
fn a_type_replaces_all_the_words_that_were_typed() {
    let text = with_variables("{name: t, type: unsigned by, dims: scalar}");
    let found = analyze(&text).analysis.completions(text.find("y,").unwrap());
    let own = found.iter().find(|own| own.label == "unsigned byte").unwrap();
    assert_eq!((&text[own.range.clone()], &own.detail[..]), ("unsigned by", "adios_unsigned_byte, 1 B"));
    assert_eq!(offers(&text.replace("lang: C", "lang:|")), [" C", " Fortran"]);
}
