//! Splits Python into logical lines, checks brackets, strings and indents, and builds the mask.

use std::ops::Range;

use super::SyntaxError;

// The first two are CPython's own limits.
const MAX_INDENTS: usize = 100;
const MAX_BRACKETS: usize = 200;
/// tree-sitter needs up to 300 bytes for each of these.
const MAX_CODE_BYTES: usize = 1 << 20;
/// Recovery from an unclosed bracket scans ahead, so the number of recoveries is bounded.
const MAX_ERRORS: usize = 200;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// Words that cannot occur inside brackets.
const STATEMENT_WORDS: [&str; 12] =
    ["def", "class", "with", "return", "import", "while", "elif", "try", "except", "raise", "pass", "assert"];

/// One statement or block header, with its continuation lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogicalLine {
    pub range: Range<usize>,
    pub indent: usize,
    /// The line is malformed, and the tree has a placeholder for it.
    pub broken: bool,
}

pub(super) struct Scan {
    /// The text with comments, the insides of strings and line continuations blanked.
    pub mask: Vec<u8>,
    pub lines: Vec<LogicalLine>,
    pub comments: Vec<Range<usize>>,
    pub errors: Vec<SyntaxError>,
}

pub(super) fn scan(text: &[u8]) -> Result<Scan, String> {
    let mask = text.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect();
    let mut scanner = Scanner { text, out: Scan { mask, lines: Vec::new(), comments: Vec::new(), errors: Vec::new() } };
    let mut at = 0;
    if text.starts_with(BYTE_ORDER_MARK) {
        at = BYTE_ORDER_MARK.len();
        scanner.out.mask[..at].fill(b'\n');
    }
    while at < text.len() {
        let (indent, start) = scanner.indentation(at);
        at = match text.get(start) {
            None | Some(b'\n' | b'\r') => start + 1,
            Some(b'#') => scanner.comment(start),
            Some(_) => scanner.logical_line(start, indent)?,
        };
        if scanner.out.errors.len() > MAX_ERRORS {
            return Err(format!("it has more than {MAX_ERRORS} syntax errors"));
        }
    }
    let code_bytes = || scanner.out.mask.iter().filter(|byte| !byte.is_ascii_whitespace()).count();
    if text.len() > MAX_CODE_BYTES && code_bytes() > MAX_CODE_BYTES {
        return Err(format!(
            "it has more than {} MiB of code, besides blanks, comments and strings",
            MAX_CODE_BYTES >> 20
        ));
    }
    scanner.check_indents()?;
    Ok(scanner.out)
}

pub(super) fn first_word(text: &[u8]) -> &[u8] {
    let in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_' || !byte.is_ascii();
    &text[..text.iter().take_while(in_word).count()]
}

struct Scanner<'a> {
    text: &'a [u8],
    out: Scan,
}

impl Scanner<'_> {
    fn error(&mut self, range: Range<usize>, message: impl Into<String>) {
        self.out.errors.push(SyntaxError { range, message: message.into() });
    }

    fn indentation(&self, mut at: usize) -> (usize, usize) {
        let mut width = 0;
        loop {
            match self.text.get(at) {
                Some(b' ') => width += 1,
                Some(b'\t') => width += 8 - width % 8,
                Some(b'\x0c') => width = 0,
                _ => return (width, at),
            }
            at += 1;
        }
    }

    fn end_of_physical_line(&self, at: usize) -> usize {
        self.text[at..].iter().position(|byte| matches!(byte, b'\n' | b'\r')).map_or(self.text.len(), |n| at + n)
    }

    fn comment(&mut self, start: usize) -> usize {
        let end = self.end_of_physical_line(start);
        self.out.mask[start..end].fill(b' ');
        self.out.comments.push(start..end);
        end
    }

    fn logical_line(&mut self, start: usize, indent: usize) -> Result<usize, String> {
        let errors_before = self.out.errors.len();
        let mut open: Vec<usize> = Vec::new();
        // Where the statement most likely ended, should a bracket turn out to be unclosed.
        let mut likely_end: Option<(usize, usize)> = None;
        let (mut at, mut end) = (start, start);
        while let Some(&byte) = self.text.get(at) {
            let mut next = at + 1;
            match byte {
                b'\n' | b'\r' if open.is_empty() => break,
                b'\n' | b'\r' => {
                    let (next_indent, first) = self.indentation(next);
                    let word = first_word(&self.text[first..]);
                    if STATEMENT_WORDS.iter().any(|keyword| keyword.as_bytes() == word) {
                        break;
                    }
                    if next_indent <= indent && (!word.is_empty() || self.text.get(first) == Some(&b'@')) {
                        likely_end.get_or_insert((at, end));
                    }
                    self.out.mask[at] = b' ';
                }
                b'#' => next = self.comment(at),
                b'\\' if matches!(self.text.get(next), Some(b'\n' | b'\r')) => {
                    next += if self.text[next..].starts_with(b"\r\n") { 2 } else { 1 };
                    self.out.mask[at..next].fill(b' ');
                }
                b'"' | b'\'' => next = self.string(at),
                b'(' | b'[' | b'{' => open.push(at),
                b')' | b']' | b'}' => self.close(open.pop(), at),
                b' ' => next += self.text[next..].iter().take_while(|&&own| own == b' ').count(),
                _ if byte.is_ascii_alphabetic() => next = at + first_word(&self.text[at..]).len(),
                _ => {}
            }
            if open.len() > MAX_BRACKETS {
                return Err(format!("its brackets nest more than {MAX_BRACKETS} deep"));
            }
            if !self.out.mask[at].is_ascii_whitespace() {
                end = next;
            }
            at = next;
        }
        if let Some(&bracket) = open.first() {
            if let Some((resume, last)) = likely_end.filter(|(resume, _)| *resume > bracket) {
                for index in resume..at {
                    self.out.mask[index] = if self.text[index] == b'\r' { b'\n' } else { self.text[index] };
                }
                self.out.comments.retain(|comment| comment.start < resume);
                self.out.errors.retain(|error| error.range.start < resume);
                (at, end) = (resume, last);
            }
            self.error(bracket..bracket + 1, format!("`{}` is never closed", char::from(self.text[bracket])));
        }
        if end > start {
            let broken = self.out.errors.len() > errors_before;
            self.out.lines.push(LogicalLine { range: start..end, indent, broken });
        }
        Ok(at)
    }

    fn close(&mut self, opener: Option<usize>, at: usize) {
        let closer = char::from(self.text[at]);
        match opener.map(|opener| char::from(self.text[opener])) {
            None => self.error(at..at + 1, format!("`{closer}` closes nothing")),
            Some(opener) if matches!((opener, closer), ('(', ')') | ('[', ']') | ('{', '}')) => {}
            Some(opener) => self.error(at..at + 1, format!("`{closer}` does not close `{opener}`")),
        }
    }

    fn string(&mut self, start: usize) -> usize {
        match self.end_of_string(start, 0) {
            Some((inside, end)) => {
                self.out.mask[inside].fill(b' ');
                end
            }
            None => {
                self.error(start..start + 1, "this string is never closed");
                self.end_of_physical_line(start)
            }
        }
    }

    /// The inside and the end of the string whose quote is at `start`. An f-string may hold other strings.
    fn end_of_string(&self, start: usize, nesting: usize) -> Option<(Range<usize>, usize)> {
        let text = self.text;
        let quote = &text[start..start + if text[start..].starts_with(&[text[start]; 3]) { 3 } else { 1 }];
        let letters = text[..start].iter().rev().take(3).take_while(|byte| byte.is_ascii_alphabetic()).count();
        let prefix = &text[start - letters..start];
        let interpolates = ["f", "rf", "fr", "t", "rt", "tr"].iter().any(|p| p.as_bytes().eq_ignore_ascii_case(prefix));
        let mut braces = 0usize;
        let mut at = start + quote.len();
        loop {
            let rest = &text[at..];
            at += match *rest.first()? {
                b'"' | b'\'' if braces > 0 && nesting < 4 => match self.end_of_string(at, nesting + 1) {
                    Some((_, end)) => end - at,
                    None if rest.starts_with(quote) => return None,
                    None => 1,
                },
                _ if rest.starts_with(quote) => return Some((start + quote.len()..at, at + quote.len())),
                b'\\' if rest.starts_with(b"\\\r\n") => 3,
                b'\\' if rest.len() > 1 && rest[1] != b'{' => 2,
                b'\n' | b'\r' if quote.len() == 1 => return None,
                b'{' if braces == 0 && rest.starts_with(b"{{") => 2,
                b'{' if interpolates => {
                    braces += 1;
                    1
                }
                b'}' => {
                    braces = braces.saturating_sub(1);
                    1
                }
                _ => 1,
            };
        }
    }

    fn check_indents(&mut self) -> Result<(), String> {
        let mut levels = vec![0];
        for index in 0..self.out.lines.len() {
            let line = self.out.lines[index].clone();
            let opens_block = |line: &LogicalLine| self.out.mask[line.range.end - 1] == b':';
            let has_body = self.out.lines.get(index + 1).is_some_and(|next| next.indent > line.indent);
            let lacks_body = !line.broken && opens_block(&line) && !has_body;
            let may_indent = self.out.lines[..index].last().is_some_and(|last| last.broken || opens_block(last));
            let outer = levels.len();
            levels.retain(|&level| level <= line.indent);
            if levels.last() != Some(&line.indent) {
                if levels.len() < outer {
                    self.error(line.range.clone(), "this indent matches no outer block");
                } else if !may_indent {
                    self.error(line.range.clone(), "unexpected indent");
                }
                levels.push(line.indent);
            }
            if lacks_body {
                self.error(line.range, "expected an indented block after this line");
            }
            if levels.len() > MAX_INDENTS {
                return Err(format!("its blocks nest more than {MAX_INDENTS} deep"));
            }
        }
        Ok(())
    }
}
