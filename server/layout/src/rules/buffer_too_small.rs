use haloscope_ir::{Diagnostic, declare_rule};

use crate::Model;
use crate::text::{bytes_text, quoted};

declare_rule! {
    /// Finds a rank that writes more in one step than its buffer holds.
    ///
    /// `buf_size_mb` is in MiB for each rank, and 50 if it is left out. Only the data is counted, so leave room for
    /// ADIOS's metadata too.
    ///
    /// ```yaml
    /// lang: C
    /// procs: 2
    /// group: restart
    /// buf_size_mb: 3
    /// variables:
    ///   - {name: t, type: double, global-dims: [1024, 1024], decomp-procs: [2, 1]}
    /// ```
    ///
    /// Enlarge the buffer, or use more ranks:
    ///
    /// ```yaml
    /// lang: C
    /// procs: 2
    /// group: restart
    /// buf_size_mb: 5
    /// variables:
    ///   - {name: t, type: double, global-dims: [1024, 1024], decomp-procs: [2, 1]}
    /// ```
    BUFFER_TOO_SMALL = "buffer-too-small", Warning
}

const MIB: u64 = 1 << 20;

pub(super) fn check(model: &Model) -> Option<Diagnostic> {
    let (buffer, (rank, bytes)) = (model.buffer_mb?, model.busiest_rank()?);
    if bytes as f64 <= buffer * MIB as f64 {
        return None;
    }
    let largest = model.variables.iter().max_by_key(|variable| variable.bytes_of(rank))?;
    let which = if model.buffer_span.is_some() { "its buffer" } else { "the default buffer" };
    let message = format!("rank {rank} writes {} in a step, more than {which} of {buffer} MiB", bytes_text(bytes));
    let share = format!("{} of that is {}", bytes_text(largest.bytes_of(rank)), quoted(&largest.name));
    let diagnostic = BUFFER_TOO_SMALL.at(model.buffer_span.unwrap_or(model.span), message).related(largest.head, share);
    Some(diagnostic.help(format!("set `buf_size_mb` to {} or more", bytes.div_ceil(MIB))))
}
