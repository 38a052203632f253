//! The expressions of `#if`: their value, and macros that give them a wanted one.

use haloscope_ir::allowance::checkpoint;

use super::macros::Macros;
use super::{Defines, is_word_byte, words};

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<=", ">=", "<", ">"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
const MAX_DEPTH: usize = 200;
const MAX_TRIALS: usize = 4096;

/// `None` if the expression is malformed.
pub(super) fn holds(expression: &str, macros: &Macros) -> Option<bool> {
    checkpoint();
    let (mut text, mut done, mut words) = (String::new(), 0, words(expression));
    while let Some((at, word)) = words.next() {
        if word == "defined" {
            let (name_at, name) = words.next()?;
            text += &expression[done..at];
            text += &expression[at + word.len()..name_at];
            text.push(if macros.is_defined(name) { '1' } else { '0' });
            done = name_at + name.len();
        }
    }
    let text = macros.expand_text(&(text + &expression[done..])).ok()?;
    let mut reader = Reader { rest: &text, depth: 0 };
    reader.binary(0).filter(|_| reader.rest.trim().is_empty()).map(|value| value != 0)
}

struct Reader<'t> {
    rest: &'t str,
    depth: usize,
}

impl Reader<'_> {
    fn eat(&mut self, token: &str) -> bool {
        let is_half = |rest: &str| matches!(token, "|" | "&" | "<" | ">") && rest.starts_with(token);
        let rest = self.rest.trim_start().strip_prefix(token).filter(|rest| !is_half(rest));
        rest.inspect(|rest| self.rest = rest).is_some()
    }

    fn binary(&mut self, level: usize) -> Option<i64> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut left = self.binary(level + 1)?;
        while let Some(&operator) = operators.iter().find(|operator| self.eat(operator)) {
            let right = self.binary(level + 1)?;
            left = match operator {
                "||" => i64::from(left != 0 || right != 0),
                "&&" => i64::from(left != 0 && right != 0),
                "|" => left | right,
                "^" => left ^ right,
                "&" => left & right,
                "==" => i64::from(left == right),
                "!=" => i64::from(left != right),
                "<=" => i64::from(left <= right),
                ">=" => i64::from(left >= right),
                "<" => i64::from(left < right),
                ">" => i64::from(left > right),
                "<<" => left.wrapping_shl(right as u32),
                ">>" => left.wrapping_shr(right as u32),
                "+" => left.wrapping_add(right),
                "-" => left.wrapping_sub(right),
                "*" => left.wrapping_mul(right),
                "/" => left.checked_div(right).unwrap_or(0),
                _ => left.checked_rem(right).unwrap_or(0),
            };
        }
        Some(left)
    }

    fn operand(&mut self) -> Option<i64> {
        self.depth += 1;
        let value = match ["!", "-", "+", "~", "("].into_iter().find(|token| self.eat(token)) {
            _ if self.depth > MAX_DEPTH => None,
            Some("!") => self.operand().map(|value| i64::from(value == 0)),
            Some("-") => self.operand().map(i64::wrapping_neg),
            Some("+") => self.operand(),
            Some("~") => self.operand().map(|value| !value),
            Some(_) => self.binary(0).filter(|_| self.eat(")")),
            None => {
                let text = self.rest.trim_start();
                let (word, rest) =
                    text.split_at(text.bytes().position(|byte| !is_word_byte(byte)).unwrap_or(text.len()));
                self.rest = rest;
                // A name that is no macro counts as 0.
                (!word.is_empty()).then(|| number(word).unwrap_or(0))
            }
        };
        self.depth -= 1;
        value
    }
}

fn number(word: &str) -> Option<i64> {
    let digits = word.trim_end_matches(['u', 'U', 'l', 'L']);
    digits.strip_prefix("0x").map_or(digits.parse().ok(), |hex| i64::from_str_radix(hex, 16).ok())
}

/// Whether each expression has its outcome.
pub(crate) fn all_hold(conditions: &[&(String, bool)], defines: &Defines) -> bool {
    let macros = Macros::of(defines);
    conditions.iter().all(|(text, wanted)| holds(text, &macros) == Some(*wanted))
}

/// Changes `base` so that each expression has its outcome, by as little as a short search finds.
pub(crate) fn satisfy(conditions: &[&(String, bool)], base: &Defines) -> Option<Defines> {
    let texts = || conditions.iter().map(|(text, _)| text);
    let mut names: Vec<_> =
        texts().flat_map(|text| words(text)).map(|(_, word)| word).filter(|&word| word != "defined").collect();
    names.sort_unstable();
    names.dedup();
    let numbers =
        texts().flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')).filter_map(number);
    let mut values = vec![Some(1), None];
    for value in numbers.flat_map(|number| [number, number.saturating_add(1), number - 1]).chain([0]) {
        if !values.contains(&Some(value)) {
            values.push(Some(value));
        }
    }
    let values: Vec<_> = values.into_iter().map(|value| value.map(|value| value.to_string())).collect();
    let mut queue = std::collections::VecDeque::from([(base.clone(), 0)]);
    for done in 1..=MAX_TRIALS {
        let (defines, next) = queue.pop_front()?;
        if all_hold(conditions, &defines) {
            return Some(defines);
        }
        let settings = (next..names.len()).flat_map(|index| values.iter().map(move |value| (index, value)));
        let changes = settings.filter(|&(index, value)| defines.get(names[index]) != value.as_ref());
        for (index, value) in changes.take(MAX_TRIALS - done - queue.len()) {
            let mut changed = defines.clone();
            changed.remove(names[index]);
            changed.extend(value.clone().map(|value| (names[index].to_owned(), value)));
            queue.push_back((changed, index + 1));
        }
    }
    None
}
