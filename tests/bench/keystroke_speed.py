"""Time keystroke to diagnostics in `haloscope server`, beside `ruff server`, in turns."""

import argparse
import itertools
import json
import os
import statistics
import sys
from pathlib import Path

from lsp_client import Client
from typist import keystrokes

# So many keystrokes go to one server before the next has its turn, so that all meet the same load.
TURN = 25


class Session:
    def __init__(self, command: list[str], folder: Path, path: Path, seed: int) -> None:
        self.name = f"{Path(command[0]).name} on {path.name}"
        self.client, self.path, self.keys = Client(command, folder), path, keystrokes(path, seed)
        self.seconds: list[float] = []
        self.answers: set[str] = set()
        self.client.open(path)
        self.client.diagnostics(path)

    def take_turn(self) -> None:
        for key in itertools.islice(self.keys, TURN):
            found, seconds = self.client.press(self.path, key)
            self.seconds.append(seconds)
            self.answers.add(json.dumps(found))

    def percentile(self, percent: int) -> float:
        return statistics.quantiles(self.seconds, n=100)[percent - 1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that holds PyFV3, NDSL-2024 and dwarf-p-cloudsc")
    parser.add_argument("--haloscope", default="target/release/haloscope")
    parser.add_argument("--tools", default=".venv/bin", help="the folder that holds Ruff")
    parser.add_argument("--keystrokes", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    model, library, cloudsc = (args.corpus.resolve() / name for name in ("PyFV3", "NDSL-2024", "dwarf-p-cloudsc"))
    stencils, routine = model / "pyFV3/stencils/d_sw.py", cloudsc / "src/cloudsc_fortran/cloudsc.F90"
    os.environ["PYTHONPATH"] = str(library)
    ours = [args.haloscope, "server"]
    ruff = Session([f"{args.tools}/ruff", "server"], model, stencils, args.seed)
    # Each with the largest ratio to Ruff that passes.
    limits = {
        ruff: 1.0,
        Session(ours, model, stencils, args.seed): 3.0,
        Session(ours, cloudsc, routine, args.seed): 10.0,
    }
    for _ in range(args.keystrokes // TURN):
        for session in limits:
            session.take_turn()
    for session in limits:
        session.client.close()
        print(
            f"{session.name}: median {session.percentile(50) * 1e3:.1f} ms, "
            f"95th percentile {session.percentile(95) * 1e3:.1f} ms, "
            f"ratio {session.percentile(95) / ruff.percentile(95):.2f}, {len(session.answers)} distinct answers"
        )
    return 0 if all(session.percentile(95) <= limit * ruff.percentile(95) for session, limit in limits.items()) else 1


if __name__ == "__main__":
    sys.exit(main())
