//! Random routines, whose loops and sections depend on each other in random ways.
//!
//! All values are small whole numbers, so no rounding can hide a fault or turn a branch.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::agree_with_gfortran;
use crate::run::executors;

const CALLEES: &str = "
contains
 subroutine carry(count, x)\n integer :: count, i\n real(8) :: x(count), work(count)
  work = x\n do i = 2, count\n x(i) = mod(x(i-1) + work(i), 31d0)\n end do\n end subroutine
 pure real(8) function mixed(x, y)\n real(8), intent(in) :: x, y\n mixed = x\n if (x > y) return\n mixed = y - x\n end function";

struct Writer(Pcg64Mcg);

impl Writer {
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.0.random_range(0..choices.len())]
    }

    /// For `i` and `j` from 2 to one less than their size.
    fn element(&mut self) -> String {
        let i = self.pick(&[
            "i",
            "i",
            "i",
            "i",
            "i",
            "i-1",
            "i+1",
            "n+1-i",
            "2",
            "p(i)",
            "max(i-2, 1)",
            "mod(i, n)+1",
            "l",
        ]);
        let j = self.pick(&["j", "j", "j", "j", "j", "j-1", "j+1", "m+1-j", "3"]);
        format!("{}({i}, {j})", self.pick(&["a", "b", "z"]))
    }

    fn value(&mut self, depth: u32) -> String {
        match self.0.random_range(if depth == 0 { 0..6 } else { 0..12 }) {
            0..3 => self.element(),
            3..6 => self.pick(&["t", "dble(i)", "dble(j - 3)", "dble(k(i)/2)", "2d0", "dble(v(i)*4)"]).to_owned(),
            6..10 => format!("({} {} {})", self.value(depth - 1), self.pick(&["+", "-", "*"]), self.value(depth - 1)),
            _ => {
                format!("{}({}, {})", self.pick(&["max", "min", "mixed"]), self.value(depth - 1), self.value(depth - 1))
            }
        }
    }

    fn condition(&mut self) -> String {
        match self.0.random_range(0..3) {
            0 => self.pick(&["i > 5", "i == j", "mod(i + j, 2) == 0", "j /= 2", "i < n/2 .and. j > 3"]).to_owned(),
            _ => format!("{} > {}", self.value(0), self.value(0)),
        }
    }

    fn statement(&mut self, depth: u32) -> String {
        match self.0.random_range(if depth == 0 { 0..12 } else { 0..15 }) {
            0..6 => format!("{} = mod({}, 29d0)", self.element(), self.value(2)),
            6 | 7 => format!("t = mod({}, 29d0)", self.value(1)),
            8 => self.pick(&["s = s + #", "s = # + s - 1", "s = max(s, #)", "s = #"]).replace('#', &self.value(1)),
            9 => format!("l = {}", self.pick(&["i", "i - 1", "mod(l, n) + 1", "p(i)"])),
            10 => format!("k(i) = mod(k({}) + int({}), 9)", self.pick(&["i", "i-1", "i+1"]), self.value(0)),
            11 => format!("if ({}) {}", self.condition(), self.pick(&["cycle", "cycle", "exit"])),
            _ => format!(
                "if ({}) then\n{}\nelse\n{}\nend if",
                self.condition(),
                self.statement(depth - 1),
                self.statement(depth - 1)
            ),
        }
    }

    fn nest(&mut self) -> String {
        let mut loops = [
            self.pick(&["j = 2, m - 1", "j = 2, m - 1", "j = m - 1, 2, -1", "j = 2, m - 1, 2"]),
            self.pick(&["i = 2, n - 1", "i = 2, n - 1", "i = n - 1, 2, -1", "i = 3, n - 1, 2", "i = n - 1, 2, -3"]),
        ];
        match self.0.random_range(0..6) {
            0 => loops.reverse(),
            1 => loops[1] = self.pick(&["i = j, n - 1", "i = 2 + mod(j, 2), n - 1, 2"]),
            _ => {}
        }
        let start = self.pick(&["", "t = 1\nl = i\n", "t = b(i, j)\nl = i + 1\n"]);
        let body: Vec<_> = (0..self.0.random_range(1..3)).map(|_| self.statement(1)).collect();
        format!("t = 2\nl = 1\ndo {}\ndo {}\n{start}{}\nend do\nend do", loops[0], loops[1], body.join("\n"))
    }

    /// A work array that each column fills, wholly or not quite.
    fn columns(&mut self) -> String {
        let steps = [
            &["c(1) = b(1, j)", "c(1) = b(1, j)", "c = j", "if (b(1, j) > 5) c(1) = j", "c(2:) = j"][..],
            &["do i = 2, n", "do i = 2, n", "do i = 3, n", "do i = 2, n - 1", "do i = n, 2, -1", "do i = 2, n, 2"],
            &[
                "c(i) = mod(c(i-1) + b(i, j), 29d0)",
                "c(i) = b(i, j)",
                "if (b(i, j) > 3) c(i) = i",
                "c(i) = mod(c(i) + j, 7d0)",
            ],
            &["end do"],
            &["b(:, j) = c", "b(2:n-1, j) = c(n-1:2:-1)", "b(1, j) = c(n)", "b(2, j) = c(p(j))"],
        ];
        format!("do j = 1, m\n{}\nend do", steps.map(|choices| self.pick(choices)).join("\n"))
    }

    fn section(&mut self) -> String {
        let i = self.pick(&["2:n-1", "2:n-1", "1:n-2", "3:n", "n-1:2:-1"]);
        format!("{}({i}, {})", self.pick(&["a", "b", "z"]), self.pick(&["2:m-1", "2:m-1", "1:m-2", "m:3:-1"]))
    }

    fn assignment(&mut self) -> String {
        let other =
            if self.0.random_bool(0.7) { self.section() } else { self.pick(&["b(2, 2)", "maxval(z)", "3"]).to_owned() };
        format!("{} = mod({} + {other}, 29d0)", self.section(), self.section())
    }

    fn part(&mut self) -> String {
        match self.0.random_range(0..12) {
            0..6 => self.nest(),
            10.. => self.columns(),
            6 => self.assignment(),
            7 => format!(
                "where ({} > 3)\n{}\nelsewhere\n{}\nend where",
                self.section(),
                self.assignment(),
                self.assignment()
            ),
            8 => format!(
                "do j = 2, m - 1\ncall carry({})\nend do",
                self.pick(&["n, b(:, j)", "n, a(1, j)", "n + 2, z(1, j)", "m, b(j, :)", "j, z(2, j)"])
            ),
            _ => format!("s = s + sum({}, {} > 0)", self.section(), self.section()),
        }
    }

    fn routine(&mut self) -> String {
        let parts: Vec<_> = (0..8).map(|_| self.part()).collect();
        format!("real(8) :: z(n, m), c(n)\nz = 1\nc = 1\ns = 0\n{}\nb = b + 32*z\na(0, 0) = s", parts.join("\n"))
    }
}

/// `HALOSCOPE_SEEDS` asks for more of them, and on every executor.
#[test]
fn random_routines_agree_with_gfortran() {
    let (seeds, executors) = match std::env::var("HALOSCOPE_SEEDS") {
        Ok(seeds) => (seeds.parse().unwrap(), executors()),
        Err(_) => (1, vec!["interp".to_owned(), "cpu".to_owned()]),
    };
    for seed in 0..seeds {
        let mut writer = Writer(Pcg64Mcg::seed_from_u64(seed));
        let bodies: Vec<_> = (0..8).map(|_| writer.routine()).collect();
        // Enough points for the threads to start.
        agree_with_gfortran(CALLEES, &bodies, [[101, 47], [14, 9]][seed as usize % 2], &executors);
    }
}
