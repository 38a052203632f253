//! Symbols, lenses and highlights.

use std::collections::{BTreeMap, BTreeSet};

use haloscope_ide::{Analysis, Language, Symbol};
use serde_json::json;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::*;

use crate::backend::Backend;
use crate::commands::{STACK, run_command};
use crate::convert::Encoding;
use crate::documents::Document;
use crate::progress::Work;

#[expect(deprecated, reason = "the protocol's types have a field that is")]
fn information(analysis: &Analysis, symbol: Symbol, uri: Uri, encoding: Encoding) -> SymbolInformation {
    let (location, container_name) =
        (Location::new(uri, encoding.range(&analysis.file, &symbol.name_range)), Some(symbol.language.to_owned()));
    SymbolInformation {
        name: symbol.name,
        kind: SymbolKind::FUNCTION,
        tags: None,
        deprecated: None,
        location,
        container_name,
    }
}

impl Document {
    #[expect(deprecated, reason = "the protocol's types have a field that is")]
    pub fn symbols(&self, analysis: &Analysis, nests: bool) -> DocumentSymbolResponse {
        let nested = |symbol: Symbol| {
            let (range, selection_range, detail) =
                (self.range(&symbol.range), self.range(&symbol.name_range), Some(symbol.language.to_owned()));
            DocumentSymbol {
                name: symbol.name,
                detail,
                kind: SymbolKind::FUNCTION,
                tags: None,
                deprecated: None,
                range,
                selection_range,
                children: None,
            }
        };
        let symbols = analysis.symbols().into_iter();
        match nests {
            true => DocumentSymbolResponse::Nested(symbols.map(nested).collect()),
            false => DocumentSymbolResponse::Flat(
                symbols.map(|symbol| information(analysis, symbol, self.uri.clone(), self.encoding)).collect(),
            ),
        }
    }

    pub fn lenses(&self, analysis: &Analysis) -> Vec<CodeLens> {
        let (symbols, mut counts) = (analysis.symbols(), BTreeMap::<_, usize>::new());
        symbols.iter().for_each(|symbol| *counts.entry(&symbol.name).or_default() += 1);
        let lenses = |symbol: &Symbol| {
            let (name, line) = (&symbol.name, self.file.line_of(symbol.name_range.start));
            let has_namesake = counts[name] > 1;
            let run = analysis
                .runnable_at(symbol.name_range.clone())
                .map(|_| run_command("Run".to_owned(), &self.uri, name, has_namesake.then_some(line), None));
            let stack = analysis.stack_line(symbol.name_range.clone()).map(|line| {
                let argument = json!({ "uri": self.uri, "line": line });
                Command::new("Move temporaries to the stack".to_owned(), STACK.to_owned(), Some(vec![argument]))
            });
            let range = self.range(&symbol.name_range);
            run.into_iter().chain(stack).map(move |command| CodeLens { range, command: Some(command), data: None })
        };
        symbols.iter().flat_map(lenses).collect()
    }

    pub fn highlights(&self, analysis: &Analysis, position: Position) -> Vec<DocumentHighlight> {
        let kind = |is_write| if is_write { DocumentHighlightKind::WRITE } else { DocumentHighlightKind::READ };
        let found = analysis.highlights(self.offset(position)).into_iter();
        found
            .map(|own| DocumentHighlight {
                range: self.range(&(own.start..own.end)),
                kind: Some(own.is_write.map_or(DocumentHighlightKind::TEXT, kind)),
            })
            .collect()
    }
}

impl Backend {
    /// It goes a file at a time, so that a cancellation takes effect.
    pub(crate) async fn workspace_symbols(&self, params: WorkspaceSymbolParams) -> Result<Vec<SymbolInformation>> {
        let (encoding, query) = (self.abilities().encoding, params.query.to_lowercase());
        let mut paths: BTreeSet<_> = self.state.files().await?.into_iter().collect();
        paths.extend(self.state.documents.iter().map(|document| document.key().clone()));
        paths.retain(|path| Language::of_path(path).is_some());
        let token = params.work_done_progress_params.work_done_token;
        let work = match token.is_some() || query.is_empty() {
            true => self.progress.begin(token, self.abilities(), "Listing kernels".to_owned()),
            false => Work::default(),
        };
        let (mut found, snapshot) = (Vec::new(), self.state.snapshot());
        for path in paths {
            let uri =
                self.state.documents.get(&path).map(|open| open.uri.clone()).or_else(|| Uri::from_file_path(&path));
            let (state, snapshot, query) = (self.state.clone(), snapshot.clone(), query.clone());
            let symbols = tokio::task::spawn_blocking(move || {
                let analysis = snapshot.analyze(&state.workspace(&path).0, &path, None).ok()?;
                let is_match = |symbol: &Symbol| {
                    let mut letters = symbol.name.chars().flat_map(char::to_lowercase);
                    query.chars().all(|wanted| letters.any(|letter| letter == wanted))
                };
                analysis
                    .symbols()
                    .into_iter()
                    .filter(is_match)
                    .map(|symbol| Some(information(&analysis, symbol, uri.clone()?, encoding)))
                    .collect::<Option<Vec<_>>>()
            });
            tokio::select! {
                // A file that cannot be read has no kernels to list.
                symbols = symbols => found.extend(symbols.ok().flatten().unwrap_or_default()),
                () = work.cancelled() => return Err(Error::request_cancelled()),
            }
        }
        Ok(found)
    }
}
