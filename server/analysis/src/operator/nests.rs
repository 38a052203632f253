//! Which equations share a loop, and which way it runs.
//!
//! Devito lets a read see the write of another iteration wherever it can. So a loop runs backwards if that is what it
//! takes, and neighbouring equations share a loop until they would need both directions.

use std::sync::Arc;

use haloscope_ir::operator::{Dimension, Index};

use super::{Statement, Touch};

pub(super) enum Nest<'a> {
    Statement(&'a Statement<'a>),
    Loop { dimension: &'a Arc<Dimension>, is_backward: bool, body: Vec<Nest<'a>> },
}

/// What the iterations of one loop hand to each other.
#[derive(Clone, Copy, Default)]
struct Carried {
    forwards: bool,
    backwards: bool,
    /// An equation depends on what a later one writes.
    against_the_text: bool,
}

/// The loops from `depth` in, for statements that share those further out.
pub(super) fn nests<'a>(mut statements: &'a [Statement<'a>], depth: usize) -> Vec<Nest<'a>> {
    let mut found = Vec::new();
    while let [first, ..] = statements {
        let Some(&dimension) = first.loops.get(depth) else {
            found.push(Nest::Statement(first));
            statements = &statements[1..];
            continue;
        };
        let (mut length, mut carried) = (1, Carried::default().with(&statements[..1], depth));
        while statements.get(length).is_some_and(|next| next.loops.get(depth) == Some(&dimension)) {
            let longer = carried.with(&statements[..=length], depth);
            if longer.forwards && longer.backwards {
                break;
            }
            (length, carried) = (length + 1, longer);
        }
        // Where it changes no result, each equation gets loops of its own, which are more often independent.
        let is_shared =
            dimension.is_time() || carried.against_the_text || is_shared_inside(&statements[..length], depth);
        for group in statements[..length].chunks(if is_shared { length } else { 1 }) {
            let is_backward = carried.backwards && !carried.forwards;
            found.push(Nest::Loop { dimension, is_backward, body: nests(group, depth + 1) });
        }
        statements = &statements[length..];
    }
    found
}

fn is_shared_inside(statements: &[Statement<'_>], depth: usize) -> bool {
    let deepest = statements.iter().map(|statement| statement.loops.len()).max().unwrap_or(0);
    (depth + 1..deepest).any(|inner| {
        let ends = 1..=statements.len();
        let carried = ends.fold(Carried::default(), |carried, end| carried.with(&statements[..end], inner));
        carried.against_the_text || carried.backwards
    })
}

impl Carried {
    /// Adds what the last of `statements` has in common with itself and the others.
    fn with(mut self, statements: &[Statement<'_>], depth: usize) -> Carried {
        let [others @ .., last] = statements else { return self };
        for (writer, other, is_later) in
            others.iter().flat_map(|own| [(own, last, false), (last, own, true)]).chain([(last, last, false)])
        {
            let (Some(write), Some(loops)) = (writer.touches.first(), writer.loops.get(..=depth)) else { continue };
            if other.loops.get(..=depth) != Some(loops) {
                continue;
            }
            for touch in other.touches.iter().filter(|touch| touch.access.function == write.access.function) {
                let mut distances = loops.iter().map(|own| distance(write, touch, own));
                let is_outer = distances.by_ref().take(depth).any(|own| own.is_some_and(|own| own != 0.0));
                let distance = distances.next().flatten();
                if is_outer || distance == Some(0.0) || are_apart(write, touch) {
                    continue;
                }
                self.against_the_text |= is_later;
                if !touch.is_write {
                    self.forwards |= distance.is_none_or(|own| own > 0.0);
                    self.backwards |= distance.is_none_or(|own| own < 0.0);
                }
            }
        }
        self
    }
}

fn pairs<'a>(write: &Touch<'a>, other: &Touch<'a>) -> impl Iterator<Item = (&'a Index, &'a Index)> {
    write.access.indices.iter().zip(&other.access.indices)
}

/// How many iterations after the write the other access meets its element. `None` where that varies.
fn distance(write: &Touch<'_>, other: &Touch<'_>, around: &Arc<Dimension>) -> Option<f64> {
    let is_its = |own: &Arc<Dimension>| own.root().name == around.root().name;
    let follows = |index: &Index| {
        index.dimension.as_ref().is_some_and(is_its)
            || index.rest.as_ref().is_some_and(|rest| rest.any(&|part| part.as_dimension().is_some_and(is_its)))
    };
    let Some((written, read)) = pairs(write, other).find(|(written, read)| follows(written) || follows(read)) else {
        return Some(0.0);
    };
    let is_alike = follows(written) && follows(read) && written.rest.is_none() && read.rest.is_none();
    (is_alike || written == read).then_some(written.offset - read.offset)
}

/// Whether fixed indices keep them from ever meeting.
fn are_apart(write: &Touch<'_>, other: &Touch<'_>) -> bool {
    let is_fixed = |index: &Index| index.dimension.is_none() && index.rest.is_none();
    pairs(write, other).any(|(written, read)| is_fixed(written) && is_fixed(read) && written.offset != read.offset)
}
