"""Hold haloscope against Devito on random operators: the same footprints, verdicts on launches, and results.

Usage: against_devito.py HALOSCOPE FIRST_SEED END_SEED [EXECUTOR,…]
"""

import collections
import contextlib
import json
import re
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
from devito import configuration
from devito.ir.equations import lower_exprs
from devito.symbolics import retrieve_indexed
from devito_scripts import Script

# What Devito says as it refuses a launch, and the rules that may say the same.
REFUSALS = {
    "Unrecognized argument": {"unknown-argument"},
    "No value found|NoneType": {"missing-argument"},
    "OOB detected": {"out-of-bounds", "invalid-range", "shape-mismatch", "time-size-mismatch"},
    "Illegal block size|modulo by zero": {"invalid-block-size", "invalid-range"},
    "Illegal": {"invalid-range"},
    "Expected `time_size": {"time-size-mismatch"},
    "incompatible|unique value|zip|Shape": {"shape-mismatch", "time-size-mismatch", "out-of-bounds"},
}
# Which loops get blocks is a heuristic of Devito's, and it refuses some launches that would touch nothing wrong.
OVERCAUTIOUS = "Unrecognized argument `.0_blk|OOB|Illegal (block|._M)|time_M=|key time_M"


def haloscope(*arguments):
    done = subprocess.run([sys.argv[1], *map(str, arguments), "--format", "json"], capture_output=True, check=False)
    assert done.returncode in (0, 1), done.stderr.decode()
    return json.loads(done.stdout)


def accesses(equations):
    """For each dense equation, each access as its function, whether it writes, and its dimension and offset by axis."""
    for equation in (lower_exprs(own.evaluate) for own in equations if hasattr(own, "lhs")):
        found = []
        for access, writes in [(equation.lhs, True), *((own, False) for own in retrieve_indexed(equation.rhs))]:
            indices = []
            for index, halo in zip(access.indices, access.function._size_nodomain.left, strict=True):
                (dimension,) = index.free_symbols or [None]
                indices.append((dimension, int(index - (dimension or 0) - halo)))
            found.append((access.function, writes, indices))
        yield found + [(found[0][0], False, found[0][2])] * equation.is_Reduction


def compare_facts(equations, kernel):
    kinds, boundaries = collections.defaultdict(set), {}
    for function, writes, indices in (own for found in accesses(equations) for own in found):
        kinds[function].add("write" if writes else "read")
        sides = boundaries.setdefault(function, [[0, 0] for _ in indices])
        for pair, (dimension, offset) in zip(sides, indices, strict=True):
            pair[:] = [max(pair[0], -offset), max(pair[1], offset)] if dimension is not None else pair
    for sparse in (own for own in equations if not hasattr(own, "lhs")):
        kinds[sparse.expr.function].add("read")
    for function, boundary in boundaries.items():
        ours = [kernel["fields"][function.name][key] for key in ("access", "boundary", "axes", "dtype")]
        axes = [dimension.name for dimension in function.dimensions]
        theirs = ["_".join(sorted(kinds[function])), boundary, axes, np.dtype(function.dtype).name]
        is_interpolated = function.name == "u" and "rec" in kernel["fields"]
        assert ours == theirs or is_interpolated, f"{function.name} is {ours}, and Devito says {theirs}"
    assert {name for name in kernel["fields"] if not name.startswith("rec")} == {own.name for own in boundaries}


def points(dimension, values):
    """The values that Devito's loops give a dimension."""
    first, last = values[dimension.root.min_name], values[dimension.root.max_name]
    if dimension.is_Sub:
        left, right = (side.value for side in dimension.thickness)
        if dimension.local:
            first, last = (first, first + left - 1) if right is None else (last - right + 1, last)
        else:
            first, last = first + left, last - right
    if dimension.is_Conditional:
        return [point // dimension.factor for point in range(first, last + 1) if point % dimension.factor == 0]
    return range(first, last + 1)


def overruns(equations, values):
    """Whether any access, at any point, leaves the array that Devito is about to pass."""
    for found in accesses(equations):
        dimensions = {dimension for _, _, indices in found for dimension, _ in indices} - {None}
        ranges = {dimension: points(dimension, values) for dimension in dimensions}
        for guard in (own for own in dimensions if own.is_Conditional and own.parent in ranges):
            ranges[guard.parent] = [point * guard.factor for point in ranges[guard]]
        for function, _, indices in found if all(ranges.values()) else []:
            sizes = values[function.name]._obj.underlying_array.shape
            for (dimension, offset), halo, size in zip(indices, function._size_nodomain.left, sizes, strict=True):
                steps = [0] if dimension is None else [] if dimension.is_Stepping else ranges[dimension]
                if any(not 0 <= point + offset + halo < size for point in steps):
                    return True
    return False


def stricter_rules(equations, given, values):
    """The rules that docs/devito.md lists as stricter, as far as they apply to a launch that Devito accepts."""
    unshrunk, rules = dict(values), set()
    for axis in (own for own in "xyz" if f"{own}_m" in values):
        size = values[f"{axis}_size"]
        if f"{axis}_m" not in given:
            unshrunk[f"{axis}_m"] = 0
        if f"{axis}_M" not in given and axis not in given:
            unshrunk[f"{axis}_M"] = size - 1
        if given.get(f"{axis}_m", 0) >= size or given.get(f"{axis}_M", given.get(axis, 0)) < -size:
            return {"invalid-range"}
    if any(value <= 0 for name, value in given.items() if "_blk" in name):
        rules.add("invalid-block-size")
    if (values.get("time_M") or 0) < values.get("time_m", 0) - 1 and "time_M" in values:
        rules.add("invalid-range")
    return rules | ({"out-of-bounds"} if overruns(equations, unshrunk) else set())


def compare_verdict(scope, launch, findings):
    given = eval(f"dict({launch})", scope)
    errors = {finding["code"] for finding in findings if finding["severity"] == "error"}
    try:
        values = scope["op"].arguments(**given)
    except Exception as refusal:
        rules = next((rules for text, rules in REFUSALS.items() if re.search(text, str(refusal))), None)
        assert rules, f"Devito fails in a new way on {launch}: {refusal!r}"
        assert errors & rules or re.search(OVERCAUTIOUS, str(refusal)), f"{launch}: {errors}, but Devito: {refusal}"
        if errors:
            return "launches refused by both"
        return compare_leniency(scope, given, f"{launch}: {refusal}")
    expected = stricter_rules(scope["equations"], given, values)
    assert errors == expected, f"{launch}: {[finding['message'] for finding in findings]}, but expected {expected}"
    return "launches refused as documented" if errors else "launches accepted by both"


def compare_leniency(scope, given, refusal):
    """With Devito's own checks switched off, a launch that only haloscope accepts must stay inside its arrays."""
    op = scope["op"]
    checked = {type(own) for own in (*op.parameters, *op.dimensions) if hasattr(own, "_arg_check")}
    with contextlib.ExitStack() as patches:
        for kind in checked:
            patches.enter_context(mock.patch.object(kind, "_arg_check", lambda *_, **__: None))
        known = {name: value for name, value in given.items() if name in op._known_arguments}
        try:
            values = op.arguments(**known)
        except Exception:
            assert re.search("time_M=|key time_M", refusal), refusal
            return "launches refused by Devito alone"
    assert not stricter_rules(scope["equations"], known, values), refusal
    return "launches refused by Devito alone"


def compare_results(path, scope, launch, seed):
    op, rng, flags = scope["op"], np.random.default_rng(seed), []
    functions = {own.name: own for own in op.input if own.is_DiscreteFunction}
    for function in functions.values():
        function.data[:] = rng.uniform(-1, 1, function.shape)
        np.save(path.parent / f"{function.name}.npy", np.array(function.data))
        flags.append(f"--arg={function.name}={path.parent / function.name}.npy")
    given = eval(f"dict({launch})", scope)
    flags += [f"--arg={name}={value}" for name, value in given.items()]
    op.apply(**given)
    for executor in sys.argv[4].split(",") if len(sys.argv) > 4 else ["interp"]:
        out = path.parent / executor
        report = haloscope("run", path, "--kernel=op", *flags, "--executor", executor, "--repeat=1", "--out", out)
        assert set(report.get("outputs", [])) == {own.name for own in op.writes} & set(functions), report
        for name in report["outputs"]:
            ours, theirs = np.load(out / f"{name}.npy"), np.array(functions[name].data)
            assert np.allclose(ours, theirs, 0, 1e-5 * np.abs(theirs).max()), f"{name} differs on {executor}"


def check(seed, folder, outcomes):
    script, path, scope = Script(seed), folder / "script.py", {}
    path.write_text(script.source() + "".join(f"op.apply({launch})\n" for launch in script.launches))
    findings, first_launch = haloscope("check", path)["diagnostics"], script.source().count("\n") + 1
    errors = [own["message"] for own in findings if own["line"] < first_launch and own["severity"] == "error"]
    (kernel,) = haloscope("inspect", path)["kernels"]
    try:
        exec(script.source(), scope)
    except Exception:
        outcomes["operators that Devito does not build"] += 1
        return
    assert not errors, f"Devito builds it, but: {errors}"
    if not kernel["complete"]:
        assert all("staggered differently" in cause for cause in kernel["unresolved"]), kernel["unresolved"]
        outcomes["operators left incomplete"] += 1
        return
    compare_facts(scope["equations"], kernel)
    outcomes["operators with the same footprints"] += 1
    verdicts = [
        compare_verdict(scope, launch, [own for own in findings if own["line"] == line])
        for line, launch in enumerate(script.launches, first_launch)
    ]
    outcomes.update(verdicts)
    pairs = zip(script.launches, verdicts, strict=True)
    plain = [launch for launch, verdict in pairs if "accepted" in verdict and not re.search("other|np", launch)]
    if plain and "rec" not in scope:
        compare_results(path, scope, plain[0], seed)
        outcomes["runs with the same results"] += 1


def main():
    warnings.simplefilter("ignore")
    configuration["log-level"] = "ERROR"
    outcomes = collections.Counter()
    for seed in range(int(sys.argv[2]), int(sys.argv[3])):
        with tempfile.TemporaryDirectory() as folder:
            try:
                check(seed, Path(folder), outcomes)
            except AssertionError as difference:
                outcomes["differences"] += 1
                print(f"seed {seed}: {difference}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in sorted(outcomes.items())))
    return 1 if outcomes["differences"] else 0


if __name__ == "__main__":
    sys.exit(main())
