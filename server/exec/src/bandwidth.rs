//! The speed of a plain copy, which a kernel's own is held against.

use std::time::{Duration, Instant, SystemTime};

use crate::Failure;
use crate::buffer::Buffer;
use crate::cache::{self, Cache};
use crate::engine::{Engine, milliseconds};
use crate::placement::LINE;

/// The bytes that are copied. More would count against a small kernel's memory, and fewer would stay in a cache.
const SMALLEST: u64 = 32 << 20;
const LARGEST: u64 = 512 << 20;
pub(crate) const ROUNDS: usize = 5;
/// Reads alone are faster than a copy, but not by this much.
const MOST_CREDIBLE_SHARE: f64 = 2.0;
const KEPT_FOR: Duration = Duration::from_secs(3600);

/// The bytes to copy, and the key of their speed.
fn size_and_key(engine: &dyn Engine, argument_bytes: u64) -> (u64, String) {
    let bytes = 1 << (argument_bytes / 2).clamp(SMALLEST, LARGEST).ilog2();
    (bytes, cache::key(("bandwidth", sysinfo::System::host_name(), engine.device(), bytes)))
}

/// A speed that a kernel too large for the cache has left far behind was taken on a busy machine, and is forgotten.
pub(crate) fn if_credible(peak: f64, reached: f64, engine: &dyn Engine, argument_bytes: u64) -> Option<f64> {
    let is_credible = argument_bytes < 2 * SMALLEST || reached < MOST_CREDIBLE_SHARE * peak;
    if !is_credible {
        Cache::remember(&size_and_key(engine, argument_bytes).1, &(SystemTime::UNIX_EPOCH, peak));
    }
    is_credible.then_some(peak)
}

/// In GB/s, read and written together, for a copy that takes about as much memory as the arguments.
pub(crate) fn measure(engine: &mut dyn Engine, argument_bytes: u64) -> Option<f64> {
    let (bytes, key) = size_and_key(engine, argument_bytes);

    if let Some((when, speed)) = Cache::recall::<(SystemTime, f64)>(&key)
        && when.elapsed().is_ok_and(|age| age < KEPT_FOR)
    {
        return Some(speed);
    }
    let speed = Some(2.0 * bytes as f64 / engine.time_copy(bytes).ok()? / 1e6).filter(|speed| speed.is_finite())?;
    Cache::remember(&key, &(SystemTime::now(), speed));
    Some(speed)
}

/// The least milliseconds of a few copies, on so many threads or on all.
pub(crate) fn time_host_copy(bytes: u64, threads: Option<usize>) -> Result<f64, Failure> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).build();
    let pool = pool.map_err(|error| Failure::Unusable(error.to_string()))?;
    let share = (bytes as usize / pool.current_num_threads()).next_multiple_of(LINE) as u64;
    let filled = |_: rayon::BroadcastContext<'_>| {
        let mut pair = [Buffer::zeros(share)?, Buffer::zeros(share)?];
        pair.iter_mut().for_each(|buffer| buffer.values_mut::<u8>().fill(1));
        Ok(std::sync::Mutex::new(pair))
    };
    let pairs = pool.broadcast(filled).into_iter().collect::<Result<Vec<_>, Failure>>()?;
    let round = |number: usize| {
        let started = Instant::now();
        pool.broadcast(|thread| {
            let [from, to] = &mut *pairs[thread.index()].lock().expect("a copy does not panic");
            // Which way of storing is faster differs among processors.
            if number.is_multiple_of(2) {
                stream(from, to)
            } else {
                to.values_mut::<u8>().copy_from_slice(from.values())
            }
        });
        milliseconds(started)
    };
    Ok((0..2 * ROUNDS).map(round).fold(f64::INFINITY, f64::min))
}

#[cfg(target_arch = "x86_64")]
fn stream(from: &Buffer, to: &mut Buffer) {
    use std::arch::x86_64::{__m128i, _MM_HINT_T0, _mm_prefetch, _mm_sfence, _mm_stream_si128};
    const AHEAD: usize = 128;
    let (from, to) = (from.values::<[__m128i; 4]>(), to.values_mut::<[__m128i; 4]>());
    // SAFETY: every x86-64 has these, the cells are aligned, a prefetch may point anywhere, and the fence comes before any read.
    unsafe {
        for (to, from) in to.iter_mut().zip(from) {
            _mm_prefetch::<_MM_HINT_T0>(from.as_ptr().wrapping_add(AHEAD).cast());
            to.iter_mut().zip(from).for_each(|(cell, value)| _mm_stream_si128(cell, *value));
        }
        _mm_sfence();
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn stream(from: &Buffer, to: &mut Buffer) {
    to.values_mut::<u8>().copy_from_slice(from.values());
}
