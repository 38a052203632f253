"""Stencils of other shapes than the usual five, to keep the schedule from fitting those alone."""

import numpy as np
from gt4py.cartesian import gtscript
from gt4py.cartesian.gtscript import BACKWARD, FORWARD, PARALLEL, computation, exp, interval, log, sqrt, tanh

Field = gtscript.Field[np.float64]


def triad(x: Field, y: Field, *, scale: float) -> None:
    """An update in place."""
    with computation(PARALLEL), interval(...):
        y = y + scale * x


def smooth_thrice(q: Field, out: Field, *, nu: float) -> None:
    """A chain that is too long to inline."""
    with computation(PARALLEL), interval(...):
        one = q + nu * (q[1, 0, 0] + q[-1, 0, 0] + q[0, 1, 0] + q[0, -1, 0] - 4.0 * q)
        two = one + nu * (one[1, 0, 0] + one[-1, 0, 0] + one[0, 1, 0] + one[0, -1, 0] - 4.0 * one)
        out = two + nu * (two[1, 0, 0] + two[-1, 0, 0] + two[0, 1, 0] + two[0, -1, 0] - 4.0 * two)


def upwind(q: Field, u: Field, v: Field, out: Field, *, dt: float) -> None:
    """Fluxes with limited slopes, under branches."""
    with computation(PARALLEL), interval(...):
        sx = min(max(0.5 * (q[1, 0, 0] - q[-1, 0, 0]), -abs(q - q[-1, 0, 0])), abs(q[1, 0, 0] - q))
        sy = min(max(0.5 * (q[0, 1, 0] - q[0, -1, 0]), -abs(q - q[0, -1, 0])), abs(q[0, 1, 0] - q))
        if u > 0.5:
            fx = u * (q[-1, 0, 0] + 0.5 * (1.0 - u * dt) * sx[-1, 0, 0])
        else:
            fx = u * (q - 0.5 * (1.0 + u * dt) * sx)
        if v > 0.5:
            fy = v * (q[0, -1, 0] + 0.5 * (1.0 - v * dt) * sy[0, -1, 0])
        else:
            fy = v * (q - 0.5 * (1.0 + v * dt) * sy)
        out = q - dt * (fx[1, 0, 0] - fx + fy[0, 1, 0] - fy)


def pressure_gradient(delp: Field, theta: Field, du: Field, dv: Field, *, top: float) -> None:
    """Two sweeps in K, whose result is then read sideways."""
    with computation(FORWARD):
        with interval(0, 1):
            p = top + delp
        with interval(1, None):
            p = p[0, 0, -1] + delp
    with computation(BACKWARD):
        with interval(-1, None):
            height = theta * delp / p
        with interval(0, -1):
            height = height[0, 0, 1] + theta * delp / p
    with computation(PARALLEL), interval(...):
        du = (height[1, 0, 0] - height[-1, 0, 0]) * p
        dv = (height[0, 1, 0] - height[0, -1, 0]) * p


def vertical_flux(q: Field, w: Field, out: Field) -> None:
    """A temporary that is read on other levels."""
    with computation(PARALLEL), interval(1, None):
        flux = w * (q + q[0, 0, -1]) - abs(w) * (q - q[0, 0, -1])
    with computation(PARALLEL), interval(1, -1):
        out = q - 0.5 * (flux[0, 0, 1] - flux)


def microphysics(t: Field, rho: Field, rain: Field, fall: Field, *, dt: float) -> None:
    """Library functions under branches, and a field that only some points write."""
    with computation(PARALLEL), interval(...):
        if rain > 0.3:
            fall = 3.6 * (rho * rain) ** 0.1364 * sqrt(1.2 / (rho + 0.1))
            if t < 0.5:
                rain = rain * exp(-dt * log(1.0 + t))
        else:
            fall = tanh(rain)
