use haloscope_ir::{Rule, declare_rule};

pub static RULES: [&Rule; 2] = [&NOT_RUNNABLE, &RUN_FAILED];

declare_rule! {
    /// Marks a construct that no executor takes. Only `run` reports it.
    ///
    /// A kernel can be analyzed with a type, a constant or a function left unknown, but it cannot run that way. The
    /// usual cause is a package that is not among the import roots.
    ///
    /// ```console
    /// haloscope run examples/diffusion/stencils.py --kernel diffuse -D MODEL_PRECISION=16
    /// ```
    ///
    /// Supply what is missing, with `-I DIR` for a package or `-D NAME=VALUE` for a setting:
    ///
    /// ```console
    /// haloscope run examples/diffusion/stencils.py --kernel diffuse -D MODEL_PRECISION=32
    /// ```
    NOT_RUNNABLE = "not-runnable", Error
}

declare_rule! {
    /// Marks a run that was stopped: it passed its `--timeout`, crashed, or would not fit in memory.
    ///
    /// Nothing is written. A `while` that never ends on generated data is the usual reason for a time-out.
    ///
    /// ```console
    /// haloscope run examples/diffusion/stencils.py --kernel diffuse --domain 100000,100000,1000
    /// ```
    ///
    /// Use a smaller domain, or give data on which the kernel ends:
    ///
    /// ```console
    /// haloscope run examples/diffusion/stencils.py --kernel diffuse --domain 100,100,10
    /// ```
    RUN_FAILED = "run-failed", Error
}
