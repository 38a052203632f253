//! Encodings, line ends, blanks and letter case.

use std::fs;

use serde_json::{Value, json};

use super::{FILES, assert_facts, saved_in};
use crate::project::Project;

type Save = fn(&str, &str) -> Vec<u8>;

fn latin_1(text: &str) -> Vec<u8> {
    text.chars().map(|character| character as u8).collect()
}

fn is_fortran(name: &str) -> bool {
    [".F90", ".f", ".inc"].iter().any(|extension| name.ends_with(extension))
}

fn with_comments(name: &str, text: &str) -> Vec<u8> {
    let mark = if is_fortran(name) { "!" } else { "#" };
    let is_closed = |line: &str| name == "shift.h" || line.starts_with('#') || line.ends_with('\\');
    let line = |line: &str| if is_closed(line) { format!("{line}\n") } else { format!("{line} {mark} é°\u{85}\n") };
    latin_1(&text.lines().map(line).collect::<String>())
}

fn with_tabs(name: &str, text: &str) -> Vec<u8> {
    match name {
        "fixed.f" | "width.inc" => text.replace("      ", "\t").replace("     1", "\t1").replace("   10 ", "10\t"),
        "model.yaml" => text.replace(": ", ":\t"),
        _ => text.replace("    ", "\t").replace(" = ", "\t=\t"),
    }
    .into()
}

/// The preprocessor and the names of files do have a case.
fn in_capitals(name: &str, text: &str) -> Vec<u8> {
    let line = |line: &str| {
        if is_fortran(name) && !line.contains("include") && !line.starts_with('#') {
            line.to_uppercase().replace("B(I)", "b(I)")
        } else {
            line.replace(" include '", " InClude '")
        }
    };
    text.split_inclusive('\n').map(line).collect::<String>().into()
}

/// An edit of a file in one of these forms equals that form of the edit.
const KEPT: [(&str, Save); 4] = [
    ("CRLF", |_, text| text.replace('\n', "\r\n").into()),
    ("a byte order mark", |_, text| format!("\u{feff}{text}").into()),
    ("no last line end", |_, text| text.trim_end().into()),
    ("Latin-1 at the end", |name, text| {
        let comment = if is_fortran(name) { "! é°" } else { "# é°" };
        if name == "shift.h" { text.into() } else { latin_1(&format!("{text}{comment}\n")) }
    }),
];

fn findings(project: &Project) -> Vec<Value> {
    let place = |own: &Value| json!([own["path"], own["line"], own["code"], own["subject"]]);
    project.json("check", 1)["diagnostics"].as_array().unwrap().iter().map(place).collect()
}

#[test]
fn every_form_gives_the_same_facts_in_every_format() {
    let clean = findings(&saved_in(".", |_, text| text.into()));
    let others: [(&str, Save); 3] = [("Latin-1", with_comments), ("tabs", with_tabs), ("capitals", in_capitals)];
    for (form, save) in KEPT.into_iter().chain(others) {
        let project = saved_in(".", save);
        assert_facts(&project.json("inspect", 0), form);
        assert_eq!(findings(&project), clean, "{form}");
        assert_eq!(project.json("layout model.yaml", 0)["bytes_per_step"], 512, "{form}");

        fs::remove_file(project.path("haloscope.toml")).unwrap();
        project.write("pyproject.toml", save("pyproject.toml", "[tool.haloscope.defines]\nDEPTH = 2\n"));
        assert_facts(&project.json("inspect", 0), form);
    }
}

#[test]
fn a_fix_keeps_the_form_of_each_file() {
    let clean = saved_in(".", |_, text| text.into());
    clean.json("check --fix --unsafe-fixes", 0);
    let changed: Vec<_> = FILES.iter().filter(|(name, text)| clean.read(name) != *text).map(|own| own.0).collect();
    assert_eq!(changed, ["k.py", "free.F90", "fixed.f"]);
    for (form, save) in KEPT {
        let project = saved_in(".", save);
        project.json("check --fix --unsafe-fixes", 0);
        for (name, _) in FILES {
            assert_eq!(fs::read(project.path(name)).unwrap(), save(name, &clean.read(name)), "{name} with {form}");
        }
    }
}

#[test]
fn a_baseline_holds_whatever_the_form_of_it_and_of_the_sources() {
    let clean = saved_in(".", |_, text| text.into());
    clean.json("check --write-baseline known.json", 0);
    for (form, save) in &KEPT[..3] {
        let project = saved_in(".", save);
        project.write("known.json", save("known.json", &clean.read("known.json")));
        assert_eq!(project.json("check --baseline known.json", 0)["diagnostics"], json!([]), "{form}");
    }
}

#[test]
fn each_latin_1_letter_takes_one_column() {
    let project = Project::new("");
    // The two bytes of `é°` would begin one character of UTF-8.
    let lines = ["subroutine s(c, a)", "character*8, intent(in) :: c", "if (c .eq. 'é°é°é°é°') a = 1", "end"];
    project.write("cards.f", latin_1(&lines.map(|line| format!("      {line:66}CARD0010\n")).concat()));
    let kernel = &project.json("inspect cards.f", 0)["kernels"][0];
    assert_eq!([&kernel["complete"], &kernel["parameters"]["a"]["access"]], [&json!(true), &json!("write")]);
}

#[test]
fn utf_16_is_named_and_not_taken_for_an_empty_file() {
    for (name, arguments, status) in [("k.py", "k.py", 2), ("k.py", ".", 0), ("haloscope.toml", ".", 2)] {
        let project = Project::new("");
        project.write(name, Vec::from_iter("\u{feff}# é\n".encode_utf16().flat_map(u16::to_le_bytes)));
        let done = project.run(&format!("check {arguments}"));
        assert!(done.status == status && done.stderr.contains(&format!("{name}: it is UTF-16")), "{}", done.stderr);
    }
}
