"""Heat that spreads over a plate, and the warmth of each of its rows."""

import dace
import numpy as np

N, M = (dace.symbol(name, dtype=dace.int64) for name in ("N", "M"))


@dace.program
def relax(plate: dace.float64[N, M], rate: dace.float64) -> None:
    around = plate[:-2, 1:-1] + plate[2:, 1:-1] + plate[1:-1, :-2] + plate[1:-1, 2:]
    plate[1:-1, 1:-1] += rate * (around - 4.0 * plate[1:-1, 1:-1])


@dace.program
def simulate(plate: dace.float64[N, M], warmth: dace.float64[N], steps: dace.int64) -> None:
    for _ in range(steps):
        relax(plate, 0.2)
    for i, j in dace.map[0:N, 0:M]:
        warmth[i] += plate[i, j] / M


if __name__ == "__main__":
    plate, warmth = np.zeros((64, 48)), np.zeros(64)
    plate[0] = 100.0
    simulate(plate, warmth, 500)
    print(warmth[:4])
