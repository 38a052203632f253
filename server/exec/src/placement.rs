//! Where the elements of an array lie: with the first index contiguous, unless it is row-major.
//!
//! With I innermost, a sweep in K vectorizes across columns just as a parallel computation does, and neighbouring threads
//! of a device read neighbouring cells.

use haloscope_analysis::launch::{Frame, Slot};
use haloscope_ir::DType;

use crate::plan::Storage;

/// The bytes of a cache line.
pub(crate) const LINE: usize = 64;
/// A shorter row would grow too much by being padded to whole lines.
const SHORTEST_PADDED_ROW: i64 = 4 * LINE as i64;

/// What follows a field's I.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Layout {
    /// J, and then K.
    Planes,
    /// K, and then J.
    Walls,
}

#[derive(Clone)]
pub(crate) struct Placement {
    /// The size and the stride of each dimension, as the kernel's language orders them.
    dimensions: Vec<(u64, u64)>,
    /// A flat array's first three dimensions stand for I, J and K.
    pub frame: Frame,
    /// In I, J and K, and from one element of the data dimensions to the next. It is 0 on an axis that is lacking.
    pub strides: [i64; 4],
    /// The position of the first element.
    pub first: i64,
    /// With the padding. An axis of size 0 still gets one cell, where a failed check can point its access.
    elements: u64,
}

impl Placement {
    pub fn of(storage: &Storage, slot: &Slot, layout: Layout) -> Option<Placement> {
        match slot {
            Slot::Array(frame) => Some(Placement::field(storage, *frame, layout)),
            Slot::Flat(shape) if storage.is_row_major => Some(Placement::row_major(shape).within(&storage.halo)),
            Slot::Flat(shape) => Some(Placement::flat(shape)),
            Slot::Unused | Slot::Scalar(_) => None,
        }
    }

    /// Each row's first point of the domain starts a cache line.
    fn field(storage: &Storage, frame: Frame, layout: Layout) -> Placement {
        let ([ni, nj, nk], bytes) = (frame.size.map(|size| size.max(1)), storage.dtype.bytes() as i64);
        let unit = if ni.saturating_mul(bytes) < SHORTEST_PADDED_ROW { 1 } else { LINE as i64 / bytes };
        let (row, first) = (ni.saturating_add(unit - 1) / unit * unit, (-frame.origin[0]).rem_euclid(unit));
        let [in_j, in_k] = match layout {
            Layout::Planes => [row, row.saturating_mul(nj)],
            Layout::Walls => [row.saturating_mul(nk), row],
        };
        let ([i, j, k], volume) = (storage.axes.0.map(i64::from), row.saturating_mul(nj).saturating_mul(nk));
        let strides = [i, j * in_j, k * in_k, volume];
        let on_grid = storage.axes.iter().map(|axis| (frame.size[axis as usize] as u64, strides[axis as usize] as u64));
        let in_data = storage.data_dims.iter().enumerate();
        let in_data = in_data.map(|(n, &size)| (size, volume.saturating_mul(storage.elements_within(n)) as u64));
        let elements = volume.saturating_mul(storage.elements()).saturating_add(first) as u64;
        Placement { dimensions: on_grid.chain(in_data).collect(), frame, strides, first, elements }
    }

    pub fn flat(shape: &[u64]) -> Placement {
        let mut elements = 1u64;
        let dimension = |&size: &u64| {
            let stride = elements;
            elements = elements.saturating_mul(size.max(1));
            (size, stride)
        };
        let dimensions = shape.iter().map(dimension).collect();
        Placement::dense(dimensions, elements)
    }

    fn row_major(shape: &[u64]) -> Placement {
        let reversed = Placement::flat(&Vec::from_iter(shape.iter().rev().copied()));
        Placement::dense(reversed.dimensions.into_iter().rev().collect(), reversed.elements)
    }

    /// The same memory, of which only the inside is filled, compared and written.
    fn within(mut self, halo: &[[u64; 2]]) -> Placement {
        for ((size, stride), [below, above]) in self.dimensions.iter_mut().zip(halo) {
            *size = size.saturating_sub(below + above);
            self.first = self.first.saturating_add(below.saturating_mul(*stride) as i64);
        }
        Placement { first: self.first, ..Placement::dense(self.dimensions, self.elements) }
    }

    fn dense(dimensions: Vec<(u64, u64)>, elements: u64) -> Placement {
        let own = |n: usize| dimensions.get(n).map_or((1, 0), |&(size, stride)| (size as i64, stride as i64));
        let frame = Frame { origin: [0; 3], size: [0, 1, 2].map(|n| own(n).0) };
        Placement { frame, strides: [0, 1, 2, 3].map(|n| own(n).1), dimensions, first: 0, elements }
    }

    pub fn bytes(&self, dtype: DType) -> u64 {
        self.elements.saturating_mul(dtype.bytes() as u64)
    }

    pub fn holds(&self, position: i64) -> bool {
        (0..self.elements as i64).contains(&position)
    }

    /// As the kernel's language indexes it.
    pub fn shape(&self) -> Vec<u64> {
        self.dimensions.iter().map(|&(size, _)| size).collect()
    }

    /// The position of the domain's first point.
    pub fn origin(&self) -> i64 {
        self.first + self.frame.origin.iter().zip(self.strides).map(|(origin, stride)| origin * stride).sum::<i64>()
    }

    /// The position of every element, with the last index fastest, or the first if `first_fastest`.
    pub fn positions(&self, first_fastest: bool) -> impl Iterator<Item = usize> + use<> {
        let mut dimensions = self.dimensions.clone();
        if !first_fastest {
            dimensions.reverse();
        }
        odometer(self.first as u64, dimensions)
    }

    /// The contiguous runs of all the elements, with the first index fastest unless only the last is contiguous.
    pub fn runs(&self) -> impl Iterator<Item = std::ops::Range<usize>> + use<> {
        let (length, outer) = match &self.dimensions[..] {
            &[(size, 1), ref outer @ ..] => (size as usize, outer.to_vec()),
            &[ref outer @ .., (size, 1)] => (size as usize, outer.iter().rev().copied().collect()),
            all => (1, all.to_vec()),
        };
        odometer(self.first as u64, outer).map(move |start| start..start + length)
    }
}

fn odometer(mut position: u64, dimensions: Vec<(u64, u64)>) -> impl Iterator<Item = usize> {
    let mut indices = vec![0; dimensions.len()];
    (0..dimensions.iter().map(|&(size, _)| size).product::<u64>()).map(move |_| {
        let current = position;
        for (index, &(size, stride)) in indices.iter_mut().zip(&dimensions) {
            (*index, position) = (*index + 1, position + stride);
            if *index < size {
                break;
            }
            (*index, position) = (0, position - size * stride);
        }
        current as usize
    })
}
