"""Random GTScript that uses the whole language, and that GT4Py refuses about half the time."""

import random

HEADER = """\
import numpy as np
from gt4py.cartesian import gtscript
from gt4py.cartesian.gtscript import *
from gt4py.cartesian.gtscript import GlobalTable

REACH = 1
HALF = np.float32(0.5)


@gtscript.function
def slope(f, weight=0.5):
    return weight * (f[1, 0, 0] - f[0, -1, 0])


@gtscript.function
def first(kept, ignored):
    return kept


@gtscript.function
def clamp(f, *, low):
    if f < low:
        f = low
    return f


@gtscript.function
def both(x, y):
    from __externals__ import wide

    if __INLINED(wide):
        far = x[0, 2, 0]
    else:
        far = x
    return far + y, clamp(far, low=0.25)


def kernel(
    a: Field[float], b: Field[np.float32], n: Field[np.int32], flag: Field[bool], plane: Field[IJ, float],
    profile: Field[K, float], vector: Field[IJK, (float, (2,))], table: GlobalTable[(float, (3,))],
    out: Field[float], count: Field[np.int64], surface: Field[IJ, float], pair: Field[IJK, (float, (2,))],
    *, alpha: float, mode: int,
):
    from __externals__ import edge, wide

    compile_assert(REACH == 1)
"""
SPLITS = (["..."], ["..."], ["0, 1", "1, None"], ["0, -1", "-1, None"], ["1, -1"], ["0, 2", "2, -1"], ["-2, None"])
BAD_SPLITS = (["0, 3", "2, None"], ["1, None", "0, 1"], ["2, 2"], ["-1, 1"])
REGIONS = (
    "I[0], :",
    ":, J[-1]",
    "edge, :",
    ": edge + 1, J[0] + 1 :",
    "I[0] - 1, :",
    "I[-1] + 1, :",
    "I[0] : I[-1], :",
    "I[0], J[0]], region[I[-1], :",
)
FUNCTIONS = ("abs", "sin", "cos", "tanh", "atan", "erf", "floor", "ceil", "trunc", "round", "round_away_from_zero")


def indented(lines):
    return [f"    {line}" for line in lines]


class Generator:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.externals = {"wide": self.rng.random() < 0.5, "edge": self.rng.choice([0, 1, -1, -20000])}
        # Each backend gets only what it is right on: numpy mishandles `while`, and lacks `.at` and some computed
        # indices; debug runs a sweep's statements one after the other, and leaves a ternary without brackets.
        self.backend = self.rng.choice(["numpy", "debug"])
        self.temporaries = []
        self.is_sequential = False
        self.in_region = False
        self.loops = 0

    def rarely(self, chance=0.03):
        return self.rng.random() < chance

    def offsets(self, chance):
        return ", ".join(self.rng.choice(["1", "-1", "-REACH", "2"]) if self.rarely(chance) else "0" for _ in "ijk")

    def leaf(self):
        kind = self.rng.randrange(10)
        if kind < 3 and self.temporaries:
            return f"{self.rng.choice(self.temporaries)}[{self.offsets(0.1)}]"
        if kind < 6:
            return f"{self.rng.choice('aab')}[{self.offsets(0.3)}]"
        if kind < 7:
            return f"out[{self.offsets(0.08)}]"
        others = ["plane[1, 0]", "profile[-1]", "vector[0, 1, 0][1]", "table.A[2]"]
        others += ["a[I - 1, K + 1]", "alpha", "0.375", "HALF", "surface"]
        if self.backend == "debug":
            others += [
                "vector[0, 0, 0][n % 2]",
                "table.A[n % 3]",
                "a[0, 0, n % 2]",
                "float(K)",
                "a" if self.in_region else "a.at(K=1)",
            ]
        return self.rng.choice(others)

    def integer(self, depth=1):
        if depth == 0:
            return self.rng.choice(["n", "n[0, 1, 0]", "mode", "3", "-2", "count"])
        forms = ["({} + {})", "({} * {})", "({} % (1 + abs({})))", "min({}, {})", "({} ** 2 - {})"]
        return self.rng.choice(forms).format(self.integer(depth - 1), self.integer(0))

    def real(self, depth=2, calls=True):
        if depth == 0:
            return self.leaf()
        left, right = self.real(depth - 1, calls), self.real(self.rng.randrange(depth), calls)
        forms = [f"({left} + {right})", f"({left} * {right})", f"max({left}, {right})", f"({left} - {self.integer()})"]
        forms += [f"({left} / (1.0 + {right} ** 2))", f"-{left}"]
        if self.backend == "numpy":
            forms += [f"({left} if {self.condition()} else {right})"]
        forms += [f"({self.rng.choice(FUNCTIONS)}(3.0 * a) + {left})", f"(mod(a, -0.3) + {self.integer()} / 4)"]
        if calls:
            forms += [f"slope({self.rng.choice(['a', left, *self.temporaries])})", f"first({left}, {right})"]
            forms += [f"clamp({left}, low=0.1)"]
        return self.rng.choice(forms)

    def condition(self):
        """Compares only inputs, so that rounding cannot flip a branch."""
        if self.rarely(0.01):
            return "n"
        return self.rng.choice(["flag", "a[1, 0, 0] > 0.125", "mode == 1", "not flag or n < 2", "b < a and mode > 0"])

    def assignment(self):
        value, kind = self.real(), self.rng.randrange(12)
        if kind < 4:
            name = f"t{self.rng.randrange(3)}"
            self.temporaries += [name]
            return [f"{name} = {self.integer() if self.rarely(0.1) else value}"]
        if kind == 4:
            self.temporaries += ["lo", "hi"]
            return [f"lo, hi = both(a, {value})"]
        if kind == 5:
            return [f"count = {self.integer() if self.rarely(0.7) else self.rng.choice(['8.0 * a', 'n / 2'])}"]
        if kind == 6:
            return [self.rng.choice([f"pair[0, 0, 0][1] = {value}", "pair = 2.0 * vector + a"])]
        if kind == 7 and (self.is_sequential or self.rarely()):
            return [self.rng.choice([f"surface += {value}", f"out[0, 0, 1] = {value}"])]
        return [f"out {self.rng.choice(['=', '=', '+='])} {value}"]

    def statement(self, depth):
        kind = self.rng.randrange(12) if depth else 11
        if kind == 0:
            return [f"if {self.condition()}:", *self.block(depth - 1)]
        if kind == 1:
            then = self.block(depth - 1)
            return [f"if {self.condition()}:", *then, "else:", *self.block(depth - 1)]
        if kind == 2:
            known = list(self.temporaries)
            lines = ["if __INLINED(wide):", *self.block(depth - 1)]
            self.temporaries = self.temporaries if self.externals["wide"] else known
            return [*lines, "else:", "    out += a"]
        if kind in (3, 4) and not self.in_region:
            self.in_region = True
            body = self.block(depth - 1)
            self.in_region = False
            return [f"with horizontal(region[{self.rng.choice(REGIONS)}]):", *body]
        if kind == 5 and self.backend == "debug":
            self.loops += 1
            step = f"step{self.loops}"
            return [f"{step} = 0", f"while {step} < n % 3:", *self.block(0), f"    {step} += 1"]
        return self.assignment()

    def block(self, depth):
        return indented(line for _ in range(self.rng.randint(1, 2)) for line in self.statement(depth))

    def computation(self):
        order = self.rng.choice(["PARALLEL", "FORWARD", "BACKWARD"]) if self.backend == "numpy" else "PARALLEL"
        self.is_sequential = order != "PARALLEL"
        intervals = self.rng.choice(BAD_SPLITS if self.rarely() else SPLITS)
        lines = [f"with computation({order}):"]
        for interval in reversed(intervals) if order == "BACKWARD" else intervals:
            lines += indented([f"with interval({interval}):", *self.block(2)])
        return lines

    def source(self):
        lines = [line for _ in range(self.rng.randint(1, 2)) for line in self.computation()]
        return HEADER + "\n".join(indented(lines)) + "\n"
