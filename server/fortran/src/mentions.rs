//! Which of a program's files name something, in any configuration, without parsing them.

use std::path::Path;
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use haloscope_grammars::{INCLUDE_EXTENSIONS, Language, has_extension};
use haloscope_ir::Name;
use haloscope_source::SourceFile;

use crate::Search;
use crate::text::{Form, PhysicalKind, mask};

/// The program's sources and include files, each with its code run together, as a name can be split over lines.
pub struct Texts(Vec<(Arc<SourceFile>, String)>);

impl Search {
    /// The error is a source or a folder that was not read, which may hold anything.
    pub fn texts(&self) -> Result<&Texts, String> {
        self.texts.get_or_init(|| self.read_texts()).as_ref().map_err(Clone::clone)
    }

    fn read_texts(&self) -> Result<Texts, String> {
        if let Some(cause) = self.unlisted() {
            return Err(cause.to_owned());
        }
        let is_source = |path: &Path| Language::of_path(path) == Some(Language::Fortran);
        let (mut texts, mut rest) = (Vec::new(), self.members());
        let mut paths: Vec<_> =
            rest.extract_if(.., |path| is_source(path) || has_extension(path, &INCLUDE_EXTENSIONS)).collect();
        while !paths.is_empty() {
            let known = texts.len();
            for path in paths {
                match self.sources.read(path) {
                    Ok(file) => texts.push((file.clone(), run_together(&file))),
                    Err(error) if is_source(path) => return Err(format!("cannot read {}: {error}", path.display())),
                    Err(_) => {}
                }
            }
            // An include file can have any name.
            let after_include = texts[known..].iter().flat_map(|(_, text)| text.split("include").skip(1));
            let included: Vec<_> = after_include
                .filter_map(|text| {
                    text.strip_prefix(['"', '\'', '<'])?.split(['"', '\'', '>']).next()?.rsplit('/').next()
                })
                .collect();
            paths = rest.extract_if(.., |path| included.contains(&&*squeezed_name(path))).collect();
        }
        Ok(Texts(texts))
    }
}

fn squeezed_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase().replace(' ', "")
}

impl Texts {
    pub fn files(&self) -> impl Iterator<Item = &Arc<SourceFile>> {
        self.0.iter().map(|(file, _)| file)
    }

    /// Those that hold one of `names`, or include a file that does.
    pub fn mentioning(&self, names: &[Name]) -> Vec<Arc<SourceFile>> {
        let mut wanted: Vec<_> = names.iter().map(ToString::to_string).collect();
        let (mut found, mut rest): (Vec<Arc<SourceFile>>, Vec<_>) = (Vec::new(), self.0.iter().collect());
        while let Some(matcher) = AhoCorasick::new(&wanted).ok().filter(|_| !wanted.is_empty()) {
            let files: Vec<_> =
                rest.extract_if(.., |(_, text)| matcher.is_match(text)).map(|(file, _)| file.clone()).collect();
            wanted = files.iter().map(|file| squeezed_name(&file.path)).collect();
            found.extend(files);
        }
        found
    }
}

fn run_together(file: &SourceFile) -> String {
    let (form, mut text) = (Form::of(file), String::with_capacity(file.text.len() / 2));
    for line in file.text.split(['\n', '\r']) {
        let parts = form.split(line);
        let code = &line[parts.code];
        let length = match parts.kind {
            PhysicalKind::Comment => 0,
            // A string may be open from the line before, and then an `!` starts no comment.
            _ if parts.kind == PhysicalKind::Preprocessor || code.contains(['\'', '"']) => code.len(),
            _ => mask(code, &mut None).len(),
        };
        text.extend(code[..length].chars().filter(|c| !matches!(c, ' ' | '\t' | '&')).map(|c| c.to_ascii_lowercase()));
    }
    text
}
