//! The time and the memory that the analysis of one file may take.
//!
//! Each front end limits what it counts. This stops what no count foresees, such as many kernels that are each just
//! within their limits. Loops call [`checkpoint`], which unwinds to the innermost [`Allowance::spend`].

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::FileId;

/// Of processor time, so that a busy machine refuses no more than an idle one.
const MAX_SECONDS: i64 = if cfg!(debug_assertions) { 90 } else { 3 };
const MAX_MEGABYTES: i64 = 500;
const CHECKPOINTS_PER_GLANCE: u32 = 16;
const BETWEEN_READINGS: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exceeded {
    Time,
    Memory,
}

impl fmt::Display for Exceeded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Exceeded::Time => write!(f, "it needs more than the limit of {MAX_SECONDS} s for one file"),
            Exceeded::Memory => write!(f, "it needs more than the limit of {MAX_MEGABYTES} MB for one file"),
        }
    }
}

/// What has been spent on a file so far.
#[derive(Debug)]
pub struct Allowance {
    file: FileId,
    nanoseconds: AtomicI64,
    bytes: AtomicI64,
}

impl Clone for Allowance {
    fn clone(&self) -> Allowance {
        let [nanoseconds, bytes] = [&self.nanoseconds, &self.bytes].map(|spent| spent.load(Relaxed).into());
        Allowance { file: self.file, nanoseconds, bytes }
    }
}

impl Allowance {
    pub fn of(file: FileId) -> Allowance {
        Allowance { file, nanoseconds: 0.into(), bytes: 0.into() }
    }

    /// For work on a whole program: that of `file`, and as much again for each MiB of the other files.
    pub fn of_program(file: FileId, other_bytes: usize) -> Allowance {
        let shares = (other_bytes >> 20) as i64;
        Allowance {
            file,
            nanoseconds: (-shares * MAX_SECONDS * 1_000_000_000).into(),
            bytes: (-shares * MAX_MEGABYTES * 1_000_000).into(),
        }
    }

    /// Whether anything is left.
    pub fn check(&self) -> Result<(), Exceeded> {
        self.spend(|| ())
    }

    /// As [`Allowance::spend`], for one of many steps whose memory is freed between them.
    pub fn spend_time<T>(&self, work: impl FnOnce() -> T) -> Result<T, Exceeded> {
        let (bytes, outcome) = (self.bytes.load(Relaxed), self.spend(work));
        self.bytes.store(bytes, Relaxed);
        outcome
    }

    /// Does `work` for as long as the allowance lasts. What it spends on other files is not counted.
    pub fn spend<T>(&self, work: impl FnOnce() -> T) -> Result<T, Exceeded> {
        let start = Meters::read();
        let mut end = Meters {
            nanoseconds: start.nanoseconds + MAX_SECONDS * 1_000_000_000 - self.nanoseconds.load(Relaxed),
            bytes: start.bytes + MAX_MEGABYTES * 1_000_000 - self.bytes.load(Relaxed),
        };
        let outer = LIMIT.get();
        let own_outer = outer.filter(|outer| outer.file == self.file);
        if let Some(outer) = own_outer {
            end.nanoseconds = end.nanoseconds.min(outer.end.nanoseconds);
            end.bytes = end.bytes.min(outer.end.bytes);
        }
        end.refuse(start).map_or(Ok(()), Err)?;
        LIMIT.set(Some(Limit { file: self.file, end }));
        let outcome = catch_unwind(AssertUnwindSafe(work));
        let (all, excused) = (Meters::read().since(start), LIMIT.get().map_or(end, |own| own.end).since(end));
        let own = all.since(excused);
        self.nanoseconds.fetch_add(own.nanoseconds, Relaxed);
        self.bytes.fetch_add(own.bytes, Relaxed);
        LIMIT.set(outer.map(|outer| outer.extended(if own_outer.is_some() { excused } else { all })));
        outcome.map_err(|cause| *cause.downcast().unwrap_or_else(|panic| resume_unwind(panic)))
    }
}

/// Does work that has limits of its own and serves many files, such as an index, at no file's cost.
pub fn uncounted<T>(work: impl FnOnce() -> T) -> T {
    let Some(limit) = LIMIT.take() else { return work() };
    let (start, result) = (Meters::read(), work());
    LIMIT.set(Some(limit.extended(Meters::read().since(start))));
    result
}

/// Leaves the work at hand if its allowance is used up. It costs a few nanoseconds.
#[inline]
pub fn checkpoint() {
    if CHECKPOINTS.replace(CHECKPOINTS.get().wrapping_add(1)).is_multiple_of(CHECKPOINTS_PER_GLANCE) {
        checkpoint_now();
    }
}

/// The same, after a step that may have been long.
#[cold]
pub fn checkpoint_now() {
    overrun().into_iter().for_each(leave);
}

/// For work that cannot be unwound, as that of a C library. It is told when to give up, and is left once it has.
pub fn interruptible<T>(work: impl FnOnce(&dyn Fn() -> bool) -> T) -> T {
    let exceeded = Cell::new(None);
    let result = work(&|| {
        exceeded.set(exceeded.get().or_else(overrun));
        exceeded.get().is_some()
    });
    exceeded.get().into_iter().for_each(leave);
    result
}

fn leave(exceeded: Exceeded) {
    resume_unwind(Box::new(exceeded))
}

fn overrun() -> Option<Exceeded> {
    let Limit { end, .. } = LIMIT.get()?;
    // Reading the processor's clock takes a system call, and reading the wall's does not.
    let now = Instant::now();
    if HELD_BYTES.get() <= end.bytes && NEXT_READING.get().is_some_and(|next| now < next) {
        return None;
    }
    NEXT_READING.set(Some(now + BETWEEN_READINGS));
    end.refuse(Meters::read())
}

thread_local! {
    static LIMIT: Cell<Option<Limit>> = const { Cell::new(None) };
    static CHECKPOINTS: Cell<u32> = const { Cell::new(0) };
    static NEXT_READING: Cell<Option<Instant>> = const { Cell::new(None) };
    /// What this thread has allocated, less what it has freed.
    static HELD_BYTES: Cell<i64> = const { Cell::new(0) };
}

#[derive(Clone, Copy)]
struct Limit {
    file: FileId,
    end: Meters,
}

impl Limit {
    fn extended(self, by: Meters) -> Limit {
        let end = Meters { nanoseconds: self.end.nanoseconds + by.nanoseconds, bytes: self.end.bytes + by.bytes };
        Limit { end, ..self }
    }
}

/// Those of this thread.
#[derive(Clone, Copy)]
struct Meters {
    nanoseconds: i64,
    bytes: i64,
}

impl Meters {
    fn read() -> Meters {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: The call writes only to `time`.
        unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
        Meters { nanoseconds: time.tv_sec * 1_000_000_000 + time.tv_nsec, bytes: HELD_BYTES.get() }
    }

    fn since(self, earlier: Meters) -> Meters {
        Meters { nanoseconds: self.nanoseconds - earlier.nanoseconds, bytes: self.bytes - earlier.bytes }
    }

    fn refuse(self, reading: Meters) -> Option<Exceeded> {
        let memory = (reading.bytes > self.bytes).then_some(Exceeded::Memory);
        memory.or((reading.nanoseconds > self.nanoseconds).then_some(Exceeded::Time))
    }
}

/// An allocator that counts. In a program with another, only time is limited.
pub struct Metered<A>(pub A);

fn count(bytes: i64) {
    HELD_BYTES.set(HELD_BYTES.get() + bytes);
}

// SAFETY: Each method hands its arguments on as they are, and the counter neither allocates nor unwinds.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Metered<A> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as i64);
        // SAFETY: As the caller promises.
        unsafe { self.0.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as i64);
        // SAFETY: As the caller promises.
        unsafe { self.0.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as i64));
        // SAFETY: As the caller promises.
        unsafe { self.0.dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as i64 - layout.size() as i64);
        // SAFETY: As the caller promises.
        unsafe { self.0.realloc(block, layout, size) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hold(megabytes: i64) {
        count(megabytes * 1_000_000);
        (0..CHECKPOINTS_PER_GLANCE).for_each(|_| checkpoint());
    }

    #[test]
    fn a_file_pays_for_itself_alone() {
        let [own, other] = [0, 1].map(|id| Allowance::of(FileId(id)));
        let work = || {
            hold(400);
            assert_eq!(other.spend(|| hold(600)), Err(Exceeded::Memory));
            uncounted(|| hold(600));
            hold(50);
        };
        assert_eq!(own.spend(work), Ok(()));
        assert_eq!(own.spend(|| hold(100)), Err(Exceeded::Memory));
    }

    #[test]
    fn no_step_starts_once_the_work_around_it_has_used_up_the_same_file() {
        let step = |file| Allowance::of(FileId(file)).check();
        let work = || (count(600_000_000), step(0), step(1));
        assert_eq!(Allowance::of(FileId(0)).spend(work), Ok(((), Err(Exceeded::Memory), Ok(()))));
    }

    #[test]
    fn endless_work_ends_with_the_time() {
        let allowance = Allowance::of(FileId(0));
        allowance.nanoseconds.store(MAX_SECONDS * 1_000_000_000 - 1000, Relaxed);
        assert_eq!(allowance.spend(|| (0..u64::MAX).for_each(|_| checkpoint())), Err(Exceeded::Time));
    }

    #[test]
    fn work_that_cannot_be_unwound_is_told_to_give_up() {
        let work = |must_stop: &dyn Fn() -> bool| (1..).find(|_| (count(1_000_000), must_stop()).1);
        let mut steps = None;
        assert_eq!(Allowance::of(FileId(0)).spend(|| interruptible(|stop| steps = work(stop))), Err(Exceeded::Memory));
        assert_eq!(steps, Some(MAX_MEGABYTES + 1));
    }

    #[test]
    #[should_panic(expected = "a fault")]
    fn a_panic_is_not_taken_for_a_limit() {
        _ = Allowance::of(FileId(0)).spend(|| panic!("a fault"));
    }
}
