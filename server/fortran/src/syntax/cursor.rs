use std::ops::Range;

use haloscope_ir::Span;
use haloscope_ir::allowance::checkpoint;

use super::Ident;
use crate::text::{Mapped, is_word_byte};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Error {
    /// It starts like no statement that is known.
    Unknown,
    Malformed,
    TooLarge,
}

pub(crate) type Parsed<T> = Result<T, Error>;

/// A part of a statement that is yet to be read.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    line: &'a Mapped,
    at: usize,
    end: usize,
    /// Fixed form: nothing marks where a keyword ends.
    pub is_squeezed: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(line: &'a Mapped, is_squeezed: bool) -> Cursor<'a> {
        Cursor { line, at: 0, end: line.text.len(), is_squeezed }
    }

    pub fn text(&self) -> &'a str {
        &self.line.text[self.at..self.end]
    }

    pub fn is_done(&self) -> bool {
        self.at == self.end
    }

    pub fn finish<T>(&self, value: T) -> Parsed<T> {
        if self.is_done() { Ok(value) } else { Err(Error::Malformed) }
    }

    pub fn span(&self) -> Span {
        self.line.span(self.at..self.end)
    }

    /// The source of a range of [`Self::text`].
    pub fn span_of(&self, range: Range<usize>) -> Span {
        self.line.span(self.at + range.start..self.at + range.end)
    }

    /// What has been read since this was `earlier`.
    pub fn since(&self, earlier: Cursor<'a>) -> Cursor<'a> {
        earlier.part(0..self.at - earlier.at)
    }

    /// A range of [`Self::text`], without the blanks around it.
    pub fn part(&self, range: Range<usize>) -> Cursor<'a> {
        let text = &self.text()[range.clone()];
        let at = self.at + range.end - text.trim_start().len();
        Cursor { at, end: at + text.trim().len(), ..*self }
    }

    fn skip(&mut self, bytes: usize) {
        *self = self.part(bytes..self.end - self.at);
    }

    pub fn take_rest(&mut self) -> Cursor<'a> {
        let rest = *self;
        self.at = self.end;
        rest
    }

    pub fn starts_with(&self, text: &str) -> bool {
        self.text().starts_with(text)
    }

    pub fn eat(&mut self, punctuation: &str) -> bool {
        let is_there = self.starts_with(punctuation);
        if is_there {
            self.skip(punctuation.len());
        }
        is_there
    }

    pub fn expect(&mut self, punctuation: &str) -> Parsed<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(Error::Malformed) }
    }

    /// The blanks between the words of `phrase` are optional.
    pub fn keyword(&mut self, phrase: &str) -> bool {
        if self.text().as_bytes().first() != phrase.as_bytes().first() {
            return false;
        }
        let rest = phrase.split(' ').try_fold(self.text(), |rest, word| rest.trim_start().strip_prefix(word));
        let rest = rest.filter(|rest| self.is_squeezed || !rest.bytes().next().is_some_and(is_word_byte));
        rest.inspect(|rest| self.skip(self.text().len() - rest.len())).is_some()
    }

    pub fn one_of<'p>(&mut self, phrases: &[&'p str]) -> Option<&'p str> {
        phrases.iter().copied().find(|phrase| self.keyword(phrase))
    }

    pub fn name(&mut self) -> Option<Ident> {
        let text = self.text();
        let length = text.bytes().take_while(|&byte| is_word_byte(byte)).count();
        if length == 0 || text.as_bytes()[0].is_ascii_digit() {
            return None;
        }
        let name = Ident { name: text[..length].into(), span: self.span_of(0..length) };
        self.skip(length);
        Some(name)
    }

    pub fn expect_name(&mut self) -> Parsed<Ident> {
        self.name().ok_or(Error::Malformed)
    }

    pub fn number(&mut self) -> Option<u32> {
        let length = self.text().bytes().take_while(u8::is_ascii_digit).count();
        self.text()[..length].parse().ok().inspect(|_| self.skip(length))
    }

    /// The inside of the parentheses that come next.
    pub fn group(&mut self) -> Option<Cursor<'a>> {
        self.bracketed("(")
    }

    pub fn expect_group(&mut self) -> Parsed<Cursor<'a>> {
        self.group().ok_or(Error::Malformed)
    }

    pub fn bracketed(&mut self, opening: &str) -> Option<Cursor<'a>> {
        let after = Cursor { at: self.at + 1, ..*self };
        let length = self.starts_with(opening).then(|| after.depths().position(|depth| depth < 0))??;
        let inside = after.part(0..length);
        self.skip(length + 2);
        Some(inside)
    }

    /// The depth of brackets after each byte.
    fn depths(&self) -> impl Iterator<Item = i32> + use<'a> {
        checkpoint();
        self.text().bytes().scan(0, |depth, byte| {
            *depth += i32::from(matches!(byte, b'(' | b'[')) - i32::from(matches!(byte, b')' | b']'));
            Some(*depth)
        })
    }

    pub fn is_balanced(&self) -> bool {
        self.depths().all(|depth| depth >= 0) && self.depths().last().unwrap_or(0) == 0
    }

    /// What stands before and after the first `mark` that is outside brackets.
    pub fn split_once(&self, mark: &str) -> Option<(Cursor<'a>, Cursor<'a>)> {
        let text = self.text().as_bytes();
        let (at, _) =
            self.depths().enumerate().find(|&(at, depth)| depth == 0 && text[at..].starts_with(mark.as_bytes()))?;
        Some((self.part(0..at), self.part(at + mark.len()..text.len())))
    }

    /// The items between the commas that are outside brackets.
    pub fn items(&self) -> impl Iterator<Item = Cursor<'a>> + use<'a> {
        let mut rest = Some(*self).filter(|all| !all.is_done());
        std::iter::from_fn(move || {
            let all = rest.take()?;
            let Some((item, after)) = all.split_once(",") else { return Some(all) };
            rest = Some(after);
            Some(item)
        })
    }

    /// Reads a name with its subscripts and components.
    pub fn designator(&mut self) -> Option<Cursor<'a>> {
        let start = *self;
        self.name()?;
        while self.group().or_else(|| self.bracketed("[")).is_some() || self.eat("%") && self.name().is_some() {}
        Some(self.since(start))
    }
}
