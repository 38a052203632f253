//! Applies many fixes, in rounds, as one can move or outdate another.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use haloscope_ir::FileId;
use haloscope_ir::allowance::{Allowance, Exceeded};
use haloscope_refactor::fortran::LastSurvey;
use haloscope_refactor::{Change, FileEdit, TextEdit};
use haloscope_source::Workspace;

use crate::{Analysis, Finding, Fix, Place, Snapshot};

/// A fix waits a round for another of its line, or for one that exposes it.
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
    /// The files that may have more to fix, and the limit that they met.
    pub unfinished: Vec<(PathBuf, String)>,
    /// The files with the change made.
    pub snapshot: Snapshot,
}

/// A file whose findings are being fixed.
struct Target<'a> {
    workspace: &'a Arc<Workspace>,
    path: &'a PathBuf,
    /// For all of its rounds together.
    allowance: Option<Allowance>,
    refused: Vec<(Finding, String)>,
    limit_met: Option<String>,
    is_changing: bool,
}

/// The fixes that are made to one version of the files.
#[derive(Default)]
struct Round {
    edits: BTreeMap<PathBuf, FileEdit>,
    /// The edits that touch each line.
    lines: HashMap<(FileId, usize), Vec<TextEdit>>,
    count: usize,
    survey: LastSurvey,
}

impl Snapshot {
    /// Makes the fixes of the `wanted` findings in those `files` that can be read. A fix is made everywhere, or not at all.
    pub fn fix_all(
        &self,
        files: &[(Arc<Workspace>, PathBuf)],
        reach: Reach,
        wanted: impl Fn(&Finding) -> bool,
    ) -> Fixed {
        let (mut snapshot, mut count, mut all) = (self.clone(), 0, BTreeMap::new());
        let mut targets: Vec<_> = files.iter().map(|(workspace, path)| Target::new(workspace, path)).collect();
        // A model's variants have namesake files, whose fixes need the same survey.
        targets.sort_by_key(|target| target.path.file_name());
        for rounds_made in 0.. {
            let mut round = Round::default();
            for target in targets.iter_mut().filter(|target| target.is_changing) {
                if let Err(exceeded) = target.add_fixes(&snapshot, reach, &wanted, &mut round) {
                    target.stop(exceeded.to_string());
                    // Both may hold routines whose analysis was cut short.
                    (snapshot, round.survey) = (snapshot.with([]), LastSurvey::default());
                }
            }
            if round.edits.is_empty() {
                break;
            } else if rounds_made == MAX_ROUNDS {
                let limit = format!("it needs more than the limit of {MAX_ROUNDS} rounds of fixes");
                targets.iter_mut().filter(|target| target.is_changing).for_each(|target| target.stop(limit.clone()));
                break;
            }
            count += round.count;
            round.edits.values_mut().for_each(|file| file.edits.sort_by_key(|edit| edit.range.start));
            snapshot = snapshot.with(round.edits.iter().map(|(path, file)| (path.clone(), file.result())));
            for (path, FileEdit { file, edits }) in round.edits {
                all.entry(path).or_insert(FileEdit { file, edits: Vec::new() }).then(&edits);
            }
        }
        targets.sort_by_key(|target| target.path);
        let unfinished =
            targets.iter().filter_map(|target| Some((target.path.clone(), target.limit_met.clone()?))).collect();
        let refused = targets.into_iter().flat_map(|target| target.refused).collect();
        let change = Change { files: all.into_values().collect(), ..Change::default() };
        Fixed { change, count, refused, unfinished, snapshot }
    }
}

impl<'a> Target<'a> {
    fn new(workspace: &'a Arc<Workspace>, path: &'a PathBuf) -> Target<'a> {
        Target { workspace, path, allowance: None, refused: Vec::new(), limit_met: None, is_changing: true }
    }

    fn stop(&mut self, limit: String) {
        (self.limit_met, self.is_changing) = (Some(limit), false);
    }

    fn add_fixes(
        &mut self,
        snapshot: &Snapshot,
        reach: Reach,
        wanted: &impl Fn(&Finding) -> bool,
        round: &mut Round,
    ) -> Result<(), Exceeded> {
        (self.is_changing, self.refused) = (false, Vec::new());
        let analyze = || snapshot.analyze(self.workspace, self.path, None);
        let analysis = self.allowance.as_ref().map_or_else(|| Ok(analyze()), |own| own.spend_time(analyze))?;
        let Ok(analysis) = analysis else { return Ok(()) };
        let is_first_round = self.allowance.is_none();
        let allowance = self.allowance.get_or_insert_with(|| analysis.edit_allowance());
        let findings = allowance.spend_time(|| analysis.findings())?;
        if let Some(cause) = analysis.refusal().filter(|_| is_first_round) {
            // Its own finding says so.
            snapshot.refusals.add(&analysis.file, cause);
            return Ok(());
        }
        for finding in findings.into_iter().filter(wanted) {
            let Some(fix) = &finding.fix else { continue };
            if round.rewrites_line_of(&finding.place) {
                self.is_changing = true;
                continue;
            }
            let change = allowance.spend_time(|| analysis.whole_change(fix, reach, &mut round.survey))?;
            allowance.check()?;
            match change {
                Ok(change) if change.files.is_empty() => {}
                Ok(change) => {
                    round.add_if_apart(change);
                    self.is_changing = true;
                }
                Err(reason) => self.refused.push((finding, reason)),
            }
        }
        allowance.check()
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

impl Round {
    /// Its fix would most likely meet that edit, so it is not even worked out.
    fn rewrites_line_of(&self, place: &Place) -> bool {
        self.lines.get(&(place.file.id, place.line)).into_iter().flatten().any(|edit| !adds_lines(edit))
    }

    /// One that meets an edit of this round waits for the next.
    fn add_if_apart(&mut self, change: Change) {
        let touched = || change.files.iter().flat_map(touched_lines);
        if touched().any(|(line, edit)| self.lines.get(&line).into_iter().flatten().any(|known| collide(edit, known))) {
            return;
        }
        touched().for_each(|(line, edit)| self.lines.entry(line).or_default().push(edit.clone()));
        for FileEdit { file, edits } in change.files {
            self.edits.entry(file.path.clone()).or_insert(FileEdit { file, edits: Vec::new() }).edits.extend(edits);
        }
        self.count += 1;
    }
}

fn touched_lines(FileEdit { file, edits }: &FileEdit) -> impl Iterator<Item = ((FileId, usize), &TextEdit)> {
    edits.iter().flat_map(move |edit| {
        let lines = file.line_of(edit.range.start)..=file.line_of(edit.range.end);
        lines.map(move |line| ((file.id, line), edit))
    })
}

/// Edits of one line can depend on each other through a comma. Different new lines at one place do not.
fn collide(one: &TextEdit, other: &TextEdit) -> bool {
    !(adds_lines(one) && adds_lines(other) && one != other)
}

fn adds_lines(edit: &TextEdit) -> bool {
    edit.range.is_empty() && edit.replacement.contains(['\n', '\r'])
}
