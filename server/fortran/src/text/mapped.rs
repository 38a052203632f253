use std::ops::Range;

use haloscope_ir::Span;
use smallvec::SmallVec;

/// ASCII text that knows where each of its bytes came from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Mapped {
    pub text: String,
    pieces: SmallVec<[Piece; 1]>,
}

#[derive(Clone, Copy, Debug)]
struct Piece {
    at: usize,
    source: Span,
    /// Its bytes match the source's one by one. Those of an expansion all stand for the whole macro call.
    is_literal: bool,
}

impl Mapped {
    pub fn push(&mut self, text: &str, source: Span) {
        self.push_piece(text, source, true);
    }

    pub fn push_expansion(&mut self, text: &str, call: Span) {
        self.push_piece(text, call, false);
    }

    fn push_piece(&mut self, text: &str, source: Span, is_literal: bool) {
        if !text.is_empty() {
            self.pieces.push(Piece { at: self.text.len(), source, is_literal });
            self.text.push_str(text);
        }
    }

    pub fn append(&mut self, other: &Mapped, range: Range<usize>) {
        let mut at = range.start;
        while at < range.end {
            let index = other.piece_at(at);
            let end = other.pieces.get(index + 1).map_or(range.end, |next| next.at.min(range.end));
            self.push_piece(&other.text[at..end], other.span(at..end), other.pieces[index].is_literal);
            at = end;
        }
    }

    pub fn slice(&self, range: Range<usize>) -> Mapped {
        let mut part = Mapped::default();
        part.append(self, range);
        part
    }

    pub fn without_blanks(&self) -> Mapped {
        let (mut squeezed, mut at) = (Mapped::default(), 0);
        for part in self.text.split(' ') {
            squeezed.append(self, at..at + part.len());
            at += part.len() + 1;
        }
        squeezed
    }

    /// The source of a range. One that runs into another file stops where its own file's text does.
    pub fn span(&self, range: Range<usize>) -> Span {
        let first = self.pieces[self.piece_at(range.start)];
        let offset = |piece: Piece, at: usize, or: u32| {
            if piece.is_literal { (piece.source.start + (at - piece.at) as u32).min(piece.source.end) } else { or }
        };
        let start = offset(first, range.start, first.source.start);
        let last = self.pieces[self.piece_at(range.end.saturating_sub(1).max(range.start))];
        let end = if last.source.reading() == first.source.reading() {
            offset(last, range.end, last.source.end)
        } else {
            first.source.end
        };
        Span { start, end: end.max(start), ..first.source }
    }

    fn piece_at(&self, at: usize) -> usize {
        self.pieces.partition_point(|piece| piece.at <= at).saturating_sub(1)
    }
}
