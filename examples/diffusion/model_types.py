"""Types and constants that the model's stencils share."""

import os

import numpy as np
from gt4py.cartesian import gtscript

Float = {"32": np.float32, "64": np.float64}[os.getenv("MODEL_PRECISION", "64")]
FloatField = gtscript.Field[gtscript.IJK, Float]
FloatFieldIJ = gtscript.Field[gtscript.IJ, Float]

GRAVITY = 9.80665
