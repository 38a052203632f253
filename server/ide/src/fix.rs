//! Quick fixes. Their edits are worked out on demand, as they can reach every file of the workspace.

use haloscope_ir::{Intent, Name, RoutineId, VarId};
use haloscope_refactor::fortran::{self, Obstacle};
use haloscope_refactor::{Change, FileEdit, TextEdit};

use crate::Analysis;

#[derive(Clone, Debug)]
pub struct Fix {
    pub title: String,
    pub(crate) kind: FixKind,
}

#[derive(Clone, Debug)]
pub(crate) enum FixKind {
    /// Of the finding's own file.
    Edit(TextEdit),
    SetIntent(RoutineId, Name, Intent),
    RemoveArgument(RoutineId, Name),
    RemoveLocal(RoutineId, VarId),
}

impl Analysis {
    /// The error says what stands in the way, and where.
    pub fn change_for(&self, fix: &Fix) -> Result<Change, String> {
        let change = match &fix.kind {
            FixKind::Edit(edit) => Ok(Change {
                files: vec![FileEdit { file: self.file.clone(), edits: vec![edit.clone()] }],
                created: Vec::new(),
            }),
            FixKind::SetIntent(routine, name, intent) => fortran::set_intent(self.scope(*routine), name, *intent),
            FixKind::RemoveArgument(routine, name) => fortran::remove_argument(self.scope(*routine), name),
            FixKind::RemoveLocal(routine, var) => fortran::remove_local(self.scope(*routine), *var),
        };
        change.map_err(|obstacle| self.describe(&obstacle))
    }

    pub(crate) fn describe(&self, obstacle: &Obstacle) -> String {
        let place = self.place(obstacle.span);
        format!("{} ({}:{})", obstacle.reason, place.path, place.line)
    }
}
