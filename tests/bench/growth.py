"""Show that each hostile source takes linear time and memory in every command, for as long as no limit stops it."""

import argparse
import re
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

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
# A limit can make a large source quick, so every size is held against a tenth of it.
SIZES = [1_500, 5_000, 15_000, 50_000, 150_000, 500_000]
MAX_RATIO, RETRIES = 15.0, 3
# Here the size is multiplied by a count that grows with it, until that count meets its limit in docs/limits.md.
MULTIPLIED_BY = {
    "fix (gtscript|dace): parameters|fix fortran: (one line|wide declaration)": "the rounds of fixes",
    "(fix|stack) fortran: conditions": "the configurations",
    ".* dace: views": "the parts of a subscript",
    ".* dace: elifs": "the depth of the chain",
}
MAX_MULTIPLIED_RATIO = 100.0


class Step(NamedTuple):
    size: int
    small: Usage
    large: Usage

    @property
    def ratios(self) -> tuple[float, float]:
        return self.large.seconds / self.small.seconds, self.large.megabytes / self.small.megabytes

    def __str__(self) -> str:
        time, memory = self.ratios
        return f"{self.small}; at {self.size // 1000} kB {self.large}; {time:.1f}, {memory:.1f}"


class Trial:
    def __init__(self, command: list[str], shape: Shape, file_name: str, max_ratio: float) -> None:
        self.command, self.shape, self.file_name, self.max_ratio = command, shape, file_name, max_ratio

    def at(self, size: int) -> Usage:
        # Only the part that grows counts, as some shapes start with kilobytes of nesting.
        text = filled(self.shape, len(self.shape(1)) + size)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, self.file_name)
            path.write_text(with_driver(text) if "stack" in self.command else text)
            return measured([*self.command, str(path)])

    def confirmed(self, step: Step) -> Step:
        """The machine's speed wanders, so a step that looks steep is taken again."""
        for _ in range(RETRIES):
            if max(step.ratios) > self.max_ratio:
                step = Step(step.size, self.at(step.size // 10), self.at(step.size))
        return step

    def steepest(self) -> Step:
        used: dict[int, Usage] = {}
        for size in SIZES:
            used[size] = self.at(size)
            if used[size].is_stopped and size // 10 in used:
                break
        steps = (self.confirmed(Step(size, used[size // 10], used[size])) for size in used if size // 10 in used)
        return max(steps, key=lambda step: max(step.ratios))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--haloscope", default="target/release/haloscope")
    parser.add_argument("--only", default="", help="a pattern for `command language: shape`")
    args = parser.parse_args()
    failures = 0
    for language, (shapes, file_name) in LANGUAGES.items():
        for name, shape in shapes.items():
            for command, words in COMMANDS.items():
                title = f"{command} {language}: {name}"
                if language not in APPLIES_TO.get(command, LANGUAGES) or not re.search(args.only, title):
                    continue
                counts = [count for pattern, count in MULTIPLIED_BY.items() if re.fullmatch(pattern, title)]
                max_ratio = MAX_MULTIPLIED_RATIO if counts else MAX_RATIO
                step = Trial([args.haloscope, *words], shape, file_name, max_ratio).steepest()
                has_failed = max(step.ratios) > max_ratio
                failures += has_failed
                remarks = [f"times {count}" for count in counts] + ["stopped"] * step.large.is_stopped
                print(f"{title}: {step}", *remarks, *["FAILED"] * has_failed, sep=", ", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
