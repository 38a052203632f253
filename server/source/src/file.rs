use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;

use haloscope_ir::{FileId, Span};
use rustc_hash::FxHashSet;

use crate::words;

/// A line and a column, both from 1; the column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// One version of a file's text.
#[derive(Debug)]
pub struct SourceFile {
    pub id: FileId,
    pub path: PathBuf,
    pub text: String,
    line_starts: Vec<usize>,
    /// The bytes that start no character, so that a column on a very long line need not be counted out.
    continuations: Vec<u32>,
    word_keys: OnceLock<Vec<u32>>,
    longest_line: OnceLock<usize>,
}

impl SourceFile {
    pub fn new(id: FileId, path: PathBuf, text: String) -> SourceFile {
        let bytes = text.as_bytes();
        let line_ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
        let line_starts = std::iter::once(0).chain(line_ends.map(|at| at + 1)).collect();
        let searched = if text.is_ascii() { 0 } else { text.len() };
        let continuations = (0..searched).filter(|&at| !text.is_char_boundary(at)).map(|at| at as u32).collect();
        SourceFile {
            id,
            path,
            text,
            line_starts,
            continuations,
            word_keys: OnceLock::new(),
            longest_line: OnceLock::new(),
        }
    }

    /// In bytes, without its end.
    pub fn longest_line(&self) -> usize {
        *self.longest_line.get_or_init(|| self.text.split(['\n', '\r']).map(str::len).max().unwrap_or(0))
    }

    /// Sorted.
    pub(crate) fn word_keys(&self) -> &[u32] {
        self.word_keys.get_or_init(|| {
            let mut keys = Vec::from_iter(words::keys(&self.text).collect::<FxHashSet<_>>());
            keys.sort_unstable();
            keys
        })
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.id, range)
    }

    /// The line, from 1, that holds the byte at `offset`.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// The text of `offset`'s line that comes before it.
    pub fn line_before(&self, offset: usize) -> &str {
        let offset = self.text.floor_char_boundary(offset);
        &self.text[self.line_starts[self.line_of(offset) - 1]..offset]
    }

    pub fn position(&self, offset: usize) -> Position {
        let characters_before = |at| at - self.continuations.partition_point(|&own| (own as usize) < at);
        let (line, offset) = (self.line_of(offset), self.text.floor_char_boundary(offset));
        Position { line, column: characters_before(offset) - characters_before(self.line_starts[line - 1]) + 1 }
    }

    /// The bytes of a line, with its line end.
    pub fn line_range(&self, line: usize) -> Option<Range<usize>> {
        let start = *self.line_starts.get(line.checked_sub(1)?)?;
        Some(start..self.line_starts.get(line).copied().unwrap_or(self.text.len()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_characters_after_any_line_end() {
        let file = SourceFile::new(FileId(0), PathBuf::new(), "a\r\né = x\rb\n".to_owned());
        assert_eq!(file.position(file.text.find('x').unwrap()), Position { line: 2, column: 5 });
        assert_eq!(file.position(file.text.find('b').unwrap()), Position { line: 3, column: 1 });
        assert_eq!(file.line_range(1), Some(0..3));
    }
}
