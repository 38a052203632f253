"""Advection, with a parameter that is left over."""

from gt4py.cartesian.gtscript import PARALLEL, Field, computation, interval

F = Field[float]


def upwind(q: F, mask: F, tendency: F, *, u: float, w: float) -> None:
    with computation(PARALLEL), interval(1, None):
        horizontal = 2.0 * q - q[-1, 0, 0] - q[0, -1, 0]
        tendency = -u * horizontal - w * (q - q[0, 0, -1])
