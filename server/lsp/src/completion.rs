//! Completion, which only skel models have.

use haloscope_ide::{Analysis, Completion};
use tower_lsp_server::ls_types::{CompletionItem, CompletionItemKind, Position, TextEdit};

use crate::documents::Document;

impl Document {
    pub fn completions(&self, analysis: &Analysis, position: Position) -> Vec<CompletionItem> {
        let item = |own: Completion| CompletionItem {
            label: own.label.to_owned(),
            kind: Some(if own.is_key { CompletionItemKind::PROPERTY } else { CompletionItemKind::VALUE }),
            detail: Some(own.detail).filter(|detail| !detail.is_empty()),
            text_edit: Some(TextEdit::new(self.range(&own.range), own.text).into()),
            ..CompletionItem::default()
        };
        analysis.completions(self.offset(position)).into_iter().map(item).collect()
    }
}
