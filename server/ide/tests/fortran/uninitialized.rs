use crate::fixture::{self, check_body};

fn check(body: &str) {
    check_body("uninitialized-read", body);
}

#[test]
fn a_read_that_nothing_precedes() {
    check("s = t !: uninitialized-read t\n t = 1");
    check("do i = 1, n\n if (a(i, 1) > 0) out(i) = out(i) + 1 !: uninitialized-read out\n end do");
    check("do j = 1, m\n s = w(1) !: uninitialized-read w\n w = 1\n end do");
}

#[test]
fn a_level_that_the_writes_miss() {
    check("do j = 2, m\n z(:, j) = 1\n end do\n do j = 1, m\n b(:, j) = z(:, j) !: uninitialized-read z\n end do");
    check("z(:, 1:m - 1) = 1\n b = z !: uninitialized-read z");
    check("do j = 2, m\n z(:, j) = z(:, j - 1) !: uninitialized-read z\n end do");
    check("z(:, 1) = 0\n do j = 2, m\n z(:, j) = z(:, j - 1)\n end do\n b = z");
    check("do j = 1, m\n if (j > 1) s = w(1)\n w = 1\n end do");
}

#[test]
fn a_branch_that_the_inputs_can_skip() {
    check("if (flag) t = 1\n s = t !: uninitialized-read t");
    check("if (flag) then\n t = 1\n else\n s = t !: uninitialized-read t\n end if");
    check("where (a > 0) z = 1\n b = z !: uninitialized-read z");
}

#[test]
fn branches_that_may_agree_raise_nothing() {
    check("if (flag) t = 1\n if (flag) s = t");
    check("if (flag) t = 1\n if (s > 0) s = t");
    check("if (n == 1) then\n t = 1\n else if (n == 2) then\n t = 2\n end if\n s = t");
    check("if (flag) then\n t = 1\n else\n call give_up()\n end if\n s = t");
    check("do i = 1, n\n if (a(i, 1) > 0) p = i\n end do\n s = p");
    check("p = 0\n 10 if (p > 0) s = t\n t = 1\n p = p + 1\n if (p < 3) goto 10");
}

#[test]
fn others_may_give_the_value() {
    check("call elsewhere(t)\n read (*, *) w\n call random_number(z)\n s = t + w(1) + z(1, 1)");
    check("#ifdef READY\n t = 1\n#endif\n!$ p = 1\n s = t + p");
    check(
        "call set()\n s = out(1)\n contains\n subroutine set()\n out = 1\n call show()\n end subroutine\n subroutine show()\n print *, out\n end subroutine",
    );
}

#[test]
fn a_callee_reads_what_it_is_given() {
    let add = "subroutine add(x)\n real, intent(inout) :: x\n x = x + 1\n end";
    fixture::check(&format!("subroutine k()\n real :: t\n call add(t) !: uninitialized-read t\n end\n{add}"));
}

#[test]
fn a_read_under_the_mask_of_its_write() {
    check("where (a > 0) z = 1\n where (a > 0) b = z");
}

#[test]
fn a_dimension_whose_indices_are_written_one_by_one_may_be_that_small() {
    let read = "do j = 1, m\nz(1, j) = z(2, j)\nend do";
    check_body("uninitialized-read", &format!("z(2:, 1) = 0\nif (flag) z(2:, 2) = 0\n{read}"));
    check_body("uninitialized-read", &format!("do j = 1, 3\nz(:, j) = 0\nend do\n{read}"));
    check_body("uninitialized-read", "z(:, 1) = 0\ndo j = 1, m\na(1, j) = z(2, j) !: uninitialized-read z\nend do");
}
