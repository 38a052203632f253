//! Zeroed memory whose pages nothing has touched yet.

use std::sync::atomic::{AtomicUsize, Ordering};

use memmap2::MmapMut;

use crate::Failure;
use crate::placement::LINE;

const PAGE: usize = 4096;
const HUGE_PAGE: usize = 2 << 20;

pub(crate) struct Buffer {
    map: MmapMut,
    start: usize,
    length: usize,
}

impl Buffer {
    /// It starts on a cache line, and holds whole words.
    pub fn zeros(bytes: u64) -> Result<Buffer, Failure> {
        // Arrays that start at one place in their pages compete for the same sets of the cache.
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let start = COUNT.fetch_add(1, Ordering::Relaxed) * 11 * LINE % PAGE;
        let length = (bytes.clamp(1, isize::MAX as u64 / 2) as usize).next_multiple_of(8);
        let map = MmapMut::map_anon(start + length)
            .map_err(|error| Failure::Unusable(format!("cannot get {bytes} bytes of memory: {error}")))?;
        if length >= HUGE_PAGE {
            #[cfg(target_os = "linux")]
            let _ = map.advise(memmap2::Advice::HugePage);
        }
        Ok(Buffer { map, start, length })
    }

    pub fn values<T: bytemuck::Pod>(&self) -> &[T] {
        bytemuck::cast_slice(&self.map[self.start..][..self.length])
    }

    pub fn values_mut<T: bytemuck::Pod>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.map[self.start..][..self.length])
    }
}
