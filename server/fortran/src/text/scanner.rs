//! Joins a file's lines into statements and directives.

use std::path::Path;
use std::sync::Arc;

use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{CallId, Span};
use haloscope_source::SourceFile;

use super::macros::Macros;
use super::{
    BranchId, Defines, Expansion, Form, Label, Line, LineKind, Mapped, OPENMP, Physical, PhysicalKind, Provenance,
};

/// Finds an include file by its name and the file that asks for it.
pub(crate) type Finder<'a> = &'a dyn Fn(&str, &Path) -> Option<Arc<SourceFile>>;

pub(crate) fn scan(file: &Arc<SourceFile>, form: Form, defines: &Defines, find: Finder<'_>) -> (Vec<Line>, Provenance) {
    let has_capital = file.path.extension().is_some_and(|extension| extension.as_encoded_bytes().starts_with(b"F"));
    let is_preprocessed = has_capital || file.text.starts_with('#') || file.text.contains("\n#");
    let mut scanner = Scanner {
        form,
        find,
        macros: if is_preprocessed { Macros::of(defines) } else { Macros::default() },
        has_openmp: defines.contains_key(OPENMP),
        provenance: Provenance { is_preprocessed, ..Provenance::default() },
        lines: Vec::new(),
        open_branches: Vec::new(),
        open_files: Vec::new(),
        included_bytes: 0,
        statement: None,
        directive: None,
        deferred: Vec::new(),
    };
    scanner.file(file, None);
    scanner.flush();
    scanner.provenance.macros = scanner.macros.names();
    scanner.provenance.expansions.sort_by_key(|Expansion { span, .. }| (span.reading(), span.start));
    (scanner.lines, scanner.provenance)
}

pub(super) struct Scanner<'a> {
    form: Form,
    has_openmp: bool,
    pub find: Finder<'a>,
    pub macros: Macros,
    pub provenance: Provenance,
    pub lines: Vec<Line>,
    pub open_branches: Vec<Conditional>,
    pub open_files: Vec<Arc<SourceFile>>,
    pub included_bytes: usize,
    statement: Option<Pending>,
    directive: Option<Pending>,
    /// What was met inside the pending statement, and belongs after it.
    deferred: Vec<Line>,
}

#[derive(Default)]
pub(super) struct Conditional {
    /// The last is open.
    pub arms: Vec<BranchId>,
    /// One of them holds.
    pub is_decided: bool,
}

struct Pending {
    line: Line,
    quote: Option<u8>,
}

/// Drops the comment, and replaces the content of strings and whatever is not ASCII, byte for byte.
pub fn mask(code: &str, quote: &mut Option<u8>) -> String {
    let is_plain = |byte: &u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'!' | b'\'' | b'"');
    let plain = if quote.is_some() { 0 } else { code.bytes().take_while(is_plain).count() };
    let mut masked = code[..plain].to_owned();
    for byte in code[plain..].bytes() {
        masked.push(char::from(match (byte, *quote) {
            (_, Some(open)) if byte == open => quote.take().unwrap_or(byte),
            (b'\\', Some(_)) => byte,
            (_, Some(_)) => b'~',
            (b'!', _) => break,
            (b'\'' | b'"', _) => *quote.insert(byte),
            (b'\t' | b'\x0c', _) => b' ',
            _ if !byte.is_ascii() || byte.is_ascii_control() => b'?',
            _ => byte,
        }));
    }
    masked
}

impl Scanner<'_> {
    pub fn file(&mut self, file: &Arc<SourceFile>, call: Option<CallId>) {
        self.open_files.push(file.clone());
        let depth = self.open_branches.len();
        let text = without_c_comments(&file.text, self.provenance.is_preprocessed, self.form);
        let mut ranges = (1..).map_while(|line| file.line_range(line));
        while let Some(mut range) = ranges.next() {
            checkpoint();
            let line = text[range.clone()].trim_end_matches(['\n', '\r']);
            let parts = self.form.split(line);
            if parts.kind == PhysicalKind::Preprocessor {
                let mut joined = line[parts.code].trim_end().to_owned();
                while joined.ends_with('\\')
                    && let Some(next) = ranges.next()
                {
                    joined.pop();
                    joined += text[next.clone()].trim_end();
                    range.end = next.end;
                }
                self.preprocess(&joined, Span { call, ..file.span(range) }, depth);
            } else if parts.kind != PhysicalKind::Comment {
                self.line(line, &parts, Span { call, ..file.span(range) });
            }
        }
        self.open_branches.truncate(depth);
        self.open_files.pop();
    }

    pub fn branch(&self) -> Option<BranchId> {
        self.open_branches.last()?.arms.last().copied()
    }

    pub fn is_active(&self) -> bool {
        self.branch().is_none_or(|branch| self.provenance.branches[branch as usize].is_taken)
    }

    fn line(&mut self, line: &str, parts: &Physical, span: Span) {
        let is_conditional = parts.kind == PhysicalKind::Conditional;
        if is_conditional {
            self.open_branch(vec![(format!("defined({OPENMP})"), true)], span, self.has_openmp, Conditional::default());
        }
        let code = &line[parts.code.clone()];
        if let Some(name) =
            included_name(code).filter(|_| !parts.is_continuation && (self.form.is_fixed() || self.statement.is_none()))
        {
            self.flush();
            self.include(name, span);
        } else if !self.is_active() {
            self.hide(&mask(code, &mut None), span);
        } else if parts.kind == PhysicalKind::Attributes {
            self.flush();
            self.emit(LineKind::Attributes, &mask(code, &mut None), span);
        } else {
            self.join(line, parts, span);
        }
        if is_conditional {
            self.open_branches.pop();
        }
    }

    fn join(&mut self, line: &str, parts: &Physical, span: Span) {
        let is_directive = matches!(parts.kind, PhysicalKind::Directive(_));
        if self.form.is_fixed() && !parts.is_continuation {
            self.flush();
        } else if !is_directive {
            self.flush_directive();
        }
        let within = |range: std::ops::Range<usize>| Span {
            start: span.start + range.start as u32,
            end: span.start + range.end as u32,
            ..span
        };
        let continued = if is_directive { self.directive.take() } else { self.statement.take() };
        let (mut start, code) = (parts.code.start, &line[parts.code.clone()]);
        let leading_mark = code.trim_ascii_start().strip_prefix('&').filter(|_| !self.form.is_fixed());
        let is_glued = self.form.is_fixed() || leading_mark.is_some() && !is_directive;
        start += leading_mark.map_or(0, |rest| code.len() - rest.len());
        let mut pending = continued.unwrap_or_else(|| {
            let number = Some(&line[parts.label.clone()])
                .filter(|label| !label.trim().is_empty())
                .and_then(|label| label.replace(' ', "").parse().ok());
            let kind = match parts.kind {
                PhysicalKind::Directive(model) => LineKind::Directive(model),
                _ => LineKind::Code(number.map(|number| Label { number, span: within(parts.label.clone()) })),
            };
            Pending { line: Line { kind, text: Mapped::default(), span, branch: self.branch() }, quote: None }
        });
        if pending.line.text.text.is_empty() {
            start = parts.code.end - line[start..parts.code.end].trim_start_matches(' ').len();
        }
        let masked = mask(&line[start..parts.code.end], &mut pending.quote);
        let raw = line[start..start + masked.len()].trim_ascii_end();
        let goes_on = raw.ends_with('&');
        let length = raw.len() - usize::from(goes_on);
        if !is_glued && !pending.line.text.text.is_empty() {
            pending.line.text.push(" ", within(start..start));
        }
        pending.line.text.push(&masked[..length], within(start..start + length));
        *(if is_directive { &mut self.directive } else { &mut self.statement }) = Some(pending);
        match (self.form.is_fixed() || goes_on, is_directive) {
            (true, _) => {}
            (false, true) => self.flush_directive(),
            (false, false) => self.flush(),
        }
    }

    /// Ends what is pending, unless it is a free-form statement, which an include file can continue.
    pub fn flush_before_include(&mut self) {
        if self.form.is_fixed() || self.statement.is_none() {
            self.flush();
        }
    }

    fn flush(&mut self) {
        self.flush_directive();
        if let Some(pending) = self.statement.take() {
            self.finish(pending.line);
        }
        self.lines.append(&mut self.deferred);
    }

    fn flush_directive(&mut self) {
        if let Some(pending) = self.directive.take() {
            self.finish(pending.line);
        }
    }

    fn finish(&mut self, mut line: Line) {
        if self.macros.varies_in(&line.text.text) {
            self.hide(&line.text.text, line.span);
        }
        match self.macros.expand(&line.text, &mut self.provenance.expansions) {
            Ok(expanded) => line.text = expanded.unwrap_or(line.text),
            Err(_) => line.kind = LineKind::Limit("its macros expand too far"),
        }
        line.text.text.make_ascii_lowercase();
        let LineKind::Code(mut label) = line.kind else {
            if let Some(text) = trimmed(&line.text, 0..line.text.text.len()) {
                line.span.end = text.span(0..text.text.len()).end.max(line.span.start);
                self.lines.push(Line { text, ..line });
            }
            return;
        };
        let (whole, mut at) = (if self.form.is_fixed() { line.text.without_blanks() } else { line.text }, 0);
        let is_bare = whole.text.starts_with(char::is_alphabetic) && !whole.text.ends_with(' ');
        if is_bare && !whole.text.contains(';') {
            let span = whole.span(0..whole.text.len());
            return self.lines.push(Line { kind: line.kind, text: whole, span, branch: line.branch });
        }
        for part in whole.text.split(';') {
            let mut start = at + part.len() - part.trim_start().len();
            at += part.len() + 1;
            let digits = part.trim_start().bytes().take_while(u8::is_ascii_digit).count();
            if let Ok(number) = whole.text[start..start + digits].parse() {
                label = Some(Label { number, span: whole.span(start..start + digits) });
                start += digits;
            }
            if let Some(text) = trimmed(&whole, start..at - 1) {
                let span = text.span(0..text.text.len());
                self.lines.push(Line { kind: LineKind::Code(label.take()), text, span, branch: line.branch });
            }
        }
    }

    fn hide(&mut self, code: &str, span: Span) {
        let bodies = self.macros.bodies_in(code).unwrap_or_default();
        self.emit(LineKind::Hidden, &format!("{code} {bodies}"), span);
    }

    pub fn emit(&mut self, kind: LineKind, text: &str, span: Span) {
        let mut line = Line { kind, text: Mapped::default(), span, branch: self.branch() };
        line.text.push_expansion(&text.to_ascii_lowercase(), span);
        if self.statement.is_some() { &mut self.deferred } else { &mut self.lines }.push(line);
    }
}

fn trimmed(text: &Mapped, range: std::ops::Range<usize>) -> Option<Mapped> {
    let part = &text.text[range.clone()];
    let start = range.end - part.trim_start().len();
    (start < range.end).then(|| text.slice(start..range.start + part.trim_end().len()))
}

fn included_name(code: &str) -> Option<&str> {
    let code = code.trim_ascii_start();
    let rest = code.get(7..).filter(|_| code.as_bytes()[..7].eq_ignore_ascii_case(b"include"))?.trim_ascii_start();
    let quote = rest.chars().next().filter(|&c| c == '\'' || c == '"')?;
    Some(rest[1..].split_once(quote)?.0)
}

/// Blanks `/* … */` in lines of code, as the preprocessor does.
fn without_c_comments(text: &str, is_preprocessed: bool, form: Form) -> std::borrow::Cow<'_, str> {
    if !is_preprocessed || !text.contains("/*") {
        return text.into();
    }
    let (mut result, mut done) = (String::new(), 0);
    let last_end = text.rfind("*/").unwrap_or(0);
    for (at, _) in text[..last_end].match_indices("/*") {
        checkpoint();
        let before = &text[text[..at].rfind('\n').map_or(0, |end| end + 1)..at];
        let is_directive = before.trim_start().starts_with('#');
        let mut quote = None;
        let is_code = mask(before, &mut quote).len() == before.len()
            && quote.is_none()
            && !(form.is_fixed() && before.starts_with(['c', 'C', '*']));
        // In a macro's body, `/**/` pastes two words together.
        let pastes = is_directive && text[at..].starts_with("/**/");
        if let Some(length) = text[at + 2..].find("*/").filter(|_| at >= done && (is_code || is_directive) && !pastes) {
            result += &text[done..at];
            done = at + length + 4;
            result.extend(
                text[at..done].bytes().map(|byte| if matches!(byte, b'\n' | b'\r') { char::from(byte) } else { ' ' }),
            );
        }
    }
    (result + &text[done..]).into()
}
