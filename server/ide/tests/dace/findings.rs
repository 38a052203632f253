use crate::fixture::{check, check_with};
use crate::{HEADER, check_body, program};

#[test]
fn an_access_that_no_size_keeps_in_range_is_found() {
    for body in [
        "for i in dace.map[0:N]:\n    b[i] = a[i + 1]\n    #      ^^^^^^^^ out-of-bounds: index N in dimension 1, but it has only 0 to N - 1",
        "for i in range(N):\n    b[i] = a[i - 1]\n    #      ^^^^^^^^ out-of-bounds: index -1",
        "for i in range(N, 0, -1):\n    b[i] = 0\n  # ^^^^ out-of-bounds: index N",
        "for i in dace.map[0:N]:\n    b[i] = a[2 * i]\n    #      ^^^^^^^^ out-of-bounds: 2*N - 2",
        "for i in dace.map[0:N:2]:\n    b[i] = a[i + 2]\n    #      ^^^^^^^^ out-of-bounds",
        "for i in dace.map[0:8:3]:\n    c[i + 2] = 0\n  # ^^^^^^^^ out-of-bounds: index 8",
        "for i in range(N):\n    for j in range(i):\n        b[j + 2] = 0\n      # ^^^^^^^^ out-of-bounds",
        "for i in range(N):\n    if i > 0:\n        b[i + 1] = 0\n      # ^^^^^^^^ out-of-bounds",
        "for i in range(N):\n    if i > 0:\n        b[i - 2] = 0\n      # ^^^^^^^^ out-of-bounds: index -1",
        "for i in range(8):\n    if i < 7:\n        c[i + 2] = 0\n      # ^^^^^^^^ out-of-bounds: index 8",
        "for i in range(N):\n    for j in range(i + 1, N):\n        b[j + 1] = 0\n      # ^^^^^^^^ out-of-bounds",
        "for t in range(9):\n    b[1:N + 1] = 0\n  # ^^^^^^^^^^ out-of-bounds\n    if b[0] > 1:\n        break",
        "while a[0] > 0:\n    b[0] = np.dot(m[0, 1:M + 1], m[0, :])\n    #             ^^^^^^^^^^^^^ out-of-bounds: dimension 2",
        "t = np.zeros(N - 1)\nb[0] = t[N - 1]\n#      ^^^^^^^^ out-of-bounds: `t`",
        "@dace.map\ndef f(i: _[0:N], j: _[1:M - 1:2]):\n    v << a[i + 1]\n  # ^^^^^^^^^^^^^ out-of-bounds\n    w >> b[i]\n    w = v",
    ] {
        check_body(body);
    }
}

#[test]
fn an_access_that_some_sizes_or_a_guard_keep_in_range_is_not() {
    for body in [
        "for i in dace.map[0:M]:\n    b[i] = a[i] + a[5]",
        "for i in range(N):\n    b[i] = c[i]",
        "for i in dace.map[0:N:2]:\n    b[i] = a[i + 1]",
        "for i in dace.map[0:N]:\n    b[i] = a[i + 1] if i < N - 1 else a[-1]",
        "for i in range(N):\n    if i > 0 and a[i - 1] > 0:\n        b[i] = a[(i + 1) % N] + a[min(i + 1, N - 1)] + a[-1 - i]",
        "for i in range(N):\n    if n[i] > 0:\n        b[i + 1] = 0",
        "for i in range(N):\n    if i == N - 1:\n        continue\n    b[i + 1] = 0",
        "for i in range(N):\n    b[i + 1] = 0\n    if a[i] > 0:\n        break",
        "for i in range(N):\n    for j in range(i + 1, N):\n        b[i + 1] = a[j]",
        "for i in dace.map[0:N]:\n    b[i] = a[i + s]",
        "for i in dace.map[s:0]:\n    b[i] = 0",
        "if False:\n    b[N] = 0",
    ] {
        check_body(body);
    }
}

#[test]
fn a_define_gives_a_symbol_its_value() {
    let source = program("for i in range(N):\n    b[i] = c[i]\n    #      ^^^^ out-of-bounds: index 8");
    check_with(&source, &[("N", "9")]);
    check_with(&program("for i in range(N):\n    b[i] = c[i]"), &[("N", "8")]);
}

#[test]
fn iterations_of_a_map_that_meet_are_a_race() {
    for body in [
        "for i in dace.map[0:N]:\n    b[0] = b[0] + a[i]\n  # ^^^^ data-race",
        "for i in dace.map[1:N]:\n    a[i] = a[i - 1]\n  # ^^^^ data-race: another reads",
        "for i in dace.map[0:N]:\n    a[i] = a[N - 1 - i]\n  # ^^^^ data-race",
        "for i in dace.map[0:N]:\n    b[i // 2] = a[i]\n  # ^^^^^^^^^ data-race: another writes",
        "for i, j in dace.map[0:N, 0:M]:\n    b[i] = m[i, j]\n  # ^^^^ data-race",
        "for i in dace.map[0:N - 2]:\n    b[i:i + 2] = a[i]\n  # ^^^^^^^^^^ data-race",
        "for i in dace.map[1:N]:\n    b[i] += b[i - 1]\n  # ^^^^ data-race",
        "for i in dace.map[0:N]:\n    if a[i] > b[0]:\n        b[0] = a[i]\n      # ^^^^ data-race",
        "for i in dace.map[0:N]:\n    if a[i] > 0:\n        b[0] = b[0] + 1\n      # ^^^^ data-race",
        "if a[0] < 0:\n    return\nfor i in dace.map[0:N]:\n    if a[i] > 0:\n        b[0] = 1\n      # ^^^^ data-race\n    else:\n        b[0] = 2",
        "@dace.map(_[0:N])\ndef f(i):\n    v << a[i]\n    w >> b[0]\n  # ^^^^^^^^^ data-race\n    if v > 0:\n        w = 1\n    else:\n        w = 2",
        "t = 0.0\nfor i in dace.map[0:N]:\n    t = t + a[i]\n  # ^ data-race\nb[0] = t",
        "@dace.map(_[0:N, 0:M])\ndef f(i, j):\n    v << m[i, j]\n    w >> b[i]\n  # ^^^^^^^^^ data-race\n    w = v",
    ] {
        check_body(body);
    }
}

#[test]
fn a_reduction_a_private_value_or_a_likely_relation_of_sizes_is_none() {
    for body in [
        "for i, j in dace.map[0:N, 0:M]:\n    b[i] -= m[i, j]\n    c[n[i]] *= 2",
        "for i in dace.map[0:N]:\n    t = a[i]\n    work = np.zeros(2)\n    work[0] = t\n    b[i] = work[0]",
        "for i in dace.map[0:N]:\n    for j in range(1, M):\n        m[i, j] = m[i, j - 1]",
        "for j in range(1, M):\n    for i in dace.map[1:N]:\n        m[i, j] = m[i - 1, j - 1]",
        "for i in dace.map[1:N] @ dace.ScheduleType.Sequential:\n    a[i] = a[i - 1]",
        "for i in dace.map[0:N]:\n    if i != 0:\n        continue\n    b[0] = b[0] + a[i]",
        "for i in dace.map[1:N:2]:\n    a[i] = a[i - 1]",
        "for i, j in dace.map[0:N, 0:M]:\n    b[i * s + j] = m[i, j]",
        "for i in dace.map[0:M]:\n    a[i] = a[i + s]",
        "for i, j in dace.map[0:N, 0:M]:\n    b[i] = a[i]\n    m[i, j] = b[i]\n    c[0] = 1",
        "for i in dace.map[0:N]:\n    if i == 0:\n        b[0] = a[i]",
        "for i in dace.map[0:N]:\n    if n[i] == s:\n        b[0] = a[i]",
        "for i in dace.map[0:N]:\n    with dace.tasklet:\n        row << a[:]\n        w >> a[i]\n        w = 2 * row[i]",
    ] {
        check_body(body);
    }
}

#[test]
fn a_reversed_range_is_found_and_an_empty_one_is_not() {
    check_body("for i in dace.map[6:2]:\n    #             ^^^ invalid-range: from 6 to 2\n    c[i] = 0");
    check_body("for i in range(N - 1, -1):\n    #    ^^^^^^^^^^^^^^^^ invalid-range\n    a[i] = 0");
    check_body("for i in dace.map[N - 2:1]:\n    #             ^^^^^^^ invalid-range\n    a[i] = 0");
    check_body("for i in range(N, 3):\n    c[i] = 0");
    check_body("for i in range(0, N, -1):\n    #    ^^^^^^^^^^^^^^^ invalid-range\n    a[i] = 0");
    check_body(
        "for i in dace.map[2:2, N:M]:\n    pass\nfor i in range(s, 0):\n    pass"
            .replace("i in dace", "i, j in dace")
            .as_str(),
    );
}

#[test]
fn shapes_and_ranks_that_cannot_agree_are_found() {
    check_body("b[1:] = a[1:] + a[2:]\n#       ^^^^^^^^^^^^^ shape-mismatch: N - 1 meets one with N - 2");
    check_body("c[0] = a[0, 1]\n#      ^^^^^^^ invalid-construct: `a` has 1 dimension");
    check_body("c[0] = bb[0]\n#      ^^ undefined-name");
    check_body("m[:, 0] = a[:, None]\nm[:] = m * a[:, None] + m[0]\nb[:] = m[0]");
}

#[test]
fn a_parameter_is_unused_unless_it_is_named_or_gives_a_symbol() {
    check(&format!(
        "{HEADER}@dace.program
def k(a: Row, like: Row, sizer: dace.float64[M], mask: Row, w: dace.float32):
    #                                            ^^^^ unused-parameter: array
    #                                                       ^ unused-parameter: parameter
    \"\"\"Leaves mask alone.\"\"\"
    a[:] = np.ones_like(like) * M  # and w
"
    ));
}

#[test]
fn a_broken_program_costs_only_itself() {
    check(&format!(
        "{HEADER}@dace.program
def broken(a: Row, b: Row):
    a[:] = = 1
  # ^^^^^^^^^^ syntax-error
@dace.program
def k(a: Row):
    a[N] = 0
  # ^^^^ out-of-bounds
"
    ));
}
