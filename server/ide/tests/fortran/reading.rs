//! Source forms, includes, and text that is broken or beyond a limit.

use std::thread::Builder;

use haloscope_ide::{RULES, STACK_BYTES};
use rand::{RngExt, SeedableRng};

use crate::fixture::{accesses, analyze, check};

const FIXED: &str = "!- k.f
      SUB ROUTINE K(A, B,                                               SEQ00010
     1  N, DO 10 I)
C     A COMMENT WITH A ' IN IT
      DOUBLEPRECISIONA(N),B(N)
      F(X) = X + DO10I
     0DO 10 I = 1, N
\tA(I) = F(1 000.
\t1) + Z'FF'
   10 B(I) = A(I)                                                       + B(I)
      END
";

fn codes(source: &str) -> Vec<&'static str> {
    let work = || analyze(source).analysis.findings().iter().map(|finding| finding.code).collect();
    std::thread::scope(|scope| {
        Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).unwrap().join().unwrap()
    })
}

#[test]
fn fixed_form_ignores_blanks_and_what_lies_past_its_margin() {
    assert_eq!(accesses(&FIXED.replace("+ B(I)", "SEQ9")), "a:write b:write n:read do10i:read");
}

#[test]
fn code_past_column_72_makes_the_file_a_wide_one() {
    assert_eq!(accesses(&FIXED.replace("SEQ00010", "")), "a:write b:read_write n:read do10i:read");
}

#[test]
fn keywords_are_names_too() {
    let source = "subroutine k(if, rank, end)\n integer if(2), rank(2), end\n if (if(1) > 0) rank(1) = [integer(8) :: 1]\n e&\n&nd = 1; end";
    assert_eq!(accesses(source), "if:read rank:write end:write");
}

#[test]
fn a_finding_in_an_include_file_stands_on_the_line_that_includes_it() {
    check(
        "subroutine k(x)\n real, intent(in) :: x\n include 'body.inc' !: intent-mismatch x\n end\n!- inc/body.inc\nx = 0\n",
    );
}

#[test]
fn a_missing_include_may_do_anything() {
    check(
        "subroutine k(x)\n real, intent(in) :: x\n#include \"body.h\" !: not-analyzed? body.h\n CHECK(x > 0) !: not-analyzed?\n end",
    );
}

#[test]
fn a_broken_routine_loses_only_its_own_findings() {
    for broken in [
        "x = (1 + !: syntax-error",
        "if (x > 0) then !: syntax-error",
        "end do !: syntax-error",
        "x = 'a !: syntax-error",
        "x = 1 2 !: syntax-error",
        "x = 1 + & 2 !: syntax-error",
    ] {
        check(&format!(
            "module m\n contains\n subroutine a(x, y)\n {broken}\n end subroutine\n subroutine b(z)\n real, value :: z !: unused-parameter z\n end subroutine\n end module"
        ));
    }
}

#[test]
fn a_name_with_no_declaration() {
    check(
        "!- k.f90\nsubroutine k(rho)\n implicit none\n real, intent(inout) :: rho\n rho = rho + rhoo !: undefined-name rhoo\n end",
    );
}

#[test]
fn source_beyond_a_limit_gets_a_hint() {
    let routine = |body: String| codes(&format!("subroutine k()\n{body}\nend"));
    assert_eq!(routine(format!("print *, {}1{}", "(".repeat(5000), ")".repeat(5000))), ["not-analyzed"]);
    assert_eq!(routine(format!("{}{}", "do\n".repeat(501), "end do\n".repeat(501))), ["not-analyzed"]);
    assert_eq!(routine("#include \"main.F90\"".to_owned()).last(), Some(&"not-analyzed"));
    let doubling: String = (0..60).map(|level| format!("#define M{level} M{0} M{0}\n", level + 1)).collect();
    assert_eq!(routine(format!("{doubling}print *, M0")), ["not-analyzed"]);
}

#[test]
fn each_rules_example_has_its_finding_and_the_fix_has_none() {
    let mut examples = 0;
    for rule in RULES {
        let page = rule.documentation();
        let blocks: Vec<_> = page.split("```fortran\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
        if let [example, fix] = blocks[..] {
            assert_eq!((codes(example), codes(fix)), (vec![rule.name], Vec::new()));
            examples += 1;
        }
    }
    assert_eq!(examples, 3);
}

#[test]
fn a_cut_anywhere_leaves_findings_inside_the_file() {
    let free = "module m\n type t\n real, pointer :: p(:) => null()\n end type\ncontains\n subroutine k(n, a, s) ! é
#if defined(A) /* c */\n use other, only: b => c\n#endif\n real(8), intent(in) :: a(0:n, *)\n type(t) :: s\n character*(4) c\n data c /'é'/
 !$omp parallel do private(i) &\n !$omp& collapse(2)\n outer: do 10 i = 1, n\n if (i > 1) cycle outer\n associate (x => a(i:, 1))
 write (*, '(a)', err=10) (x(j), j = 1, 2)\n end associate\n where (s%p > 0) s%p = 1.e-3_8\n10 continue\n select case (n)\n case (:1)
 call k(n - 1, &\n & a, s=s)\n end select\n end subroutine\nend module\n";
    let mut random = rand_pcg::Pcg64::seed_from_u64(3);
    for (name, text) in [("k.F90", free), ("k.f", FIXED.split_once('\n').unwrap().1)] {
        for _ in 0..250 {
            let from = text.floor_char_boundary(random.random_range(0..text.len()));
            let to = text.floor_char_boundary(from + random.random_range(1..12));
            let fixture = analyze(&format!("!- {name}\n{}{}", &text[..from], &text[to..]));
            let analysis = &fixture.analysis;
            assert!(
                analysis.findings().iter().all(|finding| analysis.file.text.get(finding.place.range.clone()).is_some())
            );
            assert!(analysis.inlay_hints().iter().all(|hint| analysis.file.text.is_char_boundary(hint.offset)));
            assert!(analysis.hover(from).is_none_or(|hover| hover.range.contains(&from) || hover.range.end == from));
        }
    }
}

#[test]
fn the_mark_of_a_missing_include_ends_with_its_line() {
    let findings = crate::fixture::analyze("subroutine k\r\n#include \"none.h\"\r\nend").analysis.findings();
    let place = &findings[0].place;
    assert_eq!([place.line, place.column, place.end_line, place.end_column], [2, 1, 2, 18]);
}

#[test]
fn an_unknown_name_may_be_any_macro_of_an_include_file_that_was_not_found() {
    let routines = "subroutine bounds(n, x, y)
integer, intent(in) :: n
real, intent(inout) :: x(LEVELS(n)), y(COLUMNS)
x(0) = y(0) + table(0)
end
subroutine hidden(x, stride)
real, intent(inout) :: x(9)
integer, intent(in) :: stride
integer :: offset
offset = 1
x(AT) = 0
end
subroutine ranks(x)
real, intent(inout) :: x(PLANE)
x(1, 2) = 0
end
subroutine plain(x, spare)
real, intent(inout) :: x(9), spare !: unused-parameter spare
x(0) = x(1) !: out-of-bounds x
end";
    let (header, module) = ("#include \"absent.h\"", "implicit none\nreal :: table(COLUMNS)\ncontains");
    for head in [format!("module m\n{header}"), format!("{header}\nmodule m")] {
        let source = format!("{head}\n{module}\n{routines}\nend");
        crate::fixture::check_rules(&source, |rule| rule != "not-analyzed");
    }
}

#[test]
fn what_follows_an_ampersand_in_column_73_is_no_code() {
    let first = format!("{:72}&,  ! inputs", "      subroutine k(a,");
    check(&format!(
        "!- main.f\n{first}\n     & b)\n      real, intent(in) :: a\n      real, intent(out) :: b\n      b = a\n      end"
    ));
}
