"""Show that a skel model is checked in about linear time and in bounded memory, and that hostile ones are refused."""

import argparse
import itertools
import json
import random
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from usage import measured

Block = list[list[int]]

SIZES = (10_000, 100_000)
# Ten times the blocks take 12.5 times as long at n log n, and 100 times at n².
MAX_RATIO = 20.0
MAX_MEGABYTES = 300.0
MAX_REFUSAL_SECONDS = 0.5
HEADER = "lang: C\nprocs: 100000\ngroup: g\n"


class Run(NamedTuple):
    seconds: float
    megabytes: float
    codes: list[str]


def grid(count: int) -> list[Block]:
    places = itertools.product(range(count // 1000), range(40), range(25))
    return [[[16 * index, 16 * index + 15] for index in place] for place in places]


def bricks(count: int) -> list[Block]:
    """Rows that are cut at places of their own, in no order."""
    draw, blocks = random.Random(1), []
    for row in range(count // 250):
        cuts = [0, *sorted(draw.sample(range(1, 50_000), 249)), 50_000]
        blocks += [[[2 * row, 2 * row + 1], [first, end - 1]] for first, end in itertools.pairwise(cuts)]
    draw.shuffle(blocks)
    return blocks


def spiral(count: int) -> list[Block]:
    """Strips around a centre, so that any straight cut through it splits half of them."""
    box, blocks = [[0, count // 2], [0, count // 2]], []
    for turn in range(count - 1):
        axis, side = turn % 2, turn // 2 % 2
        blocks.append([[own[side]] * 2 if index == axis else list(own) for index, own in enumerate(box)])
        box[axis][side] += -1 if side else 1
    return [*blocks, box]


def flawed(count: int) -> list[Block]:
    blocks = grid(count)
    blocks[count // 2][1] = [end + 1 for end in blocks[count // 2][1]]
    return blocks


SHAPES: dict[Callable[[int], list[Block]], list[str]] = {
    grid: [],
    bricks: [],
    spiral: [],
    flawed: ["block-gap", "block-overlap"],
}

HOSTILE = {
    "overflow": f"{HEADER}variables: [{{name: a, type: real, global-dims: {[2**40] * 3}, decomp-procs: [1, 1, 1]}}]",
    "alias bomb": f"{HEADER}a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30)),
    "deep nesting": f"{HEADER}variables: " + "[" * 1_000_000,
}


def model(blocks: list[Block]) -> str:
    """As `skeldump` lays it out."""
    lines = ",\n".join(f"        {block}" for block in blocks)
    dims = [last - first + 1 for first, last in blocks[0]]
    return f"{HEADER}variables: [\n  {{name: a, type: double, dims: {dims}, decomposition: [\n{lines}\n  ]}},\n]\n"


def check(haloscope: str, path: Path) -> Run:
    used = measured([haloscope, "check", str(path), "--format", "json"])
    return Run(used.seconds, used.megabytes, [found["code"] for found in json.loads(used.output)["diagnostics"]])


def typical(haloscope: str, text: str, rounds: int) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.yaml")
        path.write_text(text)
        runs = [check(haloscope, path) for _ in range(rounds)]
    return Run(statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs), runs[0].codes)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--haloscope", default="target/release/haloscope")
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    verdicts = []
    for shape, codes in SHAPES.items():
        small, large = (typical(args.haloscope, model(shape(count)), args.rounds) for count in SIZES)
        ratio = large.seconds / small.seconds
        verdicts.append(small.codes == large.codes == codes and ratio <= MAX_RATIO and large.megabytes <= MAX_MEGABYTES)
        figures = [f"{run.seconds * 1e3:.0f} ms, {run.megabytes:.0f} MB" for run in (small, large)]
        print(f"{shape.__name__}: {' -> '.join(figures)}, ratio {ratio:.1f}, findings {large.codes}")
    for name, text in HOSTILE.items():
        run = typical(args.haloscope, text, args.rounds)
        verdicts.append(run.codes == ["invalid-layout"] and run.seconds <= MAX_REFUSAL_SECONDS)
        print(f"{name}: {run.seconds * 1e3:.0f} ms, {run.megabytes:.0f} MB, findings {run.codes}")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
