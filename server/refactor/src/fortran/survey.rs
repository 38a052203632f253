//! Finds the files that concern some routines, and configurations that take every branch of those.

use std::sync::Arc;

use haloscope_fortran::unit::Unit;
use haloscope_fortran::{Configurations, Program, ScopeRef, Texts};
use haloscope_ir::allowance::checkpoint;
use haloscope_ir::{FileId, Name, RoutineId, Span};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::census::{Census, Routine};
use super::remarks::Record;
use super::{Obstacle, obstacle};

/// The configurations and the files that a census must look at.
pub(super) struct Survey {
    pub configurations: Configurations,
    pub files: Vec<FileId>,
    pub record: Record,
    /// The branches that a macro could switch on, and no configuration takes.
    pub uncovered: Vec<Span>,
    pub home: (FileId, Name),
    /// The routines that it reaches are wanted too.
    with_callees: bool,
}

/// A survey takes long. The fixes of one routine share it, as do routines that concern the same files, and any other
/// takes over the routines that it has lowered.
#[derive(Default)]
pub struct LastSurvey(Option<(RoutineId, Result<Survey, Obstacle>)>);

impl LastSurvey {
    pub(super) fn of(&mut self, routine: ScopeRef<'_>) -> Result<&Survey, Obstacle> {
        let outdated = self.0.take_if(|(surveyed, _)| *surveyed != routine.id()).and_then(|(_, survey)| survey.ok());
        let fresh = || match outdated {
            Some(last) => last.moved_to(routine),
            None => Survey::start(routine, false, Vec::new(), Record::default())?.covered(routine),
        };
        let (_, survey) = self.0.get_or_insert_with(|| (routine.id(), fresh()));
        survey.as_ref().map_err(Obstacle::clone)
    }
}

impl Survey {
    /// Of a routine and all that it reaches.
    pub fn of_tree(routine: ScopeRef<'_>) -> Result<Survey, Obstacle> {
        Survey::start(routine, true, Vec::new(), Record::default())?.covered(routine)
    }

    /// Only that of `routine`, which is quick, but too little for an edit.
    pub fn of_one_configuration(routine: ScopeRef<'_>) -> Result<Survey, Obstacle> {
        Ok(Survey::start(routine, false, Vec::new(), Record::default())?.recorded())
    }

    fn start(
        routine: ScopeRef<'_>,
        with_callees: bool,
        spare: Vec<Arc<Program>>,
        record: Record,
    ) -> Result<Survey, Obstacle> {
        let (search, home) = (&routine.program.search, (routine.unit.file.id, routine.path()));
        let configurations = Configurations::reusing(search.clone(), routine.program.defines.clone(), spare);
        let mut survey =
            Survey { configurations, files: Vec::new(), record, uncovered: Vec::new(), home, with_callees };
        survey.files = survey.relevant_files(texts(routine)?);
        Ok(survey)
    }

    fn moved_to(mut self, routine: ScopeRef<'_>) -> Result<Survey, Obstacle> {
        let is_alike = Arc::ptr_eq(&self.configurations.base().search, &routine.program.search);
        if is_alike && self.home.0 == routine.unit.file.id {
            self.home.1 = routine.path();
            if self.relevant_files(texts(routine)?) == self.files {
                return Ok(self);
            }
        }
        let spare = self.configurations.into_spare();
        self.record.keep_only(&spare);
        Survey::start(routine, false, spare, self.record)?.covered(routine)
    }

    fn covered(mut self, routine: ScopeRef<'_>) -> Result<Survey, Obstacle> {
        while self.configurations.cover(&self.editable_files()) {
            self.files = self.relevant_files(texts(routine)?);
        }
        Ok(self.recorded())
    }

    fn recorded(mut self) -> Survey {
        self.configurations.programs.iter().for_each(|program| self.record.add(program, &self.files));
        self.uncovered = self.configurations.uncovered(&self.editable_files());
        self
    }

    fn editable_files(&self) -> Vec<FileId> {
        let search = &self.configurations.base().search;
        self.files.iter().copied().filter(|&file| search.is_member(&search.sources().get(file).path)).collect()
    }

    fn relevant_files(&self, texts: &Texts) -> Vec<FileId> {
        let routines = self.routines();
        let scopes = || routines.values().flat_map(|routine| &routine.variants);
        let mut files: Vec<_> = scopes().map(|scope| scope.unit.file.id).collect();
        let mut names: IndexSet<_> = scopes().map(|scope| scope.name().clone()).collect();
        let mut searched = 0;
        while searched < names.len() {
            files.extend(texts.mentioning(names.iter().skip(searched)).iter().map(|file| file.id));
            files.sort_unstable();
            files.dedup();
            searched = names.len();
            for unit in self.units(&files) {
                let aliases = unit.aliases_of(&names);
                names.extend(aliases);
            }
        }
        // An include file is seen through the files that include it.
        let included: FxHashSet<_> = self
            .units(&files)
            .flat_map(|unit| &unit.provenance.includes)
            .filter_map(|include| Some(include.file.as_ref()?.id))
            .collect();
        files.retain(|file| !included.contains(file) || *file == self.home.0);
        files
    }

    fn units(&self, files: &[FileId]) -> impl Iterator<Item = &Unit> {
        self.configurations.programs.iter().flat_map(|program| files.iter().map(|&file| program.unit(file)))
    }

    /// With their definitions alone.
    pub fn routines(&self) -> Census<'_> {
        let configurations = &self.configurations;
        let (mut census, mut homes) = (Census::new(), IndexMap::from([(self.home.1.clone(), self.home.0)]));
        while let Some((path, &file)) = homes.get_index(census.len()) {
            checkpoint();
            let path = path.clone();
            let name = path.split('@').next().unwrap_or_default();
            let scopes = configurations.programs.iter().flat_map(|program| program.scopes_named(file, name));
            let variants: Vec<_> = scopes.filter(|scope| scope.has_body() && scope.path() == path).collect();
            for callee in variants.iter().filter(|_| self.with_callees).flat_map(|&scope| callees(scope)) {
                homes.entry(callee.path()).or_insert(callee.unit.file.id);
            }
            census.insert(path, Routine { variants, ..Routine::default() });
        }
        census
    }
}

fn texts(routine: ScopeRef<'_>) -> Result<&Texts, Obstacle> {
    routine.program.search.texts().map_err(|error| obstacle(routine.header.name.span, error))
}

/// All that a routine may call, or hand to another to be called.
pub(super) fn callees(scope: ScopeRef<'_>) -> impl Iterator<Item = ScopeRef<'_>> {
    let lowered = scope.program.lowered(scope.id());
    let ids = lowered.calls.iter().flat_map(|site| &site.candidates).chain(lowered.escapes.iter().map(|(id, _)| id));
    ids.map(move |&id| scope.program.scope(id))
}
