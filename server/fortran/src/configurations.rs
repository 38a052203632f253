//! Configurations that between them take every branch of some files, so that an edit can hold in all of them.

use std::sync::Arc;

use haloscope_ir::{FileId, Span};
use rustc_hash::FxHashSet;

use crate::text::{Branch, Defines, all_hold, satisfy};
use crate::unit::Unit;
use crate::{Program, Search};

/// Up to this many, each configuration differs from the first as little as it can. Later ones take many branches at
/// once, at the risk of a combination that nobody builds.
const SEPARATE: usize = 12;
const MOST: usize = 48;
/// Each further condition of one configuration is held against all the earlier ones.
const MAX_CONDITIONS: usize = 128;

pub struct Configurations {
    /// The first is the one that the user's own macros give.
    pub programs: Vec<Arc<Program>>,
    /// Of earlier searches, with the routines that those have lowered.
    spare: Vec<Arc<Program>>,
    tried: FxHashSet<Span>,
}

impl Configurations {
    pub fn new(search: Arc<Search>, defines: Defines) -> Configurations {
        Configurations::reusing(search, defines, Vec::new())
    }

    pub fn reusing(search: Arc<Search>, defines: Defines, spare: Vec<Arc<Program>>) -> Configurations {
        let mut configurations = Configurations { programs: Vec::new(), spare, tried: FxHashSet::default() };
        configurations.add(search, defines);
        configurations
    }

    fn add(&mut self, search: Arc<Search>, defines: Defines) {
        let known = self.spare.iter().position(|own| Arc::ptr_eq(&own.search, &search) && own.defines == defines);
        self.programs.push(known.map_or_else(|| Arc::new(Program::new(search, defines)), |at| self.spare.remove(at)));
    }

    /// The programs for a later search to reuse, of which the most recent are kept.
    pub fn into_spare(self) -> Vec<Arc<Program>> {
        let kept = self.programs.len().max(SEPARATE);
        self.programs.into_iter().chain(self.spare).take(kept).collect()
    }

    pub fn base(&self) -> &Program {
        &self.programs[0]
    }

    /// Adds configurations for the branches of `files`, and says whether there was one to add.
    pub fn cover(&mut self, files: &[FileId]) -> bool {
        let before = self.programs.len();
        while self.programs.len() < MOST {
            let (base, mut tried) = (self.base(), self.tried.clone());
            let (mut together, mut defines): (Vec<_>, Option<Defines>) = Default::default();
            for (unit, branch) in
                self.untaken(files).into_iter().filter(|(_, branch)| !self.tried.contains(&branch.arm.text_only()))
            {
                let conditions = path_to(unit, branch);
                let holds_earlier = |candidate: &Defines| all_hold(&together, candidate);
                let candidate = satisfy(&conditions, defines.as_ref().unwrap_or(&base.defines)).filter(holds_earlier);
                if candidate.is_some() || defines.is_none() {
                    tried.insert(branch.arm.text_only());
                }
                if let Some(candidate) =
                    candidate.filter(|candidate| self.programs.iter().all(|known| known.defines != *candidate))
                {
                    for condition in conditions {
                        if !together.contains(&condition) {
                            together.push(condition);
                        }
                    }
                    defines = Some(candidate);
                    if self.programs.len() < SEPARATE || together.len() >= MAX_CONDITIONS {
                        break;
                    }
                }
            }
            let search = base.search.clone();
            self.tried = tried;
            let Some(defines) = defines else { break };
            self.add(search, defines);
        }
        self.programs.len() > before
    }

    /// The branches that no configuration takes, but for those that no macro can switch on, as with `#if 0`.
    pub fn uncovered(&self, files: &[FileId]) -> Vec<Span> {
        let is_dead = |unit, branch| {
            let conditions = path_to(unit, branch);
            conditions.iter().any(|condition| {
                crate::text::words(&condition.0).next().is_none() && satisfy(&[condition], &Defines::new()).is_none()
            })
        };
        self.untaken(files)
            .into_iter()
            .filter(|&(unit, branch)| !is_dead(unit, branch))
            .map(|(_, branch)| branch.arm)
            .collect()
    }

    fn untaken(&self, files: &[FileId]) -> Vec<(&Unit, &Branch)> {
        let units = self.programs.iter().flat_map(|program| files.iter().map(|&file| program.unit(file)));
        let branches: Vec<_> =
            units.flat_map(|unit| unit.provenance.branches.iter().map(move |branch| (unit, branch))).collect();
        let mut settled: FxHashSet<_> =
            branches.iter().filter(|(_, branch)| branch.is_taken).map(|(_, branch)| branch.arm.text_only()).collect();
        branches.into_iter().filter(|(_, branch)| settled.insert(branch.arm.text_only())).collect()
    }
}

fn path_to<'u>(unit: &'u Unit, branch: &'u Branch) -> Vec<&'u (String, bool)> {
    let path = std::iter::successors(Some(branch), |inner| Some(&unit.provenance.branches[inner.parent? as usize]));
    path.flat_map(|branch| &branch.conditions).collect()
}
