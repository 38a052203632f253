//! Sources with so many parts that an index or a cautious shortcut takes over. The answers stay the same.

use crate::project::{Done, HEADER, Project};
use crate::stack::{KERNEL, Program, moved, reason};

/// `part` for each number below `count`, which stands for its `@`.
fn each(count: usize, part: &str) -> String {
    (0..count).map(|number| part.replace('@', &number.to_string())).collect()
}

#[test]
fn each_of_many_stencils_is_fixed_with_its_own_calls() {
    let stencil = "def k@(a: F, spare: F):\n    with computation(PARALLEL), interval(...):\n        a = 1\n";
    let launch = "from part@ import k@ as own@\ns@ = stencil('numpy', own@)\ns@(x, y@)\n";
    let project = Project::new("");
    (0..24).for_each(|at| {
        project.write(&format!("part{at}.py"), HEADER.to_owned() + &stencil.replace('@', &at.to_string()))
    });
    let main = HEADER.to_owned() + &each(24, launch) + "s23(*both)\n";
    project.write("main.py", &main);
    assert!(project.run("check --fix --unsafe-fixes").stderr.contains("Fixed 23 findings"));
    let expected = (0..23).fold(main, |text, at| text.replace(&format!(", y{at})"), ")"));
    assert_eq!(project.read("main.py"), expected);
    assert!(project.read("part22.py").contains("k22(a: F):") && project.read("part23.py").contains("spare"));
}

#[test]
fn each_of_many_routines_is_fixed_with_its_own_calls() {
    let routine =
        "subroutine s@(a, spare)\n real, intent(out) :: a\n real, intent(in) :: spare\n a = 1\nend subroutine\n";
    let project = Project::new("");
    project.write("all.F90", format!("module m\ncontains\n{}end module\n", each(40, routine)));
    let user = |name: &str, body: &str| {
        format!("subroutine {name}(x)\n use m, last => s38\n real, intent(out) :: x\n{body}\nend\n")
    };
    project.write("early.F90", user("early", &each(38, " call s@(x, 2.0)\n")));
    project.write("late.F90", user("late", "#ifdef RARE\n call la&\n &st(x, 2.0)\n#endif\n call other(x, s39)"));
    let done = project.run("check --fix --unsafe-fixes --select unused-parameter");
    assert!(
        done.stderr.contains("Fixed 39 findings") && done.stderr.contains("it is passed as an argument"),
        "{}",
        done.stderr
    );
    assert_eq!(project.read("early.F90"), user("early", &each(38, " call s@(x)\n")));
    assert!(project.read("late.F90").contains("&st(x)\n"));
}

fn routine(inner: &str) -> String {
    format!("subroutine s(a)\n real, intent(out) :: a\n{inner} a = 1\nend\n")
}

#[test]
fn every_unused_local_of_a_long_routine_is_deleted() {
    let project = Project::new("");
    project.write("s.F90", routine(&(each(1100, " real :: t@\n") + &each(1100, " t@ = 0\n"))));
    assert_eq!(project.run("check --fix").status, 0);
    assert_eq!(project.read("s.F90"), routine(""));
}

#[test]
fn a_line_with_more_fixes_than_the_limit_gets_a_warning_and_a_second_run_finishes_it() {
    let project = Project::new("");
    project.write("s.F90", routine(&format!(" {}\n", each(205, "real :: t@; ").trim_end_matches("; "))));
    let first = project.run("check --fix").stderr;
    assert!(first.contains("Fixed 200 findings") && first.contains("the limit of 200 rounds of fixes"), "{first}");
    let second = project.run("check --fix").stderr;
    assert!(second.contains("Fixed 5 findings") && !second.contains("limit"), "{second}");
    assert_eq!(project.read("s.F90"), routine(""));
}

#[test]
fn a_size_over_many_lines_compiles() {
    let calls = each(150, " call k(np, 1 + mod(@, nl), f(:, :, 1))\n");
    let program = Program::with(KERNEL, &format!("do t = 1, 2\n{calls}end do"));
    assert_eq!(moved(&program.transform(&[""])), "k.z");
    assert!(program.text("out/drivers.F90").lines().all(|line| line.len() <= 80));
}

#[test]
fn only_the_routines_of_a_cycle_are_called_recursive() {
    let routine = |name: &str, calls: &str| {
        format!(
            "recursive subroutine {name}(n, p)\n integer n\n real(8) p, {name}_work(n)\n {name}_work = 1\n p = p + sum({name}_work)\n{calls}end subroutine\n"
        )
    };
    let kernels = routine("ping", " if (n > 1) call pong(n - 1, p)\n")
        + &routine("pong", " call ping(n, p)\n call leaf(n, p)\n")
        + &routine("leaf", "");
    let report = Program::with(&kernels, "call ping(np, f(1, 1, 1))").transform(&[""]);
    assert!(
        reason(&report, "ping_work").contains("it is recursive")
            && reason(&report, "pong_work").contains("it is recursive")
    );
    assert!(reason(&report, "leaf_work").contains("`pong` calls it, and cannot take a stack"));
}

/// A run fails if its result differs from the interpreter's.
#[track_caller]
fn assert_runs_alike(body: &str, flags: &str) {
    let project = Project::new(&format!("def k(a: F, out: F):\n{body}"));
    project.run_on("cpu", &format!("k.py {flags}"), 0);
}

#[test]
fn a_temporary_with_hundreds_of_writers_keeps_its_halo() {
    let writes = each(210, "        if a > @ / 210.0:\n            t = a[0, 1, 0] + @\n");
    let body = format!(
        "    with computation(PARALLEL), interval(...):\n        t = a\n{writes}        out = t[1, 0, 0] - t[0, -1, 0]\n"
    );
    assert_runs_alike(&body, "--domain 9,7,2 --block 4,2,1");
}

#[test]
fn many_intervals_run_in_their_order() {
    let intervals = each(80, "        with interval(@ + 1, @ + 2):\n            out = out[0, 0, -1] * 0.5 + a + @\n");
    let sweep = "    with computation(BACKWARD), interval(0, -1):\n        out = out + out[0, 0, 1]\n";
    assert_runs_alike(&format!("    with computation(FORWARD):\n{intervals}{sweep}"), "--domain 3,2,83");
}

fn selection(cases: &str) -> String {
    format!(
        "subroutine s(n, x, b)\n integer :: n\n real :: x, b(300)\n select case (n)\n{cases} end select\n b(1) = x\nend\n"
    )
}

#[test]
fn clang_builds_hundreds_of_cases() {
    let project = Project::new("");
    project.write("s.F90", selection(&each(300, " case (@)\n b(@ + 1) = @\n")));
    let mut command = project.launch("cpu", "s.F90 --arg n=298 --out out");
    Done::of(command.env("CC", "clang")).json(0);
    assert_eq!(project.load::<f32>("out/b.npy").1[298], 298.0);
}

#[test]
fn a_variable_is_an_output_only_if_every_one_of_many_cases_writes_it() {
    let access = |last: &str| {
        let project = Project::new("");
        let cases = each(40, " case (@)\n b(@ + 1) = 0\n x = @\n") + " case default\n" + last;
        project.write("s.F90", selection(&cases));
        project.run("check --fix --select missing-intent");
        project.read("s.F90").lines().find(|line| line.ends_with(":: x")).unwrap().trim().to_owned()
    };
    assert_eq!(access(" x = 0\n"), "intent(out) :: x");
    assert_eq!(access(" b(2) = 0\n"), "intent(inout) :: x");
}
