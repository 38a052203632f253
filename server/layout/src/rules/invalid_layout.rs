use haloscope_ir::declare_rule;

declare_rule! {
    /// Finds a skel model that cannot be read as it is written.
    ///
    /// A key is missing, a type is unknown, a name is repeated, a size is no number or overflows, or two lists disagree
    /// on the number of dimensions. A misspelt or repeated key that still leaves a model is a warning, and any other
    /// key that skel ignores is a hint.
    ///
    /// ```yaml
    /// lang: C
    /// procs: 4
    /// group: restart
    /// variables:
    ///   - {name: t, type: float64, global-dims: [8, 8], decomp-procs: [2, 2]}
    /// ```
    ///
    /// Use skel's name for the type:
    ///
    /// ```yaml
    /// lang: C
    /// procs: 4
    /// group: restart
    /// variables:
    ///   - {name: t, type: double, global-dims: [8, 8], decomp-procs: [2, 2]}
    /// ```
    INVALID_LAYOUT = "invalid-layout", Error
}
