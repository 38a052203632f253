//! Joins edits that were made one after the other into edits of the original text.

use std::ops::Range;

use crate::{FileEdit, TextEdit};

enum Piece<'a> {
    Kept(Range<usize>),
    New(&'a str),
}

impl<'a> Piece<'a> {
    fn len(&self) -> usize {
        match self {
            Piece::Kept(range) => range.len(),
            Piece::New(text) => text.len(),
        }
    }

    fn part(&self, Range { start, end }: Range<usize>) -> Piece<'a> {
        match self {
            Piece::Kept(range) => Piece::Kept(range.start + start..range.start + end),
            Piece::New(text) => Piece::New(&text[start..end]),
        }
    }
}

impl FileEdit {
    /// Adds `later`, whose offsets count in this edit's result.
    pub fn then(&mut self, later: &[TextEdit]) {
        let length = self.file.text.len();
        let pieces = edited(&edited(&[Piece::Kept(0..length)], &self.edits), later);
        let (mut edits, mut done, mut replacement) = (Vec::new(), 0, String::new());
        for piece in pieces.into_iter().chain([Piece::Kept(length..length)]) {
            match piece {
                Piece::New(text) => replacement += text,
                Piece::Kept(kept) => {
                    if done < kept.start || !replacement.is_empty() {
                        edits.push(TextEdit { range: done..kept.start, replacement: std::mem::take(&mut replacement) });
                    }
                    done = kept.end;
                }
            }
        }
        self.edits = edits;
    }
}

fn edited<'a>(pieces: &[Piece<'a>], edits: &'a [TextEdit]) -> Vec<Piece<'a>> {
    let (mut result, mut done) = (Vec::new(), 0);
    let mut rest = Rest { pieces, start: 0 };
    for edit in edits {
        rest.copy(done..edit.range.start, &mut result);
        result.push(Piece::New(&edit.replacement));
        done = edit.range.end;
    }
    rest.copy(done..usize::MAX, &mut result);
    result
}

/// The pieces that have not been passed yet, and the offset of the first.
struct Rest<'p, 'a> {
    pieces: &'p [Piece<'a>],
    start: usize,
}

impl<'a> Rest<'_, 'a> {
    fn copy(&mut self, wanted: Range<usize>, result: &mut Vec<Piece<'a>>) {
        while let [piece, later @ ..] = self.pieces {
            let end = self.start + piece.len();
            let (from, to) = (wanted.start.max(self.start), wanted.end.min(end));
            if from < to {
                result.push(piece.part(from - self.start..to - self.start));
            }
            if end > wanted.end {
                return;
            }
            (self.pieces, self.start) = (later, end);
        }
    }
}
