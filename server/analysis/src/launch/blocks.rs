//! Holds the sizes of nested blocks against the ranges that they cut.

use haloscope_ir::{Diagnostic, Span, counted};

use super::INVALID_BLOCK_SIZE;

/// `blocks` has the outermost first, and `axes` the name and the length of each range.
pub fn check_blocks(blocks: &[Vec<i64>], axes: &[(&str, i64)], span: Span) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    for (depth, sizes) in blocks.iter().enumerate() {
        let (noun, parent) = if depth == 0 { ("block", None) } else { ("sub-block", Some(&blocks[depth - 1])) };
        let most = parent.map_or(axes.len(), Vec::len);
        if sizes.len() > most {
            let whole = if depth == 0 { "the kernel's range" } else { "its parent" };
            problems.push(format!("the {noun} has {}, but {whole} has {most}", counted(sizes.len(), "size")));
        }
        for (axis, (&size, &(name, length))) in sizes.iter().zip(axes).enumerate() {
            let start = format!("the {noun} size {size} in {name}");
            match parent.and_then(|parent| parent.get(axis)) {
                _ if size <= 0 => problems.push(format!("{start} is not positive")),
                Some(&parent) if parent > 0 && parent % size != 0 => {
                    problems.push(format!("{start} does not divide its parent's {parent}"));
                }
                None if size > length => problems.push(format!("{start} is larger than the range, which has {length}")),
                _ => {}
            }
        }
    }
    problems.into_iter().map(|message| INVALID_BLOCK_SIZE.at(span, message)).collect()
}
