"""Time a 3-D acoustic wave on `cpu`, beside Devito with OpenMP, in turns."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

SCRIPT = """
import numpy as np
from devito import Eq, Function, Grid, Operator, TimeFunction, configuration, solve

configuration["log-level"] = "ERROR"
grid = Grid(shape=({points},) * 3, extent=(10.0 * ({points} - 1),) * 3, dtype=np.{dtype})
u = TimeFunction(name="u", grid=grid, time_order=2, space_order={order})
m = Function(name="m", grid=grid)
damp = Function(name="damp", grid=grid)
op = Operator(Eq(u.forward, solve(m * u.dt2 - u.laplace + damp * u.dt, u.forward)), language="openmp")
"""
# The points a side, the order in space, the type and the steps.
CASES = [(256, 8, "float32", 20), (256, 4, "float32", 20), (128, 16, "float32", 40), (160, 8, "float64", 20)]
RANGES = {"u": (-1.0, 1.0), "m": (0.25, 0.45), "damp": (0.0, 0.1)}
REPEAT = 3
MOST = 1.25


def compare(haloscope: str, folder: Path, script: str, steps: int, rounds: int) -> tuple[float, float]:
    """The median milliseconds of haloscope and of Devito. Each times only its kernel."""
    scope: dict[str, Any] = {}
    exec(script, scope)
    (folder / "wave.py").write_text(script)
    command = [haloscope, "run", f"{folder}/wave.py", "--executor=cpu", "--format=json", f"--repeat={REPEAT}"]
    command += [f"--arg=time_M={steps}", "--arg=dt=1.0", f"--out={folder}/out"]
    for name, (low, high) in RANGES.items():
        scope[name].data[:] = np.random.default_rng(0).uniform(low, high, scope[name].shape)
        np.save(folder / f"{name}.npy", np.array(scope[name].data))
        command.append(f"--arg={name}={folder}/{name}.npy")
    start = np.array(scope["u"].data)
    ours, theirs = [], []
    for _ in range(rounds):
        ours.append(json.loads(subprocess.check_output(command))["median_ms"])
        for _ in range(REPEAT):
            scope["u"].data[:] = start
            sections = scope["op"].apply(time_M=steps, dt=1.0).values()
            theirs.append(1e3 * sum(section.time for section in sections))
    expected = np.array(scope["u"].data)
    if not np.allclose(np.load(folder / "out/u.npy"), expected, 0, 1e-3 * np.abs(expected).max()):
        sys.exit("the two results differ")
    return statistics.median(ours), statistics.median(theirs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--haloscope", default="target/release/haloscope")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    ratios = []
    for points, order, dtype, steps in CASES:
        with tempfile.TemporaryDirectory() as folder:
            script = SCRIPT.format(points=points, order=order, dtype=dtype)
            own, peer = compare(args.haloscope, Path(folder), script, steps, args.rounds)
        ratios.append(own / peer)
        case = f"{points}³ {dtype}, order {order}, {steps} steps"
        print(f"{case}: haloscope {own:.0f} ms, Devito {peer:.0f} ms, ratio {ratios[-1]:.2f}", flush=True)
    return int(max(ratios) > MOST)


if __name__ == "__main__":
    sys.exit(main())
