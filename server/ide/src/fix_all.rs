//! Applies many fixes, in rounds, as one can move or outdate another.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use haloscope_refactor::{Change, FileEdit, TextEdit};
use haloscope_source::Workspace;
use similar::{DiffTag, TextDiff};

use crate::{Finding, Snapshot};

/// Each round takes at least one fix of every line, and no line holds nearly this many names.
const MAX_ROUNDS: usize = 200;

pub struct Fixed {
    pub change: Change,
    pub count: usize,
    /// The files with the change made.
    pub snapshot: Snapshot,
}

impl Snapshot {
    /// Makes the fixes of the `wanted` findings in `files`. One that cannot be made everywhere is left out.
    pub fn fix_all(&self, files: &[(Arc<Workspace>, PathBuf)], wanted: impl Fn(&Finding) -> bool) -> io::Result<Fixed> {
        let (mut snapshot, mut count, mut texts) = (self.clone(), 0, BTreeMap::new());
        let mut pending: Vec<_> = files.iter().collect();
        for _ in 0..MAX_ROUNDS {
            let (mut round, mut again) = (BTreeMap::<PathBuf, FileEdit>::new(), Vec::new());
            for target @ (workspace, path) in pending {
                let (analysis, before, mut is_deferred) = (snapshot.analyze(workspace, path, None)?, count, false);
                for fix in analysis
                    .findings()
                    .iter()
                    .filter(|finding| wanted(finding))
                    .filter_map(|finding| finding.fix.as_ref())
                {
                    let Some(change) = analysis
                        .change_for(fix)
                        .ok()
                        .filter(|change| change.unresolved.is_empty() && !change.files.is_empty())
                    else {
                        continue;
                    };
                    if change.files.iter().any(|own| round.get(&own.file.path).is_some_and(|known| collide(own, known)))
                    {
                        is_deferred = true;
                        continue;
                    }
                    for FileEdit { file, edits } in change.files {
                        round
                            .entry(file.path.clone())
                            .or_insert(FileEdit { file, edits: Vec::new() })
                            .edits
                            .extend(edits);
                    }
                    count += 1;
                }
                again.extend((is_deferred || count > before).then_some(target));
            }
            if round.is_empty() {
                break;
            }
            round.values_mut().for_each(|file| file.edits.sort_by_key(|edit| edit.range.start));
            texts.extend(round.into_iter().map(|(path, file)| (path, file.result())));
            (snapshot, pending) = (self.with(texts.clone()), again);
        }
        let files = texts.iter().map(|(path, text)| {
            self.sources.read(path).map(|file| FileEdit { edits: line_edits(&file.text, text), file })
        });
        Ok(Fixed { change: Change { files: files.collect::<io::Result<_>>()?, ..Change::default() }, count, snapshot })
    }
}

/// Edits of neighbouring text can depend on each other through a comma. New lines at one place do not.
fn collide(left: &FileEdit, right: &FileEdit) -> bool {
    let lines = |edit: &TextEdit| left.file.line_of(edit.range.start)..=left.file.line_of(edit.range.end);
    let meet = |a: &TextEdit, b: &TextEdit| {
        !(a.range.is_empty() && b.range.is_empty())
            && lines(a).start() <= lines(b).end()
            && lines(b).start() <= lines(a).end()
    };
    left.edits.iter().any(|a| right.edits.iter().any(|b| meet(a, b)))
}

fn line_edits(before: &str, after: &str) -> Vec<TextEdit> {
    let [old, new] = [before, after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let starts: Vec<_> =
        old.iter().scan(0, |at, line| Some(std::mem::replace(at, *at + line.len()))).chain([before.len()]).collect();
    let diff = TextDiff::from_slices(&old, &new);
    let changed =
        diff.ops().iter().map(|operation| operation.as_tag_tuple()).filter(|(tag, ..)| *tag != DiffTag::Equal);
    changed
        .map(|(_, from, to)| TextEdit { range: starts[from.start]..starts[from.end], replacement: new[to].concat() })
        .collect()
}
