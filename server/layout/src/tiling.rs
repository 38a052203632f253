//! Whether blocks tile their array.
//!
//! The array is cut at a median edge of its blocks, and so is each half, until a piece has no block or lies inside one.
//! That takes about n log n steps for n blocks, however many cells they have.

use crate::region::{self, Interval, Region, Regions};

/// More of either tell a user nothing new.
const MAX_FLAWS: usize = 4;
const MAX_BORDERING: usize = 4;
/// Blocks that cross in many dimensions can be cut into far more pieces than any real decomposition.
const STEPS_PER_INTERVAL: usize = 200;
const LEAST_STEPS: usize = 200_000;
/// Once the list of overlaps is full, a gap is worth only a short search.
const LAST_STEPS: usize = 20_000;

#[derive(Debug, Default)]
pub struct Tiling {
    pub overlaps: Vec<Overlap>,
    /// Each as large as a box of missing cells can be, with some ranks that border on it.
    pub gaps: Vec<(Region, Vec<u64>)>,
    /// The search was given up, so there may be flaws beyond those that it found.
    pub is_unfinished: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Overlap {
    pub ranks: [u64; 2],
    pub cells: Region,
}

impl Tiling {
    pub fn is_exact(&self) -> bool {
        self.overlaps.is_empty() && self.gaps.is_empty() && !self.is_unfinished
    }

    fn add_overlap(&mut self, blocks: &Regions, one: u32, other: u32) {
        let ranks = [one.min(other), one.max(other)].map(u64::from);
        if self.overlaps.len() < MAX_FLAWS && self.overlaps.iter().all(|known| known.ranks != ranks) {
            let cells = region::common(blocks.get(one as usize), blocks.get(other as usize));
            self.overlaps.push(Overlap { ranks, cells });
        }
    }

    fn add_gap(&mut self, blocks: &Regions, dims: &[u64], piece: Region) {
        if self.gaps.len() < MAX_FLAWS && self.gaps.iter().all(|(known, _)| !region::covers(known, &piece)) {
            self.gaps.push(widest_gap(blocks, dims, piece));
        }
    }
}

pub(crate) fn check(blocks: &Regions, dims: &[u64]) -> Tiling {
    let (mut tiling, mut edges) = (Tiling::default(), Vec::new());
    let mut steps_left = LEAST_STEPS.max(blocks.intervals.len() * STEPS_PER_INTERVAL);
    let mut pieces = vec![(region::whole(dims), blocks.occupied())];
    pieces.retain(|(piece, _)| !region::is_empty(piece));
    while let Some((piece, inside)) = pieces.pop() {
        let Some(left) = steps_left.checked_sub((inside.len() + 1) * dims.len()) else {
            tiling.is_unfinished = tiling.overlaps.len() < MAX_FLAWS;
            break;
        };
        steps_left = if tiling.overlaps.len() < MAX_FLAWS { left } else { left.min(LAST_STEPS) };
        if let Some(&owner) = inside.iter().find(|&&rank| region::covers(blocks.get(rank as usize), &piece)) {
            inside.iter().filter(|&&rank| rank != owner).for_each(|&rank| tiling.add_overlap(blocks, owner, rank));
        } else if let Some((axis, at)) = best_cut(blocks, &piece, &inside, &mut edges) {
            for half in [Interval { start: at, ..piece[axis] }, Interval { end: at, ..piece[axis] }] {
                let mut own = piece.clone();
                own[axis] = half;
                let is_inside = |&rank: &u32| blocks.get(rank as usize)[axis].meets(half);
                pieces.push((own, inside.iter().copied().filter(is_inside).collect()));
            }
        } else {
            tiling.add_gap(blocks, dims, piece);
        }
    }
    tiling.overlaps.sort_by_key(|overlap| overlap.ranks);
    tiling
}

/// The dimension and the place that leave the fewest blocks on each side. `None` where no edge lies inside `piece`.
fn best_cut(blocks: &Regions, piece: &[Interval], inside: &[u32], edges: &mut Vec<u64>) -> Option<(usize, u64)> {
    let cuts = piece.iter().enumerate().filter_map(|(axis, within)| {
        let intervals = || inside.iter().map(|&rank| blocks.get(rank as usize)[axis]);
        edges.clear();
        for own in intervals() {
            edges.extend((own.start > within.start).then_some(own.start));
            edges.extend((own.end < within.end).then_some(own.end));
        }
        let middle = edges.len().checked_sub(1)? / 2;
        let at = *edges.select_nth_unstable(middle).1;
        let sides = [intervals().filter(|own| own.start < at).count(), intervals().filter(|own| own.end > at).count()];
        Some((sides.map(|count| (count as u64).pow(2)).iter().sum::<u64>(), axis, at))
    });
    cuts.min().map(|(_, axis, at)| (axis, at))
}

/// The cuts break a gap into pieces, so one of them is stretched in each dimension until it meets a block.
fn widest_gap(blocks: &Regions, dims: &[u64], mut gap: Region) -> (Region, Vec<u64>) {
    let mut bordering = Vec::new();
    for (axis, &size) in dims.iter().enumerate() {
        let (own, mut free) = (gap[axis], Interval { start: 0, end: size });
        gap[axis] = free;
        let mut borders = [None, None];
        for (rank, block) in (0..).zip(blocks.iter()).filter(|(_, block)| region::meet(block, &gap)) {
            if block[axis].end <= own.start && block[axis].end > free.start {
                (free.start, borders[0]) = (block[axis].end, Some(rank));
            } else if block[axis].start >= own.end && block[axis].start < free.end {
                (free.end, borders[1]) = (block[axis].start, Some(rank));
            }
        }
        gap[axis] = free;
        bordering.extend(borders.into_iter().flatten());
    }
    bordering.truncate(MAX_BORDERING);
    bordering.sort_unstable();
    (gap, bordering)
}
