use crate::fixture::{analyze, check, check_body};

#[test]
fn a_parameter_that_some_configuration_uses_is_not_unused() {
    check(
        "
DEBUG = False
@gtscript.function
def first(kept, ignored):
    return kept
@stencil('numpy', externals={'moist': False, 'step': first})
def k(vapour: F, trace: F, halo: F, spare: F, other: F, out: F):
                                  # ^^^^^ unused-parameter: the field `spare`
    from __externals__ import moist, step
    with computation(PARALLEL), interval(...):
        out = first(out, spare) + step(out, other)
        if __INLINED(moist):
            out = vapour
        if __INLINED(DEBUG):
            out = trace
        with horizontal(region[I[0] - 1, :]):
            out = halo
",
    );
}

#[test]
fn an_unresolved_call_may_use_its_arguments() {
    check(
        "
from absent import mix
def k(a: F, out: F):
    with computation(PARALLEL), interval(...):
        t = a
        out = mix(t)
            # ^^^ not-analyzed: `absent`, which was not found
",
    );
}

#[test]
fn a_misspelled_output_names_the_field() {
    let fixture = "
def k(flux: F, heating: F):
             # ^^^^^^^ unused-parameter
    with computation(PARALLEL), interval(...):
        haeting = flux
      # ^^^^^^^ unused-temporary
        _scratch = flux
";
    check(fixture);
    assert!(analyze(fixture).findings()[1].help.as_ref().unwrap().contains("`heating`"));
}

#[test]
fn a_functions_dead_temporary_is_reported_once() {
    check(
        "
@gtscript.function
def f(x):
    dead = x
  # ^^^^ unused-temporary
    return x
def one(a: F, out: F):
    with computation(PARALLEL), interval(...):
        out = f(a) + f(out)
def two(a: F, out: F):
    with computation(PARALLEL), interval(...):
        out = f(a)
",
    );
}

#[test]
fn a_dead_temporary_in_a_helper_of_the_workspace_stands_on_the_first_call() {
    check(
        "
import helpers
def k(a: F, out: F):
    with computation(PARALLEL), interval(...):
        out = helpers.f(a) + helpers.f(out)
            # ^^^^^^^^^^^^ unused-temporary: `dead`
#- helpers.py
@gtscript.function
def f(x):
    dead = x
    return x
",
    );
}

#[test]
fn only_a_fraction_can_be_lost() {
    check_body(
        "
with computation(PARALLEL), interval(...):
    t = 0
    t = -1.0 if a > 0.0 else floor(a) + n
    t = int(a)
    whole = ceil(a)
    t = whole
    t += 0.5
  # ^ precision-loss: `t` is int64
    declared: int32 = a
    n = a
    out = t + declared",
    );
}

#[test]
fn comments_silence_a_line_or_a_kernel() {
    check(
        "
def one(a: F, spare: F):  # haloscope: ignore[unused-parameter, unused-temporary]
    with computation(PARALLEL), interval(...):
        dead = a
def two(
    a: F,
    spare: F,  # noqa # haloscope: ignore[unused-parameter]
    other: F,
  # ^^^^^ unused-parameter
):
    '# haloscope: ignore[unused-parameter]'
    with computation(PARALLEL), interval(...):
        a = 1.0  # haloscope: ignore[data-race]
               # ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ unused-suppression
",
    );
}

#[test]
fn python_with_no_kernel_has_no_findings() {
    check("def broken(:\n    x = (\n");
    check(
        "
def computation(name):
    return open(name)
def host(unused, interval):
    with computation('log') as log, interval.computation():
        for line in log:
            forgotten = line
",
    );
}

#[test]
fn a_misspelt_rule_is_reported_outside_kernels_too() {
    check(
        "x = 1  # haloscope: ignore[shape-mismatch,]
# Write `haloscope: ignore[rule, ...]` to silence one.
y = 2  # haloscope: ignore[shape-mismach]
     # ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ unused-suppression",
    );
}
