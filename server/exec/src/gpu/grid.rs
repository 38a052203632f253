//! Folds an iteration space of any rank onto a device's grid.

use super::driver::{Grid, Traits};

const USUAL_BLOCK: u64 = 256;
/// A block of a plane has some rows, which share their neighbours in the cache.
const USUAL_ROW: u64 = 64;
/// In a reduction, each thread's result travels to the host.
const MOST_REDUCING_THREADS: u64 = 1 << 16;

pub(super) struct Folding<'a> {
    pub traits: &'a Traits,
    pub most_threads: u64,
    /// The sizes that the launch gives for a block, if any.
    pub given: &'a [i64],
    pub reduces: bool,
}

impl Folding<'_> {
    /// The lengths are positive, and the fastest comes first. Kernels stride over what the grid does not cover.
    pub fn grid(&self, lengths: &[u64]) -> Grid {
        let rest = lengths.iter().skip(2).fold(1, |product: u64, &length| product.saturating_mul(length));
        let space = [lengths.first().copied().unwrap_or(1), lengths.get(1).copied().unwrap_or(1), rest];
        let (mut block, mut used) = ([1; 3], 1);
        for axis in 0..lengths.len().min(3) {
            let usual = if axis == 0 && space[1] >= USUAL_BLOCK / USUAL_ROW { USUAL_ROW } else { USUAL_BLOCK / used };
            let size =
                self.given.get(axis).map_or(usual.min(space[axis].min(usual).next_power_of_two()), |&size| size as u64);
            block[axis] = size.min(self.traits.largest_block[axis]).min(self.most_threads / used).max(1);
            used *= block[axis];
        }
        let mut room = if self.reduces { MOST_REDUCING_THREADS / used } else { u64::MAX };
        let blocks = [0, 1, 2].map(|axis| {
            let count = space[axis].div_ceil(block[axis]).min(self.traits.largest_grid[axis]).min(room).max(1);
            room /= count;
            count
        });
        Grid { blocks, block }
    }
}

/// The words that the results of one kernel can take, for each of them.
pub(super) const RESULT_WORDS: u64 = MOST_REDUCING_THREADS;
