//! Free and fixed source form, a line at a time.

use std::ops::Range;

use haloscope_grammars::{FIXED_FORM_EXTENSIONS, FREE_FORM_EXTENSIONS, has_extension};
use haloscope_source::SourceFile;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Free,
    /// A line's code ends at column 72, unless the file is one for compilers that are told otherwise.
    Fixed {
        is_wide: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Model {
    OpenMp,
    OpenAcc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PhysicalKind {
    Comment,
    Preprocessor,
    Code,
    /// Code behind `!$`, which only OpenMP compiles.
    Conditional,
    Directive(Model),
    Attributes,
}

/// The parts of a line, as ranges in it.
pub struct Physical {
    pub kind: PhysicalKind,
    pub label: Range<usize>,
    /// It may end in a comment and, in free form, have an `&` at either end.
    pub code: Range<usize>,
    /// Fixed form has a mark in column 6.
    pub is_continuation: bool,
}

const FIXED_COLUMNS: usize = 72;
const CARD_COLUMNS: usize = 80;

impl Form {
    /// The extension decides, unless the text cannot be in fixed form. An include file has no form of its own, but
    /// one that is read alone is taken to be free, unless it has comments that only fixed form has.
    pub fn of(file: &SourceFile) -> Form {
        let lines = || file.text.split(['\n', '\r']);
        let has_old_comment = || {
            lines()
                .any(|line| line.starts_with('*') || matches!(line.get(..2).unwrap_or(line), "C" | "c" | "C " | "c "))
        };
        if has_extension(&file.path, &FREE_FORM_EXTENSIONS)
            || !has_extension(&file.path, &FIXED_FORM_EXTENSIONS) && !has_old_comment()
        {
            return Form::Free;
        }
        let (mut is_wide, mut is_in_macro, mut in_margin, mut indented) = (false, false, 0, 0);
        for line in lines().filter(|line| !line.is_empty()) {
            let parts = Form::Fixed { is_wide: false }.split(line);
            let is_code = Form::Fixed { is_wide: true }.split(line).kind == PhysicalKind::Code && !is_in_macro;
            is_in_macro = (is_in_macro || parts.kind == PhysicalKind::Preprocessor) && line.ends_with('\\');
            if is_code {
                let has_word = line[parts.label.clone()].bytes().any(|byte| byte.is_ascii_alphabetic());
                *(if has_word { &mut in_margin } else { &mut indented }) += 1;
                is_wide |= has_code_past_margin(line, &parts.code);
            }
        }
        // One stray line is a slip, and no change of form.
        if in_margin > 1 || in_margin > indented { Form::Free } else { Form::Fixed { is_wide } }
    }

    pub fn is_fixed(self) -> bool {
        self != Form::Free
    }

    /// The most columns that a line's code may take.
    pub fn width(self) -> usize {
        if self == (Form::Fixed { is_wide: false }) { FIXED_COLUMNS } else { 132 }
    }

    /// `line` has no line end.
    pub fn split(self, line: &str) -> Physical {
        let start = line.len() - line.trim_ascii_start().len();
        let whole = |kind, from: usize| Physical { kind, label: 0..0, code: from..line.len(), is_continuation: false };
        let is_in_column_six = self.is_fixed() && start == 5 && !line.starts_with('\t');
        let (kind, after) = match line.as_bytes().get(start) {
            None => (PhysicalKind::Comment, start),
            Some(b'#') if !is_in_column_six => return whole(PhysicalKind::Preprocessor, start + 1),
            Some(b'!') if !is_in_column_six => self.sentinel(line, start + 1),
            Some(b'c' | b'C' | b'*') if self.is_fixed() && start == 0 => self.sentinel(line, 1),
            Some(b'd' | b'D') if self.is_fixed() && start == 0 && !line[1..].starts_with(char::is_alphabetic) => {
                (PhysicalKind::Comment, 0)
            }
            Some(_) => (PhysicalKind::Code, 0),
        };
        match kind {
            PhysicalKind::Comment | PhysicalKind::Attributes => whole(kind, after),
            _ if self == Form::Free => whole(kind, after),
            PhysicalKind::Directive(_) | PhysicalKind::Conditional if start > 0 => whole(PhysicalKind::Comment, after),
            _ => self.split_columns(line, kind, after),
        }
    }

    fn sentinel(self, line: &str, at: usize) -> (PhysicalKind, usize) {
        let rest = &line.as_bytes()[at..];
        let starts =
            |prefix: &str| rest.get(..prefix.len()).is_some_and(|own| own.eq_ignore_ascii_case(prefix.as_bytes()));
        let is_conditional = || match self {
            Form::Free => matches!(rest.get(1), Some(b' ' | b'\t' | b'&')),
            Form::Fixed { .. } => {
                rest.len() > 1
                    && rest[1..]
                        .iter()
                        .take(3)
                        .take_while(|&&byte| byte != b'\t')
                        .all(|byte| matches!(byte, b' ' | b'0'..=b'9'))
            }
        };
        if starts("$omp") || starts("$acc") {
            (PhysicalKind::Directive(if starts("$omp") { Model::OpenMp } else { Model::OpenAcc }), at + 4)
        } else if starts("$") && is_conditional() {
            (PhysicalKind::Conditional, at + 1)
        } else if ["dir$", "dec$", "gcc$"].into_iter().any(starts) && line.to_ascii_lowercase().contains("attributes") {
            (PhysicalKind::Attributes, at + 4)
        } else {
            (PhysicalKind::Comment, at)
        }
    }

    /// A tab among the first six columns leads to column 7, or to column 6 if a digit follows it.
    fn split_columns(self, line: &str, kind: PhysicalKind, after: usize) -> Physical {
        let bytes = line.as_bytes();
        let (label_end, start, is_continuation) = match bytes.iter().take(6).position(|&byte| byte == b'\t') {
            Some(tab) if matches!(bytes.get(tab + 1), Some(b'1'..=b'9')) => (tab, tab + 2, true),
            Some(tab) => (tab, tab + 1, false),
            None => (
                line.floor_char_boundary(5),
                line.ceil_char_boundary(6),
                !matches!(bytes.get(5), None | Some(b' ' | b'0')),
            ),
        };
        let columns = if self == (Form::Fixed { is_wide: true }) { usize::MAX } else { FIXED_COLUMNS - 6 };
        let end = line[start..].char_indices().nth(columns).map_or(line.len(), |(at, _)| start + at);
        let is_blank = !is_continuation && line[after.min(end)..end].trim_ascii().is_empty();
        Physical {
            kind: if is_blank { PhysicalKind::Comment } else { kind },
            label: after.min(label_end)..label_end,
            code: start..end,
            is_continuation,
        }
    }
}

/// Whether what stands past column 72 is neither a sequence number, a comment nor the `&` of a file for both forms.
fn has_code_past_margin(line: &str, code: &Range<usize>) -> bool {
    let tail = line[code.end..].split('!').next().unwrap_or_default().trim_end().trim_end_matches('&').trim_end();
    let is_sequence_number =
        tail.len() <= CARD_COLUMNS - FIXED_COLUMNS && !tail.contains(['(', ')', ',', '=', '+', '*', '/', '\'', '"']);
    !is_sequence_number
        && !tail.starts_with('&')
        && super::scanner::mask(&line[code.clone()], &mut None).len() == code.len()
}
