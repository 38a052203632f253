use haloscope_ir::{Diagnostic, counted, declare_rule};

use crate::text::quoted;
use crate::{Halo, Variable};

declare_rule! {
    /// Finds a block that is thinner than the halo of a kernel that reads it.
    ///
    /// An exchange with the adjacent ranks then cannot fill the halo. The kernel is the one that `layouts` in the
    /// configuration or `layout --kernel` names. The finding stands in the model and on the kernel, and a comment in
    /// the model silences both. With a kernel that reads `t` two cells away in each direction:
    ///
    /// ```yaml
    /// lang: C
    /// procs: 8
    /// group: restart
    /// variables:
    ///   - {name: t, type: double, global-dims: [8, 64], decomp-procs: [8, 1]}
    /// ```
    ///
    /// Split that dimension into fewer parts:
    ///
    /// ```yaml
    /// lang: C
    /// procs: 8
    /// group: restart
    /// variables:
    ///   - {name: t, type: double, global-dims: [8, 64], decomp-procs: [2, 4]}
    /// ```
    HALO_EXCEEDS_BLOCK = "halo-exceeds-block", Warning
}

/// With the dimensions in which the blocks are too thin for `kernel`.
pub fn check_halo(variable: &Variable, halo: &Halo, kernel: &str) -> Option<(Diagnostic, Vec<usize>)> {
    let array = variable.array().filter(|array| !array.is_local)?;
    let thin = halo.thin_blocks(array);
    let first = thin.first()?;
    let message = format!(
        "`{kernel}` needs a halo of {} in dimension {} of {}, where rank {} has only {}",
        first.width,
        first.axis + 1,
        quoted(&variable.name),
        first.rank,
        counted(first.size, "cell"),
    );
    let (cells, dimension) = (array.global_dims[first.axis], first.axis + 1);
    let parts = counted((cells / first.width).max(1), "part");
    let help = format!("the {cells} cells of dimension {dimension} allow at most {parts}");
    let mut diagnostic = HALO_EXCEEDS_BLOCK.at(variable.head, message).about(variable.name.as_str()).help(help);
    for own in &thin {
        let label = format!("rank {} has {} in dimension {}", own.rank, counted(own.size, "cell"), own.axis + 1);
        diagnostic = diagnostic.related(array.span_of(own.rank), label);
    }
    Some((diagnostic, thin.iter().map(|own| own.axis).collect()))
}
