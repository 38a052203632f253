"""Three steps of a small atmospheric model."""

import model_types
from gt4py.cartesian import gtscript
from gt4py.cartesian.gtscript import FORWARD, PARALLEL, I, K, computation, horizontal, interval, region
from model_types import Float, FloatField, FloatFieldIJ


@gtscript.function
def laplacian(f: FloatField) -> FloatField:
    return f[1, 0, 0] + f[-1, 0, 0] + f[0, 1, 0] + f[0, -1, 0] - 4.0 * f


def diffuse(phi: FloatField, out: FloatField, *, alpha: Float) -> None:
    """Fourth-order horizontal diffusion, with the western and eastern edges held fixed."""
    with computation(PARALLEL), interval(...):
        curvature = laplacian(phi)
        out = phi - alpha * laplacian(curvature)
        with horizontal(region[I[0], :], region[I[-1], :]):
            out = phi


def hydrostatic_pressure(density: FloatField, dz: FloatField, p_top: FloatFieldIJ, pressure: FloatField) -> None:
    """Add up the weight of each layer, from the model's top down."""
    with computation(FORWARD):
        with interval(0, 1):
            pressure = p_top
        with interval(1, None):
            pressure = pressure[0, 0, -1] + model_types.GRAVITY * density[0, 0, -1] * dz[0, 0, -1]


def sponge(wind: FloatField, *, depth: int, rate: Float) -> None:
    """Damp the wind in the top `depth` levels, most strongly at the lid."""
    with computation(PARALLEL), interval(0, depth):
        wind *= 1.0 - rate * float(depth - K) / depth
