//! What fuzzing has found, made small.

use crate::survives;

#[test]
fn a_broken_line_may_start_with_a_wide_character() {
    let stencil = "def k(q: Field[float]):\n    with computation(PARALLEL), interval(...):\n";
    let program = "import dace\n@dace.program\ndef k(q):\n    if q:\n";
    for (head, rest) in
        [stencil, program].into_iter().flat_map(|head| ["€ = (", "€€€€ (\n            q"].map(|rest| (head, rest)))
    {
        assert!(survives("k.py", &format!("{head}        {rest}\n")));
    }
}

#[test]
fn an_ampersand_may_stray_into_a_section() {
    for section in ["1:& 1:1", "1:&& 1", "&&&:1"] {
        assert!(survives("k.f90", &format!("subroutine k(a)\n real a(9)\n print *, a({section})\nend\n")));
    }
}
