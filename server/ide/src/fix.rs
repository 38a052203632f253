//! Quick fixes. Their edits are worked out on demand, as they can reach every file of the workspace.

use std::sync::Arc;

use haloscope_ir::{Intent, Name, RoutineId, VarId};
use haloscope_python::syntax::Function;
use haloscope_python::{Project, gtscript};
use haloscope_refactor::fortran::{self, Obstacle};
use haloscope_refactor::{Change, FileEdit, TextEdit, remove_from_launches};

use crate::Analysis;

#[derive(Clone, Debug)]
pub struct Fix {
    pub title: String,
    /// It changes no signature that a caller may rely on.
    pub is_safe: bool,
    pub(crate) kind: FixKind,
}

#[derive(Clone, Debug)]
pub(crate) enum FixKind {
    /// With the edit of the signature.
    RemoveParameter(TextEdit, Arc<Function>, Name),
    SetIntent(RoutineId, Name, Intent),
    RemoveArgument(RoutineId, Name),
    RemoveLocal(RoutineId, VarId),
}

impl Analysis {
    /// The error says what stands in the way, and where.
    pub fn change_for(&self, fix: &Fix) -> Result<Change, String> {
        let change = match &fix.kind {
            FixKind::RemoveParameter(edit, function, name) => {
                let mut change = Change {
                    files: vec![FileEdit { file: self.file.clone(), edits: vec![edit.clone()] }],
                    ..Change::default()
                };
                let project = Project { sources: &self.sources, modules: &self.modules, workspace: &self.workspace };
                let launches = self.module.as_ref().map(|module| gtscript::launches(project, module, function));
                remove_from_launches(&mut change, launches.unwrap_or_default(), function, name);
                Ok(change)
            }
            FixKind::SetIntent(routine, name, intent) => fortran::set_intent(self.scope(*routine), name, *intent),
            FixKind::RemoveArgument(routine, name) => fortran::remove_argument(self.scope(*routine), name),
            FixKind::RemoveLocal(routine, var) => fortran::remove_local(self.scope(*routine), *var),
        };
        change.map_err(|obstacle| self.describe(&obstacle))
    }

    /// The fix's title, with what it leaves undone.
    pub fn title_of(&self, fix: &Fix) -> String {
        let change = matches!(fix.kind, FixKind::RemoveParameter(..))
            .then(|| self.change_for(fix).ok())
            .flatten()
            .unwrap_or_default();
        let Some(first) = change.unresolved.first().map(|span| self.place(*span)) else { return fix.title.clone() };
        let name = first.file.path.file_name().unwrap_or_default().to_string_lossy();
        format!(
            "{} ({} cannot be updated, as at {name}:{})",
            fix.title,
            haloscope_ir::counted(change.unresolved.len(), "use"),
            first.line
        )
    }

    pub(crate) fn describe(&self, obstacle: &Obstacle) -> String {
        let place = self.place(obstacle.span);
        format!("{} ({}:{})", obstacle.reason, place.path, place.line)
    }
}
