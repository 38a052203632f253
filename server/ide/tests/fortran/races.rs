use crate::fixture::check_body;

fn check(directive: &str, body: &str) {
    check_body("data-race", &format!("{directive}\n do j = 2, m\n {body}\n end do"));
}

#[test]
fn an_iteration_reads_its_neighbours_result() {
    for directive in
        ["!$omp parallel do", "!$ACC PARALLEL &\n!$ACC& LOOP GANG", "!$omp simd", "!$acc kernels loop independent"]
    {
        check(directive, "do i = 1, n\n a(i, j) = a(i, j - 1) !: data-race a\n end do");
    }
    check("!$omp parallel do collapse(2)", "do i = 2, n\n a(i, j) = a(i - 1, j) !: data-race a\n end do");
    check_body("data-race", "do concurrent (i = 2:n)\n w(i) = w(i - 1) !: data-race w\n end do");
}

#[test]
fn loops_that_run_in_order_or_keep_apart_are_fine() {
    for directive in
        ["", "!$acc parallel loop seq", "!$acc kernels loop", "!$acc serial loop", "!$omp parallel do ordered"]
    {
        check(directive, "a(:, j) = a(:, j - 1)");
    }
    check("!$omp parallel do", "do i = 2, n\n a(i, j) = a(i - 1, j) + b(i, j - 1)\n end do");
    check("!$omp parallel do", "if (mod(j, 2) == 0) a(1, j) = a(1, j - 1)");
    check("!$omp parallel do", "a(1, j) = a(2, j - 1)\n w(top(j)) = j");
    check_body("data-race", "!$omp parallel do\n do j = 2, m, 2\n a(:, j) = a(:, j - 1)\n end do");
}

#[test]
fn a_shared_scalar_or_work_array() {
    check("!$omp parallel do", "s = s + a(1, j) !: data-race s");
    check("!$omp parallel do", "t = a(1, j) !: data-race t\n b(1, j) = t");
    check("!$acc parallel loop", "t = a(1, 1)\n w = a(:, j) !: data-race w\n b(:, j) = w*t");
}

#[test]
fn clauses_and_exclusion_mend_it() {
    check("!$omp parallel do reduction(+:s) private(t, w)", "t = a(1, j)\n w = t\n s = s + w(1)");
    check("!$omp parallel do default(private) shared(a)", "t = a(1, j)\n a(1, j) = t");
    check("!$omp parallel do", "!$omp atomic\n s = s + a(1, j)\n!$omp critical\n t = t + j\n!$omp end critical");
    check("!$omp parallel do", "if (j == m) s = a(1, j)\n t = 1");
    check("!$omp do", "t = a(1, j)\n b(1, j) = t");
}

#[test]
fn an_index_from_a_structure_of_unknown_type_varies() {
    let source = "subroutine k(n, u)\n use elsewhere, only: blocks\n real :: u(n)\n!$omp parallel do private(i)\n do j = 1, n\n i = blocks%index(j)%first\n u(i) = u(i) + 1\n end do\n end";
    crate::fixture::check_rules(source, |rule| rule == "data-race");
}

#[test]
fn a_work_array_for_each_thread_is_no_race() {
    check("!$omp parallel do private(p)", "p = omp_get_thread_num() + 1\n z(:, p) = a(:, j)\n b(:, j) = z(:, p)");
}
