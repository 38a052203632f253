//! Between a file's bytes and its text. What is no UTF-8 is Latin-1, so each such byte keeps its column.

use std::io;
use std::ops::Range;

/// Editors hide it, so columns must not count it.
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub fn decode(bytes: &[u8]) -> io::Result<String> {
    if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] = bytes {
        return Err(io::Error::new(io::ErrorKind::InvalidData, "it is UTF-16; save it as UTF-8"));
    }
    let content = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    // Validation is much quicker than the split below.
    if let Ok(text) = str::from_utf8(content) {
        return Ok(text.to_owned());
    }
    let mut text = String::with_capacity(content.len());
    for chunk in content.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().copied().map(char::from));
    }
    Ok(text)
}

/// `bytes` with `edits`, which are in order and count in the decoded text. All other bytes stay as they are.
pub fn edit_encoded<'e>(bytes: &[u8], edits: impl IntoIterator<Item = (Range<usize>, &'e str)>) -> Vec<u8> {
    let content = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    let (mut widened, mut is_latin_1, mut offset) = (Vec::new(), [false; 256], 0);
    for chunk in content.utf8_chunks() {
        offset += chunk.valid().len();
        for &byte in chunk.invalid() {
            widened.push(offset);
            is_latin_1[usize::from(byte)] = true;
            offset += char::from(byte).len_utf8();
        }
    }
    let position = |offset: usize| bytes.len() - content.len() + offset - widened.partition_point(|&at| at < offset);
    let (mut edited, mut done) = (Vec::with_capacity(bytes.len()), 0);
    for (range, replacement) in edits {
        edited.extend(&bytes[done..position(range.start)]);
        // An edit can move a comment.
        for character in replacement.chars() {
            match u8::try_from(character) {
                Ok(byte) if is_latin_1[usize::from(byte)] => edited.push(byte),
                _ => edited.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
        done = position(range.end);
    }
    edited.extend(&bytes[done..]);
    edited
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_keeps_a_mark_and_both_encodings_of_a_mixed_file() {
        let bytes = b"\xef\xbb\xbf\xe9\xb0 \xcf\x86 = x ! \xe0";
        let text = decode(bytes).unwrap();
        assert_eq!(text, "é° φ = x ! à");
        let at = text.find('x').unwrap();
        let edited = edit_encoded(bytes, [(0..2, ""), (at..at + 1, "φ é")]);
        assert_eq!(edited, b"\xef\xbb\xbf\xb0 \xcf\x86 = \xcf\x86 \xe9 ! \xe0");
    }
}
