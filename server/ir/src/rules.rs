//! The rules that front ends raise. Those that read a kernel's facts live with their checks.

use crate::declare_rule;

declare_rule! {
    /// Finds kernel source that is certainly malformed.
    ///
    /// The file cannot be loaded or compiled. The kernel loses its own facts, and the others are still analyzed.
    ///
    /// ```python
    /// def shift(q: Field[float], out: Field[float]):
    ///     with computation(PARALLEL), interval(...):
    ///         out = q[1, 0, 0)
    /// ```
    ///
    /// Mend the line:
    ///
    /// ```python
    /// def shift(q: Field[float], out: Field[float]):
    ///     with computation(PARALLEL), interval(...):
    ///         out = q[1, 0, 0]
    /// ```
    SYNTAX_ERROR = "syntax-error", Error
}

declare_rule! {
    /// Marks valid source that leaves a kernel's facts incomplete.
    ///
    /// A type, a function or an external could not be resolved without running Python, or a Fortran module, include
    /// file or callee was not found. What depends on it is reported as unknown or as the widest that can occur, and
    /// raises no finding.
    ///
    /// ```python
    /// def shift(q: Field[float], out: Field[float]):
    ///     from __externals__ import step
    ///
    ///     with computation(PARALLEL), interval(...):
    ///         out = q[step, 0, 0]
    /// ```
    ///
    /// Add a missing import root with `-I DIR`. Give an external with `-D NAME=VALUE`, or where the stencil is built:
    ///
    /// ```python
    /// @stencil(backend="numpy", externals={"step": 2})
    /// def shift(q: Field[float], out: Field[float]):
    ///     from __externals__ import step
    ///
    ///     with computation(PARALLEL), interval(...):
    ///         out = q[step, 0, 0]
    /// ```
    NOT_ANALYZED = "not-analyzed", Hint
}

declare_rule! {
    /// Finds what the kernel's language forbids.
    ///
    /// Among these are a write at a horizontal offset, a wrong number of indices or arguments, a condition that is not
    /// boolean, and Python that GTScript lacks. GT4Py refuses nearly all of them when it builds the stencil. One it
    /// accepts and computes wrongly: a variable offset in K drops the offsets in I and J.
    ///
    /// In Fortran it is a call whose arguments do not fit its callee, also behind an implicit interface.
    ///
    /// ```python
    /// def shift(q: Field[float], out: Field[float]):
    ///     with computation(PARALLEL), interval(...):
    ///         out[1, 0, 0] = q
    /// ```
    ///
    /// Say it in a way that the language has; here, gather instead of scatter:
    ///
    /// ```python
    /// def shift(q: Field[float], out: Field[float]):
    ///     with computation(PARALLEL), interval(...):
    ///         out = q[-1, 0, 0]
    /// ```
    INVALID_CONSTRUCT = "invalid-construct", Error
}

declare_rule! {
    /// Finds a name, or an external, that provably has no definition.
    ///
    /// The kernel cannot be built. A name that may be a macro, or come from a module which was not found, is never
    /// reported, and an external only where the call that builds the stencil visibly leaves it out.
    ///
    /// ```python
    /// def square(rho: Field[float], out: Field[float]):
    ///     with computation(PARALLEL), interval(...):
    ///         out = rho * rhoo
    /// ```
    ///
    /// Correct the spelling, or define the name:
    ///
    /// ```python
    /// def square(rho: Field[float], out: Field[float]):
    ///     with computation(PARALLEL), interval(...):
    ///         out = rho * rho
    /// ```
    UNDEFINED_NAME = "undefined-name", Error
}
