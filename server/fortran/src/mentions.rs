//! Which of a program's files name something, in any configuration, without parsing them.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use aho_corasick::AhoCorasick;
use haloscope_grammars::{INCLUDE_EXTENSIONS, Language, has_extension};
use haloscope_ir::Name;
use haloscope_ir::allowance::uncounted;
use haloscope_source::SourceFile;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::text::{Form, PhysicalKind, mask};
use crate::{Search, index};

/// One fix makes a few searches, for which an index would not pay.
const SEARCHES_WITHOUT_INDEX: usize = 32;

/// The program's sources and include files, each with its code run together, as a name can be split over lines.
pub struct Texts {
    texts: Vec<(Arc<SourceFile>, String)>,
    pub bytes: usize,
    searches: AtomicUsize,
    /// For the name of each file and of what it may define, the positions of the texts that hold it.
    index: OnceLock<FxHashMap<String, Vec<usize>>>,
}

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
            let included: FxHashSet<_> = after_include
                .filter_map(|text| {
                    text.strip_prefix(['"', '\'', '<'])?.split(['"', '\'', '>']).next()?.rsplit('/').next()
                })
                .collect();
            paths = rest.extract_if(.., |path| included.contains(&*squeezed_name(path))).collect();
        }
        let bytes = texts.iter().map(|(file, _)| file.text.len()).sum();
        Ok(Texts { texts, bytes, searches: 0.into(), index: OnceLock::new() })
    }
}

fn squeezed_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase().replace(' ', "")
}

impl Texts {
    pub fn files(&self) -> impl Iterator<Item = &Arc<SourceFile>> {
        self.texts.iter().map(|(file, _)| file)
    }

    /// Those that hold one of `names`, or include a file that does.
    pub fn mentioning<'n>(&self, names: impl IntoIterator<Item = &'n Name>) -> Vec<Arc<SourceFile>> {
        let mut wanted: Vec<_> = names.into_iter().map(ToString::to_string).collect();
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        while !wanted.is_empty() {
            let fresh = self.holding(&wanted).into_iter().filter(|&position| seen.insert(position));
            let files: Vec<_> = fresh.map(|position| self.texts[position].0.clone()).collect();
            wanted = files.iter().map(|file| squeezed_name(&file.path)).collect();
            found.extend(files);
        }
        found
    }

    fn holding(&self, words: &[String]) -> Vec<usize> {
        let is_worthwhile = self.searches.fetch_add(1, Relaxed) >= SEARCHES_WITHOUT_INDEX;
        let index = is_worthwhile.then(|| self.index.get_or_init(|| uncounted(|| self.index())));
        let (mut found, mut unlisted) = (Vec::new(), Vec::new());
        for word in words {
            match index.and_then(|index| index.get(word)) {
                Some(positions) => found.extend(positions),
                None => unlisted.push(word),
            }
        }
        if !unlisted.is_empty() {
            let matcher = AhoCorasick::new(unlisted).ok();
            let may_hold = |text: &str| matcher.as_ref().is_none_or(|matcher| matcher.is_match(text));
            found.extend((0..self.texts.len()).filter(|&position| may_hold(&self.texts[position].1)));
        }
        found.sort_unstable();
        found
    }

    fn index(&self) -> FxHashMap<String, Vec<usize>> {
        let defined = self.files().flat_map(|file| index::outline(file)).map(|(_, name)| name.to_string());
        let all = defined.chain(self.files().map(|file| squeezed_name(&file.path)));
        let words = Vec::from_iter(all.filter(|word| !word.is_empty()).collect::<FxHashSet<_>>());
        let Ok(matcher) = AhoCorasick::new(&words) else { return FxHashMap::default() };
        let mut holders = vec![Vec::new(); words.len()];
        for (position, (_, text)) in self.texts.iter().enumerate() {
            for found in matcher.find_overlapping_iter(text) {
                let own = &mut holders[found.pattern()];
                own.extend((own.last() != Some(&position)).then_some(position));
            }
        }
        words.into_iter().zip(holders).collect()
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
