//! What `skeldump` writes for a file of several steps: `2*` before each `dims`, lines of prose under each scalar, and
//! a `procs` that counts every step.

use std::ops::Range;

/// The name that `skeldump` gives every group.
pub(super) const GROUP: &str = "group1";

pub(super) struct SteppedDump {
    /// Valid YAML, with every byte in its place.
    pub mended: String,
    pub steps: u64,
    pub marks: Vec<Range<usize>>,
}

impl SteppedDump {
    pub fn of(text: &str) -> Option<SteppedDump> {
        if !text.contains("*    dims:") {
            return None;
        }
        let mut dump = SteppedDump { mended: String::with_capacity(text.len()), steps: 1, marks: Vec::new() };
        for line in text.split_inclusive('\n') {
            let counted =
                line.split_once("*    dims:").and_then(|(count, _)| Some((count, count.trim().parse().ok()?)));
            let is_prose = line.trim_start().starts_with("step ") && line.trim_end().ends_with(" instances available");
            let blanks = match counted {
                Some((count, steps)) => {
                    dump.steps = dump.steps.max(steps);
                    dump.marks.push(dump.mended.len()..dump.mended.len() + count.len() + 1);
                    count.len() + 1
                }
                None if is_prose => line.trim_end().len(),
                None => 0,
            };
            dump.mended.extend(std::iter::repeat_n(' ', blanks));
            dump.mended.push_str(&line[blanks..]);
        }
        (!dump.marks.is_empty()).then_some(dump)
    }
}
