use crate::fixture::check_body;

fn check(body: &str) {
    check_body("out-of-bounds", body);
}

#[test]
fn the_end_of_a_loop_passes_a_bound() {
    check("do j = 1, m\n b(:, j) = a(:, j - 1) !: out-of-bounds a\n end do");
    check("do j = m, 1, -1\n b(:, j) = h(:, j + 1) !: out-of-bounds h\n end do");
    check("do j = 1, m\n p = j + 1\n b(1, j) = a(1, p) !: out-of-bounds a\n end do");
    check("do i = 1, size(v)\n v(i) = v(i + 1) !: out-of-bounds v\n end do");
    check("real, allocatable :: y(:)\n allocate (y(0:n))\n do i = 0, n\n y(i + 1) = 0 !: out-of-bounds y\n end do");
    check("w(0:n) = 0 !: out-of-bounds w");
    check("associate (c => a(:, 2:))\n s = c(1, m) !: out-of-bounds a\n end associate");
}

#[test]
fn a_guard_is_respected_in_every_spelling() {
    for guarded in [
        "if (j > 1) s = a(1, j - 1)",
        "if (j /= 1) s = a(1, j - 1)",
        "if (j == 1) cycle\n s = a(1, j - 1)",
        "if (j == 1 .or. j == m) cycle\n s = a(1, j - 1) + a(1, j + 1)",
        "if (j == m) exit\n s = a(1, j + 1)",
        "if (j == 1) goto 10\n s = a(1, j - 1)\n 10 continue",
        "if (j > top(1)) s = a(1, j - 1)",
        "if (a(1, j) > 0) s = a(1, j - 1)",
        "select case (j)\n case (1)\n case default\n s = a(1, j - 1)\n end select",
        "s = merge(a(1, j - 1), 0.0, j > 1) + a(1, max(j - 1, 1))",
        "do p = j + 1, m\n s = a(1, j + 1)\n end do",
    ] {
        check(&format!("do j = 1, m\n {guarded}\n end do"));
    }
}

#[test]
fn a_guard_that_does_not_protect_is_no_excuse() {
    check("do j = 1, m\n if (j > 1) s = a(1, j - 2) !: out-of-bounds a\n end do");
    check("do j = 1, m\n if (j > 1 .and. flag) s = a(1, j + 1) !: out-of-bounds a\n end do");
}

#[test]
fn what_depends_on_sizes_or_steps_is_left_alone() {
    check("do j = 1, n\n s = a(1, j + 1)\n end do");
    check("do j = 1, m, 2\n s = a(1, j + 1)\n end do");
    check("w(n + 1:n) = 0\n call elsewhere(w(n + 1))");
    crate::fixture::check("subroutine k(x)\n real, intent(out) :: x(1)\n x(2) = 0\n end");
}

#[test]
fn an_allocatable_has_the_bounds_that_it_was_last_given() {
    let with = |body: &str| check(&format!("real, allocatable :: y(:), x(:)\n allocate (y(2), x(5))\n {body}"));
    with("y = [y, 1.0]\n s = y(3)");
    with("call move_alloc(x, y)\n s = y(5)");
    with("y = 0.0\n s = y(3) !: out-of-bounds y");
}

#[test]
fn a_wrong_number_of_subscripts() {
    check_body("invalid-construct", "s = a(1) !: invalid-construct a");
    check_body("invalid-construct", "s = a(1, 1) + v(1)");
}
