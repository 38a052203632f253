"""Show that each hostile source takes linear time and memory in every command, for as long as no limit stops it."""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from hostile_sources import LANGUAGES, Shape, filled, with_driver
from usage import Usage, measured

COMMANDS = {
    "check": ["check"],
    "fix": ["check", "--diff", "--unsafe-fixes"],
    "inspect": ["inspect"],
    "run": ["run", "--emit"],
    "stack": ["stack", "--driver", "driver"],
}
APPLIES_TO = {
    "fix": ("gtscript", "dace", "fortran"),
    "run": ("gtscript", "dace", "devito", "fortran"),
    "stack": ("fortran",),
}
MAX_RATIO, MIN_BYTES = 15.0, 10_000


class Trial:
    def __init__(self, command: list[str], shape: Shape, file_name: str) -> None:
        self.command, self.shape, self.file_name = command, shape, file_name

    def at(self, size: int, rounds: int) -> Usage:
        """The quickest round, as other work on the machine only ever adds time."""
        text = filled(self.shape, size)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, self.file_name)
            path.write_text(with_driver(text) if "stack" in self.command else text)
            return min(measured([*self.command, str(path)]) for _ in range(rounds))

    def largest_below_the_limits(self, size: int) -> tuple[int, Usage]:
        while (used := self.at(size, 1)).is_stopped and size // 3 >= MIN_BYTES:
            size //= 3
        return size, used


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--haloscope", default="target/release/haloscope")
    parser.add_argument("--bytes", type=int, default=500_000, help="the size of the larger source")
    parser.add_argument("--only", default="", help="a pattern for `command language: shape`")
    args = parser.parse_args()
    failures = 0
    for language, (shapes, file_name) in LANGUAGES.items():
        for name, shape in shapes.items():
            for command, words in COMMANDS.items():
                title = f"{command} {language}: {name}"
                if language not in APPLIES_TO.get(command, LANGUAGES) or not re.search(args.only, title):
                    continue
                trial = Trial([args.haloscope, *words], shape, file_name)
                size, large = trial.largest_below_the_limits(args.bytes)
                small = trial.at(size // 10, 2)
                if large.seconds > MAX_RATIO * small.seconds:
                    large = min(large, trial.at(size, 2))
                ratios = large.seconds / small.seconds, large.megabytes / small.megabytes
                has_failed = max(ratios) > MAX_RATIO
                failures += has_failed
                verdict = ", stopped" * large.is_stopped + ", FAILED" * has_failed
                print(
                    f"{title}: {small}; at {size // 1000} kB {large}; {ratios[0]:.1f}, {ratios[1]:.1f}{verdict}",
                    flush=True,
                )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
