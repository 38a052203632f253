use crate::fixture::{check, check_body};

#[test]
fn a_branch_that_skips_the_write() {
    check_body(
        "
with computation(PARALLEL), interval(...):
    if a > 0.0:
        t = 1.0
    elif a < 0.0:
        t = -1.0
    if max(a, b) > s:
        u = 1.0
    out = t + (u if mode == 1 else 0.0)
        # ^ uninitialized-read: where its assignments are skipped
             # ^ uninitialized-read",
    );
}

#[test]
fn conditions_that_imply_the_write_are_quiet() {
    for (written_if, read_if) in [
        ("a > 0.5", "a > 0.5"),
        ("a > 0.5", "a > 0.7"),
        ("a > 0.5", "0.5 < a and b > 0.0"),
        ("a > b", "b < a"),
        ("a >= b", "not a < b"),
        ("mode != 0", "mode > 1"),
        ("mode >= 1", "mode > 0"),
        ("a > 0.0 or b > 0.0", "b > 0.0"),
        ("abs(a) > 0.0", "a > 1.0"),
        ("max(a, b) >= a", "b > 0.0"),
        ("max(a, 0.0) >= 0.0", "b > 0.0"),
        ("True", "b > 0.0"),
    ] {
        check_body(&format!(
            "with computation(PARALLEL), interval(...):
    if {written_if}:
        t = a
    if {read_if}:
        out = t
    out += t if {read_if} else 0.0"
        ));
    }
}

#[test]
fn the_other_side_of_the_only_write_never_has_a_value() {
    check_body(
        "
with computation(PARALLEL), interval(...):
    if K == 0:
        t = a
    else:
        out = t
            # ^ uninitialized-read",
    );
}

#[test]
fn a_magnitude_is_never_negative() {
    check_body(
        "
with computation(PARALLEL), interval(...):
    speed = sqrt(a * a + b * b)
    if speed > 0.0:
        t = a / speed
    elif speed == 0.0:
        t = 0.0
    out = t",
    );
}

#[test]
fn a_flag_that_records_the_write_is_quiet() {
    check_body(
        "
with computation(PARALLEL), interval(...):
    found = False
    kind = 0
    if a > 0.0:
        t = a
        found = True
        kind = 1
    if kind == 0:
        u = 1.0
    elif kind == 1:
        u = 2.0
    if found:
        out = t + u",
    );
}

#[test]
fn a_condition_at_the_neighbour_is_the_one_that_counts() {
    check_body(
        "
with computation(PARALLEL), interval(...):
    if a > 0.0:
        t = a
    out = t[1, 0, 0] if a[1, 0, 0] > 0.0 else 0.0
    out += t[1, 0, 0] if a > 0.0 else 0.0
         # ^^^^^^^^^^ uninitialized-read",
    );
}

#[test]
fn levels_that_nothing_wrote() {
    check_body(
        "
with computation(PARALLEL), interval(1, -1):
    t = a
with computation(PARALLEL), interval(2, -1):
    out = t[0, 0, -1]
with computation(PARALLEL), interval(1, None):
    out = t
        # ^ uninitialized-read: at the last level
with computation(PARALLEL), interval(1, -1):
    out = t[0, 0, -1]
        # ^^^^^^^^^^^ uninitialized-read: at level 0",
    );
}

#[test]
fn a_sweep_has_only_the_levels_that_it_has_passed() {
    check_body(
        "
with computation(FORWARD):
    with interval(0, 1):
        t = a
    with interval(1, -1):
        out = t[0, 0, -1]
        t = a
        out = t[0, 0, 1]
            # ^^^^^^^^^^ uninitialized-read
with computation(BACKWARD), interval(1, None):
    u = a
    out = u[0, 0, -1]
        # ^^^^^^^^^^^ uninitialized-read",
    );
}

#[test]
fn a_condition_on_the_level_may_keep_a_read_in_range() {
    for guard in ["K > 0", "level > 0.0", "n > 0", "a < plane"] {
        check_body(&format!(
            "with computation(PARALLEL), interval(1, None):
    t = a
with computation(PARALLEL), interval(...):
    if {guard}:
        out = t + t[0, 0, -1]"
        ));
    }
}

#[test]
fn regions_that_nothing_wrote() {
    check_body(
        "
with computation(PARALLEL), interval(...):
    with horizontal(region[: I[0] + 2, :]):
        edge = a
        whole = a
    with horizontal(region[I[0] + 2 :, :]):
        whole = b
    with horizontal(region[I[0], :]):
        out = edge[1, 0, 0] + whole
    with horizontal(region[I[0] + 1, :]):
        out = edge[1, 0, 0]
            # ^^^^^^^^^^^^^ uninitialized-read: outside the regions
    out += whole[1, 0, 0]",
    );
}

#[test]
fn loops() {
    check_body(
        "
with computation(PARALLEL), interval(...):
    round = 0
    previous = a
    while round < 3:
        last = previous
        round += 1
    x = a
    while x > 1.0:
        x /= 2.0
        halved = x
    out = last + halved
               # ^^^^^^ uninitialized-read",
    );
}

#[test]
fn a_read_before_any_assignment() {
    check_body(
        "
with computation(FORWARD), interval(1, None):
    total += a
  # ^^^^^ uninitialized-read: before its first assignment
    out = total",
    );
}

#[test]
fn a_surface_temporary_has_no_levels() {
    check_body(
        "
with computation(FORWARD), interval(0, 1):
    top: Field[IJ, np.float64] = a
with computation(PARALLEL), interval(...):
    out = a - top",
    );
}

#[test]
fn a_finding_in_another_files_function_stands_on_the_call() {
    let fixture = "
from helpers import positive
def k(a: F, out: F):
    with computation(PARALLEL), interval(...):
        out = positive(a)
            # ^^^^^^^^^^^ uninitialized-read
#- helpers.py
@gtscript.function
def positive(x):
    if x > 0.0:
        part = x
    return part
";
    check(fixture);
    let related = &crate::fixture::analyze(fixture).findings()[0].related[0];
    assert_eq!(&related.place.file.text[related.place.range.clone()], "part");
    assert!(related.place.path.ends_with("helpers.py"));
}
