//! Boxes of cells, in any number of dimensions.

use smallvec::SmallVec;

/// The cells from `start` up to, but without, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub start: u64,
    pub end: u64,
}

pub type Region = SmallVec<[Interval; 4]>;

impl Interval {
    pub fn size(self) -> u64 {
        self.end.saturating_sub(self.start)
    }

    pub(crate) fn common(self, other: Interval) -> Interval {
        Interval { start: self.start.max(other.start), end: self.end.min(other.end) }
    }

    pub(crate) fn meets(self, other: Interval) -> bool {
        self.common(other).size() > 0
    }
}

pub(crate) fn whole(dims: &[u64]) -> Region {
    dims.iter().map(|&end| Interval { start: 0, end }).collect()
}

/// Exact for any region inside an array, whose cells are known to fit.
pub(crate) fn cells(region: &[Interval]) -> u64 {
    region.iter().fold(1, |cells, interval| cells.saturating_mul(interval.size()))
}

pub(crate) fn is_empty(region: &[Interval]) -> bool {
    region.iter().any(|interval| interval.size() == 0)
}

pub(crate) fn meet(one: &[Interval], other: &[Interval]) -> bool {
    one.iter().zip(other).all(|(one, &other)| one.meets(other))
}

pub(crate) fn covers(outer: &[Interval], inner: &[Interval]) -> bool {
    outer.iter().zip(inner).all(|(outer, inner)| outer.start <= inner.start && inner.end <= outer.end)
}

pub(crate) fn common(one: &[Interval], other: &[Interval]) -> Region {
    one.iter().zip(other).map(|(one, &other)| one.common(other)).collect()
}

/// With `[below, above]` more cells in each dimension, as far as an array of `dims` has them.
pub(crate) fn grown(region: &[Interval], widths: &[[u64; 2]], dims: &[u64]) -> Region {
    let grow = |((own, &[below, above]), &size): ((&Interval, &[u64; 2]), &u64)| Interval {
        start: own.start.saturating_sub(below),
        end: own.end.saturating_add(above).min(size),
    };
    region.iter().zip(widths).zip(dims).map(grow).collect()
}

/// Regions of one number of dimensions, stored flat.
#[derive(Debug)]
pub(crate) struct Regions {
    pub ndim: usize,
    pub intervals: Vec<Interval>,
}

impl Regions {
    pub fn get(&self, index: usize) -> &[Interval] {
        &self.intervals[index * self.ndim..][..self.ndim]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[Interval]> + Clone {
        self.intervals.chunks_exact(self.ndim)
    }

    /// The indices of those that have cells.
    pub fn occupied(&self) -> Vec<u32> {
        (0..).zip(self.iter()).filter(|(_, region)| !is_empty(region)).map(|(index, _)| index).collect()
    }
}
