"""Measure the memory of `haloscope server` with every source of a tree open, and then over many edits of one."""

import argparse
import itertools
import statistics
import sys
from pathlib import Path

from lsp_client import Client
from typist import keystrokes

MAX_MEGABYTES = 300
# The allocator gives memory back at its own pace, so the resident size wavers.
MAX_GROWTH = 1.05
STAGES = 10


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("file", help="the one to edit, from the tree")
    parser.add_argument("--haloscope", default="target/release/haloscope")
    parser.add_argument("--edits", type=int, default=10_000)
    args = parser.parse_args()
    tree = args.tree.resolve()
    edited = tree / args.file
    sources = sorted(path for path in tree.rglob("*") if path.suffix.lower() in (".f90", ".f", ".py"))
    client = Client([args.haloscope, "server"], tree)
    for path in sources:
        client.open(path)
    for path in sources:
        client.diagnostics(path)
    print(f"{len(sources)} files open and checked: {client.megabytes('VmRSS'):.0f} MB")
    keys, stages = keystrokes(edited, seed=0), []
    for _ in range(STAGES):
        samples = []
        for key in itertools.islice(keys, args.edits // STAGES):
            client.press(edited, key)
            samples.append(client.megabytes("VmRSS"))
        stages.append(statistics.median(samples))
        # As an editor does when typing rests.
        for path in sources:
            client.diagnostics(path)
    peak = client.megabytes("VmHWM")
    client.close()
    print(f"median of each {args.edits // STAGES} edits: {', '.join(f'{own:.0f}' for own in stages)} MB")
    print(f"peak: {peak:.0f} MB")
    has_grown = min(stages[STAGES // 2 :]) > MAX_GROWTH * max(stages[: STAGES // 2])
    return 0 if peak < MAX_MEGABYTES and not has_grown else 1


if __name__ == "__main__":
    sys.exit(main())
