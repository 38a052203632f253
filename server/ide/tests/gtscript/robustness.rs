use haloscope_ide::{RULES, STACK_BYTES};

use crate::fixture::{analyze, kernel};

fn codes(fixture: String) -> Vec<&'static str> {
    let work = move || analyze(&fixture).findings().iter().map(|finding| finding.code).collect();
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).unwrap().join().unwrap()
}

#[test]
fn each_rules_example_has_its_finding_and_the_fix_has_none() {
    let mut examples = 0;
    for rule in RULES {
        let page = rule.documentation();
        let blocks: Vec<_> = page.split("```python\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
        if let [example, fix] = blocks[..] {
            assert!(codes(example.to_owned()).contains(&rule.name), "{}", rule.name);
            assert_eq!(codes(fix.to_owned()), [""; 0], "{}", rule.name);
            examples += 1;
        }
    }
    assert_eq!(examples, 13);
}

#[test]
fn source_beyond_a_limit_gets_a_hint() {
    let assign = |value: &str| kernel(&format!("with computation(PARALLEL), interval(...):\n    out = {value}"));
    assert_eq!(codes(assign(&["a"; 400].join(" + "))), [""; 0]);
    assert_eq!(codes(assign(&["a"; 5000].join(" + "))), ["not-analyzed"]);
    assert_eq!(codes(assign(&format!("{}a{}", "(".repeat(5000), ")".repeat(5000)))), ["not-analyzed"]);
    let chain: String = (1..40).map(|n| format!("@function\ndef f{n}(x):\n    return f{}(x)\n", n - 1)).collect();
    assert_eq!(codes(format!("@function\ndef f0(x):\n    return x\n{chain}{}", assign("f39(a)"))), ["not-analyzed"]);
}

#[test]
fn every_state_of_a_kernel_being_typed_or_cut_is_survived() {
    let source = "@function
def f(x, y=1.0):
    return x[1, 0, 0] * y, 'é'
def k(a: F, v: Field[(float, (2,))], *, n: int):
    from __externals__ import i_end
    with computation(FORWARD), interval(1, n):
        t, u = f(a.at(K=1), y=2)
        with horizontal(region[i_end - 1 :, :]):
            v = -v * (t if a > 0 else u)
";
    let whole = "\ndef whole(a: F):\n    with computation(PARALLEL), interval(...):\n        a = 1.0\n";
    for (at, character) in source.char_indices() {
        let rest = &source[at + character.len_utf8()..];
        for edited in [source[..at].to_owned(), format!("{}{rest}", &source[..at])] {
            let analysis = analyze(&format!("{edited}{whole}"));
            analysis.findings();
            analysis.inlay_hints();
            analysis.hover(analysis.file.text.floor_char_boundary(at + crate::fixture::HEADER.len()));
            assert!(
                analysis.inspect().last().is_some_and(|kernel| kernel.name == "whole" && kernel.complete),
                "{edited}"
            );
        }
    }
}

#[test]
fn constants_that_double_are_unknown_before_they_are_compared() {
    let is_complete = |depth: usize| {
        let chain = |name: &str| {
            let steps: String = (0..depth).map(|_| format!("{name} = ({name}, {name})\n")).collect();
            format!("{name} = 1\n{steps}")
        };
        let body = "with computation(PARALLEL), interval(...):\n    if __INLINED(C == D):\n        out = a";
        crate::fixture::facts(&format!("{}{}{}", chain("C"), chain("D"), crate::fixture::kernel(body)))["complete"]
            == true
    };
    assert!(is_complete(8) && !is_complete(80));
}

#[test]
fn each_of_thousands_of_races_is_reported() {
    let body = format!("with computation(PARALLEL), interval(...):\n{}", "    out = out[1, 0, 0]\n".repeat(2000));
    let findings = crate::fixture::analyze(&crate::fixture::kernel(&body)).findings();
    assert_eq!(findings.iter().filter(|finding| finding.message.contains("its own neighbours")).count(), 2000);
}
