"""Keystrokes that change what a kernel computes."""

import random
import re
from collections.abc import Iterator
from pathlib import Path

from lsp_client import Keystroke

ASSIGNMENT = re.compile(r"\s+\w+(\([\w,+-]*\))? *= *\w[^#!&]*")


def assignments(path: Path) -> list[tuple[int, str]]:
    """Those that take one line, each with its number. In Python, only those of stencils."""
    found = []
    is_in_kernel = path.suffix != ".py"
    for number, line in enumerate(path.read_text().splitlines()):
        if line.startswith(("def ", "class ")):
            is_in_kernel = False
        is_in_kernel |= "with computation(" in line
        if is_in_kernel and ASSIGNMENT.fullmatch(line) and line.count("(") == line.count(")"):
            found.append((number, line.rstrip()))
    return found


def keystrokes(path: Path, seed: int) -> Iterator[Keystroke]:
    """Without end: deletes the value of a random assignment key by key, and types it again."""
    draw, candidates = random.Random(seed), assignments(path)
    while True:
        number, line = draw.choice(candidates)
        columns = range(line.index("=") + 1, len(line))
        yield from (Keystroke(number, column, 1, "") for column in reversed(columns))
        yield from (Keystroke(number, column, 0, line[column]) for column in columns)
