//! Expressions with few parses. With its operands taken out, `a(i) * (b + 2)` is the skeleton `q*(q+q)`. A program has
//! few distinct skeletons, so tree-sitter parses each once, and the operands are put into a copy of the result.

use std::cell::Cell;
use std::ops::Range;
use std::sync::LazyLock;

use dashmap::DashMap;
use haloscope_ir::{FileId, Span};
use rustc_hash::FxBuildHasher;

use super::{Argument, Cursor, Expr, ExprKind, Ident};
use crate::text::{Mapped, is_word_byte};

const OPERAND: char = 'q';
const MAX_SKELETON_BYTES: usize = 500;
/// Of brackets, and of the components and subscripts of one name.
const MAX_DEPTH: usize = 40;
const MAX_KEPT: usize = 10_000;

/// By skeleton, which is also the text that the spans count in. `None` is one that does not parse.
static PARSED: LazyLock<DashMap<Box<str>, Option<Argument>, FxBuildHasher>> = LazyLock::new(DashMap::default);

thread_local! {
    /// Empty, but with the room that they have grown.
    static SPARE: Cell<Stacks> = Cell::default();
}

/// What a parse of the whole text would give. `None` where that is malformed or unusual, as a constructor is.
pub(super) fn arguments(cursor: Cursor<'_>) -> Option<Vec<Argument>> {
    let mut reader = Reader { cursor, text: cursor.text(), at: 0, depth: 0, stacks: SPARE.take() };
    let list = reader.list().filter(|_| reader.peek().is_none());
    if list.is_some() {
        SPARE.set(reader.stacks);
    }
    list
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    text: &'a str,
    at: usize,
    depth: usize,
    stacks: Stacks,
}

/// A list of subscripts is read on top of the expression that it stands in.
#[derive(Default)]
struct Stacks {
    skeleton: String,
    /// The text that each byte of the skeleton stands for.
    places: Vec<Range<usize>>,
    operands: Vec<Expr>,
    items: Vec<Argument>,
}

impl Reader<'_> {
    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    fn end_of_run(&self, start: usize, belongs: impl Fn(u8) -> bool) -> usize {
        start + self.text.as_bytes()[start..].iter().take_while(|&&byte| belongs(byte)).count()
    }

    /// Skips blanks.
    fn peek(&mut self) -> Option<u8> {
        self.at = self.end_of_run(self.at, |byte| byte == b' ');
        self.text.as_bytes().get(self.at).copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let next = self.end_of_run(self.at, |byte| byte == b' ');
        let is_there = self.byte(next) == byte;
        if is_there {
            self.at = next + 1;
        }
        is_there
    }

    fn list(&mut self) -> Option<Vec<Argument>> {
        let first = self.stacks.items.len();
        let mut has_more = !matches!(self.peek(), None | Some(b')'));
        while has_more {
            let item = self.item()?;
            self.stacks.items.push(item);
            has_more = self.eat(b',');
        }
        // Unlike a list that grows, this one has no room to spare.
        Some(self.stacks.items.drain(first..).collect())
    }

    fn item(&mut self) -> Option<Argument> {
        let (first, first_operand, outer_depth) = (self.stacks.skeleton.len(), self.stacks.operands.len(), self.depth);
        while let Some(byte) = self.peek().filter(|byte| self.depth > outer_depth || !b",)".contains(byte)) {
            let (start, follows_operand) = (self.at, self.stacks.skeleton[first..].ends_with(OPERAND));
            if self.is_at_operand(byte) {
                let operand = self.operand(byte).filter(|_| !follows_operand)?;
                if self.stacks.skeleton.len() == first && matches!(self.peek(), None | Some(b',' | b')')) {
                    return Some(Argument { keyword: None, value: operand });
                }
                self.stacks.operands.push(operand);
                self.mark(OPERAND, start..self.text[..self.at].trim_ascii_end().len());
            } else {
                self.punctuation(byte)?;
            }
            if self.depth > MAX_DEPTH || self.stacks.skeleton.len() - first > MAX_SKELETON_BYTES {
                return None;
            }
        }
        let operands = self.stacks.operands.drain(first_operand..);
        let mut filling = Filling { cursor: self.cursor, places: &self.stacks.places[first..], operands };
        let item = with_parse(&self.stacks.skeleton[first..], |parsed| filling.argument(parsed));
        drop(filling);
        self.stacks.skeleton.truncate(first);
        self.stacks.places.truncate(first);
        item
    }

    fn mark(&mut self, symbol: char, place: Range<usize>) {
        self.stacks.skeleton.push(symbol);
        self.stacks.places.push(place);
    }

    fn punctuation(&mut self, byte: u8) -> Option<()> {
        let (start, mut end) = (self.at, self.at + 1);
        let pairs_up = |byte: u8| b"*/=<>:".contains(&byte);
        match byte {
            b'(' => self.depth += 1,
            b')' => self.depth -= 1,
            b'+' | b'-' | b',' => {}
            b'.' => end = self.end_of_dotted_word(start)?,
            _ if !pairs_up(byte) => return None,
            // `* *` is not `**`.
            _ if self.text[..start].ends_with(' ')
                && self.stacks.skeleton.bytes().next_back().is_some_and(pairs_up) =>
            {
                self.mark(' ', start..start);
            }
            _ => {}
        }
        (start..end).for_each(|at| self.mark(char::from(self.byte(at)), at..at + 1));
        self.at = end;
        Some(())
    }

    /// As of `.and.`.
    fn end_of_dotted_word(&self, dot: usize) -> Option<usize> {
        let end = self.end_of_run(dot + 1, |byte| byte.is_ascii_lowercase());
        (end > dot + 1 && self.byte(end) == b'.').then_some(end + 1)
    }

    fn is_at_operand(&self, byte: u8) -> bool {
        let is_literal = |rest: &str| rest.starts_with(".true.") || rest.starts_with(".false.");
        match byte {
            b'.' => self.byte(self.at + 1).is_ascii_digit() || is_literal(&self.text[self.at..]),
            _ => is_word_byte(byte) || byte == b'\'' || byte == b'"',
        }
    }

    fn operand(&mut self, byte: u8) -> Option<Expr> {
        let start = self.at;
        let kind = match byte {
            b'\'' | b'"' => {
                let end = self.end_of_run(start + 1, |inside| inside != byte && inside != b'\\');
                self.at = (self.byte(end) == byte).then_some(end + 1)?;
                ExprKind::Text { length: end - start - 1 }
            }
            b'.' if !self.byte(start + 1).is_ascii_digit() => {
                self.at = self.end_of_dotted_word(start)?;
                ExprKind::Logical(self.byte(start + 1) == b't')
            }
            b'.' | b'0'..=b'9' => self.number()?,
            _ => return self.designator(),
        };
        Some(Expr { kind, span: self.cursor.span_of(start..self.at) })
    }

    fn number(&mut self) -> Option<ExprKind> {
        let (start, is_digit) = (self.at, |byte: u8| byte.is_ascii_digit());
        let mut end = self.end_of_run(start, is_digit);
        if self.byte(end) == b'.' && self.end_of_dotted_word(end).is_none() {
            end = self.end_of_run(end + 1, is_digit);
        }
        if matches!(self.byte(end), b'e' | b'd') {
            let exponent = end + 1 + usize::from(matches!(self.byte(end + 1), b'+' | b'-'));
            end = Some(self.end_of_run(exponent, is_digit)).filter(|&end| end > exponent)?;
        }
        self.at = end;
        let mut kind = None;
        if self.byte(end) == b'_' && self.byte(end + 1).is_ascii_alphanumeric() {
            self.at = self.end_of_run(end + 1, |byte| is_word_byte(byte) && byte != b'$');
            kind = Some(Box::new(self.cursor.part(end + 1..self.at).literal_kind()?));
        }
        Some(ExprKind::Number { digits: self.text[start..end].into(), kind })
    }

    fn name(&mut self) -> Option<Ident> {
        self.peek().filter(|&byte| is_word_byte(byte) && !byte.is_ascii_digit())?;
        let range = self.at..self.end_of_run(self.at, is_word_byte);
        self.at = range.end;
        Some(Ident { name: self.text[range.clone()].into(), span: self.cursor.span_of(range) })
    }

    fn designator(&mut self) -> Option<Expr> {
        let (start, Ident { name, span }) = (self.at, self.name()?);
        let mut whole = Expr { kind: ExprKind::Name(name), span };
        for _ in self.depth..MAX_DEPTH {
            let kind = if self.eat(b'(') {
                self.depth += 1;
                let arguments = self.list().filter(|_| self.eat(b')'))?;
                self.depth -= 1;
                ExprKind::Apply(Box::new(whole), arguments)
            } else if self.eat(b'%') {
                ExprKind::Member(Box::new(whole), Box::new(self.name()?))
            } else {
                return Some(whole);
            };
            whole = Expr { kind, span: self.cursor.span_of(start..self.at) };
        }
        None
    }
}

fn with_parse<T>(skeleton: &str, work: impl FnOnce(&Argument) -> Option<T>) -> Option<T> {
    if let Some(known) = PARSED.get(skeleton) {
        return work(known.as_ref()?);
    }
    let line = unfiled(skeleton);
    let parsed = Cursor::new(&line, false).parse_whole().ok().and_then(|mut list| list.pop());
    let result = parsed.as_ref().and_then(work);
    if PARSED.len() >= MAX_KEPT {
        PARSED.clear();
    }
    PARSED.insert(skeleton.into(), parsed);
    result
}

fn unfiled(text: &str) -> Mapped {
    let mut line = Mapped::default();
    line.push(text, Span::new(FileId(0), 0..text.len()));
    line
}

/// Copies the parse of a skeleton, with the operands in their order.
struct Filling<'a> {
    cursor: Cursor<'a>,
    places: &'a [Range<usize>],
    operands: std::vec::Drain<'a, Expr>,
}

impl Filling<'_> {
    fn argument(&mut self, parsed: &Argument) -> Option<Argument> {
        let mut keyword = None;
        if parsed.keyword.is_some() {
            let Expr { kind: ExprKind::Name(name), span } = self.operands.next()? else { return None };
            keyword = Some(Box::new(Ident { name, span }));
        }
        Some(Argument { keyword, value: self.expr(&parsed.value)? })
    }

    fn expr(&mut self, parsed: &Expr) -> Option<Expr> {
        let mut boxed = |inner: &Expr| self.expr(inner).map(Box::new);
        let kind = match &parsed.kind {
            ExprKind::Name(_) => return self.operands.next(),
            ExprKind::Unary(operator, operand) => ExprKind::Unary(operator.clone(), boxed(operand)?),
            ExprKind::Binary(operator, left, right) => ExprKind::Binary(operator.clone(), boxed(left)?, boxed(right)?),
            ExprKind::Parenthesized(inner) => ExprKind::Parenthesized(boxed(inner)?),
            ExprKind::Section(parts) => {
                let mut section = Box::<[Option<Expr>; 3]>::default();
                for (own, part) in section.iter_mut().zip(&**parts) {
                    if let Some(part) = part {
                        *own = Some(self.expr(part)?);
                    }
                }
                ExprKind::Section(section)
            }
            ExprKind::Star => ExprKind::Star,
            _ => return None,
        };
        let places = self.places.get(parsed.span.range())?;
        Some(Expr { kind, span: self.cursor.span_of(places.first()?.start..places.last()?.end) })
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// Whether the text needs no parse of its own.
    fn agrees_with_a_whole_parse(text: &str) -> bool {
        let line = unfiled(text);
        let cursor = Cursor::new(&line, false);
        let Some(quick) = arguments(cursor) else { return false };
        assert_eq!(format!("{:?}", Ok::<_, ()>(quick)), format!("{:?}", cursor.parse_whole()), "{text}");
        true
    }

    #[test]
    fn ordinary_expressions_need_no_parse_of_their_own() {
        for text in [
            "-a(i - 1, :) ** 2 ** k * (b % c(j)%d + 1.e-3_jprb) / .5d0",
            "1.eq.n.and..not.(x >= 2._8 .or. .true.)",
            "sum(a (1:n:2, ::2), dim = 1), f(), *, '~~' // s(2:)",
        ] {
            assert!(agrees_with_a_whole_parse(text), "{text}");
        }
    }

    #[test]
    fn random_text_is_read_as_a_whole_parse_reads_it_or_not_at_all() {
        let operands = ["a", "e1", "_x", "1", "2.", ".5", "1e3", "1.d-2_k", "3_8", ".true.", "'~'", "a(i)", "a%b", ""];
        let joints = [
            "+", "-", "*", "**", "/", "//", "==", "/=", "<", ".eq.", ".and.", ".not.", ".x.", ":", "=", ",", "(", ")",
            "%", ".", "_", " ", "",
        ];
        let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(1);
        let mut draw = || {
            let pieces = (0..rng.random_range(1..10)).map(|position| {
                let choices = if position % 2 == 0 { &operands[..] } else { &joints };
                [choices[rng.random_range(0..choices.len())], if rng.random_bool(0.2) { " " } else { "" }].concat()
            });
            pieces.collect::<String>().trim().to_owned()
        };
        assert!((0..20_000).filter(|_| agrees_with_a_whole_parse(&draw())).count() > 2_000);
    }
}
