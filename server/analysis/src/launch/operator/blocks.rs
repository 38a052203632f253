//! The sizes of blocks, which have names such as `x0_blk1_size`.

use std::sync::Arc;

use haloscope_ir::Name;
use haloscope_ir::operator::{Blocking, Dimension};

use super::Checker;
use crate::launch::check_blocks;
use crate::operator::Statement;

/// Devito's size for a block that is not given, if the range is as long.
const DEFAULT_BLOCK: i64 = 16;
const MAX_LEVELS: usize = 8;

/// The dimension, the number of the loop nest, and the depth.
pub fn block_of(name: &str) -> Option<(&str, usize, usize)> {
    let (nest, level) = name.strip_suffix("_size")?.rsplit_once("_blk")?;
    let dimension = nest.trim_end_matches(|c: char| c.is_ascii_digit());
    Some((dimension, nest[dimension.len()..].parse().ok()?, level.parse().ok().filter(|&own| own < MAX_LEVELS)?))
}

impl<'a> Checker<'a> {
    /// The dimensions on which Devito may block a statement. It takes a loop around them, and data that is used again.
    fn blockable(&self, statement: &Statement<'a>) -> Vec<&'a Arc<Dimension>> {
        let Blocking::Usual { has_inner, .. } = self.uses.operator.blocking else { return Vec::new() };
        let Some(inner) = statement.loops.get(1..statement.loops.len().saturating_sub(usize::from(!has_inner))) else {
            return Vec::new();
        };
        if inner.len() > 1 { inner.iter().map(|own| own.root()).collect() } else { Vec::new() }
    }

    pub(super) fn is_block(&self, name: &str) -> bool {
        let Some((dimension, nest, level)) = block_of(name) else { return false };
        let statements = &self.uses.statements;
        match self.uses.operator.blocking {
            Blocking::Unknown => self.uses.dimensions.iter().any(|own| own.name == dimension),
            Blocking::Usual { levels, .. } => {
                let is_blocked = |own: &&Statement<'a>| self.blockable(own).iter().any(|own| own.name == dimension);
                level < levels && nest < statements.iter().filter(is_blocked).count()
            }
        }
    }

    pub(super) fn blocks(&mut self) {
        let given = self.launch.arguments.iter().filter(|own| self.is_block(&own.name) || self.uses.is_open());
        let mut nests: Vec<_> = given.filter_map(|passed| block_of(&passed.name)).collect();
        if let Blocking::Usual { levels: levels @ 1..=MAX_LEVELS, .. } = self.uses.operator.blocking {
            let is_reused = |own: &&Statement<'a>| {
                let reads = || own.touches.iter().filter(|touch| !touch.is_write).map(|touch| &touch.access.function);
                let target = own.touches.first().map(|touch| &touch.access.function);
                own.equation.sparse.is_none() && (reads().any(|read| Some(read) == target) || reads().count() > 2)
            };
            let usual = self.uses.statements.iter().filter(is_reused).flat_map(|own| self.blockable(own));
            nests.extend(usual.map(|dimension| (dimension.name.as_str(), 0, levels - 1)));
        }
        nests.sort_by_key(|&(dimension, nest, level)| (nest, dimension, std::cmp::Reverse(level)));
        nests.dedup_by_key(|&mut (dimension, nest, _)| (dimension, nest));
        nests.into_iter().for_each(|(dimension, nest, deepest)| self.nest(dimension, nest, deepest));
    }

    fn nest(&mut self, dimension: &str, nest: usize, deepest: usize) {
        let ends = self.ranges.iter().find(|range| range.dimension.name == dimension).map(|range| range.ends);
        let length = ends.and_then(|[first, last]| Some(last.value? - first.value? + 1)).filter(|&own| own >= 0);
        let mut parent = None;
        for level in 0..=deepest {
            let name = Name::from(format!("{dimension}{nest}_blk{level}_size"));
            let (size, origin) = match self.passed(&name) {
                Some(passed) => {
                    let size = self.integer(passed);
                    let sizes: Vec<_> =
                        size.iter().flat_map(|&size| parent.into_iter().chain([size])).map(|own| vec![own]).collect();
                    let range = length.filter(|_| level == 0).unwrap_or(i64::MAX);
                    for problem in check_blocks(&sizes, &[(&format!("`{dimension}`"), range)], passed.span) {
                        self.report(problem.about(name.clone()));
                    }
                    (size, "given")
                }
                None if self.launch.is_open => (None, "it may be given"),
                None if level > 0 => (parent, "the size of its parent"),
                None if length.is_some_and(|own| own < DEFAULT_BLOCK) => {
                    (Some(1), "the range is shorter than the default")
                }
                None => (length.map(|_| DEFAULT_BLOCK), "the default"),
            };
            self.derive(&name, size, origin);
            parent = size.filter(|&size| size > 0);
        }
    }
}
