"""Programs that mean the same to DaCe and to Python with NumPy."""

import math

import dace
import numpy as np

N, M, S = (dace.symbol(name) for name in "NMS")
Plane = dace.float64[N, M]
WEIGHT = 0.25
WEIGHTS = (0.25, 0.5, 2)


@dace.program
def slices(a: Plane, b: Plane, v: dace.float64[M], h: dace.int32):
    a[1:, :] = a[:-1, :] + v
    a[:, ::-1] += a * WEIGHT
    b[::2, 1::3] = a[::2, 1::3] - b[0, 1::3]
    b[-1] = a[-2, ...] / b[-h, -1]
    b[h:-h, 0] = a[: -2 * h, h]
    b[..., -1:] = a[:, 0][:, None] * 2
    row = a[2]
    row[1:] = row[:-1]
    b[:4, :3] = a[:3, :4].T
    b[5:0:-2, 1] = a[0:3, 0]


@dace.program
def reductions(a: Plane, n: dace.int32[N, M], rows: dace.float64[N]):
    np.sum(a * a, axis=1, out=rows)
    centred = a - np.mean(a, axis=0, keepdims=True)
    extremes = centred.max(axis=-1) - np.minimum.reduce(a, axis=1, initial=0.3)
    return extremes, np.prod(a[:3]), n.sum(axis=0), np.any(n > 7), np.all(n > -9, axis=1), sum(a), n.min()


@dace.program
def functions(a: Plane, f: dace.float32[N, M], keep: dace.bool[N, M]):
    np.multiply(a, 3.0, out=a, where=keep)
    a[a > 2.0] = -1.0
    f[:] = np.where(keep & (f < 0.7), np.exp(-f) * 2, np.arctan2(f, 1.5) ** 2)
    shaped = np.clip(np.sign(a) * np.log2(abs(a)), -1, 1) + np.fmax(np.sqrt(a), 0.5)
    return shaped + np.add.outer(a[:, 0], np.arange(M)), (a * 7) // 2 + a % -0.3, np.rint(a * 5).astype(np.int32)


@dace.program
def integers(n: dace.int64[N], small: dace.int8[N], bits: dace.uint16[N]):
    small *= 50
    bits[:] = (bits << 3) ^ (bits >> 2) | ~bits & 0xF0
    return n // 4 + n % -3 + (n >> 1) + (-n) ** 2, n / 4, bits * bits, bits + small


@dace.program
def wide(a: dace.uint64[N, M], b: dace.uint64[N, M]):
    return (
        a // (b >> 40),
        a % b,
        a // b,
        np.maximum(a, b),
        a < b,
        a / 3,
        a.sum(axis=0),
        a.max(),
        (a * 0.5).astype(np.uint64),
    )


@dace.program
def maps(a: Plane, rows: dace.float64[N], columns: dace.float64[M], whole: dace.float64[1], n: dace.int64[N]):
    count = 0
    for i, j in dace.map[0:N, 1:M:2]:
        rows[i] -= a[i, j]
        columns[j] *= a[i, j - 1]
        if a[i, j] > 0.5 and i != j:
            whole[0] += math.sqrt(a[i, j])
            count += 1
    bins = np.zeros(4, dtype=np.int64)
    for i in dace.map[0:N]:
        work = np.ones(M)
        work[1:] = a[i, 1:] + work[:-1]
        rows[i] += np.max(work)
        bins[n[i] % 4] += 1
    return count, bins


@dace.program
def control(a: dace.float64[N], steps: dace.int64):
    total, last = 0.0, -1
    for i in range(N - 1, -1, -2):
        if a[i] < 0.3:
            continue
        elif 0.9 < a[i] <= 1.0:
            break
        total += a[i] if i > 0 else a[i + 1]
        last = i
    while np.sum(a) > 1.0:
        a *= 0.5
    for i in range(0, N - 1, steps):
        a[i], a[i + 1] = a[i + 1], a[i]
    for i in range(N):
        a[i] += np.sum(a[:i] * a[:i])
    return total, last


@dace.program
def views_outlive_their_loops(a: Plane):
    for k in range(M - 1, M - 3, -1):
        column = a[:, k]
    for j in range(3):
        column[:] = a[:, j] + column * k


@dace.program
def numbers(a: dace.float64[N], u: dace.uint64[N]):
    a[:] = u / 2**64 + np.log1p(a) * np.expm1(a) + np.heaviside(a - 0.5, 0.5) + 10**20 / 1e20
    u[:] = (u * 11400714819323198485) ^ (2**64 - 1)
    for i in dace.map[1:N] @ dace.ScheduleType.Sequential:
        a[i] = a[i - 1] + 2 ** (i - 3) * WEIGHTS[i % 3]
    for at in (1, 2):
        a[at] = np.nan
    a[np.isnan(a) | (a > 9.0)] = float("inf")
    halves = u % 7
    halves = halves / LATER
    return halves


LATER = 2.0


@dace.program
def doubled(v: dace.float64[S]):
    v *= 2
    return v[0]


@dace.program
def results_are_copies(a: dace.float64[N]):
    a[1] = doubled(a) + doubled(a)


@dace.program
def shift(v: dace.float64[S + 1], by: dace.float64):
    v[1:] = v[:-1] + by / S
    return v[0] + v[S]


@dace.program
def limited(x: dace.float64):
    if x > 0.8:
        return 0.8
    return x


@dace.program
def calls(a: Plane):
    for i in range(1, N):
        a[0, 0] = a[i, 1] + shift(a[i, : M - 2], a[i, 2])
    for i, j in dace.map[0:N, 0:M]:
        a[i, j] = limited(a[i, j])
    return (a[:, 0] + 1.0) * shift(a[:, 0], 1.0)
