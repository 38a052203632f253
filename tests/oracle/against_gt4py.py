"""Hold haloscope against GT4Py on random stencils: the same verdict, the same facts and the same results.

Usage: against_gt4py.py HALOSCOPE FIRST_SEED END_SEED
"""

import collections
import importlib.util
import json
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
from generator import Generator
from gt4py.cartesian import gtscript

DOMAIN = (7, 6, 6)
HALO = 8
SCALARS = {"alpha": 0.75, "mode": 1}
# The errors that haloscope raises on purpose in stencils that GT4Py builds.
STRICTER = ("inside the `if` or region that writes it", "the temporary `")


def haloscope(*arguments):
    done = subprocess.run([sys.argv[1], *map(str, arguments), "--format", "json"], capture_output=True, check=False)
    assert done.returncode in (0, 1), done.stderr.decode()
    return json.loads(done.stdout)


def build(path, backend, externals):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    externals = {**externals, "edge": gtscript.I[0] + externals["edge"]}
    settings = {"root_path": str(path.parent)}
    return gtscript.stencil(backend, module.kernel, externals=externals, format_source=False, cache_settings=settings)


def compare_facts(stencil, kernel):
    assert kernel["complete"], kernel["unresolved"]
    assert kernel["min_k_size"] == stencil.domain_info.min_sequential_axis_size, "min_k_size differs"
    for name, info in stencil.field_info.items():
        ours = [kernel["fields"][name][key] for key in ("access", "boundary", "axes", "data_dims", "dtype")]
        boundary = [list(pair) for pair in info.boundary]
        theirs = [info.access.name.lower(), boundary, list(info.axes), list(info.data_dims), info.dtype.name]
        assert ours == theirs, f"{name} is {ours}, and GT4Py says {theirs}"
    for name, info in stencil.parameter_info.items():
        assert kernel["parameters"][name]["access"] == info.access.name.lower(), f"the access of {name} differs"


def random_arrays(stencil, seed):
    rng = np.random.default_rng(seed)
    arrays = {}
    for name, info in stencil.field_info.items():
        shape = [DOMAIN["IJK".index(axis)] + 2 * HALO for axis in info.axes] + list(info.data_dims)
        values = {"f": rng.uniform(-1, 1, shape), "i": rng.integers(-4, 5, shape), "b": rng.random(shape) < 0.5}
        arrays[name] = values[info.dtype.kind].astype(info.dtype)
    return arrays


def result_of(stencil, inputs):
    arrays = {name: array.copy() for name, array in inputs.items()}
    infos = stencil.field_info.items()
    origins = {name: (HALO,) * len(info.axes) + (0,) * len(info.data_dims) for name, info in infos}
    # A read of an unwritten cell can go unreported, and gives 0 in haloscope.
    with mock.patch("numpy.empty", np.zeros):
        stencil(**arrays, **SCALARS, origin=origins, domain=DOMAIN)
    return arrays


def overruns(stencil, inputs):
    try:
        result_of(stencil, inputs)
    except (IndexError, ValueError):
        return True
    return False


def differing_results(path, flags, stencil, seed):
    """The fields on which haloscope and GT4Py differ; None if both stop at an overrun."""
    inputs = random_arrays(stencil, seed)
    for name, array in inputs.items():
        np.save(path.parent / f"{name}.npy", array)
    values = {name: path.parent / f"{name}.npy" for name in inputs} | SCALARS
    flags = [*flags, *(f"--arg={name}={value}" for name, value in values.items()), "--out", path.parent / "out"]
    flags += ["--domain", ",".join(map(str, DOMAIN)), "--origin", f"{HALO},{HALO},{HALO}"]
    report = haloscope("run", path, *flags, "--executor", "cpu", "--verify", "--rtol=1e-6", "--atol=1e-6")
    if "outputs" not in report:
        assert report["diagnostics"][0]["code"] == "out-of-bounds" and overruns(stencil, inputs), report
        return None
    assert not any(comparison["mismatches"] for comparison in report["comparisons"]), "cpu and interp differ"
    ours = {name: np.load(path.parent / "out" / f"{name}.npy") for name in report["outputs"]}
    theirs = result_of(stencil, inputs)
    return [name for name in inputs if not np.allclose(ours.get(name, inputs[name]), theirs[name], 1e-5, 1e-5)]


def check(seed, folder):
    generator = Generator(seed)
    path = folder / f"seed_{seed}.py"
    path.write_text(generator.source())
    flags = [f"-Dwide={generator.externals['wide']}", f"-Dedge=I[0]+{generator.externals['edge']}"]
    findings = haloscope("check", path, *flags)["diagnostics"]
    errors = [finding["message"] for finding in findings if finding["severity"] == "error"]
    uninitialized = [finding["message"] for finding in findings if finding["code"] == "uninitialized-read"]
    try:
        with warnings.catch_warnings(record=True) as doubts:
            warnings.simplefilter("always")
            stencil = build(path, generator.backend, generator.externals)
    except Exception as refusal:
        is_foreseen = errors or any("before its first assignment" in message for message in uninitialized)
        # A backend also trips over a temporary that is read at an offset where it can have no value.
        is_foreseen = is_foreseen or uninitialized and "No offset write capabilities" in str(refusal)
        assert is_foreseen, f"no error, but GT4Py refuses it: {refusal!r:.300}"
        return "refused by both"
    assert all(any(kind in error for kind in STRICTER) for error in errors), f"GT4Py accepts it, but: {errors}"
    compare_facts(stencil, haloscope("inspect", path, *flags)["kernels"][0])
    if errors or uninitialized:
        return "same facts, no defined result"
    differing = differing_results(path, flags, stencil, seed)
    if differing is None:
        return "same facts, and both stop at an overrun"
    if differing and any("may be uninitialized" in str(doubt.message) for doubt in doubts):
        return "same facts, other results where only GT4Py warns of an unwritten read"
    assert not differing, f"the results differ in {differing}"
    return "same facts and results"


def main():
    warnings.simplefilter("ignore")
    sys.dont_write_bytecode = True
    outcomes = collections.Counter()
    for seed in range(int(sys.argv[2]), int(sys.argv[3])):
        with tempfile.TemporaryDirectory() as folder:
            try:
                outcomes[check(seed, Path(folder))] += 1
            except AssertionError as difference:
                outcomes["different"] += 1
                print(f"seed {seed}: {difference}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    return 1 if outcomes["different"] else 0


if __name__ == "__main__":
    sys.exit(main())
