"""Run DaCe programs on each executor, and hold the results against the same functions run by Python with NumPy.

Usage: against_numpy.py HALOSCOPE EXECUTOR[,…] [FILE…]
With files of its own, a program that cannot be run is counted, and is no failure.
"""

import collections
import json
import runpy
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

import dace
import numpy as np
import sympy
from dace.frontend.python.parser import DaceProgram

OWN = Path(__file__).with_name("dace_programs.py")


def size_of(symbol):
    return 7 + zlib.crc32(symbol.encode()) % 6


def in_python(program):
    """The plain function, which sees numbers in place of the symbols that its arguments imply."""
    function, names = program.f, program.f.__globals__

    def call(*arguments, **symbols):
        for annotation, argument in zip(function.__annotations__.values(), arguments, strict=False):
            if isinstance(annotation, dace.data.Array):
                for size, actual in zip(annotation.shape, argument.shape, strict=True):
                    for symbol in getattr(size, "free_symbols", ()):
                        if symbol.name not in symbols and len(size.free_symbols) == 1:
                            symbols[symbol.name] = int(sympy.solve(size - actual, symbol)[0])
        before = dict(names)
        names.update(symbols)
        try:
            return function(*arguments)
        finally:
            names.update(before)

    return call


def draw(annotation, symbols, random):
    is_array = isinstance(annotation, dace.data.Array)
    dtype = np.dtype((annotation.dtype if is_array else annotation).type)
    shape = [int(dace.symbolic.evaluate(size, symbols)) for size in annotation.shape] if is_array else ()
    if dtype.kind == "u" and is_array:
        return random.integers(1, np.iinfo(dtype).max, shape, dtype)
    if dtype.kind in "iu":
        return random.integers(-9 if is_array else 2, 9 if is_array else 4, shape).astype(dtype)
    return random.random(shape) < 0.5 if dtype.kind == "b" else (random.random(shape) + 0.1).astype(dtype)


def compare(path, program, symbols, folder):
    random = np.random.default_rng(0)
    inputs = {name: draw(annotation, symbols, random) for name, annotation in program.f.__annotations__.items()}
    command = [sys.argv[1], "run", path, "--kernel", program.f.__name__, "--format", "json", "--repeat", "1"]
    for name, value in inputs.items():
        np.save(folder / f"{name}.npy", value)
        command.append(f"--arg={name}={folder / name}.npy")
    command += [f"-D{name}={value}" for name, value in symbols.items() if name not in inputs]
    expected = None
    for executor in sys.argv[2].split(","):
        done = subprocess.run(
            [*command, "--executor", executor, "--out", folder / executor], capture_output=True, check=False
        )
        if done.returncode:
            found = json.loads(done.stdout)["diagnostics"][0]
            return found["code"], f"line {found['line']}: {found['message']}"
        if expected is None:
            expected = {name: value.copy() if value.ndim else value[()] for name, value in inputs.items()}
            with np.errstate(all="ignore"):
                result = in_python(program)(*expected.values(), **symbols)
            if isinstance(result, tuple):
                expected |= {f"__return_{at}": value for at, value in enumerate(result)}
            elif result is not None:
                expected["__return"] = result
        for name, value in expected.items():
            file = folder / executor / f"{name}.npy"
            actual, wanted = np.atleast_1d(np.load(file) if file.exists() else inputs[name], value)
            tolerance = 1e-4 if actual.dtype == np.float32 else 1e-9
            is_close = actual.shape == wanted.shape and (
                np.allclose(actual, wanted, tolerance, tolerance, equal_nan=True)
                if actual.dtype.kind == "f"
                else np.array_equal(actual, wanted)
            )
            if not is_close:
                return "different", f"`{name}` on {executor}"
    return "equal", ""


def main():
    outcomes = collections.Counter()
    for path in sys.argv[3:] or [OWN]:
        names = runpy.run_path(str(path))
        symbols = {own.name: size_of(own.name) for own in names.values() if isinstance(own, dace.symbol)}
        programs = {name: own for name, own in names.items() if isinstance(own, DaceProgram)}
        for program in programs.values():
            program.f.__globals__.update(names | {name: in_python(own) for name, own in programs.items()})
        for name, program in programs.items():
            with tempfile.TemporaryDirectory() as folder:
                outcome, detail = compare(path, program, symbols, Path(folder))
            outcomes[outcome] += 1
            if detail:
                print(f"{Path(path).name} {name}: {outcome}, {detail}", flush=True)
    print(dict(outcomes))
    return not outcomes["equal"] or bool(set(outcomes) - {"equal", *["not-runnable"] * (len(sys.argv) > 3)})


sys.exit(main())
