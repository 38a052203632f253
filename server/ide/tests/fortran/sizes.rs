//! Routines that are very large in one way.

use haloscope_ide::Severity;

use crate::fixture::{analyze, check_body};

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|number| line(number) + "\n").collect()
}

fn messages(source: &str) -> Vec<String> {
    analyze(source).analysis.findings().into_iter().map(|finding| finding.message).collect()
}

#[test]
fn a_condition_that_lies_far_back_still_guards() {
    let exits = lines(500, |number| format!("if (top(1) == {number}) return"));
    check_body("out-of-bounds", &format!("do i = 1, n\nif (i == n) cycle\n{exits}w(i + 1) = 0\nend do"));
    check_body("uninitialized-read", &format!("if (flag) return\n{exits}if (.not. flag) t = 1\ns = t"));
    let skips = lines(120, |number| format!("if (top(i) == {number}) cycle"));
    let one_iteration =
        format!("!$omp parallel do\ndo i = 1, n\nif (i == 1) then\n{skips}s = s + v(i)\nend if\nend do");
    check_body("data-race", &one_iteration);
    let stops = lines(120, |number| format!("if (top(1) == {number}) stop"));
    check_body("out-of-bounds", &format!("if (n > 0) return\n{stops}do i = 1, n\nw(i + 1) = 0\nend do"));
}

#[test]
fn a_callee_keeps_a_mode_that_lies_far_back() {
    let cases = lines(120, |number| format!("case ({number})\nprint *, x(i)"));
    let source = format!(
        "subroutine k(x, top)\nreal, intent(in) :: x(9)\ninteger :: top(9)\ncall set(x, top, .false.)\nend
subroutine set(x, top, writes)\nreal :: x(9)\ninteger :: top(9), i\nlogical :: writes
do i = 1, 9\nif (writes) then\nselect case (top(i))\n{cases}case default\nx(i) = 0\nend select\nend if\nend do\nend"
    );
    let findings = analyze(&source).analysis.findings();
    assert!(findings.iter().all(|finding| finding.severity != Severity::Error), "{findings:#?}");
}

#[test]
fn a_long_sum_of_invariants_does_not_vary() {
    let sum = |last: &str| (1..60).map(|number| format!("v({number}) + &\n")).collect::<String>() + last;
    let assign = |start: &str, last| format!("!$omp parallel do\ndo i = 1, n\nt = & {start}\n{}\nend do", sum(last));
    check_body("data-race", &assign("", "s"));
    check_body("data-race", &assign("!: data-race t", "v(i)"));
}

#[test]
fn a_race_is_found_in_a_loop_of_thousands_of_writes() {
    let harmless = lines(3000, |number| format!("w(i) = {number}"));
    check_body(
        "data-race",
        &format!("!$omp parallel do\ndo i = 2, n\n{harmless}out(i) = w(i - 1) !: data-race w\nend do"),
    );
}

#[test]
fn powers_group_from_the_right() {
    check_body(
        "out-of-bounds",
        "block\ninteger, parameter :: c = 2**3**2\nreal :: x(c), y(512)\ny(c) = 0\ny(c + 1) = 0 !: out-of-bounds y\nend block",
    );
}

#[test]
fn a_designator_has_a_limit() {
    let source = |parts: usize| format!("subroutine k\nuse absent\ncall print(x{})\nend", "%y".repeat(parts));
    let is_refused = |parts| messages(&source(parts)).iter().any(|message| message.contains("nested too deeply"));
    assert!(!is_refused(60) && is_refused(70));
}

#[test]
fn a_name_behind_too_many_modules_is_unknown() {
    let source = |depth: usize| {
        let chain = lines(depth, |number| format!("module m{number}\nuse m{}\nend", number - 1));
        format!("module m0\nreal :: x(3)\nend\n{chain}subroutine k\nuse m{depth}\nimplicit none\nx(4) = 0\nend")
    };
    assert_eq!(messages(&source(90)), ["`x(4)` reaches 1 element above the upper bound"]);
    assert_eq!(messages(&source(110)), [""; 0]);
}
