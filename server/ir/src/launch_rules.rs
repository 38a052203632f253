//! The rules that a launch can break, or a call of one kernel by another.

use crate::declare_rule;

declare_rule! {
    /// Finds a launch that names no parameter of the kernel.
    ///
    /// The value would be ignored, and the parameter that was meant would run on generated data.
    ///
    /// ```console
    /// haloscope run examples/diffusion/stencils.py --kernel diffuse --arg alhpa=0.1
    /// ```
    ///
    /// Use the parameter's name:
    ///
    /// ```console
    /// haloscope run examples/diffusion/stencils.py --kernel diffuse --arg alpha=0.1
    /// ```
    UNKNOWN_ARGUMENT = "unknown-argument", Error
}

declare_rule! {
    /// Finds a launch that leaves out a value which cannot be generated.
    ///
    /// Floats and boolean masks are drawn at random. An integer, a boolean scalar or an external decides what the
    /// kernel does, so a random one would say nothing. A parameter that the kernel does not read can be left out.
    ///
    /// ```console
    /// haloscope run examples/diffusion/stencils.py --kernel sponge
    /// ```
    ///
    /// Give it with `--arg`, or with `-D` if it is an external:
    ///
    /// ```console
    /// haloscope run examples/diffusion/stencils.py --kernel sponge --arg depth=3
    /// ```
    MISSING_ARGUMENT = "missing-argument", Error
}

declare_rule! {
    /// Finds a launch value of the wrong rank or size.
    ///
    /// An array needs one dimension for each axis of its field, and then exactly the declared data dimensions. A scalar
    /// cannot stand for a field, nor an array for a scalar.
    ///
    /// ```console
    /// haloscope run examples/diffusion/stencils.py --kernel diffuse --arg phi=1.0
    /// ```
    ///
    /// Give a `.npy` file of the right shape, or leave the field out to have it generated:
    ///
    /// ```console
    /// haloscope run examples/diffusion/stencils.py --kernel diffuse
    /// ```
    SHAPE_MISMATCH = "shape-mismatch", Error
}

declare_rule! {
    /// Finds a launch value of another type than its parameter.
    ///
    /// `run` converts the value and goes on, but the conversion can lose digits, and GT4Py would refuse the call.
    ///
    /// ```console
    /// haloscope run examples/diffusion/stencils.py --kernel sponge --arg depth=2.5
    /// ```
    ///
    /// Give the value in the declared type:
    ///
    /// ```console
    /// haloscope run examples/diffusion/stencils.py --kernel sponge --arg depth=2
    /// ```
    DTYPE_MISMATCH = "dtype-mismatch", Warning
}

declare_rule! {
    /// Finds a range that ends before it starts, such as a domain with a negative size.
    ///
    /// A size of zero is legal, and runs nothing. Anything less is a mistake in the arithmetic that led to it.
    ///
    /// ```console
    /// haloscope run examples/diffusion/stencils.py --kernel diffuse --domain 8,-1,4
    /// ```
    ///
    /// Give sizes of zero or more:
    ///
    /// ```console
    /// haloscope run examples/diffusion/stencils.py --kernel diffuse --domain 8,1,4
    /// ```
    INVALID_RANGE = "invalid-range", Error
}

declare_rule! {
    /// Finds a block size that is not positive, is larger than its range, or does not divide the block around it.
    ///
    /// A block need not divide its range: the last one is then smaller. On a GPU, a block must also fit the device.
    ///
    /// ```console
    /// haloscope run examples/diffusion/stencils.py --kernel diffuse --domain 64,64,8 --block 32,16/32,6
    /// ```
    ///
    /// Give sizes that nest:
    ///
    /// ```console
    /// haloscope run examples/diffusion/stencils.py --kernel diffuse --domain 64,64,8 --block 32,16/32,8
    /// ```
    INVALID_BLOCK_SIZE = "invalid-block-size", Error
}

declare_rule! {
    /// Finds a launch whose functions disagree on their number of time steps.
    ///
    /// An operator is compiled for the size of each ring buffer, so an override needs the same. The functions that are
    /// saved, and the sparse ones, must all have one number of steps.
    ///
    /// ```python
    /// from devito import Eq, Grid, Operator, TimeFunction
    ///
    /// grid = Grid(shape=(8, 8))
    /// u = TimeFunction(name="u", grid=grid)
    /// w = TimeFunction(name="w", grid=grid, time_order=2)
    /// Operator(Eq(u.forward, u + 1)).apply(u=w, time_M=3)
    /// ```
    ///
    /// Give both the same `time_order`, `Buffer` or `save`:
    ///
    /// ```python
    /// from devito import Eq, Grid, Operator, TimeFunction
    ///
    /// grid = Grid(shape=(8, 8))
    /// u = TimeFunction(name="u", grid=grid)
    /// w = TimeFunction(name="w", grid=grid)
    /// Operator(Eq(u.forward, u + 1)).apply(u=w, time_M=3)
    /// ```
    TIME_SIZE_MISMATCH = "time-size-mismatch", Error
}
