//! The ranks whose blocks meet a region, found without a look at the others.

use crate::array::{Array, Blocks, part_at};
use crate::region::{self, Interval, Region, Regions};

const LEAF_BLOCKS: usize = 8;

pub(crate) enum Finder<'a> {
    Regular { dims: &'a [u64], parts: &'a [u64] },
    Listed(&'a Regions, Option<Hull>),
}

/// The box around some blocks.
pub(crate) struct Hull {
    bounds: Region,
    content: Content,
}

enum Content {
    Ranks(Vec<u32>),
    Halves(Box<[Hull; 2]>),
}

impl<'a> Finder<'a> {
    pub fn of(array: &'a Array) -> Finder<'a> {
        match &array.blocks {
            Blocks::Regular(parts) => Finder::Regular { dims: &array.global_dims, parts },
            Blocks::Listed(blocks, _) => {
                let mut ranks = blocks.occupied();
                Finder::Listed(blocks, (!ranks.is_empty()).then(|| Hull::around(blocks, &mut ranks)))
            }
        }
    }

    /// Sorted, or `None` if they are more than `most`. `wanted` has cells, all inside the array.
    pub fn ranks_in(&self, wanted: &[Interval], most: usize) -> Option<Vec<u64>> {
        let mut ranks = Vec::new();
        match self {
            Finder::Regular { dims, parts } => {
                ranks.push(0);
                for ((&cells, &parts), own) in dims.iter().zip(*parts).zip(wanted) {
                    let (first, last) = (part_at(cells, parts, own.start), part_at(cells, parts, own.end - 1));
                    if (last - first + 1).saturating_mul(ranks.len() as u64) > most as u64 {
                        return None;
                    }
                    ranks = ranks.iter().flat_map(|rank| rank * parts + first..=rank * parts + last).collect();
                }
            }
            Finder::Listed(blocks, hull) => {
                hull.iter().for_each(|hull| hull.collect(blocks, wanted, &mut ranks));
                ranks.sort_unstable();
            }
        }
        (ranks.len() <= most).then_some(ranks)
    }
}

impl Hull {
    fn around(blocks: &Regions, ranks: &mut [u32]) -> Hull {
        let mut bounds = Region::from_slice(blocks.get(ranks[0] as usize));
        let mut summed_sizes = vec![0.0; bounds.len()];
        for &rank in &*ranks {
            for ((bound, sum), own) in bounds.iter_mut().zip(&mut summed_sizes).zip(blocks.get(rank as usize)) {
                *bound = Interval { start: bound.start.min(own.start), end: bound.end.max(own.end) };
                *sum += own.size() as f64;
            }
        }
        if ranks.len() <= LEAF_BLOCKS {
            return Hull { bounds, content: Content::Ranks(ranks.to_vec()) };
        }
        // Measured in blocks, as a long dimension need not be split at all.
        let length = |axis: usize| bounds[axis].size() as f64 / summed_sizes[axis];
        let axis = (0..bounds.len()).max_by(|&one, &other| length(one).total_cmp(&length(other))).unwrap_or(0);
        let middle = ranks.len() / 2;
        ranks.select_nth_unstable_by_key(middle, |&rank| blocks.get(rank as usize)[axis].start);
        let halves = <[_; 2]>::from(ranks.split_at_mut(middle)).map(|half| Hull::around(blocks, half));
        Hull { bounds, content: Content::Halves(Box::new(halves)) }
    }

    fn collect(&self, blocks: &Regions, wanted: &[Interval], found: &mut Vec<u64>) {
        match &self.content {
            _ if !region::meet(&self.bounds, wanted) => {}
            Content::Halves(halves) => halves.iter().for_each(|half| half.collect(blocks, wanted, found)),
            Content::Ranks(ranks) => found.extend(
                ranks.iter().filter(|&&rank| region::meet(blocks.get(rank as usize), wanted)).map(|&rank| rank as u64),
            ),
        }
    }
}
