use std::num::NonZeroU32;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub u32);

/// An index into [`crate::Kernel::calls`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CallId(NonZeroU32);

/// It counts from 1, so that an absent one takes no room in a span.
impl CallId {
    pub fn new(index: usize) -> CallId {
        CallId(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// Bytes of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
    /// The call that inlined this text into the kernel.
    pub call: Option<CallId>,
}

impl Span {
    pub fn new(file: FileId, range: Range<usize>) -> Span {
        Span { file, start: range.start as u32, end: range.end as u32, call: None }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The same text, whichever call it was reached through.
    pub fn text_only(self) -> Span {
        Span { call: None, ..self }
    }

    /// Its file, as reached through its call. Offsets compare only where this is equal.
    pub fn reading(self) -> (FileId, Option<CallId>) {
        (self.file, self.call)
    }

    /// Whether `other` overlaps or adjoins this span, as a cursor at the end of a name does.
    pub fn touches(self, other: Span) -> bool {
        self.file == other.file && self.start <= other.end && other.start <= self.end
    }
}
