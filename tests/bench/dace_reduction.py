"""Time a sum over five of an array's nine dimensions on `cpu`, beside DaCe with OpenMP, in turns."""

import argparse
import importlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import dace  # type: ignore[import-untyped]
import numpy as np

PROGRAM = """
import dace  # type: ignore[import-untyped]

N, M, K, L, X, Y, Z, W, U = (dace.symbol(name) for name in "NMKLXYZWU")


@dace.program
def nested_sum(terms: dace.uint64[N, M, K, L, X, Y, Z, W, U], totals: dace.uint64[N, M, K, L]):
    for n, m, k, l in dace.map[5 : N - 5, 0:M, 7 : K - 1, 0:L]:
        for x, y, z, w, u in dace.map[0:X, 0:Y, 1:Z, 2 : W - 2, 0:U]:
            totals[n, m, k, l] += terms[n, m, k, l, x, y, z, w, u]
"""
# With short rows, and with long ones.
SHAPES = [(22, 6, 20, 10, 4, 4, 4, 8, 3), (18, 4, 16, 4, 4, 4, 4, 8, 32)]
REPEAT = 10


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--haloscope", default="target/release/haloscope")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    ratios = []
    with tempfile.TemporaryDirectory() as name, dace.config.set_temporary("default_build_folder", value=name):
        folder = Path(name)
        (folder / "nested.py").write_text(PROGRAM)
        sys.path.insert(0, name)
        compiled = importlib.import_module("nested").nested_sum.compile()
        for shape in SHAPES:
            terms = np.random.default_rng(0).integers(0, 2**56, shape, np.uint64)
            np.save(folder / "terms.npy", terms)
            np.save(folder / "totals.npy", np.zeros(shape[:4], np.uint64))
            command = [args.haloscope, "run", f"{name}/nested.py", "--executor=cpu", "--format=json"]
            command += [f"--arg={array}={name}/{array}.npy" for array in ("terms", "totals")]
            command += [f"--repeat={REPEAT}", f"--out={name}/out"]
            ours, theirs = [], []
            for _ in range(args.rounds):
                ours.append(json.loads(subprocess.check_output(command))["median_ms"])
                for _ in range(REPEAT):
                    totals = np.zeros(shape[:4], np.uint64)
                    started = time.perf_counter()
                    compiled(terms=terms, totals=totals, **dict(zip("NMKLXYZWU", shape, strict=True)))
                    theirs.append(1e3 * (time.perf_counter() - started))
                if not np.array_equal(np.load(folder / "out/totals.npy"), totals):
                    sys.exit("the two results differ")
            own, peer = statistics.median(ours), statistics.median(theirs)
            ratios.append(own / peer)
            print(f"{shape}: haloscope {own:.1f} ms, DaCe {peer:.1f} ms, ratio {ratios[-1]:.2f}", flush=True)
    return int(max(ratios) > 1)


if __name__ == "__main__":
    sys.exit(main())
