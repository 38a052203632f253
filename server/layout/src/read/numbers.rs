//! Numbers, quoted or not.

use std::num::IntErrorKind;

use crate::Value;
use crate::yaml::Node;

/// Keeps the sum of any two in 64 bits.
pub(super) const MAX_INDEX: i64 = (1 << 62) - 1;

/// The error completes "… must be".
pub(super) fn integer(node: Node<'_>, least: i64, most: i64) -> Result<i64, String> {
    let found = || node.describe();
    let text = node.text().unwrap_or_default().trim();
    let octal = text.strip_prefix('0').and_then(|digits| u64::from_str_radix(digits, 8).ok());
    if let Some(octal) = octal.filter(|&octal| octal >= 8) {
        return Err(format!("written without the leading zero, with which skel reads {} as {octal}", found()));
    }
    match parse_integer(text) {
        Ok(number) if number < least.into() => Err(format!("at least {least}, not {number}")),
        Ok(number) if number <= most.into() => Ok(number as i64),
        Ok(_) | Err(IntErrorKind::PosOverflow) => Err(format!("at most {most}, not {}", found())),
        Err(_) => Err(format!("a whole number, not {}", found())),
    }
}

fn parse_integer(text: &str) -> Result<i128, IntErrorKind> {
    if text.starts_with(|c: char| c.is_ascii_digit()) && text.contains('_') {
        return parse_integer(&text.replace('_', ""));
    }
    let parsed = text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| i128::from_str_radix(digits, 16));
    parsed.map_err(|error| *error.kind())
}

/// A number where `text` is one, as in `skeldump`'s `"0.25 "`.
pub(super) fn value(text: &str) -> Value {
    let text = text.trim();
    let whole = parse_integer(text).ok().and_then(|number| {
        i64::try_from(number).map(Value::Signed).or_else(|_| u64::try_from(number).map(Value::Unsigned)).ok()
    });
    whole.or_else(|| float(text).map(Value::Float)).unwrap_or_else(|| Value::Text(text.to_owned()))
}

pub(super) fn float(text: &str) -> Option<f64> {
    let parsed = parse_integer(text.trim()).map(|whole| whole as f64).or_else(|_| text.trim().parse());
    parsed.ok().filter(|number| number.is_finite())
}
