//! An array and its blocks, with the dimensions in the order of the model's language.

use std::ops::Range;

use haloscope_ir::Span;

use crate::region::{self, Interval, Region, Regions};
use crate::tiling::{self, Tiling};

#[derive(Debug)]
pub struct Array {
    pub global_dims: Vec<u64>,
    pub block_count: u64,
    /// Each rank has an array of its own, so the blocks are no parts of one.
    pub is_local: bool,
    pub tiling: Tiling,
    /// Of the key that gives the blocks.
    pub span: Span,
    pub(crate) blocks: Blocks,
}

#[derive(Debug)]
pub(crate) enum Blocks {
    /// The parts in each dimension. The blocks are worked out on demand, as there can be billions.
    Regular(Vec<u64>),
    Listed(Regions, Vec<Range<u32>>),
}

/// The `index`th of `parts` parts of `cells` cells. The first parts take the remainder.
pub(crate) fn part(cells: u64, parts: u64, index: u64) -> Interval {
    let edge = |index: u64| index * (cells / parts) + index.min(cells % parts);
    Interval { start: edge(index), end: edge(index + 1) }
}

/// The index of the part that holds `cell`.
pub(crate) fn part_at(cells: u64, parts: u64, cell: u64) -> u64 {
    let (size, larger) = (cells / parts, cells % parts);
    if cell < larger * (size + 1) { cell / (size + 1) } else { (cell - larger) / size }
}

impl Array {
    /// `None` where the cells or the blocks are too many to count.
    pub(crate) fn regular(global_dims: Vec<u64>, parts: Vec<u64>, span: Span) -> Option<Array> {
        product(&global_dims)?;
        let (block_count, tiling) = (product(&parts)?, Tiling::default());
        Some(Array { global_dims, block_count, is_local: false, tiling, span, blocks: Blocks::Regular(parts) })
    }

    /// `skeldump` starts every block of a local array at 0, whatever its size. Elsewhere only equal blocks mean one.
    pub(crate) fn listed(blocks: Regions, places: Vec<Range<u32>>, is_dumped: bool, span: Span) -> Option<Array> {
        let occupied = || blocks.iter().filter(|block| !region::is_empty(block));
        let global_dims: Vec<_> =
            (0..blocks.ndim).map(|axis| occupied().map(|block| block[axis].end).max().unwrap_or(0)).collect();
        product(&global_dims)?;
        occupied().try_fold(0_u64, |cells, block| cells.checked_add(region::cells(block)))?;
        let start_at_zero = blocks.intervals.iter().all(|interval| interval.start == 0);
        let are_equal = occupied().zip(occupied().skip(1)).all(|(one, next)| one == next);
        let is_local = occupied().nth(1).is_some() && (are_equal || is_dumped && start_at_zero);
        let tiling = if is_local { Tiling::default() } else { tiling::check(&blocks, &global_dims) };
        let block_count = places.len() as u64;
        Some(Array { global_dims, block_count, is_local, tiling, span, blocks: Blocks::Listed(blocks, places) })
    }

    /// Ranks are numbered with the last dimension fastest.
    pub fn block(&self, rank: u64) -> Region {
        match &self.blocks {
            Blocks::Listed(blocks, _) => Region::from_slice(blocks.get(rank as usize)),
            Blocks::Regular(parts) => {
                let (mut block, mut rest) = (region::whole(&self.global_dims), rank);
                for (interval, &parts) in block.iter_mut().zip(parts).rev() {
                    *interval = part(interval.end, parts, rest % parts);
                    rest /= parts;
                }
                block
            }
        }
    }

    /// Where the file gives a rank's block, or else the key that implies it.
    pub fn span_of(&self, rank: u64) -> Span {
        match &self.blocks {
            Blocks::Listed(_, places) => {
                Span { start: places[rank as usize].start, end: places[rank as usize].end, ..self.span }
            }
            Blocks::Regular(_) => self.span,
        }
    }

    /// The rank whose block is written at `offset` in the file.
    pub fn rank_at(&self, offset: usize) -> Option<u64> {
        let Blocks::Listed(_, places) = &self.blocks else { return None };
        places.iter().position(|place| place.contains(&(offset as u32))).map(|rank| rank as u64)
    }

    /// Whether every cell is known to be in one block.
    pub fn is_tiled(&self) -> bool {
        !self.is_local && self.tiling.is_exact()
    }

    /// None for a rank that has no block.
    pub(crate) fn cells_of(&self, rank: u64) -> u64 {
        if rank < self.block_count { region::cells(&self.block(rank)) } else { 0 }
    }

    pub(crate) fn written_cells(&self) -> u64 {
        match &self.blocks {
            Blocks::Listed(blocks, _) => blocks.iter().map(region::cells).sum(),
            Blocks::Regular(_) => self.global_dims.iter().product(),
        }
    }

    /// The largest block is among this many first ones.
    pub(crate) fn leading_ranks(&self) -> u64 {
        if matches!(self.blocks, Blocks::Regular(_)) { 1 } else { self.block_count }
    }

    pub fn largest_block_cells(&self) -> u64 {
        (0..self.leading_ranks()).map(|rank| self.cells_of(rank)).max().unwrap_or(0)
    }
}

fn product(factors: &[u64]) -> Option<u64> {
    factors.iter().try_fold(1_u64, |product, &factor| product.checked_mul(factor))
}
