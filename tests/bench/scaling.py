"""Show that `check` takes linear time and memory, for one file and for a workspace of each language."""

import argparse
import json
import re
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from usage import Usage, measured

EXAMPLES = Path(__file__).parents[2] / "examples"
# The usual file has so many copies of an example's kernels, and the usual workspace so many files of a few copies.
COPIES, FILES, COPIES_IN_A_WORKSPACE = 100, 100, 3
MAX_RATIO = 15.0


class Language(NamedTuple):
    example: str
    # The text from here on is copied, with a number after each of the names.
    start: str
    names: str


LANGUAGES = {
    "GTScript": Language(
        "diffusion/stencils.py", "@gtscript.function", "laplacian|diffuse|hydrostatic_pressure|sponge"
    ),
    "DaCe": Language("dace/heat.py", "@dace.program", "relax|simulate|plate|warmth"),
    "Devito": Language("wave/acoustic.py", "update =", "update|wave"),
    "Fortran": Language("physics/mixing.F90", "module mixing", "mixing|mix"),
    "skel": Language("layout/restart.yaml", "  - {name: /run/dt", "dt|phi|height"),
}


def source(language: Language, numbers: range) -> str:
    head, start, rest = (EXAMPLES / language.example).read_text().partition(language.start)
    return head + "".join(re.sub(rf"\b({language.names})\b", rf"\1_{number}", start + rest) for number in numbers)


def typical(haloscope: str, language: Language, files: int, copies: int, rounds: int) -> Usage:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model_types.py").write_text((EXAMPLES / "diffusion/model_types.py").read_text())
        for index in range(files):
            path = Path(folder, f"part{index}{Path(language.example).suffix}")
            path.write_text(source(language, range(index * copies, (index + 1) * copies)))
        runs = [measured([haloscope, "check", folder, "--format", "json"]) for _ in range(rounds)]
    report = json.loads(runs[0].output)
    # A file that a limit cuts short would look fast.
    skipped = [found["message"] for found in report["diagnostics"] if found["code"] == "not-analyzed"]
    assert not skipped and report["summary"]["complete"] == report["summary"]["kernels"], skipped[:1]
    seconds, megabytes = statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs)
    return runs[0]._replace(seconds=seconds, megabytes=megabytes)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--haloscope", default="target/release/haloscope")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("languages", nargs="*", default=list(LANGUAGES))
    args = parser.parse_args()
    ratios = []
    for name in args.languages:
        language = LANGUAGES[name]
        for kind, sizes in {
            "one file": [(1, COPIES * factor) for factor in (1, 10)],
            "workspace": [(FILES * factor, COPIES_IN_A_WORKSPACE) for factor in (1, 10)],
        }.items():
            usual, large = (typical(args.haloscope, language, *size, args.rounds) for size in sizes)
            ratios += [large.seconds / usual.seconds, large.megabytes / usual.megabytes]
            kilobytes = sizes[0][0] * len(source(language, range(sizes[0][1]))) / 1e3
            print(f"| {name}, {kind} | {kilobytes:.0f} kB | {usual} | {large} | {ratios[-2]:.1f}, {ratios[-1]:.1f} |")
    return 0 if max(ratios) <= MAX_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
