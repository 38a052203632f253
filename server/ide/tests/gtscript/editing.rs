//! Hovers, inlay hints and the quick fix.

use crate::fixture::{HEADER, analyze};

const DIFFUSION: &str = "def diffuse(phi: F, out: F, spare: Field[IJ, float], alpha: float):
    with computation(PARALLEL), interval(1, None):
        lap = phi[-1, 0, 0] + phi[1, 0, 0]
        out = alpha * lap[-1, 0, 0] + phi[0, 0, 1]
";

fn hover(at: &str) -> Option<String> {
    analyze(DIFFUSION).hover(HEADER.len() + DIFFUSION.find(at).unwrap()).map(|hover| hover.markdown)
}

#[test]
fn a_fields_hover_says_why() {
    let expected = "`phi` · read · `float64[I, J, K]`

| Axis | Below | Above | Why |
|---|--:|--:|---|
| I | 2 | 1 | below: `lap[-1]` (line 8), `phi[-1]` (line 7); above: `phi[+1]` (line 7) |
| J | 0 | 0 |  |
| K | -1 | 1 | below: `phi` in its interval (line 7); above: `phi[+1]` in its interval (line 8) |
";
    assert_eq!(hover("phi: F").unwrap(), expected);
    assert_eq!(hover("phi[1").unwrap(), expected);
}

#[test]
fn other_hovers() {
    let table = hover("diffuse").unwrap();
    assert!(table.contains("| `phi` | read | `float64[I, J, K]` | 2, 1 | 0, 0 | -1, 1 |"), "{table}");
    assert!(table.contains("Unreferenced: `spare`") && table.contains("at least 2 levels"), "{table}");
    assert!(hover("lap =").unwrap().starts_with("`lap` · temporary · `float64[I, J, K]`"));
    assert_eq!(hover("alpha *").unwrap(), "`alpha` · read · `float64`");
    assert_eq!(hover("PARALLEL"), None);
}

#[test]
fn hints_follow_each_parameter() {
    let analysis = analyze(DIFFUSION);
    let mut text = analysis.file.text.clone();
    for hint in analysis.inlay_hints().iter().rev() {
        text.insert_str(hint.offset, &format!("«{}»", hint.label));
    }
    let expected = "(phi: F«read I-2+1 K+1», out: F«write», spare: Field[IJ, float]«unreferenced», alpha: float«read»)";
    assert!(text.contains(expected), "{text}");
}

#[test]
fn removing_a_parameter_leaves_a_tidy_signature() {
    for (before, after) in [
        ("x: F, a: F", "a: F"),
        ("a: F, x: F", "a: F"),
        ("a: F, x: Field[IJ, float] = None,", "a: F,"),
        ("a: F, *, x: float = 1.0", "a: F"),
        ("x: F, /, a: F", "a: F"),
        ("\n    x: F,  # gone\n    a: F,  # kept\n", "\n    a: F,  # kept\n"),
        ("\r\n    a: F,\r\n    x: F\r\n", "\r\n    a: F,\r\n"),
        ("\n    a: F,\n    *,\n    x: int,\n", "\n    a: F,\n"),
        ("a: F,  # kept\n      x: F", "a: F,  # kept\n      "),
        ("x: F,\n      a: F", "\n      a: F"),
    ] {
        let source = |signature| {
            format!("def k({signature}):\n    with computation(PARALLEL), interval(...):\n        a = 1.0\n")
        };
        let analysis = analyze(&source(before));
        let text = analysis.change_for(&analysis.findings().remove(0).fix.unwrap()).unwrap().files[0].result();
        assert_eq!(text[HEADER.len()..], source(after));
        assert!(analyze(&source(after)).findings().is_empty(), "{after}");
    }
}

#[test]
fn a_parameter_that_is_still_spelt_has_no_fix() {
    let fixture = "@gtscript.function
def one(ignored):
    return 1.0
def k(a: F, x: F):
    with computation(PARALLEL), interval(...):
        a = one(x)
";
    let finding = analyze(fixture).findings().remove(0);
    assert_eq!((finding.code, finding.fix.is_some()), ("unused-parameter", false));
}
