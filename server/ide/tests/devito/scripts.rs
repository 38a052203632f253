//! The Python around the equations.

use haloscope_ide::STACK_BYTES;
use serde_json::json;

use crate::{STOCK, check, facts, fixture};

#[test]
fn equations_are_followed_through_lists_loops_helpers_and_modules() {
    let kernel = facts(
        "import devito as dv
from builtins import sum
from parts import smooth
fields = {f'w{i}': dv.Function(name=f'w{i}', grid=grid, space_order=2 * i) for i in range(1, 3)}
equations = []
for name, field in fields.items():
    if name == 'w1':
        continue
    equations += [dv.Eq(f, smooth(field))]
equations.append(Eq(u.forward, sum(getattr(fields['w1'], 'd%s2' % d.name) for d in grid.dimensions)))
op = dv.Operator(equations)
#- parts.py
def smooth(field, weight=0.5):
    return field + weight * field.laplace",
    );
    assert_eq!(kernel["complete"], true);
    assert_eq!(kernel["fields"]["w1"]["boundary"], json!([[1, 1], [1, 1]]));
    assert_eq!(kernel["fields"]["w2"]["boundary"], json!([[2, 2], [2, 2]]));
}

#[test]
fn an_operator_of_another_module_is_checked_where_it_is_launched() {
    fixture::check(&format!(
        "from built import op
op.apply(time_M=1, x_max=3)
#                  ^^^^^^^ unknown-argument
#- built.py
{STOCK}op = Operator(Eq(u.forward, u))"
    ));
}

#[test]
fn subdomains_sources_and_solvers_can_be_classes() {
    check(
        "class Left(SubDomain):
    def __init__(self, width, **options):
        self.width = width
        super().__init__(**options)
    def define(self, dimensions):
        return {d: ('left', self.width) for d in dimensions}
class Source(SparseTimeFunction):
    @classmethod
    def __args_setup__(cls, *args, **kwargs):
        kwargs['nt'] = kwargs['axis'].num
        return args, kwargs
class Axis:
    num = 7
class Solver:
    def __init__(self, width):
        source = Source(name='src', grid=grid, npoint=1, axis=Axis())
        self.op = Operator([Eq(u.forward, f[x + 4, y], subdomain=Left(width, grid=grid)), source.inject(u, source)])
    def fits(self):
        self.op.apply(time_M=6)
    def overruns(self):
        self.op.apply(time_M=7)
        #             ^^^^^^^^ out-of-bounds: `src` is read at time = 7
Solver(9).fits()
Solver(9).overruns()",
    );
}

#[test]
fn a_long_loop_is_judged_at_its_ends_unless_a_condition_may_cut_it_short() {
    check(
        "import sys
long = TimeFunction(name='long', grid=grid, save=1000)
op = Operator(Eq(long.forward, long))
for step in range(1000):
    op(time_m=step, time_M=step)
    #               ^^^^^^^^^^^ out-of-bounds: time = 1000
for step in range(1000):
    if step < int(sys.argv[1]):
        op(time_M=step)
for step in range(1000):
    if sys.stdin.read():
        break
    op(time_M=step)",
    );
}

#[test]
fn a_value_that_depends_on_an_unknown_path_raises_nothing() {
    check(
        "import sys
from elsewhere import adjust
op = Operator(Eq(kept.forward, kept))
last = 50
if sys.argv[1:]:
    last = 5
op(time_M=last)
last = 50
while sys.stdin.read():
    last -= 1
op(time_M=last)
options = {'time_M': 50}
adjust(options)
op(**options)
def pick(flag):
    if flag:
        return 5
    return 50
op(time_M=pick(sys.argv))",
    );
}

#[test]
fn a_value_that_all_paths_agree_on_survives_thousands_of_unknown_branches() {
    let branches: String = (0..4000).map(|n| format!("if sys.argv[{n}]:\n    flag{n} = {n}\n")).collect();
    check(&format!(
        "import sys
op = Operator(Eq(kept.forward, kept))
same, other = 50, 50
if sys.argv[1:]:
    same = 5
    if sys.argv[2:]:
        other = 5
    same = 50
{branches}op(time_M=other)
op(time_M=same)
#  ^^^^^^^^^^^ out-of-bounds"
    ));
}

#[test]
fn a_failure_that_the_script_handles_is_a_hint_and_a_comment_silences_one() {
    let script = "op = Operator(Eq(u.forward, u))
try:
    op()
except Exception:
    pass
op()  # haloscope: ignore[missing-argument]
op(time_M=1)  # haloscope: ignore[missing-argument]";
    let findings = fixture::analyze(&format!("{STOCK}{script}")).findings();
    let found: Vec<_> = findings.iter().map(|own| format!("{} {}", own.severity, own.code)).collect();
    assert_eq!(found, ["hint missing-argument", "hint unused-suppression"]);
}

#[test]
fn a_broken_line_costs_only_what_it_names() {
    let script = "last = 50\nlast = = 5\nop = Operator(Eq(kept.forward, kept))\nop(time_M=last)\nop(time_M=50)";
    let findings = fixture::analyze(&format!("{STOCK}{script}")).findings();
    assert_eq!(Vec::from_iter(findings.iter().map(|own| own.code)), ["syntax-error", "out-of-bounds"]);
}

#[test]
fn growth_of_any_kind_ends_in_a_hint() {
    let growths = [
        "e = g\nfor i in range(60):\n    e = e * sin(e) + e",
        "e = g\nfor i in range(40):\n    e = e.laplace",
        "e = g\nfor i in range(60):\n    for j in range(60):\n        e = sin(e)",
        "def grow(n):\n    return grow(n + 1) + grow(n + 2)\ne = grow(0) * g",
        "t = (g,)\nfor i in range(60):\n    t = (t, t)\ne = t[0]",
        "e = g\nfor i in range(60):\n    e = g[e, e]",
    ];
    for growth in growths {
        let script = format!("{STOCK}{growth}\nop = Operator(Eq(f, e))\nop()");
        let analyze = move || Vec::from_iter(fixture::analyze(&script).findings().iter().map(|own| own.code));
        let codes = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(analyze).unwrap().join().unwrap();
        assert_eq!(codes, ["not-analyzed"], "{growth}");
    }
}
