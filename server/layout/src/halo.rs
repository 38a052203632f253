//! What a rank needs of the others' cells: a box around its block, corners included, that ends where the array does.

use crate::array::{Array, Blocks};
use crate::neighbours::Finder;
use crate::region::{self, Region};

/// The cells below and above a block, in each dimension of its array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Halo(pub Vec<[u64; 2]>);

/// A block that has fewer cells in a dimension than the halo is wide.
pub(crate) struct Thin {
    pub rank: u64,
    pub axis: usize,
    pub size: u64,
    pub width: u64,
}

impl Halo {
    pub fn widen(&mut self, other: &Halo) {
        for (own, other) in self.0.iter_mut().flatten().zip(other.0.iter().flatten()) {
            *own = (*own).max(*other);
        }
    }

    /// `None` for a block with no cells, which needs none.
    fn reach(&self, array: &Array, rank: u64) -> Option<Region> {
        let block = array.block(rank);
        (!region::is_empty(&block)).then(|| region::grown(&block, &self.0, &array.global_dims))
    }

    /// In an array that is tiled.
    pub fn received_cells(&self, array: &Array, rank: u64) -> u64 {
        self.reach(array, rank).map_or(0, |reach| region::cells(&reach) - array.cells_of(rank))
    }

    /// The ranks that `rank` receives from, or `None` if they are more than `most`.
    pub(crate) fn neighbours(&self, array: &Array, finder: &Finder<'_>, rank: u64, most: usize) -> Option<Vec<u64>> {
        let Some(reach) = self.reach(array, rank) else { return Some(Vec::new()) };
        let mut ranks = finder.ranks_in(&reach, most + 1)?;
        ranks.retain(|&other| other != rank);
        Some(ranks)
    }

    /// The thinnest, for each dimension that has one. Nothing is exchanged along a dimension that a block has whole.
    pub(crate) fn thin_blocks(&self, array: &Array) -> Vec<Thin> {
        let thinnest = |(axis, &[below, above]): (usize, &[u64; 2])| {
            let candidates = match &array.blocks {
                Blocks::Listed(..) => 0..array.block_count,
                // The last part that has cells is the smallest.
                Blocks::Regular(parts) => {
                    let rank =
                        (parts[axis].min(array.global_dims[axis]) - 1) * parts[axis + 1..].iter().product::<u64>();
                    rank..rank + 1
                }
            };
            let blocks = candidates.map(|rank| (array.block(rank), rank)).filter(|(own, _)| !region::is_empty(own));
            let (size, rank) = blocks.map(|(own, rank)| (own[axis].size(), rank)).min()?;
            let width = below.max(above);
            (size < width && size < array.global_dims[axis]).then_some(Thin { rank, axis, size, width })
        };
        self.0.iter().enumerate().filter_map(thinnest).collect()
    }
}
