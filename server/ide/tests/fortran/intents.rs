use crate::fixture::check;

#[test]
fn an_input_that_is_written() {
    check("subroutine k(x)\n real, intent(in) :: x\n read (*, *) x !: intent-mismatch x\n end");
    check(
        "subroutine k(x)\n real, intent(in) :: x\n call outer(x) !: intent-mismatch x\n end
!- other.f90\nsubroutine outer(y)\n call inner(y)\n end\n subroutine inner(z)\n z = 0\n end",
    );
}

#[test]
fn a_pointers_target_and_a_callees_other_mode_are_no_writes_of_the_input() {
    check(
        "subroutine k(s)\n type t\n sequence\n real, pointer :: p(:)\n end type\n type(t), intent(in) :: s\n s%p = 0\n end",
    );
    check(
        "subroutine k(x)\n real, intent(in) :: x\n call either(.false., x)\n end
!- other.f90\nsubroutine either(sets, y)\n logical sets\n if (sets) y = 0\n print *, y\n end",
    );
}

#[test]
fn an_intent_that_is_wider_than_needed_gets_a_hint() {
    check(
        "subroutine k(n, a, b, c)
 integer, intent(in) :: n
 real, intent(inout) :: a(n) !: intent-mismatch? a
 real, intent(inout) :: b(n) !: intent-mismatch? b
 real, intent(inout) :: c(n)
 b = a
 c(2:) = a(2:)
 end",
    );
}

#[test]
fn arguments_that_do_not_fit() {
    check(
        "module m
contains
subroutine k(x)
 real, intent(in) :: x
 call two(x) !: invalid-construct two
 call two(x, x, x, x) !: invalid-construct two
 call two(x, c=x) !: invalid-construct two
 call two(b=x, a=x)
end subroutine
subroutine two(a, b, extra)
 real, intent(in) :: a, b
 real, intent(in), optional :: extra
 print *, a, b, present(extra)
end subroutine
end module",
    );
}

#[test]
fn unused_names() {
    check(
        "subroutine k(n, a, b, c, d)
 integer, intent(in) :: n
 real, intent(in) :: a !: unused-parameter a
 real, intent(in) :: b, c
 real, intent(in) :: d !: unused-parameter d
 real :: dead(n) !: unused-temporary dead
 real :: spare !: unused-temporary? spare
#ifdef OTHER
 real(8) :: d
 print *, b
#endif
!$ print *, c
 dead = 0
 end",
    );
}

#[test]
fn a_comment_silences_a_line_or_a_routine() {
    check("subroutine k(a) ! haloscope: ignore[missing-intent]\n real a ! haloscope: ignore[unused-parameter]\n end");
}

#[test]
fn a_comment_counts_outside_routines_too() {
    check("module m\n#include \"absent.h\" !: not-analyzed?\nend");
    check("module m\ninclude 'absent.h' ! haloscope: ignore[not-analyzed]\nend");
    check("module m\nreal x ! haloscope: ignore[not-analysed] !: unused-suppression?\nend");
}
