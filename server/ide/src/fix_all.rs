//! Applies many fixes, in rounds, as one can move or outdate another.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use haloscope_refactor::fortran::LastSurvey;
use haloscope_refactor::{Change, FileEdit, TextEdit};
use haloscope_source::Workspace;

use crate::{Analysis, Finding, Fix, Snapshot};

/// Each round takes at least one fix of every line, and no line holds nearly this many names.
const MAX_ROUNDS: usize = 200;

/// The files that a fix may change.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    OwnFile,
    Workspace,
}

pub struct Fixed {
    pub change: Change,
    pub count: usize,
    /// The wanted findings whose fixes cannot be made, and why.
    pub refused: Vec<(Finding, String)>,
    /// The files with the change made.
    pub snapshot: Snapshot,
}

type Edits = BTreeMap<PathBuf, FileEdit>;

impl Snapshot {
    /// Makes the fixes of the `wanted` findings in those `files` that can be read. A fix is made everywhere, or not at all.
    pub fn fix_all(
        &self,
        files: &[(Arc<Workspace>, PathBuf)],
        reach: Reach,
        wanted: impl Fn(&Finding) -> bool,
    ) -> Fixed {
        let (mut snapshot, mut count, mut all, mut refused) = (self.clone(), 0, Edits::new(), BTreeMap::new());
        let mut pending: Vec<_> = files.iter().collect();
        for _ in 0..MAX_ROUNDS {
            let mut round = Edits::new();
            pending.retain(|(workspace, path)| {
                let Ok(analysis) = snapshot.analyze(workspace, path, None) else { return false };
                let (mut survey, mut refusals, mut is_changing) = (LastSurvey::default(), Vec::new(), false);
                for finding in analysis.findings().into_iter().filter(&wanted) {
                    match finding.fix.as_ref().map(|fix| analysis.whole_change(fix, reach, &mut survey)) {
                        Some(Ok(change)) if !change.files.is_empty() => {
                            count += usize::from(add_if_apart(&mut round, change));
                            is_changing = true;
                        }
                        Some(Err(reason)) => refusals.push((finding, reason)),
                        _ => {}
                    }
                }
                refused.insert(path, refusals);
                is_changing
            });
            if round.is_empty() {
                break;
            }
            round.values_mut().for_each(|file| file.edits.sort_by_key(|edit| edit.range.start));
            snapshot = snapshot.with(round.iter().map(|(path, file)| (path.clone(), file.result())));
            for (path, FileEdit { file, edits }) in round {
                all.entry(path).or_insert(FileEdit { file, edits: Vec::new() }).then(&edits);
            }
        }
        let change = Change { files: all.into_values().collect(), ..Change::default() };
        Fixed { change, count, refused: refused.into_values().flatten().collect(), snapshot }
    }
}

impl Analysis {
    fn whole_change(&self, fix: &Fix, reach: Reach, survey: &mut LastSurvey) -> Result<Change, String> {
        let change = self.change_with(fix, survey)?;
        if reach == Reach::OwnFile && change.files.iter().any(|own| own.file.id != self.file.id) {
            return Err("it would change other files too".to_owned());
        }
        self.left_undone(&change).map_or(Ok(change), Err)
    }
}

/// One that meets an edit of this round waits for the next.
fn add_if_apart(round: &mut Edits, change: Change) -> bool {
    let is_apart = !change.files.iter().any(|own| round.get(&own.file.path).is_some_and(|known| collide(own, known)));
    for FileEdit { file, edits } in change.files.into_iter().filter(|_| is_apart) {
        round.entry(file.path.clone()).or_insert(FileEdit { file, edits: Vec::new() }).edits.extend(edits);
    }
    is_apart
}

/// Edits of neighbouring text can depend on each other through a comma. Different new lines at one place do not.
fn collide(left: &FileEdit, right: &FileEdit) -> bool {
    let lines = |edit: &TextEdit| left.file.line_of(edit.range.start)..=left.file.line_of(edit.range.end);
    let adds_lines = |edit: &TextEdit| edit.range.is_empty() && edit.replacement.contains(['\n', '\r']);
    let meet = |a: &TextEdit, b: &TextEdit| {
        let is_apart = lines(a).end() < lines(b).start() || lines(b).end() < lines(a).start();
        !(is_apart || adds_lines(a) && adds_lines(b) && a != b)
    };
    left.edits.iter().any(|a| right.edits.iter().any(|b| meet(a, b)))
}
