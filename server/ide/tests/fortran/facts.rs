use serde_json::json;

use crate::fixture::{accesses, facts, facts_with};

#[test]
fn a_read_of_what_was_written_brings_no_value_in() {
    let with = |body: &str| {
        accesses(&format!("subroutine k(a, n, m)\n real a(n, 0:m)\n {body}\n end"))
            .split(' ')
            .next()
            .unwrap()
            .to_owned()
    };
    assert_eq!(with("a(:, 0) = 0\n do j = 1, m\n do i = 1, n\n a(i, j) = a(i, j - 1)\n end do\n end do"), "a:write");
    assert_eq!(with("do j = 1, m\n a(:, j) = a(:, j - 1)\n end do"), "a:read_write");
    assert_eq!(
        with(
            "do i = 1, n\n if (rand() > 0) then\n a(i, 1) = 1\n else\n a(i, 1) = 2\n end if\n end do\n print *, a(:, 1)"
        ),
        "a:write"
    );
    assert_eq!(with("if (n > 3) a = 0\n print *, a"), "a:read_write");
    assert_eq!(with("where (a > 0) a = 0"), "a:read_write");
    assert_eq!(with("print *, size(a)"), "a:none");
}

#[test]
fn statements_other_than_assignments_read_and_write() {
    let source = "subroutine k(a, b, c, text, status)\n real a(3), b(3), c(3)\n character(9) text\n integer status
 read (*, *, iostat=status) (a(i), i = 1, 3)\n write (text, *) b\n call random_number(c)\n end";
    assert_eq!(accesses(source), "a:write b:read c:write text:write status:write");
}

#[test]
fn an_alias_counts_as_its_target() {
    let source = "subroutine k(a, b, c, s)\n real, target :: a(9), b(9), c(9)\n real, pointer :: p(:)
 p => a\n s = p(1)\n p => b(2:)\n p = 0\n associate (x => c(2:))\n do i = 1, 8\n x(i) = 1\n end do\n end associate\n end";
    assert_eq!(accesses(source), "a:read b:write c:write s:write");
    assert_eq!(facts(source)["fields"]["c"]["boundary"], json!([[0, 1]]));
}

#[test]
fn calls_are_followed_through_renames_generics_bindings_and_recursion() {
    let source = "subroutine k(a, b, n, c, d)\n use tools, apply => act\n real a(3), c(3), d(3)\n integer b(3)\n type(box) :: own
 call apply(a)\n call apply(b)\n call own%fill(c)\n call down(n, d)\n end
!- lib/tools.f90
module tools
 interface act\n module procedure reads, writes\n end interface
 type box\n contains\n procedure :: fill\n end type
contains
 subroutine reads(x)\n real x(:)\n print *, x\n end subroutine
 subroutine writes(x)\n integer x(:)\n x = 0\n end subroutine
 subroutine fill(self, x)\n class(box) self\n real x(3)\n x = 0\n end subroutine
 recursive subroutine down(n, x)\n real x(3)\n if (n > 0) call down(n - 1, x)\n x(1) = 0\n end subroutine
end module";
    assert_eq!(accesses(source), "a:read b:write c:write d:write n:read");
    assert_eq!(facts(source)["complete"], true);
}

#[test]
fn a_reach_follows_calls_and_a_passed_index() {
    let found = facts(
        "subroutine k(n, a, b, c)\n real a(0:n + 1, 9), b(n), c(n)\n do j = 2, 9\n call row(n, a(:, j - 1))\n end do
 do i = 2, n\n call point(i, b)\n end do\n c(1) = 0\n end
subroutine row(n, x)\n real x(0:n + 1)\n do i = 1, n\n print *, x(i - 1), x(i + 1)\n end do\n end
subroutine point(i, x)\n real x(*)\n x(i) = x(i - 1)\n end",
    );
    let boundaries = ["a", "b", "c"].map(|name| &found["fields"][name]["boundary"]);
    assert_eq!(boundaries, [&json!([[1, 1], [1, 0]]), &json!([[1, 0]]), &json!([null])]);
}

#[test]
fn the_nearest_definition_wins_and_a_tie_is_unknown() {
    let (caller, reads, writes) = (
        "subroutine k(x)\n call f(x)\n end\n",
        "subroutine f(y)\n print *, y\n end\n",
        "subroutine f(y)\n y = 0\n end\n",
    );
    assert_eq!(accesses(&format!("!- a/k.f90\n{caller}!- a/f.f90\n{reads}!- b/f.f90\n{writes}")), "x:read");
    let tie = facts(&format!("!- a/k.f90\n{caller}!- b/f.f90\n{reads}!- c/f.f90\n{writes}"));
    assert_eq!((&tie["parameters"]["x"]["access"], &tie["complete"]), (&json!("read_write"), &json!(false)));
}

#[test]
fn a_missing_module_costs_the_types_and_not_the_unreferenced() {
    let found = facts(
        "subroutine k(a, b)\n use kinds, only: wp\n real(wp), intent(in) :: a(3), b\n#include \"f.intfb.h\"\n call f(a)\n end",
    );
    assert_eq!([&found["fields"]["a"]["access"], &found["fields"]["a"]["dtype"]], [&json!("read"), &json!(null)]);
    assert_eq!([&found["unreferenced"], &found["complete"]], [&json!(["b"]), &json!(false)]);
}

#[test]
fn macros_choose_the_configuration() {
    let source = "#if defined(SINGLE) && LEVEL > 1\n#define KIND 4\n#else\n#define KIND selected_real_kind(13)\n#endif
#define SET(x, v) x = v\nsubroutine k(a, c)\n real(KIND) a(3)\n complex*16 c\n SET(a(1), (c))\n end";
    let dtype = |defines| facts_with(source, defines)["fields"]["a"]["dtype"].clone();
    assert_eq!([dtype(&[]), dtype(&[("SINGLE", "1"), ("LEVEL", "2")])], ["float64", "float32"]);
    assert_eq!(facts(source)["parameters"]["c"], json!({ "access": "read", "dtype": "complex128" }));
}
