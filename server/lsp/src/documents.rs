use std::path::{Path, PathBuf};
use std::sync::Arc;

use haloscope_ide::{Host, SourceFile, canonical};
use ropey::Rope;
use tower_lsp_server::ls_types::{Position, TextDocumentContentChangeEvent, Uri};

use crate::abilities::Abilities;
use crate::convert::Encoding;

/// One version of an open document.
#[derive(Clone)]
pub(crate) struct Document {
    /// As the client spelt it.
    pub uri: Uri,
    pub version: i32,
    pub file: Arc<SourceFile>,
    pub encoding: Encoding,
    /// The client can show text as switched off.
    pub is_dimmable: bool,
    text: Rope,
}

/// The path that a document is keyed by. One that is no file gets a path in a folder that does not exist.
pub(crate) fn path_of(uri: &Uri) -> PathBuf {
    let on_disk = uri.to_file_path().filter(|_| uri.scheme().as_str().eq_ignore_ascii_case("file"));
    on_disk
        .map_or_else(|| Path::new("/<unsaved>").join(uri.as_str().replace(['/', '\\'], "%2F")), |path| canonical(&path))
}

impl Document {
    pub fn new(host: &Host, uri: Uri, version: i32, text: String, abilities: Abilities) -> Document {
        let Abilities { encoding, dims_text: is_dimmable, .. } = abilities;
        Document {
            text: Rope::from_str(&text),
            file: host.overlay(&path_of(&uri), text),
            uri,
            version,
            encoding,
            is_dimmable,
        }
    }

    pub fn edit(&mut self, host: &Host, version: i32, changes: Vec<TextDocumentContentChangeEvent>) {
        for change in changes {
            let (start, end) = match change.range {
                Some(range) => (self.char_at(range.start), self.char_at(range.end)),
                None => (0, self.text.len_chars()),
            };
            self.text.remove(start.min(end)..start.max(end));
            self.text.insert(start.min(end), &change.text);
        }
        (self.version, self.file) = (version, host.overlay(&self.file.path, self.text.to_string()));
    }

    pub fn offset(&self, position: Position) -> usize {
        self.text.char_to_byte(self.char_at(position))
    }

    /// A position past the end of its line, or of the text, means that end.
    fn char_at(&self, position: Position) -> usize {
        let Some(line) = self.text.get_line(position.line as usize) else { return self.text.len_chars() };
        let line_end = line.chars_at(line.len_chars()).reversed().take_while(|c| matches!(c, '\n' | '\r')).count();
        let column = match (self.encoding, position.character as usize) {
            (Encoding::Utf8, bytes) => line.try_byte_to_char(bytes).unwrap_or(usize::MAX),
            (Encoding::Utf16, units) => line.try_utf16_cu_to_char(units).unwrap_or(usize::MAX),
            (Encoding::Utf32, characters) => characters,
        };
        self.text.line_to_char(position.line as usize) + column.min(line.len_chars() - line_end)
    }
}
