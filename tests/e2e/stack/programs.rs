//! One hard thing at a time.

use super::{KERNEL, MAIN, Program, moved, reason};

const LOOP: &str = "do b = 1, nb\n call k(np, nl, f(:, :, b))\n end do";

#[test]
fn each_kind_of_loop_gets_its_kind_of_slot() {
    let columns = "do b = nb, 1, -2\n do j = 1, min(b, nl)\n call k(np, 1, f(:, j:j, b))\n end do\n end do";
    for (body, flags, slot) in [
        (format!("do t = 1, 2\n {LOOP}\n end do"), "", "single"),
        (
            format!("!$omp parallel do num_threads(nb) default(none) shared(f, np, nl, nb)\n {LOOP}"),
            "-fopenmp",
            "thread",
        ),
        (format!("!$omp target teams distribute parallel do\n {LOOP}"), "-fopenmp", "block"),
        (format!("!$acc parallel loop default(none) copy(f) firstprivate(np, nl, nb)\n {LOOP}"), "-fopenacc", "block"),
        (
            format!("!$acc parallel loop gang\n {}", columns.replace("do j", "!$acc loop vector\n do j")),
            "-fopenacc",
            "iteration",
        ),
        (format!("#ifdef GPU\n!$acc parallel loop\n#else\n!$omp parallel do\n#endif\n {LOOP}"), "-fopenmp", "block"),
    ] {
        let report = Program::with(KERNEL, &body).transform(&[flags]);
        assert_eq!((report["slot"].as_str(), &*moved(&report)), (Some(slot), "k.z"), "{body}");
    }
}

#[test]
fn columns_share_a_slot_only_while_each_keeps_to_its_row() {
    let body = "!$acc parallel loop gang\n do b = 1, nb\n!$acc loop vector\n do i = 1, np\n call k(np, i, f(:, 1, b))\n end do\n end do";
    for (row, slot) in [("i", "block"), ("1", "iteration")] {
        let kernel = format!(
            "subroutine k(n, i, p)\n real(8) p(n), z(n)\n!$acc routine seq\n z({row}) = p(i)\n p(i) = 2*z({row})\nend subroutine\n"
        );
        assert_eq!(Program::with(&kernel, body).transform(&["-fopenacc"])["slot"], slot);
    }
}

#[test]
fn a_size_that_changes_in_the_loop_is_taken_at_its_largest() {
    let body = "!$omp parallel do private(j)\n do b = 1, nb\n j = 1 + mod(b, nl)\n call k(np, j, f(:, :j, b))\n end do";
    assert_eq!(moved(&Program::with(KERNEL, body).transform(&["-fopenmp"])), "k.z");
}

#[test]
fn a_size_that_a_call_sets_is_read_after_that_call() {
    let kernels = "integer :: wide = 1\ncontains\nsubroutine grow()\n wide = wide + 9\nend subroutine
subroutine k(p)\n real(8) p, z(wide)\n z = 1\n p = p + sum(z)\nend subroutine
subroutine both(p)\n real(8) p\n call grow()\n call late(p)\nend subroutine
subroutine late(p)\n real(8) p, y(wide)\n y = 1\n p = p + sum(y)\nend subroutine\n";
    let report =
        Program::with(kernels, "do b = 1, nb\n call grow()\n call k(f(1, 1, b))\n call both(f(2, 1, b))\n end do")
            .transform(&[""]);
    assert_eq!(moved(&report), "k.z");
    assert!(reason(&report, "y").contains("worked out inside"));
}

#[test]
fn shapes_members_generics_and_hidden_intrinsics() {
    let kernels = "type cell\n real(8) :: v(3)\n logical(1) :: on\nend type\ntype dims\n integer :: n\n real(8) :: sum\nend type
interface k\n module procedure plane, line\nend interface\ncontains
pure subroutine plane(p)\n real(8), intent(inout) :: p(:, :)\n type(cell) :: c(size(p, 2), size(p))\n integer :: sizeof
 sizeof = 1\n c%v(3) = sizeof\n p = p + sum(c%v(3))\nend subroutine
subroutine line(p, d)\n real(8) p(0:)\n type(dims) d\n real(8) z(ubound(p, 1) + d%n)\n z = 1\n d%sum = sum(z)\n p = p + d%sum\nend subroutine\n";
    let body = "integer :: loc, max, size\n type(dims) :: d\n d%n = 7\n do b = 1, nb\n call k(f(2:, ::2, b))\n call k(f(1, :, b), d)\n end do";
    assert_eq!(moved(&Program::with(kernels, body).transform(&[""])), "line.z plane.c");
}

#[test]
fn a_size_that_only_a_taken_branch_can_evaluate_stays() {
    let report = Program::with(
        KERNEL,
        "j = 0\n!$omp parallel do\n do b = 1, nb\n if (j > 0) call k(np, nl/j, f(:, :, b))\n end do",
    )
    .transform(&["-fopenmp"]);
    assert!(reason(&report, "z").contains("skips the call") && report["slot"].is_null());
}

#[test]
fn a_routine_that_cannot_always_get_a_stack_keeps_its_arrays() {
    let outer = |body: &str| {
        format!("{KERNEL}subroutine outer(n, m, p)\n real(8) p(n, m), y(n)\n y = 1\n {body}\nend subroutine\n")
    };
    for (body, cause) in [
        ("!$omp parallel do\n do j = 1, m\n call k(n, 1, p(:, j))\n end do", "in parallel"),
        ("procedure(k), pointer :: other", "interface or the target"),
        ("!$ if (n < 0) call apply(k)\n call k(n, m, p)", "passed as an argument"),
    ] {
        let kernels = if body.starts_with("proc") {
            outer("call k(n, m, p)").replace(" y = 1", &format!("{body}\n y = 1"))
        } else {
            outer(body)
        };
        let report = Program::with(&kernels, &LOOP.replace("call k", "call outer")).transform(&[""]);
        assert_eq!(moved(&report), "outer.y");
        assert!(reason(&report, "z").contains(cause), "{report}");
    }
}

#[test]
fn labels_and_jumps_in_the_driver() {
    let body = "t = 0\n10 do b = 1, nb\n call k(np, nl, f(:, :, b))\n if (b == 3) goto 20\n end do\n20 t = t + 1\n if (t < 3) goto 10
 do 30 j = 1, 2\n do 30 b = 1, nb\n30 call k(np, nl, f(:, :, b))\n t = 0\n40 call k(np, nl, f)\n t = t + 1\n if (t < 2) goto 40";
    assert_eq!(moved(&Program::with(KERNEL, body).transform(&["-std=legacy"])), "k.z");
}

#[test]
fn headers_conditionals_and_the_routine_directive() {
    let kernel = "SUBROUTINE K(N, M, P)\n!$acc routine seq\nREAL(8) :: P(N, M), Z(N, M)\n#include \"square.h\"\n#ifdef TWICE\nP = 2*P\n#endif\nZ = SQUARE(P(1, 1))\nP = P + Z\nEND\n";
    let header = "INTERFACE\nSUBROUTINE K(N, M, P)\nREAL(8) :: P(N, M)\nEND\nEND INTERFACE\n";
    let driver = format!(
        "module drivers\ncontains\nsubroutine driver(np, nl, nb, f)\n real(8) f(np, nl, nb)\n integer b\n#include \"k.intfb.h\"\n{LOOP}\nend subroutine\nend\n"
    );
    let program = Program::of(&[
        ("k.F90", kernel),
        ("square.h", "SQUARE(X) = X*X\n"),
        ("k.intfb.h", header),
        ("d.F90", &driver),
        ("main.F90", MAIN),
    ]);
    program.transform(&["-DTWICE -fopenacc -fdefault-real-8"]);
    assert!(
        program
            .text("out/k.F90")
            .contains("POINTER(IP_Z_, Z)\n!$acc routine seq\n#include \"square.h\"\nYLSTACK = YDSTACK\n")
    );
    assert!(
        program.text("out/d.F90").contains("ydstack=ystack") && program.text("out/k.intfb.h").contains("USE STACK_MOD")
    );
}

#[test]
fn a_stack_mod_that_exists_is_used() {
    let own = "module stack_mod\n type stack\n integer*8 :: l, u, spare\n end type\nend\n";
    let base = Program::with(KERNEL, LOOP);
    let program = Program::of(&[
        ("stack_mod.F90", own),
        ("k.F90", &base.text("src/kernels.F90")),
        ("d.F90", &base.text("src/drivers.F90")),
        ("main.F90", MAIN),
    ]);
    assert_eq!(moved(&program.transform(&[""])), "k.z");
    assert_eq!(program.text("out/stack_mod.F90"), own);
}

#[test]
fn threads_that_do_not_wait_for_each_other_share_no_slot() {
    let rounds =
        "!$omp parallel private(t)\n do t = 0, 2\n!$omp do\n do b = 1, 2\n call k(np, nl, f(:, :, 2*t + b))\n end do
!$omp end do nowait\n end do\n!$omp end parallel";
    assert_eq!(Program::with(KERNEL, rounds).transform(&["-fopenmp"])["slot"], "thread");
    let later = Program::with(KERNEL, &format!("!$acc parallel loop async(1)\n {LOOP}\n!$acc wait(1)"));
    assert_eq!(moved(&later.transform(&["-fopenacc"])), "k.z");
    let driver = later.text("out/drivers.F90").to_lowercase();
    assert!(driver.find("!$acc wait").unwrap() < driver.find("deallocate").unwrap(), "{driver}");
}

#[test]
fn an_array_that_a_task_copies_stays() {
    let kernel =
        "subroutine k(n, m, p)\n real(8) p(n, m), z(n, m)\n z = p\n!$omp task\n z = z + 1\n p = z\n!$omp end task
!$omp taskwait\n p = p + z\nend subroutine\n";
    assert!(reason(&Program::with(kernel, LOOP).transform(&["-fopenmp"]), "z").contains("task"));
}

#[test]
fn a_compilers_directive_stays_with_its_loop_and_its_modules_need_no_source() {
    let program = Program::with(&format!("use omp_lib\ncontains\n{KERNEL}"), &format!("!GCC$ ivdep\n {LOOP}"));
    assert_eq!(moved(&program.transform(&["-fopenmp"])), "k.z");
    assert!(program.text("out/drivers.F90").contains("!GCC$ ivdep\n do b"));
}

#[test]
fn a_size_is_not_computed_for_a_loop_that_never_runs() {
    let body = "t = nb - 6\n do b = 1, t\n call k(np, nl/t, f(:, :, b))\n end do";
    Program::with(KERNEL, body).transform(&[""]);
}

#[test]
fn a_callee_that_reshapes_the_rows_ends_the_sharing_of_a_slot() {
    let body = "!$acc parallel loop gang\n do b = 1, nb\n!$acc loop vector\n do i = 1, np\n call k(np, i, f(:, 1, b))\n end do\n end do";
    let kernels = "subroutine k(n, i, p)\n real(8) p(n), z(n, 2)\n!$acc routine seq\n call s(n, i, z)\n z(i, 1) = p(i)
 p(i) = 2*z(i, 1)\nend subroutine\nsubroutine s(n, i, q)\n real(8) q(n/2, 2)\n!$acc routine seq\n if (i <= n/2) q(i, 2) = 0\nend subroutine\n";
    assert_eq!(Program::with(kernels, body).transform(&["-fopenacc"])["slot"], "iteration");
}

#[test]
fn a_size_from_a_missing_module_is_not_called_a_constant() {
    let kernel =
        "subroutine k(n, m, p)\n use elsewhere, only: nz\n real(8) p(n, m), y(nz), z(max(3, 4))\nend subroutine\n";
    let report = Program::with(kernel, LOOP).project.json("stack src --driver driver", 0);
    assert!(reason(&report, "y").contains("declaration was not found"), "{report}");
    assert_eq!(reason(&report, "z"), "its size is a constant");
}
