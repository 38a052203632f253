"""Filters that take the noise out of a field."""

from gt4py.cartesian import gtscript
from gt4py.cartesian.gtscript import PARALLEL, computation, interval

Field = gtscript.Field[float]


@gtscript.function
def blur(f: Field) -> Field:
    along_i = f[-1, 0, 0] + f[1, 0, 0]
    along_j = f[0, -1, 0] + f[0, 1, 0]
    return 0.2 * (f + along_i + along_j)


def smooth(phi: Field, out: Field) -> None:
    """Three passes of a five-point mean."""
    with computation(PARALLEL), interval(...):
        once = blur(phi)
        twice = blur(once)
        out = blur(twice)


def relax(phi: Field, goal: Field, *, rounds: int) -> None:
    """Halve the distance to `goal`, again and again."""
    with computation(PARALLEL), interval(...):
        done = 0
        while done < rounds:
            phi = 0.5 * (phi + goal)
            done += 1
