use crate::fixture::check;

const STENCIL: &str = "import gt4py.storage
def definition(a: F, plane: Field[IJ, float], out: F, *, w: float = 1.0):
    with computation(PARALLEL), interval(...):
        out = w * (a[1, 0, 0] - a[-1, 0, 0]) + plane
diff = gtscript.stencil('numpy', definition)
a, p = gt4py.storage.ones((10, 8, 4), backend='numpy'), np.ones((10, 8))
out = np.zeros_like(a)
";

#[test]
fn a_launch_is_held_against_the_stencils_reach() {
    for (arguments, finding) in [
        ("a, p, out", "out-of-bounds: `a` needs 1 point below the domain in I, but its origin leaves 0"),
        ("a, p, out, origin=(1, 0, 0), domain=(9, 8, 4)", "out-of-bounds: `a` needs 11 points in I"),
        ("a, p, out, origin={'a': (1, 0, 0), 'plane': (0, 1)}, domain=(8, 8, 4)", "out-of-bounds: `plane`"),
        ("a, p, out, origin=(1, 0, 0), domain=(8, -1, 4)", "invalid-range"),
        ("a, None, out, origin=(1,) + (0,) * 2", "shape-mismatch: `plane` is used"),
        ("a, a, out, origin=(1, 0, 0)", "shape-mismatch: `plane` has 2 dimensions"),
        ("a, p, out.astype('float32'), origin=(1, 0, 0)", "dtype-mismatch: `out`"),
        ("a, p, origin=(1, 0, 0)", "missing-argument: `out`"),
        ("a, p, out, orign=(1, 0, 0)", "unknown-argument: `orign`"),
    ] {
        check(&format!("{STENCIL}def main():\n    diff({arguments})\n  # ^^^^ {finding}\n"));
    }
}

#[test]
fn a_launch_that_fits_or_is_not_known_is_no_finding() {
    for call in [
        "diff(a, p, out, origin=(1, 0, 0), domain=(8, 8, 4), w=2, validate_args=False)",
        "diff(a, p, out, origin={'_all_': (0, 0, 0), 'a': (1, 0, 0)})",
        "diff(a, p, out, origin=unknown, domain=(80, 8, 4))",
        "diff(unknown, p, out, origin=(1, 0, 0), domain=unknown)",
        "diff(unknown, p, out)",
        "diff(*unknown)",
        "diff(a, np.ones(10, (float, (8,))), out, origin=(1, 0, 0))",
        "definition(a)",
    ] {
        check(&format!("{STENCIL}def main(unknown):\n    {call}\n"));
    }
}

#[test]
fn a_decorated_stencil_is_checked_where_it_is_imported() {
    check(
        "from stencils import shift
a = np.ones((4, 4, 4))
shift(a, a.copy(), (4, 3, 4), (0, 0, 0))
if a is not None:
    shift(a, a.copy(), origin=(0, 0, 0), domain=(4, 4, 4))
  # ^^^^^ out-of-bounds: in J
#- stencils.py
@gtscript.stencil(backend='numpy')
def shift(a: F, out: F):
    with computation(PARALLEL), interval(...):
        out = a[0, 1, 0]
",
    );
}
