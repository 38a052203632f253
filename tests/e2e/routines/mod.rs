//! `haloscope run` on Fortran, with gfortran as the judge of its results.

mod constructs;
mod editor;
mod generated;
mod launches;
mod parallel;

use std::fs;
use std::process::Command;

use crate::project::{Done, Project};

/// What every routine under test starts with. `p` is a permutation.
const SIGNATURE: &str = "(n, m, w, a, b, v, k, p)
 integer, intent(in) :: n, m, p(n)
 real(8), intent(in) :: w
 real(8), intent(inout) :: a(0:n+1, -1:m+2), b(n, m)
 real, intent(inout) :: v(n)
 integer, intent(inout) :: k(n)
 integer :: i, j, l
 real(8) :: s, t
";

/// A module with `shared`, which may go on past its `contains`, and a routine `r0`, `r1`… for each of the bodies.
fn module(shared: &str, bodies: &[impl AsRef<str>]) -> String {
    let contains = if shared.contains("\ncontains\n") { "" } else { "contains\n" };
    let routine = |(at, body): (usize, &str)| format!("subroutine r{at}{SIGNATURE}{body}\nend subroutine\n");
    let routines: String = bodies.iter().map(AsRef::as_ref).enumerate().map(routine).collect();
    format!("module kernels\n implicit none\n{shared}\n{contains}{routines}end module\n")
}

/// The values of `a`, `b`, `v`, `k` and `p` in Fortran's order: first as they start, then after each routine.
fn by_gfortran(project: &Project, [n, m]: [u64; 2], routines: usize) -> Vec<f64> {
    let calls: String =
        (0..routines).map(|at| format!("call start\n call r{at}(n, m, 0.25d0, a, b, v, k, p)\n call show\n")).collect();
    let main = format!(
        "use kernels\n integer, parameter :: n = {n}, m = {m}\n real(8) :: a(0:n+1, -1:m+2), b(n, m)\n real :: v(n)
 integer :: k(n), p(n), i\n open(9, file='values', access='stream')\n call start\n call show\n{calls}contains
 subroutine start
  a = reshape([(mod(i*i, 23) - 7, i = 1, size(a))], shape(a))\n  b = reshape([(mod(7*i, 19) + 1, i = 1, size(b))], shape(b))
  v = [(mod(5*i, 13)/4.0 - 1, i = 1, n)]\n  k = [(mod(11*i, 17) - 8, i = 1, n)]\n  p = [(mod(3*i, n) + 1, i = 1, n)]
 end subroutine
 subroutine show\n  write(9) a, b, dble(v), dble(k), dble(p)\n end subroutine\nend\n"
    );
    project.write("oracle/main.f90", main);
    let flags = ["-w", "-fcheck=bounds", "-ffree-line-length-none", "../k.f90", "main.f90", "-o", "main"];
    for command in [Command::new("gfortran").args(flags), &mut Command::new(project.path("oracle/main"))] {
        let done = Done::of(command.current_dir(project.path("oracle")));
        assert_eq!(done.status, 0, "{}", done.stderr);
    }
    let bytes = fs::read(project.path("oracle/values")).unwrap();
    bytes.as_chunks().0.iter().map(|&bytes| f64::from_ne_bytes(bytes)).collect()
}

/// For each element in C's order, its position in Fortran's.
fn positions(shape: &[u64]) -> Vec<usize> {
    let (rows, columns) = (shape[0], shape.get(1).copied().unwrap_or(1));
    (0..rows * columns).map(|at| (at / columns + at % columns * rows) as usize).collect()
}

fn written(project: &Project, path: &str) -> Option<Vec<f64>> {
    let file = npyz::NpyFile::new(fs::File::open(project.path(path)).ok()?).unwrap();
    let (positions, is_transposed) = (positions(file.shape()), file.order() == npyz::Order::C);
    let values: Vec<f64> = match &file.dtype().descr()[2..4] {
        "f8" => file.into_vec().unwrap(),
        "f4" => file.into_vec::<f32>().unwrap().into_iter().map(f64::from).collect(),
        _ => file.into_vec::<i32>().unwrap().into_iter().map(f64::from).collect(),
    };
    let mut ordered = values.clone();
    positions.into_iter().zip(values).filter(|_| is_transposed).for_each(|(at, value)| ordered[at] = value);
    Some(ordered)
}

/// Runs each body on each executor, and compares every array with what gfortran leaves in it. `n` is no multiple of 3.
fn agree_with_gfortran(shared: &str, bodies: &[impl AsRef<str>], [n, m]: [u64; 2], executors: &[String]) {
    let project = Project::new("");
    project.write("k.f90", module(shared, bodies));
    let arrays = [("a", vec![n + 2, m + 4]), ("b", vec![n, m]), ("v", vec![n]), ("k", vec![n]), ("p", vec![n])];
    let mut values = by_gfortran(&project, [n, m], bodies.len()).into_iter();
    let mut state =
        || arrays.each_ref().map(|(_, shape)| values.by_ref().take(positions(shape).len()).collect::<Vec<_>>());
    let (initial, mut flags) = (state(), "--arg w=0.25 --repeat 1".to_owned());
    for ((name, shape), values) in arrays.iter().zip(&initial) {
        let (path, values) = (format!("{name}.npy"), positions(shape).into_iter().map(|at| values[at]));
        match *name {
            "v" => project.save(&path, shape, values.map(|value| value as f32)),
            "k" | "p" => project.save(&path, shape, values.map(|value| value as i32)),
            _ => project.save(&path, shape, values),
        }
        flags += &format!(" --arg {name}={path}");
    }
    let mut failures = Vec::new();
    for (at, body) in bodies.iter().map(AsRef::as_ref).enumerate() {
        let expected = state();
        for executor in executors {
            let out = format!("out/{executor}{at}");
            let done = Done::of(&mut project.launch(executor, &format!("k.f90 --kernel r{at} {flags} --out {out}")));
            let difference = |((name, _), (initial, expected)): (&(&str, _), (&Vec<f64>, &Vec<f64>))| {
                let actual = written(&project, &format!("{out}/{name}.npy")).unwrap_or_else(|| initial.clone());
                let tolerance = if *name == "v" { 1e-5 } else { 1e-12 };
                let is_close = |(a, b): (&f64, &f64)| a == b || (a - b).abs() <= tolerance * b.abs().max(1.0);
                let at = actual.iter().zip(expected).position(|pair| !is_close(pair))?;
                Some(format!("element {at} of `{name}` is {}, and not {}", actual[at], expected[at]))
            };
            let problem = (done.status != 0).then(|| done.stdout + &done.stderr);
            let problem = problem.or_else(|| arrays.iter().zip(initial.iter().zip(&expected)).find_map(difference));
            failures.extend(problem.map(|problem| format!("on {executor}: {problem}\n{body}")));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}
