//! Which loops run in parallel, as the generated code shows.

use super::{agree_with_gfortran, module};
use crate::project::Project;
use crate::run::executors;

const COLUMN: &str = "
contains
 subroutine column(x)\n real(8) :: x(:), work(size(x))\n integer :: i
  work(1) = 0\n do i = 2, size(x)\n work(i) = work(i-1) + x(i)\n x(i) = work(i)\n end do\n end subroutine";

#[test]
fn a_loop_is_parallel_only_where_that_is_proven() {
    let (threads, lanes, serial) = ("omp parallel for", "omp simd", "");
    let cases = [
        (threads, "do j = 1, m\n do i = 1, n\n t = a(i-1, j) + a(i, j+1)\n b(i, j) = t*t\n end do\n end do"),
        (threads, "s = 0\n do i = 1, n\n s = 1 + s + b(i, 1)\n end do\n v(1) = s"),
        (threads, "do i = 2, n, 2\n v(i) = v(i-1)\n end do"),
        (threads, "do i = 1, n\n call column(b(i, :))\n end do"),
        (
            threads,
            "real :: c(4)\n do i = 1, n\n c(1) = v(i)\n do j = 2, 4\n c(j) = c(j-1)\n end do\n v(i) = c(4)\n end do",
        ),
        (
            serial,
            "real :: c(4)\n do i = 1, n\n c(4) = v(i)\n do j = 2, 3\n c(j) = c(j-1)\n end do\n v(i) = c(3)\n c(1) = i\n end do",
        ),
        (lanes, "do j = 2, m\n do i = 1, n\n b(i, j) = b(i, j-1) + 1\n end do\n end do"),
        (serial, "!$omp parallel do\n do i = 2, n\n v(i) = v(i-1)\n end do"),
        (serial, "do concurrent (i = 1:n-1)\n v(i) = v(i+1)\n end do"),
        (serial, "do i = 1, n\n v(p(i)) = v(p(i)) + 1\n end do"),
        (serial, "t = 0\n do i = 1, n\n if (k(i) > 0) t = k(i)\n v(i) = t\n end do"),
        (serial, "do i = 1, n\n t = v(i)\n v(i) = 0\n end do\n b(1, 1) = t"),
        (serial, "do i = 1, n\n if (v(i) > 0) exit\n v(i) = 0\n end do"),
    ];
    let project = Project::new("");
    project.write("k.f90", module(COLUMN, &cases.map(|(_, body)| body)));
    for (at, (expected, body)) in cases.into_iter().enumerate() {
        let report = project.json(&format!("run k.f90 --kernel r{at} --executor cpu --emit"), 0);
        let (_, code) = report["source"].as_str().unwrap().rsplit_once("hs_run").unwrap();
        assert_eq!([threads, lanes, serial].into_iter().find(|pragma| code.contains(pragma)), Some(expected), "{body}");
    }
}

#[test]
fn each_column_gets_its_own_copy_of_a_work_array_that_it_fills() {
    let solver = |start: &str| {
        format!(
            "real(8) :: c(m)\n c = 0\n do i = 1, n\n {start}\n do j = 2, m\n c(j) = c(j-1) + b(i, j)\n end do
             do j = m - 1, 1, -1\n b(i, j) = b(i, j+1) + c(j)\n end do\n end do"
        )
    };
    let bodies = [solver("c(1) = b(i, 1)"), solver("if (k(i) > 0) c(1) = b(i, 1)")];
    agree_with_gfortran("", &bodies, [200, 7], &executors());
}

#[test]
fn a_nan_survives_a_parallel_reduction() {
    let project = Project::new("");
    project.write("k.f90", "subroutine k(a, s, t)\n real :: a(:), s, t\n s = maxval(a)\n t = minval(a)\nend\n");
    project.save("a.npy", &[9000], (0..9000).map(|at| if at == 777 { f32::NAN } else { 1.0 }));
    for executor in executors() {
        let outputs = &project.run_on(&executor, "k.f90 --arg a=a.npy", 0)["outputs"];
        assert_eq!([&outputs["s"]["nan"], &outputs["t"]["nan"]], [1, 1], "{executor}");
    }
}

#[test]
fn one_build_serves_every_size_and_holds_no_name_of_the_source() {
    let project = Project::new("");
    project.write("k.f90", module("", &["real(8) :: telltale(n)\n telltale = a(1:n, 1)\n b(:, m) = telltale(n:1:-1)"]));
    project.json("run k.f90 --executor cpu --domain 9,8,1", 0);
    assert_eq!(project.json("run k.f90 --executor cpu --domain 20,5,1", 0)["cached"], true);
    for executor in ["cpu", "opencl", "cuda"] {
        let source = project.json(&format!("run k.f90 --executor {executor} --emit"), 0)["source"].to_string();
        assert!(!source.contains("telltale"));
    }
}
