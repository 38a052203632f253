//! Files as people save them give the facts of clean ones.

#[cfg(unix)]
mod paths;
mod text;

use serde_json::{Value, json};

use crate::project::Project;

const GTSCRIPT: &str = "from gt4py.cartesian.gtscript import *
from sizes import STEP
def stencil(a: Field[float],
            spare: float,
            b: Field[float]):
    from __externals__ import DEPTH
    with computation(PARALLEL), interval(...):
        b = a[-STEP, 0, 0] + \\
            a[DEPTH, 0, 0]
";

const DACE: &str = "import dace
N = dace.symbol('N')
@dace.program
def program(a: dace.float64[N], b: dace.float64[N]):
    for i in dace.map[1:N - 2]:
        b[i] = a[i - 1] + a[i + 2]
";

const DEVITO: &str = "from devito import Eq, Function, Grid, Operator
grid = Grid(shape=(9,))
a, b = [Function(name=name, grid=grid, space_order=4) for name in 'ab']
for x in grid.dimensions:
    operator = Operator(Eq(b, a[x - 1] + a[x + 2]))
";

const FREE: &str = "subroutine free(n, a, &
    & b)
#include \"shift.h\"
    integer :: n, i
    real :: a(n), b(n)
#ifdef DEPTH
    do i = 2, n - 2
        b(i) = a(LEFT(i)) + &
            a(i + 2)
    end do
#endif
end subroutine
";

const FIXED: &str = "      subroutine fixed(n, a,
     1 b)
      include 'width.inc'
      integer n, i
      real a(n), b(n)
      do 10 i = 2, n - 2
      b(i) = a(i - 1) +
     1 a(i + iw)
   10 continue
      end
";

const MODEL: &str = "lang: C
procs: 2
group: g
variables:
  - name: a
    type: double
    global-dims: [8, 4, 2]
    decomp-procs: [2, 1, 1]
";

/// In each kernel `a` reaches 1 below and 2 above, if all of these are read rightly.
const FILES: [(&str, &str); 10] = [
    ("k.py", GTSCRIPT),
    ("sizes.py", "STEP = 1\n"),
    ("program.py", DACE),
    ("wave.py", DEVITO),
    ("free.F90", FREE),
    ("shift.h", "#define LEFT(i) \\\n    i - 1\n"),
    ("fixed.f", FIXED),
    ("width.inc", "      parameter (iw = 2)\n"),
    ("model.yaml", MODEL),
    ("haloscope.toml", "[defines]\nDEPTH = 2\n"),
];

fn saved_in(folder: &str, save: impl Fn(&str, &str) -> Vec<u8>) -> Project {
    let project = Project::new("");
    FILES.iter().for_each(|(name, text)| project.write(&format!("{folder}/{name}"), save(name, text)));
    project
}

#[track_caller]
fn assert_facts(report: &Value, form: &str) {
    let facts = |kernel: &Value| json!([kernel["name"], kernel["complete"], kernel["fields"]["a"]["boundary"][0]]);
    let found: Vec<_> = report["kernels"].as_array().unwrap().iter().map(facts).collect();
    let expected = ["fixed", "free", "stencil", "program", "operator"].map(|name| json!([name, true, [1, 2]]));
    assert_eq!(found, expected, "{form}");
}
