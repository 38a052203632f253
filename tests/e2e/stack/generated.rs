//! Random call trees compute the same on a stack, and that stack has no byte to spare.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::{Program, moved};

const TYPES: [&str; 9] = [
    "real",
    "real(8)",
    "double precision",
    "real(kind=quad)",
    "complex(8)",
    "integer(1)",
    "integer(2)",
    "integer",
    "real*4",
];
const EXTENTS: [&str; 9] = ["n", "m", "0:m", "2*n + 1", "-1:n", "(n + 1)/2", "m - 5", "size(p)", "n*wide"];
const SIZES: [&str; 6] = ["n", "m", "m + 2", "n - 1", "max(n, m)", "half"];
/// Each with the flag that turns it on.
const DRIVERS: [(&str, &str); 7] = [
    ("", "do b = 1, nb\n do j = 1, nl\n CALL\n end do\n end do"),
    ("", "b = 2\n j = 1\n CALL"),
    ("-fopenmp", "!$omp parallel do collapse(2)\n do b = 1, nb\n do j = 1, nl\n CALL\n end do\n end do"),
    (
        "-fopenmp",
        "!$omp parallel private(b, j) num_threads(5)\n!$omp do\n do i = 1, np*nb, np\n b = 1 + i/np\n j = 2\n CALL\n end do\n!$omp end parallel",
    ),
    ("-fopenmp", "!$omp parallel do\n do b = 1, nb\n!$omp parallel do\n do j = 1, nl\n CALL\n end do\n end do"),
    (
        "-fopenacc",
        "!$acc parallel loop gang\n do b = nb, 1, -1\n!$acc loop vector\n do j = 1, nl\n CALL\n end do\n end do",
    ),
    ("-fopenacc", "!$acc parallel loop collapse(2)\n do b = 1, nb, 2\n do j = 2, nl\n CALL\n end do\n end do"),
];

/// Its arrays are filled before its calls and read after them, so a callee that overlaps them shows in the result.
fn routine(random: &mut Pcg64, number: usize, count: usize, arrays: &mut usize) -> String {
    let (mut declarations, mut before, mut calls, mut after) =
        (String::new(), String::new(), String::new(), String::new());
    for array in 0..random.random_range(usize::from(number + 1 == count)..4) {
        let extents: Vec<_> = (0..random.random_range(1..4)).map(|_| *EXTENTS.choose(random).unwrap()).collect();
        declarations += &format!(" {} :: z{array}({})\n", TYPES.choose(random).unwrap(), extents.join(", "));
        before += &format!(" z{array} = mod(int(p(1)), 5) + {array}\n");
        after += &format!(" p(2) = p(2) + sum(real(z{array}, 8))\n");
        *arrays += 1;
    }
    for callee in number + 1..count {
        if callee == number + 1 || random.random_bool(0.4) {
            let [n, m] = [0, 1].map(|_| *SIZES.choose(random).unwrap());
            calls += &if random.random_bool(0.5) {
                format!(" call r{callee}({n}, {m}, p)\n")
            } else {
                format!(" call r{callee}(p=p(:2), m={m}, n={n})\n")
            };
        }
    }
    format!(
        "subroutine r{number}(n, m, p)\n integer, intent(in) :: n, m\n real(8), intent(inout) :: p(:)\n integer :: half\n{declarations}\
         !$acc routine seq\n half = (n + m)/2\n{before}{calls}{after}end subroutine\n"
    )
}

#[test]
fn random_trees_print_the_same_and_overflow_a_smaller_stack() {
    let seeds = std::env::var("HALOSCOPE_SEEDS").map_or(14, |count| count.parse().unwrap());

    for seed in 0..seeds {
        let (mut random, mut arrays) = (Pcg64::seed_from_u64(seed), 0);
        let count = random.random_range(1..6);
        let routines: String = (0..count).map(|number| routine(&mut random, number, count, &mut arrays)).collect();
        let kernels = format!(
            "integer, parameter, private :: quad = selected_real_kind(30)\ninteger, parameter :: wide = 3\ncontains\n{routines}"
        );
        let (flags, body) = DRIVERS[seed as usize % DRIVERS.len()];
        let program = Program::with(&kernels, &body.replace("CALL", "call r0(np, nl + 3, f(:, j, b))"));
        let report = program.transform(&[flags]);
        assert_eq!(moved(&report).split(' ').count(), arrays, "seed {seed}: {report}");

        let driver = program.text("out/drivers.F90");
        program
            .project
            .write("out/drivers.F90", driver.replacen("allocate(zstack", " istsz = istsz - 1\n allocate(zstack", 1));
        let cramped = program.run("out", flags);
        assert!(
            cramped.status != 0 && cramped.stderr.contains("stack overflow in r"),
            "seed {seed}: {}",
            cramped.stderr
        );
    }
}
