//! Hovers, hints and quick fixes.

use crate::fixture::analyze;

/// The files that the fix of the first such finding changes, in the order of their names.
fn fixed(fixture: &str, code: &str, subject: &str) -> Result<Vec<String>, String> {
    let fixture = analyze(fixture);
    let findings = fixture.analysis.findings();
    let finding =
        findings.iter().find(|finding| finding.code == code && finding.subject.as_deref() == Some(subject)).unwrap();
    let change = fixture.analysis.change_for(finding.fix.as_ref().ok_or("no fix")?)?;
    Ok(change.files.iter().map(|file| file.result()).collect())
}

#[test]
fn hovers_and_hints_give_the_reach_and_its_cause() {
    let source =
        "subroutine k(n, u, d, s)\n real u(0:n + 1), d(n), s\n do i = 1, n\n d(i) = u(i + 1) - u(i - 1)\n end do\n end";
    let fixture = analyze(source);
    let hover = |text: &str| fixture.analysis.hover(source.find(text).unwrap()).unwrap().markdown;
    assert!(hover("u(i + 1)").starts_with("`u` · read · `float32(0:n + 1)`"));
    assert!(hover("u, d").contains("| 1 | 1 | 1 | below: `u(i - 1)` (line 4); above: `u(i + 1)` (line 4) |"));
    assert!(hover("k(").contains("| `d` | write | `float32(n)` | (0) |") && hover("k(").contains("Unreferenced: `s`"));
    let hints: Vec<_> = fixture.analysis.inlay_hints().into_iter().map(|hint| hint.label).collect();
    assert_eq!(hints, ["read", "read (±1)", "write", "unreferenced"]);
}

#[test]
fn the_inferred_intent_is_out_only_where_all_is_written() {
    let source = "SUBROUTINE K(N, A, B, C)\r\nREAL A(N)\r\nREAL :: B(N), C(N)\r\nDO I = 1, N\r\nA(I) = C(I)\r\nEND DO\r\nB(1) = 0\r\nEND\r\n";
    let with = |subject| fixed(source, "missing-intent", subject).unwrap().concat();
    assert_eq!(with("a"), source.replace("REAL A", "REAL, INTENT(OUT) :: A"));
    assert_eq!(with("b"), source.replace("C(N)\r\n", "C(N)\r\nINTENT(INOUT) :: B\r\n"));
    assert_eq!(with("n"), source.replace("C(N)\r\n", "C(N)\r\nINTENT(IN) :: N\r\n"));
}

#[test]
fn a_changed_intent_leaves_the_other_names_and_reaches_the_interface() {
    let routine = "subroutine k(a, b)\n  real, intent(in) :: a(2), &\n    b(2)\n";
    let files = fixed(
        &format!("{routine}  b(1) = a(1)\nend\n!- k.intfb.h\ninterface\n{routine}end\nend interface\n"),
        "intent-mismatch",
        "b",
    )
    .unwrap();
    assert_eq!(files.len(), 2);
    assert!(
        files.iter().all(|text| text.contains("  real, intent(in) :: a(2)\n  real, intent(inout) :: b(2)\n")),
        "{files:?}"
    );
}

#[test]
fn an_intent_that_a_caller_would_break_is_not_written() {
    let source = "module m\ncontains\nsubroutine k(x, set)\n logical, value :: set\n if (set) x = 0\nend subroutine\nsubroutine c()\n call k(1.0, .false.)\nend subroutine\nend";
    assert!(fixed(source, "missing-intent", "x").unwrap_err().contains("cannot be written"));
}

#[test]
fn an_unused_local_goes_with_its_assignments() {
    let source =
        "subroutine k(n)\n real :: y(n), z(n) ! work\n y = 1; z = 2\n if (n > 1) z(1) = 0 ! first\n print *, y\nend\n";
    assert_eq!(
        fixed(source, "unused-temporary", "z").unwrap(),
        ["subroutine k(n)\n real :: y(n) ! work\n y = 1\n print *, y\nend\n"]
    );
    assert_eq!(fixed(&source.replace("z = 2", "z = next()"), "unused-temporary", "z"), Err("no fix".to_owned()));
}

#[test]
fn an_argument_leaves_every_interface_and_every_call_in_any_branch() {
    let files = fixed(
        "subroutine k(a, &\n  & spare, & ! why\n  & b)\n real a, b\n real spare\n optional spare\n a = b\nend
!- caller.F90\nsubroutine c()\n#include \"k.intfb.h\"\n#ifdef X\n call k(x, b=y, spare=z)\n#else\n call k(x, b=y)\n#endif\nend
!- k.intfb.h\ninterface\nsubroutine k(a, spare, b)\n real, optional :: spare\nend\nend interface
!- old.f\n      CALL K(X, Z + 1.0, Y)                                             SEQ1\n      END\n",
        "unused-parameter",
        "spare",
    );
    let expected = [
        "subroutine c()\n#include \"k.intfb.h\"\n#ifdef X\n call k(x, b=y)\n#else\n call k(x, b=y)\n#endif\nend\n",
        "interface\nsubroutine k(a, b)\nend\nend interface\n",
        "subroutine k(a, &\n  ! why\n  & b)\n real a, b\n a = b\nend\n",
        "      CALL K(X, Y)                                                      SEQ1\n      END\n",
    ];
    assert_eq!(files.unwrap(), expected);
}

#[test]
fn an_argument_stays_where_a_call_cannot_be_edited() {
    let with = |user: &str| {
        fixed(
            &format!("subroutine k(spare)\nend\nsubroutine c()\n external k\n {user}\nend"),
            "unused-parameter",
            "spare",
        )
        .unwrap_err()
    };
    assert!(with("call apply(k)").contains("passed as an argument"));
    assert!(with("call k(next())").contains("calls a function"));
}

#[test]
fn a_pointer_is_no_output_where_a_caller_passes_one_of_its_inputs() {
    let source = |dummy: &str, actual: &str| {
        format!(
            "module m\nuse absent\ntype t\nreal, pointer :: p(:)\nend type\ncontains
subroutine fill(x)\nreal{dummy} :: x(:)\nx(1) = 0\nend
subroutine top(g, q, other)\ntype(t), intent(in) :: g\nreal, pointer, intent(in) :: q(:)
type(foreign), intent(in) :: other\ncall fill({actual})\nend\nend"
        )
    };
    for (dummy, actual) in [(", pointer", "g%p"), (", pointer", "q"), ("", "other%p")] {
        assert!(fixed(&source(dummy, actual), "missing-intent", "x").unwrap_err().contains("cannot be written"));
    }
    assert!(fixed(&source("", "g%p"), "missing-intent", "x").unwrap()[0].contains("real, intent(inout) :: x(:)"));
}

#[test]
fn two_assignments_on_one_line_are_deleted_together() {
    let source = |line: &str| format!("subroutine k(x)\nreal, intent(out) :: x\n{line}x = 0\nend\n");
    for (line, rest) in [("  d(1) = 1 ; d(2) = 2; d = 3\n", ""), ("x = 1; d(1) = 1; d(2) = 2\n", "x = 1\n")] {
        let before = source(&format!("integer :: d(2)\n{line}"));
        assert_eq!(fixed(&before, "unused-temporary", "d").unwrap(), [source(rest)]);
    }
}
