"""Sources that grow in one way only. Each is a function of how often its part is repeated."""

import re
from collections.abc import Callable

Shape = Callable[[int], str]


def each(count: int, part: str, between: str = "") -> str:
    """`part` for 1 to `count`, with `@` as the number and `~` as the one before it."""
    return between.join(
        part.replace("@@", "\0").replace("@", str(n)).replace("~", str(n - 1)).replace("\0", "@")
        for n in range(1, count + 1)
    )


def nested(count: int, head: str, core: str) -> str:
    return (
        "".join(f"{' ' * (4 + n)}{head.replace('@', str(n))}\n" for n in range(count)) + f"{' ' * (4 + count)}{core}\n"
    )


GT = "from gt4py.cartesian.gtscript import *\nF = Field[float]\n"
SWEEP = "    with computation(PARALLEL), interval(...):\n"
STENCIL = f"def k(a: F, b: F, s: float):\n{SWEEP}"
SMALL_STENCIL = f"def k@(a: F, b: F, c: F):\n{SWEEP}        b = a[1, 0, 0]\n"

GTSCRIPT: dict[str, Shape] = {
    "kernels": lambda n: GT + each(n, SMALL_STENCIL),
    "built kernels": lambda n: GT + each(n, SMALL_STENCIL + "s@ = stencil('numpy', k@, externals={'A': @})\n"),
    "launched kernels": lambda n: (
        GT
        + "import numpy as np\nx = np.zeros((4, 4, 4))\n"
        + each(n, SMALL_STENCIL + "s@ = stencil('numpy', k@)\ns@(x, x, x)\n")
    ),
    "classes": lambda n: (
        GT
        + each(
            n,
            SMALL_STENCIL + "class C@:\n    def __init__(self, f):\n        self.step = f.from_dims_halo(k@, [])\n"
            "    def __call__(self, x):\n        self.step(x, x, x)\n",
        )
    ),
    "silenced kernels": lambda n: (
        GT + each(n, SMALL_STENCIL.replace("F):", "F):  # haloscope: ignore[unused-parameter]"))
    ),
    "builds": lambda n: (
        GT
        + STENCIL.replace(":\n", ":\n    from __externals__ import A\n", 1)
        + "        b = a * A * s\n"
        + each(n, "s@ = stencil('numpy', k, externals={'A': @})\n")
    ),
    "launches": lambda n: (
        GT
        + "import numpy as np\nx = np.zeros((4, 4, 4))\n@stencil('numpy')\n"
        + STENCIL
        + "        b = a * s\n"
        + each(n, "k(x, x, s@=1.0)\n")
    ),
    "statements": lambda n: GT + STENCIL + each(n, "        b = b + a * s\n"),
    "temporaries": lambda n: (
        GT + STENCIL + "        t0 = a\n" + each(n, "        t@ = t~[1, 0, 0]\n") + f"        b = t{n} * s\n"
    ),
    "unused temporaries": lambda n: GT + STENCIL + each(n, "        t@ = a\n"),
    "races": lambda n: GT + STENCIL + each(n, "        a = a[1, 0, 0]\n"),
    "undefined names": lambda n: (
        "from gt4py.cartesian.gtscript import Field, computation, interval, PARALLEL\nF = Field[float]\n"
        + STENCIL
        + each(n, "        t@ = u@\n")
    ),
    "parameters": lambda n: GT + f"def k({each(n, 'p@: F', ', ')}):\n{SWEEP}        p1 = 0.0\n",
    "sweeps": lambda n: GT + STENCIL + "        t = a\n" + each(n, SWEEP + "        t = t + b\n"),
    "intervals": lambda n: (
        GT
        + "def k(a: F):\n    with computation(FORWARD):\n"
        + each(n, "        with interval(~, @):\n            t = a\n            a = t\n")
    ),
    "branches": lambda n: GT + STENCIL + each(n, "        if a > @:\n            t = a\n        b = t\n"),
    "regions": lambda n: (
        GT + STENCIL + each(n, "        with horizontal(region[I[0] + @, :]):\n            t = a\n        b = t\n")
    ),
    "elifs": lambda n: (
        GT + STENCIL + "        if a > 0:\n            b = a\n" + each(n, "        elif a > @:\n            b = s\n")
    ),
    "sum": lambda n: GT + STENCIL + "        b = a" + " + a" * n + "\n",
    "brackets": lambda n: GT + STENCIL + f"        b = {'(' * n}a{')' * n}\n",
    "signs": lambda n: GT + STENCIL + f"        b = {'-' * n}a\n",
    "wide call": lambda n: GT + STENCIL + f"        b = max({'a, ' * n}a)\n",
    "indents": lambda n: GT + "def k(a: F):\n" + nested(n, "if a:", "'text'") + SWEEP + "        a = 1\n",
    "doubling functions": lambda n: (
        GT
        + "@function\ndef f0(x):\n    return x\n"
        + each(30, "@@function\ndef f@(x):\n    return f~(x) + f~(x)\n")
        + each(n, f"def k@(a: F):\n{SWEEP}        a = f30(a)\n")
    ),
    "doubling constants": lambda n: (
        GT + "C0 = (1, 1)\n" + each(n, "C@ = (C~, C~)\n") + STENCIL + f"        b = a * C{min(n, 60)} * C{n}\n"
    ),
    "chained constants": lambda n: (
        GT + "C0 = 1\n" + each(n, "C@ = C~ + 1\n") + each(n // 4, f"def k@(a: F):\n{SWEEP}        a = C{n}\n")
    ),
    "huge number": lambda n: GT + STENCIL + f"        b = a[{'9' * n}, 0, 0] * 9 ** 9 ** 9 ** 9 * (1 << 99999999999)\n",
    "broken lines": lambda n: GT + STENCIL + each(n, "        b = (a +\n"),
    "invalid lines": lambda n: GT + STENCIL + each(n, "        b = = a @\n"),
    "one invalid line": lambda n: GT + STENCIL + "        b" + each(n, " = = a @") + "\n",
    "misplaced lines": lambda n: GT + STENCIL + each(n, "        b = a\n        else: b = @\n"),
    "keywords": lambda n: GT + STENCIL + "        b = a\n" + f"f({each(n, 'k@=1', ', ')})\n",
    "aliases": lambda n: GT + STENCIL + "        b = a * x\n" + each(n, "f(y)\n") + each(n, "x = y\n"),
    "undecided branches": lambda n: (
        GT
        + STENCIL.replace(":\n", ":\n    from __externals__ import A\n", 1)
        + each(n, "        if __INLINED(A > @):\n            b = a\n")
    ),
    "compared constants": lambda n: (
        GT
        + "C = D = 1\n"
        + "C = (C, C)\nD = (D, D)\n" * 80
        + STENCIL
        + each(n, "        if __INLINED(C == D): b = a\n")
    ),
    "comments": lambda n: GT + STENCIL + each(n, "        # @\n") + "        b = a * s\n",
    "one line": lambda n: GT + STENCIL + "        " + each(n, "t@ = a; ") + "\n",
}

DC = "import dace\nimport numpy as np\nN = dace.symbol('N')\nV = dace.float64[N]\n"
PROGRAM = "@dace.program\ndef p(a: V, b: V):\n"
MAP = "    for i in dace.map[0:N]:\n"

DACE: dict[str, Shape] = {
    "programs": lambda n: DC + each(n, "@@dace.program\ndef p@(a: V, b: V, c: V):\n    b[:] = a + 1\n"),
    "launched programs": lambda n: (
        DC + "x = np.zeros(4)\n" + each(n, "@@dace.program\ndef p@(a: V):\n    a[:] = a + 1\np@(x)\n")
    ),
    "launches": lambda n: DC + PROGRAM + "    b[:] = a\n" * 100 + "x = np.zeros(4)\n" + each(n, "p(x, x, c@=1)\n"),
    "statements": lambda n: DC + PROGRAM + each(n, "    b[1:] = a[:-1] + @\n"),
    "statements in a map": lambda n: DC + PROGRAM + MAP + each(n, "        b[i] = b[i] + a[i] * @\n"),
    "races": lambda n: DC + PROGRAM + MAP + each(n, "        b[i + @] = b[i]\n"),
    "maps": lambda n: DC + PROGRAM + each(n, MAP + "        b[0] += a[i + 1]\n"),
    "large maps": lambda n: (
        DC
        + each(
            n,
            "@@dace.program\ndef p@(a: dace.float64[999, 999]):\n"
            "    for i, j in dace.map[0:999, 0:999]:\n        a[i * j % 999, j] = a[j * j % 7, i]\n",
        )
    ),
    "temporaries": lambda n: DC + PROGRAM + "    t0 = a + 1\n" + each(n, "    t@ = t~ + a\n") + f"    b[:] = t{n}\n",
    "views": lambda n: DC + PROGRAM + "    t0 = a[1:]\n" + each(n, "    t@ = t~[::2]\n") + f"    b[0] = t{n}[0]\n",
    "doubling scalars": lambda n: (
        DC + PROGRAM + "    t0 = N\n" + each(n, "    t@ = t~ * t~ + t~\n") + f"    b[t{n}] = a[0]\n"
    ),
    "branches": lambda n: DC + PROGRAM + each(n, "    t@ = @\n    if a[0] > @:\n        b[0] = t@\n"),
    "elifs": lambda n: (
        DC + PROGRAM + "    if a[0] > 0:\n        b[0] = 0\n" + each(n, "    elif a[0] > @:\n        b[0] = @\n")
    ),
    "parameters": lambda n: DC + f"@dace.program\ndef p({each(n, 'a@: V', ', ')}):\n    a1[:] = 0\n",
    "symbols": lambda n: (
        DC
        + each(n, "N@ = dace.symbol('N@')\n")
        + f"@dace.program\ndef p({each(n, 'a@: dace.float64[N@]', ', ')}):\n"
        + each(n, "    a@[0] = 0\n")
    ),
    "dimensions": lambda n: DC + f"@dace.program\ndef p(a: dace.float64[{'N, ' * n}]):\n    a[:] = a + np.sum(a)\n",
    "wide map": lambda n: (
        DC + PROGRAM + f"    for {each(n, 'i@', ', ')} in dace.map[{'0:N, ' * n}]:\n        b[i1] = a[i2]\n"
    ),
    "nested maps": lambda n: DC + PROGRAM + nested(90, "for i@ in dace.map[0:N]:", "b[i1] = a[i2];" * n),
    "sum": lambda n: DC + PROGRAM + "    b[:] = a" + " + a" * n + "\n",
    "long sums": lambda n: DC + PROGRAM + each(n, "    b[:] = a" + " + a" * 400 + "\n"),
    "nested indices": lambda n: (
        DC + "@dace.program\ndef p(a: dace.int64[N]):\n" + each(n, f"    a[0] = {'a[' * 80}0{']' * 80}\n")
    ),
    "nested calls": lambda n: DC + PROGRAM + each(n, f"    b[:] = {'np.maximum(a, abs(' * 40}a{')) ** 2' * 40}\n"),
    "doubling programs": lambda n: (
        DC
        + "@dace.program\ndef f0(a: V):\n    a[:] = a + 1\n"
        + each(n, "@@dace.program\ndef f@(a: V):\n    f~(a)\n    f~(a)\n")
    ),
    "huge numbers": lambda n: (
        DC
        + "@dace.program\ndef p(a: dace.float64[2**62, 2**62], b: V):\n"
        + each(n, "    b[-2**63:2**63 - 1:-1] = a[2**62 + 2**62 - @, ::2**62] << 2**40\n")
    ),
    "unknown calls": lambda n: DC + PROGRAM + each(n, "    t@ = f@(a)\n"),
}

DV = "from devito import *\ng = Grid(shape=(8, 8))\nu = TimeFunction(name='u', grid=g, space_order=2)\n"

DEVITO: dict[str, Shape] = {
    "operators": lambda n: DV + each(n, "op@ = Operator(Eq(u.forward, u + @ * u.laplace))\n"),
    "functions": lambda n: DV + each(n, "def f@():\n    return Operator(Eq(u.forward, u + @ * u.laplace))\n"),
    "launches": lambda n: DV + "op = Operator(Eq(u.forward, u.laplace))\n" + each(n, "op.apply(time_M=1, x@=1)\n"),
    "equations": lambda n: DV + f"op = Operator([{each(n, 'Eq(u.forward, u.dx + @)', ', ')}])\n",
    "doubling terms": lambda n: (
        DV + "e0 = u\n" + each(n, "e@ = e~ * e~ + e~.dx\n") + f"op = Operator(Eq(u.forward, e{min(n, 12)} + e{n}))\n"
    ),
    "derivatives": lambda n: DV + each(n, f"op@ = Operator(Eq(u.forward, u{'.laplace' * 20}))\n"),
    "doubling calls": lambda n: (
        DV + "def f0():\n    return Operator(Eq(u.forward, u))\n" + each(n, "def f@():\n    f~()\n    return f~()\n")
    ),
    "doubling lists": lambda n: (
        DV
        + "e0 = [Eq(u.forward, u)]\n"
        + each(n, "e@ = [e~, e~]\n")
        + f"op = Operator(e{min(n, 60)})\nop2 = Operator(e{n})\n"
    ),
    "doubling text": lambda n: (
        DV + "s = 'ab'\n" + each(n, "s = s + s\nt = f'{s}{s}' * 2**40\n") + "op = Operator(Eq(u.forward, u), name=s)\n"
    ),
    "branches": lambda n: (
        DV + "import sys\n" + each(n, "if sys.argv[@]:\n    e@ = u + @\n") + "op = Operator(Eq(u.forward, e1))\n"
    ),
}

HEAD = "subroutine s(n, a, b)\ninteger, intent(in) :: n\nreal, intent(inout) :: a(n), b(n)\ninteger :: i\n"
END = "end subroutine\n"


def routine(body: str) -> str:
    return HEAD + body + END


def called(number: str, body: str) -> str:
    return routine(body).replace("subroutine s(", f"subroutine s{number}(")


def driver(body: str) -> str:
    return routine(body).replace("subroutine s(", "subroutine driver(")


def with_driver(text: str) -> str:
    """A Fortran shape, and a routine `driver` that calls its last routine, unless it has one."""
    if "subroutine driver" in text:
        return text
    modules, names = re.findall(r"^module (m\d*)$", text, re.M), re.findall(r"subroutine (s\d*)\(", text)
    use = f"use {modules[-1]}\n" if modules else ""
    return text + driver(f"call {names[-1]}(n, a, b)\n").replace("b)\n", f"b)\n{use}", 1)


KERNEL = "real :: t(n)\nt = a\nb = t\n"

FORTRAN: dict[str, Shape] = {
    "routines": lambda n: each(n, called("@", "real :: t(n), u\nt = a\nb = t\n")),
    "module routines": lambda n: (
        "module m\ncontains\n" + each(n, called("@", "real :: t(n)\nt = a\nb = t\n")) + "end module\n"
    ),
    "conditional routines": lambda n: (
        "#define WP 8\n"
        + each(n, called("@", "real(WP) :: t(n), u\n#ifdef C\nt = a\n#else\nt = b\n#endif\nb = t\n"))
        + driver(each(n, "call s@(n, a, b)\n"))
    ),
    "generics": lambda n: (
        "module m\n"
        + each(n, "interface g@\nmodule procedure s@\nend interface\n")
        + "contains\n"
        + each(n, called("@", KERNEL).replace(", intent(in)", ""))
        + "end module\n"
    ),
    "call chain": lambda n: called("0", "b = a\n") + each(n, called("@", "real :: t(n)\nt = a\ncall s~(n, t, b)\n")),
    "call cycle": lambda n: called("0", f"b = a\ncall s{n}(n, b, a)\n") + each(n, called("@", "call s~(n, a, b)\n")),
    "doubling calls": lambda n: (
        called("0", "b = a\n") + each(n, called("@", "real :: t(n)\nt = a\ncall s~(n, t, b)\ncall s~(n - 1, t, a)\n"))
    ),
    "use chain": lambda n: (
        "module m0\nreal :: x\nend module\n"
        + each(n, "module m@\nuse m~\ncontains\n" + called("@", "b = a * x * y\n") + "end module\n")
    ),
    "statements": lambda n: routine(each(n, "b(@) = b(~) + a(@)\n")),
    "statements in a loop": lambda n: routine(
        "real :: t(n)\n!$omp parallel do\ndo i = 1, n\n" + each(n, "t(i + @) = a(i)\nb(i) = t(i)\n") + "end do\n"
    ),
    "loops": lambda n: routine("real :: t(n)\n" + each(n, "do i = @, n\nt(i) = a(i)\nb(i) = t(i - 1)\nend do\n")),
    "locals": lambda n: routine(each(n, "real :: t@(n)\n") + each(n, "t@ = a\n")),
    "branches": lambda n: routine(each(n, "integer :: k@\n") + each(n, "if (a(1) > @) k@ = @\nb(1) = k@\n")),
    "else ifs": lambda n: routine("if (n == 0) then\n" + each(n, "else if (n == @) then\nb(@) = a(1)\n") + "end if\n"),
    "cases": lambda n: routine("select case (n)\n" + each(n, "case (@)\nb(@) = a(1)\n") + "end select\n"),
    "jumps": lambda n: routine(each(min(n, 99_999), "@ if (a(1) > 0) goto 1\nb(@) = 0\n")),
    "returns": lambda n: routine(each(n, "if (n == @) return\nb(@) = a(1)\n")),
    "dummies": lambda n: (
        f"subroutine s({each(n, 'a@', ', &' + chr(10))})\n" + each(n, "real :: a@(9)\n") + each(n, "a@(1) = 0\n") + END
    ),
    "wide call": lambda n: routine(f"call other({'a, ' * n}b)\nb = max({'a, ' * n}b)\n"),
    "calls": lambda n: called("0", "b = a\n") + routine(each(n, "call s0(n, a, b)\ncall other@(a)\n")),
    "calls of one kernel": lambda n: called("0", KERNEL) + driver(each(n, "call s0(n + @, a, b)\n")),
    "calls of many kernels": lambda n: each(n, called("@", KERNEL)) + driver(each(n, "call s@(n, a, b)\n")),
    "parallel calls": lambda n: (
        called("0", KERNEL) + driver(each(n, "!$omp parallel do\ndo i = 1, n\ncall s0(n, a, b)\nend do\n"))
    ),
    "calls in a kernel": lambda n: called("0", KERNEL) + routine(each(n, "call s0(n + @, a, b)\n")),
    "unused dummies": lambda n: (
        each(n, "subroutine s@(n, a, b)\ninteger :: n\nreal :: a(n), b(n), u\nb = 0\n" + END)
        + driver(each(n, "call s@(n, a, b)\n"))
    ),
    "unused locals": lambda n: routine(each(n, "real :: t@\n") + "b = a\n"),
    "nested loops": lambda n: routine(each(n, "do i@ = 1, n\n") + "b(i1) = a(1)\n" + "end do\n" * n),
    "deep nests": lambda n: routine(each(n, each(100, "do i@ = i~, n\n") + "b(i100) = a(i99)\n" + "end do\n" * 100)),
    "nested ifs": lambda n: routine("if (n > 0) then\n" * n + "b = a\n" + "end if\n" * n),
    "sum": lambda n: routine("b = a" + " + a" * n + "\n"),
    "powers": lambda n: routine("b = a" + " ** a" * n + "\n"),
    "brackets": lambda n: routine(f"b = {'(' * n}a{')' * n}\n"),
    "nested indices": lambda n: routine(f"b(1) = {'a(' * n}1{')' * n}\n"),
    "components": lambda n: routine("b = x" + "%y" * n + "\n"),
    "nested types": lambda n: routine(f"{'type(' * n}x{')' * n} :: y\n"),
    "wide declaration": lambda n: routine(f"real :: {each(n, 't@', ', ')}\n"),
    "many components": lambda n: routine(each(n, "x%y@ = a(1)\n")),
    "broken directive": lambda n: routine("!$omp parallel do" + each(n, " private(a@)) (") + "\n" + "b(1) = a(1)\n"),
    "broken directives": lambda n: routine(("!$acc loop" + each(500, " gang ) (,:") + "\nb(1) = a(1)\n") * n),
    "keywords": lambda n: routine("module " * n + "\ncall other\n"),
    "open comments": lambda n: routine("/* " * n + "\n"),
    "parallel loops": lambda n: routine(each(n, "!$omp parallel do\ndo i = 2, n\nb(i) = b(i - 1)\nend do\n")),
    "labels": lambda n: routine(each(min(n, 99_999), "if (a(1) > 0) goto @\nb(1) = 0\n@ continue\n")),
    "constructor": lambda n: routine(f"b = [{'1.0, ' * n}2.0]\n"),
    "open brackets": lambda n: routine("b = " + "(/ a, [" * n + "\n"),
    "broken lines": lambda n: routine(each(n, "b(@ = + * a)) (\n")),
    "one line": lambda n: routine(each(n, "real :: t@(n); ") + "\n"),
    "doubling integers": lambda n: routine("i = n\n" + each(n, "i = i * i + i\nb(i) = a(1)\n")),
    "doubling constants": lambda n: routine(
        "integer, parameter :: c0 = 2\n" + each(n, "integer, parameter :: c@ = c~ * c~ - c~\nreal :: t@(c@)\n")
    ),
    "doubling statement functions": lambda n: routine(
        "f0(x) = x\n" + each(40, "f@(x) = f~(x) + f~(x)\n") + each(n, "b(1) = f40(a(1))\n")
    ),
    "doubling macros": lambda n: "#define M0 a\n" + each(40, "#define M@ M~+M~\n") + routine(each(n, "b = M40\n")),
    "large macros": lambda n: "#define M0 b = a;\n" + each(12, "#define M@ M~ M~\n") + routine(each(n, "M12\n")),
    "empty macros": lambda n: (
        "#define M0\n" + each(40, "#define M@ M~ M~\n") + routine(each(n, "#if M40 1\nb = a M40\n#endif\n"))
    ),
    "macro arguments": lambda n: "#define F(x) x+x\n" + routine(f"b = {'F(' * n}a{')' * n}\n"),
    "conditions": lambda n: routine(each(n, "#ifdef C@\nb = a\n#endif\n")).replace("a, b)", "a, b, c)"),
    "nested conditions": lambda n: routine(each(n, "#if C@ > 1\n") + "b = a\n" + "#endif\n" * n),
    "own includes": lambda n: routine(each(n, '#include "source.F90"\n')),
    "missing includes": lambda n: routine(each(n, '#include "none@.h"\n')),
    "huge numbers": lambda n: routine(
        f"real :: t(-9223372036854775807:9223372036854775807, 2**62)\nt({'9' * n}, 9**9**9**9) = 1e{'9' * n}\n"
    ),
}

SKEL = "lang: C\nprocs: 4\ngroup: g\n"
VARIABLE = "  - {name: v@, type: double, global-dims: [64, 64], decomp-procs: [2, 2]}\n"

MODELS: dict[str, Shape] = {
    "variables": lambda n: SKEL + "variables:\n" + each(n, VARIABLE),
    "same names": lambda n: SKEL + "variables:\n" + VARIABLE * n,
    "unknown keys": lambda n: SKEL + "variables: []\n" + each(n, "key@: 1\n"),
    "same blocks": lambda n: (
        SKEL + "variables:\n  - {name: v, type: double, dims: [4], decomposition: [" + "[[0, 3]], " * n + "]}\n"
    ),
    "brackets": lambda n: SKEL + "variables: " + "[" * n,
    "aliases": lambda n: SKEL + "a0: &a0 [x]\n" + each(n, "a@: &a@ [*a~, *a~]\n") + f"variables: *a{n}\n",
}

# The shapes of each language, and the name of its file.
LANGUAGES = {
    "gtscript": (GTSCRIPT, "source.py"),
    "dace": (DACE, "source.py"),
    "devito": (DEVITO, "source.py"),
    "fortran": (FORTRAN, "source.F90"),
    "skel": (MODELS, "source.yaml"),
}


def filled(shape: Shape, size: int) -> str:
    """The shape at a little under `size` bytes."""
    count = 64
    for _ in range(12):
        text = shape(count)
        if 0.9 * size <= len(text) <= size:
            break
        count = max(1, min(count * 30, int(count * 0.97 * size / len(text))))
    return text
