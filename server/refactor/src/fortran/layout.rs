//! How a file is laid out, so that new text looks like the old and keeps to its limits.

use haloscope_fortran::text::{Form, PhysicalKind, mask, words};
use haloscope_ir::Name;
use haloscope_source::SourceFile;
use rustc_hash::FxHashMap;

/// A free-form file is taken to keep to the first of these that all its lines fit in.
const CUSTOMARY_LIMITS: [usize; 4] = [80, 100, 120, 132];

pub(super) struct Layout {
    pub form: Form,
    pub limit: usize,
    pub line_end: &'static str,
}

/// The spelling of new statements.
#[derive(Clone, Default)]
pub(super) struct Spelling {
    pub is_upper: bool,
    /// The user's names, as they are declared.
    pub names: FxHashMap<Name, String>,
    pub macros: Vec<Name>,
}

impl Spelling {
    /// `text` is in lower case, but for its strings.
    pub fn apply(&self, text: &str) -> String {
        let (mut result, masked) = (String::new(), mask(&text.replace('!', " "), &mut None));
        let cased = |range: std::ops::Range<usize>| -> String {
            let pairs = text[range.clone()].chars().zip(masked[range].chars());
            pairs
                .map(|(own, masked)| if self.is_upper && masked != '~' { own.to_ascii_uppercase() } else { own })
                .collect()
        };
        for (at, word) in words(&masked) {
            result += &cased(result.len()..at);
            let spelt = self.names.get(word).cloned().unwrap_or_else(|| cased(at..at + word.len()));
            // Macros are case-sensitive, and Fortran is not.
            let flip = |c: char| if c.is_ascii_uppercase() { c.to_ascii_lowercase() } else { c.to_ascii_uppercase() };
            result
                .extend(spelt.chars().map(|c| if self.macros.iter().any(|name| *name == spelt) { flip(c) } else { c }));
        }
        let rest = cased(result.len()..text.len());
        result + &rest
    }
}

impl Layout {
    pub fn of(file: &SourceFile, form: Form) -> Layout {
        let longest = file.longest_line();
        let limit =
            CUSTOMARY_LIMITS.into_iter().find(|&limit| form == Form::Free && longest <= limit).unwrap_or(form.width());
        let first_end = file.text.find(['\n', '\r']).map_or("\n", |at| &file.text[at..]);
        Layout {
            form,
            limit,
            line_end: ["\r\n", "\r"].into_iter().find(|end| first_end.starts_with(end)).unwrap_or("\n"),
        }
    }

    /// What stands before the code of a line, with blanks for its label and its sentinel.
    pub fn indent(&self, line: &str) -> String {
        let parts = self.form.split(line);
        let code = &line[parts.code.clone()];
        match self.form {
            Form::Fixed { .. } => {
                " ".repeat(6 + if parts.kind == PhysicalKind::Code { code.len() - code.trim_start().len() } else { 0 })
            }
            Form::Free => {
                let length =
                    line.len() - line.trim_start_matches(|c: char| c.is_ascii_whitespace() || c.is_ascii_digit()).len();
                line[..length].replace(|c: char| c.is_ascii_digit(), " ")
            }
        }
    }

    /// The lines of a new statement. It may start with a sentinel, or be a comment.
    pub fn statement(&self, text: &str, indent: &str) -> Vec<String> {
        let (nesting, text) = text.split_at(text.len() - text.trim_start().len());
        let indent = &format!("{indent}{nesting}");
        let longest = text.split(' ').map(str::len).max().unwrap_or(0);
        let indent = &indent
            [..indent.len().min(self.limit.saturating_sub(longest + 8).max(if self.form.is_fixed() { 6 } else { 0 }))];
        let (first, rest) = text.split_once(' ').unwrap_or((text, ""));
        let is_marked = first.starts_with('!') || first.starts_with(|c: char| c.is_ascii_digit());
        let line = match self.form {
            Form::Fixed { .. } if is_marked => format!("{first:<6}{rest}"),
            _ => format!("{indent}{text}"),
        };
        self.wrap(line, &[], self.limit)
    }

    /// Breaks a line that is longer than `limit`, at one of the `preferred` offsets where that is enough.
    pub fn wrap(&self, mut line: String, preferred: &[usize], limit: usize) -> Vec<String> {
        let (mut lines, mut preferred) = (Vec::new(), preferred.to_vec());
        let (wide, is_fixed) =
            (if self.form.is_fixed() { Form::Fixed { is_wide: true } } else { Form::Free }, self.form.is_fixed());
        let parts = wide.split(&line);
        let lead = match parts.kind {
            PhysicalKind::Comment => return vec![line],
            PhysicalKind::Directive(_) if is_fixed => format!("{}& ", &line[..5]),
            PhysicalKind::Conditional if is_fixed => format!("{}   & ", &line[..2]),
            _ if is_fixed => "     & ".to_owned(),
            PhysicalKind::Directive(_) => format!("{}& ", &line[..parts.code.start]),
            PhysicalKind::Conditional => format!("{} & ", &line[..parts.code.start]),
            _ => format!("{}{}& ", self.indent(&line), if line.trim_start().starts_with('&') { "" } else { "  " }),
        };
        // Only the start of a long line is looked at for each break.
        let window = limit.saturating_mul(8);
        let waiting = line.split_off(line.ceil_char_boundary(window));
        let mut waiting = waiting.as_str();
        while width(&line) > limit {
            let code = wide.split(&line).code;
            let masked = mask(&line[code.clone()], &mut None);
            let start = code.start + masked.len() - masked.trim_start_matches([' ', '&']).len();
            let end = code.start + masked.trim_end().trim_end_matches('&').trim_end().len();
            let fits =
                |&at: &usize| start < at && at < end && width(line[..at].trim_end()) + usize::from(!is_fixed) <= limit;
            let byte = |at: usize| masked.as_bytes()[at - code.start];
            let after = |marks: &[u8]| (start + 1..end).rev().find(|&at| marks.contains(&byte(at - 1)) && fits(&at));
            let before = |marks: &[u8]| (start + 1..end).rev().find(|&at| marks.contains(&byte(at)) && fits(&at));
            // Of the blanks that leave the line a third full, the last among those in the fewest brackets.
            let depth = |at: usize| {
                masked[..at - code.start]
                    .matches(['(', '['])
                    .count()
                    .wrapping_sub(masked[..at - code.start].matches([')', ']']).count())
                    .wrapping_add(limit)
            };
            let late = (start + limit.saturating_sub(start) / 3..end)
                .rev()
                .filter(|&at| fits(&at) && byte(at - 1) == b' ' && byte(at) != b':');
            let shallowest = late.min_by_key(|&at| depth(at));
            let chosen = preferred.iter().copied().rfind(fits).or(shallowest).or(after(b" ,")).or(before(b"()%"));
            let Some(at) = chosen else { break };
            let (head, rest) = (line[..at].trim_end(), line[at..].trim_start());
            let mark = if is_fixed {
                ""
            } else if width(head) + 2 <= limit {
                " &"
            } else {
                "&"
            };
            lines.push(format!("{head}{mark}"));
            let is_tight = width(&lead) + rest.split([' ', ',', '(']).next().map_or(0, width) + 2 > limit;
            let lead = if !is_tight {
                &lead[..]
            } else if is_fixed {
                lead.trim_end()
            } else {
                lead.trim_start()
            };
            let dropped = line.len() - rest.len();
            preferred =
                preferred.into_iter().filter_map(|offset| Some(offset.checked_sub(dropped)? + lead.len())).collect();
            let next;
            (next, waiting) = waiting.split_at(waiting.ceil_char_boundary(window.saturating_sub(rest.len())));
            line = format!("{lead}{rest}{next}");
        }
        lines.push(line + waiting);
        lines
    }
}

/// Compilers count bytes, and a tab in the margin of fixed form as up to six. A byte that was no UTF-8 is one.
pub(super) fn width(line: &str) -> usize {
    line.len() - 2 * line.matches('\u{fffd}').count()
        + line.bytes().take(6).position(|byte| byte == b'\t').map_or(0, |tab| 5 - tab)
}
