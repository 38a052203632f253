//! How a routine's launch is derived and checked, and what is refused.

use serde_json::{Value, json};

use super::module;
use crate::project::Project;
use crate::run::executors;

const KERNELS: &str = "module kernels
 implicit integer (n)
contains
subroutine smooth(nx, ny, halo, first, last, a, b, unused)
 integer :: nx, ny, halo, first, last, i, unused(halo, 7)
 real(8) :: a(1-halo:nx+halo, ny), b(nx, ny)
 do i = first, last
  b(i, :) = a(i-1, :) + a(i+1, :)
 end do
end subroutine
subroutine shaped(a, b, gain)
 real(8) :: a(0:, :), b(:, :)
 real(8), optional :: gain
 b = a(2:size(b, 1)+1, :) - a(0:size(b, 1)-1, :)
 if (present(gain)) b = gain
end subroutine
subroutine gather(n, p, x, y)
 integer :: n, p(n), i
 real(8) :: x(n), y(*)
 do i = 1, n
  y(i) = x(p(i))
 end do
end subroutine
function total(n, packed, calls)
 integer :: n, calls
 real(8) :: packed(n*(n+1)/2), total
 total = sum(packed) + n
 calls = calls + 1
end function
subroutine guarded(n, x)
 integer :: n, i
 real(8) :: x(n)
 do i = 1, n
  if (x(i) > 5) x(i+1) = 0
 end do
end subroutine
subroutine narrow(n, x)
 real(8) :: x(n)
 call guarded(2, x)
end subroutine
end module
";

fn project() -> Project {
    let project = Project::new("");
    project.write("k.f90", KERNELS);
    project.save("wide.npy", &[8, 3], (0..24).map(f64::from));
    project.save("small.npy", &[4, 3], [0.0; 12]);
    project.save("six.npy", &[6], [1.0, 9.0, 1.0, 1.0, 1.0, 1.0]);
    project.save("high.npy", &[2], [1.0, 9.0]);
    project.save("p.npy", &[6], [1, 2, 3, 7, 5, 6]);
    project
}

fn summary(finding: &Value) -> Value {
    json!([finding["code"], finding["line"], finding["message"]])
}

#[test]
fn sizes_come_from_the_arrays_or_the_domain() {
    let project = project();
    for (flags, domain, is_default) in [
        ("smooth --arg A=wide.npy --arg b=small.npy --arg first=1 --arg last=4", json!([4, 3]), false),
        ("smooth --arg a=wide.npy --arg halo=1 --arg first=3 --arg last=2", json!([6, 3]), false),
        ("smooth --domain 5,6,1 --arg halo=1 --arg first=1 --arg last=5", json!([5, 6]), false),
        ("smooth --arg halo=1 --arg first=1 --arg last=5", json!([32, 32]), true),
        ("shaped --arg b=small.npy", json!([4, 3]), false),
        ("shaped", json!([32, 32]), true),
    ] {
        let report = project.json(&format!("run k.f90 --executor interp --kernel {flags}"), 0);
        assert_eq!((&report["domain"], &report["default_domain"]), (&domain, &json!(is_default)), "{flags}");
    }
}

#[test]
fn scalars_that_are_set_are_outputs_and_optional_ones_are_present_if_given() {
    let project = project();
    for executor in executors() {
        let run = |flags: &str| project.run_on(&executor, &format!("k.f90 --kernel {flags}"), 0);
        let report = run("total --arg packed=six.npy --arg calls=4 --out out");
        assert_eq!(report["generated"], json!({ "fields": [], "scalars": {} }));
        assert_eq!(
            (project.load("out/total.npy"), project.load("out/calls.npy")),
            ((vec![], vec![17.0]), (vec![], vec![5]))
        );
        let mean = |flags: &str| {
            run(&format!("shaped --arg a=wide.npy --arg b=small.npy {flags}"))["outputs"]["b"]["mean"].clone()
        };
        assert_eq!([mean(""), mean("--arg gain=2d0")], [6.0, 2.0]);
    }
}

#[test]
fn a_bad_launch_is_refused_at_its_place() {
    let project = project();
    let fits = "smooth --arg a=wide.npy --arg b=small.npy";
    for (flags, expected) in [
        ("shaped --arg c=1".to_owned(), json!(["unknown-argument", 11, "`shaped` has no parameter `c`"])),
        (format!("{fits} --arg first=1"), json!(["missing-argument", 5, "`last` is int32, and has no value"])),
        ("gather --arg x=six.npy".to_owned(), json!(["missing-argument", 18, "`p` is int32, and has no value"])),
        (
            "shaped --arg a=six.npy".to_owned(),
            json!(["shape-mismatch", 12, "`a` has 2 dimensions, but its array has the shape [6]"]),
        ),
        (
            "guarded --arg x=six.npy --arg n=5".to_owned(),
            json!(["shape-mismatch", 32, "`x` needs the shape [5], but its array has [6]"]),
        ),
        (
            "guarded --arg x=six.npy --domain 5,1,1".to_owned(),
            json!(["shape-mismatch", 31, "`n` is 6, but the domain has 5 in dimension 1"]),
        ),
        ("guarded --arg n=-1".to_owned(), json!(["invalid-range", 32, "`x` would have the bounds 1 to -1"])),
        (
            format!("{fits} --arg first=3 --arg last=1"),
            json!(["invalid-range", 7, "this loop goes from 3 to `last` = 1"]),
        ),
        (
            format!("{fits} --arg first=1 --arg last=5"),
            json!(["out-of-bounds", 8, "`b` is accessed at index 5 in dimension 1, but it has only 1 to 4"]),
        ),
        (
            "shaped --arg a=small.npy --arg b=small.npy".to_owned(),
            json!(["out-of-bounds", 14, "`a` is accessed at index 5 in dimension 1, but it has only 0 to 3"]),
        ),
    ] {
        assert_eq!(summary(&project.json(&format!("run k.f90 --kernel {flags}"), 1)["diagnostics"][0]), expected);
    }
    let converted = project.json("run k.f90 --kernel total --executor interp --arg packed=p.npy --arg calls=0", 0);
    assert_eq!(converted["diagnostics"][0]["code"], "dtype-mismatch");
}

#[test]
fn what_the_data_decide_is_checked_as_the_routine_runs() {
    let project = project();
    for executor in executors() {
        let run = |flags: &str, status| project.run_on(&executor, &format!("k.f90 --kernel {flags}"), status);
        run("guarded --arg x=six.npy", 0);
        for (flags, line, message) in [
            ("gather --arg p=p.npy", 21, "`x` is accessed at index 7 in dimension 1, but it has only 1 to 6"),
            ("guarded --arg x=high.npy", 34, "`x` is accessed at index 3 in dimension 1, but it has only 1 to 2"),
            ("narrow --arg x=six.npy", 34, "`x` is accessed at index 3 in dimension 1, but it has only 1 to 2"),
        ] {
            assert_eq!(summary(&run(flags, 1)["diagnostics"][0]), json!(["out-of-bounds", line, message]));
        }
    }
}

#[test]
fn what_no_executor_takes_is_refused_at_its_line() {
    let shared = "real(8) :: gravity\n type point\n real :: x\n end type\ncontains
 recursive subroutine again(x)\n real :: x\n if (x > 0) call again(x - 1) ! again\n end subroutine";
    let bodies = [
        "print *, w ! here",
        "if (w > 1) stop ! here",
        "goto 10 ! here\n10 continue",
        "b = gravity ! here",
        "type(point) :: q\n q%x = 1 ! here",
        "real, allocatable :: z(:)\n allocate(z(n)) ! here",
        "real, pointer :: z(:)\n z = 1 ! here",
        "complex :: z\n z = 1 ! here",
        "real(16) :: z\n z = 1 ! here",
        "integer :: calls = 0\n calls = calls + 1 ! here",
        "real :: z\n data z /2./\n v = z ! here",
        "call elsewhere(b) ! here",
        "call random_number(b) ! here",
        "v(1:2) = pack(v, v > 0) ! here",
        "b = w / -w * 2 ! here",
        "call again(v(1))",
    ];
    let (project, source) = (Project::new(""), module(shared, &bodies));
    project.write("k.f90", &source);
    let lines =
        |mark: &'static str| source.lines().zip(1..).filter(move |(line, _)| line.ends_with(mark)).map(|own| own.1);
    for (at, line) in lines("! here").chain(lines("! again")).enumerate() {
        let finding = &project.json(&format!("run k.f90 --kernel r{at}"), 1)["diagnostics"][0];
        assert_eq!(json!([finding["code"], finding["line"]]), json!(["not-runnable", line]), "{}", bodies[at]);
    }
}
