//! Quick fixes. Their edits are worked out on demand, as they can reach every file of the workspace.

use std::sync::Arc;

use haloscope_ir::{Intent, Name, RoutineId};
use haloscope_python::gtscript;
use haloscope_python::syntax::Function;
use haloscope_refactor::fortran::{self, DeadLocal, LastSurvey, Obstacle};
use haloscope_refactor::{Change, remove_parameter};

use crate::limits::plan_within_limits;
use crate::{Analysis, relative_to_current_folder};

#[derive(Clone, Debug)]
pub struct Fix {
    pub title: String,
    /// It changes no signature that a caller may rely on.
    pub is_safe: bool,
    pub(crate) kind: FixKind,
}

#[derive(Clone, Debug)]
pub(crate) enum FixKind {
    RemoveParameter(Arc<Function>, Name),
    SetIntent(RoutineId, Name, Intent),
    RemoveArgument(RoutineId, Name),
    RemoveLocal(RoutineId, DeadLocal),
}

impl Analysis {
    /// The error says what stands in the way, and where.
    pub fn change_for(&self, fix: &Fix) -> Result<Change, String> {
        self.change_with(fix, &mut LastSurvey::default())
    }

    pub(crate) fn change_with(&self, fix: &Fix, survey: &mut LastSurvey) -> Result<Change, String> {
        let change = match &fix.kind {
            FixKind::RemoveParameter(function, name) => Ok(self.without_parameter(function, name)?),
            FixKind::SetIntent(routine, name, intent) => {
                plan_within_limits(self.scope(*routine), |own| fortran::set_intent(own, name, *intent, survey))
            }
            FixKind::RemoveArgument(routine, name) => {
                plan_within_limits(self.scope(*routine), |own| fortran::remove_argument(own, name, survey))
            }
            FixKind::RemoveLocal(routine, local) => {
                plan_within_limits(self.scope(*routine), |own| fortran::remove_local(own, local))
            }
        };
        self.within_workspace(change.map_err(|obstacle| self.describe(&obstacle))?)
    }

    fn without_parameter(&self, function: &Arc<Function>, name: &str) -> Result<Change, String> {
        if let Some(cause) = self.workspace.unlisted() {
            return Err(cause.to_owned());
        }
        let project = self.project();
        let plan = || {
            let launches = gtscript::launches(project, self.module.as_ref()?, function);
            remove_parameter(&self.file, function, name, launches)
        };
        let change = self.edit_allowance().spend(plan).map_err(|exceeded| exceeded.to_string())?;
        change.ok_or_else(|| format!("`{name}` is not in the signature"))
    }

    /// A link or an include folder can lead out of it.
    pub(crate) fn within_workspace(&self, change: Change) -> Result<Change, String> {
        for file in change.files.iter().map(|edit| &edit.file) {
            let path = relative_to_current_folder(&file.path);
            if !self.workspace.roots.iter().any(|root| file.path.starts_with(root)) {
                return Err(format!("it would change {}, which is outside the workspace", path.display()));
            } else if file.id != self.file.id && self.workspace.policy.excludes(&file.path) {
                return Err(format!("it would change {}, which is excluded", path.display()));
            }
        }
        Ok(change)
    }

    /// The fix's title, with what it leaves undone.
    pub fn title_of(&self, fix: &Fix) -> String {
        let change = matches!(fix.kind, FixKind::RemoveParameter(..))
            .then(|| self.change_for(fix).ok())
            .flatten()
            .unwrap_or_default();
        self.left_undone(&change).map_or(fix.title.clone(), |undone| format!("{} ({undone})", fix.title))
    }

    pub(crate) fn left_undone(&self, change: &Change) -> Option<String> {
        let first = self.place(*change.unresolved.first()?);
        let name = first.file.path.file_name().unwrap_or_default().to_string_lossy();
        let uses = haloscope_ir::counted(change.unresolved.len(), "use");
        Some(format!("{uses} cannot be updated, as at {name}:{}", first.line))
    }

    pub(crate) fn describe(&self, obstacle: &Obstacle) -> String {
        let place = self.place(obstacle.span);
        format!("{} ({}:{})", obstacle.reason, place.path, place.line)
    }
}
