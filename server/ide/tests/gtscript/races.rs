use crate::fixture::{analyze, check_body, kernel};

#[test]
fn a_write_and_an_offset_read_in_one_if() {
    check_body(
        "
with computation(PARALLEL), interval(...):
    t = 0.0
    if a > 0.0:
        t = a
        out = t[1, 0, 0]
            # ^^^^^^^^^^ data-race: inside the `if`
    u = a
    if u[0, 1, 0] > 0.0:
     # ^^^^^^^^^^ data-race: inside the `if`
        u = b
    out += u",
    );
}

#[test]
fn a_variable_level_can_be_the_same_level() {
    check_body(
        "
with computation(FORWARD), interval(...):
    t = a
    if a > 0.0:
        t[0, 0, n] = b
        out = t[1, 0, 0]
            # ^^^^^^^^^^ data-race",
    );
}

#[test]
fn sides_that_never_run_together_do_not_race() {
    check_body(
        "
with computation(PARALLEL), interval(...):
    t = a
    if mode == 0:
        t = b
        u = 0.0
    else:
        u = t[1, 0, 0]
    out = u",
    );
}

#[test]
fn only_a_temporary_of_the_same_interval_can_be_written_and_read_sideways() {
    check_body(
        "
with computation(PARALLEL), interval(...):
    t = a
    out = t[1, 0, 0]
with computation(PARALLEL), interval(...):
    t = b
    out = t[1, 0, 0]
        # ^^^^^^^^^^ data-race: in an interval that writes it",
    );
}

#[test]
fn levels_race_only_in_parallel() {
    check_body(
        "
with computation(FORWARD), interval(1, None):
    out = out[0, 0, -1] + out[0, 0, n]
with computation(PARALLEL), interval(-1, None):
    out = out[0, 0, -1]
with computation(PARALLEL), interval(...):
    out = out.at(K=0)
        # ^^^^^^^^^^^ data-race: at another level",
    );
}

#[test]
fn what_gt4py_refuses_in_regions_and_loops() {
    check_body(
        "
with computation(PARALLEL), interval(...):
    t = a
    with horizontal(region[I[0], :]):
        out = t[1, 0, 0]
            # ^^^^^^^^^^ data-race: in a region
    u = a
    while u < 1.0:
        w = u[1, 0, 0]
          # ^^^^^^^^^^ data-race: in a `while`
        u = w + 1.0",
    );
}

#[test]
fn a_written_field_that_is_needed_beyond_the_domain_shows_its_chain() {
    let body = "
with computation(PARALLEL), interval(...):
    t = a
      # ^ data-race: at I+3
    u = t[1, 0, 0]
    a = u[2, 0, 0]";
    check_body(body);
    let findings = analyze(&kernel(body)).findings();
    let steps: Vec<_> = findings[0].related.iter().map(|related| related.message.as_str()).collect();
    assert_eq!(
        steps,
        [
            "(1) `u` is needed at I+2",
            "(2) so `t` is needed at I+3",
            "(3) so `a` is needed at I+3",
            "`a` is written here"
        ]
    );
}

#[test]
fn an_edge_that_is_only_assumed_causes_no_finding() {
    // With the usual halo of 3, these reads stay inside the domain.
    check_body(
        "
from __externals__ import i_start
with computation(PARALLEL), interval(...):
    with horizontal(region[i_start, :]):
        out = a[-1, 0, 0]
with computation(PARALLEL), interval(...):
    a = b",
    );
}

#[test]
fn a_temporary_has_no_halo_in_k() {
    check_body(
        "
with computation(PARALLEL), interval(...):
    t = a
with computation(PARALLEL), interval(1, None):
    out = t[0, 0, -1] + t[0, 0, -3] + a[0, 0, -3]
                      # ^^^^^^^^^^^ out-of-bounds: 2 levels before the first
    if b > 0.0:
        out = t[0, 0, 1]
            # ^^^^^^^^^^ out-of-bounds: 1 level past the last
    out = v[0, 0, 0][-1]
                   # ^^ out-of-bounds: 2 elements",
    );
}
