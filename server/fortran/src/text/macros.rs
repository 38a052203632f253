//! The preprocessor's macros. Their names are case-sensitive.

use std::ops::Range;

use haloscope_ir::Name;
use haloscope_ir::allowance::checkpoint;
use rustc_hash::FxHashMap;

use super::{Defines, Expansion, Mapped, is_word_byte, words};

const MAX_DEPTH: usize = 64;
const MAX_EXPANDED_BYTES: usize = 4 << 20;

#[derive(Debug)]
struct Macro {
    parameters: Option<Vec<Name>>,
    body: String,
    is_settled: bool,
}

#[derive(Default)]
pub(super) struct Macros {
    defined: FxHashMap<Name, Macro>,
    /// The bodies that a name has in other configurations.
    alternatives: FxHashMap<Name, String>,
    expanded_bytes: std::cell::Cell<usize>,
}

pub(super) struct TooLarge;

impl Macros {
    pub fn of(defines: &Defines) -> Macros {
        let define = |(name, value): (&String, &String)| {
            let body = match value.as_str() {
                "True" => "1".to_owned(),
                "False" => "0".to_owned(),
                _ => super::scanner::mask(value, &mut None),
            };
            (name.into(), Macro { parameters: None, body, is_settled: false })
        };
        Macros { defined: defines.iter().map(define).collect(), ..Macros::default() }
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.defined.contains_key(name)
    }

    /// `text` is what follows `#define`.
    pub fn define(&mut self, text: &str, is_active: bool, is_conditional: bool) {
        let (name, rest) = text.split_at(text.bytes().position(|byte| !is_word_byte(byte)).unwrap_or(text.len()));
        let (parameters, body) = match rest.strip_prefix('(').and_then(|rest| rest.split_once(')')) {
            Some((list, body)) => {
                (Some(list.split(',').map(str::trim).filter(|name| !name.is_empty()).map(Name::from).collect()), body)
            }
            None => (None, rest),
        };
        let body = super::scanner::mask(body.trim(), &mut None);
        let alternatives = self.alternatives.entry(name.into()).or_default();
        alternatives.extend([" ", &body]);
        if is_active {
            self.defined.insert(name.into(), Macro { parameters, body, is_settled: !is_conditional });
        }
    }

    pub fn names(&self) -> Vec<Name> {
        self.defined.keys().chain(self.alternatives.keys()).cloned().collect()
    }

    pub fn undefine(&mut self, name: &str) {
        self.defined.remove(name);
    }

    /// Every body that the macros in `text` have in some configuration. `None` if it has no macro.
    pub fn bodies_in(&self, text: &str) -> Option<String> {
        if self.alternatives.is_empty() {
            return None;
        }
        let (mut found, mut pending) = (Vec::<&str>::new(), vec![text]);
        while let Some(text) = pending.pop() {
            for body in words(text).filter_map(|(_, word)| self.alternatives.get(word)) {
                checkpoint();
                if !found.contains(&body.as_str()) {
                    found.push(body);
                    pending.push(body);
                }
            }
        }
        (!found.is_empty()).then(|| found.concat())
    }

    /// Whether `text` calls a macro that another configuration defines, or defines otherwise.
    pub fn varies_in(&self, text: &str) -> bool {
        !self.alternatives.is_empty()
            && words(text).any(|(_, word)| {
                self.alternatives.contains_key(word) && self.defined.get(word).is_none_or(|known| !known.is_settled)
            })
    }

    /// `None` where there is nothing to expand.
    pub fn expand(&self, line: &Mapped, expansions: &mut Vec<Expansion>) -> Result<Option<Mapped>, TooLarge> {
        let (mut result, mut done) = (Mapped::default(), 0);
        while let Some((call, name, arguments)) = self.next_call(&line.text, done, &[]) {
            let mut is_settled = true;
            let text = self.replace(name, &arguments, &mut Vec::new(), &mut is_settled)?;
            let span = line.span(call.clone());
            expansions.push(Expansion { span, is_settled });
            result.append(line, done..call.start);
            result.push_expansion(&text, span);
            done = call.end;
        }
        result.append(line, done..if done == 0 { 0 } else { line.text.len() });
        Ok((done > 0).then_some(result))
    }

    pub fn expand_text(&self, text: &str) -> Result<String, TooLarge> {
        self.rescan(text, &mut Vec::new(), &mut true)
    }

    fn rescan(&self, text: &str, open: &mut Vec<Name>, is_settled: &mut bool) -> Result<String, TooLarge> {
        let (mut result, mut done) = (String::new(), 0);
        while let Some((call, name, arguments)) = self.next_call(text, done, open) {
            result += &text[done..call.start];
            result += &self.replace(name, &arguments, open, is_settled)?;
            done = call.end;
        }
        Ok(result + &text[done..])
    }

    fn replace(
        &self,
        name: &str,
        arguments: &[&str],
        open: &mut Vec<Name>,
        is_settled: &mut bool,
    ) -> Result<String, TooLarge> {
        let known = &self.defined[name];
        *is_settled &= known.is_settled;
        // An argument may call the same macro, so its depth is counted under no name.
        open.push(Name::default());
        let (mut body, mut done) = (String::new(), 0);
        for (at, word) in words(&known.body) {
            let mut parameters = known.parameters.iter().flatten();
            let position = parameters.position(|own| own == word || own == "..." && word == "__VA_ARGS__");
            if let Some(index) = position.filter(|&index| index < arguments.len() && open.len() < MAX_DEPTH) {
                let end = if word == "__VA_ARGS__" { arguments.len() } else { index + 1 };
                body += &known.body[done..at];
                body += self.rescan(&arguments[index..end].join(","), open, is_settled)?.trim();
                done = at + word.len();
            }
        }
        body += &known.body[done..];
        self.expanded_bytes.set(self.expanded_bytes.get() + body.len() + 1);
        if open.len() >= MAX_DEPTH || self.expanded_bytes.get() > MAX_EXPANDED_BYTES {
            return Err(TooLarge);
        }
        open.pop();
        open.push(name.into());
        let pasted: Vec<_> = body.split("##").map(str::trim).collect();
        let result = self.rescan(&pasted.concat().replace("/**/", ""), open, is_settled);
        open.pop();
        result
    }

    fn next_call<'t>(
        &self,
        text: &'t str,
        from: usize,
        open: &[Name],
    ) -> Option<(Range<usize>, &'t str, Vec<&'t str>)> {
        if self.defined.is_empty() {
            return None;
        }
        words(&text[from..]).find_map(|(at, name)| {
            let (start, known) = (from + at, self.defined.get(name)?);
            checkpoint();
            let is_inside_number = start > 0 && is_word_byte(text.as_bytes()[start - 1]);
            if is_inside_number || open.iter().any(|outer| outer == name) {
                return None;
            }
            let end = start + name.len();
            let (end, arguments) =
                if known.parameters.is_some() { arguments_at(text, end)? } else { (end, Vec::new()) };
            Some((start..end, name, arguments))
        })
    }
}

fn arguments_at(text: &str, at: usize) -> Option<(usize, Vec<&str>)> {
    let mut start = text.len() - text[at..].trim_start().strip_prefix('(')?.len();
    let (mut arguments, mut depth) = (Vec::new(), 0);
    for (at, byte) in text.bytes().enumerate().skip(start) {
        match byte {
            b'(' => depth += 1,
            b')' if depth > 0 => depth -= 1,
            b',' | b')' if depth == 0 => {
                arguments.push(&text[start..at]);
                start = at + 1;
                if byte == b')' {
                    return Some((start, arguments));
                }
            }
            _ => {}
        }
    }
    None
}
