"""Show that each command takes linear time and memory, for one file and for a workspace of each language."""

import argparse
import json
import re
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from usage import Usage, measured

EXAMPLES = Path(__file__).parents[2] / "examples"
# The usual file has so many copies of an example's kernels, and the usual workspace so many files of a few copies.
COPIES, FILES, COPIES_IN_A_WORKSPACE = 50, 100, 3
MAX_RATIO = 15.0


class Language(NamedTuple):
    example: str
    # The text from here on is copied, with a number after each of the names.
    start: str
    names: str
    # The first copy's kernel to run.
    kernel: str = ""
    # A pattern and its replacement, which give each copy something to fix.
    flaw: tuple[str, str] | None = None


LANGUAGES = {
    "GTScript": Language(
        "diffusion/stencils.py",
        "@gtscript.function",
        "laplacian|diffuse|hydrostatic_pressure|sponge",
        "diffuse_0",
        (r"(\*, alpha: Float)", r"\1, spare: Float"),
    ),
    "DaCe": Language(
        "dace/heat.py",
        "@dace.program",
        "relax|simulate|plate|warmth",
        "relax_0",
        (r"(steps: dace.int64|, 500)\)", r"\1, spare=0)"),
    ),
    "Devito": Language("wave/acoustic.py", "update =", "update|wave", "wave_0"),
    "Fortran": Language("physics/mixing.F90", "module mixing", "mixing|mix", "mix_0", (r", intent\(\w+\)", "")),
    "skel": Language("layout/restart.yaml", "  - {name: /run/dt", "dt|phi|height"),
}


def is_checked(used: Usage, _copies: int) -> bool:
    report = json.loads(used.output)
    is_skipped = any(found["code"] == "not-analyzed" for found in report["diagnostics"])
    return not is_skipped and report["summary"]["complete"] == report["summary"]["kernels"]


def is_fixed(used: Usage, copies: int) -> bool:
    count = re.search(r"Would fix (\d+)", used.errors)
    return count is not None and int(count[1]) >= copies and "warning:" not in used.errors


class Command(NamedTuple):
    # Its words for a language, folder and first file, or `None` where it does not apply.
    words: Callable[[Language, str, str], list[str] | None]
    # A run that a limit or an error cuts short would look fast.
    has_done_all: Callable[[Usage, int], bool]


COMMANDS = {
    "check": Command(lambda _, folder, __: ["check", folder, "--format", "json"], is_checked),
    "check --diff": Command(
        lambda own, folder, _: ["check", folder, "--diff", "--unsafe-fixes"] if own.flaw else None, is_fixed
    ),
    "stack": Command(
        lambda own, folder, _: ["stack", folder, "--driver", "driver"] if own.example.endswith(".F90") else None,
        lambda used, copies: used.output.lower().count("pointer(ip_zflux_") == copies,
    ),
    "run --emit": Command(
        lambda own, _, file: ["run", file, "--kernel", own.kernel, "--emit"] if own.kernel else None,
        lambda used, _: used.status == 0,
    ),
}


def source(language: Language, numbers: range) -> str:
    head, start, rest = (EXAMPLES / language.example).read_text().partition(language.start)
    return head + "".join(re.sub(rf"\b({language.names})\b", rf"\1_{number}", start + rest) for number in numbers)


def driver(copies: int) -> str:
    """The example's, with a loop for each copy."""
    head, use, declarations, loop, end = re.split(
        r"(  use .*\n)((?s:.*?))(  !\$omp(?s:.*)end do\n)", (EXAMPLES / "physics/driver.F90").read_text()
    )
    uses, loops = (
        "".join(re.sub(r"\b(mixing|mix)\b", rf"\1_{n}", part) for n in range(copies)) for part in (use, loop)
    )
    return head + uses + declarations + loops + end


def typical(haloscope: str, command: str, language: Language, size: tuple[int, int], rounds: int) -> Usage:
    (files, copies), suffix = size, Path(language.example).suffix
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model_types.py").write_text((EXAMPLES / "diffusion/model_types.py").read_text())
        for index in range(files):
            text = source(language, range(index * copies, (index + 1) * copies))
            flaw = language.flaw if command == "check --diff" else None
            Path(folder, f"part{index}{suffix}").write_text(re.sub(*flaw, text) if flaw else text)
        if suffix == ".F90":
            Path(folder, "driver.F90").write_text(driver(files * copies))
        words = COMMANDS[command].words(language, folder, f"{folder}/part0{suffix}")
        assert words is not None
        runs = [measured([haloscope, *words]) for _ in range(rounds)]
    assert COMMANDS[command].has_done_all(runs[0], files * copies), runs[0].errors[:1000]
    seconds, megabytes = statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs)
    return runs[0]._replace(seconds=seconds, megabytes=megabytes)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--haloscope", default="target/release/haloscope")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="a pattern for `command: language`")
    args = parser.parse_args()
    kinds = [
        [(1, COPIES * factor) for factor in (1, 10)],
        [(FILES * factor, COPIES_IN_A_WORKSPACE) for factor in (1, 10)],
    ]
    ratios = []
    for command, own in COMMANDS.items():
        for name, language in LANGUAGES.items():
            if own.words(language, "", "") is None or not re.search(args.only, f"{command}: {name}"):
                continue
            cells = []
            for sizes in kinds:
                usual, large = (typical(args.haloscope, command, language, size, args.rounds) for size in sizes)
                ratios += [large.seconds / usual.seconds, large.megabytes / usual.megabytes]
                cells += [str(usual), f"{ratios[-2]:.1f}, {ratios[-1]:.1f}"]
            print(f"| `{command}` | {name} | {' | '.join(cells)} |", flush=True)
    return 0 if max(ratios) <= MAX_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
