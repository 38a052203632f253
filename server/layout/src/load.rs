//! The bytes that ranks write in one step. The reader has made sure that all of a model's fit in 64 bits.

use crate::{Array, Model, Shape, Variable};

/// The most blocks that are looked at to find the busiest rank.
const MAX_VISITS: u64 = 50_000_000;

impl Variable {
    pub fn bytes_of(&self, rank: u64) -> u64 {
        let elements = match &self.shape {
            Shape::Scalar { length, .. } => *length,
            Shape::Array(array) => array.cells_of(rank),
        };
        elements * self.data_type.size
    }

    pub(crate) fn checked_bytes(&self, procs: Option<u64>) -> Option<u64> {
        let elements = match &self.shape {
            Shape::Scalar { length, .. } => length.checked_mul(procs.unwrap_or(1))?,
            Shape::Array(array) => {
                array.global_dims.iter().product::<u64>().checked_mul(self.data_type.size)?;
                array.written_cells()
            }
        };
        elements.checked_mul(self.data_type.size)
    }
}

impl Model {
    /// Those of all ranks together.
    pub fn bytes_of(&self, variable: &Variable) -> u64 {
        variable.checked_bytes(self.procs).unwrap_or(u64::MAX)
    }

    pub fn bytes_per_step(&self) -> u64 {
        self.variables.iter().map(|variable| self.bytes_of(variable)).sum()
    }

    /// An array's largest block over the mean of all ranks: 1 where they share it evenly.
    pub fn imbalance_of(&self, variable: &Variable) -> Option<f64> {
        let (array, bytes) = (variable.array()?, self.bytes_of(variable));
        let ranks = self.procs?.max(array.block_count);
        imbalance(array.largest_block_cells() * variable.data_type.size, bytes, ranks)
    }

    /// The same for all that a rank writes.
    pub fn imbalance(&self) -> Option<f64> {
        let ranks = self.arrays().map(|array| array.block_count).fold(self.procs?, u64::max);
        imbalance(self.busiest_rank()?.1, self.bytes_per_step(), ranks)
    }

    /// The first rank that writes the most, and its bytes. `None` where the search would take too long.
    pub fn busiest_rank(&self) -> Option<(u64, u64)> {
        // A rank beyond these has only regular blocks, none of them larger than rank 0's.
        let ranks = self.arrays().map(|array| array.leading_ranks()).fold(1, u64::max);
        if ranks.saturating_mul(self.variables.len() as u64) > MAX_VISITS {
            return None;
        }
        let load = |rank| (rank, self.variables.iter().map(|variable| variable.bytes_of(rank)).sum());
        (0..ranks).rev().map(load).max_by_key(|&(_, bytes)| bytes)
    }

    pub(crate) fn arrays(&self) -> impl Iterator<Item = &Array> {
        self.variables.iter().filter_map(Variable::array)
    }
}

fn imbalance(most: u64, total: u64, ranks: u64) -> Option<f64> {
    (total > 0).then(|| most as f64 * ranks as f64 / total as f64)
}
